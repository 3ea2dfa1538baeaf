#!/usr/bin/env python3
"""Times the CPU and an OpenCL device together, on one node, in interleaved launches."""

import argparse

from timing import BIGFFT, interleave, median, print_heading, print_row, timed

SCHEDULES = ["faia", "static", "dynamic"]
CA = ["--accel", "opencl", "--accel-length", "ca"]


def curve(command: list[str], sizes: list[int], rounds: int) -> None:
    """The three schedules under ca, and the CPU alone, against the classic six-step."""
    print_heading("log2 N", "Classic, seconds", *SCHEDULES, "CPU alone")
    for log2n in sizes or range(20, 29):
        sized = [*command, "--log2n", str(log2n), "--repeat", "3" if log2n > 24 else "9"]
        commands = {"classic": [*sized, "--algorithm", "sixstep"]}
        commands |= {name: [*sized, *CA, "--schedule", name] for name in SCHEDULES}
        runs = interleave(commands | {"cpu": [*sized, "--accel", "none"]}, rounds)
        classic = median(runs.pop("classic"))
        cells = [f"{classic / median(records):.2f}" for records in runs.values()]
        for i, name in enumerate(SCHEDULES):
            cells[i] += f" ({median(runs[name], 'accel_share'):.0%})"
        print_row(log2n, f"{classic:.3g}", *cells)


def sharing(command: list[str], sizes: list[int], rounds: int) -> None:
    """Whole passes with one thread for the CPU engine and one for PoCL, apart and together."""
    print_heading("log2 N", "CPU, seconds", "Device", "FAIA", "Share", "Of the summed rates")
    one_each = ["env", "POCL_MAX_PTHREAD_COUNT=1", "POCL_CPU_MAX_CU_COUNT=1"]
    for log2n in sizes or [24, 26]:
        sized = [*one_each, *command, "--log2n", str(log2n), "--threads", "1", "--accel"]
        commands = {"cpu": [*sized, "none"], "device": [*sized, "opencl", "--accel-share", "1"]}
        runs = interleave(commands | {"faia": [*sized, "opencl"]}, rounds)
        cpu, device, both = map(median, runs.values())
        share, reached = median(runs["faia"], "accel_share"), 1 / both / (1 / cpu + 1 / device)
        times = map(timed, runs.values())
        print_row(log2n, *times, f"{share:.0%}", f"{reached:.0%}")


def auto(command: list[str], sizes: list[int], rounds: int) -> None:
    """What --accel auto costs."""
    print_heading("log2 N", "none, seconds", "auto", "Ratio")
    for log2n in sizes or [22, 24]:
        sized = [*command, "--log2n", str(log2n), "--repeat", "9", "--accel"]
        runs = interleave({name: [*sized, name] for name in ("none", "auto")}, rounds)
        none, chosen = map(median, runs.values())
        print_row(log2n, f"{none:.3g}", f"{chosen:.3g}", f"{chosen / none:.3f}")


def main() -> None:
    tables = {table.__name__: table for table in (curve, sharing, auto)}
    epilog = " ".join(f"{name}: {table.__doc__}" for name, table in tables.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--log2n", type=int, nargs="+", default=[])
    parser.add_argument("--rounds", type=int, default=5)
    arguments, flags = parser.parse_known_args()
    tables[arguments.table]([*BIGFFT, *flags], arguments.log2n, arguments.rounds)


if __name__ == "__main__":
    main()
