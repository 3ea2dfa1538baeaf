/* An FFTW-MPI program that runs the problems of a text file, as test_random_problems.py writes
 * them.
 *
 *     run_problems PROBLEMS RESULTS
 *
 * For each problem, each rank appends a `summary` to the file RESULTS.RANK, and then its output. */
#include <fftw3-mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if REAL_BYTES == 8
typedef double real;
#define FFTW(name) fftw_##name
#else
typedef float real;
#define FFTW(name) fftwf_##name
#endif
#define WORLD MPI_COMM_WORLD

enum { C2C, R2C, C2R, R2R, TRANSPOSE };
enum { MOST_DIMENSIONS = 5, GUARD_REALS = 1 << 14 };

typedef struct {
    ptrdiff_t planner, dimensions, howmany, block[2], sign, flags, in_place, new_arrays;
    ptrdiff_t n[MOST_DIMENSIONS], kinds[MOST_DIMENSIONS];
} problem;

typedef struct {
    ptrdiff_t room, count[2], start[2]; /* from local_size; the room is in reals */
    ptrdiff_t output_reals, planned, kept_input, kept_guards;
} summary;

static int rank;

static bool is_halved(const problem *p)
{
    return p->planner == R2C || p->planner == C2R;
}

static int divided_axis(const problem *p, int side)
{
    if (p->planner == TRANSPOSE)
        return side;
    return (p->flags & (side ? FFTW_MPI_TRANSPOSED_OUT : FFTW_MPI_TRANSPOSED_IN)) != 0;
}

static summary local_sizes(const problem *p)
{
    summary s = {0};
    int dimensions = (int)p->dimensions;
    ptrdiff_t n[MOST_DIMENSIONS], parts = p->planner < R2R ? 2 : 1;
    memcpy(n, p->n, sizeof n);
    if (is_halved(p))
        n[dimensions - 1] = n[dimensions - 1] / 2 + 1;
    if (dimensions == 1 && !p->block[0] && !p->block[1]) {
        s.room =
            FFTW(mpi_local_size_many_1d)(n[0], p->howmany, WORLD, (int)p->sign, (unsigned)p->flags,
                                         &s.count[0], &s.start[0], &s.count[1], &s.start[1]);
    } else {
        ptrdiff_t block[2] = {0}, count[2], start[2];
        for (int side = 0; side < 2; side++)
            block[divided_axis(p, side)] = p->block[side];
        for (int side = 0; side < 2; side++) {
            int axis = divided_axis(p, side);
            block[axis] = p->block[side];
            ptrdiff_t room = FFTW(mpi_local_size_many_transposed)(
                dimensions, n, p->howmany, block[0], block[1], WORLD, &count[0], &start[0],
                &count[1], &start[1]);
            s.room = room > s.room ? room : s.room;
            s.count[side] = count[axis];
            s.start[side] = start[axis];
        }
    }
    s.room *= parts;
    s.output_reals = parts * p->howmany;
    for (int d = 0; d < dimensions; d++)
        s.output_reals *= d == divided_axis(p, 1) ? s.count[1] : n[d];
    return s;
}

/* Each problem goes through the simplest planner that can describe it. */
static FFTW(plan) plan_problem(const problem *p, void *in, void *out)
{
    const ptrdiff_t *n = p->n, howmany = p->howmany, ib = p->block[0], ob = p->block[1];
    int d = (int)p->dimensions, sign = (int)p->sign, basic = howmany == 1 && !ib && !ob ? d : 0;
    unsigned flags = (unsigned)p->flags;
    fftw_r2r_kind k[MOST_DIMENSIONS];
    for (int axis = 0; axis < MOST_DIMENSIONS; axis++)
        k[axis] = (fftw_r2r_kind)p->kinds[axis];
    switch (p->planner) {
    case C2C:
        return basic == 1   ? FFTW(mpi_plan_dft_1d)(n[0], in, out, WORLD, sign, flags)
               : basic == 2 ? FFTW(mpi_plan_dft_2d)(n[0], n[1], in, out, WORLD, sign, flags)
               : basic == 3 ? FFTW(mpi_plan_dft_3d)(n[0], n[1], n[2], in, out, WORLD, sign, flags)
               : basic
                   ? FFTW(mpi_plan_dft)(d, n, in, out, WORLD, sign, flags)
                   : FFTW(mpi_plan_many_dft)(d, n, howmany, ib, ob, in, out, WORLD, sign, flags);
    case R2C:
        return basic == 2   ? FFTW(mpi_plan_dft_r2c_2d)(n[0], n[1], in, out, WORLD, flags)
               : basic == 3 ? FFTW(mpi_plan_dft_r2c_3d)(n[0], n[1], n[2], in, out, WORLD, flags)
               : basic      ? FFTW(mpi_plan_dft_r2c)(d, n, in, out, WORLD, flags)
                       : FFTW(mpi_plan_many_dft_r2c)(d, n, howmany, ib, ob, in, out, WORLD, flags);
    case C2R:
        return basic == 2   ? FFTW(mpi_plan_dft_c2r_2d)(n[0], n[1], in, out, WORLD, flags)
               : basic == 3 ? FFTW(mpi_plan_dft_c2r_3d)(n[0], n[1], n[2], in, out, WORLD, flags)
               : basic      ? FFTW(mpi_plan_dft_c2r)(d, n, in, out, WORLD, flags)
                       : FFTW(mpi_plan_many_dft_c2r)(d, n, howmany, ib, ob, in, out, WORLD, flags);
    case R2R:
        return basic == 2   ? FFTW(mpi_plan_r2r_2d)(n[0], n[1], in, out, WORLD, k[0], k[1], flags)
               : basic == 3 ? FFTW(mpi_plan_r2r_3d)(n[0], n[1], n[2], in, out, WORLD, k[0], k[1],
                                                    k[2], flags)
               : basic      ? FFTW(mpi_plan_r2r)(d, n, in, out, WORLD, k, flags)
                       : FFTW(mpi_plan_many_r2r)(d, n, howmany, ib, ob, in, out, WORLD, k, flags);
    default:
        return basic ? FFTW(mpi_plan_transpose)(n[0], n[1], in, out, WORLD, flags)
                     : FFTW(mpi_plan_many_transpose)(n[0], n[1], howmany, ib, ob, in, out, WORLD,
                                                     flags);
    }
}

