/* The layouts that callers can ask for. Where an element lies depends on the shape, the layout and
 * the rank count, and on nothing else. Stored spectra rely on that, so these never change. */
#ifndef BF_STANDARD_LAYOUTS_H
#define BF_STANDARD_LAYOUTS_H

#include "core/layout.h"
#include "core/shape.h"

/* The usual shares of the spectrum or of the time domain: whole planes, or in 1-D, elements or
 * pairs of real samples. */
bf_distribution bf_block_distribution(const bf_shape *shape, bool spectrum, int ranks);

/* Natural order, in any distribution. */
bf_layout bf_layout_of_shape(const bf_shape *shape, bool spectrum, bf_distribution distribution);

/* For one axis. */
bf_layout bf_cyclic_layout(const bf_shape *shape, bool spectrum, int ranks);

/* For one axis too. A complex DFT has the outer digits of its split exchanged. Any other transform
 * has no such order, and keeps the natural one. */
bf_layout bf_transposed_layout_of_shape(const bf_shape *shape, bool spectrum, int ranks);

/* A grid of ranks, and the axes that it may divide, which are all but one for fields. */
typedef struct {
    int ranks, columns;
    int first_axis, axes;
} bf_grid;

/* Boxes that divide the grid's first two axes. If they are `transposed`, they divide its second and
 * third, and have the first two exchanged in memory. One column gives the block and the transposed
 * layout. */
bf_layout bf_pencil_layout(const bf_shape *shape, bool spectrum, bool transposed, bf_grid grid);

/* Boxes that are the same as contiguous shares become those. */
bf_layout bf_simplified_layout(bf_layout layout);

#endif
