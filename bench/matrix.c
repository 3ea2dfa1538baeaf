/* Prints two tables about the matrix engine. The first has the time and the error for each length,
 * kernel and arithmetic, on the best OpenCL device. The second has the batch size from which a
 * device with a slow dispatch beats the CPU.
 *
 * Usage: matrix [LONGEST] */
#include "accel/adapter.h"
#include "accel/opencl.h"
#include "core/median.h"
#include "core/pages.h"
#include "cpu/engine.h"
#include "sixstep/plan/decompositions.h"

#include <fftw3.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ELEMENTS = 1 << 15, ROUNDS = 7, MOST_BATCH = 1024, DISPATCH_ROUNDS = 51 };

static const struct {
    const char *name;
    bf_recipe recipe;
} columns[] = {{"Stockham", {.kernel = BF_STOCKHAM}},
               {"MM-DFT", {.kernel = BF_MM_DFT}},
               {"MV-FFT", {.kernel = BF_MV_FFT}},
               {"MV-FFT by matrices", {.kernel = BF_MV_FFT_BY_MATRICES}},
               {"MM-DFT, bf16", {.kernel = BF_MM_DFT, .arithmetic = BF_BF16}},
               {"MV-FFT, bf16", {.kernel = BF_MV_FFT, .arithmetic = BF_BF16}},
               {"MM-DFT, int8", {.kernel = BF_MM_DFT, .arithmetic = BF_INT8}},
               {"MV-FFT, int8", {.kernel = BF_MV_FFT, .arithmetic = BF_INT8}}};
enum { COLUMNS = BF_COUNT(columns) };

static void require(bool condition)
{
    if (!condition) {
        fprintf(stderr, "matrix: %s\n", bf_message());
        exit(EXIT_FAILURE);
    }
}

/* ---- Time and error ---- */

static double transform(const bigfft_device *device, double *data)
{
    double start = omp_get_wtime();
    int64_t all = ELEMENTS / device->length;
    for (int64_t done = 0; done < all; done += device->max_batch) {
        int state = device->submit(device->context, 0, data + 2 * done * device->length,
                                   device->length, bf_min(device->max_batch, all - done), -1);
        for (; state == BIGFFT_CALL_RUNNING; state = device->poll(device->context, 0))
            nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
        require(state == BIGFFT_CALL_DONE);
    }
    return omp_get_wtime() - start;
}

static double error_of(const double *data, const long double *exact)
{
    long double error = 0, norm = 0;
    for (int i = 0; i < 2 * ELEMENTS; i++) {
        error += (data[i] - exact[i]) * (data[i] - exact[i]);
        norm += exact[i] * exact[i];
    }
    return sqrt((double)(error / norm));
}

static void time_length(const bf_found_device *found, int length, double seconds[COLUMNS])
{
    static _Alignas(4096) double input[2 * ELEMENTS], data[2 * ELEMENTS];
    static long double exact[2 * ELEMENTS];
    for (int i = 0; i < 2 * ELEMENTS; i++)
        exact[i] = input[i] = drand48() - 0.5;
    fftwl_plan plan =
        fftwl_plan_many_dft(1, &length, ELEMENTS / length, (void *)exact, NULL, 1, length,
                            (void *)exact, NULL, 1, length, -1, FFTW_ESTIMATE);
    fftwl_execute(plan);
    fftwl_destroy_plan(plan);

    bigfft_device device[COLUMNS];
    double times[COLUMNS][ROUNDS], error[COLUMNS];
    for (int c = 0; c < COLUMNS; c++) {
        bf_recipe recipe = columns[c].recipe;
        require(!bf_recipe_meet(&recipe, BF_DOUBLE, bf_product_order(recipe.kernel, length), length,
                                recipe.arithmetic == BF_BF16 ? 1e-2 : 0) &&
                !bf_opencl_open(found, BF_DOUBLE, recipe, length, ELEMENTS / length, &device[c]));
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int c = 0; c < COLUMNS; c++) {
            memcpy(data, input, sizeof data);
            times[c][round] = transform(&device[c], data);
            error[c] = error_of(data, exact);
        }
    }
    printf("| %d |", length);
    for (int c = 0; c < COLUMNS; c++) {
        seconds[c] = bf_median(times[c], ROUNDS);
        printf(" %.0f, %.0e |", 1e9 * seconds[c] / ELEMENTS, error[c]);
        bf_opencl_close(&device[c]);
    }
    putchar('\n');
    fflush(stdout);
}

static void time_kernels(const bf_found_device *found, int longest)
{
    int overtakes[COLUMNS] = {0};
    printf("On %s: nanoseconds a point, and the error.\n\n| Length |", found->name);
    for (int c = 0; c < COLUMNS; c++)
        printf(" %s |", columns[c].name);
    printf("\n|---|---|---|---|---|---|---|---|---|\n");
    for (int length = 64; length <= longest; length *= 2) {
        double seconds[COLUMNS];
        time_length(found, length, seconds);
        for (int c = 1; c < COLUMNS; c++)
            overtakes[c] = seconds[c] >= seconds[c - 1] ? 0 : overtakes[c] ? overtakes[c] : length;
    }
    putchar('\n');
    for (int c = 1; c < COLUMNS; c++) {
        const char *name = bf_arithmetic_names[columns[c].recipe.arithmetic];
        if (columns[c].recipe.kernel == BF_MV_FFT && overtakes[c])
            printf("In %s arithmetic, MV-FFT is the faster from %d on.\n", name, overtakes[c]);
        else if (columns[c].recipe.kernel == BF_MV_FFT)
            printf("In %s arithmetic, MV-FFT does not overtake MM-DFT.\n", name);
    }
}

