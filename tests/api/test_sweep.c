/* Random cases of everything at once. Every element is compared with FFTW in long double. Chunks,
 * rings and messages are shrunk, so that a small case has many. A refused case does not count.
 *
 * Usage: mpirun -n P test_sweep [CASES [SEED [FIRST]]] */
#include "src/api/plan.h"
#include "tests/api/oracle.h"
#include "tests/api/strict_device.h"
#include "tests/random_cases.h"

static int64_t cases = 300, seed = 1, first_case;
static int ranks_a_node;

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    return PMPI_Comm_split(comm, rank / ranks_a_node, key, node);
}

/* ---- Which steps the cases reach ---- */

enum { MOST_KINDS = 64 };

typedef struct {
    char name[64];
    int64_t cases[2], latest_case[2]; /* with one chunk, and with several */
} step_kind;

static step_kind kinds[MOST_KINDS];

static void count_step(int64_t number, bool several, const char *step, const char *detail)
{
    char name[sizeof kinds->name];
    snprintf(name, sizeof name, "%s%s", step, detail);
    step_kind *kind = kinds;
    while (kind->name[0] && strcmp(kind->name, name) != 0)
        assert_true(++kind < kinds + MOST_KINDS);
    memcpy(kind->name, name, sizeof name);
    kind->cases[several] += kind->latest_case[several] != number + 1;
    kind->latest_case[several] = number + 1;
}

static const char *form_of_pass(const bf_stage *stage)
{
    if (stage->offered)
        return ", offered to devices";
    if (stage->is_long)
        return ", in two passes";
    if (stage->pass.kind != BF_COMPLEX)
        return stage->pass.kind == BF_REAL_ROWS ? ", real rows" : ", real columns";
    return stage->waves > 1 ? ", in waves" : "";
}

static const char *form_of_shares(const bf_plan *plan, const bf_shares *shares)
{
    if (shares->holders == 1)
        return ", within one memory";
    if (shares->cyclic)
        return ", cyclic";
    if (shares->borders)
        return ", caller's shares";
    return plan->request.group > 1 ? ", between nodes" : ", between ranks";
}

/* Returns whether a step of the plan has several chunks. */
static bool count_steps(int64_t number, const bf_plan *plan)
{
    static const char *const operations[] = {
        "DFT",   "move",   "twiddle",   "convolve", "join",   "demodulate", "zero",
        "widen", "narrow", "one-sided", "chirp",    "filter", "multiply",   "real split"};
    bool any_several = false;
    for (const bf_stage *stage = plan->stage; stage < plan->stage + plan->stages; stage++) {
        bool several = stage->chunks > 1;
        any_several |= several;
        count_step(number, several, operations[stage->pass.operation], form_of_pass(stage));
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
            if (stage->place[side].route != BF_DIRECT)
                count_step(number, several, side == BF_SOURCE ? "fetch" : "deliver",
                           form_of_shares(plan, &stage->place[side].shares));
    }
    return any_several;
}

static int by_name(const void *one, const void *other)
{
    return strcmp(((const step_kind *)one)->name, ((const step_kind *)other)->name);
}

static void print_steps(void)
{
    qsort(kinds, MOST_KINDS, sizeof *kinds, by_name);
    print_message("%-32s %9s %9s\n", "Cases with the step", "one chunk", "several");
    for (const step_kind *kind = kinds; kind < kinds + MOST_KINDS; kind++)
        if (kind->name[0])
            print_message("%-32s %9ld %9ld\n", kind->name, kind->cases[0], kind->cases[1]);
}

/* ---- Cases ---- */

/* OpenCL takes long to start, so it gets few cases. */
static void draw_devices(const random_case *c, bigfft_options *options, strict_device *strict)
{
    *strict = (strict_device){.length = 2 << draw(6), .max_batch = 4, .single = c->single};
    bigfft_device device = strict_interface(strict);
    bigfft_set_schedule(options, DRAW(const char *, "faia", "static", "dynamic"));
    bigfft_set_accel_share(options, DRAW(double, -1, 0.4, 1));
    if (!draw(3)) {
        bigfft_add_device(options, &device);
    } else if (!draw(40) && c->length < 1000 && c->rows < 1000 && !c->one_exchange) {
        const char *kernel = DRAW(const char *, "stockham", "mm-dft", "mv-fft");
        bigfft_set_accel(options, "opencl");
        bigfft_set_accel_kernel(options, kernel);
        bigfft_set_accel_length(options, *kernel == 's' ? 16 : DRAW(int, 0, 0, 16));
        bigfft_set_accel_arithmetic(options, *kernel == 's' ? "native" : "int8");
    }
}

