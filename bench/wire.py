#!/usr/bin/env python3
"""Times two hosts of the test cluster, each on a core of its own, over shaped links. Needs root."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from timing import BIGFFT, BUILD, interleave, median, print_heading, print_row, record_of, timed

ONE_THREAD = ["--threads", "1"]
CLUSTER = str(Path(__file__).parents[1] / "tests" / "slurm" / "cluster")
HOSTS = [CLUSTER, "run", "srun", "--quiet", "--mpi=pmix", "--nodelist=n1,n2", "--cpus-per-task=2"]
HOSTS += ["--cpu-bind=none", "sh", "-c", 'exec taskset -c "$SLURM_NODEID" "$@"', "sh"]


def cluster(*words: str) -> str:
    return subprocess.run([CLUSTER, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def against_bare(
    size: list[str], runs: dict[str, tuple[int, list[str]]], log2n: int, gbit: str, rounds: int
) -> None:
    """`size` has the flags for 2^log2n points, and a run has its exchanges and its own flags."""
    cluster("shape", gbit)
    bigfft = [*HOSTS, *BIGFFT, *ONE_THREAD, *size, "--repeat", "3", "--algorithm", "pipeline"]
    commands = {name: bigfft + flags for name, (_, flags) in runs.items()}
    bare = [*HOSTS, str(BUILD / "bench" / "alltoall"), str(log2n)]
    records = interleave(commands | {"bare": bare}, rounds)
    one = median(records["bare"])
    print_heading("Run", "Exchanges", "Median seconds", "Over as many bare all-to-alls")
    print_row("one bare all-to-all", 1, timed(records["bare"]), "1")
    for name, (exchanges, _) in runs.items():
        seconds = median(records[name])
        print_row(name, exchanges, timed(records[name]), f"{seconds / one / exchanges:.3f}")


def floor(log2n: int, gbit: str, rounds: int) -> None:
    """Each layout, and the baselines, against bare all-to-alls of the same bytes."""
    runs = {
        "bigfft, block": (3, []),
        "bigfft, block, in place": (3, ["--in-place"]),
        "bigfft, transposed": (2, ["--layout", "transposed"]),
        "bigfft, cyclic": (1, ["--layout", "cyclic"]),
        "classic six-step": (3, ["--algorithm", "sixstep"]),
        "FFTW-MPI": (3, ["--algorithm", "fftw"]),
    }
    against_bare(["--log2n", str(log2n)], runs, log2n, gbit, rounds)


def cube(log2n: int, gbit: str, rounds: int) -> None:
    """The same for a complex 3-D transform with a transposed spectrum; 2^24 points are 256^3."""
    shape = "x".join(str(2 ** ((log2n + axis) // 3)) for axis in range(3))
    runs = {
        "bigfft": (1, []),
        "bigfft, in place": (1, ["--in-place"]),
        "FFTW-MPI": (1, ["--algorithm", "fftw"]),
    }
    against_bare(["--shape", shape, "--layout", "transposed"], runs, log2n, gbit, rounds)


def choice(log2n: int, gbit: str, rounds: int) -> None:
    """One exchange against three, and what auto takes: on that link, faster ones and one node."""
    flags = [*BIGFFT, *ONE_THREAD, "--log2n", str(log2n), "--repeat", "5", "--algorithm"]
    runs = ["fftw", "pipeline", "soi", "auto"]
    print_heading("Gbit/s", *(f"`{run}`" for run in runs), "`auto` took", "Bytes of `soi`")
    for link in gbit, "8", "16", "none", "one node":
        cluster("shape", "none" if link == "one node" else link)
        launcher = ["mpirun", "-n", "2"] if link == "one node" else HOSTS
        records = interleave({run: launcher + flags + run.split() for run in runs}, rounds)
        taken = sorted({record["algorithm"] for record in records["auto"]})
        sent = [median(records[run], "sent_bytes_per_rank") for run in ("soi", "pipeline")]
        times = (timed(records[run]) for run in runs)
        print_row(link, *times, " or ".join(taken), f"{sent[0] / sent[1]:.3f}" if sent[1] else "-")


def bits(log2n: int, gbit: str, rounds: int) -> None:
    """Whole doubles on the wire against the fewer bits that a tolerance allows."""
    cluster("shape", gbit)
    flags = [*HOSTS, *BIGFFT, *ONE_THREAD, "--log2n", str(log2n), "--repeat", "3", "--algorithm"]
    runs = ["pipeline", "pipeline --tolerance 1e-6", "pipeline --tolerance 1e-2"]
    runs += ["soi", "soi --tolerance 1e-6"]
    records = interleave({run: flags + run.split() for run in runs}, rounds)
    print_heading("Run", "Seconds", "Speed", "Bytes", "Error")
    exact = records["pipeline"]
    for run, each in records.items():
        sent = median(each, "sent_bytes_per_rank") / median(exact, "sent_bytes_per_rank")
        numbers = [timed(each), f"{median(exact) / median(each):.2f}", f"{sent:.3f}"]
        print_row(f"`{run}`", *numbers, f"{median(each, 'rel_error'):.1e}")


def bytes_sent() -> int:
    """By the kernel's count on the first host's link."""
    listing = json.loads(cluster("run", "ip", "-netns", "n1", "-json", "-stats", "link"))
    return int(next(link for link in listing if link["ifname"] == "eth0")["stats64"]["tx"]["bytes"])


def model(log2n: int, gbit: str, rounds: int) -> None:
    """The dry run, calibrated at one size and link speed, against runs at others."""
    cases = [(log2n - 2, 1, "block"), (log2n - 2, 4, "block"), (log2n, 0.5, "cyclic")]
    cases += [(log2n + 1, 1, "transposed"), (log2n + 2, 4, "block"), (log2n + 2, 3, "cyclic")]
    cases += [(log2n, 1, "soi"), (log2n + 2, 8, "soi")]
    cluster("shape", gbit)
    with tempfile.NamedTemporaryFile() as machine:
        calibration = ["calibrate", "--machine", machine.name, "--log2n", str(log2n)]
        subprocess.run([*HOSTS, BIGFFT[0], *calibration, *ONE_THREAD], check=True)
        print_heading("log2 N", "Gbit/s", "Plan", "Seconds", "Time", "Memory", "Bytes")
        for size, link, run in cases:
            layout, algorithm = ("block", run) if run == "soi" else (run, "pipeline")
            cluster("shape", str(link))
            flags = [*BIGFFT, "--log2n", str(size), "--layout", layout, "--repeat", str(rounds)]
            flags += [*ONE_THREAD, "--algorithm", algorithm]
            described = ["--ranks", "2", "--machine", machine.name, "--link-gbit", str(link)]
            dry = json.loads(subprocess.check_output([*flags, "--dry-run", *described]))
            before = bytes_sent()
            real = record_of([*HOSTS, *flags])
            back = 3 / dry["oversampling"] if run == "soi" else 1  # the way back is exact
            sent = (bytes_sent() - before) / (1 + rounds + back)  # with the warm-up
            ratios = [dry["predicted_seconds"] / real["seconds"]]
            ratios += [dry["peak_bytes_per_rank"] / real["peak_bytes_per_rank"]]
            ratios += [dry["sent_bytes_per_rank"] / sent]
            errors = (f"{ratio - 1:+.1%}" for ratio in ratios)
            print_row(size, link, run, f"{real['seconds']:.3g}", *errors)


def main() -> None:
    tables = {table.__name__: table for table in (floor, cube, choice, bits, model)}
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
