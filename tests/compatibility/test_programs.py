"""Programs compiled against the headers of release 1.0 run on this library, and find every element
where that release put it."""

import re
import shutil

import pytest
from conftest import BUILD
from promises import HERE, POSITIONS, RELEASE, compile_program, positions_command


def assert_passes_on_two_ranks(launch, program):
    outcome = launch("mpirun", "-n", 2, "--bind-to", "none", program)
    assert (outcome.code, outcome.out) == (0, "passed\n"), outcome.err


def test_a_c_program_with_a_plug_in_device_calls_every_function(launch, tmp_path):
    program = compile_program("client.c", BUILD, tmp_path)
    header = (RELEASE / "include/bigfft.h").read_text()
    declared = set(re.findall(r"^BIGFFT_API .*?(bigfft_\w+)\(", header, re.MULTILINE))
    assert set(re.findall(r"bigfft_\w+", launch("nm", "--undefined-only", program).out)) == declared
    assert_passes_on_two_ranks(launch, program)


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_a_fortran_program_calls_every_procedure(launch, tmp_path):
    module = (RELEASE / "include/bigfft.f90").read_text()
    declared = set(re.findall(r"(?:subroutine|function) (bigfft_\w+)\(", module))
    assert (
        set(re.findall(r"(bigfft_\w+)\(", (HERE / "programs/client.f90").read_text())) == declared
    )
    assert_passes_on_two_ranks(launch, compile_program("client.f90", BUILD, tmp_path))


@pytest.fixture(scope="module")
def positions(tmp_path_factory):
    return compile_program("positions.c", BUILD, tmp_path_factory.mktemp("positions"))


@pytest.mark.parametrize("ranks", POSITIONS)
def test_every_layout_gives_the_same_positions(launch, positions, ranks):
    outcome = launch(*positions_command(positions, ranks))
    assert outcome.code == 0, outcome.err
    assert outcome.out.splitlines() == (RELEASE / f"positions/{ranks}.txt").read_text().splitlines()
