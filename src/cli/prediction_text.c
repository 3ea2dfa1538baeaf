#include "src/cli/prediction_text.h"

#include "src/cli/table.h"

static bf_size_text size_of(const json_t *record, const char *key)
{
    return bf_format_bytes(bf_number(record, key));
}

/* The time of a baseline is not modelled. */
static bool has_time(const json_t *record)
{
    return json_is_number(json_object_get(record, "predicted_seconds"));
}

static void print_answer(const json_t *record)
{
    bool fits = bf_is_true(record, "fits");
    double fewest = bf_number(record, "min_nodes");
    printf("Predicted: the job %s in memory on ", fits ? "fits" : "does not fit");
    bf_print_count(record, "nodes", "node", "");
    if (fits && has_time(record))
        printf(", and a transform takes %.3g s (%.3g TFLOP/s).\n",
               bf_number(record, "predicted_seconds"), bf_number(record, "predicted_tflops"));
    else if (fits)
        puts(". The time of a baseline is not predicted.");
    else if (bf_is_true(record, "out_of_core"))
        puts(", so the file is transformed in pieces by way of the disk (out of core).");
    else if (fewest > 0)
        printf(", but it would on %.0f.\n", fewest);
    else
        puts(", nor on any other number of them.");
}

static void print_memory(const json_t *record, const json_t *machine)
{
    printf("  memory   %s a rank, and %s of a node's %s\n",
           size_of(record, "peak_bytes_per_rank").text, size_of(record, "peak_bytes_per_node").text,
           size_of(machine, "memory_bytes").text);
    if (bf_number(record, "disk_bytes") > 0)
        printf("  disk     %s, of which the scratch file takes %s\n",
               size_of(record, "disk_bytes").text, size_of(record, "scratch_bytes").text);
    double fewest = bf_number(record, "min_nodes");
    bool awkward = !bf_is_true(record, "fits") && fewest < bf_number(record, "nodes");
    if (fewest > 0)
        printf("  nodes    it would fit on as few as %.0f%s\n", fewest,
               awkward ? ", since less workspace is needed if the ranks are a power of two" : "");
}

static void print_gpus(const json_t *record)
{
    double alone = bf_number(record, "predicted_cpu_seconds"),
           with = bf_number(record, "predicted_gpu_seconds");
    if (with > 0)
        printf("  GPUs     %.3g s with them and %.3g s without, so --accel auto %s\n", with, alone,
               alone > bf_number(record, "predicted_seconds")
                   ? "takes them"
                   : "leaves them out: it wants a gain of a tenth");
    else
        puts("  GPUs     unused: none are sought under --accel none, below 2^22 points a rank, or "
             "for a cyclic layout");
}

static void print_time(const json_t *record, const json_t *machine)
{
    bool has_gpus = bf_number(machine, "gpus_per_node") > 0;
    printf("  time     %.3g s by the algorithm %s%s%s; the network alone needs %.3g s\n",
           bf_number(record, "predicted_seconds"), bf_text(record, "algorithm"),
           has_gpus ? "" : ", without GPUs", bf_is_true(record, "fits") ? "" : ", if it fitted",
           bf_number(record, "link_seconds"));
    if (has_gpus)
        print_gpus(record);
    printf("  traffic  %s from each rank in ", size_of(record, "sent_bytes_per_rank").text);
    bf_print_count(record, "exchanges", "all-to-all exchange", "");
    if (bf_number(record, "message_bytes") > 0)
        printf(", in messages of %s", size_of(record, "message_bytes").text);
    printf("\n  threads  %.0f%% busy while the ranks compute\n",
           100 * bf_number(record, "thread_use"));
}

static void print_assumptions(const json_t *assumed)
{
    for (size_t i = 0; i < json_array_size(assumed); i++)
        printf("%s%s", i ? ", " : "\nThese properties of the machine were assumed: ",
               json_string_value(json_array_get(assumed, i)));
    if (json_array_size(assumed))
        puts(".\nMeasure them with bigfft calibrate --machine FILE, and give that flag here.");
}

void bf_print_prediction(const json_t *record, bool verbose)
{
    const json_t *machine = json_object_get(record, "machine");
    print_answer(record);
    putchar('\n');
    bf_print_problem(record);
    printf("with links of %.4g Gbit/s\n", bf_number(machine, "link_gbit"));
    print_memory(record, machine);
    if (has_time(record))
        print_time(record, machine);
    print_assumptions(json_object_get(record, "assumed"));
    if (verbose) {
        printf("\nThe plan of the algorithm %s (%s):\n%s", bf_text(record, "algorithm"),
               bf_text(record, "choice"), bf_text(record, "plan"));
        bf_print_plan_key();
    }
}
