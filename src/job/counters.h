/* The energy counters that one process can read. Those of processors and memory (RAPL) come from
 * the kernel's powercap files, and those of NVIDIA's GPUs from its management library (NVML). */
#ifndef BF_COUNTERS_H
#define BF_COUNTERS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum { BF_MAX_COUNTERS = 64 };

typedef enum { BF_RAPL, BF_NVML, BF_ENERGY_SOURCES } bf_energy_source;

typedef struct {
    char zone[32];         /* the name of a RAPL counter's folder */
    void *gpu;             /* NVML's handle */
    uint64_t identity;     /* a hash of a GPU's UUID, which is the same in every process */
    int64_t latest, range; /* in microjoules; the reading wraps around to 0 at the range */
} bf_counter;

typedef struct {
    char root[PATH_MAX];
    void *nvml;
    int count[BF_ENERGY_SOURCES];
    bf_counter counter[BF_ENERGY_SOURCES][BF_MAX_COUNTERS];
    bool gpu_unreadable; /* this process may use a GPU whose energy it cannot read */
    double joules;       /* used since opening; NaN once a reading has failed */
} bf_counters;

/* If any counter of a source cannot be read, that whole source is left out. So are the GPUs that
 * this process may not use, and RAPL unless `with_rapl` is set. */
void bf_counters_open(bf_counters *counters, bool with_rapl);
void bf_counters_close(bf_counters *counters);

/* Brings the joules up to date. A counter must not wrap twice between two calls. */
void bf_counters_update(bf_counters *counters);

#endif
