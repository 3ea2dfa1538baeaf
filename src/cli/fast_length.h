/* Suggests a fast length for a slow one. */
#ifndef BF_FAST_LENGTH_H
#define BF_FAST_LENGTH_H

#include <jansson.h>
#include <stdbool.h>

/* Warns of the first slow length in a report, if it has one. `of_files` says that the data came
 * from files, which can be padded. */
void bf_suggest_fast_length(const json_t *records, bool of_files);

#endif
