#include "sixstep/plan/validator/accesses.h"

#include <stddef.h>

bool bf_uses_side(const bf_step *step, bf_side side)
{
    return side == BF_TARGET || step->kind != BF_PASS ||
           (step->pass.operation != BF_ZERO && step->pass.operation != BF_FILTER);
}

int bf_step_axes(const bf_step *step)
{
    return step->kind == BF_PASS ? BF_AXES : step->view.axes;
}

int64_t bf_axis_indices(const bf_step *step, int axis)
{
    return step->kind == BF_PASS ? step->pass.axis[axis].count
                                 : bf_length(step->view.axis[axis].index);
}

int64_t bf_dft_points(const bf_step *step)
{
    if (step->pass.operation != BF_DFT)
        return 1;
    return step->shape.axes ? bf_transform_points(&step->shape) : step->pass.axis[BF_POINTS].count;
}

const bf_cut *bf_cut_of_axis(const bf_partition *partition, int axis)
{
    for (int c = 0; c < partition->cuts; c++)
        if (partition->cut[c].axis == axis)
            return &partition->cut[c];
    return NULL;
}

bf_index_set bf_set_of_box(const bf_box *box)
{
    bf_index_set set;
    set.first = box->origin;
    set.axes = 0;
    for (const bf_box_axis *axis = box->axis; axis < box->axis + box->axes; axis++) {
        set.first += axis->index.begin * axis->stride;
        bf_set_add_axis(&set, bf_length(axis->index), axis->stride);
    }
    return set;
}

bf_index_set bf_touched_elements(const bf_plan *plan, const bf_pass *pass, bf_side side)
{
    bf_index_set set = {.first = pass->origin[side]};
    for (int a = 0; a < BF_AXES; a++)
        bf_set_add_axis(&set, pass->axis[a].count, pass->axis[a].stride[side]);
    bf_set_axis *points = &set.axis[BF_POINTS], *lanes = &set.axis[BF_LANES];
    bool spectrum = (side == BF_SOURCE) == pass->inverse;
    int64_t segment = plan->strategy.segments.length;
    if (!bf_set_size(&set))
        return set;
    /* The spectrum of N pairs of reals has N + 1 bins, and the last is in the column of bin 0. */
    if (pass->kind == BF_REAL_ROWS || (pass->kind == BF_REAL_COLUMNS && !pass->twiddle)) {
        points->count += spectrum;
    } else if (pass->operation == BF_REAL_SPLIT) {
        lanes->count = pass->order + spectrum;
    } else if (pass->operation == BF_JOIN && side == BF_TARGET) {
        *points = (bf_set_axis){segment, 1};
        lanes->count = 1;
    } else if (pass->operation == BF_DEMODULATE && side == BF_SOURCE) {
        lanes->count = 2 * segment;
    }
    return set;
}

bf_access bf_access_of(const bf_plan *plan, const bf_step *step, bf_side side)
{
    const bf_buffer *buffer = &step->buffer[side];
    const bf_partition *partition = &step->partition;
    bf_index_set set = step->kind == BF_PASS ? bf_touched_elements(plan, &step->pass, side)
                                             : bf_set_of_box(&step->view);
    bf_range hull = bf_set_hull(&set);
    if (bf_is_in(buffer, BF_SCRATCH_SPACE)) {
        set.axis[partition->axis].count = bf_longest_portion(partition);
        for (const bf_cut *cut = partition->cut; cut < partition->cut + partition->cuts; cut++)
            set.axis[cut->axis].count = bf_min(set.axis[cut->axis].count, cut->length);
    } else if (step->kind == BF_PASS && step->pass.operation == BF_CONVOLVE) {
        /* Each rank reads its own share of the input, whatever the pass's axes say. */
        set = bf_set_of_range((bf_range){0, plan->strategy.segments.source.total});
    } else if (step->truncates && bf_is_in(buffer, BF_ARRAY_SPACE) &&
               bf_set_size(&set) == bf_length(hull)) {
        set =
            bf_set_of_range(bf_intersect(hull, (bf_range){hull.begin, buffer->distribution.total}));
    }
    return (bf_access){*buffer, bf_set_expanded(set, bf_reals_in_element(buffer))};
}

