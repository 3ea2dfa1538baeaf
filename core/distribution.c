#include "core/distribution.h"

#include "core/hash.h"

bool bf_same_arrays(const bf_distribution *one, const bf_distribution *other)
{
    if (one->kind != BF_CONTIGUOUS || other->kind != BF_CONTIGUOUS)
        return one->kind == other->kind && one->boxes == other->boxes;
    if (one->owners == 1)
        return true;
    if (one->borders || other->borders)
        return one->borders == other->borders && one->weight == other->weight;
    return one->spacing * one->weight == other->spacing * other->weight;
}

static int64_t start_of(const bf_distribution *self, int owner)
{
    int64_t border = self->borders ? self->borders[owner] : owner * self->spacing;
    return owner == self->owners ? self->total : bf_min(border * self->weight, self->total);
}

bf_range bf_array_range(const bf_distribution *self, int owner)
{
    if (self->kind == BF_CONTIGUOUS)
        return (bf_range){start_of(self, owner), start_of(self, owner + 1)};
    if (self->kind == BF_CYCLIC)
        return (bf_range){0, bf_cyclic_count(self->owners, owner, self->total)};
    bf_box box = bf_given_box(self, owner);
    return (bf_range){0, bf_box_volume(&box)};
}

bf_range bf_owned_range(const bf_distribution *self, int owner)
{
    bf_range array = bf_array_range(self, owner);
    return (bf_range){bf_round_up(array.begin, self->unit), bf_round_up(array.end, self->unit)};
}

bf_range bf_overhang_range(const bf_distribution *self, int owner)
{
    bf_range owned = bf_owned_range(self, owner);
    int64_t inside = bf_array_range(self, owner).end / self->unit * self->unit;
    return (bf_range){bf_max(owned.begin, inside), owned.end};
}

bf_panel_major bf_panel_major_of(const bf_distribution *self, int owner)
{
    if (!self->panel_width)
        return (bf_panel_major){0};
    return (bf_panel_major){self->panel_width, self->unit,
                            bf_length(bf_array_range(self, owner)) / self->unit};
}

bf_box bf_panel_major_box(bf_panel_major order, bf_box box)
{
    int64_t first = bf_panel_major_address(order, bf_box_first_address(&box));
    for (bf_box_axis *axis = box.axis; axis < box.axis + box.axes; axis++)
        axis->stride = bf_panel_major_address(order, axis->stride);
    box.origin += first - bf_box_first_address(&box);
    return box;
}

bf_box bf_given_box(const bf_distribution *self, int owner)
{
    const bf_range *index = self->boxes + (int64_t)owner * self->axes;
    int64_t length[BF_MAX_AXES];
    for (int a = 0; a < self->axes; a++)
        length[a] = bf_length(index[a]);
    bf_box box = bf_dense_box(self->axes, length);
    for (int a = 0; a < self->axes; a++)
        box.axis[a].index = index[a];
    box.origin = -bf_box_first_address(&box);
    return box;
}

static int contiguous_boxes(const bf_distribution *self, int owner, const bf_box *view,
                            bf_box *boxes)
{
    bf_range overhang = bf_overhang_range(self, owner);
    bf_range inside = {bf_owned_range(self, owner).begin, overhang.begin};
    int in_array = bf_box_cut_by_address(view, inside, boxes);
    int count = in_array + bf_box_cut_by_address(view, overhang, boxes + in_array);
    for (int i = 0; i < count; i++) {
        boxes[i].in_overhang = i >= in_array;
        boxes[i].origin -= i < in_array ? start_of(self, owner) : overhang.begin;
    }
    return count;
}

/* The view's indices may start anywhere in the tensor, and its origin says where: in the positions
 * of a row-major tensor, the stride of an axis is the weight of its digit. */
static int given_boxes(const bf_distribution *self, int owner, const bf_box *view,
                       const int *tensor_axis, bf_box *box)
{
    bf_box given = bf_given_box(self, owner);
    int64_t start[BF_MAX_AXES], rest = view->origin;
    int view_axis[BF_MAX_AXES];
    for (int a = 0; a < view->axes; a++)
        view_axis[tensor_axis[a]] = a;
    for (int t = 0; t < view->axes; t++) {
        start[t] = rest / view->axis[view_axis[t]].stride;
        rest %= view->axis[view_axis[t]].stride;
    }
    *box = (bf_box){.axes = view->axes, .origin = given.origin, .step = 1};
    for (int t = 0; t < view->axes; t++) {
        bf_range index = {given.axis[t].index.begin - start[t], given.axis[t].index.end - start[t]};
        box->axis[view_axis[t]] = (bf_box_axis){bf_intersect(index, view->axis[view_axis[t]].index),
                                                given.axis[t].stride};
        box->origin += start[t] * given.axis[t].stride;
    }
    return bf_box_volume(box) > 0;
}

int bf_owned_boxes(const bf_distribution *self, int owner, const bf_box *view,
                   const int tensor_axis[BF_MAX_AXES], bf_box boxes[BF_MAX_OWNED_BOXES])
{
    if (!bf_box_volume(view))
        return 0;
    if (self->kind == BF_CONTIGUOUS)
        return contiguous_boxes(self, owner, view, boxes);
    if (self->kind == BF_GIVEN_BOXES)
        return given_boxes(self, owner, view, tensor_axis, boxes);
    boxes[0] = *view;
    boxes[0].origin -= owner;
    boxes[0].step = self->owners;
    return 1;
}

uint64_t bf_distribution_hash(uint64_t hash, const bf_distribution *self)
{
    hash = BF_HASH_NUMBERS(hash, self->kind, self->owners, self->total, self->weight, self->spacing,
                           self->unit, self->panel_width);
    for (int owner = 0; self->borders && owner < self->owners; owner++)
        hash = BF_HASH_NUMBERS(hash, self->borders[owner]);
    for (int64_t i = 0; self->boxes && i < (int64_t)self->owners * self->axes; i++)
        hash = BF_HASH_NUMBERS(hash, self->boxes[i].begin, self->boxes[i].end);
    return hash;
}
