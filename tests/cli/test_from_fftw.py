"""The C fragments of docs/from-fftw.md, compiled as they stand into a Poisson solver."""

import re

from conftest import BUILD, ROOT

# The right-hand side is the Laplacian of `solution`, which has modes on every rank.
SOLVER = r"""
#include <bigfft.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t n0 = 10, n1 = 16;

static double solution(int64_t i, int64_t j, int laplacian)
{
    double sum = 0, turn = 2 * acos(-1);
    for (int k1 = 1; k1 < n1 / 2; k1++) {
        int k0 = k1 - 4;
        sum += cos(turn * k0 * i / n0 + turn * k1 * j / n1 + k1) *
               (laplacian ? -(k0 * k0 + k1 * k1) : 1);
    }
    return sum;
}

static bigfft_plan *plan_for(int real, int inverse)
{
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_real(options, real);
    bigfft_set_direction(options, inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_scale(options, inverse ? 1.0 / (n0 * n1) : 1);
    bigfft_set_layout(options, inverse ? BIGFFT_INPUT : BIGFFT_OUTPUT, BIGFFT_TRANSPOSED);
    if (bigfft_plan_create(MPI_COMM_WORLD, 2, (int64_t[]){n0, n1}, options, &plan))
        abort();
    bigfft_options_destroy(options);
    return plan;
}

static double error_of_solver(int real)
{
    bigfft_plan *plan = plan_for(real, 0), *inverse = plan_for(real, 1);
    double field[2 * 10 * 16] = {0}, error = 0;
    double complex spectrum[10 * 16];
    int parts = real ? 1 : 2;
    @ROWS@
    for (int64_t at = 0; at < local_n0 * n1; at++)
        field[parts * at] = solution(local_0_start + at / n1, at % n1, 1);
    if (bigfft_execute(plan, field, spectrum))
        abort();
    @COLUMNS@
    @LOOP@
    if (bigfft_execute(inverse, spectrum, field))
        abort();
    for (int64_t at = 0; at < local_n0 * n1; at++)
        error += fabs(field[parts * at] - solution(local_0_start + at / n1, at % n1, 0));
    bigfft_plan_destroy(inverse);
    bigfft_plan_destroy(plan);
    return error / (n0 * n1);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    printf("%g\n", error_of_solver(0) + error_of_solver(1));
    MPI_Finalize();
    return 0;
}
"""


def test_the_recipe_for_a_transposed_spectrum_solves_poissons_equation(launch, tmp_path):
    fragments = re.findall(r"```c\n(.*?)```", (ROOT / "docs/from-fftw.md").read_text(), re.S)
    source = SOLVER
    for place, fragment in zip(["@ROWS@", "@COLUMNS@", "@LOOP@"], fragments, strict=True):
        source = source.replace(place, fragment)
    (tmp_path / "solver.c").write_text(source)
    flags = [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lbigfft", "-lm"]
    built = launch("mpicc", "solver.c", "-o", "solver", *flags)
    assert built.code == 0, built.err
    for ranks in 2, 3:
        outcome = launch("mpirun", "-n", ranks, "./solver")
        errors = [float(line) for line in outcome.out.split()]
        assert len(errors) == ranks, outcome.err
        assert all(error < 1e-13 for error in errors), errors
