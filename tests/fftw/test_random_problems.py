"""Seeded random FFTW-MPI problems, run by one program with and without the drop-in."""

import itertools
import math
import os
import random
from collections import Counter
from dataclasses import dataclass

import numpy as np
from conftest import BUILD, error

PROBLEMS = int(os.environ.get("BIGFFT_FFTW_PROBLEMS", "0"))
SEED = os.environ.get("BIGFFT_FFTW_SEED", "2026")
C2C, R2C, C2R, R2R, TRANSPOSE = range(5)
DESTROY_INPUT, UNALIGNED, PRESERVE_INPUT, ESTIMATE = 1, 2, 16, 64
SCRAMBLED_OUT, TRANSPOSED_IN, TRANSPOSED_OUT = 1 << 28, 1 << 29, 1 << 30
R2R_KINDS, REDFT00 = range(11), 3
PRECISIONS = {"double": (np.float64, 1e-14), "single": (np.float32, 5e-6)}
SUMMARY = np.dtype(
    [("local_sizes", np.intp, 5)]
    + [(name, np.intp) for name in ("output_reals", "planned", "kept_input", "kept_guards")]
)


@dataclass
class Problem:
    planner: int
    n: list
    howmany: int
    blocks: list
    sign: int
    flags: int
    in_place: bool
    new_arrays: bool
    kinds: list

    def line(self):
        numbers = [self.planner, len(self.n), self.howmany, *self.blocks, self.sign, self.flags]
        numbers += [self.in_place, self.new_arrays]
        for five in self.n, self.kinds:
            numbers += (five + [0] * 5)[:5]
        return " ".join(str(int(number)) for number in numbers) + "\n"


def random_shape(rng, dimensions):
    if dimensions == 1:
        return [rng.randint(2, 70) * rng.choice([2, 3, 4, 7, 16, 17, 36, 64])]
    longest = round(rng.choice([300, 3000, 30000]) ** (1 / dimensions) * 1.5)
    return [1 if rng.random() < 0.03 else rng.randint(2, longest) for _ in range(dimensions)]


def random_layout_flags(rng, planner, dimensions):
    if dimensions == 1:
        return rng.choice([0, SCRAMBLED_OUT]) if planner == C2C else 0
    allowed = {R2C: [TRANSPOSED_OUT], C2R: [TRANSPOSED_IN]}
    flags = allowed.get(planner, [TRANSPOSED_IN, TRANSPOSED_OUT])
    return sum(flag for flag in flags if rng.random() < 0.4)


def random_block(rng, problem, side, ranks):
    """local_size misreports a block that holds all of axis 1, so there is none."""
    flag = (TRANSPOSED_IN, TRANSPOSED_OUT)[side]
    axis = side if problem.planner == TRANSPOSE else int(bool(problem.flags & flag))
    length = problem.n[axis]
    if problem.planner in (R2C, C2R) and axis == len(problem.n) - 1:
        length = length // 2 + 1
    least, most = math.ceil(length / ranks), length - 1 if axis else length + 1
    return rng.randint(least, most) if least <= most and rng.random() < 0.8 else 0


