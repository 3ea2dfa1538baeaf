#include "src/io/input.h"

#include "core/element.h"
#include "mpi/agree.h"
#include "src/io/container.h"
#include "src/io/npy.h"
#include "src/io/numbers.h"
#include "src/io/pgm.h"
#include "src/io/presto.h"
#include "src/io/sigmf.h"
#include "src/io/sigmf_archive.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 512 << 10, DECODED = 512 };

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
            "*.sigmf-meta file, a dataset as FILE:/name, or give --dtype for raw data",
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
    /* Unless its name says HDF5, a file is searched for that signature only near its start. */
    if (bf_is_hdf5_file(descriptor,
                        contents->format == BF_HDF5 ? found->bytes : (int64_t)head_bytes))
        return bf_hdf5_describe(path, input->dataset, descriptor, contents, &input->hdf5);
    if (contents->format == BF_HDF5)
        return bf_refuse_container(path, found->head, head_bytes, false)
                   ? BF_INVALID
                   : bf_fail(BF_INVALID, "'%s' is not an HDF5 or netCDF-4 file; check its name",
                             path);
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
    input->dataset = bf_split_dataset(request.path, input->data_path);
    if (request.type &&
        (format == BF_NPY || format == BF_SIGMF || format == BF_PRESTO_FFT || input->dataset))
        return refuse_type(request.path);
    int64_t trailing_bytes = 0;
    bf_status status = BF_OK;
    if (format == BF_SIGMF)
        status =
            bf_sigmf_describe(request.path, &input->contents, input->data_path, &trailing_bytes);
    else if (strlen(request.path) >= PATH_MAX)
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
    bf_hdf5_reader_close(input.hdf5);
    free(input.decoded);
    return status;
}

bf_status bf_input_open(bf_input *input, MPI_Comm comm, bf_input_request request)
{
    fingerprint found;
    int rank, descriptor = -1;
    MPI_Comm_rank(comm, &rank);
    bf_status status = inspect(input, request, &found, &descriptor);
    input->stored = input->contents;
    if (status && rank) /* if rank 0 fails too, its message is the one reported */
        status = bf_file_unshared(request.path, bf_message());
    if (!status)
        input->file = bf_file_adopt(descriptor, input->data_path);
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
    bf_hdf5_reader_close(input->hdf5);
    input->hdf5 = NULL;
    bf_file_close(&input->file, false);
    free(input->padding.means);
    input->padding.means = NULL;
    free(input->decoded);
    input->decoded = NULL;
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
                   "element %" PRId64
                   " of '%s' is %s, which would spoil every element of the result; replace it, as "
                   "numpy.nan_to_num(x, posinf=0, neginf=0) does",
                   element, input->file.name, isnan(value) ? "NaN" : "infinite");
}

/* Refuses numbers that are beyond the precision `wanted`, and notes the largest. They are the
 * elements of `range`, of this kind. */
static bf_status check_numbers(bf_input *input, bf_range range, bf_element_kind kind,
                               const void *data, bf_precision wanted)
{
    double largest = wanted == BF_DOUBLE ? DBL_MAX : FLT_MAX;
    double peak = bf_largest_magnitude(data, kind.precision, kind.parts * bf_length(range));
    for (int64_t i = 0; !(peak <= largest); i++)
        if (!(fabs(bf_real_at(data, i, kind.precision)) <= largest))
            return refuse_number(input, range.begin + i / kind.parts,
                                 bf_real_at(data, i, kind.precision));
    for (double seen = input->peak;
         peak > seen && !atomic_compare_exchange_weak(&input->peak, &seen, peak);)
        ;
    return BF_OK;
}

/* Converts the file's elements `range`, whose bytes are in a buffer. */
static bf_status convert(bf_input *input, bf_range range, char *buffer, bf_element_kind kind,
                         char *data)
{
    bf_type type = input->contents.type;
    int64_t frame = bf_type_bytes(type) * input->contents.channels;
    char *bytes = buffer + bf_max(input->request.channel, 0) * bf_type_bytes(type);
    double numbers[2 * DECODED];
    bf_status status = BF_OK;
    for (int64_t done = 0; done < bf_length(range) && !status; done += DECODED) {
        bf_range part = bf_part(range, DECODED, done / DECODED);
        bf_decode(type, bytes + done * frame, frame, bf_length(part), numbers);
        status = check_numbers(input, part, (bf_element_kind){BF_DOUBLE, type.parts}, numbers,
                               kind.precision);
        bf_store_numbers(numbers, type.parts, bf_length(part), kind,
                         data + done * bf_kind_bytes(kind));
    }
    return status;
}

