/* The kernel of the real split (cpu/real_split.h), compiled once for each precision and instruction
 * set. */
#include "cpu/butterfly.h"
#include "cpu/real_split.h"

typedef double wide_vector __attribute__((vector_size(LANES * sizeof(double))));

/* Reverses the complex elements of a vector. */
#define BACKWARDS(i) (LANES - 2 - (i) / 2 * 2 + (i) % 2)

INLINE vector backwards(vector x)
{
    return SHUFFLE(x, x, BACKWARDS);
}

INLINE vector load_roots(const bf_complex *roots)
{
    wide_vector wide;
    memcpy(&wide, roots, sizeof wide);
    return __builtin_convertvector(wide, vector);
}

/* The lowest addresses of the front elements k and of the back elements N - k of one vector of
 * pairs. */
typedef struct {
    real *front, *back;
} ends;

/* Does the real split for one vector of pairs. The twiddle of pair i is -i w^k = root
 * (1 + fine[i]). */
INLINE void split_vector(ends from, ends to, cvector root, const bf_complex *fine, bool inverse)
{
    vector half = broadcast(inverse ? 1 : (real)0.5);
    cvector a = part(load(from.front), load(from.front + LANES));
    cvector b = part(backwards(load(from.back + LANES)), backwards(load(from.back)));
    cvector t = turn_quickly(root, part(load_roots(fine), load_roots(fine + ELEMENTS)));
    a = (cvector){a.re * half, a.im * half};
    cvector sum = {multiply_add(b.re, half, a.re), subtract_product(b.im, half, a.im)};
    cvector difference = {subtract_product(b.re, half, a.re), multiply_add(b.im, half, a.im)};
    butterfly(&sum, &difference, (cvector){t.re, inverse ? -t.im : t.im}, 0);
    difference.im = -difference.im;
    store(to.back + LANES, backwards(low_half(difference)));
    store(to.back, backwards(high_half(difference)));
    store(to.front, low_half(sum));
    store(to.front + LANES, high_half(sum));
}

INLINE ends ends_at(const bf_real_split *pairs, bf_side side, int64_t run, int64_t pair)
{
    real *array = side == BF_SOURCE ? (real *)pairs->source : pairs->target;
    const bf_runs *front = &pairs->front[side], *back = &pairs->back[side];
    return (ends){array + 2 * (front->first + run * front->step + pair),
                  array + 2 * (back->first + run * back->step - pair)};
}

/* Given the addresses of a run's first pair, returns those of the vector that starts with pair
 * i. */
INLINE ends vector_at(ends first, int64_t i)
{
    return (ends){first.front + 2 * i, first.back - 2 * (i + LANES - 1)};
}

/* Does the real split for fewer pairs than a vector holds, by copying them through a padded
 * buffer. */
static void split_few(ends from, ends to, int64_t count, cvector root, const bf_complex *fine,
                      bool inverse)
{
    real front[2 * LANES] = {0}, back[2 * LANES] = {0};
    size_t bytes = 2 * (size_t)count * sizeof(real);
    memcpy(front, from.front, bytes);
    memcpy(back + 2 * (LANES - count), from.back - 2 * (count - 1), bytes);
    split_vector((ends){front, back}, (ends){front, back}, root, fine, inverse);
    memcpy(to.back - 2 * (count - 1), back + 2 * (LANES - count), bytes);
    memcpy(to.front, front, bytes);
}

static void split_bin_zero(ends from, ends to, bool inverse)
{
    real first = from.front[0], second = inverse ? from.back[0] : from.front[1];
    to.front[0] = first + second;
    to.front[1] = inverse ? first - second : 0;
    if (!inverse) {
        to.back[0] = first - second;
        to.back[1] = 0;
    }
}

/* Splits a run's pairs from `first` on, as far as they share one entry of the coarse table of
 * roots, and returns their count. That entry depends on the bin alone, so the tiling changes no bit
 * of the result. A later run of the spectrum is prefetched meanwhile. */
INLINE int64_t split_with_one_root(const bf_real_split *pairs, int64_t run, int64_t first,
                                   bool inverse)
{
    int64_t bin = pairs->bin.first + run * pairs->bin.step + first;
    int64_t past = (bin - 1) % BF_FINE_ROOTS, i = 0;
    int64_t count = bf_min(pairs->count - first, BF_FINE_ROOTS - past);
    bf_complex w = bf_root_of(pairs->roots, bin - past, false);
    cvector root = {broadcast((real)w.im), broadcast((real)-w.re)};
    const bf_complex *fine = pairs->roots->fine + past;
    ends from = ends_at(pairs, BF_SOURCE, run, first), to = ends_at(pairs, BF_TARGET, run, first);
    ends next = ends_at(pairs, bf_spectrum_side(inverse), bf_min(run + 2, pairs->runs - 1), first);
    for (; i + LANES <= count; i += LANES) {
        UNROLLED
        for (int offset = 0; offset < 2 * LANES; offset += 64 / BF_REAL_BYTES) {
            __builtin_prefetch(vector_at(next, i).front + offset, 0, 2);
            __builtin_prefetch(vector_at(next, i).back + offset, 0, 2);
        }
        split_vector(vector_at(from, i), vector_at(to, i), root, fine + i, inverse);
    }
    if (i < count)
        split_few(ends_at(pairs, BF_SOURCE, run, first + i),
                  ends_at(pairs, BF_TARGET, run, first + i), count - i, root, fine + i, inverse);
    return count;
}

bf_real_split_kernel VARIANT(pairs);

void VARIANT(pairs)(const bf_real_split *shared)
{
    const bf_real_split copy = *shared, *pairs = &copy;
    for (int64_t run = 0; run < pairs->runs; run++) {
        bool at_zero = pairs->bin.first + run * pairs->bin.step == 0;
        if (at_zero)
            split_bin_zero(ends_at(pairs, BF_SOURCE, run, 0), ends_at(pairs, BF_TARGET, run, 0),
                           pairs->inverse);
        for (int64_t first = at_zero; first < pairs->count;)
            first += pairs->inverse ? split_with_one_root(pairs, run, first, true)
                                    : split_with_one_root(pairs, run, first, false);
    }
}
