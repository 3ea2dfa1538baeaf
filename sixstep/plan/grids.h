/* Distributions in boxes that a grid of owners defines, and comparisons between any two
 * distributions in boxes. */
#ifndef BF_GRIDS_H
#define BF_GRIDS_H

#include "core/layout.h"

/* A tensor in row-major order, on a grid of `owners / columns` x `columns` owners. The rows divide
 * the first of two axes, and the columns the second, which is ignored if there is one column. */
bf_distribution bf_grid_boxes(int axes, const int64_t *length, int owners, int columns,
                              const int divided[2]);

/* A layout's distribution as boxes. A contiguous one must be divided along its first digit. */
bf_distribution bf_boxes_of_layout(const bf_layout *layout);

/* The same boxes without padding and ghost cells, after axes that they have whole have changed
 * their lengths. */
bf_distribution bf_dense_boxes(bf_distribution boxes, const int64_t *length);

/* The most indices of an axis that any owner has. */
int64_t bf_longest_range(const bf_distribution *boxes, int axis);

/* Whether each owner has the same indices of an axis in both, or the whole axis in both. The second
 * function asks that of every axis. */
bool bf_same_ranges(const bf_distribution *one, const bf_distribution *other, int axis);
bool bf_same_boxes(const bf_distribution *one, const bf_distribution *other);

/* The columns of the pencil layout's usual grid, for a spectrum whose first three axes have these
 * lengths. Stored spectra rely on it, so it never changes. */
int bf_usual_grid_columns(const int64_t length[3], int ranks);

#endif
