#include "sixstep/plan/rules/box_stage.h"

#include "sixstep/plan/grids.h"
#include "sixstep/plan/rules/in_place.h"
#include "sixstep/plan/rules/rules.h"

enum {
    MOST_COMPONENTS = 7, /* more fill a vector of lanes */
    PLANE_BYTES_PER_THREAD = 256 * 1024,
    THREADS_OF_A_CACHE = 8,
    ROUNDS = 8,
    LONG_RUN = 4 * BF_LANE_GRAIN, /* of a cut across the innermost axis */

    /* What a stage may cost beside its sweep. */
    SECOND_PASS_COST = 2,
    LOCAL_COPY_COST = 8,
    SHORT_RUNS_COST = 12
};

/* Below this share, the memory of a work array matters less than the time that short runs take. */
static const int64_t large_share = 32 * BF_MIB;

/* Two passes run together only if their planes keep this fraction of an owner's ranks busy. */
static const double busy_enough = 0.8;

bool bf_offers_axis(const bf_plan *plan, int axis)
{
    const bf_shape *shape = &plan->problem.shape;
    int64_t fixed = plan->strategy.offload.length;
    return shape->kind[axis] == BF_COMPLEX_DFT && !shape->modes[axis] &&
           (bf_has_whole_passes(plan) || (fixed && shape->length[axis] % fixed == 0));
}

/* ---- Sizes ---- */

static const bf_distribution *boxes_of(const bf_box_stage *self)
{
    return &self->data->distribution;
}

/* The axis at a place in one end's memory, counted from the innermost, which is 0. Any place beyond
 * the outermost axis gives that one. */
static int inner_axis(const bf_box_stage *self, bf_side side, int place)
{
    const bf_distribution *array = &self->end[side].distribution;
    return array->order[bf_max(array->axes - 1 - place, 0)];
}

static bool is_local(const bf_box_stage *self)
{
    return !self->through_panel[BF_SOURCE] && !self->through_panel[BF_TARGET];
}

static bool is_in_place(const bf_box_stage *self)
{
    return self->end[BF_SOURCE].memory == self->end[BF_TARGET].memory;
}

static bool is_transformed(const bf_box_stage *self, int axis)
{
    return axis == self->axis[0] || axis == self->axis[self->passes - 1];
}

/* The most indices of an axis that a chunk has, with the cuts so far. */
static int64_t chunk_length(const bf_box_stage *self, const bf_distribution *boxes, int axis)
{
    const bf_partition *partition = &self->partition;
    int64_t length = bf_longest_range(boxes, axis);
    if (axis == partition->axis)
        length = bf_ceil_div(length, partition->ranks / boxes->owners);
    return bf_min(length, bf_length(bf_chunk_at(partition, 0).index[axis]));
}

static int64_t chunk_bytes(const bf_plan *plan, const bf_box_stage *self)
{
    int64_t most = 0;
    for (const bf_buffer *data = self->data; data <= self->data + self->passes; data++) {
        int64_t bytes = bf_buffer_element_bytes(plan, data);
        for (int a = 0; a < data->distribution.axes; a++)
            bytes *= chunk_length(self, &data->distribution, a);
        most = bf_max(most, bytes);
    }
    return most;
}

static int64_t share_bytes(const bf_plan *plan, const bf_box_stage *self)
{
    bf_box_stage uncut = *self;
    uncut.partition.cuts = 0;
    return chunk_bytes(plan, &uncut);
}

/* A chunk that only goes through the scratch should stay in the level-2 caches. Many threads need
 * more, so that those of each level-3 cache have planes of their own. */
static int64_t wanted_bytes(const bf_plan *plan, const bf_box_stage *self)
{
    const bf_strategy *strategy = &plan->strategy;
    if (!is_local(self) || strategy->limits.chunk_bytes)
        return strategy->chunk_bytes;
    if (strategy->threads < THREADS_OF_A_CACHE)
        return (int64_t)strategy->threads * PLANE_BYTES_PER_THREAD;
    return bf_clamp(share_bytes(plan, self) / 16, BF_MIB, strategy->level3_bytes / 2);
}

/* ---- Chunks ---- */

static void add_cut(bf_box_stage *self, int axis, int64_t length)
{
    const bf_cut cut = {axis, length,
                        bf_ceil_div(chunk_length(self, boxes_of(self), axis), length)};
    self->partition.cut[self->partition.cuts++] = cut;
}

static bool is_innermost(const bf_box_stage *self, int axis)
{
    return axis == inner_axis(self, BF_SOURCE, 0) || axis == inner_axis(self, BF_TARGET, 0);
}

