/* A pass: a batch of independent DFTs of one length L, with what is fused into them.
 *
 *   target[k] = scale * sum over n < L of source[n] w_L^(s n k) w_N^(s n c)
 *
 * Here s is 1 forward and -1 inverse, and N is the pass's order. The integer c, with
 * 0 <= c < N / L, is the part of the output index that earlier passes have fixed; its factor is
 * the six-step twiddle. The batch has two axes, and addresses and c are linear in both. */
#ifndef BF_PASS_H
#define BF_PASS_H

#include "core/box.h"

#include <float.h>
#include <math.h>

typedef enum { BF_DOUBLE, BF_SINGLE, BF_PRECISIONS } bf_precision;

typedef enum { BF_SOURCE, BF_TARGET, BF_SIDES } bf_side;

typedef enum {
    BF_POINTS, /* the axis that is transformed */
    BF_LANES,  /* neighbouring DFTs, which share SIMD vectors */
    BF_BATCH,  /* the rest of the batch */
    BF_AXES
} bf_axis_name;

/* Lanes in the widest vector. Work is cut in multiples of it where it can be. */
enum { BF_LANE_GRAIN = 16 };

/* What a pass does in place of DFTs. From BF_ZERO on they are maps, which have one point and
 * adjacent lanes: x is the source, and c is the element's index. */
typedef enum {
    BF_DFT,
    BF_MOVE,    /* target[n] = source[n] */
    BF_TWIDDLE, /* the same, times the twiddle and the scale */
    /* The steps of core/segments.h. The sides that follow no axes are addressed by c. */
    BF_CONVOLVE,   /* makes the points of the rows (lanes) of the ranks (slabs) */
    BF_JOIN,       /* adds the rows (points) of the ranks (lanes) up to a segment for each slab */
    BF_DEMODULATE, /* takes the bins (lanes) of two segments a slab, and undoes the window */
    BF_ZERO,
    BF_WIDEN,     /* x, whose side has reals for elements */
    BF_NARROW,    /* Re x, likewise on the target's side */
    BF_ONE_SIDED, /* 2 x, but x at c = 0 and N / 2: a bin that stands for its mirror image too */
    BF_CHIRP,     /* scale x w_N^(s c^2) */
    BF_FILTER,    /* scale w_N^(-s m^2), where m = min(c, taps - c) is below N / 2; else 0 */
    BF_MULTIPLY,  /* x times what the target holds */
    BF_REAL_SPLIT /* the step of BF_REAL_ROWS alone; lane c stands for the bins c and N - c */
} bf_operation;

/* The DFT Z of 2 N reals, taken two at a time, gives their N + 1 bins: X[k] and X[N - k] come from
 * Z[k] and Z[N - k]. A forward pass untangles them after its DFTs; an inverse one tangles them
 * first. */
typedef enum {
    BF_COMPLEX,
    BF_REAL_ROWS, /* L = N, with adjacent points */
    /* Lane c is a column, of the bins c + k N / L. A second slab has the mirror images of the
     * first one's columns, N / L - c. Columns 0 and N / 2 L are their own, and have none. An
     * inverse has no twiddle. */
    BF_REAL_COLUMNS
} bf_dft_kind;

typedef struct {
    int64_t count;
    int64_t stride[BF_SIDES]; /* in elements */
    int64_t twiddle;          /* what a step along a batch axis adds to c */
} bf_axis;

typedef struct {
    bf_axis axis[BF_AXES];
    int64_t origin[BF_SIDES]; /* index of the first element */
    int64_t twiddle;          /* c of the first DFT */
    int64_t order;
    bf_operation operation;
    bf_dft_kind kind;
    bool inverse;
    bool streaming; /* the target is not read soon, so stores may bypass the caches */
    double scale;
    int64_t taps; /* the length of BF_FILTER's filter, or of BF_CONVOLVE's window */
} bf_pass;

/* Of a complex element. */
static inline int64_t bf_element_bytes(bf_precision precision)
{
    return precision == BF_DOUBLE ? 16 : 8;
}

static inline double bf_epsilon(bf_precision precision)
{
    return precision == BF_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
}

