/* Seeded random transforms, for the sweep and for the validator's test. Every rank that draws from
 * one seed gets the same case. */
#ifndef TESTS_RANDOM_CASES_H
#define TESTS_RANDOM_CASES_H

#include "core/arith.h"
#include "src/api/options.h"
#include "tests/check.h"

#include <stdlib.h>

static uint64_t next_draw;

static inline void seed_draws(uint64_t seed, uint64_t number)
{
    next_draw = (seed << 48) + (number << 20);
}

/* From 0 to count - 1. */
static inline int64_t draw(int64_t count)
{
    return (int64_t)((noise(next_draw++) + 1) / 2 * (double)count);
}

#define DRAW(type, ...) ((type[]){__VA_ARGS__})[draw(BF_COUNT(((type[]){__VA_ARGS__})))]

/* Any number, a power of two, or a product of small primes, of up to `most`. */
static inline int64_t draw_length(int64_t most)
{
    int64_t length = 1, kind = draw(4);
    most = bf_max(most >> draw(draw(4) ? 4 : bf_log2(most) + 1), 1);
    if (kind == 0)
        return 1 + draw(most);
    for (int64_t factor = 1; length * factor <= most;
         factor = kind == 1 ? 2 : DRAW(int, 2, 2, 2, 2, 2, 2, 3, 3, 3, 5, 7, 11, 13, 17))
        length *= factor;
    return length;
}

typedef struct {
    int64_t length, rows; /* no rows for one 1-D transform */
    bool planar, real, single, inverse, in_place;
    int layout[2];
    bool own_shares[2];
    bool one_exchange;
    double tolerance;
    bf_limits limits;
} random_case;

static inline bool has_samples(const random_case *c, int side)
{
    return c->real && (side == BIGFFT_INPUT) != c->inverse;
}

static inline bool has_layout(const random_case *c, int layout)
{
    return c->layout[0] == layout || c->layout[1] == layout;
}

static inline void draw_layouts(random_case *c)
{
    for (int side = 0; side < 2; side++) {
        int layout = c->one_exchange ? BIGFFT_BLOCK : (int)draw(3);
        if ((layout == BIGFFT_CYCLIC && c->rows) ||
            (layout == BIGFFT_TRANSPOSED && (has_samples(c, side) || has_layout(c, layout))))
            layout = BIGFFT_BLOCK;
        c->layout[side] = layout;
        c->own_shares[side] = layout != BIGFFT_CYCLIC && !draw(4);
    }
}

/* A case of up to `most` points on so many ranks. Its chunks are small beside its shares. */
static inline random_case draw_case(int64_t most, int rank_count)
{
    int64_t form = draw(8);
    random_case c = {.planar = form == 0 || form == 1, .one_exchange = form == 3};
    c.real = !draw(3);
    c.single = !draw(3);
    c.inverse = draw(2);
    c.in_place = draw(2);
    c.length = draw_length(most);
    if (form <= 2) {
        c.rows = 1 + draw_length(bf_min(bf_pow2((int)draw(bf_log2(most))), bf_pow2(30)));
        c.length = draw_length(bf_clamp(most / c.rows, 1, bf_pow2(30)));
    } else if (c.one_exchange) {
        c.length = bf_round_up(c.length, 128 * bf_pow2(bf_log2(2 * rank_count + 7)));
        c.tolerance = DRAW(double, 0, 0, 1e-5, 1e-3);
    } else if (!draw(4)) {
        /* Shares that are whole chunks, and cyclic layouts that save an exchange. */
        c.length = draw_length(bf_max(most / rank_count / rank_count, 1)) * rank_count * rank_count;
    }
    draw_layouts(&c);
    int64_t share_bytes = 16 * c.length * bf_max(c.rows, 1) / rank_count;
    if (draw(16))
        c.limits.chunk_bytes =
            bf_pow2(bf_log2(bf_clamp(share_bytes >> (2 + draw(5)), 16, 64 * BF_MIB)));
    c.limits.ring_slots = DRAW(int, 0, 0, 1, 2);
    c.limits.fragment_bytes = draw(2) ? 0 : bf_max(c.limits.chunk_bytes / rank_count / 3, 100);
    c.limits.longest_tile = DRAW(int, 0, 0, 8, 40);
    c.limits.bluestein = !c.rows && !c.one_exchange && c.length >= 16 && c.length < bf_pow2(44) &&
                         !has_layout(&c, BIGFFT_TRANSPOSED) && !draw(6);
    return c;
}

/* Fills `counts` with each rank's own share of a side. Many are empty, of one element or row, or
 * just off the usual share. */
static inline void draw_shares(const random_case *c, int side, int rank_count, int64_t *counts)
{
    int64_t columns = c->real && !has_samples(c, side) ? c->length / 2 + 1 : c->length;
    bool turned = c->planar && c->layout[side] == BIGFFT_TRANSPOSED;
    int64_t unit = turned ? c->rows : c->rows ? columns : 1;
    int64_t left = columns * bf_max(c->rows, 1) / unit, even = left / rank_count,
            first = draw(rank_count);
    for (int i = 0; i < rank_count; i++) {
        int64_t any = draw(2 * even + 2);
        int64_t count = bf_min(DRAW(int64_t, 0, 1, even, even + 1, any, any, any & ~1), left);
        count = i == rank_count - 1 ? left : count;
        counts[(first + i) % rank_count] = count * unit;
        left -= count;
    }
}

/* All of the case but its shares. The transform's shape is the last `1 + planar` of (rows, length).
 */
static inline bigfft_options *options_of_case(const random_case *c)
{
    bigfft_options *options = bigfft_options_create();
    assert_non_null(options);
    bigfft_set_direction(options, c->inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_precision(options, c->single ? BIGFFT_SINGLE : BIGFFT_DOUBLE);
    bigfft_set_real(options, c->real);
    bigfft_set_in_place(options, c->in_place);
    bigfft_set_batch(options, c->rows && !c->planar ? c->rows : 1);
    bigfft_set_algorithm(options, c->one_exchange ? "soi" : "pipeline");
    bigfft_set_tolerance(options, c->tolerance);
    bigfft_set_plan_time(options, 0);
    for (int side = 0; side < 2; side++)
        bigfft_set_layout(options, side, c->layout[side]);
    options->limits = c->limits;
    return options;
}

#endif
