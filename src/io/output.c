#include "src/io/output.h"

#include "core/element.h"
#include "mpi/agree.h"
#include "src/io/headers.h"
#include "src/io/interrupt.h"
#include "src/io/npy.h"
#include "src/io/pgm.h"
#include "src/io/presto.h"
#include "src/io/sigmf.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

enum { NARROWED_REALS = 1 << 20 };

static bool is_presto(bf_format format)
{
    return format == BF_PRESTO_DAT || format == BF_PRESTO_FFT;
}

static bf_status check_room(const bf_file *file, int64_t bytes)
{
    struct statvfs volume;
    struct rlimit limit;
    const char *cause = NULL;
    if (fstatvfs(file->descriptor, &volume) == 0 && volume.f_blocks &&
        (double)volume.f_bavail * (double)volume.f_frsize < (double)bytes)
        cause = "its file system has free; make room or choose another output";
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        cause = "ulimit -f allows; raise that limit";
    if (!cause)
        return BF_OK;
    return bf_fail(BF_FAILED, "'%s' needs %s, more than %s", file->name,
                   bf_format_bytes((double)bytes).text, cause);
}

static bf_status create_data_file(bf_output *output)
{
    bf_contents *contents = &output->contents;
    int64_t elements = bf_contents_elements(contents) - (contents->format == BF_PRESTO_FFT);
    int64_t bytes = contents->offset + elements * bf_type_bytes(contents->type);
    char header[BF_NPY_WRITTEN_HEADER];
    int descriptor;
    bf_status status = bf_partial_create(output->which, output->path, bytes, &descriptor);
    if (status)
        return status;
    output->file = bf_file_adopt(descriptor, output->path);
    if ((status = check_room(&output->file, bytes)))
        return status;
    if (contents->format == BF_PGM)
        bf_pgm_format(header, sizeof header, contents);
    else
        bf_npy_format(header, contents);
    return bf_file_write(&output->file, 0, header, contents->offset);
}

static bf_status create_text_file(const char *path, const char *text)
{
    int descriptor;
    bf_status status = bf_partial_create(BF_TEXT_FILE, path, 0, &descriptor);
    if (status)
        return status;
    bf_file file = bf_file_adopt(descriptor, path);
    status = bf_file_write(&file, 0, text, (int64_t)strlen(text));
    bf_status closed = bf_file_close(&file, !status);
    return status ? status : closed;
}

/* An output may have several files, which differ in their extensions. This gives the name of one.
 * If `path` has that extension already, in either letter case, the name is `path` itself. */
static bf_status name_file(const char *path, const char *extension, char name[PATH_MAX])
{
    if (!bf_has_extension(path, extension))
        return bf_sibling(path, extension, name);
    return snprintf(name, PATH_MAX, "%s", path) < PATH_MAX
               ? BF_OK
               : bf_fail(BF_INVALID, "the output's path is too long; use a shorter one");
}

/* Creates the data file, and the header file if the format has one. A PRESTO output gets a copy of
 * the input's .inf, and a SigMF recording gets its metadata. */
static bf_status create_files(bf_output *output, const char *path, const bf_input *input)
{
    bf_format format = output->contents.format;
    const char *extension = is_presto(format) ? ".inf" : format == BF_SIGMF ? ".sigmf-meta" : NULL;
    char header[PATH_MAX], *text = NULL;
    bf_status status = extension ? name_file(path, extension, header) : BF_OK;
    if (!status && is_presto(format))
        status =
            bf_presto_inf_for(input && is_presto(input->contents.format) ? input->data_path : NULL,
                              output->path, &output->contents, &text);
    if (!status && format == BF_SIGMF && !(text = bf_sigmf_format(output->contents.type)))
        status = bf_fail(BF_NO_MEMORY, "cannot allocate the recording's metadata");
    const bf_output_files files = {.data = output->path,
                                   .header = extension ? header : NULL,
                                   .header_text = text,
                                   .header_is_named = bf_has_extension(path, ".sigmf-meta")};
    if (!status && !(status = bf_check_headers(&files, input ? input->request.path : NULL)) &&
        !(status = create_data_file(output)) && text)
        status = create_text_file(header, text);
    free(text);
    return status;
}

