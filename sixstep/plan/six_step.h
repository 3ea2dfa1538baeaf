/* The stages of one complex DFT that is spread over all ranks. */
#ifndef BF_SIX_STEP_H
#define BF_SIX_STEP_H

#include "sixstep/plan/split.h"
#include "sixstep/plan/stages.h"

typedef struct {
    int64_t points;           /* they have a split */
    bf_place side[BF_SIDES];  /* one array, or two that do not overlap */
    bf_split shown[BF_SIDES]; /* by a side in the transposed layout */
    bool inverse;
    bool untangles; /* the points are pairs of reals, and the spectrum has a bin more */
    double scale;
    bf_array_name spare; /* this array and the next are free */
} bf_series;

/* With devices, an inverse cannot untangle. */
void bf_add_series(bf_plan *plan, const bf_series *series);

#endif
