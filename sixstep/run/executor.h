/* Runs a local plan, stage by stage and chunk by chunk. The executor decides nothing: the plan has
 * fixed the steps, their chunks and their messages. */
#ifndef BF_EXECUTOR_H
#define BF_EXECUTOR_H

#include "core/file_buffer.h"
#include "sixstep/run/engine_pool.h"
#include "sixstep/run/workspace.h"

/* What a plan runs with. */
typedef struct {
    bf_workspace *workspace;
    bf_engine_pool *engines;    /* null will do for a plan without passes */
    void *input, *output;       /* the arrays of this rank's owner */
    const bf_file_buffer *file; /* null will do for a plan that names no file */
    bool reports_progress;
} bf_bindings;

/* Collective. The caller makes the ranks agree on the status. If the engines' `must_restart` is set
 * afterwards, as it then is on all ranks, the plan was abandoned with its input intact. */
bf_status bf_execute_plan(const bf_local_plan *local, const bf_bindings *bindings,
                          bf_phases *phases);

#endif
