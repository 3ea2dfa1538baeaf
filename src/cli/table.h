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

/* Prints the number under `key` with its noun, in the plural where that is due. */
void bf_print_count(const json_t *record, const char *key, const char *noun, const char *then);

/* Prints a line on the problem, and the start of one on the ranks, which ends in a comma. */
void bf_print_problem(const json_t *first);

/* Explains the words of a printed plan. */
void bf_print_plan_key(void);

/* Prints each record on a line of its own, and then checks that everything printed so far has
 * reached standard output. With null records it only checks. */
bf_status bf_print_json_lines(const json_t *records);

#endif
