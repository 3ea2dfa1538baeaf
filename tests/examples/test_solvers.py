"""The example solvers give their known results, on slabs and on pencils."""

import shutil

import pytest
from conftest import BUILD, ROOT


def check_vortex(outcome, rows, columns):
    """The figures are those that spectralDNS expects of this flow."""
    assert outcome.code == 0, outcome.err
    printed = dict(line.split(maxsplit=1) for line in outcome.out.splitlines())
    assert printed["grid"] == f"{rows} x {columns}"
    assert abs(float(printed["energy"]) - 0.124953117517) < 5e-8
    assert abs(float(printed["enstrophy"]) - 0.375249930801) < 5e-8


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (2, 1), (2, 3)])
def test_the_taylor_green_vortex_in_c(launch, rows, columns):
    outcome = launch("mpirun", "-n", rows * columns, BUILD / "taylor_green", rows, columns)
    check_vortex(outcome, rows, columns)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (2, 1), (2, 2)])
def test_the_taylor_green_vortex_in_python(python_on_ranks, rows, columns):
    outcome = python_on_ranks(rows * columns, ROOT / "examples/taylor_green.py", rows, columns)
    check_vortex(outcome, rows, columns)


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 1), (2, 3)])
def test_poissons_equation_between_walls(launch, rows, columns):
    outcome = launch("mpirun", "-n", rows * columns, BUILD / "poisson", rows, columns)
    assert outcome.code == 0, outcome.out + outcome.err
    assert outcome.out.startswith(f"on {rows} x {columns} ranks")
    assert float(outcome.out.split()[-1]) < 1e-14
