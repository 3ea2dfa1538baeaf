#!/usr/bin/env python3
"""Times bigfft.convolve beside scipy.signal, in turns, and prints the medians. Each call includes
its planning and its allocations, except in the row "kernel kept". SciPy runs on one thread, as it
does by default, and again on as many as bigfft has.

Run it with the build's python/ folder on PYTHONPATH."""

import argparse
import importlib
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import bigfft
import numpy as np
from timing import print_heading, print_row, with_spread

scipy_fft, signal = (importlib.import_module(f"scipy.{name}") for name in ("fft", "signal"))


def lengths(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split("x")))


def noise(shape: tuple[int, ...], dtype: str, seed: int) -> Any:
    generator = np.random.default_rng(seed)
    values: Any = generator.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return values.astype(dtype, copy=False)


def interleaved_seconds(calls: dict[str, Callable[[], Any]], rounds: int) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=lengths, default=(2**25,), metavar="AxB...")
    parser.add_argument("--kernel-shape", type=lengths, help="by default, the input's")
    parser.add_argument("--dtype", default="float64")
    parser.add_argument("--mode", default="full", choices=("full", "same", "valid"))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    mode, threads = arguments.mode, arguments.threads
    x = noise(arguments.shape, arguments.dtype, 1)
    kernel = noise(arguments.kernel_shape or arguments.shape, arguments.dtype, 2)

    def on_threads() -> Any:
        with scipy_fft.set_workers(threads):
            return signal.fftconvolve(x, kernel, mode)

    expected, out = on_threads(), bigfft.convolve(x, kernel, mode, threads=threads)
    difference = np.linalg.norm(out - expected) / np.linalg.norm(expected)
    del expected
    kept = bigfft.Convolution(x.shape, kernel.shape, x.dtype, mode=mode, threads=threads)
    kept.set_kernel(kernel)
    calls: dict[str, Callable[[], Any]] = {
        "fftconvolve": lambda: signal.fftconvolve(x, kernel, mode),
        f"fftconvolve, {threads} workers": on_threads,
        "bigfft.convolve": lambda: bigfft.convolve(x, kernel, mode, threads=threads),
        "bigfft.Convolution, kernel kept": lambda: kept(x, out),
    }
    if kernel.size < x.size:
        calls["oaconvolve"] = lambda: signal.oaconvolve(x, kernel, mode)
    seconds = interleaved_seconds(calls, arguments.rounds)

    print(str(kept).splitlines()[0], f"The relative difference is {difference:.1e}.\n")
    print_heading("Call", "Seconds", "Speed over fftconvolve")
    for name, times in seconds.items():
        speed = statistics.median(seconds["fftconvolve"]) / statistics.median(times)
        print_row(name, with_spread(times), f"{speed:.2f}")


if __name__ == "__main__":
    main()
