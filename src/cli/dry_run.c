#include "src/cli/dry_run.h"

#include "src/cli/machine.h"
#include "src/cli/report.h"

#include <math.h>
#include <string.h>

enum { SMALL_MESSAGE_BYTES = 64 * 1024 };

typedef struct {
    const bf_settings *settings;
    bf_machine machine;
    bf_task task;
} question;

typedef struct {
    bigfft_plan *plan;
    const char *algorithm, *choice; /* as asked of the library; and why it is what it is */
    bool in_place, fits;
    double rank_bytes, node_bytes;
} answer;

static bf_status predict_plan(const question *asked, const bigfft_machine *machine,
                              const answer *tried, bool way_back, bigfft_plan **plan)
{
    bigfft_options *options =
        bf_options_for(asked->settings, tried->algorithm, &asked->task, tried->in_place, way_back);
    const int64_t shape[] = {asked->task.rows, asked->task.length};
    bf_status status = bf_allocated(options);
    if (!status)
        status = bf_from_library(bigfft_plan_predict(machine, 1 + asked->task.planar,
                                                     shape + !asked->task.planar, options, plan));
    bigfft_options_destroy(options);
    return status;
}

static bf_status predict_placement(const question *asked, int ranks, const char *algorithm,
                                   bool in_place, answer *result)
{
    const double *value = asked->machine.value;
    bigfft_machine machine =
        bf_machine_with_ranks(&asked->machine, ranks, asked->settings->threads);
    bigfft_plan *way_back = NULL;
    bigfft_plan_destroy(result->plan);
    *result = (answer){.algorithm = algorithm, .in_place = in_place};
    bf_status status = predict_plan(asked, &machine, result, false, &result->plan);
    if (!status && asked->settings->verify == BF_VERIFY_FULL)
        status = predict_plan(asked, &machine, result, true, &way_back);
    if (status)
        return status;
    result->choice = bigfft_plan_choice(result->plan);
    result->rank_bytes = value[BF_BASE_BYTES] + (double)bigfft_workspace_bytes(result->plan) +
                         (double)(way_back ? bigfft_workspace_bytes(way_back) : 0) +
                         (in_place ? 1 : 2) * (double)bigfft_array_bytes(result->plan);
    result->node_bytes = result->rank_bytes * machine.ranks_per_node;
    result->fits = result->node_bytes <= value[BF_MEMORY_BYTES];
    bigfft_plan_destroy(way_back);
    return BF_OK;
}

/* Destroy the answer's plan, after a failure too. The library's machine has no memory size, so
 * where its choice does not fit, the choice of a real run is made here. */
static bf_status predict(const question *asked, int ranks, answer *result)
{
    bf_placement placement = asked->settings->placement;
    const char *algorithm = asked->settings->algorithm[0];
    *result = (answer){0};
    bf_status status = predict_placement(asked, ranks, algorithm, placement == BF_IN_PLACE, result);
    if (!status && !result->fits && strcmp(algorithm, "auto") == 0 &&
        bigfft_plan_oversampling(result->plan) > 1) {
        status = predict_placement(asked, ranks, "pipeline", false, result);
        result->choice = "soi would not fit in memory";
    }
    if (!status && !result->fits && placement == BF_FASTEST_THAT_FITS)
        status = predict_placement(asked, ranks, algorithm, true, result);
    return status;
}

static bool fits_on(const question *asked, int64_t nodes)
{
    answer result;
    int ranks = (int)(nodes * (int64_t)asked->machine.value[BF_RANKS_PER_NODE]);
    bool fits = predict(asked, ranks, &result) == BF_OK && result.fits;
    bigfft_plan_destroy(result.plan);
    return fits;
}

/* 0 if no count will do. Need falls as nodes are added, except that a power of two may need less
 * than the counts above it. So the first of those that fits bounds a bisection. */
static int64_t fewest_nodes(const question *asked)
{
    const double *value = asked->machine.value;
    int64_t most = BIGFFT_MAX_PREDICTED_RANKS / (int64_t)value[BF_RANKS_PER_NODE];
    int64_t too_few = (int64_t)(bf_task_bytes(&asked->task) / value[BF_MEMORY_BYTES]), enough = 1;
    for (; enough <= too_few || !fits_on(asked, enough); enough = bf_min(2 * enough, most)) {
        if (enough == most)
            return 0;
        too_few = bf_max(too_few, enough);
    }
    while (enough - too_few > 1) {
        int64_t middle = (too_few + enough) / 2;
        *(fits_on(asked, middle) ? &enough : &too_few) = middle;
    }
    return enough;
}

