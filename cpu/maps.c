#include "cpu/maps.h"

#include "core/element.h"

#define INLINE static inline __attribute__((always_inline))

/* Generates the chirp w_N^(m^2) for neighbouring m. It keeps m^2 mod N as an exact integer. */
typedef struct {
    const bf_roots *roots;
    int64_t m, square;
} chirp;

static void move_chirp(chirp *self, int64_t m)
{
    __extension__ typedef unsigned __int128 wide;
    self->m = m;
    self->square = (int64_t)((wide)m * (wide)m % (wide)self->roots->order);
}

/* Returns the scaled chirp at m < N / 2. From either neighbour of m the square changes by less than
 * N, so it can be updated without a division. */
INLINE bf_complex chirp_at(chirp *self, int64_t m, bool conjugate, double scale)
{
    int64_t order = self->roots->order;
    if (m == self->m + 1 || m == self->m - 1) {
        self->square += (m - self->m) * (m + self->m);
        self->square += self->square < 0 ? order : self->square >= order ? -order : 0;
        self->m = m;
    } else {
        move_chirp(self, m);
    }
    bf_complex w = bf_root_of(self->roots, self->square, conjugate);
    return (bf_complex){scale * w.re, scale * w.im};
}

/* Applies a map to the lanes of one batch index. They start at element `from` of the source and at
 * element `to` of the target. */
INLINE void map_lanes(const bf_tile *tile, int64_t from, int64_t to, bf_precision precision)
{
    const bf_pass pass = tile->pass;
    const void *source = tile->source;
    void *target = tile->target;
    const int64_t count = pass.axis[BF_LANES].count;
    const bf_complex zero = {0, 0};
    chirp generator = {tile->roots, 0, 0};
    switch (pass.operation) {
    case BF_WIDEN:
        for (int64_t i = 0; i < count; i++)
            bf_set_element(target, to + i, precision,
                           (bf_complex){bf_real_at(source, from + i, precision), 0});
        break;
    case BF_NARROW:
        for (int64_t i = 0; i < count; i++)
            bf_set_real(target, to + i, precision, bf_element_at(source, from + i, precision).re);
        break;
    case BF_ONE_SIDED:
        for (int64_t i = 0, c = pass.twiddle; i < count; i++, c++) {
            bf_complex x = bf_element_at(source, from + i, precision);
            bf_set_element(target, to + i, precision,
                           c && 2 * c != pass.order ? (bf_complex){2 * x.re, 2 * x.im}
                                                    : (bf_complex){x.re, 0});
        }
        break;
    case BF_CHIRP:
        for (int64_t i = 0; i < count; i++)
            bf_set_element(
                target, to + i, precision,
                bf_times(bf_element_at(source, from + i, precision),
                         chirp_at(&generator, pass.twiddle + i, pass.inverse, pass.scale)));
        break;
    case BF_FILTER:
        for (int64_t i = 0, c = pass.twiddle; i < count; i++, c++) {
            int64_t m = bf_min(c, pass.taps - c);
            bf_set_element(target, to + i, precision,
                           2 * m < pass.order ? chirp_at(&generator, m, !pass.inverse, pass.scale)
                                              : zero);
        }
        break;
    case BF_MULTIPLY:
        for (int64_t i = 0; i < count; i++)
            bf_set_element(target, to + i, precision,
                           bf_times(bf_element_at(source, from + i, precision),
                                    bf_element_at(target, to + i, precision)));
        break;
    default:
        for (int64_t i = 0; i < count; i++)
            bf_set_element(target, to + i, precision, zero);
    }
}

void bf_map(const bf_tile *tile, bf_precision precision)
{
    const bf_axis *batch = &tile->pass.axis[BF_BATCH];
    for (int64_t index = 0; index < batch->count; index++) {
        int64_t from = tile->pass.origin[BF_SOURCE] + index * batch->stride[BF_SOURCE];
        int64_t to = tile->pass.origin[BF_TARGET] + index * batch->stride[BF_TARGET];
        if (precision == BF_DOUBLE)
            map_lanes(tile, from, to, BF_DOUBLE);
        else
            map_lanes(tile, from, to, BF_SINGLE);
    }
}
