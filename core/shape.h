/* The axes of a transform: their lengths, and what is done along each. */
#ifndef BF_SHAPE_H
#define BF_SHAPE_H

#include "core/box.h"

typedef enum {
    BF_NO_TRANSFORM, /* the axis only counts the transforms of a batch */
    BF_COMPLEX_DFT,
    BF_REAL_DFT, /* N real samples have the bins 0 to N / 2; at most one axis is of this kind */
    /* The cosine and the sine transforms of types 1 to 4. */
    BF_DCT1,
    BF_DCT2,
    BF_DCT3,
    BF_DCT4,
    BF_DST1,
    BF_DST2,
    BF_DST3,
    BF_DST4,
    /* The real DFT in halfcomplex order, its inverse, and the Hartley transform. */
    BF_R2HC,
    BF_HC2R,
    BF_DHT,
    BF_AXIS_KINDS
} bf_axis_kind;

/* The lengths are those of the time domain, outermost first. */
typedef struct {
    int axes;
    int64_t length[BF_MAX_AXES];
    bf_axis_kind kind[BF_MAX_AXES];
    /* If set, the spectrum keeps only the bins that an axis of this shorter length would have. */
    int64_t modes[BF_MAX_AXES];
    bool stays_real; /* the data is real, and no axis has a DFT */
} bf_shape;

/* Whether the kind takes N reals to N reals. */
static inline bool bf_is_real_to_real(bf_axis_kind kind)
{
    return kind >= BF_DCT1;
}

static inline bool bf_is_cosine_or_sine(bf_axis_kind kind)
{
    return kind >= BF_DCT1 && kind <= BF_DST4;
}

/* The kind that an inverse transform computes: types 2 and 3 undo each other, as do the two
 * halfcomplex kinds. */
static inline bf_axis_kind bf_inverse_kind(bf_axis_kind kind)
{
    return kind + (kind == BF_DCT2 || kind == BF_DST2 || kind == BF_R2HC) -
           (kind == BF_DCT3 || kind == BF_DST3 || kind == BF_HC2R);
}

/* The factor by which a transform of this kind and its inverse multiply the data. For a cosine or
 * sine transform, it is the period of the symmetric extension. */
static inline int64_t bf_logical_length(bf_axis_kind kind, int64_t length)
{
    if (!bf_is_cosine_or_sine(kind))
        return kind == BF_NO_TRANSFORM ? 1 : length;
    return 2 * (length - (kind == BF_DCT1) + (kind == BF_DST1));
}

/* The axis whose bins are halved, or -1. */
static inline int bf_real_axis(const bf_shape *shape)
{
    int axis = shape->axes - 1;
    while (axis >= 0 && shape->kind[axis] != BF_REAL_DFT)
        axis--;
    return axis;
}

/* Whether the time domain is real. */
static inline bool bf_is_real(const bf_shape *shape)
{
    return shape->stays_real || bf_real_axis(shape) >= 0;
}

/* Whether no axis is transformed, so that the data only changes its layout. */
static inline bool bf_only_moves(const bf_shape *shape)
{
    bool moves = true;
    for (int a = 0; a < shape->axes; a++)
        moves &= shape->kind[a] == BF_NO_TRANSFORM;
    return moves;
}

/* Whether some axes are transformed, and all those have DFTs with all their bins, and only the last
 * may be halved. */
static inline bool bf_is_plain_dft(const bf_shape *shape)
{
    bool plain = !bf_only_moves(shape);
    for (int a = 0; a < shape->axes; a++)
        plain &= !shape->modes[a] && !bf_is_real_to_real(shape->kind[a]) &&
                 (shape->kind[a] != BF_REAL_DFT || a == shape->axes - 1);
    return plain;
}

/* The length of an axis in the spectrum, or in the time domain. */
static inline int64_t bf_axis_length(const bf_shape *shape, int axis, bool spectrum)
{
    int64_t length = spectrum && shape->modes[axis] ? shape->modes[axis] : shape->length[axis];
    return spectrum && shape->kind[axis] == BF_REAL_DFT ? length / 2 + 1 : length;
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

/* The factor by which a transform and its inverse multiply the data. */
static inline double bf_round_trip_factor(const bf_shape *shape)
{
    double factor = 1;
    for (int a = 0; a < shape->axes; a++)
        factor *= (double)bf_logical_length(shape->kind[a], shape->length[a]);
    return factor;
}

/* The number of transforms, which is the product of the lengths that are not transformed. */
static inline int64_t bf_transform_count(const bf_shape *shape)
{
    return bf_shape_elements(shape, false) / bf_transform_points(shape);
}

#endif
