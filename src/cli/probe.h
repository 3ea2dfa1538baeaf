/* A few values of the DFT of a distributed array, summed directly from their definition. They
 * share no arithmetic with the transform that they check. */
#ifndef BF_PROBE_H
#define BF_PROBE_H

#include "src/cli/view.h"

#include <complex.h>

enum { BF_PROBES = 5 };

/* The probes k are a few elements of each domain. In a batch they are columns, and the rows are
 * added up with fixed random weights. Half a spectrum counts as the whole that it stands for. */
typedef struct {
    long double complex
        sum[BF_PROBES]; /* of x[n] exp(sign 2 pi i n k / N), at the other domain's k */
    long double complex value[BF_PROBES]; /* x[k] at this domain's */
    long double norm;                     /* L2 */
    double median;                        /* magnitude of an element, estimated from a sample */
} bf_probes;

/* Collective. The sign is -1 in the time domain, and 1 in the spectrum. */
bf_probes bf_probe(const bf_array_view *array);

#endif
