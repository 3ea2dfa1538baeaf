#include "bench/cuda_loader.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool find(void *library, const char *name, void *function)
{
    void *found = dlsym(library, name);
    memcpy(function, (const void *)&found, sizeof found);
    return found;
}

#define FIND(table, name) find(library, #name, (void *)&(table)->name)

const char *bf_load_cuda(bf_cuda *cuda)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    bool whole = library && FIND(cuda, cuInit) && FIND(cuda, cuDeviceGet) &&
                 FIND(cuda, cuDeviceGetName) && FIND(cuda, cuDevicePrimaryCtxRetain) &&
                 FIND(cuda, cuCtxSetCurrent) && FIND(cuda, cuCtxSynchronize) &&
                 FIND(cuda, cuStreamCreate) && FIND(cuda, cuMemAlloc_v2) &&
                 FIND(cuda, cuMemAllocHost_v2) && FIND(cuda, cuMemcpyHtoDAsync_v2) &&
                 FIND(cuda, cuMemcpyDtoHAsync_v2);
    return whole ? NULL : dlerror();
}

static void *open_cufft(void)
{
    static const char *const names[] = {"libcufft.so.12", "libcufft.so.11", "libcufft.so.10",
                                        "libcufft.so"};
    const char *named = getenv("BIGFFT_CUFFT");
    if (named && *named)
        return dlopen(named, RTLD_NOW);
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++)
        library = dlopen(names[i], RTLD_NOW);
    return library;
}

const char *bf_load_cufft(bf_cufft *cufft)
{
    void *library = open_cufft();
    bool whole = library && FIND(cufft, cufftGetVersion) && FIND(cufft, cufftCreate) &&
                 FIND(cufft, cufftMakePlanMany64) && FIND(cufft, cufftExecZ2Z);
    return whole ? NULL : dlerror();
}
