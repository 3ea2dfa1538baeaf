"""Studies without Slurm."""

import csv
import json
import sys

import pytest
from conftest import BUILD, ROOT

SMALL = ["--log2n", 10, "--nodes", 1, 2, "--algorithms", "pipeline", "sixstep", "--local"]


@pytest.fixture
def study(launch):
    command = [sys.executable, ROOT / "slurm/bigfft-study"]
    return lambda *words: launch(*command, *words, BIGFFT=str(BUILD / "bigfft"))


def test_a_local_study_shows_what_failed_and_resumes_there(study, tmp_path):
    folder = tmp_path / "it's 100% $HOME"
    refusal = "[[ $0 != *sixstep*nodes2* || -f allowed ]] || { echo 'bigfft: =a|b'; exit 3; }"
    flags = ["--kind", "weak", "--setup", refusal, "--", "--layout", "cyclic", "--plan-time", 0]
    assert study("plan", folder, *SMALL, *flags).code == 0
    assert study("collect", folder).out.count("missing: it has not run") == 4

    first = study("run", folder)
    assert first.code == 1
    assert "| 2 | 11 | sixstep |  |  |  |  |  | failed: =a\\|b |" in first.out
    rows = list(csv.DictReader((folder / "results.csv").open()))
    assert [(row["log2n"], row["layout"], row["reason"]) for row in rows] == [
        ("10", "cyclic", ""),
        ("10", "block", ""),
        ("11", "cyclic", ""),
        ("11", "", "'=a|b"),
    ]
    rates = [float(row["tflops"]) for row in rows[:3]]
    assert float(rows[2]["efficiency"]) == pytest.approx(rates[2] / 2 / rates[0])
    assert float(rows[1]["time_ratio"]) == pytest.approx(rates[0] / rates[1])

    (tmp_path / "allowed").touch()
    second = study("run", folder)
    assert second.code == 0
    assert second.err.splitlines() == ["sixstep-log2n11-nodes2: starting"]
    for name in "tflops", "efficiency", "phases":
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert "other flags" in study("run", folder, "--", "--in-place").err


def test_a_study_has_one_exchange_and_energy(study, tmp_path):
    flags = "--log2n", 36, "--nodes", 64, "--algorithms", "soi", "--link-gbit", 100
    assert study("plan", ".", *flags, "--memory", "256G").code == 0
    record = {"seconds": 2, "tflops": 6, "exchanges": 1, "oversampling": 1.25, "verified": True}
    record |= {"joules": 5e4, "watts": 2.5e4, "idle_watts": None, "gflops_per_watt": 0.24}
    (tmp_path / "jobs/soi-log2n36-nodes64.json").write_text(json.dumps(record))
    (tmp_path / "jobs/soi-log2n36-nodes64.exit").write_text("0\n")
    table = study("collect", ".").out
    assert "| 64 | 36 | soi | 2 | 6 | 7.31 |" in table
    assert "| 64 | 36 | soi | 5e+04 | 2.5e+04 | not available | 0.24 |" in table
    assert study("plot", ".").code == 0


def test_the_first_study_format_opens(study, tmp_path):
    stored = {"bigfft_study": 1, "kind": "size", "log2n": [36], "nodes": [64], "flags": []}
    stored |= {"algorithms": ["pipeline"], "ranks_per_node": None, "threads": None, "local": False}
    stored |= {"machine": None, "link_gbit": 100, "memory": None, "time": None, "launcher": None}
    stored |= {"max_node_hours": None, "sbatch_arg": [], "setup": []}
    record = {"seconds": 5, "tflops": 2.47, "exchanges": 3, "verified": True}
    (tmp_path / "jobs").mkdir()
    (tmp_path / "study.json").write_text(json.dumps(stored))
    (tmp_path / "jobs/pipeline-log2n36-nodes64.json").write_text(json.dumps(record))
    (tmp_path / "jobs/pipeline-log2n36-nodes64.exit").write_text("0\n")
    row = "| 64 | 36 | pipeline | 5 | 2.47 | 3.05 | 100% | 1.00 | verified |"
    assert row in study("collect", ".").out
    assert study("plot", ".").code == 0


def test_the_plan_counts_the_machine_files_ranks(study, tmp_path):
    machine = {"bigfft_machine": 1, "ranks_per_node": 6, "memory_bytes": 2**38}
    (tmp_path / "m.json").write_text(json.dumps(machine))
    words = ["plan", "s", "--log2n", 36, "--nodes", 8, "--machine", "m.json"]
    assert "not to fit, but to fit on 13" in study(*words, "--", "--layout", "cyclic").out
    assert "not to fit" not in study(*words, "--ranks-per-node", 1).out
    assert "not to fit\n" in study(*words, "--memory", "1M").out


def test_the_baseline_fftw_takes_single_precision(study, bigfft, tmp_path):
    flags = "--precision", "single", "--plan-time", 0
    if "this build has no" in bigfft("--log2n", 10, "--algorithm", "fftw", *flags).err:
        pytest.skip("needs FFTW-MPI in single precision")
    outcome = study("run", ".", "--log2n", 10, "--algorithms", "fftw", "--local", "--", *flags)
    assert outcome.code == 0, outcome.err
    record = json.loads((tmp_path / "jobs/fftw-log2n10-nodes1.json").read_text())
    assert (record["precision"], record["verified"]) == ("single", True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run s", "holds no study"),
        ("plan s --log2n 49", "from 0 to 48"),
        ("plan s --log2n 8 --kind weak --nodes 2 3", "power of two"),
        ("plan s --log2n 8 -- --layot cyclic", "unknown flag '--layot'"),
        ("plan s --log2n 8 -- --precision single", "complex doubles only"),
        ("plan s --log2n 8 --algorithms fftw -- --real", "no real data"),
        ("plan s --log2n 8 -- --compare", "decides on --compare"),
        ("plan s --log2n 8 --sbatch-arg --time=5", "decides on --time=5"),
    ],
)
def test_bad_usage_stores_nothing(study, tmp_path, words, cause):
    outcome = study(*words.split())
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert cause in outcome.err
    assert not (tmp_path / "s").exists()
