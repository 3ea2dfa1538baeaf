/* Stands in for the CUDA driver and for cuFFT, with FFTW as the GPU. The host cannot use the GPU's
 * addresses, and a download lands only when the host waits for it. CUDA_FAULT may be no-gpu, full,
 * crash or wrong. */
#include <fftw3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID = 1, OUT_OF_MEMORY = 2, EXEC_FAILED = 6, NO_DEVICE = 100, NO_CONTEXT = 201 };
enum { Z2Z = 0x69 };

static const unsigned long long GPU_BASE = 1ULL << 60;
static char *gpu;
static bool started, current;
static int length;
static struct {
    void *to;
    const void *from;
    size_t bytes;
} download;

static bool has_fault(const char *name)
{
    const char *fault = getenv("CUDA_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void *on_gpu(unsigned long long address)
{
    return gpu + (address - GPU_BASE);
}

int cuInit(unsigned flags)
{
    started = !flags && !has_fault("no-gpu");
    return started ? 0 : NO_DEVICE;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return started && !ordinal ? 0 : INVALID;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Mock GPU");
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = &current;
    return 0;
}

int cuCtxSetCurrent(void *context)
{
    current = context == &current;
    return 0;
}

int cuCtxSynchronize(void)
{
    if (download.bytes)
        memcpy(download.to, download.from, download.bytes);
    download.bytes = 0;
    return 0;
}

int cuStreamCreate(void **stream, unsigned flags)
{
    *stream = &started;
    return current ? 0 : NO_CONTEXT;
}

int cuMemAlloc_v2(unsigned long long *address, size_t bytes)
{
    if (!current)
        return NO_CONTEXT;
    gpu = has_fault("full") ? NULL : calloc(1, bytes);
    *address = GPU_BASE;
    return gpu ? 0 : OUT_OF_MEMORY;
}

int cuMemAllocHost_v2(void **pinned, size_t bytes)
{
    static void *kept; /* so that the leak checker sees it in use */
    if (!current)
        return NO_CONTEXT;
    *pinned = kept = malloc(bytes);
    return kept ? 0 : OUT_OF_MEMORY;
}

int cuMemcpyHtoDAsync_v2(unsigned long long to, const void *from, size_t bytes, void *stream)
{
    memcpy(on_gpu(to), from, bytes);
    return 0;
}

int cuMemcpyDtoHAsync_v2(void *to, unsigned long long from, size_t bytes, void *stream)
{
    download.to = to;
    download.from = on_gpu(from);
    download.bytes = bytes;
    return 0;
}

int cufftGetVersion(int *version)
{
    *version = 12000;
    return 0;
}

int cufftCreate(int *plan)
{
    *plan = 1;
    return 0;
}

int cufftMakePlanMany64(int plan, int rank, long long *lengths, long long *in_embedding,
                        long long in_stride, long long in_distance, long long *out_embedding,
                        long long out_stride, long long out_distance, int type, long long batch,
                        size_t *workspace)
{
    length = (int)*lengths;
    *workspace = 0;
    return plan == 1 && rank == 1 && type == Z2Z && batch == 1 ? 0 : INVALID;
}

int cufftExecZ2Z(int plan, void *in, void *out, int sign)
{
    if (has_fault("crash"))
        return EXEC_FAILED;
    fftw_plan transform = fftw_plan_dft_1d(length, on_gpu((uintptr_t)in), on_gpu((uintptr_t)out),
                                           has_fault("wrong") ? -sign : sign, FFTW_ESTIMATE);
    fftw_execute(transform);
    fftw_destroy_plan(transform);
    return 0;
}
