/* Random cases of everything at once. Every element is compared with FFTW in long double. Chunks,
 * rings and messages are shrunk, so that a small case has many. A refused case does not count.
 *
 * Usage: mpirun -n P test_sweep [CASES [SEED [FIRST]]] */
#include "sixstep/plan/plan.h"
#include "src/api/plan.h"
#include "src/api/stream.h"
#include "tests/api/case_oracle.h"
#include "tests/api/layouts.h"
#include "tests/api/strict_pass_device.h"
#include "tests/random_cases.h"

static int64_t cases = 300, seed = 1, first_case;
static int ranks_a_node;

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    return PMPI_Comm_split(comm, rank / ranks_a_node, key, node);
}

/* ---- Which steps the cases reach ---- */

enum { MOST_KINDS = 100 };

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

static const char *form_of_offer(const bf_plan *plan, const bf_step *step)
{
    if (!bf_has_whole_passes(plan))
        return step->staged ? ", fixed length, staged" : ", fixed length, in a ring";
    if (step->resident || step->shape.axes)
        return step->resident ? ", resident" : ", whole planes";
    return step->is_long ? ", whole long pass" : ", whole pass";
}

static const char *form_of_box_pass(const bf_step *step)
{
    const bf_pass *pass = &step->pass;
    if (step->offered || step->is_long)
        return step->offered ? ", boxes, offered" : ", boxes, long";
    if (pass->swaps || step->awaits_round)
        return pass->swaps ? ", boxes, swapped rows" : ", boxes, a round behind";
    if (step->partition.backwards || pass->components)
        return pass->components ? ", boxes, components" : ", boxes, backwards";
    if (bf_is_cosine_or_sine(pass->line_kind))
        return ", boxes, cosine or sine";
    if (pass->modes)
        return pass->line_kind == BF_REAL_DFT ? ", boxes, real" : ", boxes, some modes";
    return bf_is_in(&step->buffer[BF_SOURCE], BF_SCRATCH_SPACE) ? ", boxes, in planes" : ", boxes";
}

static const char *form_of_pass(const bf_plan *plan, const bf_step *step)
{
    if (bf_is_on_boxes(step))
        return form_of_box_pass(step);
    if (step->offered)
        return form_of_offer(plan, step);
    if (step->is_long)
        return ", in two passes";
    if (step->pass.kind != BF_COMPLEX)
        return step->pass.kind == BF_REAL_ROWS ? ", real rows" : ", real columns";
    if (step->pass.lanes_outermost)
        return ", in two sweeps";
    return step->awaits_round ? ", a round behind" : "";
}

static const char *form_of_array(const bf_plan *plan, const bf_distribution *array)
{
    if (array->owners == 1)
        return ", within one memory";
    if (array->kind != BF_CONTIGUOUS)
        return array->kind == BF_CYCLIC ? ", cyclic"
               : array->boxes           ? ", caller's boxes"
               : array->columns > 1     ? ", pencils"
                                        : ", slabs";
    if (array->borders)
        return ", caller's shares";
    return plan->strategy.group > 1 ? ", between nodes" : ", between ranks";
}

static void count_redistribution(int64_t number, bool several, const bf_plan *plan,
                                 const bf_step *step)
{
    static const char *const transports[] = {"point to point", "in two hops", "by a shared ring",
                                             "by a collective"};
    bf_side side = bf_side_in(step, BF_ARRAY_SPACE);
    const bf_distribution *array = &step->buffer[side].distribution;
    count_step(number, several, side == BF_SOURCE ? "fetch" : "deliver",
               form_of_array(plan, array));
    if (array->owners > 1)
        count_step(number, several, "messages ", transports[step->transport]);
    if (step->wire_bits)
        count_step(number, several, "messages ", "in fewer bits");
    if (array->panel_width)
        count_step(number, several, "messages ", "left as they arrive");
}

