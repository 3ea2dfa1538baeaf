"""Debian's PETSc and XMDS2, with and without the drop-in. `tests/trials clients` runs this."""

import re

import h5py
import numpy as np
from conftest import BUILD, ROOT, error

HERE = ROOT / "tests/fftw"
PRELOAD = ["env", f"LD_PRELOAD={BUILD / 'libbigfft_fftw3.so'}", "BIGFFT_VERBOSE=1"]


def compare(launch, program, read_results, **variables):
    for ranks in 2, 3:
        results = []
        for prefix in [], PRELOAD:
            outcome = launch("mpirun", "-n", ranks, *prefix, program, **variables)
            assert outcome.code == 0, outcome.out + outcome.err
            results.append(read_results(outcome))
        assert outcome.errors
        assert all(line.startswith("bigfft: took") for line in outcome.errors), outcome.err
        worst = max(error(got, expected) for expected, got in zip(*results, strict=True))
        print(*outcome.errors, f"largest relative difference: {worst:.1e}", sep="\n")
        assert worst < 1e-13


def test_petscs_fft_matrices(launch):
    flags = launch("pkg-config", "--cflags", "--libs", "PETSc").out.split()
    built = launch("mpicc", HERE / "petsc_matrices.c", *flags, "-lm")
    assert built.code == 0, built.err

    def read_vectors(outcome):
        vectors = re.findall(r"= \[(.*?)\]", outcome.out, re.DOTALL)
        assert len(vectors) == 6
        return [np.array(vector.split(), float) for vector in vectors]

    compare(launch, "./a.out", read_vectors)


def test_an_xmds2_simulation(launch, tmp_path):
    home = {"HOME": str(tmp_path)}  # XMDS2 keeps its configuration and FFTW's wisdom there
    # XMDS2 links FFTW's static libraries, unless the shared ones come first.
    shared = "-Wl,--no-as-needed,-lfftw3_mpi,-lfftw3"
    built = launch("xmds2", HERE / "packet.xmds", LINKFLAGS=shared, **home)
    assert (tmp_path / "packet").exists(), built.out + built.err

    def read_samples(outcome):
        with h5py.File(tmp_path / "packet.h5") as file:
            samples = [file["1/density"][:], file["2/power"][:]]
        (tmp_path / "packet.h5").unlink()
        return samples

    compare(launch, "./packet", read_samples, **home)
