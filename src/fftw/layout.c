#include "src/fftw/layout.h"

#include "core/arith.h"

static int ranks_of(const bf_mpi_problem *problem)
{
    int ranks;
    MPI_Comm_size(problem->comm, &ranks);
    return ranks;
}

/* Gives the part this rank's block of an axis. Blocks follow one another in rank order. */
static void take_block(bf_mpi_part *part, int axis, int64_t block, const bf_mpi_problem *problem)
{
    int rank;
    MPI_Comm_rank(problem->comm, &rank);
    int64_t length = part->count[axis];
    block = block ? bf_min(block, length) : bf_ceil_div(length, ranks_of(problem));
    part->divided = axis;
    part->start[axis] = bf_min(rank * block, length);
    part->count[axis] = bf_min(block, length - part->start[axis]);
}

static bool blocks_hold_first_axis(const bf_mpi_problem *problem)
{
    return bf_min(problem->block[BIGFFT_INPUT], problem->block[BIGFFT_OUTPUT]) >= problem->n[0];
}

bool bf_contradicts_local_size(const bf_mpi_problem *problem)
{
    bool is_one_line = problem->planner == BF_C2C && problem->dimensions > 1 && problem->n[0] > 1;
    for (int d = 1; d < problem->dimensions; d++)
        is_one_line &= problem->n[d] == 1;
    return is_one_line && problem->howmany < ranks_of(problem) && !blocks_hold_first_axis(problem);
}

/* FFTW has three ways to do 1-D transforms. If there is one for each rank, it keeps to the block
 * sizes. Otherwise rank 0 does them alone, or they are divided by the factors of their length.
 * Local sizes do not depend on the precision. */
static void divide_one_axis(const bf_mpi_problem *problem, bf_mpi_part part[2])
{
    bool natural = !bf_has_scrambled_side(problem);
    ptrdiff_t start[2], count[2];
    if (natural && problem->howmany >= ranks_of(problem)) {
        for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
            fftw_mpi_local_size_many(1, problem->n, problem->howmany, problem->block[side],
                                     problem->comm, &count[side], &start[side]);
    } else if (natural && (problem->planner == BF_R2R || blocks_hold_first_axis(problem))) {
        for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
            take_block(&part[side], 0, problem->n[0], problem);
        return;
    } else {
        fftw_mpi_local_size_many_1d(problem->n[0], problem->howmany, problem->comm, problem->sign,
                                    problem->flags, &count[BIGFFT_INPUT], &start[BIGFFT_INPUT],
                                    &count[BIGFFT_OUTPUT], &start[BIGFFT_OUTPUT]);
    }
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        part[side].start[0] = start[side];
        part[side].count[0] = count[side];
    }
}

/* The transposed flag of a transform divides axis 1 and makes it the slowest. A transpose always
 * divides axis 1 of its output, and its flags change only the order in memory. */
static void divide_array(const bf_mpi_problem *problem, int side, bf_mpi_part *part)
{
    bool flagged = bf_is_transposed(problem, side);
    bool of_transpose = problem->planner == BF_TRANSPOSE;
    take_block(part, of_transpose ? side == BIGFFT_OUTPUT : flagged, problem->block[side], problem);
    part->exchanged = of_transpose && side == BIGFFT_OUTPUT ? !flagged : flagged;
}

/* FFTW drops the axes of one point from a complex transform, so that the transposed flags exchange
 * the first two of the others. If the divided axis is dropped, rank 0 has the whole array. */
static void drop_axis(bf_mpi_layout *layout, int axis)
{
    layout->dimensions--;
    for (int d = axis; d < layout->dimensions; d++)
        layout->shape[d] = layout->shape[d + 1];
    for (bf_mpi_part *part = layout->part; part < layout->part + 2; part++) {
        bool empty = !part->count[axis];
        for (int d = axis; d < layout->dimensions; d++) {
            part->start[d] = part->start[d + 1];
            part->count[d] = part->count[d + 1];
        }
        if (part->divided == axis)
            part->divided = part->exchanged && layout->dimensions > 1;
        else
            part->divided -= part->divided > axis;
        if (empty)
            part->count[part->divided] = 0;
    }
}

static int64_t volume(const bf_mpi_part *part, int dimensions)
{
    int64_t elements = 1;
    for (int d = 0; d < dimensions; d++)
        elements *= part->count[d];
    return elements;
}

bf_mpi_layout bf_find_mpi_layout(const bf_mpi_problem *problem)
{
    bf_mpi_layout layout = {.dimensions = problem->dimensions};
    bool halved = problem->planner == BF_R2C || problem->planner == BF_C2R;
    int last = problem->dimensions - 1;
    for (int d = 0; d <= last; d++) {
        layout.shape[d] = problem->n[d];
        for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
            layout.part[side].count[d] =
                halved && d == last ? problem->n[d] / 2 + 1 : problem->n[d];
    }
    if (problem->dimensions == 1)
        divide_one_axis(problem, layout.part);
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        bf_mpi_part *part = &layout.part[side];
        if (problem->dimensions > 1)
            divide_array(problem, side, part);
        part->reals = volume(part, layout.dimensions) * problem->howmany *
                      (halved || problem->planner == BF_C2C ? 2 : 1);
    }
    /* A row of real samples takes the room of its bins. */
    if (halved)
        layout.part[problem->planner == BF_C2R].count[last] = problem->n[last];
    for (int d = last; d >= 0 && problem->planner == BF_C2C; d--)
        if (layout.shape[d] == 1 && layout.dimensions > 1)
            drop_axis(&layout, d);
    return layout;
}

/* A part that is divided along its slowest axis is a share of the block or the transposed layout,
 * of which only one side may have the second. Any other part is a box. */
void bf_set_mpi_layout(bigfft_options *options, const bf_mpi_problem *problem,
                       const bf_mpi_layout *layout)
{
    static const int exchanged_order[BIGFFT_MAX_DIMENSIONS] = {1, 0, 2, 3, 4, 5, 6, 7};
    bool may_transpose = true;
    bigfft_set_fields(options, (int)problem->howmany, 1);
    bigfft_set_padded_rows(options, 1);
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        const bf_mpi_part *part = &layout->part[side];
        if (part->divided == part->exchanged && (may_transpose || !part->exchanged)) {
            bigfft_set_share(options, side, volume(part, layout->dimensions) * problem->howmany);
            if (part->exchanged || bf_is_scrambled(problem, side)) {
                bigfft_set_layout(options, side, BIGFFT_TRANSPOSED);
                may_transpose = false;
            }
        } else {
            bigfft_set_box(options, side, layout->dimensions, part->start, part->count);
            if (part->exchanged)
                bigfft_set_memory_order(options, side, layout->dimensions, exchanged_order);
        }
    }
}
