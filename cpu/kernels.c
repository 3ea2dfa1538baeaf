#include "cpu/kernels.h"

#include <string.h>

bf_tile_kernel bf_tile_portable_double, bf_tile_portable_single;

static bool runs_anywhere(void)
{
    return true;
}

#ifdef __x86_64__
bf_tile_kernel bf_tile_avx512_double, bf_tile_avx512_single;
bf_tile_kernel bf_tile_avx2_double, bf_tile_avx2_single;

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
    {"avx512", has_avx512, {bf_tile_avx512_double, bf_tile_avx512_single}},
    {"avx2", has_avx2, {bf_tile_avx2_double, bf_tile_avx2_single}},
#endif
    {"portable", runs_anywhere, {bf_tile_portable_double, bf_tile_portable_single}},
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
