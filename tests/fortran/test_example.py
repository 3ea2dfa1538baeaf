"""The Fortran module, as a user compiles it."""

import re
import shutil

import pytest
from conftest import BUILD, ROOT

MODULE = ROOT / "include/bigfft.f90"


@pytest.fixture
def build(launch):
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")

    def run(source, name):
        flags = ["-std=f2008", "-Wall", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lbigfft"]
        built = launch("mpif90", MODULE, source, "-o", name, *flags)
        assert built.code == 0, built.err

    return run


def test_the_example_is_accurate_and_shows_errors(launch, build, tmp_path):
    example = (ROOT / "examples/wave.f90").read_text()
    (tmp_path / "wave.f90").write_text(example)
    mistake = "call bigfft_set_accel(options, 'abacus  ')"
    (tmp_path / "wrong.f90").write_text(
        example.replace("call bigfft_set_real(options, 1)", mistake)
    )
    for name in "wave", "wrong":
        build(f"{name}.f90", name)
    assert float(launch("mpirun", "-n", 3, "./wave").out.split()[-1]) < 1e-15
    assert launch("./wrong").out.startswith("no accelerator is named 'abacus'; use")


def test_the_calls_for_solvers(launch, build):
    build(ROOT / "tests/fortran/solver_calls.f90", "calls")
    outcome = launch("mpirun", "-n", 2, "./calls")
    assert outcome.code == 0, outcome.err


def test_the_calls_for_convolutions(launch, build):
    build(ROOT / "tests/fortran/convolution_calls.f90", "calls")
    outcome = launch("mpirun", "-n", 2, "./calls")
    assert outcome.code == 0, outcome.err


def test_its_constants_are_the_headers():
    constant = re.compile(r"(BIGFFT_\w+) = (-?\d+)")
    in_c = dict(constant.findall((ROOT / "include/bigfft.h").read_text()))
    in_fortran = dict(constant.findall(MODULE.read_text()))
    assert len(in_fortran) == 34
    assert in_fortran.items() <= in_c.items()


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
@pytest.mark.parametrize("standard", ["f2003", "f2018"])
def test_the_modules_compile_without_warnings(launch, standard):
    flags = [f"-std={standard}", "-O2", "-Wall", "-Wextra", "-pedantic", "-c"]
    built = launch("gfortran", *flags, MODULE, ROOT / "include/bigfft_file.f90")
    assert (built.code, built.err) == (0, "")
