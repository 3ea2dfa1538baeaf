/* Times one FFT library, or a lower bound ("floor") on any FFT, on 2^K complex doubles in natural
 * order, and prints the median seconds as JSON. Every library's result is checked on a pure tone.
 * With -DWITH_MKL the program has only MKL's threaded and cluster FFTs, because MKL also defines
 * FFTW's symbols.
 *
 * Usage: peer NAME K RUNS huge|malloc in|out PLAN_SECONDS WISDOM_FILE */
#include "core/median.h"

#include <complex.h>
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { TONE = 12345, MOST_RUNS = 1001, BLOCK = 1024 };

static struct {
    int64_t n, room;
    int64_t first[2], count[2]; /* this rank's share of the input and of the output */
    bool huge, in_place, cut_short;
    double plan_seconds;
    const char *wisdom;
    double complex *x, *y;
    void *plan;
} job;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "peer: cannot %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void allocate(void)
{
    size_t bytes = (size_t)job.room * 16 + (2 << 20);
    for (int i = 0; i < 2 - job.in_place; i++) {
        job.y = job.huge ? aligned_alloc(2 << 20, bytes >> 21 << 21) : malloc(bytes);
        require(job.y, "allocate");
        if (job.huge)
            madvise(job.y, bytes >> 21 << 21, MADV_HUGEPAGE);
        job.x = i ? job.x : job.y;
    }
}

#ifdef WITH_MKL
#include <mkl_cdft.h>

static void run_mkl(void)
{
    require(!(job.in_place ? DftiComputeForward(job.plan, job.x)
                           : DftiComputeForward(job.plan, job.x, job.y)),
            "transform");
}

static void plan_mkl(void)
{
    DFTI_DESCRIPTOR_HANDLE plan;
    require(
        !DftiCreateDescriptor(&plan, DFTI_DOUBLE, DFTI_COMPLEX, 1, (MKL_LONG)job.n) &&
            !DftiSetValue(plan, DFTI_PLACEMENT, job.in_place ? DFTI_INPLACE : DFTI_NOT_INPLACE) &&
            !DftiCommitDescriptor(plan),
        "plan");
    job.plan = plan;
    allocate();
}

static void run_cluster(void)
{
    require(!(job.in_place ? DftiComputeForwardDM(job.plan, job.x)
                           : DftiComputeForwardDM(job.plan, job.x, job.y)),
            "transform");
}

static void plan_cluster(void)
{
    const int keys[] = {CDFT_LOCAL_SIZE, CDFT_LOCAL_X_START, CDFT_LOCAL_OUT_X_START, CDFT_LOCAL_NX,
                        CDFT_LOCAL_OUT_NX};
    int64_t *values[] = {&job.room, &job.first[0], &job.first[1], &job.count[0], &job.count[1]};
    DFTI_DESCRIPTOR_DM_HANDLE plan;
    require(!DftiCreateDescriptorDM(MPI_COMM_WORLD, &plan, DFTI_DOUBLE, DFTI_COMPLEX, 1,
                                    (MKL_LONG)job.n),
            "plan");
    for (int i = 0; i < 5; i++) {
        MKL_LONG value = 0;
        require(!DftiGetValueDM(plan, keys[i], &value), "find the share");
        *values[i] = value;
    }
    require(!DftiSetValueDM(plan, DFTI_PLACEMENT, job.in_place ? DFTI_INPLACE : DFTI_NOT_INPLACE) &&
                !DftiCommitDescriptorDM(plan),
            "plan");
    job.plan = plan;
    allocate();
}

#define PEERS                                                                                      \
    {"mkl", plan_mkl, run_mkl},                                                                    \
    {                                                                                              \
        "mkl-cluster", plan_cluster, run_cluster                                                   \
    }
#else
#include <bigfft.h>
#include <fftw3-mpi.h>
#include <immintrin.h>

static void run_bigfft(void)
{
    require(!bigfft_execute(job.plan, job.x, job.y), bigfft_error_message());
}

static void plan_bigfft(void)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_plan *plan;
    bigfft_set_in_place(options, job.in_place);
    require(!bigfft_plan_create(MPI_COMM_WORLD, 1, &job.n, options, &plan), bigfft_error_message());
    for (int side = 0; side < 2; side++) {
        job.first[side] = bigfft_global_index(plan, side, 0);
        job.room = job.count[side] = bigfft_local_count(plan, side);
    }
    job.plan = plan;
    allocate();
}

static void run_fftw(void)
{
    fftw_execute(job.plan);
}

static fftw_plan call_fftw_planner(int ranks, unsigned flags)
{
    return ranks > 1
               ? fftw_mpi_plan_dft_1d(job.n, job.x, job.y, MPI_COMM_WORLD, FFTW_FORWARD, flags)
               : fftw_plan_dft_1d((int)job.n, job.x, job.y, FFTW_FORWARD, flags);
}

