#include "src/cli/benchmark_case.h"

#include "mpi/agree.h"
#include "src/cli/cache.h"
#include "src/cli/console.h"
#include "src/cli/walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double slowest_since(const bf_job *job, double start)
{
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, job->comm);
    return seconds;
}

static bf_status make_plan(const bf_benchmark_case *contender, const bf_job *job, bool way_back,
                           bigfft_plan **plan)
{
    bigfft_options *options =
        bf_options_for(job->settings, contender->name, &job->task, job->in_place, way_back);
    bf_status status = bf_agree(job->comm, bf_allocated(options));
    bigfft_set_callback(options, bf_console_callback, NULL);
    bf_use_cache(options, bf_is_baseline(contender->name) || job->settings->tune);
    const int64_t shape[] = {job->task.rows, job->task.length};
    if (!status)
        status = bf_from_library(bigfft_plan_create(job->comm, 1 + job->task.planar,
                                                    shape + !job->task.planar, options, plan));
    bigfft_options_destroy(options);
    return status;
}

bf_status bf_case_plan(bf_benchmark_case *contender, const bf_job *job)
{
    const bf_settings *settings = job->settings;
    /* The way back is not timed, so it is not measured, and it fails first if either must. */
    bf_status status = BF_OK;
    if (settings->verify == BF_VERIFY_FULL)
        status = make_plan(contender, job, true, &contender->way_back);
    if (!status && (bf_is_baseline(contender->name) || settings->tune) &&
        bf_task_points(&job->task) >= bf_pow2(22)) {
        bf_console_begin("planning %s, within --plan-time %g", contender->name,
                         settings->plan_seconds);
        bf_console_announce();
    }
    double start = MPI_Wtime();
    if (!status)
        status = make_plan(contender, job, false, &contender->plan);
    contender->plan_seconds = slowest_since(job, start);
    if (status)
        bf_case_release(contender);
    else
        contender->name = bigfft_plan_algorithm(contender->plan);
    return status;
}

/* Between ranks, the pipeline's arrays are shared memory, which might slow a baseline. */
static bool can_borrow(const bf_benchmark_case *contender, const bf_job *job,
                       const bf_benchmark_case *lender)
{
    int ranks;
    MPI_Comm_size(job->comm, &ranks);
    int fits = lender->plan &&
               (ranks == 1 || bf_is_baseline(contender->name) == bf_is_baseline(lender->name)) &&
               bigfft_array_length(contender->plan) <= bigfft_array_length(lender->plan);
    MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_LAND, job->comm);
    return fits;
}

bf_status bf_case_allocate(bf_benchmark_case *contender, const bf_job *job,
                           const bf_benchmark_case *first)
{
    for (const bf_benchmark_case *lender = first; lender < contender; lender++) {
        if (can_borrow(contender, job, lender)) {
            contender->input = lender->input;
            contender->output = lender->output;
            return BF_OK;
        }
    }
    bf_console_begin("allocating the arrays");
    contender->owns_arrays = true;
    int status = bigfft_alloc(contender->plan, &contender->input);
    contender->output = contender->input;
    if (!status && !job->in_place) {
        bf_console_progress(0.5);
        status = bigfft_alloc(contender->plan, &contender->output);
    }
    return bf_from_library(status);
}

void bf_case_release(bf_benchmark_case *contender)
{
    if (contender->owns_arrays && contender->output != contender->input)
        bigfft_free(contender->plan, contender->output);
    if (contender->owns_arrays)
        bigfft_free(contender->plan, contender->input);
    bigfft_plan_destroy(contender->way_back);
    bigfft_plan_destroy(contender->plan);
    contender->plan = contender->way_back = NULL;
    contender->owns_arrays = false;
}

static bf_array_view view_of(const bf_job *job, const bf_benchmark_case *contender, int side,
                             bool way_back)
{
    const bigfft_plan *plan = way_back ? contender->way_back : contender->plan;
    bool inverse = job->task.inverse != way_back, spectrum = (side == BIGFFT_INPUT) == inverse;
    int layout = bf_layout_of_side(bf_layout_of(job->settings, contender->name), side, inverse);
    bool natural =
        layout == BIGFFT_TRANSPOSED && !job->task.planar && (job->task.real || job->task.rows > 1);
    return (bf_array_view){.plan = plan,
                           .side = side,
                           .in_blocks = layout == BIGFFT_BLOCK || natural,
                           .task = &job->task,
                           .spectrum = spectrum,
                           .kind = bf_task_kind(&job->task, spectrum),
                           .columns = bf_task_columns(&job->task, spectrum),
                           .data = (side == BIGFFT_INPUT) != way_back ? contender->input
                                                                      : contender->output,
                           .count = bigfft_local_count(plan, side),
                           .comm = job->comm,
                           .threads = job->source.threads};
}

static bf_status write_piece(const void *output, const bf_array_view *array, bf_range piece,
                             void *data)
{
    return bf_output_write(output, piece, array->kind.precision, data);
}

