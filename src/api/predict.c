/* Predicts a plan, its memory and its time for a described machine, without MPI. */
#include "src/api/describe.h"
#include "src/api/warnings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A machine does not describe its level-3 cache, so that of AMD's server processors is assumed. */
enum { LEVEL3_OVER_LEVEL2 = 4, LEVEL3_THREADS = 8 };

static bf_status check_machine(const bigfft_machine *machine)
{
    if (machine->ranks < 1 || machine->ranks > BIGFFT_MAX_PREDICTED_RANKS ||
        machine->ranks_per_node < 1 || machine->threads < 1 ||
        machine->threads > BIGFFT_MAX_THREADS)
        return bf_fail(
            BF_INVALID,
            "a machine has 1 to %d ranks of 1 to %d threads, and at least one rank per node",
            BIGFFT_MAX_PREDICTED_RANKS, BIGFFT_MAX_THREADS);
    if (machine->cache_bytes < BF_KIB || machine->cache_bytes > bf_pow2(30) ||
        machine->driver_bytes < 0 || machine->driver_bytes > bf_pow2(40))
        return bf_fail(BF_INVALID, "a thread's cache must be from 1 KiB to 1 GiB, and a GPU "
                                   "driver's memory at most 1 TiB");
    if (!(machine->pass_rate >= 1 && machine->copy_rate >= 1 && machine->message_rate >= 1 &&
          machine->link_rate >= 1 && machine->latency >= 0 && isfinite(machine->latency)))
        return bf_fail(
            BF_INVALID,
            "a machine's rates must be 1 byte per second or more, and its latency 0 or more");
    if (machine->memory_bytes < 0 || machine->gpus_per_node < 0 ||
        (machine->gpus_per_node && !(machine->gpu_memory_bytes >= BF_MIB &&
                                     machine->gpu_rate >= 1 && machine->bus_rate >= 1)))
        return bf_fail(BF_INVALID, "a machine's memory and GPUs cannot be negative, and a GPU "
                                   "needs 1 MiB or more, and rates of 1 byte per second or more");
    return BF_OK;
}

/* Returns the team that rank 0 would have on this machine. The last node may have fewer ranks, and
 * the size of a group must divide that count too. */
static bf_team team_of(const bigfft_machine *machine)
{
    bf_team team = {.ranks = machine->ranks,
                    .node_ranks = (int)bf_min(machine->ranks, machine->ranks_per_node),
                    .nodes = (int)bf_ceil_div(machine->ranks, machine->ranks_per_node)};
    team.group_ranks = team.node_ranks;
    while (team.node_ranks % team.group_ranks || team.ranks % team.group_ranks)
        team.group_ranks--;
    return team;
}

static bf_status predict(bigfft_plan *plan, const bigfft_machine *machine, int dimensions,
                         const int64_t *shape, const bigfft_options *options)
{
    plan->resources.predicted = true;
    plan->resources.team = team_of(machine);
    bf_status status = bf_describe_problem(plan, dimensions, shape, options);
    if (status)
        return status;
    if (options->share[BIGFFT_INPUT] >= 0 || options->share[BIGFFT_OUTPUT] >= 0 ||
        options->box_dimensions[BIGFFT_INPUT] || options->box_dimensions[BIGFFT_OUTPUT] ||
        options->ghost_dimensions[BIGFFT_INPUT] || options->ghost_dimensions[BIGFFT_OUTPUT])
        return bf_fail(BF_UNSUPPORTED, "a prediction takes only the default shares of the data, "
                                       "and no ghost cells; leave both unset");
    plan->resources.threads = machine->threads;
    plan->resources.cache_bytes = machine->cache_bytes;
    plan->resources.level3_bytes = LEVEL3_OVER_LEVEL2 * machine->cache_bytes;
    plan->resources.level3_threads = LEVEL3_THREADS;
    status = plan->algorithm->predict(plan->state, &plan->problem, &plan->resources, machine,
                                      &plan->footprint, &plan->phases);
    if (!status)
        status = bf_write_plan_text(plan);
    if (!status)
        bf_warn_of_unmet_options(plan);
    return status;
}

int bigfft_plan_predict(const bigfft_machine *given, int dimensions, const int64_t *shape,
                        const bigfft_options *options, bigfft_plan **plan)
{
    if (!plan)
        return bf_fail(BF_INVALID, "the pointer to the plan is null");
    *plan = NULL;
    if (!given || given->size < offsetof(bigfft_machine, memory_bytes))
        return bf_fail(BF_INVALID, "a machine needs its size, sizeof(bigfft_machine)");
    bigfft_machine machine = {0}; /* the fields that a shorter struct lacks stay 0 */
    memcpy(&machine, given, given->size < sizeof machine ? given->size : sizeof machine);
    bf_status status = check_machine(&machine);
    if (status)
        return status;
    bigfft_plan *made = calloc(1, sizeof *made);
    if (!made)
        return bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
    if ((status = predict(made, &machine, dimensions, shape, options)))
        bigfft_plan_destroy(made);
    else
        *plan = made;
    return status;
}
