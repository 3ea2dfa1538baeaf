#include "src/job/memory.h"

#include "core/headroom.h"
#include "mpi/team.h"

#include <stdio.h>

/* Beside its data, a rank needs plans, threads and their buffers: this much, and a sixteenth of its
 * limit. */
enum { SPARE_BYTES = 24 << 20 };

/* A panel's size changes only in large steps, so that the same command nearly always gets the same
 * plan, and so the same bits. It leaves two thirds of the free memory to the system's cache, for
 * the panels that are being read and written. A limit that the process itself nearly fills cannot
 * be kept; the data then gets a quarter of it. */
bf_memory_share bf_memory_share_of(int64_t limit, int64_t free, int64_t resident)
{
    bf_memory_share share = {
        .panel = bf_pow2(bf_log2(bf_max(free / 3, 1))), .plan = free / 2, .buffers = free / 4};
    if (!limit)
        return share;
    int64_t spare = SPARE_BYTES + limit / 16, step = bf_max(limit / 8, 1);
    int64_t data = bf_max((limit - resident - spare) / step, 2) * step;
    share.limit = bf_max(limit - spare / 2, resident + data);
    share.panel = bf_min(share.panel, data);
    share.plan = bf_min(share.plan, data + spare / 2);
    share.buffers = bf_min(share.buffers, limit - resident - share.plan);
    return share;
}

bf_memory_share bf_share_memory(MPI_Comm comm, int64_t node_limit, bf_events *events)
{
    MPI_Comm node;
    int ranks;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &ranks);
    int64_t resident = node_limit ? bf_resident_bytes() : 0;
    MPI_Allreduce(MPI_IN_PLACE, &resident, 1, MPI_INT64_T, MPI_SUM, node);
    MPI_Comm_free(&node);
    const bf_headroom headroom = bf_headroom_read("");
    const bf_memory_share share =
        bf_memory_share_of(bf_ceil_div(node_limit, ranks),
                           bf_min(headroom.node, headroom.group) / ranks, resident / ranks);
    int64_t least = share.plan + (int64_t)BF_LEAST_MOVERS * BF_MOVER_BYTES;
    if (node_limit && resident + least * ranks > node_limit) {
        char text[256];
        snprintf(text, sizeof text,
                 "--memory %s is too low to stay within, since the processes occupy %s of a node "
                 "without any data; a transform's data gets a quarter of that limit",
                 bf_format_bytes((double)node_limit).text, bf_format_bytes((double)resident).text);
        bf_take_event(BIGFFT_WARNING, text, 0, events);
    }
    return share;
}

bool bf_exceeds_memory(MPI_Comm comm, const bf_memory_share *share, const bf_problem *problem)
{
    bf_team team = bf_team_create(comm);
    team.memory_limit = share->limit;
    bf_status status = bf_team_check_memory(&team, bf_spectrum_bytes(problem) / team.ranks);
    bf_team_release(&team);
    return status;
}
