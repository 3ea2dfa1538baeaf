"""A study's figures. Each is one column of a paper wide, and carries its legend and caption."""

import functools
import math
import textwrap
from collections.abc import Callable
from pathlib import Path

from matplotlib import font_manager, rc_context, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import curves
from .captions import caption_of, counted, title_of
from .points import BASELINES, TITLES
from .results import Row, baselines_in, by_curve

CAPTION_POINTS, CAPTION_CHARACTERS = 5.5, 82
SETTINGS = {"font.size": 7, "axes.titlesize": 7, "legend.fontsize": 6.5, "pdf.fonttype": 42}
SETTINGS |= {"text.usetex": False}
PHASES_NOTE = "Means over the ranks and the timed runs of the median job."
HATCHES = ["", "////", "....", "xxxx", "\\\\\\\\", "++++", "----"]

Draw = Callable[[Axes, list[Row], curves.Styles], None]


def literal(text: str) -> str:
    """Matplotlib would read mathematics between dollar signs, and draw a box for each character
    that its font lacks. Such a character is given by its number."""
    glyphs = font_manager.get_font(font_manager.findfont("sans")).get_charmap()
    drawn = (x if ord(x) in glyphs or x == "\n" else f"[U+{ord(x):04X}]" for x in text)
    return "".join(drawn).replace("$", r"\$")


def series_title(row: Row) -> str:
    """What the points of one panel share."""
    if row.study.kind == "size":
        return counted(row.point.nodes, "node")
    return row.point.first_problem.title + (" at first" if row.study.kind == "weak" else "")


def draw_tflops(axes: Axes, rows: list[Row], styles: curves.Styles) -> None:
    curves.draw_curves(axes, rows, styles, lambda row: row.value("tflops"))
    curves.draw_ideal(axes, rows)
    curves.draw_reference(
        axes, rows, styles, lambda r: r.bound_tflops, "network's bound", curves.BOUND
    )
    name = "prediction"
    if any(row.value("devices") and "predicted_gpu_seconds" not in row.prediction for row in rows):
        name += ", CPU alone"
    if any("pass_gbyte" in row.prediction.get("assumed", []) for row in rows):
        name += ", assumed machine"
    curves.draw_reference(
        axes,
        rows,
        styles,
        lambda row: row.prediction.get("predicted_tflops"),
        name,
        curves.PREDICTION,
    )
    axes.set_ylabel("TFLOP/s")


def draw_efficiency(axes: Axes, rows: list[Row], styles: curves.Styles) -> None:
    curves.draw_curves(axes, rows, styles, lambda row: row.efficiency)
    axes.axhline(1, **curves.IDEAL)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_ylabel("Parallel efficiency")


def draw_speedup(baseline: str, axes: Axes, rows: list[Row], styles: curves.Styles) -> None:
    curves.draw_curves(
        axes,
        [row for row in rows if not row.point.curve.is_baseline] or rows,
        styles,
        lambda row: row.speedups.get(baseline),
        lambda row: baseline in row.cut_short_baselines,
    )
    axes.axhline(1, color="black", linewidth=0.6)
    axes.set_ylabel(f"Speed-up over\n{TITLES[baseline]}")


def draw_phases(names: list[str], axes: Axes, rows: list[Row], _: curves.Styles) -> None:
    """Each phase's mean time over the ranks; as a share of their sum where the problems differ."""
    in_shares = len(rows[0].study.problems()) > 1
    for place, row in enumerate(rows):
        means = {name: time["mean"] for name, time in (row.value("phase_spread") or {}).items()}
        bottom = 0.0
        for at, name in enumerate(names):
            height = means.get(name, 0) / ((sum(means.values()) if in_shares else 1) or 1)
            colour = curves.COLOURS[at % len(curves.COLOURS)] + "90"
            look = ("white", "") if name == "wait" else (colour, HATCHES[at % len(HATCHES)])
            axes.bar(
                place,
                height,
                0.6,
                bottom,
                fc=look[0],
                hatch=look[1],
                ec="black",
                lw=0.4,
                label=name,
            )
            bottom += height
    by_size = rows[0].study.kind == "size"
    labels = [row.point.problem.title if by_size else str(row.point.nodes) for row in rows]
    axes.set_xticks(range(len(rows)), labels, rotation=90 * (len("".join(labels)) > 12))
    axes.set_xlabel("Points" if by_size else "Nodes")
    if in_shares:
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_ylabel("Share of the time" if in_shares else "Seconds")


