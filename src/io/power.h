/* Turns a transform's result into its power, the squared magnitude of each element. */
#ifndef BF_POWER_H
#define BF_POWER_H

#include "src/io/contents.h"

/* Gives `powers` a real number of the same precision for each of `count` elements. It fails if one
 * is beyond that precision. */
bf_status bf_power_of(const void *elements, bf_element_kind kind, int64_t count, void *powers);

#endif
