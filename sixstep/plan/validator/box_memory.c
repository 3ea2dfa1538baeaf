/* Checks one rank's part in a step that is divided by boxes: that the ranks' portions cover the
 * tensor, that a pass keeps to its owner's memory and to whole lines, that ghost cells stay
 * untouched, and that no chunk overwrites what is still to be read. Addresses are those of the
 * owner's memory, in reals. */
#include "sixstep/plan/validator/checks.h"

/* Ranges on the tensor's axes. */
static bf_chunk portion_of(const bf_step *step, int rank)
{
    const bf_chunk in_view = bf_box_portion(step, rank);
    bf_chunk portion = {0};
    for (int a = 0; a < step->view.axes; a++)
        portion.index[step->tensor_axis[a]] = in_view.index[a];
    return portion;
}

static int64_t common_volume(const bf_chunk *one, const bf_chunk *other, int axes)
{
    int64_t volume = 1;
    for (int a = 0; a < axes; a++)
        volume *= bf_length(bf_intersect(one->index[a], other->index[a]));
    return volume;
}

static bool is_same_range(bf_range one, bf_range other)
{
    return one.begin == other.begin && one.end == other.end;
}

static bf_status check_portions(const bf_local_plan *local, const bf_step *step)
{
    int axes = step->view.axes;
    const bf_chunk own = portion_of(step, local->rank);
    int64_t covered = 0;
    for (int rank = 0; rank < bf_plan_ranks(local->plan); rank++) {
        const bf_chunk other = portion_of(step, rank);
        covered += common_volume(&other, &other, axes);
        if (rank != local->rank && common_volume(&own, &other, axes))
            return bf_plan_fault(step, "gives the ranks %d and %d the same elements", local->rank,
                                 rank);
    }
    if (covered != bf_box_volume(&step->view))
        return bf_plan_fault(step, "gives some elements to no rank");
    for (const bf_cut *cut = step->partition.cut; cut < step->partition.cut + step->partition.cuts;
         cut++)
        if (bf_cut_of_axis(&step->partition, cut->axis) != cut || cut->length < 1 ||
            (step->kind == BF_PASS && cut->axis == step->axis) ||
            (common_volume(&own, &own, axes) &&
             cut->length * cut->count < bf_length(own.index[step->tensor_axis[cut->axis]])))
            return bf_plan_fault(step, "cuts lines, or has no chunk for some indices of rank %d",
                                 local->rank);
    return BF_OK;
}

/* The rank's portion of a step on one side. A pass changes the length of its axis. */
static bf_chunk side_portion(const bf_step *step, bf_side side, int rank)
{
    bf_chunk portion = portion_of(step, rank);
    if (step->kind == BF_PASS &&
        bf_length(portion.index[step->axis]) == bf_pass_count(&step->pass, BF_POINTS, BF_SOURCE))
        portion.index[step->axis].end = bf_pass_count(&step->pass, BF_POINTS, side);
    return portion;
}

/* A step takes over its rank's portion from the step before it, or else only the ranges of its
 * rounds. Those must also be the ranges of the ranks that deliver to it. */
static bool continues_portion(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    int axes = step->view.axes;
    const bf_chunk own = side_portion(step, BF_SOURCE, local->rank);
    if (!step->awaits_round) {
        const bf_chunk before = side_portion(step - 1, BF_TARGET, local->rank);
        int64_t common = common_volume(&own, &before, axes);
        return common == common_volume(&own, &own, axes) &&
               common == common_volume(&before, &before, axes);
    }
    int axis = step->partition.cut->axis;
    for (int rank = 0; rank < bf_plan_ranks(local->plan); rank++) {
        const bf_chunk other = side_portion(step - 1, BF_TARGET, rank);
        if (common_volume(&own, &other, axes) && own.index[axis].begin != other.index[axis].begin)
            return false;
    }
    return true;
}

/* ---- Addresses ---- */

static bf_access access_to(const bf_buffer *buffer, const bf_box *box)
{
    return (bf_access){*buffer, bf_set_expanded(bf_set_of_box(box), bf_reals_in_element(buffer))};
}

