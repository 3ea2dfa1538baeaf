/* Tests the best OpenCL device through the interface of bigfft_device.h. Each argument is the log2
 * of a length to try, with the suffix s for single precision. With the suffix m, v or d, it is the
 * length itself, for MM-DFT, MV-FFT, or MV-FFT with diagonal matrices; b and i choose bf16 and
 * int8. Each length runs as on a CPU, in the host's memory, and as on a GPU, with copies.
 *
 * With the suffix c or r, the argument is a length for the interface of accel/pass_device.h: of a
 * twiddled and scaled block of columns, or of rows that become columns. */
#include "accel/opencl.h"
#include "core/element.h"
#include "tests/pass_by_definition.h"

#include <fftw3.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>

static bf_found_device best;
static char **sizes;

static int find_device(void **state)
{
    bf_topology topology;
    bf_device_list list;
    assert_int_equal(bf_topology_load(&topology), BF_OK);
    bf_opencl_find(&topology, &list);
    bf_topology_release(&topology);
    bf_claim claim = bf_claim_devices(&list, (bf_device_choice){.kind = BF_ASK_BEST});
    if (!claim.count)
        fail_msg("%s", bf_message());
    best = list.device[claim.device[0].listed];
    print_message("on %s\n", best.name);
    return 0;
}

static double error_of(const void *result, bf_precision precision, int length, int64_t first_real,
                       int sign)
{
    fftwl_complex *exact = fftwl_alloc_complex((size_t)length);
    fftwl_plan plan = fftwl_plan_dft_1d(length, exact, exact, sign, FFTW_ESTIMATE);
    for (int i = 0; i < 2 * length; i++)
        exact[i / 2][i % 2] = noise((uint64_t)(first_real + i));
    fftwl_execute(plan);
    long double error = 0, norm = 0;
    for (int i = 0; i < 2 * length; i++) {
        long double expected = exact[i / 2][i % 2],
                    difference = bf_real_at(result, first_real + i, precision) - expected;
        error += difference * difference;
        norm += expected * expected;
    }
    fftwl_destroy_plan(plan);
    fftwl_free(exact);
    return sqrt((double)(error / norm));
}

static void await_call(const bigfft_device *device, int slot)
{
    int state;
    while ((state = device->poll(device->context, slot)) == BIGFFT_CALL_RUNNING)
        sched_yield();
    assert_int_equal(state, BIGFFT_CALL_DONE);
}

/* Checks the accuracy of two calls in flight at once: a full batch forward, and a single inverse
 * transform. */
static void check_length(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                         int length)
{
    bigfft_device device;
    if (bf_opencl_open(found, precision, recipe, length, 2, &device))
        fail_msg("%s", bf_message());
    int64_t reals = 2 * (int64_t)length, batch = device.max_batch;
    size_t bytes = (size_t)((batch + 1) * reals) * sizeof(double);
    char *data =
        device.allocate ? device.allocate(device.context, bytes) : aligned_alloc(32, bytes);
    for (int64_t i = 0; i < (batch + 1) * reals; i++)
        bf_set_real(data, i, precision, noise((uint64_t)i));
    assert_int_equal(device.submit(device.context, 0, data, length, batch, -1),
                     BIGFFT_CALL_RUNNING);
    assert_int_equal(device.submit(device.context, 1, data + batch * length * device.element_bytes,
                                   length, 1, 1),
                     BIGFFT_CALL_RUNNING);
    for (int slot = 0; slot < 2; slot++)
        await_call(&device, slot);
    for (int t = 0; t <= batch; t++)
        assert_at_most(error_of(data, precision, length, t * reals, t < batch ? -1 : 1),
                       fmax(recipe.error, precision == BF_DOUBLE ? 6e-16 : 3e-7));
    if (device.release)
        device.release(device.context, data);
    else
        free(data);
    bf_opencl_close(&device);
}

/* Returns the relative error of a block's result, by the definition of the block as one pass. */
static double error_of_block(const bf_pass *block, bf_precision precision, const void *input,
                             const void *result)
{
    int64_t elements = bf_pass_elements(block);
    const bf_device_pass whole = {
        .axis = {block->axis[0], block->axis[1], block->axis[2], {1}, {1}},
        .twiddle = block->twiddle,
        .order = block->order,
        .inverse = block->inverse,
        .scale = block->scale};
    void *expected = malloc((size_t)elements * sizeof(bf_complex));
    compute_by_definition(&whole, precision, elements, input, expected);
    double error = 0, norm = 0;
    for (int64_t i = 0; i < 2 * elements; i++) {
        error += pow(bf_real_at(result, i, precision) - bf_real_at(expected, i, precision), 2);
        norm += pow(bf_real_at(expected, i, precision), 2);
    }
    free(expected);
    return sqrt(error / norm);
}

