#include "src/job/settings.h"

#include "core/hash.h"
#include "mpi/agree.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const bf_verify_names[] = {"full", "bins", "none"};

#define REFUSE(job, status, ...)                                                                   \
    do {                                                                                           \
        if (!(job)->setter_status) {                                                               \
            (job)->setter_status = (status);                                                       \
            snprintf((job)->setter_message, sizeof(job)->setter_message, __VA_ARGS__);             \
        }                                                                                          \
    } while (0)

static void copy_text(bigfft_job *job, char **field, const char *text)
{
    free(*field);
    *field = text ? strdup(text) : NULL;
    if (text && !*field)
        REFUSE(job, BF_NO_MEMORY, "cannot allocate the job's settings");
}

bigfft_job *bigfft_job_create(const char *input, const char *output)
{
    bigfft_job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job =
        (bigfft_job){.options = bigfft_options_create(), .channel = -1, .in_place_fallback = true};
    bigfft_set_precision(job->options, BF_PRECISION_OF_INPUT);
    bigfft_set_batch(job->options, BF_NO_BATCH);
    copy_text(job, &job->input, input);
    copy_text(job, &job->output, output);
    bigfft_job_set_verify(job, NULL);
    if (job->options && !job->setter_status)
        return job;
    bigfft_job_destroy(job);
    return NULL;
}

void bigfft_job_destroy(bigfft_job *job)
{
    if (!job)
        return;
    bigfft_options_destroy(job->options);
    free(job->input);
    free(job->output);
    for (int i = 0; i < job->many.count; i++)
        free(job->many.inputs[i]);
    free(job->many.inputs);
    free(job->many.folder);
    free(job->many.format);
    free(job->dtype);
    free(job->scratch);
    free(job->filter.spectrum);
    free(job->kernel);
    free(job->report);
    free(job);
}

bigfft_options *bigfft_job_options(bigfft_job *job)
{
    return job ? job->options : NULL;
}

void bigfft_job_set_shape(bigfft_job *job, int dimensions, const int64_t *shape)
{
    if (!job)
        return;
    if (dimensions < 1 || dimensions > BF_MAX_AXES || !shape) {
        REFUSE(job, BF_INVALID, "a shape has from 1 to %d lengths", BF_MAX_AXES);
        return;
    }
    job->dimensions = dimensions;
    memcpy(job->shape, shape, (size_t)dimensions * sizeof *shape);
}

void bigfft_job_set_dtype(bigfft_job *job, const char *name)
{
    if (!job)
        return;
    copy_text(job, &job->dtype, name);
    job->inspected = false;
}

void bigfft_job_set_channel(bigfft_job *job, int64_t channel)
{
    if (!job)
        return;
    job->channel = channel;
    job->inspected = false;
}

void bigfft_job_set_pad(bigfft_job *job, const char *mode)
{
    if (!job)
        return;
    if (mode && strcmp(mode, "zero") != 0 && strcmp(mode, "mean") != 0)
        REFUSE(job, BF_INVALID, "--pad takes zero or mean, not '%.64s'", mode);
    job->pad = !mode ? BF_NO_PADDING : *mode == 'z' ? BF_PAD_WITH_ZEROS : BF_PAD_WITH_MEAN;
}

void bigfft_job_set_power(bigfft_job *job, int power)
{
    if (job)
        job->power = power;
}

void bigfft_job_add_input(bigfft_job *job, const char *input)
{
    if (!job)
        return;
    int count = job->many.count;
    if (!input || !*input) {
        REFUSE(job, BF_INVALID, "an input's name is empty; name a file");
        return;
    }
    if (count == BF_MAX_FILES) {
        REFUSE(job, BF_UNSUPPORTED, "a job takes at most %d files; divide them", BF_MAX_FILES);
        return;
    }
    char **inputs = realloc(job->many.inputs, (size_t)(count + 1) * sizeof *inputs);
    if (!inputs) {
        REFUSE(job, BF_NO_MEMORY, "cannot allocate the job's settings");
        return;
    }
    job->many.inputs = inputs;
    inputs[count] = NULL;
    copy_text(job, &inputs[job->many.count++], input);
    if (!job->verify_was_named)
        bigfft_job_set_verify(job, NULL);
}

