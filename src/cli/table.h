/* Prints the records of a report, as a table for people or as JSON for programs. */
#ifndef BF_TABLE_H
#define BF_TABLE_H

#include "src/cli/settings.h"
#include "src/common/record.h"

/* The size of the time-domain array that a record is about. */
double bf_array_bytes(const json_t *record);

/* `records` is an array with one object for each algorithm. `written` says whether the output files
 * were written. */
void bf_print_table(const json_t *records, const bf_settings *settings, bool written);

void bf_print_prediction(const json_t *record);

/* Prints each record on a line of its own, and then checks that everything printed so far has
 * reached standard output. With null records it only checks. */
bf_status bf_print_json_lines(const json_t *records);

#endif
