/* The results, as a table or as JSON. Both show the same records. */
#ifndef BF_REPORT_H
#define BF_REPORT_H

#include "src/cli/contender.h"

#include <jansson.h>

/* Collective; rank 0 prints. `written` says whether the output file was published. */
bf_status bf_report(const bf_job *job, const bf_contender *contenders, int count, bool written);

/* `records` is an array with one object for each algorithm. */
void bf_print_table(const json_t *records, const bf_settings *settings, bool written);

#endif
