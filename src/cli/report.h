/* The results, as a table or as JSON. Both show the same records. */
#ifndef BF_REPORT_H
#define BF_REPORT_H

#include "src/cli/benchmark_case.h"

#include <jansson.h>
#include <math.h>

enum { BF_SCHEMA = 1 };

static inline double bf_number(const json_t *record, const char *key)
{
    return json_number_value(json_object_get(record, key));
}

static inline const char *bf_text(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

static inline bool bf_is_true(const json_t *record, const char *key)
{
    return json_is_true(json_object_get(record, key));
}

static inline double bf_tflops(const bf_task *task, double seconds)
{
    double points = (double)bf_task_points(task);
    return (1 + task->and_back) * (task->real ? 2.5 : 5) * (double)bf_task_batch(task) * points *
           log2(points) / seconds / 1e12;
}

/* What every record starts with. */
typedef struct {
    const char *status, *reason, *algorithm;
    int layout;
    bool in_place;
    int ranks, nodes, threads;
} bf_run_facts;

json_t *bf_describe_run(const bf_task *task, const bf_run_facts *facts);

/* Collective; rank 0 prints, unless `kept` takes the records. `written` says whether the output
 * file was published. */
bf_status bf_report(const bf_job *job, const bf_benchmark_case *contenders, int count, bool written,
                    json_t **kept);

/* `records` is an array with one object for each algorithm. */
void bf_print_table(const json_t *records, const bf_settings *settings, bool written);

void bf_print_prediction(const json_t *record);

/* Prints a line for each of the records, if any, and checks that all output has gone out. */
bf_status bf_print_json_lines(const json_t *records);

#endif
