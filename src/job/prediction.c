#include "src/job/prediction.h"

#include "core/headroom.h"
#include "src/api/query.h"
#include "src/job/files.h"
#include "src/job/out_of_core.h"
#include "src/job/plans.h"
#include "src/job/report.h"

#include <math.h>
#include <string.h>

static bf_status predict_plan(const bigfft_machine *machine, const bigfft_job *job,
                              const bf_problem *problem, bool undoes, bigfft_plan **plan)
{
    bigfft_options options =
        bf_plan_options(job, problem, job->options->algorithm, undoes, bf_asks_for_devices(job));
    int skipped = bf_batch_axes(job);
    return (bf_status)bigfft_plan_predict(machine, problem->shape.axes - skipped,
                                          problem->shape.length + skipped, &options, plan);
}

/* The reverse plan stays null unless the job verifies the round trip. */
static bf_status predict_plans(const bigfft_machine *machine, const bigfft_job *job,
                               const bf_problem *problem, bigfft_plan **plan,
                               bigfft_plan **reverse_plan)
{
    bf_problem reversed = bf_reversed_problem(problem);
    bf_status status = predict_plan(machine, job, problem, false, plan);
    if (!status && job->verify == BF_VERIFY_FULL)
        status = predict_plan(machine, job, &reversed, true, reverse_plan);
    return status;
}

/* FFTW-MPI allocates its workspace only while it executes, so its two plans never hold one each. */
static int64_t peak_bytes(const bf_problem *problem, const bigfft_plan *plan,
                          const bigfft_plan *reverse_plan)
{
    bool two_workspaces = reverse_plan && strcmp(bigfft_plan_algorithm(plan), "fftw") != 0;
    return (problem->in_place ? 1 : 2) * bigfft_array_bytes(plan) + bigfft_workspace_bytes(plan) +
           (two_workspaces ? bigfft_workspace_bytes(reverse_plan) : 0);
}

/* The mean fraction of a node's data that an exchange sends to other nodes. On a grid of ranks, one
 * exchange is within its rows, which are consecutive ranks, and the other within its columns. */
static double part_leaving_node(const bigfft_plan *plan)
{
    int rows, columns;
    bigfft_plan_grid(plan, &rows, &columns);
    double nodes = bigfft_plan_nodes(plan);
    if (rows == 1 || columns == 1)
        return 1 - 1 / nodes;
    return 1 - (1 / fmax(nodes / rows, 1) + 1 / fmin(nodes, rows)) / 2;
}

static json_t *describe_time(const bigfft_machine *machine, const bf_problem *problem,
                             const bigfft_plan *plan)
{
    json_t *phases = json_object();
    double seconds = 0;
    for (int p = 0; p < bigfft_phase_count(plan); p++) {
        json_object_set_new(phases, bigfft_phase_name(plan, p),
                            json_real(bigfft_phase_seconds(plan, p)));
        seconds += bigfft_phase_seconds(plan, p);
    }
    double nodes = bigfft_plan_nodes(plan);
    double array_bytes = (double)bf_shape_elements(&problem->shape, false) *
                         (double)bf_kind_bytes(bf_kind_of_domain(problem, false));
    double link_bytes =
        bigfft_plan_oversampling(plan) * array_bytes / nodes * part_leaving_node(plan);
    link_bytes *= bigfft_exchanges(plan) * bf_wire_part(plan);
    return json_pack("{sf sf sf so}", "predicted_seconds", seconds, "predicted_tflops",
                     seconds > 0 ? bf_teraflop(&problem->shape) / seconds : 0, "link_seconds",
                     link_bytes / machine->link_rate, "phases", phases);
}

/* Whether a file would be transformed out of core under the job's limit, and the disk space that
 * the job needs. */
static json_t *describe_files(const bigfft_machine *machine, const bigfft_job *job,
                              const bf_problem *problem, const bigfft_plan *plan)
{
    int64_t limit = job->memory / bf_min(machine->ranks_per_node, machine->ranks);
    int64_t need =
        BF_ASSUMED_RESIDENT_BYTES + bigfft_array_bytes(plan) + bigfft_workspace_bytes(plan);
    int64_t panel = bf_memory_share_of(limit, INT64_MAX, BF_ASSUMED_RESIDENT_BYTES).panel, bytes;
    if (__builtin_mul_overflow(panel, machine->ranks, &bytes))
        bytes = INT64_MAX;
    bf_out_of_core_plan sweeps;
    bool out_of_core = job->memory && need > limit && !bf_obstacle_to_out_of_core(job) &&
                       !bf_plan_out_of_core(problem, job->contents.column_major, bytes, &sweeps);
    json_int_t scratch = out_of_core ? bf_scratch_file_bytes(&sweeps) : 0;
    const bf_run run = {.job = job, .problem = *problem};
    json_int_t output = job->output ? bf_output_bytes(bf_result_contents(&run, out_of_core)) : 0;
    return json_pack("{sb sI sI}", "out_of_core", out_of_core, "scratch_bytes", scratch,
                     "disk_bytes", scratch + output);
}