/* The axis that gives a lone pass its lanes is cut at whole vectors. Across the innermost axis,
 * runs are as long as leaves the ring within a tenth of the share. On one node such a ring has a
 * single slot. */
static int64_t grain_of(const bf_plan *plan, const bf_box_stage *self, int axis, int64_t each)
{
    int place = inner_axis(self, BF_SOURCE, 0) == self->component_axis;
    place += inner_axis(self, BF_SOURCE, place) == *self->axis;
    bool lanes = is_innermost(self, axis) || axis == inner_axis(self, BF_SOURCE, place);
    if (!lanes || self->passes > 1 || plan->strategy.limits.chunk_bytes)
        return 1;
    int slots = plan->strategy.ring_group == bf_plan_ranks(plan) ? 1 : 2,
        vector = BF_LANE_GRAIN / 2;
    int64_t fitting = share_bytes(plan, self) / 10 / (slots * each) / vector * vector;
    return bf_clamp(fitting, vector, is_innermost(self, axis) ? LONG_RUN : BF_LANE_GRAIN);
}

/* Of the given axes, the outer ones are cut into single indices, down to the first one of which
 * several fit. */
static void cut_into_chunks(const bf_plan *plan, bf_box_stage *self, unsigned axes)
{
    int64_t wanted = wanted_bytes(plan, self);
    for (int innermost = 0; innermost < 2; innermost++) {
        for (int place = boxes_of(self)->axes - 1; place >= 0; place--) {
            int axis = inner_axis(self, BF_SOURCE, place);
            int64_t bytes = chunk_bytes(plan, self),
                    count = chunk_length(self, boxes_of(self), axis);
            if (!(axes >> axis & 1) || is_innermost(self, axis) != innermost || bytes <= wanted ||
                count == 1)
                continue;
            int64_t each = bytes / count, grain = grain_of(plan, self, axis, each);
            add_cut(self, axis, bf_max(wanted / (each * grain), 1) * grain);
        }
    }
}

/* The ranks of an owner divide the outermost axis that leaves them nearly equal work. Returns the
 * fraction of them that is busy. */
static double divide_among_ranks(const bf_plan *plan, bf_box_stage *self, unsigned axes)
{
    int group = plan->strategy.group;
    double best = 0;
    for (int place = boxes_of(self)->axes - 1; place >= 0; place--) {
        int axis = inner_axis(self, BF_SOURCE, place);
        int64_t count = bf_longest_range(boxes_of(self), axis);
        double busy = (double)count / (double)bf_round_up(count, group);
        if (axis >= 0 && axes >> axis & 1 && busy > 1.1 * best) {
            best = busy;
            self->partition.axis = axis;
        }
    }
    return group == 1 ? 1 : best;
}

/* ---- Arranging a stage ---- */

static bool has_ghost_cells(const bf_distribution *array, int axis)
{
    for (int64_t owner = 0; array->ghosts && owner < array->owners; owner++)
        if (array->ghosts[owner * array->axes + axis].begin ||
            array->ghosts[owner * array->axes + axis].end)
            return true;
    return false;
}

/* Interleaved fields are too few for lanes, so a pass along the axis just outside them takes them
 * as its points' components. */
static int find_component_axis(const bf_plan *plan, const bf_box_stage *self)
{
    int axis = inner_axis(self, BF_SOURCE, 0), along = inner_axis(self, BF_SOURCE, 1);
    const bf_distribution *boxes = boxes_of(self);
    bool suits = along != axis && is_transformed(self, along) &&
                 !bf_only_moves(&plan->problem.shape) &&
                 plan->problem.shape.kind[axis] == BF_NO_TRANSFORM && boxes->length[axis] > 1 &&
                 boxes->length[axis] <= MOST_COMPONENTS && bf_is_whole_axis(boxes, axis) &&
                 !bf_offers_axis(plan, along) && (boxes->axes > 2 || plan->strategy.group == 1);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        suits &= inner_axis(self, side, 0) == axis && inner_axis(self, side, 1) == along &&
                 !has_ghost_cells(&self->end[side].distribution, axis);
    return suits ? axis : -1;
}

/* The axes whose indices count the stage's work. For two passes, those are outside their planes. */
static unsigned counting_axes(const bf_box_stage *self)
{
    unsigned axes = 0;
    for (int place = boxes_of(self)->axes - 1; place >= 0; place--) {
        int axis = inner_axis(self, BF_SOURCE, place);
        if (is_transformed(self, axis) && self->passes > 1)
            break;
        if (!is_transformed(self, axis) && axis != self->component_axis &&
            (self->passes == 1 || !is_innermost(self, axis)))
            axes |= 1U << axis;
    }
    return axes;
}

