/* Before any of the caller's data is at stake, each engine is checked and timed on noise. */
#ifndef BF_CALIBRATION_H
#define BF_CALIBRATION_H

#include "core/status.h"
#include "sixstep/run/scheduler.h"

/* The memory that it takes for a while: a queue's worth of blocks, and the CPU's answer. */
enum { BF_CALIBRATION_BLOCKS = BF_ENGINE_DEPTH + 1 };

/* Gives each worker its costs for blocks like this one. A device that disagrees with the CPU, by
 * more than rounding or the error that is `allowed`, is marked as failed, and in `wrong`. No device
 * has more than `slots` calls in flight. */
bf_status bf_calibrate(bf_scheduler *scheduler, const bf_block *model, bf_precision precision,
                       int threads, int slots, double allowed, bool *wrong);

#endif
