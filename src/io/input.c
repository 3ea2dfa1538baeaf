#include "src/io/input.h"

#include "mpi/agree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What must be equal on all ranks for the file to be the same one. */
typedef struct {
    int64_t bytes;
    char head[BF_NPY_MAX_HEADER + 8];
} fingerprint;

static bf_status open_here(bf_input *input, const char *path, bool first, fingerprint *found)
{
    struct stat about;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would block */
    if (descriptor < 0 && !first)
        return bf_file_unshared(path, strerror(errno));
    if (descriptor < 0)
        return bf_fail(BF_INVALID, "cannot read '%s': %s; check the path", path, strerror(errno));
    if (fstat(descriptor, &about) || !S_ISREG(about.st_mode)) {
        close(descriptor);
        return bf_fail(BF_INVALID, "'%s' is not a regular file; name a .npy file", path);
    }
    found->bytes = about.st_size;
    int64_t count = bf_min(about.st_size, BF_NPY_MAX_HEADER);
    bf_status status = bf_file_adopt(&input->file, descriptor, path, false);
    if (status || (status = bf_file_read(&input->file, 0, found->head, count)))
        return status;
    if (bf_npy_parse(found->head, (size_t)count, about.st_size, &input->series))
        return bf_fail(BF_INVALID, "'%s' %s", path, bf_message());
    return bf_file_check_extension(path);
}

bf_status bf_input_open(bf_input *input, MPI_Comm comm, const char *path)
{
    fingerprint found;
    int rank;
    memset(&found, 0, sizeof found);
    MPI_Comm_rank(comm, &rank);
    *input = (bf_input){0};
    bf_status status = bf_agree(comm, open_here(input, path, rank == 0, &found));
    if (!status && !bf_same_everywhere(comm, &found, sizeof found))
        return bf_fail(BF_INVALID,
                       "the nodes see different files at '%s'; use a file system that every node "
                       "shares",
                       path);
    return status;
}

void bf_input_close(bf_input *input)
{
    bf_file_close(&input->file, false);
}

bf_status bf_input_read(const bf_input *input, bf_range range, double *data)
{
    int64_t count = bf_length(range), components = input->series.components;
    int64_t element_bytes = components * (int64_t)sizeof *data;
    /* Real samples land in the upper half, and spread downwards without overtaking the rest. */
    double *landed = data + (2 - components) * count;
    bf_status status =
        bf_file_read(&input->file, input->series.data_offset + range.begin * element_bytes, landed,
                     count * element_bytes);
    if (status)
        return status;
    for (int64_t i = 0; i < count; i++) {
        double re = landed[i * components], im = components == 2 ? landed[2 * i + 1] : 0;
        if (!isfinite(re) || !isfinite(im))
            return bf_fail(BF_INVALID,
                           "element %" PRId64 " of '%s' is %s, which would spoil every bin; "
                           "replace it, as numpy.nan_to_num(x, posinf=0, neginf=0) does",
                           range.begin + i, input->file.name,
                           isnan(re) || isnan(im) ? "NaN" : "infinite");
        data[2 * i] = re;
        data[2 * i + 1] = im;
    }
    return BF_OK;
}
