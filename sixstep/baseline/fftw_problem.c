#include "sixstep/baseline/fftw_problem.h"

#include "core/factors.h"

/* FFTW-MPI transforms the leading axes. The axes after them count its interleaved transforms. */
static bf_status take_axes(const bf_shape *shape, bf_fftw_transform *transform)
{
    for (int a = 0; a < shape->axes; a++) {
        if (shape->modes[a])
            return bf_fail(BF_UNSUPPORTED, "FFTW-MPI keeps all modes, and cannot truncate a "
                                           "spectrum; use bigfft's own algorithm, auto");
        if (shape->kind[a] == BF_NO_TRANSFORM)
            continue;
        if (a > transform->axes)
            return bf_fail(BF_UNSUPPORTED,
                           "FFTW-MPI takes no batch, field or other untransformed axis before a "
                           "transformed one; use bigfft's own algorithm, auto");
        transform->length[a] = shape->length[a];
        transform->kind[a] = shape->kind[a];
        transform->axes++;
    }
    transform->howmany = bf_transform_count(shape);
    return BF_OK;
}

static bf_status check_kinds(const bf_shape *shape, const bf_fftw_transform *transform, int ranks)
{
    for (int a = 0; a < transform->axes; a++)
        if (bf_is_real_to_real(transform->kind[a]) && !shape->stays_real)
            return bf_fail(BF_UNSUPPORTED,
                           "FFTW-MPI has real-to-real transforms only for real data without a DFT "
                           "axis; use bigfft's own algorithm, auto");
    int halved = bf_real_axis(shape);
    if (transform->axes == 1 &&
        (halved == 0 || (shape->stays_real && bf_fftw_splits_axis(transform, ranks))))
        return bf_fail(
            BF_UNSUPPORTED,
            "FFTW-MPI has no 1-D transform of real data; use bigfft's own algorithm, auto");
    if (halved >= 0 && halved != transform->axes - 1)
        return bf_fail(BF_UNSUPPORTED, "in a real transform, FFTW-MPI halves only the last "
                                       "transformed axis; use bigfft's own algorithm, auto");
    return BF_OK;
}

static bf_status check_lengths(const bf_fftw_transform *transform)
{
    if (transform->axes == 1 && bf_root_divisor(transform->length[0]) == 1)
        return bf_fail(
            BF_UNSUPPORTED,
            "FFTW-MPI needs a composite length, not a prime; use bigfft's own algorithm, auto");
    /* FFTW-MPI drops an axis of length 1, and may then divide another among the ranks. */
    for (int a = 0; a < transform->axes; a++)
        if (transform->length[a] == 1)
            return bf_fail(BF_UNSUPPORTED, "FFTW-MPI needs two rows and two columns, and no axis "
                                           "of length 1; use bigfft's own algorithm, auto");
    return BF_OK;
}

/* Real samples in padded rows are distributed in boxes. */
static bool is_row_major_slabs(const bf_distribution *distribution)
{
    bool row_major = true;
    for (int a = 0; a < distribution->axes; a++)
        row_major &= distribution->order[a] == a;
    return row_major && bf_is_plain_slabs(distribution);
}

static bf_status take_layout(const bf_problem *problem, bf_side side, bf_fftw_transform *transform)
{
    const bf_layout *layout = &problem->layout[side];
    const bf_distribution *distribution = &layout->distribution;
    if (distribution->kind != BF_CONTIGUOUS && !is_row_major_slabs(distribution))
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI has only its own slabs, without ghost cells or "
                                       "another memory order; use bigfft's own algorithm, auto");
    if (layout->transposed && transform->axes == 1)
        return bf_fail(BF_UNSUPPORTED, "the baseline fftw has only its own block layout for one "
                                       "transformed axis");
    int halved = bf_real_axis(&problem->shape);
    if (halved >= 0 && bf_has_real_elements(problem, side) && !distribution->padding[halved])
        return bf_fail(BF_UNSUPPORTED,
                       "FFTW-MPI needs padded rows for real data; call bigfft_set_padded_rows");
    transform->transposed[side] = layout->transposed;
    return BF_OK;
}

bf_status bf_fftw_describe(const bf_problem *problem, int ranks, bf_fftw_transform *transform)
{
    *transform = (bf_fftw_transform){.inverse = problem->inverse};
    bf_status status;
    if ((status = take_axes(&problem->shape, transform)) ||
        (status = check_kinds(&problem->shape, transform, ranks)) ||
        (status = check_lengths(transform)) ||
        (status = take_layout(problem, BF_SOURCE, transform)))
        return status;
    return take_layout(problem, BF_TARGET, transform);
}
