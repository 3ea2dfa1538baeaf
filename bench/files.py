#!/usr/bin/env python3
"""Times whole jobs on files beside flushed copies of them, in turns, and prints the medians.

series   a .dat file of 1 GiB in memory
orders   reading an array of 1 GiB in C and in Fortran order, and for each layout
limit    2^28 int16 samples within 400 MiB, against NumPy
large    a file of 8 GiB within 1 GiB, which needs 24 GiB of disk
many     20 small series, in a loop and in one launch"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from timing import BIGFFT, Record, interleave, median, print_heading, print_row, record_of, timed

Run = Callable[[], Record]


def write_noise(name: str, shape: tuple[int, ...], dtype: str, fortran: bool = False) -> None:
    """Writes a .npy file, or a file without a header if it has another name."""
    generator, left = np.random.default_rng(2026), int(np.prod(shape))
    with Path(name).open("wb") as file:
        if name.endswith(".npy"):
            header = {"descr": np.dtype(dtype).str, "fortran_order": fortran, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call]
        while left:
            count = min(left, 2**22)
            pairs = 1000 * generator.standard_normal((count, 2))
            (pairs.view(complex) if np.dtype(dtype).kind == "c" else pairs[:, 0]).astype(
                dtype
            ).tofile(file)
            left -= count
        file.flush()
        os.fsync(file.fileno())


def drop_from_cache(name: str) -> None:
    with Path(name).open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def copy(name: str) -> Record:
    subprocess.run(["cp", "--reflink=never", name, "y.copy"], check=True)
    subprocess.run(["sync", "y.copy"], check=True)
    return {}


def in_turns(runs: dict[str, Run], rounds: int, cold: str | None = None) -> dict[str, list[Record]]:
    """Adds the seconds from start to exit as "wall". The outputs' names start with y."""
    records: dict[str, list[Record]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            for output in Path().glob("y*"):
                output.unlink()
            os.sync()
            if cold:
                drop_from_cache(cold)
            start = time.perf_counter()
            records[name].append(run() | {"wall": time.perf_counter() - start})
    return records


def print_walls(records: dict[str, list[Record]], reference: float, what: str) -> None:
    print_heading("Run", "Seconds", "Reading", "Writing", f"Over {what}")
    for name, runs in records.items():
        keys = "wall", "read_seconds", "write_seconds"
        times = (timed(runs, key=key) if key in runs[0] else "" for key in keys)
        print_row(name, *times, f"{median(runs, 'wall') / reference:.2f}")


def job(flags: str) -> Run:
    return lambda: record_of([*BIGFFT, *flags.split()])


def series(rounds: int) -> None:
    write_noise("x.dat", (2**28,), "f4")
    runs = {
        "flushed cp": lambda: copy("x.dat"),
        "bigfft": job("--input x.dat --output y.fft"),
        "in memory": job("--log2n 28 --real --precision single --verify bins --repeat 3"),
    }
    records = in_turns(runs, rounds)
    in_memory = records.pop("in memory")
    transform, verification = median(in_memory), median(in_memory, "verify_seconds")
    print(f"In memory, transforming takes {transform:.3g} s and verifying {verification:.3g} s.\n")
    print_walls(
        records, median(records["flushed cp"], "wall") + transform + verification, "the sum"
    )


def orders(rounds: int) -> None:
    print_heading("Shape", "Ranks", "Order", "Layout", "Reading, seconds", "Writing")
    for shape in (8192, 8192), (512, 512, 256):
        for order in "CF":
            write_noise(f"{order}.npy", shape, "c16", order == "F")
        cases = [(1, "C", "block"), (1, "F", "block"), (2, "C", "block"), (2, "F", "block")]
        cases += [(2, "C", "transposed")] + [(2, "C", "pencil")] * (len(shape) > 2)
        commands = {
            str(case): [
                "mpirun",
                "-n",
                str(case[0]),
                "--bind-to",
                "none",
                *BIGFFT,
                "--input",
                f"{case[1]}.npy",
                "--output",
                "y.npy",
                "--layout",
                case[2],
                "--in-place",
            ]
            for case in cases
        }
        for case, runs in zip(cases, interleave(commands, rounds).values(), strict=True):
            times = (timed(runs, key=key) for key in ("read_seconds", "write_seconds"))
            print_row(" x ".join(map(str, shape)), *case, *times)


def limit(_: int) -> None:
    write_noise("x.raw", (2**28,), "i2")
    record = job("--input x.raw --dtype int16 --output y.npy --real --memory 400M")()
    expected = np.fft.rfft(np.fromfile("x.raw", "i2"))
    error = np.linalg.norm(np.load("y.npy") - expected) / np.linalg.norm(expected)
    peak = record["peak_bytes_per_rank"] / 2**20
    print(f"{record['total_seconds']:.3g} s, at most {peak:.0f} MiB, and an error of {error:.1e}")


def large(rounds: int) -> None:
    for name, points, dtype, output in (
        ("x.npy", 2**29, "c16", "y.npy"),
        ("x.dat", 2**31, "f4", "y.fft"),
    ):
        write_noise(name, (points,), dtype)
        runs: dict[str, Run] = {
            "flushed cp": partial(copy, name),
            name: job(f"--input {name} --output {output} --memory 1G"),
        }
        records = in_turns(runs, rounds, cold=name)
        print_walls(records, median(records["flushed cp"], "wall"), "the copy")
        Path(name).unlink()


def many(rounds: int) -> None:
    names = [f"x{number}.dat" for number in range(20)]
    for name in names:
        write_noise(name, (2**18,), "f4")

    def loop() -> Record:
        for name in names:
            job(f"--input {name} --output y.fft")()
        return {}

    def launch() -> Record:
        subprocess.run([*BIGFFT, "--output-dir", "out", *names], check=True, capture_output=True)
        return {}

    records = in_turns({"a loop": loop, "one launch": launch}, rounds)
    print_walls(records, median(records["a loop"], "wall"), "the loop")


def main() -> None:
    parts = {part.__name__: part for part in (series, orders, limit, large, many)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", help="on the disk to measure; by default the temporary one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        os.chdir(folder)
        parts[arguments.part](arguments.rounds)


if __name__ == "__main__":
    main()
