#include "src/cli/settings.h"

#include "core/arith.h"
#include "mpi/agree.h"
#include "src/cli/machine.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REPEAT = 1000000 };

/* The precisions, the kinds and the layouts are in the order of the library's values for them. */
static const char *const precision_names[] = {"double", "single", NULL};
static const char *const kind_names[] = {"dft",  "dct1", "dct2", "dct3", "dct4",
                                         "dst1", "dst2", "dst3", "dst4", NULL};
static const char *const layout_names[] = {"block", "cyclic", "transposed", "pencil", NULL};
static const char *const algorithm_names[] = {"auto", "pipeline", "soi", "sixstep", "fftw", NULL};

static bf_status parse_integer(int flag, const char *text, int64_t least, int64_t most,
                               int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *value >= least && *value <= most)
        return BF_OK;
    *value = least;
    return bf_fail(BF_INVALID,
                   "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                   bf_flag_name(flag), least, most, text);
}

/* Reads at most BIGFFT_MAX_DIMENSIONS whole numbers, each followed by one of the separators or by
 * the end. Returns their count, or 0 if the text is anything else. */
static int parse_list(const char *text, const char *separators, int64_t least, int64_t most,
                      int64_t values[BIGFFT_MAX_DIMENSIONS])
{
    for (int count = 0; count < BIGFFT_MAX_DIMENSIONS;) {
        char *end;
        int64_t value = strtoll(text, &end, 10); /* too large a number gives the largest */
        if (!isdigit((unsigned char)text[*text == '-']) || value < least || value > most)
            return 0;
        values[count++] = value;
        if (!*end)
            return count;
        if (!strchr(separators, *end))
            return 0;
        text = end + 1;
    }
    return 0;
}

static bf_status parse_shape(bigfft_job *job, const char *text)
{
    int64_t shape[BIGFFT_MAX_DIMENSIONS];
    int dimensions = parse_list(text, "xX", 1, INT32_MAX, shape);
    if (!dimensions)
        return bf_fail(
            BF_INVALID,
            "--shape takes up to %d lengths under 2^31, as 480x640 or 64x64x64, not '%s'",
            BIGFFT_MAX_DIMENSIONS, text);
    bigfft_job_set_shape(job, dimensions, shape);
    return BF_OK;
}

/* The job checks the axes against the array's dimensions, which may come from a file. */
static bf_status parse_axes(bigfft_options *options, const char *text)
{
    int64_t numbers[BIGFFT_MAX_DIMENSIONS];
    int axes[BIGFFT_MAX_DIMENSIONS];
    int count = parse_list(text, ",", -BIGFFT_MAX_DIMENSIONS, BIGFFT_MAX_DIMENSIONS - 1, numbers);
    if (!count)
        return bf_fail(BF_INVALID, "--axes takes up to %d axes from -%d to %d, as 0,2, not '%s'",
                       BIGFFT_MAX_DIMENSIONS, BIGFFT_MAX_DIMENSIONS, BIGFFT_MAX_DIMENSIONS - 1,
                       text);
    for (int i = 0; i < count; i++)
        axes[i] = (int)numbers[i];
    bigfft_set_axes(options, count, axes);
    return BF_OK;
}

/* Returns -1 for anything but a number of 0 or more. */
static double parse_real(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    return end != text && !*end && value >= 0 ? value : -1;
}

static bf_status parse_choice(int flag, const char *text, size_t length, const char *const *names,
                              int *choice)
{
    char list[128] = "";
    for (*choice = 0; names[*choice]; ++*choice) {
        if (strlen(names[*choice]) == length && strncmp(text, names[*choice], length) == 0)
            return BF_OK;
        size_t used = strlen(list);
        const char *separator = names[*choice + 1] ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s%s", used ? separator : "", names[*choice]);
    }
    *choice = 0;
    return bf_fail(BF_INVALID, "--%s takes %s, not '%.*s'", bf_flag_name(flag), list, (int)length,
                   text);
}

