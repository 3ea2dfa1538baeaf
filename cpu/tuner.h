/* How wide a tile should be, and whether its stores should bypass the caches, depends on how the
 * machine maps a pass's strides to cache sets and memory banks, which no topology tells. So the
 * first slices of each kind of pass are a search. Every choice gives the same bits. */
#ifndef BF_TUNER_H
#define BF_TUNER_H

#include "core/pass.h"

enum { BF_WIDENINGS = 4, BF_TILINGS = 2 * BF_WIDENINGS, BF_MAX_SEARCHES = 16 };

typedef struct {
    int widening; /* log2 of the width, over the one that suits the level-2 cache */
    bool streaming;
} bf_tiling;

typedef struct {
    bf_tiling tiling;
    double cost; /* seconds an element, summed over the rounds */
} bf_tiling_candidate;

/* Each round gives every candidate a trial, and keeps the faster half. */
typedef struct {
    int64_t kind[2 + BF_SIDES * BF_BATCH];
    int candidates, turn;
    bf_tiling_candidate candidate[BF_TILINGS];
    int64_t elements; /* this and the next are of the trial under way */
    double seconds;
} bf_tiling_search;

typedef struct {
    int64_t trial_elements; /* 0 turns the tuner off */
    int searches;
    bf_tiling_search search[BF_MAX_SEARCHES];
} bf_tuner;

/* The tiling for the next slice of this pass. `limit` gets the most elements in that slice. */
bf_tiling bf_tuner_choose(bf_tuner *tuner, const bf_pass *pass, int64_t *limit);

void bf_tuner_record(bf_tuner *tuner, const bf_pass *pass, int64_t elements, double seconds);

#endif
