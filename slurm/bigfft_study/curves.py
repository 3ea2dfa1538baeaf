"""Draws the curves of one panel. Marker and dashes tell them apart, so colour is not needed."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes

from .points import Point
from .results import Row, by_curve

COLUMN_INCHES = 3.5
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288"]
MARKERS = "os^DvP<>Xph"
DASHES = ["-", (0, (4, 1.5)), (0, (4, 1.5, 1, 1.5)), (0, (1.5, 1)), (0, (7, 1.5))]
# The lines that are no measurements are grey, or thin and black.
IDEAL: dict[str, Any] = {"color": "0.72", "linewidth": 2.5, "zorder": 1, "label": "ideal scaling"}
BOUND: dict[str, Any] = {"linestyle": ":", "linewidth": 0.8, "marker": "_", "markersize": 9}
PREDICTION: dict[str, Any] = {"linestyle": "--", "linewidth": 0.6, "marker": "x", "markersize": 4}

Styles = dict[str, dict[str, Any]]  # by the label of a curve


def styles_of(rows: list[Row]) -> Styles:
    return {
        label: {
            "color": COLOURS[at % len(COLOURS)],
            "marker": MARKERS[at % len(MARKERS)],
            "linestyle": DASHES[at % len(DASHES)],
            "markersize": 3.5,
            "linewidth": 1,
        }
        for at, label in enumerate(by_curve(rows))
    }


def positions(rows: list[Row]) -> dict[Point, float]:
    """The scale is logarithmic. Sizes that would crowd each other are spaced evenly instead."""
    if rows[0].study.kind != "size":
        return {row.point: math.log2(row.point.nodes) for row in rows}
    problems = list(dict.fromkeys(row.point.problem for row in rows))
    places = [problem.log2n for problem in problems]
    least = (places[-1] - places[0]) / (2 * len(places))
    if any(after - before <= least for before, after in itertools.pairwise(places)):
        places = list(range(len(places)))
    return {row.point: places[problems.index(row.point.problem)] for row in rows}


def draw_positions(axes: Axes, rows: list[Row]) -> None:
    by_size = rows[0].study.kind == "size"
    ticks = {x: p.problem.title if by_size else str(p.nodes) for p, x in positions(rows).items()}
    axes.set_xticks(list(ticks), list(ticks.values()))
    inches = axes.get_position().width * COLUMN_INCHES
    if len(ticks) * (max(map(len, ticks.values())) + 1) > 15 * inches:
        axes.tick_params("x", labelrotation=90)
    margin = 0.1 * (max(ticks) - min(ticks)) or 0.5
    axes.set_xlim(min(ticks) - margin, max(ticks) + margin)
    axes.set_xlabel("Points" if by_size else "Nodes")
    axes.grid(alpha=0.3, linewidth=0.5)


def draw_curves(
    axes: Axes,
    rows: list[Row],
    styles: Styles,
    height: Callable[[Row], float | None],
    is_marked: Callable[[Row], bool] = lambda row: bool(row.value("plan_cut_short")),
) -> None:
    """The height is inverse to the time, whose spread gives the bars. A point without a result
    leaves a gap, and one whose planning was cut short has a hollow marker."""
    places = positions(rows)
    for label, curve in by_curve(rows).items():
        style = styles[label]
        heights = [height(row) or math.nan for row in curve]
        axes.plot([places[row.point] for row in curve], heights, label=label, **style)
        for row, y in zip(curve, heights, strict=True):
            if math.isnan(y):
                continue
            ends = [y * row.value("seconds") / seconds for seconds in row.spread]
            x = places[row.point]
            axes.plot(
                [x, x], ends, "_-", color=style["color"], linewidth=0.6, markersize=4, mew=0.6
            )
            if is_marked(row):
                axes.plot(x, y, **style | {"markerfacecolor": "white", "markersize": 4.5}, zorder=3)
    draw_positions(axes, rows)


def draw_reference(
    axes: Axes,
    rows: list[Row],
    styles: Styles,
    rate: Callable[[Row], float | None],
    name: str,
    look: dict[str, Any],
) -> None:
    """Draws it for each of bigfft's curves, and once for those where it is the same.

    Where there are several, each has its curve's marker, small and black."""
    places = positions(rows)
    lines: dict[tuple[tuple[float, float], ...], str] = {}
    for label, curve in by_curve([row for row in rows if not row.point.curve.is_baseline]).items():
        points = [(places[row.point], rate(row)) for row in curve]
        lines.setdefault(tuple((x, float(f"{y:.4g}")) for x, y in points if y), label)
    lines.pop((), None)
    for line, label in lines.items():
        x, y = zip(*line, strict=True)
        own: dict[str, Any] = {"label": f"{name}: {label}", "color": "black"}
        own |= {"marker": styles[label]["marker"], "markersize": 2.5, "markerfacecolor": "black"}
        axes.plot(x, y, **look | (own if len(lines) > 1 else {"label": name, "color": "black"}))


def draw_ideal(axes: Axes, rows: list[Row]) -> None:
    """From the first point of the first curve, the rate grows with the nodes."""
    first = next((row for row in rows if row.value("tflops")), None)
    nodes = sorted({row.point.nodes for row in rows})
    if first and len(nodes) > 1:
        rates = [first.value("tflops") * count / first.point.nodes for count in nodes]
        axes.plot([math.log2(count) for count in nodes], rates, **IDEAL)


def use_log_scale(panels: list[Axes]) -> None:
    """The panels share the scale. It has room for at least one of the ticks at 1, 2 and 5."""
    axes = panels[0]
    axes.set_yscale("log")
    low = min(panel.dataLim.y0 for panel in panels)
    high = max(panel.dataLim.y1 for panel in panels)
    axes.set_ylim(low / 1.6, high * 1.6)
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(ticker.NullFormatter())
