"""One HTML page with everything in it: the method, the figures, the tables and the provenance."""

import base64
from html import escape
from pathlib import Path

from .captions import METHOD, caption_of, title_of
from .results import Row
from .tables import PROVENANCE, Table, beside, formatted, provenance_of, remark_on, speed_table

STYLE = """
body { font: 15px/1.45 sans-serif; max-width: 75em; margin: 2em auto; padding: 0 1em; }
p { max-width: 52em; }
img { width: 30em; max-width: 100%; margin: 0 2em 1em 0; vertical-align: top; }
div { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; }
th, td { padding: 0.2em 0.7em; border-bottom: 1px solid #ddd; text-align: left; }
th { border-color: #333; vertical-align: bottom; }
#results td:not(:last-child) { white-space: nowrap; }
#results th { min-width: 5em; }
"""


def html_of(table: Table, name: str) -> str:
    """Leaves out the columns that are empty."""
    columns = [column for column in zip(*table, strict=True) if any(column[1:])]
    lines = [
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line)
        for line, tag in zip(zip(*columns, strict=True), ["th"] + ["td"] * len(table), strict=False)
    ]
    return f'<div><table id="{name}">\n<tr>' + "</tr>\n<tr>".join(lines) + "</tr>\n</table></div>"


def results_table(rows: list[Row]) -> Table:
    table = [["Network's bound, TFLOP/s", "Predicted TFLOP/s", "Status"]]
    for row in rows:
        rates = row.bound_tflops, row.prediction.get("predicted_tflops")
        table.append([*map(formatted, rates), remark_on(row)])
    return beside(speed_table(rows), table)


def provenance_tables(rows: list[Row]) -> tuple[Table, Table]:
    """What all points have in common, and the rest for each point."""
    values = {key: [provenance_of(row, key) for row in rows] for key in PROVENANCE}
    common = [key for key in PROVENANCE if len(set(values[key])) == 1]
    shared = [["All points", ""], *([PROVENANCE[k], values[k][0] or "none"] for k in common)]
    columns = [[PROVENANCE[key], *values[key]] for key in PROVENANCE if key not in common]
    places = [line[:3] for line in speed_table(rows)]
    return shared, [line + [column[at] for column in columns] for at, line in enumerate(places)]


def image_of(path: Path) -> str:
    data = base64.b64encode(path.read_bytes()).decode()
    return f'<img alt="The figure {path.stem}" src="data:image/png;base64,{data}">'


def to_html(rows: list[Row], figures: list[Path]) -> str:
    title = f"bigfft: {title_of(rows).lower()}"
    shared, own = provenance_tables([row for row in rows if row.records])
    parts = ["<!DOCTYPE html>", '<html lang="en">', '<meta charset="utf-8">']
    parts += [f"<title>{title}</title>", f"<style>{STYLE}</style>", f"<h1>{title}</h1>"]
    parts += [f"<p>{escape(caption_of(rows))}</p>", *map(image_of, figures)]
    parts += ["<h2>Method</h2>", f"<p>{escape(METHOD)}</p>"]
    parts += ["<h2>Results</h2>", html_of(results_table(rows), "results")]
    parts += ["<h2>Provenance</h2>", html_of(shared, "common"), "<br>", html_of(own, "points")]
    return "\n".join([*parts, "</html>", ""])
