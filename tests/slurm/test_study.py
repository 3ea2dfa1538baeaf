"""Studies without Slurm."""

import csv
import json
import re
import socket
import sys

import pytest
from conftest import BUILD, ROOT

SMALL = ["--log2n", 10, "--nodes", 1, 2, "--algorithms", "pipeline", "sixstep", "--local"]


@pytest.fixture
def study(launch):
    command = [sys.executable, ROOT / "slurm/bigfft-study"]
    return lambda *words, **more: launch(*command, *words, BIGFFT=str(BUILD / "bigfft"), **more)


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
    lines = study(*words, "--ranks-per-node", 1).out.splitlines()
    assert lines[0].startswith("pipeline")
    assert "not to fit" not in lines[0]
    assert "not to fit\n" in study(*words, "--memory", "1M").out


def test_the_plan_gives_node_hours_without_slurm_and_each_baseline_its_memory(study, tmp_path):
    words = "plan", "s", "--log2n", 36, "--nodes", 16, 64, "--ranks-per-node", 1, "--link-gbit", 100
    words += "--memory", "256G"
    outcome = study(*words, "--algorithms", "pipeline", "sixstep", PATH="/nonexistent")
    lines = {line.split()[0]: line for line in outcome.out.splitlines()}
    assert "cannot run: " in lines.pop("sixstep-log2n36-nodes16")
    pattern = r"nodes(\d+) .* up to (\d+) min; predicted ([\d.]+) GiB"
    jobs = {x: re.search(pattern, line).groups() for x, line in lines.items() if "-nodes" in x}
    assert float(jobs["pipeline-log2n36-nodes64"][2]) == pytest.approx(32, rel=0.1)
    assert float(jobs["sixstep-log2n36-nodes64"][2]) == pytest.approx(64, rel=0.01)
    hours = sum(int(nodes) * int(minutes) / 60 for nodes, minutes, _ in jobs.values())
    assert f"3 to submit, for at most {hours:.3g} node-hours." in outcome.out
    assert json.loads((tmp_path / "s/study.json").read_text())["local"] is None


def test_a_baseline_is_planned_if_the_nodes_may_give_it_enough_ranks(study):
    out = study("plan", "s", "--log2n", 36, "--nodes", 16, "--algorithms", "sixstep").out
    assert "cannot run" not in out
    assert "2 to submit" in out


def test_the_default_baselines_are_those_that_can_do_the_problem(study):
    outcome = study("plan", "s", "--size", 1000, "--real", "--kind", "weak", "--nodes", 1, 4)
    jobs = [line.split()[0] for line in outcome.out.splitlines() if "-nodes" in line]
    assert jobs == ["pipeline-size1000-nodes1", "pipeline-size4000-nodes4"]
    assert outcome.err.count(" is left out: ") == 2


def test_a_weak_study_doubles_the_shortest_axis(study):
    words = "--shape", "16x8x8", "--kind", "weak", "--nodes", 1, 2, 8, "--algorithms", "auto"
    shapes = re.findall(r"shape(\w+)", study("plan", "s", *words).out)
    assert shapes == ["16x8x8", "16x16x8", "32x16x16"]


def test_variants_run_in_separate_jobs_and_keep_their_flags(study, tmp_path):
    words = ["--shape", "16x16x16", "--real", "--precision", "single", "--nodes", 2, "--local"]
    words += ["--algorithms", "auto", "--jobs-per-point", 2]
    words += ["--variant", "a/b=--layout transposed", "--variant", "A/B="]
    outcome = study("run", ".", *words)
    assert outcome.code == 0, outcome.err
    started = [line.split(":")[0] for line in outcome.err.splitlines() if "starting" in line]
    assert [name.endswith("job2") for name in started[1:]] == [False, False, True, True]
    rows = list(csv.DictReader((tmp_path / "results.csv").open()))
    keys = "curve", "layout", "real", "precision", "jobs", "shared_memory", "algorithm_run"
    assert [[row[key] for key in keys] for row in rows] == [
        ["bigfft, a/b", "transposed", "True", "single", "2", "False", "pipeline"],
        ["bigfft, A/B", "block", "True", "single", "2", "False", "pipeline"],
    ]
    for key in "version", "compiler", "mpi", "fftw", "binding", "date", "predicted_seconds":
        assert rows[0][key], key
    assert rows[0]["node_names"] == socket.gethostname()
    assert rows[0]["command"].endswith("--shape=16x16x16 --algorithm=auto")
    assert "bigfft, a/b: transposed layout, flags --layout transposed." in outcome.out

    assert study("plan", ".", "--variant", "c=").code == 0
    assert "other flags for the variant a/b" in study("plan", ".", "--variant", "a/b=").err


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
        ("plan s --log2n 8 --algorithms sixstep -- --precision single", "complex doubles only"),
        ("plan s --shape 8x8 --algorithms auto sixstep", "leave sixstep out"),
        ("plan s --log2n 8 --variant a=--layot", "unknown flag '--layot'"),
        ("plan s --log2n 8 --variant a=--log2n=9", "decides on --log2n"),
        ("plan s --log2n 8 --variant a= --variant a=--real", "same name"),
        ("plan s --log2n 8 --variant a= --algorithms fftw", "variants apply to"),
        ("plan s --log2n 20 --algorithms soi --variant a=--layout=cyclic", "no cyclic layout"),
        ("run s t --log2n 8", "takes one folder"),
        ("plot s t", "--output"),
        ("plan s --log2n 8 --algorithms fftw -- --real", "leave fftw out"),
        ("plan s --log2n 8 -- --compare", "decides on --compare"),
        ("plan s --log2n 8 --sbatch-arg --time=5", "decides on --time=5"),
    ],
)
def test_bad_usage_stores_nothing(study, tmp_path, words, cause):
    outcome = study(*words.split())
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert cause in outcome.err
    assert not (tmp_path / "s").exists()
