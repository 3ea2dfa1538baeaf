#include "sixstep/calibration.h"

#include "core/pages.h"

#include <stdlib.h>
#include <string.h>

/* The same noise in every block, from a linear congruential generator. */
static void fill(double *data, int64_t reals)
{
    uint64_t state = 1;
    for (int64_t i = 0; i < reals; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        data[i] = (double)(state >> 11) * 0x1p-52 - 1;
    }
    for (int b = 1; b < BF_ENGINE_DEPTH; b++)
        memcpy(data + b * reals, data, (size_t)reals * sizeof *data);
}

/* To 1e-14, thirty times the rounding error. */
static bool agrees(const double *data, const double *expected, int64_t reals)
{
    double error = 0, norm = 0;
    for (const double *block = data; block < data + BF_ENGINE_DEPTH * reals; block += reals) {
        for (int64_t i = 0; i < reals; i++) {
            error += (block[i] - expected[i]) * (block[i] - expected[i]);
            norm += expected[i] * expected[i];
        }
    }
    return error <= 1e-28 * norm;
}

/* Gives one worker all the blocks, as fast as it takes them. */
static void run_alone(bf_scheduler *scheduler, int w, const bf_block *blocks, int64_t slabs)
{
    bf_scheduler trial = {.schedule = BF_DYNAMIC,
                          .share = w != BF_CPU_WORKER,
                          .clock = scheduler->clock,
                          .workers = w == BF_CPU_WORKER ? 1 : 2,
                          .worker = {scheduler->worker[BF_CPU_WORKER], scheduler->worker[w]}};
    bf_worker *tried = &trial.worker[trial.workers - 1];
    tried->cost = (bf_cost){0};
    bf_scheduler_run(&trial, blocks, slabs, 0);
    tried->calibrated = tried->cost;
    scheduler->worker[w] = *tried;
}

bf_status bf_calibrate(bf_scheduler *scheduler, const bf_pass *block, int threads, bool *wrong)
{
    int64_t reals = 2 * bf_pass_elements(block), slabs = block->axis[BF_SLABS].count;
    void *memory;
    bf_status status = bf_pages_allocate(BF_CALIBRATION_BLOCKS * reals * (int64_t)sizeof(double),
                                         threads, &memory);
    if (status)
        return status;
    double *data = memory, *expected = data + BF_ENGINE_DEPTH * reals;
    bf_block blocks = {*block, data, data};
    blocks.pass.origin[BF_SOURCE] = blocks.pass.origin[BF_TARGET] = 0;
    blocks.pass.axis[BF_SLABS].count *= BF_ENGINE_DEPTH;

    for (int w = 0; w < scheduler->workers; w++) {
        /* The first round is checked; the second, which finds everything warm, is the timing. */
        fill(data, reals);
        run_alone(scheduler, w, &blocks, slabs);
        if (w == BF_CPU_WORKER)
            memcpy(expected, data, (size_t)reals * sizeof *data);
        wrong[w] = !agrees(data, expected, reals);
        scheduler->worker[w].failed |= wrong[w];
        run_alone(scheduler, w, &blocks, slabs);
    }
    free(memory);
    return BF_OK;
}