static bf_access owner_access(const bf_local_plan *local, const bf_buffer *buffer)
{
    const bf_box box =
        bf_owner_box(&buffer->distribution, local->rank / local->plan->strategy.group);
    return access_to(buffer, &box);
}

/* The addresses that a chunk of a pass must touch on one side, from the buffer alone. False if the
 * buffer does not have them. */
static bool find_chunk(const bf_local_plan *local, const bf_step *step, bf_side side,
                       const bf_chunk *chunk, bf_box *box)
{
    const bf_buffer *buffer = &step->buffer[side];
    const bf_chunk portion = side_portion(step, side, local->rank);
    bool in_array = bf_is_in(buffer, BF_ARRAY_SPACE), inside = true;
    *box = bf_owner_box(&buffer->distribution,
                        in_array ? local->rank / local->plan->strategy.group : 0);
    box->origin *= in_array;
    for (int64_t place = box->axes - 1, stride = 1; place >= 0; place--) {
        int a = buffer->distribution.order[place];
        bf_range index = bf_intersect((bf_range){0, bf_length(portion.index[a])}, chunk->index[a]);
        int64_t first = in_array ? portion.index[a].begin + index.begin : 0;
        index = (bf_range){first, first + bf_length(index)};
        if (bf_is_in(buffer, BF_RING_SPACE))
            box->axis[a].stride = stride;
        else
            inside &=
                index.begin >= box->axis[a].index.begin && index.end <= box->axis[a].index.end;
        box->axis[a].index = index;
        stride *= bf_length(index);
    }
    return inside || !bf_box_volume(box);
}

static bf_index_set touched_by_run(const bf_pass *pass, bf_side side)
{
    const bf_box box = bf_pass_box(pass, side);
    bf_index_set set = bf_set_of_box(&box);
    bf_set_add_axis(&set, bf_pass_components(pass), 1);
    return set;
}

/* The runs of a chunk are translations of one another, so the first and the last stand for all. */
static bool keeps_to_chunk(const bf_local_plan *local, int s, bf_side side, int64_t number)
{
    const bf_step *step = &local->plan->step[s];
    const bf_box_pass *boxes = &local->step[s].boxes;
    const bf_chunk chunk = bf_chunk_at(&step->partition, number);
    int64_t runs = bf_box_pass_runs(boxes, &chunk);
    bf_box box;
    if (!find_chunk(local, step, side, &chunk, &box) || !runs != !bf_box_volume(&box))
        return false;
    const bf_index_set wanted = bf_set_of_box(&box);
    for (int64_t run = 0; run < runs; run += bf_max(runs - 1, 1)) {
        const bf_pass pass = bf_box_pass_run(step, boxes, &chunk, run);
        const bf_index_set touched = touched_by_run(&pass, side);
        if (!bf_set_is_nested(&touched) || !bf_set_contains(&wanted, &touched) ||
            runs * bf_set_size(&touched) != bf_set_size(&wanted) ||
            pass.axis[BF_POINTS].stride[side] != box.axis[step->axis].stride ||
            box.axis[step->axis].index.begin)
            return false;
    }
    return true;
}

/* Where an array has ghost cells, a step may write only the elements of the plan's ends. */
static bool spares_ghost_cells(const bf_local_plan *local, const bf_buffer *target)
{
    bool has_ghosts = false, in_an_end = false;
    for (const bf_buffer *end = local->plan->end; end < local->plan->end + BF_SIDES; end++) {
        if (end->memory != target->memory)
            continue;
        const bf_access elements = owner_access(local, end), written = owner_access(local, target);
        has_ghosts |= end->distribution.ghosts != NULL;
        in_an_end |= bf_set_contains(&elements.set, &written.set);
    }
    return !has_ghosts || in_an_end;
}

/* ---- Overwriting ---- */

/* Whether the owner has the same indices of an axis in both buffers, and each overwrites only its
 * own.
 */
