/* Checks a plan out of core, which may come from a journal. */
#include "sixstep/plan/out_of_core.h"

static bf_status fault(const char *what)
{
    return bf_fail(BF_FAILED,
                   "the out-of-core plan %s; this is a bug in bigfft, so please report it", what);
}

static bool has_problems_axes(const bf_out_of_core_plan *plan)
{
    const bf_shape *shape = &plan->problem.shape, *digits = &plan->digits;
    bool split = plan->split_axis != BF_NO_SPLIT;
    bool same = digits->axes == shape->axes + split && digits->axes <= BF_MAX_AXES &&
                plan->split_axis >= BF_NO_SPLIT && plan->split_axis < shape->axes;
    for (int a = 0, d = 0; a < shape->axes && same; a++, d++) {
        int64_t length = digits->length[d];
        same = digits->kind[d] == shape->kind[a];
        if (a == plan->split_axis) {
            length *= digits->length[++d];
            same &= digits->kind[d] == BF_COMPLEX_DFT &&
                    (shape->kind[a] == BF_COMPLEX_DFT || shape->kind[a] == BF_REAL_DFT);
        }
        same &= length == shape->length[a];
    }
    return same;
}

static bf_status check_digit(const bf_out_of_core_plan *plan, int d)
{
    const bf_shape *digits = &plan->digits;
    int passes = 0, time = plan->problem.inverse ? plan->sweeps - 1 : 0;
    for (int s = 0; s < plan->sweeps; s++) {
        bool transforms = plan->sweep[s].transformed >> d & 1;
        int64_t extent = plan->sweep[s].extent[d];
        passes += transforms;
        if (transforms ? extent != digits->length[d]
                       : extent < 1 || extent > bf_axis_length(digits, d, s != time))
            return fault("has panels that cut a DFT, or exceed the data");
    }
    if (passes != (digits->kind[d] != BF_NO_TRANSFORM))
        return fault("does not transform each axis once");
    bool near_time = plan->sweep[time].transformed >> d & 1;
    bool is_b = plan->split_axis != BF_NO_SPLIT && d == plan->split_axis + 1;
    if (near_time ? is_b : d == plan->split_axis || digits->kind[d] == BF_REAL_DFT)
        return fault("has its sweeps in the wrong order");
    return BF_OK;
}

bf_status bf_validate_out_of_core(const bf_out_of_core_plan *plan)
{
    if (plan->sweeps < 1 || plan->sweeps > BF_MAX_FILE_SWEEPS || !has_problems_axes(plan))
        return fault("is for another problem");
    bf_status status = BF_OK;
    for (int d = 0; d < plan->digits.axes && !status; d++)
        status = check_digit(plan, d);
    return status;
}
