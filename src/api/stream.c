#include "src/api/stream.h"

#include "mpi/agree.h"
#include "sixstep/plan/validator/validator.h"
#include "sixstep/run/executor.h"
#include "src/api/plan.h"

bf_status bf_stream_array(const bigfft_plan *plan, int side, void *array,
                          const bf_file_buffer *file)
{
    const bf_resources *resources = &plan->resources;
    bf_problem problem = plan->problem;
    problem.layout[side] = plan->footprint.layout[side]; /* a baseline has shares of its own */
    bf_plan transfer;
    bf_local_plan local = {0};
    bf_workspace workspace = {0};
    bf_status status = bf_plan_make_file_transfer(&problem, (bf_side)side, file->column_major,
                                                  file->fills_array, resources->limits, &transfer);
    if (!status)
        status = bf_local_plan_make(&transfer, resources->team.rank, &(bf_sizes){0}, &local);
    if (!status && !(status = bf_validate_plan(&transfer, NULL)))
        status = bf_validate_local_plan(&local);
    if (!(status = bf_agree(resources->team.comm, status)))
        status = bf_workspace_init(&workspace, resources, &local.needs, false);
    if (!status) {
        const bf_bindings bindings = {
            .workspace = &workspace, .input = array, .output = array, .file = file};
        status =
            bf_agree(resources->team.comm, bf_execute_plan(&local, &bindings, &(bf_phases){0}));
    }
    bf_workspace_release(&workspace);
    bf_local_plan_release(&local);
    bf_plan_release(&transfer);
    return status;
}
