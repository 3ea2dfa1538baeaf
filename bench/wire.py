#!/usr/bin/env python3
"""Times two hosts of the test cluster, each on a core of its own, over shaped links. Needs root."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from timing import BIGFFT, BUILD, interleave, median, print_heading, print_row, record_of

ONE_THREAD = ["--threads", "1"]
CLUSTER = str(Path(__file__).parents[1] / "tests" / "slurm" / "cluster")
HOSTS = [CLUSTER, "run", "srun", "--quiet", "--mpi=pmix", "--nodelist=n1,n2", "--cpus-per-task=2"]
HOSTS += ["--cpu-bind=none", "sh", "-c", 'exec taskset -c "$SLURM_NODEID" "$@"', "sh"]


def cluster(*words: str) -> str:
    return subprocess.run([CLUSTER, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def floor(log2n: int, gbit: str, rounds: int) -> None:
    """Each layout, and the baselines, against bare all-to-alls of the same bytes."""
    cluster("shape", gbit)
    bigfft = [*HOSTS, *BIGFFT, *ONE_THREAD, "--log2n", str(log2n), "--repeat", "3"]
    runs = {
        "bigfft, block": (3, []),
        "bigfft, block, in place": (3, ["--in-place"]),
        "bigfft, transposed": (2, ["--layout", "transposed"]),
        "bigfft, cyclic": (1, ["--layout", "cyclic"]),
        "classic six-step": (3, ["--algorithm", "sixstep"]),
        "FFTW-MPI": (3, ["--algorithm", "fftw"]),
    }
    commands = {name: bigfft + flags for name, (_, flags) in runs.items()}
    bare = [*HOSTS, str(BUILD / "bench" / "alltoall"), str(log2n)]
    records = interleave(commands | {"bare": bare}, rounds)
    one = median(records["bare"])
    print_heading("Run", "Exchanges", "Median seconds", "Over as many bare all-to-alls")
    print_row("one bare all-to-all", 1, f"{one:.3f}", "1")
    for name, (exchanges, _) in runs.items():
        seconds = median(records[name])
        print_row(name, exchanges, f"{seconds:.3f}", f"{seconds / one / exchanges:.3f}")


def bytes_sent() -> int:
    """By the kernel's count on the first host's link."""
    listing = json.loads(cluster("run", "ip", "-netns", "n1", "-json", "-stats", "link"))
    return int(next(link for link in listing if link["ifname"] == "eth0")["stats64"]["tx"]["bytes"])


def model(log2n: int, gbit: str, rounds: int) -> None:
    """The dry run, calibrated at one size and link speed, against runs at others."""
    cases = [(log2n - 2, 1, "block"), (log2n - 2, 4, "block"), (log2n, 0.5, "cyclic")]
    cases += [(log2n + 1, 1, "transposed"), (log2n + 2, 4, "block"), (log2n + 2, 3, "cyclic")]
    cluster("shape", gbit)
    with tempfile.NamedTemporaryFile() as machine:
        calibration = ["calibrate", "--machine", machine.name, "--log2n", str(log2n)]
        subprocess.run([*HOSTS, BIGFFT[0], *calibration, *ONE_THREAD], check=True)
        print_heading("log2 N", "Gbit/s", "Layout", "Seconds", "Time", "Memory", "Bytes")
        for size, link, layout in cases:
            cluster("shape", str(link))
            flags = [*BIGFFT, "--log2n", str(size), "--layout", layout, "--repeat", str(rounds)]
            flags += ONE_THREAD
            described = ["--ranks", "2", "--machine", machine.name, "--link-gbit", str(link)]
            dry = json.loads(subprocess.check_output([*flags, "--dry-run", *described]))
            before = bytes_sent()
            real = record_of([*HOSTS, *flags])
            sent = (bytes_sent() - before) / (rounds + 2)  # with the warm-up and the way back
            ratios = [dry["predicted_seconds"] / real["seconds"]]
            ratios += [dry["peak_bytes_per_rank"] / real["peak_bytes_per_rank"]]
            ratios += [dry["sent_bytes_per_rank"] / sent]
            errors = (f"{ratio - 1:+.1%}" for ratio in ratios)
            print_row(size, link, layout, f"{real['seconds']:.3g}", *errors)


def main() -> None:
    tables = {table.__name__: table for table in (floor, model)}
    epilog = " ".join(f"{name}: {table.__doc__}" for name, table in tables.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--log2n", type=int, default=24)
    parser.add_argument("--gbit", default="2", help="or none")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BIGFFT_CLUSTER"] = f"{folder}/cluster"
        cluster("up")
        try:
            tables[arguments.table](arguments.log2n, arguments.gbit, arguments.rounds)
        finally:
            cluster("down")


if __name__ == "__main__":
    main()
