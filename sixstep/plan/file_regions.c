#include "sixstep/plan/file_regions.h"

/* A rank's part of a panel, in the indices of the whole tensor, and what all its regions share. */
typedef struct {
    const bf_out_of_core_plan *plan;
    bf_box array;
    int order[BF_MAX_AXES];
    bf_file_region model;
    bf_region_visitor *visit;
    void *context;
} walk;

/* Visits the rank's elements that lie in a box, which has the addresses of the file. */
static void visit_box(const walk *self, const bf_box *file)
{
    bf_file_region region = self->model;
    region.axes = file->axes;
    region.file_origin = file->origin;
    region.array_origin = self->array.origin;
    for (int place = 0; place < file->axes; place++) {
        int d = self->order[place], sign = file->axis[d].stride < 0 ? -1 : 1;
        bf_range index = bf_intersect(file->axis[d].index, self->array.axis[d].index);
        if (!bf_length(index))
            return;
        int64_t first = sign > 0 ? index.begin : index.end - 1;
        region.count[place] = bf_length(index);
        region.file_origin += first * file->axis[d].stride;
        region.array_origin += first * self->array.axis[d].stride;
        region.file_stride[place] = sign * file->axis[d].stride;
        region.array_stride[place] = sign * self->array.axis[d].stride;
        int digit = d - self->plan->split_axis;
        if (region.twiddled && (digit == 0 || digit == 1)) {
            region.twiddle_axis[digit] = place;
            region.twiddle_first[digit] = first;
        }
    }
    self->visit(&region, self->context);
}

/* One of the first sweep's panels, with its addresses in the scratch. All have the first one's
 * room. */
static bf_box stored_panel(const walk *self, int64_t panel)
{
    const bf_box first = bf_file_panel(self->plan, 0, BF_TARGET, 0);
    bf_box box = bf_file_panel(self->plan, 0, BF_TARGET, panel);
    box.origin = panel * bf_box_volume(&first);
    for (int64_t place = box.axes - 1, stride = 1; place >= 0; place--) {
        int d = self->order[place];
        box.axis[d].stride = stride;
        box.origin -= box.axis[d].index.begin * stride;
        stride *= bf_length(first.axis[d].index);
    }
    return box;
}

/* The whole tensor, with its addresses in the input or the output. */
static bf_box whole_file(const walk *self, bool spectrum)
{
    const bf_out_of_core_plan *plan = self->plan;
    const bf_shape *digits = &plan->digits;
    bf_box box = {.axes = digits->axes, .step = 1};
    int64_t stride = 1, axis_stride = 0;
    for (int place = box.axes - 1; place >= 0; place--) {
        int d = self->order[place], a = plan->split_axis;
        box.axis[d] = (bf_box_axis){{0, bf_axis_length(digits, d, spectrum)}, stride};
        if (a == BF_NO_SPLIT || (d != a && d != a + 1)) {
            stride *= bf_length(box.axis[d].index);
        } else if (!axis_stride) {
            axis_stride = stride;
            stride *= digits->length[d];
        } else {
            stride = axis_stride * bf_axis_length(&plan->problem.shape, a, spectrum);
        }
    }
    return box;
}

/* Visits a box whose elements the file has at the negated indices of the DFT axes from `d` on. */
static void visit_negated(const walk *self, bf_box file, int d)
{
    const bf_out_of_core_plan *plan = self->plan;
    while (d < file.axes && (plan->digits.kind[d] != BF_COMPLEX_DFT || d == plan->split_axis + 1))
        d++;
    if (d == file.axes) {
        visit_box(self, &file);
        return;
    }
    const bf_box_axis axis = file.axis[d];
    file.axis[d].index.end = 1;
    visit_negated(self, file, d + 1);
    file.origin += axis.index.end * axis.stride;
    file.axis[d] = (bf_box_axis){{1, axis.index.end}, -axis.stride};
    visit_negated(self, file, d + 1);
}

/* Visits the elements with these indices of the digits a and b. */
static void visit_bins(const walk *self, bf_box file, bf_range a, bf_range b)
{
    int d = self->plan->split_axis;
    file.axis[d].index = a;
    file.axis[d + 1].index = b;
    if (!self->model.conjugated) {
        visit_box(self, &file);
        return;
    }
    file.origin += self->plan->problem.shape.length[d] * file.axis[d].stride;
    file.axis[d].stride *= -1;
    file.axis[d + 1].stride *= -1;
    visit_negated(self, file, 0);
}

/* A halved axis that is split has the bins k = a + A b for a up to A / 2, and all b. Half a
 * spectrum has those beyond N / 2 as the conjugates of the bins N - k. For a = 0 and a = A / 2 it
 * has both bins of such a pair, so those are written once and read twice. */
static void visit_half_spectrum(walk *self, const bf_box *file, bool reads)
{
    const int64_t *length = self->plan->digits.length + self->plan->split_axis;
    int64_t a = length[0], b = length[1];
    const bf_range upper = {(b + 1) / 2, b};
    visit_bins(self, *file, (bf_range){0, a / 2 + 1}, (bf_range){0, upper.begin});
    visit_bins(self, *file, (bf_range){0, 1}, (bf_range){upper.begin, b / 2 + 1});
    self->model.conjugated = true;
    visit_bins(self, *file, (bf_range){1, (a + 1) / 2}, upper);
    self->model.repeated = true;
    if (reads) {
        visit_bins(self, *file, (bf_range){0, 1}, (bf_range){b / 2 + 1, b});
        visit_bins(self, *file, (bf_range){(a + 1) / 2, a / 2 + 1}, upper);
    }
}

void bf_visit_file_regions(const bf_out_of_core_plan *plan, int sweep, bf_side side, int64_t panel,
                           const bf_box *held, bf_region_visitor *visit, void *context)
{
    walk self = {.plan = plan, .array = *held, .visit = visit, .context = context};
    const bf_box box = bf_file_panel(plan, sweep, side, panel);
    for (int d = 0; d < box.axes; d++) {
        bf_range own = held->axis[d].index, all = box.axis[d].index;
        self.array.axis[d].index =
            bf_intersect((bf_range){all.begin + own.begin, all.begin + own.end}, all);
        self.array.origin -= all.begin * held->axis[d].stride;
    }
    bf_file_order(plan, sweep, side, self.order);
    bool split = plan->split_axis != BF_NO_SPLIT, spectrum = !bf_is_time_side(plan, sweep, side);
    if (bf_is_scratch_side(plan, sweep, side)) {
        bf_range stored = {panel, panel + 1};
        if (side == BF_SOURCE)
            stored = (bf_range){0, bf_sweep_panels(plan, 0)};
        self.model.twiddled = split && side == BF_SOURCE;
        for (int64_t p = stored.begin; p < stored.end; p++) {
            const bf_box file = stored_panel(&self, p);
            visit_box(&self, &file);
        }
        return;
    }
    const bf_box file = whole_file(&self, spectrum);
    if (split && spectrum && plan->digits.kind[plan->split_axis] == BF_REAL_DFT)
        visit_half_spectrum(&self, &file, side == BF_SOURCE);
    else
        visit_box(&self, &file);
}
