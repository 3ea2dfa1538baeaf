/* Shareable arrays, which a rank allocates alone and before it has a plan. A large one is a memory
 * file of its own, so that a group can later map its ranks' files side by side as one shared array
 * (mpi/shared.h).
 *
 * The file is mapped over a block from the C allocator. So a program that wrongly gives the array
 * to free() still runs, as it does with FFTW's allocator. */
#ifndef BF_SHAREABLE_H
#define BF_SHAREABLE_H

#include "mpi/memory_file.h"

/* Returns an array that starts on a cache line, or on a huge page if it fills one; or null. It has
 * a file only if it is large, and MPI is running with several ranks. */
void *bf_shareable_allocate(int64_t bytes);

/* Frees any array from the C allocator too. */
void bf_shareable_free(void *array);

/* Returns the file that is mapped from `array` on, if it has so many bytes, or else no file. */
bf_file_address bf_shareable_file(const void *array, int64_t bytes);

/* Moves the first bytes of an array with a file to huge pages, unless they are there. That waits
 * for the first transform, so that the caller's threads choose the NUMA domains by their first
 * touch. */
void bf_shareable_use_huge_pages(const void *array, int64_t bytes, int threads);

#endif
