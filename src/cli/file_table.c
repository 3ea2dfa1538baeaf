#include "src/cli/file_table.h"

#include "bigfft.h"
#include "src/common/record.h"

#include <string.h>

/* A control character in a name must not break the row. */
static void print_name(const char *before, const char *name)
{
    fputs(before, stdout);
    for (; *name; name++)
        putchar((unsigned char)*name < ' ' || *name == '\x7f' ? '?' : *name);
}

static void print_result(const json_t *record)
{
    const json_t *lengths = json_object_get(record, "array_shape");
    char shape[BIGFFT_MAX_DIMENSIONS * 24] = "", error[16] = "-";
    for (size_t a = 0; a < json_array_size(lengths); a++) {
        size_t used = strlen(shape);
        snprintf(shape + used, sizeof shape - used, "%s%lld", a ? "x" : "",
                 json_integer_value(json_array_get(lengths, a)));
    }
    if (json_is_number(json_object_get(record, "rel_error")))
        snprintf(error, sizeof error, "%.1e", bf_number(record, "rel_error"));
    printf("%-12s %14s %5.0f %9.3g %9s",
           bf_is_true(record, "verified") ? "verified" : "not verified", shape,
           bf_number(record, "ranks"), bf_number(record, "file_seconds"), error);
    print_name("  ", bf_text(record, "input"));
    if (bf_text(record, "output"))
        print_name(" -> ", bf_text(record, "output"));
    putchar('\n');
}

static void print_failure(const json_t *record)
{
    printf("%-12s %14s %5s %9s %9s", "FAILED", "-", "-", "-", "-");
    print_name("  ", bf_text(record, "input"));
    printf("\n    %s\n", bf_text(record, "reason"));
}

void bf_print_file_table(const json_t *records, bool verbose)
{
    const json_t *record;
    size_t i, done = 0, count = json_array_size(records);
    printf("%-12s %14s %5s %9s %9s  %s\n", "result", "shape", "ranks", "seconds", "error", "file");
    json_array_foreach (records, i, record) {
        if (strcmp(bf_text(record, "status"), "ok") != 0) {
            print_failure(record);
            continue;
        }
        done++;
        print_result(record);
        if (verbose && !bf_is_true(record, "plan_reused"))
            fputs(bf_text(record, "plan"), stdout);
    }
    printf("\nTransformed %zu of %zu file%s in %.3g s.\n", done, count, count > 1 ? "s" : "",
           bf_number(json_array_get(records, 0), "total_seconds"));
}