/* The job checks that there is one kind, or one for each transformed axis. */
static bf_status parse_kinds(bigfft_options *options, const char *list)
{
    int kinds[BIGFFT_MAX_DIMENSIONS];
    const char *item = list;
    for (int count = 0; count < BIGFFT_MAX_DIMENSIONS; item++) {
        size_t length = strcspn(item, ",");
        bf_status status = parse_choice(KIND, item, length, kind_names, &kinds[count++]);
        item += length;
        if (status || !*item) {
            bigfft_set_kinds(options, count, kinds);
            return status;
        }
    }
    return bf_fail(BF_INVALID, "--kind takes up to %d kinds, not '%s'", BIGFFT_MAX_DIMENSIONS,
                   list);
}

/* Planning checks the grid against the rank count. */
static bf_status parse_grid(bf_settings *settings, const char *text)
{
    int64_t grid[BIGFFT_MAX_DIMENSIONS];
    if (parse_list(text, "xX", 1, INT32_MAX, grid) != 2 || grid[0] * grid[1] > INT32_MAX)
        return bf_fail(BF_INVALID,
                       "--grid takes the rows and columns of the ranks, as 4x8, not '%s'", text);
    bigfft_set_grid(bigfft_job_options(settings->job), (int)grid[0], (int)grid[1]);
    settings->grid_ranks = (int)(grid[0] * grid[1]);
    return BF_OK;
}

/* Reads a size in powers of 1024, as Slurm does, or returns -1. The unit is required, because a
 * bare number means megabytes to Slurm, and a user might mean bytes. */
static double parse_size(const char *text)
{
    static const char units[] = "KMGTP";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!isdigit((unsigned char)*text) || !unit ||
        (end[1] && strcasecmp(end + 1, "B") != 0 && strcasecmp(end + 1, "iB") != 0))
        return -1;
    return ldexp(number, 10 * (int)(unit - units + 1));
}

/* The library checks the device's name, and that the length is a power of two. */
static bf_status parse_accel_flag(bigfft_options *options, int flag, const char *text)
{
    int64_t length = BIGFFT_CHINA_ACCELERATOR;
    double number = parse_real(text);
    int choice;
    switch (flag) {
    case ACCEL_LENGTH:
        if (strcmp(text, "ca") != 0 &&
            parse_integer(flag, text, 2, bf_pow2(BIGFFT_MAX_ACCEL_LOG2N), &length))
            return bf_fail(BF_INVALID,
                           "--accel-length takes ca (DFTs of 4 MiB) or a power of two from 2 to "
                           "2^%d, not '%s'",
                           BIGFFT_MAX_ACCEL_LOG2N, text);
        bigfft_set_accel_length(options, length);
        return BF_OK;
    case ACCEL_MEMORY:
        number = parse_size(text);
        if (number < 0x1p20 || number > 0x1p60)
            return bf_fail(BF_INVALID,
                           "--accel-memory takes a size from 1M on, with K, M, G or T, not '%s'",
                           text);
        bigfft_set_accel_memory(options, (int64_t)number);
        return BF_OK;
    case ACCEL_SHARE:
        if (number < 0 || number > 1)
            return bf_fail(BF_INVALID, "--accel-share takes a number from 0 to 1, not '%s'", text);
        bigfft_set_accel_share(options, number);
        return BF_OK;
    case ACCEL_TIMEOUT:
        if (number <= 0)
            return bf_fail(BF_INVALID, "--accel-timeout takes seconds or inf, not '%s'", text);
        bigfft_set_accel_timeout(options, number);
        return BF_OK;
    case ACCEL_KERNEL:
        bigfft_set_accel_kernel(options, text);
        return parse_choice(flag, text, strlen(text),
                            (const char *[]){"stockham", "mm-dft", "mv-fft", NULL}, &choice);
    case ACCEL_ARITHMETIC:
        bigfft_set_accel_arithmetic(options, text);
        return parse_choice(flag, text, strlen(text),
                            (const char *[]){"native", "bf16", "int8", NULL}, &choice);
    case SCHEDULE:
        bigfft_set_schedule(options, text);
        return parse_choice(flag, text, strlen(text),
                            (const char *[]){"faia", "static", "dynamic", NULL}, &choice);
    default:
        return BF_OK;
    }
}

