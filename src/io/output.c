#include "src/io/output.h"

#include "core/element.h"
#include "core/save.h"
#include "mpi/agree.h"
#include "src/io/headers.h"
#include "src/io/interrupt.h"
#include "src/io/npy.h"
#include "src/io/numbers.h"
#include "src/io/pgm.h"
#include "src/io/power.h"
#include "src/io/presto.h"
#include "src/io/sigmf.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NARROWED_REALS = 1 << 18 };

static bool is_presto(bf_format format)
{
    return format == BF_PRESTO_DAT || format == BF_PRESTO_FFT;
}

/* The contents as the file stores them. */
static bf_contents as_stored(bf_contents contents)
{
    contents.offset = contents.format != BF_NPY ? 0
                      : contents.starts_on_page ? BF_NPY_PADDED_HEADER
                                                : BF_NPY_WRITTEN_HEADER;
    if (contents.format == BF_PGM)
        bf_pgm_format(NULL, 0, &contents);
    if (is_presto(contents.format))
        contents.type.bytes = sizeof(float);
    return contents;
}

int64_t bf_output_bytes(bf_contents contents)
{
    contents = as_stored(contents);
    int64_t elements = bf_contents_elements(&contents) - (contents.format == BF_PRESTO_FFT);
    return contents.offset + elements * bf_type_bytes(contents.type);
}

static bf_status create_data_file(bf_output *output)
{
    bf_contents *contents = &output->contents;
    if (contents->format == BF_HDF5)
        return bf_hdf5_update_begin(&output->hdf5, contents, &output->file);
    int64_t bytes = bf_output_bytes(*contents);
    char header[BF_NPY_PADDED_HEADER];
    int descriptor;
    bf_status status = bf_partial_create(output->which, output->path, bytes, &descriptor);
    if (status)
        return status;
    output->file = bf_file_adopt(descriptor, output->path);
    if ((status = bf_file_check_room(&output->file, bytes)))
        return status;
    if (contents->format == BF_PGM)
        bf_pgm_format(header, sizeof header, contents);
    else if (contents->format == BF_NPY)
        bf_npy_format(header, contents);
    return bf_file_write(&output->file, 0, header, contents->offset);
}

static bf_status reopen_data_file(bf_output *output, const bf_output_state *state)
{
    int descriptor;
    bf_status status = bf_partial_reopen(output->path, &descriptor);
    if (status)
        return status;
    output->file = bf_file_adopt(descriptor, output->path);
    output->contents.offset = state->offset;
    return output->contents.format == BF_HDF5
               ? bf_hdf5_update_resume(&output->hdf5, state->older_version)
               : BF_OK;
}

static bool is_large(const bf_output *output)
{
    return bf_output_bytes(output->contents) >= BF_LEAST_DIRECT_FILE_BYTES;
}

/* `state` is null for an output that cannot be resumed. Threads can write a file directly side by
 * side only once it has its disk space. */
