"""The tables, the figures and the page of a study, from results that the tests make up."""

import csv
import json
import re
import shutil
import sys
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from conftest import BUILD, ROOT

sys.path.insert(0, str(ROOT / "slurm"))
from bigfft_study import captions, curves, plots
from bigfft_study.results import collect
from bigfft_study.study import Study, save

AWKWARD = r"=1+1 <script>$\oops$ 100% a_b & #{}~^ --x \input{y} é þ λ 漢"
SECONDS = {  # of the three jobs of each point, on one node and on two
    "pipeline": [[4, 9, 5], [2, 3, 2.5]],
    "fftw": [[20, 10, 30], [10, 11, 9]],
}


def make_study(folder, slowdown=1, **options):
    study = Study(log2n=[30], nodes=[1, 2], algorithms=list(SECONDS), jobs_per_point=3, **options)
    study.link_gbit, study.local = 100, False
    save(study, folder)
    for point in study.points():
        algorithm = point.curve.algorithm
        for index, seconds in enumerate(SECONDS[algorithm][point.nodes - 1]):
            record = {"seconds": seconds * slowdown, "tflops": 1 / seconds / slowdown}
            record |= {"verified": True, "exchanges": 3, "ranks": 4 * point.nodes}
            record |= {"nodes": point.nodes, "shared_memory": algorithm != "fftw", "threads": 8}
            record |= {"sent_bytes_per_rank": 2**40, "processor": f"Model {slowdown}"}
            record |= {"plan_cut_short": (algorithm, point.nodes, index) == ("fftw", 2, 1)}
            stem = folder / "jobs" / point.job_name(index)
            stem.with_suffix(".json").write_text(json.dumps(record))
            stem.with_suffix(".exit").write_text("0\n")
    return study


@pytest.fixture
def study(launch):
    """Tables and figures need no bigfft."""
    command = [sys.executable, ROOT / "slurm/bigfft-study"]
    return lambda *words: launch(*command, *words, BIGFFT="/nonexistent")


def table_in(folder):
    return list(csv.DictReader((folder / "results.csv").open()))


def test_a_point_is_the_median_of_its_jobs(study, tmp_path):
    make_study(tmp_path)
    assert study("collect", ".").code == 0
    keys = "seconds", "seconds_min", "seconds_max", "speedup_over_fftw", "efficiency"
    rows = table_in(tmp_path)
    assert [[float(row[key] or 0) for key in keys] for row in rows] == [
        pytest.approx(expected)
        for expected in ([5, 4, 9, 4, 1], [20, 10, 30, 0, 1], [2.5, 2, 3, 4, 1], [10, 9, 11, 0, 1])
    ]
    assert [row["baselines_cut_short"] for row in rows] == ["", "", "fftw", ""]
    assert "| 2.5 | \N{MINUS SIGN}20%, +20% | 0.4 | 100% | 4.00* |" in study("collect", ".").out

    (tmp_path / "jobs/pipeline-log2n30-nodes1-job2.exit").unlink()
    assert study("collect", ".").code == 1
    first = table_in(tmp_path)[0]
    assert (first["status"], first["jobs"], first["seconds"]) == ("missing", "2", "4.5")


def test_the_figure_has_its_bars_marks_and_reference_lines(tmp_path):
    rows = collect({tmp_path: make_study(tmp_path)})
    rows[2].prediction = {"predicted_tflops": 0.5}
    figure = plots.figure_of(plots.draw_tflops, rows, curves.styles_of(rows), "", "")
    lines = figure.axes[0].lines
    heights = {line.get_label(): list(line.get_ydata()) for line in lines}
    assert heights["bigfft"] == heights["ideal scaling"] == pytest.approx([0.2, 0.4])
    assert heights["prediction"] == [0.5]
    # Three exchanges each send a quarter of the 2^30 points, of 128 bits, over a node's link.
    bound = 5 * 30 / (3 * 128 / 4 / 100e9) / 1e12
    assert heights["network's bound"] == pytest.approx([bound], rel=1e-3)
    assert pytest.approx([1 / 4, 1 / 9]) in heights.values()
    hollow = [line for line in lines if line.get_markerfacecolor() == "white"]
    assert [tuple(line.get_xydata()[0]) for line in hollow] == [pytest.approx((1, 0.1))]
    styles = curves.styles_of(rows).values()
    assert all(len({str(style[key]) for style in styles}) == 2 for key in ("marker", "linestyle"))


def test_the_caption_says_what_differs(tmp_path):
    caption = captions.caption_of(collect({tmp_path: make_study(tmp_path)}))
    assert "Medians of 3 separate jobs" in caption
    assert "All curves: 4 ranks a node, 8 threads a rank, Model 1, links of 100 Gbit/s." in caption
    assert "bigfft: ranks share memory. FFTW-MPI: ranks send messages." in caption


