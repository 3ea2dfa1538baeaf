/* The tuner chooses a pass's tiling: how wide its tiles are, and whether their stores bypass the
 * caches. The best choice depends on how the machine maps the pass's strides to cache sets and
 * memory banks, which no topology tells. So the first slices of each kind of pass are a search that
 * times the candidates. Every tiling gives the same bits. */
#ifndef BF_TUNER_H
#define BF_TUNER_H

#include "core/pass.h"

enum { BF_WIDENINGS = 4, BF_TILINGS = 2 * BF_WIDENINGS, BF_MAX_SEARCHES = 16 };

typedef struct {
    int widening; /* the tile is 2^widening times as wide as suits the level-2 cache */
    bool streaming;
} bf_tiling;

typedef struct {
    bf_tiling tiling;
    double cost; /* seconds for each element, as a weighted sum over the rounds */
} bf_tiling_candidate;

/* The search for the best tiling of one kind of pass. Each round times every remaining candidate in
 * a trial, and keeps the faster half. */
typedef struct {
    int64_t kind[2 + BF_SIDES * BF_BATCH];
    int candidates, turn;
    bf_tiling_candidate candidate[BF_TILINGS];
    int64_t elements; /* the work and the time so far in the current trial */
    double seconds;
} bf_tiling_search;

typedef struct {
    int64_t trial_elements; /* the elements in the shortest trial; 0 turns the tuner off */
    int searches;
    bf_tiling_search search[BF_MAX_SEARCHES];
} bf_tuner;

/* Returns the tiling for the next slice of this pass, and sets `limit` to the most elements that
 * the slice should have. */
bf_tiling bf_tuner_choose(bf_tuner *tuner, const bf_pass *pass, int64_t *limit);

void bf_tuner_record(bf_tuner *tuner, const bf_pass *pass, int64_t elements, double seconds);

#endif
