#include "src/job/convolution_files.h"

#include "mpi/agree.h"
#include "src/api/checks.h"
#include "src/convolution/geometry.h"
#include "src/job/grey_levels.h"

/* The job's type and channel describe the input. They hold for the kernel too if that is raw, or
 * has the channel. */
static bf_input_request kernel_request(const bigfft_job *job)
{
    bf_format format = bf_format_of(job->kernel);
    bool raw = format == BF_RAW || format == BF_UNKNOWN_FORMAT;
    bf_input_request request = {job->kernel, raw ? job->dtype : NULL, job->channel};
    bf_contents contents;
    if (job->channel > 0 && bf_input_inspect(request, &contents))
        request.channel = -1;
    return request;
}

static bool is_narrow_float(const bf_contents *contents)
{
    return contents->type.kind == 'f' && contents->type.bytes < 8;
}

/* As in SciPy, the data is real if both arrays are, and single if neither needs more. */
static bigfft_options options_for_files(const bf_convolution_files *files, const bigfft_job *job)
{
    const bf_contents *input = &files->input.contents, *kernel = &files->kernel.contents;
    bigfft_options options = *job->options;
    bigfft_set_batch(&options, 1);
    bigfft_set_real(&options, input->type.parts == 1 && kernel->type.parts == 1);
    if (options.precision == BF_PRECISION_OF_INPUT)
        bigfft_set_precision(&options, is_narrow_float(input) && is_narrow_float(kernel));
    return options;
}

static bf_status find_problems(bf_convolution_files *files, const bigfft_job *job)
{
    const bf_contents *kernel = &files->kernel.contents;
    const char *const paths[] = {job->input, job->output, job->kernel};
    for (int side = 0; side < BF_OPERANDS; side++)
        if (bf_format_of(paths[side]) == BF_PRESTO_FFT)
            return bf_fail(BF_INVALID,
                           "'%s' is for a spectrum, but a convolution takes and gives samples; "
                           "name a .dat or .npy file",
                           paths[side]);
    bf_problem read;
    bf_status status = bf_problem_of_job(job, &files->input.contents, &read);
    if (status)
        return status;
    int axes = read.shape.axes;
    if (axes != kernel->dimensions)
        return bf_fail(BF_INVALID,
                       "'%s' is %d-D, but the kernel '%s' is %d-D; add axes of length 1",
                       job->input, axes, job->kernel, kernel->dimensions);
    const bigfft_options options = options_for_files(files, job);
    bf_geometry geometry;
    status = bf_geometry_of(axes, read.shape.length, kernel->length, &options, &geometry);
    for (int side = 0; side < BF_OPERANDS && !status; side++) {
        bf_problem *problem = &files->problem[side];
        *problem = (bf_problem){.precision = (bf_precision)options.precision, .inverse = true};
        status = bf_check_shape(axes, geometry.length[side], &options, &problem->shape);
    }
    return status;
}

/* The output is in the time domain, so it suits the formats that an inverse transform's does. */
static bf_status check_output(const bf_convolution_files *files, const bigfft_job *job)
{
    const bf_problem *result = &files->problem[BIGFFT_OUTPUT];
    bf_format format = bf_output_format(job);
    int mode = job->options->convolution_mode;
    if ((format == BF_PGM || format == BF_PRESTO_DAT) && !bf_is_real(&result->shape))
        return bf_fail(BF_INVALID, "cannot write complex numbers to '%s'; name a *.npy file",
                       job->output);
    if (format == BF_PGM)
        return result->shape.axes == 2
                   ? BF_OK
                   : bf_fail(BF_INVALID, "'%s' is for a 2-D image; name a *.npy file", job->output);
    if (format == BF_PRESTO_DAT && files->input.contents.format == BF_PRESTO_DAT &&
        mode != BIGFFT_SAME && mode != BIGFFT_CIRCULAR)
        return bf_fail(BF_INVALID,
                       "'%s' keeps the length and the start of the input's series; use --mode "
                       "same, or name a *.npy file",
                       job->output);
    return bf_check_output(job, result);
}

bf_status bf_convolution_files_open(bf_convolution_files *files, const bf_run *run)
{
    const bigfft_job *job = run->job;
    bf_status status;
    if ((status = bf_input_open(&files->input, run->comm, bf_input_request_of(job))) ||
        (status = bf_input_open(&files->kernel, run->comm, kernel_request(job))))
        return status;
    status = find_problems(files, job);
    if ((status = bf_agree(run->comm, status ? status : check_output(files, job))))
        return status;
    bf_contents contents =
        bf_output_contents(&files->problem[BIGFFT_OUTPUT], bf_output_format(job));
    contents.sample_rate = files->input.contents.sample_rate;
    contents.frequency = files->input.contents.frequency;
    contents.white = bf_white_of(&files->input.contents);
    return bf_output_create(&files->output, run->comm, BF_DATA_FILE, job->output, contents,
                            &files->input);
}

void bf_convolution_files_close(bf_convolution_files *files)
{
    bf_output_close(&files->output);
    bf_input_close(&files->kernel);
    bf_input_close(&files->input);
}
