/* Seeded random transforms, for the sweep and for the validator's test. Every rank that draws from
 * one seed gets the same case. */
#ifndef TESTS_RANDOM_CASES_H
#define TESTS_RANDOM_CASES_H

#include "core/arith.h"
#include "src/api/options.h"
#include "tests/check.h"

#include <math.h>
#include <stdio.h>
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
    int64_t length; /* of the last axis */
    int outer_axes;
    int64_t outer[BIGFFT_MAX_DIMENSIONS - 1]; /* the lengths of the axes before it */
    unsigned untransformed;                   /* a bit for each axis that only counts a batch */
    bool batched;                             /* the first axis is given as the batch */
    bool real, single, inverse, in_place;
    int layout[2];
    enum { USUAL_SHARES, OWN_SHARES, OWN_BOXES } shares[2];
    bool one_exchange, overwrites_input;
    double tolerance;
    bf_limits limits;

    /* What solvers ask for. Each list has an entry for each axis, and 0 is the usual. */
    int kinds[BIGFFT_MAX_DIMENSIONS];
    int64_t modes[BIGFFT_MAX_DIMENSIONS];
    int rotation; /* the axes are named from this one on, and then from the first */
    enum {
        ONE_FIELD,
        SEPARATE_FIELDS,
        INTERLEAVED_FIELDS
    } fields; /* the first axis, or the last */
    bool only_moves, padded_rows, has_ghosts[2];
    int order[2][BIGFFT_MAX_DIMENSIONS]; /* of the boxes' dimensions, counted from 1 */
    int grid[2];
} random_case;

/* The axis that a real case halves, which is the DFT axis that it names last, or -1. */
static inline int halved_axis(const random_case *c)
{
    int halved = -1;
    for (int i = 0; i <= c->outer_axes && c->real; i++) {
        int a = (i + c->rotation) % (c->outer_axes + 1);
        halved = c->untransformed >> a & 1 || c->kinds[a] != BIGFFT_DFT ? halved : a;
    }
    return halved;
}

static inline bool is_spectrum(const random_case *c, int side)
{
    return side >= 0 && (side == BIGFFT_INPUT) == c->inverse;
}

/* Whether a side has reals. */
static inline bool has_samples(const random_case *c, int side)
{
    return c->real && (!is_spectrum(c, side) || halved_axis(c) < 0);
}

/* The first axis of the case's boxes, and their dimensions. Planning's shape also leaves out a
 * batch. */
static inline int first_box_axis(const random_case *c)
{
    return c->fields == SEPARATE_FIELDS;
}

static inline int box_dimensions(const random_case *c)
{
    return c->outer_axes + (c->fields == ONE_FIELD);
}

static inline bool has_layout(const random_case *c, int layout)
{
    return c->layout[0] == layout || c->layout[1] == layout;
}

/* The lengths of the time domain if `side` is -1, and otherwise of that side. Returns their
 * product.
 */
static inline int64_t lengths_of_case(const random_case *c, int side, int64_t *lengths)
{
    int64_t total = 1;
    memcpy(lengths, c->outer, sizeof c->outer);
    lengths[c->outer_axes] = c->length;
    for (int a = 0; a <= c->outer_axes; a++) {
        if (is_spectrum(c, side) && c->modes[a])
            lengths[a] = c->modes[a];
        if (is_spectrum(c, side) && a == halved_axis(c))
            lengths[a] = lengths[a] / 2 + 1;
        total *= lengths[a];
    }
    return total;
}

static inline void draw_layouts(random_case *c)
{
    for (int side = 0; side < 2; side++) {
        int layout = c->one_exchange ? BIGFFT_BLOCK : (int)draw(3);
        if ((layout == BIGFFT_CYCLIC && c->outer_axes) ||
            (layout == BIGFFT_TRANSPOSED && (has_samples(c, side) || has_layout(c, layout))))
            layout = BIGFFT_BLOCK;
        c->layout[side] = layout;
        if (layout != BIGFFT_CYCLIC && !draw(4))
            c->shares[side] = OWN_SHARES;
        if (layout == BIGFFT_BLOCK && !c->one_exchange && !draw(c->outer_axes ? 4 : 12))
            c->shares[side] = OWN_BOXES;
    }
}

/* Each axis takes about an equal part of the bits that are left, and often many more or fewer. */
static inline void draw_axes(random_case *c, int outer_axes, int64_t most)
{
    c->outer_axes = outer_axes;
    for (int a = 0; a < outer_axes; a++) {
        int64_t bits = bf_log2(most) / (outer_axes + 1 - a) + 1;
        bits = draw(4) ? bits : draw(bf_log2(most) + 1);
        c->outer[a] = draw_length(bf_min(bf_pow2((int)bf_min(bits, 30)), most));
        most /= c->outer[a];
    }
    c->length = draw_length(bf_min(most, bf_pow2(30)));
    unsigned all = (2U << outer_axes) - 1, last = 1U << outer_axes;
    c->untransformed = draw(2) ? 0 : (unsigned)draw(all) & ~(c->real ? last : 0);
    c->batched = c->untransformed & 1 && c->outer[0] > 1 && draw(2);
}

