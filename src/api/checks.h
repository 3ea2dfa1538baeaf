/* Checks of the caller's arguments, which each rank makes without communication. */
#ifndef BF_CHECKS_H
#define BF_CHECKS_H

#include "sixstep/run/device_selection.h"
#include "src/api/options.h"

bf_status bf_check_communicator(MPI_Comm comm);
bf_status bf_check_options(const bigfft_options *options);

/* Checks the lengths and the axes, and builds the shape from them. A batch becomes the shape's
 * first axis. */
bf_status bf_check_shape(int dimensions, const int64_t *lengths, const bigfft_options *options,
                         bf_shape *shape);

/* Refuses a tolerance that no transform of so many points can meet in this precision. */
bf_status bf_check_tolerance(double tolerance, bf_precision precision, int64_t points);

/* Checks the accelerator options, and builds the request from them. The request points into the
 * options, which must outlast it. */
bf_status bf_check_accel(const bigfft_options *options, bf_accel_request *request);

#endif
