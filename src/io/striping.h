/* Striping divides a file among the servers of a parallel file system. It is fixed when the file is
 * created, and MPI-IO's hints are the portable way to ask for it. */
#ifndef BF_STRIPING_H
#define BF_STRIPING_H

#include <stdint.h>

/* Takes a new, empty file that is to get so many bytes, and if those are enough for several stripes
 * creates it again with hints. Returns the descriptor to write to, or -1 with errno set. */
int bf_stripe(const char *path, int descriptor, int64_t bytes);

#endif
