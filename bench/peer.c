/* Times one FFT library, or a lower bound ("floor") on any FFT, and prints the median seconds as
 * JSON. The data is 2^K complex doubles in natural order. MKL Cluster FFT and FFTW-MPI also take
 * AxBxC doubles in slabs: complex in natural order, or real with padded rows and a transposed
 * spectrum. Every library's result is checked on a pure tone. With -DWITH_MKL the program has only
 * MKL's threaded and cluster FFTs, because MKL also defines FFTW's symbols.
 *
 * Usage: peer NAME K|AxBxC RUNS huge|malloc in|out PLAN_SECONDS WISDOM_FILE [real] */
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
    long shape[3]; /* zeros in 1-D */
    /* This rank's share of the input and of the output: its elements, or in 3-D its planes. */
    int64_t first[2], count[2];
    int order[3]; /* the axes of a 3-D spectrum, from the slowest to the fastest */
    bool real, huge, in_place, cut_short;
    double plan_seconds;
    const char *wisdom;
    double complex *x, *y;
    void *plan;
} job = {.order = {0, 1, 2}};

/* The complex elements that a row of a 3-D array takes. */
static int64_t row_length(void)
{
    return job.real ? job.shape[2] / 2 + 1 : job.shape[2];
}

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "peer: cannot %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static double complex *new_array(void)
{
    size_t bytes = (size_t)job.room * 16 + (2 << 20);
    void *array = job.huge ? aligned_alloc(2 << 20, bytes >> 21 << 21) : malloc(bytes);
    require(array, "allocate");
    if (job.huge)
        madvise(array, bytes >> 21 << 21, MADV_HUGEPAGE);
    return array;
}

static void allocate(void)
{
    job.x = new_array();
    job.y = job.in_place ? job.x : new_array();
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

static void plan_cluster_with(bool workspace)
{
    const int keys[] = {CDFT_LOCAL_SIZE, CDFT_LOCAL_X_START, CDFT_LOCAL_OUT_X_START, CDFT_LOCAL_NX,
                        CDFT_LOCAL_OUT_NX};
    int64_t *values[] = {&job.room, &job.first[0], &job.first[1], &job.count[0], &job.count[1]};
    DFTI_DESCRIPTOR_DM_HANDLE plan;
    enum DFTI_CONFIG_VALUE domain = job.real ? DFTI_REAL : DFTI_COMPLEX;
    require(!(job.shape[0]
                  ? DftiCreateDescriptorDM(MPI_COMM_WORLD, &plan, DFTI_DOUBLE, domain, 3, job.shape)
                  : DftiCreateDescriptorDM(MPI_COMM_WORLD, &plan, DFTI_DOUBLE, domain, 1,
                                           (MKL_LONG)job.n)),
            "plan");
    if (job.real) {
        require(!DftiSetValueDM(plan, DFTI_TRANSPOSE, DFTI_ALLOW), "transpose");
        memcpy(job.order, (int[]){1, 2, 0}, sizeof job.order);
    }
    for (int i = 0; i < 5; i++) {
        MKL_LONG value = 0;
        require(!DftiGetValueDM(plan, keys[i], &value), "find the share");
        *values[i] = value;
    }
    require(!workspace || !DftiSetValueDM(plan, CDFT_WORKSPACE, new_array()), "set the workspace");
    require(!DftiSetValueDM(plan, DFTI_PLACEMENT, job.in_place ? DFTI_INPLACE : DFTI_NOT_INPLACE) &&
                !DftiCommitDescriptorDM(plan),
            "plan");
    job.plan = plan;
    allocate();
}

static void plan_cluster(void)
{
    plan_cluster_with(false);
}

/* A second array spares an in-place transform the allocation of its own buffers. */
static void plan_cluster_workspace(void)
{
    plan_cluster_with(true);
}

#define PEERS                                                                                      \
    {"mkl", plan_mkl, run_mkl}, {"mkl-cluster-workspace", plan_cluster_workspace, run_cluster},    \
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
    if (job.real)
        return fftw_mpi_plan_dft_r2c(3, job.shape, (double *)job.x, job.y, MPI_COMM_WORLD,
                                     flags | FFTW_MPI_TRANSPOSED_OUT);
    if (job.shape[0])
        return fftw_mpi_plan_dft(3, job.shape, job.x, job.y, MPI_COMM_WORLD, FFTW_FORWARD, flags);
    return ranks > 1
               ? fftw_mpi_plan_dft_1d(job.n, job.x, job.y, MPI_COMM_WORLD, FFTW_FORWARD, flags)
               : fftw_plan_dft_1d((int)job.n, job.x, job.y, FFTW_FORWARD, flags);
}

