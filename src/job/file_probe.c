#include "src/job/file_probe.h"

#include <stdlib.h>

static bf_local_axes axes_of_file(const bf_array_view *array, bool column_major)
{
    bf_local_axes axes = {.count = array->run->problem.shape.axes, .is_box = true};
    int64_t stride = 1;
    for (int a = axes.count - 1; a >= 0; stride *= axes.length[a--]) {
        axes.axis[a] = column_major ? axes.count - 1 - a : a;
        axes.length[a] = bf_view_length(array, axes.axis[a]);
        axes.stride[a] = stride;
    }
    return axes;
}

/* Turns a row-major index into a position in the file. */
static int64_t position_of(const bf_local_axes *axes, bool column_major, int64_t index)
{
    int64_t position = 0;
    for (int a = 0; a < axes->count && column_major; index /= axes->length[a++])
        position += index % axes->length[a] * axes->stride[a];
    return column_major ? position : index;
}

static int by_position(const void *first, const void *second)
{
    const bf_file_pick *a = first, *b = second;
    return (a->position > b->position) - (a->position < b->position);
}

void bf_prepare_file_probe(bf_file_probe *probe, const bf_run *run, bf_side side)
{
    bool spectrum = side == bf_spectrum_side(run->problem.inverse);
    bool column_major = side == BF_SOURCE && run->input->contents.column_major;
    probe->array = (bf_array_view){.run = run,
                                   .spectrum = spectrum,
                                   .kind = bf_kind_of_domain(&run->problem, spectrum),
                                   .count = bf_shape_elements(&run->problem.shape, spectrum)};
    const bf_local_axes axes = axes_of_file(&probe->array, column_major);
    bf_prepare_probe_sweeps(&probe->middle, &probe->array, &axes, false);
    bf_prepare_probe_sweeps(&probe->ends, &probe->array, &axes, true);
    for (int pick = 0; pick < BF_PICKS; pick++) {
        int64_t index = bf_picked_index(&probe->array, pick);
        probe->picks[pick] =
            (bf_file_pick){index < 0 ? -1 : position_of(&axes, column_major, index), pick};
    }
    qsort(probe->picks, BF_PICKS, sizeof *probe->picks, by_position);
}

void bf_probe_run(const bf_file_probe *probe, bf_range run, char *data, bf_probe_sums *sums)
{
    bf_array_view array = probe->array;
    array.data = data;
    array.first = run.begin;
    int64_t grain = bf_probe_grain(&probe->middle);
    int64_t begin = bf_min(bf_round_up(run.begin, grain), run.end);
    int64_t end = bf_max(run.end / grain * grain, begin);
    bf_probe_range(&probe->ends, &array, (bf_range){run.begin, begin}, &sums->totals);
    bf_probe_range(&probe->middle, &array, (bf_range){begin, end}, &sums->totals);
    bf_probe_range(&probe->ends, &array, (bf_range){end, run.end}, &sums->totals);
    for (const bf_file_pick *next = probe->picks;
         next < probe->picks + BF_PICKS && next->position < run.end; next++)
        if (next->position >= run.begin)
            bf_take_picked(&array, next->pick, next->position, sums);
}