static inline int64_t *length_of_axis(random_case *c, int axis)
{
    return axis < c->outer_axes ? &c->outer[axis] : &c->length;
}

static inline void draw_kinds_and_modes(random_case *c)
{
    bool mixed = draw(2), truncated = !draw(3), moves = !draw(12);
    for (int a = 0; a <= c->outer_axes; a++) {
        int64_t length = *length_of_axis(c, a);
        if (c->untransformed >> a & 1)
            continue;
        c->kinds[a] = mixed && draw(3) ? 1 + (int)draw(8) : BIGFFT_DFT;
        c->kinds[a] += c->kinds[a] == BIGFFT_DCT1 && length == 1;
        c->kinds[a] = moves ? BIGFFT_NO_TRANSFORM : c->kinds[a];
        c->only_moves = moves;
        c->modes[a] =
            truncated && !moves ? DRAW(int64_t, 0, (2 * length + 2) / 3, 1 + draw(length)) : 0;
    }
    c->rotation = draw(3) ? 0 : (int)draw(c->outer_axes + 1);
}

static inline void draw_memory(random_case *c, int side)
{
    int dimensions = box_dimensions(c), *order = c->order[side];
    c->has_ghosts[side] = !draw(6) && (dimensions > 1 || c->layout[side] == BIGFFT_BLOCK);
    for (int d = draw(6) ? dimensions : 0; d < dimensions; d++) {
        int64_t place = draw(d + 1);
        order[d] = order[place];
        order[place] = d + 1;
    }
}

/* A grid of mostly three axes, often with a square across the first two, and with the options that
 * solvers use. */
static inline void draw_solver(random_case *c, int64_t most, int rank_count)
{
    int outer_axes = DRAW(int, 0, 1, 2, 2, 2, 2, 2, 2, 3, 5), fields = (int)draw(6);
    c->fields = fields <= INTERLEAVED_FIELDS ? fields : ONE_FIELD;
    c->real = draw(2);
    draw_axes(c, outer_axes, most);
    if (outer_axes && draw(2))
        *length_of_axis(c, 1) = c->outer[0] =
            bf_max(llround(sqrt((double)(*c->outer * *length_of_axis(c, 1)))), 1);
    c->untransformed *= !draw(3);
    if (c->fields == SEPARATE_FIELDS) {
        memmove(c->outer + 1, c->outer, (size_t)c->outer_axes++ * sizeof *c->outer);
        c->outer[0] = 2 + draw(3);
        c->untransformed = c->untransformed << 1 | 1;
    } else if (c->fields == INTERLEAVED_FIELDS) {
        c->outer[c->outer_axes++] = c->length;
        c->length = DRAW(int, 2, 3, 3, 8);
        c->untransformed |= 1U << c->outer_axes;
    }
    c->batched &= c->untransformed & 1 && c->fields == ONE_FIELD && c->outer[0] > 1;
    draw_kinds_and_modes(c);
    c->padded_rows = draw(2);
    int form = (int)draw(box_dimensions(c) > 1 ? 6 : 2), columns = 1 + (int)draw(rank_count);
    for (int side = 0; side < 2; side++) {
        bool spectrum = is_spectrum(c, side), usual = form >= 2 || draw(2);
        c->layout[side] = form >= 4               ? BIGFFT_PENCIL
                          : form >= 2 && spectrum ? BIGFFT_TRANSPOSED
                                                  : BIGFFT_BLOCK;
        if (!usual || !draw(8)) {
            c->shares[side] = DRAW(int, OWN_SHARES, OWN_BOXES, OWN_BOXES);
            c->layout[side] =
                c->shares[side] == OWN_BOXES || form >= 4 ? BIGFFT_BLOCK : c->layout[side];
        }
        draw_memory(c, side);
    }
    while (rank_count % columns)
        columns++;
    if (box_dimensions(c) > 1 && draw(form >= 4 ? 4 : 8) > (form >= 4 ? 0 : 6))
        memcpy(c->grid, (int[]){rank_count / columns, columns}, sizeof c->grid);
}

