#include "src/cli/flags.h"

#include "core/arith.h"

#include <getopt.h>
#include <string.h>

/* `value` is how the help shows a flag's value. One that starts with '[' is optional. */
static const struct {
    const char *name, *value, *help;
} flags[FLAGS] = {
    [LOG2N] = {"log2n", " K", "transform 2^K generated points, K from 0 to 48"},
    [SIZE] = {"size", " N",
              "the same for any N; with a file, the length of its last or halved axis"},
    [SHAPE] = {"shape", " AxBx...", "the same in up to 8 dimensions, outermost first"},
    [AXES] = {"axes", " LIST", "the axes to transform, as 0,2 or -1 for the last (all)"},
    [KIND] = {"kind", " LIST", "dft, dct1 to dct4 or dst1 to dst4, for all axes or each (dft)"},
    [BATCH] = {"batch", " B", "B 1-D transforms at once; with a file, one for each row"},
    [INPUT] = {"input", " FILE", "transform a .npy, PRESTO, SigMF or raw file, or F.h5:/dataset"},
    [OUTPUT] = {"output", " FILE", "write the result, once it is verified; the format by its name"},
    [OUTPUT_DIR] = {"output-dir", " DIR",
                    "transform each FILE to a file of its name in this folder"},
    [OUTPUT_FORMAT] = {"output-format", " EXT",
                       "of those files, as npy (the input's; fft for dat)"},
    [DTYPE] = {"dtype", " T", "the input is raw, of this type by NumPy's or SigMF's name"},
    [CHANNEL] = {"channel", " C", "one channel of a recording, counted from 0"},
    [PAD] = {"pad", " MODE", "zero or mean: pad or cut the input to --size or --shape"},
    [POWER] = {"power", "", "write the squared magnitudes of the result"},
    [INVERSE] = {"inverse", "", "the inverse transform, scaled as in NumPy and SciPy"},
    [REAL] = {"real", "", "real samples to half a spectrum, or back with --inverse"},
    [PRECISION] = {"precision", " P", "double or single (a floating-point input's, else double)"},
    [LAYOUT] = {"layout", " NAME", "block; cyclic or transposed, which send less; or pencil"},
    [GRID] = {"grid", " PxQ", "the grid of ranks for pencils; implies --layout pencil"},
    [ALGORITHM] = {"algorithm", " NAME", "auto, pipeline, soi (one exchange), or sixstep or fftw"},
    [COMPARE] = {"compare", "[=LIST]", "run both baselines too, or those listed, interleaved"},
    [TUNE] = {"tune", "", "from 2^23 points on, measure the tilings while planning, and keep them"},
    [PLAN_TIME] = {"plan-time", " S", "most seconds of measured planning, or inf (30)"},
    [IN_PLACE] = {"in-place", "", "one array: least memory"},
    [OUT_OF_PLACE] = {"out-of-place", "", "two arrays: most speed (the default, if they fit)"},
    [MEMORY] = {"memory", " SIZE",
                "the most of a node's memory to use, as 256G (all that is free)"},
    [SCRATCH] = {"scratch", " DIR",
                 "for the work on a file too large for memory (beside the output)"},
    [THREADS] = {"threads", " T", "in each rank (OMP_NUM_THREADS, or its part of the cores)"},
    [KERNELS] = {"kernels", " NAME", "auto, avx512, avx2 or portable"},
    [NO_SHARED_MEMORY] = {"no-shared-memory", "", "send messages even within one node"},
    [ACCEL] = {"accel", " NAME", "auto (a GPU where it helps), none, gpu, opencl or opencl:P.D"},
    [ACCEL_LENGTH] = {"accel-length", " L", "fix the device's length; ca is 2^22 bytes a call"},
    [ACCEL_MEMORY] = {"accel-memory", " SIZE", "the most of a device's memory to use, as 4G"},
    [ACCEL_KERNEL] = {"accel-kernel", " NAME", "stockham; or by matrix products, mm-dft or mv-fft"},
    [ACCEL_ARITHMETIC] = {"accel-arithmetic", " A",
                          "of matrix products: native, bf16 or int8, within --tolerance"},
    [SCHEDULE] = {"schedule", " NAME",
                  "how CPU and devices divide blocks: faia, static or dynamic"},
    [ACCEL_SHARE] = {"accel-share", " X", "fix the devices' share of the blocks, 0 to 1"},
    [ACCEL_TIMEOUT] = {"accel-timeout", " S",
                       "seconds after which a silent device has failed (20)"},
    [VERIFY] = {"verify", " MODE", "full (generated data), bins (files) or none"},
    [TOLERANCE] = {"tolerance", " E",
                   "the relative error accepted (rounding error); more saves time"},
    [REPEAT] = {"repeat", " R", "timed runs after a warm-up (5, fewer when long; files once)"},
    [HIGHPASS] = {"highpass", " R", "for the filter: keep what has over R cycles an image"},
    [LOWPASS] = {"lowpass", " R", "for the filter: keep what has up to R cycles an image"},
    [BANDPASS] = {"bandpass", " R,S", "for the filter: keep what has over R and up to S cycles"},
    [SPECTRUM] = {"spectrum", " FILE", "for the filter: write the input's centred log spectrum"},
    [KERNEL] = {"kernel", " FILE", "for convolve: the array to convolve the input with"},
    [MODE] = {"mode", " NAME", "for convolve: full, same, valid or circular (full)"},
    [CORRELATE] = {"correlate", "", "for convolve: reverse and conjugate the kernel"},
    [DRY_RUN] = {"dry-run", "", "predict the plan, memory, traffic and time; run nothing"},
    [RANKS] = {"ranks", " P", "for the dry run (1, or the launcher's)"},
    [NODES] = {"nodes", " N", "for the dry run (as many as the ranks fill)"},
    [RANKS_PER_NODE] = {"ranks-per-node", " R", "for the dry run (1, or one for each GPU)"},
    [GPUS_PER_NODE] = {"gpus-per-node", " G", "for the dry run (0)"},
    [LINK_GBIT] = {"link-gbit", " G", "a node's link in Gbit/s, for the dry run (100)"},
    [MACHINE] = {"machine", " FILE", "what calibrate writes and the dry run reads"},
    [JSON] = {"json", "", "one JSON object a line for each algorithm"},
    [VERBOSE] = {"verbose", "", "show the plan and the phase times"},
    [VERSION] = {"version", "", "print the version"},
    [HELP] = {"help", "", "print this"},
};