def random_problem(rng, ranks):
    planner = rng.choice([C2C, C2C, C2C, R2C, R2C, C2R, C2R, R2R, R2R, TRANSPOSE])
    choices = [2, 2, 3, 3, 3, 4, 5] + {C2C: [1, 1, 1], R2R: [1]}.get(planner, [])
    dimensions = 2 if planner == TRANSPOSE else rng.choice(choices)
    n = random_shape(rng, dimensions)
    howmany = rng.choice([1, 1, 1, 2, 3, 4, 8])
    if planner == R2R and dimensions == 1:
        howmany += ranks - 1  # FFTW needs one for each rank
    # REDFT00 needs two points.
    kinds = [rng.choice([k for k in R2R_KINDS if length > 1 or k != REDFT00]) for length in n]
    flags = ESTIMATE | random_layout_flags(rng, planner, dimensions)
    flags |= rng.choice([0, 0, DESTROY_INPUT, PRESERVE_INPUT, UNALIGNED])
    sign, in_place, new_arrays = rng.choice([-1, 1]), rng.random() < 0.5, rng.random() < 0.5
    problem = Problem(planner, n, howmany, [0, 0], sign, flags, in_place, new_arrays, kinds)
    # Only one way of FFTW's to do 1-D transforms has block sizes.
    has_blocks = dimensions > 1 or (howmany >= ranks and not flags & SCRAMBLED_OUT)
    if has_blocks and rng.random() < 0.3:
        problem.blocks = [random_block(rng, problem, side, ranks) for side in (0, 1)]
    # FFTW's result is wrong if these two differ. test_calls.c checks the drop-in's.
    if planner == C2R and not flags & TRANSPOSED_IN:
        problem.blocks[1] = problem.blocks[0]
    return problem


def read_results(folder, name, ranks, real):
    """Yields each problem's summaries, one for each rank, and all ranks' output."""
    files = [(folder / f"{name}.{rank}").open("rb") for rank in range(ranks)]
    while len(summaries := np.concatenate([np.fromfile(file, SUMMARY, 1) for file in files])):
        parts = zip(files, summaries["output_reals"], strict=True)
        yield summaries, np.concatenate([np.fromfile(f, real, n) for f, n in parts])
    for file in files:
        file.close()


def compare(launch, folder, ranks, precision, count):
    """Returns the drop-in's verdict on each problem: "took", or its reason not to."""
    rng = random.Random(f"{SEED} {ranks} {precision}")
    problems = [random_problem(rng, ranks) for _ in range(count)]
    (folder / "problems").write_text("".join(problem.line() for problem in problems))
    program = [BUILD / f"tests/fftw/fftw_run_problems_{precision}", "problems"]
    preload = ["env", f"LD_PRELOAD={BUILD / 'libbigfft_fftw3.so'}", "BIGFFT_VERBOSE=1"]
    for prefix, name in ([], "fftw"), (preload, "bigfft"):
        outcome = launch("mpirun", "-n", ranks, *prefix, *program, name)
        assert outcome.code == 0, outcome.err[-3000:]
    lines = [line for line in outcome.errors if "scrambled in" not in line]
    real, tolerance = PRECISIONS[precision]
    results = [read_results(folder, name, ranks, real) for name in ("fftw", "bigfft")]
    verdicts = []
    for problem, line, (theirs, expected), (ours, got) in zip(
        problems, lines, *results, strict=True
    ):
        context = f"{line}\n{problem}"
        taken = line.startswith("bigfft: took ")
        assert taken or line.startswith("bigfft: left to FFTW "), context
        verdicts.append("took" if taken else line.split(": ", 2)[2])
        for key in "local_sizes", "output_reals", "planned":
            assert np.array_equal(ours[key], theirs[key]), context
        if problem.planner == TRANSPOSE:
            assert np.array_equal(got, expected), context
        else:
            assert error(got, expected) < tolerance, context
        if taken:
            assert ours["kept_guards"].all(), context
        if taken and not problem.in_place and not problem.flags & DESTROY_INPUT:
            assert ours["kept_input"].all(), context
    return verdicts


def test_the_drop_in_gives_fftws_results(launch, tmp_path):
    runs = [(1, "single"), (2, "double"), (3, "single"), (5, "double")]
    count = 40
    if PROBLEMS:
        runs = list(itertools.product(range(1, 8), PRECISIONS))
        count = math.ceil(PROBLEMS / len(runs))
    verdicts = Counter()
    for ranks, precision in runs:
        verdicts.update(compare(launch, tmp_path, ranks, precision, count))
    for verdict, number in verdicts.most_common():
        print(f"{number} of {verdicts.total()}: {verdict}")
    assert verdicts["took"] >= 0.95 * verdicts.total()
