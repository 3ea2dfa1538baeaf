/* The calls of the CUDA driver and of cuFFT that the benchmark makes. They are loaded at run time,
 * so that it builds without the toolkit. The driver's interface is used in place of the runtime's,
 * because every node with an NVIDIA GPU has it. All calls return 0 on success. */
#ifndef BF_CUDA_LOADER_H
#define BF_CUDA_LOADER_H

#include <stddef.h>

enum {
    BF_CUDA_OUT_OF_MEMORY = 2, /* in both libraries */
    BF_CUDA_NO_DEVICE = 100,
    BF_CUDA_STREAM_NON_BLOCKING = 1,
    BF_CUFFT_FORWARD = -1,
    BF_CUFFT_Z2Z = 0x69,
};

typedef unsigned long long bf_cuda_address;

typedef struct {
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetName)(char *name, int size, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuCtxSynchronize)(void);
    int (*cuStreamCreate)(void **stream, unsigned flags);
    int (*cuMemAlloc_v2)(bf_cuda_address *address, size_t bytes);
    int (*cuMemAllocHost_v2)(void **pinned, size_t bytes);
    int (*cuMemcpyHtoDAsync_v2)(bf_cuda_address to, const void *from, size_t bytes, void *stream);
    int (*cuMemcpyDtoHAsync_v2)(void *to, bf_cuda_address from, size_t bytes, void *stream);
} bf_cuda;

typedef struct {
    int (*cufftGetVersion)(int *version);
    int (*cufftCreate)(int *plan);
    int (*cufftMakePlanMany64)(int plan, int rank, long long *lengths, long long *in_embedding,
                               long long in_stride, long long in_distance, long long *out_embedding,
                               long long out_stride, long long out_distance, int type,
                               long long batch, size_t *workspace);
    int (*cufftExecZ2Z)(int plan, void *in, void *out, int sign);
} bf_cufft;

/* Each returns null, or else the loader's reason for failing. The variable BIGFFT_CUFFT may name
 * cuFFT's file. */
const char *bf_load_cuda(bf_cuda *cuda);
const char *bf_load_cufft(bf_cufft *cufft);

#endif
