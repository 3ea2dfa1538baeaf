/* Tests every kernel variant that this processor can run, against the direct sum that defines a
 * pass. */
#include "cpu/engine.h"
#include "tests/check.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { UNTOUCHED = 7 };

/* These lengths put each radix in the first, the last and a middle level. The last three are
 * non-smooth, and go to FFTW. */
static const int64_t lengths[] = {1,    2,    4,   8,   16,  32,  64,   128, 256, 512, 1024, 2048,
                                  4096, 8192, 3,   5,   7,   11,  13,   6,   12,  26,  27,   33,
                                  48,   125,  176, 343, 400, 576, 1287, 17,  74,  1009};
static const int64_t twiddles = 1 << 21; /* a pass's order is its length times this */

typedef enum { COLUMNS, ROWS, SPREAD, LAYOUTS } layout;

static long double complex element(const bf_cpu *cpu, const void *array, int64_t index)
{
    if (cpu->config.processor.precision == BF_DOUBLE)
        return ((const double complex *)array)[index];
    return ((const float complex *)array)[index];
}

static void *make_array(const bf_cpu *cpu, int64_t length, bool noisy)
{
    void *array = aligned_alloc(64, (size_t)bf_round_up(length * 16, 64));
    for (int64_t i = 0; i < 2 * length; i++) {
        double value = noisy ? noise((uint64_t)i) : UNTOUCHED;
        if (cpu->config.processor.precision == BF_DOUBLE)
            ((double *)array)[i] = value;
        else
            ((float *)array)[i] = (float)value;
    }
    return array;
}

static int64_t address(const bf_pass *pass, bf_side side, int64_t point, int64_t lane)
{
    return pass->origin[side] + point * pass->axis[BF_POINTS].stride[side] +
           lane * pass->axis[BF_LANES].stride[side];
}

static long double complex plain_bin(const bf_cpu *cpu, const bf_pass *pass, const void *source,
                                     int64_t k, int64_t lane)
{
    int64_t length = pass->axis[BF_POINTS].count, order = pass->order;
    int64_t frequency = k * (order / length) + pass->twiddle + lane * pass->axis[BF_LANES].twiddle;
    long double complex sum = 0;
    for (int64_t n = 0; n < length; n++) {
        bf_complex w = bf_root(n * frequency % order, order);
        sum += element(cpu, source, address(pass, BF_SOURCE, n, lane)) *
               (w.re + (pass->inverse ? -w.im : w.im) * I);
    }
    return pass->scale * sum;
}

/* Sets the strides and the origin of a pass's source or target, and returns the length of the array
 * that it needs. */
static int64_t lay_out(bf_pass *pass, bf_side side, layout kind, bool aligned)
{
    int64_t length = pass->axis[BF_POINTS].count, lanes = pass->axis[BF_LANES].count;
    int64_t gap = aligned ? 0 : 3;
    const int64_t strides[LAYOUTS][2] = {{lanes + gap, 1}, {1, length + gap}, {2 * lanes, 2}};
    pass->axis[BF_POINTS].stride[side] = strides[kind][0];
    pass->axis[BF_LANES].stride[side] = strides[kind][1];
    pass->origin[side] = gap;
    return address(pass, side, length - 1, lanes - 1) + 1;
}

