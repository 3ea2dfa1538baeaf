#include "sixstep/plan/box_pass.h"

static int64_t count_in_chunk(const bf_box *box, const bf_chunk *chunk, int axis)
{
    return bf_length(bf_intersect(box->axis[axis].index, chunk->index[axis]));
}

/* One side of a chunk, with indices from 0. Only in an array does it start beyond address 0. */
static bf_box side_of_chunk(const bf_step *step, const bf_box_pass *self, bf_side side,
                            const bf_chunk *chunk)
{
    const bf_buffer *buffer = &step->buffer[side];
    bf_box box = self->box[side];
    int64_t stride = 1;
    for (int place = box.axes - 1; place >= 0; place--) {
        int a = buffer->distribution.order[place];
        box.axis[a].index.end = count_in_chunk(&box, chunk, a);
        if (bf_is_in(buffer, BF_ARRAY_SPACE))
            box.origin += chunk->index[a].begin * box.axis[a].stride;
        if (bf_is_in(buffer, BF_RING_SPACE))
            box.axis[a].stride = stride;
        stride *= box.axis[a].index.end;
    }
    return box;
}

/* ---- Roles ---- */

/* Axes that continue one another on both sides, with the strides of the innermost. */
typedef struct {
    unsigned axes;
    int innermost;
    int64_t count, stride[BF_SIDES];
} merged_axis;

/* Only the outermost of merged axes may be cut, so that they continue one another in every chunk.
 */
static int merge_axes(const bf_step *step, const bf_box_pass *self, merged_axis *list)
{
    const bf_chunk first = bf_chunk_at(&step->partition, 0);
    const bf_box chunk[] = {side_of_chunk(step, self, BF_SOURCE, &first),
                            side_of_chunk(step, self, BF_TARGET, &first)};
    int count = 0;
    bool open = false;
    for (int place = chunk->axes - 1; place >= 0; place--) {
        int a = step->buffer[BF_SOURCE].distribution.order[place];
        const merged_axis next = {
            1U << a,
            a,
            chunk->axis[a].index.end,
            {chunk[BF_SOURCE].axis[a].stride, chunk[BF_TARGET].axis[a].stride}};
        if (self->role[a] != BF_COUNTS_RUNS || (next.count <= 1 && !step->pass.swaps))
            continue;
        merged_axis *last = &list[bf_max(count - 1, 0)];
        if (open && next.stride[BF_SOURCE] == last->count * last->stride[BF_SOURCE] &&
            next.stride[BF_TARGET] == last->count * last->stride[BF_TARGET]) {
            last->axes |= next.axes;
            last->count *= next.count;
        } else {
            list[count++] = next;
        }
        open = next.count == self->box->axis[a].index.end && !step->pass.swaps;
    }
    return count;
}

/* Lanes should fill a vector, and be adjacent in memory if they can. Among equals, the inner axis
 * is better. */
static int64_t merit_as_lanes(const merged_axis *axis)
{
    int64_t adjacent = (axis->stride[BF_SOURCE] == 1) + (axis->stride[BF_TARGET] == 1);
    return 4 * bf_min(axis->count, BF_LANE_GRAIN / 2) + adjacent;
}

/* Gives a role to one merged axis, and removes that from the list. */
static void assign(bf_box_pass *self, bf_axis_name role, merged_axis *list, int *count,
                   bool in_order)
{
    int best = 0;
    self->innermost[role] = -1;
    if (!*count)
        return;
    for (int i = 1; i < *count && !in_order; i++)
        if (role == BF_LANES ? merit_as_lanes(&list[i]) > merit_as_lanes(&list[best])
                             : list[i].count > list[best].count)
            best = i;
    self->innermost[role] = list[best].innermost;
    for (int a = 0; a < self->box->axes; a++)
        self->role[a] = list[best].axes >> a & 1 ? (int)role : self->role[a];
    for (--*count; best < *count; best++)
        list[best] = list[best + 1];
}

