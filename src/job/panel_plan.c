#include "src/job/panel_plan.h"

#include "core/headroom.h"

/* A panel lies in memory in the order of the output, or in the first of two sweeps in that of the
 * input. Only what comes from the scratch is then transposed. */
static void order_in_memory(const bf_out_of_core_plan *plan, int sweep, int order[BF_MAX_AXES])
{
    bf_file_order(plan, sweep, BF_TARGET, order);
}

/* The halved axis is named last. */
static void name_axes(bigfft_options *options, const bf_out_of_core_plan *plan, int sweep,
                      const int *order)
{
    int axes[BF_MAX_AXES], kinds[BF_MAX_AXES], count = 0;
    bool halves = false;
    for (int last = 0; last < 2; last++) {
        for (int place = 0; place < plan->digits.axes; place++) {
            bf_axis_kind kind = plan->digits.kind[order[place]];
            if (!(plan->sweep[sweep].transformed >> order[place] & 1) ||
                (kind == BF_REAL_DFT) != last)
                continue;
            axes[count] = place;
            kinds[count++] =
                bf_is_cosine_or_sine(kind) ? BIGFFT_DCT1 + (int)(kind - BF_DCT1) : BIGFFT_DFT;
            halves |= last;
        }
    }
    bigfft_set_axes(options, count, axes);
    bigfft_set_kinds(options, count, kinds);
    bigfft_set_real(options, halves || plan->digits.stays_real);
    bigfft_set_padded_rows(options, halves && plan->digits.axes > 2 &&
                                        axes[count - 1] == plan->digits.axes - 1);
}

/* The ranks divide the slowest digit of a side's file that has an index for each, or else the
 * longest. That leaves their runs as long as the panel's. */
static void give_box(bigfft_options *options, const bf_out_of_core_plan *plan, int sweep,
                     bf_side side, const int *order, int rank, int ranks)
{
    const bf_box panel = bf_file_panel(plan, sweep, side, 0);
    int in_file[BF_MAX_AXES];
    bf_file_order(plan, sweep, side, in_file);
    int divided = in_file[0];
    for (int place = 1; place < panel.axes && panel.axis[divided].index.end < ranks; place++)
        if (panel.axis[in_file[place]].index.end > panel.axis[divided].index.end)
            divided = in_file[place];
    int64_t start[BF_MAX_AXES], count[BF_MAX_AXES];
    for (int place = 0; place < panel.axes; place++) {
        bf_range index = panel.axis[order[place]].index;
        if (order[place] == divided)
            index = bf_part(index, bf_ceil_div(index.end, ranks), rank);
        start[place] = index.begin;
        count[place] = bf_length(index);
    }
    bigfft_set_box(options, side, panel.axes, start, count);
}

/* The plan measures nothing and takes no device, so that a job that resumes computes the same bits.
 */
bf_status bf_create_panel_plan(const bf_run *run, const bf_out_of_core_plan *plan, int sweep,
                               int64_t allowance, bigfft_plan **panel_plan)
{
    const bigfft_options *given = run->job->options;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_threads(options, given->threads);
    bigfft_set_ignore_thread_level(options, given->ignore_thread_level);
    bigfft_set_kernels(options, given->kernels);
    bigfft_set_shared_memory(options, given->shared_memory);
    bigfft_set_algorithm(options, "pipeline");
    bigfft_set_plan_time(options, 0);
    bigfft_set_in_place(options, 1);
    bigfft_set_planned_arrays(options, 1);
    bigfft_set_precision(options, plan->problem.precision);
    bigfft_set_direction(options, plan->problem.inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_scale(options, sweep == plan->sweeps - 1 ? plan->problem.scale : 1);
    bigfft_set_callback(options, bf_hold_warning, &run->events->warnings);
    if (options)
        options->memory_limit = bf_resident_bytes() + allowance;

    int rank, ranks, order[BF_MAX_AXES];
    MPI_Comm_rank(run->comm, &rank);
    MPI_Comm_size(run->comm, &ranks);
    order_in_memory(plan, sweep, order);
    name_axes(options, plan, sweep, order);
    for (bf_side side = BF_SOURCE; side < BF_SIDES && ranks > 1; side++)
        give_box(options, plan, sweep, side, order, rank, ranks);
    int64_t shape[BF_MAX_AXES];
    for (int place = 0; place < plan->digits.axes; place++)
        shape[place] = plan->sweep[sweep].extent[order[place]];
    int status = bigfft_plan_create(run->comm, plan->digits.axes, shape, options, panel_plan);
    bigfft_options_destroy(options);
    return (bf_status)status;
}

bf_box bf_held_box(const bf_out_of_core_plan *plan, int sweep, const bigfft_plan *panel_plan,
                   bf_side side)
{
    bf_box box = {.axes = plan->digits.axes, .step = 1};
    if (!bigfft_local_count(panel_plan, side))
        return box;
    int order[BF_MAX_AXES];
    int64_t start[BF_MAX_AXES], count[BF_MAX_AXES], stride[BF_MAX_AXES];
    order_in_memory(plan, sweep, order);
    bigfft_local_box(panel_plan, side, start, count);
    bigfft_local_strides(panel_plan, side, stride);
    box.origin = bigfft_local_offset(panel_plan, side, 0);
    for (int place = 0; place < box.axes; place++) {
        box.axis[order[place]] =
            (bf_box_axis){{start[place], start[place] + count[place]}, stride[place]};
        box.origin -= start[place] * stride[place];
    }
    return box;
}
