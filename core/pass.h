/* A pass: a batch of independent DFTs of one length L, with what is fused into them.
 *
 *   target[k] = scale * sum over n < L of source[n] w_L^(s n k) w_N^(s n c)
 *
 * Here s is 1 forward and -1 inverse, and N is the order of the plan's roots. The integer c, with
 * 0 <= c < N / L, is the part of the output index that earlier passes have fixed; its factor is
 * the six-step twiddle. The batch has two axes, and addresses and c are linear in both. */
#ifndef BF_PASS_H
#define BF_PASS_H

#include "core/arith.h"

typedef enum { BF_DOUBLE, BF_SINGLE, BF_PRECISIONS } bf_precision;

typedef enum { BF_SOURCE, BF_TARGET, BF_SIDES } bf_side;

typedef enum {
    BF_POINTS, /* the axis that is transformed */
    BF_LANES,  /* neighbouring DFTs, which share SIMD vectors */
    BF_SLABS,  /* the rest of the batch */
    BF_AXES
} bf_axis_name;

/* Lanes in the widest vector. Work is cut in multiples of it where it can be. */
enum { BF_LANE_GRAIN = 16 };

typedef struct {
    int64_t count;
    int64_t stride[BF_SIDES]; /* in complex elements */
    int64_t twiddle;          /* what a step along a batch axis adds to c */
} bf_axis;

typedef struct {
    bf_axis axis[BF_AXES];
    int64_t origin[BF_SIDES]; /* index of the first element */
    int64_t twiddle;          /* c of the first DFT */
    bool inverse;
    bool streaming; /* the target is not read soon, so stores may bypass the caches */
    bool moves;     /* no DFT, twiddle or scale: target[n] = source[n] */
    double scale;
    int64_t fold; /* if set, source point n = h L / fold + l lies in place l fold + h */
} bf_pass;

static inline int64_t bf_element_bytes(bf_precision precision)
{
    return precision == BF_DOUBLE ? 16 : 8;
}

static inline int64_t bf_pass_elements(const bf_pass *pass)
{
    return pass->axis[BF_POINTS].count * pass->axis[BF_LANES].count * pass->axis[BF_SLABS].count;
}

/* Its cost an element, beside that of DFTs of 256 points. Touching memory costs about as much as
 * eight levels of butterflies. */
static inline double bf_pass_weight(const bf_pass *pass)
{
    return (8 + bf_log2(pass->axis[BF_POINTS].count)) / 16.0;
}

/* How far apart the source points 0 and n lie, for n a power of two. */
static inline int64_t bf_pass_source_step(const bf_pass *pass, int64_t n)
{
    const bf_axis *points = &pass->axis[BF_POINTS];
    int64_t fold = bf_max(pass->fold, 1), low = points->count / fold;
    return points->stride[BF_SOURCE] * (n < low ? n * fold : n / low);
}

/* The part of a pass within `range` of one batch axis. Blocks, chunks and tiles are such parts. */
static inline bf_pass bf_pass_slice(bf_pass pass, bf_axis_name name, bf_range range)
{
    bf_axis *axis = &pass.axis[name];
    axis->count = bf_length(range);
    pass.twiddle += range.begin * axis->twiddle;
    for (int side = 0; side < BF_SIDES; side++)
        pass.origin[side] += range.begin * axis->stride[side];
    return pass;
}

#endif
