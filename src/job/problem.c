#include "src/job/problem.h"

#include "src/api/checks.h"
#include "src/io/hdf5/update.h"
#include "src/job/padded_shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char text[BF_MAX_AXES * 24];
} lengths_text;

/* Writes lengths as "4 x 5 x 6". */
static lengths_text format_lengths(int count, const int64_t *length)
{
    lengths_text lengths = {""};
    for (int a = 0; a < count; a++) {
        size_t used = strlen(lengths.text);
        snprintf(lengths.text + used, sizeof lengths.text - used, "%s%" PRId64, a ? " x " : "",
                 length[a]);
    }
    return lengths;
}

/* A product that overflows becomes INT64_MAX, which no file can match. */
static int64_t product_of(int count, const int64_t *length)
{
    int64_t product = 1;
    for (int a = 0; a < count; a++)
        if (__builtin_mul_overflow(product, length[a], &product))
            return INT64_MAX;
    return product;
}

/* The axes that the settings give. A batch is a leading axis, and a length that only the input can
 * tell is 0. */
static bf_status take_settings(const bigfft_job *job, bf_shape *shape)
{
    int64_t batch = job->options->batch;
    if (job->dimensions > 1 && batch > 1)
        return bf_fail(BF_INVALID, "--batch is for 1-D transforms; for others, put the batch's "
                                   "length first in --shape and leave that axis out of --axes");
    bool batched = bf_is_batch(job);
    *shape = (bf_shape){.axes = batched + (int)bf_max(job->dimensions, 1), .length = {batch}};
    memcpy(shape->length + batched, job->shape, (size_t)job->dimensions * sizeof *job->shape);
    return BF_OK;
}

/* Marks the axes that are transformed, by the rules of planning. The shape already has the batch as
 * an axis, so only its last axis is transformed then. */
static bf_status choose_kinds(const bigfft_job *job, bool real, bf_shape *shape)
{
    bigfft_options options = *job->options;
    bigfft_set_real(&options, real);
    bigfft_set_batch(&options, 1);
    if (bf_is_batch(job))
        bigfft_set_axes(&options, 1, (int[]){-1});
    const bf_shape lengths = *shape;
    return bf_check_shape(lengths.axes, lengths.length, &options, shape);
}

/* Finds the axis along which an input's rows lie: the halved axis if there is one, and otherwise
 * the last. That does not depend on the lengths, which are not known yet. */
static bf_status find_row_axis(const bigfft_job *job, bool real, int axes, int *row_axis)
{
    bf_shape shape = {.axes = axes};
    for (int a = 0; a < axes; a++)
        shape.length[a] = 2;
    bf_status status = choose_kinds(job, real, &shape);
    *row_axis = bf_real_axis(&shape) >= 0 ? bf_real_axis(&shape) : axes - 1;
    return status;
}

/* An input with several axes gives them to a shape that has one, and must agree with any other
 * shape unless it is padded. An input with one axis is cut into rows. Gives their number. */
static bf_status take_other_axes(const bigfft_job *job, const bf_contents *input, int row_axis,
                                 bf_shape *shape, int64_t *rows)
{
    if (shape->axes == 1) {
        int64_t row_length = shape->length[0];
        shape->axes = input->dimensions;
        memcpy(shape->length, input->length, sizeof shape->length);
        shape->length[row_axis] = row_length;
    }
    int64_t others[BF_MAX_AXES] = {0};
    bool agrees = shape->axes == input->dimensions;
    bool may_differ = job->pad != BF_NO_PADDING && !bf_is_batch(job);
    for (int a = 0; a < shape->axes; a++) {
        if (a != row_axis) {
            others[a - (a > row_axis)] = shape->length[a];
            agrees &= may_differ || shape->length[a] == input->length[a];
        }
    }
    *rows = product_of(shape->axes - 1, others);
    if (input->dimensions > 1 ? agrees : input->length[0] % *rows == 0)
        return BF_OK;
    return bf_fail(BF_INVALID, "'%s' holds %s elements, which are not the %s rows of --%s; %s",
                   job->input, format_lengths(input->dimensions, input->length).text,
                   format_lengths(shape->axes - 1, others).text,
                   bf_is_batch(job) ? "batch" : "shape",
                   bf_is_batch(job) && input->dimensions > 2 ? "use --axes instead"
                   : !may_differ && !bf_is_batch(job) && input->dimensions == shape->axes
                       ? "correct that flag, or give --pad zero to pad or cut"
                       : "correct that flag");
}

