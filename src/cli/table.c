#include "src/cli/table.h"

#include "core/arith.h"

#include <errno.h>
#include <string.h>

static bool has_status(const json_t *record, const char *status)
{
    return strcmp(bf_text(record, "status"), status) == 0;
}

void bf_print_count(const json_t *record, const char *key, const char *noun, const char *then)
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

void bf_print_problem(const json_t *first)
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
    bf_print_count(first, "ranks", "rank", " of ");
    bf_print_count(first, "threads", "thread", " on ");
    bf_print_count(first, "nodes", "node", ", ");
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
    bf_print_problem(first);
    printf("%s kernels, peak memory %s per rank\n", bf_text(first, "kernels"),
           bf_format_bytes(bf_number(first, "peak_bytes_per_rank")).text);
    const json_t *devices = json_object_get(first, "devices");
    for (size_t d = 0; d < json_array_size(devices); d++)
        printf("%s%s", d ? ", " : "with ", json_string_value(json_array_get(devices, d)));
    if (json_array_size(devices)) {
        printf(": %.0f%% of the work that suits them, %s schedule, %s kernel in %s arithmetic",
               100 * bf_number(first, "accel_share"), bf_text(first, "schedule"),
               bf_text(first, "accel_kernel"), bf_text(first, "accel_arithmetic"));
        if (bf_number(first, "accel_slices") > 0)
            printf(", %.0f 8-bit digits per number", bf_number(first, "accel_slices"));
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

static const char *meaning_of(const char *algorithm)
{
    static const char *const meanings[][2] = {
        {"pipeline", "bigfft's usual algorithm, which overlaps communication with arithmetic"},
        {"soi", "bigfft's \"segment of interest\" algorithm, which needs only one all-to-all"},
        {"sixstep", "a baseline: the classic six-step FFT, with blocking all-to-alls"},
        {"fftw", "a baseline: FFTW's own MPI transform"}};
    for (int i = 0; i < BF_COUNT(meanings); i++)
        if (strcmp(algorithm, meanings[i][0]) == 0)
            return meanings[i][1];
    return "an algorithm";
}

/* Explains the table's rows, and those of its columns that have figures. */
static void print_table_key(const json_t *records, bool comparing)
{
    const json_t *record;
    bool has_error = false, has_residual = false;
    size_t i;
    json_array_foreach (records, i, record) {
        const char *algorithm = bf_text(record, "algorithm");
        printf("The row %s is %s.\n", algorithm, meaning_of(algorithm));
        has_error |= json_is_number(json_object_get(record, "rel_error"));
        has_residual |= json_is_number(json_object_get(record, "hpcc_residual"));
    }
    if (comparing)
        puts("The time ratio is a row's time over the first row's.");
    if (has_error)
        printf("The error is relative.%s\n",
               has_residual ? " HPCC is the HPC Challenge residual, which must be under 16." : "");
}

static void print_energy(const json_t *records)
{
    const json_t *first = json_array_get(records, 0), *record;
    const json_t *sources = json_object_get(first, "energy_sources");
    size_t i;
    if (!json_array_size(sources)) {
        puts("Energy is not available: the counters of the CPUs (RAPL) and GPUs (NVML) cannot be "
             "read.");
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

/* Explains the words of the plans that print_details shows. */
void bf_print_plan_key(void)
{
    puts("\nIn a plan, a pass is a batch of short FFTs, and an exchange is an all-to-all.\n"
         "A fetch brings a chunk of the array to the rank that transforms it; a delivery sends it\n"
         "back. Columns, middle and rows name the factors of a long length, and twiddled means\n"
         "multiplied by the roots of unity that join them.");
}

static void print_details(const json_t *record)
{
    if (has_status(record, "skipped"))
        return;
    printf("\n%s, planned in %.3g s (%s):\n%s", bf_text(record, "algorithm"),
           bf_number(record, "plan_seconds"), bf_text(record, "choice"), bf_text(record, "plan"));
    const char *name;
    json_t *times;
    printf("  %-10s %10s %10s %10s  %s\n", "seconds", "least", "mean", "most", "slowest");
    json_object_foreach (json_object_get(record, "phase_spread"), name, times)
        printf("  %-10s %10.4f %10.4f %10.4f  rank %.0f, node %s\n", name, bf_number(times, "min"),
               bf_number(times, "mean"), bf_number(times, "max"), bf_number(times, "rank"),
               bf_text(times, "node"));
    printf("  %-10s %10.4f s, not counted in the table's time\n", "verifying",
           bf_number(record, "verify_seconds"));
}

static void print_file_times(const json_t *record)
{
    if (bf_is_true(record, "out_of_core"))
        puts("\nThe file was transformed out of core (a part at a time, since it exceeds memory), "
             "so these seconds include reading and writing.");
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
    putchar('\n');
    print_table_key(records, settings->compare);
    if (runs > 1)
        printf("Times are medians of %zu runs.\n", runs);
    const json_t *work = json_object_get(first, "work_spread");
    if (bf_number(first, "nodes") > 1)
        printf("The slowest node is %s, where rank %.0f works for %.3g s; the mean is %.3g s.\n",
               bf_text(work, "node"), bf_number(work, "rank"), bf_number(work, "max"),
               bf_number(work, "mean"));
    if (cut_short)
        puts("Where planning was cut short, FFTW ran out of time to measure its plans, so that row "
             "is slower than it can be.\nFor a fair ratio use --plan-time inf.");
    if (json_object_get(first, "out_of_core"))
        print_file_times(first);
    print_energy(records);
    if (written && settings->output)
        printf("\nWrote %s\n", settings->output);
    if (written && settings->spectrum)
        printf("%sWrote %s\n", settings->output ? "" : "\n", settings->spectrum);
    for (size_t i = 0; settings->verbose && i < count; i++)
        print_details(json_array_get(records, i));
    if (settings->verbose)
        bf_print_plan_key();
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