/* ---- Where values lie ---- */

/* Whether a place in an owner's array that both distributions use has the same position in both. */
static bool have_same_arrays(const bf_buffer *one, const bf_buffer *other)
{
    const bf_distribution *a = &one->distribution, *b = &other->distribution;
    if (a->owners != b->owners || a->kind != b->kind || a->panel_width != b->panel_width ||
        (a->panel_width && a->unit != b->unit))
        return false;
    if (a->kind != BF_CONTIGUOUS)
        return one->real == other->real &&
               (a->kind == BF_CYCLIC || bf_distribution_hash(0, a) == bf_distribution_hash(0, b));
    for (int owner = 0; owner < a->owners; owner++) {
        bf_range in_one = bf_scaled(bf_array_range(a, owner), bf_reals_in_element(one));
        bf_range in_other = bf_scaled(bf_array_range(b, owner), bf_reals_in_element(other));
        if (bf_length(in_one) && bf_length(in_other) && in_one.begin != in_other.begin)
            return false;
    }
    return true;
}

static int64_t reals_within(const bf_buffer *buffer, bf_range elements, bf_range reals)
{
    return bf_length(bf_intersect(bf_scaled(elements, bf_reals_in_element(buffer)), reals));
}

bool bf_lie_alike(const bf_buffer *one, const bf_buffer *other)
{
    const bf_distribution *a = &one->distribution, *b = &other->distribution;
    if (one->memory != other->memory || !have_same_arrays(one, other))
        return false;
    bf_range common = {
        0, bf_min(a->total * bf_reals_in_element(one), b->total * bf_reals_in_element(other))};
    for (int owner = 0; owner < a->owners && a->kind == BF_CONTIGUOUS; owner++)
        if (reals_within(one, bf_owned_range(a, owner), common) !=
                reals_within(other, bf_owned_range(b, owner), common) ||
            reals_within(one, bf_overhang_range(a, owner), common) !=
                reals_within(other, bf_overhang_range(b, owner), common))
            return false;
    return true;
}

static bool has_overhang(const bf_buffer *buffer)
{
    const bf_distribution *distribution = &buffer->distribution;
    for (int owner = 0; owner < distribution->owners && distribution->unit > 1; owner++)
        if (bf_length(bf_overhang_range(distribution, owner)))
            return true;
    return false;
}

/* All arrays keep their overhang in one memory. */
bool bf_are_aliased(const bf_buffer *one, const bf_buffer *other)
{
    if (one->memory == other->memory && !have_same_arrays(one, other))
        return true;
    return has_overhang(one) && has_overhang(other) && !bf_lie_alike(one, other);
}

bool bf_conflict(const bf_access *one, const bf_access *other)
{
    return bf_are_aliased(&one->buffer, &other->buffer) ||
           (one->buffer.memory == other->buffer.memory && bf_sets_overlap(&one->set, &other->set));
}

bool bf_is_confined(const bf_access *read, int read_axis, const bf_access *write, int write_axis)
{
    const bf_index_set *const sets[] = {&read->set, &write->set};
    const int axis[] = {read_axis, write_axis};
    const bf_set_axis *of_read = &read->set.axis[read_axis],
                      *of_write = &write->set.axis[write_axis];
    int64_t count = bf_max(of_read->count, of_write->count);
    if (count == 1)
        return true;
    if (of_read->stride != of_write->stride)
        return false;
    for (int i = 0; i < 2; i++) {
        bf_index_set first = bf_set_slice(*sets[i], axis[i], (bf_range){0, 1});
        bf_index_set rest = bf_set_slice(*sets[!i], axis[!i], (bf_range){1, count});
        if (bf_sets_overlap(&first, &rest))
            return false;
    }
    return true;
}
