/* PRESTO's files: float32 samples in .dat, their spectrum in .fft, and optional text in .inf. */
#ifndef BF_PRESTO_H
#define BF_PRESTO_H

#include "src/io/contents.h"

/* Whether a file is text that states the length of a series, as every .inf does. */
bool bf_presto_is_inf(const char *path);

/* For a file of so many bytes, whose format is set. Checks the length that its .inf states. */
bf_status bf_presto_describe(const char *path, int64_t bytes, bf_contents *contents);

/* The .inf that an output is to get, for free(): that of `input`, which may be null, under the
 * output's name. It is null where there is none, or both files have the same one. An .inf that is
 * there already, and is to stay, must not contradict the output. */
bf_status bf_presto_inf_for(const char *input, const char *output, const bf_contents *contents,
                            char **text);

#endif