/* ---- A simulated device that takes time but computes nothing, behind the real adapter ---- */

typedef struct {
    double seconds_each, done_at;
} paced;

static int submit_paced(void *context, int slot, void *data, int64_t length, int64_t batch,
                        int sign)
{
    (void)slot, (void)data, (void)length, (void)sign;
    paced *self = context;
    self->done_at = omp_get_wtime() + 50e-6 + (double)batch * self->seconds_each;
    return BIGFFT_CALL_RUNNING;
}

static int poll_paced(void *context, int slot)
{
    (void)slot;
    return omp_get_wtime() < ((paced *)context)->done_at ? BIGFFT_CALL_RUNNING : BIGFFT_CALL_DONE;
}

static void run_on_host(void *cpu, const bf_block *block)
{
    bf_cpu_run(cpu, &block->pass, block->source, block->target, (bf_poll){0});
}

static bool pays(bf_adapter *adapter, const bf_block *block, double *cpu_seconds)
{
    bf_engine engine = bf_adapter_engine(adapter);
    double seconds[2][DISPATCH_ROUNDS];
    for (int round = 0; round < DISPATCH_ROUNDS; round++) {
        double start = omp_get_wtime();
        run_on_host(adapter->calls->host.context, block);
        double middle = omp_get_wtime();
        engine.submit(adapter, block);
        while (!engine.poll(adapter))
            continue;
        engine.commit(adapter, true);
        seconds[0][round] = middle - start;
        seconds[1][round] = omp_get_wtime() - middle;
    }
    *cpu_seconds = bf_median(seconds[0], DISPATCH_ROUNDS);
    return bf_median(seconds[1], DISPATCH_ROUNDS) < *cpu_seconds;
}

/* Finds the least batch at which the simulated device beats one core. It tries only multiples of 8,
 * because a batch that does not fill its SIMD vectors is unfairly slow on the CPU. */
static void find_break_even(const bf_topology *topology, int64_t length)
{
    bf_pass pass = {.axis = {{length, {1, 1}, 0}, {64, {length, length}, 0}, {1, {0, 0}, 0}},
                    .scale = 1};
    bf_cpu_config config = {
        .processor = {.threads = 1, .cache_bytes = bf_topology_cache_bytes(topology)}};
    bf_cpu cpu;
    paced clock = {0};
    bf_call_queue calls = {.device = {.context = &clock,
                                      .length = length,
                                      .max_batch = MOST_BATCH,
                                      .element_bytes = 16,
                                      .slots = 1,
                                      .submit = submit_paced,
                                      .poll = poll_paced},
                           .host = {.run = run_on_host, .context = &cpu},
                           .timeout = 1};
    bf_adapter adapter = {.calls = &calls};
    void *data;
    require(!bf_kernels_find("auto", &config.processor.kernels));
    bf_cpu_expect(&config, &pass);
    require(!bf_cpu_init(&cpu, &config) && bf_calls_init(&calls, MOST_BATCH * length, 1) &&
            !bf_pages_allocate(16 * MOST_BATCH * length, 1, &data));
    double cpu_seconds, ignored;
    bf_decomposition *gathered;
    require(bf_decompose_pass(&(bf_plan){0}, &(bf_step){.pass = pass, .offered = true},
                              &(bf_sizes){1, {length}}, &gathered) == 1);
    bf_block block = {.pass = pass,
                      .source = data,
                      .target = data,
                      .decomposition = gathered,
                      .decompositions = 1};
    pays(&adapter, &block, &cpu_seconds);
    printf("| %d | %.1f |", (int)length, 1e6 * cpu_seconds / 64);
    for (int factor = 4; factor <= 64; factor *= 4) {
        int64_t *batch = &block.pass.axis[BF_LANES].count;
        clock.seconds_each = cpu_seconds / 64 / factor;
        for (*batch = 8; *batch <= MOST_BATCH; *batch += bf_round_up(*batch / 8, 8))
            if (pays(&adapter, &block, &ignored))
                break;
        printf(*batch <= MOST_BATCH ? " %d |" : " never |", (int)*batch);
    }
    putchar('\n');
    free(data);
    bf_calls_release(&calls);
    free(gathered);
    bf_cpu_release(&cpu);
}

int main(int argc, char **argv)
{
    bf_topology topology;
    bf_device_list list;
    require(!bf_topology_load(&topology));
    bf_opencl_find(&topology, &list);
    bf_claim claim = bf_claim_devices(&list, (bf_device_choice){.kind = BF_ASK_BEST});
    require(claim.count);
    time_kernels(&list.device[claim.device[0].listed],
                 (int)bf_min(argc > 1 ? strtol(argv[1], NULL, 10) : 2048, BF_LARGEST_ORDER));
    puts("\nSimulated: the batch, in steps of 8, from which a device with a dispatch of 50 "
         "microseconds beats one core.\n\n| Length | The core's microseconds each | A device 4 "
         "times as fast | 16 times | 64 times |\n|---|---|---|---|---|");
    for (int64_t length = 512; length <= 4096; length *= 2)
        find_break_even(&topology, length);
    bf_topology_release(&topology);
    return 0;
}
