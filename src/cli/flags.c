#include "src/cli/flags.h"

#include "core/arith.h"

#include <getopt.h>
#include <string.h>

/* `value` is how the help shows a flag's value. One that starts with '[' is optional. A flag with a
 * `heading` starts a section of the help. */
static const struct {
    const char *name, *value, *help, *heading;
} flags[FLAGS] = {
    [LOG2N] = {"log2n", " K", .help = "transform 2^K random points, with K from 0 to 48",
               .heading = "What to transform"},
    [SIZE] = {"size", " N",
              .help = "transform N random points; with a file, the length of its last axis,\n"
                      "or of the axis that --real halves"},
    [SHAPE] = {"shape", " AxBx...", .help = "the lengths of up to 8 dimensions, outermost first"},
    [AXES] = {"axes", " LIST", .help = "the axes to transform, as 0,2, or -1 for the last [all]"},
    [KIND] = {"kind", " LIST",
              .help = "dft (Fourier), dct1 to dct4 (cosine) or dst1 to dst4 (sine); one for\n"
                      "all transformed axes, or one for each [dft]"},
    [BATCH] = {"batch", " B",
               .help = "B independent 1-D transforms; with a file, one for each row"},
    [INVERSE] = {"inverse", "", .help = "the inverse transform, scaled as in NumPy and SciPy"},
    [REAL] = {"real", "",
              .help = "real samples to the non-redundant half of their spectrum, or back\n"
                      "with --inverse"},
    [PRECISION] = {"precision", " P",
                   .help = "double or single [that of a floating-point input, else double]"},
    [INPUT] = {"input", " FILE",
               .help = "a NumPy (.npy), PRESTO (.dat, .fft), SigMF or raw file, or an HDF5\n"
                       "or netCDF-4 dataset as FILE:/name",
               .heading = "Files"},
    [OUTPUT] = {"output", " FILE",
                .help = "write the result once it is verified; the name sets the format"},
    [OUTPUT_DIR] = {"output-dir", " DIR",
                    .help = "transform each FILE to a file of the same name in this folder"},
    [OUTPUT_FORMAT] = {"output-format", " EXT",
                       .help =
                           "the extension of those files, such as npy [the input's, but dat and\n"
                           "fft become each other]"},
    [DTYPE] = {"dtype", " T",
               .help = "the input is raw data of this NumPy or SigMF type, as float32"},
    [CHANNEL] = {"channel", " C", .help = "read one channel of a recording, counted from 0"},
    [PAD] = {"pad", " MODE",
             .help = "zero or mean: pad the input with that value, or cut it, to fit\n"
                     "--size or --shape"},
    [POWER] = {"power", "", .help = "write the squared magnitudes of the result"},
    [LAYOUT] = {"layout", " NAME",
                .help = "block: a contiguous part on each rank, in natural order [block]\n"
                        "cyclic: element i on rank i mod P; 1-D only, sends less\n"
                        "transposed: the spectrum is not put back in order; sends less\n"
                        "pencil: two axes are divided, so more ranks can work",
                .heading = "How the data is divided among the ranks"},
    [GRID] = {"grid", " PxQ", .help = "divide two axes among P x Q ranks; implies --layout pencil"},
    [ALGORITHM] = {"algorithm", " NAME",
                   .help = "auto: pipeline, or soi where that is predicted to win [auto]\n"
                           "pipeline: overlaps its all-to-alls (three in 1-D) with the FFTs\n"
                           "soi: \"segment of interest\"; one all-to-all but more arithmetic\n"
                           "sixstep: a baseline, the classic six-step FFT, without overlap\n"
                           "fftw: a baseline, FFTW's own MPI transform",
                   .heading = "The algorithm"},
    [COMPARE] = {"compare", "[=LIST]",
                 .help = "also time both baselines, or the algorithms listed, in turns"},
    [TUNE] = {"tune", "",
              .help = "time the ways to block the FFTs for the cache (from 2^23 points on)\n"
                      "and to send messages; later runs reuse the fastest"},
    [PLAN_TIME] = {"plan-time", " S",
                   .help = "the most seconds to spend on timing plans, or inf [30]"},
    [IN_PLACE] = {"in-place", "", .help = "the output overwrites the input: least memory",
                  .heading = "Memory and cores"},
    [OUT_OF_PLACE] = {"out-of-place", "", .help = "two arrays: most speed [if they fit]"},
    [MEMORY] = {"memory", " SIZE",
                .help = "the most memory to use on a node, as 256G [all that is free]; a file\n"
                        "that needs more is transformed out of core: a part at a time,\n"
                        "through a scratch file"},
    [SCRATCH] = {"scratch", " DIR", .help = "the folder for that scratch file [the output's]"},
    [THREADS] = {"threads", " T",
                 .help = "threads per rank [OMP_NUM_THREADS, or the rank's cores]"},
    [KERNELS] = {"kernels", " NAME",
                 .help = "the CPU's instruction set: auto, avx512, avx2 or portable [auto]"},
    [NO_SHARED_MEMORY] = {"no-shared-memory", "",
                          .help = "send MPI messages even between the ranks of one node"},
    [ACCEL] = {"accel", " NAME",
               .help = "auto: a GPU, where it is predicted to help [auto]\n"
                       "none: the CPU alone\n"
                       "gpu: a GPU or accelerator, or else fail\n"
                       "opencl: the best OpenCL device of any type, even a CPU\n"
                       "opencl:P.D: device D of platform P, as bigfft devices lists it",
               .heading =
                   "Accelerators (GPUs and other OpenCL devices, which work beside the CPU)"},
    [ACCEL_LENGTH] = {"accel-length", " L",
                      .help =
                          "give the device only DFTs of this length, a power of two; ca is the\n"
                          "China Accelerator's contract: one DFT of 4 MiB per call"},
    [ACCEL_MEMORY] = {"accel-memory", " SIZE",
                      .help = "the most of a device's memory that a rank uses, as 4G"},
    [ACCEL_KERNEL] = {"accel-kernel", " NAME",
                      .help = "stockham: an ordinary FFT, on DFTs of one fixed length\n"
                              "mm-dft: each DFT is a product with the DFT matrix\n"
                              "mv-fft: small matrix products, merged by vector operations\n"
                              "[an ordinary FFT, on DFTs of any length]"},
    [ACCEL_ARITHMETIC] = {"accel-arithmetic", " A",
                          .help =
                              "of those matrix products: native (as --precision), bf16 (16-bit\n"
                              "floats) or int8 (8-bit digits, as many as --tolerance needs)\n"
                              "[native]"},
    [SCHEDULE] = {"schedule", " NAME",
                  .help = "how the CPU and the devices divide the work [faia]\n"
                          "static: once, by their speeds as timed while planning\n"
                          "dynamic: each block of DFTs goes to whichever is free\n"
                          "faia: starts as static, and adapts to the times observed"},
    [ACCEL_SHARE] = {"accel-share", " X",
                     .help = "fix the devices' fraction of the work, from 0 to 1"},
    [ACCEL_TIMEOUT] = {"accel-timeout", " S",
                       .help = "give up on a device that finishes nothing for S seconds [20]"},
    [VERIFY] = {"verify", " MODE",
                .help = "bins: check five outputs and five inputs by direct sums [files]\n"
                        "full: also transform back, and compare everything [random data]\n"
                        "none: no check",
                .heading = "Checking and timing"},
    [TOLERANCE] = {"tolerance", " E",
                   .help = "the relative error accepted; a larger one can save traffic and\n"
                           "arithmetic [rounding error]"},
    [REPEAT] = {"repeat", " R",
                .help = "timed runs after a warm-up [5, fewer when long; a file once]"},
    [HIGHPASS] = {"highpass", " R", .help = "keep the frequencies over R",
                  .heading = "For bigfft filter (R and S are frequencies, in cycles per image)"},
    [LOWPASS] = {"lowpass", " R", .help = "keep the frequencies up to R"},
    [BANDPASS] = {"bandpass", " R,S", .help = "keep the frequencies over R and up to S"},
    [SPECTRUM] = {"spectrum", " FILE",
                  .help = "write the input's spectrum, centred and on a log scale"},
    [KERNEL] = {"kernel", " FILE", .help = "the array to convolve the input with",
                .heading = "For bigfft convolve (which works in memory only)"},
    [MODE] = {"mode", " NAME",
              .help = "the part of the result to keep: full, same or valid, as in SciPy; or\n"
                      "circular, which wraps around [full]"},
    [CORRELATE] = {"correlate", "", .help = "correlate instead: reverse and conjugate the kernel"},
    [DRY_RUN] = {"dry-run", "",
                 .help = "predict memory, traffic and time on the machine that these flags and\n"
                         "--memory describe; for sixstep and fftw, only memory",
                 .heading = "Predicting a job without running it"},
    [RANKS] = {"ranks", " P", .help = "MPI ranks [1, or the launcher's count]"},
    [NODES] = {"nodes", " N", .help = "nodes [as many as the ranks fill]"},
    [RANKS_PER_NODE] = {"ranks-per-node", " R",
                        .help = "ranks on each node [1, or one for each GPU]"},
    [GPUS_PER_NODE] = {"gpus-per-node", " G", .help = "GPUs on each node [0]"},
    [LINK_GBIT] = {"link-gbit", " G", .help = "a node's network bandwidth, in Gbit/s [100]"},
    [MACHINE] = {"machine", " FILE",
                 .help = "measured speeds: bigfft calibrate writes them, a dry run reads them"},
    [JSON] = {"json", "", .help = "one line of JSON for each algorithm, instead of the table",
              .heading = "What is printed"},
    [VERBOSE] = {"verbose", "",
                 .help = "also show the plan (the transform's steps), why it was chosen, and\n"
                         "the time of each phase; for a dry run, the plan"},
    [VERSION] = {"version", "", .help = "print the version"},
    [HELP] = {"help", "", .help = "print this help"},
};