/* Half a spectrum of K bins goes back to 2 (K - 1) samples, unless the length is given. */
static bf_status take_row_length(const bigfft_job *job, const bf_contents *input, int64_t rows,
                                 bool half_spectrum, int64_t *length)
{
    int64_t stored = bf_contents_elements(input) / rows;
    if (!*length)
        *length = half_spectrum ? bf_max(2 * (stored - 1), 1) : stored;
    int64_t expected = half_spectrum ? *length / 2 + 1 : *length;
    if (expected == stored || (job->pad != BF_NO_PADDING && job->dimensions))
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "'%s' holds %" PRId64 " elements%s, but a length of %" PRId64 " has %" PRId64
                   "; correct the size, leave it out, or give --pad zero to pad or cut",
                   job->input, stored, rows > 1 ? " a row" : "", *length, expected);
}

static bool has_dft(const bigfft_options *options)
{
    for (int i = 0; i < bf_min(options->kind_count, BF_MAX_AXES); i++)
        if (options->kinds[i] == BIGFFT_DFT)
            return true;
    return options->kind_count <= 0;
}

static bf_status take_input(const bigfft_job *job, const bf_contents *input, bool real,
                            bf_problem *problem)
{
    bool half_spectrum = real && problem->inverse && has_dft(job->options);
    if (real && !half_spectrum && input->type.parts == 2)
        return bf_fail(
            BF_INVALID, "'%s' holds complex numbers, which a real transform cannot take; %s",
            job->input,
            job->options->real ? "leave out --real" : "write no .fft, which is for real samples");
    if (job->options->precision == BF_PRECISION_OF_INPUT && input->type.kind == 'f' &&
        input->type.bytes < 8)
        problem->precision = BF_SINGLE;
    bf_shape *shape = &problem->shape;
    bf_take_lengths_of_axes(job, input, shape);
    int row_axis, axes = shape->axes > 1 ? shape->axes : input->dimensions;
    int64_t rows;
    bf_status status = find_row_axis(job, real, axes, &row_axis);
    if (status || (status = take_other_axes(job, input, row_axis, shape, &rows)))
        return status;
    return take_row_length(job, input, rows, half_spectrum, &shape->length[row_axis]);
}

/* An output may have any name if the input is raw, and is then raw too. */
bf_format bf_output_format(const bigfft_job *job)
{
    bf_format format = job->output ? bf_format_of(job->output) : BF_NPY;
    char file[PATH_MAX];
    bool unknown =
        format == BF_UNKNOWN_FORMAT || (format == BF_HDF5 && !bf_split_dataset(job->output, file));
    return unknown && job->dtype ? BF_RAW : format;
}

/* Only .npy, HDF5 and raw files can hold more than one 1-D transform. */
static bf_status check_format(const char *path, bf_format format, const bf_shape *shape)
{
    int64_t length = shape->length[shape->axes - 1];
    bool one_dimensional = bf_transformed_axes(shape) == 1 && bf_transform_count(shape) == 1;
    if (format != BF_NPY && format != BF_RAW && !one_dimensional)
        return bf_fail(BF_INVALID, "'%s' is for one 1-D array, not for rows; use a .npy file",
                       path);
    if (format == BF_PRESTO_FFT && length % 2)
        return bf_fail(BF_INVALID,
                       "'%s' is for an even count of samples, not %" PRId64 "; use a .npy file",
                       path, length);
    return BF_OK;
}

