#include "src/io/file.h"

#include "core/arith.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bf_status refused(const bf_file *file, const char *action, int mpi_status,
                         const char *remedy)
{
    char reason[MPI_MAX_ERROR_STRING] = "the transfer was cut short";
    int length;
    if (mpi_status != MPI_SUCCESS)
        MPI_Error_string(mpi_status, reason, &length);
    return bf_fail(BF_FAILED, "cannot %s '%s': %s; %s", action, file->name, reason, remedy);
}

bf_status bf_file_adopt(bf_file *file, int descriptor, const char *name, bool writing)
{
    /* MPI gets the descriptor's path, not the user's: ROMIO takes what precedes a colon for a
     * file system's name, and Open MPI tries lock files beside the file. */
    char alias[64];
    snprintf(alias, sizeof alias, "/proc/self/fd/%d", descriptor);
    *file = (bf_file){.descriptor = descriptor, .name = name};
    int result = MPI_File_open(MPI_COMM_SELF, alias, writing ? MPI_MODE_WRONLY : MPI_MODE_RDONLY,
                               MPI_INFO_NULL, &file->handle);
    file->open = result == MPI_SUCCESS;
    if (file->open)
        return BF_OK;
    close(descriptor);
    return refused(file, "open", result, "check that MPI-IO works on this file system");
}

/* In pieces, since Linux and MPI both cut transfers near 2 GiB. */
static bf_status transfer(const bf_file *file, int64_t offset, char *data, int64_t bytes,
                          bool writing)
{
    const int64_t piece = 256 * BF_MIB;
    for (int64_t done = 0; done < bytes; done += piece) {
        int count = (int)bf_min(piece, bytes - done), moved = 0;
        MPI_Status status;
        int result = writing ? MPI_File_write_at(file->handle, offset + done, data + done, count,
                                                 MPI_BYTE, &status)
                             : MPI_File_read_at(file->handle, offset + done, data + done, count,
                                                MPI_BYTE, &status);
        if (result == MPI_SUCCESS)
            MPI_Get_count(&status, MPI_BYTE, &moved);
        if (moved != count && writing)
            return refused(file, "write", result, "check the free space and your quota");
        if (moved != count)
            return refused(file, "read", result, "check that nothing is changing the file");
    }
    return BF_OK;
}

bf_status bf_file_read(const bf_file *file, int64_t offset, void *data, int64_t bytes)
{
    return transfer(file, offset, data, bytes, false);
}

bf_status bf_file_write(const bf_file *file, int64_t offset, const void *data, int64_t bytes)
{
    return transfer(file, offset, (char *)data, bytes, true);
}

bf_status bf_file_close(bf_file *file, bool durable)
{
    if (!file->open)
        return BF_OK;
    file->open = false;
    int result = MPI_File_close(&file->handle);
    int error = durable && fsync(file->descriptor) ? errno : 0;
    if (close(file->descriptor) && !error)
        error = errno;
    if (durable && error)
        return bf_fail(BF_FAILED, "cannot write '%s': %s; check the free space and your quota",
                       file->name, strerror(error));
    if (durable && result != MPI_SUCCESS)
        return refused(file, "write", result, "check the free space and your quota");
    return BF_OK;
}

bf_status bf_file_unshared(const char *path, const char *reason)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(host, &length);
    return bf_fail(BF_INVALID,
                   "node %s does not see '%s' as the first node does (%s); use a file system that "
                   "every node shares",
                   host, path, reason);
}
