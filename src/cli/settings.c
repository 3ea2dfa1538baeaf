#include "src/cli/settings.h"

#include "bigfft.h"
#include "core/arith.h"
#include "core/hash.h"
#include "mpi/agree.h"
#include "src/io/contents.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const bf_verify_names[] = {"full", "bins", "none", NULL};
const char *const bf_precision_names[] = {"double", "single", NULL};
const char *const bf_layout_names[] = {"block", "cyclic", "transposed", NULL};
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

static bf_status parse_shape(bf_settings *settings, const char *text)
{
    char rows[24];
    size_t length = strcspn(text, "xX");
    snprintf(rows, sizeof rows, "%.*s", (int)length, text);
    if (!text[length] || parse_integer(SHAPE, rows, 1, INT32_MAX, &settings->rows) ||
        parse_integer(SHAPE, text + length + 1, 1, INT32_MAX, &settings->points))
        return bf_fail(BF_INVALID, "--shape takes two lengths under 2^31, as 480x640, not '%s'",
                       text);
    return BF_OK;
}

/* Negative for what is not a number. */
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

/* The library checks the device's name, and that the length is a power of two. */
static bf_status parse_accel_flag(bf_settings *settings, int flag, const char *text)
{
    int choice;
    switch (flag) {
    case ACCEL_LENGTH:
        settings->accel_length = BIGFFT_CHINA_ACCELERATOR;
        if (strcmp(text, "ca") != 0 &&
            parse_integer(flag, text, 2, bf_pow2(BIGFFT_MAX_ACCEL_LOG2N), &settings->accel_length))
            return bf_fail(BF_INVALID,
                           "--accel-length takes ca or a power of two from 2 to 2^%d, not '%s'",
                           BIGFFT_MAX_ACCEL_LOG2N, text);
        return BF_OK;
    case ACCEL_SHARE:
        settings->accel_share = parse_real(text);
        if (settings->accel_share < 0 || settings->accel_share > 1)
            return bf_fail(BF_INVALID, "--accel-share takes a number from 0 to 1, not '%s'", text);
        return BF_OK;
    case ACCEL_TIMEOUT:
        settings->accel_timeout = parse_real(text);
        if (settings->accel_timeout <= 0)
            return bf_fail(BF_INVALID, "--accel-timeout takes seconds or inf, not '%s'", text);
        return BF_OK;
    case ACCEL_KERNEL:
        return parse_choice(flag, text, strlen(text),
                            (const char *[]){"stockham", "mm-dft", "mv-fft", NULL}, &choice);
    case ACCEL_ARITHMETIC:
        return parse_choice(flag, text, strlen(text),
                            (const char *[]){"native", "bf16", "int8", NULL}, &choice);
    case SCHEDULE:
        return parse_choice(flag, text, strlen(text),
                            (const char *[]){"faia", "static", "dynamic", NULL}, &choice);
    default:
        return BF_OK;
    }
}

/* As Slurm reads it, in powers of 1024; but the unit is required, since its default is megabytes.
 */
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

static bf_status parse_machine_flag(bf_settings *settings, int flag, const char *text)
{
    if (flag == MEMORY) {
        settings->memory_bytes = parse_size(text);
        if (settings->memory_bytes < 1 || settings->memory_bytes > 0x1p60)
            return bf_fail(BF_INVALID,
                           "--memory takes a size with K, M, G, T or P, as 256G, not '%s'", text);
        return BF_OK;
    }
    if (flag == LINK_GBIT) {
        settings->link_gbit = parse_real(text);
        if (settings->link_gbit < 1e-6 || settings->link_gbit > 1e9)
            return bf_fail(BF_INVALID, "--link-gbit takes a number from 1e-6 to 1e9, not '%s'",
                           text);
        return BF_OK;
    }
    int64_t number;
    bf_status status = parse_integer(flag, text, 1, BIGFFT_MAX_PREDICTED_RANKS, &number);
    *(flag == RANKS ? &settings->ranks : &settings->ranks_per_node) = (int)number;
    return status;
}

static bf_status parse_flag(bf_settings *settings, int flag, const char *text)
{
    bf_status status = BF_OK;
    int64_t number;
    int choice;
    switch (flag) {
    case LOG2N:
        status = parse_integer(flag, text, 0, BIGFFT_MAX_LOG2N, &number);
        settings->points = bf_pow2((int)number);
        return status;
    case SIZE:
        return parse_integer(flag, text, 1, bf_pow2(BIGFFT_MAX_LOG2N), &settings->points);
    case SHAPE:
        return parse_shape(settings, text);
    case BATCH:
        return parse_integer(flag, text, 1, bf_pow2(BIGFFT_MAX_LOG2N), &settings->batch);
    case CHANNEL:
        return parse_integer(flag, text, 0, INT32_MAX, &settings->channel);
    case THREADS:
        status = parse_integer(flag, text, 1, BIGFFT_MAX_THREADS, &number);
        settings->threads = (int)number;
        return status;
    case REPEAT:
        status = parse_integer(flag, text, 1, BF_MAX_REPEAT, &number);
        settings->repeat = (int)number;
        return status;
    case PLAN_TIME:
        settings->plan_seconds = parse_real(text);
        if (settings->plan_seconds < 0)
            return bf_fail(BF_INVALID, "--plan-time takes seconds or inf, not '%s'", text);
        return BF_OK;
    case TOLERANCE:
        settings->tolerance = parse_real(text);
        if (settings->tolerance <= 0 || settings->tolerance >= 1)
            return bf_fail(BF_INVALID, "--tolerance takes a number between 0 and 1, not '%s'",
                           text);
        return BF_OK;
    case HIGHPASS:
    case LOWPASS:
        settings->radius = parse_real(text);
        if (settings->radius < 0)
            return bf_fail(BF_INVALID, "--%s takes a radius of 0 or more bins, not '%s'",
                           bf_flag_name(flag), text);
        return BF_OK;
    case VERIFY:
        status = parse_choice(flag, text, strlen(text), bf_verify_names, &choice);
        settings->verify = (bf_verify_mode)choice;
        return status;
    case ALGORITHM:
        status = parse_choice(flag, text, strlen(text), algorithm_names, &choice);
        settings->algorithm[0] = algorithm_names[choice];
        return status;
    case PRECISION:
        return parse_choice(flag, text, strlen(text), bf_precision_names, &settings->precision);
    case LAYOUT:
        return parse_choice(flag, text, strlen(text), bf_layout_names, &settings->layout);
    case RANKS:
    case RANKS_PER_NODE:
    case MEMORY:
    case LINK_GBIT:
        return parse_machine_flag(settings, flag, text);
    default:
        return parse_accel_flag(settings, flag, text);
    }
}