bf_status bf_check_output(const bigfft_job *job, const bf_problem *problem)
{
    bf_format format = bf_output_format(job);
    if (format == BF_UNKNOWN_FORMAT)
        return bf_fail(
            BF_INVALID,
            "the format of '%s' is unknown; name it *.npy, *.fft, *.dat, *.sigmf-data or "
            "*.raw, or a dataset as FILE:/name",
            job->output);
    if (format == BF_HDF5)
        return bf_hdf5_check_output(job->output);
    if (format == BF_PGM)
        return bf_fail(BF_INVALID,
                       "'%s' is for an image, which bigfft filter writes; write a .npy file",
                       job->output);
    if (job->power && (format == BF_PRESTO_FFT || (format == BF_PRESTO_DAT && !problem->inverse)))
        return bf_fail(BF_INVALID, "'%s' cannot hold a power spectrum; write a .npy or .raw file",
                       job->output);
    if (format == BF_PRESTO_FFT && problem->inverse)
        return bf_fail(
            BF_INVALID,
            "'%s' is for a spectrum, but this transform gives samples; write a .dat or .npy file",
            job->output);
    if (format == BF_PRESTO_DAT && !(bf_is_real(&problem->shape) && problem->inverse))
        return bf_fail(BF_INVALID,
                       "'%s' is for real samples, which only --real --inverse gives; write a %s"
                       ".npy or .raw file",
                       job->output, has_dft(job->options) ? ".fft, " : "");
    return check_format(job->output, format, &problem->shape);
}

/* As in NumPy and SciPy, the inverse is scaled so that it undoes the forward transform. */
static double numpy_scale(const bf_problem *problem)
{
    return problem->inverse ? 1 / bf_round_trip_factor(&problem->shape) : 1;
}

bf_status bf_problem_of_job(const bigfft_job *job, const bf_contents *input, bf_problem *problem)
{
    const bigfft_options *options = job->options;
    bool reads_fft = input && input->format == BF_PRESTO_FFT;
    bool writes_fft = !job->filter.wanted && bf_output_format(job) == BF_PRESTO_FFT;
    if ((reads_fft || writes_fft) && !has_dft(options))
        return bf_fail(
            BF_INVALID,
            "'%s' is for the spectrum of a DFT, not of a cosine or sine transform; use a .npy file",
            reads_fft ? job->input : job->output);
    bool stays_real = !has_dft(options) && (!input || input->type.parts == 1);
    bool real = options->real || reads_fft || writes_fft || stays_real;
    *problem =
        (bf_problem){.precision = options->precision == BIGFFT_SINGLE ? BF_SINGLE : BF_DOUBLE,
                     .inverse = options->direction == BIGFFT_INVERSE || reads_fft,
                     .in_place = options->in_place || job->filter.wanted,
                     .overwrite_input = true,
                     .tolerance = options->tolerance};
    bf_shape *shape = &problem->shape;
    bf_status status = take_settings(job, shape);
    if (status || (input && (status = take_input(job, input, real, problem))))
        return status;
    if ((status = choose_kinds(job, real, shape)) ||
        (input && job->pad != BF_NO_PADDING && (status = bf_check_padding(job, problem, input))))
        return status;
    problem->scale = numpy_scale(problem);
    return reads_fft ? check_format(job->input, BF_PRESTO_FFT, shape) : BF_OK;
}

bf_problem bf_reversed_problem(const bf_problem *problem)
{
    bf_problem reversed = *problem;
    reversed.inverse = !problem->inverse;
    reversed.scale = numpy_scale(&reversed);
    return reversed;
}

bf_contents bf_output_contents(const bf_problem *problem, bf_format format)
{
    bf_element_kind kind = bf_kind_of_domain(problem, !problem->inverse);
    bf_contents contents = {
        .format = format,
        .type = {'f', (int)bf_element_bytes(kind.precision) / 2, kind.parts, false},
        .dimensions = problem->shape.axes};
    for (int a = 0; a < contents.dimensions; a++)
        contents.length[a] = bf_axis_length(&problem->shape, a, !problem->inverse);
    return contents;
}
