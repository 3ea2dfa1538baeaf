#!/usr/bin/env python3
"""Times this build against another one, such as the last release, in interleaved launches."""

import argparse
import os
import tempfile

from timing import BIGFFT, interleave, median, print_heading, print_row, timed
from wire import HOSTS, ONE_THREAD, cluster

THREADS = ["--threads", "2"]
RANKS = ["mpirun", "-n", "2"]
Case = tuple[str, list[str], list[str]]  # its name, its launcher and its flags


def cases_on_one_node(sizes: list[int]) -> list[Case]:
    cases: list[Case] = []
    for log2n in sizes:
        size = ["--log2n", str(log2n), "--repeat", str(max(3, min(400, 2 ** (28 - log2n))))]
        cases += [(f"2^{log2n}, threads", [], [*size, *THREADS, "--out-of-place"])]
        cases += [(f"2^{log2n}, ranks", RANKS, [*size, "--out-of-place"])]
        cases += [(f"2^{log2n}, ranks, in place", RANKS, [*size, "--in-place"])]
    return cases


def cases_of_other_kinds() -> list[Case]:
    kinds = {
        "2^24, through messages": "--log2n 24 --no-shared-memory",
        "2^24, cyclic": "--log2n 24 --layout cyclic",
        "2^24, real": "--log2n 24 --real",
        "2^24, single": "--log2n 24 --precision single",
        "4194301, a prime": "--size 4194301",
        "4096 x 4096": "--shape 4096x4096",
        "4096 x 4096, real": "--shape 4096x4096 --real",
        "256 rows of 65536": "--size 65536 --batch 256",
    }
    return [(name, RANKS, [*flags.split(), "--repeat", "9"]) for name, flags in kinds.items()]


def cases_on_a_slow_link() -> list[Case]:
    flags = [*ONE_THREAD, "--log2n", "24", "--repeat", "3", "--algorithm"]
    runs = ["pipeline", "pipeline --in-place", "pipeline --layout transposed"]
    runs += ["pipeline --layout cyclic", "soi"]
    return [(f"2 Gbit/s, `{run}`", HOSTS, flags + run.split()) for run in runs]


def compare(cases: list[Case], other: str, rounds: int) -> None:
    print_heading("Case", "Other build, ms", "This build", "Time ratio", "Memory ratio")
    for name, launcher, flags in cases:
        flags = [*BIGFFT[1:], *flags, "--accel", "none", "--verify", "bins"]
        commands = {build: [*launcher, build, *flags] for build in (other, BIGFFT[0])}
        before, after = interleave(commands, rounds).values()
        times = [timed(records, 1e-3) for records in (before, after)]
        keys = "seconds", "peak_bytes_per_rank"
        ratios = [f"{median(after, key) / median(before, key):.2f}" for key in keys]
        print_row(name, *times, *ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the other build's command")
    parser.add_argument("table", choices=["sizes", "kinds", "link"], help="link needs root")
    parser.add_argument("--log2n", type=int, nargs="+", default=[16, 20, 24, 28])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    other = os.path.abspath(arguments.other)
    if arguments.table != "link":
        on_sizes = arguments.table == "sizes"
        cases = cases_on_one_node(arguments.log2n) if on_sizes else cases_of_other_kinds()
        compare(cases, other, arguments.rounds)
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BIGFFT_CLUSTER"] = f"{folder}/cluster"
        cluster("up")
        try:
            cluster("shape", "2")
            compare(cases_on_a_slow_link(), other, arguments.rounds)
        finally:
            cluster("down")


if __name__ == "__main__":
    main()