static bigfft_options *draw_options(const random_case *c, strict_device *strict)
{
    bigfft_options *options = options_of_case(c);
    for (int side = 0; side < 2; side++) {
        int64_t counts[ranks];
        draw_shares(c, side, ranks, counts);
        bigfft_set_share(options, side, c->own_shares[side] ? counts[rank] : -1);
    }
    bigfft_set_threads(options, 1 + (int)((rank + draw(3)) % 3));
    bigfft_set_kernels(options, rank == draw(2 * ranks) ? "portable" : "auto");
    bigfft_set_shared_memory(options, draw(8) > 0);
    draw_devices(c, options, strict);
    if (!c->real && !c->single && !draw(20)) {
        bigfft_set_algorithm(options, DRAW(const char *, "sixstep", "fftw", "auto"));
        for (int side = 0; side < 2; side++) {
            bigfft_set_layout(options, side, BIGFFT_BLOCK);
            bigfft_set_share(options, side, -1);
        }
    }
    return options;
}

static trial draw_trial(const random_case *c)
{
    trial t = {.direction = c->inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD,
               .in_place = c->in_place,
               .length = (int)c->length,
               .rows = (int)c->rows,
               .planar = c->planar,
               .real = c->real,
               .single = c->single};
    t.scale = draw(2) ? 1 : 0.3;
    t.own_arrays = draw(3) ? 0 : 1 + (int)draw(4);
    return t;
}

static void every_accepted_case_is_right_in_every_element(void **state)
{
    int64_t done = 0, number = first_case, several = 0, with_devices = 0;
    for (; done < cases; number++) {
        seed_draws((uint64_t)(seed * 64 + ranks), (uint64_t)number);
        random_case c = draw_case(draw(50) ? ranks << 13 : 1 << 18, ranks);
        trial t = draw_trial(&c);
        strict_device strict;
        bigfft_options *options = draw_options(&c, &strict);
        bigfft_plan *plan;
        ranks_a_node = 1 + (int)draw(ranks);
        int status = try_trial(MPI_COMM_WORLD, options, t, &plan);
        bigfft_options_destroy(options);
        if (status == BIGFFT_UNSUPPORTED)
            continue;
        if (status)
            fail_msg("case %ld: %s", number, bigfft_error_message());
        void *exact = exact_output(MPI_COMM_WORLD, t);
        deviation found = deviation_of(MPI_COMM_WORLD, plan, t, exact);
        double limit = fmax(c.tolerance, t.single ? 1e-6 : 2e-15);
        if (!(found.rms <= limit && found.worst <= 8 * limit))
            fail_msg("case %ld has the error %g, and %g at worst, at %d x %d, by this plan:\n%s",
                     number, found.rms, found.worst, t.rows, t.length, bigfft_plan_text(plan));
        several += plan->footprint.executed && count_steps(number, plan->footprint.executed);
        with_devices += bigfft_device_transforms(plan) > 0;
        bigfft_plan_destroy(plan);
        fftwl_free(exact);
        done++;
    }
    print_steps();
    print_message(
        "%ld cases on %d ranks: %ld with several chunks, %ld with a device's work on rank "
        "0; %ld more were refused\n",
        cases, ranks, several, with_devices, number - first_case - cases);
    /* One rank has no exchange to cut into chunks, and a few cases are no fair sample. */
    if (ranks > 1 && cases >= 100)
        assert_true(2 * several >= cases);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_accepted_case_is_right_in_every_element)};
    start_mpi(&argc, &argv);
    int64_t *const arguments[] = {&cases, &seed, &first_case};
    for (int i = 1; i < argc && i <= BF_COUNT(arguments); i++)
        *arguments[i - 1] = strtoll(argv[i], NULL, 10);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