static bool can_swap(const bf_plan *plan, const bf_box_stage *self)
{
    int inner = 1 + (self->component_axis >= 0);
    return *self->axis == inner_axis(self, BF_SOURCE, inner - 1) &&
           !bf_offers_axis(plan, *self->axis) && !bf_is_long_axis(plan, *self->axis) &&
           boxes_of(self)->length[inner_axis(self, BF_SOURCE, 0)] > 1 &&
           bf_is_square_transposition(&self->end[BF_SOURCE], &self->end[BF_TARGET], inner) &&
           boxes_of(self)->length[inner_axis(self, BF_SOURCE, inner)] > 1;
}

/* Restricts a stage whose ends are one memory to chunks that overwrite nothing still to be read. A
 * tile can do that by itself only if it keeps its places. Otherwise the chunks go through the
 * panel.
 */
static void keep_from_overwriting(const bf_plan *plan, bf_box_stage *self)
{
    const bf_buffer *source = &self->end[BF_SOURCE], *target = &self->end[BF_TARGET];
    unsigned all = self->cuttable, confined = bf_confined_axes(source, target, all);
    bool local = is_local(self);
    bool alone = plan->strategy.group == 1, backwards = false;
    bool by_tiles = !bf_only_moves(&plan->problem.shape);
    if (confined == all && by_tiles)
        return;
    if (local && by_tiles && self->passes == 1 && can_swap(plan, self)) {
        self->swaps = true;
        self->partition.axis = inner_axis(self, BF_SOURCE, 2 + (self->component_axis >= 0));
        return;
    }
    bool in_own_boxes = bf_same_boxes(&source->distribution, boxes_of(self)) ||
                        bf_same_boxes(&target->distribution, boxes_of(self));
    unsigned ordered = alone && in_own_boxes ? bf_ordered_axes(source, target, all, &backwards) : 0;
    self->cuttable = ordered & ~confined ? ordered : confined;
    self->partition.backwards = ordered & ~confined && backwards;
    self->through_panel[BF_TARGET] |= local && (self->passes == 1 || !alone);
}

static bool can_pair_passes(const bf_plan *plan, const bf_box_stage *self)
{
    const bf_strategy *strategy = &plan->strategy;
    bool suits = self->cuttable && strategy->limits.sweeps != 3;
    for (int p = 0; p < self->passes; p++)
        suits &= !bf_offers_axis(plan, self->axis[p]) && !bf_is_long_axis(plan, self->axis[p]);
    int64_t bytes = chunk_bytes(plan, self);
    return suits &&
           (bytes <= wanted_bytes(plan, self) ||
            bytes <= bf_min(strategy->level3_bytes, bf_max(share_bytes(plan, self) / 16, BF_MIB)));
}

/* Planes stay where they are if one pass leaves their form as it is, and the other keeps its lines
 * in their places. That spares the cache a second copy. */
static bf_side side_between_passes(const bf_box_stage *self)
{
    const bf_buffer *end = self->end, *middle = &self->data[1];
    unsigned all = (1U << middle->distribution.axes) - 1;
    if (self->passes == 1 || !is_local(self) || !is_in_place(self))
        return BF_SIDES;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        unsigned others = all & ~(1U << self->axis[!side]);
        if (self->component_axis >= 0 && self->axis[!side] == inner_axis(self, BF_SOURCE, 1))
            others &= ~(1U << self->component_axis);
        if (end[side].real == middle->real &&
            end[side].distribution.total == middle->distribution.total &&
            bf_confined_axes(&end[BF_SOURCE], &end[BF_TARGET], others) == others)
            return side;
    }
    return BF_SIDES;
}

/* The cost of chunks that are not cut as the stage would like. */
static int cost_of_chunks(const bf_plan *plan, const bf_box_stage *self)
{
    const bf_partition *partition = &self->partition;
    int64_t share = share_bytes(plan, self), bytes = chunk_bytes(plan, self);
    if (bytes > bf_max(share / 8, 2 * plan->strategy.chunk_bytes))
        return BF_WORK_ARRAY_COST + BF_SWEEP_COST;
    if (!partition->cuts || !is_innermost(self, partition->cut->axis))
        return 0;
    return SHORT_RUNS_COST * (share < large_share && !plan->strategy.limits.chunk_bytes ? 2 : 1);
}

