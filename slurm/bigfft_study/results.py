"""A row for every point, with what follows from comparing them, as CSV and Markdown."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path

from .jobs import CALIBRATION
from .runner import Outcome, Runner
from .study import Point, Study, write_whole

COPIED = ["ranks", "threads", "layout", "in_place", "seconds", "seconds_best", "tflops"]
COPIED += ["verified", "rel_error", "peak_bytes_per_rank", "sent_bytes_per_rank", "exchanges"]
COPIED += ["plan_cut_short", "slowest_node"]
ENERGY = ["joules", "watts", "idle_watts", "gflops_per_watt"]
LOCAL_NOTE = "Run on one machine: a node here is a set of its ranks."


@dataclass
class Row:
    point: Point
    outcome: Outcome
    efficiency: float | None = None  # TFLOP/s a node, over that on the fewest nodes
    time_ratio: float | None = None  # over the pipeline's
    bound_tflops: float | None = None  # if only the links took time

    def value(self, key: str) -> float | None:
        return self.outcome.record.get(key) if self.outcome.record else None


def link_gbit(study: Study, runner: Runner) -> float | None:
    if study.link_gbit or study.local:
        return None if study.local else study.link_gbit
    if study.machine and Path(study.machine).exists():
        machine = json.loads(Path(study.machine).read_bytes())
    else:
        machine = runner.record_of(CALIBRATION) or {}
    return float(machine.get("link_gbit", 0)) or None


def network_bound(row: Row, gbit: float | None) -> float | None:
    """An exchange takes all but a node's own part of its data over its link."""
    exchanges, nodes = row.value("exchanges"), row.point.nodes
    if not (gbit and exchanges and nodes > 1):
        return None
    single = row.outcome.record and row.outcome.record.get("precision") == "single"
    bits = exchanges * (64 if single else 128) * (row.value("oversampling") or 1)
    seconds_a_point = bits / nodes * (1 - 1 / nodes) / (gbit * 1e9)
    return 5 * row.point.log2n / seconds_a_point / 1e12


def rows_of(study: Study, runner: Runner) -> list[Row]:
    rows = [Row(point, runner.outcome(point.name)) for point in study.points()]
    tflops = {row.point: rate for row in rows if (rate := row.value("tflops"))}
    gbit = link_gbit(study, runner)
    for row in rows:
        point, least = row.point, min(study.nodes)
        first_log2n = study.series_of(point) if study.kind == "weak" else point.log2n
        first = tflops.get(Point(least, first_log2n, point.algorithm))
        ours = tflops.get(Point(point.nodes, point.log2n, "pipeline"))
        if point in tflops:
            row.efficiency = first and tflops[point] / point.nodes / (first / least)
            row.time_ratio = ours and ours / tflops[point]
            row.bound_tflops = network_bound(row, gbit)
    return rows


def as_text(value: object) -> object:
    """A spreadsheet would take these for formulas."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def to_csv(rows: list[Row]) -> str:
    table = []
    for row in rows:
        record = row.outcome.record or {}
        cells = {**vars(row.point), "status": row.outcome.status, "reason": row.outcome.reason}
        cells |= {key: record.get(key) for key in COPIED}
        cells |= {key: getattr(row, key) for key in ("efficiency", "time_ratio", "bound_tflops")}
        cells |= {f"phase_{name}": seconds for name, seconds in record.get("phases", {}).items()}
        cells |= {key: record.get(key) for key in ENERGY}
        table.append({key: as_text(value) for key, value in cells.items()})
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for cells in table for key in cells}))
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()


def remark_on(row: Row) -> str:
    if row.outcome.status != "ok":
        return f"{row.outcome.status}: {row.outcome.reason}".replace("|", "\\|")
    verdict = "verified" if row.value("verified") else "not verified"
    return verdict + (", planning cut short" if row.value("plan_cut_short") else "")


def markdown_of(heading: list[str], lines: list[list[str]]) -> str:
    rows = [heading, ["---"] * len(heading), *lines]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def energy_table(rows: list[Row]) -> str:
    if not any(row.value("joules") for row in rows):
        return "\nEnergy is not available.\n"
    lines = []
    for row in rows:
        cells = [f"{value:.4g}" if (value := row.value(key)) else "not available" for key in ENERGY]
        lines.append([*map(str, vars(row.point).values()), *cells])
    heading = ["Nodes", "log2 N", "Algorithm", "Joules", "Watts", "Idle watts", "GFLOP/s per watt"]
    return "\n" + markdown_of(heading, lines)


def to_markdown(study: Study, rows: list[Row]) -> str:
    heading = ["Nodes", "log2 N", "Algorithm", "Seconds", "TFLOP/s", "Network's bound"]
    lines = []
    for row in rows:
        numbers = [(row.value("seconds"), ".3g"), (row.value("tflops"), ".3g")]
        numbers += [(row.bound_tflops, ".3g"), (row.efficiency, ".0%"), (row.time_ratio, ".2f")]
        cells = ["" if number is None else format(number, form) for number, form in numbers]
        lines.append([*map(str, vars(row.point).values()), *cells, remark_on(row)])
    table = markdown_of([*heading, "Efficiency", "Time ratio", "Status"], lines)
    return table + energy_table(rows) + (f"\n{LOCAL_NOTE}\n" if study.local else "")


def write_tables(study: Study, rows: list[Row], folder: Path) -> None:
    write_whole(folder / "results.csv", to_csv(rows))
    write_whole(folder / "results.md", to_markdown(study, rows))
