/* The stages of a batch or a 2-D transform. A rank holds whole rows. */
#ifndef BF_MULTIDIMENSIONAL_H
#define BF_MULTIDIMENSIONAL_H

#include "sixstep/plan/plan.h"

void bf_add_grid(bf_plan *plan, bf_place source, bf_place target);

bf_device_room bf_grid_device_room(const bf_shape *shape);

#endif
