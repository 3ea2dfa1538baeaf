/* The user's cache folder keeps what planning has measured: tilings, and FFTW's wisdom. */
#ifndef BF_CACHE_H
#define BF_CACHE_H

#include "bigfft.h"

#include <stdbool.h>

/* Points the options to the cache. The folder is created only if planning `measures`, since
 * otherwise nothing would be saved in it. */
void bf_use_cache(bigfft_options *options, bool measures);

#endif
