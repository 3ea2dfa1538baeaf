"""Interleaved launches, for the benchmarks."""

import json
import os
import statistics
import subprocess
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("BIGFFT_BUILD", Path(__file__).parents[1] / "build"))
BIGFFT = [str(BUILD / "bigfft"), "--json", "--plan-time", "inf"]

Record = dict[str, Any]


def record_of(command: list[str], finished: bool = True) -> Record:
    """With `finished`, planning must not have been cut short."""
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    if not output.startswith("{"):  # the replay
        line = next(line for line in output.splitlines() if "seconds" in line)
        return {"seconds": float(line.split()[0])}
    record: Record = json.loads(output)
    cut_short = finished and record.get("plan_cut_short")
    if not record["verified"] or cut_short or record.get("device_failures"):
        raise SystemExit(f"not a fair run: {output}")
    return record


def interleave(
    commands: dict[str, list[str]], rounds: int, finished: bool = True
) -> dict[str, list[Record]]:
    records: dict[str, list[Record]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            records[name].append(record_of(command, finished))
    return records


def median(records: list[Record], key: str = "seconds") -> float:
    return float(statistics.median(record[key] for record in records))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_ranking(records: dict[str, list[Record]], rival: str) -> None:
    """The first run is the rival."""
    print_heading("Run", "Median seconds", "Range", f"Speed over {rival}")
    reference = median(next(iter(records.values())))
    for name, runs in records.items():
        times = [run["seconds"] for run in runs]
        spread = f"{min(times):.3g} to {max(times):.3g}"
        print_row(name, f"{median(runs):.3g}", spread, f"{reference / median(runs):.2f}")
