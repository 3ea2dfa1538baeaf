/* The public calls that allocate a plan's arrays and execute the plan on them. */
#include "mpi/agree.h"
#include "mpi/shareable.h"
#include "src/api/plan.h"

static bf_status refuse_prediction(void)
{
    return bf_fail(BF_INVALID, "a predicted plan cannot run; take one from bigfft_plan_create");
}

/* In place, and for a baseline, every array needs the room for both sides. */
static bf_side side_served(const bigfft_plan *plan, int side)
{
    if (plan->problem.in_place || plan->algorithm != &bf_pipeline)
        return BF_SIDES;
    return side == BIGFFT_INPUT ? BF_SOURCE : BF_TARGET;
}

int64_t bigfft_side_bytes(const bigfft_plan *plan, int side)
{
    return bf_array_bytes(&plan->footprint, side_served(plan, side));
}

static bf_status allocate(bigfft_plan *plan, bf_side side, void **array)
{
    if (array)
        *array = NULL;
    if (!plan)
        return bf_fail(BF_INVALID, "the plan is null");
    if (plan->resources.predicted)
        return refuse_prediction();
    bf_status status =
        bf_agree(plan->resources.team.comm,
                 array ? BF_OK : bf_fail(BF_INVALID, "the pointer to the array is null"));
    if (status)
        return status;
    return bf_array_allocate(&plan->resources, &plan->footprint, side, array);
}

int bigfft_alloc(bigfft_plan *plan, void **array)
{
    return allocate(plan, BF_SIDES, array);
}

int bigfft_alloc_side(bigfft_plan *plan, int side, void **array)
{
    return allocate(plan, plan ? side_served(plan, side) : BF_SIDES, array);
}

void *bigfft_malloc(int64_t bytes)
{
    return bf_shareable_allocate(bytes);
}

void bigfft_free(bigfft_plan *plan, void *array)
{
    (void)plan;
    bf_array_free(array);
}

/* The ghost cells of an empty box are never accessed, so the caller need not have them. */
static uintptr_t accessed_bytes(const bigfft_plan *plan, bf_side side)
{
    const bf_layout *layout = &plan->problem.layout[side];
    bool only_ghosts =
        layout->distribution.ghosts && !bf_layout_count(layout, plan->resources.team.rank);
    return only_ghosts ? 0 : (uintptr_t)plan->footprint.used_bytes[side];
}

static bf_status check_arrays(const bigfft_plan *plan, uintptr_t input, uintptr_t output)
{
    uintptr_t read = accessed_bytes(plan, BF_SOURCE), written = accessed_bytes(plan, BF_TARGET);
    if (!read && !written)
        return BF_OK;
    if ((read && !input) || (written && !output))
        return bf_fail(BF_INVALID, "an array is null on rank %d", plan->resources.team.rank);
    if (plan->problem.in_place && input != output)
        return bf_fail(BF_INVALID, "an in-place plan takes one array as input and output");
    if (!plan->problem.in_place && read && written && input < output + written &&
        output < input + read)
        return bf_fail(BF_INVALID, "the arrays overlap; make an in-place plan for that");
    return BF_OK;
}

int bigfft_execute(bigfft_plan *plan, void *input, void *output)
{
    if (!plan)
        return bf_fail(BF_INVALID, "the plan is null");
    if (plan->resources.predicted)
        return refuse_prediction();
    MPI_Comm comm = plan->resources.team.comm;
    bf_status status = bf_agree(comm, check_arrays(plan, (uintptr_t)input, (uintptr_t)output));
    if (status)
        return status;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        bf_shareable_use_huge_pages(side == BF_SOURCE ? input : output,
                                    plan->footprint.used_bytes[side], plan->resources.threads);
    bf_phases_start(&plan->phases);
    plan->resources.stopped = false;
    status = plan->algorithm->execute(plan->state, input, output, &plan->phases);
    if (!status && plan->resources.stopped)
        status = bf_fail(BF_FAILED, "the transform was stopped");
    return bf_agree(comm, status);
}

void bigfft_stop(bigfft_plan *plan)
{
    if (plan)
        plan->resources.stopped = true;
}
