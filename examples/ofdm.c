/* Demodulates a 5G slot for many antennas, in double precision on the CPU and in bf16 on a matrix
 * engine of a fixed length. Then it looks for the batch of DFTs from which the engine is faster,
 * and predicts that batch for an engine with a given dispatch time and speed-up.
 *
 *   mpicc ofdm.c $(pkg-config --cflags --libs bigfft) -lm -o ofdm
 *   ./ofdm [ANTENNAS [DISPATCH_MICROSECONDS [SPEED_UP]]] */
#include <bigfft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A slot of 3GPP TS 38.211 with subcarriers 30 kHz apart, sampled at 122.88 MHz. A channel of
 * 100 MHz uses 273 resource blocks of 12 subcarriers. */
enum { BINS = 4096, USED = 3276, SYMBOLS = 14, FIRST_PREFIX = 352, PREFIX = 288 };
enum { SLOT = FIRST_PREFIX - PREFIX + SYMBOLS * (PREFIX + BINS) };
_Static_assert(SLOT == 122880 / 2, "a slot lasts half a millisecond");

/* TS 38.104 allows a transmitter of 64-QAM this error vector magnitude (EVM), in percent. */
enum { EVM_LIMIT = 8 };

static void require(int condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "ofdm: %s\n", message);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

static void print_warning(int event, const char *text, double fraction, void *context)
{
    (void)fraction, (void)context;
    if (event != BIGFFT_PROGRESS)
        fprintf(stderr, "ofdm: %s\n", text);
}

/* Plans a batch of unitary DFTs, so that a subcarrier keeps its power on the way there and back. */
static bigfft_plan *plan_for(int64_t batch, int direction, int on_engine)
{
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_batch(options, batch);
    bigfft_set_direction(options, direction);
    bigfft_set_scale(options, 1 / sqrt(BINS));
    bigfft_set_callback(options, print_warning, NULL);
    if (on_engine) {
        bigfft_set_accel(options, "opencl");
        bigfft_set_accel_length(options, BINS);
        bigfft_set_accel_kernel(options, "mv-fft");
        bigfft_set_accel_arithmetic(options, "bf16");
        bigfft_set_tolerance(options, 1e-2);
        bigfft_set_accel_share(options, 1);
    }
    int status = bigfft_plan_create(MPI_COMM_WORLD, 1, &(int64_t){BINS}, options, &plan);
    bigfft_options_destroy(options);
    require(status == BIGFFT_OK, bigfft_error_message());
    return plan;
}

/* The CPU stands in for a device that fails, so only the counter shows who computed the DFTs. */
static void execute(bigfft_plan *plan, void *input, void *output, int64_t dfts_on_engine)
{
    require(bigfft_execute(plan, input, output) == BIGFFT_OK, bigfft_error_message());
    require(bigfft_device_transforms(plan) == dfts_on_engine, "the engine left DFTs to the CPU");
}

/* ---- The slot. Row 14 a + s of a batch is symbol s of antenna a. ---- */

/* Gray-mapped 64-QAM of unit mean power. Bits 0, 2 and 4 give the real part, which is an odd
 * multiple of 1 / sqrt(42), and bits 1, 3 and 5 give the imaginary part. */
static double complex qam(unsigned bits)
{
    int s[6];
    for (int i = 0; i < 6; i++)
        s[i] = bits >> i & 1 ? -1 : 1;
    return (s[0] * (4 - s[2] * (2 - s[4])) + I * s[1] * (4 - s[3] * (2 - s[5]))) / sqrt(42);
}

/* Decides the three bits of one part, by the nearest of its eight levels. */
static unsigned decide(double part)
{
    double level = fabs(part) * sqrt(42);
    return (part < 0) | (level > 4) << 2 | (fabs(level - 4) > 2) << 4;
}

/* Every subcarrier of every row carries six bits of its own: the top of a linear congruential
 * generator's state. */
static unsigned next_bits(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*state >> 58);
}

/* Where a row's symbol begins in the antennas' slots, after its prefix. */
static int64_t start_of(int64_t row)
{
    return row / SYMBOLS * SLOT + FIRST_PREFIX + row % SYMBOLS * (PREFIX + BINS);
}

/* Each antenna's slot arrives late by some samples, fewer than a prefix has. */
static int64_t delay_of(int64_t row)
{
    return (row / SYMBOLS + 1) * 37 % PREFIX;
}

/* Returns the samples that the antennas receive. There is no noise, so all of the EVM is due to
 * the arithmetic. `spectra` must be zero, and `symbols` is scratch. */
static double complex *transmit(int64_t rows, double complex *spectra, double complex *symbols)
{
    uint64_t state = 1;
    for (int64_t row = 0; row < rows; row++)
        for (int k = -USED / 2; k < USED / 2; k++)
            spectra[row * BINS + (k + BINS) % BINS] = qam(next_bits(&state));
    bigfft_plan *plan = plan_for(rows, BIGFFT_INVERSE, 0);
    execute(plan, spectra, symbols, 0);
    bigfft_plan_destroy(plan);

    double complex *slots = calloc((size_t)(rows / SYMBOLS * SLOT), sizeof *slots);
    require(slots != NULL, "out of memory");
    for (int64_t row = 0; row < rows; row++) {
        int64_t at = start_of(row) + delay_of(row), end = (row / SYMBOLS + 1) * SLOT;
        for (int n = row % SYMBOLS ? -PREFIX : -FIRST_PREFIX; n < BINS && at + n < end; n++)
            slots[at + n] = symbols[row * BINS + (n + BINS) % BINS];
    }
    return slots;
}

