/* A plan is data, computed from sizes alone: no MPI, no arrays, the same on every rank.
 *
 * Its steps are passes and exchanges. A stage is one pass with the exchanges that feed and drain
 * it; the executor overlaps them, chunk by chunk. Passes address the whole distributed array. */
#ifndef BF_PLAN_H
#define BF_PLAN_H

#include "core/layout.h"
#include "core/pass.h"
#include "core/segments.h"
#include "sixstep/plan/limits.h"

#include <stdio.h>

enum { BF_MAX_STAGES = 16 };

/* All that a plan depends on. The ranks agree on every field. */
typedef struct {
    bf_shape shape;
    int ranks;
    int group; /* so many consecutive ranks map their arrays together; 1 unless blocks are equal */
    bf_layout layout[BF_SIDES];
    bf_precision precision;
    bool inverse, in_place;
    double scale;
    int64_t chunk_bytes;   /* what a rank should compute between two exchanges */
    int64_t device_length; /* if set, a pass has DFTs whose length it divides */
    bool offers_all;       /* or else every pass of DFTs is offered, and none untangles */
    bf_segments segments;  /* if there are any, the plan has one exchange */
    bf_limits limits;
} bf_plan_request;

/* The caller's, and then our own. A plan that works in place names no input. */
typedef enum {
    BF_INPUT,
    BF_OUTPUT,
    BF_CHUNK,       /* a rank's own, which every chunk of a chain passes through */
    BF_FILTER_BINS, /* kept from the prelude */
    BF_WORK,        /* the first of three */
    BF_ARRAYS = BF_WORK + 3
} bf_array_name;

/* A pass works where the data lies, or on a panel that is fetched before or delivered after. */
typedef enum {
    BF_DIRECT,
    BF_NEIGHBOURS, /* little travels: rows that straddle two holders, or a single column */
    BF_AHEAD,      /* half of an all-to-all, which a later stage completes */
    BF_ALL_TO_ALL
} bf_route;

/* Where one side of a pass lies. */
typedef struct {
    bf_array_name array;
    bf_shares shares;
    bf_route route;
} bf_place;

/* How the ranks divide one axis of a pass. */
typedef enum {
    BF_IN_RUNS,
    BF_BY_ROWS, /* each holder's rows, in runs among its group */
    BF_IN_TURN  /* index i to rank i mod P. A direct side has the strides of a rank's own array */
} bf_dealing;

typedef struct {
    const char *name;
    bf_pass pass;
    bf_place place[BF_SIDES];
    bool is_long; /* its DFTs are not tiles: engines take them in blocks of slabs */
    bool offered; /* devices are among its engines */

    bf_axis_name dealt;
    bf_dealing dealing;
    bf_shares rows; /* for BF_BY_ROWS */

    /* A rank cuts its portion into waves along the lanes, and those into chunks. All ranks have
     * as many; the last ones of a wave may be empty. */
    bf_axis_name chunked;
    int64_t chunk;  /* indices of that axis in a chunk */
    int64_t chunks; /* of all waves */
    int64_t waves;
    bool trails; /* it runs beside the stage before it, one wave behind */
    /* It takes each chunk straight from the stage before it, which is cut alike. Only the first of
     * a chain fetches, and only the last delivers. */
    bool chained;
} bf_stage;

typedef struct {
    bf_plan_request request;
    int stages;
    bf_stage stage[BF_MAX_STAGES];
} bf_plan;

/* What one rank needs beside its arrays, in elements. */
typedef struct {
    int slots; /* of the ring, each with the next three */
    int64_t panel, bounce;
    int64_t second_panel; /* to sort a cyclic one in, or for a pass that turns it */
    int64_t overhang;
    int64_t array[BF_ARRAYS]; /* of our own; where a group maps one, the rank's part */
} bf_plan_buffers;

/* A chunk size for ranks that each keep `cache_bytes` busy. */
int64_t bf_plan_chunk_bytes(int64_t share_bytes, int holders, int64_t cache_bytes);

/* The powers of two that a device's length may be, at most; and should be, if it is free. */
typedef struct {
    int64_t longest, usual;
} bf_device_room;

/* Needs the shape, the direction, the layouts and the ranks. */
bf_device_room bf_plan_device_room(const bf_plan_request *request);

bf_plan bf_plan_make(const bf_plan_request *request);

/* What must run once before that plan does. It has no stages unless there is a filter to make. */
bf_plan bf_plan_make_prelude(const bf_plan_request *request);

static inline int bf_plan_holders(const bf_plan_request *request)
{
    return request->ranks / request->group;
}

/* The first stage that is offered to the devices, or null. */
const bf_stage *bf_plan_offer(const bf_plan *plan);

/* A rank's indices of the dealt axis. Those dealt in turn are counted rank by rank. */
bf_range bf_plan_dealt(const bf_plan *plan, const bf_stage *stage, int rank);

/* The part of a stage's pass that one rank computes in all, and in one chunk. */
bf_pass bf_plan_portion(const bf_plan *plan, const bf_stage *stage, int rank);
bf_pass bf_plan_chunk(const bf_plan *plan, const bf_stage *stage, int rank, int64_t chunk);

/* Whether the pass reads one panel and writes another, since it swaps two of their axes. */
bool bf_plan_turns_panel(const bf_stage *stage);

/* The last stage of its chain, which may be the stage itself. */
const bf_stage *bf_plan_tail(const bf_plan *plan, const bf_stage *stage);

/* How many chunks of a stage are under way at once. */
int bf_plan_slots(const bf_plan *plan, const bf_stage *stage);

/* Enough for any of `count` plans. */
bf_plan_buffers bf_plan_buffers_of(const bf_plan *plans, int count, int rank);
int bf_plan_exchanges(const bf_plan *plan);
void bf_plan_print(const bf_plan *plan, FILE *stream);

#endif
