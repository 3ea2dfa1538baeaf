/* Checks that the passes which a value goes through amount to the problem's transform: their
 * lengths multiply to its points, in its direction, and their scales to its scale. The twiddle
 * factors are not checked here, but by the tests that compare real transforms with an oracle. */
#include "sixstep/plan/validator/checks.h"

/* The products over one pass of each depth. */
typedef struct {
    double points[2]; /* of the forward DFTs, and of the inverse ones */
    double scale;
    /* The lengths of Bluestein's convolution and of the DFT that it computes, or 0. */
    double convolution, chirp;
    bool splits; /* a real split doubles the points */
} products;

static void multiply(products *total, const bf_step *step)
{
    const bf_pass *pass = &step->pass;
    total->points[pass->inverse] *= (double)bf_dft_points(step);
    total->scale *= pass->scale;
    total->splits |= pass->kind != BF_COMPLEX || pass->operation == BF_REAL_SPLIT;
    if (pass->operation == BF_MULTIPLY)
        total->convolution = (double)pass->axis[BF_LANES].count;
    if (pass->operation == BF_CHIRP)
        total->chirp = (double)pass->order / 2;
}

static bool has_all_points(const bf_plan *plan, const products *total)
{
    bool inverse = plan->problem.inverse;
    double along = total->points[inverse] * (1 + total->splits), against = total->points[!inverse];
    double wanted = (double)bf_transform_points(&plan->problem.shape);
    /* A convolution has a DFT in each direction. */
    if (total->convolution > 0)
        return against == total->convolution && along / against * total->chirp == wanted;
    /* The segments of the one-exchange algorithm are longer than their bins. */
    return against == 1 && (plan->strategy.segments.count || along == wanted);
}

bf_status bf_check_arithmetic(const bf_plan *plan, const int *depth)
{
    products total = {.points = {1, 1}, .scale = 1};
    const bf_step *last = NULL;
    for (int s = 0; s < plan->steps; s++) {
        const bf_step *step = &plan->step[s];
        if (step->kind != BF_PASS || depth[s] < 0)
            continue;
        int same = 0;
        while (plan->step[same].kind != BF_PASS || depth[same] != depth[s])
            same++;
        const bf_pass *other = &plan->step[same].pass;
        if (same == s)
            multiply(&total, step);
        else if (bf_dft_points(&plan->step[same]) != bf_dft_points(step) ||
                 other->scale != step->pass.scale || other->inverse != step->pass.inverse)
            return bf_plan_fault(step, "computes its values unlike '%s'", plan->step[same].name);
        last = step;
    }
    /* A file's transfer has no pass, and the plan that makes a filter has no input. */
    if (!last || !plan->end[BF_SOURCE].distribution.total)
        return BF_OK;
    if (!has_all_points(plan, &total))
        return bf_plan_fault(last, "ends passes that have another length or direction in all");
    if (total.scale != plan->problem.scale)
        return bf_plan_fault(last, "ends passes that have another scale in all");
    return BF_OK;
}
