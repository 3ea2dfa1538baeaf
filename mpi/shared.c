#include "mpi/shared.h"

#include "mpi/shareable.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const int64_t huge_page = BF_HUGE_PAGE;

typedef struct mapping {
    struct mapping *next;
    char *reserved, *whole, *share;
    int64_t reserved_bytes, bytes, inode;
    bf_range own;      /* this rank's share, in bytes of the whole */
    int64_t own_inode; /* of the file at `share`, if the array was joined from shareable ones */
    bool populated;
} mapping;

/* The list of shared arrays belongs to the process and not to a plan, since any plan with the same
 * shares may use an array. */
static mapping *mappings;
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

/* Reserves addresses from a multiple of the huge page size on, because otherwise the kernel could
 * not use huge pages. */
static bool reserve_addresses(mapping *map, int64_t bytes)
{
    map->reserved_bytes = bytes + huge_page;
    void *reserved = mmap(NULL, (size_t)map->reserved_bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        return false;
    map->reserved = reserved;
    map->whole = map->reserved + -(uintptr_t)reserved % huge_page;
    return true;
}

static void add_to_list(mapping *map)
{
    pthread_mutex_lock(&mappings_lock);
    map->next = mappings;
    mappings = map;
    pthread_mutex_unlock(&mappings_lock);
}

static void discard(mapping *map)
{
    if (map && map->reserved)
        munmap(map->reserved, (size_t)map->reserved_bytes);
    free(map);
}

/* Touches the huge pages that start in this rank's share, so that they are allocated near it. */
static void populate(const mapping *map, bf_range share, int threads)
{
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t start = bf_round_up(share.begin, huge_page); start < share.end;
         start += huge_page) {
        if (!bf_make_huge_page(map->whole + start))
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

void *bf_shared_reserve(const bf_team *team, bf_shared_part part)
{
    int64_t file_bytes = bf_round_up(bf_max(part.bytes, 1), huge_page);
    bool first = team->rank % team->group_ranks == 0;
    bf_file_address address = {0};
    int descriptor = first ? bf_memory_file_create(file_bytes, &address) : -1;
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, team->group);
    if (!first && address.process)
        descriptor = bf_memory_file_open(&address);
    mapping *map = calloc(1, sizeof *map);
    int mapped = map && address.process && descriptor >= 0 && reserve_addresses(map, file_bytes) &&
                 bf_memory_file_map(descriptor, map->whole, file_bytes);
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
    map->own = part.share;
    add_to_list(map);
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

static mapping *mapping_of(const void *share)
{
    pthread_mutex_lock(&mappings_lock);
    mapping *map = *link_to(share);
    pthread_mutex_unlock(&mappings_lock);
    return map;
}

void bf_shared_populate(const bf_team *team, const void *share, int threads)
{
    mapping *map = mapping_of(share);
    if (!map || map->populated)
        return;
    populate(map, map->own, threads);
    map->populated = true;
    /* A page that straddles two shares must be touched before either rank stores data in it. */
    MPI_Barrier(team->group);
}

void *bf_shared_allocate(const bf_team *team, bf_shared_part part, int threads)
{
    void *share = bf_shared_reserve(team, part);
    if (share)
        bf_shared_populate(team, share, threads);
    return share;
}

bool bf_shared_free(void *share)
{
    pthread_mutex_lock(&mappings_lock);
    mapping **link = link_to(share), *map = *link;
    bool freed = map && !map->own_inode;
    if (map)
        *link = map->next;
    pthread_mutex_unlock(&mappings_lock);
    discard(map);
    return freed;
}

/* ---- Joining shareable arrays ---- */

/* Whether the rank's own part of a joined array has gone to free(). */
static bool is_stale(const mapping *map)
{
    return map->own_inode && map->own_inode != bf_shareable_file(map->share, 0).inode;
}

static void discard_stale_mappings(void)
{
    pthread_mutex_lock(&mappings_lock);
    for (mapping **link = &mappings, *map; (map = *link);) {
        if (is_stale(map)) {
            *link = map->next;
            discard(map);
        } else {
            link = &map->next;
        }
    }
    pthread_mutex_unlock(&mappings_lock);
}

/* Collective over the group. Maps each rank's file at the place of its share. */
static bool map_files(const bf_team *team, mapping *map, bf_file_address file, bf_range share)
{
    bool mapped = true;
    for (int rank = 0; rank < team->group_ranks; rank++) {
        struct {
            bf_file_address file;
            bf_range share;
        } other = {file, share};
        MPI_Bcast(&other, sizeof other, MPI_BYTE, rank, team->group);
        int descriptor = mapped && map ? bf_memory_file_open(&other.file) : -1;
        mapped =
            descriptor >= 0 && bf_memory_file_map(descriptor, map->whole + other.share.begin,
                                                  bf_round_up(bf_length(other.share), huge_page));
        if (descriptor >= 0)
            close(descriptor);
        if (mapped && rank == 0)
            map->inode = other.file.inode;
    }
    return mapped;
}

/* Collective. Makes a shared array of the ranks' shareable arrays. Each is joined only once, since
 * a new mapping costs more than a transform gains. So a failure leaves a mapping too, which fits no
 * part. */
static void *join(const bf_team *team, void *array, bf_file_address file, bf_shared_part part)
{
    mapping *map = calloc(1, sizeof *map);
    bool reserved = map && reserve_addresses(map, bf_round_up(part.bytes, huge_page));
    int joined = map_files(team, reserved ? map : NULL, file, part.share);
    MPI_Allreduce(MPI_IN_PLACE, &joined, 1, MPI_INT, MPI_LAND, team->comm);
    if (!map)
        return NULL;
    map->share = array;
    map->own = part.share;
    map->bytes = joined ? part.bytes : -1;
    map->own_inode = file.inode;
    map->populated = true;
    add_to_list(map);
    return joined ? map->whole : NULL;
}

void *bf_shared_whole(const bf_team *team, void *pointer, bf_shared_part part)
{
    const bf_file_address file = bf_shareable_file(pointer, bf_length(part.share));
    const mapping *map = mapping_of(pointer);
    if (map ? is_stale(map) : file.process) {
        discard_stale_mappings();
        map = NULL;
    }
    bool fits = map && map->bytes == part.bytes && map->own.begin == part.share.begin &&
                (!map->own_inode || map->own.end == part.share.end);
    bool joinable =
        !map && file.process && bf_length(part.share) && part.share.begin % huge_page == 0;
    int64_t least[] = {fits, joinable, fits ? map->inode : 0, fits ? -map->inode : 0};
    MPI_Allreduce(MPI_IN_PLACE, least, BF_COUNT(least), MPI_INT64_T, MPI_MIN, team->group);
    int everywhere[] = {least[0] && least[2] == -least[3], (int)least[1]};
    if (team->group_ranks < team->ranks)
        MPI_Allreduce(MPI_IN_PLACE, everywhere, 2, MPI_INT, MPI_LAND, team->comm);
    if (everywhere[1])
        return join(team, pointer, file, part);
    return fits && everywhere[0] ? map->whole : NULL;
}
