/* From the layouts and shares that the caller asks for to where each element lives. */
#ifndef BF_API_LAYOUTS_H
#define BF_API_LAYOUTS_H

#include "src/api/plan.h"

/* With the usual shares, and without MPI. */
bf_status bf_describe_layouts(bigfft_plan *plan);

/* Collective, once the ranks agree on the sides that have them. */
bf_status bf_gather_own_shares(bigfft_plan *plan);

#endif
