#include "mpi/shared.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* since Linux 6.1 */
#endif

static const int64_t huge_page = 2 * BF_MIB;

typedef struct mapping {
    struct mapping *next;
    char *reserved, *whole, *share;
    int64_t reserved_bytes, bytes, inode;
} mapping;

/* The list of shared arrays belongs to the process and not to a plan, since any plan with the same
 * shares may use an array. */
static mapping *mappings;
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    int64_t process, descriptor, inode;
} file_address;

static int create_file(int64_t bytes, file_address *address)
{
    struct rlimit limit; /* growing a file past this limit would kill the process */
    if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < (rlim_t)bytes)
        return -1;
    struct stat about;
    int descriptor = memfd_create("bigfft", MFD_CLOEXEC);
    if (descriptor >= 0 && ftruncate(descriptor, bytes) == 0 && fstat(descriptor, &about) == 0)
        *address = (file_address){getpid(), descriptor, (int64_t)about.st_ino};
    return descriptor;
}

/* Opens another rank's file through /proc. If that rank is in another container, the path may lead
 * to a different file, so the inode is checked first. */
static int open_file(const file_address *address)
{
    char path[64];
    struct stat about;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)address->process, (int)address->descriptor);
    if (stat(path, &about) || (int64_t)about.st_ino != address->inode)
        return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}

/* Maps the file at a multiple of the huge page size, because otherwise the kernel could not use
 * huge pages. */
static bool map_file(mapping *map, int descriptor, int64_t file_bytes)
{
    map->reserved_bytes = file_bytes + huge_page;
    void *reserved = mmap(NULL, (size_t)map->reserved_bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        return false;
    map->reserved = reserved;
    map->whole = map->reserved + -(uintptr_t)reserved % huge_page;
    return mmap(map->whole, (size_t)file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                descriptor, 0) != MAP_FAILED;
}

static void discard(mapping *map)
{
    if (map && map->reserved)
        munmap(map->reserved, (size_t)map->reserved_bytes);
    free(map);
}

/* Touches the huge pages that start in this rank's share, so that they are allocated near it. Most
 * systems give shared memory huge pages only on MADV_COLLAPSE, which needs one small page to start
 * from. */
static void populate(const mapping *map, bf_range share, int threads)
{
    madvise(map->whole, (size_t)bf_round_up(map->bytes, huge_page), MADV_HUGEPAGE);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t start = bf_round_up(share.begin, huge_page); start < share.end;
         start += huge_page) {
        map->whole[start] = 0;
        if (madvise(map->whole + start, (size_t)huge_page, MADV_COLLAPSE))
            for (int64_t offset = 0; offset < huge_page; offset += 4 * BF_KIB)
                map->whole[start + offset] = 0;
    }
}

bf_shared_part bf_shared_part_of(const bf_team *team, const bf_distribution *shares,
                                 int64_t element_bytes)
{
    bf_range own = bf_array_range(shares, team->rank);
    bf_distribution by_group = bf_grouped(*shares, team->group_ranks);
    bf_range whole = bf_array_range(&by_group, team->rank / team->group_ranks);
    bf_range share = {own.begin - whole.begin, own.end - whole.begin};
    return (bf_shared_part){bf_length(whole) * element_bytes, bf_scaled(share, element_bytes)};
}

void *bf_shared_allocate(const bf_team *team, bf_shared_part part, int threads)
{
    int64_t file_bytes = bf_round_up(bf_max(part.bytes, 1), huge_page);
    bool first = team->rank % team->group_ranks == 0;
    file_address address = {0};
    int descriptor = first ? create_file(file_bytes, &address) : -1;
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, team->group);
    if (!first && address.process)
        descriptor = open_file(&address);
    mapping *map = calloc(1, sizeof *map);
    int mapped = map && address.process && descriptor >= 0 && map_file(map, descriptor, file_bytes);
    MPI_Allreduce(MPI_IN_PLACE, &mapped, 1, MPI_INT, MPI_LAND, team->comm);
    if (descriptor >= 0)
        close(descriptor);
    if (!mapped || !map || !map->whole) {
        discard(map);
        return NULL;
    }
    map->share = map->whole + part.share.begin;
    map->bytes = part.bytes;
    map->inode = address.inode;
    populate(map, part.share, threads);
    /* A page that straddles two shares must be touched before either rank stores data in it. */
    MPI_Barrier(team->group);

    pthread_mutex_lock(&mappings_lock);
    map->next = mappings;
    mappings = map;
    pthread_mutex_unlock(&mappings_lock);
    return map->share;
}

/* Returns the list's link to the mapping with this share, or its final null link. The caller holds
 * mappings_lock. */
static mapping **link_to(const void *share)
{
    mapping **link = &mappings;
    while (*link && (*link)->share != share)
        link = &(*link)->next;
    return link;
}

bool bf_shared_free(void *share)
{
    pthread_mutex_lock(&mappings_lock);
    mapping **link = link_to(share), *map = *link;
    bool found = map;
    if (found)
        *link = map->next;
    pthread_mutex_unlock(&mappings_lock);
    discard(map);
    return found;
}

void *bf_shared_whole(const bf_team *team, const void *pointer, bf_shared_part part)
{
    pthread_mutex_lock(&mappings_lock);
    const mapping *map = *link_to(pointer);
    pthread_mutex_unlock(&mappings_lock);
    bool fits = map && map->bytes == part.bytes && map->share - map->whole == part.share.begin;
    int64_t least[] = {fits, fits ? map->inode : 0, fits ? -map->inode : 0};
    MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT64_T, MPI_MIN, team->group);
    int agreed = least[0] && least[1] == -least[2];
    MPI_Allreduce(MPI_IN_PLACE, &agreed, 1, MPI_INT, MPI_LAND, team->comm);
    return fits && agreed ? map->whole : NULL;
}
