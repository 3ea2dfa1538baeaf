/* A benchmark case is one algorithm in a job, with its plans, its arrays and its results. A job has
 * one case, and one more for each algorithm that it compares. */
#ifndef BF_BENCHMARK_CASE_H
#define BF_BENCHMARK_CASE_H

#include "src/convolution/circular.h"
#include "src/io/output.h"
#include "src/job/verify.h"

/* The time of the slowest rank, and the energy of all nodes. */
typedef struct {
    double seconds, joules;
} bf_cost;

typedef enum { BF_PASSED, BF_WRONG, BF_SKIPPED } bf_verdict;

enum { BF_REPORTED_PHASES = 16 };

typedef struct {
    const char *algorithm;
    bf_verdict verdict;
    char reason[BF_MESSAGE_BYTES]; /* why the case failed or was skipped */

    /* If the transform is part of a circular convolution, that makes and owns the plan. */
    bf_circular *circular;
    bigfft_plan *plan;
    bigfft_plan *reverse_plan; /* for the round trip; null if there is none */
    const bigfft_plan
        *second_plan; /* a convolution's inverse transform, which is reported with this */
    void *input, *output;
    bool owns_arrays;

    int runs;
    double *seconds; /* of each timed run */
    double plan_seconds, verify_seconds, read_seconds, write_seconds;
    /* Of a job out of core: the fraction of the work that earlier runs have done, and the keys of
     * the record that differ from those of a panel's plan. The keys are null for a job in memory.
     */
    double resumed;
    struct json_t *out_of_core;
    /* These are sums over the timed runs. All but the cost are this rank's. */
    double phase_seconds[BF_REPORTED_PHASES];
    double offered_work, device_work; /* what was offered to devices, and what they did */
    int64_t device_bytes;             /* the most that one transform uploaded and downloaded */
    bf_cost cost;

    bf_errors errors;
    double error_limit;
} bf_benchmark_case;

/* All calls but bf_case_add_run are collective, and give the same status on every rank. */

bf_status bf_case_plan(bf_benchmark_case *self, const bf_run *run);

/* `first` starts the array of cases that has this one. An earlier case's arrays are borrowed if
 * they suit. */
bf_status bf_case_allocate(bf_benchmark_case *self, const bf_run *run,
                           const bf_benchmark_case *first);

/* Fills the input array from the job's source. `label` names the run in progress reports. */
bf_status bf_case_load(bf_benchmark_case *self, const bf_run *run, const char *label);

/* Transforms the input array once. If `before` is not null, it first gets the input's probes. */
bf_status bf_case_run(bf_benchmark_case *self, const bf_run *run, const char *label,
                      bf_probes *before, bf_cost *cost);

/* Adds the latest execution of a plan to the case's sums. */
void bf_case_add_run(bf_benchmark_case *self, const bigfft_plan *plan, bf_cost cost);

/* Writes the result to `output`, unless that is null. Then verifies it against `before`, unless
 * that is null, and sets the verdict. A round trip overwrites the arrays. */
bf_status bf_case_conclude(bf_benchmark_case *self, const bf_run *run, const bf_probes *before,
                           const bf_output *output);

/* Sets the verdict from the probes of the input and the output, if the job verifies. */
bf_status bf_case_judge(bf_benchmark_case *self, const bf_run *run, const bf_probes *before,
                        const bf_probes *after);

/* Frees the case's plans and arrays. */
void bf_case_release(bf_benchmark_case *self);

#endif
