#include "sixstep/run/calibration.h"

#include "core/device_passes.h"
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
static void run_alone(bf_scheduler *scheduler, int w, const bf_block *blocks, bf_block_size size)
{
    bf_scheduler trial = {.schedule = BF_DYNAMIC,
                          .share = w != BF_CPU_WORKER,
                          .clock = scheduler->clock,
                          .workers = w == BF_CPU_WORKER ? 1 : 2,
                          .worker = {scheduler->worker[BF_CPU_WORKER], scheduler->worker[w]}};
    bf_worker *tried = &trial.worker[trial.workers - 1];
    tried->cost = (bf_block_cost){0};
    bf_scheduler_run(&trial, blocks, (bf_blocking){size, BF_BATCH, 0});
    tried->calibrated = tried->cost;
    scheduler->worker[w] = *tried;
}

/* Returns a pass of blocks like the model, which have no gaps and all give the same result. */
static bf_pass repeated(const bf_pass *model)
{
    const bf_pass first = bf_pass_slice(*model, BF_BATCH, (bf_range){0, 1});
    bf_pass pass = bf_dense_pass(&first);
    int64_t each = bf_pass_elements(&first);
    pass.axis[BF_BATCH] = (bf_axis){BF_ENGINE_DEPTH * model->axis[BF_BATCH].count, {each, each}, 0};
    return pass;
}

bf_status bf_calibrate(bf_scheduler *scheduler, const bf_block *model, bf_precision precision,
                       int threads, int slots, double allowed, bool *wrong)
{
    const bf_axis *axis = model->pass.axis;
    const bf_block_size size = {{1, axis[BF_LANES].count, axis[BF_BATCH].count}};
    int64_t reals = 2 * bf_pass_elements(&model->pass);
    int64_t bytes = reals / 2 * bf_element_bytes(precision);
    void *data;
    bf_status status = bf_pages_allocate(BF_CALIBRATION_BLOCKS * bytes, threads, &data);
    if (status)
        return status;
    char *expected = (char *)data + 2 * BF_ENGINE_DEPTH * bytes;
    bf_block blocks = *model;
    blocks.pass = repeated(&model->pass);
    blocks.pass.scale = 1;
    blocks.source = data;
    blocks.target = (char *)data + BF_ENGINE_DEPTH * bytes;
    fill(data, reals, precision);

    for (int w = 0; w < scheduler->workers; w++) {
        bf_worker *worker = &scheduler->worker[w];
        if (worker->failed)
            continue;
        /* The results of the first run are checked, and the last run gives the timing. */
        run_alone(scheduler, w, &blocks, size);
        if (w == BF_CPU_WORKER)
            memcpy(expected, blocks.target, (size_t)bytes);
        wrong[w] = !worker->failed && !agrees(blocks.target, expected, reals, precision, allowed);
        worker->failed |= wrong[w];
        /* Warm up every slot first, since drivers allocate a buffer at its first use, and each slot
         * may have buffers of its own. Calls take the slots in turn, and a block is at least one
         * call. */
        for (int warm = BF_ENGINE_DEPTH; w != BF_CPU_WORKER && warm < slots;
             warm += BF_ENGINE_DEPTH)
            run_alone(scheduler, w, &blocks, size);
        run_alone(scheduler, w, &blocks, size);
        /* A failed device may still write a staged target, so that memory is given up. */
        if (worker->failed && !wrong[w] && blocks.staged)
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
            return bf_calibrate(scheduler, model, precision, threads, slots, allowed, wrong);
    }
    free(data);
    return BF_OK;
}