/* Thanks to the prefix, a delay of d samples is a cyclic shift, which only multiplies subcarrier k
 * by exp(-2 pi i k d / 4096). The EVM is the RMS error that is left, over the RMS of what was sent.
 */
static void demodulate(const char *name, int64_t rows, const double complex *spectra)
{
    uint64_t state = 1;
    double error = 0, power = 0;
    long long wrong = 0;
    for (int64_t row = 0; row < rows; row++) {
        for (int k = -USED / 2; k < USED / 2; k++) {
            double turns = (double)(k * delay_of(row) % BINS) / BINS;
            double complex z = spectra[row * BINS + (k + BINS) % BINS];
            z *= cexp(2 * acos(-1) * turns * I);
            unsigned bits = next_bits(&state);
            error += pow(cabs(z - qam(bits)), 2);
            power += pow(cabs(qam(bits)), 2);
            wrong += (decide(creal(z)) | decide(cimag(z)) << 1) != bits;
        }
    }
    printf("%-15s EVM %.2g%% (limit %d%%), %lld symbol errors in %lld\n", name,
           100 * sqrt(error / power), EVM_LIMIT, wrong, (long long)rows * USED);
}

/* ---- When offload pays ---- */

/* Times the CPU and the engine in turns, so that both see the same load. Each keeps its best of
 * five. */
static void time_batch(int64_t batch, void *input, void *output, double best[2])
{
    bigfft_plan *plans[] = {plan_for(batch, BIGFFT_FORWARD, 0), plan_for(batch, BIGFFT_FORWARD, 1)};
    best[0] = best[1] = INFINITY;
    for (int run = 0; run < 10; run++) {
        double start = MPI_Wtime();
        execute(plans[run % 2], input, output, run % 2 * batch);
        best[run % 2] = fmin(best[run % 2], MPI_Wtime() - start);
    }
    bigfft_plan_destroy(plans[1]);
    bigfft_plan_destroy(plans[0]);
}

/* Doubles the batch up to the whole slot, and returns the CPU's least time for one DFT. */
static double measure_offload(int64_t rows, void *input, void *output)
{
    int64_t pays_from = 0;
    double cpu_each = INFINITY, seconds[2];
    printf("\n%8s %12s %12s   microseconds\n", "batch", "CPU", "engine");
    for (int64_t power = 1; power < 2 * rows; power *= 2) {
        int64_t batch = power < rows ? power : rows;
        time_batch(batch, input, output, seconds);
        printf("%8lld %12.0f %12.0f\n", (long long)batch, 1e6 * seconds[0], 1e6 * seconds[1]);
        cpu_each = fmin(cpu_each, seconds[0] / (double)batch);
        pays_from = seconds[1] >= seconds[0] ? 0 : pays_from ? pays_from : batch;
    }
    if (pays_from)
        printf("Measured: offload pays from a batch of %lld.\n", (long long)pays_from);
    else
        printf("Measured: up to %lld, there is no batch from which offload pays.\n",
               (long long)rows);
    return cpu_each;
}

/* Returns NaN, which fails every comparison, for anything but a finite number. */
static double argument(int argc, char **argv, int i, double fallback)
{
    char *end = "";
    double value = i < argc ? strtod(argv[i], &end) : fallback;
    return *end || !isfinite(value) ? NAN : value;
}

int main(int argc, char **argv)
{
    int level, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(ranks == 1, "run this example on one rank");
    double antennas = argument(argc, argv, 1, 64);
    double dispatch = argument(argc, argv, 2, 50), speed_up = argument(argc, argv, 3, 16);
    require(antennas >= 1 && antennas <= 1024 && antennas == floor(antennas),
            "ANTENNAS must be a whole number from 1 to 1024");
    require(dispatch > 0 && speed_up > 1, "the dispatch must exceed 0, and the speed-up 1");
    int64_t rows = (int64_t)antennas * SYMBOLS;

    bigfft_plan *cpu = plan_for(rows, BIGFFT_FORWARD, 0);
    bigfft_plan *engine = plan_for(rows, BIGFFT_FORWARD, 1);
    require(bigfft_device_count(engine) > 0, "there is no OpenCL device to be the matrix engine");
    void *arrays[2];
    for (int i = 0; i < 2; i++)
        require(bigfft_alloc(cpu, &arrays[i]) == BIGFFT_OK, bigfft_error_message());
    double complex *symbols = arrays[0], *spectra = arrays[1];

    double complex *slots = transmit(rows, spectra, symbols);
    for (int64_t i = 0; i < rows * BINS; i++) /* this strips the prefixes */
        symbols[i] = slots[start_of(i / BINS) + i % BINS];
    free(slots);

    execute(engine, symbols, spectra, rows);
    printf("Antennas: %.0f. The engine computed all %lld DFTs, on %s.\n", antennas,
           (long long)bigfft_device_transforms(engine), bigfft_device_name(engine, 0));
    demodulate("bf16, engine:", rows, spectra);
    bigfft_plan_destroy(engine);
    execute(cpu, symbols, spectra, 0);
    demodulate("double, CPU:", rows, spectra);

    /* The CPU takes B t for a batch of B. An engine takes dispatch + B t / speed_up, where the
     * speed-up includes the copies to and from it. */
    double t = 1e6 * measure_offload(rows, symbols, spectra);
    printf(
        "Predicted, not measured: an engine with a dispatch of %g microseconds, and %g times as\n"
        "fast as this CPU's %.3g microseconds a DFT, would pay from a batch of %.0f.\n",
        dispatch, speed_up, t, floor(dispatch / (t - t / speed_up)) + 1);

    bigfft_free(cpu, spectra);
    bigfft_free(cpu, symbols);
    bigfft_plan_destroy(cpu);
    MPI_Finalize();
    return 0;
}
