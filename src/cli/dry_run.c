#include "src/cli/dry_run.h"

#include "core/arith.h"
#include "src/cli/fast_length.h"
#include "src/cli/library.h"
#include "src/cli/machine.h"
#include "src/cli/prediction_text.h"
#include "src/cli/table.h"

#include <math.h>
#include <string.h>

enum { SMALL_MESSAGE_BYTES = 64 * 1024 };

/* A machine's rates are those of all its cores. Fewer threads compute in proportion, but a quarter
 * of the cores still copy as fast as the memory allows. */
static bigfft_machine with_threads(const bf_machine *machine, int ranks, int threads)
{
    bigfft_machine nodes = bf_machine_with_ranks(machine, ranks, threads);
    double used = threads ? (double)threads * nodes.ranks_per_node / machine->value[BF_CORES] : 1;
    nodes.pass_rate = fmax(nodes.pass_rate * fmin(used, 1), 1);
    nodes.copy_rate = fmax(nodes.copy_rate * fmin(4 * used, 1), 1);
    return nodes;
}

/* Replaces `record` by the library's prediction, with the keys added that depend on the node's
 * memory, which the library's machine does not describe. */
static bf_status predict_placement(const bf_settings *settings, const bf_machine *machine,
                                   int ranks, const char *algorithm, bool in_place, json_t **record)
{
    bigfft_machine nodes = with_threads(machine, ranks, settings->threads);
    bigfft_set_algorithm(bigfft_job_options(settings->job), algorithm);
    bigfft_set_in_place(bigfft_job_options(settings->job), in_place);
    bigfft_job_set_memory(settings->job, (int64_t)machine->value[BF_MEMORY_BYTES]);
    json_t *records;
    bf_status status = bf_from_library(bigfft_job_predict(&nodes, settings->job));
    if (status || (status = bf_read_report(settings->job, &records)))
        return status;
    json_decref(*record);
    *record = json_incref(json_array_get(records, 0));
    json_decref(records);
    double rank_bytes = machine->value[BF_BASE_BYTES] + bf_number(*record, "peak_bytes_per_rank");
    double node_bytes = rank_bytes * nodes.ranks_per_node;
    json_object_update_new(*record, json_pack("{sb sI sf}", "fits",
                                              node_bytes <= machine->value[BF_MEMORY_BYTES],
                                              "peak_bytes_per_rank", (json_int_t)rank_bytes,
                                              "peak_bytes_per_node", node_bytes));
    return BF_OK;
}

/* Where memory is short, this makes the choices of a real run: the pipeline instead of soi, and
 * then one array instead of two. `record` is for json_decref(), after a failure too. */
static bf_status predict(const bf_settings *settings, const bf_machine *machine, int ranks,
                         json_t **record)
{
    const char *algorithm = settings->algorithm;
    *record = NULL;
    bf_status status = predict_placement(settings, machine, ranks, algorithm,
                                         settings->placement == BF_IN_PLACE, record);
    if (!status && !bf_is_true(*record, "fits") && strcmp(algorithm, "auto") == 0 &&
        bf_number(*record, "oversampling") > 1) {
        status = predict_placement(settings, machine, ranks, "pipeline", false, record);
        json_object_set_new(
            *record, "choice",
            json_string("the algorithm with one exchange, soi, would not fit in memory"));
    }
    if (!status && !bf_is_true(*record, "fits") && settings->placement == BF_FASTEST_THAT_FITS)
        status = predict_placement(settings, machine, ranks, algorithm, true, record);
    return status;
}

static bool fits_on(const bf_settings *settings, const bf_machine *machine, int64_t nodes)
{
    json_t *record;
    int ranks = (int)(nodes * (int64_t)machine->value[BF_RANKS_PER_NODE]);
    bool fits = predict(settings, machine, ranks, &record) == BF_OK && bf_is_true(record, "fits");
    json_decref(record);
    return fits;
}

/* The fewest nodes on which the job fits, or 0 if no count will do. A node's need falls as nodes
 * are added, except that a power of two of them may need less than the counts just above it. So
 * this finds the first power of two that fits, and bisects below that. */
static int64_t fewest_nodes(const bf_settings *settings, const bf_machine *machine,
                            double array_bytes)
{
    int64_t most = BIGFFT_MAX_PREDICTED_RANKS / (int64_t)machine->value[BF_RANKS_PER_NODE];
    int64_t too_few = (int64_t)(array_bytes / machine->value[BF_MEMORY_BYTES]), enough = 1;
    for (; enough <= too_few || !fits_on(settings, machine, enough);
         enough = bf_min(2 * enough, most)) {
        if (enough == most)
            return 0;
        too_few = bf_max(too_few, enough);
    }
    while (enough - too_few > 1) {
        int64_t middle = (too_few + enough) / 2;
        *(fits_on(settings, machine, middle) ? &enough : &too_few) = middle;
    }
    return enough;
}

