#include "sixstep/run/executor.h"

#include "mpi/agree.h"

/* A plan under way. */
typedef struct {
    const bf_local_plan *local;
    const bf_plan *plan;
    bf_bindings bound;
    const bf_resources *resources;
    bf_phases *phases;
    int64_t elements_done, elements; /* of this rank's passes, about */
    bf_status status;                /* only a file's transfers can fail on the way */
} execution;

static void report(const execution *run, double fraction)
{
    if (run->bound.reports_progress && run->resources->progress)
        run->resources->progress(run->resources->context, fraction);
}

static bool between_tiles(void *context, int64_t elements)
{
    execution *run = context;
    run->elements_done += elements;
    report(run, (double)bf_min(run->elements_done, run->elements) / (double)run->elements);
    return bf_queue_poll(&run->bound.workspace->queue);
}

static int slot_of(const bf_step *step, int64_t chunk)
{
    return step->slots ? (int)(chunk % step->slots) : 0;
}

static char *memory_of(const execution *run, bf_memory memory, int slot)
{
    if (memory <= BF_OUTPUT)
        return memory == BF_INPUT ? run->bound.input : run->bound.output;
    return bf_workspace_memory(run->bound.workspace, memory, run->plan->strategy.group > 1, slot);
}

/* ---- One chunk of one step ---- */

static void compute_on_boxes(execution *run, int s, int64_t turn)
{
    const bf_step *step = &run->plan->step[s];
    const bf_local_step *local = &run->local->step[s];
    const bf_chunk chunk = bf_chunk_in_turn(&step->partition, turn);
    int64_t runs = bf_box_pass_runs(&local->boxes, &chunk);
    for (int64_t number = 0; number < runs; number++) {
        bf_block block =
            bf_block_of(step, local, bf_box_pass_run(step, &local->boxes, &chunk, number));
        block.source = memory_of(run, step->buffer[BF_SOURCE].memory, slot_of(step, turn));
        block.target = memory_of(run, step->buffer[BF_TARGET].memory, slot_of(step, turn));
        int64_t first[BF_AXES];
        for (int a = 0; a < BF_AXES; a++)
            first[a] = (turn * runs + number) * local->portion.axis[a].count;
        bf_pool_run(run->bound.engines, run->local, s, &block, first,
                    (bf_poll){between_tiles, run});
    }
    bf_phases_charge(run->phases, step->name);
}

/* The indices in the array are one block, and a row in the overhang is another. */
static void compute(execution *run, int s, int64_t number)
{
    const bf_step *step = &run->plan->step[s];
    const bf_local_step *local = &run->local->step[s];
    const bf_partition *partition = &step->partition;
    bf_chunk chunk = bf_chunk_at(partition, number);
    bf_pass pass = bf_pass_chunk(step, local, &chunk);
    int64_t start = chunk.index[partition->axis].begin, count = pass.axis[partition->axis].count;
    int64_t inside = bf_clamp(local->inside - start, 0, count);
    const bf_range parts[] = {{0, inside}, {inside, count}};
    for (int in_overhang = 0; in_overhang < BF_COUNT(parts); in_overhang++) {
        bf_block block =
            bf_block_of(step, local, bf_pass_slice(pass, partition->axis, parts[in_overhang]));
        if (!bf_pass_elements(&block.pass))
            continue;
        char *data[BF_SIDES];
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
            bool moved = in_overhang && bf_is_in(&step->buffer[side], BF_ARRAY_SPACE);
            data[side] = memory_of(run, moved ? BF_OVERHANG : step->buffer[side].memory,
                                   slot_of(step, number));
            block.pass.origin[side] += moved ? local->overhang_shift[side] : 0;
        }
        block.source = data[BF_SOURCE];
        block.target = data[BF_TARGET];
        int64_t first[BF_AXES];
        for (int a = 0; a < BF_AXES; a++)
            first[a] = chunk.index[a].begin;
        first[partition->axis] +=
            bf_portion_range(partition, run->local->rank).begin + parts[in_overhang].begin;
        bf_pool_run(run->bound.engines, run->local, s, &block, first,
                    (bf_poll){between_tiles, run});
    }
    bf_phases_charge(run->phases, step->name);
}

static void start_messages(const execution *run, int s, int64_t number)
{
    const bf_step *step = &run->plan->step[s];
    bf_workspace *workspace = run->bound.workspace;
    bf_side side = bf_side_in(step, BF_ARRAY_SPACE);
    bf_memory panel = step->buffer[!side].memory;
    int slot = slot_of(step, number);
    bool large = bf_outgrows_caches(run->plan->end[BF_SOURCE].distribution.total);
    bf_chunk_transfer *transfer = &workspace->under_way[slot];
    *transfer = (bf_chunk_transfer){
        .table = &run->local->step[s].messages,
        .chunk = bf_chunk_in_turn(&step->partition, number),
        .fetches = side == BF_SOURCE,
        .streaming = side == BF_TARGET && (large || step->route == BF_AHEAD),
        .element_bytes = bf_buffer_element_bytes(run->plan, &step->buffer[side]),
        .wire_bits = step->wire_bits,
        .rank = run->local->rank,
        .threads = run->resources->threads,
        .domains = &run->resources->domains,
        .array = memory_of(run, step->buffer[side].memory, slot),
        .overhang = memory_of(run, BF_OVERHANG, slot),
        .panel = memory_of(run, panel, slot),
        .offset = (int64_t *)memory_of(run, BF_OFFSETS, slot),
        .ring_bytes = workspace->ring_bytes,
        .queue = &workspace->queue,
        .collective = &workspace->collective,
        .node = run->resources->team.group,
        .guarded = bf_is_guarded(run->plan, step)};
    for (bf_entry_list list = 0; list < BF_LISTS; list++)
        transfer->buffer[list] = memory_of(run, bf_memory_of_list(list, panel), slot);
    bf_redistribution_start(transfer, run->phases);
}

