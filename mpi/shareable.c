#include "mpi/shareable.h"

#include "core/arith.h"

#include <errno.h>
#include <inttypes.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CACHE_LINE = 64,
    /* glibc reuses smaller blocks without a system call, and a new file would cost far more. */
    LEAST_FILE_BYTES = 32 << 20,
    /* Each file holds one of the process's descriptors. */
    MOST_FILES = 128
};

typedef struct {
    char *start; /* null in a free entry */
    int64_t bytes, huge_bytes;
    bf_file_address file;
} shareable;

static shareable arrays[MOST_FILES];
static pthread_mutex_t arrays_lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- The table of arrays. These functions need arrays_lock. ---- */

/* Whether the file is still mapped, which it is not after a call of free(). */
static bool is_mapped(const shareable *array)
{
    char path[80];
    struct stat about;
    snprintf(path, sizeof path, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR,
             (uintptr_t)array->start, (uintptr_t)(array->start + array->bytes));
    return lstat(path, &about) == 0;
}

static void forget(shareable *array)
{
    close((int)array->file.descriptor);
    *array = (shareable){0};
}

static shareable *entry_at(const void *start)
{
    for (shareable *array = arrays; array < arrays + MOST_FILES; array++)
        if (array->start == start)
            return array;
    return NULL;
}

static void forget_unmapped_arrays(void)
{
    for (shareable *array = arrays; array < arrays + MOST_FILES; array++)
        if (array->start && !is_mapped(array))
            forget(array);
}

static shareable *mapped_entry_at(const void *start)
{
    shareable *array = start ? entry_at(start) : NULL;
    return array && is_mapped(array) ? array : NULL;
}

/* ---- Allocating and freeing ---- */

/* Gives a block the private memory that the C allocator expects. */
static bool make_private(void *start, int64_t bytes)
{
    return mmap(start, (size_t)bytes, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* Where the kernel has no huge pages for a file, private memory is the faster. */
static void give_file(char *start, int64_t bytes)
{
    bf_file_address file = {0};
    forget_unmapped_arrays();
    shareable *array = entry_at(start);
    if (array)
        forget(array);
    int descriptor = (array = entry_at(NULL)) ? bf_memory_file_create(bytes, &file) : -1;
    if (descriptor < 0)
        return;
    *array = (shareable){start, bytes, BF_HUGE_PAGE, file};
    if (!file.process || !bf_memory_file_map(descriptor, start, bytes) || !is_mapped(array) ||
        (!bf_make_huge_page(start) && errno == EINVAL)) {
        make_private(start, bytes);
        close(descriptor);
        *array = (shareable){0};
    }
}

static bool has_other_ranks(void)
{
    int initialized, finalized, ranks = 1;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (initialized && !finalized)
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks > 1;
}

void *bf_shareable_allocate(int64_t bytes)
{
    void *start;
    bool huge = bytes >= BF_HUGE_PAGE, large = bytes >= LEAST_FILE_BYTES;
    if (bytes < 0 || bytes > INT64_MAX / 2)
        return NULL;
    bytes = large ? bf_round_up(bytes, BF_HUGE_PAGE) : bytes;
    if (posix_memalign(&start, huge ? BF_HUGE_PAGE : CACHE_LINE, (size_t)bytes))
        return NULL;
    if (large && has_other_ranks()) {
        pthread_mutex_lock(&arrays_lock);
        give_file(start, bytes);
        pthread_mutex_unlock(&arrays_lock);
    }
    if (huge)
        madvise(start, (size_t)bytes, MADV_HUGEPAGE); /* may fail, since small pages work too */
    return start;
}

static bool may_have_file(const void *start)
{
    return start && (uintptr_t)start % BF_HUGE_PAGE == 0;
}

void bf_shareable_free(void *start)
{
    if (may_have_file(start)) {
        pthread_mutex_lock(&arrays_lock);
        shareable *array = entry_at(start);
        if (array && is_mapped(array))
            make_private(start, array->bytes);
        if (array)
            forget(array);
        pthread_mutex_unlock(&arrays_lock);
    }
    free(start);
}

/* ---- Using an array ---- */

bf_file_address bf_shareable_file(const void *start, int64_t bytes)
{
    bf_file_address file = {0};
    if (!may_have_file(start))
        return file;
    pthread_mutex_lock(&arrays_lock);
    const shareable *array = mapped_entry_at(start);
    if (array && array->bytes >= bytes)
        file = array->file;
    pthread_mutex_unlock(&arrays_lock);
    return file;
}

void bf_shareable_use_huge_pages(const void *start, int64_t bytes, int threads)
{
    if (!may_have_file(start))
        return;
    bf_range small = {0};
    pthread_mutex_lock(&arrays_lock);
    shareable *array = mapped_entry_at(start);
    if (array) {
        small = (bf_range){array->huge_bytes, bf_min(bytes, array->bytes)};
        array->huge_bytes = bf_max(small.begin, bf_round_up(small.end, BF_HUGE_PAGE));
    }
    pthread_mutex_unlock(&arrays_lock);
    if (small.begin >= small.end)
        return;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t offset = small.begin; offset < small.end; offset += BF_HUGE_PAGE)
        bf_make_huge_page((const char *)start + offset);
}
