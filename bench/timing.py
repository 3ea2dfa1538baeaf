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


def is_cut_short(records: list[Record]) -> bool:
    return any(record["plan_cut_short"] for record in records)


def median(records: list[Record], key: str = "seconds") -> float:
    return float(statistics.median(record[key] for record in records))


def with_spread(times: list[float], unit: float = 1) -> str:
    """The median, and half the range in percent of it."""
    middle = statistics.median(times)
    text = f"{float(f'{middle / unit:.3g}'):g}"
    return f"{text} ±{(max(times) - min(times)) / 2 / middle:.0%}" if len(times) > 1 else text


def timed(records: list[Record], unit: float = 1, key: str = "seconds") -> str:
    return with_spread([record[key] for record in records], unit)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_ranking(records: dict[str, list[Record]], rival: str) -> None:
    """The first run is the rival."""
    print_heading("Run", "Seconds", f"Speed over {rival}")
    reference = median(next(iter(records.values())))
    for name, runs in records.items():
        print_row(name, timed(runs), f"{reference / median(runs):.2f}")
