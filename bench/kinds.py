#!/usr/bin/env python3
"""Times single precision, real data, other lengths and 2-D, each beside what it should beat."""

import argparse
import os

from timing import BIGFFT, interleave, is_cut_short, print_ranking

RIVALS = {
    "halves": (
        "--log2n 26",
        ["--precision single", "--real", "--real --inverse", "--real --precision single"],
    ),
    "primes": ("--log2n 24", ["--size 16777213", "--size 16777259"]),
}
AGAINST_FFTW = ["--size 10000000", "--size 14192640", "--shape 8192x8192"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*RIVALS, "fftw"])
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--plan-time", default="inf", help="seconds for FFTW's planner, which is slow in 1-D"
    )
    arguments = parser.parse_args()

    bigfft = [*BIGFFT, "--repeat", "3"]
    ranks = ["mpirun", "-n", str(arguments.cores), "--bind-to", "core", *bigfft]
    threads = ["mpirun", "-n", "1", "--map-by", f"slot:PE={arguments.cores}", *bigfft]
    if arguments.what in RIVALS:
        first, others = RIVALS[arguments.what]
        runs = [first, *(flags if "--size" in flags else f"{first} {flags}" for flags in others)]
        commands = {f"`{flags}`": [*ranks, *flags.split()] for flags in runs}
        print_ranking(interleave(commands, arguments.rounds), f"`{first}`")
        return
    fftw = ["--algorithm", "fftw", "--plan-time", arguments.plan_time]
    for flags in AGAINST_FFTW:
        rival = f"`{flags}`, FFTW-MPI"
        commands = {
            rival: [*ranks, *flags.split(), *fftw],
            "bigfft, on ranks": [*ranks, *flags.split()],
            "bigfft, on threads": [*threads, *flags.split()],
        }
        records = interleave(commands, arguments.rounds, finished=arguments.plan_time == "inf")
        print_ranking(records, "FFTW-MPI")
        if is_cut_short(records[rival]):
            print(f"\nFFTW's planning was cut short at {arguments.plan_time} s.\n")


if __name__ == "__main__":
    main()
