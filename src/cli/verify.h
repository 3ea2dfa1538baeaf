/* Verification without a second copy of the data.
 *
 * Bins summed directly from the input catch a wrong sign or order, which a round trip misses.
 * Samples summed back from the whole output catch local damage, which sampled bins miss. The
 * round trip measures every element. */
#ifndef BF_VERIFY_H
#define BF_VERIFY_H

#include "src/cli/probe.h"
#include "src/cli/source.h"

/* Relative errors. A check that was not made is negative; one that met a NaN is infinite. */
typedef struct {
    double bins, samples, round_trip;
    double hpcc_residual; /* max |x - x'| / (2^-53 ln N), for generated data */
} bf_errors;

enum { BF_HPCC_LIMIT = 16 };

/* Leaves the values sorted. */
double bf_median(double *values, int count);

/* The rounding error allowed at this length. */
double bf_default_tolerance(int64_t points);

/* The worst of the relative errors. */
double bf_worst_error(const bf_errors *errors);

/* The norm against which what comes back from the output is measured: the input's, unless the
 * output of a transform with this scale underflows. */
long double bf_recoverable_norm(const bf_probes *input, double scale);

/* From the probes of the input and the output of a transform with this scale. */
bf_errors bf_compare_probes(const bf_probes *input, const bf_probes *output, int64_t points,
                            double scale);

/* Collective. Compares what came back from the inverse with the source, whose L2 norm is `norm`. */
bf_status bf_compare_round_trip(const bf_source *source, const bf_array_view *returned,
                                long double norm, bf_errors *errors);

#endif
