#include "src/cli/settings.h"

#include "bigfft.h"
#include "core/arith.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOG2N,
    SIZE,
    SHAPE,
    BATCH,
    INPUT,
    OUTPUT,
    DTYPE,
    CHANNEL,
    INVERSE,
    REAL,
    PRECISION,
    LAYOUT,
    ALGORITHM,
    COMPARE,
    TUNE,
    PLAN_TIME,
    IN_PLACE,
    OUT_OF_PLACE,
    THREADS,
    KERNELS,
    NO_SHARED_MEMORY,
    ACCEL,
    ACCEL_LENGTH,
    ACCEL_KERNEL,
    ACCEL_ARITHMETIC,
    SCHEDULE,
    ACCEL_SHARE,
    ACCEL_TIMEOUT,
    VERIFY,
    TOLERANCE,
    REPEAT,
    HIGHPASS,
    LOWPASS,
    SPECTRUM,
    DRY_RUN,
    RANKS,
    RANKS_PER_NODE,
    MEMORY,
    LINK_GBIT,
    MACHINE,
    JSON,
    VERBOSE,
    VERSION,
    HELP,
    FLAGS
};

/* A value that starts with '[' is optional. */
static const struct {
    const char *name, *value, *help;
} flags[FLAGS] = {
    [LOG2N] = {"log2n", " K", "transform 2^K generated points, K from 0 to 48"},
    [SIZE] = {"size", " N", "the same for any N; with a file, its time-domain length"},
    [SHAPE] = {"shape", " RxC", "the same in 2-D, for R rows of C points"},
    [BATCH] = {"batch", " B", "B 1-D transforms at once; with a file, one for each row"},
    [INPUT] = {"input", " FILE", "transform a .npy, PRESTO .dat or .fft, SigMF or raw file"},
    [OUTPUT] = {"output", " FILE", "write the result, once it is verified; the format by its name"},
    [DTYPE] = {"dtype", " T", "the input is raw, of this type by NumPy's name"},
    [CHANNEL] = {"channel", " C", "one channel of a recording, counted from 0"},
    [INVERSE] = {"inverse", "", "the inverse transform, scaled by 1/N as in NumPy"},
    [REAL] = {"real", "", "real samples to half a spectrum, or back with --inverse"},
    [PRECISION] = {"precision", " P", "double or single (a floating-point input's, else double)"},
    [LAYOUT] = {"layout", " NAME", "block; cyclic or transposed, which send less"},
    [ALGORITHM] = {"algorithm", " NAME", "auto, pipeline, soi (one exchange), or sixstep or fftw"},
    [COMPARE] = {"compare", "[=LIST]", "run both baselines too, or those listed, interleaved"},
    [TUNE] = {"tune", "", "measure the tilings while planning, and keep them for later"},
    [PLAN_TIME] = {"plan-time", " S", "most seconds of measured planning, or inf (30)"},
    [IN_PLACE] = {"in-place", "", "one array: least memory"},
    [OUT_OF_PLACE] = {"out-of-place", "", "two arrays: most speed (the default, if they fit)"},
    [THREADS] = {"threads", " T", "a rank (OMP_NUM_THREADS, or its part of the cores)"},
    [KERNELS] = {"kernels", " NAME", "auto, avx512, avx2 or portable"},
    [NO_SHARED_MEMORY] = {"no-shared-memory", "", "send messages even within one node"},
    [ACCEL] = {"accel", " NAME", "auto (a GPU where it helps), none, gpu, opencl or opencl:P.D"},
    [ACCEL_LENGTH] = {"accel-length", " L", "the device's fixed length, or ca: 2^22 bytes a call"},
    [ACCEL_KERNEL] = {"accel-kernel", " NAME", "stockham; or by matrix products, mm-dft or mv-fft"},
    [ACCEL_ARITHMETIC] = {"accel-arithmetic", " A",
                          "of those: native, bf16 or int8, within --tolerance"},
    [SCHEDULE] = {"schedule", " NAME", "how blocks are dealt: faia, static or dynamic"},
    [ACCEL_SHARE] = {"accel-share", " X", "fix the devices' share of the blocks, 0 to 1"},
    [ACCEL_TIMEOUT] = {"accel-timeout", " S",
                       "seconds after which a silent device has failed (20)"},
    [VERIFY] = {"verify", " MODE", "full (generated data), bins (files) or none"},
    [TOLERANCE] = {"tolerance", " E",
                   "the relative error accepted; soi gains from it (rounding error)"},
    [REPEAT] = {"repeat", " R", "timed runs after a warm-up (5, fewer when long; files once)"},
    [HIGHPASS] = {"highpass", " R", "for the filter: keep what has over R cycles an image"},
    [LOWPASS] = {"lowpass", " R", "for the filter: keep the rest"},
    [SPECTRUM] = {"spectrum", " FILE", "for the filter: write the input's centred log spectrum"},
    [DRY_RUN] = {"dry-run", "", "predict the plan, memory, traffic and time; run nothing"},
    [RANKS] = {"ranks", " P", "for the dry run (1, or the launcher's)"},
    [RANKS_PER_NODE] = {"ranks-per-node", " R", "for the dry run (1)"},
    [MEMORY] = {"memory", " SIZE", "of a node, as 256G, for the dry run (this node's)"},
    [LINK_GBIT] = {"link-gbit", " G", "a node's link in Gbit/s, for the dry run (100)"},
    [MACHINE] = {"machine", " FILE", "what calibrate writes and the dry run reads"},
    [JSON] = {"json", "", "one JSON object a line for each algorithm"},
    [VERBOSE] = {"verbose", "", "show the plan and the phase times"},
    [VERSION] = {"version", "", "print the version"},
    [HELP] = {"help", "", "print this"},
};

