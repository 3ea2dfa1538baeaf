/* Prints a dry run's record for people. */
#ifndef BF_PREDICTION_TEXT_H
#define BF_PREDICTION_TEXT_H

#include "src/common/record.h"

/* The answer comes first, then what it rests on. `verbose` adds the plan. */
void bf_print_prediction(const json_t *record, bool verbose);

#endif
