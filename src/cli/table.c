#include "src/cli/table.h"

#include "core/arith.h"

#include <errno.h>
#include <string.h>

static bool has_status(const json_t *record, const char *status)
{
    return strcmp(bf_text(record, "status"), status) == 0;
}

static void print_count(const json_t *record, const char *key, const char *noun, const char *then)
{
    printf("%.0f %s%s%s", bf_number(record, key), noun, bf_number(record, key) == 1 ? "" : "s",
           then);
}

double bf_array_bytes(const json_t *record)
{
    int real_bytes = strcmp(bf_text(record, "precision"), "single") == 0 ? 4 : 8;
    return (bf_is_true(record, "real") ? 1 : 2) * real_bytes * bf_number(record, "batch") *
           bf_number(record, "n");
}

static void print_lengths(const char *before, const json_t *lengths)
{
    for (size_t a = 0; a < json_array_size(lengths); a++)
        printf("%s%lld", a ? " x " : before, json_integer_value(json_array_get(lengths, a)));
}

/* Says where the transform's axes lie in the array, unless they are all of its axes, or the rows of
 * a 2-D array. */
static void print_axes(const json_t *record)
{
    const json_t *axes = json_object_get(record, "axes");
    const json_t *lengths = json_object_get(record, "array_shape");
    size_t count = json_array_size(axes), dimensions = json_array_size(lengths);
    if (count == dimensions ||
        (dimensions == 2 && json_integer_value(json_array_get(axes, 0)) == 1))
        return;
    printf(" along ax%cs ", count == 1 ? 'i' : 'e');
    for (size_t a = 0; a < count; a++)
        printf("%s%lld", a ? "," : "", json_integer_value(json_array_get(axes, a)));
    print_lengths(" of ", lengths);
}

/* Names the kind of each transformed axis, unless all have DFTs. */
static void print_kinds(const json_t *record)
{
    const json_t *kinds = json_object_get(record, "kind");
    bool only_dfts = true;
    for (size_t a = 0; a < json_array_size(kinds); a++)
        only_dfts &= strcmp(json_string_value(json_array_get(kinds, a)), "dft") == 0;
    for (size_t a = 0; a < json_array_size(kinds) && !only_dfts; a++)
        printf("%s%s", a ? " x " : ", ", json_string_value(json_array_get(kinds, a)));
}

static void print_layout(const json_t *record)
{
    const json_t *grid = json_object_get(record, "grid");
    json_int_t columns = json_integer_value(json_array_get(grid, 1));
    printf("%s layout", bf_text(record, "layout"));
    if (columns > 1 || strcmp(bf_text(record, "layout"), "pencil") == 0)
        printf(", %lld x %lld grid", json_integer_value(json_array_get(grid, 0)), columns);
}

static void print_problem(const json_t *first)
{
    const json_t *shape = json_object_get(first, "shape");
    double batch = bf_number(first, "batch");
    if (batch > 1)
        printf("%.0f ", batch);
    printf("%s FFT%s of ", bf_text(first, "direction"), batch > 1 ? "s" : "");
    for (size_t d = 0; d < json_array_size(shape); d++) {
        json_int_t length = json_integer_value(json_array_get(shape, d));
        if (bf_is_pow2(length) && json_array_size(shape) == 1)
            printf("2^%d", bf_log2(length));
        else
            printf("%s%lld", d ? " x " : "", length);
    }
    printf(" %s %ss (%s)", bf_is_true(first, "real") ? "real" : "complex",
           bf_text(first, "precision"), bf_format_bytes(bf_array_bytes(first)).text);
    print_axes(first);
    print_kinds(first);
    printf(", %s, ", bf_is_true(first, "in_place") ? "in place" : "out of place");
    print_layout(first);
    putchar('\n');
    print_count(first, "ranks", "rank", " of ");
    print_count(first, "threads", "thread", " on ");
    print_count(first, "nodes", "node", ", ");
}

static void print_convolution(const json_t *convolution)
{
    printf("%s %s", bf_text(convolution, "mode"),
           bf_is_true(convolution, "correlate") ? "correlation" : "convolution");
    print_lengths(" of ", json_object_get(convolution, "input_shape"));
    print_lengths(" with ", json_object_get(convolution, "kernel_shape"));
    print_lengths(" to ", json_object_get(convolution, "output_shape"));
    printf(" %s points, by the method %s:\n", bf_is_true(convolution, "real") ? "real" : "complex",
           bf_text(convolution, "method"));
}

