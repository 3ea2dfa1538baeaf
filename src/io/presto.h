/* The files of PRESTO, a pulsar search package. A .dat file has float32 samples, a .fft file has
 * their spectrum, and an optional .inf text file describes either. */
#ifndef BF_PRESTO_H
#define BF_PRESTO_H

#include "src/io/contents.h"

/* Whether a file is text that states the length of a time series, as every .inf does. */
bool bf_presto_is_inf(const char *path);

/* Describes a .dat or .fft file of so many bytes, and checks the length that its .inf states. The
 * contents' format must be set. */
bf_status bf_presto_describe(const char *path, int64_t bytes, bf_contents *contents);

/* Gives `text`, for free(), the .inf file that an output is to get, which is the input's with the
 * output's name and length. The text is null if `input` is null, has no .inf, or shares its .inf
 * with the output. In those cases, this fails if the output's present .inf states another length.
 */
bf_status bf_presto_inf_for(const char *input, const char *output, const bf_contents *contents,
                            char **text);

#endif
