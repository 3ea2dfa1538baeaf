/* The energy counters that one process can read: RAPL's, through the kernel's powercap files, and
 * NVML's. */
#ifndef BF_COUNTERS_H
#define BF_COUNTERS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum { BF_MAX_COUNTERS = 64 };

typedef enum { BF_RAPL, BF_NVML, BF_ENERGY_SOURCES } bf_energy_source;

typedef struct {
    char zone[32];
    void *gpu;
    uint64_t identity;     /* of a GPU: the same in every process */
    int64_t latest, range; /* in microjoules; it starts again at the range, or at a reset */
} bf_counter;

typedef struct {
    char root[PATH_MAX];
    void *nvml;
    int count[BF_ENERGY_SOURCES];
    bf_counter counter[BF_ENERGY_SOURCES][BF_MAX_COUNTERS];
    bool gpu_unreadable; /* this process may use a GPU whose energy it cannot read */
    double joules;       /* since they were opened; NaN once a reading has failed */
} bf_counters;

/* A source has no counters unless all of them can be read. GPUs that this process may not use are
 * left out, and so is RAPL unless it is wanted. */
void bf_counters_open(bf_counters *counters, bool with_rapl);
void bf_counters_close(bf_counters *counters);

/* Brings the joules up to date. A counter must not wrap twice between two calls. */
void bf_counters_update(bf_counters *counters);

#endif