static void warn(const bf_settings *settings, const json_t *record)
{
    double message = bf_number(record, "message_bytes");
    if (bf_number(record, "nodes") > 1 && message > 0 && message < SMALL_MESSAGE_BYTES)
        fprintf(stderr,
                "bigfft: warning: messages would have %s each, and below 64 KiB the network's "
                "latency slows them; use %s, or a larger problem\n",
                bf_format_bytes(message).text,
                bf_number(record, "ranks") > bf_number(record, "nodes")
                    ? "fewer ranks, such as one a NUMA domain"
                    : "fewer nodes");
    if (settings->compare)
        fputs("bigfft: warning: a dry run predicts one algorithm, and leaves the others out\n",
              stderr);
}

static bf_status describe_machine(const bf_settings *settings, bf_machine *machine)
{
    *machine = bf_machine_assumed();
    bf_status status = settings->machine ? bf_machine_read(machine, settings->machine) : BF_OK;
    if (settings->gpus_per_node >= 0)
        bf_machine_set(machine, BF_GPUS_PER_NODE, settings->gpus_per_node);
    if (settings->ranks_per_node)
        bf_machine_set(machine, BF_RANKS_PER_NODE, settings->ranks_per_node);
    else if (settings->ranks && settings->nodes)
        bf_machine_set(machine, BF_RANKS_PER_NODE,
                       (double)bf_ceil_div(settings->ranks, settings->nodes));
    else if (!machine->known[BF_RANKS_PER_NODE]) /* as slurm/gpu.sbatch starts them */
        machine->value[BF_RANKS_PER_NODE] = fmax(machine->value[BF_GPUS_PER_NODE], 1);
    if (settings->memory_bytes > 0)
        bf_machine_set(machine, BF_MEMORY_BYTES, settings->memory_bytes);
    if (settings->link_gbit > 0)
        bf_machine_set(machine, BF_LINK_GBIT, settings->link_gbit);
    return status;
}

/* The ranks that were asked for, or those that fill the nodes or the grid, or else the launcher's.
 * GPUs alone stand for one node. */
static bf_status count_ranks(const bf_settings *settings, const bf_machine *machine, int *ranks)
{
    int64_t each = (int64_t)machine->value[BF_RANKS_PER_NODE], nodes = settings->nodes;
    if (settings->grid_ranks)
        *ranks = settings->grid_ranks;
    else if (!nodes && !settings->ranks && *ranks == 1 && settings->gpus_per_node > 0)
        nodes = 1;
    int64_t count = settings->ranks ? settings->ranks : nodes ? nodes * each : *ranks;
    if (count > BIGFFT_MAX_PREDICTED_RANKS)
        return bf_fail(BF_INVALID, "a dry run takes at most %d ranks; give fewer --nodes",
                       BIGFFT_MAX_PREDICTED_RANKS);
    *ranks = (int)count;
    if (nodes && bf_ceil_div(count, each) != nodes)
        return bf_fail(BF_INVALID,
                       "%d ranks, at %d a node, do not make %d nodes; leave out --ranks", *ranks,
                       (int)each, settings->nodes);
    return BF_OK;
}

static bf_status print(const bf_settings *settings, json_t *record)
{
    json_t *records = json_pack("[O]", record);
    if (!records)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the report");
    warn(settings, record);
    bf_suggest_fast_length(records, settings->reads_files);
    if (!settings->json)
        bf_print_prediction(record, settings->verbose);
    bf_status status = bf_print_json_lines(settings->json ? records : NULL);
    json_decref(records);
    return status;
}

bf_status bf_dry_run(const bf_settings *settings, int copies)
{
    bf_machine machine;
    json_t *record = NULL;
    bf_status status = describe_machine(settings, &machine);
    int ranks = copies;
    if (!status && !(status = count_ranks(settings, &machine, &ranks)))
        status = predict(settings, &machine, ranks, &record);
    if (!status) {
        /* A grid fits only one rank count, so the search for the fewest nodes goes without it. */
        bigfft_set_grid(bigfft_job_options(settings->job), 0, 0);
        json_int_t fewest = fewest_nodes(settings, &machine, bf_array_bytes(record));
        json_object_update_new(record, json_pack("{so so so}", "min_nodes",
                                                 fewest ? json_integer(fewest) : json_null(),
                                                 "machine", bf_machine_to_json(&machine, true),
                                                 "assumed", bf_machine_assumptions(&machine)));
        status = print(settings, record);
    }
    json_decref(record);
    return status;
}
