#include "sixstep/run/calibration.h"

#include "core/element.h"
#include "core/pages.h"

#include <stdlib.h>
#include <string.h>

/* Fills every block with the same noise, from a linear congruential generator. */
static void fill(void *data, int64_t reals, bf_precision precision)
{
    uint64_t state = 1;
    for (int64_t i = 0; i < reals; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        for (int b = 0; b < BF_ENGINE_DEPTH; b++)
            bf_set_real(data, b * reals + i, precision, (double)(state >> 11) * 0x1p-52 - 1);
    }
}

/* Whether every block matches the expected result, to within the `allowed` error or about thirty
 * times the rounding error. */
static bool agrees(const void *data, const void *expected, int64_t reals, bf_precision precision,
                   double allowed)
{
    double error = 0, norm = 0, limit = fmax(precision == BF_DOUBLE ? 1e-14 : 5e-6, allowed);
    for (int b = 0; b < BF_ENGINE_DEPTH; b++) {
        for (int64_t i = 0; i < reals; i++) {
            double wanted = bf_real_at(expected, i, precision);
            double difference = bf_real_at(data, b * reals + i, precision) - wanted;
            error += difference * difference;
            norm += wanted * wanted;
        }
    }
    return error <= limit * limit * norm;
}

/* Runs all the blocks on one worker, as fast as it takes them, and keeps the measured costs as its
 * calibration. */
static void run_alone(bf_scheduler *scheduler, int w, const bf_block *blocks, int64_t block_length)
{
    bf_scheduler trial = {.schedule = BF_DYNAMIC,
                          .share = w != BF_CPU_WORKER,
                          .clock = scheduler->clock,
                          .workers = w == BF_CPU_WORKER ? 1 : 2,
                          .worker = {scheduler->worker[BF_CPU_WORKER], scheduler->worker[w]}};
    bf_worker *tried = &trial.worker[trial.workers - 1];
    tried->cost = (bf_cost){0};
    bf_scheduler_run(&trial, blocks, block_length, 0);
    tried->calibrated = tried->cost;
    scheduler->worker[w] = *tried;
}

bf_status bf_calibrate(bf_scheduler *scheduler, const bf_block *model, bf_precision precision,
                       int threads, int slots, double allowed, bool *wrong)
{
    const bf_pass *block = &model->pass;
    int64_t reals = 2 * bf_pass_elements(block), block_length = block->axis[BF_BATCH].count;
    int64_t bytes = reals / 2 * bf_element_bytes(precision);
    void *data;
    bf_status status = bf_pages_allocate(BF_CALIBRATION_BLOCKS * bytes, threads, &data);
    if (status)
        return status;
    char *expected = (char *)data + BF_ENGINE_DEPTH * bytes;
    bf_block blocks = *model;
    blocks.source = blocks.target = data;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        blocks.pass.origin[side] = 0;
        blocks.pass.axis[BF_BATCH].stride[side] = block->axis[BF_POINTS].count;
    }
    blocks.pass.scale = 1;
    blocks.pass.axis[BF_BATCH].count *= BF_ENGINE_DEPTH;

    for (int w = 0; w < scheduler->workers; w++) {
        /* The results of the first run are checked, and the last run gives the timing. */
        fill(data, reals, precision);
        run_alone(scheduler, w, &blocks, block_length);
        if (w == BF_CPU_WORKER)
            memcpy(expected, data, (size_t)bytes);
        wrong[w] = !agrees(data, expected, reals, precision, allowed);
        scheduler->worker[w].failed |= wrong[w];
        /* Warm up every slot first, since drivers allocate a buffer at its first use, and each slot
         * may have buffers of its own. Calls take the slots in turn, and a block is at least one
         * call. */
        for (int warm = BF_ENGINE_DEPTH; w != BF_CPU_WORKER && warm < slots;
             warm += BF_ENGINE_DEPTH)
            run_alone(scheduler, w, &blocks, block_length);
        run_alone(scheduler, w, &blocks, block_length);
    }
    free(data);
    return BF_OK;
}
