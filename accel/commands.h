/* Helpers for all of our OpenCL code: building programs, making buffers, and tracking the commands
 * of one device call. */
#ifndef BF_COMMANDS_H
#define BF_COMMANDS_H

#include "core/status.h"

#include <CL/cl.h>

enum { BF_MAX_COMMANDS = 48 };

/* The OpenCL commands that one device call has queued. After an error, nothing more is queued. Once
 * the list of events is full, each new event replaces the last. */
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

/* Queues a kernel. The list of arguments ends with one of size 0. If `group` is null, the driver
 * chooses the work-group size. */
void bf_launch(bf_commands *commands, cl_kernel kernel, const size_t items[3], const size_t *group,
               const bf_argument *arguments);

/* Records the event or the error of a command that the caller has queued itself, such as a copy. */
void bf_note_command(bf_commands *commands, cl_int error, const cl_event *event);

/* Releases the commands' events, and empties the list. */
void bf_forget_commands(bf_commands *commands);

/* Turns an OpenCL error code into a status. On failure, the error message says what we were
 * `doing`. */
bf_status bf_opencl_check(cl_int error, const char *doing);

/* Builds a program from source, and creates the `count` kernels that `names` lists. */
bf_status bf_build_kernels(cl_context context, cl_device_id device, const char *source,
                           const char *options, int count, const char *const *names,
                           cl_kernel *kernels);

/* Creates a device buffer. If `contents` is not null, the buffer is a read-only copy of that
 * memory. */
bf_status bf_make_buffer(cl_context context, size_t bytes, void *contents, cl_mem *buffer);

/* These two release an OpenCL object, and do nothing for a null one. */
void bf_release_buffer(cl_mem buffer);
void bf_release_kernel(cl_kernel kernel);

#endif
