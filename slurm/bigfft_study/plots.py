"""Plots one column of a paper wide, which stay legible in grey."""

import itertools
import math
from pathlib import Path

from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .results import LOCAL_NOTE, Row
from .study import Study

LOOKS = {
    "pipeline": ("bigfft", "#0072b2", "o"),
    "soi": ("bigfft, one exchange", "#cc79a7", "D"),
    "sixstep": ("classic six-step", "#d55e00", "s"),
    "fftw": ("FFTW-MPI", "#009e73", "^"),
}
DASHES = ["-", "--", "-.", ":"]
PHASE_COLOURS = ["#0072b2", "#56b4e9", "#009e73", "#e69f00", "#cc79a7", "#f0e442", "#d55e00"]


def position(study: Study, row: Row) -> int:
    return row.point.log2n if study.kind == "size" else row.point.nodes


def series_label(study: Study, series: int) -> str:
    if study.kind == "size":
        return f"{series} node{'s' * (series > 1)}"
    return f"$N = 2^{{{series}}}$" + (" at first" if study.kind == "weak" else "")


def all_series(study: Study, rows: list[Row]) -> list[int]:
    return sorted({study.series_of(row.point) for row in rows})


def title(study: Study, rows: list[Row]) -> str:
    kind = "Size sweep" if study.kind == "size" else f"{study.kind.capitalize()} scaling"
    first, *others = all_series(study, rows)
    return kind if others else f"{kind}, {series_label(study, first)}"


def draw_curves(axes: Axes, study: Study, rows: list[Row], values: list[float | None]) -> None:
    """A point without a result leaves a gap."""
    series = all_series(study, rows)
    curves: dict[tuple[str, int], list[tuple[int, float]]] = {}
    for row, value in zip(rows, values, strict=True):
        curve = curves.setdefault((row.point.algorithm, study.series_of(row.point)), [])
        curve.append((position(study, row), math.nan if value is None else value))
    for (algorithm, key), curve in curves.items():
        name, colour, marker = LOOKS[algorithm]
        label = f"{name}, {series_label(study, key)}" if len(series) > 1 else name
        dashes = DASHES[series.index(key) % len(DASHES)]
        x, y = zip(*curve, strict=True)
        axes.plot(x, y, dashes, color=colour, marker=marker, markersize=4, label=label)
    if study.kind != "size":
        axes.set_xscale("log", base=2)
    ticks = sorted({position(study, row) for row in rows})
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_xticks([], minor=True)
    axes.set_xlabel("$\\log_2 N$" if study.kind == "size" else "Nodes")
    axes.grid(alpha=0.3)


def draw_tflops(axes: Axes, study: Study, rows: list[Row]) -> None:
    draw_curves(axes, study, rows, [row.value("tflops") for row in rows])
    label = "network's bound"
    for series, algorithm in itertools.product(all_series(study, rows), ("pipeline", "soi")):
        ours = [r for r in rows if r.point.algorithm == algorithm and r.bound_tflops]
        ours = [row for row in ours if study.series_of(row.point) == series]
        if ours:
            x, y = [position(study, row) for row in ours], [row.bound_tflops or 0 for row in ours]
            colour = "black" if algorithm == "pipeline" else LOOKS[algorithm][1]
            axes.plot(x, y, ":", color=colour, marker="_", markersize=10, label=label)
            label = "_once"
    if any(row.value("tflops") for row in rows):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
        low, high = axes.get_ylim()
        axes.set_ylim(low / 1.5, high * 1.5)
    axes.set_ylabel("TFLOP/s")


def draw_efficiency(axes: Axes, study: Study, rows: list[Row]) -> None:
    draw_curves(axes, study, rows, [row.efficiency for row in rows])
    axes.axhline(1, color="black", linewidth=0.6)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_ylabel("Parallel efficiency")


def draw_phases(axes: Axes, study: Study, rows: list[Row]) -> None:
    """The first algorithm's phases, as means over the ranks; in shares where sizes differ."""
    rows = [row for row in rows if row.point.algorithm == rows[0].point.algorithm]
    spreads = [(row.outcome.record or {}).get("phase_spread", {}) for row in rows]
    names = sorted({name: None for spread in spreads for name in spread}, key="wait".__eq__)
    in_shares = len(study.log2n) > 1
    units = [sum(p["mean"] for p in spread.values()) if in_shares else 1 for spread in spreads]
    bottoms = [0.0] * len(rows)
    for number, name in enumerate(names):
        heights = [
            spread[name]["mean"] / unit if name in spread else 0
            for spread, unit in zip(spreads, units, strict=True)
        ]
        colour = "#dddddd" if name == "wait" else PHASE_COLOURS[number % len(PHASE_COLOURS)]
        axes.bar(range(len(rows)), heights, 0.6, bottoms, color=colour, label=name)
        bottoms = [low + height for low, height in zip(bottoms, heights, strict=True)]
    labels = [f"{row.point.nodes}, {row.point.log2n}" for row in rows]
    axes.set_xticks(range(len(rows)), labels)
    if len(rows) > 5:
        axes.tick_params("x", labelrotation=90, labelsize=min(8, 170 / len(rows)))
    axes.set_xlabel("Nodes, $\\log_2 N$")
    if in_shares:
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    quantity = "Share of the time" if in_shares else "Seconds"
    axes.set_ylabel(f"{quantity} in {LOOKS[rows[0].point.algorithm][0]}")


def footnotes(study: Study, rows: list[Row]) -> list[str]:
    absent = sum(row.outcome.status != "ok" for row in rows)
    notes = [f"{absent} of {len(rows)} points have no result."] if absent else []
    if any(row.value("plan_cut_short") for row in rows):
        notes.append("A baseline's planning was cut short.")
    return notes + [LOCAL_NOTE] * study.local


def write_plots(study: Study, rows: list[Row], folder: Path) -> list[Path]:
    plots = {"tflops": draw_tflops, "efficiency": draw_efficiency, "phases": draw_phases}
    if len(set(study.nodes)) == 1:
        del plots["efficiency"]
    written = []
    with rc_context({"font.size": 8, "axes.titlesize": 9, "pdf.fonttype": 42}):
        for name, draw in plots.items():
            figure = Figure(figsize=(3.5, 2.6), dpi=200)
            FigureCanvasAgg(figure)
            axes = figure.subplots()
            draw(axes, study, rows)
            axes.set_title(title(study, rows))
            if notes := footnotes(study, rows):
                axes.set_xlabel("\n".join([axes.get_xlabel(), "", *notes]))
            if axes.get_legend_handles_labels()[0]:
                axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
            # bbox_inches="tight" would draw each file twice, and embed its fonts twice.
            outline = figure.get_tightbbox().padded(0.1)
            for path in (folder / f"{name}.{ending}" for ending in ("pdf", "png")):
                figure.savefig(path, dpi=200, bbox_inches=outline)
                written.append(path)
    return written
