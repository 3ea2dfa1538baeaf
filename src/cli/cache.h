/* Where the command keeps what planning has measured. */
#ifndef BF_CACHE_H
#define BF_CACHE_H

#include "bigfft.h"

#include <stdbool.h>

/* Names the files for the options. The folder is made only for a plan that `measures`. */
void bf_use_cache(bigfft_options *options, bool measures);

#endif
