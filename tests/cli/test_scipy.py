"""File jobs of every kind, on slabs and pencils, against SciPy in long double."""

import os
from dataclasses import dataclass

import numpy as np
import pytest
import scipy.fft
from conftest import error, noise

KINDS = ["dft"] + [f"{name}{number}" for name in ("dct", "dst") for number in range(1, 5)]
LENGTHS = [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 23, 30, 32, 37, 64, 101, 130, 257]
MOST_RANKS = 12
RANDOM_CASES = int(os.environ.get("BIGFFT_SCIPY_CASES", "0"))


@dataclass
class Case:
    ranks: int
    shape: tuple
    axes: tuple
    kinds: str  # one for all axes, or one for each
    flags: str = ""
    real_file: bool = False  # whether the file is real although --real does not demand it
    order: str = "C"


def by_scipy(x, case):
    """Returns the input that the case takes, made of complex samples, and its transform."""
    inverse, real = "--inverse" in case.flags, "--real" in case.flags
    kinds = dict(zip(case.axes, case.kinds.split(",") * len(case.axes), strict=False))
    dft_axes = [axis for axis, kind in kinds.items() if kind == "dft"]
    lengths = [case.shape[axis] for axis in dft_axes]
    if real and inverse and dft_axes:
        x = x.take(range(lengths[-1] // 2 + 1), dft_axes[-1])
    elif real or case.real_file:
        x = x.real
    y = x.astype(np.result_type(x, np.longdouble))
    for axis, kind in kinds.items():
        if kind != "dft":
            y = getattr(scipy.fft, "i" * inverse + kind[:3])(y, int(kind[3]), axis=axis)
    if dft_axes:
        y = getattr(scipy.fft, "i" * inverse + "r" * real + "fftn")(y, lengths, dft_axes)
    return x, y


def error_of_case(bigfft, folder, case):
    x, expected = by_scipy(noise(case.shape), case)
    np.save(folder / "x.npy", np.asarray(x, order=case.order))
    flags = ["--shape", "x".join(map(str, case.shape)), "--axes", ",".join(map(str, case.axes))]
    flags += ["--kind", case.kinds, *case.flags.split(), "--verify", "full", "--json"]
    flags += ["--input", "x.npy", "--output", "y.npy", "--accel", "none", "--threads", 1]
    outcome = bigfft(*flags, ranks=case.ranks if case.ranks > 1 else None)
    assert outcome.code == 0, (case, outcome.err)
    assert outcome.record["verified"]
    got = np.load(folder / "y.npy")
    assert (got.shape, got.dtype.kind) == (expected.shape, expected.dtype.kind), case
    return error(got, expected)


CASES = [
    *(Case(1, (300,), (0,), kind, real_file=True) for kind in KINDS[1:]),
    Case(1, (2, 3, 2, 3, 1, 3, 2, 5), range(8), ",".join(KINDS[1:]), "--inverse"),
    Case(1, (9, 8, 7), (2, 0), "dft", "--real --inverse", order="F"),
    Case(1, (6, 5, 150), (0, 1, 2), "dft,dst1,dft", "--real --inverse --in-place"),
    Case(2, (101,), (0,), "dst2", "--inverse", real_file=True),
    Case(2, (17, 1, 23), (0, 1, 2), "dct2", "--layout transposed --in-place", real_file=True),
    Case(3, (10, 7), (1, 0), "dct1,dft", "--real --layout transposed"),
    Case(4, (13, 6, 9), (0, 1, 2), "dft", "--real --layout pencil --in-place"),
    Case(5, (3, 7, 4, 5), (3, 0, 1), "dst3,dft,dct4", "--no-shared-memory", real_file=True),
    Case(6, (5, 8, 7), (2, 1, 0), "dft,dft,dct2", "--real --inverse --grid 2x3"),
    Case(12, (2, 3, 11), (0, 1, 2), "dct3,dft,dst4", "--grid 3x4 --no-shared-memory"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.ranks} {case.kinds} {case.flags}")
def test_files_match_scipy(bigfft, tmp_path, case):
    assert error_of_case(bigfft, tmp_path, case) <= 2e-15


def random_case(random, ranks):
    shape = random.choice(LENGTHS, random.choice([1, 2, 3, 3, 3, 4, 5]))
    while shape.prod() > 200_000:
        shape[shape.argmax()] = random.choice(LENGTHS)
    axes = random.permutation(len(shape))[: max(random.integers(1, len(shape) + 1, 2))]
    if random.random() < 0.4:
        axes.sort()
    dft_share = random.choice([0, 0.5, 1])
    kinds = [
        "dft" if random.random() < dft_share else random.choice(KINDS[1 + (shape[axis] == 1) :])
        for axis in axes
    ]
    layouts = ["", "--layout transposed", "--layout pencil"] if len(shape) > 1 else [""]
    if len(shape) > 2:
        columns = random.choice([q for q in range(1, ranks + 1) if ranks % q == 0])
        layouts += [f"--grid {ranks // columns}x{columns}"] * 2
    switches = ["--real", "--inverse", "--in-place", "--no-shared-memory"]
    flags = [random.choice(layouts), *(flag for flag in switches if random.random() < 0.5)]
    return Case(
        ranks,
        tuple(shape.tolist()),
        tuple(axes.tolist()),
        ",".join(kinds),
        " ".join(flags),
        real_file=random.random() < 0.5,
        order=random.choice(["C", "C", "F"]),
    )


@pytest.mark.skipif(not RANDOM_CASES, reason="tests/trials scipy runs it")
def test_random_files_match_scipy(bigfft, tmp_path):
    random = np.random.default_rng(2026)
    cases = [random_case(random, 1 + number % MOST_RANKS) for number in range(RANDOM_CASES)]
    errors = [error_of_case(bigfft, tmp_path, case) for case in cases]
    worst = np.argmax(errors)
    print(f"\nThe worst error of {len(cases)} cases is {errors[worst]:.2e}, in {cases[worst]}")
    assert errors[worst] <= 2e-15
