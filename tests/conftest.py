import functools
import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("BIGFFT_BUILD", ROOT / "build"))
INF = """ Data file name without suffix          =  {}
 Telescope used                         =  none
 Number of bins in the time series      =  {}
 Width of each time series bin (sec)    =  6.4e-05
"""

# Lone Open MPI processes would share one session folder, and remove it under each other.
SESSION = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ.update(OMPI_MCA_orte_tmpdir_base=SESSION.name)


def noise(shape):
    return np.random.default_rng(shape).standard_normal((*np.ravel(shape), 2)).view(complex)[..., 0]


def error(got, expected):
    unit = np.abs(expected).max()
    return np.linalg.norm((got - expected) / unit) / np.linalg.norm(expected / unit)


def expected_convolution(x, kernel, mode, correlates):
    """By SciPy, in double precision. It has no circular mode, so that is a wrapped valid one."""
    import scipy.signal

    x, kernel = (a.astype(np.result_type(a, float)) for a in (x, kernel))
    if mode == "circular":
        widths = [(0, n - 1) if correlates else (n - 1, 0) for n in kernel.shape]
        x, mode = np.pad(x, widths, "wrap"), "valid"
    if correlates:
        return scipy.signal.correlate(x, kernel, mode, "fft")
    return scipy.signal.fftconvolve(x, kernel, mode)


class Outcome:
    def __init__(self, process):
        self.code, self.out, self.err = process.returncode, process.stdout, process.stderr
        ours = [line for line in self.err.splitlines() if line.startswith("bigfft: ")]
        self.warnings = [line for line in ours if line.startswith("bigfft: warning")]
        self.errors = [
            line for line in ours if not line.startswith(("bigfft: warning", "bigfft: ["))
        ]

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def record(self):
        assert self.code == 0, self.err
        (record,) = self.records
        return record

    def assert_refused(self, code, cause):
        assert self.code == code, self.err
        assert len(self.errors) == 1, self.err
        assert cause in self.errors[0]


@pytest.fixture
def launch(tmp_path, tmp_path_factory):
    """Runs a command line in the test's own folder."""
    cache = tmp_path_factory.mktemp("cache")

    def run(*words, **variables):
        return Outcome(
            subprocess.run(
                [str(word) for word in words],
                cwd=tmp_path,
                env={**os.environ, "XDG_CACHE_HOME": str(cache), **variables},
                capture_output=True,
                text=True,
                errors="replace",
                timeout=240,
                check=False,
            )
        )

    return run


@pytest.fixture
def _in_own_folder(tmp_path, monkeypatch):
    """Runs the test in its own folder, where it must leave no hidden file."""
    monkeypatch.chdir(tmp_path)
    yield
    assert list(tmp_path.rglob(".*")) == []


@functools.cache
def mpi4py_has_this_mpi():
    script = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI"
    vendor = subprocess.check_output([sys.executable, "-c", script + "; print(MPI.get_vendor())"])
    return (b"Open MPI" in vendor) == (
        b"open-mpi" in subprocess.check_output(["mpirun", "--version"])
    )


@pytest.fixture
def python_on_ranks(launch):
    """Runs a script under mpirun. An exception on one rank ends them all."""
    if not (find_spec("mpi4py") and mpi4py_has_this_mpi()):
        pytest.skip("needs an mpi4py that was built for this MPI")
    return lambda ranks, *words: launch(
        "mpirun", "-n", ranks, sys.executable, "-m", "mpi4py", *words
    )


@pytest.fixture
def program():
    return BUILD / "bigfft"


@pytest.fixture
def bigfft(launch, program):
    def run(*flags, ranks=None, fault=None, opencl_fault=None, **variables):
        launcher = ["mpirun", "-n", ranks] if ranks else []
        for library, name in ("libfaults.so", fault), ("libopencl_faults.so", opencl_fault):
            if name:
                launcher += ["env", f"LD_PRELOAD={BUILD / 'tests' / library}", f"FAULT={name}"]
        return launch(*launcher, program, *flags, **variables)

    return run
