#include "cpu/kernels.h"

#include <string.h>

#define DECLARE(set)                                                                               \
    bf_tile_kernel bf_tile_##set##_double, bf_tile_##set##_single;                                 \
    bf_tile_kernel bf_lines_##set##_double, bf_lines_##set##_single;                               \
    bf_segments_kernel bf_segments_##set##_double, bf_segments_##set##_single;                     \
    bf_real_split_kernel bf_pairs_##set##_double, bf_pairs_##set##_single
#define BOTH(kernel)                                                                               \
    {                                                                                              \
        kernel##_double, kernel##_single                                                           \
    }

DECLARE(portable);

static bool runs_anywhere(void)
{
    return true;
}

#ifdef __x86_64__
DECLARE(avx512);
DECLARE(avx2);

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f");
}

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif

static const bf_kernels variants[] = {
#ifdef __x86_64__
    {"avx512", 64, has_avx512, BOTH(bf_tile_avx512), BOTH(bf_lines_avx512), BOTH(bf_pairs_avx512),
     BOTH(bf_segments_avx512)},
    {"avx2", 32, has_avx2, BOTH(bf_tile_avx2), BOTH(bf_lines_avx2), BOTH(bf_pairs_avx2),
     BOTH(bf_segments_avx2)},
#endif
    {"portable", 16, runs_anywhere, BOTH(bf_tile_portable), BOTH(bf_lines_portable),
     BOTH(bf_pairs_portable), BOTH(bf_segments_portable)},
};

const bf_kernels *bf_kernels_at(int index)
{
    return index < BF_COUNT(variants) ? &variants[index] : NULL;
}

bf_status bf_kernels_find(const char *name, const bf_kernels **kernels)
{
    for (int i = 0; (*kernels = bf_kernels_at(i)); i++) {
        bool named = strcmp(name, (*kernels)->name) == 0;
        if ((named || strcmp(name, "auto") == 0) && (*kernels)->runs_here())
            return BF_OK;
        if (named)
            return bf_fail(BF_UNSUPPORTED, "this processor cannot run the %s kernels; use auto",
                           name);
    }
    return bf_fail(BF_INVALID,
                   "no kernels are named '%s'; use auto, portable, or on x86-64 "
                   "avx512 or avx2",
                   name);
}
