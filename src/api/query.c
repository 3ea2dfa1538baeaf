/* What callers may ask about the library and a plan. */
#include "src/api/plan.h"

const char *bigfft_version(void)
{
    return BF_VERSION;
}

const char *bigfft_error_message(void)
{
    return bf_message();
}

static bf_range share(const bigfft_plan *plan, int side)
{
    return plan->footprint.share[side == BIGFFT_INPUT ? BF_SOURCE : BF_TARGET];
}

int64_t bigfft_local_count(const bigfft_plan *plan, int side)
{
    return bf_length(share(plan, side));
}

int64_t bigfft_global_index(const bigfft_plan *plan, int side, int64_t local)
{
    return share(plan, side).begin + local;
}

int64_t bigfft_array_length(const bigfft_plan *plan)
{
    return plan->footprint.array_length;
}

const char *bigfft_plan_text(const bigfft_plan *plan)
{
    return plan->text;
}

const char *bigfft_plan_algorithm(const bigfft_plan *plan)
{
    return plan->algorithm->name;
}

const char *bigfft_plan_kernels(const bigfft_plan *plan)
{
    return plan->footprint.kernels;
}

int bigfft_plan_threads(const bigfft_plan *plan)
{
    return plan->problem.threads;
}

int bigfft_plan_nodes(const bigfft_plan *plan)
{
    return plan->problem.team.nodes;
}

int bigfft_exchanges(const bigfft_plan *plan)
{
    return plan->phases.exchanges;
}

int bigfft_plan_cut_short(const bigfft_plan *plan)
{
    return plan->footprint.cut_short;
}

int64_t bigfft_sent_bytes(const bigfft_plan *plan)
{
    return plan->phases.sent_bytes;
}

int bigfft_phase_count(const bigfft_plan *plan)
{
    return plan->phases.count;
}

const char *bigfft_phase_name(const bigfft_plan *plan, int phase)
{
    return phase >= 0 && phase < plan->phases.count ? plan->phases.name[phase] : NULL;
}

double bigfft_phase_seconds(const bigfft_plan *plan, int phase)
{
    return phase >= 0 && phase < plan->phases.count ? plan->phases.seconds[phase] : 0;
}
