/* Finds the means with which an input is padded, in one sweep through the file. The order of the
 * additions depends on the array's shape alone, so any number of ranks gets the same bits. */
#ifndef BF_MEANS_H
#define BF_MEANS_H

#include "src/io/padding.h"

#include <mpi.h>

/* Every rank keeps the means of all transforms, so their number is limited. */
enum { BF_MOST_MEANS = 1 << 22 };

typedef struct {
    void (*report)(void *context, double fraction);
    void *context;
} bf_means_progress;

/* Collective. Sets the padding's means. The axes that are not transformed must not be padded, and
 * must make at most BF_MOST_MEANS transforms. */
bf_status bf_find_means(bf_padding *padding, bf_stored_array stored, MPI_Comm comm,
                        bf_means_progress progress);

#endif
