/* Prints digests of where elements lie: a line for each problem, and a column for each arrangement.
 *
 *   mpirun -n P positions    from real plans, each of which also transforms data at those positions
 *   positions predicted      from predicted plans, each digest over many rank counts */
#include "common.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    int layout[2]; /* of the time domain and of the spectrum */
    bool own_shares;
} arrangement;

/* Predictions take the first four, which have every layout in each domain. */
enum { PREDICTED_ARRANGEMENTS = 4 };
static const arrangement arrangements[] = {
    {"block/block", {BIGFFT_BLOCK, BIGFFT_BLOCK}, false},
    {"block/transposed", {BIGFFT_BLOCK, BIGFFT_TRANSPOSED}, false},
    {"transposed/block", {BIGFFT_TRANSPOSED, BIGFFT_BLOCK}, false},
    {"cyclic/cyclic", {BIGFFT_CYCLIC, BIGFFT_CYCLIC}, false},
    {"cyclic/transposed", {BIGFFT_CYCLIC, BIGFFT_TRANSPOSED}, false},
    {"own/own", {BIGFFT_BLOCK, BIGFFT_BLOCK}, true},
    {"own/own-transposed", {BIGFFT_BLOCK, BIGFFT_TRANSPOSED}, true},
    {"own/cyclic", {BIGFFT_BLOCK, BIGFFT_CYCLIC}, true},
};

static bool exists(problem p, const arrangement *a)
{
    bool cyclic = a->layout[TIME] == BIGFFT_CYCLIC || a->layout[SPECTRUM] == BIGFFT_CYCLIC;
    return !(cyclic && p.rows > 1) && !(p.real && a->layout[TIME] == BIGFFT_TRANSPOSED);
}

static bigfft_options *arranged(transform t, const arrangement *a)
{
    bigfft_options *options = options_for(t);
    bigfft_set_layout(options, side_of(TIME, t.direction), a->layout[TIME]);
    bigfft_set_layout(options, side_of(SPECTRUM, t.direction), a->layout[SPECTRUM]);
    return options;
}

/* A digest is a sum of these, so ranks can add theirs up in any order. */
static uint64_t hash_of_place(enum domain domain, int64_t index, int holder, int64_t local)
{
    return mix(mix(mix(2 * (uint64_t)index + domain) + (uint64_t)holder) + (uint64_t)local);
}

/* ---- Real plans ---- */

/* Shares grow with the rank, and of three ranks or more the second is empty. */
static int64_t own_border(int64_t units, int64_t holder)
{
    int64_t step = holder == 2 && ranks > 2 ? 1 : holder;
    return units * step * step / ((int64_t)ranks * ranks);
}

static void set_own_shares(bigfft_options *options, problem p, const arrangement *a, int direction)
{
    for (enum domain domain = TIME; domain <= SPECTRUM; domain++) {
        int64_t length = row_length(p, domain);
        bool by_columns = p.planar && a->layout[domain] == BIGFFT_TRANSPOSED;
        int64_t unit = by_columns ? p.rows : p.rows > 1 ? length : 1;
        int64_t units = p.rows * length / unit;
        if (a->layout[domain] != BIGFFT_CYCLIC)
            bigfft_set_share(options, side_of(domain, direction),
                             unit * (own_border(units, rank + 1) - own_border(units, rank)));
    }
}

/* Covers every element of this rank. The three ways to ask for a position must agree. */
static uint64_t digest_of_share(const bigfft_plan *plan, enum domain domain, int side)
{
    uint64_t digest = 0;
    int64_t count = bigfft_local_count(plan, side), local = 0;
    while (local < count) {
        int64_t step, found, run = bigfft_index_run(plan, side, local, &step);
        CHECK(run >= 1 && run <= count - local);
        for (int64_t index = bigfft_global_index(plan, side, local); run--; index += step) {
            CHECK(bigfft_global_index(plan, side, local) == index);
            CHECK(bigfft_locate(plan, side, index, &found) == rank && found == local);
            digest += hash_of_place(domain, index, rank, local++);
        }
    }
    return digest;
}

/* Positions do not depend on direction, precision or working in place, so each case draws those. */
static transform transform_of(problem p, const arrangement *a, int case_ranks)
{
    uint64_t draw = mix(mix((uint64_t)(p.points + p.real)) + (uint64_t)(a - arrangements) +
                        (uint64_t)case_ranks * COUNT(arrangements));
    return (transform){draw >> 63 ? BIGFFT_FORWARD : BIGFFT_INVERSE, draw >> 62 & 1, draw >> 61 & 1,
                       1};
}

static uint64_t real_digest(problem p, const arrangement *a, const oracle *exact)
{
    transform t = transform_of(p, a, ranks);
    bigfft_options *options = arranged(t, a);
    if (a->own_shares)
        set_own_shares(options, p, a, t.direction);
    bigfft_set_threads(options, 1);
    bigfft_plan *plan = plan_for(p, options, NULL);
    uint64_t digest = digest_of_share(plan, TIME, side_of(TIME, t.direction)) +
                      digest_of_share(plan, SPECTRUM, side_of(SPECTRUM, t.direction));
    check_transform(plan, t, exact);
    bigfft_plan_destroy(plan);
    MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return digest;
}

/* ---- Predicted plans ---- */