/* Neither count of lanes fills whole tiles, and only the first fills whole vectors. */
static void check_block(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                        int64_t length, bool from_rows)
{
    int64_t lanes = from_rows ? 3 : 24, plane = length * lanes, elements = 2 * plane;
    const bf_pass block = {.axis = {{length, {from_rows ? 1 : lanes, lanes}, 0},
                                    {lanes, {from_rows ? length : 1, 1}, 1},
                                    {2, {plane, plane}, 1000}},
                           .twiddle = 77,
                           .order = 2000 * length,
                           .inverse = from_rows,
                           .scale = 0.3};
    bf_pass_device device;
    bf_device_passes list;
    if (bf_opencl_open_for_passes(found, precision, recipe, &(bf_sizes){1, {length}}, elements,
                                  &device))
        fail_msg("%s", bf_message());
    void *context = device.common.context;
    size_t bytes = (size_t)(bf_max(elements, 1) * bf_element_bytes(precision));
    char *input = malloc(bytes), *data = malloc(bytes);
    for (int64_t i = 0; i < 2 * elements; i++)
        bf_set_real(input, i, precision, noise((uint64_t)i));
    memcpy(data, input, bytes);
    bf_list_device_passes(&block, &(bf_shape){0}, device.longest, &list);
    assert_true(device.reserve(context, elements, false));
    const bf_pass_call call = {data,
                               {0, elements},
                               true,
                               true,
                               list.count,
                               list.pass,
                               list.pass[list.count - 1].buffer[BF_TARGET]};
    if (device.submit(context, 1, &call) != BIGFFT_CALL_RUNNING)
        fail_msg("%s", device.common.explain(context));
    await_call(&device.common, 1);
    assert_at_most(error_of_block(&block, precision, input, data),
                   fmax(recipe.error, precision == BF_DOUBLE ? 6e-16 : 3e-7));
    bf_opencl_close(&device.common);
    free(input);
    free(data);
}

static void check_shape(bf_device_type type)
{
    bf_found_device found = best;
    found.type = type;
    found.unified = type == BF_CPU_DEVICE;
    for (char **size = sizes; *size; size++) {
        bf_precision precision = strchr(*size, 's') ? BF_SINGLE : BF_DOUBLE;
        int length = (int)strtol(*size, NULL, 10);
        bf_recipe recipe = {strchr(*size, 'm')   ? BF_MM_DFT
                            : strchr(*size, 'v') ? BF_MV_FFT
                            : strchr(*size, 'd') ? BF_MV_FFT_BY_MATRICES
                                                 : BF_STOCKHAM,
                            strchr(*size, 'b')   ? BF_BF16
                            : strchr(*size, 'i') ? BF_INT8
                                                 : BF_NATIVE};
        bool whole_pass = strpbrk(*size, "cr");
        length = recipe.kernel == BF_STOCKHAM && !whole_pass ? 1 << length : length;
        int64_t depth = strchr(*size, 'd') ? length : bf_product_order(recipe.kernel, length);
        if (depth)
            assert_int_equal(
                bf_recipe_meet(&recipe, precision, depth, length, strchr(*size, 'b') ? 1e-2 : 0),
                BF_OK);
        if (whole_pass)
            check_block(&found, precision, recipe, length, strchr(*size, 'r'));
        else
            check_length(&found, precision, recipe, length);
    }
}

static void the_processors_shape_is_accurate(void **state)
{
    check_shape(BF_CPU_DEVICE);
}

static void the_gpus_shape_is_accurate(void **state)
{
    check_shape(BF_GPU);
}

static void any_other_call_is_refused(void **state)
{
    bigfft_device device;
    double data[64] = {0};
    assert_int_equal(bf_opencl_open(&best, BF_DOUBLE, (bf_recipe){0}, 8, 1, &device), BF_OK);
    assert_int_equal(device.submit(device.context, 0, data, 4, 1, -1), BIGFFT_CALL_FAILED);
    assert_int_equal(device.submit(device.context, 0, data, 16, 1, -1), BIGFFT_CALL_FAILED);
    assert_int_equal(device.submit(device.context, 0, data, 8, 2, -1), BIGFFT_CALL_FAILED);
    assert_int_equal(device.submit(device.context, 0, data, 8, 1, 0), BIGFFT_CALL_FAILED);
    assert_int_equal(device.submit(device.context, device.slots, data, 8, 1, 1),
                     BIGFFT_CALL_FAILED);
    bf_opencl_close(&device);

    bf_found_device small = best;
    small.memory_bytes = BF_MIB;
    assert_int_equal(bf_opencl_open(&small, BF_DOUBLE, (bf_recipe){0}, 1 << 18, 1, &device),
                     BF_NO_MEMORY);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_processors_shape_is_accurate),
        cmocka_unit_test(the_gpus_shape_is_accurate),
        cmocka_unit_test(any_other_call_is_refused),
    };
    sizes = argv + 1;
    return argc < 2 || cmocka_run_group_tests(tests, find_device, NULL);
}
