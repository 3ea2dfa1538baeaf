#ifndef BF_MEDIAN_H
#define BF_MEDIAN_H

#include <stdlib.h>

static inline int bf_ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Returns the median of the values, and leaves them sorted. */
static inline double bf_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, bf_ascending);
    return values[count / 2] / 2 + values[(count - 1) / 2] / 2;
}

#endif
