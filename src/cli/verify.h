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
    double hpcc_residual; /* max |x - x'| / (u ln N), for generated data; u is 2^-53 or 2^-24 */
} bf_errors;

enum { BF_HPCC_LIMIT = 16 };

/* The rounding error allowed at its length and precision. */
double bf_default_tolerance(const bf_task *task);

/* NumPy's: 1 / N for an inverse. */
double bf_scale_of(const bf_task *task, bool inverse);

/* Whether a transform of an input with these probes can leave the range of its precision. */
bool bf_may_overflow(const bf_task *task, const bf_probes *input);

/* The worst of the relative errors. */
double bf_worst_error(const bf_errors *errors);

/* From the probes of the transform's input and output. */
bf_errors bf_compare_probes(const bf_task *task, const bf_probes *input, const bf_probes *output);

/* Collective. Compares what came back from the way back with the source, which has these probes. */
bf_status bf_compare_round_trip(const bf_source *source, const bf_array_view *returned,
                                const bf_probes *input, bf_errors *errors);

#endif
