/* JSON from every rank. */
#ifndef BF_GATHER_H
#define BF_GATHER_H

#include <jansson.h>
#include <mpi.h>

/* Collective. Takes this rank's array or object. Rank 0 gets an array of all ranks' values, with
 * null for one that memory did not suffice for; the others get an empty array. */
json_t *bf_gather_json(MPI_Comm comm, json_t *own);

#endif