const char *bf_flag_name(int flag)
{
    return flags[flag].name;
}

void bf_flags_print_help(FILE *stream)
{
    fputs("Usage: [mpirun -n P] bigfft --log2n K [flags]\n"
          "       [mpirun -n P] bigfft --input x.npy --output y.npy [flags]\n"
          "       [mpirun -n P] bigfft --output-dir DIR [flags] FILE...\n"
          "       [mpirun -n P] bigfft filter --input x.pgm --output y.pgm --highpass R\n"
          "       [mpirun -n P] bigfft convolve --input x.npy --kernel k.npy --output y.npy\n"
          "       [mpirun -n P] bigfft devices [--accel NAME] [--json]\n"
          "       [mpirun -n P] bigfft calibrate [--machine FILE] [--log2n K]\n"
          "       bigfft --log2n K --dry-run --ranks P [flags]\n"
          "Computes a distributed FFT, verifies it, and reports its speed; filters an image;\n"
          "convolves two arrays; lists the cores and devices of each node; measures the\n"
          "machine; or predicts a job.\n\n",
          stream);
    for (int flag = 0; flag < FLAGS; flag++)
        fprintf(stream, "  --%s%-*s %s\n", flags[flag].name, 18 - (int)strlen(flags[flag].name),
                flags[flag].value, flags[flag].help);
    fputs("\nExit codes: 0 success, 1 verification failed, 2 bad usage or input,\n"
          "3 not enough resources or a failure at run time,\n75 stopped by a signal out of core, "
          "with the work saved.\n",
          stream);
}

/* Returns the flag that a word names in full, or -1. getopt_long would accept abbreviations too,
 * which a new flag could make ambiguous in users' scripts. */
static int spelled_in_full(const char *word)
{
    for (int flag = 0; flag < FLAGS && strncmp(word, "--", 2) == 0; flag++)
        if (strcspn(word + 2, "=") == strlen(flags[flag].name) &&
            strncmp(word + 2, flags[flag].name, strlen(flags[flag].name)) == 0)
            return flag;
    return -1;
}

bf_status bf_flags_collect(int argc, char **argv, const char *given[FLAGS], const char **files)
{
    int count = 0;
    bool flags_ended = false;
    struct option options[FLAGS + 1] = {{0}};
    for (int flag = 0; flag < FLAGS; flag++) {
        char kind = flags[flag].value[0];
        options[flag].name = flags[flag].name;
        options[flag].has_arg = kind == '[' ? optional_argument : kind ? required_argument : 0;
    }
    opterr = 0; /* getopt_long is not to print messages of its own */
    for (int next = 1; next < argc; next = optind) {
        const char *word = strcmp(argv[next], "-h") == 0 ? "--help" : argv[next];
        bool is_file = flags_ended || word[0] != '-';
        if (is_file || strcmp(word, "--") == 0) {
            if (is_file)
                files[count++] = argv[next];
            flags_ended |= !is_file;
            optind = next + 1;
            continue;
        }
        int flag = spelled_in_full(word);
        if (flag < 0)
            return bf_fail(BF_INVALID, "unknown flag '%s'; see bigfft --help", word);
        int result = getopt_long(argc, argv, "+:h", options, NULL);
        if (result == ':' || (optarg && (!*optarg || strncmp(optarg, "--", 2) == 0)))
            return bf_fail(BF_INVALID, "--%s needs a value; see bigfft --help", flags[flag].name);
        if (result == '?')
            return bf_fail(BF_INVALID, "--%s takes no value", flags[flag].name);
        bool names_file = strcmp(flags[flag].value, " FILE") == 0 || flag == OUTPUT_DIR;
        if (names_file && optarg && given[flag] && strcmp(given[flag], optarg) != 0)
            return bf_fail(BF_INVALID,
                           "--%s is given twice, as '%s' and '%s'; a run takes one such file",
                           flags[flag].name, given[flag], optarg);
        given[flag] = optarg ? optarg : "";
    }
    files[count] = NULL;
    if (count && !given[OUTPUT_DIR])
        return bf_fail(BF_INVALID,
                       "unknown argument '%s'; name one file with --input, or many with "
                       "--output-dir; see bigfft --help",
                       files[0]);
    return BF_OK;
}

