/* The CPU engine: cuts a pass into pieces that fit the cache, and deals them to its threads. */
#ifndef BF_CPU_ENGINE_H
#define BF_CPU_ENGINE_H

#include "core/engine.h"
#include "core/sizes.h"
#include "cpu/kernels.h"
#include "cpu/tuner.h"

typedef struct {
    const bf_kernels *kernels;
    bf_precision precision;
    int threads;
    int64_t cache_bytes; /* of each thread */
    int64_t elements;    /* of the whole array */
    bf_segments segments;

    bf_sizes lengths, orders; /* this and the next are from bf_cpu_expect */
    int64_t scratch_bytes;    /* of each thread */
} bf_cpu_config;

typedef struct {
    bf_cpu_config config;
    bf_radices *radices; /* one for each length */
    bf_roots *roots;     /* and for each order */
    bf_window_tables window;
    bf_tuner tuner;
    void *scratch;
} bf_cpu;

/* What the calling thread does between its own tiles; it is told how many elements all threads
 * have done since its previous call. */
typedef struct {
    void (*call)(void *context, int64_t elements);
    void *context;
} bf_poll;

/* Makes room for passes like this one, of any batch and strides. No others may run. */
void bf_cpu_expect(bf_cpu_config *config, const bf_pass *pass);

int64_t bf_cpu_bytes(const bf_cpu_config *config);

/* Release the engine after a failure too. */
bf_status bf_cpu_init(bf_cpu *cpu, const bf_cpu_config *config);
void bf_cpu_release(bf_cpu *cpu);

/* With the given tiling; or with the tuner's, slice by slice. */
void bf_cpu_run_tiled(const bf_cpu *cpu, const bf_block *block, bf_tiling tiling, bf_poll poll);
void bf_cpu_run(bf_cpu *cpu, const bf_pass *pass, const void *source, void *target, bf_poll poll);

#endif
