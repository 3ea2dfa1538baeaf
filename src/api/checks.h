/* Checks of the caller's arguments, on one rank. */
#ifndef BF_CHECKS_H
#define BF_CHECKS_H

#include "sixstep/run/device_selection.h"
#include "src/api/options.h"

bf_status bf_check_communicator(MPI_Comm comm);
bf_status bf_check_options(const bigfft_options *options);

/* Also makes the shape. A batch is its first axis. */
bf_status bf_check_shape(int dimensions, const int64_t *lengths, const bigfft_options *options,
                         bf_shape *shape);

/* For one transform of so many points. */
bf_status bf_check_tolerance(double tolerance, bf_precision precision, int64_t points);

/* The request points into the options. */
bf_status bf_check_accel(const bigfft_options *options, bf_accel_request *request);

#endif
