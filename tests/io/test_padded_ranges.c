/* The padding and its means, over an array that is computed instead of read. */
#include "core/hash.h"
#include "src/io/means.h"
#include "tests/check_mpi.h"

#include <math.h>
#include <stdlib.h>

static const bf_element_kind complex_double = {BF_DOUBLE, 2};

/* With a context, pairs of huge numbers that lie far apart cancel, so that the bits of a sum show
 * the order of its additions. */
static double stored_real(const void *context, int64_t real)
{
    if (context && real / 2 % 97 == 0)
        return real / 2 / 97 % 2 ? 0x1p60 : -0x1p60;
    return 1 + noise((uint64_t)real);
}

static bf_status read_stored(void *context, bf_range range, bf_element_kind kind, void *data)
{
    for (int64_t i = 0; i < 2 * bf_length(range); i++)
        ((double *)data)[i] = stored_real(context, 2 * range.begin + i);
    return BF_OK;
}

static void ignore_progress(void *context, double fraction)
{
}

static void find_means(bf_padding *padding, void *context, MPI_Comm comm)
{
    assert_int_equal(bf_find_means(padding, (bf_stored_array){read_stored, context}, comm,
                                   (bf_means_progress){ignore_progress, NULL}),
                     BF_OK);
}

/* The place in the file of an element of a padded 3-D array, or -1. */
static int64_t stored_index(const bf_padding *padding, int64_t index)
{
    const int64_t *n = padding->length, *m = padding->stored;
    int64_t i = index / n[2] / n[1], j = index / n[2] % n[1], k = index % n[2];
    return i < m[0] && j < m[1] && k < m[2] ? (i * m[1] + j) * m[2] + k : -1;
}

static bool in_one_transform(const bf_padding *padding, int64_t a, int64_t b)
{
    for (int axis = 2; axis >= 0; a /= padding->length[axis], b /= padding->length[axis--])
        if (!padding->transformed[axis] && a % padding->length[axis] != b % padding->length[axis])
            return false;
    return true;
}

static double padded_real(const bf_padding *padding, int64_t elements, int64_t real)
{
    int64_t stored = stored_index(padding, real / 2), count = 0;
    if (stored >= 0 || !padding->means)
        return stored >= 0 ? stored_real(NULL, 2 * stored + real % 2) : 0;
    long double sum = 0;
    for (int64_t other = 0; other < elements; other++) {
        if ((stored = stored_index(padding, other)) >= 0 &&
            in_one_transform(padding, real / 2, other)) {
            sum += stored_real(NULL, 2 * stored + real % 2);
            count++;
        }
    }
    return (double)(sum / count);
}

static int64_t draw(uint64_t *counter, int64_t limit)
{
    return (int64_t)(bf_scramble((*counter)++) % (uint64_t)limit);
}

static void any_range_has_the_padded_elements_and_no_more(void **state)
{
    enum { LONGEST = 5, MOST = LONGEST * LONGEST * LONGEST };
    uint64_t counter = 0;
    for (int trial = 0; trial < 400; trial++) {
        bf_padding padding = {.axes = 3};
        int64_t elements = 1, transformed = 1 + draw(&counter, 7);
        for (int a = 0; a < 3; a++) {
            padding.transformed[a] = transformed >> a & 1;
            padding.stored[a] = 1 + draw(&counter, LONGEST);
            padding.length[a] =
                1 + draw(&counter, padding.transformed[a] ? LONGEST : padding.stored[a]);
            elements *= padding.length[a];
        }
        if (trial % 2)
            find_means(&padding, NULL, MPI_COMM_SELF);
        for (int i = 0; i < 8; i++) {
            bf_range range = {.begin = i ? draw(&counter, elements) : 0};
            range.end = i ? range.begin + draw(&counter, elements - range.begin + 1) : elements;
            double data[2 * MOST + 1];
            data[2 * bf_length(range)] = -7;
            assert_int_equal(bf_padding_read(&padding, (bf_stored_array){read_stored, NULL}, range,
                                             complex_double, data),
                             BF_OK);
            for (int64_t r = 0; r < 2 * bf_length(range); r++)
                assert_at_most(fabs(data[r] - padded_real(&padding, elements, 2 * range.begin + r)),
                               5e-16);
            assert_true(data[2 * bf_length(range)] == -7);
        }
        free(padding.means);
    }
}

static void the_means_have_the_same_bits_on_any_ranks(void **state)
{
    const struct {
        bf_padding padding;
        size_t means;
    } cases[] = {{{1, {500009}, {1 << 19}, {true}}, 1},
                 {{2, {2, 270001}, {2, 270002}, {false, true}}, 2},
                 {{3, {700, 5, 101}, {701, 5, 99}, {true, false, true}}, 5},
                 {{2, {100003, 4}, {100004, 4}, {true, false}}, 4}};
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
    for (int i = 0; i < BF_COUNT(cases); i++) {
        bf_padding all = cases[i].padding, fewer = cases[i].padding;
        find_means(&all, &all, MPI_COMM_WORLD);
        find_means(&fewer, &fewer, pair);
        assert_memory_equal(all.means, fewer.means, 2 * cases[i].means * sizeof(double));
        free(all.means);
        free(fewer.means);
    }
    MPI_Comm_free(&pair);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_has_the_padded_elements_and_no_more),
        cmocka_unit_test(the_means_have_the_same_bits_on_any_ranks),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
