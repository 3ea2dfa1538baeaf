/* Calibration checks and times each engine on random data, before any of the caller's data is at
 * stake. */
#ifndef BF_CALIBRATION_H
#define BF_CALIBRATION_H

#include "core/status.h"
#include "sixstep/run/scheduler.h"

/* Calibration temporarily allocates so many blocks: sources and targets that fill an engine's
 * queue, and one for the CPU's reference result. */
enum { BF_CALIBRATION_BLOCKS = 2 * BF_ENGINE_DEPTH + 1 };

/* Measures each worker's costs for blocks like `model`. A device whose results differ from the
 * CPU's, by more than both rounding and the `allowed` error, is marked as failed and flagged in
 * `wrong`. `slots` is the most calls that any device can have in flight. */
bf_status bf_calibrate(bf_scheduler *scheduler, const bf_block *model, bf_precision precision,
                       int threads, int slots, double allowed, bool *wrong);

#endif
