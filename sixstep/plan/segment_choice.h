/* Chooses the window and the number of segments for the transform with one exchange, which users
 * know as "soi". See core/segments.h. */
#ifndef BF_SEGMENT_CHOICE_H
#define BF_SEGMENT_CHOICE_H

#include "sixstep/plan/planner.h"

/* Null if the problem suits that transform, and otherwise a sentence on what it lacks. */
const char *bf_soi_obstacle(const bf_problem *problem);

/* The next two are for a problem that suits it. The segments have the cheapest window that meets
 * the tolerance, and a length that is a multiple of the device's, if that is not 0. */
bf_segments bf_soi_segments(const bf_problem *problem, int64_t device_length);
bf_device_room bf_soi_device_room(const bf_problem *problem);

#endif