/* A chunk is one range of the file, and one run of the panel or the array. Where the ranks also
 * exchange messages, they must all stop at the same chunk, so they vote on each. */
static void transfer_file(execution *run, int s, int64_t number)
{
    const bf_step *step = &run->plan->step[s];
    const bf_message_table *table = &run->local->step[s].messages;
    const bf_buffer *buffer = &step->buffer[!bf_side_in(step, BF_FILE_SPACE)];
    const bf_file_buffer *file = run->bound.file;
    bf_chunk chunk = bf_chunk_at(&step->partition, number);
    bf_box box = table->portion;
    for (int a = 0; a < box.axes; a++)
        box.axis[a].index = bf_intersect(box.axis[a].index, chunk.index[a]);
    bf_range range = {bf_box_first_address(&box), bf_box_first_address(&box) + bf_box_volume(&box)};
    char *data = memory_of(run, buffer->memory, slot_of(step, number));
    if (bf_length(range) && bf_is_in(buffer, BF_ARRAY_SPACE))
        data += (range.begin - table->portion.origin) * bf_buffer_element_bytes(run->plan, buffer);
    if (bf_length(range))
        run->status = file->transfer(file->context, range, data,
                                     (double)number / (double)bf_chunk_count(&step->partition));
    if (step->slots)
        run->status = bf_agree(run->resources->team.comm, run->status);
}

/* ---- Stages ---- */

static void meet_on_node(const execution *run)
{
    bf_message_queue *queue = &run->bound.workspace->queue;
    if (run->plan->strategy.group == 1)
        return;
    bf_queue_await(queue, bf_queue_arrive(queue, run->resources->team.group));
    bf_phases_charge(run->phases, "wait");
}

/* Starts a step's work on a chunk, and relays and finishes the messages that are due. Any of the
 * three chunks may lie outside the step's. */
static void advance(execution *run, int s, int64_t chunk, int64_t chunks)
{
    const bf_step *step = &run->plan->step[s];
    bf_chunk_transfer *under_way = run->bound.workspace->under_way;
    int64_t halfway = chunk - (step->duration + 1) / 2, due = chunk - step->duration;
    if (chunk >= 0 && chunk < chunks) {
        if (step->awaits_round && chunk % bf_chunks_in_round(&step->partition) == 0)
            meet_on_node(run);
        if (step->kind == BF_PASS)
            (bf_is_on_boxes(step) ? compute_on_boxes : compute)(run, s, chunk);
        else if (bf_has_messages(step))
            start_messages(run, s, chunk);
        else
            transfer_file(run, s, chunk);
    }
    if (bf_has_messages(step) && halfway >= 0 && halfway < chunks)
        bf_redistribution_relay(&under_way[slot_of(step, halfway)], run->phases);
    if (bf_has_messages(step) && due >= 0 && due < chunks)
        bf_redistribution_finish(&under_way[slot_of(step, due)], run->phases);
}

static void run_stage(execution *run, int first, int end)
{
    const bf_step *steps = run->plan->step;
    int64_t chunks = bf_chunk_count(&steps[first].partition), ticks = chunks + 2;
    for (int s = first; s < end; s++)
        ticks += steps[s].lag;
    for (int64_t leading = 0; leading < ticks; leading++) {
        int64_t chunk = leading;
        for (int s = first; s < end && !run->status; s++) {
            chunk -= steps[s].lag;
            advance(run, s, chunk, chunks);
        }
    }
    meet_on_node(run);
}

/* After a stage that the CPU cannot redo, the ranks learn whether a device has failed in it. */
static bool must_restart(const execution *run, int first, int end)
{
    bf_engine_pool *engines = run->bound.engines;
    int restarts = 0;
    for (int s = first; s < end; s++)
        restarts |= run->plan->step[s].staged || run->plan->step[s].resident;
    if (!restarts)
        return false;
    restarts = engines->must_restart;
    bf_allreduce(&restarts, 1, MPI_INT, MPI_LOR, run->resources->team.comm);
    bf_phases_charge(run->phases, "wait");
    return (engines->must_restart = restarts);
}

bf_status bf_execute_plan(const bf_local_plan *local, const bf_bindings *bindings,
                          bf_phases *phases)
{
    const bf_plan *plan = local->plan;
    execution run = {.local = local,
                     .plan = plan,
                     .bound = *bindings,
                     .resources = bindings->workspace->resources,
                     .phases = phases};
    for (int s = 0; s < plan->steps; s++)
        run.elements += bf_ceil_div(bf_pass_elements(&plan->step[s].pass), bf_plan_ranks(plan));
    if (local->needs.slots)
        bf_workspace_ready_ring(bindings->workspace);
    if (bindings->engines)
        bf_pool_begin(bindings->engines);
    bool abandoned = false;
    for (int first = 0; first < plan->steps && !abandoned; first = bf_stage_end(plan, first)) {
        run_stage(&run, first, bf_stage_end(plan, first));
        abandoned = must_restart(&run, first, bf_stage_end(plan, first));
    }
    if (bindings->engines)
        bf_pool_end(bindings->engines);
    if (!abandoned)
        report(&run, 1);
    phases->exchanges = bf_plan_exchanges(plan);
    char reason[MPI_MAX_ERROR_STRING];
    int length, error = bindings->workspace->queue.mpi_error;
    if (error && MPI_Error_string(error, reason, &length) == MPI_SUCCESS)
        return bf_fail(BF_FAILED, "an all-to-all exchange failed on rank %d: %s", local->rank,
                       reason);
    return run.status;
}
