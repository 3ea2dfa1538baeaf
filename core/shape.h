/* The axes of a transform: their lengths, and what is done along each. */
#ifndef BF_SHAPE_H
#define BF_SHAPE_H

#include "core/box.h"

typedef enum {
    BF_NO_TRANSFORM, /* the axis only counts the transforms of a batch */
    BF_COMPLEX_DFT,
    BF_REAL_DFT /* N real samples have the bins 0 to N / 2; only the last axis can be of this kind
                 */
} bf_axis_kind;

/* The lengths are those of the time domain, outermost first. */
typedef struct {
    int axes;
    int64_t length[BF_MAX_AXES];
    bf_axis_kind kind[BF_MAX_AXES];
} bf_shape;

static inline bool bf_is_real(const bf_shape *shape)
{
    return shape->kind[shape->axes - 1] == BF_REAL_DFT;
}

/* The length of an axis in the spectrum, or in the time domain. */
static inline int64_t bf_axis_length(const bf_shape *shape, int axis, bool spectrum)
{
    bool halved = spectrum && shape->kind[axis] == BF_REAL_DFT;
    return halved ? shape->length[axis] / 2 + 1 : shape->length[axis];
}

/* The elements of the whole array, in the spectrum or in the time domain. */
static inline int64_t bf_shape_elements(const bf_shape *shape, bool spectrum)
{
    int64_t elements = 1;
    for (int a = 0; a < shape->axes; a++)
        elements *= bf_axis_length(shape, a, spectrum);
    return elements;
}

/* The points of one transform, which leaves out the axes that only count a batch. */
static inline int64_t bf_transform_points(const bf_shape *shape)
{
    int64_t points = 1;
    for (int a = 0; a < shape->axes; a++)
        points *= shape->kind[a] == BF_NO_TRANSFORM ? 1 : shape->length[a];
    return points;
}

/* The number of transforms, which is the product of the lengths that are not transformed. */
static inline int64_t bf_transform_count(const bf_shape *shape)
{
    return bf_shape_elements(shape, false) / bf_transform_points(shape);
}

#endif
