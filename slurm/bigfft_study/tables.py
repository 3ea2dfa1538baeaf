"""The rows as cells, as CSV and as Markdown."""

import csv
import io
import re

from .captions import caption_of
from .points import BASELINES, TITLES
from .results import Row, baselines_in

COPIED = ["ranks", "threads", "layout", "in_place", "seconds", "seconds_best", "tflops"]
COPIED += ["verified", "rel_error", "peak_bytes_per_rank", "sent_bytes_per_rank", "exchanges"]
COPIED += ["plan_cut_short", "slowest_node"]
ENERGY = ["joules", "watts", "idle_watts", "gflops_per_watt"]
CONDITIONS = ["n", "real", "precision", "shared_memory", "schedule", "accel_share"]
PROVENANCE = {
    "version": "Release",
    "commit": "Commit",
    "compiler": "Compiler",
    "mpi": "MPI",
    "fftw": "FFTW",
    "processor": "Processor",
    "devices": "Devices",
    "node_names": "Nodes",
    "binding": "CPUs of rank 0",
    "command": "Command",
    "date": "Date",
}
CUT_SHORT_MARK = "*"

Table = list[list[str]]  # the heading comes first


def provenance_of(row: Row, key: str) -> str:
    """Lists every value where the point's jobs differ."""
    values = (", ".join(value) if key == "devices" else value for value in row.distinct(key))
    return "; ".join(filter(None, values))


