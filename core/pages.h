/* Allocation of large arrays on huge pages. */
#ifndef BF_PAGES_H
#define BF_PAGES_H

#include "core/status.h"

#include <stdint.h>

/* Allocates zeroed memory that is aligned to a cache line, on huge pages where the kernel has them.
 * Release it with free(). Each of `threads` threads touches an equal part first, which places that
 * part in the thread's NUMA domain. */
bf_status bf_pages_allocate(int64_t bytes, int threads, void **memory);

/* Returns the memory that bf_pages_allocate takes for so many bytes, after rounding up to huge
 * pages. */
int64_t bf_pages_bytes(int64_t bytes);

#endif
