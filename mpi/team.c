#include "mpi/team.h"

#include "core/arith.h"
#include "core/headroom.h"
#include "mpi/agree.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PROCESSORS = 8192 }; /* Linux's own limit */

/* Returns the ranks in a group: the greatest common divisor of the nodes' rank counts, found by
 * Euclid's algorithm on all nodes at once. A node whose ranks are not consecutive counts as 1. */
static int largest_group(const bf_team *team)
{
    int extremes[] = {team->rank, -team->rank};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, team->node);
    bool consecutive = extremes[0] + extremes[1] + 1 == team->node_ranks;
    int own = consecutive ? team->node_ranks : 1;
    for (int divisor = team->ranks, next;; divisor = next) {
        next = own % divisor ? own % divisor : divisor;
        MPI_Allreduce(MPI_IN_PLACE, &next, 1, MPI_INT, MPI_MIN, team->comm);
        if (next == divisor)
            return divisor;
    }
}

bf_team bf_team_create(MPI_Comm comm)
{
    if (bf_is_serial(comm))
        return (bf_team){
            comm, comm, comm, .ranks = 1, .node_ranks = 1, .nodes = 1, .group_ranks = 1};
    bf_team team = {0};
    int node_rank;
    MPI_Comm_dup(comm, &team.comm);
    MPI_Comm_rank(team.comm, &team.rank);
    MPI_Comm_size(team.comm, &team.ranks);
    MPI_Comm_split_type(team.comm, MPI_COMM_TYPE_SHARED, team.rank, MPI_INFO_NULL, &team.node);
    MPI_Comm_rank(team.node, &node_rank);
    MPI_Comm_size(team.node, &team.node_ranks);
    team.nodes = node_rank == 0;
    MPI_Allreduce(MPI_IN_PLACE, &team.nodes, 1, MPI_INT, MPI_SUM, team.comm);
    team.group_ranks = largest_group(&team);
    MPI_Comm_split(team.node, team.rank / team.group_ranks, team.rank, &team.group);
    return team;
}

void bf_team_release(bf_team *team)
{
    if (bf_is_serial(team->comm))
        return;
    MPI_Comm_free(&team->group);
    MPI_Comm_free(&team->node);
    MPI_Comm_free(&team->comm);
}

/* Returns how many processors this rank can count on, if each processor in its affinity mask is
 * divided equally among the ranks that may use it. Sets `idle` to the number of cores that no rank
 * may use. */
static double divide_processors(const bf_team *team, const bf_topology *topology, int *idle)
{
    int users[MAX_PROCESSORS];
    for (unsigned p = 0; p < MAX_PROCESSORS; p++)
        users[p] = hwloc_bitmap_isset(topology->mask, p);
    bf_allreduce(users, MAX_PROCESSORS, MPI_INT, MPI_SUM, team->node);
    double part = 1e-6; /* a margin, so that three thirds do not round to under 1 */
    hwloc_bitmap_t used = hwloc_bitmap_alloc();
    for (unsigned p = 0; p < MAX_PROCESSORS; p++) {
        if (hwloc_bitmap_isset(topology->mask, p))
            part += 1.0 / users[p];
        if (users[p] && used)
            hwloc_bitmap_set(used, p);
    }
    *idle = used ? bf_topology_idle_cores(topology, used) : 0;
    hwloc_bitmap_free(used);
    return part;
}

bf_thread_choice bf_choose_threads(const bf_team *team, const bf_topology *topology, int requested,
                                   bool ignore_level)
{
    int idle, level = MPI_THREAD_FUNNELED, world_ranks = 0;
    double processors = divide_processors(team, topology, &idle);
    if (!bf_is_serial(team->comm)) {
        MPI_Query_thread(&level);
        MPI_Comm_size(MPI_COMM_WORLD, &world_ranks);
    }

    bool by_default = !requested && !getenv("OMP_NUM_THREADS");
    bf_thread_choice choice = {.threads = requested ? requested : omp_get_max_threads()};
    if (by_default)
        choice.threads = (int)bf_clamp((int64_t)processors, 1, choice.threads);
    int wanted = choice.threads;
    choice.threads = (int)bf_min(wanted, omp_get_thread_limit());
    choice.exclusive = processors >= hwloc_bitmap_weight(topology->mask);

    char *text = choice.warning;
    size_t room = sizeof choice.warning;
    if (choice.threads > 1 && level < MPI_THREAD_FUNNELED && !ignore_level) {
        choice.threads = 1;
        snprintf(text, room,
                 "using one thread per rank: for more, start MPI with MPI_Init_thread and "
                 "MPI_THREAD_FUNNELED");
    } else if (choice.threads < wanted && !by_default) {
        snprintf(text, room,
                 "OMP_THREAD_LIMIT allows only %d of the %d threads per rank that were asked for",
                 choice.threads, wanted);
    } else if (choice.threads > processors) {
        snprintf(text, room,
                 "threads share cores (%d per rank, on %.2g cores); use fewer ranks or threads, or "
                 "give each rank T cores with mpirun --map-by slot:PE=T or srun --cpus-per-task=T",
                 choice.threads, processors);
    } else if (idle && by_default && team->ranks == world_ranks) {
        snprintf(text, room,
                 "the launcher's binding leaves %d of this node's cores idle; give each rank T "
                 "cores with mpirun --map-by slot:PE=T or srun --cpus-per-task=T",
                 idle);
    }
    return choice;
}

/* Sums `bytes` over the ranks of this node that are under the same cgroup limit. */
static double group_need(const bf_team *team, int64_t group_id, double bytes)
{
    if (team->ranks == 1)
        return bytes;
    MPI_Comm group;
    MPI_Comm_split(team->node, (int)(group_id & INT32_MAX), 0, &group);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, group);
    MPI_Comm_free(&group);
    return bytes;
}

bf_status bf_team_check_memory(const bf_team *team, int64_t bytes)
{
    double own = (double)bytes, job = own, node = own;
    bf_allreduce(&job, 1, MPI_DOUBLE, MPI_SUM, team->comm);
    bf_allreduce(&node, 1, MPI_DOUBLE, MPI_SUM, team->node);
    bf_headroom headroom = bf_headroom_read("");
    double group = group_need(team, headroom.group_id, own);

    bool limited = group - (double)headroom.group > node - (double)headroom.node;
    double need = limited ? group : node, room = (double)(limited ? headroom.group : headroom.node);
    const char *cause = limited ? "the cgroup limit leaves" : "the free memory is";
    if (team->memory_limit) {
        double allowed = (double)(team->memory_limit - bf_resident_bytes());
        bf_allreduce(&allowed, 1, MPI_DOUBLE, MPI_SUM, team->node);
        if (node - allowed > need - room) {
            need = node;
            room = allowed > 0 ? allowed : 0;
            cause = "--memory leaves";
            limited = true;
        }
    }
    bf_status status = BF_OK;
    if (need > room) {
        char host[MPI_MAX_PROCESSOR_NAME];
        bf_host_name(team->comm, host);
        status = bf_fail(BF_NO_MEMORY,
                         "not enough memory: the job needs %s in all and %s on node %s, where %s "
                         "%s; use more nodes%s",
                         bf_format_bytes(job).text, bf_format_bytes(need).text, host, cause,
                         bf_format_bytes(room).text, limited ? " or a higher limit" : "");
    }
    return bf_agree(team->comm, status);
}