def legend_entries(panels: list[Axes]) -> dict[str, Artist]:
    entries: dict[str, Artist] = {}
    for axes in panels:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(literal(textwrap.fill(label, 56)), handle)
    if any(line.get_markerfacecolor() == "white" for axes in panels for line in axes.lines):
        hollow = Line2D([], [], marker="o", markersize=4.5, color="black", mfc="white", ls="")
        entries["planning cut short"] = hollow
    return entries


def figure_of(draw: Draw, rows: list[Row], styles: curves.Styles, title: str, text: str) -> Figure:
    """A panel for each problem, or each node count of a size sweep; then legend and caption."""
    series: dict[str, list[Row]] = {}
    for row in rows:
        series.setdefault(series_title(row), []).append(row)
    most_across = min(max(48 // (max(map(len, series)) + 4), 1), 2 if len(series) == 4 else 3)
    across = min(len(series), most_across)
    down = math.ceil(len(series) / across)
    figure = Figure(figsize=(curves.COLUMN_INCHES, 3), dpi=300)
    FigureCanvasAgg(figure)
    panels: list[Axes] = []
    for at, (name, own) in enumerate(series.items()):
        axes = figure.add_subplot(down, across, at + 1, sharey=panels[0] if panels else None)
        draw(axes, own, styles)
        axes.set_title(name if len(series) > 1 else f"{literal(title)}, {name}")
        if at % across:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
        panels.append(axes)
    if draw is draw_tflops:
        curves.use_log_scale(panels)
    else:
        panels[0].set_ylim(bottom=0)

    entries = legend_entries(panels)
    columns = 2 if max(map(len, entries), default=0) <= 26 else 1
    legend_lines = math.ceil(sum(1 + label.count("\n") for label in entries) / columns)
    lines = textwrap.wrap(text, CAPTION_CHARACTERS, break_on_hyphens=False)
    caption_inches = len(lines) * CAPTION_POINTS * 1.25 / 72 + 0.06
    below = caption_inches + legend_lines * 0.125 + 0.08
    above = 0.2 * (len(series) > 1)
    height = below + above + (2.2 if down == 1 else 1.5 * down)
    figure.set_size_inches(curves.COLUMN_INCHES, height)
    figure.text(0.015, 0.04 / height, literal("\n".join(lines)), size=CAPTION_POINTS, va="bottom")
    if above:
        figure.text(0.5, 1 - 0.05 / height, literal(title), ha="center", va="top", size=7.5)
    figure.tight_layout(pad=0.4, w_pad=0.3, rect=(0, below / height, 1, 1 - above / height))
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, below / height), "borderaxespad": 0}
    look = {"frameon": False, "handlelength": 3, "labelspacing": 0.3, "columnspacing": 1}
    figure.legend(entries.values(), entries, ncol=columns, **place | look)
    return figure


def write_plots(rows: list[Row], folder: Path) -> list[Path]:
    """Returns the PDF files. Each has a PNG beside it."""
    title, caption, styles = title_of(rows), caption_of(rows), curves.styles_of(rows)
    plots: dict[str, tuple[Draw, list[Row], str]] = {}
    if any(row.value("tflops") for row in rows):
        plots["tflops"] = draw_tflops, rows, title
    if len({row.point.nodes for row in rows if row.efficiency}) > 1:
        plots["efficiency"] = draw_efficiency, rows, title
    for name in baselines_in(rows):
        plots[f"speedup-{name}"] = functools.partial(draw_speedup, name), rows, title
    label, first = next(x for x in by_curve(rows).items() if any(row.records for row in x[1]))
    names = {name: None for row in first for name in row.value("phase_spread") or {}}
    draw = functools.partial(draw_phases, sorted(names, key="wait".__eq__))
    plots["phases"] = draw, first, f"Phases of {textwrap.shorten(label, 36, placeholder='...')}"

    for stale in {"efficiency", *(f"speedup-{name}" for name in BASELINES)} - set(plots):
        for ending in "pdf", "png":
            (folder / f"{stale}.{ending}").unlink(missing_ok=True)
    with rc_context(SETTINGS):
        for name, (draw_panel, own, heading) in plots.items():
            text = caption_of(own, PHASES_NOTE) if name == "phases" else caption
            figure = figure_of(draw_panel, own, styles, heading, text)
            for ending in "pdf", "png":
                figure.savefig(folder / f"{name}.{ending}", dpi=300)
    return [folder / f"{name}.pdf" for name in plots]