static void print_heading(const json_t *first)
{
    if (json_object_get(first, "convolution"))
        print_convolution(json_object_get(first, "convolution"));
    print_problem(first);
    printf("%s kernels, peak memory %s a rank\n", bf_text(first, "kernels"),
           bf_format_bytes(bf_number(first, "peak_bytes_per_rank")).text);
    const json_t *devices = json_object_get(first, "devices");
    for (size_t d = 0; d < json_array_size(devices); d++)
        printf("%s%s", d ? ", " : "with ", json_string_value(json_array_get(devices, d)));
    if (json_array_size(devices)) {
        printf(": %.0f%% of the offered work, %s schedule, %s in %s arithmetic",
               100 * bf_number(first, "accel_share"), bf_text(first, "schedule"),
               bf_text(first, "accel_kernel"), bf_text(first, "accel_arithmetic"));
        if (bf_number(first, "accel_slices") > 0)
            printf(", %.0f slices", bf_number(first, "accel_slices"));
        if (bf_number(first, "accel_bytes") > 0)
            printf(", %s transferred", bf_format_bytes(bf_number(first, "accel_bytes")).text);
        putchar('\n');
    }
    putchar('\n');
}

static void print_optional(const json_t *record, const char *key, const char *format)
{
    char cell[32] = "-";
    if (json_is_number(json_object_get(record, key)))
        snprintf(cell, sizeof cell, format, bf_number(record, key));
    printf(" %9s", cell);
}

static void print_row(const json_t *record, const json_t *first, bool comparing)
{
    printf("%-9s", bf_text(record, "algorithm"));
    if (has_status(record, "skipped")) {
        printf("  skipped: %s\n", bf_text(record, "reason"));
        return;
    }
    printf(" %10.4g %10.4g", bf_number(record, "seconds"), bf_number(record, "tflops"));
    if (comparing)
        printf(" %9.2fx", bf_number(record, "seconds") / bf_number(first, "seconds"));
    print_optional(record, "rel_error", "%.1e");
    print_optional(record, "hpcc_residual", "%.3g");
    const char *verdict = has_status(record, "failed") ? "FAILED" : "not verified";
    printf("  %s%s\n", bf_is_true(record, "verified") ? "verified" : verdict,
           bf_is_true(record, "plan_cut_short") ? ", planning cut short" : "");
}

static void print_energy(const json_t *records)
{
    const json_t *first = json_array_get(records, 0), *record;
    const json_t *sources = json_object_get(first, "energy_sources");
    size_t i;
    if (!json_array_size(sources)) {
        puts("Energy is not available: the nodes' RAPL and NVML counters cannot be read.");
        return;
    }
    for (i = 0; i < json_array_size(sources); i++)
        printf("%s%s", i ? " and " : "\nEnergy, by ",
               json_string_value(json_array_get(sources, i)));
    printf(":\n%-9s %9s %9s %9s %9s\n", "algorithm", "joules", "watts", "when idle", "GFLOP/s/W");
    json_array_foreach (records, i, record) {
        printf("%-9s", bf_text(record, "algorithm"));
        print_optional(record, "joules", "%.4g");
        print_optional(record, "watts", "%.4g");
        print_optional(record, "idle_watts", "%.4g");
        print_optional(record, "gflops_per_watt", "%.4g");
        puts(bf_number(record, "joules") > 0 ? "" : "  not available");
    }
}

static void print_details(const json_t *record)
{
    if (has_status(record, "skipped"))
        return;
    printf("\n%s, planned in %.3g s (%s):\n%s", bf_text(record, "algorithm"),
           bf_number(record, "plan_seconds"), bf_text(record, "choice"), bf_text(record, "plan"));
    const char *name;
    json_t *times;
    printf("  %-10s %10s %10s %10s  %s\n", "seconds", "least", "mean", "most", "most on");
    json_object_foreach (json_object_get(record, "phase_spread"), name, times)
        printf("  %-10s %10.4f %10.4f %10.4f  rank %.0f, node %s\n", name, bf_number(times, "min"),
               bf_number(times, "mean"), bf_number(times, "max"), bf_number(times, "rank"),
               bf_text(times, "node"));
    printf("  %-10s %10.4f s, not timed\n", "verifying", bf_number(record, "verify_seconds"));
}

static void print_file_times(const json_t *record)
{
    if (bf_is_true(record, "out_of_core"))
        puts("\nThe file was transformed out of core, so these seconds include reading and "
             "writing.");
    if (bf_number(record, "resumed") > 0)
        printf("The job resumed with %.0f%% of the work done.\n",
               100 * bf_number(record, "resumed"));
    printf("Reading took %.3g s, writing %.3g s, and the whole process %.3g s.\n",
           bf_number(record, "read_seconds"), bf_number(record, "write_seconds"),
           bf_number(record, "total_seconds"));
}

