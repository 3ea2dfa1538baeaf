/* Stands in for the functions of accel/opencl.h in a build without OpenCL. */
#include "accel/opencl.h"

static bf_status refuse(void)
{
    return bf_fail(BF_UNSUPPORTED, "this build of bigfft has no OpenCL");
}

void bf_opencl_find(const bf_topology *topology, bf_device_list *list)
{
    (void)topology;
    list->count = 0;
    refuse();
}

const char *bf_opencl_remedy(void)
{
    return NULL;
}

bf_status bf_opencl_open(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                         int64_t length, int64_t batch, bigfft_device *device)
{
    (void)found, (void)precision, (void)recipe, (void)length, (void)batch, (void)device;
    return refuse();
}

bf_status bf_opencl_open_for_passes(const bf_found_device *found, bf_precision precision,
                                    bf_recipe recipe, const bf_sizes *lengths, int64_t elements,
                                    bf_pass_device *device)
{
    (void)found, (void)precision, (void)recipe, (void)lengths, (void)elements, (void)device;
    return refuse();
}

void bf_opencl_close(bigfft_device *device)
{
    (void)device;
}
