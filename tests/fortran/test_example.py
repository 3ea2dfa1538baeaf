"""The Fortran module, as a user compiles it."""

import re
import shutil

import pytest
from conftest import BUILD, ROOT

MODULE = ROOT / "include/bigfft.f90"


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_the_example_is_accurate_and_shows_errors(launch, tmp_path):
    example = (ROOT / "examples/wave.f90").read_text()
    (tmp_path / "wave.f90").write_text(example)
    mistake = "call bigfft_set_accel(options, 'abacus  ')"
    (tmp_path / "wrong.f90").write_text(
        example.replace("call bigfft_set_real(options, 1)", mistake)
    )
    for name in "wave", "wrong":
        flags = ["-std=f2008", "-Wall", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lbigfft"]
        built = launch("mpif90", MODULE, f"{name}.f90", "-o", name, *flags)
        assert built.code == 0, built.err
    assert float(launch("mpirun", "-n", 3, "./wave").out.split()[-1]) < 1e-15
    assert launch("./wrong").out.startswith("no accelerator is named 'abacus'; use")


def test_its_constants_are_the_headers():
    constant = re.compile(r"(BIGFFT_\w+) = (-?\d+)")
    in_c = dict(constant.findall((ROOT / "include/bigfft.h").read_text()))
    in_fortran = dict(constant.findall(MODULE.read_text()))
    assert len(in_fortran) == 15
    assert in_fortran.items() <= in_c.items()
