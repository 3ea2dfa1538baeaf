/* The interface through which any accelerator can compute DFTs for bigfft.
 *
 * A device computes unnormalised DFTs of one length, a limited batch in each call, and refuses
 * anything else. Fill in a bigfft_device and give it to bigfft_add_device. This header needs no
 * MPI.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BIGFFT_DEVICE_H
#define BIGFFT_DEVICE_H

#include <stddef.h>
#include <stdint.h>

/* The state of a call to a device. After one failure, the plan redoes the device's unfinished work
 * on the CPU, and never calls the device again. */
enum bigfft_call_state { BIGFFT_CALL_FAILED = -1, BIGFFT_CALL_RUNNING = 0, BIGFFT_CALL_DONE = 1 };

/* Only the thread that calls the library calls these functions. `submit` and `poll` must not wait
 * for the device. */
typedef struct bigfft_device {
    size_t size; /* sizeof(bigfft_device); later releases append fields */
    const char *name;
    void *context; /* the first argument of every function */

    int64_t length;    /* points in a transform: a power of two, 2 or more */
    int64_t max_batch; /* the most transforms in one call */
    /* 16 for complex doubles or 8 for singles, as in the plan; real part first. */
    int element_bytes;
    int slots; /* the most calls in flight at once */

    /* Starts to transform `batch` consecutive arrays of `length` points at `data`, in place, with
     * this sign in the exponent. The slot, from 0 to slots - 1, is idle, and the data is in a
     * staging buffer. Returns BIGFFT_CALL_RUNNING or BIGFFT_CALL_FAILED. */
    int (*submit)(void *context, int slot, void *data, int64_t length, int64_t batch, int sign);

    /* Returns the bigfft_call_state of the slot's call. Once the call is done, its result is at
     * `data`, and the slot is idle. */
    int (*poll)(void *context, int slot);

    /* Optional. Returns the reason why the latest call failed. */
    const char *(*explain)(void *context);

    /* Optional, but give both or neither. They allocate and release staging buffers that the device
     * reaches quickly, such as pinned memory, aligned to 64 bytes. `allocate` returns null if there
     * is no memory, and is called only during planning. A buffer that a failed device might still
     * write is never released. */
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *buffer);
} bigfft_device;

#endif
