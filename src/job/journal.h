/* The journal of a job out of core says how many panels are finished and flushed. It is a JSON file
 * that is replaced whole; docs/out-of-core.md describes its format. */
#ifndef BF_JOURNAL_H
#define BF_JOURNAL_H

#include "sixstep/plan/out_of_core.h"
#include "src/io/output.h"
#include "src/job/panel_transfer.h"

#include <jansson.h>

typedef struct {
    bf_out_of_core_plan plan;
    int64_t memory; /* the job's limit when the plan was chosen */
    bf_output_state output;
    int64_t done;       /* panels, counted through all sweeps */
    double peak;        /* the largest magnitude in the input that they have read */
    bf_panel_sums sums; /* over those panels */
} bf_journal;

/* Describes what the saved work depends on: the input file as it is now, and the problem. */
json_t *bf_describe_work(const bf_run *run);

bf_status bf_journal_save(const char *path, const json_t *work, const bf_journal *journal);

/* Fails only for a format that this release does not know. If the file is missing, damaged or for
 * other work, the journal is all zeros, and `fault` says why unless the file is missing. */
bf_status bf_journal_load(const char *path, const bf_run *run, const json_t *work,
                          bf_journal *journal, const char **fault);

#endif
