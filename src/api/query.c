/* The public queries about the library and about a plan. */
#include "src/api/query.h"

#include "core/factors.h"
#include "src/api/plan.h"

const char *bigfft_version(void)
{
    return BF_VERSION;
}

const char *bigfft_error_message(void)
{
    return bf_message();
}

int64_t bigfft_next_fast_length(int64_t length)
{
    return length < 1 || length > bf_pow2(BIGFFT_MAX_LOG2N) ? -1 : bf_next_fast_length(length);
}

int64_t bigfft_workspace_bytes(const bigfft_plan *plan)
{
    return plan->footprint.workspace_bytes;
}

int64_t bigfft_array_length(const bigfft_plan *plan)
{
    return plan->footprint.array_length;
}

int64_t bigfft_array_bytes(const bigfft_plan *plan)
{
    return plan->footprint.array_bytes;
}

const char *bigfft_plan_text(const bigfft_plan *plan)
{
    return plan->text;
}

const char *bigfft_plan_algorithm(const bigfft_plan *plan)
{
    return bigfft_plan_oversampling(plan) > 1 ? "soi" : plan->algorithm->name;
}

const char *bigfft_plan_choice(const bigfft_plan *plan)
{
    return plan->resources.method == BF_EITHER ? plan->footprint.choice : "it was asked for";
}

double bigfft_plan_oversampling(const bigfft_plan *plan)
{
    return plan->footprint.oversampling > 1 ? plan->footprint.oversampling : 1;
}

double bf_wire_part(const bigfft_plan *plan)
{
    return plan->footprint.wire_part;
}

bool bf_shares_arrays(const bigfft_plan *plan)
{
    return plan->footprint.shares_arrays;
}

const char *bigfft_plan_kernels(const bigfft_plan *plan)
{
    return plan->footprint.kernels;
}

int bigfft_plan_threads(const bigfft_plan *plan)
{
    return plan->resources.threads;
}

double bigfft_plan_thread_use(const bigfft_plan *plan)
{
    return plan->algorithm == &bf_pipeline ? plan->footprint.thread_use : -1;
}

int bigfft_plan_nodes(const bigfft_plan *plan)
{
    return plan->resources.team.nodes;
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

int64_t bigfft_sent_messages(const bigfft_plan *plan)
{
    return plan->phases.sent_messages;
}

static const bf_device_use *device_use(const bigfft_plan *plan)
{
    static const bf_device_use none;
    return plan->footprint.device_use ? plan->footprint.device_use : &none;
}

int bigfft_device_count(const bigfft_plan *plan)
{
    return device_use(plan)->devices;
}

const char *bigfft_device_name(const bigfft_plan *plan, int device)
{
    return device >= 0 && device < device_use(plan)->devices ? device_use(plan)->name[device]
                                                             : NULL;
}

int bigfft_device_failures(const bigfft_plan *plan)
{
    return device_use(plan)->failures;
}

const char *bigfft_plan_schedule(const bigfft_plan *plan)
{
    return bf_schedule_names[plan->resources.accel.schedule];
}

const char *bigfft_plan_accel_kernel(const bigfft_plan *plan)
{
    return bf_accel_kernel_names[device_use(plan)->recipe.kernel];
}

const char *bigfft_plan_accel_arithmetic(const bigfft_plan *plan)
{
    return bf_arithmetic_names[device_use(plan)->recipe.arithmetic];
}

int bigfft_plan_accel_slices(const bigfft_plan *plan)
{
    return device_use(plan)->recipe.slices;
}

int64_t bigfft_offered_transforms(const bigfft_plan *plan)
{
    return device_use(plan)->offered.transforms;
}

int64_t bigfft_device_transforms(const bigfft_plan *plan)
{
    return device_use(plan)->taken.transforms;
}

double bf_device_work(const bigfft_plan *plan, bool taken)
{
    return taken ? device_use(plan)->taken.work : device_use(plan)->offered.work;
}

int64_t bigfft_device_bytes(const bigfft_plan *plan)
{
    return device_use(plan)->transferred_bytes;
}

double bigfft_device_memory_rate(const bigfft_plan *plan)
{
    return device_use(plan)->memory_rate;
}

double bigfft_device_bus_rate(const bigfft_plan *plan)
{
    return device_use(plan)->bus_rate;
}

double bigfft_predicted_cpu_seconds(const bigfft_plan *plan)
{
    return plan->footprint.cpu_seconds;
}

double bigfft_predicted_gpu_seconds(const bigfft_plan *plan)
{
    return plan->footprint.gpu_seconds;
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

const bf_problem *bf_problem_of_plan(const bigfft_plan *plan)
{
    return &plan->problem;
}

bf_status bf_check_free_memory(const bigfft_plan *plan, int64_t bytes)
{
    return bf_team_check_memory(&plan->resources.team, bytes);
}