static bool is_confined(const bf_local_plan *local, const bf_buffer *source,
                        const bf_buffer *target, int axis)
{
    int owner = local->rank / local->plan->strategy.group;
    const bf_access read = owner_access(local, source), written = owner_access(local, target);
    return is_same_range(bf_owner_box(&source->distribution, owner).axis[axis].index,
                         bf_owner_box(&target->distribution, owner).axis[axis].index) &&
           bf_is_confined(&read, axis, &written, axis);
}

/* A pass that swaps rows has the source's lanes where the target has its batch, and the reverse. */
static bool swaps_rows(const bf_local_plan *local, int s, const bf_access *read,
                       const bf_access *written)
{
    const bf_box_pass *boxes = &local->step[s].boxes;
    const int *swapped = &boxes->innermost[BF_LANES];
    bool right = !local->plan->step[s].partition.cuts && bf_plan_owners(local->plan) == 1 &&
                 swapped[0] >= 0 && swapped[1] == local->plan->step[s].partition.axis &&
                 read->set.axis[swapped[0]].count == read->set.axis[swapped[1]].count;
    for (int a = 0; a < boxes->box->axes && right; a++) {
        int other = a == swapped[0] ? swapped[1] : a == swapped[1] ? swapped[0] : a;
        right = (other == a && boxes->role[a] != BF_COUNTS_RUNS) ||
                bf_is_confined(read, a, written, other);
    }
    return right;
}

/* The addresses of one chunk in an owner's box, if the step's portions start where that does. */
static bf_range hull_of_chunk(const bf_step *step, const bf_access *access, int64_t turn)
{
    const bf_chunk chunk = bf_chunk_in_turn(&step->partition, turn);
    bf_index_set set = access->set;
    for (int a = 0; a < step->view.axes; a++) {
        int axis = step->tensor_axis[a];
        set = bf_set_slice(set, axis,
                           bf_intersect(chunk.index[a], (bf_range){0, set.axis[axis].count}));
    }
    return bf_set_hull(&set);
}

/* Whether each chunk writes only outside the addresses that later ones read. */
static bool is_in_safe_order(const bf_step *reader, const bf_access *read, const bf_access *written)
{
    bf_range later = {INT64_MAX, 0};
    for (int64_t turn = bf_chunk_count(&reader->partition) - 1; turn >= 0; turn--) {
        bf_range hull = hull_of_chunk(reader, read, turn);
        if (bf_length(bf_intersect(later, hull_of_chunk(reader, written, turn))))
            return false;
        if (bf_length(hull))
            later = (bf_range){bf_min(later.begin, hull.begin), bf_max(later.end, hull.end)};
    }
    return true;
}

/* Whether every rank that reads or writes this owner's box starts its chunks on an axis where the
 * box starts. Otherwise it may at least start them where all others do that share an index with it.
 */
static bool are_chunks_aligned(const bf_local_plan *local, const bf_step *step,
                               const bf_buffer *buffer, int axis, bool with_box)
{
    const bf_box box =
        bf_owner_box(&buffer->distribution, local->rank / local->plan->strategy.group);
    const bf_chunk own = portion_of(step, local->rank);
    bf_chunk held;
    for (int a = 0; a < box.axes; a++)
        held.index[a] = box.axis[a].index;
    bf_range model = with_box ? held.index[axis] : own.index[axis];
    for (int rank = 0; rank < bf_plan_ranks(local->plan); rank++) {
        const bf_chunk other = portion_of(step, rank);
        bool concerned = with_box ? common_volume(&held, &other, box.axes) > 0
                                  : common_volume(&own, &own, box.axes) &&
                                        common_volume(&other, &other, box.axes);
        if (concerned && bf_length(bf_intersect(other.index[axis], model)) &&
            other.index[axis].begin != model.begin)
            return false;
    }
    return true;
}

/* A later step of the stage writes the memory that `reader` reads. It does so after that chunk, or
 * that round, has been read by all of the owner's ranks, or else by the one rank that concerns it.
 */
