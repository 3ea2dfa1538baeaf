/* Divides files among ranks by their sizes. It needs no MPI, and every rank gets the same answer.
 *
 * The files go in rounds: those that need one rank, then those that need 2, 4 and so on, and last
 * those that need all. In a round the ranks form groups of consecutive ranks, and a group
 * transforms one file at a time. The groups are as small as the files allow, unless there are too
 * few files. Then each file has a group, which is larger for a larger file. */
#ifndef BF_DIVISION_H
#define BF_DIVISION_H

#include "core/status.h"

#include <stdint.h>

typedef struct {
    int64_t bytes; /* of the array that is transformed */
    int64_t ranks; /* the fewest that can hold it: a power of two, or all */
} bf_file_need;

typedef struct {
    const bf_file_need *needs;
    int files, ranks;
} bf_workload;

/* One rank's part of a round. */
typedef struct {
    int round_files; /* of all groups; if it is 0, so is `count` */
    int group;
    int count;
    int *files; /* their places in the list, from the largest to the smallest; for free() */
} bf_own_files;

/* Divides the round of the files that need `group_size` ranks. */
bf_status bf_divide_files(bf_workload workload, int group_size, int rank, bf_own_files *own);

static inline int bf_next_group_size(int size, int ranks)
{
    return size > ranks / 2 ? ranks : 2 * size;
}

/* A measure of the time that a file takes. Even an empty one has to be opened and flushed. */
static inline double bf_work_of_file(bf_file_need need)
{
    return (double)need.bytes + 0x1p18;
}

#endif