bf_status bf_output_create(bf_output *output, MPI_Comm comm, bf_partial which, const char *path,
                           bf_contents contents, const bf_input *input)
{
    contents.offset = contents.format == BF_NPY ? BF_NPY_WRITTEN_HEADER : 0;
    if (contents.format == BF_PGM)
        bf_pgm_format(NULL, 0, &contents);
    if (is_presto(contents.format))
        contents.type.bytes = sizeof(float);
    *output = (bf_output){.comm = comm, .which = which, .contents = contents};
    MPI_Comm_rank(comm, &output->rank);
    const char *extension = contents.format == BF_SIGMF ? ".sigmf-data" : bf_extension(path);
    bf_status status = name_file(path, extension, output->path);
    if (!status && output->rank == 0)
        status = create_files(output, path, input);
    if ((status = bf_agree(comm, status)))
        return status;
    int descriptor;
    if (!(status = bf_partial_join(comm, which, output->path, &descriptor)) && output->rank)
        output->file = bf_file_adopt(descriptor, output->path);
    return bf_agree(comm, status);
}

/* Writes `count` real numbers of `data`, from number `first` on, to the file from number `place`
 * on. A complex element counts as two. They are converted if the file's type is narrower. */
static bf_status write_reals(const bf_output *output, int64_t place, bf_precision precision,
                             const void *data, int64_t first, int64_t count)
{
    int64_t size = output->contents.type.bytes, offset = output->contents.offset + place * size;
    if (2 * size == bf_element_bytes(precision))
        return bf_file_write(&output->file, offset, (const char *)data + first * size,
                             count * size);
    float *narrowed = malloc(NARROWED_REALS * sizeof *narrowed);
    bf_status status =
        narrowed ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    for (int64_t done = 0; done < count && !status; done += NARROWED_REALS) {
        int64_t some = bf_min(NARROWED_REALS, count - done);
        for (int64_t i = 0; i < some && !status; i++) {
            double value = bf_real_at(data, first + done + i, precision);
            if (output->contents.format == BF_PGM)
                bf_pgm_encode(&output->contents, value, (unsigned char *)narrowed, i);
            else if (fabs(value) > FLT_MAX)
                status =
                    bf_fail(BF_INVALID,
                            "the result reaches %g, beyond the float32 of '%s'; write a .npy file",
                            value, output->path);
            else
                narrowed[i] = (float)value;
        }
        if (!status)
            status = bf_file_write(&output->file, offset + done * size, narrowed, some * size);
    }
    free(narrowed);
    return status;
}

bf_status bf_output_write(const bf_output *output, bf_range range, bf_precision precision,
                          const void *data)
{
    const bf_contents *contents = &output->contents;
    bf_range reals = bf_scaled(range, contents->type.parts);
    if (contents->format != BF_PRESTO_FFT)
        return write_reals(output, reals.begin, precision, data, 0, bf_length(reals));
    /* A .fft file has the last bin's real part in place of the first bin's imaginary part. */
    int64_t last = 2 * (bf_contents_elements(contents) - 1);
    const bf_range parts[] = {{0, 1}, {2, last}, {last, last + 1}};
    bf_status status = BF_OK;
    for (int i = 0; i < BF_COUNT(parts) && !status; i++) {
        bf_range part = bf_intersect(parts[i], reals);
        if (bf_length(part))
            status = write_reals(output, i < 2 ? part.begin : 1, precision, data,
                                 part.begin - reals.begin, bf_length(part));
    }
    return status;
}

bf_status bf_output_publish(bf_output *outputs, int count)
{
    const bf_output *output = outputs;
    bf_status status = BF_OK;
    for (int i = 0; i < count && !status; i++)
        status = bf_agree(output->comm, bf_file_close(&outputs[i].file, true));
    if (status || (status = bf_agree(output->comm, bf_interrupt_check())))
        return status;
    int error = bf_partial_rename(output->comm);
    if (error)
        status = bf_fail(BF_FAILED, "cannot write '%s': %s; choose another output", output->path,
                         strerror(error));
    return bf_agree(output->comm, status);
}

void bf_output_close(bf_output *output)
{
    bf_file_close(&output->file, false);
    bf_partial_remove();
}
