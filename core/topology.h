/* The processors and caches of this node, and which of them this process may use. */
#ifndef BF_TOPOLOGY_H
#define BF_TOPOLOGY_H

#include "core/status.h"

#include <hwloc.h>
#include <stdint.h>

typedef struct {
    hwloc_topology_t machine; /* the processors that the cgroup allows; read once in a process */
    hwloc_bitmap_t mask;      /* the processors on which this process's threads can run */
} bf_topology;

bf_status bf_topology_load(bf_topology *topology);
void bf_topology_release(bf_topology *topology);

/* Returns the name of the processor model, or "" if it is unknown. */
const char *bf_topology_model(const bf_topology *topology);

/* Returns the size of the level-2 cache, divided by the hardware threads that share it. */
int64_t bf_topology_cache_bytes(const bf_topology *topology);

/* A level-3 cache of this process, and how many of the mask's processors share it. */
typedef struct {
    int64_t bytes_of_each; /* of the processors that share it, in the mask or not */
    int processors;
} bf_level3_cache;

/* Where there is no such cache, it has the size of the level-2 cache and one processor. */
bf_level3_cache bf_topology_level3(const bf_topology *topology);

/* Counts the cores that have no hardware thread in `used`. */
int bf_topology_idle_cores(const bf_topology *topology, hwloc_const_bitmap_t used);

#endif
