#!/usr/bin/env python3
"""Times bigfft against its baselines on one node, each in its own launch, interleaved."""

import argparse
import json
import os
import statistics
import subprocess
from pathlib import Path


def seconds_of(command: list[str]) -> float:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    if not output.startswith("{"):  # the example
        return next(float(line.split()[0]) for line in output.splitlines() if "seconds" in line)
    record = json.loads(output)
    if not record["verified"] or record["plan_cut_short"]:
        raise SystemExit(f"not a fair run: {output}")
    return float(record["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2n", type=int, default=26)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    arguments = parser.parse_args()

    cores, log2n = arguments.cores, str(arguments.log2n)
    ranks = ["mpirun", "-n", str(cores), "--bind-to", "core"]
    threads = ["mpirun", "-n", "1", "--map-by", f"slot:PE={cores}"]
    bigfft = [str(arguments.build / "bigfft"), "--log2n", log2n, "--json"]
    bigfft += ["--repeat", "3", "--plan-time", "inf"]
    example = [str(arguments.build / "tone"), log2n]
    on_ranks, on_threads = f"{cores} ranks", f"1 rank of {cores} threads"
    commands = {
        f"FFTW-MPI, {on_ranks}": [*ranks, *bigfft, "--algorithm", "fftw"],
        f"classic six-step, {on_ranks}": [*ranks, *bigfft, "--algorithm", "sixstep"],
        f"bigfft, {on_threads}": [*threads, *bigfft],
        f"bigfft, {on_threads}, in place": [*threads, *bigfft, "--in-place"],
        f"bigfft, {on_ranks}": [*ranks, *bigfft],
        f"bigfft, {on_ranks}, in place": [*ranks, *bigfft, "--in-place"],
        f"bigfft, {on_ranks}, by messages": [*ranks, *bigfft, "--no-shared-memory"],
        f"the example on malloc, {on_threads}": [*threads, *example],
        f"the example on malloc, {on_ranks}": [*ranks, *example],
    }
    rounds = [[seconds_of(c) for c in commands.values()] for _ in range(arguments.rounds)]

    print("| Run | Median seconds | Range | Speed over FFTW-MPI |\n|---|---|---|---|")
    reference = statistics.median(times[0] for times in rounds)
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        median = statistics.median(times)
        spread = f"{min(times):.3g} to {max(times):.3g}"
        print(f"| {name} | {median:.3g} | {spread} | {reference / median:.2f} |")


if __name__ == "__main__":
    main()
