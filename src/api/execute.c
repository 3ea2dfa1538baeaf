/* The public calls that allocate a plan's arrays and execute the plan on them. */
#include "mpi/agree.h"
#include "src/api/plan.h"

static bf_status refuse_prediction(void)
{
    return bf_fail(BF_INVALID, "a predicted plan cannot run; take one from bigfft_plan_create");
}

int bigfft_alloc(bigfft_plan *plan, void **array)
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
    return bf_array_allocate(&plan->resources, &plan->footprint, array);
}

void bigfft_free(bigfft_plan *plan, void *array)
{
    (void)plan;
    bf_array_free(array);
}

static bf_status check_arrays(const bigfft_plan *plan, uintptr_t input, uintptr_t output)
{
    const bf_footprint *footprint = &plan->footprint;
    uintptr_t read = (uintptr_t)footprint->used_bytes[BF_SOURCE];
    uintptr_t written = (uintptr_t)footprint->used_bytes[BF_TARGET];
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
    bf_phases_start(&plan->phases);
    return bf_agree(comm, plan->algorithm->execute(plan->state, input, output, &plan->phases));
}
