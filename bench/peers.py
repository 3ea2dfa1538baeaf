#!/usr/bin/env python3
"""Times bigfft, its peers and the floors on one x86-64 node, each in its own launch, interleaved,
and draws the README's plot. MKL takes part where MKLROOT names it, as a conda prefix with mkl-devel
does. A star marks a peer whose measured planning did not finish. With --shape, it times 3-D
transforms in place instead, beside FFTW-MPI with a measured plan and MKL Cluster FFT."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from timing import (
    BIGFFT,
    BUILD,
    Record,
    interleave,
    is_cut_short,
    median,
    print_heading,
    print_row,
    timed,
)

ROOT = Path(__file__).parents[1]
MKL = os.environ.get("MKLROOT")
Runs = dict[str, dict[int, list[Record]]]  # by name and log2 N
OURS = "bigfft, threads"
PEERS = ["MKL, threads", "MKL Cluster FFT", "FFTW, threads", "FFTW-MPI", "classic six-step"]
PLOTTED = dict(zip([OURS, *PEERS], ["o-", "s-", "s--", "^-", "^--", "v:"], strict=True))


def build(folder: Path) -> None:
    compiler = [
        "mpicc",
        "-O2",
        "-march=native",
        "-fcx-limited-range",
        "-fopenmp",
        "-I.",
        "-Iinclude",
    ]
    libraries = {"peer": [BUILD, "bigfft", "fftw3_mpi", "fftw3_omp", "fftw3"]}
    if MKL:
        parts = ["cdft_core", "intel_lp64", "gnu_thread", "core", "blacs_openmpi_lp64"]
        libraries["mkl"] = [f"{MKL}/lib", *(f"mkl_{part}" for part in parts)]
    for name, (place, *names) in libraries.items():
        flags = ["-DWITH_MKL", f"-idirafter{MKL}/include"] if name == "mkl" else []
        flags += [f"-L{place}", f"-Wl,-rpath,{place},--no-as-needed", *(f"-l{n}" for n in names)]
        command = [*compiler, "bench/peer.c", *flags, "-lm", "-o", str(folder / name)]
        subprocess.run(command, cwd=ROOT, check=True)


def wisdom_file() -> Path:
    """FFTW keeps its measured plans here, so that only a size's first launch is slow."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "bigfft")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "peers.wisdom"


def peer_command(folder: Path, name: str, *words: object) -> list[str]:
    """The words are the arguments of bench/peer.c between its name and its wisdom file."""
    program = folder / ("mkl" if "mkl" in name else "peer")
    return [str(word) for word in (program, name, *words, wisdom_file())]


def rank_on_each_core(cores: int) -> list[str]:
    return ["mpirun", "-n", str(cores), "--bind-to", "core"]


def commands_for(log2n: int, arguments: argparse.Namespace, folder: Path) -> dict[str, list[str]]:
    """Where two arrays do not fit, everything is in place."""
    cores, runs = arguments.cores, str(arguments.repeat or min(2**27 >> log2n, 200) + 1)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    arrays = memory * 0.9 / (16 << log2n)
    plan_time = arguments.plan_time if log2n <= arguments.measure_to else "0"
    ranks = rank_on_each_core(cores)
    threads = [
        "mpirun",
        "-n",
        "1",
        "--map-by",
        f"slot:PE={cores}",
        "-x",
        f"MKL_NUM_THREADS={cores}",
    ]
    ours = [*BIGFFT, "--log2n", str(log2n), "--repeat", runs, "--plan-time", plan_time]
    ours += ["--verify", "bins", "--accel", "none"]

    def peer(name: str, pages: str = "huge", spare: int = 0) -> list[str]:
        placement = "out" if arrays >= 2 + spare else "in"
        return peer_command(folder, name, log2n, runs, pages, placement, plan_time)

    commands = {
        "bigfft, threads": [*threads, *ours],
        "bigfft, ranks": [*ranks, *ours],
        "bigfft, ranks, in place": [*ranks, *ours, "--in-place"],
    }
    for pages, note in [("huge", ""), ("malloc", ", on malloc")][: 1 + (log2n == 26)]:
        if note:
            commands["bigfft, threads" + note] = [*threads, *peer("bigfft", pages)]
            commands["bigfft, ranks" + note] = [*ranks, *peer("bigfft", pages)]
        if arrays >= 2:
            commands["FFTW, threads" + note] = [*threads, *peer("fftw", pages)]
            commands["FFTW-MPI" + note] = [*ranks, *peer("fftw", pages)]
        if MKL and arrays >= 2:
            commands["MKL, threads" + note] = [*threads, *peer("mkl", pages, 1)]
        if MKL and arrays >= 3:  # even in place, it takes that much
            commands["MKL Cluster FFT" + note] = [*ranks, *peer("mkl-cluster", pages, 1)]
    if log2n == 26:
        commands["bigfft, threads, AVX2"] = [*threads, *ours, "--kernels", "avx2"]
        commands["bigfft, ranks, by messages"] = [*ranks, *ours, "--no-shared-memory"]
    if arrays >= 3:
        commands["classic six-step"] = [*ranks, *ours, "--algorithm", "sixstep"]
    if arrays >= 2:
        commands["floor: two copies"] = [*threads, *peer("floor-copies")]
        commands["floor: FMAs"] = [*threads, *peer("floor-fmas")]
    return commands


