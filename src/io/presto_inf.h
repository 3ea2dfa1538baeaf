/* The text of PRESTO's .inf files, whose lines read "key (remark) = value". */
#ifndef BF_PRESTO_INF_H
#define BF_PRESTO_INF_H

#include <stdbool.h>
#include <stdint.h>

/* The length of the time series, and the seconds between its samples. Each is NaN if the text does
 * not state it. */
double bf_inf_samples(const char *text);
double bf_inf_sample_seconds(const char *text);

/* The time series that a new .inf is to describe. */
typedef struct {
    const char *name;
    int64_t samples;
    /* The samples span the same time as the present ones, as they do when a spectrum is padded or
     * cut. Otherwise they are as far apart, and the series itself is padded or cut. */
    bool resampled;
} bf_inf_series;

/* Returns a copy of the text, for free(), in which the lines that the new series makes untrue are
 * rewritten. Returns null when memory runs out. */
char *bf_inf_rewrite(const char *text, bf_inf_series series);

#endif