const char *const bf_verify_names[] = {"full", "bins", "none", NULL};
const char *const bf_precision_names[] = {"double", "single", NULL};
const char *const bf_layout_names[] = {"block", "cyclic", "transposed", NULL};
static const char *const algorithm_names[] = {"auto", "pipeline", "soi", "sixstep", "fftw", NULL};

void bf_settings_print_help(FILE *stream)
{
    fputs("Usage: [mpirun -n P] bigfft --log2n K [flags]\n"
          "       [mpirun -n P] bigfft --input x.npy --output y.npy [flags]\n"
          "       [mpirun -n P] bigfft filter --input x.pgm --output y.pgm --highpass R\n"
          "       [mpirun -n P] bigfft devices [--accel NAME] [--json]\n"
          "       [mpirun -n P] bigfft calibrate [--machine FILE] [--log2n K]\n"
          "       bigfft --log2n K --dry-run --ranks P [flags]\n"
          "Computes a distributed FFT, verifies it, and reports its speed; filters an image;\n"
          "lists the cores and devices of each node; measures the machine; or predicts a job.\n\n",
          stream);
    for (int flag = 0; flag < FLAGS; flag++)
        fprintf(stream, "  --%s%-*s %s\n", flags[flag].name, 18 - (int)strlen(flags[flag].name),
                flags[flag].value, flags[flag].help);
    fputs("\nExit codes: 0 success, 1 verification failed, 2 bad usage or input,\n"
          "3 not enough resources or a failure at run time.\n",
          stream);
}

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
                   flags[flag].name, least, most, text);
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
    return bf_fail(BF_INVALID, "--%s takes %s, not '%.*s'", flags[flag].name, list, (int)length,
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
                           flags[flag].name, text);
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

/* getopt_long accepts abbreviations, which a new flag could make ambiguous in users' scripts. */
static int spelled_in_full(const char *word)
{
    for (int flag = 0; flag < FLAGS && strncmp(word, "--", 2) == 0; flag++)
        if (strcspn(word + 2, "=") == strlen(flags[flag].name) &&
            strncmp(word + 2, flags[flag].name, strlen(flags[flag].name)) == 0)
            return flag;
    return -1;
}

/* `given` gets each flag's last value, or "" for a flag without one. */
static bf_status collect(int argc, char **argv, const char *given[FLAGS])
{
    struct option options[FLAGS + 1] = {{0}};
    for (int flag = 0; flag < FLAGS; flag++) {
        char kind = flags[flag].value[0];
        options[flag].name = flags[flag].name;
        options[flag].has_arg = kind == '[' ? optional_argument : kind ? required_argument : 0;
    }
    opterr = optind = 0; /* 0 also clears what an earlier call has left */
    for (int next = 1; next < argc; next = optind) {
        const char *word = strcmp(argv[next], "-h") == 0 ? "--help" : argv[next];
        int flag = spelled_in_full(word);
        if (flag < 0)
            return bf_fail(BF_INVALID, "unknown %s '%s'; see bigfft --help",
                           word[0] == '-' ? "flag" : "argument", word);
        int result = getopt_long(argc, argv, "+:h", options, NULL);
        if (result == ':' || (optarg && (!*optarg || strncmp(optarg, "--", 2) == 0)))
            return bf_fail(BF_INVALID, "--%s needs a value; see bigfft --help", flags[flag].name);
        if (result == '?')
            return bf_fail(BF_INVALID, "--%s takes no value", flags[flag].name);
        given[flag] = optarg ? optarg : "";
    }
    return BF_OK;
}

