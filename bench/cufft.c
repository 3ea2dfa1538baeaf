/* Times a cuFFT transform of a pinned host array, with the transfers to and from the GPU, and
 * prints a line of JSON.
 *
 * Usage: cufft LOG2N */
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 3 };

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "cufft: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    long bits = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    require(bits >= 1 && bits <= 40, "run without LOG2N, from 1 to 40");
    long long points = 1LL << bits;
    size_t bytes = (size_t)points * sizeof(cufftDoubleComplex), workspace;
    cufftDoubleComplex *host, *device;
    cufftHandle plan;
    require(!cudaMallocHost((void **)&host, bytes) && !cudaMalloc((void **)&device, bytes),
            "allocate");
    require(!cufftCreate(&plan) && !cufftMakePlanMany64(plan, 1, &points, NULL, 1, points, NULL, 1,
                                                        points, CUFFT_Z2Z, 1, &workspace),
            "plan");

    double seconds[1 + RUNS]; /* the first run is a warm-up */
    for (int run = 0; run <= RUNS; run++) {
#pragma omp parallel for
        for (long long i = 0; i < points; i++)
            host[i] = (cufftDoubleComplex){i == 1, 0};
        double start = omp_get_wtime();
        require(!cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice) &&
                    !cufftExecZ2Z(plan, device, device, CUFFT_FORWARD) &&
                    !cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost),
                "transform");
        seconds[run] = omp_get_wtime() - start;
    }
    /* The DFT of an impulse at index 1 is w^k, which is -1 at the middle bin. */
    int verified = hypot(host[points / 2].x + 1, host[points / 2].y) < 1e-12;
    double median =
        fmax(fmin(seconds[1], seconds[2]), fmin(fmax(seconds[1], seconds[2]), seconds[3]));
    printf("{\"seconds\": %.6g, \"verified\": %s}\n", median, verified ? "true" : "false");
    return 0;
}