static bf_status open_data_file(bf_output *output, bf_output_state *state)
{
    if (state && state->bytes)
        return reopen_data_file(output, state);
    bf_status status = create_data_file(output);
    if (status || !(state || is_large(output)))
        return status;
    const bf_contents *contents = &output->contents;
    status = bf_file_reserve(&output->file, bf_output_bytes(*contents) +
                                                (contents->format == BF_HDF5) * contents->offset);
    if (state)
        *state = (bf_output_state){lseek(output->file.descriptor, 0, SEEK_END), contents->offset,
                                   bf_hdf5_older_version(&output->hdf5)};
    return status ? status : bf_file_flush(&output->file);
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
static bf_status create_files(bf_output *output, const char *path, const bf_input *input,
                              bf_output_state *state)
{
    bf_format format = output->contents.format;
    const char *extension = is_presto(format) ? ".inf" : format == BF_SIGMF ? ".sigmf-meta" : NULL;
    char header[PATH_MAX], *text = NULL;
    bf_status status = extension ? name_file(path, extension, header) : BF_OK;
    if (!status && is_presto(format))
        status =
            bf_presto_inf_for(input && is_presto(input->contents.format) ? input->data_path : NULL,
                              output->path, &output->contents, &text);
    if (!status && format == BF_SIGMF && !(text = bf_sigmf_format(&output->contents)))
        status = bf_fail(BF_NO_MEMORY, "cannot allocate the recording's metadata");
    const bf_output_files files = {.data = output->path,
                                   .header = extension ? header : NULL,
                                   .header_text = text,
                                   .header_is_named = bf_has_extension(path, ".sigmf-meta")};
    if (!status && !(status = bf_check_headers(&files, input ? input->request.path : NULL)) &&
        !(status = open_data_file(output, state)) && text)
        status = create_text_file(header, text);
    free(text);
    return status;
}

static bf_status name_data_file(const char *path, bf_format format, char name[PATH_MAX])
{
    bf_status status =
        name_file(path, format == BF_SIGMF ? ".sigmf-data" : bf_extension(path), name);
    if (!status && format == BF_HDF5 && !(status = bf_hdf5_check_output(path)))
        bf_split_dataset(path, name);
    return status;
}

bf_status bf_output_target(const char *path, bf_format format, char target[PATH_MAX])
{
    char name[PATH_MAX];
    bf_status status = name_data_file(path, format, name);
    int error = status ? 0 : bf_follow_links(name, target);
    return error ? bf_fail(BF_INVALID, "cannot write '%s': %s; choose another output", name,
                           strerror(error))
                 : status;
}

static bf_status open_output(bf_output *output, MPI_Comm comm, bf_partial which, const char *path,
                             bf_contents contents, const bf_input *input, bf_output_state *state)
{
    *output = (bf_output){.comm = comm, .which = which, .contents = as_stored(contents)};
    MPI_Comm_rank(comm, &output->rank);
    bf_status status = name_data_file(path, contents.format, output->path);
    if (!status && contents.format == BF_HDF5)
        output->hdf5 = (bf_hdf5_update){
            .which = which, .path = output->path, .dataset = bf_split_dataset(path, output->path)};
    if (!status && output->rank == 0)
        status = create_files(output, path, input, state);
    if ((status = bf_agree(comm, status)))
        return status;
    MPI_Bcast(&output->contents.offset, 1, MPI_INT64_T, 0, comm); /* libhdf5 chooses a dataset's */
    int descriptor;
    if (!(status = bf_partial_join(comm, which, output->path, &descriptor)) && output->rank)
        output->file = bf_file_adopt(descriptor, output->path);
    if (!status && is_large(output))
        bf_file_bypass_cache(&output->file);
    return bf_agree(comm, status);
}

bf_status bf_output_create(bf_output *output, MPI_Comm comm, bf_partial which, const char *path,
                           bf_contents contents, const bf_input *input)
{
    return open_output(output, comm, which, path, contents, input, NULL);
}

bf_status bf_output_resume(bf_output *output, MPI_Comm comm, const char *path, bf_contents contents,
                           const bf_input *input, const char *tag, bf_output_state *state)
{
    bf_partial_use_tag(tag);
    return open_output(output, comm, BF_DATA_FILE, path, contents, input, state);
}

/* The storage starts on the bytes at once, and so works while the rest is written and verified. */
static bf_status write_bytes(const bf_output *output, int64_t offset, const void *data,
                             int64_t bytes)
{
    bf_status status = bf_file_write(&output->file, offset, data, bytes);
    bf_file_start_flushing(&output->file, offset, bytes);
    return status;
}

static bf_status narrow(const bf_output *output, bf_precision precision, const char *data,
                        int64_t count, void *narrowed)
{
    if (output->contents.format == BF_PGM) {
        for (int64_t i = 0; i < count; i++)
            bf_pgm_encode(&output->contents, bf_real_at(data, i, precision), narrowed, i);
        return BF_OK;
    }
    double largest = bf_largest_magnitude(data, precision, count);
    for (int64_t i = 0; i < count && !(largest <= FLT_MAX); i++) /* NaN is left to verification */
        if (fabs(bf_real_at(data, i, precision)) > FLT_MAX)
            return bf_fail(BF_INVALID,
                           "the result reaches %g, beyond the float32 of '%s'; write a .npy file",
                           bf_real_at(data, i, precision), output->path);
    bf_store_numbers((const double *)data, 1, count, (bf_element_kind){BF_SINGLE, 1}, narrowed);
    return BF_OK;
}

/* Writes `count` real numbers of `data`, from number `first` on, to the file from number `place`
 * on. A complex element counts as two. They are converted if the file's type is narrower. */
static bf_status write_reals(const bf_output *output, int64_t place, bf_precision precision,
                             const void *data, int64_t first, int64_t count)
{
    int64_t size = output->contents.type.bytes, offset = output->contents.offset + place * size;
    int64_t given = bf_element_bytes(precision) / 2;
    const char *reals = (const char *)data + first * given;
    if (size == given)
        return write_bytes(output, offset, reals, count * size);
    float *narrowed = malloc((size_t)bf_clamp(count, 1, NARROWED_REALS) * sizeof *narrowed);
    bf_status status =
        narrowed ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    for (int64_t done = 0; done < count && !status; done += NARROWED_REALS) {
        int64_t some = bf_min(NARROWED_REALS, count - done);
        if (!(status = narrow(output, precision, reals + done * given, some, narrowed)))
            status = write_bytes(output, offset + done * size, narrowed, some * size);
    }
    free(narrowed);
    return status;
}

/* Each call has a buffer of its own, so that threads may write at once. */
static bf_status write_power(const bf_output *output, bf_range range, bf_precision precision,
                             const char *data)
{
    enum { MOST_POWERS = 1 << 17 };
    const bf_element_kind kind = {precision, output->contents.squared_parts};
    void *powers = malloc((size_t)bf_clamp(bf_length(range), 1, MOST_POWERS) * sizeof(double));
    bf_status status = powers ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    for (int64_t done = 0; done < bf_length(range) && !status; done += MOST_POWERS) {
        int64_t count = bf_min(MOST_POWERS, bf_length(range) - done);
        if (!(status = bf_power_of(data + done * bf_kind_bytes(kind), kind, count, powers)))
            status = write_reals(output, range.begin + done, precision, powers, 0, count);
    }
    free(powers);
    return status;
}

bf_status bf_output_write(const bf_output *output, bf_range range, bf_precision precision,
                          const void *data)
{
    const bf_contents *contents = &output->contents;
    if (contents->squared_parts)
        return write_power(output, range, precision, data);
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
    for (int i = 0; i < count && !status && output->rank == 0; i++)
        if (outputs[i].contents.format == BF_HDF5)
            status = bf_hdf5_update_finish(&outputs[i].hdf5, &outputs[i].contents);
    if ((status = bf_agree(output->comm, status ? status : bf_interrupt_check())))
        return status;
    int error = bf_partial_rename(output->comm);
    for (int i = 0; i < count; i++)
        bf_hdf5_update_end(&outputs[i].hdf5);
    if (error)
        status = bf_fail(BF_FAILED, "cannot write '%s': %s; choose another output", output->path,
                         strerror(error));
    return bf_agree(output->comm, status);
}

void bf_output_close(bf_output *output)
{
    bf_file_close(&output->file, false);
    bf_hdf5_update_end(&output->hdf5);
    bf_partial_remove();
}
