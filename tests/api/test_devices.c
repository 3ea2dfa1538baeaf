/* Tests whole transforms with devices that the caller supplies. It runs on any number of ranks. */
#include "tests/api/oracle.h"
#include "tests/api/strict_device.h"

static const char *const schedules[] = {"faia", "static", "dynamic"};

typedef struct {
    trial trial;
    const char *schedule;
    double share;
    int count;
    strict_device device[2];
    /* The calls after planning that succeed before the first device's defect shows. */
    int64_t sound_calls;
    bool in_ring; /* the devices allocate their staging buffers, and so get no staging array */
} setup;

typedef struct {
    int64_t offered, taken, failures, warnings, bytes; /* summed over all ranks */
} outcome;

static void count_warnings(int event, const char *text, double fraction, void *context)
{
    if (event == BIGFFT_DEVICE_FAILURE) {
        assert_contains(text, "strict failed on rank");
        ++*(int64_t *)context;
    }
}

/* Returns the exact spectrum from a cache, because many cases have the same size and direction, and
 * computing it takes longer than they do. */
static const void *known_spectrum(int bits, int direction)
{
    static fftwl_complex *known[21][2];
    fftwl_complex **spectrum = &known[bits][direction == BIGFFT_INVERSE];
    if (!*spectrum)
        *spectrum = exact_spectrum(MPI_COMM_WORLD, 1 << bits, direction);
    return *spectrum;
}

static outcome run(setup s)
{
    outcome seen = {0};
    bigfft_options *options = bigfft_options_create();
    bigfft_set_schedule(options, s.schedule);
    bigfft_set_accel_share(options, s.share);
    bigfft_set_accel_timeout(options, s.device[0].defect == STALLS ? 0.2 : 60);
    bigfft_set_callback(options, count_warnings, &seen.warnings);
    for (int d = 0; d < s.count; d++) {
        s.device[d].allocates = s.in_ring;
        bigfft_device device = strict_interface(&s.device[d]);
        bigfft_add_device(options, &device);
    }
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, options, s.trial);
    s.device[0].sound_calls = s.sound_calls;
    const void *exact = known_spectrum(s.trial.bits, s.trial.direction);
    assert_at_most(error_of(MPI_COMM_WORLD, plan, s.trial, exact), 6e-16);
    seen.offered = bigfft_offered_transforms(plan);
    seen.taken = bigfft_device_transforms(plan);
    seen.failures = bigfft_device_failures(plan);
    seen.bytes = bigfft_device_bytes(plan);
    MPI_Allreduce(MPI_IN_PLACE, &seen, 5, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(seen.warnings, seen.failures);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
    return seen;
}

/* Returns a trial that varies with `number`: in place or not, the library's arrays or the test's,
 * and both directions and scales. */
static trial variant(int bits, int number)
{
    return (trial){bits, number % 3 ? BIGFFT_FORWARD : BIGFFT_INVERSE, number % 2,
                   number % 5 ? 1 : 0.3, number / 2 % 2};
}

static void every_schedule_keeps_every_share(void **state)
{
    const int64_t lengths[] = {8, 64, 1024, 4096};
    int number = 0;
    for (int s = 0; s < 3; s++) {
        for (int halves = 0; halves <= 2; halves++) {
            for (int i = 0; i < 16; i++, number++) {
                outcome seen = run((setup){variant(14 + s % 2, number),
                                           schedules[s],
                                           halves / 2.0,
                                           1,
                                           {{lengths[i / 4], 1 + number % 7 * 9}},
                                           0,
                                           number % 3 == 1});
                assert_true(seen.offered > 0);
                assert_int_equal(seen.bytes, (16 << (14 + s % 2)) * halves);
                assert_int_equal(2 * seen.taken, halves * seen.offered);
                assert_int_equal(seen.failures, 0);
            }
        }
    }
}

static void every_size_from_the_fixed_length_on_offers_work(void **state)
{
    for (int bits = 0, number = 0; bits <= 13; bits++) {
        for (int64_t length = 2; length <= 2 << bits; length *= 2) {
            for (int i = 0; i < 4; i++) {
                outcome seen = run((setup){variant(bits, number++), NULL, 1, 1, {{length, 4}}, 0});
                assert_int_equal(seen.offered > 0, (1 << bits) / ranks >= length);
                assert_int_equal(seen.taken, seen.offered);
            }
        }
    }
}

static void the_china_accelerators_contract_is_kept(void **state)
{
    for (int number = 0; number < 4; number++) {
        outcome seen = run((setup){variant(20, number), NULL, 0.5, 1, {{1 << 18, 1}}, 0});
        assert_int_equal(seen.offered, 4);
        assert_int_equal(seen.taken, 2);
    }
}

static void ranks_may_have_several_devices_or_none(void **state)
{
    for (int number = 0; number < 24; number++) {
        setup s = {variant(15, number), schedules[number / 4 % 3], number < 12 ? 1 : -1,
                   (rank + 2) % 3,      {{32, 16}, {512, 2}},      0,
                   number % 5 == 0};
        outcome seen = run(s);
        assert_int_equal(seen.failures, 0);
        if (s.share == 1)
            assert_in_range(seen.taken, 1, seen.offered - (ranks > 1));
    }
}

