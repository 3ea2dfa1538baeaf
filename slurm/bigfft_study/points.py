"""A point is one curve at one problem on one node count."""

import hashlib
import math
import re
from dataclasses import dataclass

BASELINES = ["sixstep", "fftw"]
ALGORITHMS = ["auto", "pipeline", "soi", *BASELINES]
TITLES = {
    "auto": "bigfft",
    "pipeline": "bigfft pipeline",
    "soi": "bigfft one-exchange",
    "sixstep": "classic six-step",
    "fftw": "FFTW-MPI",
}
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


@dataclass(frozen=True)
class Problem:
    flag: str  # log2n, size or shape
    numbers: tuple[int, ...]  # the flag's value

    @property
    def value(self) -> str:
        return "x".join(map(str, self.numbers))

    @property
    def log2n(self) -> float:
        return self.numbers[0] if self.flag == "log2n" else math.log2(math.prod(self.numbers))

    @property
    def title(self) -> str:
        if self.flag == "log2n":
            return "2" + self.value.translate(str.maketrans("0123456789", SUPERSCRIPTS))
        return self.value.replace("x", "\N{MULTIPLICATION SIGN}")

    def doubled(self, times: int) -> "Problem":
        """A shape stays as near to a cube as it can, since its shortest axis doubles."""
        if self.flag == "log2n":
            return Problem(self.flag, (self.numbers[0] + times,))
        lengths = list(self.numbers)
        for _ in range(times):
            lengths[lengths.index(min(lengths))] *= 2
        return Problem(self.flag, tuple(lengths))


@dataclass(frozen=True)
class Curve:
    algorithm: str
    variant: str = ""  # the user's name for some further flags

    @property
    def is_baseline(self) -> bool:
        return self.algorithm in BASELINES

    @property
    def name(self) -> str:
        """Is safe in a file's name, and differs between variants even where case is ignored."""
        if not self.variant:
            return self.algorithm
        word = re.sub(r"[^a-z0-9]+", "_", self.variant.lower())[:32]
        if word != self.variant:
            word += "_" + hashlib.sha256(self.variant.encode(errors="replace")).hexdigest()[:6]
        return f"{self.algorithm}-{word}"


@dataclass(frozen=True)
class Point:
    nodes: int
    problem: Problem
    curve: Curve
    first_problem: Problem  # the one on the fewest nodes, which differs in weak scaling

    def job_name(self, index: int) -> str:
        name = f"{self.curve.name}-{self.problem.flag}{self.problem.value}-nodes{self.nodes}"
        return f"{name}-job{index + 1}" if index else name