def test_several_folders_are_shown_together(study, tmp_path):
    make_study(tmp_path / "new/s")
    make_study(tmp_path / "old/s", slowdown=2)
    words = "new/s", "old/s", "--output", "both"
    assert "bigfft (old/s) / FFTW-MPI (old/s): Model 2." in study("collect", *words).out
    rows = table_in(tmp_path / "both")[:4]
    assert [(row["curve"], row["seconds"], row["speedup_over_fftw"]) for row in rows] == [
        ("bigfft (new/s)", "5", "4.0"),
        ("FFTW-MPI (new/s)", "20", ""),
        ("bigfft (old/s)", "10", "4.0"),
        ("FFTW-MPI (old/s)", "40", ""),
    ]
    assert not (tmp_path / "new/s/results.csv").exists()


def test_another_folders_baseline_counts_only_on_the_same_processor(tmp_path):
    folders = {"ours": ("pipeline", 1), "other": ("fftw", 2), "same": ("fftw", 1)}
    studies = {}
    for name, (algorithm, slowdown) in folders.items():
        studies[tmp_path / name] = replace(
            make_study(tmp_path / name, slowdown), algorithms=[algorithm]
        )
    assert collect(studies)[0].speedups == {"fftw": 4}
    del studies[tmp_path / "same"]
    assert collect(studies)[0].speedups == {}


def test_the_prediction_is_for_what_ran_and_follows_the_link(tmp_path, monkeypatch):
    monkeypatch.setenv("BIGFFT", str(BUILD / "bigfft"))
    study = Study(log2n=[32], nodes=[16], algorithms=["auto"], link_gbit=10, memory="256G")
    save(study, tmp_path)
    record = {"seconds": 20, "tflops": 5 * 32 * 2**32 / 20e12, "verified": True, "date": ""}
    record |= {"algorithm": "pipeline", "ranks": 16, "nodes": 16, "threads": 64, "exchanges": 3}
    record |= {"in_place": False, "devices": []}
    (tmp_path / "jobs/auto-log2n32-nodes16.json").write_text(json.dumps(record))
    (tmp_path / "jobs/auto-log2n32-nodes16.exit").write_text("0\n")
    for gbit in 10, 1:
        (row,) = collect({tmp_path: replace(study, link_gbit=gbit)})
        assert row.bound_tflops == pytest.approx(5 * 32 / (3 * 128 * 15 / 256 / gbit) / 1e3)
        assert 0.8 < row.prediction["predicted_tflops"] / row.bound_tflops < 1


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("study.json", '{"bigfft_study": 2, "log2n": [30], "kind": "Strong"}', 2),
        ("study.json", '{"bigfft_study": 2, "log2n": [30], "nodes": []}', 2),
        ("study.json", '{"bigfft_study": 2, "log2n": [30], "machine": "jobs"}', 2),
        ("jobs/fftw-log2n30-nodes1.json", '{"launcher": 1}', 1),
        ("jobs/fftw-log2n30-nodes1.sh", "\nenv 'unclosed", 0),
    ],
)
def test_a_damaged_file_gives_no_traceback(study, tmp_path, name, text, code):
    make_study(tmp_path)
    (tmp_path / name).write_text(text)
    outcome = study("collect", ".")
    assert (outcome.code, outcome.err.count("\n")) == (code, code == 2)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_users_text_stays_text(study, tmp_path):
    make_study(tmp_path, variants={AWKWARD: []}, note=AWKWARD)
    assert study("collect", ".").code == 0
    assert table_in(tmp_path)[0]["variant"] == f"'{AWKWARD}"
    assert r"\<script>\$\\oops\$" in (tmp_path / "results.md").read_text()
    plotted = study("plot", ".")
    assert (plotted.code, plotted.err) == (0, "")
    page = Page((tmp_path / "results.html").read_text())
    assert "script" not in page.tags
    assert f"bigfft, {AWKWARD}" in page.text
    assert [link[:15] for link in page.links] == ["data:image/png;"] * 4
    for name in "tflops", "efficiency", "speedup-fftw", "phases":
        assert re.search(rb"/MediaBox \[ 0 0 252 ", (tmp_path / f"{name}.pdf").read_bytes())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("source", ["results", "paper"])
def test_the_table_compiles_alone_and_in_a_paper(study, launch, tmp_path, source):
    make_study(tmp_path, variants={AWKWARD: []}, note=AWKWARD)
    study("collect", ".")
    paper = r"\documentclass{article}\begin{document}\input{results}\typeout{Goes on}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    compiled = launch("pdflatex", "-halt-on-error", "-interaction=nonstopmode", source)
    assert compiled.code == 0, compiled.out
    assert f"Output written on {source}.pdf" in compiled.out
    assert ("Goes on" in compiled.out) == (source == "paper")
