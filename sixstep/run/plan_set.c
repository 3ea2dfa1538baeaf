#include "sixstep/run/plan_set.h"

#include "core/hash.h"
#include "mpi/agree.h"
#include "sixstep/plan/segment_choice.h"
#include "sixstep/plan/validator/validator.h"
#include "sixstep/run/pool_devices.h"
#include "sixstep/run/workspace.h"

bf_hardware bf_hardware_of(const bf_resources *resources)
{
    const bf_team *team = &resources->team;
    int64_t most[] = {resources->threads, resources->threads * resources->cache_bytes,
                      -resources->threads * resources->level3_bytes, team->node_ranks};
    if (!resources->predicted)
        bf_allreduce(most, BF_COUNT(most), MPI_INT64_T, MPI_MAX, team->comm);
    return (bf_hardware){.threads = (int)most[0],
                         .cache_bytes = most[1],
                         .level3_bytes = -most[2],
                         .group = resources->shared_memory ? team->group_ranks : 1,
                         .node_ranks = (int)most[3],
                         .nodes = team->nodes};
}

/* Gives the plan that was made last its local plan, and makes room for it. */
static bf_status localize(bf_plan_set *set, bf_status made, const bf_sizes *device_lengths)
{
    bf_local_plan *local = &set->local[set->count];
    const bf_plan *plan = &set->plan[set->count++];
    const bf_resources *resources = set->engines.resources;
    if (!made)
        made = resources->predicted
                   ? bf_local_plan_sample(plan, device_lengths, local)
                   : bf_local_plan_make(plan, resources->team.rank, device_lengths, local);
    if (made)
        return made;
    bf_pool_expect(&set->engines, local);
    return BF_OK;
}

/* Finds out whether the strategy gives a plan with a staged or a resident step. */
static bf_status can_stage_or_reside(const bf_problem *problem, const bf_strategy *strategy,
                                     bool *can)
{
    bf_plan plan;
    bf_status status = bf_plan_make(problem, strategy, &plan);
    *can = false;
    for (int s = 0; s < plan.steps; s++)
        *can |= plan.step[s].staged || plan.step[s].resident;
    bf_plan_release(&plan);
    return status;
}

/* Beside a staged plan, the one in blocks serves only after a failure, and so takes little memory.
 */
static bf_offload offload_for(bf_plan_kind kind, bf_plan_kind last, bf_offload offload)
{
    if (kind == BF_IN_BLOCKS) {
        offload.has_room &= last == kind || !offload.length;
        offload.may_stage = false;
        offload.resident_elements = 0;
    }
    return kind == BF_ON_CPU ? (bf_offload){0} : offload;
}

/* All plans have the same segments, so that one window serves them. */
bf_status bf_plan_set_make(bf_plan_set *set, const bf_problem *problem,
                           const bf_resources *resources, const bf_device_selection *selection,
                           const bf_variant *variant)
{
    const bf_hardware *hardware = &variant->hardware;
    *set = (bf_plan_set){.can_share = hardware->group > 1 && bf_can_share_arrays(problem),
                         .engines = bf_empty_pool(problem, resources, selection)};
    const bf_sizes lengths = bf_fixed_device_lengths(resources, selection);
    const bf_segments segments = variant->one_exchange
                                     ? bf_soi_segments(problem, selection->offload.length)
                                     : (bf_segments){0};
    bf_strategy strategy = bf_cpu_strategy(problem, hardware, false, variant->limits);
    strategy.segments = segments;
    bf_status status = localize(set, bf_plan_make_prelude(problem, &strategy, set->plan), &lengths);
    bool faster = false;
    strategy.offload = selection->offload;
    if (!status && bf_has_selected_devices(selection))
        status = can_stage_or_reside(problem, &strategy, &faster);
    bf_plan_kind last = faster                               ? BF_STAGED_OR_RESIDENT
                        : bf_has_selected_devices(selection) ? BF_IN_BLOCKS
                                                             : BF_ON_CPU;
    for (bf_plan_kind kind = BF_ON_CPU; kind <= last; kind++) {
        for (int shared = 0; shared <= set->can_share && !status; shared++) {
            strategy = bf_cpu_strategy(problem, hardware, shared, variant->limits);
            /* A matrix engine may need all of the tolerance. */
            strategy.may_encode &=
                kind == BF_ON_CPU || resources->accel.recipe.kernel == BF_STOCKHAM;
            strategy.segments = segments;
            strategy.offload = offload_for(kind, last, selection->offload);
            status =
                localize(set, bf_plan_make(problem, &strategy, &set->plan[set->count]), &lengths);
        }
    }
    return status;
}

void bf_plan_set_release(bf_plan_set *set)
{
    bf_pool_release(&set->engines);
    for (; set->count > 0; set->count--) {
        bf_local_plan_release(&set->local[set->count - 1]);
        bf_plan_release(&set->plan[set->count - 1]);
    }
}

bf_memory_needs bf_plan_set_needs(const bf_plan_set *set, bf_plan_kind first, bf_plan_kind last)
{
    bf_memory_needs needs = set->local[BF_PRELUDE].needs;
    for (int p = BF_PRELUDE + 1; p < set->count; p++) {
        bf_plan_kind kind = (bf_plan_kind)((p - 1) / (1 + set->can_share));
        if (kind == BF_ON_CPU || (kind >= first && kind <= last))
            bf_add_memory_needs(&needs, &set->local[p].needs);
    }
    return needs;
}

int64_t bf_plan_set_bytes(const bf_plan_set *set, bf_plan_kind first, bf_plan_kind last)
{
    const bf_memory_needs needs = bf_plan_set_needs(set, first, last);
    return bf_workspace_bytes(&needs) + bf_pool_bytes(&set->engines);
}

const bf_local_plan *bf_plan_set_choose(const bf_plan_set *set, bf_plan_kind kind, bool shared)
{
    return &set->local[BF_PRELUDE + 1 + kind * (1 + set->can_share) + (shared && set->can_share)];
}

bf_status bf_plan_set_validate(const bf_plan_set *set)
{
    bf_status status = BF_OK;
    for (int p = 0; p < set->count && !status; p++)
        if (!set->local[p].sampled &&
            !(status = bf_validate_plan(&set->plan[p], &set->plan[BF_PRELUDE])))
            status = bf_validate_local_plan(&set->local[p]);
    return status;
}

bf_status bf_plan_set_agree(const bf_plan_set *set, MPI_Comm comm)
{
    uint64_t hash = 0, balance = 0;
    for (int p = 0; p < set->count; p++) {
        hash = BF_HASH_NUMBERS(hash, (int64_t)bf_plan_hash(&set->plan[p]));
        balance += bf_message_balance(&set->local[p]);
    }
    if (!bf_same_everywhere(comm, &hash, sizeof hash))
        return bf_fail(BF_FAILED, "the ranks have made different plans for one transform; run the "
                                  "same release of bigfft on all of them");
    bf_allreduce(&balance, 1, MPI_UINT64_T, MPI_SUM, comm);
    return bf_validate_balance(balance);
}
