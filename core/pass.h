/* A pass is a set of independent DFTs of one length L, with a twiddle factor and a scale fused into
 * them:
 *
 *   target[k] = scale * sum over n < L of source[n] w_L^(s n k) w_N^(s n c)
 *
 * Here w_N = exp(-2 pi i / N), s is 1 forward and -1 inverse, and N is the pass's `order`. The
 * integer c, with 0 <= c < N / L, is the part of the output index that earlier passes have fixed;
 * its factor is the six-step algorithm's twiddle. Two axes, the lanes and the batch, count the
 * DFTs. Addresses and c are linear in both. */
#ifndef BF_PASS_H
#define BF_PASS_H

#include "core/shape.h"

#include <float.h>
#include <math.h>

typedef enum { BF_DOUBLE, BF_SINGLE, BF_PRECISIONS } bf_precision;

typedef enum { BF_SOURCE, BF_TARGET, BF_SIDES } bf_side;

typedef enum {
    BF_POINTS, /* the axis that is transformed */
    BF_LANES,  /* counts neighbouring DFTs, which share SIMD vectors */
    BF_BATCH,  /* counts the sets of lanes */
    BF_AXES
} bf_axis_name;

/* The number of lanes in the widest SIMD vector. Where possible, a pass is cut at multiples of so
 * many lanes. */
enum { BF_LANE_GRAIN = 16 };

/* What a pass computes. The operations from BF_ZERO on are called maps. They work element by
 * element, on one point and adjacent lanes; below, x is a source element and c is its index. */
typedef enum {
    BF_DFT,
    BF_MOVE, /* target[n] = source[n] */
    /* The next three belong to the one-exchange algorithm (core/segments.h). Where the axes do not
     * describe a side, its elements are found from c. */
    /* Resamples the input with the window. The batch counts ranks, the lanes a rank's rows, and the
     * points a row's elements. */
    BF_CONVOLVE,
    /* Adds the ranks' overlapping rows up to segments. The batch counts segments, the lanes ranks,
     * and the points a rank's rows. */
    BF_JOIN,
    /* Divides the bins by the window's spectrum. The batch counts pairs of segments, and the lanes
     * a pair's bins. */
    BF_DEMODULATE,
    BF_ZERO,
    BF_WIDEN,     /* x + 0 i, from a source whose elements are reals */
    BF_NARROW,    /* Re x, into a target whose elements are reals */
    BF_ONE_SIDED, /* 2 x, since a bin also stands for its mirror image; Re x at c = 0, N / 2 */
    BF_CHIRP,     /* scale x w_N^(s c^2), the chirp of Bluestein's algorithm */
    /* Bluestein's filter: scale w_N^(-s m^2) where m = min(c, taps - c) is below N / 2, and 0
     * elsewhere. */
    BF_FILTER,
    BF_MULTIPLY, /* x times the element that the target already holds */
    /* The real split of BF_REAL_ROWS, without the DFTs. Lane c stands for the bins c and N - c. */
    BF_REAL_SPLIT
} bf_operation;

/* Real data is transformed as half as many complex numbers. The DFT Z of 2 N reals, taken two at a
 * time, gives their N + 1 bins: X[k] and X[N - k] come from Z[k] and Z[N - k]. That step is the
 * real split. A forward pass does it after its DFTs, and an inverse pass undoes it before them. */
typedef enum {
    BF_COMPLEX,
    BF_REAL_ROWS, /* each DFT is a whole transform (L = N), and its points are adjacent */
    /* Lane c is the column of the bins c + k N / L. Batch index 1 has the mirror images of the
     * columns of batch index 0, which are the columns N / L - c. Columns 0 and N / 2 L mirror
     * themselves, and need no second batch index. An inverse pass has no twiddle factor. */
    BF_REAL_COLUMNS,
    /* Whole transforms of the pass's `line_kind`, with any strides and no twiddle factor. A side
     * that has reals counts its addresses in reals. */
    BF_LINES
} bf_dft_kind;

typedef struct {
    int64_t count;
    int64_t stride[BF_SIDES]; /* in elements */
    int64_t twiddle;          /* what one step along the lanes or the batch adds to c */
} bf_axis;

typedef struct {
    bf_axis axis[BF_AXES];
    int64_t origin[BF_SIDES]; /* the index of the first element in the source and the target */
    int64_t twiddle;          /* the twiddle index c of the first DFT */
    int64_t order;
    bf_operation operation;
    bf_dft_kind kind;
    bf_axis_kind line_kind; /* that of the forward transform, for BF_LINES */
    /* If set, the spectrum has only so many points: the first ones, or for a complex DFT those that
     * bf_mode_of_bin keeps. */
    int64_t modes;
    /* If set, a point of a line is so many adjacent elements, and each has a transform of its own.
     */
    int64_t components;
    bool real; /* both sides have reals */
    /* The pass works in place, although its target has the lanes and the batch exchanged. Both have
     * `order` indices, and c is the batch index times that, plus the lane's. */
    bool swaps;
    bool inverse;
    bool streaming;     /* the target is not read soon, so stores may bypass the caches */
    bool cached_source; /* the pass before has just written it, so only the target is prefetched */
    /* The threads divide the lanes, and not the batch, into their runs of tasks. A pass then finds
     * in their level-3 cache what the pass before it left there. */
    bool lanes_outermost;
    double scale;
    int64_t taps; /* the length of BF_FILTER's filter, or of BF_CONVOLVE's window */
} bf_pass;

