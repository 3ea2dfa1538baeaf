#include "src/job/benchmark_case.h"

#include "mpi/agree.h"
#include "src/api/query.h"
#include "src/common/handlers.h"
#include "src/job/plans.h"
#include "src/job/source.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bf_status make_plan(const bf_benchmark_case *self, const bf_run *run, bool undoes,
                           bigfft_plan **plan)
{
    bf_problem problem = undoes ? bf_reversed_problem(&run->problem) : run->problem;
    int devices = bf_asks_for_devices(run->job);
    MPI_Allreduce(MPI_IN_PLACE, &devices, 1, MPI_INT, MPI_LOR, run->comm);
    bigfft_options options = bf_plan_options(run->job, &problem, self->algorithm, undoes, devices);
    bigfft_set_callback(&options, bf_take_event, run->events);
    int skipped = bf_batch_axes(run->job);
    bool keeps_handlers = run->job->signals;
    bf_signal_handlers handlers;
    if (keeps_handlers)
        bf_save_handlers(&handlers);
    int axes = problem.shape.axes - skipped, status;
    const int64_t *length = problem.shape.length + skipped;
    if (self->circular) {
        status =
            bf_circular_plan(self->circular, run->comm, axes, length, options, options.direction);
        *plan = problem.inverse ? self->circular->inverse : self->circular->forward;
    } else {
        status = bigfft_plan_create(run->comm, axes, length, &options, plan);
    }
    if (keeps_handlers)
        bf_restore_handlers(&handlers);
    return (bf_status)status;
}

/* The round trip's plan is made first. It is quick to make, so if memory is short the case fails
 * before any time goes into measured planning. */
bf_status bf_case_plan(bf_benchmark_case *self, const bf_run *run)
{
    const bigfft_options *options = run->job->options;
    bf_status status = BF_OK;
    if (run->job->verify == BF_VERIFY_FULL)
        status = make_plan(self, run, true, &self->reverse_plan);
    if (!status && (bf_is_baseline(self->algorithm) || options->tuning) &&
        bf_transform_points(&run->problem.shape) >= bf_pow2(22)) {
        bf_begin_work(run->events, "planning %s, within --plan-time %g", self->algorithm,
                      options->plan_seconds);
        bf_report_progress(run->events, BF_UNKNOWN_FRACTION);
    }
    double start = MPI_Wtime();
    if (!status)
        status = make_plan(self, run, false, &self->plan);
    self->plan_seconds = bf_slowest_since(run, start);
    if (status)
        bf_case_release(self);
    else
        self->algorithm = bigfft_plan_algorithm(self->plan);
    return status;
}

/* Whether a case can work in an earlier case's arrays. On several ranks, the pipeline's arrays are
 * in shared memory, which might slow a baseline, so those two never use the same arrays there. */
static bool can_borrow(const bf_benchmark_case *self, const bf_run *run,
                       const bf_benchmark_case *lender)
{
    int ranks;
    MPI_Comm_size(run->comm, &ranks);
    int fits =
        lender->plan &&
        (ranks == 1 || bf_is_baseline(self->algorithm) == bf_is_baseline(lender->algorithm)) &&
        bigfft_array_bytes(self->plan) <= bigfft_array_bytes(lender->plan);
    MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_LAND, run->comm);
    return fits;
}

bf_status bf_case_allocate(bf_benchmark_case *self, const bf_run *run,
                           const bf_benchmark_case *first)
{
    for (const bf_benchmark_case *lender = first; lender < self; lender++) {
        if (can_borrow(self, run, lender)) {
            self->input = lender->input;
            self->output = lender->output;
            return BF_OK;
        }
    }
    bf_begin_work(run->events, "allocating the arrays");
    self->owns_arrays = true;
    int status = bigfft_alloc(self->plan, &self->input);
    self->output = self->input;
    if (!status && !run->problem.in_place) {
        bf_report_progress(run->events, 0.5);
        status = bigfft_alloc(self->plan, &self->output);
    }
    return (bf_status)status;
}

void bf_case_release(bf_benchmark_case *self)
{
    if (self->owns_arrays && self->output != self->input)
        bigfft_free(self->plan, self->output);
    if (self->owns_arrays)
        bigfft_free(self->plan, self->input);
    bigfft_plan_destroy(self->reverse_plan);
    bigfft_plan_destroy(self->plan);
    self->plan = self->reverse_plan = NULL;
    self->owns_arrays = false;
}

/* One side of the case's plan, or with `undoes` of its reverse plan, which reads the output array
 * and writes the input array. */
static bf_array_view view_of(const bf_run *run, const bf_benchmark_case *self, int side,
                             bool undoes)
{
    const bigfft_plan *plan = undoes ? self->reverse_plan : self->plan;
    bool in_input_array = (side == BIGFFT_INPUT) != undoes;
    bool spectrum = in_input_array == run->problem.inverse;
    int64_t count = bigfft_local_count(plan, side);
    return (bf_array_view){.run = run,
                           .plan = plan,
                           .side = side,
                           .spectrum = spectrum,
                           .padded = count && bigfft_local_offset(plan, side, count - 1) >= count,
                           .kind = bf_kind_of_domain(&run->problem, spectrum),
                           .data = in_input_array ? self->input : self->output,
                           .count = count};
}

bf_status bf_case_load(bf_benchmark_case *self, const bf_run *run, const char *label)
{
    bf_array_view input = view_of(run, self, BIGFFT_INPUT, false);
    bf_begin_work(run->events, "%s, %s: %s the data", self->algorithm, label,
                  run->input ? "reading" : "generating");
    double start = MPI_Wtime();
    bf_status status = bf_for_source_chunks(&input, true, bf_read_source, NULL);
    self->read_seconds = bf_slowest_since(run, start);
    if (status || !run->input)
        return status;
    return bf_input_check_range(run->input, run->comm, run->problem.precision);
}

