/* While a stage's chunks travel, a node computes, copies and serves MPI. The network is taken to
 * have full bisection bandwidth. docs/dry-run.md explains each term. */
#include "sixstep/plan/model.h"

#include "core/engine.h"
#include "core/factors.h"
#include "core/wire.h"

#include <math.h>

enum { LINE_BYTES = 64 };

/* ---- Passes ---- */

/* Memory is read in cache lines, and starting a run costs as much as one more. */
static double run_factor(int64_t run_bytes)
{
    return (double)(bf_round_up(run_bytes, LINE_BYTES) + LINE_BYTES) / (double)run_bytes;
}

/* The elements that a task reads or writes in one piece. Other operations than DFTs go along
 * whichever axis is contiguous. */
static int64_t run_of_task(const bf_task_grid *grid, bf_side side)
{
    int64_t run = 1;
    for (int a = 0; a < BF_AXES; a++) {
        const bf_axis *axis = &grid->pass.axis[a];
        bool cut = a != BF_POINTS && grid->pass.operation == BF_DFT;
        if (axis->stride[side] <= 1)
            run = bf_max(run,
                         cut ? bf_min(axis->count, a == BF_LANES ? grid->width : 1) : axis->count);
    }
    return run;
}

static bf_pass first_chunk(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    bf_chunk chunk = bf_chunk_at(&step->partition, 0);
    return bf_pass_chunk(step, &local->step[s], &chunk);
}

static double busy_fraction_of(const bf_local_plan *local, int s, const bf_processor *processor)
{
    const bf_step *step = &local->plan->step[s];
    const bf_decomposition *on_cpu = local->step[s].decomposition;
    bf_block block = {.pass = first_chunk(local, s)};
    if (step->resident)
        return 1;
    if (!step->is_long)
        return bf_busy_fraction(processor, &block.pass);
    block.pass = bf_first_block(&block.pass, local->step[s].block);
    double time = 0;
    for (int p = 0; p < on_cpu->subpasses; p++) {
        bf_pass subpass = bf_subpass_block(on_cpu, p, &block, NULL, 0).pass;
        time += 1 / bf_busy_fraction(processor, &subpass);
    }
    return on_cpu->subpasses / time;
}

/* A pass's arithmetic, in levels of radix-2 butterflies. A further subpass costs six levels. So
 * does a tile that outgrows the level-2 cache, and three more each time that it doubles. */
static double levels_of(const bf_local_plan *local, int s, const bf_processor *processor)
{
    const bf_step *step = &local->plan->step[s];
    int64_t length = step->pass.axis[BF_POINTS].count;
    if (step->pass.operation != BF_DFT)
        return step->pass.operation == BF_CONVOLVE ? 6 + (double)step->pass.taps / 2 : 0;
    if (step->resident)
        return 0;
    if (step->is_long)
        return log2((double)length) + 6 * (local->step[s].decomposition->subpasses - 1);
    double excess = log2((double)(BF_LANE_GRAIN * length * bf_element_bytes(processor->precision)) /
                         (double)processor->cache_bytes);
    return log2((double)length) + (excess > 0 ? 3 + 3 * excess : 0);
}

/* The time for an element, relative to a pass of 256-point DFTs that spends the fraction `memory`
 * of its time on reading and writing. A side in the level-3 cache costs seven levels instead. */
static double weight_of(const bf_local_plan *local, int s, const bf_processor *processor,
                        double memory)
{
    const bf_step *step = &local->plan->step[s];
    const bf_pass chunk = first_chunk(local, s);
    const bf_task_grid grid = bf_task_grid_of(processor, &chunk, 0);
    bool in_level3 =
        step->pass.operation == BF_DFT && bf_is_in(&step->buffer[BF_SOURCE], BF_SCRATCH_SPACE) !=
                                              bf_is_in(&step->buffer[BF_TARGET], BF_SCRATCH_SPACE);
    /* A pass over planes reads and writes the scratch in long runs, which costs less. */
    double levels = levels_of(local, s, processor) + (bf_is_on_boxes(step) ? 2 : 7) * in_level3,
           traffic = 0;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        if (!in_level3 || !bf_is_in(&step->buffer[side], BF_SCRATCH_SPACE))
            traffic +=
                run_factor(run_of_task(&grid, side) * bf_element_bytes(processor->precision)) / 2;
    /* The subpasses of DFTs with lanes have blocks beyond the cache, and each goes through memory.
     */
    if (step->is_long && chunk.axis[BF_LANES].count > 1) {
        traffic *= 2;
        levels -= 6;
    }
    return memory * traffic + (1 - memory) * levels / 8;
}

