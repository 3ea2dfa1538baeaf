/* One algorithm in a run of the command: its plans, its arrays and its results. */
#ifndef BF_BENCHMARK_CASE_H
#define BF_BENCHMARK_CASE_H

#include "src/cli/meter.h"
#include "src/cli/options.h"
#include "src/cli/verify.h"
#include "src/io/output.h"

/* What the contenders have in common. */
typedef struct {
    const bf_settings *settings;
    MPI_Comm comm;
    bf_task task;
    bf_source source;
    bool in_place;
    bf_meter *meter;
} bf_job;

/* The time of the slowest rank, and the energy of all nodes. */
typedef struct {
    double seconds, joules;
} bf_expense;

typedef enum { BF_PASSED, BF_WRONG, BF_SKIPPED } bf_verdict;

enum { BF_REPORTED_PHASES = 16 };

typedef struct {
    const char *name;
    bf_verdict verdict;
    char reason[BF_MESSAGE_BYTES];

    bigfft_plan *plan, *way_back; /* the second is for the round trip */
    const bigfft_plan *later;     /* of a filter: its second transform */
    void *input, *output;
    bool owns_arrays;

    int runs;
    double *seconds; /* of each timed run */
    double plan_seconds, verify_seconds;
    double phase_seconds[BF_REPORTED_PHASES]; /* summed over the timed runs, on this rank */
    int64_t offered, on_devices;              /* DFTs, likewise */
    bf_expense spent;                         /* likewise */
    bf_errors errors;
    double error_limit;
} bf_benchmark_case;

/* All are collective, with the same status on every rank. */

bf_status bf_case_plan(bf_benchmark_case *contender, const bf_job *job);

/* Borrows the arrays of a contender before it, from `first` on, where they will do. */
bf_status bf_case_allocate(bf_benchmark_case *contender, const bf_job *job,
                           const bf_benchmark_case *first);

bf_status bf_case_load(bf_benchmark_case *contender, const bf_job *job, const char *label);

/* Transforms what is there. With `before`, probes the input for the check. */
bf_status bf_case_run(bf_benchmark_case *contender, const bf_job *job, const char *label,
                      bf_probes *before, bf_expense *expense);

/* Adds the latest execution of a plan to the contender's sums. */
void bf_case_charge(bf_benchmark_case *contender, const bigfft_plan *plan, bf_expense expense);

/* Writes the result to `output`, if there is one, and gives the verdict. The round trip
 * overwrites the arrays. */
bf_status bf_case_conclude(bf_benchmark_case *contender, const bf_job *job, const bf_probes *before,
                           const bf_output *output);

/* Frees its plans and arrays. */
void bf_case_release(bf_benchmark_case *contender);

#endif
