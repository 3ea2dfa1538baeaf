#!/usr/bin/env python3
"""Times bigfft against its baselines on one node, each in its own launch, interleaved."""

import argparse
import os

from timing import BIGFFT, BUILD, interleave, print_ranking


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2n", type=int, default=26)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    cores, log2n = arguments.cores, str(arguments.log2n)
    ranks = ["mpirun", "-n", str(cores), "--bind-to", "core"]
    threads = ["mpirun", "-n", "1", "--map-by", f"slot:PE={cores}"]
    bigfft = [*BIGFFT, "--log2n", log2n, "--repeat", "3"]
    example = [str(BUILD / "tone"), log2n]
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
    print_ranking(interleave(commands, arguments.rounds), "FFTW-MPI")


if __name__ == "__main__":
    main()