/* A case of up to `most` points on so many ranks. Its chunks are small beside its shares. */
static inline random_case draw_case(int64_t most, int rank_count)
{
    int64_t form = draw(15), lengths[BIGFFT_MAX_DIMENSIONS];
    random_case c = {.one_exchange = form == 4};
    c.real = !draw(3);
    c.single = !draw(3);
    c.inverse = draw(2);
    c.in_place = draw(2);
    c.length = draw_length(most);
    if (form >= 10) {
        draw_solver(&c, bf_min(most, bf_pow2(42)), rank_count);
    } else if (form < 4) {
        draw_axes(&c, form < 2 ? 1 : form == 2 ? 2 : 2 + (int)draw(6), most);
    } else if (c.one_exchange) {
        c.length = bf_round_up(c.length, 128 * bf_pow2(bf_log2(2 * rank_count + 7)));
        c.tolerance = DRAW(double, 0, 0, 1e-5, 1e-3);
    } else if (form == 5 && most >= 1 << 14) {
        /* From here on, a 1-D transform can run its middle pass beside the columns. */
        c.length = bf_max(c.length, DRAW(int, 1, 1, 3, 4) << 15);
        c.real = false;
    } else if (!draw(4)) {
        /* These give shares that are whole chunks, and cyclic layouts that save an exchange. */
        c.length = draw_length(bf_max(most / rank_count / rank_count, 1)) * rank_count * rank_count;
    }
    if (form < 10)
        draw_layouts(&c);
    int64_t share_bytes = 16 * lengths_of_case(&c, -1, lengths) / rank_count;
    if (draw(20))
        c.limits.chunk_bytes =
            bf_pow2(bf_log2(bf_clamp(share_bytes >> (3 + draw(5)), 16, 64 * BF_MIB)));
    c.limits.ring_slots = DRAW(int, 0, 0, 1, 2);
    c.limits.fragment_bytes = draw(2) ? 0 : bf_max(c.limits.chunk_bytes / rank_count / 3, 100);
    c.limits.longest_tile = DRAW(int, 0, 0, 8, 40);
    c.limits.bluestein = form < 10 && !c.outer_axes && !c.one_exchange && c.length >= 16 &&
                         c.length < bf_pow2(44) && !has_layout(&c, BIGFFT_TRANSPOSED) && !draw(6);
    c.limits.hops = DRAW(int, 0, 0, 2);
    c.limits.collective = !draw(6);
    c.limits.sweeps = DRAW(int, 0, 0, 2, 2, 3);
    c.overwrites_input = form == 5 || !draw(3);
    /* The usual 1-D case, which alone has two sweeps, or messages that are left as they arrive. */
    if (form == 5 && draw(2)) {
        c.layout[0] = c.layout[1] = BIGFFT_BLOCK;
        c.shares[0] = c.shares[1] = USUAL_SHARES;
        c.in_place = c.limits.collective = c.limits.bluestein = false;
        c.limits.hops = 0;
        c.length =
            most < 1 << 14 ? c.length : (int64_t)rank_count * rank_count * rank_count << draw(3);
        while (c.length < 1 << 15 && most >= 1 << 14)
            c.length *= 8;
    }
    if (!c.single && !draw(8))
        c.tolerance = DRAW(double, 1e-6, 1e-6, 3e-2);
    return c;
}

/* Fills `counts` with each rank's own share of a side. Many are empty, of one element or plane, or
 * just off the usual share. */
static inline void draw_shares(const random_case *c, int side, int rank_count, int64_t *counts)
{
    int64_t lengths[BIGFFT_MAX_DIMENSIONS], total = lengths_of_case(c, side, lengths);
    int64_t left = lengths[first_box_axis(c) + (box_dimensions(c) > 1 && !c->batched &&
                                                c->layout[side] == BIGFFT_TRANSPOSED)];
    int64_t unit = total / left, even = left / rank_count, first = draw(rank_count);
    for (int i = 0; i < rank_count; i++) {
        int64_t any = draw(2 * even + 2);
        int64_t count = bf_min(DRAW(int64_t, 0, 1, even, even + 1, any, any, any & ~1), left);
        count = i == rank_count - 1 ? left : count;
        counts[(first + i) % rank_count] = count * unit;
        left -= count;
    }
}

/* Fills `boxes` with a range on each axis for each rank. Each rank in turn cuts its box from that
 * of one before it, along any axis and at any place, so some boxes are empty. */
static inline void draw_boxes(const random_case *c, int side, int rank_count, bf_range *boxes)
{
    int64_t lengths[BIGFFT_MAX_DIMENSIONS], axes = c->outer_axes + 1, first = draw(rank_count);
    lengths_of_case(c, side, lengths);
    for (int a = 0; a < axes; a++)
        boxes[first * axes + a] = (bf_range){0, lengths[a]};
    for (int i = 1; i < rank_count; i++) {
        bf_range *box = boxes + (first + i) % rank_count * axes;
        bf_range *parent = boxes + (first + i / 2) % rank_count * axes;
        int64_t a = first_box_axis(c) + draw(box_dimensions(c));
        memcpy(box, parent, (size_t)axes * sizeof *box);
        parent[a].end = box[a].begin = parent[a].begin + draw(bf_length(parent[a]) + 1);
    }
}