static void check_pass(const bf_cpu *cpu, int64_t length, int64_t lanes, int layouts,
                       unsigned variety)
{
    bf_pass pass = {.axis = {{.count = length}, {.count = lanes}, {.count = 1}},
                    .order = length * twiddles,
                    .inverse = variety & 1U,
                    .scale = variety & 2U ? 0.375 : 1};
    pass.twiddle = variety % 3 ? twiddles / 3 : 0;
    pass.axis[BF_LANES].twiddle = variety % 3 == 2 ? twiddles / 2 / lanes : 0;
    bool aligned = variety % 5 < 3;
    void *source = make_array(cpu, lay_out(&pass, BF_SOURCE, layouts / LAYOUTS, aligned), true);
    int64_t target_length = lay_out(&pass, BF_TARGET, layouts % LAYOUTS, aligned);
    void *target = make_array(cpu, target_length, false);
    void *again = make_array(cpu, target_length, false);
    bf_cpu_run_tiled(cpu, &(bf_block){.pass = pass, .source = source, .target = target},
                     (bf_tiling){0}, (bf_poll){0});
    bf_tiling other = {(int)(variety / 8 % BF_WIDENINGS), variety & 4U};
    bf_cpu_run_tiled(cpu, &(bf_block){.pass = pass, .source = source, .target = again}, other,
                     (bf_poll){0});
    assert_memory_equal(target, again,
                        target_length * bf_element_bytes(cpu->config.processor.precision));
    free(again);

    int64_t written = 0, outputs = length * lanes, checked = 0;
    for (int64_t i = 0; i < target_length; i++)
        written += element(cpu, target, i) != UNTOUCHED + UNTOUCHED * I;
    assert_int_equal(written, outputs);
    long double error = 0;
    for (int64_t i = 0; i < outputs; i += outputs * length / 16384 | 1, checked++) {
        long double complex got =
            element(cpu, target, address(&pass, BF_TARGET, i % length, i / length));
        error += powl(cabsl(got - plain_bin(cpu, &pass, source, i % length, i / length)), 2);
    }
    double rms = pass.scale * sqrt((double)length * 2 / 3);
    assert_at_most(sqrtl(error / checked) / rms,
                   cpu->config.processor.precision == BF_DOUBLE ? 1e-15 : 5e-7);
    free(source);
    free(target);
}

static void check_variant(const char *name)
{
    bf_cpu_config config = {.processor = {.threads = 2, .cache_bytes = 256 * BF_KIB},
                            .elements = bf_pow2(34)};
    if (bf_kernels_find(name, &config.processor.kernels))
        skip();
    const int64_t lane_counts[] = {1, 32, 83};
    unsigned variety = 0;
    for (config.processor.precision = BF_DOUBLE; config.processor.precision < BF_PRECISIONS;
         config.processor.precision++) {
        bf_cpu cpu;
        for (const int64_t *length = lengths; length < lengths + BF_COUNT(lengths); length++)
            bf_cpu_expect(&config,
                          &(bf_pass){.axis = {{.count = *length}, {.count = 83}, {.count = 1}},
                                     .order = *length * twiddles});
        assert_int_equal(bf_cpu_init(&cpu, &config), BF_OK);
        for (const int64_t *length = lengths; length < lengths + BF_COUNT(lengths); length++)
            for (int layouts = 0; layouts < LAYOUTS * LAYOUTS; layouts++, variety += 4)
                for (int i = 0; i < BF_COUNT(lane_counts); i++)
                    check_pass(&cpu, *length, lane_counts[i], layouts, variety++);
        bf_cpu_release(&cpu);
    }
}

static void avx512_matches_the_plain_sum(void **state)
{
    check_variant("avx512");
}

static void avx2_matches_the_plain_sum(void **state)
{
    check_variant("avx2");
}

static void portable_matches_the_plain_sum(void **state)
{
    check_variant("portable");
}

static void the_tuner_settles_on_the_cheapest_tiling(void **state)
{
    bf_pass pass = {.axis = {{.count = 256}, {.count = 1 << 20}, {.count = 1}}, .streaming = true};
    for (int best = 0; best < BF_TILINGS; best++) {
        bf_tuner tuner = {.trial_elements = 1000};
        bf_tiling tiling = {0};
        int trials = -1;
        for (int64_t limit = 0; limit < bf_pass_elements(&pass); trials++) {
            tiling = bf_tuner_choose(&tuner, &pass, &limit);
            int cost = 1 + abs(tiling.widening + BF_WIDENINGS * tiling.streaming - best);
            bf_tuner_record(&tuner, &pass, limit, (double)limit * cost);
        }
        assert_int_equal(tiling.widening + BF_WIDENINGS * tiling.streaming, best);
        assert_int_equal(trials, 8 + 4 + 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avx512_matches_the_plain_sum),
        cmocka_unit_test(avx2_matches_the_plain_sum),
        cmocka_unit_test(portable_matches_the_plain_sum),
        cmocka_unit_test(the_tuner_settles_on_the_cheapest_tiling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
