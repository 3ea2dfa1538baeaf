"""The SciPy backend against SciPy's own, with as many workers, and bigfft against numpy.fft.

Run it with the build's python/ folder on PYTHONPATH. It fails if a case is over 10% and over 5
microseconds slower, or if 2^24 or 256^3 complex doubles are less than twice as fast.
"""

import argparse
import contextlib
import functools
import importlib
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import bigfft
import numpy as np
from timing import print_heading, print_row

scipy_fft = importlib.import_module("scipy.fft")


class Case(NamedTuple):
    function: str
    shape: tuple[int, ...]
    dtype: str
    axis: int | None = None
    order: Any = "C"
    lengths: int = 1  # so many lengths in turn, up to that of the shape

    def __str__(self) -> str:
        axis = "" if self.axis is None else f" axis={self.axis}"
        order = "" if self.order == "C" else f" order={self.order}"
        lengths = "" if self.lengths == 1 else f", {self.lengths} lengths in turn"
        shape = "x".join(map(str, self.shape))
        return f"{self.function} {shape} {np.dtype(self.dtype)}{axis}{order}{lengths}"


TWICE_AS_FAST = [Case("fft", (2**24,), "D"), Case("fftn", (256, 256, 256), "D")]
LENGTHS = [2**bits for bits in (3, 6, 10, 12, 14, 15, 16, 17, 18, 20, 22)]
LENGTHS += [1009, 10**5, 3**11, 65537, 17 << 13, 1009 << 8, 10**6, 1000003]
ONE_AXIS = [("fft", "D"), ("fft", "F"), ("fft", "d"), ("rfft", "d"), ("rfft", "f"), ("irfft", "D")]
ONE_AXIS += [("dct", "d")]
TABLES = [(128, 256), (256, 256), (1000, 1000), (1009, 1009), (16, 2**16), (2**16, 16), (2**18, 2)]
GRIDS = [(16, 16), (256, 256), (1009, 1009), (2048, 2048), (32,) * 3, (64,) * 3, (100,) * 3]
FORTRAN_TABLES = [(1024, 1024), (2**14, 128), (2**18, 2)]
ALL_AXES = [("fftn", "D"), ("fftn", "F"), ("rfftn", "d"), ("irfftn", "D"), ("dctn", "d")]
CASES = [
    *(Case(name, (length,), dtype) for name, dtype in ONE_AXIS for length in LENGTHS),
    *(Case(name, shape, t, axis) for name, t in ONE_AXIS for shape in TABLES for axis in (0, 1)),
    *(Case(name, shape, dtype) for name, dtype in ALL_AXES for shape in GRIDS),
    *(Case(name, shape, t, order="F") for name, t in ALL_AXES for shape in FORTRAN_TABLES),
    *(Case(name, (1024, 1024), t, axis, "F") for name, t in ONE_AXIS for axis in (0, 1)),
    *(Case("fft2", (2**20 // side**2, side, side), "D") for side in (4, 8, 32)),
    *TWICE_AS_FAST,
]
# Against numpy.fft, for the calls whose overhead or strides matter most.
NUMPY_CASES = [
    *(Case("fft", (length,), "D") for length in (8, 1000, 2**15, 2**20)),
    Case("fft", (300,), "D", lengths=200),
    *(
        Case(name, shape, dtype, axis, order)
        for name, dtype in [("fft", "D"), ("rfft", "d")]
        for shape in [(64, 64), (1000, 1000), (2**16, 16)]
        for axis in (0, 1)
        for order in "CF"
    ),
    *(Case("fft2", (count, side, side), "D") for count in (16, 1024) for side in (8, 32)),
]
FIRST_CALL = Case("first fft", (2**20,), "D")

Timer = Callable[[int], float]  # makes so many calls, and returns the seconds of one


def input_of(case: Case) -> Any:
    x = np.random.default_rng(0).random(case.shape)
    if case.function == "irfft":  # the shape is that of the time domain
        x = scipy_fft.rfft(x, axis=-1 if case.axis is None else case.axis)
    elif case.function == "irfftn":
        x = scipy_fft.rfftn(x)
    return x.astype(case.dtype, case.order)


def await_idle_threads() -> None:
    """OpenMP's threads spin for some milliseconds after a call, which would slow the rival's."""
    for _ in range(50):
        start = time.process_time()
        time.sleep(0.001)
        if time.process_time() - start < 0.0005:
            return


def timers(case: Case, x: Any, workers: int, clock: Callable[[], float]) -> list[Timer]:
    """The rival's and bigfft's. The rival is SciPy, or NumPy if there are no `workers`."""
    if case is FIRST_CALL:
        return [lambda _: first_call("numpy.fft", clock), lambda _: first_call("bigfft", clock)]
    keywords: dict[str, Any] = {"workers": workers} if workers else {}
    if case.axis is not None:
        keywords["axis"] = case.axis
    if case.function == "irfft":  # an odd length is not the default
        keywords["n"] = case.shape[keywords.get("axis", -1)]
    elif case.function == "irfftn":
        keywords["s"] = case.shape
    inputs = [x[cut:] for cut in range(case.lengths)]

    def time_calls(on_bigfft: bool, calls: int) -> float:
        module = scipy_fft if workers else bigfft if on_bigfft else np.fft
        function = getattr(module, case.function)
        await_idle_threads()
        with scipy_fft.set_backend(bigfft) if on_bigfft else contextlib.nullcontext():
            if calls > 1:  # the wait has cooled the caches, which matters to a short call
                function(x, **keywords)
            start = clock()
            for each in inputs * calls:
                function(each, **keywords)
            return (clock() - start) / (calls * case.lengths)

    return [functools.partial(time_calls, on_bigfft) for on_bigfft in (False, True)]


def first_call(module: str, clock: Callable[[], float]) -> float:
    """The seconds of the first transform in a new process, with its planning."""
    script = f"""import numpy, time, {module}
x = numpy.ones({FIRST_CALL.shape}, "{FIRST_CALL.dtype}")
start = time.{clock.__name__}()
{module}.fft(x)
print(time.{clock.__name__}() - start)"""
    return float(subprocess.check_output([sys.executable, "-c", script]))


def is_miss(case: Case, theirs: float, ours: float) -> bool:
    return ours > (theirs / 2 if case in TWICE_AS_FAST else max(1.1 * theirs, theirs + 5e-6))


def compare(case: Case, sides: list[Timer], seconds: float) -> tuple[float, float]:
    """The median seconds of a call on each side, over rounds in which they take turns.

    Among hundreds of cases, noise alone would make some miss. So a miss gets more rounds, and the
    medians are then those of all its rounds.
    """
    for side in sides:
        side(1)  # this call plans
    calls = 1
    while True:
        times = [[side(calls) for side in sides]]
        if calls * case.lengths * sum(times[0]) > seconds / 10:
            break
        calls *= 4
    for rounds in 4, 16:
        times += [[side(calls) for side in sides] for _ in range(rounds)]
        theirs, ours = (statistics.median(column) for column in zip(*times, strict=True))
        if not is_miss(case, theirs, ours):
            break
    return theirs, ours


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=sorted({1, cores}))
    parser.add_argument("--only", default="", help="a regular expression for the cases to run")
    parser.add_argument("--seconds", type=float, default=0.05, help="the time for a short case")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    flags = parser.parse_args()
    clock = time.process_time if flags.cpu_time else time.perf_counter
    print(f"SciPy {importlib.import_module('scipy').__version__}, NumPy {np.__version__}\n")
    print_heading("Case", "Rival", "Its microseconds", "bigfft's", "Speed over it", "Miss")
    runs = [(case, flags.workers) for case in CASES]
    runs += [(case, [0]) for case in (*NUMPY_CASES, FIRST_CALL)]
    misses = 0
    for case, counts in runs:
        if not re.search(flags.only, str(case)):
            continue
        x = input_of(case)
        for workers in counts:
            theirs, ours = compare(case, timers(case, x, workers, clock), flags.seconds)
            misses += (missed := is_miss(case, theirs, ours))
            rival = f"SciPy, workers={workers}" if workers else "NumPy"
            times = f"{1e6 * theirs:.1f}", f"{1e6 * ours:.1f}", f"{theirs / ours:.2f}"
            print_row(case, rival, *times, "yes" if missed else "")
    if misses:
        raise SystemExit(f"{misses} cases miss their target")


if __name__ == "__main__":
    main()
