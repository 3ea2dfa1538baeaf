#include "sixstep/baseline/fftw_wisdom.h"

#include "core/save.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Returns false if there is no path, or the name is too long. */
static bool name_file(const bf_fftw_library *fftw, const char *path, char file[PATH_MAX])
{
    return path && snprintf(file, PATH_MAX, "%s%s", path, fftw->wisdom_suffix) < PATH_MAX;
}

static bool on_all_ranks(MPI_Comm comm, bool condition)
{
    int all = condition;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, comm);
    return all;
}

/* Collective. Returns a zeroed buffer of `*size` bytes that can hold any rank's wisdom, and on a
 * rank that `sends` holds its own. If one rank cannot allocate it, all get null. */
static char *message_buffer(const bf_fftw_library *fftw, MPI_Comm comm, bool sends, int *size)
{
    char *own = sends ? fftw->export_wisdom_to_string() : NULL;
    int own_size = own ? (int)strlen(own) + 1 : 1;
    MPI_Allreduce(&own_size, size, 1, MPI_INT, MPI_MAX, comm);
    char *buffer = calloc((size_t)*size, 1);
    if (buffer && own)
        memcpy(buffer, own, (size_t)own_size);
    free(own);
    if (on_all_ranks(comm, buffer))
        return buffer;
    free(buffer);
    return NULL;
}

bool bf_wisdom_load(const bf_fftw_library *fftw, MPI_Comm comm, const char *path)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    char file[PATH_MAX];
    if (rank == 0 && name_file(fftw, path, file))
        fftw->import_wisdom_from_filename(file);
    char *text = message_buffer(fftw, comm, rank == 0, &size);
    if (!text)
        return false;
    MPI_Bcast(text, size, MPI_CHAR, 0, comm);
    bool imported = rank == 0 || fftw->import_wisdom_from_string(text);
    free(text);
    return on_all_ranks(comm, imported);
}

/* The ranks merge their wisdom on rank 0 along a binary tree, so that none of P ranks receives
 * more than log2 P texts. */
static void gather(const bf_fftw_library *fftw, MPI_Comm comm, int rank)
{
    int ranks, size;
    MPI_Comm_size(comm, &ranks);
    for (int64_t distance = 1; distance < ranks; distance *= 2) {
        bool sends = rank % (2 * distance) == distance;
        bool receives = rank % (2 * distance) == 0 && rank + distance < ranks;
        char *text = message_buffer(fftw, comm, sends, &size);
        if (!text)
            return;
        if (sends)
            MPI_Send(text, size, MPI_CHAR, (int)(rank - distance), 0, comm);
        if (receives) {
            MPI_Recv(text, size, MPI_CHAR, (int)(rank + distance), 0, comm, MPI_STATUS_IGNORE);
            fftw->import_wisdom_from_string(text);
        }
        free(text);
    }
}

void bf_wisdom_save(const bf_fftw_library *fftw, MPI_Comm comm, const char *path)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    gather(fftw, comm, rank);
    char file[PATH_MAX];
    char *text = rank == 0 && name_file(fftw, path, file) ? fftw->export_wisdom_to_string() : NULL;
    if (text)
        bf_save_text(file, text);
    free(text);
}
