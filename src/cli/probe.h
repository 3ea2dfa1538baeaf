/* A few values of the DFT of a distributed array, summed directly from their definition. They
 * share no arithmetic with the transform that they check. */
#ifndef BF_PROBE_H
#define BF_PROBE_H

#include "src/cli/view.h"

#include <complex.h>

enum { BF_PROBES = 5 };

typedef struct {
    long double complex sum[BF_PROBES];   /* of x[n] exp(sign 2 pi i n k / N), at the probes k */
    long double complex value[BF_PROBES]; /* x[k] at the same indices */
    long double norm;                     /* L2 */
} bf_probes;

/* Collective. */
bf_probes bf_probe(const bf_array_view *array, int sign);

#endif
