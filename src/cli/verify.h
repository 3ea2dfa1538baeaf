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

/* How much rounding error a transform leaves, by the way in which it was computed. */
typedef enum {
    BF_BUTTERFLIES_ONLY, /* by the CPU's kernels or by FFTW */
    BF_MORE_ROUNDINGS,   /* with the convolution of soi, or with a device's kernels */
    BF_SPENDS_TOLERANCE  /* by matrix products, which may have all the error that is tolerated */
} bf_rounding;

/* The limit on the relative errors when the user gives no tolerance. */
double bf_default_error_limit(const bf_task *task, bf_rounding rounding, const bf_probes *input,
                              const bf_probes *output);

/* NumPy's: 1 / N for an inverse. */
double bf_scale_of(const bf_task *task, bool inverse);

/* Whether a transform of an input with these probes can leave the range of its precision. */
bool bf_may_overflow(const bf_task *task, const bf_probes *input);

/* The worst of the relative errors. */
double bf_worst_error(const bf_errors *errors);

/* From the probes of the transform's input and output. */
bf_errors bf_compare_probes(const bf_task *task, const bf_probes *input, const bf_probes *output);

/* The exponent of the power of two by which an output with these probes must be multiplied, so that
 * the way back can neither overflow nor underflow. It is 0 for all but extreme data. */
int bf_exponent_for_way_back(const bf_task *task, const bf_probes *output);

/* Multiplies this rank's elements by 2^exponent. */
void bf_rescale(const bf_array_view *array, int exponent);

/* Collective. Compares what came back from the way back with the source, which has these probes. */
bf_status bf_compare_round_trip(const bf_source *source, const bf_array_view *returned,
                                const bf_probes *input, bf_errors *errors);

#endif