/* Long rows have no lanes, since their subpasses find lanes within each row. */
static void assign_roles(const bf_step *step, bf_box_pass *self)
{
    const bf_distribution *source = &step->buffer[BF_SOURCE].distribution,
                          *target = &step->buffer[BF_TARGET].distribution;
    int innermost = source->order[source->axes - 1];
    for (int a = 0; a < source->axes; a++)
        self->role[a] = a == step->axis ? BF_POINTS : BF_COUNTS_RUNS;
    if (step->pass.components)
        self->role[innermost] = BF_COUNTS_COMPONENTS;
    self->innermost[BF_POINTS] = step->axis;
    merged_axis list[BF_MAX_AXES];
    int count = merge_axes(step, self, list), none = 0;
    bool long_rows =
        step->is_long && innermost == step->axis && target->order[source->axes - 1] == innermost;
    assign(self, BF_LANES, list, long_rows ? &none : &count, step->pass.swaps);
    assign(self, BF_BATCH, list, &count, step->pass.swaps);
}

bf_box_pass bf_localize_box_pass(const bf_plan *plan, const bf_step *step, int rank)
{
    bf_box_pass self = {0};
    const bf_chunk portion = bf_box_portion(step, rank);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_buffer *buffer = &step->buffer[side];
        bool in_array = bf_is_in(buffer, BF_ARRAY_SPACE);
        bf_box *box = &self.box[side];
        *box = bf_owner_box(&buffer->distribution, in_array ? rank / plan->strategy.group : 0);
        box->origin = in_array ? box->origin : 0;
        for (int a = 0; a < box->axes; a++) {
            bf_range index =
                a == step->axis ? (bf_range){0, buffer->distribution.length[a]} : portion.index[a];
            box->origin += in_array * index.begin * box->axis[a].stride;
            box->axis[a].index = (bf_range){0, bf_length(portion.index[a]) ? bf_length(index) : 0};
        }
    }
    self.first_batch = portion.index[step->partition.axis].begin;
    assign_roles(step, &self);
    return self;
}

/* ---- Chunks ---- */

int64_t bf_box_pass_runs(const bf_box_pass *self, const bf_chunk *chunk)
{
    int64_t runs = 1;
    for (int a = 0; a < self->box->axes; a++) {
        int64_t count = count_in_chunk(self->box, chunk, a);
        runs *= self->role[a] == BF_COUNTS_RUNS ? count : count > 0;
    }
    return runs;
}

bf_pass bf_box_pass_run(const bf_step *step, const bf_box_pass *self, const bf_chunk *chunk,
                        int64_t run)
{
    bf_pass pass = step->pass;
    pass.axis[BF_LANES].count = bf_box_pass_runs(self, chunk) > 0;
    for (int a = 0; a < self->box->axes; a++)
        if (self->role[a] == BF_LANES || self->role[a] == BF_BATCH)
            pass.axis[self->role[a]].count *= count_in_chunk(self->box, chunk, a);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_box box = side_of_chunk(step, self, side, chunk);
        int64_t rest = run, beyond = 1;
        pass.origin[side] = box.origin;
        for (int a = box.axes - 1; a >= 0; a--) {
            int64_t count = self->role[a] == BF_COUNTS_RUNS ? bf_max(box.axis[a].index.end, 1) : 1;
            pass.origin[side] += rest % count * box.axis[a].stride;
            rest /= count;
            beyond = bf_max(beyond, box.axis[a].index.end * box.axis[a].stride);
        }
        for (int role = 0; role < BF_AXES; role++)
            pass.axis[role].stride[side] =
                self->innermost[role] < 0 ? beyond : box.axis[self->innermost[role]].stride;
    }
    if (pass.swaps) {
        pass.order = pass.axis[BF_BATCH].twiddle =
            self->box->axis[self->innermost[BF_LANES]].index.end;
        pass.axis[BF_LANES].twiddle = 1;
        pass.twiddle = self->first_batch * pass.order;
    }
    return pass;
}
