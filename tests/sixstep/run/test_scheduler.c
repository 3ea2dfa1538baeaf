/* Tests the schedules with simulated engines on a simulated clock. The unit of time is what the CPU
 * takes for one block. */
#include "sixstep/run/scheduler.h"
#include "tests/check.h"

#include <math.h>

enum { MOST_BLOCKS = 256, CPU_SLICES = 8 };

typedef struct {
    double rate;      /* the device's speed, as a multiple of the CPU's */
    double host;      /* the host's time to gather and commit a block */
    double slow_from; /* the time from which the device runs at a quarter of its rate */
    int dies_after;   /* if set, the device fails after so many blocks */
    double crowding;  /* the fraction by which the device slows the CPU while it works */
} pace;

typedef struct {
    pace pace;
    int64_t block[BF_ENGINE_DEPTH];
    double finish[BF_ENGINE_DEPTH], free_at;
    int queued, submitted, slices;
} engine;

static double now, calibrated_cpu = 1;
static int commits[MOST_BLOCKS];

static double read_clock(void *context)
{
    return now;
}

static void pause_clock(void *context)
{
    now += 0.005;
    assert_at_most(now, 1e5);
}

static void submit(void *context, const bf_block *block)
{
    engine *self = context;
    now += self->pace.host / 2;
    double start = fmax(now, self->free_at), work = 1 / self->pace.rate;
    double quick = fmin(fmax(self->pace.slow_from - start, 0), work);
    self->finish[self->queued] = self->free_at = start + quick + 4 * (work - quick);
    self->block[self->queued++] = block->pass.origin[BF_SOURCE];
    self->submitted++;
}

static int poll_device(void *context)
{
    const engine *self = context;
    int ready = 0;
    while (ready < self->queued && self->finish[ready] <= now)
        ready++;
    return self->pace.dies_after && self->submitted > self->pace.dies_after ? BF_ENGINE_FAILED
                                                                            : ready;
}

static int poll_cpu(void *context)
{
    const engine *device = (engine *)context + 1;
    now += (1 + (device->free_at > now) * device->pace.crowding) / CPU_SLICES;
    return ++((engine *)context)->slices % CPU_SLICES == 0;
}

static void commit(void *context, bool wanted)
{
    engine *self = context;
    now += wanted * self->pace.host / 2;
    commits[self->block[0]] += wanted;
    self->queued--;
    memmove(self->block, self->block + 1, (size_t)self->queued * sizeof *self->block);
    memmove(self->finish, self->finish + 1, (size_t)self->queued * sizeof *self->finish);
}

typedef struct {
    double seconds;
    int64_t on_devices;
} outcome;

/* Simulates one pass. The scheduler starts from each device's true cost, as calibration would give
 * it. */
static outcome simulate(bf_schedule schedule, double share, int blocks, const pace *paces,
                        int devices)
{
    engine engines[1 + BF_MAX_DEVICES] = {{.pace.rate = 1}};
    bf_scheduler scheduler = {
        schedule,
        share,
        {read_clock, pause_clock, NULL},
        1 + devices,
        {{.engine = {engines, 1, submit, poll_cpu, commit}, .cost.host = calibrated_cpu}}};
    for (int d = 0; d < devices; d++) {
        bf_block_cost cost = {paces[d].host, 1 / paces[d].rate, 1 / paces[d].rate};
        engines[1 + d].pace = paces[d];
        scheduler.worker[1 + d] =
            (bf_worker){.engine = {&engines[1 + d], BF_ENGINE_DEPTH, submit, poll_device, commit},
                        .cost = cost,
                        .calibrated = cost};
    }
    now = 0;
    memset(commits, 0, sizeof commits);
    bf_block whole = {.pass.axis = {{1, {1, 1}, 0}, {1, {1, 1}, 0}, {blocks, {1, 1}, 0}}};
    bf_scheduler_run(&scheduler, &whole, (bf_blocking){{{1, 1, 1}}, BF_BATCH, 0});
    bf_scheduler_settle(&scheduler, false);
    for (int b = 0; b < blocks; b++)
        assert_int_equal(commits[b], 1);
    return (outcome){now, blocks - scheduler.worker[BF_CPU_WORKER].done.transforms};
}

/* Returns the least possible time, if blocks could be divided at will and no engine were ever
 * idle. */
static double ideal_seconds(int blocks, pace device)
{
    double gain = device.rate * (1 - device.host), steady = blocks / (1 + gain);
    if (steady <= device.slow_from)
        return steady;
    return device.slow_from + (blocks - device.slow_from * (1 + gain)) / (1 + gain / 4);
}