double bf_thread_use(const bf_local_plan *local, const bf_processor *processor)
{
    const bf_plan *plan = local->plan;
    double even = 0, own = 0;
    for (int s = 0; s < plan->steps; s++) {
        if (plan->step[s].kind != BF_PASS)
            continue;
        double weight = 8 + levels_of(local, s, processor);
        weight *= (double)bf_pass_bytes(&plan->step[s].pass, processor->precision);
        even += weight / bf_plan_ranks(plan);
        own += weight * bf_portion_fraction(&plan->step[s], &local->step[s]) /
               busy_fraction_of(local, s, processor);
    }
    return even < own ? even / own : 1;
}

/* ---- Copies ---- */

/* The bytes that are copied in one piece at the array, in the first entry that has any. */
static int64_t run_at_array(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    const bf_message_table *table = &local->step[s].messages;
    const bf_chunk chunk = bf_chunk_at(&step->partition, 0);
    int64_t size = bf_buffer_element_bytes(local->plan, step->buffer);
    for (int i = table->start[BF_NEAR_PANELS]; i < table->start[BF_AT_PANEL]; i++) {
        bf_box box = bf_clipped_box(table, &table->entry[i], 0, &chunk);
        int64_t run = 1;
        for (int a = box.axes - 1; a >= 0; a--)
            if (bf_panel_major_address(table->order, box.axis[a].stride) == run)
                run *= bf_length(box.axis[a].index);
        if (bf_box_volume(&box))
            return bf_ceil_div(run, box.step) * size;
    }
    return BF_MIB;
}

/* Where memory is the limit, a pass is hardly slower than a copy. */
double bf_seconds_a_byte(const bf_local_plan *local, int s, const bf_processor *processor,
                         const bigfft_machine *machine)
{
    if (local->plan->step[s].kind != BF_PASS)
        return (1 + run_factor(run_at_array(local, s))) / 2 / machine->copy_rate;
    double memory = fmin(fmax(machine->pass_rate / machine->copy_rate, 0.5), 0.8);
    return weight_of(local, s, processor, memory) / busy_fraction_of(local, s, processor) /
           machine->pass_rate;
}

/* ---- Devices ---- */

/* A GPU's local memory takes nine levels of butterflies in each pass. */
double bf_device_traffic(const bf_pass *pass)
{
    return 2 * ceil(log2((double)pass->axis[BF_POINTS].count) / 9);
}

double bf_host_copies(const bf_step *step)
{
    return step->staged ? 1 : 2;
}

/* The seconds for a byte of an offered pass, of which the CPU alone would take `cpu`. The GPUs get
 * the share with which they end together with the host, which copies their blocks and computes the
 * others. Their uploads, kernels and downloads overlap, except for one block in each chunk. Those
 * of a resident block do not. */