const char *bf_flag_name(int flag)
{
    return flags[flag].name;
}

static void print_flag(int flag, FILE *stream)
{
    enum { HELP_COLUMN = 24 };
    if (flags[flag].heading)
        fprintf(stream, "\n%s:\n", flags[flag].heading);
    int column = fprintf(stream, "  --%s%s", flags[flag].name, flags[flag].value);
    for (const char *line = flags[flag].help; *line; column = 0) {
        int length = (int)strcspn(line, "\n");
        fprintf(stream, "%*s%.*s\n", HELP_COLUMN - column, "", length, line);
        line += length + (line[length] == '\n');
    }
}

void bf_flags_print_help(FILE *stream)
{
    fputs(
        "bigfft computes very large FFTs of files or of random data, on MPI ranks, their threads\n"
        "and their GPUs. It checks each result, and reports the time and the TFLOP/s.\n"
        "\n"
        "Usage: [mpirun -n P] bigfft [filter | convolve | devices | calibrate] [flags] [FILE...]\n"
        "\n"
        "Examples:\n"
        "  bigfft --log2n 24                               time an FFT of 2^24 random points\n"
        "  mpirun -n 8 bigfft --shape 512x512x512          time a 3-D FFT on 8 ranks\n"
        "  bigfft --input x.npy --output y.npy             transform a file\n"
        "  bigfft --output-dir spectra a.npy b.npy         transform many files\n"
        "  bigfft --log2n 36 --dry-run --nodes 64          predict a job's memory and time\n"
        "  bigfft filter --input x.pgm --output y.pgm --highpass 8\n"
        "  bigfft convolve --input x.npy --kernel k.npy --output y.npy\n"
        "\n"
        "Commands (without one, bigfft transforms):\n"
        "  filter                remove low or high frequencies from an image\n"
        "  convolve              convolve or correlate two arrays\n"
        "  devices               list each node's cores and accelerators, and which rank gets "
        "which\n"
        "  calibrate             measure the cores and the network, for --dry-run --machine FILE\n"
        "\n"
        "Defaults are in [brackets]. Flags cannot be abbreviated.\n",
        stream);
    for (int flag = 0; flag < FLAGS; flag++)
        print_flag(flag, stream);
    fputs("\nExit codes:\n"
          "  0   success\n"
          "  1   verification failed\n"
          "  2   bad usage or input\n"
          "  3   not enough resources, or a failure at run time\n"
          "  75  a signal stopped an out-of-core transform; the same command resumes it\n",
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
        return bf_fail(
            BF_INVALID,
            "a filtered image has no round trip for --verify full to check; use --verify bins");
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
                           flag == KERNEL ? "; --kernels chooses the CPU's instruction set" : "");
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
        return bf_fail(BF_INVALID, "bigfft calibrate times 1-D complex doubles; give only their "
                                   "count, with --log2n or --size");
    if (command == BF_LIST_DEVICES && (problem || given[OUTPUT]))
        return bf_fail(BF_INVALID,
                       "bigfft devices transforms nothing; leave out the size, shape and files");
    if (!problem && command == BF_TRANSFORM && !given[HELP] && !given[VERSION])
        return bf_fail(BF_INVALID, "give a problem to transform, with --log2n K, --size N, --shape "
                                   "AxB or --input FILE; see bigfft --help");
    bf_status status = check_convolution(given, command == BF_CONVOLVE);
    return status ? status : check_filter(given, command == BF_FILTER_IMAGE);
}