void bigfft_job_set_output_dir(bigfft_job *job, const char *folder, const char *format)
{
    if (!job)
        return;
    copy_text(job, &job->many.folder, folder);
    copy_text(job, &job->many.format, format);
}

void bigfft_job_set_verify(bigfft_job *job, const char *mode)
{
    if (!job)
        return;
    job->verify_was_named = mode;
    job->verify = job->input || job->many.count ? BF_VERIFY_BINS : BF_VERIFY_FULL;
    for (int known = 0; mode && known < BF_COUNT(bf_verify_names); known++) {
        if (strcmp(mode, bf_verify_names[known]) == 0) {
            job->verify = (bf_verify_mode)known;
            return;
        }
    }
    if (mode)
        REFUSE(job, BF_INVALID, "--verify takes full, bins or none, not '%.64s'", mode);
}

void bigfft_job_set_in_place_fallback(bigfft_job *job, int allowed)
{
    if (job)
        job->in_place_fallback = allowed;
}

void bigfft_job_set_memory(bigfft_job *job, int64_t bytes)
{
    if (!job)
        return;
    if (bytes < 0)
        REFUSE(job, BF_INVALID, "a node's memory is 0 or more bytes, not %" PRId64, bytes);
    job->memory = bytes;
}

void bigfft_job_set_scratch(bigfft_job *job, const char *folder)
{
    if (!job)
        return;
    if (folder && !*folder)
        REFUSE(job, BF_INVALID, "--scratch is empty; name a folder, or . for this one");
    copy_text(job, &job->scratch, folder);
}

void bigfft_job_set_signals(bigfft_job *job, int signals)
{
    if (job)
        job->signals = signals;
}

void bigfft_job_set_filter(bigfft_job *job, int highpass, double radius, const char *spectrum)
{
    if (!job)
        return;
    job->filter.wanted = true;
    job->filter.highpass = highpass;
    job->filter.radius = radius;
    job->filter.outer = INFINITY;
    copy_text(job, &job->filter.spectrum, spectrum);
}

void bigfft_job_set_bandpass(bigfft_job *job, double inner, double outer, const char *spectrum)
{
    if (!job)
        return;
    if (!(inner < outer))
        REFUSE(job, BF_INVALID, "a band-pass needs the smaller radius first, not %g and %g", inner,
               outer);
    bigfft_job_set_filter(job, 1, inner, spectrum);
    job->filter.outer = outer;
}

void bigfft_job_set_kernel(bigfft_job *job, const char *kernel)
{
    if (job)
        copy_text(job, &job->kernel, kernel);
}

void bigfft_job_set_repeat(bigfft_job *job, int runs)
{
    if (job)
        job->repeat = runs;
}

void bigfft_job_add_comparison(bigfft_job *job, const char *algorithm)
{
    static const char *const names[BF_MAX_CASES - 1] = {"pipeline", "soi", "sixstep", "fftw"};
    const char *name = NULL;
    for (int known = 0; algorithm && known < BF_COUNT(names); known++)
        name = strcmp(algorithm, names[known]) == 0 ? names[known] : name;
    if (!job)
        return;
    if (!name) {
        REFUSE(job, BF_INVALID, "--compare takes pipeline, soi, sixstep or fftw, not '%.64s'",
               algorithm ? algorithm : "");
        return;
    }
    for (int i = 0; i < job->comparisons; i++)
        if (job->compared[i] == name)
            return;
    job->compared[job->comparisons++] = name;
}

void bigfft_job_set_energy(bigfft_job *job, int measures)
{
    if (job)
        job->measures_energy = measures;
}

/* The job chooses the scale and the distribution itself. It also reads the direction, the precision
 * and the layouts before any plan has checked them. */
