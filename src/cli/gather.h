/* Collects a JSON value from every rank on rank 0. */
#ifndef BF_GATHER_H
#define BF_GATHER_H

#include <jansson.h>
#include <mpi.h>

/* Collective. Takes over `own`, this rank's array or object. Rank 0 gets an array of all ranks'
 * values, with null for a value that ran out of memory. The other ranks get an empty array. */
json_t *bf_gather_json(MPI_Comm comm, json_t *own);

#endif
