/* PRESTO's files: float32 samples in .dat, their spectrum in .fft, and optional text in .inf. */
#ifndef BF_PRESTO_H
#define BF_PRESTO_H

#include "src/io/contents.h"

/* For a file of so many bytes, whose format is set. Checks the length that its .inf states. */
bf_status bf_presto_describe(const char *path, int64_t bytes, bf_contents *contents);

/* The input's .inf under the output's name, for free(). It is null where there is none, or where
 * both files have the same one. */
bf_status bf_presto_carry_inf(const char *input, const char *output, char **text);

#endif
