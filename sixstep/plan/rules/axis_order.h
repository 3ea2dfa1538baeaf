/* The order in which the axes of a multidimensional transform are transformed, and the boxes that
 * the owners have meanwhile. Wherever the boxes change, there is an exchange. */
#ifndef BF_AXIS_ORDER_H
#define BF_AXIS_ORDER_H

#include "sixstep/plan/plan.h"

typedef struct {
    int passes;
    int axis[BF_MAX_AXES];
    bf_distribution boxes[BF_MAX_AXES]; /* they have that axis whole */
} bf_axis_order;

/* The two ends are distributions in boxes. */
bf_axis_order bf_order_axes(const bf_plan *plan, const bf_distribution *source,
                            const bf_distribution *target);

#endif
