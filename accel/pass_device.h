/* The interface of a programmable device, which computes whole passes on buffers in its own memory.
 * A port to CUDA or HIP has to supply only this; accel/opencl_device.c is the one for OpenCL.
 *
 * Each slot has two buffers. Calls in different slots may overlap. */
#ifndef BF_PASS_DEVICE_H
#define BF_PASS_DEVICE_H

#include "bigfft_device.h"
#include "core/device_passes.h"

/* A call does any of three things, in this order: it uploads the staging memory to buffer 0, runs
 * passes, and downloads from a buffer to the staging memory. */
typedef struct {
    void *staging;
    bf_range elements; /* the part of the buffer that is uploaded or downloaded */
    bool uploads, downloads;
    int passes;
    const bf_device_pass *pass;
    int result; /* the buffer that is downloaded */
} bf_pass_call;

typedef struct {
    /* It has the name, the context, the slots and the functions but `submit`, and no length. It has
     * at least BF_ENGINE_DEPTH slots. */
    bigfft_device common;
    bf_longest_dfts longest;
    bool in_host_memory; /* a call that uploads and downloads works on the staging memory instead */

    /* Replaces the buffers by ones of so many elements, with no call in flight. For `resident` data
     * all slots have the same two buffers, which start as zeros, and calls run in the order of
     * their starts. It returns false if the device has no room. */
    bool (*reserve)(void *context, int64_t elements, bool resident);
    /* Compiles whatever a pass needs, so that its first call need not. */
    bool (*prepare)(void *context, const bf_device_pass *pass);
    /* Starts a call in an idle slot, without waiting, and returns its bigfft_call_state. Of what
     * the call points to, only the staging memory outlasts this function. */
    int (*submit)(void *context, int slot, const bf_pass_call *call);
} bf_pass_device;

#endif
