#!/usr/bin/env python3
"""Predicts large jobs twice: by the dry run's model, and by replaying their messages in SimGrid."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from timing import BIGFFT, Record, print_heading, print_row, record_of

ROOT = Path(__file__).parents[1]
SOURCES = ["bench/replay.c", "sixstep/plan/*.c", "sixstep/plan/rules/*.c"]
SOURCES += ["sixstep/run/executor.c", "sixstep/run/workspace.c"]
SOURCES += ["mpi/*.c", "cpu/task_grid.c", "cpu/lines.c", "cpu/move.c"]
SOURCES += [str(path.relative_to(ROOT)) for path in ROOT.glob("core/*.c") if path.stem != "pages"]
CASES = ["36:16:block", "36:16:cyclic", "36:64:block", "36:64:cyclic"]
CASES += ["32:16:soi", "28:64:block", "24:64:block", "26:100:block", "28:256:block"]
PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="all" prefix="n" suffix="" radical="0-{last}" speed="1f" bw="{gbit}Gbps"
           lat="{half_latency}s" sharing_policy="SPLITDUPLEX"/>
</platform>
"""


def build(folder: Path) -> None:
    """The linker drops the executor's functions that the replay does not call."""
    command = ["smpicc", "-O2", "-D_GNU_SOURCE", "-I.", "-Iinclude", "-o", str(folder / "replay")]
    command += ["-fvisibility=hidden", "-ffunction-sections", "-Wl,--gc-sections"]
    command += ["-Wl,--wrap=bf_copy_entries,--wrap=bf_workspace_memory"]
    command += [str(path) for pattern in SOURCES for path in ROOT.glob(pattern)]
    subprocess.run([*command, "-lgomp", "-lm"], cwd=ROOT, check=True)


def simulate(folder: Path, dry: Record, chunks: int) -> float:
    machine, nodes, platform = dry["machine"], dry["nodes"], folder / "platform.xml"
    half_latency = machine["latency_seconds"] / 2
    platform.write_text(
        PLATFORM.format(last=nodes - 1, gbit=machine["link_gbit"], half_latency=half_latency)
    )
    plan = "soi" if dry["algorithm"] == "soi" else dry["layout"]
    settings = ["simulate-computation:no", "shared-malloc:local", "host-speed:1f", "test:0"]
    command = ["smpirun", "-np", nodes, "-platform", platform, "--log=root.threshold:error"]
    command += [f"--cfg=smpi/{setting}" for setting in settings]
    command += [folder / "replay", dry["n"].bit_length() - 1, plan, dry["threads"]]
    command += [machine["pass_gbyte"], machine["copy_gbyte"], chunks]
    return float(record_of([str(word) for word in command])["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="LOG2N:NODES:LAYOUT|soi")
    parser.add_argument("--link-gbit", default="100")
    parser.add_argument("--chunks", type=int, default=48, help="to replay, over all nodes")
    arguments = parser.parse_args()
    heading = ["log2 N", "Nodes", "Plan", "Links alone, s", "Model, s", "SimGrid, s"]
    print_heading(*heading, "Model, TFLOP/s", "SimGrid, TFLOP/s")
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        for log2n, nodes, layout in (case.split(":") for case in arguments.cases):
            flags = ["--log2n", log2n, "--ranks", nodes, "--in-place"]
            flags += ["--algorithm", "soi"] if layout == "soi" else ["--layout", layout]
            flags += ["--link-gbit", arguments.link_gbit]
            dry = json.loads(subprocess.check_output([*BIGFFT, "--dry-run", *flags]))
            chunks = max(arguments.chunks // int(nodes), 1)
            times = [dry["predicted_seconds"], simulate(Path(folder), dry, chunks)]
            rates = [dry["predicted_tflops"] * times[0] / seconds for seconds in times]
            numbers = (f"{number:.3g}" for number in (dry["link_seconds"], *times, *rates))
            print_row(log2n, nodes, layout, *numbers)


if __name__ == "__main__":
    main()