static void compare_schedules(int blocks, pace device)
{
    double seconds[BF_SCHEDULES], ideal = ideal_seconds(blocks, device);
    for (bf_schedule s = 0; s < BF_SCHEDULES; s++)
        seconds[s] = simulate(s, -1, blocks, &device, 1).seconds;
    print_message(
        "%3d blocks, rate %-3g %s host %-4g over the ideal: faia %.3f static %.3f dynamic %.3f\n",
        blocks, device.rate, isinf(device.slow_from) ? "steady, " : "slowing,", device.host,
        seconds[BF_FAIA] / ideal, seconds[BF_STATIC] / ideal, seconds[BF_DYNAMIC] / ideal);
    assert_at_most(seconds[BF_FAIA], 1.10 * ideal);
    assert_at_most(seconds[BF_FAIA], 1.03 * fmin(seconds[BF_STATIC], seconds[BF_DYNAMIC]));
}

static void faia_is_near_the_ideal_and_the_best(void **state)
{
    const double rates[] = {0.1, 1, 4};
    for (int blocks = 64; blocks <= MOST_BLOCKS; blocks *= 4) {
        for (int i = 0; i < 2 * BF_COUNT(rates); i++) {
            pace device = {rates[i / 2], i % 2 * 0.15, INFINITY, 0};
            compare_schedules(blocks, device);
            device.slow_from = ideal_seconds(blocks, device) / 2;
            compare_schedules(blocks, device);
        }
    }
}

static void a_device_that_costs_the_host_more_than_it_saves_is_only_tried(void **state)
{
    const pace costly = {4, 1.2, INFINITY, 0};
    outcome tried = simulate(BF_FAIA, -1, 64, &costly, 1);
    assert_int_equal(tried.on_devices, 1);
    assert_at_most(tried.seconds, 64.25);
    assert_int_equal(simulate(BF_FAIA, -1, 4, &costly, 1).on_devices, 0);
    assert_int_equal(simulate(BF_STATIC, -1, 64, &costly, 1).on_devices, 0);
}

static void a_device_that_slows_the_cpu_by_more_than_it_gains_is_dropped(void **state)
{
    const pace crowding = {.rate = 0.5, .host = 0.7, .slow_from = INFINITY, .crowding = 2};
    outcome seen = simulate(BF_FAIA, -1, 256, &crowding, 1);
    assert_in_range(seen.on_devices, 1, 8);
    assert_at_most(seen.seconds, 1.03 * 256);
}

static void a_device_is_not_blamed_for_a_cpu_that_is_slower_than_calibrated(void **state)
{
    const double rates[] = {0.5, 1, 4};
    for (int i = 0; i < 2 * BF_COUNT(rates); i++) {
        const pace device = {rates[i / 2], i % 2 ? 0.15 : 0.22, INFINITY, 0};
        calibrated_cpu = 0.5;
        double seconds = simulate(BF_FAIA, -1, 256, &device, 1).seconds;
        calibrated_cpu = 1;
        assert_at_most(seconds, 1.10 * ideal_seconds(256, device));
    }
}

static void faia_takes_back_the_blocks_of_a_device_that_all_but_stops(void **state)
{
    const pace crawling = {0.02, 0, 0, 0}; /* so slow that one block would outlast the pass */
    outcome seen = simulate(BF_FAIA, -1, 128, &crawling, 1);
    assert_int_equal(seen.on_devices, 0);
    assert_at_most(seen.seconds, 128.5);
}

static void several_devices_add_up(void **state)
{
    const pace devices[] = {{0.5, 0, INFINITY, 0}, {1, 0, INFINITY, 0}, {2.5, 0, INFINITY, 0}};
    assert_at_most(simulate(BF_FAIA, -1, 200, devices, 3).seconds, 1.05 * 200 / 5);
}

static void a_fixed_share_is_kept(void **state)
{
    const pace devices[] = {{0.3, 0.1, INFINITY, 0}, {2, 0.1, 5, 0}};
    for (bf_schedule s = 0; s < BF_SCHEDULES; s++)
        for (int quarters = 0; quarters <= 4; quarters++)
            assert_int_equal(simulate(s, quarters / 4.0, 40, devices, 2).on_devices, 10 * quarters);
}

static void a_dead_devices_blocks_are_redone_once(void **state)
{
    const pace devices[] = {{2, 0.1, INFINITY, 7}, {1, 0.1, INFINITY, 12}};
    for (bf_schedule s = 0; s < BF_SCHEDULES; s++)
        for (int share = -1; share <= 1; share += 2)
            assert_in_range(simulate(s, share, 100, devices, 2).on_devices, 1, 7 + 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faia_is_near_the_ideal_and_the_best),
        cmocka_unit_test(a_device_that_costs_the_host_more_than_it_saves_is_only_tried),
        cmocka_unit_test(a_device_that_slows_the_cpu_by_more_than_it_gains_is_dropped),
        cmocka_unit_test(a_device_is_not_blamed_for_a_cpu_that_is_slower_than_calibrated),
        cmocka_unit_test(faia_takes_back_the_blocks_of_a_device_that_all_but_stops),
        cmocka_unit_test(several_devices_add_up),
        cmocka_unit_test(a_fixed_share_is_kept),
        cmocka_unit_test(a_dead_devices_blocks_are_redone_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
