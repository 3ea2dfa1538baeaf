/* What all of our OpenCL code needs: programs, buffers, and the commands of one call. */
#ifndef BF_COMMANDS_H
#define BF_COMMANDS_H

#include "core/status.h"

#include <CL/cl.h>

enum { BF_MAX_COMMANDS = 48 };

/* After an error, nothing more is queued. Beyond the limit, the last event is replaced. */
typedef struct {
    cl_command_queue queue;
    cl_int error;
    int count;
    cl_event event[BF_MAX_COMMANDS];
} bf_commands;

typedef struct {
    size_t size;
    const void *value;
} bf_argument;

#define BF_ARGUMENT(value)                                                                         \
    {                                                                                              \
        sizeof(__typeof__(value)), &(value)                                                        \
    }

/* Queues a kernel. The arguments end with one of size 0; a null `group` leaves it to the driver. */
void bf_launch(bf_commands *commands, cl_kernel kernel, const size_t items[3], const size_t *group,
               const bf_argument *arguments);

/* Takes note of a command that was queued otherwise. */
void bf_note_command(bf_commands *commands, cl_int error, const cl_event *event);

/* Releases the events, and empties the list. */
void bf_forget_commands(bf_commands *commands);

/* Sets the message for an OpenCL error, if it is one. */
bf_status bf_opencl_check(cl_int error, const char *doing);

/* Builds a program, and takes the kernels of so many names from it. */
bf_status bf_build_kernels(cl_context context, cl_device_id device, const char *source,
                           const char *options, int count, const char *const *names,
                           cl_kernel *kernels);

/* With the `contents`, unless they are null. */
bf_status bf_make_buffer(cl_context context, size_t bytes, void *contents, cl_mem *buffer);

/* Both accept null. */
void bf_release_buffer(cl_mem buffer);
void bf_release_kernel(cl_kernel kernel);

#endif