/* Fills `ghosts` with each rank's ghost cells before and after its box on each axis. */
static inline void draw_ghosts(const random_case *c, int rank_count, bf_range *ghosts)
{
    int axes = c->outer_axes + 1;
    bool uniform = draw(2);
    for (int i = 0; i < rank_count * axes; i++) {
        int d = i % axes - first_box_axis(c);
        ghosts[i] = uniform && i >= axes ? ghosts[i - axes] : (bf_range){draw(3), draw(3)};
        if (d < 0 || d >= box_dimensions(c) || d > 2)
            ghosts[i] = (bf_range){0, 0};
    }
}

/* Gives the shape that planning takes, and returns its dimensions. */
static inline int shape_of_case(const random_case *c, int64_t *shape)
{
    int64_t lengths[BIGFFT_MAX_DIMENSIONS];
    int dimensions = box_dimensions(c) - c->batched;
    lengths_of_case(c, -1, lengths);
    memcpy(shape, lengths + first_box_axis(c) + c->batched, (size_t)dimensions * sizeof *shape);
    return dimensions;
}

static inline void set_axes_of_case(bigfft_options *options, const random_case *c)
{
    int axes[BIGFFT_MAX_DIMENSIONS], kinds[BIGFFT_MAX_DIMENSIONS], count = 0;
    int64_t modes[BIGFFT_MAX_DIMENSIONS];
    int first = first_box_axis(c) + c->batched, dimensions = shape_of_case(c, modes);
    for (int i = 0; i <= c->outer_axes; i++) {
        int a = (i + c->rotation) % (c->outer_axes + 1);
        if (c->untransformed >> a & 1)
            continue;
        kinds[count] = c->kinds[a];
        axes[count++] = a - first;
        modes[a - first] = c->modes[a] ? c->modes[a] : modes[a - first];
    }
    bigfft_set_axes(options, count, axes);
    bigfft_set_kinds(options, count, kinds);
    bigfft_set_modes(options, dimensions, modes);
}

/* All of the case but its shape and what each rank chooses for itself. */
static inline bigfft_options *options_of_case(const random_case *c)
{
    bigfft_options *options = bigfft_options_create();
    assert_non_null(options);
    set_axes_of_case(options, c);
    bigfft_set_fields(options, c->fields ? (int)(first_box_axis(c) ? c->outer[0] : c->length) : 1,
                      c->fields == INTERLEAVED_FIELDS);
    bigfft_set_padded_rows(options, c->padded_rows);
    bigfft_set_grid(options, c->grid[0], c->grid[1]);
    for (int side = 0; side < 2; side++) {
        int order[BIGFFT_MAX_DIMENSIONS];
        for (int d = 0; d < BIGFFT_MAX_DIMENSIONS; d++)
            order[d] = c->order[side][d] - 1;
        bigfft_set_memory_order(options, side, *c->order[side] ? box_dimensions(c) : 0, order);
    }
    bigfft_set_batch(options, c->batched ? c->outer[0] : 1);
    bigfft_set_direction(options, c->inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_precision(options, c->single ? BIGFFT_SINGLE : BIGFFT_DOUBLE);
    bigfft_set_real(options, c->real);
    bigfft_set_in_place(options, c->in_place);
    bigfft_set_overwrite_input(options, c->overwrites_input);
    bigfft_set_algorithm(options, c->one_exchange ? "soi" : "pipeline");
    bigfft_set_tolerance(options, c->tolerance);
    bigfft_set_plan_time(options, 0);
    for (int side = 0; side < 2; side++)
        bigfft_set_layout(options, side, c->layout[side]);
    options->limits = c->limits;
    return options;
}

/* A line for a failure's message. */
static inline const char *text_of_case(const random_case *c)
{
    static char text[512];
    int used = 0;
    for (int a = 0; a < c->outer_axes; a++)
        used += snprintf(text + used, sizeof text - (size_t)used, "%ld x ", c->outer[a]);
    snprintf(
        text + used, sizeof text - (size_t)used,
        "%ld, untransformed %#x, real %d, inverse %d, in place %d, layouts %d and %d, shares %d "
        "and %d, fields %d, padded %d, ghosts %d and %d",
        c->length, c->untransformed, c->real, c->inverse, c->in_place, c->layout[0], c->layout[1],
        c->shares[0], c->shares[1], c->fields, c->padded_rows, c->has_ghosts[0], c->has_ghosts[1]);
    return text;
}

#endif
