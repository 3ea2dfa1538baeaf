/* A team is the ranks of a plan. This file groups them by node, and divides each node's processors
 * and memory among its ranks. */
#ifndef BF_TEAM_H
#define BF_TEAM_H

#include "core/topology.h"

#include <mpi.h>
#include <stdbool.h>

/* A group is the ranks that may share their arrays. All groups have the same number of consecutive
 * ranks, and each lies within a node. They are as large as that allows: whole nodes, if the
 * launcher filled equal nodes one after another. The team of a serial plan is one rank, whose
 * communicators are MPI_COMM_NULL. */
typedef struct {
    MPI_Comm comm, node, group;
    int rank, ranks, node_ranks, nodes, group_ranks;
    int64_t
        memory_limit; /* this rank's part of what its node may occupy; 0 on all ranks for none */
} bf_team;

typedef struct {
    int threads;
    bool exclusive;    /* no other rank of the team may run on this rank's processors */
    char warning[320]; /* a warning about the binding or the thread count, or empty */
} bf_thread_choice;

/* All functions below are collective. */
bf_team bf_team_create(MPI_Comm comm);
void bf_team_release(bf_team *team);

/* Chooses this rank's thread count: `requested`, or the default if that is 0. Below
 * MPI_THREAD_FUNNELED the count is 1, unless `ignore_level` is set. */
bf_thread_choice bf_choose_threads(const bf_team *team, const bf_topology *topology, int requested,
                                   bool ignore_level);

/* Fails on every rank unless all ranks can allocate their `bytes` at the same time. */
bf_status bf_team_check_memory(const bf_team *team, int64_t bytes);

#endif