static bf_status parse_machine_flag(bf_settings *settings, int flag, const char *text)
{
    if (flag == LINK_GBIT) {
        settings->link_gbit = parse_real(text);
        if (settings->link_gbit < 1e-6 || settings->link_gbit > 1e9)
            return bf_fail(BF_INVALID, "--link-gbit takes a number from 1e-6 to 1e9, not '%s'",
                           text);
        return BF_OK;
    }
    int64_t number;
    if (flag == GPUS_PER_NODE) {
        bf_status status = parse_integer(flag, text, 0, BF_MOST_GPUS_PER_NODE, &number);
        settings->gpus_per_node = (int)number;
        return status;
    }
    bf_status status = parse_integer(flag, text, 1, BIGFFT_MAX_PREDICTED_RANKS, &number);
    *(flag == RANKS   ? &settings->ranks
      : flag == NODES ? &settings->nodes
                      : &settings->ranks_per_node) = (int)number;
    return status;
}

/* The flags that say what is to be computed. */
static bf_status parse_problem_flag(bf_settings *settings, int flag, const char *text)
{
    bigfft_options *options = bigfft_job_options(settings->job);
    bf_status status = BF_OK;
    int64_t number;
    switch (flag) {
    case LOG2N:
    case SIZE:
        status = flag == LOG2N ? parse_integer(flag, text, 0, BIGFFT_MAX_LOG2N, &number)
                               : parse_integer(flag, text, 1, bf_pow2(BIGFFT_MAX_LOG2N), &number);
        settings->calibration_points = flag == LOG2N ? bf_pow2((int)number) : number;
        bigfft_job_set_shape(settings->job, 1, &settings->calibration_points);
        return status;
    case SHAPE:
        return parse_shape(settings->job, text);
    case AXES:
        return parse_axes(options, text);
    case KIND:
        return parse_kinds(options, text);
    case BATCH:
        status = parse_integer(flag, text, 1, bf_pow2(BIGFFT_MAX_LOG2N), &number);
        bigfft_set_batch(options, number);
        return status;
    case DTYPE:
        bigfft_job_set_dtype(settings->job, text);
        return BF_OK;
    case CHANNEL:
        status = parse_integer(flag, text, 0, INT32_MAX, &number);
        bigfft_job_set_channel(settings->job, number);
        return status;
    case PAD:
        bigfft_job_set_pad(settings->job, text);
        return parse_choice(flag, text, strlen(text), (const char *[]){"zero", "mean", NULL},
                            &(int){0});
    case POWER:
        bigfft_job_set_power(settings->job, 1);
        return BF_OK;
    case INVERSE:
        bigfft_set_direction(options, BIGFFT_INVERSE);
        return BF_OK;
    case REAL:
        bigfft_set_real(options, 1);
        return BF_OK;
    case PRECISION:
        status =
            parse_choice(flag, text, strlen(text), precision_names, &settings->device_precision);
        bigfft_set_precision(options, settings->device_precision);
        return status;
    default:
        return BF_OK;
    }
}

static bool is_baseline(const char *algorithm)
{
    return strcmp(algorithm, "sixstep") == 0 || strcmp(algorithm, "fftw") == 0;
}

/* Without a list, the comparison is with both baselines, and with the pipeline unless that is what
 * "auto" will usually take anyway. */
static bf_status parse_comparisons(bf_settings *settings, const char *list)
{
    const char *const *names = algorithm_names + 1;
    if (!*list)
        list = strcmp(settings->algorithm, "auto") == 0 ? "sixstep,fftw" : "pipeline,sixstep,fftw";
    for (const char *item = list;; item++) {
        int choice;
        size_t length = strcspn(item, ",");
        bf_status status = parse_choice(COMPARE, item, length, names, &choice);
        if (status)
            return status;
        bigfft_job_add_comparison(settings->job, names[choice]);
        settings->measures |= is_baseline(names[choice]);
        item += length;
        if (!*item)
            return BF_OK;
    }
}