static json_t *describe_time(const question *asked, const bigfft_plan *plan)
{
    json_t *phases = json_object();
    double seconds = 0;
    for (int p = 0; p < bigfft_phase_count(plan); p++) {
        json_object_set_new(phases, bigfft_phase_name(plan, p),
                            json_real(bigfft_phase_seconds(plan, p)));
        seconds += bigfft_phase_seconds(plan, p);
    }
    /* An exchange takes all but a node's own part of its data over its link. */
    double nodes = bigfft_plan_nodes(plan), bits = 8 * bigfft_plan_oversampling(plan) *
                                                   bf_task_bytes(&asked->task) / nodes *
                                                   (1 - 1 / nodes);
    return json_pack("{sf sf sf so}", "predicted_seconds", seconds, "predicted_tflops",
                     bf_tflops(&asked->task, seconds), "link_seconds",
                     bigfft_exchanges(plan) * bits / (asked->machine.value[BF_LINK_GBIT] * 1e9),
                     "phases", phases);
}

static json_t *make_record(const question *asked, int ranks, const answer *result)
{
    const bigfft_plan *plan = result->plan;
    json_int_t fewest = fewest_nodes(asked), sent = bigfft_sent_bytes(plan);
    json_t *record =
        bf_describe_run(&asked->task, &(bf_run_facts){.status = "predicted",
                                                      .algorithm = bigfft_plan_algorithm(plan),
                                                      .layout = asked->settings->layout,
                                                      .in_place = result->in_place,
                                                      .ranks = ranks,
                                                      .nodes = bigfft_plan_nodes(plan),
                                                      .threads = bigfft_plan_threads(plan)});
    json_object_update_new(record, describe_time(asked, plan));
    json_object_update_new(
        record,
        json_pack("{sb so sI sf sI si sI ss ss sf so so}", "fits", result->fits, "min_nodes",
                  fewest ? json_integer(fewest) : json_null(), "peak_bytes_per_rank",
                  (json_int_t)result->rank_bytes, "peak_bytes_per_node", result->node_bytes,
                  "sent_bytes_per_rank", sent, "exchanges", bigfft_exchanges(plan), "message_bytes",
                  sent / bf_max(bigfft_sent_messages(plan), 1), "plan", bigfft_plan_text(plan),
                  "choice", result->choice, "oversampling", bigfft_plan_oversampling(plan),
                  "machine", bf_machine_to_json(&asked->machine, true), "assumed",
                  bf_machine_assumptions(&asked->machine)));
    return record;
}

static void warn(const bf_settings *settings, const json_t *record)
{
    double message = bf_number(record, "message_bytes");
    if (bf_number(record, "nodes") > 1 && message > 0 && message < SMALL_MESSAGE_BYTES)
        fprintf(stderr,
                "bigfft: warning: messages have %s, and below 64 KiB their latency counts; use "
                "%s, or a larger problem\n",
                bf_format_bytes(message).text,
                bf_number(record, "ranks") > bf_number(record, "nodes")
                    ? "fewer ranks, such as one a NUMA domain"
                    : "fewer nodes");
    if (settings->contenders > 1)
        fputs("bigfft: warning: a dry run predicts one algorithm, and leaves the others out\n",
              stderr);
}

static bf_status pose(question *asked, const bf_settings *settings)
{
    *asked = (question){.settings = settings, .machine = bf_machine_assumed()};
    bf_status status =
        settings->machine ? bf_machine_read(&asked->machine, settings->machine) : BF_OK;
    if (settings->ranks_per_node)
        bf_machine_set(&asked->machine, BF_RANKS_PER_NODE, settings->ranks_per_node);
    if (settings->memory_bytes > 0)
        bf_machine_set(&asked->machine, BF_MEMORY_BYTES, settings->memory_bytes);
    if (settings->link_gbit > 0)
        bf_machine_set(&asked->machine, BF_LINK_GBIT, settings->link_gbit);
    bf_contents input;
    if (!status && settings->input)
        status = bf_input_inspect(bf_input_request_of(settings), &input);
    return status ? status : bf_task_of(settings, settings->input ? &input : NULL, &asked->task);
}

bf_status bf_dry_run(const bf_settings *settings, int copies)
{
    question asked;
    answer result = {0};
    int ranks = settings->ranks ? settings->ranks : copies;
    bf_status status = pose(&asked, settings);
    if (!status && !(status = predict(&asked, ranks, &result))) {
        json_t *records = json_pack("[o]", make_record(&asked, ranks, &result));
        warn(settings, json_array_get(records, 0));
        if (records && !settings->json)
            bf_print_prediction(json_array_get(records, 0));
        status = records ? bf_print_json_lines(settings->json ? records : NULL)
                         : bf_fail(BF_NO_MEMORY, "cannot allocate the report");
        json_decref(records);
    }
    bigfft_plan_destroy(result.plan);
    return status;
}
