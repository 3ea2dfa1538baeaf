#!/usr/bin/env python3
"""Prints the worst relative L2 error of soi against NumPy at each tolerance, for noise, impulses,
and tones that sweep across a segment and its borders.

It is an mpi4py program: PYTHONPATH=build/python mpirun -n 2 bench/tolerances.py
"""

import argparse
import re
from collections.abc import Iterator

import bigfft
import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray
from timing import print_heading, print_row

Series = NDArray[np.complex128]
COMM = MPI.COMM_WORLD
TOLERANCES = [0, 1e-12, 1e-9, 1e-6]
KINDS = ["Noise", "Impulses", "Tones"]


def signals(n: int, bins: int, tones: int) -> Iterator[tuple[str, Series]]:
    yield "Noise", np.random.default_rng(n).standard_normal(2 * n).view(complex)
    for place in 0, n // COMM.size - 1:
        yield "Impulses", np.eye(1, n, place, dtype=complex)[0]
    for halves in 2 * bins - 2, 2 * bins + 1, *np.linspace(2 * bins, 4 * bins, tones).astype(int):
        yield "Tones", np.exp(1j * np.pi / n * (np.arange(n) * halves % (2 * n)))


def error_of(plan: bigfft.Plan, x: Series, expected: Series) -> float:
    own = plan.input_indices()
    difference = plan(x[own[0] : own[-1] + 1]) - expected[own[0] : own[-1] + 1]
    squares = COMM.allreduce(np.linalg.norm(difference) ** 2)
    return float(np.sqrt(squares) / np.linalg.norm(expected))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2n", type=int, nargs="+", default=[12, 16, 20, 23, 26])
    if COMM.rank == 0:
        print_heading("log2 N", "Tolerance", *KINDS)
    for log2n in parser.parse_args().log2n:
        plans = [bigfft.Plan(2**log2n, comm=COMM, algorithm="soi", tolerance=t) for t in TOLERANCES]
        bins = int(re.findall(r"segments of (\d+)", str(plans[0]))[0])
        worst = np.zeros((len(plans), len(KINDS)))
        for kind, x in signals(2**log2n, bins, 65 if log2n <= 20 else 5):
            expected, column = np.fft.fft(x), worst[:, KINDS.index(kind)]
            np.maximum(column, [error_of(plan, x, expected) for plan in plans], out=column)
        for plan, tolerance, errors in zip(plans, TOLERANCES, worst, strict=True):
            plan.close()
            if COMM.rank == 0:
                print_row(log2n, tolerance or "default", *(f"{error:.1e}" for error in errors))


if __name__ == "__main__":
    main()
