/* OpenCL devices, behind the fixed interface. A build without OpenCL finds none. */
#ifndef BF_OPENCL_H
#define BF_OPENCL_H

#include "accel/placement.h"
#include "accel/recipe.h"
#include "bigfft_device.h"
#include "core/sizes.h"
#include "core/topology.h"

/* Every device of every platform, up to BF_MAX_DEVICES. Where there is none, the message says why.
 */
void bf_opencl_find(const bf_topology *topology, bf_device_list *list);

/* After a search that found no GPU: what to do about a driver that OpenCL overlooks, or null. */
const char *bf_opencl_remedy(void);

/* Builds the kernels for these lengths; Stockham's takes only one. The device's own length is the
 * longest, and it takes calls of up to `batch` such transforms, or fewer if its memory says so. A
 * failure leaves nothing to close. */
bf_status bf_opencl_open(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                         const bf_sizes *lengths, int64_t batch, bigfft_device *device);

/* No call may be in flight. */
void bf_opencl_close(bigfft_device *device);

#endif
