/* OpenCL devices, behind the fixed interface. A build without OpenCL finds none. */
#ifndef BF_OPENCL_H
#define BF_OPENCL_H

#include "accel/placement.h"
#include "bigfft_device.h"
#include "core/topology.h"

/* Every device of every platform, up to BF_MAX_DEVICES. Where there is none, the message says why.
 */
void bf_opencl_find(const bf_topology *topology, bf_device_list *list);

/* Builds the kernels for one length, and takes calls of up to `batch` transforms, or fewer if the
 * device's memory says so. A failure leaves nothing to close. */
bf_status bf_opencl_open(const bf_found_device *found, bf_precision precision, int64_t length,
                         int64_t batch, bigfft_device *device);

/* No call may be in flight. */
void bf_opencl_close(bigfft_device *device);

#endif
