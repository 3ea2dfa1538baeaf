#!/usr/bin/env python3
"""Times bigfft, its peers and the floors on one x86-64 node, each in its own launch, interleaved,
and draws the README's plot. MKL takes part where MKLROOT names it, as a conda prefix with mkl-devel
does. A star marks a peer whose measured planning did not finish."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from timing import BIGFFT, BUILD, interleave, median, print_heading, print_row

ROOT = Path(__file__).parents[1]
MKL = os.environ.get("MKLROOT")
Times = dict[str, dict[int, float]]
PLOTTED = {
    "bigfft, threads": "o-",
    "bigfft, ranks": "o-",
    "bigfft, ranks, in place": "o--",
    "MKL, threads": "s-",
    "MKL Cluster FFT": "s--",
    "FFTW, threads": "^-",
    "FFTW-MPI": "^--",
    "classic six-step": "x--",
    "floor: two copies": "k:",
    "floor: FMAs": "k-.",
}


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


def commands_for(log2n: int, arguments: argparse.Namespace, folder: Path) -> dict[str, list[str]]:
    """Where two arrays do not fit, everything is in place."""
    cores, runs = arguments.cores, str(min(2**27 >> log2n, 200) + 1)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    arrays = memory * 0.9 / (16 << log2n)
    plan_time = arguments.plan_time if log2n <= arguments.measure_to else "0"
    wisdom = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "bigfft")
    wisdom.mkdir(parents=True, exist_ok=True)
    ranks = ["mpirun", "-n", str(cores), "--bind-to", "core"]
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
        program = folder / ("mkl" if "mkl" in name else "peer")
        placement = "out" if arrays >= 2 + spare else "in"
        words = [program, name, log2n, runs, pages, placement, plan_time, wisdom / "peers.wisdom"]
        return [str(word) for word in words]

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


def draw(times: Times, path: str, cores: int) -> None:
    figure = Figure(figsize=(7.5, 3.6))
    axes = figure.subplots()
    for name, style in PLOTTED.items():
        rates = {k: 5e-9 * k * 2**k / seconds for k, seconds in times.get(name, {}).items()}
        if rates:
            axes.plot(list(rates), list(rates.values()), style, markersize=4, label=name)
    axes.set_yscale("log")
    ticks = [2**k for k in range(math.floor(math.log2(axes.get_ylim()[0])) + 1, 9)]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.set(xlabel="$\\log_2 N$", ylabel="GFLOP/s", title=f"Complex doubles on {cores} cores")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, dpi=100, bbox_inches="tight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2n", type=int, nargs="+", default=[*range(16, 29, 2), 29, 30])
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5, help="from 2^28 on there is one")
    parser.add_argument("--plan-time", default="inf", help="for each of FFTW's plans")
    parser.add_argument("--measure-to", type=int, default=26, help="beyond it, FFTW estimates")
    parser.add_argument("--plot", metavar="FILE.png")
    arguments = parser.parse_args()

    times: Times = {}
    cells: dict[str, dict[int, str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        for log2n in arguments.log2n:
            commands = commands_for(log2n, arguments, Path(folder))
            rounds = arguments.rounds if log2n < 28 else 1
            for name, records in interleave(commands, rounds, finished=False).items():
                print(f"2^{log2n}, {name}: {median(records):.3g} s", file=sys.stderr)
                seconds = times.setdefault(name, {})[log2n] = median(records)
                star = "*" * any(record["plan_cut_short"] for record in records)
                cells.setdefault(name, {})[log2n] = f"{1e3 * seconds:.4g}{star}"
    print_heading("Milliseconds", *(f"2^{log2n}" for log2n in arguments.log2n))
    for name, row in cells.items():
        print_row(name, *(row.get(log2n, "") for log2n in arguments.log2n))
    if arguments.plot:
        draw(times, arguments.plot, arguments.cores)


if __name__ == "__main__":
    main()
