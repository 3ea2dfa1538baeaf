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

static bf_status read_header(int descriptor, const char *path, fingerprint *found,
                             bf_series *series)
{
    struct stat about;
    if (fstat(descriptor, &about) || !S_ISREG(about.st_mode))
        return bf_fail(BF_INVALID, "'%s' is not a regular file; name a .npy file", path);
    found->bytes = about.st_size;
    ssize_t count = pread(descriptor, found->head, BF_NPY_MAX_HEADER, 0);
    if (count < 0)
        return bf_fail(BF_FAILED, "cannot read '%s': %s; check the file system", path,
                       strerror(errno));
    if (bf_npy_parse(found->head, (size_t)count, about.st_size, series))
        return bf_fail(BF_INVALID, "'%s' %s", path, bf_message());
    return bf_file_check_extension(path);
}

/* The descriptor is open only on success. */
static bf_status inspect(const char *path, bool first, fingerprint *found, bf_series *series,
                         int *descriptor)
{
    memset(found, 0, sizeof *found);
    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would block */
    if (*descriptor < 0 && !first)
        return bf_file_unshared(path, strerror(errno));
    if (*descriptor < 0)
        return bf_fail(BF_INVALID, "cannot read '%s': %s; check the path", path, strerror(errno));
    bf_status status = read_header(*descriptor, path, found, series);
    if (status)
        close(*descriptor);
    return status;
}

bf_status bf_input_length(const char *path, int64_t *points)
{
    fingerprint found;
    bf_series series = {0};
    int descriptor;
    bf_status status = inspect(path, true, &found, &series, &descriptor);
    if (!status)
        close(descriptor);
    *points = series.points;
    return status;
}

bf_status bf_input_open(bf_input *input, MPI_Comm comm, const char *path)
{
    fingerprint found;
    int rank, descriptor;
    MPI_Comm_rank(comm, &rank);
    *input = (bf_input){0};
    bf_status status = inspect(path, rank == 0, &found, &input->series, &descriptor);
    status = bf_agree(comm, status ? status : bf_file_adopt(&input->file, descriptor, path, false));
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