static void a_device_may_break_in_mid_run(void **state)
{
    for (defect kind = REFUSES; kind <= STALLS; kind++) {
        for (int number = 0; number < 6; number++) {
            strict_device device = {256,       1,     rank == ranks - 1 ? kind : SOUND,
                                    INT64_MAX, false, {{0}}};
            outcome seen = run(
                (setup){variant(16, number), schedules[number / 2], 1, 1, {device}, 9, number % 3});
            assert_int_equal(seen.failures, 1);
            assert_true(seen.taken < seen.offered);
        }
    }
}

/* Each of the two executions makes 65536 / 256 device calls over all ranks. The device breaks after
 * 384, in the middle of the second execution, whose result is checked. From a ring, the blocks
 * until then count; in the staging array, the transform starts again, with the other ranks'
 * devices. */
static void the_blocks_of_a_broken_device_are_redone_in_place(void **state)
{
    for (defect kind = REFUSES; kind <= STALLS; kind++) {
        for (int s = 0; s < 6; s++) {
            strict_device device = {256, 1, rank == 0 ? kind : SOUND, INT64_MAX, false, {{0}}};
            bool in_ring = s < 3;
            outcome seen = run((setup){
                variant(16, 1 + 2 * s), schedules[s % 3], 1, 1, {device}, 384 / ranks, in_ring});
            assert_int_equal(seen.failures, 1);
            assert_in_range(seen.taken, in_ring || ranks > 1, seen.offered - 1);
        }
    }
}

static void a_device_that_is_broken_from_the_start_is_left_out(void **state)
{
    for (defect kind = REFUSES; kind < DEFECTS; kind++) {
        outcome seen =
            run((setup){variant(14, (int)kind), NULL, 1, 1, {{256, 2, kind, 0, false, {{0}}}}, 0});
        assert_int_equal(seen.failures, ranks);
        assert_int_equal(seen.offered, 0);
    }
}

static int plan_with(const bigfft_device *device, int copies)
{
    bigfft_options *options = bigfft_options_create();
    for (int i = 0; i < copies && rank == ranks - 1; i++)
        bigfft_add_device(options, device);
    bigfft_plan *plan;
    int status = bigfft_plan_create(MPI_COMM_WORLD, 1, &(int64_t){4096}, options, &plan);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
    return status;
}

static void descriptions_are_checked_and_may_be_shorter_or_longer(void **state)
{
    strict_device strict = {.length = 64, .max_batch = 1};
    struct {
        bigfft_device device;
        double future;
    } newer = {strict_interface(&strict), 1};
    newer.device.size = sizeof newer;
    assert_int_equal(plan_with(&newer.device, 1), BIGFFT_OK);

    bigfft_device older = strict_interface(&strict), odd = older, single = older, mute = older;
    older.size = offsetof(bigfft_device, explain);
    memset((char *)&older + older.size, 0xff, sizeof older - older.size);
    assert_int_equal(plan_with(&older, 1), BIGFFT_OK);
    assert_int_equal(plan_with(&older, BIGFFT_MAX_DEVICES + 1), BIGFFT_INVALID);

    odd.length = 48;
    single.element_bytes = 8;
    mute.poll = NULL;
    assert_int_equal(plan_with(&odd, 1), BIGFFT_INVALID);
    assert_int_equal(plan_with(&single, 1), BIGFFT_UNSUPPORTED);
    assert_int_equal(plan_with(&mute, 1), BIGFFT_INVALID);
    assert_int_equal(plan_with(NULL, 1), BIGFFT_INVALID);
}

/* A mock device with any number of slots. It finishes each call at once, and counts the calls since
 * a slot was last used for the first time. */
typedef struct {
    strict_device strict;
    bool used[16];
    int calls_since_first_use;
} slotted_device;

static int slotted_submit(void *context, int slot, void *data, int64_t length, int64_t batch,
                          int sign)
{
    slotted_device *self = context;
    self->calls_since_first_use = self->used[slot] ? self->calls_since_first_use + 1 : 0;
    self->used[slot] = true;
    int state = strict_submit(&self->strict, 0, data, length, batch, sign);
    while (state == BIGFFT_CALL_RUNNING)
        state = strict_poll(&self->strict, 0);
    return BIGFFT_CALL_RUNNING;
}

static int slotted_poll(void *context, int slot)
{
    return BIGFFT_CALL_DONE;
}

/* Calibration times its last three blocks, which are one call each here. None of those calls may be
 * the first in its slot. */
static void no_slot_is_timed_at_its_first_use(void **state)
{
    for (int slots = 1; slots <= 16; slots += 3) {
        slotted_device slotted = {{.length = 64, .max_batch = 1 << 20}};
        bigfft_device device = strict_interface(&slotted.strict);
        device.slots = slots;
        device.submit = slotted_submit;
        device.poll = slotted_poll;
        assert_int_equal(plan_with(&device, 1), BIGFFT_OK);
        if (rank == ranks - 1)
            assert_true(slotted.used[slots - 1] && slotted.calls_since_first_use >= 3);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_schedule_keeps_every_share),
        cmocka_unit_test(every_size_from_the_fixed_length_on_offers_work),
        cmocka_unit_test(the_china_accelerators_contract_is_kept),
        cmocka_unit_test(ranks_may_have_several_devices_or_none),
        cmocka_unit_test(a_device_may_break_in_mid_run),
        cmocka_unit_test(the_blocks_of_a_broken_device_are_redone_in_place),
        cmocka_unit_test(a_device_that_is_broken_from_the_start_is_left_out),
        cmocka_unit_test(descriptions_are_checked_and_may_be_shorter_or_longer),
        cmocka_unit_test(no_slot_is_timed_at_its_first_use),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
