#include "src/api/stream.h"

#include "mpi/agree.h"
#include "sixstep/plan/validator/validator.h"
#include "sixstep/run/executor.h"
#include "src/api/plan.h"

enum { LEAST_CHUNKS = 32, NEIGHBOURS_BYTES = 256, PART_BYTES = 512 << 10 };

/* A chunk has a part for each thread. That of a column-major file has enough of its slowest axis to
 * fill cache lines of the array. Neither makes it more than a small fraction of a rank's data. */
static int64_t chunk_bytes(const bigfft_plan *plan, const bf_problem *problem, int side,
                           bool column_major)
{
    const bf_team *team = &plan->resources.team;
    const bf_shape *shape = &problem->shape;
    int threads = plan->resources.threads;
    bf_allreduce(&threads, 1, MPI_INT, MPI_MAX, team->comm);
    int64_t total = problem->layout[side].distribution.total, bytes = (int64_t)threads * PART_BYTES;
    if (column_major && shape->axes > 1)
        bytes = bf_max(bytes, total / shape->length[shape->axes - 1] * NEIGHBOURS_BYTES);
    int64_t most =
        total / team->ranks / LEAST_CHUNKS * bf_side_element_bytes(problem, (bf_side)side);
    return bf_max(bf_min(bytes, most),
                  BF_FILE_CHUNK_ELEMENTS * bf_element_bytes(problem->precision));
}

bf_status bf_stream_array(const bigfft_plan *plan, int side, void *array,
                          const bf_file_buffer *file)
{
    const bf_resources *resources = &plan->resources;
    bf_problem problem = plan->problem;
    problem.layout[side] = plan->footprint.layout[side]; /* a baseline has shares of its own */
    bf_limits limits = resources->limits;
    if (!limits.chunk_bytes)
        limits.chunk_bytes = chunk_bytes(plan, &problem, side, file->column_major);
    bf_plan transfer;
    bf_local_plan local = {0};
    bf_workspace workspace = {0};
    bf_status status = bf_plan_make_file_transfer(&problem, (bf_side)side, file->column_major,
                                                  file->fills_array, limits, &transfer);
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
