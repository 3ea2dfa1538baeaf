/* The basis functions of the transform along one axis, as the verification needs them.
 *
 * A cosine or sine transform is the DFT of the data followed by its mirror image. So is the inverse
 * of half a spectrum. An element that lies on the mirror is its own image, and is called an edge.
 * It counts half as much as the others in the transform's sums. */
#ifndef BF_BASIS_H
#define BF_BASIS_H

#include "core/shape.h"

/* The phase p, in turns, that a bin's basis function has at a sample. That function is
 * exp(2 pi i p) for a DFT, and 2 cos(2 pi p) for a cosine or a sine transform. */
long double bf_basis_phase(const bf_shape *shape, int axis, int64_t sample, int64_t bin);

/* The coordinates of an axis's edges. Each is -1 if that end of the axis is no edge. */
typedef struct {
    int64_t first, last;
} bf_edges;

bf_edges bf_edges_of_axis(const bf_shape *shape, int axis, bool spectrum);

static inline bool bf_is_edge(bf_edges edges, int64_t coordinate)
{
    return coordinate == edges.first || coordinate == edges.last;
}

#endif
