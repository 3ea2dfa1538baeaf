/* The exact output of a random case, by FFTW in long double, one axis after another. The array is
 * complex throughout, and has all bins. Modes are picked from it, or padded with zeros, by hand. */
#ifndef TESTS_CASE_ORACLE_H
#define TESTS_CASE_ORACLE_H

#include "tests/api/oracle.h"
#include "tests/random_cases.h"

static inline trial trial_of_case(const random_case *c)
{
    int64_t lengths[BIGFFT_MAX_DIMENSIONS];
    trial t = {.direction = c->inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD,
               .scale = 1,
               .in_place = c->in_place,
               .length = (int)c->length,
               .overwrites_input = c->overwrites_input,
               .real = c->real,
               .single = c->single};
    for (int side = 0; side < 2; side++) {
        t.parts[side] = has_samples(c, side) ? 1 : 2;
        t.reals[side] = (int)lengths_of_case(c, side, lengths) * t.parts[side];
    }
    return t;
}

/* The index in the full array of an element of one side. */
static inline int64_t index_in_full(const random_case *c, int side, int64_t index)
{
    int64_t full[BIGFFT_MAX_DIMENSIONS], kept[BIGFFT_MAX_DIMENSIONS], result = 0, stride = 1;
    lengths_of_case(c, -1, full);
    lengths_of_case(c, side, kept);
    for (int a = c->outer_axes; a >= 0; index /= kept[a], stride *= full[a--]) {
        int64_t digit = index % kept[a];
        bool negative =
            c->kinds[a] == BIGFFT_DFT && a != halved_axis(c) && digit > (kept[a] - 1) / 2;
        result += (negative ? digit - kept[a] + full[a] : digit) * stride;
    }
    return result;
}

/* A real inverse is the real part of the complex one, once each bin also stands for its mirror
 * image. */
static inline void double_inner_bins(fftwl_complex *array, int64_t total, int length, int inner)
{
    for (int64_t i = 0; i < total; i++)
        for (int part = 0; part < 2; part++)
            array[i][part] *= i / inner % length && 2 * (i / inner % length) != length ? 2 : 1;
}

static inline void transform_axis(const random_case *c, int axis, fftwl_complex *array)
{
    static const fftwl_r2r_kind forward[] = {FFTW_REDFT00, FFTW_REDFT10, FFTW_REDFT01, FFTW_REDFT11,
                                             FFTW_RODFT00, FFTW_RODFT10, FFTW_RODFT01, FFTW_RODFT11,
                                             FFTW_R2HC,    FFTW_HC2R,    FFTW_DHT};
    static const int undone_by[] = {0, 2, 1, 3, 4, 6, 5, 7, 9, 8, 10};
    int64_t lengths[BIGFFT_MAX_DIMENSIONS], total = lengths_of_case(c, -1, lengths);
    int length = (int)lengths[axis], kind = c->kinds[axis], inner = kind == BIGFFT_DFT ? 1 : 2;
    int outer = (int)total * inner / length;
    for (int a = axis + 1; a <= c->outer_axes; a++)
        inner *= (int)lengths[a];
    const fftwl_iodim points = {length, inner, inner};
    const fftwl_iodim lines[] = {{outer / inner, length * inner, length * inner}, {inner, 1, 1}};
    if (c->inverse && axis == halved_axis(c))
        double_inner_bins(array, total, length, inner);
    fftwl_plan plan =
        kind == BIGFFT_DFT
            ? fftwl_plan_guru_dft(1, &points, 2, lines, array, array, c->inverse ? 1 : -1,
                                  FFTW_ESTIMATE)
            : fftwl_plan_guru_r2r(1, &points, 2, lines, *array, *array,
                                  &forward[c->inverse ? undone_by[kind - 1] : kind - 1],
                                  FFTW_ESTIMATE);
    fftwl_execute(plan);
    fftwl_destroy_plan(plan);
}

/* Only rank 0 computes, because the ranks may be sharing few cores. */
static inline long double *exact_output_of_case(const random_case *c, trial t)
{
    long double *exact = fftwl_alloc_real((size_t)t.reals[BIGFFT_OUTPUT]);
    int64_t lengths[BIGFFT_MAX_DIMENSIONS], total = lengths_of_case(c, -1, lengths);
    if (rank == 0) {
        fftwl_complex *array =
            memset(fftwl_alloc_complex((size_t)total), 0, (size_t)total * sizeof *array);
        for (int i = 0, parts = t.parts[BIGFFT_INPUT]; i < t.reals[BIGFFT_INPUT]; i++)
            array[index_in_full(c, BIGFFT_INPUT, i / parts)][i % parts] = sample(t, i);
        for (int a = 0; a <= c->outer_axes; a++)
            if (!(c->untransformed >> a & 1) && !c->only_moves)
                transform_axis(c, a, array);
        for (int i = 0, parts = t.parts[BIGFFT_OUTPUT]; i < t.reals[BIGFFT_OUTPUT]; i++)
            exact[i] = array[index_in_full(c, BIGFFT_OUTPUT, i / parts)][i % parts];
        fftwl_free(array);
    }
    MPI_Bcast(exact, t.reals[BIGFFT_OUTPUT], MPI_LONG_DOUBLE, 0, MPI_COMM_WORLD);
    return exact;
}

#endif