/* The flags that say how the CPU is to compute it. */
static bf_status parse_method_flag(bf_settings *settings, int flag, const char *text)
{
    bigfft_options *options = bigfft_job_options(settings->job);
    bf_status status = BF_OK;
    int64_t number;
    int choice;
    switch (flag) {
    case LAYOUT:
        status = parse_choice(flag, text, strlen(text), layout_names, &choice);
        bigfft_set_layout(options, BIGFFT_OUTPUT, choice);
        return status;
    case GRID:
        return parse_grid(settings, text);
    case ALGORITHM:
        status = parse_choice(flag, text, strlen(text), algorithm_names, &choice);
        settings->algorithm = algorithm_names[choice];
        settings->measures |= is_baseline(settings->algorithm);
        bigfft_set_algorithm(options, settings->algorithm);
        return status;
    case COMPARE:
        return parse_comparisons(settings, text);
    case TUNE:
        settings->measures = true;
        bigfft_set_tuning(options, 1);
        return BF_OK;
    case PLAN_TIME:
        if (parse_real(text) < 0)
            return bf_fail(BF_INVALID, "--plan-time takes seconds or inf, not '%s'", text);
        bigfft_set_plan_time(options, parse_real(text));
        return BF_OK;
    case IN_PLACE:
    case OUT_OF_PLACE:
        settings->placement = flag == IN_PLACE ? BF_IN_PLACE : BF_OUT_OF_PLACE;
        bigfft_set_in_place(options, flag == IN_PLACE);
        bigfft_job_set_in_place_fallback(settings->job, 0);
        return BF_OK;
    case MEMORY:
        settings->memory_bytes = parse_size(text);
        if (settings->memory_bytes < 1 || settings->memory_bytes > 0x1p60)
            return bf_fail(BF_INVALID,
                           "--memory takes a size with K, M, G, T or P, as 256G, not '%s'", text);
        return BF_OK;
    case SCRATCH:
        bigfft_job_set_scratch(settings->job, text);
        return BF_OK;
    case THREADS:
        status = parse_integer(flag, text, 1, BIGFFT_MAX_THREADS, &number);
        settings->threads = (int)number;
        bigfft_set_threads(options, settings->threads);
        return status;
    case KERNELS:
        bigfft_set_kernels(options, text);
        return BF_OK;
    default:
        bigfft_set_shared_memory(options, 0);
        return BF_OK;
    }
}

static bf_status parse_band(bf_settings *settings, const char *text)
{
    char *comma;
    double inner = strtod(text, &comma), outer = *comma == ',' ? parse_real(comma + 1) : -1;
    if (comma == text || !(inner >= 0 && inner < outer))
        return bf_fail(
            BF_INVALID,
            "--bandpass takes two radii in cycles per image, the smaller first, as 4,12, not '%s'",
            text);
    bigfft_job_set_bandpass(settings->job, inner, outer, settings->spectrum);
    return BF_OK;
}

/* The flags that say what the job does beside the transform. */
static bf_status parse_job_flag(bf_settings *settings, int flag, const char *text)
{
    bf_status status = BF_OK;
    double number = parse_real(text);
    int64_t runs;
    int choice;
    switch (flag) {
    case VERIFY:
        bigfft_job_set_verify(settings->job, text);
        return parse_choice(flag, text, strlen(text),
                            (const char *[]){"full", "bins", "none", NULL}, &choice);
    case TOLERANCE:
        if (number <= 0 || number >= 1)
            return bf_fail(BF_INVALID, "--tolerance takes a number between 0 and 1, not '%s'",
                           text);
        bigfft_set_tolerance(bigfft_job_options(settings->job), number);
        return BF_OK;
    case REPEAT:
        status = parse_integer(flag, text, 1, MAX_REPEAT, &runs);
        bigfft_job_set_repeat(settings->job, (int)runs);
        return status;
    case HIGHPASS:
    case LOWPASS:
        if (number < 0)
            return bf_fail(BF_INVALID,
                           "--%s takes a radius of 0 or more cycles per image, not '%s'",
                           bf_flag_name(flag), text);
        bigfft_job_set_filter(settings->job, flag == HIGHPASS, number, settings->spectrum);
        return BF_OK;
    case BANDPASS:
        return parse_band(settings, text);
    case KERNEL:
        bigfft_job_set_kernel(settings->job, text);
        return BF_OK;
    case MODE:
        status = parse_choice(flag, text, strlen(text),
                              (const char *[]){"full", "same", "valid", "circular", NULL}, &choice);
        bigfft_set_convolution_mode(bigfft_job_options(settings->job), choice);
        return status;
    case CORRELATE:
        bigfft_set_correlate(bigfft_job_options(settings->job), 1);
        return BF_OK;
    default:
        return BF_OK;
    }
}