/* Returns the size of one complex element. */
static inline int64_t bf_element_bytes(bf_precision precision)
{
    return precision == BF_DOUBLE ? 16 : 8;
}

static inline double bf_epsilon(bf_precision precision)
{
    return precision == BF_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
}

/* Returns the relative error that rounding may cause in a transform of so many points. It is the
 * default tolerance. */
static inline double bf_rounding_error(bf_precision precision, int64_t points)
{
    return bf_epsilon(precision) * (8 + log2((double)points));
}

static inline int64_t bf_pass_components(const bf_pass *pass)
{
    return bf_max(pass->components, 1);
}

static inline int64_t bf_pass_elements(const bf_pass *pass)
{
    return bf_pass_components(pass) * pass->axis[BF_POINTS].count * pass->axis[BF_LANES].count *
           pass->axis[BF_BATCH].count;
}

static inline bool bf_pass_is_map(const bf_pass *pass)
{
    return pass->operation >= BF_ZERO;
}

static inline bool bf_pass_is_segmental(const bf_pass *pass)
{
    return pass->operation >= BF_CONVOLVE && pass->operation <= BF_DEMODULATE;
}

/* Returns the axis along which a pass is cut into large parts: the batch if it can be divided, and
 * otherwise the lanes. */
static inline bf_axis_name bf_pass_outer_axis(const bf_pass *pass)
{
    return pass->axis[BF_BATCH].count > 1 && pass->kind != BF_REAL_COLUMNS ? BF_BATCH : BF_LANES;
}

static inline bf_side bf_spectrum_side(bool inverse)
{
    return inverse ? BF_SOURCE : BF_TARGET;
}

/* Whether the elements of one side are reals. */
static inline bool bf_pass_has_reals(const bf_pass *pass, bf_side side)
{
    return pass->real ||
           (pass->line_kind == BF_REAL_DFT && side != bf_spectrum_side(pass->inverse));
}

/* The bytes of a pass's points, or of the samples of a real DFT. */
static inline int64_t bf_pass_bytes(const bf_pass *pass, bf_precision precision)
{
    bool reals = bf_pass_has_reals(pass, !bf_spectrum_side(pass->inverse));
    return bf_pass_elements(pass) * bf_element_bytes(precision) / (reals ? 2 : 1);
}

/* The place of a complex DFT's bin in a spectrum that keeps only so many of the lowest modes, or
 * -1. */
static inline int64_t bf_mode_of_bin(int64_t bin, int64_t length, int64_t modes)
{
    if (2 * bin < modes)
        return bin;
    return 2 * (length - bin) <= modes ? bin - (length - modes) : -1;
}

/* Returns the length of an axis in the source or the target. In the spectrum of real data, column 0
 * has one more point than the DFT, because it ends with bin N. */
static inline int64_t bf_pass_count(const bf_pass *pass, int axis, bf_side side)
{
    if (pass->modes && axis == BF_POINTS && side == bf_spectrum_side(pass->inverse))
        return pass->modes;
    return pass->axis[axis].count + (axis == BF_POINTS && pass->kind == BF_REAL_COLUMNS &&
                                     !pass->twiddle && side == bf_spectrum_side(pass->inverse));
}

static inline bool bf_pass_is_twiddled(const bf_pass *pass)
{
    return !pass->swaps &&
           (pass->twiddle || pass->axis[BF_LANES].twiddle || pass->axis[BF_BATCH].twiddle);
}

static inline bool bf_pass_has_real_split(const bf_pass *pass)
{
    return pass->kind == BF_REAL_ROWS || pass->kind == BF_REAL_COLUMNS ||
           pass->operation == BF_REAL_SPLIT;
}

/* Whether devices can compute the pass. */
static inline bool bf_pass_is_plain_dft(const bf_pass *pass)
{
    return pass->operation == BF_DFT && pass->kind == BF_COMPLEX && !pass->modes && !pass->swaps;
}

/* Whether the second half of the batch holds the mirror images of the first half's columns. */
static inline bool bf_pass_is_mirrored(const bf_pass *pass)
{
    return pass->kind == BF_REAL_COLUMNS && pass->axis[BF_BATCH].count == 2;
}

/* Returns the box of elements that a pass reads in its source, or writes in its target. */
static inline bf_box bf_pass_box(const bf_pass *pass, bf_side side)
{
    bf_box box = {.axes = BF_AXES, .origin = pass->origin[side], .step = 1};
    for (int a = 0; a < BF_AXES; a++)
        box.axis[a] = (bf_box_axis){{0, bf_pass_count(pass, a, side)}, pass->axis[a].stride[side]};
    return box;
}

/* Whether an array is so much larger than the caches that its passes are autotuned, and may use
 * streaming stores. */
static inline bool bf_outgrows_caches(int64_t elements)
{
    return elements >= bf_pow2(23);
}

/* Returns the part of a pass that lies within `range` on one axis. Chunks, blocks and tiles are all
 * such slices. A slice of real columns keeps the mirror images of its columns. */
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
