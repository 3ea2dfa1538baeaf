/* The --machine file: a JSON object of numbers that describe one node and its link. */
#ifndef BF_MACHINE_H
#define BF_MACHINE_H

#include "bigfft.h"
#include "core/status.h"

#include <jansson.h>
#include <stdbool.h>

typedef enum {
    BF_RANKS_PER_NODE,
    BF_CORES,
    BF_MEMORY_BYTES,
    BF_CACHE_BYTES,
    BF_BASE_BYTES,
    BF_DRIVER_BYTES,
    BF_PASS_GBYTE,
    BF_COPY_GBYTE,
    BF_MESSAGE_GBYTE,
    BF_LINK_GBIT,
    BF_LATENCY_SECONDS,
    BF_GPUS_PER_NODE, /* this key and those after it count only if there are GPUs */
    BF_GPU_MEMORY_BYTES,
    BF_GPU_GBYTE,
    BF_BUS_GBYTE,
    BF_MACHINE_KEYS
} bf_machine_key;

enum { BF_MOST_GPUS_PER_NODE = 1024 };

/* A key that is not `known`, from a file, a flag or a measurement, has an assumed value. */
typedef struct {
    double value[BF_MACHINE_KEYS];
    bool known[BF_MACHINE_KEYS];
} bf_machine;

bf_machine bf_machine_assumed(void);
void bf_machine_set(bf_machine *machine, bf_machine_key key, double value);
bf_status bf_machine_read(bf_machine *machine, const char *path);

/* The machine as the file has it, with the known keys or with `everything`. */
json_t *bf_machine_to_json(const bf_machine *machine, bool everything);

/* An array of the names of the keys that are not known. */
json_t *bf_machine_assumptions(const bf_machine *machine);

/* The library's description of so many ranks on such nodes. If `threads` is 0, the ranks of a node
 * divide its cores. */
bigfft_machine bf_machine_with_ranks(const bf_machine *machine, int ranks, int threads);

#endif
