/* The classic six-step baseline. With N = N1 N2, n = n1 N2 + n2 and k = k1 + k2 N1: transpose,
 * DFTs over n1, multiply by w_N^(k1 n2), transpose, DFTs over n2, transpose. FFTW computes the
 * DFTs, and the data alternates between the output and one work array. */
#include "core/factors.h"
#include "core/pages.h"
#include "mpi/agree.h"
#include "sixstep/baseline/classic_transpose.h"
#include "sixstep/baseline/fftw_planning.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum { TWIDDLE_RUN = 64 };

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    bf_matrix input, middle, output; /* an N1 x N2 matrix, and two of N2 x N1 */
    fftw_plan dfts[2];
    bf_roots roots;
    void *work;
    int *counts;
} classic;

static int64_t own_columns(const classic *self, const bf_matrix *matrix)
{
    return bf_length(bf_columns_of(matrix, self->resources->team.rank));
}

static bf_status check_problem(const bf_problem *problem)
{
    if (bf_is_real(&problem->shape) || problem->precision != BF_DOUBLE)
        return bf_fail(BF_UNSUPPORTED, "the baseline sixstep takes complex doubles only, in 1-D; "
                                       "use bigfft's own algorithm, auto");
    if (problem->shape.axes > 1)
        return bf_fail(
            BF_UNSUPPORTED,
            "the baseline sixstep is for one 1-D transform; use bigfft's own algorithm, auto");
    if (!bf_is_plain_dft(&problem->shape))
        return bf_fail(
            BF_UNSUPPORTED,
            "the baseline sixstep computes only a DFT with all its modes: no cosine or sine "
            "transform, and no truncated spectrum; use bigfft's own algorithm, auto");
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        if (problem->layout[side].distribution.kind != BF_CONTIGUOUS)
            return bf_fail(
                BF_UNSUPPORTED,
                "the baseline sixstep has only its own block layout, without ghost cells");
    return BF_OK;
}

static bf_status outline(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint)
{
    classic *self = state;
    int ranks = resources->team.ranks;
    int64_t n1 = bf_root_divisor(problem->shape.length[0]), n2 = problem->shape.length[0] / n1;
    bf_status status = check_problem(problem);
    if (status)
        return status;
    bf_distribution blocks = bf_equal_shares(problem->shape.length[0], ranks);
    /* The first transpose leaves each rank an equal share of whole rows. */
    bf_distribution rows = bf_equal_shares(bf_round_up(n2, ranks) * n1, ranks);
    *self = (classic){.problem = problem,
                      .resources = resources,
                      .input = {n1, n2, blocks},
                      .middle = {n2, n1, rows},
                      .output = {n2, n1, blocks}};

    bf_range block = bf_array_range(&blocks, resources->team.rank);
    int64_t length = bf_max(bf_length(block), bf_max(own_columns(self, &self->input) * n1,
                                                     own_columns(self, &self->middle) * n2));
    if (ranks > 1 && length > INT_MAX)
        return bf_fail(BF_UNSUPPORTED, "the classic six-step's all-to-all overflows from 2^31 "
                                       "points per rank; use more ranks");
    *footprint = (bf_footprint){
        .layout = {problem->layout[BF_SOURCE], problem->layout[BF_TARGET]},
        .array_length = length,
        .array_bytes = length * (int64_t)sizeof(bf_complex),
        .used_bytes = {length * (int64_t)sizeof(bf_complex), length * (int64_t)sizeof(bf_complex)},
        .workspace_bytes =
            length * (int64_t)sizeof(bf_complex) + bf_roots_bytes(problem->shape.length[0]),
        .planning_arrays = 1,
        .kernels = "fftw"};
    return BF_OK;
}

/* The arguments of FFTW's plan for this rank's DFTs, each of which is contiguous in memory. */
typedef struct {
    int64_t length, count;
    void *from, *to;
} dft_batch;

static void *plan_batch(const bf_fftw_planning *planning, const void *context, unsigned flags)
{
    const dft_batch *batch = context;
    bf_fftw_transform dft = {.axes = 1,
                             .length = {batch->length},
                             .kind = {BF_COMPLEX_DFT},
                             .howmany = 1,
                             .inverse = planning->problem->inverse};
    return planning->fftw->plan_local(&dft, batch->count, batch->from, batch->to,
                                      flags | FFTW_DESTROY_INPUT);
}

