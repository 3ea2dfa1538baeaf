#include "sixstep/plan/split.h"

#include "core/factors.h"
#include "core/pass.h"

enum {
    ONE_PASS_BITS = 5, /* up to 2^5 points take one pass: two could not fill their lanes */
    /* Over 2^20 points take three passes, because the tiles of two would be too narrow for the
     * memory system. */
    TWO_PASS_BITS = 20,
    /* A rank has at most 2^26 elements of an A x B plane, so that a panel stays within 1 GiB. */
    PLANE_BITS = 26,
    DEVICE_OUTER_BITS = 12,
    MANY_RANKS = 32,
    LONGEST_EVEN_OUTER = 1 << 15,
};

/* ---- Powers of two ---- */

static int rank_bits(int ranks)
{
    return bf_log2(2 * (int64_t)ranks - 1);
}

static int balanced_bits(int bits)
{
    return bits <= 16 && bits % 2 == 0 ? bits / 2 : (bits + 1) / 3;
}

/* Chooses the outer factors A = B for 2^bits points. They are raised so that each rank has enough
 * rows to fill the lanes of a pass. */
static int64_t transposed_outer(int bits, int ranks)
{
    int64_t wide = bf_min(rank_bits(ranks) + bf_log2(BF_LANE_GRAIN), bf_min(13, (bits - 4) / 2));
    int64_t chosen = bf_max(bf_max(balanced_bits(bits), wide), rank_bits(ranks));
    return bf_pow2((int)bf_min(chosen, bf_min(bits, PLANE_BITS + bf_log2(ranks)) / 2));
}

/* A rank has whole rows, so among many ranks the busiest may have up to twice the mean. Twice as
 * many rows make the tiles slower, and are taken if they relieve that rank by a tenth. */
static int64_t with_even_rows(int64_t a, int bits, int ranks)
{
    int64_t more = 2 * a;
    bool possible = ranks >= MANY_RANKS && more <= LONGEST_EVEN_OUTER &&
                    2 * bf_log2(more) <= bits && 2 * bf_log2(more) <= PLANE_BITS + bf_log2(ranks);
    return possible && 10 * bf_ceil_div(more, ranks) <= 9 * 2 * bf_ceil_div(a, ranks) ? more : a;
}

/* Chooses A = B without devices. Ranks that all share one memory each take whole A x B planes,
 * which should be small compared with a rank's share. */
static int64_t outer_on_cpu(int bits, bf_split_needs needs)
{
    if (!needs.all_share)
        return with_even_rows(transposed_outer(bits, needs.ranks), bits, needs.ranks);
    return bf_pow2((int)bf_clamp((bits - rank_bits(needs.ranks) - 6) / 2, 0,
                                 bf_min(balanced_bits(bits), PLANE_BITS / 2)));
}

/* Chooses A = B with devices. A large A makes the rows of M B points short, which leaves the host
 * little to add to a device's DFTs. But the columns of A points must fit the cache, and the A x B
 * planes must stay small. */
static int64_t outer_with_devices(int bits, bf_split_needs needs)
{
    int of_ranks = rank_bits(needs.ranks);
    int64_t wanted = bf_min(DEVICE_OUTER_BITS, (bits - 6 - (needs.all_share ? of_ranks : 0)) / 2);
    return bf_min(bf_min(bf_pow2((int)bf_max(wanted, of_ranks)), outer_on_cpu(bits, needs)),
                  bf_min(bf_pow2(bits / 2), bf_pow2(bits) / needs.device_length));
}

static bf_split with_outer(int64_t points, int64_t a, int64_t b)
{
    return (bf_split){a, points / a / b, b};
}

/* ---- Other lengths: a search for the cheapest split, in units of 1/128 of a pass ---- */

typedef struct {
    int64_t points;
    int ranks;
    int64_t unequal_cost; /* the penalty on a split whose B differs from A */
    int64_t multiple;     /* if set, only splits in which A = B is a multiple of this are allowed */
    int64_t a, cost_of_a, least;
    bf_split best;
} search;

/* Estimates the cost of a pass of DFTs of this length. Tiles slow down beyond 2^9 points, and
 * FFTW's tiles for non-smooth lengths are slower than ours. */
static int64_t pass_cost(int64_t length)
{
    int64_t thirds = bf_log2(length * length * length), over = bf_max(thirds - 27, 0);
    return (length > 1) * 128 + thirds * thirds / 32 + over * (over + 12) +
           (bf_is_smooth(length) ? 0 : 8 * thirds);
}

/* Estimates the cost of the factor A or B. Each is also the number of lanes in another pass, and so
 * should fill whole vectors and cache lines. */
static int64_t outer_cost(int64_t lanes)
{
    int64_t padded = bf_round_up(lanes, 8);
    return pass_cost(lanes) + 256 * (padded - lanes) / padded + (lanes % 4 ? 24 : 0) +
           (lanes % 8 ? 8 : 0) + bf_max(64 - lanes, 0);
}

static void try_inner(void *context, int64_t b)
{
    search *self = context;
    bf_split split = with_outer(self->points, self->a, b);
    if (split.m > BF_LARGEST_FACTOR || (self->multiple && (b != split.a || b % self->multiple)))
        return;
    int64_t cost = self->cost_of_a + pass_cost(split.m) + outer_cost(b) +
                   (b == split.a ? 0 : self->unequal_cost);
    if (cost < self->least) {
        self->least = cost;
        self->best = split;
    }
}

