/* Random cases of everything at once, against FFTW in long double. A refused case does not count.
 *
 * Usage: mpirun -n P test_sweep [CASES [SEED]] */
#include "tests/api/layouts.h"

static int cases = 150, ranks_a_node;
static uint64_t seed = 1, draws;

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    return PMPI_Comm_split(comm, rank / ranks_a_node, key, node);
}

/* From 0 to count - 1, the same on every rank. */
static int draw(int count)
{
    return (int)((noise((seed << 40) + ((uint64_t)ranks << 32) + draws++) + 1) / 2 * count);
}

#define DRAW(type, ...) ((type[]){__VA_ARGS__})[draw(BF_COUNT(((type[]){__VA_ARGS__})))]

static int draw_length(int most)
{
    int length = 1, kind = draw(3);
    most = 1 + (most >> draw(bf_log2(most) * 2 / 3 + 1));
    if (kind == 0)
        return 1 + draw(most);
    for (int factor = 1; length * factor <= most;
         factor = kind == 1 ? 2 : DRAW(int, 2, 2, 2, 3, 3, 5, 7, 11, 13, 17))
        length *= factor;
    return length;
}

static trial draw_trial(void)
{
    int form = draw(4), most = draw(30) ? 1 << 15 : 1 << 19;
    trial t = {.direction = draw(2) ? BIGFFT_FORWARD : BIGFFT_INVERSE};
    t.in_place = draw(2);
    t.scale = draw(2) ? 1 : 0.3;
    t.own_arrays = draw(2);
    t.real = !draw(3);
    t.single = !draw(3);
    t.length = draw_length(most);
    t.rows = form < 2 ? 0 : 1 + draw_length(most / t.length + 1);
    t.planar = form == 2;
    return t;
}

static arrangement draw_arrangement(void)
{
    arrangement a = {.algorithm = DRAW(const char *, "auto", "pipeline", "soi", "soi", "soi",
                                       "sixstep", "fftw")};
    memcpy(a.layout, layout_pairs[draw(2) ? draw(PAIRS) : 0], sizeof a.layout);
    for (int side = 0; side < 2; side++)
        a.skew[side] = draw(4) ? 0 : 1 + draw(4);
    a.device_length = draw(3) ? 0 : 2 << draw(7);
    a.kernels = rank == draw(2 * ranks) ? "portable" : "auto";
    a.tolerance = DRAW(double, 0, 0, 0, 0, 1e-5, 1e-3);
    return a;
}

/* OpenCL takes long to start, so it gets few cases. */
static void draw_engines(bigfft_options *options, bool opencl)
{
    bigfft_set_threads(options, 1 + (rank + draw(3)) % 3);
    bigfft_set_plan_time(options, 0);
    bigfft_set_shared_memory(options, draw(4));
    bigfft_set_schedule(options, DRAW(const char *, "faia", "static", "dynamic"));
    bigfft_set_accel_share(options, DRAW(double, -1, 0.4, 1));
    if (!opencl)
        return;
    const char *kernel = DRAW(const char *, "stockham", "mm-dft", "mv-fft");
    bigfft_set_accel(options, "opencl");
    bigfft_set_accel_kernel(options, kernel);
    bigfft_set_accel_length(options, *kernel == 's' ? 16 : DRAW(int, 0, 0, 16));
    bigfft_set_accel_arithmetic(options,
                                *kernel == 's' ? "native" : DRAW(const char *, "native", "int8"));
}

static void every_accepted_case_is_accurate(void **state)
{
    int refused = 0, soi = 0, with_devices = 0;
    for (int done = 0; done < cases;) {
        trial t = draw_trial();
        arrangement a = draw_arrangement();
        strict_device strict;
        int64_t share[2];
        bigfft_options *options = options_for(t, a, &strict, share);
        bool opencl = done % 50 == 49 && !strcmp(a.algorithm, "pipeline");
        bigfft_plan *plan;
        ranks_a_node = 1 + draw(ranks);
        draw_engines(options, opencl && t.length < 1000 && t.rows < 1000);
        int status = try_trial(MPI_COMM_WORLD, options, t, &plan);
        bigfft_options_destroy(options);
        if (status && status != BIGFFT_UNSUPPORTED)
            fail_msg("case %d: %s", done, bigfft_error_message());
        if (status) {
            refused++;
            continue;
        }
        void *exact = exact_output(MPI_COMM_WORLD, t);
        double error = error_of(MPI_COMM_WORLD, plan, t, exact);
        if (!(error <= fmax(a.tolerance, t.single ? 1e-6 : 2e-15)))
            fail_msg("case %d has the error %g, at %d x %d, by this plan:\n%s", done, error, t.rows,
                     t.length, bigfft_plan_text(plan));
        soi += bigfft_plan_oversampling(plan) > 1;
        with_devices += bigfft_device_transforms(plan) > 0;
        bigfft_plan_destroy(plan);
        fftwl_free(exact);
        done++;
    }
    print_message(
        "%d cases on %d ranks: %d by soi, %d with a device's work on rank 0; %d more were "
        "refused\n",
        cases, ranks, soi, with_devices, refused);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_accepted_case_is_accurate)};
    start_mpi(&argc, &argv);
    cases = argc > 1 ? (int)strtol(argv[1], NULL, 10) : cases;
    seed = argc > 2 ? strtoull(argv[2], NULL, 10) : seed;
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