static double seconds_with_gpus(const bf_local_plan *local, int s, const bigfft_machine *machine,
                                double cpu)
{
    const bf_step *step = &local->plan->step[s];
    double bus = 1 / machine->bus_rate,
           kernels = bf_device_traffic(&step->pass) / machine->gpu_rate;
    double host = bf_host_copies(step) / machine->copy_rate;
    if (step->resident)
        return 2 * fmax(bus, host / 2) + kernels;
    const bf_pass chunk = first_chunk(local, s),
                  block = bf_first_block(&chunk, local->step[s].block);
    bool taken = !bf_has_whole_passes(local->plan) || local->plan->strategy.offload.takes_primes ||
                 step->shape.axes || bf_is_smooth(step->pass.axis[BF_POINTS].count);
    if (!taken || host >= cpu || !bf_pass_elements(&chunk))
        return cpu;
    int64_t ranks = bf_min(machine->ranks, machine->ranks_per_node);
    double pace =
        fmax(bus, kernels) / (double)bf_min(machine->gpus_per_node, BF_MAX_DEVICES * ranks);
    double share = fmin(cpu / (pace + cpu - host), 1);
    double filling = (2 * bus + kernels) / (double)ranks * (double)bf_pass_elements(&block) /
                     (double)bf_pass_elements(&chunk);
    return fmin(cpu, (1 - share) * cpu + share * host + filling);
}

/* ---- Messages ---- */

typedef struct {
    const bf_local_plan *local;
    const bf_processor *processor;
    const bigfft_machine *machine;
    bf_phases *phases;
    int node_ranks; /* each is taken to work as much as rank 0 */
} model;

/* The seconds of a stage's work that can overlap. */
typedef struct {
    double host, link;
} load;

/* The sums over one list of entries, in all chunks. */
typedef struct {
    double bytes, far_bytes; /* the latter are those of other nodes */
    double messages, far_messages;
} volume;

static volume volume_of(const model *self, int s, bf_entry_list list)
{
    const bf_plan *plan = self->local->plan;
    const bf_step *step = &plan->step[s];
    const bf_message_table *table = &self->local->step[s].messages;
    double chunks = (double)bf_chunk_count(&step->partition);
    volume total = {0};
    for (int i = table->start[list]; i < table->start[list + 1]; i++) {
        const bf_message_entry *entry = &table->entry[i];
        int other = list == BF_AT_PANEL ? entry->owner : entry->panel_rank / plan->strategy.group;
        double weight =
            list == BF_NEAR_PANELS ? 1 : bf_sample_weight(table, other, bf_plan_owners(plan));
        double elements = 0;
        for (int b = 0; b < entry->boxes; b++) {
            bf_box box = bf_message_box(table, entry, b);
            elements += (double)bf_box_volume(&box) / (double)box.step;
        }
        double bytes = weight * elements * (double)bf_buffer_element_bytes(plan, step->buffer);
        bool far = other * plan->strategy.group >= self->node_ranks;
        total =
            (volume){total.bytes + bytes, total.far_bytes + far * bytes,
                     total.messages + weight * chunks, total.far_messages + far * weight * chunks};
    }
    return total;
}

/* What remains of a list's messages if relays join those of a group, or pass them on. */
static volume through_relays(volume direct, double most_messages, double kept)
{
    return (volume){direct.bytes * kept, direct.far_bytes * kept,
                    fmin(direct.messages, most_messages), fmin(direct.far_messages, most_messages)};
}

/* A message within a node costs one more copy. One between nodes costs the host a latency and the
 * link half of one, and the link carries whichever direction has more. */
static void add_hop(const model *self, const bf_step *step, volume sent, volume received,
                    load *total)
{
    const bigfft_machine *machine = self->machine;
    double shrink = (double)bf_wire_bytes(BF_MIB, step->wire_bits) / (double)BF_MIB;
    double ranks = self->node_ranks, coded = step->wire_bits ? sent.bytes + received.bytes : 0;
    double copying = ranks * (shrink * (sent.bytes - sent.far_bytes) + coded) / machine->copy_rate;
    bf_phases_add(self->phases, "copy", copying);
    self->phases->sent_bytes += llround(shrink * sent.bytes);
    self->phases->sent_messages += llround(sent.messages);
    total->host += copying;
    double far = ranks * shrink * fmax(sent.far_bytes, received.far_bytes);
    if (far == 0)
        return;
    double latencies = fmax(sent.far_messages, received.far_messages) * machine->latency;
    bf_phases_add(self->phases, "wait", far / machine->message_rate + latencies);
    total->host += far / machine->message_rate + latencies;
    total->link += far / machine->link_rate + latencies / 2;
}

