/* Where the elements of a panel lie in the files of a plan out of core. */
#ifndef BF_FILE_REGIONS_H
#define BF_FILE_REGIONS_H

#include "sixstep/plan/out_of_core.h"

/* A box of elements with their addresses in a file and in a rank's array. Its axes are the digits
 * in the order of the file, whose strides are positive. */
typedef struct {
    int axes;
    int64_t count[BF_MAX_AXES];
    int64_t file_origin, file_stride[BF_MAX_AXES];
    int64_t array_origin, array_stride[BF_MAX_AXES];
    bool conjugated; /* the array has the conjugates of the file's elements */
    bool repeated;   /* another region has the same elements of the file */
    /* If `twiddled`, the array has the file's elements times their twiddle factors. The digits a
     * and b are then these axes, and start at these indices. */
    bool twiddled;
    int twiddle_axis[2];
    int64_t twiddle_first[2];
} bf_file_region;

typedef void bf_region_visitor(const bf_file_region *region, void *context);

/* Visits the regions that make up a rank's part of one side of a panel. `held` has the rank's box
 * of the first panel, with the addresses of its array. */
void bf_visit_file_regions(const bf_out_of_core_plan *plan, int sweep, bf_side side, int64_t panel,
                           const bf_box *held, bf_region_visitor *visit, void *context);

#endif
