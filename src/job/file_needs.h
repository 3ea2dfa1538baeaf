/* Finds what each of many files needs, from its header.
 *
 * Groups of ranks that work side by side cannot check their memory together. So every rank has an
 * equal part of its node's free memory, and a file gets enough ranks to fit in their parts. */
#ifndef BF_FILE_NEEDS_H
#define BF_FILE_NEEDS_H

#include "mpi/team.h"
#include "src/job/division.h"
#include "src/job/file_list.h"

/* Collective. Fills `needs`, which starts as zeros, with an entry for each input. `job` has the
 * settings that the files share, with a thread count. A bad file gets one rank, whose job will
 * give the cause. */
void bf_find_file_needs(const bf_team *team, const bigfft_job *job, const bf_file_list *list,
                        bf_file_need *needs);

#endif