/* The default tolerance of a transform of so many points. */
static inline double bf_rounding_error(bf_precision precision, int64_t points)
{
    return bf_epsilon(precision) * (8 + log2((double)points));
}

static inline int64_t bf_pass_elements(const bf_pass *pass)
{
    return pass->axis[BF_POINTS].count * pass->axis[BF_LANES].count * pass->axis[BF_BATCH].count;
}

static inline bool bf_pass_is_map(const bf_pass *pass)
{
    return pass->operation >= BF_ZERO;
}

static inline bool bf_pass_is_segmental(const bf_pass *pass)
{
    return pass->operation >= BF_CONVOLVE && pass->operation <= BF_DEMODULATE;
}

/* The batch axis along which large parts are cut. */
static inline bf_axis_name bf_pass_outer_axis(const bf_pass *pass)
{
    return pass->axis[BF_BATCH].count > 1 && pass->kind != BF_REAL_COLUMNS ? BF_BATCH : BF_LANES;
}

static inline bf_side bf_spectrum_side(bool inverse)
{
    return inverse ? BF_SOURCE : BF_TARGET;
}

/* An axis as one side has it. There, column 0 of a real spectrum ends with bin N. */
static inline int64_t bf_pass_count(const bf_pass *pass, int axis, bf_side side)
{
    return pass->axis[axis].count + (axis == BF_POINTS && pass->kind == BF_REAL_COLUMNS &&
                                     !pass->twiddle && side == bf_spectrum_side(pass->inverse));
}

static inline bool bf_pass_is_twiddled(const bf_pass *pass)
{
    return pass->twiddle || pass->axis[BF_LANES].twiddle || pass->axis[BF_BATCH].twiddle;
}

/* Whether the second half of the batch holds the mirror images of the first half's columns. */
static inline bool bf_pass_is_mirrored(const bf_pass *pass)
{
    return pass->kind == BF_REAL_COLUMNS && pass->axis[BF_BATCH].count == 2;
}

/* The box that one side of a pass covers. */
static inline bf_box bf_pass_box(const bf_pass *pass, bf_side side)
{
    bf_box box = {.axes = BF_AXES, .origin = pass->origin[side], .step = 1};
    for (int a = 0; a < BF_AXES; a++)
        box.axis[a] = (bf_box_axis){{0, bf_pass_count(pass, a, side)}, pass->axis[a].stride[side]};
    return box;
}

/* The cost of each element of a pass that the CPU does in so many subpasses, relative to DFTs of
 * 256 points. Touching memory costs about as much as eight levels of butterflies. Each further
 * subpass costs six, and so does a tile of over 4096 points, which outgrows the cache. */
static inline double bf_pass_weight(const bf_pass *pass, int subpasses)
{
    if (pass->operation == BF_CONVOLVE)
        return (28 + (double)pass->taps) / 32;
    int levels = pass->operation == BF_DFT ? bf_log2(pass->axis[BF_POINTS].count) : 0;
    return (double)(8 + levels + 6 * bf_max(subpasses - 1, levels > 12)) / 16;
}

/* Arrays of this size have their tilings tuned, and may be written with streaming stores. */
static inline bool bf_outgrows_caches(int64_t elements)
{
    return elements >= bf_pow2(23);
}

/* The part of a pass within `range` of one batch axis. Blocks, chunks and tiles are such parts.
 * The mirror images of columns go with them. */
static inline bf_pass bf_pass_slice(bf_pass pass, bf_axis_name name, bf_range range)
{
    bf_axis *axis = &pass.axis[name], *mirror = &pass.axis[BF_BATCH];
    bool mirrored = name == BF_LANES && bf_pass_is_mirrored(&pass);
    for (int side = 0; side < BF_SIDES; side++) {
        pass.origin[side] += range.begin * axis->stride[side];
        if (mirrored)
            mirror->stride[side] += (axis->count - range.end - range.begin) * axis->stride[side];
    }
    axis->count = bf_length(range);
    pass.twiddle += range.begin * axis->twiddle;
    return pass;
}

#endif
