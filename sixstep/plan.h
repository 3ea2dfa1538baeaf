/* A plan is data, computed from sizes alone: no MPI, no arrays, the same on every rank.
 *
 * Its steps are passes and exchanges. A stage is one pass with the exchanges that feed and drain
 * it; the executor overlaps them, chunk by chunk. Passes address the whole distributed array. */
#ifndef BF_PLAN_H
#define BF_PLAN_H

#include "core/pass.h"
#include "core/shares.h"

#include <stdio.h>

enum { BF_MAX_STAGES = 3 };

/* All that a plan depends on. The ranks agree on every field. */
typedef struct {
    int64_t points;
    int ranks;
    bool shared; /* every rank maps the whole arrays */
    bf_precision precision;
    bool inverse, in_place;
    double scale;
    int64_t chunk_bytes;   /* what a rank should compute between two exchanges */
    int64_t device_length; /* if set, one pass has DFTs at least so long; N / P at most */
} bf_plan_request;

/* Where one side of a pass lies. */
typedef struct {
    bf_side array;  /* the input or the output */
    int64_t unit;   /* of its bf_shares */
    bool exchanged; /* the pass works on a panel, fetched before or delivered after */
} bf_place;

typedef struct {
    const char *name;
    bf_pass pass;
    bf_place place[BF_SIDES];
    bool offered;         /* to the devices, in blocks of slabs */
    bf_axis_name dealt;   /* the axis that the ranks divide */
    bf_axis_name chunked; /* the axis along which each cuts its portion into chunks */
    int64_t chunk;        /* indices of that axis in a chunk */
    int64_t chunks;       /* the same on every rank; the last ones may be empty */
} bf_stage;

typedef struct {
    bf_plan_request request;
    int stages;
    bf_stage stage[BF_MAX_STAGES];
} bf_plan;

/* What one rank needs beside its arrays, in elements. */
typedef struct {
    int slots; /* of the ring, each a panel and a bounce buffer */
    int64_t panel, bounce, overhang;
} bf_plan_buffers;

/* A chunk size for ranks that each keep `cache_bytes` busy. */
int64_t bf_plan_chunk_bytes(int64_t array_bytes, int ranks, int64_t cache_bytes);

bf_plan bf_plan_make(const bf_plan_request *request);

/* Among how many memories the arrays are divided. */
static inline int bf_plan_holders(const bf_plan_request *request)
{
    return request->shared ? 1 : request->ranks;
}

static inline int bf_plan_holder_of(const bf_plan *plan, int rank)
{
    return plan->request.shared ? 0 : rank;
}

bf_shares bf_plan_shares(const bf_plan *plan, const bf_place *place);

/* The stage that is offered to the devices, or null. */
const bf_stage *bf_plan_offer(const bf_plan *plan);

/* The part of a stage's pass that one rank computes in one chunk. */
bf_pass bf_plan_chunk(const bf_plan *plan, const bf_stage *stage, int rank, int64_t chunk);

/* How many chunks of a stage are under way at once. */
int bf_plan_slots(const bf_plan *plan, const bf_stage *stage);

/* Enough for any of `count` plans. */
bf_plan_buffers bf_plan_buffers_of(const bf_plan *plans, int count, int rank);
int64_t bf_plan_max_length(const bf_plan *plans, int count); /* of DFTs done as tiles */
int bf_plan_exchanges(const bf_plan *plan);
void bf_plan_print(const bf_plan *plan, FILE *stream);

#endif