def commands_for_shape(
    shape: str, arguments: argparse.Namespace, folder: Path
) -> dict[str, list[str]]:
    ranks, runs = rank_on_each_core(arguments.cores), str(arguments.repeat or 3)
    ours = [*BIGFFT, "--shape", shape, "--in-place", "--repeat", runs]
    ours += ["--verify", "bins", "--accel", "none"]
    ours += ["--real", "--layout", "transposed"] if arguments.real else []
    peers = {"FFTW-MPI": "fftw"}
    if MKL:
        peers["MKL Cluster FFT"] = "mkl-cluster"
        peers["MKL Cluster FFT with a workspace"] = "mkl-cluster-workspace"
    commands = {"bigfft": [*ranks, *ours]}
    for title, name in peers.items():
        peer = peer_command(folder, name, shape, runs, "huge", "in", "inf")
        commands[title] = [*ranks, *peer, *(["real"] if arguments.real else [])]
    return commands


def time_shapes(arguments: argparse.Namespace, folder: Path) -> None:
    """Prints a row for each shape as soon as it is measured."""
    kind = "real, transposed spectrum" if arguments.real else "complex, natural order"
    for row, shape in enumerate(arguments.shape):
        records = interleave(commands_for_shape(shape, arguments, folder), arguments.rounds)
        if row == 0:
            ratios = "Speed over the fastest peer", "Peak memory over the data"
            print_heading(f"Median seconds; {kind}", *records, *ratios)
        times = [median(each) for each in records.values()]
        data_bytes = math.prod(map(int, shape.split("x"))) * (8 if arguments.real else 16)
        peak = arguments.cores * max(each["peak_bytes_per_rank"] for each in records["bigfft"])
        ratios = f"{min(times[1:]) / times[0]:.2f}", f"{peak / data_bytes:.3f}"
        print_row(shape, *map(timed, records.values()), *ratios)


def speed_over_fastest_peer(runs: Runs) -> dict[int, float]:
    peers = [runs[name] for name in PEERS if name in runs]
    return {
        log2n: min(times) / median(records)
        for log2n, records in runs[OURS].items()
        if (times := [median(peer[log2n]) for peer in peers if log2n in peer])
    }


def draw(runs: Runs, path: str, cores: int) -> None:
    """The numbers are bigfft's speed over that of the fastest peer at each size."""
    figure = Figure(figsize=(7.5, 3.6))
    axes = figure.subplots()
    for name in filter(runs.__contains__, PLOTTED):
        rates = {k: 5e-9 * k * 2**k / median(records) for k, records in runs[name].items()}
        label = "bigfft" if name == OURS else name
        (line,) = axes.plot(list(rates), list(rates.values()), PLOTTED[name], ms=5, label=label)
        estimated = [k for k, records in runs[name].items() if is_cut_short(records)]
        look = {"marker": line.get_marker(), "color": line.get_color(), "mfc": "white", "ls": ""}
        axes.plot(estimated, [rates[k] for k in estimated], **look)  # type: ignore[arg-type]
        for k, speed in speed_over_fastest_peer(runs).items() if name == OURS else []:
            place = (k, rates[k]), (0, 6)
            axes.annotate(f"{speed:.1f}x", *place, textcoords="offset points", ha="center")
    axes.plot([], [], "o", color="black", mfc="white", label="FFTW's plan is\nonly estimated")
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    processor = next(iter(runs[OURS].values()))[0]["processor"]
    title = f"Complex doubles on {cores} cores ({processor}); speed over the fastest peer"
    axes.set_title(title, size=10)
    axes.set(xlabel="$\\log_2 N$", ylabel="GFLOP/s")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, dpi=100, bbox_inches="tight")


def time_lengths(arguments: argparse.Namespace, folder: Path) -> None:
    runs: Runs = {}
    for log2n in arguments.log2n:
        commands = commands_for(log2n, arguments, folder)
        rounds = arguments.rounds if log2n < 28 else 1
        for name, records in interleave(commands, rounds, finished=False).items():
            print(f"2^{log2n}, {name}: {timed(records)} s", file=sys.stderr)
            runs.setdefault(name, {})[log2n] = records
    print_heading("Milliseconds", *(f"2^{log2n}" for log2n in arguments.log2n))
    for name, row in runs.items():
        cells = {k: timed(each, 1e-3) + "*" * is_cut_short(each) for k, each in row.items()}
        print_row(name, *(cells.get(log2n, "") for log2n in arguments.log2n))
    cells = {log2n: f"{speed:.2f}" for log2n, speed in speed_over_fastest_peer(runs).items()}
    print_row(f"{OURS}, over the fastest peer", *(cells.get(k, "") for k in arguments.log2n))
    if arguments.plot:
        draw(runs, arguments.plot, arguments.cores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2n", type=int, nargs="+", default=[*range(16, 29, 2), 29, 30])
    parser.add_argument("--shape", nargs="+", metavar="AxBxC", help="in place of --log2n")
    parser.add_argument("--real", action="store_true", help="with --shape, and transposed")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5, help="from 2^28 on there is one")
    parser.add_argument("--repeat", type=int, help="timed transforms in a launch, after a warm-up")
    parser.add_argument("--plan-time", default="inf", help="for each of FFTW's 1-D plans")
    parser.add_argument("--measure-to", type=int, default=26, help="beyond it, FFTW estimates")
    parser.add_argument("--plot", metavar="FILE.png")
    arguments = parser.parse_args()
    if arguments.real and not arguments.shape:
        parser.error("--real needs --shape")
    if arguments.plot and arguments.shape:
        parser.error("--plot draws only the lengths of --log2n")
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        (time_shapes if arguments.shape else time_lengths)(arguments, Path(folder))


if __name__ == "__main__":
    main()