static bf_status check_filter(const char *const given[FLAGS], bool filtering)
{
    static const int unfit[] = {LOG2N,  SIZE,    BATCH,        INVERSE, REAL,
                                LAYOUT, COMPARE, OUT_OF_PLACE, REPEAT};
    for (int flag = HIGHPASS; flag <= SPECTRUM && !filtering; flag++)
        if (given[flag])
            return bf_fail(BF_INVALID, "--%s is for bigfft filter", flags[flag].name);
    if (!filtering || given[HELP] || given[VERSION])
        return BF_OK;
    for (int i = 0; i < BF_COUNT(unfit); i++)
        if (given[unfit[i]])
            return bf_fail(BF_INVALID, "bigfft filter takes no --%s; leave it out",
                           flags[unfit[i]].name);
    if (given[VERIFY] && strcmp(given[VERIFY], "full") == 0)
        return bf_fail(BF_INVALID, "a filtered image has no round trip; use --verify bins");
    bool cuts = given[HIGHPASS] || given[LOWPASS];
    if (!given[INPUT] || cuts != (given[OUTPUT] != NULL) || !(cuts || given[SPECTRUM]))
        return bf_fail(BF_INVALID, "bigfft filter needs --input, and --output with --highpass R or "
                                   "--lowpass R, or --spectrum FILE, or both");
    return BF_OK;
}

static bf_status check_combination(const char *const given[FLAGS], bf_command command)
{
    static const int exclusive[][2] = {{LOG2N, SIZE},
                                       {LOG2N, SHAPE},
                                       {SIZE, SHAPE},
                                       {IN_PLACE, OUT_OF_PLACE},
                                       {HIGHPASS, LOWPASS}};
    for (int i = 0; i < BF_COUNT(exclusive); i++)
        if (given[exclusive[i][0]] && given[exclusive[i][1]])
            return bf_fail(BF_INVALID, "--%s and --%s exclude each other; give one of them",
                           flags[exclusive[i][0]].name, flags[exclusive[i][1]].name);
    bool problem = given[LOG2N] || given[SIZE] || given[SHAPE] || given[INPUT];
    for (int flag = DTYPE; flag <= CHANNEL && !given[INPUT]; flag++)
        if (given[flag])
            return bf_fail(BF_INVALID, "--%s describes a file; give it with --input",
                           flags[flag].name);
    for (int flag = RANKS; flag <= MACHINE && !given[DRY_RUN]; flag++)
        if (given[flag] && !(flag == MACHINE && command == BF_CALIBRATE))
            return bf_fail(BF_INVALID, "--%s describes a machine; give it with --dry-run",
                           flags[flag].name);
    if (command != BF_TRANSFORM && given[DRY_RUN])
        return bf_fail(BF_INVALID, "--dry-run is for transforms; leave it out");
    if (command == BF_CALIBRATE && (given[INPUT] || given[OUTPUT]))
        return bf_fail(
            BF_INVALID,
            "bigfft calibrate takes no --input or --output; name its file with --machine");
    if (command == BF_LIST_DEVICES && (problem || given[OUTPUT]))
        return bf_fail(BF_INVALID, "bigfft devices transforms nothing; leave out the problem");
    if (!problem && command == BF_TRANSFORM && !given[HELP] && !given[VERSION])
        return bf_fail(BF_INVALID,
                       "give a problem with --log2n K or --input FILE; see bigfft --help");
    return check_filter(given, command == BF_FILTER_IMAGE);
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
    bf_status status = collect(argc - skipped, argv + skipped, given);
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
    if (given[IN_PLACE] || given[OUT_OF_PLACE])
        settings->placement = given[IN_PLACE] ? BF_IN_PLACE : BF_OUT_OF_PLACE;
    for (int flag = 0; flag < FLAGS && !status; flag++)
        if (given[flag])
            status = parse_flag(settings, flag, given[flag]);
    const char *usual =
        strcmp(settings->algorithm[0], "auto") == 0 ? "sixstep,fftw" : "pipeline,sixstep,fftw";
    if (!status && given[COMPARE])
        status = parse_contenders(settings, *given[COMPARE] ? given[COMPARE] : usual);
    return status ? status : check_combination(given, command);
}
