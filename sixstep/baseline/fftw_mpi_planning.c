#include "sixstep/baseline/fftw_mpi_planning.h"

#include "core/factors.h"
#include "sixstep/baseline/fftw_problem.h"

#include <math.h>
#include <string.h>

/* Unlike FFTW's serial c2r transforms, the distributed ones can keep their input. */
static unsigned input_flag(const bf_problem *problem)
{
    return problem->overwrite_input ? FFTW_DESTROY_INPUT : FFTW_PRESERVE_INPUT;
}

static void *plan_distributed(const bf_fftw_planning *planning, const void *transform,
                              unsigned flags)
{
    return planning->fftw->plan_distributed(
        transform, planning->arrays[BF_SOURCE], planning->arrays[BF_TARGET],
        planning->resources->team.comm, flags | input_flag(planning->problem));
}

/* A batch of transforms within one rank's arrays, one after another. */
typedef struct {
    bf_fftw_transform transform;
    int64_t count;
    void *from, *to;
} local_batch;

static void *plan_local(const bf_fftw_planning *planning, const void *context, unsigned flags)
{
    const local_batch *batch = context;
    return planning->fftw->plan_local(&batch->transform, batch->count, batch->from, batch->to,
                                      flags | input_flag(planning->problem));
}

static void measure_batch(bf_fftw_planning *planning, local_batch batch)
{
    planning->fftw->destroy_plan(bf_fftw_plan(planning, plan_local, &batch));
}

/* How many of `total` rows or columns FFTW-MPI gives to this rank. */
static int64_t own_part(const bf_team *team, int64_t total)
{
    bf_distribution shares = bf_equal_shares(total, team->ranks);
    return bf_length(bf_array_range(&shares, team->rank));
}

/* FFTW-MPI views the data as a matrix, and each rank transforms some of its rows and, after a
 * transpose, some of its columns. This measures those transforms as serial plans, in the time that
 * is left. That shows how slow measuring is, and FFTW-MPI's own measurement reuses the results. */
static void measure_local_steps(bf_fftw_planning *planning, const bf_fftw_transform *whole,
                                int64_t input_reals)
{
    const bf_team *team = &planning->resources->team;
    /* Wisdom serves only if the arrays are as in FFTW-MPI's own step: the same one, or two. */
    void *input = planning->arrays[BF_SOURCE], *output = planning->arrays[BF_TARGET];
    void *spare = planning->problem->overwrite_input ? input : output;
    bool is_c2r = whole->inverse && bf_fftw_last_kind(whole) == BF_REAL_DFT;

    /* The axis along which the input is divided counts the rows; in a c2r transform, which starts
     * with the columns, that of the output does. */
    int outer = whole->transposed[BF_SOURCE] && !is_c2r;
    bf_fftw_transform column = {.axes = 1,
                                .length = {whole->length[outer]},
                                .kind = {whole->kind[outer]},
                                .howmany = 1,
                                .inverse = whole->inverse};
    bf_fftw_transform row = {.howmany = whole->howmany, .inverse = whole->inverse};
    int64_t width = whole->howmany;
    for (int a = 0; a < whole->axes; a++) {
        if (a != outer) {
            row.length[row.axes] = whole->length[a];
            row.kind[row.axes++] = whole->kind[a];
            width *= bf_fftw_bins(whole, a);
        }
    }
    if (bf_fftw_splits_axis(whole, team->ranks)) {
        /* A single axis has a row for each rank if it can, and is otherwise as nearly square as its
         * factors allow. */
        int64_t points = whole->length[0], ranks = team->ranks;
        row = column;
        column.length[0] =
            points % ranks == 0 && points / ranks >= ranks ? ranks : bf_root_divisor(points);
        width = row.length[0] = points / column.length[0];
        measure_batch(planning, (local_batch){row, input_reals > 0, output, spare});
    } else if (row.axes) {
        measure_batch(planning, (local_batch){row, own_part(team, column.length[0]),
                                              is_c2r ? output : input, is_c2r ? output : spare});
    }
    local_batch columns = {column, own_part(team, width), output, spare};
    if (whole->transposed[BF_SOURCE] || whole->transposed[BF_TARGET]) {
        /* The columns stay in the transposed layout, where the further axes interleave them. */
        column.howmany = whole->howmany;
        for (int a = 2; a < whole->axes; a++)
            column.howmany *= bf_fftw_bins(whole, a);
        columns = (local_batch){column, own_part(team, bf_fftw_bins(&row, 0)),
                                is_c2r ? input : output, is_c2r ? spare : output};
    }
    measure_batch(planning, columns);
}