static void add_redistribution(const model *self, int s, load *total)
{
    const bf_plan *plan = self->local->plan;
    const bf_step *step = &plan->step[s];
    const bf_message_table *table = &self->local->step[s].messages;
    volume end[] = {volume_of(self, s, BF_AT_ARRAY), volume_of(self, s, BF_AT_PANEL)};
    bf_hop_end sending =
        bf_side_in(step, BF_ARRAY_SPACE) == BF_SOURCE ? BF_ARRAY_END : BF_PANEL_END;
    double at_array = volume_of(self, s, BF_NEAR_PANELS).bytes;
    if (table->packed[BF_AT_ARRAY] || step->transport == BF_SHARED_RING)
        at_array += end[BF_ARRAY_END].bytes;
    double in_ring = table->packed[BF_AT_PANEL] * end[BF_PANEL_END].bytes +
                     (step->transport == BF_TWO_HOPS) * end[BF_ARRAY_END].bytes;
    double copying = self->node_ranks *
                     (at_array * bf_seconds_a_byte(self->local, s, self->processor, self->machine) +
                      in_ring / self->machine->copy_rate);
    bf_phases_add(self->phases, "copy", copying);
    total->host += copying;

    double groups = bf_relay_groups(plan, step), chunks = (double)bf_chunk_count(&step->partition);
    bool twice = step->transport == BF_TWO_HOPS;
    if (twice) {
        double members = bf_plan_owners(plan) / groups;
        volume within = through_relays(end[BF_ARRAY_END], chunks * (members - 1), 1 - 1 / members);
        add_hop(self, step, within, within, total);
    }
    for (int e = 0; e < BF_ENDS && groups > 0; e++)
        end[e] = through_relays(end[e], chunks * (groups - 1), twice ? 1 - 1 / groups : 1);
    add_hop(self, step, end[sending], end[!sending], total);
}

/* The host and the link never overlap fully, least of all when they take equally long: the stage
 * takes their 3-norm. One chunk does not overlap at all, and neither does a blocking collective. In
 * a stage with rounds, a pass that has no panel runs beside the messages in all rounds but one. */
static void add_stage(const model *self, int first, int end)
{
    const bf_step *steps = self->local->plan->step;
    double rounds = 0, chunks = (double)bf_chunk_count(&steps[first].partition);
    load together = {0};
    for (int s = first; s < end; s++)
        rounds = steps[s].awaits_round ? (double)steps[s].partition.cut[0].count : rounds;
    for (int s = first; s < end; s++) {
        if (steps[s].kind == BF_REDISTRIBUTION) {
            add_redistribution(self, s, &together);
            chunks = steps[s].transport == BF_COLLECTIVE ? 1 : chunks;
            continue;
        }
        double bytes = (double)bf_pass_bytes(&steps[s].pass, self->processor->precision) *
                       bf_portion_fraction(&steps[s], &self->local->step[s]);
        double each = bf_seconds_a_byte(self->local, s, self->processor, self->machine);
        if (steps[s].offered && self->machine->gpus_per_node)
            each = seconds_with_gpus(self->local, s, self->machine, each);
        double seconds = self->node_ranks * bytes * each;
        bf_phases_add(self->phases, steps[s].name, seconds);
        together.host += seconds * (rounds > 0 && !steps[s].slots ? 1 - 1 / rounds : 1);
    }
    double overlapped = cbrt(pow(together.host, 3) + pow(together.link, 3));
    double seconds = overlapped + (together.host + together.link - overlapped) / chunks;
    bf_phases_add(self->phases, "wait", fmax(seconds - together.host, 0));
}

void bf_model(const bf_local_plan *local, const bf_processor *processor,
              const bigfft_machine *machine, bf_phases *phases)
{
    const model self = {local, processor, machine, phases,
                        (int)bf_min(machine->ranks, machine->ranks_per_node)};
    *phases = (bf_phases){.exchanges = bf_plan_exchanges(local->plan)};
    for (int first = 0; first < local->plan->steps; first = bf_stage_end(local->plan, first))
        add_stage(&self, first, bf_stage_end(local->plan, first));
}
