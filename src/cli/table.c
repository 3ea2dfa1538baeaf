/* The report for people. */
#include "src/cli/report.h"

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

static void print_heading(const json_t *first)
{
    double points = bf_number(first, "n");
    printf("%s FFT of 2^%d complex doubles (%s), %s\n", bf_text(first, "direction"),
           bf_log2((int64_t)points), bf_format_bytes(16 * points).text,
           bf_is_true(first, "in_place") ? "in place" : "out of place");
    print_count(first, "ranks", "rank", " of ");
    print_count(first, "threads", "thread", " on ");
    print_count(first, "nodes", "node", ", ");
    printf("%s kernels, peak memory %s a rank\n", bf_text(first, "kernels"),
           bf_format_bytes(bf_number(first, "peak_bytes_per_rank")).text);
    const json_t *devices = json_object_get(first, "devices");
    for (size_t d = 0; d < json_array_size(devices); d++)
        printf("%s%s", d ? ", " : "with ", json_string_value(json_array_get(devices, d)));
    if (json_array_size(devices))
        printf(": %.0f%% of the blocks, %s schedule\n", 100 * bf_number(first, "accel_share"),
               bf_text(first, "schedule"));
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

static void print_details(const json_t *record)
{
    if (has_status(record, "skipped"))
        return;
    printf("\n%s, planned in %.3g s:\n%s", bf_text(record, "algorithm"),
           bf_number(record, "plan_seconds"), bf_text(record, "plan"));
    const char *name;
    json_t *seconds;
    json_object_foreach (json_object_get(record, "phases"), name, seconds)
        printf("  %-10s %10.4f s\n", name, json_number_value(seconds));
    printf("  %-10s %10.4f s, not timed\n", "verifying", bf_number(record, "verify_seconds"));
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
    if (cut_short)
        puts("A baseline whose planning was cut short is slower than it can be; for a fair "
             "ratio use --plan-time inf.");
    if (written)
        printf("\nWrote %s\n", settings->output);
    for (size_t i = 0; settings->verbose && i < count; i++)
        print_details(json_array_get(records, i));
}
