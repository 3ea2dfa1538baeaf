#include "src/fftw/plan.h"

#include "core/arith.h"
#include "sixstep/baseline/fftw_flag.h"
#include "src/fftw/comparison.h"
#include "src/fftw/layout.h"

#include <limits.h>
#include <stdlib.h>

const char bf_drop_in_tag = 0;

static _Thread_local bool inside_bigfft;

bool bf_is_inside_bigfft(void)
{
    return inside_bigfft;
}

/* ---- Deciding and planning ---- */

/* A problem on its way to a plan. Each step returns null, or the reason to leave it to FFTW, which
 * is the same on all ranks. */
typedef struct {
    const bf_mpi_problem *problem;
    const bf_real_fftw *fftw;
    bf_mpi_layout layout;
    bf_operations operations;
    bool in_place;
    bool gets_no_plan; /* FFTW must not be asked either */
    bf_taken_plan *taken;
} attempt;

static bool on_any_rank(const attempt *self, bool here)
{
    int any = here;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, self->problem->comm);
    return any;
}

/* Returns BIGFFT_DFT for a number that is no real-to-real kind. */
static int kind_of_axis(const bf_mpi_problem *problem, int axis)
{
    static const int kinds[] = {
        [FFTW_REDFT00] = BIGFFT_DCT1, [FFTW_REDFT10] = BIGFFT_DCT2, [FFTW_REDFT01] = BIGFFT_DCT3,
        [FFTW_REDFT11] = BIGFFT_DCT4, [FFTW_RODFT00] = BIGFFT_DST1, [FFTW_RODFT10] = BIGFFT_DST2,
        [FFTW_RODFT01] = BIGFFT_DST3, [FFTW_RODFT11] = BIGFFT_DST4, [FFTW_R2HC] = BIGFFT_R2HC,
        [FFTW_HC2R] = BIGFFT_HC2R,    [FFTW_DHT] = BIGFFT_DHT};
    if (problem->planner == BF_R2R && problem->kinds[axis] <= FFTW_RODFT11)
        return kinds[problem->kinds[axis]];
    return problem->planner == BF_TRANSPOSE ? BIGFFT_NO_TRANSFORM : BIGFFT_DFT;
}

static const char *check_arguments(const attempt *self)
{
    /* From this length on, a line is too much work and memory for one rank while others idle. */
    enum { LONG_LINE = 1 << 20 };
    const bf_mpi_problem *problem = self->problem;
    int ranks;
    MPI_Comm_size(problem->comm, &ranks);
    if (problem->flags & BF_FFTW_BASELINE)
        return "bigfft itself asked for FFTW's plan, to compare with";
    if (!self->fftw->is_intercepted())
        return "FFTW is linked before the drop-in, libbigfft_fftw3";
    if (problem->dimensions < 1 || problem->dimensions > BIGFFT_MAX_DIMENSIONS)
        return "bigfft takes 1 to 8 dimensions";
    if (problem->howmany < 1 || problem->howmany > INT_MAX)
        return "bigfft takes a howmany from 1 to 2^31 - 1";
    for (int d = 0; d < problem->dimensions; d++)
        if (problem->planner == BF_R2R && kind_of_axis(problem, d) == BIGFFT_DFT)
            return "a real-to-real kind is unknown";
    if (problem->dimensions == 1 && problem->n[0] >= LONG_LINE && problem->howmany > 1 &&
        problem->howmany < ranks)
        return "there are fewer long transforms than ranks, and bigfft would give each to one rank";
    if (bf_contradicts_local_size(problem))
        return "for a single column, FFTW divides the data differently from what "
               "fftw_mpi_local_size reports";
    return NULL;
}

/* An estimated plan measures nothing and touches no array. It shows whether FFTW accepts the
 * problem, and it leaves the problem in FFTW's wisdom, where FFTW_WISDOM_ONLY finds it again. */
static const char *estimate_with_fftw(attempt *self)
{
    unsigned flags = self->problem->flags & ~(FFTW_PATIENT | FFTW_EXHAUSTIVE);
    void *estimated = self->fftw->plan(self->problem, flags | FFTW_ESTIMATE);
    if (!estimated)
        return flags & FFTW_WISDOM_ONLY ? "FFTW_WISDOM_ONLY finds no wisdom"
                                        : "FFTW has no plan for it";
    self->operations = self->fftw->count_and_destroy(estimated);
    return NULL;
}

static int64_t reals_in_array(const attempt *self)
{
    return bf_max(self->layout.part[BIGFFT_INPUT].reals, self->layout.part[BIGFFT_OUTPUT].reals);
}

/* A rank without data may pass any pointers, so it has no say in the placement. */
static const char *find_layout(attempt *self)
{
    const bf_mpi_problem *problem = self->problem;
    self->layout = bf_find_mpi_layout(problem);
    bool has_data = reals_in_array(self) > 0;
    bool one_array = problem->array[BIGFFT_INPUT] == problem->array[BIGFFT_OUTPUT];
    self->in_place = on_any_rank(self, has_data && one_array);
    if (self->in_place && on_any_rank(self, has_data && !one_array))
        return "only some ranks work in place";
    return NULL;
}

/* Unlike the serial planners, FFTW-MPI's keep the input of a c2r transform too, unless they are
 * told that they may destroy it. */
