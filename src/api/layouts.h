/* From the layouts, shares and boxes that the caller asks for to where each element lives. */
#ifndef BF_API_LAYOUTS_H
#define BF_API_LAYOUTS_H

#include "src/api/plan.h"

/* Gives the plan's problem its layouts, with the usual shares. It calls no MPI. */
bf_status bf_describe_layouts(bigfft_plan *plan);

/* Collective, once the ranks agree on the sides that have the caller's own shares or boxes. */
bf_status bf_gather_own_shares(bigfft_plan *plan);

/* `borders` has a 0 and then every rank's count. It becomes the distribution's borders, and must
 * last as long as the problem. */
bf_status bf_take_own_shares(bf_problem *problem, bf_side side, int64_t *borders);

/* `boxes` has every rank's box, and must last as long as the problem. Boxes that are whole planes
 * in the ranks' order become shares, with `borders` as above. This checks that the boxes have as
 * many elements as the array, and that the box of `rank` overlaps no other. */
bf_status bf_take_own_boxes(bf_problem *problem, bf_side side, const bf_range *boxes, int rank,
                            int64_t *borders);

/* `ghosts` has every rank's ghost cells, as a distribution keeps them, and must last as long as the
 * problem. Take the shares or the boxes first. */
void bf_take_ghost_cells(bf_problem *problem, bf_side side, const bf_range *ghosts);

#endif
