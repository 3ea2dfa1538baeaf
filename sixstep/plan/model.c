/* While a stage's chunks travel, a node computes, copies and serves MPI. So the stage takes the
 * longer of the host's time and the link's, and one chunk of the shorter to fill the pipeline. The
 * network is taken to have full bisection bandwidth. */
#include "sixstep/plan/model.h"

#include <math.h>

typedef struct {
    const bf_local_plan *local;
    const bigfft_machine *machine;
    bf_phases *phases;
    int node_ranks; /* each is taken to work as much as rank 0 */
} model;

/* The seconds of a stage's work that can overlap. */
typedef struct {
    double host, link;
} load;

static double node_bytes(const model *self, const bf_step *step, int64_t elements)
{
    const bf_buffer *target = &step->buffer[BF_TARGET];
    int64_t size = step->kind == BF_PASS ? bf_element_bytes(self->local->plan->problem.precision)
                                         : bf_buffer_element_bytes(self->local->plan, target);
    return (double)elements * (double)(self->node_ranks * size);
}

static double pass_seconds(const model *self, int s)
{
    const bf_step *step = &self->local->plan->step[s];
    const bf_local_step *local = &self->local->step[s];
    double weight =
        bf_pass_weight(&local->portion, step->is_long ? local->decomposition->subpasses : 1);
    double seconds = node_bytes(self, step, bf_pass_elements(&local->portion)) * weight /
                     self->machine->pass_rate;
    bf_phases_add(self->phases, step->name, seconds);
    return seconds;
}

/* In all chunks; of a cyclic array, on average. */
static int64_t message_elements(const bf_message_table *table, const bf_message_entry *entry)
{
    int64_t elements = 0;
    for (int b = 0; b < entry->boxes; b++) {
        bf_box box = bf_message_box(table, entry, b);
        elements += bf_box_volume(&box) / box.step;
    }
    return elements;
}

/* A message within a node costs one more copy, and one between nodes costs the link's time and some
 * of the host's. */
static void add_redistribution(const model *self, int s, load *total)
{
    const bf_step *step = &self->local->plan->step[s];
    const bf_message_table *table = &self->local->step[s].messages;
    const bigfft_machine *machine = self->machine;
    bool fetches = bf_side_in(step, BF_ARRAY_SPACE) == BF_SOURCE;
    int64_t near = 0, far = 0, messages = 0;
    for (const bf_message_pair *pair = table->pair; pair < table->pair + table->pairs; pair++) {
        const bf_message_entry *sent = fetches ? &pair->of_array : &pair->of_panel;
        int64_t elements = message_elements(table, sent);
        *(sent->partner < self->node_ranks ? &near : &far) += elements;
        messages += elements ? bf_chunk_count(&step->partition) : 0;
    }
    int64_t portion = bf_box_volume(&table->portion);
    int64_t packed = table->contiguous ? 0 : portion - message_elements(table, &table->own);
    double copying = node_bytes(self, step, portion + packed + near) / machine->copy_rate;
    double serving = node_bytes(self, step, far) / machine->message_rate +
                     (far ? (double)messages * machine->latency : 0);
    bf_phases_add(self->phases, "copy", copying);
    bf_phases_add(self->phases, "wait", serving);
    self->phases->sent_bytes +=
        (near + far) * bf_buffer_element_bytes(self->local->plan, step->buffer);
    self->phases->sent_messages += messages;
    total->host += copying + serving;
    total->link += node_bytes(self, step, far) / machine->link_rate;
}

/* In a stage with rounds, a pass that has no panel runs beside the messages in all rounds but one.
 */
static void add_stage(const model *self, int first, int end)
{
    const bf_step *steps = self->local->plan->step;
    double rounds = 0;
    load together = {0};
    for (int s = first; s < end; s++)
        rounds = steps[s].awaits_round ? (double)steps[s].partition.cut[0].count : rounds;
    for (int s = first; s < end; s++) {
        if (steps[s].kind == BF_REDISTRIBUTION)
            add_redistribution(self, s, &together);
        else
            together.host +=
                pass_seconds(self, s) * (rounds && !steps[s].slots ? 1 - 1 / rounds : 1);
    }
    bf_phases_add(self->phases, "wait",
                  fmax(together.link - together.host, 0) +
                      fmin(together.link, together.host) /
                          (double)bf_chunk_count(&steps[first].partition));
}

void bf_model(const bf_local_plan *local, const bigfft_machine *machine, bf_phases *phases)
{
    const model self = {local, machine, phases,
                        (int)bf_min(machine->ranks, machine->ranks_per_node)};
    *phases = (bf_phases){.exchanges = bf_plan_exchanges(local->plan)};
    for (int first = 0; first < local->plan->steps; first = bf_stage_end(local->plan, first))
        add_stage(&self, first, bf_stage_end(local->plan, first));
}