static bf_status check_filter(const char *const given[FLAGS], bool filtering)
{
    static const int unfit[] = {LOG2N, SIZE,   AXES, KIND,    BATCH,        INVERSE,
                                REAL,  LAYOUT, GRID, COMPARE, OUT_OF_PLACE, REPEAT};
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
    if (given[BANDPASS] && (given[HIGHPASS] || given[LOWPASS]))
        return bf_fail(BF_INVALID,
                       "--bandpass excludes --highpass and --lowpass; give one of them");
    bool cuts = given[HIGHPASS] || given[LOWPASS] || given[BANDPASS];
    if (!given[INPUT] || cuts != (given[OUTPUT] != NULL) || !(cuts || given[SPECTRUM]))
        return bf_fail(BF_INVALID, "bigfft filter needs --input, and --output with --highpass R, "
                                   "--lowpass R or --bandpass R,S, or --spectrum FILE, or both");
    return BF_OK;
}

static bf_status check_convolution(const char *const given[FLAGS], bool convolving)
{
    static const int unfit[] = {LOG2N,    SIZE,         AXES,   KIND, BATCH,
                                INVERSE,  REAL,         LAYOUT, GRID, COMPARE,
                                IN_PLACE, OUT_OF_PLACE, REPEAT, PAD,  POWER};
    for (int flag = KERNEL; flag <= CORRELATE && !convolving; flag++)
        if (given[flag])
            return bf_fail(BF_INVALID, "--%s is for bigfft convolve%s", flags[flag].name,
                           flag == KERNEL ? "; --kernels chooses the CPU's" : "");
    if (!convolving || given[HELP] || given[VERSION])
        return BF_OK;
    for (int i = 0; i < BF_COUNT(unfit); i++)
        if (given[unfit[i]])
            return bf_fail(BF_INVALID, "bigfft convolve takes no --%s; leave it out",
                           flags[unfit[i]].name);
    if (!given[INPUT] || !given[KERNEL] || !given[OUTPUT])
        return bf_fail(BF_INVALID, "bigfft convolve needs --input, --kernel and --output");
    return BF_OK;
}

bf_status bf_flags_check(const char *const given[FLAGS], bf_command command)
{
    static const int exclusive[][2] = {
        {LOG2N, SIZE},        {LOG2N, SHAPE},           {SIZE, SHAPE},
        {OUTPUT, OUTPUT_DIR}, {IN_PLACE, OUT_OF_PLACE}, {HIGHPASS, LOWPASS}};
    for (int i = 0; i < BF_COUNT(exclusive); i++)
        if (given[exclusive[i][0]] && given[exclusive[i][1]])
            return bf_fail(BF_INVALID, "--%s and --%s exclude each other; give one of them",
                           flags[exclusive[i][0]].name, flags[exclusive[i][1]].name);
    if (command != BF_TRANSFORM && (given[OUTPUT_DIR] || given[OUTPUT_FORMAT]))
        return bf_fail(BF_INVALID, "--%s is for transforms; leave it out",
                       flags[given[OUTPUT_DIR] ? OUTPUT_DIR : OUTPUT_FORMAT].name);
    bool has_input = given[INPUT] || given[OUTPUT_DIR];
    bool problem = given[LOG2N] || given[SIZE] || given[SHAPE] || has_input;
    for (int flag = DTYPE; flag <= PAD && !has_input; flag++)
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
    if (command == BF_CALIBRATE &&
        (given[SHAPE] || given[AXES] || given[KIND] || given[BATCH] || given[REAL] ||
         (given[PRECISION] && strcmp(given[PRECISION], "double") != 0)))
        return bf_fail(BF_INVALID,
                       "bigfft calibrate times 1-D complex doubles; give only their count");
    if (command == BF_LIST_DEVICES && (problem || given[OUTPUT]))
        return bf_fail(BF_INVALID, "bigfft devices transforms nothing; leave out the problem");
    if (!problem && command == BF_TRANSFORM && !given[HELP] && !given[VERSION])
        return bf_fail(BF_INVALID,
                       "give a problem with --log2n K or --input FILE; see bigfft --help");
    bf_status status = check_convolution(given, command == BF_CONVOLVE);
    return status ? status : check_filter(given, command == BF_FILTER_IMAGE);
}
