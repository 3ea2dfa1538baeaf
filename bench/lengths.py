#!/usr/bin/env python3
"""Prints the worst relative L2 error against NumPy over many lengths and shapes, on normal noise.

It is an mpi4py program, for any rank count: PYTHONPATH=build/python mpirun -n 3 bench/lengths.py
"""

import itertools
import warnings
from collections.abc import Iterator

import bigfft
import numpy as np
from mpi4py import MPI
from timing import print_heading, print_row

PRIMES = [1009, 65521, 131071, 131101, 1000003, 9999991]
AWKWARD = [2 * 1000003, 3**14, 1009 * 1013, 17**5, 9699690, 2**10 * 9767, 7**4 * 11**2 * 13, 10**7]
SETS: dict[str, list[tuple[int, ...]]] = {
    "1 to 300": [(n,) for n in range(1, 301)],
    "primes": [(n,) for n in PRIMES],
    "awkward": [(n,) for n in AWKWARD],
    "2-D": [(1, 7), (3, 5), (17, 31), (101, 99), (999, 1001), (5, 200003), (40001, 9), (333, 1154)],
}
COMM = MPI.COMM_WORLD


def slice_of(indices: object) -> slice:
    assert isinstance(indices, range)
    return slice(indices.start, indices.stop)


def errors(shape: tuple[int, ...], real: bool) -> Iterator[tuple[bool, float]]:
    """Whether each run was in single precision, and its error. Every input is exact in both."""
    rng = np.random.default_rng(shape)
    noise = rng.standard_normal((2, *shape), np.float32).astype(float)
    x = noise[0] if real else noise[0] + 1j * noise[1]
    bins = (noise[0] + 1j * noise[1])[..., : shape[-1] // 2 + 1 if real else None]
    axes = range(len(shape))
    for inverse in False, True:
        numpys = getattr(np.fft, "i" * inverse + "r" * real + "fftn")
        source = bins if inverse else x
        whole = numpys(source, shape, axes) if COMM.rank == 0 else None
        whole = COMM.bcast(whole)
        for single, in_place in (False, inverse), (True, not inverse):
            dtype = ("fd" if real else "FD")[not single]
            with bigfft.Plan(shape, dtype, comm=COMM, inverse=inverse, in_place=in_place) as plan:
                given, got = plan.arrays()
                given[:] = source[slice_of(plan.input_indices())]
                plan(given, got)
                difference = got - whole[slice_of(plan.output_indices())]
            squares = COMM.allreduce(np.linalg.norm(difference) ** 2)
            yield single, float(np.sqrt(squares) / np.linalg.norm(whole))


def main() -> None:
    warnings.filterwarnings("ignore", "threads share cores")
    if COMM.rank == 0:
        print_heading("Lengths", "Runs", "Worst in double", "Worst in single")
    for name, shapes in SETS.items():
        cases = itertools.product(shapes, (False, True))
        runs = [run for case in cases for run in errors(*case)]
        worst = [np.max([error for kind, error in runs if kind == single]) for single in (0, 1)]
        if COMM.rank == 0:
            print_row(name, len(runs), *(f"{error:.1e}" for error in worst))


if __name__ == "__main__":
    main()
