#include "src/io/input.h"

#include "core/element.h"
#include "mpi/agree.h"
#include "src/io/container.h"
#include "src/io/npy.h"
#include "src/io/pgm.h"
#include "src/io/presto.h"
#include "src/io/sigmf.h"
#include "src/io/sigmf_archive.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 4 << 20, DECODED = 512 };

/* The ranks compare these facts about the file, to make sure that they all see the same one. */
typedef struct {
    int64_t bytes, offset, channels, type;
    char head[BF_NPY_MAX_HEADER + 8];
} fingerprint;

static bf_status describe_raw(bf_input *input, int64_t bytes)
{
    const char *path = input->data_path, *type = input->request.type;
    if (!type)
        return bf_fail(
            BF_INVALID,
            "the format of '%s' is unknown; name a *.npy, *.dat, *.fft, *.pgm, *.sigmf or "
            "*.sigmf-meta file, or give --dtype for raw data",
            path);
    if (!bf_type_from_numpy(type, &input->contents.type) &&
        !bf_type_from_sigmf(type, &input->contents.type))
        return bf_fail(BF_INVALID,
                       "--dtype takes a numeric type by NumPy's name, such as float32, complex64, "
                       "int16 or '>f4', or by SigMF's, such as cu8 or ci16_le, not '%s'",
                       type);
    return bf_count_elements(&input->contents, path, bytes);
}

static bf_status refuse_type(const char *path)
{
    return bf_fail(BF_INVALID, "the format of '%s' fixes its type; leave out --dtype", path);
}

static bf_status describe_data(bf_input *input, int descriptor, const fingerprint *found,
                               size_t head_bytes, int64_t trailing_bytes)
{
    bf_contents *contents = &input->contents;
    const char *path = input->data_path;
    if (contents->format == BF_NPY)
        return bf_npy_parse(found->head, head_bytes, found->bytes, contents)
                   ? bf_fail(BF_INVALID, "'%s' %s", path, bf_message())
                   : BF_OK;
    if (contents->format == BF_SIGMF)
        return bf_count_elements(contents, path, found->bytes - contents->offset - trailing_bytes);
    if (bf_npy_has_magic(found->head, head_bytes))
        return bf_fail(BF_INVALID, "'%s' has NumPy's header; name it *.npy", path);
    if (bf_has_extension(path, ".sigmf") && bf_is_tar(found->head, head_bytes)) {
        contents->format = BF_SIGMF;
        return input->request.type
                   ? refuse_type(path)
                   : bf_sigmf_archive_describe(descriptor, path, found->bytes, contents);
    }
    if (contents->format == BF_PGM)
        return bf_pgm_describe(path, found->bytes, contents, &input->decoded);
    bool declared_raw = input->request.type || contents->format == BF_PRESTO_DAT ||
                        contents->format == BF_PRESTO_FFT;
    bf_status status = bf_refuse_container(path, found->head, head_bytes, declared_raw);
    if (status)
        return status;
    if (contents->format == BF_PRESTO_DAT || contents->format == BF_PRESTO_FFT)
        return bf_presto_describe(path, found->bytes, contents);
    return describe_raw(input, found->bytes);
}

static bf_status read_header(bf_input *input, int descriptor, fingerprint *found,
                             int64_t trailing_bytes)
{
    const bf_contents *contents = &input->contents;
    struct stat about;
    if (fstat(descriptor, &about) || !S_ISREG(about.st_mode))
        return bf_fail(BF_INVALID, "'%s' is not a regular file; name one", input->data_path);
    found->bytes = about.st_size;
    ssize_t count = pread(descriptor, found->head, BF_NPY_MAX_HEADER, 0);
    if (count < 0)
        return bf_fail(BF_FAILED, "cannot read '%s': %s; check the file system", input->data_path,
                       strerror(errno));
    bf_status status = describe_data(input, descriptor, found, (size_t)count, trailing_bytes);
    bf_type type = contents->type;
    found->offset = contents->offset;
    found->channels = contents->channels;
    found->type = ((type.kind * 64 + type.bytes) * 4 + type.parts) * 2 + type.big_endian;
    return status;
}

