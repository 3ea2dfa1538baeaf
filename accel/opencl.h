/* Finds OpenCL devices, and presents them through the interface of bigfft_device.h, or through that
 * of accel/pass_device.h. A build without OpenCL finds none. */
#ifndef BF_OPENCL_H
#define BF_OPENCL_H

#include "accel/pass_device.h"
#include "accel/placement.h"
#include "accel/recipe.h"
#include "bigfft_device.h"
#include "core/sizes.h"
#include "core/topology.h"

/* Lists every device of every platform, up to BF_MAX_DEVICES. If there is none, bf_message() says
 * why. */
void bf_opencl_find(const bf_topology *topology, bf_device_list *list);

/* Call this after a search has found no GPU. If a GPU driver is installed that OpenCL has not
 * loaded, it returns advice for the user, and otherwise null. */
const char *bf_opencl_remedy(void);

/* Opens a device for DFTs of one length, and builds its kernels. A call takes up to `batch`
 * transforms, or fewer if the device's memory is short. A failure leaves nothing to close. */
bf_status bf_opencl_open(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                         int64_t length, int64_t batch, bigfft_device *device);

/* Opens a device for whole passes. A matrix engine loads its matrices for these DFT lengths, and
 * takes blocks of up to so many elements. */
bf_status bf_opencl_open_for_passes(const bf_found_device *found, bf_precision precision,
                                    bf_recipe recipe, const bf_sizes *lengths, int64_t elements,
                                    bf_pass_device *device);

/* Closes a device, which must have no call in flight. */
void bf_opencl_close(bigfft_device *device);

#endif
