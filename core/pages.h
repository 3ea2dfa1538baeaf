/* Large arrays. */
#ifndef BF_PAGES_H
#define BF_PAGES_H

#include "core/status.h"

#include <stdint.h>

/* Zeroed memory for free(), aligned to a cache line, on huge pages where the kernel has them.
 * Each of `threads` threads touches an equal part first, which places it in that thread's NUMA
 * domain. */
bf_status bf_pages_allocate(int64_t bytes, int threads, void **memory);

/* The memory that such an allocation takes. */
int64_t bf_pages_bytes(int64_t bytes);

#endif