/* Of a baseline only the memory is known. */
static void clear_unmodelled_keys(json_t *record)
{
    static const char *const keys[] = {"predicted_seconds", "predicted_tflops",    "link_seconds",
                                       "thread_use",        "sent_bytes_per_rank", "exchanges",
                                       "message_bytes"};
    for (int k = 0; k < BF_COUNT(keys); k++)
        json_object_set_new(record, keys[k], json_null());
}

static json_t *make_record(const bigfft_machine *machine, const bigfft_job *job,
                           const bf_problem *problem, const bigfft_plan *plan,
                           const bigfft_plan *reverse_plan)
{
    const bf_run_facts facts = {.status = "predicted",
                                .algorithm = bigfft_plan_algorithm(plan),
                                .layout =
                                    bf_layout_of_algorithm(job, problem, job->options->algorithm),
                                .plan = plan,
                                .ranks = machine->ranks,
                                .nodes = bigfft_plan_nodes(plan),
                                .threads = bigfft_plan_threads(plan)};
    json_int_t sent = bigfft_sent_bytes(plan);
    json_int_t memory = peak_bytes(problem, plan, reverse_plan);
    json_t *record = bf_describe_run(problem, &facts);
    json_object_update_new(record, describe_time(machine, problem, plan));
    json_object_update_new(
        record, json_pack("{sf sI sI si sI ss ss sf}", "thread_use", bigfft_plan_thread_use(plan),
                          "peak_bytes_per_rank", memory, "sent_bytes_per_rank", sent, "exchanges",
                          bigfft_exchanges(plan), "message_bytes",
                          sent / bf_max(bigfft_sent_messages(plan), 1), "plan",
                          bigfft_plan_text(plan), "choice", bigfft_plan_choice(plan),
                          "oversampling", bigfft_plan_oversampling(plan)));
    if (bf_is_baseline(facts.algorithm))
        clear_unmodelled_keys(record);
    if (job->input)
        json_object_update_new(record, describe_files(machine, job, problem, plan));
    if (machine->size >= offsetof(bigfft_machine, gpu_memory_bytes) && machine->gpus_per_node &&
        !bf_is_baseline(facts.algorithm))
        json_object_set_new(record, "predicted_cpu_seconds",
                            json_real(bigfft_predicted_cpu_seconds(plan)));
    if (bigfft_predicted_gpu_seconds(plan) > 0)
        json_object_set_new(record, "predicted_gpu_seconds",
                            json_real(bigfft_predicted_gpu_seconds(plan)));
    return record;
}

bf_status bf_predict_job(const bigfft_machine *machine, bigfft_job *job, char **report)
{
    if (job->filter.wanted || job->kernel)
        return bf_fail(BF_UNSUPPORTED, "a %s cannot be predicted; predict a transform instead",
                       job->kernel ? "convolution" : "filter");
    if (bf_has_many_files(job))
        return bf_fail(BF_UNSUPPORTED, "a dry run predicts one file; name it with --input, and "
                                       "leave out --output-dir");
    bf_status status = BF_OK;
    if (job->input && !job->inspected) {
        status = bf_input_inspect(bf_input_request_of(job), &job->contents);
        job->inspected = !status;
    }
    bf_problem problem;
    if (status || (status = bf_problem_of_job(job, job->input ? &job->contents : NULL, &problem)) ||
        (status = bf_check_output(job, &problem)))
        return status;
    bigfft_plan *plan = NULL, *reverse_plan = NULL;
    status = predict_plans(machine, job, &problem, &plan, &reverse_plan);
    if (!status)
        status = bf_format_report(
            json_pack("[o]", make_record(machine, job, &problem, plan, reverse_plan)), 1, report);
    bigfft_plan_destroy(reverse_plan);
    bigfft_plan_destroy(plan);
    return status;
}

/* The cache and the rates are usual ones, since the memory hardly depends on them. */
int64_t bf_predict_memory(const bigfft_job *job, const bf_problem *problem, int ranks)
{
    const bigfft_machine machine = {.size = sizeof machine,
                                    .ranks = ranks,
                                    .ranks_per_node = ranks,
                                    .threads = job->options->threads,
                                    .cache_bytes = BF_MIB,
                                    .pass_rate = 1e10,
                                    .copy_rate = 1e10,
                                    .message_rate = 1e10,
                                    .link_rate = 1e10};
    bigfft_options options = *job->options;
    bigfft_set_algorithm(&options, "pipeline");
    bigfft_job with_pipeline = *job;
    with_pipeline.options = &options;
    bigfft_plan *plan = NULL, *reverse_plan = NULL;
    bf_status status = predict_plans(&machine, &with_pipeline, problem, &plan, &reverse_plan);
    int64_t bytes = status ? 0 : peak_bytes(problem, plan, reverse_plan);
    bigfft_plan_destroy(reverse_plan);
    bigfft_plan_destroy(plan);
    return bytes;
}