/* The groups are those in which flags.h lists the flags. */
static bf_status parse_flag(bf_settings *settings, int flag, const char *text)
{
    if (flag < LAYOUT)
        return parse_problem_flag(settings, flag, text);
    if (flag < ACCEL)
        return parse_method_flag(settings, flag, text);
    if (flag < VERIFY)
        return parse_accel_flag(bigfft_job_options(settings->job), flag, text);
    if (flag >= RANKS && flag < MACHINE)
        return parse_machine_flag(settings, flag, text);
    return parse_job_flag(settings, flag, text);
}

static bool asks_for_matrices(const char *const given[FLAGS])
{
    return (given[ACCEL_KERNEL] && strcmp(given[ACCEL_KERNEL], "stockham") != 0) ||
           (given[ACCEL_ARITHMETIC] && strcmp(given[ACCEL_ARITHMETIC], "native") != 0);
}

bf_status bf_settings_parse(bf_settings *settings, int argc, char **argv)
{
    const char *given[FLAGS] = {0};
    const char *word = argc > 1 ? argv[1] : "";
    bf_command command = strcmp(word, "devices") == 0     ? BF_LIST_DEVICES
                         : strcmp(word, "calibrate") == 0 ? BF_CALIBRATE
                         : strcmp(word, "filter") == 0    ? BF_FILTER_IMAGE
                         : strcmp(word, "convolve") == 0  ? BF_CONVOLVE
                                                          : BF_TRANSFORM;
    int skipped = command != BF_TRANSFORM;
    const char **files = calloc((size_t)argc + 1, sizeof *files);
    bf_status status = files ? bf_flags_collect(argc - skipped, argv + skipped, given, files)
                             : bf_fail(BF_NO_MEMORY, "cannot allocate the list of files");
    *settings = (bf_settings){.command = command,
                              .help = given[HELP],
                              .version = given[VERSION],
                              .dry_run = given[DRY_RUN],
                              .job = bigfft_job_create(given[INPUT], given[OUTPUT]),
                              .json = given[JSON],
                              .verbose = given[VERBOSE],
                              .compare = given[COMPARE],
                              .reads_files = given[INPUT] || given[OUTPUT_DIR],
                              .many_files = given[OUTPUT_DIR],
                              .output = given[OUTPUT],
                              .spectrum = given[SPECTRUM],
                              .algorithm = "auto",
                              .machine = given[MACHINE],
                              .gpus_per_node = -1,
                              .kernels = given[KERNELS],
                              .accel = given[ACCEL]               ? given[ACCEL]
                                       : asks_for_matrices(given) ? "opencl"
                                                                  : "auto"};
    for (int i = 0; !status && files[i]; i++)
        bigfft_job_add_input(settings->job, files[i]);
    free(files);
    bigfft_job_set_output_dir(settings->job, given[OUTPUT_DIR], given[OUTPUT_FORMAT]);
    bigfft_set_accel(bigfft_job_options(settings->job), settings->accel);
    if (given[GRID] && !given[LAYOUT])
        bigfft_set_layout(bigfft_job_options(settings->job), BIGFFT_OUTPUT, BIGFFT_PENCIL);
    if (command == BF_FILTER_IMAGE) /* a filter that only writes the spectrum has no radius */
        bigfft_job_set_filter(settings->job, 0, 0, settings->spectrum);
    bf_describe_unused_flags(given, command, settings->unused_flags);
    for (int flag = 0; flag < FLAGS && !status; flag++)
        if (given[flag])
            status = parse_flag(settings, flag, given[flag]);
    return status ? status : bf_flags_check(given, command);
}

bf_status bf_check_same_command(const bf_settings *settings, MPI_Comm comm)
{
    const int summary[] = {(int)settings->command, settings->help, settings->version};
    if (bf_same_everywhere(comm, summary, sizeof summary))
        return BF_OK;
    return bf_fail(BF_INVALID, "the ranks were given different flags; give them all the same");
}