static void try_outer(void *context, int64_t a)
{
    search *self = context;
    self->a = a;
    self->cost_of_a = outer_cost(a) + 384 * (bf_round_up(a, self->ranks) - a) / a;
    if (self->cost_of_a < self->least &&
        self->points / a <= (int64_t)BF_LARGEST_FACTOR * BF_LARGEST_FACTOR)
        bf_each_divisor(self->points / a, BF_LARGEST_FACTOR, try_inner, self);
}

static bf_split cheapest(int64_t points, int ranks, int64_t unequal_cost, int64_t multiple)
{
    search self = {points, ranks, unequal_cost, multiple, .least = INT64_MAX};
    bf_each_divisor(points, BF_LARGEST_FACTOR, try_outer, &self);
    return self.best;
}

/* ---- Any length ---- */

bf_split bf_self_sorting_split(int64_t points)
{
    if (!bf_is_pow2(points))
        return cheapest(points, 1, 0, 0);
    int bits = bf_log2(points);
    int a_bits = bits <= ONE_PASS_BITS ? bits : bits <= TWO_PASS_BITS ? bits / 2 : (bits + 2) / 3;
    return with_outer(points, bf_pow2(a_bits),
                      bf_pow2(bits <= TWO_PASS_BITS ? bits - a_bits : bits / 3));
}

bool bf_has_split(int64_t points)
{
    return bf_self_sorting_split(points).a;
}

bf_split bf_transposed_split(int64_t points, int ranks)
{
    if (!bf_is_pow2(points))
        return cheapest(points, ranks, 0, 0);
    int64_t a = transposed_outer(bf_log2(points), ranks);
    return with_outer(points, a, a);
}

bf_split bf_row_split(int64_t points, bf_split_needs needs)
{
    int bits = bf_log2(points);
    if (bf_is_pow2(points)) {
        int64_t a = (needs.device_length ? outer_with_devices : outer_on_cpu)(bits, needs);
        return with_outer(points, a, a);
    }
    if (needs.device_length) {
        int64_t a = bf_largest_divisor(points / needs.device_length,
                                       bf_pow2((int)bf_min(DEVICE_OUTER_BITS, bits / 2)));
        return with_outer(points, a, bf_root_divisor(points / a));
    }
    bf_split by_digit =
        needs.cyclic ? cheapest(points, needs.ranks, 0, needs.ranks) : (bf_split){0};
    return by_digit.a ? by_digit : cheapest(points, needs.ranks, 256, 0);
}

/* ---- For devices that take subsequences ---- */

static bf_split if_tiles_take(bf_split split, int64_t longest_columns)
{
    bool suits = split.a <= longest_columns && split.m <= LONGEST_EVEN_OUTER && split.b > 1;
    return suits ? split : (bf_split){0};
}

/* The host's columns take all that the device leaves, if they fit a tile. Otherwise they share it
 * with a middle pass, and are at least as many as the ranks, which have whole rows. */
bf_split bf_fixed_length_split(int64_t points, int ranks, int64_t rows, int64_t length)
{
    int64_t rest = points / length, tile = bf_pow2(DEVICE_OUTER_BITS);
    if (!rows && rest <= bf_max(tile, ranks)) {
        rows = rest;
    } else if (!rows) {
        int64_t for_ranks = bf_max(bf_min((int64_t)BF_LANE_GRAIN * ranks, 2 * tile), ranks);
        rows = bf_largest_divisor(rest, bf_max(rest / bf_root_divisor(rest), for_ranks));
    }
    return if_tiles_take(with_outer(points, rows, length), BF_LARGEST_FACTOR);
}

/* A block has a vector of DFTs in either pass. A is near the cube root of N, so that the CPU's
 * share takes its usual three passes. It is more if the ranks need more rows, or if the device
 * would need a third pass for B. */
bf_split bf_round_trip_split(int64_t points, int ranks, int64_t rows, int64_t block_elements)
{
    enum { TWO_DEVICE_PASSES = 1 << 18 };
    int64_t longest = bf_max(block_elements / (BF_LANE_GRAIN / 2), 1);
    if (!bf_is_smooth(points))
        return (bf_split){0};
    if (!rows) {
        int64_t wanted = bf_max(bf_max(llround(cbrt((double)points)), points / TWO_DEVICE_PASSES),
                                (int64_t)BF_LANE_GRAIN * ranks);
        int64_t row = bf_max(points / wanted, points / bf_root_divisor(points));
        rows = points / bf_largest_divisor(points, bf_min(row, longest));
    }
    return if_tiles_take(with_outer(points, rows, bf_largest_divisor(points / rows, longest)),
                         longest);
}

/* The length is at least 2 N - 1, and is a power of two times 1, 3, 5, 7 or 9. */
int64_t bf_convolution_length(int64_t points)
{
    static const int eighths[] = {8, 9, 10, 12, 14, 16};
    int64_t eighth = bf_pow2(bf_log2(2 * points - 1) - 3);
    const int *factor = eighths;
    while (*factor * eighth < 2 * points - 1)
        factor++;
    return *factor * eighth;
}