bf_status bf_case_load(bf_benchmark_case *contender, const bf_job *job, const char *label)
{
    bf_array_view input = view_of(job, contender, BIGFFT_INPUT, false);
    bf_console_begin("%s, %s: %s the data", contender->name, label,
                     job->source.file ? "reading" : "generating");
    bf_walker reader = bf_source_walker(&job->source);
    bf_status status = bf_walk(&input, &reader);
    return status || !job->source.file
               ? status
               : bf_input_check_range(job->source.file, job->comm, job->task.precision);
}

bf_status bf_case_run(bf_benchmark_case *contender, const bf_job *job, const char *label,
                      bf_probes *before, bf_expense *expense)
{
    bf_array_view input = view_of(job, contender, BIGFFT_INPUT, false);
    if (before) {
        double start = MPI_Wtime();
        *before = bf_probe(&input);
        contender->verify_seconds = slowest_since(job, start);
    }
    bf_console_begin("%s, %s: transforming", contender->name, label);
    double joules = bf_meter_read(job->meter);
    MPI_Barrier(job->comm);
    double start = MPI_Wtime();
    bf_status status =
        bf_from_library(bigfft_execute(contender->plan, contender->input, contender->output));
    MPI_Barrier(job->comm);
    expense->seconds = slowest_since(job, start);
    expense->joules = bf_meter_read(job->meter) - joules;
    return status;
}

void bf_case_charge(bf_benchmark_case *contender, const bigfft_plan *plan, bf_expense expense)
{
    for (int phase = 0; phase < BF_REPORTED_PHASES; phase++)
        contender->phase_seconds[phase] += bigfft_phase_seconds(plan, phase);
    contender->offered += bigfft_offered_transforms(plan);
    contender->on_devices += bigfft_device_transforms(plan);
    contender->spent.seconds += expense.seconds;
    contender->spent.joules += expense.joules;
}

static bf_rounding rounding_of(const bf_benchmark_case *contender, const bf_job *job)
{
    int on_devices = bigfft_device_transforms(contender->plan) > 0;
    MPI_Allreduce(MPI_IN_PLACE, &on_devices, 1, MPI_INT, MPI_LOR, job->comm);
    if (on_devices && strcmp(bigfft_plan_accel_kernel(contender->plan), "stockham") != 0)
        return BF_SPENDS_TOLERANCE;
    return on_devices || strcmp(contender->name, "soi") == 0 ? BF_MORE_ROUNDINGS
                                                             : BF_BUTTERFLIES_ONLY;
}

static bf_status check(bf_benchmark_case *contender, const bf_job *job, const bf_probes *before)
{
    bf_array_view output = view_of(job, contender, BIGFFT_OUTPUT, false);
    bf_console_begin("%s: verifying", contender->name);
    bf_probes after = bf_probe(&output);
    contender->errors = bf_compare_probes(&job->task, before, &after);
    if (job->settings->tolerance == 0)
        contender->error_limit =
            bf_default_error_limit(&job->task, rounding_of(contender, job), before, &after);
    if (!contender->way_back)
        return BF_OK;
    int exponent = bf_exponent_for_way_back(&job->task, &after);
    bf_rescale(&output, exponent);
    bf_status status =
        bf_from_library(bigfft_execute(contender->way_back, contender->output, contender->input));
    bf_array_view returned = view_of(job, contender, BIGFFT_OUTPUT, true);
    if (status)
        return status;
    bf_console_begin("%s: comparing the round trip", contender->name);
    bf_rescale(&returned, -exponent);
    return bf_compare_round_trip(&job->source, &returned, before, &contender->errors);
}

static bf_status judge(bf_benchmark_case *contender, const bf_job *job, const bf_probes *before)
{
    double error = bf_worst_error(&contender->errors), residual = contender->errors.hpcc_residual;
    if (isinf(error) && bf_may_overflow(&job->task, before))
        return bf_fail(BF_INVALID,
                       "the data is so large that its transform overflows; scale it down%s",
                       job->task.precision == BF_SINGLE ? ", or use --precision double" : "");
    if (error > contender->error_limit)
        snprintf(contender->reason, sizeof contender->reason,
                 "the relative error %.1e is over the limit of %.1e", error,
                 contender->error_limit);
    else if (residual >= BF_HPCC_LIMIT && job->settings->tolerance == 0)
        snprintf(contender->reason, sizeof contender->reason,
                 "the HPC Challenge residual %.3g is not under %d", residual, BF_HPCC_LIMIT);
    contender->verdict = contender->reason[0] ? BF_WRONG : BF_PASSED;
    return BF_OK;
}

bf_status bf_case_conclude(bf_benchmark_case *contender, const bf_job *job, const bf_probes *before,
                           const bf_output *output)
{
    double tolerance = job->settings->tolerance;
    contender->error_limit =
        tolerance > 0 ? tolerance
                      : bf_rounding_error(job->task.precision, bf_task_points(&job->task));
    contender->errors = (bf_errors){-1, -1, -1, -1};
    bf_status status = BF_OK;
    if (output) {
        bf_array_view result = view_of(job, contender, BIGFFT_OUTPUT, false);
        bf_console_begin("writing the output");
        status = bf_walk(&result, &(bf_walker){true, false, false, write_piece, output});
    }
    if (status || !before)
        return status;
    double start = MPI_Wtime();
    status = check(contender, job, before);
    contender->verify_seconds += slowest_since(job, start);
    return status ? status : judge(contender, job, before);
}