static bool overwrites_own_chunk(const bf_local_plan *local, const bf_step *reader,
                                 const bf_step *writer)
{
    const bf_buffer *source = &reader->buffer[BF_SOURCE], *target = &writer->buffer[BF_TARGET];
    const bf_access read = owner_access(local, source), written = owner_access(local, target);
    const bf_partition *partition = &reader->partition;
    bool alone = local->plan->strategy.group == 1;
    bool confined = alone || writer->awaits_round || bf_has_messages(reader) ||
                    bf_has_messages(writer) || is_confined(local, source, target, partition->axis);
    bool ordered = alone && !writer->awaits_round;
    for (int c = 0; c < (writer->awaits_round ? 1 : partition->cuts); c++) {
        int axis = reader->tensor_axis[partition->cut[c].axis];
        if (partition->cut[c].count == 1)
            continue;
        bool start_with_box = are_chunks_aligned(local, reader, source, axis, true) &&
                              are_chunks_aligned(local, writer, target, axis, true);
        confined &= is_confined(local, source, target, axis) &&
                    (start_with_box || are_chunks_aligned(local, reader, source, axis, false));
        ordered &= start_with_box;
    }
    return confined || (ordered && is_in_safe_order(reader, &read, &written));
}

/* Threads take lines in any order, and read each whole before they write it. */
static bool works_in_place(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    const bf_buffer *source = &step->buffer[BF_SOURCE], *target = &step->buffer[BF_TARGET];
    const bf_access read = owner_access(local, source), written = owner_access(local, target);
    if (step->pass.swaps)
        return swaps_rows(local, s, &read, &written);
    bool confined = step->kind == BF_PASS && step->pass.operation == BF_DFT;
    for (int a = 0; a < step->view.axes && confined; a++)
        confined = a == step->axis || local->step[s].boxes.role[a] == BF_COUNTS_COMPONENTS ||
                   is_confined(local, source, target, a);
    return confined;
}

static bool keeps_panel_as_it_is(const bf_step *step)
{
    const bf_buffer *source = &step->buffer[BF_SOURCE], *target = &step->buffer[BF_TARGET];
    return step->pass.operation == BF_DFT && source->real == target->real &&
           bf_distribution_hash(0, &source->distribution) ==
               bf_distribution_hash(0, &target->distribution);
}

static bf_status check_overwriting(const bf_local_plan *local, int s)
{
    const bf_step *writer = &local->plan->step[s];
    const bf_buffer *target = &writer->buffer[BF_TARGET];
    bool in_place = writer->buffer[BF_SOURCE].memory == target->memory;
    if (!bf_is_in(target, BF_ARRAY_SPACE))
        return !in_place || keeps_panel_as_it_is(writer)
                   ? BF_OK
                   : bf_plan_fault(writer, "reorders its panel in place");
    if (!spares_ghost_cells(local, target))
        return bf_plan_fault(writer, "may write ghost cells of rank %d", local->rank);
    if (writer->pass.swaps && !in_place)
        return bf_plan_fault(writer, "swaps rows between two arrays");
    const bf_access written = owner_access(local, target);
    for (const bf_step *reader = writer;; reader--) {
        const bf_buffer *source = &reader->buffer[BF_SOURCE];
        if (source->memory == target->memory) {
            const bf_access read = owner_access(local, source);
            if (bf_sets_overlap(&read.set, &written.set) &&
                !(reader == writer ? works_in_place(local, s)
                                   : overwrites_own_chunk(local, reader, writer)))
                return bf_plan_fault(writer, "may overwrite elements before '%s' has read them",
                                     reader->name);
        }
        if (reader->starts_stage)
            return BF_OK;
    }
}

bf_status bf_check_box_step(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    bf_status status = check_portions(local, step);
    if (status)
        return status;
    if (!step->starts_stage && !continues_portion(local, s))
        return bf_plan_fault(step, "has other elements on rank %d than '%s'", local->rank,
                             step[-1].name);
    for (bf_side side = BF_SOURCE; side < BF_SIDES && step->kind == BF_PASS; side++)
        if (!keeps_to_chunk(local, s, side, 0) ||
            !keeps_to_chunk(local, s, side, bf_chunk_count(&step->partition) - 1))
            return bf_plan_fault(step, "%s outside the lines of rank %d",
                                 side == BF_SOURCE ? "reads" : "writes", local->rank);
    return check_overwriting(local, s);
}
