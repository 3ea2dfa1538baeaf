"""Real jobs on the test cluster."""

import csv
import json
import os
import subprocess
import tempfile

import numpy as np
import pytest
from conftest import BUILD, ROOT

CLUSTER = ROOT / "tests/slurm/cluster"
NOT_ALLOWED = 77


@pytest.fixture(scope="module")
def cluster_folder():
    with tempfile.TemporaryDirectory() as parent:
        variables = {**os.environ, "BIGFFT_CLUSTER": f"{parent}/cluster"}
        started = subprocess.run([CLUSTER, "up"], env=variables, capture_output=True, check=False)
        if started.returncode == NOT_ALLOWED:
            pytest.skip(started.stderr.decode().strip())
        assert started.returncode == 0, started.stderr
        yield variables["BIGFFT_CLUSTER"]
        subprocess.run([CLUSTER, "down"], env=variables, check=True)


@pytest.fixture
def hub(launch, cluster_folder):
    def run(*words, **variables):
        variables |= {"BIGFFT_CLUSTER": cluster_folder, "BIGFFT": str(BUILD / "bigfft")}
        return launch(CLUSTER, "run", *words, **variables)

    return run


@pytest.fixture
def job(hub, tmp_path):
    """Runs one of the job scripts. Returns its records, or else its log."""

    def run(options, script, *words, code=0, **variables):
        command = ["sbatch", "--wait", "-o", "log", *options.split(), ROOT / "slurm" / script]
        outcome = hub(*command, *words, "--json", **variables)
        log = (tmp_path / "log").read_text()
        assert outcome.code == code, log
        return [json.loads(line) for line in log.splitlines() if line.startswith("{")] or log

    return run


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_ranks_fill_the_nodes_in_order_and_are_bound_apart(job, launcher):
    options = "--nodes=2 --ntasks-per-node=2"
    records = job(options, "benchmark.sbatch", "devices", BIGFFT_LAUNCHER=launcher)
    assert [record["node"] for record in records] == ["n1", "n1", "n2", "n2"]
    assert records[0]["binding"] != records[1]["binding"]


def test_the_benchmark_runs_on_four_nodes_and_names_the_slowest(job):
    flags = ["--log2n", 20, "--compare=sixstep", "--plan-time", 0, "--repeat", 1]
    for record in job("--nodes=4", "benchmark.sbatch", *flags):
        assert (record["nodes"], record["verified"], record["exchanges"]) == (4, True, 3)
        assert record["slowest_node"] in ("n1", "n2", "n3", "n4")


def test_a_file_is_transformed_by_nodes_that_share_within(job, tmp_path):
    x = np.random.default_rng(0).standard_normal(2**20)
    np.save(tmp_path / "my $data.npy", x)
    options = "--nodes=3 --ntasks-per-node=2"
    (record,) = job(options, "transform.sbatch", "my $data.npy", "y.npy", BIGFFT_LAUNCHER="mpirun")
    assert record["sent_bytes_per_rank"] == pytest.approx(3 * 16 * 2**20 / 6 * 2 / 3, rel=0.05)
    expected = np.fft.fft(x)
    assert np.linalg.norm(np.load(tmp_path / "y.npy") - expected) < 1e-15 * np.linalg.norm(expected)


def test_the_gpu_script_insists_on_one(job, bigfft):
    if any(device["type"] != "cpu" for device in bigfft("devices", "--json").record["devices"]):
        assert job("--nodes=2", "gpu.sbatch", "--log2n", 20)[0]["devices"]
    else:
        assert "has no GPU" in job("--nodes=2", "gpu.sbatch", "--log2n", 20, code=2)


def test_a_study_reports_a_cancelled_point_and_reruns_only_that(hub, tmp_path):
    study = [ROOT / "slurm/bigfft-study", "run", "s"]
    described = ["--log2n", 16, "--nodes", 1, 2, 4, "--algorithms", "pipeline", "--time", 6]
    refused = hub(*study, *described, "--max-node-hours", 0.5)
    assert (refused.code, list(tmp_path.glob("s/jobs/*.id"))) == (2, [])
    assert "at most 0.8 node-hours" in refused.out

    assert hub(*study, "--max-node-hours", 1, "--sbatch-arg", "--hold", "--no-wait").code == 0
    numbers = {path.stem: path.read_text().strip() for path in tmp_path.glob("s/jobs/*.id")}
    assert "is pending (JobHeld" in hub(ROOT / "slurm/bigfft-study", "collect", "s").out
    hub("scancel", numbers.pop("pipeline-log2n16-nodes2"))
    hub("scontrol", "release", ",".join(numbers.values()))
    first = hub(ROOT / "slurm/bigfft-study", "collect", "s")
    assert first.code == 1
    assert "| 2 | 16 | pipeline |  |  |  |  |  | cancelled" in first.out

    second = hub(*study, "--sbatch-arg=--partition=all")
    assert second.code == 0, second.out + second.err
    assert [line for line in second.err.splitlines() if "starting" in line] == [
        "pipeline-log2n16-nodes2: starting"
    ]
    rows = list(csv.DictReader((tmp_path / "s/results.csv").open()))
    assert [(row["verified"], bool(row["bound_tflops"])) for row in rows] == [
        ("True", nodes > 1) for nodes in (1, 2, 4)
    ]
    assert (tmp_path / "s/efficiency.png").exists()
