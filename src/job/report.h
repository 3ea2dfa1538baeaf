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
    int layout;              /* a bigfft_layout */
    const bigfft_plan *plan; /* null if the algorithm was skipped */
    bool transforms_back;
    int ranks, nodes, threads;
} bf_run_facts;

/* The keys with which every record starts. */
json_t *bf_describe_run(const bf_problem *problem, const bf_run_facts *facts);

/* Collective. The record of one case. A skipped case has the nodes and threads of `any_plan`. */
json_t *bf_make_record(const bf_run *run, const bf_benchmark_case *benchmark,
                       const bigfft_plan *any_plan);

/* Takes over the array of records, and turns it into text for free(). Fails if the array does not
 * have `count` records, as when memory has run out. */
bf_status bf_format_report(json_t *records, int count, char **report);

/* Collective. */
bf_status bf_make_report(const bf_run *run, const bf_benchmark_case *cases, int count,
                         char **report);

/* Collective. Gives each record of a report, which may be null, the slowest rank's `seconds` as its
 * "total_seconds". If memory runs out, the report stays as it is. */
void bf_add_total_seconds(MPI_Comm comm, double seconds, char **report);

#endif