static bf_status check_options(const bigfft_options *options)
{
    if (options->scale != 1 || options->share[0] >= 0 || options->share[1] >= 0 ||
        options->box_dimensions[0] || options->box_dimensions[1])
        return bf_fail(BF_INVALID, "a job takes no scale, shares or boxes; leave them unset");
    if (options->fields != 1 || options->mode_dimensions || options->order_dimensions[0] ||
        options->order_dimensions[1] || options->ghost_dimensions[0] ||
        options->ghost_dimensions[1])
        return bf_fail(
            BF_INVALID,
            "a job takes no fields, modes, memory order or ghost cells; leave them unset");
    for (int i = 0; i < bf_min(options->kind_count, BF_MAX_AXES); i++)
        if (options->kinds[i] == BIGFFT_NO_TRANSFORM)
            return bf_fail(BF_INVALID,
                           "a job takes no BIGFFT_NO_TRANSFORM; leave that axis out of its axes");
        else if (options->kinds[i] >= BIGFFT_R2HC && options->kinds[i] <= BIGFFT_DHT)
            return bf_fail(BF_UNSUPPORTED, "a job takes no halfcomplex or Hartley transform");
    if (options->direction != BIGFFT_FORWARD && options->direction != BIGFFT_INVERSE)
        return bf_fail(BF_INVALID, "the direction must be BIGFFT_FORWARD or BIGFFT_INVERSE");
    if (options->precision < BF_PRECISION_OF_INPUT || options->precision > BIGFFT_SINGLE)
        return bf_fail(BF_INVALID, "the precision must be BIGFFT_DOUBLE or BIGFFT_SINGLE");
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
        if (options->layout[side] < BIGFFT_BLOCK || options->layout[side] > BIGFFT_PENCIL)
            return bf_fail(
                BF_INVALID,
                "a layout must be BIGFFT_BLOCK, BIGFFT_CYCLIC, BIGFFT_TRANSPOSED or BIGFFT_PENCIL");
    if (options->axis_count >= 0 && options->batch != BF_NO_BATCH)
        return bf_fail(BF_INVALID, "--axes and --batch exclude each other; give one of them");
    if (options->batch < 0)
        return bf_fail(BF_INVALID, "a batch has at least one transform, not %" PRId64,
                       options->batch);
    return BF_OK;
}

static bf_status check_filter(const bigfft_job *job)
{
    const bigfft_options *options = job->options;
    if (!job->input || !(job->output || job->filter.spectrum))
        return bf_fail(BF_INVALID, "a filter needs an input, and an output or a spectrum file");
    if (!(job->filter.radius >= 0))
        return bf_fail(BF_INVALID, "a filter takes a radius of 0 or more cycles per image, not %g",
                       job->filter.radius);
    if (job->pad != BF_NO_PADDING || job->power)
        return bf_fail(BF_INVALID, "a filter takes no --pad or --power; leave them out");
    if (job->verify == BF_VERIFY_FULL)
        return bf_fail(
            BF_INVALID,
            "a filtered image has no round trip for --verify full to check; use --verify bins");
    if (options->direction != BIGFFT_FORWARD || options->real || options->kind_count ||
        options->grid[0] || options->grid[1] || options->layout[0] || options->layout[1] ||
        job->repeat || job->comparisons)
        return bf_fail(BF_INVALID,
                       "a filter takes no direction, real transform, kind, layout, grid, "
                       "repetition or comparison; leave them unset");
    return BF_OK;
}

static bf_status check_many_files(const bigfft_job *job)
{
    if (!job->input && !job->many.count)
        return bf_fail(BF_INVALID, "--output-dir needs files to transform; name at least one");
    if (job->output)
        return bf_fail(BF_INVALID, "many files take --output-dir, and no --output; leave that out");
    if (job->many.folder && !*job->many.folder)
        return bf_fail(BF_INVALID, "--output-dir is empty; name a folder, or . for this one");
    if (job->filter.wanted || job->comparisons)
        return bf_fail(BF_UNSUPPORTED, "%s takes one file at a time; name it with --input",
                       job->filter.wanted ? "a filter" : "--compare");
    return BF_OK;
}

/* Creating the convolution checks the other options. */
static bf_status check_convolution(const bigfft_job *job)
{
    const bigfft_options *options = job->options;
    if (!job->input || !job->output)
        return bf_fail(BF_INVALID, "a convolution needs an input, a kernel and an output");
    if (job->verify == BF_VERIFY_FULL)
        return bf_fail(
            BF_INVALID,
            "a convolution has no round trip for --verify full to check; use --verify bins");
    if (options->real || options->batch != BF_NO_BATCH || job->repeat || job->comparisons ||
        job->filter.wanted || job->pad != BF_NO_PADDING || job->power || bf_has_many_files(job))
        return bf_fail(BF_INVALID,
                       "a convolution of files takes no real transform, batch, padding, power, "
                       "list of files, repetition, comparison or filter; leave them unset");
    return BF_OK;
}

