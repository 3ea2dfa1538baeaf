"""A row for every point: the median of its jobs, and what follows from comparing the points."""

import contextlib
import json
import math
import os
import statistics
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .dry_run import machine_flags, predict_as_run
from .files import write_whole
from .jobs import CALIBRATION, command_in
from .points import BASELINES, TITLES, Curve, Point
from .runner import Outcome, Runner
from .study import Record, Study, StudyError

SAME_ACROSS_FOLDERS = ["real", "precision", "kind", "axes", "direction", "processor"]


@dataclass
class Row:
    study: Study
    folder: Path
    point: Point
    outcome: Outcome  # of the first job that has no result, if there is one
    records: list[Record]  # of the jobs that have one, from the fastest to the slowest
    prediction: Record
    label: str = ""  # of the point's curve
    link_gbit: float | None = None
    efficiency: float | None = None  # TFLOP/s a node, over that on the fewest nodes
    time_ratio: float | None = None  # over that of bigfft's first curve
    bound_tflops: float | None = None  # if only the links took time
    speedups: dict[str, float] = field(default_factory=dict)  # over each baseline
    cut_short_baselines: set[str] = field(default_factory=set)  # among those

    @property
    def record(self) -> Record:
        """That of the job in the middle, with the median time of all the jobs."""
        if not self.records:
            return {}
        middle = self.records[(len(self.records) - 1) // 2]
        seconds = statistics.median(record["seconds"] for record in self.records)
        rate = middle["tflops"] and middle["tflops"] * (middle["seconds"] / seconds)
        verified = all(record["verified"] for record in self.records)
        cut_short = any(record.get("plan_cut_short") for record in self.records)
        changes = {"seconds": seconds, "tflops": rate, "verified": verified}
        return middle | changes | {"plan_cut_short": cut_short}

    def value(self, key: str) -> Any:
        return self.record.get(key)

    @property
    def spread(self) -> tuple[float, float]:
        """The least and the most seconds of the jobs, or of the timed runs in a lone job."""
        times = [record["seconds"] for record in self.records]
        if len(times) == 1:
            times += self.records[0].get("seconds_all", [])
        return min(times), max(times)

    def distinct(self, key: str) -> list[Any]:
        """The values that the point's jobs have for a key. Release 1.0 lacks some keys."""
        values = [record[key] for record in self.records if record.get(key) is not None]
        return [value for at, value in enumerate(values) if value not in values[:at]]


def with_calibration(study: Study, runner: Runner) -> Study:
    """The study, with the machine file that it was given or else the one that it measured."""
    if study.machine and Path(study.machine).exists():
        return study
    measured = runner.record_of(CALIBRATION, "bigfft_machine")
    if not measured:
        return replace(study, machine=None)
    path = runner.path(CALIBRATION, "machine")
    if not path.exists():  # the job's own output may have a launcher's lines in it
        with contextlib.suppress(OSError):
            write_whole(path, json.dumps(measured) + "\n")
    return replace(study, machine=str(path))


def link_gbit(study: Study, runner: Runner) -> float | None:
    if study.link_gbit or study.local:
        return None if study.local else study.link_gbit
    machine = runner.record_of(CALIBRATION, "bigfft_machine") or {}
    try:
        if study.machine and Path(study.machine).exists():
            machine = json.loads(Path(study.machine).read_bytes())
        return float(machine.get("link_gbit", 0)) or None
    except (ValueError, TypeError, AttributeError) as error:
        raise StudyError(f"{study.machine} is no machine file ({error})") from None


def prediction_of(study: Study, runner: Runner, point: Point, record: Record) -> Record:
    """Is kept in the folder, which can then be plotted where there is no bigfft. It is made again
    if the machine's description has changed.

    A result of release 1.0 gets none, since the dry run describes the plans of its own release."""
    name = point.job_name(0)
    if point.curve.is_baseline or "date" not in record:
        return {}
    described = [*machine_flags(study), runner.read(CALIBRATION, "exit")]
    stored = runner.record_of(name, "described", "predicted") or {}
    if stored.get("described") == described:
        return stored
    try:
        prediction = predict_as_run(with_calibration(study, runner), point, record)
    except (StudyError, OSError):
        return {}
    with contextlib.suppress(OSError):  # the folder may be a colleague's
        text = json.dumps(prediction | {"described": described})
        write_whole(runner.path(name, "predicted"), text + "\n")
    return prediction


def row_of(study: Study, runner: Runner, folder: Path, point: Point) -> Row:
    names = [point.job_name(index) for index in range(study.jobs_per_point)]
    outcomes = [runner.outcome(name) for name in names]
    records = [
        outcome.record
        | {"command": command_in(runner.read(name, "sh")), "node_names": runner.read(name, "nodes")}
        for name, outcome in zip(names, outcomes, strict=True)
        if outcome.record
    ]
    records.sort(key=lambda record: record["seconds"])
    outcome = next((outcome for outcome in outcomes if outcome.status != "ok"), outcomes[0])
    prediction = prediction_of(study, runner, point, records[0]) if records else {}
    return Row(study, folder, point, outcome, records, prediction)


def network_bound(row: Row) -> float | None:
    """The dry run counts the bytes that leave a node. Without its record, an exchange is taken to
    send all but a node's own part of its data, and the ranks' counters can only lower that."""
    exchanges, nodes, gbit = row.value("exchanges"), row.point.nodes, row.link_gbit
    if not (gbit and exchanges and nodes > 1 and row.value("tflops")):
        return None
    if seconds := row.prediction.get("link_seconds"):
        seconds *= row.prediction["machine"]["link_gbit"] / gbit
        return float(row.value("tflops") * row.value("seconds") / seconds)
    single = row.value("precision") == "single"
    bits = exchanges * (64 if single else 128) * (row.value("oversampling") or 1)
    bits *= (1 - 1 / nodes) / nodes  # from each node, for each complex point
    if sent := row.value("sent_bytes_per_rank"):
        points = 2**row.point.problem.log2n / (2 if row.value("real") else 1)
        bits = min(bits, 8 * sent * row.value("ranks") / nodes / points)
    levels = math.log2(row.value("n")) if row.value("n") else row.point.problem.log2n
    return float(5 * levels / (bits / (gbit * 1e9)) / 1e12)


def label_of(study: Study, curve: Curve) -> str:
    """Names bigfft's algorithm only where the study has several, or where it is soi."""
    own = set(study.algorithms) - set(BASELINES)
    is_plain = own == {"pipeline"} and not curve.is_baseline
    title = "bigfft" if is_plain else TITLES[curve.algorithm]
    title += " auto" if curve.algorithm == "auto" and len(own) > 1 else ""
    return f"{title}, {curve.variant}" if curve.variant else title


def rows_of(study: Study, folder: Path) -> list[Row]:
    runner = Runner(study, folder)
    rows = [row_of(study, runner, folder, point) for point in study.points()]
    rates = {row.point: row.value("tflops") for row in rows}
    gbit, least = link_gbit(study, runner), min(study.nodes)
    own = [curve for curve in study.curves() if not curve.is_baseline]
    reference = min(own, key=lambda curve: curve.algorithm != "pipeline", default=None)
    for row in rows:
        point, rate = row.point, rates[row.point]
        row.label, row.link_gbit = label_of(study, point.curve), gbit
        if rate:
            first = rates.get(replace(point, nodes=least, problem=point.first_problem))
            ours = rates.get(replace(point, curve=reference)) if reference else None
            row.efficiency = first and rate / point.nodes / (first / least)
            row.time_ratio = ours and ours / rate
            row.bound_tflops = network_bound(row)
    return rows


def is_like_for_like(row: Row, baseline: Row) -> bool:
    """Within a folder a variant may change the data, and the caption then says so."""
    places = [(each.point.nodes, each.point.problem) for each in (row, baseline)]
    keys = [] if row.folder == baseline.folder else SAME_ACROSS_FOLDERS
    is_alike = all(row.value(key) == baseline.value(key) for key in keys)
    return places[0] == places[1] and is_alike and row.study.local == baseline.study.local


def add_speedups(rows: list[Row]) -> None:
    """A baseline of the point's own folder comes before one of another."""
    timed = [row for row in rows if row.records]
    baselines = [row for row in timed if row.point.curve.is_baseline]
    for row in (row for row in timed if not row.point.curve.is_baseline):
        for other in sorted(baselines, key=lambda other: other.folder != row.folder):
            name = other.point.curve.algorithm
            if is_like_for_like(row, other) and name not in row.speedups:
                row.speedups[name] = other.value("seconds") / row.value("seconds")
                row.cut_short_baselines |= {name} if other.value("plan_cut_short") else set()


def collect(studies: dict[Path, Study]) -> list[Row]:
    """With several folders, a curve's label ends in what tells its folder from the others."""
    kinds = {study.kind for study in studies.values()}
    if len(kinds) > 1:
        remedy = "plot the weak ones by themselves" if "weak" in kinds else "give one --kind"
        raise StudyError(f"these studies are of different kinds; {remedy}")
    rows = [row for folder, study in studies.items() for row in rows_of(study, folder)]
    if len(studies) > 1:
        common = os.path.commonpath([os.path.abspath(folder / "..") for folder in studies])
        for row in rows:
            row.label += f" ({os.path.relpath(row.folder, common)})"
        rows.sort(key=lambda row: (row.point.nodes, row.point.problem.log2n))
    add_speedups(rows)
    return rows


def by_curve(rows: list[Row]) -> dict[str, list[Row]]:
    curves: dict[str, list[Row]] = {}
    for row in rows:
        curves.setdefault(row.label, []).append(row)
    return curves


def baselines_in(rows: list[Row]) -> list[str]:
    """Those that some point has a speed-up over."""
    return [name for name in BASELINES if any(name in row.speedups for row in rows)]
