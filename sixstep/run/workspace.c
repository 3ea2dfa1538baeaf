#include "sixstep/run/workspace.h"

#include "core/pages.h"
#include "mpi/agree.h"
#include "mpi/shared.h"

#include <stdlib.h>

static int64_t in_cache_lines(int64_t bytes)
{
    return bf_round_up(bytes, 64);
}

/* Where a memory of the ring starts in its slot. BF_FILE, which follows them, gives the slot's
 * size.
 */
static int64_t offset_in_slot(const bf_memory_needs *needs, bf_memory memory)
{
    int64_t offset = 0;
    for (bf_memory before = BF_PANEL; before < memory; before++)
        offset += in_cache_lines(needs->bytes[before]);
    return offset;
}

static int64_t slot_start(const bf_memory_needs *needs, int slot)
{
    return in_cache_lines(needs->bytes[BF_OVERHANG]) + slot * offset_in_slot(needs, BF_FILE);
}

static bool has_pages_of_its_own(bf_memory memory)
{
    return memory > BF_OUTPUT && memory <= BF_SCRATCH && memory != BF_OVERHANG;
}

int64_t bf_workspace_bytes(const bf_memory_needs *needs)
{
    int64_t bytes = bf_pages_bytes(slot_start(needs, needs->slots)) + needs->table_bytes;
    for (bf_memory memory = 0; memory < BF_MEMORIES; memory++)
        if (has_pages_of_its_own(memory))
            bytes += bf_pages_bytes(in_cache_lines(needs->bytes[memory]));
    return bytes;
}

/* Collective. Maps an array of `parts` parts, one after another, in the node's shared memory. Each
 * is as long as the longest that any rank needs, so equal shares follow one another without gaps.
 */
static bool share(bf_workspace *self, bf_memory memory, int parts)
{
    const bf_team *team = &self->resources->team;
    bf_work_array *array = &self->array[memory];
    int64_t bytes = self->needs.bytes[memory];
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX, team->comm);
    bf_shared_part part = {parts * bytes, bf_part((bf_range){0, parts * bytes}, bytes,
                                                  team->rank % team->group_ranks)};
    if (bytes && (array->part = bf_shared_allocate(team, part, self->resources->threads)))
        array->whole = (char *)array->part - part.share.begin;
    return !bytes || array->part;
}

/* Collective. The rings of a node's ranks have one layout, so that each finds its way in all. */
static bool share_ring(bf_workspace *self)
{
    const bf_team *team = &self->resources->team;
    bf_memory_needs *needs = &self->needs;
    MPI_Allreduce(MPI_IN_PLACE, &needs->bytes[BF_OVERHANG], 1, MPI_INT64_T, MPI_MAX, team->group);
    MPI_Allreduce(MPI_IN_PLACE, &needs->bytes[BF_PANEL], BF_FILE - BF_PANEL, MPI_INT64_T, MPI_MAX,
                  team->group);
    self->ring_bytes = bf_round_up(slot_start(needs, needs->slots), 4 * BF_KIB);
    bf_range all = {0, team->group_ranks * self->ring_bytes};
    bf_shared_part part = {all.end, bf_part(all, self->ring_bytes, team->rank % team->group_ranks)};
    return (self->ring = bf_shared_reserve(team, part));
}

/* Collective. A node has one overhang, and a lone node has none. */
static bool share_arrays(bf_workspace *self)
{
    const bf_team *team = &self->resources->team;
    bool shared = team->group_ranks == team->ranks || share(self, BF_OVERHANG, 1);
    for (bf_memory memory = BF_OUTPUT + 1; memory < BF_OVERHANG && shared; memory++)
        shared = share(self, memory, team->group_ranks);
    return shared;
}

bf_status bf_workspace_init(bf_workspace *self, const bf_resources *resources,
                            const bf_memory_needs *needs, bool shares_arrays)
{
    const bf_team *team = &resources->team;
    *self = (bf_workspace){.resources = resources, .needs = *needs};
    if ((needs->shared_ring && !share_ring(self)) || (shares_arrays && !share_arrays(self)))
        return bf_fail(BF_UNSUPPORTED, "the system denies shared memory");
    bf_status status = BF_OK;
    if (needs->collective)
        status = bf_collective_init(&self->collective, team->comm,
                                    shares_arrays ? team->group_ranks : 1);
    if (!status)
        status = bf_queue_init(&self->queue, team->comm, (needs->slots + 1) * needs->pairs + 1);
    if (resources->limits.fragment_bytes)
        self->queue.fragment_bytes = bf_round_up(resources->limits.fragment_bytes, sizeof(double));
    if (!status && !self->ring)
        status =
            bf_pages_allocate(slot_start(needs, needs->slots), resources->threads, &self->ring);
    for (bf_memory memory = 0; memory < BF_MEMORIES && !status; memory++)
        if (has_pages_of_its_own(memory) && needs->bytes[memory] && !self->array[memory].part)
            status = bf_pages_allocate(in_cache_lines(needs->bytes[memory]), resources->threads,
                                       &self->array[memory].part);
    return bf_agree(team->comm, status);
}

void bf_workspace_ready_ring(const bf_workspace *self)
{
    if (self->needs.shared_ring)
        bf_shared_populate(&self->resources->team, self->ring, self->resources->threads);
}

void bf_workspace_release(bf_workspace *self)
{
    bf_queue_release(&self->queue);
    bf_collective_release(&self->collective);
    for (bf_memory memory = 0; memory < BF_MEMORIES; memory++)
        if (!bf_shared_free(self->array[memory].part))
            free(self->array[memory].part);
    if (!bf_shared_free(self->ring))
        free(self->ring);
    *self = (bf_workspace){0};
}

char *bf_workspace_memory(const bf_workspace *self, bf_memory memory, bool shared, int slot)
{
    if (bf_space_of(memory) == BF_RING_SPACE)
        return (char *)self->ring + slot_start(&self->needs, slot) +
               offset_in_slot(&self->needs, memory);
    if (shared && bf_space_of(memory) == BF_ARRAY_SPACE)
        return self->array[memory].whole;
    return memory == BF_OVERHANG ? self->ring : self->array[memory].part;
}