static bf_status check_channel(const bf_input *input)
{
    int64_t channels = input->contents.channels, channel = input->request.channel;
    if (channel < 0 && channels > 1)
        return bf_fail(BF_INVALID,
                       "'%s' has %" PRId64
                       " channels; choose one with --channel, from 0 to %" PRId64,
                       input->request.path, channels, channels - 1);
    if (channel >= channels)
        return bf_fail(BF_INVALID,
                       "'%s' has %" PRId64 " channel%s, counted from 0, and no --channel %" PRId64,
                       input->request.path, channels, channels > 1 ? "s" : "", channel);
    return BF_OK;
}

/* Opens the file and reads its header. The descriptor stays open only on success. */
static bf_status inspect(bf_input *input, bf_input_request request, fingerprint *found,
                         int *descriptor)
{
    bf_format format = bf_format_of(request.path);
    memset(found, 0, sizeof *found);
    bf_type type;
    if (format == BF_PRESTO_DAT && request.type && bf_type_from_numpy(request.type, &type) &&
        type.kind == 'f' && bf_type_bytes(type) == 4 && !type.big_endian)
        request.type = NULL; /* float32 is PRESTO's own type, so the file is not taken as raw */
    *input = (bf_input){.request = request,
                        .contents = {.format = request.type ? BF_RAW : format, .channels = 1}};
    if (request.type && (format == BF_NPY || format == BF_SIGMF || format == BF_PRESTO_FFT))
        return refuse_type(request.path);
    int64_t trailing_bytes = 0;
    bf_status status = BF_OK;
    if (format == BF_SIGMF)
        status =
            bf_sigmf_describe(request.path, &input->contents, input->data_path, &trailing_bytes);
    else if (snprintf(input->data_path, PATH_MAX, "%s", request.path) >= PATH_MAX)
        status = bf_fail(BF_INVALID, "the input's path is too long; use a shorter one");
    if (status)
        return status;
    *descriptor =
        open(input->data_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* opening a pipe would block */
    if (*descriptor < 0)
        return bf_fail(BF_INVALID, "cannot read '%s': %s; check the path", input->data_path,
                       strerror(errno));
    if ((status = read_header(input, *descriptor, found, trailing_bytes)) ||
        (status = check_channel(input)))
        close(*descriptor);
    return status;
}

bf_status bf_input_inspect(bf_input_request request, bf_contents *contents)
{
    bf_input input;
    fingerprint found;
    int descriptor;
    bf_status status = inspect(&input, request, &found, &descriptor);
    if (!status)
        close(descriptor);
    *contents = input.contents;
    free(input.decoded);
    return status;
}

bf_status bf_input_open(bf_input *input, MPI_Comm comm, bf_input_request request)
{
    fingerprint found;
    int rank, descriptor = -1;
    MPI_Comm_rank(comm, &rank);
    bf_status status = inspect(input, request, &found, &descriptor);
    if (status && rank) /* if rank 0 fails too, its message is the one reported */
        status = bf_file_unshared(request.path, bf_message());
    if (!status)
        input->file = bf_file_adopt(descriptor, input->data_path);
    if (!status && !(input->buffer = malloc(BUFFER_BYTES)))
        status = bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    status = bf_agree(comm, status);
    if (!status && !bf_same_everywhere(comm, &found, sizeof found))
        return bf_fail(BF_INVALID,
                       "the nodes see different files at '%s'; use a file system that every node "
                       "shares",
                       request.path);
    return status;
}

void bf_input_close(bf_input *input)
{
    bf_file_close(&input->file, false);
    free(input->buffer);
    free(input->decoded);
    input->buffer = input->decoded = NULL;
}

static bf_status refuse_number(const bf_input *input, int64_t element, double value)
{
    if (isfinite(value))
        return bf_fail(BF_INVALID,
                       "element %" PRId64
                       " of '%s' is %g, beyond single precision; use --precision "
                       "double",
                       element, input->file.name, value);
    return bf_fail(BF_INVALID,
                   "element %" PRId64 " of '%s' is %s, which would spoil every bin; replace it, as "
                   "numpy.nan_to_num(x, posinf=0, neginf=0) does",
                   element, input->file.name, isnan(value) ? "NaN" : "infinite");
}

/* Converts the file's elements `range`, which are in the input's buffer, and stores them in `data`
 * from its element `first` on. */
static bf_status convert(bf_input *input, bf_range range, bf_element_kind kind, void *data,
                         int64_t first)
{
    bf_type type = input->contents.type;
    int64_t frame = bf_type_bytes(type) * input->contents.channels;
    char *bytes = input->buffer + bf_max(input->request.channel, 0) * bf_type_bytes(type);
    double largest = kind.precision == BF_DOUBLE ? DBL_MAX : FLT_MAX, pairs[2 * DECODED];
    double peak = input->peak;
    for (int64_t done = 0; done < bf_length(range); done += DECODED) {
        int64_t count = bf_min(DECODED, bf_length(range) - done);
        bf_decode(type, bytes + done * frame, frame, count, pairs);
        for (int64_t i = 0; i < 2 * count; i += 3 - kind.parts) {
            if (!(fabs(pairs[i]) <= largest))
                return refuse_number(input, range.begin + done + i / 2, pairs[i]);
            peak = fabs(pairs[i]) > peak ? fabs(pairs[i]) : peak;
            bf_set_real(data, kind.parts * (first + done) + (kind.parts == 2 ? i : i / 2),
                        kind.precision, pairs[i]);
        }
    }
    input->peak = peak;
    return BF_OK;
}

static bf_status read_stored(bf_input *input, bf_range range, bf_element_kind kind, void *data)
{
    const bf_contents *contents = &input->contents;
    int64_t frame = bf_type_bytes(contents->type) * contents->channels, room = BUFFER_BYTES / frame;
    bf_status status = BF_OK;
    for (int64_t done = 0; done < bf_length(range) && !status; done += room) {
        bf_range chunk = bf_part(range, room, done / room);
        if (input->decoded)
            memcpy(input->buffer, input->decoded + chunk.begin * frame,
                   (size_t)(bf_length(chunk) * frame));
        else
            status = bf_file_read(&input->file, contents->offset + chunk.begin * frame,
                                  input->buffer, bf_length(chunk) * frame);
        if (!status)
            status = convert(input, chunk, kind, data, done);
    }
    return status;
}

/* A PRESTO .fft file keeps the last bin's real part in place of the first bin's imaginary part. */
bf_status bf_input_read(bf_input *input, bf_range range, bf_element_kind kind, void *data)
{
    if (input->contents.format != BF_PRESTO_FFT)
        return read_stored(input, range, kind, data);
    int64_t last = input->contents.length[0] - 1;
    double ends[2];
    bf_status status = read_stored(input, bf_intersect(range, (bf_range){0, last}), kind, data);
    if (!status && range.end > last &&
        !(status = read_stored(input, (bf_range){0, 1}, (bf_element_kind){BF_DOUBLE, 2}, ends)))
        bf_set_element(data, last - range.begin, kind.precision, (bf_complex){ends[1], 0});
    if (range.begin == 0)
        bf_set_real(data, 1, kind.precision, 0);
    return status;
}

bf_status bf_input_check_range(const bf_input *input, MPI_Comm comm, bf_precision precision)
{
    double peak = input->peak;
    MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE, MPI_MAX, comm);
    if (precision == BF_DOUBLE || peak == 0 || peak >= FLT_MIN)
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "'%s' reaches only %g, below single precision; use --precision double",
                   input->file.name, peak);
}