/* Covers every element of a short array; of a long one, the two last and a scattered sample. */
static uint64_t digest_of_array(const bigfft_plan *plan, enum domain domain, int side,
                                int64_t total)
{
    enum { SAMPLES = 256 };
    int64_t first_share = bigfft_local_count(plan, side);
    uint64_t digest = mix((uint64_t)first_share);
    for (int64_t i = 0; i < total && i < SAMPLES; i++) {
        bool scattered = total > SAMPLES && i > 1;
        int64_t index = scattered ? (int64_t)(mix((uint64_t)i) % (uint64_t)total) : total - 1 - i;
        int64_t local;
        int holder = bigfft_locate(plan, side, index, &local);
        digest += hash_of_place(domain, index, holder, local);
        if (index < first_share)
            digest += hash_of_place(domain, bigfft_global_index(plan, side, index), 0, index);
    }
    return digest;
}

/* A prediction's cost grows with its ranks. So the largest counts are left to the transposed
 * spectrum of a complex series, whose very order depends on the count. */
static int most_ranks(problem p, const arrangement *a)
{
    if (p.real || p.rows > 1 || a->layout[SPECTRUM] != BIGFFT_TRANSPOSED)
        return 256;
    return p.points < INT64_C(1) << 32 ? 4096 : 65536;
}

static uint64_t predicted_digest(problem p, const arrangement *a)
{
    static const int rank_counts[] = {1,  2,  3,   4,   6,   7,    8,    16,   17,    32,
                                      48, 64, 100, 256, 512, 1024, 3000, 4096, 16384, 65536};
    uint64_t digest = 0;
    for (int i = 0; i < COUNT(rank_counts) && rank_counts[i] <= most_ranks(p, a); i++) {
        bigfft_machine machine = machine_of(rank_counts[i]);
        transform t = transform_of(p, a, machine.ranks);
        bigfft_plan *plan = plan_for(p, arranged(t, a), &machine);
        for (enum domain domain = TIME; domain <= SPECTRUM; domain++)
            digest = mix(digest) + digest_of_array(plan, domain, side_of(domain, t.direction),
                                                   p.rows * row_length(p, domain));
        bigfft_plan_destroy(plan);
    }
    return digest;
}

/* ---- The table ---- */

static void print_line(problem p, bool predicted)
{
    char name[64];
    snprintf(name, sizeof name, "%s %s %" PRId64 "x%" PRId64, p.real ? "real" : "complex",
             p.planar ? "2-D" : "1-D", p.rows, p.points);
    oracle exact = predicted ? (oracle){0} : oracle_of(p);
    if (rank == 0)
        printf("%s:", name);
    for (int i = 0; i < (predicted ? PREDICTED_ARRANGEMENTS : COUNT(arrangements)); i++) {
        const arrangement *a = &arrangements[i];
        if (!exists(p, a))
            continue;
        snprintf(current_case, sizeof current_case, "%s, %s", name, a->name);
        uint64_t digest = predicted ? predicted_digest(p, a) : real_digest(p, a, &exact);
        if (rank == 0)
            printf(" %s=%08" PRIx64, a->name, digest >> 32);
    }
    if (rank == 0)
        putchar('\n');
    oracle_release(&exact);
}

static void print_complex_and_real(int64_t rows, int64_t points, bool planar, bool predicted)
{
    print_line((problem){rows, points, planar, false}, predicted);
    print_line((problem){rows, points, planar, true}, predicted);
}

static void print_real_plans(void)
{
    static const int64_t lengths[] = {1, 2, 7, 64, 1009, 2048, 3600, 4620, 16384};
    static const int64_t grids[][2] = {{2, 3}, {18, 60}, {37, 15}};
    for (int i = 0; i < COUNT(lengths); i++)
        print_complex_and_real(1, lengths[i], false, false);
    for (int i = 0; i < 2 * COUNT(grids); i++)
        print_complex_and_real(grids[i / 2][0], grids[i / 2][1], i % 2, false);
}

static void print_predicted_plans(void)
{
    /* Smooth lengths, lengths with large prime factors, and primes that need a convolution. */
    static const int64_t lengths[] = {
        3,          6,           15,          100,           243,          1001,
        30030,      65537,       131101,      196608,        262202,       1000000,
        1000003,    14348907,    100000000,   223092870,     2147483647,   3221225472,
        8858370048, 10000000000, 17179344896, 1000000000000, 5497558138880};
    static const int64_t grids[][2] = {
        {2, 2},       {5, 1},       {3, 1000},    {480, 640},    {1001, 777},
        {4096, 4096}, {100000, 12}, {7, 1 << 30}, {65537, 4098}, {1 << 20, 1 << 20}};
    for (int bits = 0; bits <= BIGFFT_MAX_LOG2N; bits++)
        print_complex_and_real(1, INT64_C(1) << bits, false, true);
    for (int i = 0; i < COUNT(lengths); i++)
        print_complex_and_real(1, lengths[i], false, true);
    for (int i = 0; i < 2 * COUNT(grids); i++)
        print_complex_and_real(grids[i / 2][0], grids[i / 2][1], i % 2, true);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "predicted") == 0) {
        print_predicted_plans();
        return 0;
    }
    start_mpi();
    print_real_plans();
    return MPI_Finalize();
}
