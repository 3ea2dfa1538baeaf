/* Probes are a few values of the transform of a distributed array, summed directly from the
 * definition. They share no arithmetic with the transform that they check.
 *
 * Each domain has BF_PROBES fixed points, which are positions along the transformed axes. Where the
 * array holds many transforms, they are added up with fixed random weights, and the probes are
 * those of the sum. Half a spectrum counts as the whole spectrum that it stands for.
 *
 * A sum or a value is divided by sqrt(2) for each cosine or sine axis on whose edge its point lies.
 * That makes those transforms orthogonal, so rounding errors have the same size at all points. */
#ifndef BF_PROBE_H
#define BF_PROBE_H

#include "src/job/view.h"

#include <complex.h>

enum { BF_PROBES = 5 };

typedef struct {
    /* The unscaled transform of x at each of the other domain's points: the forward one if x is in
     * the time domain, and the inverse one if x is a spectrum. */
    long double complex sum[BF_PROBES];
    long double complex value[BF_PROBES]; /* x[k] for each of this domain's points k */
    long double norm; /* the L2 norm of x; for half a spectrum, that of the whole */
    double median;    /* the median magnitude of an element, estimated from a sample */
} bf_probes;

/* Collective. */
bf_probes bf_probe(const bf_array_view *array);

#endif
