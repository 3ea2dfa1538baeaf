#include "src/cli/gather.h"

/* The most text that a rank sends. A list of 16 devices, the longest value, needs a quarter. */
enum { MAX_BYTES = 32 * 1024 };

json_t *bf_gather_json(MPI_Comm comm, json_t *own)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    char text[MAX_BYTES];
    size_t size = json_dumpb(own, text, sizeof text, JSON_COMPACT);
    int length = size <= sizeof text ? (int)size : 0;
    json_decref(own);

    json_t *all = json_array();
    if (rank > 0)
        MPI_Ssend(text, length, MPI_CHAR, 0, 0, comm);
    for (int sender = 0; rank == 0 && sender < ranks; sender++) {
        if (sender > 0) {
            MPI_Status status;
            MPI_Recv(text, MAX_BYTES, MPI_CHAR, sender, 0, comm, &status);
            MPI_Get_count(&status, MPI_CHAR, &length);
        }
        json_t *value = json_loadb(text, (size_t)length, 0, NULL);
        json_array_append_new(all, value ? value : json_null());
    }
    return all;
}