/* Whether FFTW-MPI's own measurement can be expected to end in the time that is left. It tries
 * other arrangements of the local transforms, which takes about as long as the first did, and other
 * transposes, which takes as long as many transforms. The forecast is set low, so that a
 * measurement that would fit is seldom given up: real ones took 0.8 to 3.5 times as long. */
static bool has_time_to_measure(const bf_fftw_planning *planning, const bf_fftw_transform *whole,
                                int64_t input_reals, void *estimate)
{
    enum { TRANSFORMS = 50, TRIALS = 3 };
    void *input = planning->arrays[BF_SOURCE], *output = planning->arrays[BF_TARGET];
    int64_t real_bytes = bf_element_bytes(planning->problem->precision) / 2;
    memset(input, 0, (size_t)(input_reals * real_bytes));
    double left = bf_fftw_seconds_left(planning);
    double local_seconds = planning->resources->plan_seconds - left;
    /* One trial can be slow by chance, as when it is the first to use a connection. */
    for (int trial = 0; trial < TRIALS && local_seconds / 2 < left; trial++) {
        double before = left;
        planning->fftw->execute_distributed(whole, estimate, input, output);
        left = bf_fftw_seconds_left(planning);
        if (local_seconds / 2 + TRANSFORMS * (before - left) < left)
            return true;
    }
    return false;
}

/* Plans on several ranks in about the time that is left, without giving FFTW-MPI a time limit,
 * under which it can hang. FFTW 3.3 reads its clock with an MPI_Allreduce, but each rank decides
 * alone whether to read it, from two flags that its own serial plans change (need_timeout_check and
 * timed_out in kernel/planner.c). The flags differ if a rank has no data, or runs out of time
 * before another. So the limit applies to the serial plans only, and the distributed measurement,
 * which nothing can stop, starts only if it is expected to fit. */
static void *plan_in_time(bf_fftw_planning *planning, const bf_fftw_transform *whole,
                          int64_t input_reals)
{
    void *plan = plan_distributed(planning, whole, FFTW_MEASURE | FFTW_WISDOM_ONLY);
    if (plan)
        return plan;
    measure_local_steps(planning, whole, input_reals);
    plan = plan_distributed(planning, whole, FFTW_ESTIMATE);
    if (!plan || bf_fftw_was_cut_short(planning) ||
        !has_time_to_measure(planning, whole, input_reals, plan)) {
        planning->cut_short = true;
        return plan;
    }
    planning->fftw->destroy_plan(plan);
    return plan_distributed(planning, whole, FFTW_MEASURE);
}

void *bf_fftw_mpi_plan(bf_fftw_planning *planning, const bf_fftw_transform *whole,
                       int64_t input_reals)
{
    const bf_resources *resources = planning->resources;
    /* Ranks whose FFTWs have different algorithms cannot reuse the measurement of a distributed
     * step, so nothing predicts how long they would take. They measure only without a time limit.
     */
    bool has_limit = !isinf(resources->plan_seconds);
    if (!planning->same_solvers && has_limit)
        planning->flags = FFTW_ESTIMATE;
    if (resources->team.ranks > 1 && planning->flags == FFTW_MEASURE && has_limit)
        return plan_in_time(planning, whole, input_reals);
    return bf_fftw_plan(planning, plan_distributed, whole);
}