static void add_contender(bf_settings *settings, const char *name)
{
    for (int i = 0; i < settings->contenders; i++)
        if (strcmp(name, settings->algorithm[i]) == 0)
            return;
    settings->algorithm[settings->contenders++] = name;
}

static bf_status parse_contenders(bf_settings *settings, const char *list)
{
    const char *const *names = algorithm_names + 1;
    for (const char *item = list;; item++) {
        int choice;
        size_t length = strcspn(item, ",");
        bf_status status = parse_choice(COMPARE, item, length, names, &choice);
        if (status)
            return status;
        add_contender(settings, names[choice]);
        item += length;
        if (!*item)
            return BF_OK;
    }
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
                                                          : BF_TRANSFORM;
    int skipped = command != BF_TRANSFORM;
    bf_status status = bf_flags_collect(argc - skipped, argv + skipped, given);
    *settings = (bf_settings){.help = given[HELP],
                              .version = given[VERSION],
                              .command = command,
                              .dry_run = given[DRY_RUN],
                              .machine = given[MACHINE],
                              .spectrum = given[SPECTRUM],
                              .highpass = given[HIGHPASS],
                              .json = given[JSON],
                              .verbose = given[VERBOSE],
                              .inverse = given[INVERSE],
                              .real = given[REAL],
                              .tune = given[TUNE],
                              .dtype = given[DTYPE],
                              .channel = -1,
                              .precision = -1,
                              .compare = given[COMPARE],
                              .shared_memory = !given[NO_SHARED_MEMORY],
                              .input = given[INPUT],
                              .output = given[OUTPUT],
                              .kernels = given[KERNELS],
                              .contenders = 1,
                              .algorithm = {"auto"},
                              .verify = given[INPUT] ? BF_VERIFY_BINS : BF_VERIFY_FULL,
                              .plan_seconds = 30,
                              .accel = given[ACCEL]               ? given[ACCEL]
                                       : asks_for_matrices(given) ? "opencl"
                                                                  : "auto",
                              .accel_kernel = given[ACCEL_KERNEL],
                              .accel_arithmetic = given[ACCEL_ARITHMETIC],
                              .schedule = given[SCHEDULE],
                              .accel_share = -1,
                              .accel_timeout = -1};
    bf_describe_unused_flags(given, command, settings->unused_flags);
    if (given[IN_PLACE] || given[OUT_OF_PLACE])
        settings->placement = given[IN_PLACE] ? BF_IN_PLACE : BF_OUT_OF_PLACE;
    for (int flag = 0; flag < FLAGS && !status; flag++)
        if (given[flag])
            status = parse_flag(settings, flag, given[flag]);
    const char *usual =
        strcmp(settings->algorithm[0], "auto") == 0 ? "sixstep,fftw" : "pipeline,sixstep,fftw";
    if (!status && given[COMPARE])
        status = parse_contenders(settings, *given[COMPARE] ? given[COMPARE] : usual);
    return status ? status : bf_flags_check(given, command);
}

/* Ranks may differ in threads, kernels and devices, but not in what makes them call MPI. */
bf_status bf_check_same_settings(const bf_settings *s, MPI_Comm comm)
{
    const char *const files[] = {s->input, s->output, s->spectrum};
    struct {
        double numbers[16];
        int64_t formats[BF_COUNT(files)], algorithms[BF_MAX_CASES];
    } summary = {.numbers = {s->command, s->help, s->version, s->placement, s->verify, s->repeat,
                             s->tolerance, (double)s->channel, s->highpass, s->radius,
                             (double)s->rows, (double)s->batch}};
    for (int i = 0; i < BF_COUNT(files); i++)
        summary.formats[i] = files[i] ? (int)bf_format_of(files[i]) : -1;
    for (int i = 0; i < s->contenders; i++)
        summary.algorithms[i] = (int64_t)bf_hash(s->algorithm[i], strlen(s->algorithm[i]));
    if (bf_same_everywhere(comm, &summary, sizeof summary))
        return BF_OK;
    return bf_fail(BF_INVALID, "the ranks were given different flags; give them all the same");
}