/* Plans a 1-D transform on one rank with FFTW's threads, and anything else with FFTW-MPI. */
static void plan_fftw(void)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fftw_init_threads();
    fftw_mpi_init();
    fftw_plan_with_nthreads(omp_get_max_threads());
    fftw_import_wisdom_from_filename(job.wisdom);
    /* FFTW-MPI gets no time limit, under which it can hang (see
     * sixstep/baseline/fftw_mpi_planning.c). */
    fftw_set_timelimit(ranks > 1 || isinf(job.plan_seconds) ? FFTW_NO_TIMELIMIT : job.plan_seconds);
    unsigned flags = FFTW_DESTROY_INPUT | (job.plan_seconds > 0 ? FFTW_MEASURE : FFTW_ESTIMATE);
    if (job.real)
        memcpy(job.order, (int[]){1, 0, 2}, sizeof job.order);
    if (job.shape[0]) {
        job.room = fftw_mpi_local_size_3d_transposed(job.shape[0], job.shape[1], row_length(),
                                                     MPI_COMM_WORLD, &job.count[0], &job.first[0],
                                                     &job.count[1], &job.first[1]);
    } else if (ranks > 1) {
        job.room = fftw_mpi_local_size_1d(job.n, MPI_COMM_WORLD, FFTW_FORWARD, flags, &job.count[0],
                                          &job.first[0], &job.count[1], &job.first[1]);
    }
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

/* The 3-D tone has different wavenumbers on the axes. The last is neither 0 nor half the length. */
static int64_t wavenumber(int axis)
{
    return axis == 2 ? 1 + TONE % ((job.shape[2] - 1) / 2)
                     : TONE / (1 + 6 * axis) % job.shape[axis];
}

static double complex wave_at(int axis, int64_t index)
{
    int64_t length = job.shape[axis];
    return cexp(2 * M_PI * I * (double)(index * wavenumber(axis) % length) / (double)length);
}

static void fill_planes(void)
{
    double complex within[job.shape[2]];
    for (int64_t k = 0; k < job.shape[2]; k++)
        within[k] = wave_at(2, k);
#pragma omp parallel for schedule(static)
    for (int64_t row = 0; row < job.count[0] * job.shape[1]; row++) {
        double complex w = wave_at(0, job.first[0] + row / job.shape[1]) * wave_at(1, row);
        double complex *x = job.x + row * row_length();
        for (int64_t k = 0; k < job.shape[2]; k++) {
            if (job.real)
                ((double *)x)[k] = 2 * creal(w * within[k]);
            else
                x[k] = w * within[k];
        }
    }
}

/* The spectrum must be N at the tone's position, and zero elsewhere. */
static bool is_right(void)
{
    int64_t first = job.first[1], count = job.count[1], peak = TONE;
    if (job.shape[0]) {
        const int64_t length[] = {job.shape[0], job.shape[1], row_length()};
        int64_t plane = length[job.order[1]] * length[job.order[2]];
        int side = job.order[0] != 0; /* in natural order, a rank keeps its planes */
        first = job.first[side] * plane;
        count = job.count[side] * plane;
        peak = 0;
        for (int place = 0; place < 3; place++)
            peak = peak * length[job.order[place]] + wavenumber(job.order[place]);
    }
    double error = 0;
#pragma omp parallel for reduction(+ : error)
    for (int64_t i = 0; i < count; i++) {
        double complex difference = job.y[i] / (double)job.n - (first + i == peak);
        error += creal(difference * conj(difference));
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(error) < 1e-13;
}

static void take_size(const char *text, const char *peer)
{
    if (!strchr(text, 'x')) {
        require(!job.real, "transform real data in 1-D");
        job.n = job.room = job.count[0] = job.count[1] = INT64_C(1) << atoi(text);
        return;
    }
    long *shape = job.shape;
    require(sscanf(text, "%ldx%ldx%ld", &shape[0], &shape[1], &shape[2]) == 3 && shape[0] > 1 &&
                shape[1] > 1 && shape[2] > 2,
            "take this shape");
    require(strcmp(peer, "fftw") == 0 || strstr(peer, "cluster"), "run this peer in 3-D");
    job.n = shape[0] * shape[1] * shape[2];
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
    job.real = argc == 9 && strcmp(argv[8], "real") == 0;
    bool has_arguments = argc == 8 + job.real;
    while (has_arguments && peer->name && strcmp(peer->name, argv[1]) != 0)
        peer++;
    int runs = has_arguments ? atoi(argv[3]) : 0;
    require(peer->name && runs > 0 && runs <= MOST_RUNS, "follow the arguments");
    take_size(argv[2], peer->name);
    job.huge = strcmp(argv[4], "huge") == 0;
    job.in_place = strcmp(argv[5], "in") == 0;
    job.plan_seconds = atof(argv[6]);
    job.wisdom = argv[7];
    peer->plan();
    memset(job.y, 0, (size_t)job.room * 16);

    double seconds[MOST_RUNS + 1];
    for (int run = 0; run <= runs; run++) { /* the first run is a warm-up */
        if (job.shape[0])
            fill_planes();
        else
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