static int64_t frame_bytes(const bf_contents *contents)
{
    return bf_type_bytes(contents->type) * contents->channels;
}

static bf_status read_bytes(const bf_input *input, bf_range range, char *bytes)
{
    const bf_range place = bf_scaled(range, frame_bytes(&input->contents));
    if (input->hdf5)
        return bf_hdf5_read(input->hdf5, &input->file, range, bytes);
    if (!input->decoded)
        return bf_file_read(&input->file, input->contents.offset + place.begin, bytes,
                            bf_length(place));
    memcpy(bytes, input->decoded + place.begin, (size_t)bf_length(place));
    return BF_OK;
}

/* Elements that the file has as memory does go straight to their place. Either way they are read in
 * chunks that are still in the processor's cache when they are checked. */
static bf_status read_stored(bf_input *input, bf_range range, bf_element_kind kind, void *data)
{
    const bf_type type = input->contents.type;
    int64_t frame = frame_bytes(&input->contents), size = bf_kind_bytes(kind);
    int64_t room = bf_clamp(BUFFER_BYTES / frame, 1, bf_max(bf_length(range), 1));
    bool unbuffered = type.kind == 'f' && !type.big_endian && type.parts == kind.parts &&
                      input->contents.channels == 1 && frame == size;
    char *buffer = unbuffered ? NULL : malloc((size_t)(room * frame));
    if (!unbuffered && !buffer)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    bf_status status = BF_OK;
    for (int64_t done = 0; done < bf_length(range) && !status; done += room) {
        bf_range chunk = bf_part(range, room, done / room);
        char *place = (char *)data + done * size;
        if (!(status = read_bytes(input, chunk, unbuffered ? place : buffer)))
            status = unbuffered ? check_numbers(input, chunk, kind, place, kind.precision)
                                : convert(input, chunk, buffer, kind, place);
    }
    free(buffer);
    return status;
}

/* A PRESTO .fft file keeps the last bin's real part in place of the first bin's imaginary part. */
static bf_status read_unpadded(void *context, bf_range range, bf_element_kind kind, void *data)
{
    bf_input *input = context;
    if (input->contents.format != BF_PRESTO_FFT)
        return read_stored(input, range, kind, data);
    int64_t last = input->stored.length[0] - 1;
    double ends[2];
    bf_status status = read_stored(input, bf_intersect(range, (bf_range){0, last}), kind, data);
    if (!status && range.end > last &&
        !(status = read_stored(input, (bf_range){0, 1}, (bf_element_kind){BF_DOUBLE, 2}, ends)))
        bf_set_element(data, last - range.begin, kind.precision, (bf_complex){ends[1], 0});
    if (range.begin == 0)
        bf_set_real(data, 1, kind.precision, 0);
    return status;
}

bf_status bf_input_read(bf_input *input, bf_range range, bf_element_kind kind, void *data)
{
    return bf_padding_read(&input->padding, (bf_stored_array){read_unpadded, input}, range, kind,
                           data);
}

/* Only libhdf5 knows where the chunks of a dataset lie. */
void bf_input_read_ahead(bf_input *input, bf_range range)
{
    const bf_range stored = bf_stored_range(&input->padding, range);
    int64_t frame = frame_bytes(&input->contents);
    if (!input->decoded && !input->hdf5)
        bf_file_read_ahead(&input->file, input->contents.offset + stored.begin * frame,
                           bf_length(stored) * frame);
}

void bf_input_pad(bf_input *input, bf_padding padding)
{
    bf_contents *contents = &input->contents;
    input->padding = padding;
    if (padding.axes)
        contents->dimensions = padding.axes;
    for (int a = 0; a < padding.axes; a++)
        contents->length[contents->column_major ? padding.axes - 1 - a : a] = padding.length[a];
}

bf_status bf_input_find_means(bf_input *input, MPI_Comm comm, bf_means_progress progress)
{
    return bf_find_means(&input->padding, (bf_stored_array){read_unpadded, input}, comm, progress);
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
