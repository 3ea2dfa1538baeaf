#include "src/job/prediction.h"

#include "src/api/query.h"
#include "src/job/plans.h"
#include "src/job/report.h"

static bf_status predict_plan(const bigfft_machine *machine, const bigfft_job *job,
                              const bf_problem *problem, bool undoes, bigfft_plan **plan)
{
    bigfft_options options = bf_plan_options(job, problem, job->options->algorithm, undoes);
    int skipped = bf_batch_axes(job);
    return (bf_status)bigfft_plan_predict(machine, problem->shape.axes - skipped,
                                          problem->shape.length + skipped, &options, plan);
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
    /* In an exchange, a node sends all of its data over its link, except the part that it keeps. */
    double nodes = bigfft_plan_nodes(plan);
    double array_bytes = (double)bf_shape_elements(&problem->shape, false) *
                         (double)bf_kind_bytes(bf_kind_of_domain(problem, false));
    double link_bytes = bigfft_plan_oversampling(plan) * array_bytes / nodes * (1 - 1 / nodes);
    link_bytes *= bigfft_exchanges(plan) * bf_wire_part(plan);
    return json_pack("{sf sf sf so}", "predicted_seconds", seconds, "predicted_tflops",
                     seconds > 0 ? bf_teraflop(&problem->shape) / seconds : 0, "link_seconds",
                     link_bytes / machine->link_rate, "phases", phases);
}

static json_t *make_record(const bigfft_machine *machine, const bigfft_job *job,
                           const bf_problem *problem, const bigfft_plan *plan,
                           const bigfft_plan *reverse_plan)
{
    const bf_run_facts facts = {.status = "predicted",
                                .algorithm = bigfft_plan_algorithm(plan),
                                .layout = bf_layout_of_algorithm(job, job->options->algorithm),
                                .ranks = machine->ranks,
                                .nodes = bigfft_plan_nodes(plan),
                                .threads = bigfft_plan_threads(plan)};
    json_int_t sent = bigfft_sent_bytes(plan);
    json_int_t memory = (problem->in_place ? 1 : 2) * bigfft_array_bytes(plan) +
                        bigfft_workspace_bytes(plan) +
                        (reverse_plan ? bigfft_workspace_bytes(reverse_plan) : 0);
    json_t *record = bf_describe_run(problem, &facts);
    json_object_update_new(record, describe_time(machine, problem, plan));
    json_object_update_new(
        record, json_pack("{sf sI sI si sI ss ss sf}", "thread_use", bigfft_plan_thread_use(plan),
                          "peak_bytes_per_rank", memory, "sent_bytes_per_rank", sent, "exchanges",
                          bigfft_exchanges(plan), "message_bytes",
                          sent / bf_max(bigfft_sent_messages(plan), 1), "plan",
                          bigfft_plan_text(plan), "choice", bigfft_plan_choice(plan),
                          "oversampling", bigfft_plan_oversampling(plan)));
    if (machine->size >= offsetof(bigfft_machine, gpu_memory_bytes) && machine->gpus_per_node)
        json_object_set_new(record, "predicted_cpu_seconds",
                            json_real(bigfft_predicted_cpu_seconds(plan)));
    if (bigfft_predicted_gpu_seconds(plan) > 0)
        json_object_set_new(record, "predicted_gpu_seconds",
                            json_real(bigfft_predicted_gpu_seconds(plan)));
    return record;
}

bf_status bf_predict_job(const bigfft_machine *machine, bigfft_job *job, char **report)
{
    if (job->filter.wanted)
        return bf_fail(BF_UNSUPPORTED, "a filter cannot be predicted; predict a transform instead");
    bf_status status = BF_OK;
    if (job->input && !job->inspected) {
        status = bf_input_inspect(bf_input_request_of(job), &job->contents);
        job->inspected = !status;
    }
    bf_problem problem;
    if (status || (status = bf_problem_of_job(job, job->input ? &job->contents : NULL, &problem)) ||
        (status = bf_check_output(job, &problem)))
        return status;
    bf_problem reversed = bf_reversed_problem(&problem);
    bigfft_plan *plan = NULL, *reverse_plan = NULL;
    status = predict_plan(machine, job, &problem, false, &plan);
    if (!status && job->verify == BF_VERIFY_FULL)
        status = predict_plan(machine, job, &reversed, true, &reverse_plan);
    if (!status)
        status = bf_format_report(
            json_pack("[o]", make_record(machine, job, &problem, plan, reverse_plan)), 1, report);
    bigfft_plan_destroy(reverse_plan);
    bigfft_plan_destroy(plan);
    return status;
}