/* Plans with FFTW's threads on one rank, and with FFTW-MPI on several. */
static void plan_fftw(void)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fftw_init_threads();
    fftw_mpi_init();
    fftw_plan_with_nthreads(omp_get_max_threads());
    fftw_import_wisdom_from_filename(job.wisdom);
    /* FFTW-MPI gets no time limit, under which it can hang (see sixstep/baseline/fftw_mpi.c). */
    fftw_set_timelimit(ranks > 1 || isinf(job.plan_seconds) ? FFTW_NO_TIMELIMIT : job.plan_seconds);
    unsigned flags = FFTW_DESTROY_INPUT | (job.plan_seconds > 0 ? FFTW_MEASURE : FFTW_ESTIMATE);
    if (ranks > 1)
        job.room = fftw_mpi_local_size_1d(job.n, MPI_COMM_WORLD, FFTW_FORWARD, flags, &job.count[0],
                                          &job.first[0], &job.count[1], &job.first[1]);
    allocate();
    job.plan = call_fftw_planner(ranks, flags);
    require(job.plan, "plan");
    /* FFTW takes its estimate at once if the wisdom records an earlier time-out. Only a finished
     * measurement leaves wisdom from which the plan can be made again. */
    fftw_set_timelimit(FFTW_NO_TIMELIMIT);
    fftw_plan measured =
        job.plan_seconds > 0 ? call_fftw_planner(ranks, flags | FFTW_WISDOM_ONLY) : NULL;
    job.cut_short = !measured;
    fftw_destroy_plan(measured);
    fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
    if (rank == 0)
        fftw_export_wisdom_to_filename(job.wisdom);
}

/* A lower bound from memory bandwidth: copies the array there and back, as any FFT of two passes
 * must. */
static void run_copies(void)
{
    for (int pass = 0; pass < 2; pass++) {
        double *from = (double *)(pass ? job.y : job.x), *to = (double *)(pass ? job.x : job.y);
#pragma omp parallel for schedule(static)
        for (int64_t line = 0; line < 2 * job.n; line += 8)
            for (int64_t i = line; i < line + 8; i += 2)
                _mm_stream_pd(to + i, _mm_load_pd(from + i));
    }
}

/* A lower bound from arithmetic: does the 3 N log2 N FMAs of an FFT with six-FMA butterflies, at
 * the peak rate. */
static void run_fmas(void)
{
    typedef double vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
    enum { CHAINS = 12 };
#pragma omp parallel
    {
        int64_t steps = 3 * job.n * (int64_t)log2((double)job.n) / omp_get_num_threads() / CHAINS /
                        (int64_t)(sizeof(vector) / sizeof(double));
        vector sum[CHAINS], factor = creal(job.x[0]) / 2 - (vector){0};
        for (int c = 0; c < CHAINS; c++)
            sum[c] = factor * c;
        for (int64_t step = 0; step < steps; step++)
#pragma GCC unroll 12
            for (int c = 0; c < CHAINS; c++)
                sum[c] = sum[c] * factor + factor;
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            __asm__ volatile("" : : "v"(sum[c]));
    }
}

#define PEERS                                                                                      \
    {"bigfft", plan_bigfft, run_bigfft}, {"fftw", plan_fftw, run_fftw},                            \
        {"floor-copies", allocate, run_copies},                                                    \
    {                                                                                              \
        "floor-fmas", allocate, run_fmas                                                           \
    }
#endif

static double complex tone_at(int64_t index)
{
    return cexp(2 * M_PI * I * (double)(index * TONE % job.n) / (double)job.n);
}

static void fill(void)
{
    double complex within[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        within[i] = tone_at(i);
#pragma omp parallel for schedule(static)
    for (int64_t start = 0; start < job.count[0]; start += BLOCK) {
        double complex w = tone_at(job.first[0] + start);
        for (int64_t i = 0; i < BLOCK && start + i < job.count[0]; i++)
            job.x[start + i] = w * within[i];
    }
}

static bool is_right(void)
{
    double error = 0;
#pragma omp parallel for reduction(+ : error)
    for (int64_t i = 0; i < job.count[1]; i++) {
        double complex difference = job.y[i] / (double)job.n - (job.first[1] + i == TONE);
        error += creal(difference * conj(difference));
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(error) < 1e-13;
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*plan)(void), (*run)(void);
    } peers[] = {PEERS, {0}}, *peer = peers;
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (argc == 8 && peer->name && strcmp(peer->name, argv[1]) != 0)
        peer++;
    int runs = argc == 8 ? atoi(argv[3]) : 0;
    require(peer->name && runs > 0 && runs <= MOST_RUNS, "follow the arguments");
    job.n = job.room = job.count[0] = job.count[1] = INT64_C(1) << atoi(argv[2]);
    job.huge = strcmp(argv[4], "huge") == 0;
    job.in_place = strcmp(argv[5], "in") == 0;
    job.plan_seconds = atof(argv[6]);
    job.wisdom = argv[7];
    peer->plan();
    memset(job.y, 0, (size_t)job.room * 16);

    double seconds[MOST_RUNS + 1];
    for (int run = 0; run <= runs; run++) { /* the first run is a warm-up */
        fill();
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        peer->run();
        MPI_Barrier(MPI_COMM_WORLD);
        seconds[run] = MPI_Wtime() - start;
    }
    bool right = strncmp(peer->name, "floor", 5) == 0 || is_right();
    if (rank == 0)
        printf("{\"seconds\": %.6g, \"verified\": %d, \"plan_cut_short\": %d}\n",
               bf_median(seconds + 1, runs), right, job.cut_short);
    return MPI_Finalize();
}