static fftw_plan plan_dfts(const classic *self, bf_fftw_planning *planning, const bf_matrix *matrix,
                           void *to)
{
    dft_batch batch = {matrix->rows, own_columns(self, matrix), self->work, to};
    return bf_fftw_plan(planning, plan_batch, &batch);
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    classic *self = state;
    const bf_problem *problem = self->problem;
    const bf_resources *resources = self->resources;
    bf_status status = bf_pages_allocate(footprint->array_length * (int64_t)sizeof(bf_complex),
                                         resources->threads, &self->work);
    self->counts = calloc(4 * (size_t)resources->team.ranks, sizeof(int));
    if (!status && (!self->counts || !bf_roots_init(&self->roots, problem->shape.length[0],
                                                    self->resources->threads)))
        status = bf_fail(BF_NO_MEMORY, "cannot allocate the classic six-step's tables");
    bf_fftw_planning planning;
    if ((status = bf_agree(resources->team.comm, status)) ||
        (status = bf_fftw_planning_begin(&planning, problem, resources, footprint)))
        return status;
    self->dfts[0] = plan_dfts(self, &planning, &self->input, planning.arrays[BF_TARGET]);
    self->dfts[1] = plan_dfts(self, &planning, &self->middle, self->work);
    bf_fftw_planning_end(&planning, footprint);
    if (!self->dfts[0] || !self->dfts[1])
        return bf_fail(BF_UNSUPPORTED, "FFTW has no plan for the classic six-step's batches");
    return BF_OK;
}

static bf_complex root(const classic *self, int64_t exponent, double scale)
{
    bf_complex w = bf_root_of(&self->roots, exponent, self->problem->inverse);
    return (bf_complex){scale * w.re, scale * w.im};
}

/* Multiplies by the twiddle factors and the scale. Since w^(n2 (k + j)) = w^(n2 k) w^(n2 j), a row
 * needs only a few table look-ups. */
static void twiddle(const classic *self, bf_complex *data)
{
    bf_range rows = bf_columns_of(&self->input, self->resources->team.rank);
    int64_t n1 = self->input.rows, run = bf_min(TWIDDLE_RUN, n1);
#pragma omp parallel for num_threads(self->resources->threads) schedule(static)
    for (int64_t n2 = rows.begin; n2 < rows.end; n2++) {
        bf_complex within[TWIDDLE_RUN], *row = data + (n2 - rows.begin) * n1;
        for (int64_t j = 0; j < run; j++)
            within[j] = root(self, n2 * j, 1);
        for (int64_t k = 0; k < n1; k += run) {
            bf_complex first = root(self, n2 * k, self->problem->scale);
            for (int64_t j = 0; j < bf_min(run, n1 - k); j++)
                row[k + j] = bf_times(row[k + j], bf_times(first, within[j]));
        }
    }
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    const classic *self = state;
    bf_status status = bf_fftw_check_alignment(self->resources, input, output);
    if (status)
        return status;
    bf_transposer transposer = {self->resources, self->counts, phases};
    bf_columns_to_rows(&transposer, &self->input, input, self->work, output);
    fftw_execute_dft(self->dfts[0], self->work, output);
    bf_phases_charge(phases, "dft");
    twiddle(self, output);
    bf_phases_charge(phases, "twiddle");
    bf_columns_to_rows(&transposer, &self->middle, output, self->work, output);
    fftw_execute(self->dfts[1]);
    bf_phases_charge(phases, "dft");
    bf_rows_to_columns(&transposer, &self->output, self->work, output);
    return BF_OK;
}

static void print(const void *state, FILE *stream)
{
    const bf_matrix *input = &((const classic *)state)->input;
    fprintf(stream,
            "transpose\nDFTs of %" PRId64 " points\ntwiddle\ntranspose\nDFTs of %" PRId64
            " points\ntranspose\n",
            input->rows, input->columns);
}

static void release(void *state)
{
    classic *self = state;
    for (int i = 0; i < BF_COUNT(self->dfts); i++)
        fftw_destroy_plan(self->dfts[i]);
    bf_roots_release(&self->roots);
    free(self->work);
    free(self->counts);
}

static bf_status predict(void *state, const bf_problem *problem, const bf_resources *resources,
                         const bigfft_machine *machine, bf_footprint *footprint, bf_phases *phases)
{
    (void)machine, (void)phases;
    return outline(state, problem, resources, footprint);
}

const bf_algorithm bf_classic = {"sixstep", sizeof(classic), outline, prepare,
                                 execute,   print,           release, predict};
