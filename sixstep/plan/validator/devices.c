/* Checks what a plan offers to devices: that they reach no memory but their own and the staging
 * array, and that the CPU can make good any failure of theirs. */
#include "sixstep/plan/validator/checks.h"

static bool is_contiguous(const bf_pass *pass, bf_side side)
{
    return pass->axis[BF_POINTS].count == 1 || pass->axis[BF_POINTS].stride[side] == 1;
}

static bf_status check_staged(const bf_step *step)
{
    const bf_buffer *target = &step->buffer[BF_TARGET];
    bool has_overhang = false;
    for (int owner = 0; owner < target->distribution.owners; owner++)
        has_overhang |= bf_length(bf_overhang_range(&target->distribution, owner)) > 0;
    if (target->memory != BF_STAGING_ARRAY || has_overhang)
        return bf_plan_fault(step, "lets devices work outside the staging array");
    if (!is_contiguous(&step->pass, BF_TARGET))
        return bf_plan_fault(step, "stages DFTs whose points are not adjacent");
    return BF_OK;
}

static bf_status check_resident(const bf_plan *plan, const bf_step *step)
{
    const bf_pass *pass = &step->pass;
    if (bf_plan_ranks(plan) > 1 || bf_pass_elements(pass) != pass->axis[BF_POINTS].count ||
        !is_contiguous(pass, BF_SOURCE) || !is_contiguous(pass, BF_TARGET))
        return bf_plan_fault(step, "is resident, but not one contiguous block");
    if (bf_pass_elements(pass) > plan->strategy.offload.resident_elements)
        return bf_plan_fault(step, "does not fit the device's memory");
    return BF_OK;
}

/* The transform starts again only after the stage of the failed step has ended. */
static bf_status check_restart(const bf_plan *plan, int s)
{
    for (int before = bf_stage_end(plan, s) - 1; before >= 0; before--)
        if (plan->step[before].buffer[BF_TARGET].memory == plan->end[BF_SOURCE].memory)
            return bf_plan_fault(&plan->step[s], "cannot be redone, since '%s' writes the input",
                                 plan->step[before].name);
    return BF_OK;
}

bf_status bf_check_offers(const bf_plan *plan)
{
    bf_status status = BF_OK;
    for (int s = 0; s < plan->steps && !status; s++) {
        const bf_step *step = &plan->step[s];
        const bf_pass *pass = &step->pass;
        int64_t length = plan->strategy.offload.length;
        if (step->shape.axes &&
            (bf_shape_elements(&step->shape, false) != pass->axis[BF_POINTS].count ||
             !is_contiguous(pass, BF_SOURCE) || !is_contiguous(pass, BF_TARGET)))
            return bf_plan_fault(step, "has a shape that is not that of its points");
        if (step->offered &&
            (!bf_pass_is_plain_dft(pass) || (length && pass->axis[BF_POINTS].count % length)))
            return bf_plan_fault(step, "is offered to devices that cannot compute it");
        if (step->staged || step->resident)
            status = step->staged ? check_staged(step) : check_resident(plan, step);
        if (!status && (step->staged || step->resident))
            status = check_restart(plan, s);
    }
    return status;
}
