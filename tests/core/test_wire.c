/* Doubles in fewer bits keep their error bound at every scale. */
#include "core/arith.h"
#include "core/wire.h"
#include "tests/check.h"

#include <float.h>
#include <math.h>

enum { REALS = 1000, GUARD = 7 };

/* Sends the reals through the wire's form, of which only the stated length survives. */
static void round_trip(double *reals, int64_t count, int bits)
{
    int64_t bytes = count * (int64_t)sizeof *reals, sent = bf_wire_bytes(bytes, bits);
    reals[count] = GUARD;
    bf_wire_encode((char *)reals, bytes, bits);
    memset((char *)reals + sent, 0xff, (size_t)(bytes - sent));
    bf_wire_decode((char *)reals, bytes, bits);
    assert_true(reals[count] == GUARD);
}

/* The second signal is the worst: one real sets the unit, and all others are half a unit off. */
static void errors_stay_within_the_bound(void **state)
{
    const double scales[] = {1, 1e-200, 1e200, DBL_MAX / 4, DBL_MIN, 1e-312};
    const int64_t counts[] = {1, 127, 128, 129, REALS};
    for (int trial = 0; trial < 4 * BF_COUNT(scales) * BF_COUNT(counts); trial++) {
        int bits = trial & 1 ? 16 : 32;
        double scale = scales[trial / 4 % BF_COUNT(scales)], given[REALS], reals[REALS + 1];
        int64_t count = counts[trial / 4 / BF_COUNT(scales)];
        for (int64_t i = 0; i < count; i++) {
            double worst = i % 128 ? 0.499 / (double)bf_pow2(bits - 3) : 1;
            reals[i] = given[i] = scale * (trial & 2 ? worst : noise((uint64_t)i));
        }
        round_trip(reals, count, bits);
        long double error = 0, norm = 0;
        for (int64_t i = 0; i < count; i++) {
            error += powl(((long double)reals[i] - given[i]) / scale, 2);
            norm += powl((long double)given[i] / scale, 2);
        }
        assert_at_most(sqrtl(error / norm), bf_wire_error(bits));
    }
}

static void zeros_stay_and_what_is_not_finite_spoils_only_its_block(void **state)
{
    double reals[3 * 128 + 1] = {[128] = INFINITY, [256] = -3};
    round_trip(reals, 3 * 128, 32);
    assert_true(reals[0] == 0 && reals[127] == 0 && reals[256] == -3 && reals[257] == 0);
    assert_true(isnan(reals[128]) && isnan(reals[255]));
}

static void a_message_shrinks_to_about_a_half_or_a_quarter(void **state)
{
    assert_int_equal(bf_wire_bytes(1024, 0), 1024);
    assert_int_equal(bf_wire_bytes(1024, 32), 516);
    assert_int_equal(bf_wire_bytes(1032, 16), 266);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_stay_within_the_bound),
        cmocka_unit_test(zeros_stay_and_what_is_not_finite_spoils_only_its_block),
        cmocka_unit_test(a_message_shrinks_to_about_a_half_or_a_quarter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
