/* BF_SWEEP marks a function that loops over the whole data. GCC compiles it once for each
 * instruction set, and the loader picks the best. */
#ifndef BF_SWEEP_H
#define BF_SWEEP_H

#if defined(__x86_64__) && !defined(__clang__)
#define BF_SWEEP __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define BF_SWEEP
#endif

#endif