static void set_options(const attempt *self, bigfft_options *options)
{
    const bf_mpi_problem *problem = self->problem;
    bool inverse = problem->planner == BF_C2R ||
                   (problem->planner == BF_C2C && problem->sign == FFTW_BACKWARD);
    int kinds[BIGFFT_MAX_DIMENSIONS];
    for (int d = 0; d < self->layout.dimensions; d++)
        kinds[d] = kind_of_axis(problem, d);
    bigfft_set_kinds(options, self->layout.dimensions, kinds);
    bigfft_set_direction(options, inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_precision(options, problem->precision);
    bigfft_set_real(options, problem->planner != BF_C2C);
    bigfft_set_in_place(options, self->in_place);
    bigfft_set_overwrite_input(options, (problem->flags & FFTW_DESTROY_INPUT) &&
                                            !(problem->flags & FFTW_PRESERVE_INPUT));
    bigfft_set_threads(options, self->fftw->threads());
    bigfft_set_ignore_thread_level(options, 1);
    if (problem->flags & (FFTW_ESTIMATE | FFTW_WISDOM_ONLY))
        bigfft_set_plan_time(options, 0);
    bf_set_mpi_layout(options, problem, &self->layout);
}

/* The program has allocated at least the larger of its two parts. bigfft counts that room in whole
 * complex elements. */
static bool fits_arrays(const attempt *self, const bigfft_plan *plan)
{
    return bigfft_array_length(plan) <= bf_ceil_div(reals_in_array(self), 2);
}

static const char *plan_with_bigfft(attempt *self)
{
    const bf_mpi_problem *problem = self->problem;
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    set_options(self, options);
    inside_bigfft = true;
    int status = bigfft_plan_create(problem->comm, self->layout.dimensions, self->layout.shape,
                                    options, &plan);
    inside_bigfft = false;
    bigfft_options_destroy(options);
    /* The two libraries scramble differently. If resources have run out, bigfft may still have
     * taken the opposite transform, and FFTW's plan would not agree with that one. */
    self->gets_no_plan = bf_has_scrambled_side(problem) && status != BIGFFT_UNSUPPORTED;
    if (status)
        return bigfft_error_message();
    bf_taken_plan *taken = malloc(sizeof *taken);
    if (on_any_rank(self, !taken || !fits_arrays(self, plan)) || !taken) {
        free(taken);
        bigfft_plan_destroy(plan);
        return "bigfft needs more memory than the program has given it";
    }
    *taken = (bf_taken_plan){.tag = &bf_drop_in_tag,
                             .handles = 1,
                             .plan = plan,
                             .array = {problem->array[BIGFFT_INPUT], problem->array[BIGFFT_OUTPUT]},
                             .operations = self->operations,
                             .description = bf_describe_mpi_problem(problem)};
    self->taken = taken;
    return NULL;
}

static const char *compare_with_fftw(attempt *self)
{
    if (!bf_fftw_measures_faster(self->problem, &self->layout, self->taken, self->fftw))
        return NULL;
    bf_destroy_taken(self->taken);
    self->taken = NULL;
    return "both were timed, and FFTW's plan measures faster";
}

static void report(const attempt *self, const char *reason)
{
    const char *setting = getenv("BIGFFT_VERBOSE");
    bool verbose = setting && *setting && strcmp(setting, "0") != 0;
    int rank;
    MPI_Comm_rank(self->problem->comm, &rank);
    if (rank)
        return;
    const bf_description problem = bf_describe_mpi_problem(self->problem);
    if (reason && self->gets_no_plan) {
        fprintf(stderr, "bigfft: cannot plan %s: %s\n", problem.text, reason);
    } else if (reason && verbose) {
        fprintf(stderr, "bigfft: left to FFTW %s: %s\n", problem.text, reason);
    } else if (verbose) {
        int threads = bigfft_plan_threads(self->taken->plan);
        fprintf(stderr, "bigfft: took %s of %d thread%s\n", problem.text, threads,
                threads == 1 ? "" : "s");
    }
}

void *bf_plan_mpi_problem(const bf_mpi_problem *problem, const bf_real_fftw *fftw)
{
    attempt self = {.problem = problem, .fftw = fftw};
    const char *reason = check_arguments(&self);
    if (!reason)
        reason = estimate_with_fftw(&self);
    if (!reason && bf_is_large_and_not_smooth(problem))
        reason = "FFTW is faster at a length with a prime factor over 13";
    if (!reason)
        reason = find_layout(&self);
    if (!reason)
        reason = plan_with_bigfft(&self);
    if (!reason)
        reason = compare_with_fftw(&self);
    report(&self, reason);
    return reason && !self.gets_no_plan ? fftw->plan(problem, problem->flags) : self.taken;
}

/* ---- Using a plan ---- */

void bf_execute_taken(const bf_taken_plan *taken, void *input, void *output)
{
    inside_bigfft = true;
    int status = bigfft_execute(taken->plan, input, output);
    inside_bigfft = false;
    if (status) {
        fprintf(stderr, "bigfft: cannot execute %s: %s\n", taken->description.text,
                bigfft_error_message());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

void bf_print_taken(const bf_taken_plan *taken, FILE *stream)
{
    fprintf(stream, "(bigfft %s\n%s)", taken->description.text, bigfft_plan_text(taken->plan));
}

/* Like FFTW, bigfft calls MPI only to free its communicators. After MPI_Finalize it cannot, and the
 * plan's memory stays until the process ends. */
void bf_destroy_taken(bf_taken_plan *taken)
{
    if (--taken->handles)
        return;
    int finalized;
    MPI_Finalized(&finalized);
    if (!finalized)
        bigfft_plan_destroy(taken->plan);
    free(taken);
}
