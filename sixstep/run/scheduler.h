/* The scheduler assigns the blocks of a pass to the CPU and the devices, by one of three schedules:
 *
 * static   divides the blocks once, before the pass, by the cost model.
 * dynamic  gives the next block to whichever engine has room.
 * FAIA     starts from the static division, but redoes it after every event from the times
 *          observed. When all blocks are assigned, the CPU takes back those that it would
 *          finish sooner than their device, unless they are staged. */
#ifndef BF_SCHEDULER_H
#define BF_SCHEDULER_H

#include "core/engine.h"

enum { BF_CPU_WORKER = 0 };

typedef enum { BF_FAIA, BF_STATIC, BF_DYNAMIC, BF_SCHEDULES } bf_schedule;

extern const char *const bf_schedule_names[BF_SCHEDULES];

/* An engine's measured costs, in seconds for each element of a block. They are 0 until observed. */
typedef struct {
    /* The time of the rank's threads: all of the CPU's work, or the gather and the commit of a
     * device's block. */
    double host;
    double pace;  /* the time from one finished block to the next, while a device has a queue */
    double alone; /* the time from submission to finish on an idle device, transfers included */
} bf_block_cost;

/* A number of DFTs, and their work: their elements times log2 of their length. */
typedef struct {
    int64_t transforms;
    double work;
} bf_dft_count;

static inline bf_dft_count bf_dfts_of(const bf_pass *pass)
{
    int64_t length = pass->axis[BF_POINTS].count, elements = bf_pass_elements(pass);
    return (bf_dft_count){elements / length, (double)elements * log2((double)length)};
}

static inline void bf_add_dfts(bf_dft_count *sum, bf_dft_count more)
{
    sum->transforms += more.transforms;
    sum->work += more.work;
}

typedef struct {
    int64_t block, elements;
    bf_dft_count dfts;
    double submitted, host_seconds;
    bool alone, wanted;
    int beside; /* for a CPU block, the worker number of a device that ran meanwhile, or 0 */
} bf_assignment;

typedef struct {
    bf_engine engine;
    bf_block_cost cost, calibrated;
    bool failed;
    bf_dft_count done; /* what it has committed since the caller last reset this */

    bf_assignment queue[BF_ENGINE_DEPTH]; /* the blocks in flight, oldest first */
    int queued, ready;
    double last_finish;
    int64_t idle_passes; /* the staged passes in which the forecast gave this device nothing */
    /* The seconds by which this device has slowed the CPU since its last commit. */
    double hindrance;
} bf_worker;

typedef struct {
    double (*now)(void *context);
    void (*pause)(void *context); /* called while the scheduler can only wait */
    void *context;
} bf_clock;

typedef struct {
    bf_schedule schedule;
    double share; /* the fraction of the blocks that the devices get; negative if not fixed */
    bf_clock clock;
    int workers;
    bf_worker worker[1 + BF_MAX_DEVICES];
} bf_scheduler;

/* How a pass is cut into blocks. A fixed share divides one axis, of which the devices get the first
 * part. The pass starts at index `first` of that axis among those of all ranks and chunks, so that
 * the share is rounded only once. */
typedef struct {
    bf_block_size size;
    bf_axis_name axis;
    int64_t first;
} bf_blocking;

void bf_scheduler_run(bf_scheduler *scheduler, const bf_block *whole, bf_blocking blocking);

/* Devices may still be at work on blocks that the CPU took back. This waits until they finish or
 * fail. With `fully` it waits for all devices, and otherwise only for those so far behind that they
 * may have stalled. */
void bf_scheduler_settle(bf_scheduler *scheduler, bool fully);

#endif