bf_status bf_case_run(bf_benchmark_case *self, const bf_run *run, const char *label,
                      bf_probes *before, bf_cost *cost)
{
    bf_array_view input = view_of(run, self, BIGFFT_INPUT, false);
    if (before) {
        double start = MPI_Wtime();
        *before = bf_probe(&input);
        self->verify_seconds = bf_slowest_since(run, start);
    }
    bf_begin_work(run->events, "%s, %s: transforming", self->algorithm, label);
    double joules = bf_meter_read(run->meter);
    MPI_Barrier(run->comm);
    double start = MPI_Wtime();
    bf_status status = (bf_status)bigfft_execute(self->plan, self->input, self->output);
    MPI_Barrier(run->comm);
    cost->seconds = bf_slowest_since(run, start);
    cost->joules = bf_meter_read(run->meter) - joules;
    return status;
}

void bf_case_add_run(bf_benchmark_case *self, const bigfft_plan *plan, bf_cost cost)
{
    for (int phase = 0; phase < BF_REPORTED_PHASES; phase++)
        self->phase_seconds[phase] += bigfft_phase_seconds(plan, phase);
    self->offered_work += bf_device_work(plan, false);
    self->device_work += bf_device_work(plan, true);
    self->device_bytes = bf_max(self->device_bytes, bigfft_device_bytes(plan));
    self->cost.seconds += cost.seconds;
    self->cost.joules += cost.joules;
}

static bf_rounding rounding_of(const bf_benchmark_case *self, const bf_run *run)
{
    int on_devices = bigfft_device_transforms(self->plan) > 0;
    MPI_Allreduce(MPI_IN_PLACE, &on_devices, 1, MPI_INT, MPI_LOR, run->comm);
    if (on_devices && strcmp(bigfft_plan_accel_kernel(self->plan), "stockham") != 0)
        return BF_UP_TO_TOLERANCE;
    return on_devices || strcmp(self->algorithm, "soi") == 0 ? BF_MORE_ROUNDINGS
                                                             : BF_BUTTERFLIES_ONLY;
}

static void compare_probes(bf_benchmark_case *self, const bf_run *run, const bf_probes *before,
                           const bf_probes *after)
{
    self->errors = bf_compare_probes(&run->problem, before, after);
    if (run->problem.tolerance == 0)
        self->error_limit =
            bf_default_error_limit(&run->problem, rounding_of(self, run), before, after);
}

static bf_status check(bf_benchmark_case *self, const bf_run *run, const bf_probes *before)
{
    bf_array_view output = view_of(run, self, BIGFFT_OUTPUT, false);
    bf_begin_work(run->events, "%s: verifying", self->algorithm);
    bf_probes after = bf_probe(&output);
    compare_probes(self, run, before, &after);
    if (!self->reverse_plan)
        return BF_OK;
    int exponent = bf_round_trip_exponent(&run->problem, &after);
    bf_rescale(&output, exponent);
    bf_status status = (bf_status)bigfft_execute(self->reverse_plan, self->output, self->input);
    bf_array_view returned = view_of(run, self, BIGFFT_OUTPUT, true);
    if (status)
        return status;
    bf_begin_work(run->events, "%s: comparing the round trip", self->algorithm);
    bf_rescale(&returned, -exponent);
    return bf_compare_round_trip(&returned, before, &self->errors);
}

static bf_status judge(bf_benchmark_case *self, const bf_run *run, const bf_probes *before)
{
    double error = bf_worst_error(&self->errors), residual = self->errors.hpcc_residual;
    if (isinf(error) && bf_may_overflow(&run->problem, before))
        return bf_fail(BF_INVALID,
                       "the data is so large that its transform overflows; scale it down%s",
                       run->problem.precision == BF_SINGLE ? ", or use --precision double" : "");
    if (error > self->error_limit)
        snprintf(self->reason, sizeof self->reason,
                 "the relative error %.1e is over the limit of %.1e", error, self->error_limit);
    else if (residual >= BF_HPCC_LIMIT && run->problem.tolerance == 0)
        snprintf(self->reason, sizeof self->reason,
                 "the HPC Challenge residual %.3g is not under %d", residual, BF_HPCC_LIMIT);
    self->verdict = self->reason[0] ? BF_WRONG : BF_PASSED;
    return BF_OK;
}

static void start_unchecked(bf_benchmark_case *self, const bf_run *run)
{
    double tolerance = run->problem.tolerance;
    self->error_limit = tolerance > 0 ? tolerance
                                      : bf_rounding_error(run->problem.precision,
                                                          bf_transform_points(&run->problem.shape));
    self->errors = BF_UNCHECKED;
}

bf_status bf_case_judge(bf_benchmark_case *self, const bf_run *run, const bf_probes *before,
                        const bf_probes *after)
{
    start_unchecked(self, run);
    if (run->job->verify == BF_VERIFY_NONE)
        return BF_OK;
    compare_probes(self, run, before, after);
    return judge(self, run, before);
}

bf_status bf_case_conclude(bf_benchmark_case *self, const bf_run *run, const bf_probes *before,
                           const bf_output *output)
{
    start_unchecked(self, run);
    bf_status status = BF_OK;
    if (output) {
        bf_array_view result = view_of(run, self, BIGFFT_OUTPUT, false);
        bf_begin_work(run->events, "writing the output");
        double start = MPI_Wtime();
        status = bf_write_array(&result, output);
        self->write_seconds = bf_slowest_since(run, start);
    }
    if (status || !before)
        return status;
    double start = MPI_Wtime();
    status = check(self, run, before);
    self->verify_seconds += bf_slowest_since(run, start);
    return status ? status : judge(self, run, before);
}
