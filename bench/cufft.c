/* Times the first NVIDIA GPU through CUDA, and prints a line of JSON.
 *
 * Usage: cufft LOG2N [RUNS]   a transform by cuFFT, from a pinned host array back to that array
 *        cufft bus [MIB]      copies between pinned memory and the GPU: up, down, and both at once
 *
 * A missing library or GPU, or too little memory, gives the status "skipped" and exit code 0. */
#include "bench/cuda_loader.h"
#include "core/headroom.h"
#include "core/median.h"

#include <complex.h>
#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MAX_RUNS = 99, BUS_RUNS = 5, IMPULSES = 3, CHECKED_BINS = 4096 };

static bf_cuda cuda;
static json_t *record;

static _Noreturn void finish(const char *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_object_set_new(record, "status", json_string(status));
    json_object_set_new(record, "reason", format ? json_vsprintf(format, arguments) : json_null());
    va_end(arguments);
    json_dumpf(record, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    exit(strcmp(status, "failed") == 0);
}

static void require(int error, const char *what)
{
    if (error == BF_CUDA_OUT_OF_MEMORY)
        finish("skipped", "not enough memory to %s", what);
    if (error)
        finish(error == BF_CUDA_NO_DEVICE ? "skipped" : "failed", "cannot %s: error %d", what,
               error);
}

/* cuFFT works in the device's primary context, so the memory is allocated in that one. */
static void open_gpu(void)
{
    int device;
    void *context;
    char name[256] = "";
    const char *reason = bf_load_cuda(&cuda);
    if (reason)
        finish("skipped", "no CUDA driver: %s", reason);
    require(cuda.cuInit(0), "find a GPU");
    require(cuda.cuDeviceGet(&device, 0), "find a GPU");
    require(cuda.cuDeviceGetName(name, sizeof name - 1, device), "name the GPU");
    json_object_set_new(record, "device", json_string(name));
    require(cuda.cuDevicePrimaryCtxRetain(&context, device), "open the GPU");
    require(cuda.cuCtxSetCurrent(context), "open the GPU");
}

/* Pinning more than is free would have the kernel kill some process, perhaps another user's. */
static void *allocate_pinned(size_t bytes)
{
    bf_headroom headroom = bf_headroom_read("");
    void *pinned = NULL;
    bool fits = (int64_t)bytes < headroom.node && (int64_t)bytes < headroom.group;
    require(fits ? cuda.cuMemAllocHost_v2(&pinned, bytes) : BF_CUDA_OUT_OF_MEMORY,
            "pin the host's array");
    return pinned;
}

static bf_cuda_address allocate_on_gpu(size_t bytes)
{
    bf_cuda_address address = 0;
    require(cuda.cuMemAlloc_v2(&address, bytes), "allocate the GPU's array");
    return address;
}

/* LLVM's omp_get_wtime counts whole microseconds, which is longer than a small copy takes. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Returns the time at which the GPU has finished a call that was just queued. */
static double await(int error, const char *what)
{
    require(error, what);
    require(cuda.cuCtxSynchronize(), what);
    return now();
}

/* ---- The bus ---- */

static void time_bus(size_t bytes)
{
    static const struct {
        const char *key;
        bool up, down;
    } ways[] = {{"upload_bytes_per_second", true, false},
                {"download_bytes_per_second", false, true},
                {"duplex_bytes_per_second", true, true}};
    open_gpu();
    char *host = allocate_pinned(2 * bytes);
    bf_cuda_address gpu = allocate_on_gpu(2 * bytes);
    memset(host, 1, 2 * bytes);
    void *up, *down;
    require(cuda.cuStreamCreate(&up, BF_CUDA_STREAM_NON_BLOCKING), "create a stream");
    require(cuda.cuStreamCreate(&down, BF_CUDA_STREAM_NON_BLOCKING), "create a stream");
    json_object_set_new(record, "copy_bytes", json_integer((json_int_t)bytes));
    for (size_t w = 0; w < sizeof ways / sizeof *ways; w++) {
        double seconds[1 + BUS_RUNS]; /* the first run is a warm-up */
        for (int run = 0; run <= BUS_RUNS; run++) {
            double start = now();
            if (ways[w].up)
                require(cuda.cuMemcpyHtoDAsync_v2(gpu, host, bytes, up), "upload");
            if (ways[w].down)
                require(cuda.cuMemcpyDtoHAsync_v2(host + bytes, gpu + bytes, bytes, down),
                        "download");
            seconds[run] = await(0, "copy") - start;
        }
        double moved = (double)bytes * (ways[w].up + ways[w].down);
        json_object_set_new(record, ways[w].key,
                            json_real(moved / bf_median(seconds + 1, BUS_RUNS)));
    }
}

/* ---- The transform. Its input is a few impulses, since any bin of those is cheap to check. ----
 */

/* Scatters the numbers 0, 1, 2 and so on over an array, by multiples of the golden ratio. */
static uint64_t scattered(uint64_t number, int log2n)
{
    return (number + 1) * 0x9E3779B97F4A7C15 >> (64 - log2n);
}

static void generate(double complex *array, int log2n)
{
#pragma omp parallel for
    for (int64_t i = 0; i < (int64_t)1 << log2n; i++)
        array[i] = 0;
    for (int i = 0; i < IMPULSES; i++)
        array[scattered(i, log2n)] += 1 + i * I;
}

static bool is_transformed(const double complex *array, int log2n)
{
    uint64_t points = (uint64_t)1 << log2n;
    for (int b = 0; b < CHECKED_BINS; b++) {
        uint64_t bin = scattered(b, log2n);
        double complex expected = 0;
        for (int i = 0; i < IMPULSES; i++) {
            double turns = (double)(bin * scattered(i, log2n) % points) / (double)points;
            expected += (1 + i * I) * cexp(-2 * M_PI * I * turns);
        }
        if (!(cabs(array[bin] - expected) < 1e-12))
            return false;
    }
    return true;
}

static void time_transform(int log2n, int runs)
{
    long long points = 1LL << log2n;
    size_t bytes = (size_t)points * sizeof(double complex), workspace;
    int version, plan;
    bf_cufft cufft;
    json_object_set_new(record, "n", json_integer(points));
    open_gpu();
    const char *reason = bf_load_cufft(&cufft);
    if (reason)
        finish("skipped", "no cuFFT: %s", reason);
    require(cufft.cufftGetVersion(&version), "ask for cuFFT's version");
    json_object_set_new(record, "cufft_version", json_integer(version));
    bf_cuda_address gpu = allocate_on_gpu(bytes);
    require(cufft.cufftCreate(&plan), "plan");
    require(cufft.cufftMakePlanMany64(plan, 1, &points, NULL, 1, points, NULL, 1, points,
                                      BF_CUFFT_Z2Z, 1, &workspace),
            "plan");
    double complex *host = allocate_pinned(bytes);

    double whole[1 + MAX_RUNS], on_gpu[1 + MAX_RUNS]; /* the first run is a warm-up */
    for (int run = 0; run <= runs; run++) {
        generate(host, log2n);
        double start = now();
        double uploaded = await(cuda.cuMemcpyHtoDAsync_v2(gpu, host, bytes, NULL), "upload");
        on_gpu[run] = await(cufft.cufftExecZ2Z(plan, (void *)gpu, (void *)gpu, BF_CUFFT_FORWARD),
                            "transform") -
                      uploaded;
        whole[run] = await(cuda.cuMemcpyDtoHAsync_v2(host, gpu, bytes, NULL), "download") - start;
    }
    bool verified = is_transformed(host, log2n);
    json_object_update_new(record,
                           json_pack("{sf sf sI sb}", "seconds", bf_median(whole + 1, runs),
                                     "device_seconds", bf_median(on_gpu + 1, runs), "accel_bytes",
                                     2 * (json_int_t)bytes, "verified", verified));
    if (!verified)
        finish("failed", "the result is wrong");
}

static int number(const char *text, int most)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > most) {
        fputs("Usage: cufft LOG2N [RUNS]\n       cufft bus [MIB]\n", stderr);
        exit(2);
    }
    return (int)value;
}

int main(int argc, char **argv)
{
    const char *first = argc == 2 || argc == 3 ? argv[1] : "";
    record = json_object();
    if (strcmp(first, "bus") == 0)
        time_bus((size_t)(argc == 3 ? number(argv[2], 1 << 16) : 256) << 20);
    else
        time_transform(number(first, 40), argc == 3 ? number(argv[2], MAX_RUNS) : 3);
    finish("ok", NULL);
}
