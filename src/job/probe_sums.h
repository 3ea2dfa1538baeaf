/* The sums that make up probes (probe.h). They can be taken over the elements in any order, by any
 * thread or rank, and then added. */
#ifndef BF_PROBE_SUMS_H
#define BF_PROBE_SUMS_H

#include "src/job/basis.h"
#include "src/job/probe.h"

enum { BF_PROBE_BLOCK = 128, BF_PROBE_BLOCKS = 128, BF_PROBE_WIDTH = 8 };

/* So many elements give the median magnitude of an array to within about 7%. Those and the elements
 * at the probes' points are picked out one by one. */
enum { BF_SAMPLED_MAGNITUDES = 255, BF_PICKS = BF_SAMPLED_MAGNITUDES + BF_PROBES };

typedef double bf_probe_vector __attribute__((vector_size(BF_PROBE_WIDTH * sizeof(double))));

/* Lists by axis are in the order of `axes`. */
typedef struct {
    const bf_shape *shape;
    bool spectrum;
    bf_local_axes axes;
    bf_edges edges[BF_MAX_AXES];
    int64_t transforms;
    /* What a step along an axis adds to the number of the element's transform, and to the number of
     * its point within that transform. One of the two is 0. */
    int64_t transform_stride[BF_MAX_AXES], point_stride[BF_MAX_AXES];
    int span_axis;
    int sign;      /* of the exponential along a span axis that has a cosine or sine transform */
    int64_t step;  /* between the indices of neighbours in memory */
    int64_t block; /* the elements in a full block */
    /* The other domain's points as coordinates, and this domain's as numbers. */
    int64_t frequency[BF_PROBES][BF_MAX_AXES], point[BF_PROBES];
    /* A block's real and imaginary sums are the dot products of its doubles with these factors. */
    bf_probe_vector within[2 * BF_PROBE_BLOCK / BF_PROBE_WIDTH][2 * BF_PROBES];
    long double complex
        across[BF_PROBE_BLOCKS][BF_PROBES]; /* the factors of the blocks in a span */
} bf_probe_tables;

/* A span axis with a cosine or sine transform takes two sweeps. */
typedef struct {
    int count;
    bf_probe_tables tables[2];
} bf_probe_sweeps;

/* Real and imaginary parts alternate. */
typedef struct {
    long double sum[2 * BF_PROBES], value[2 * BF_PROBES], energy;
} bf_probe_totals;

/* The sums of disjoint sets of elements add up number by number. */
enum { BF_PROBE_NUMBERS = 4 * BF_PROBES + 1 + BF_SAMPLED_MAGNITUDES };

typedef union {
    struct {
        bf_probe_totals totals;
        long double magnitude[BF_SAMPLED_MAGNITUDES];
    };
    long double number[BF_PROBE_NUMBERS];
} bf_probe_sums;

/* Unless `within_rows`, a block takes in whole subarrays of the last axes where those are short. */
void bf_prepare_probe_sweeps(bf_probe_sweeps *sweeps, const bf_array_view *array,
                             const bf_local_axes *axes, bool within_rows);

/* The elements in such a subarray. A range must start and end at a multiple of this. */
static inline int64_t bf_probe_grain(const bf_probe_sweeps *sweeps)
{
    return sweeps->tables->axes.stride[sweeps->tables->span_axis];
}

/* The elements in a full span, which is a good share for a thread. */
static inline int64_t bf_probe_span(const bf_probe_sweeps *sweeps)
{
    return BF_PROBE_BLOCKS * sweeps->tables->block;
}

/* Adds a range of local positions to the sums. */
void bf_probe_range(const bf_probe_sweeps *sweeps, const bf_array_view *array, bf_range local,
                    bf_probe_totals *sums);

void bf_add_probe_totals(bf_probe_totals *sums, const bf_probe_totals *more);

static inline void bf_add_probe_sums(bf_probe_sums *sums, const bf_probe_sums *more)
{
    for (int i = 0; i < BF_PROBE_NUMBERS; i++)
        sums->number[i] += more->number[i];
}

/* The global index of a pick, or -1 if it is not needed. It does not depend on the rank count. */
int64_t bf_picked_index(const bf_array_view *array, int pick);
void bf_take_picked(const bf_array_view *array, int pick, int64_t local, bf_probe_sums *sums);

/* `sums` are those of the whole array. */
bf_probes bf_probes_of_sums(const bf_shape *shape, bool spectrum, const bf_probe_sums *sums);

#endif
