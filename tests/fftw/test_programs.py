"""Whole programs behind the drop-in, linked first or preloaded."""

import re
import shutil

import pytest
from conftest import BUILD, ROOT

DROP_IN = BUILD / "libbigfft_fftw3.so"
CALLS = BUILD / "tests/fftw/fftw_test_calls"
FFTW = ["-lfftw3_mpi", "-lfftw3f_mpi", "-lfftw3", "-lfftw3f"]


def test_the_calls_around_a_transform(launch):
    outcome = launch("mpirun", "-n", 2, CALLS, BIGFFT_VERBOSE="1")
    assert outcome.code == 0, outcome.out + outcome.err
    problem = "dft 12x34, forward, double"
    assert outcome.errors[0] == f"bigfft: took {problem}, on 2 ranks of 1 thread"
    assert outcome.errors[1] == (
        f"bigfft: left to FFTW {problem}, on 2 ranks: FFTW_WISDOM_ONLY finds no wisdom"
    )
    assert outcome.errors[-1] == f"bigfft: took {problem}, in place, on 2 ranks of 3 threads"


def test_wrong_arrays_end_the_job_with_a_message(launch):
    outcome = launch("mpirun", "-n", 2, CALLS, "in place")
    assert outcome.code != 0
    assert outcome.errors[0].startswith("bigfft: cannot execute dft 12x34")
    assert "the arrays overlap" in outcome.errors[0]


def test_the_baseline_gets_the_real_fftw(launch):
    command = [BUILD / "bigfft", "--shape", "8x8", "--algorithm", "fftw", "--plan-time", 0]
    outcome = launch("env", f"LD_PRELOAD={DROP_IN}", "BIGFFT_VERBOSE=1", *command)
    assert outcome.code == 0, outcome.err
    assert outcome.errors
    assert all(line.endswith("FFTW's plan, to compare with") for line in outcome.errors)


def test_it_has_every_planner_of_fftws_fortran_interface(launch):
    folder = launch("pkg-config", "--variable=includedir", "fftw3").out.strip()
    with open(f"{folder}/fftw3-mpi.f03") as interface:
        planners = set(re.findall(r"name='(fftwf?_mpi_plan_\w+)_f03'", interface.read()))
    exported = set(launch("nm", "-D", "--defined-only", DROP_IN).out.split())
    assert len(planners) == 2 * 19
    assert planners | {name + "_f03" for name in planners} <= exported


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
@pytest.mark.parametrize(
    ("libraries", "preloaded", "verdict"),
    [
        (FFTW, DROP_IN, "bigfft: took"),
        ([DROP_IN, *FFTW], "", "bigfft: took"),
        (["-lfftw3", "-lfftw3f", DROP_IN, *FFTW], "", "FFTW is linked before the drop-in"),
    ],
)
def test_a_fortran_program(launch, libraries, preloaded, verdict):
    folder = launch("pkg-config", "--variable=includedir", "fftw3").out.strip()
    source = ROOT / "tests/fftw/waves.f90"
    built = launch("mpif90", f"-I{folder}", source, *libraries, f"-Wl,-rpath,{BUILD}")
    assert built.code == 0, built.err
    settings = [f"LD_PRELOAD={preloaded}", "BIGFFT_VERBOSE=1"]
    outcome = launch("mpirun", "-n", 3, "env", *settings, "./a.out")
    assert outcome.code == 0, outcome.err
    assert [verdict in line for line in outcome.errors] == [True, True]