void bf_print_table(const json_t *records, const bf_settings *settings, bool written)
{
    const json_t *first = json_array_get(records, 0);
    size_t count = json_array_size(records);
    size_t runs = json_array_size(json_object_get(first, "seconds_all"));
    bool cut_short = false;
    print_heading(first);
    printf("%-9s %10s %10s%s %9s %9s\n", "algorithm", "seconds", "TFLOP/s",
           settings->compare ? " time ratio" : "", "error", "HPCC");
    for (size_t i = 0; i < count; i++) {
        print_row(json_array_get(records, i), first, settings->compare);
        cut_short |= bf_is_true(json_array_get(records, i), "plan_cut_short");
    }
    if (runs > 1)
        printf("\nTimes are medians of %zu runs.\n", runs);
    const json_t *work = json_object_get(first, "work_spread");
    if (bf_number(first, "nodes") > 1)
        printf("The slowest node is %s, where rank %.0f works for %.3g s; the mean is %.3g s.\n",
               bf_text(work, "node"), bf_number(work, "rank"), bf_number(work, "max"),
               bf_number(work, "mean"));
    if (cut_short)
        puts("An algorithm whose planning was cut short is slower than it can be; for a fair "
             "ratio use --plan-time inf.");
    if (json_object_get(first, "out_of_core"))
        print_file_times(first);
    print_energy(records);
    if (written && settings->output)
        printf("\nWrote %s\n", settings->output);
    if (written && settings->spectrum)
        printf("%sWrote %s\n", settings->output ? "" : "\n", settings->spectrum);
    for (size_t i = 0; settings->verbose && i < count; i++)
        print_details(json_array_get(records, i));
}

static bf_size_text size_of(const json_t *record, const char *key)
{
    return bf_format_bytes(bf_number(record, key));
}

void bf_print_prediction(const json_t *record)
{
    const json_t *machine = json_object_get(record, "machine");
    const json_t *assumed = json_object_get(record, "assumed");
    print_problem(record);
    printf("with links of %.4g Gbit/s\n\n%s (%s):\n%s\n", bf_number(machine, "link_gbit"),
           bf_text(record, "algorithm"), bf_text(record, "choice"), bf_text(record, "plan"));
    double gpus = bf_number(machine, "gpus_per_node");
    printf("Predicted%s:\n  time     %.3g s, or %.3g TFLOP/s; the links alone take %.3g s\n",
           gpus > 0 ? "" : ", without accelerators", bf_number(record, "predicted_seconds"),
           bf_number(record, "predicted_tflops"), bf_number(record, "link_seconds"));
    double alone = bf_number(record, "predicted_cpu_seconds"),
           with = bf_number(record, "predicted_gpu_seconds");
    if (with > 0)
        printf("  GPUs     %.3g s with them and %.3g s without, so auto %s\n", with, alone,
               alone > bf_number(record, "predicted_seconds")
                   ? "takes them"
                   : "leaves them out: it wants a gain of a tenth");
    else if (gpus > 0)
        puts("  GPUs     unused: none are sought under --accel none, below 2^22 points a rank, or "
             "for a cyclic layout");
    printf("  traffic  %s from each rank in ", size_of(record, "sent_bytes_per_rank").text);
    print_count(record, "exchanges", "exchange", "");
    if (bf_number(record, "message_bytes") > 0)
        printf(", in messages of %s", size_of(record, "message_bytes").text);
    printf("\n  threads  %.0f%% busy during the passes", 100 * bf_number(record, "thread_use"));
    printf("\n  memory   %s a rank, and %s of a node's %s: it %s\n",
           size_of(record, "peak_bytes_per_rank").text, size_of(record, "peak_bytes_per_node").text,
           size_of(machine, "memory_bytes").text,
           bf_is_true(record, "fits") ? "fits" : "does not fit");
    if (bf_is_true(record, "out_of_core"))
        puts("           so the file is transformed out of core, which adds the time of the disks");
    if (bf_number(record, "disk_bytes") > 0)
        printf("  disk     %s, of which the scratch file takes %s\n",
               size_of(record, "disk_bytes").text, size_of(record, "scratch_bytes").text);
    double fewest = bf_number(record, "min_nodes");
    bool awkward = !bf_is_true(record, "fits") && fewest < bf_number(record, "nodes");
    if (fewest > 0)
        printf("  nodes    it would fit on as few as %.0f%s\n", fewest,
               awkward ? ", since a power of two of ranks needs less workspace" : "");
    else
        puts("  nodes    it would fit on no number of them");
    for (size_t i = 0; i < json_array_size(assumed); i++)
        printf("%s%s", i ? ", " : "\nAssumed: ", json_string_value(json_array_get(assumed, i)));
    if (json_array_size(assumed))
        puts(".\nMeasure them with bigfft calibrate --machine FILE.");
}

bf_status bf_print_json_lines(const json_t *records)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_dumpf(json_array_get(records, i), stdout, JSON_REAL_PRECISION(9));
        putchar('\n');
    }
    if (fflush(stdout) || ferror(stdout))
        return bf_fail(BF_FAILED, "cannot print the report: %s; check where standard output goes",
                       strerror(errno));
    return BF_OK;
}
