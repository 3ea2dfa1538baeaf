"""The examples of docs/examples.md give the right results, and draw their pictures."""

import os
import runpy
import sys

import numpy as np
import pytest
from conftest import ROOT
from matplotlib.image import imread
from scipy import ndimage


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs an example, and returns its variables."""

    def run_example(name):
        picture = tmp_path / f"{name}.png"
        monkeypatch.setattr(sys, "argv", [name, str(picture)])
        variables = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
        assert imread(picture).shape == imread(ROOT / "docs" / picture.name).shape
        return variables

    return run_example


@pytest.mark.skipif(os.environ.get("BIGFFT_OPENCL") == "false", reason="no OpenCL")
def test_both_engines_give_the_exact_edges_and_bins(run, capsys):
    panels = run("edges")["panels"]
    image = panels["image"]
    edges = np.hypot(ndimage.sobel(image, 1), ndimage.sobel(image, 0))[1:-1, 1:-1]
    for engine in "CPU", "int8":
        assert np.array_equal(panels[f"edges, {engine}"], edges)
        assert np.array_equal(panels[f"binned, {engine}"], image.reshape(63, 2, 63, 2).sum((1, 3)))
    # Only few bits leave the larger error, so the matrix engine has done the work.
    cpu, int8 = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert cpu < 1e-11
    assert 1e-9 < int8 < 0.05


def test_the_pattern_repeats_and_the_flaw_is_found(run):
    fabric = run("fabric")
    pattern = fabric["pattern"]
    assert 0.3 < pattern.mean() < 0.7
    assert (pattern == np.roll(pattern, (32, 32), (0, 1))).mean() > 0.99
    assert 128 <= fabric["row"] < 132
    assert 48 <= fabric["column"] < 72


def test_the_matched_filter_finds_the_chirp(run):
    score = run("matched_filter")["score"]
    assert score.argmax() == 654_321
    assert score.max() == pytest.approx(0.28 * np.sqrt(4096 / 2), abs=3)
