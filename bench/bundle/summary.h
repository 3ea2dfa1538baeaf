/* The figures that the bundle derives from its parts: the speed beside cuFFT's, and the bus's use.
 */
#ifndef BF_BUNDLE_SUMMARY_H
#define BF_BUNDLE_SUMMARY_H

#include <jansson.h>

/* Returns a new array, with a row for each timing that succeeded. */
json_t *bf_summarize(const json_t *parts);

#endif
