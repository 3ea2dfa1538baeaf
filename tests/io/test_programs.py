"""Programs in C and Fortran that transform a file through the library."""

import json
import re
import shutil

import numpy as np
import pytest
from conftest import BUILD, ROOT, error, noise


def test_the_c_example(launch, tmp_path):
    x = noise((6, 10)).real
    np.save(tmp_path / "x.npy", x)
    outcome = launch("mpirun", "-n", 2, BUILD / "file_spectrum", "x.npy", "y.npy")
    assert (outcome.code, outcome.err) == (0, "")
    assert json.loads(outcome.out)[0]["verified"]
    assert error(np.load(tmp_path / "y.npy"), np.fft.rfft2(x)) <= 1e-15


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_the_fortran_module(launch, tmp_path):
    x = np.random.default_rng(0).integers(-999, 999, (6, 10), "i2")
    x.tofile(tmp_path / "x.raw")
    sources = [ROOT / "include/bigfft.f90", ROOT / "include/bigfft_file.f90"]
    flags = ["-std=f2008", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lbigfft"]
    built = launch("mpif90", *sources, ROOT / "tests/io/file_job.f90", "-o", "file_job", *flags)
    assert built.code == 0, built.err
    outcome = launch("./file_job")
    assert outcome.code == 0, outcome.err
    report, message = outcome.out.splitlines()
    assert json.loads(report)[0]["verify"] == "full"
    assert message.startswith("cannot read 'gone.npy'")
    assert error(np.load(tmp_path / "y.npy"), np.fft.ifft2(x)) <= 1e-15
    assert error(np.load(tmp_path / "back.npy"), x) <= 1e-15
    for name in "y", "back":
        expected = abs(np.fft.fft2(np.load(tmp_path / f"{name}.npy"), (8, 9))) ** 2
        assert error(np.fromfile(tmp_path / f"powers/{name}.raw"), expected.ravel()) <= 2e-15


def test_the_fortran_constants_are_the_headers():
    def constants(name):
        return dict(re.findall(r"(BIGFFT_\w+) = (\d+)", (ROOT / "include" / name).read_text()))

    assert len(constants("bigfft_file.h")) == 5
    assert constants("bigfft_file.f90") == constants("bigfft_file.h")
