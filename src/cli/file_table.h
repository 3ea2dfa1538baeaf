/* Prints the report of a job with many files, as a table with a row for each. */
#ifndef BF_FILE_TABLE_H
#define BF_FILE_TABLE_H

#include <jansson.h>
#include <stdbool.h>

/* With `verbose`, each plan is shown after the first file that has used it. */
void bf_print_file_table(const json_t *records, bool verbose);

#endif
