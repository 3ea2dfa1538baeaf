#include "core/distribution.h"

#include "core/hash.h"

bool bf_same_arrays(const bf_distribution *one, const bf_distribution *other)
{
    if (one->kind == BF_BOXES || other->kind == BF_BOXES)
        return bf_distribution_hash(0, one) == bf_distribution_hash(0, other);
    if (one->kind != BF_CONTIGUOUS || other->kind != BF_CONTIGUOUS)
        return one->kind == other->kind;
    if (one->owners == 1)
        return true;
    if (one->borders || other->borders)
        return one->borders == other->borders && one->weight == other->weight;
    return one->spacing * one->weight == other->spacing * other->weight;
}

/* The position at which part number `part` of so many starts. */
static int64_t start_of_part(const bf_distribution *self, int part, int parts)
{
    int64_t border = self->borders ? self->borders[part] : part * self->spacing;
    return part == parts ? self->total : bf_min(border * self->weight, self->total);
}

static int64_t start_of(const bf_distribution *self, int owner)
{
    return start_of_part(self, owner, self->owners);
}

bool bf_is_whole_axis(const bf_distribution *self, int axis)
{
    if (self->boxes)
        return self->whole >> axis & 1;
    return axis != self->divided[1] && (axis != self->divided[0] || self->owners == self->columns);
}

bool bf_is_plain_slabs(const bf_distribution *self)
{
    return self->kind == BF_BOXES && !self->boxes && !self->borders && !self->ghosts &&
           self->columns == 1 && self->divided[0] == self->order[0] &&
           !self->padding[self->order[0]];
}

static void find_ranges(const bf_distribution *self, int owner, bf_box *box)
{
    const bf_range *given = self->boxes ? self->boxes + (int64_t)owner * self->axes : NULL;
    bool empty = false;
    for (int a = 0; a < self->axes && given; a++)
        empty |= !bf_length(given[a]);
    for (int a = 0; a < self->axes; a++)
        box->axis[a].index =
            given && (empty || !(self->whole >> a & 1)) ? given[a] : (bf_range){0, self->length[a]};
    if (given)
        return;
    int rows = self->owners / self->columns, row = owner / self->columns;
    int first = self->divided[0], second = self->divided[1];
    if (first < 0 && row) {
        box->axis[0].index.end = 0;
    } else if (first >= 0 && rows > 1) {
        int64_t plane = self->total / self->length[first];
        box->axis[first].index = (bf_range){start_of_part(self, row, rows) / plane,
                                            start_of_part(self, row + 1, rows) / plane};
    }
    if (second >= 0)
        box->axis[second].index =
            bf_part(box->axis[second].index, bf_ceil_div(self->length[second], self->columns),
                    owner % self->columns);
}

/* Returns the room that the box needs. */
static int64_t lay_out_box(const bf_distribution *self, int owner, bf_box *box)
{
    *box = (bf_box){.axes = self->axes, .step = 1};
    find_ranges(self, owner, box);
    int64_t stride = 1;
    bool empty = !bf_box_volume(box);
    for (int place = self->axes - 1; place >= 0; place--) {
        int a = self->order[place];
        bf_range ghosts =
            self->ghosts ? self->ghosts[(int64_t)owner * self->axes + a] : (bf_range){0, 0};
        box->axis[a].stride = stride;
        box->origin += (ghosts.begin - box->axis[a].index.begin) * stride;
        stride *= ghosts.begin + bf_length(box->axis[a].index) + (empty ? 0 : self->padding[a]) +
                  ghosts.end;
    }
    return stride;
}

bf_box bf_owner_box(const bf_distribution *self, int owner)
{
    bf_box box;
    lay_out_box(self, owner, &box);
    return box;
}

bf_distribution bf_shares_of_slabs(const bf_distribution *self)
{
    if (!bf_is_plain_slabs(self) || self->axes == 1)
        return *self;
    bf_distribution planes = bf_equal_shares(self->length[self->order[0]], self->owners);
    planes.spacing = self->spacing;
    return bf_with_weight(planes, bf_owner_box(self, 0).axis[self->order[0]].stride);
}

bf_range bf_array_range(const bf_distribution *self, int owner)
{
    if (self->kind == BF_CONTIGUOUS)
        return (bf_range){start_of(self, owner), start_of(self, owner + 1)};
    if (self->kind == BF_CYCLIC)
        return (bf_range){0, bf_cyclic_count(self->owners, owner, self->total)};
    bf_box box;
    return (bf_range){0, lay_out_box(self, owner, &box)};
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
static int box_in_view(const bf_distribution *self, int owner, const bf_box *view,
                       const int *tensor_axis, bf_box *box)
{
    bf_box given = bf_owner_box(self, owner);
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
    if (self->kind == BF_BOXES)
        return box_in_view(self, owner, view, tensor_axis, boxes);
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
    if (self->kind != BF_BOXES)
        return hash;
    hash = BF_HASH_NUMBERS(hash, self->whole, self->columns, self->divided[0], self->divided[1]);
    for (int a = 0; a < self->axes; a++)
        hash = BF_HASH_NUMBERS(hash, self->length[a], self->order[a], self->padding[a]);
    const bf_range *const lists[] = {self->boxes, self->ghosts};
    for (int l = 0; l < BF_COUNT(lists); l++)
        for (int64_t i = 0; lists[l] && i < (int64_t)self->owners * self->axes; i++)
            hash = BF_HASH_NUMBERS(hash, l, lists[l][i].begin, lists[l][i].end);
    return hash;
}
