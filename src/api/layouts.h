/* From the layouts and shares that the caller asks for to where each element lives. */
#ifndef BF_API_LAYOUTS_H
#define BF_API_LAYOUTS_H

#include "src/api/plan.h"

/* With the usual shares, and without MPI. */
bf_status bf_describe_layouts(bigfft_plan *plan);

/* `borders` has a 0 and then every rank's count. It becomes the shares' borders, and must last as
 * long as the problem. */
bf_status bf_take_own_shares(bf_problem *problem, bf_side side, int64_t *borders);

/* Collective, once the ranks agree on the sides that have them. */
bf_status bf_gather_own_shares(bigfft_plan *plan);

#endif
