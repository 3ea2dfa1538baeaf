/* The engines that share one rank's part of a pass: its threads, and its devices behind their
 * adapters. */
#ifndef BF_CREW_H
#define BF_CREW_H

#include "accel/adapter.h"
#include "cpu/engine.h"
#include "cpu/nested.h"
#include "sixstep/algorithm.h"

typedef struct {
    bf_adapter adapter;
    bool owned, mourned; /* opened by us; its failure has been reported */
} bf_member;

typedef struct {
    const bf_problem *problem;
    const bf_recruits *recruits;
    bf_device_use use;

    int64_t block_elements;  /* the most in a block that is offered */
    int64_t buffer_elements; /* what the CPU needs */
    bf_sizes lengths;        /* that matrix engines get, where they have every pass */
    int64_t depth;           /* the most terms that their products sum, over all passes of a plan */
    int64_t dealt;           /* blocks of such passes, in this execution */

    bf_cpu *cpu;
    bf_nested nested, direct; /* for long DFTs, and for others */
    int members;
    bf_member member[BF_MAX_DEVICES]; /* worker 1 + i of the scheduler */
    bf_scheduler scheduler;

    bf_poll poll; /* of the pass under way */
    const void *target;
} bf_crew;

/* Makes room, in the CPU too, for this rank's part in a plan. Set `problem` and `recruits` first.
 */
void bf_crew_expect(bf_crew *crew, bf_cpu_config *config, const bf_plan *plan);
int64_t bf_crew_bytes(const bf_crew *crew);

/* Opens, checks and times the devices, on blocks like those of `portion`, which is null if no
 * pass is offered. Those that fail are reported and left out. Release the crew after a failure too.
 */
bf_status bf_crew_init(bf_crew *crew, bf_cpu *cpu, const bf_pass *portion);
void bf_crew_dismiss_devices(bf_crew *crew);
void bf_crew_release(bf_crew *crew);

/* Whether this rank has a sound device; and whether a plan with it should beat one without. */
bool bf_crew_has_devices(const bf_crew *crew);
bool bf_crew_helps(const bf_crew *crew, const bf_pass *portion);

/* For a stage that is long or offered. `first` is the number of the block's first DFT among those
 * of all ranks. */
void bf_crew_run(bf_crew *crew, const bf_stage *stage, const bf_block *block, int64_t first,
                 bf_poll poll);

/* Around an execution. The second reports the devices that have failed. */
void bf_crew_begin(bf_crew *crew);
void bf_crew_end(bf_crew *crew);

#endif