bf_status bf_check_job(const bigfft_job *job)
{
    if (!job)
        return bf_fail(BF_NO_MEMORY, "the job is null, as it is when it cannot be allocated");
    if (job->setter_status)
        return bf_fail(job->setter_status, "%s", job->setter_message);
    if (job->many.format && !job->many.folder)
        return bf_fail(BF_INVALID, "--output-format is for the files of --output-dir; give both");
    bf_status refusal = bf_has_many_files(job) ? check_many_files(job) : BF_OK;
    if (refusal)
        return refusal;
    if (!job->input && !job->many.count && !job->dimensions)
        return bf_fail(BF_INVALID, "a job needs an input file, or a shape for random numbers");
    for (int a = 0; a < job->dimensions; a++)
        if (job->shape[a] < 1)
            return bf_fail(BF_INVALID, "a length must be from 1 to 2^%d, not %" PRId64,
                           BIGFFT_MAX_LOG2N, job->shape[a]);
    if (job->channel < -1)
        return bf_fail(BF_INVALID, "channels are counted from 0, so there is no --channel %" PRId64,
                       job->channel);
    if (job->repeat < 0 || job->repeat > BF_MAX_REPEAT)
        return bf_fail(BF_INVALID, "a job repeats at most %d times, not %d", BF_MAX_REPEAT,
                       job->repeat);
    if (job->signals & ~(BIGFFT_CLEAN_UP | BIGFFT_STOP_ON_INTERRUPT | BIGFFT_SAVE_ON_SIGNAL))
        return bf_fail(BF_INVALID, "the signals must be a sum of bigfft_signals, not %d",
                       job->signals);
    bf_status status = check_options(job->options);
    if (!status && job->kernel)
        return check_convolution(job);
    return status || !job->filter.wanted ? status : check_filter(job);
}

/* Each rank works out for itself which files are its own, so all must have one list. */
static uint64_t hash_of_many_files(const bigfft_job *job)
{
    if (!bf_has_many_files(job))
        return 0;
    uint64_t hash = bf_hash_text(bf_hash_text(0, job->many.folder), job->many.format);
    for (int i = 0; i < job->many.count; i++)
        hash = bf_hash_text(hash, job->many.inputs[i]);
    return bf_hash_text(hash, job->input);
}

/* Ranks may differ in threads, kernels and devices, but not in what decides their MPI calls. What
 * differs in the transform itself is found by planning. */
bf_status bf_check_same_job(const bigfft_job *job, MPI_Comm comm)
{
    const bigfft_options *options = job->options;
    const char *const files[] = {job->input, job->output, job->filter.spectrum, job->kernel};
    struct {
        double numbers[16];
        int64_t formats[BF_COUNT(files)];
        uint64_t algorithms[BF_MAX_CASES], file_settings;
    } summary = {.numbers = {options->in_place, job->in_place_fallback, job->verify, job->repeat,
                             options->tolerance, (double)job->channel, job->filter.wanted,
                             job->filter.highpass, job->filter.radius, job->dimensions,
                             (double)options->batch, job->measures_energy, job->filter.outer},
                 .algorithms = {bf_hash(options->algorithm, strlen(options->algorithm))}};
    summary.file_settings =
        BF_HASH_NUMBERS(hash_of_many_files(job), job->pad, job->power, job->memory > 0);
    for (int i = 0; i < BF_COUNT(files); i++)
        summary.formats[i] = files[i] ? (int)bf_format_of(files[i]) : -1;
    for (int i = 0; i < job->comparisons; i++)
        summary.algorithms[1 + i] = bf_hash(job->compared[i], strlen(job->compared[i]));
    if (bf_same_everywhere(comm, &summary, sizeof summary))
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "the ranks were given different flags or settings; give them all the same");
}