static void execute(const problem *p, FFTW(plan) plan, void *in, void *out)
{
    if (!p->new_arrays)
        FFTW(execute)(plan);
    else if (p->planner == C2C)
        FFTW(mpi_execute_dft)(plan, in, out);
    else if (p->planner == R2C)
        FFTW(mpi_execute_dft_r2c)(plan, in, out);
    else if (p->planner == C2R)
        FFTW(mpi_execute_dft_c2r)(plan, in, out);
    else
        FFTW(mpi_execute_r2r)(plan, in, out);
}

/* The order of a scrambled spectrum is a library's own. So the spectrum is squared and transformed
 * back, which gives a convolution if the two directions agree. */
static void convolve(const problem *p, real *spectrum, summary *s)
{
    problem back = *p;
    back.sign = -p->sign;
    back.flags = FFTW_ESTIMATE | FFTW_MPI_SCRAMBLED_IN;
    for (real *z = spectrum; z < spectrum + s->output_reals; z += 2) {
        real product = z[0] * z[1];
        z[0] = z[0] * z[0] - z[1] * z[1];
        z[1] = 2 * product;
    }
    FFTW(plan) plan = plan_problem(&back, spectrum, spectrum);
    FFTW(execute)(plan);
    FFTW(destroy_plan)(plan);
    s->output_reals = local_sizes(&back).output_reals;
}

static real noise(ptrdiff_t index)
{
    uint64_t bits = ((uint64_t)index * 8 + (uint64_t)rank + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    return (real)(bits >> 44) / (1 << 19) - 1;
}

static bool has_noise(const real *array, ptrdiff_t begin, ptrdiff_t end)
{
    while (begin < end && array[begin] == noise(begin))
        begin++;
    return begin == end;
}

static void clear_padding(const problem *p, real *output, ptrdiff_t reals)
{
    ptrdiff_t samples = p->n[p->dimensions - 1];
    for (ptrdiff_t i = 0; i < reals; i++)
        if (i / p->howmany % (samples / 2 * 2 + 2) >= samples)
            output[i] = 0;
}

static void run(const problem *p, FILE *results)
{
    summary s = local_sizes(p);
    ptrdiff_t reals = s.room + GUARD_REALS;
    real *array[4];
    for (int a = 0; a < 4; a++)
        array[a] = FFTW(alloc_real)((size_t)reals);
    FFTW(plan) plan = plan_problem(p, array[0], array[!p->in_place]);
    real *in = array[2 * p->new_arrays], *out = array[2 * p->new_arrays + !p->in_place];
    for (ptrdiff_t i = 0; i < reals; i++)
        in[i] = out[i] = noise(i);
    if ((s.planned = plan != NULL)) {
        execute(p, plan, in, out);
        s.kept_input = has_noise(in, 0, s.room);
        s.kept_guards = has_noise(in, s.room, reals) && has_noise(out, s.room, reals);
        if (p->flags & FFTW_MPI_SCRAMBLED_OUT)
            convolve(p, out, &s);
        if (p->planner == C2R)
            clear_padding(p, out, s.output_reals);
    }
    fwrite(&s, sizeof s, 1, results);
    fwrite(out, sizeof *out, (size_t)s.output_reals, results);
    FFTW(destroy_plan)(plan);
    for (int a = 0; a < 4; a++)
        FFTW(free)(array[a]);
}

static bool read_problem(FILE *file, problem *p)
{
    ptrdiff_t numbers[sizeof *p / sizeof(ptrdiff_t)];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (fscanf(file, "%td", &numbers[i]) != 1)
            return false;
    memcpy(p, numbers, sizeof *p);
    return true;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    FFTW(mpi_init)();
    char name[4096];
    snprintf(name, sizeof name, "%s.%d", argv[2], rank);
    FILE *problems = fopen(argv[1], "r"), *results = fopen(name, "wb");
    if (!problems || !results)
        return MPI_Abort(WORLD, 1);
    for (problem p; read_problem(problems, &p);)
        run(&p, results);
    fclose(problems);
    fclose(results);
    FFTW(mpi_cleanup)();
    return MPI_Finalize();
}
