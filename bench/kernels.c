/* Times our OpenCL kernel beside VkFFT and clFFT, interleaved, on data resident on the best device.
 *
 * Usage: kernels [log2 of the points in a batch, 22 by default] */
#include "accel/opencl.h"
#include "accel/pass_kernels.h"

#define VKFFT_BACKEND 3
#include <clFFT.h>
#include <omp.h>
#include <vkFFT.h>

enum { OURS, VKFFT, CLFFT, PEERS, ROUNDS = 15 };

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_mem data, scratch;
    int64_t batch;
    bf_pass_kernels ours;
    bf_device_passes passes;
    VkFFTApplication vkfft;
    clfftPlanHandle clfft;
} bench;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "kernels: cannot %s (%s)\n", what, bf_message());
        exit(EXIT_FAILURE);
    }
}

static void plan_all(bench *self, const bf_found_device *found, size_t length, uint64_t *bytes)
{
    static cl_device_id device;
    static cl_platform_id platform;
    device = found->handle;
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    const bf_pass rows = {.axis = {{(int64_t)length, {1, 1}, 0},
                                   {self->batch, {(int64_t)length, (int64_t)length}, 0},
                                   {.count = 1}},
                          .scale = 1};
    bf_pass_kernels_init(&self->ours, self->context, found, BF_DOUBLE);
    bf_list_device_passes(&rows, &(bf_shape){0}, self->ours.limits.longest, &self->passes);
    for (int p = 0; p < self->passes.count; p++)
        require(!bf_prepare_stockham(&self->ours, &self->passes.pass[p]), "plan ours");

    self->vkfft = (VkFFTApplication){0};
    VkFFTConfiguration configuration = {.FFTdim = 1,
                                        .size = {length},
                                        .numberBatches = (uint64_t)self->batch,
                                        .doublePrecision = 1,
                                        .platform = &platform,
                                        .device = &device,
                                        .context = &self->context,
                                        .buffer = &self->data,
                                        .bufferSize = bytes};
    require(!initializeVkFFT(&self->vkfft, configuration), "plan VkFFT");

    require(!clfftCreateDefaultPlan(&self->clfft, self->context, CLFFT_1D, &length) &&
                !clfftSetPlanPrecision(self->clfft, CLFFT_DOUBLE) &&
                !clfftSetPlanBatchSize(self->clfft, (size_t)self->batch) &&
                !clfftSetPlanDistance(self->clfft, length, length) &&
                !clfftBakePlan(self->clfft, 1, &self->queue, NULL, NULL),
            "plan clFFT");
}

static double run(bench *self, int peer, const double *input, size_t bytes)
{
    clEnqueueWriteBuffer(self->queue, self->data, CL_TRUE, 0, bytes, input, 0, NULL, NULL);
    clFinish(self->queue);
    double start = omp_get_wtime();
    bf_commands ours = {.queue = self->queue};
    int error = 0;
    for (int p = 0; peer == OURS && p < self->passes.count; p++)
        bf_enqueue_stockham(&self->ours, &ours, &self->passes.pass[p],
                            (cl_mem[]){self->data, self->scratch});
    if (peer == VKFFT)
        error = VkFFTAppend(&self->vkfft, -1, &(VkFFTLaunchParams){.commandQueue = &self->queue});
    else if (peer == CLFFT)
        error = clfftEnqueueTransform(self->clfft, CLFFT_FORWARD, 1, &self->queue, 0, NULL, NULL,
                                      &self->data, NULL, NULL);
    require(!error && !ours.error && !clFinish(self->queue), "transform");
    bf_forget_commands(&ours);
    return omp_get_wtime() - start;
}

/* Runs each library once, which also warms it up, and checks that all give the same spectrum. */
static void check_all(bench *self, const double *input, size_t bytes)
{
    double *spectra[] = {malloc(bytes), malloc(bytes)};
    require(spectra[0] && spectra[1], "allocate");
    for (int peer = 0; peer < PEERS; peer++) {
        run(self, peer, input, bytes);
        clEnqueueReadBuffer(self->queue, self->data, CL_TRUE, 0, bytes, spectra[peer > 0], 0, NULL,
                            NULL);
        for (size_t i = 0; peer && i < bytes / sizeof(double); i++)
            require(fabs(spectra[0][i] - spectra[1][i]) < 1e-6, "get the same spectrum from all");
    }
    free(spectra[0]);
    free(spectra[1]);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(bench *self, const bf_found_device *found, int bits, const double *input,
                    uint64_t bytes)
{
    double seconds[PEERS][ROUNDS], gflops[PEERS];
    self->batch = (int64_t)bytes / 16 >> bits;
    plan_all(self, found, (size_t)1 << bits, &bytes);
    check_all(self, input, bytes);
    for (int round = 0; round < ROUNDS; round++)
        for (int peer = 0; peer < PEERS; peer++)
            seconds[peer][round] = run(self, peer, input, bytes);
    for (int peer = 0; peer < PEERS; peer++) {
        qsort(seconds[peer], ROUNDS, sizeof(double), ascending);
        gflops[peer] = 5e-9 * (double)bytes / 16 * bits / seconds[peer][ROUNDS / 2];
    }
    printf("| 2^%d | %.1f | %.1f | %.1f | %.2f |\n", bits, gflops[OURS], gflops[VKFFT],
           gflops[CLFFT], gflops[OURS] / fmax(gflops[VKFFT], gflops[CLFFT]));
    bf_pass_kernels_release(&self->ours);
    deleteVkFFT(&self->vkfft);
    clfftDestroyPlan(&self->clfft);
}

int main(int argc, char **argv)
{
    size_t bytes = (size_t)16 << bf_clamp(argc > 1 ? strtol(argv[1], NULL, 10) : 22, 18, 28);
    bf_topology topology;
    bf_device_list list;
    require(!bf_topology_load(&topology), "read the topology");
    bf_opencl_find(&topology, &list);
    bf_claim claim = bf_claim_devices(&list, (bf_device_choice){.kind = BF_ASK_BEST});
    require(claim.count, "find a device");
    const bf_found_device *found = &list.device[claim.device[0].listed];

    cl_device_id device = found->handle;
    bench self = {.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    self.queue = clCreateCommandQueue(self.context, device, 0, NULL);
    self.data = clCreateBuffer(self.context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    self.scratch = clCreateBuffer(self.context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    double *input = malloc(bytes);
    require(input && self.queue && self.data && self.scratch && !clfftSetup(NULL), "set up");
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        input[i] = drand48() - 0.5;

    printf("GFLOP/s on %s, in batches of %s\n\n", found->name, bf_format_bytes((double)bytes).text);
    puts("| Length | bigfft | VkFFT | clFFT | Over the better |\n|---|---|---|---|---|");
    compare(&self, found, 12, input, bytes);
    compare(&self, found, 18, input, bytes);
    clfftTeardown();
    free(input);
    return 0;
}