def as_text(value: object) -> object:
    """A spreadsheet would take these for formulas."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def first_cells(row: Row) -> dict[str, object]:
    """The columns of release 1.0. They come first, for scripts that count columns."""
    point, record = row.point, row.record
    cells: dict[str, object] = {"nodes": point.nodes, "log2n": f"{point.problem.log2n:.10g}"}
    cells |= {"algorithm": point.curve.algorithm}
    cells |= {"status": row.outcome.status, "reason": row.outcome.reason}
    cells |= {key: record.get(key) for key in COPIED}
    cells |= {key: getattr(row, key) for key in ("efficiency", "time_ratio", "bound_tflops")}
    cells |= {f"phase_{name}": seconds for name, seconds in record.get("phases", {}).items()}
    return cells | {key: record.get(key) for key in ENERGY}


def later_cells(row: Row) -> dict[str, object]:
    point, record = row.point, row.record
    cells: dict[str, object] = {"curve": row.label, "variant": point.curve.variant}
    cells |= {"folder": str(row.folder)}
    cells |= {"shape": "x".join(map(str, record.get("array_shape", record.get("shape", []))))}
    cells |= {"algorithm_run": "; ".join(row.distinct("algorithm"))}
    cells |= {key: record.get(key) for key in CONDITIONS}
    least, most = row.spread if row.records else (None, None)
    cells |= {"jobs": len(row.records), "seconds_min": least, "seconds_max": most}
    cells |= {f"speedup_over_{name}": row.speedups.get(name) for name in BASELINES}
    cells |= {"baselines_cut_short": " ".join(sorted(row.cut_short_baselines))}
    cells |= {key: row.prediction.get(key) for key in ("predicted_seconds", "predicted_tflops")}
    return cells | {key: provenance_of(row, key) for key in PROVENANCE}


def to_csv(rows: list[Row]) -> str:
    columns = list({key: None for row in rows for key in first_cells(row)})
    text = io.StringIO()
    writer = csv.DictWriter(text, [*columns, *later_cells(rows[0])])
    writer.writeheader()
    for row in rows:
        cells = first_cells(row) | later_cells(row)
        writer.writerow({key: as_text(value) for key, value in cells.items()})
    return text.getvalue()


def formatted(number: float | None, form: str = ".3g") -> str:
    return "" if number is None else format(number, form)


def remark_on(row: Row) -> str:
    if row.outcome.status != "ok":
        return f"{row.outcome.status}: {row.outcome.reason}"
    verdict = "verified" if row.value("verified") else "not verified"
    return verdict + (", planning cut short" if row.value("plan_cut_short") else "")


def place_table(rows: list[Row]) -> Table:
    """The first columns of a table for the terminal, in the words of the command line."""
    has_lengths = all(row.point.problem.flag == "log2n" for row in rows)
    several_folders = len({row.folder for row in rows}) > 1
    table = [["Nodes", "log2 N" if has_lengths else "Problem", "Algorithm"]]
    for row in rows:
        problem, curve = row.point.problem, row.point.curve
        words = [curve.algorithm, curve.variant, str(row.folder) * several_folders]
        size = problem.value if has_lengths or problem.flag != "log2n" else f"2^{problem.value}"
        table.append([str(row.point.nodes), size, ", ".join(filter(None, words))])
    return table


def beside(left: Table, right: Table) -> Table:
    return [first + second for first, second in zip(left, right, strict=True)]


def status_table(rows: list[Row]) -> Table:
    table = [["Seconds", "TFLOP/s", "Network's bound", "Efficiency", "Time ratio", "Status"]]
    for row in rows:
        cells = [
            formatted(x) for x in (row.value("seconds"), row.value("tflops"), row.bound_tflops)
        ]
        cells += [formatted(row.efficiency, ".0%"), formatted(row.time_ratio, ".2f")]
        table.append([*cells, remark_on(row)])
    return beside(place_table(rows), table)


def energy_table(rows: list[Row]) -> Table:
    table = [["Joules", "Watts", "Idle watts", "GFLOP/s per watt"]]
    table += [
        [formatted(row.value(key), ".4g") or "not available" for key in ENERGY] for row in rows
    ]
    return beside(place_table(rows), table)


def speed_table(rows: list[Row]) -> Table:
    """The table for publication. The range is in percent of the median."""
    baselines = baselines_in(rows)
    table = [["Nodes", "Problem", "Curve", "Seconds", "Range", "TFLOP/s", "Efficiency"]]
    table[0] += [f"Speed-up over {TITLES[name]}" for name in baselines]
    for row in rows:
        cells = [str(row.point.nodes), row.point.problem.title, row.label]
        if row.records:
            seconds, mark = row.value("seconds"), CUT_SHORT_MARK * row.value("plan_cut_short")
            least, most = (time / seconds - 1 for time in row.spread)
            spread = f"\N{MINUS SIGN}{abs(least):.0%}, {most:+.0%}"
            cells += [formatted(seconds) + mark, spread if most > least else ""]
            cells += [formatted(row.value("tflops")), formatted(row.efficiency, ".0%")]
        else:
            cells += [row.outcome.status, "", "", ""]
        for name in baselines:
            mark = CUT_SHORT_MARK * (name in row.cut_short_baselines)
            cells.append(formatted(row.speedups.get(name), ".2f") + mark)
        table.append(cells)
    return table


def markdown_text(text: str) -> str:
    """An underscore within a word is no markup."""
    return re.sub(r"[\\`|<\[&$~]|\*(?!$)|(?<![^\W_])_", r"\\\g<0>", " ".join(text.split()))


def markdown_of(table: Table) -> str:
    lines = [table[0], ["---"] * len(table[0]), *table[1:]]
    return "".join(f"| {' | '.join(map(markdown_text, line))} |\n" for line in lines)


def to_markdown(rows: list[Row]) -> str:
    parts = [markdown_of(status_table(rows))]
    if timed := [row for row in rows if row.records]:
        parts += ["Ranges and speed-ups, as in results.tex:\n", markdown_of(speed_table(timed))]
    has_energy = any(row.value("joules") for row in rows)
    parts.append(markdown_of(energy_table(rows)) if has_energy else "Energy is not available.\n")
    return "\n".join([*parts, f"Conditions: {markdown_text(caption_of(rows))}\n"])