int bf_arrange_stage(const bf_plan *plan, bf_box_stage *self)
{
    bool in_place = is_in_place(self);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        self->through_panel[side] = !bf_same_boxes(&self->end[side].distribution, boxes_of(self));
    bool delivers = self->through_panel[BF_TARGET];
    self->partition = (bf_partition){.ranks = bf_plan_ranks(plan), .division = BF_BY_BOXES};
    self->component_axis = find_component_axis(plan, self);
    const unsigned all = self->cuttable = counting_axes(self);
    double busy = divide_among_ranks(plan, self, all);
    if (in_place)
        keep_from_overwriting(plan, self);
    self->between = side_between_passes(self);
    if (self->passes > 1 || !is_local(self))
        cut_into_chunks(plan, self, self->cuttable);
    if (self->passes > 1 && (busy < busy_enough || !can_pair_passes(plan, self)))
        return BF_IMPOSSIBLE;
    return BF_SWEEP_COST + SECOND_PASS_COST * (self->passes - 1) + !in_place +
           self->through_panel[BF_SOURCE] +
           LOCAL_COPY_COST * (self->through_panel[BF_TARGET] && !delivers) +
           (self->cuttable != all ? cost_of_chunks(plan, self) : 0);
}

/* ---- Rounds ---- */

/* Rounds are ranges of an axis that neither stage transforms, and that both have divided alike. */
static int find_round_axis(const bf_plan *plan, const bf_box_stage *first,
                           const bf_box_stage *second)
{
    const bf_partition *partition = &first->partition;
    for (int place = boxes_of(first)->axes - 1; place >= 0; place--) {
        int axis = inner_axis(first, BF_SOURCE, place);
        bool is_cut = partition->cuts && partition->cut->axis == axis;
        bool long_runs = !is_innermost(first, axis) || plan->strategy.limits.chunk_bytes ||
                         bf_longest_range(boxes_of(first), axis) >= 2 * LONG_RUN;
        bool divided =
            plan->strategy.group > 1 && (axis == partition->axis || axis == second->partition.axis);
        bool regular = bf_is_whole_axis(boxes_of(first), axis) ||
                       (!boxes_of(first)->boxes && !boxes_of(second)->boxes);
        if ((first->cuttable & second->cuttable) >> axis & 1 && !divided && regular &&
            (is_cut || long_runs) && bf_longest_range(boxes_of(first), axis) > 1 &&
            bf_same_ranges(boxes_of(first), boxes_of(second), axis))
            return axis;
    }
    return -1;
}

/* A lone pass that delivers, and then one that stays in the array to which it delivered. */
static bool have_form_for_rounds(const bf_box_stage *first, const bf_box_stage *second)
{
    return first->passes == 1 && !first->through_panel[BF_SOURCE] &&
           first->through_panel[BF_TARGET] && first->partition.cuts &&
           !first->partition.backwards && second->passes == 1 && is_local(second) &&
           is_in_place(second) && first->component_axis == second->component_axis;
}

/* A first stage that works in place keeps its cuts, and its later rounds must be out of the
 * second's reach. */
bool bf_overlap_stages(const bf_plan *plan, bf_box_stage *first, bf_box_stage *second)
{
    bf_partition *partition = &first->partition;
    bool suits = bf_plan_owners(plan) > 1 && have_form_for_rounds(first, second);
    int axis = suits ? find_round_axis(plan, first, second) : -1;
    if (axis < 0)
        return false;
    bool recut = axis != partition->cut->axis;
    if (is_in_place(first) &&
        (recut || !bf_confined_axes(&first->end[BF_SOURCE], &second->end[BF_TARGET], 1U << axis)))
        return false;
    if (recut) {
        int64_t length = bf_ceil_div(bf_longest_range(boxes_of(first), axis), ROUNDS);
        bool runs = is_innermost(first, axis) && !plan->strategy.limits.chunk_bytes;
        partition->cuts = 0;
        add_cut(first, axis, runs ? bf_round_up(length, LONG_RUN) : length);
        cut_into_chunks(plan, first, first->cuttable & ~(1U << axis));
    }
    for (const bf_cut *cut = partition->cut; cut < partition->cut + partition->cuts; cut++) {
        int along = cut->axis == *second->axis ? *first->axis : cut->axis;
        int64_t length = bf_ceil_div(chunk_length(second, boxes_of(second), along), cut->count);
        second->partition.cut[second->partition.cuts++] =
            cut == partition->cut ? *cut : (bf_cut){along, length, cut->count};
    }
    return true;
}
