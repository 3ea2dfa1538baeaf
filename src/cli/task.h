/* The transform that the flags and the files ask for together. */
#ifndef BF_TASK_H
#define BF_TASK_H

#include "src/cli/settings.h"
#include "src/io/input.h"

typedef struct {
    int64_t rows, length; /* in time-domain points; one row for a single series */
    bool planar, batched; /* either gives the arrays two dimensions */
    bool real, inverse;
    bool and_back; /* it is a filter, of two transforms */
    bf_precision precision;
} bf_task;

static inline bf_input_request bf_input_request_of(const bf_settings *settings)
{
    return (bf_input_request){settings->input, settings->dtype, settings->channel};
}

/* `input` is null for generated data. */
bf_status bf_task_of(const bf_settings *settings, const bf_contents *input, bf_task *task);

/* What the output file is to hold. */
bf_contents bf_task_output(const bf_task *task, const bf_settings *settings);

/* Of one transform. */
static inline int64_t bf_task_points(const bf_task *task)
{
    return task->planar ? task->rows * task->length : task->length;
}

static inline int64_t bf_task_batch(const bf_task *task)
{
    return task->planar ? 1 : task->rows;
}

/* The elements in a row of one domain, and their kind. */
static inline int64_t bf_task_columns(const bf_task *task, bool spectrum)
{
    return task->real && spectrum ? task->length / 2 + 1 : task->length;
}

static inline bf_element_kind bf_task_kind(const bf_task *task, bool spectrum)
{
    return (bf_element_kind){task->precision, task->real && !spectrum ? 1 : 2};
}

static inline double bf_task_bytes(const bf_task *task)
{
    return (double)task->rows * (double)task->length *
           (double)bf_kind_bytes(bf_task_kind(task, false));
}

#endif
