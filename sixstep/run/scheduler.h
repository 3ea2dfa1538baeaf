/* Deals the blocks of a pass to the CPU and the devices.
 *
 * static   divides them once, before the pass, by the cost model.
 * dynamic  gives the next block to whichever engine has room.
 * FAIA     starts from the same division, but redoes it after every event from the times observed.
 *          When nothing is left to deal, the CPU takes back blocks that it would finish first. */
#ifndef BF_SCHEDULER_H
#define BF_SCHEDULER_H

#include "core/engine.h"

enum { BF_CPU_WORKER = 0 };

typedef enum { BF_FAIA, BF_STATIC, BF_DYNAMIC, BF_SCHEDULES } bf_schedule;

extern const char *const bf_schedule_names[BF_SCHEDULES];

/* Seconds for each element of a block; 0 until observed. */
typedef struct {
    double host;  /* of the rank's threads: all the CPU's work, or a device's gather and commit */
    double pace;  /* between finishes, while blocks queue on a device */
    double alone; /* from submission to finish on an idle device: dispatch, transfers, arithmetic */
} bf_cost;

typedef struct {
    int64_t block, elements, transforms;
    double submitted, host_seconds;
    bool alone, wanted;
    int beside; /* for a block of the CPU's: a device that was at work meanwhile, or 0 */
} bf_assignment;

typedef struct {
    bf_engine engine;
    bf_cost cost, calibrated;
    bool failed;
    int64_t transforms; /* committed, until the caller resets it */

    bf_assignment queue[BF_ENGINE_DEPTH]; /* oldest first */
    int queued, ready;
    double last_finish;
    double hindrance; /* seconds by which it has delayed the CPU since its last commit */
} bf_worker;

typedef struct {
    double (*now)(void *context);
    void (*pause)(void *context); /* while there is nothing to do but wait */
    void *context;
} bf_clock;

typedef struct {
    bf_schedule schedule;
    double share; /* of the blocks, fixed for the devices together; negative leaves it open */
    bf_clock clock;
    int workers;
    bf_worker worker[1 + BF_MAX_DEVICES];
} bf_scheduler;

/* Computes `whole` in blocks of `slabs` slabs, or lanes if it has one slab. Its first block has the
 * number `first` among those of all ranks, so that a fixed share rounds only once. */
void bf_scheduler_run(bf_scheduler *scheduler, const bf_block *whole, int64_t slabs, int64_t first);

/* Devices may still be at work on blocks that the CPU took back. This waits until they finish or
 * fail: for all of them, or only for those so far behind that they may have stalled. */
void bf_scheduler_settle(bf_scheduler *scheduler, bool fully);

/* The model's seconds for so many blocks, with idle engines. */
double bf_scheduler_predict(const bf_scheduler *scheduler, int64_t blocks, int64_t block_elements);

#endif
