/* Compares the time and the error of three forms of the radix-2 butterfly in the same FFT. Each
 * SIMD lane has one transform, and all data stays in the cache. Two levels share each load and
 * store, so that arithmetic dominates the time. The program is built for this processor, and the
 * compiler adds no FMAs of its own. */
#include "core/median.h"
#include "core/roots.h"
#include "cpu/simd.h"

#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>

enum { LONGEST = 4096, ROUNDS = 201 };
enum { TEN_OPERATIONS, EIGHT_FMAS, SIX_FMAS, FORMS };

static cvector input[LONGEST], data[LONGEST];
static bf_complex roots[LONGEST]; /* element h + j is w_2h^j */

INLINE void butterfly(cvector *a, cvector *b, bf_complex root, int form)
{
    const vector c = broadcast(root.re), s = broadcast(root.im), two = broadcast(2);
    const cvector x = *a, y = *b;
    if (form == TEN_OPERATIONS) {
        cvector t = {c * y.re - s * y.im, c * y.im + s * y.re};
        *a = (cvector){x.re + t.re, x.im + t.im};
        *b = (cvector){x.re - t.re, x.im - t.im};
        return;
    }
    *a = (cvector){subtract_product(s, y.im, multiply_add(c, y.re, x.re)),
                   multiply_add(s, y.re, multiply_add(c, y.im, x.im))};
    if (form == EIGHT_FMAS)
        *b = (cvector){multiply_add(s, y.im, subtract_product(c, y.re, x.re)),
                       subtract_product(s, y.re, subtract_product(c, y.im, x.im))};
    else
        *b = (cvector){multiply_subtract(two, x.re, a->re), multiply_subtract(two, x.im, a->im)};
}

/* Transforms `data` with one form of the butterfly, and returns the seconds. The length is a power
 * of 4, and the input is in bit-reversed order. */
INLINE double time_fft(int length, int form)
{
    double start = omp_get_wtime();
    for (int h = 1; h < length; h *= 4) {
        for (int block = 0; block < length; block += 4 * h) {
            for (int j = 0; j < h; j++) {
                cvector *at = data + block + j, x[] = {at[0], at[h], at[2 * h], at[3 * h]};
                butterfly(&x[0], &x[1], roots[h + j], form);
                butterfly(&x[2], &x[3], roots[h + j], form);
                butterfly(&x[0], &x[2], roots[2 * h + j], form);
                butterfly(&x[1], &x[3], roots[3 * h + j], form);
                UNROLLED
                for (int p = 0; p < 4; p++)
                    at[p * h] = x[p];
            }
        }
    }
    return omp_get_wtime() - start;
}

static void load_reversed(int length)
{
    for (int n = 0; n < length; n++) {
        int place = 0;
        for (int bit = 1; bit < length; bit *= 2)
            place = 2 * place + !!(n & bit);
        data[place] = input[n];
    }
}

static double error_of(int length)
{
    static fftwl_complex exact[LONGEST];
    fftwl_plan plan = fftwl_plan_dft_1d(length, exact, exact, -1, FFTW_ESTIMATE);
    long double error = 0, norm = 0;
    for (int lane = 0; lane < LANES; lane++) {
        for (int n = 0; n < length; n++) {
            exact[n][0] = input[n].re[lane];
            exact[n][1] = input[n].im[lane];
        }
        fftwl_execute(plan);
        for (int k = 0; k < length; k++) {
            error +=
                powl(hypotl(data[k].re[lane] - exact[k][0], data[k].im[lane] - exact[k][1]), 2);
            norm += powl(hypotl(exact[k][0], exact[k][1]), 2);
        }
    }
    fftwl_destroy_plan(plan);
    return sqrt((double)(error / norm));
}

int main(void)
{
    for (int n = 0; n < LONGEST; n++) {
        int h = 1 << bf_log2(bf_max(n, 1));
        roots[n] = bf_root(n % h, 2 * h);
        for (int lane = 0; lane < LANES; lane++) {
            input[n].re[lane] = drand48() - 0.5;
            input[n].im[lane] = drand48() - 0.5;
        }
    }
    printf("With %d lanes: nanoseconds a butterfly, and the error.\n\n", LANES);
    puts("| Length | 10 operations | 8 FMAs | 6 FMAs |\n|---|---|---|---|");
    for (int length = 64; length <= LONGEST; length *= 4) {
        double seconds[FORMS][ROUNDS], error[FORMS];
        for (int round = 0; round < ROUNDS; round++) {
            UNROLLED
            for (int form = 0; form < FORMS; form++) {
                load_reversed(length);
                seconds[form][round] = time_fft(length, form);
                error[form] = round ? error[form] : error_of(length);
            }
        }
        printf("| %d |", length);
        for (int form = 0; form < FORMS; form++)
            printf(" %.3f, %.2e |",
                   2e9 * bf_median(seconds[form], ROUNDS) / (LANES * length * bf_log2(length)),
                   error[form]);
        putchar('\n');
    }
    return 0;
}
