/* A job's report, which is a JSON array with one object, or record, for each benchmark case. */
#ifndef BF_REPORT_H
#define BF_REPORT_H

#include "src/job/benchmark_case.h"

#include <jansson.h>

/* The usual count of operations, 5 N log2 N for each complex transform and half that for a real
 * one, in units of 10^12. */
double bf_teraflop(const bf_shape *shape);

/* What a record says about a run or a prediction, beside the problem. */
typedef struct {
    const char *status, *reason, *algorithm;
    int layout; /* a bigfft_layout */
    bool transforms_back;
    int ranks, nodes, threads;
} bf_run_facts;

/* The keys with which every record starts. */
json_t *bf_describe_run(const bf_problem *problem, const bf_run_facts *facts);

/* Takes over the array of records, and turns it into text for free(). Fails if the array does not
 * have `count` records, as when memory has run out. */
bf_status bf_format_report(json_t *records, int count, char **report);

/* Collective. */
bf_status bf_make_report(const bf_run *run, const bf_benchmark_case *cases, int count,
                         char **report);

#endif
