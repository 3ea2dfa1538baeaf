/* The loops that every number of a file goes through on its way to or from memory. */
#ifndef BF_NUMBERS_H
#define BF_NUMBERS_H

#include "src/io/contents.h"

/* The largest magnitude among real numbers, or NaN if any is NaN. */
double bf_largest_magnitude(const void *reals, bf_precision precision, int64_t count);

/* Stores `count` elements of `parts` doubles each as elements of this kind, which has at least as
 * many parts. */
void bf_store_numbers(const double *numbers, int parts, int64_t count, bf_element_kind kind,
                      void *data);

#endif
