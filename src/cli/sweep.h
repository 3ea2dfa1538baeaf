/* Marks a loop over the whole data, to be compiled for each instruction set. */
#ifndef BF_SWEEP_H
#define BF_SWEEP_H

#if defined(__x86_64__) && !defined(__clang__)
#define BF_SWEEP __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define BF_SWEEP
#endif

#endif
