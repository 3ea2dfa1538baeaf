/* Verifies a transform without a second copy of the data.
 *
 * A few output bins, summed directly from the input, catch a wrong sign or order, which a round
 * trip would miss. A few input samples, summed back from the whole output, catch damage to any
 * element, which those bins would miss. The round trip, which transforms the output back and
 * compares it with the source, measures the error of every element. */
#ifndef BF_VERIFY_H
#define BF_VERIFY_H

#include "src/job/probe.h"

/* The relative errors that the checks found. The error of a check that was not made is negative,
 * and that of a check that met a NaN is infinite. */
typedef struct {
    double bins, samples, round_trip;
    /* The HPC Challenge benchmark's measure, for random numbers only: max |x - x'| / (u ln N),
     * where x' has made the round trip and u is 2^-53 or 2^-24. */
    double hpcc_residual;
} bf_errors;

#define BF_UNCHECKED ((bf_errors){-1, -1, -1, -1})

enum { BF_HPCC_LIMIT = 16 };

/* The ways to compute a transform, by how much rounding error they leave. */
typedef enum {
    BF_BUTTERFLIES_ONLY, /* by the CPU's kernels or by FFTW */
    BF_MORE_ROUNDINGS,   /* with the convolution of the soi algorithm, or with a device's kernels */
    BF_UP_TO_TOLERANCE   /* by matrix products, which are only as exact as the tolerance requires */
} bf_rounding;

/* The limit on the relative errors when the user gives no tolerance. */
double bf_default_error_limit(const bf_problem *problem, bf_rounding rounding,
                              const bf_probes *input, const bf_probes *output);

/* Whether a transform of an input with these probes can leave the range of its precision. */
bool bf_may_overflow(const bf_problem *problem, const bf_probes *input);

double bf_worst_error(const bf_errors *errors);

/* Checks the bins and the samples, from the probes of the transform's input and output. */
bf_errors bf_compare_probes(const bf_problem *problem, const bf_probes *input,
                            const bf_probes *output);

/* The exponent of the power of two by which an output with these probes must be multiplied, so that
 * transforming it back can neither overflow nor underflow. It is 0 for all but extreme data. */
int bf_round_trip_exponent(const bf_problem *problem, const bf_probes *output);

/* Multiplies this rank's elements by 2^exponent. */
void bf_rescale(const bf_array_view *array, int exponent);

/* Collective. Compares the result of a round trip with the source, whose probes are `input`. */
bf_status bf_compare_round_trip(const bf_array_view *returned, const bf_probes *input,
                                bf_errors *errors);

#endif
