/* The segment-of-interest plan: natural order with one exchange. See core/segments.h. */
#ifndef BF_SOI_H
#define BF_SOI_H

#include "sixstep/plan/stages.h"

/* Null if the request suits it, and else a sentence on what the request lacks. */
const char *bf_soi_obstacle(const bf_plan_request *request, double tolerance);

/* The next two are for a request that suits it. The geometry has the cheapest window that meets
 * the tolerance, and segments that the request's device length divides. */
bf_segments bf_soi_segments(const bf_plan_request *request, double tolerance);
bf_device_room bf_soi_device_room(const bf_plan_request *request, double tolerance);

/* For the segments of the plan's request. */
void bf_add_soi(bf_plan *plan, bf_place source, bf_place target);

#endif
