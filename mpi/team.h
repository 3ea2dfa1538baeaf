/* The ranks of a plan, and what those on one node must divide: processors and memory. */
#ifndef BF_TEAM_H
#define BF_TEAM_H

#include "core/topology.h"

#include <mpi.h>

/* Groups are runs of consecutive ranks, all of one size, each within a node. They are as large as
 * that allows: whole nodes, if the launcher filled equal nodes one after another. */
typedef struct {
    MPI_Comm comm, node, group;
    int rank, ranks, node_ranks, nodes, group_ranks;
} bf_team;

typedef struct {
    int threads;
    char warning[320]; /* empty where the binding is sound */
} bf_thread_choice;

/* All collective. */
bf_team bf_team_create(MPI_Comm comm);
void bf_team_release(bf_team *team);

/* This rank's thread count: `requested`, or the default for 0. */
bf_thread_choice bf_choose_threads(const bf_team *team, const bf_topology *topology, int requested);

/* Fails on every rank unless all of them can take their `bytes` at once. */
bf_status bf_team_check_memory(const bf_team *team, int64_t bytes);

#endif