/* Returns whether a step of the plan has several chunks. */
static bool count_steps(int64_t number, const bf_plan *plan)
{
    static const char *const operations[] = {
        "DFT",    "move",      "convolve", "join",   "demodulate", "zero",      "widen",
        "narrow", "one-sided", "chirp",    "filter", "multiply",   "real split"};
    bool any_several = false;
    for (const bf_step *step = plan->step; step < plan->step + plan->steps; step++) {
        bool several = bf_chunk_count(&step->partition) > 1;
        any_several |= several;
        if (step->kind == BF_PASS)
            count_step(number, several, operations[step->pass.operation], form_of_pass(plan, step));
        else
            count_redistribution(number, several, plan, step);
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

/* ---- Files ---- */

/* A file in which each element's first real is its row-major index. */
typedef struct {
    const random_case *c;
    int side;
    bf_file_buffer buffer;
    int64_t transferred, wrong;
} indexed_file;

static bf_status transfer_indices(void *context, bf_range elements, void *data, double fraction)
{
    indexed_file *file = context;
    const random_case *c = file->c;
    bf_precision precision = c->single ? BF_SINGLE : BF_DOUBLE;
    int64_t lengths[BIGFFT_MAX_DIMENSIONS], parts = has_samples(c, file->side) ? 1 : 2;
    lengths_of_case(c, file->side, lengths);
    for (int64_t i = 0; i < bf_length(elements); i++) {
        int64_t rest = elements.begin + i, index = file->buffer.column_major ? 0 : rest;
        for (int a = 0; a <= c->outer_axes && file->buffer.column_major; rest /= lengths[a++])
            index = index * lengths[a] + rest % lengths[a];
        if (file->buffer.fills_array)
            bf_set_real(data, parts * i, precision, (double)index);
        file->wrong += bf_real_at(data, parts * i, precision) != (double)index;
    }
    file->transferred += bf_length(elements);
    return BF_OK;
}

/* Fills one side's array from such a file, and hands it back. */
static void check_file_transfers(bigfft_plan *plan, const random_case *c, trial t)
{
    indexed_file file = {.c = c, .side = (int)draw(2)};
    int64_t lengths[BIGFFT_MAX_DIMENSIONS], parts = reals_in_element(t, file.side);
    test_array array = take_array(plan, t, file.side);
    file.buffer = (bf_file_buffer){draw(2), true, transfer_indices, &file};
    assert_int_equal(bf_stream_array(plan, file.side, array.data, &file.buffer), BF_OK);
    for (int64_t i = 0; i < bigfft_local_count(plan, file.side); i++)
        file.wrong += bf_real_at(array.data, place_of_real(plan, t, file.side, parts * i),
                                 c->single ? BF_SINGLE : BF_DOUBLE) !=
                      (double)bigfft_global_index(plan, file.side, i);
    file.buffer = (bf_file_buffer){draw(2), false, transfer_indices, &file};
    assert_int_equal(bf_stream_array(plan, file.side, array.data, &file.buffer), BF_OK);
    MPI_Allreduce(MPI_IN_PLACE, &file.transferred, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(file.transferred, 2 * lengths_of_case(c, file.side, lengths));
    assert_int_equal(file.wrong, 0);
    return_array(plan, array);
}

/* ---- Cases ---- */

/* A case has at most one of the two mock devices. */
typedef struct {
    strict_device fixed;
    strict_pass_device programmable;
    bf_pass_device interface;
} mock_devices;

/* A programmable device's memory is anything from a few DFTs to several times the data. OpenCL
 * takes long to start, so it gets few cases. */
static void draw_devices(const random_case *c, bigfft_options *options, mock_devices *mocks)
{
    int64_t lengths[BIGFFT_MAX_DIMENSIONS], kind = draw(6), column = DRAW(int, 13, 16, 30);
    int64_t memory = bf_max(64 * lengths_of_case(c, -1, lengths) >> (draw(2) ? 0 : draw(8)), 4096);
    *mocks = (mock_devices){.fixed = {.length = 2 << draw(6),
                                      .max_batch = 4,
                                      .single = c->single,
                                      .allocates = !draw(3)},
                            .programmable = {c->single ? BF_SINGLE : BF_DOUBLE,
                                             memory,
                                             {DRAW(int, 13, 32), column, column}}};
    mocks->programmable.is_crowded = !draw(5);
    mocks->interface = strict_pass_interface(&mocks->programmable);
    bigfft_device device = strict_interface(&mocks->fixed);
    bigfft_set_schedule(options, DRAW(const char *, "faia", "static", "dynamic"));
    bigfft_set_accel_share(options, DRAW(double, -1, 0.4, 1));
    if (kind < 2) {
        bigfft_add_device(options, &device);
    } else if (kind == 2) {
        options->programmable = &mocks->interface;
        bigfft_set_accel_memory(options, memory);
    } else if (!draw(40) && c->length < 1000 && c->outer[0] < 1000 && c->outer_axes < 3 &&
               !c->one_exchange) {
        const char *kernel = DRAW(const char *, "stockham", "mm-dft", "mv-fft");
        bigfft_set_accel(options, "opencl");
        bigfft_set_accel_kernel(options, kernel);
        bigfft_set_accel_length(options, *kernel == 's' ? 16 : DRAW(int, 0, 0, 16));
        bigfft_set_accel_arithmetic(options, *kernel == 's' ? "native" : "int8");
    }
}

/* In a third of the cases, one rank's mock device breaks after a few calls of the transform. */
static defect draw_defect(bigfft_options *options)
{
    defect kind = draw(3) ? SOUND : DRAW(defect, REFUSES, FAILS, STALLS);
    if (kind == STALLS && (options->devices || options->programmable))
        bigfft_set_accel_timeout(options, 0.05);
    return rank == draw(ranks) ? kind : SOUND;
}

static void draw_own_part(const random_case *c, int side, bigfft_options *options)
{
    int axes = c->outer_axes + 1, dimensions = box_dimensions(c);
    int64_t counts[ranks], start[axes], count[axes], before[axes], after[axes];
    bf_range boxes[ranks][axes], ghosts[ranks][axes];
    draw_shares(c, side, ranks, counts);
    draw_boxes(c, side, ranks, boxes[0]);
    draw_ghosts(c, ranks, ghosts[0]);
    for (int d = 0, a = first_box_axis(c); d < dimensions; d++, a++) {
        start[d] = boxes[rank][a].begin;
        count[d] = bf_length(boxes[rank][a]);
        before[d] = ghosts[rank][a].begin;
        after[d] = ghosts[rank][a].end;
    }
    bigfft_set_share(options, side, c->shares[side] == OWN_SHARES ? counts[rank] : -1);
    bigfft_set_box(options, side, c->shares[side] == OWN_BOXES ? dimensions : 0, start, count);
    bigfft_set_ghost_cells(options, side, c->has_ghosts[side] ? dimensions : 0, before, after);
}

static bigfft_options *draw_options(const random_case *c, mock_devices *mocks)
{
    bigfft_options *options = options_of_case(c);
    for (int side = 0; side < 2; side++)
        draw_own_part(c, side, options);
    bigfft_set_threads(options, 1 + (int)((rank + draw(3)) % 3));
    bigfft_set_kernels(options, rank == draw(2 * ranks) ? "portable" : "auto");
    bigfft_set_shared_memory(options, draw(8) > 0);
    draw_devices(c, options, mocks);
    if (!c->real && !c->single && !draw(20)) {
        bigfft_set_algorithm(options, DRAW(const char *, "sixstep", "fftw", "auto"));
        for (int side = 0; side < 2; side++) {
            bigfft_set_layout(options, side, BIGFFT_BLOCK);
            bigfft_set_share(options, side, -1);
            bigfft_set_box(options, side, 0, NULL, NULL);
        }
    }
    return options;
}

static trial draw_trial(const random_case *c)
{
    trial t = trial_of_case(c);
    t.scale = draw(2) || c->only_moves ? 1 : 0.3;
    t.own_arrays = draw(3) ? 0 : 1 + (int)draw(4);
    t.side_arrays = !t.own_arrays && draw(2);
    return t;
}

static void every_accepted_case_is_right_in_every_element(void **state)
{
    int64_t done = 0, number = first_case, several = 0, with_devices = 0, failed = 0;
    for (; done < cases; number++) {
        seed_draws((uint64_t)(seed * 64 + ranks), (uint64_t)number);
        random_case c = draw_case(draw(50) ? ranks << 14 : 1 << 18, ranks);
        trial t = draw_trial(&c);
        static mock_devices mocks;
        bigfft_options *options = draw_options(&c, &mocks);
        defect later = draw_defect(options);
        bigfft_plan *plan;
        ranks_a_node = 1 + (int)draw(ranks);
        int64_t shape[BIGFFT_MAX_DIMENSIONS];
        bigfft_set_scale(options, t.scale);
        int dimensions = shape_of_case(&c, shape);
        int status = ranks == 1 && number % 2
                         ? bigfft_plan_create_serial(dimensions, shape, options, &plan)
                         : bigfft_plan_create(MPI_COMM_WORLD, dimensions, shape, options, &plan);
        bigfft_options_destroy(options);
        if (status == BIGFFT_UNSUPPORTED)
            continue;
        if (status)
            fail_msg("case %ld, %s: %s", number, text_of_case(&c), bigfft_error_message());
        /* Planning must pass a sound programmable device, unless a short timeout ends it. */
        if (mocks.programmable.memory && later != STALLS && ranks == 1)
            assert_int_equal(bigfft_device_failures(plan), 0);
        mocks.fixed.defect = mocks.programmable.defect = later;
        mocks.fixed.sound_calls = mocks.programmable.sound_calls = draw(1 << draw(8));
        void *exact = exact_output_of_case(&c, t);
        deviation found = deviation_of(MPI_COMM_WORLD, plan, t, exact);
        double limit = fmax(c.tolerance, t.single ? 1e-6 : 2e-15);
        if (!(found.rms <= limit && found.worst <= 8 * limit))
            fail_msg("case %ld, %s, has the error %g, and %g at worst, by this plan:\n%s", number,
                     text_of_case(&c), found.rms, found.worst, bigfft_plan_text(plan));
        for (int side = 0; side < 2; side++)
            check_indices(plan, side);
        if (!draw(3))
            check_file_transfers(plan, &c, t);
        several += plan->footprint.executed && count_steps(number, plan->footprint.executed);
        with_devices += bigfft_device_transforms(plan) > 0;
        failed += bigfft_device_failures(plan) > 0;
        bigfft_plan_destroy(plan);
        free(mocks.programmable.memory);
        fftwl_free(exact);
        done++;
    }
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    print_steps();
    print_message(
        "%ld cases on %d ranks: %ld with several chunks, %ld with a device's work on rank "
        "0, %ld with a device that failed; %ld more were refused\n",
        cases, ranks, several, with_devices, failed, number - first_case - cases);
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
