"""Real jobs on the test cluster."""

import csv
import json
import os
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from conftest import BUILD, ROOT, error, noise
from stand_ins import path_with

CLUSTER = ROOT / "tests/slurm/cluster"
NOT_ALLOWED = 77
LAUNCH = ROOT / "slurm/bigfft-launch"
STUDY = [sys.executable, ROOT / "slurm/bigfft-study"]
# This is sbatch --wait, which itself looks only after 2, 10 and 42 seconds.
SUBMIT_AND_WAIT = """
job=$(sbatch --parsable --output=log "$@") || exit
while [ "$(squeue --noheader --jobs="$job")" ]; do sleep 0.25; done
ending=$(scontrol show job "$job" | sed -n 's/.* ExitCode=//p')
exit $((${ending%:*} + ${ending#*:}))
"""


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
        variables = {"BIGFFT_CLUSTER": cluster_folder, "BIGFFT": str(BUILD / "bigfft")} | variables
        return launch(CLUSTER, "run", *words, **variables)

    return run


@pytest.fixture
def job(hub, tmp_path):
    """Runs one of the job scripts. Returns its records, or else its log."""

    def run(options, script, *words, code=0, **variables):
        command = ["sh", "-c", SUBMIT_AND_WAIT, "sh", *options.split(), ROOT / "slurm" / script]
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


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
@pytest.mark.parametrize(
    ("options", "placed"),
    [
        ("--exclusive", ["n1 1", "n1 1", "n2 1", "n2 1"]),
        ("--cpus-per-task=2", ["n1 2", "n2 2"]),
        ("--ntasks=3", ["n1 1", "n1 1", "n2 1"]),
        ("--gpus=2 --ntasks-per-gpu=1 --exclusive", ["n1 2", "n2 2"]),
    ],
)
def test_salloc_places_ranks_by_the_compute_nodes(hub, tmp_path, launcher, options, placed):
    """The hub has one NUMA domain, and each node has two."""
    lscpu = """for core in 0 1; do
        [[ $HOSTNAME == hub ]] && domain=0 || domain=$core
        sed "s/.*=//; s/NODE/$domain/; s/SOCKET/0/; s/CORE/$core/" <<<"$1"
    done"""
    path = path_with(tmp_path / "bin", lscpu=lscpu, where='echo "$HOSTNAME $(nproc)"')
    command = ["salloc", "--nodes=2", "--nodelist=n1,n2", *options.split(), LAUNCH]
    outcome = hub(*command, PATH=path, BIGFFT="where", BIGFFT_LAUNCHER=launcher)
    assert sorted(outcome.out.splitlines()) == placed, outcome.err


def test_ranks_see_what_a_job_without_exports_has_loaded(job, tmp_path):
    lines = ["#!/bin/sh", "export MODULE=loaded BIGFFT=/usr/bin/printenv"]
    lines += ["export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"]
    lines += [f"BIGFFT_LAUNCHER={launcher} '{LAUNCH}' MODULE" for launcher in ("srun", "mpirun")]
    (tmp_path / "own.sbatch").write_text("\n".join(lines) + "\n")
    assert job("--nodes=2 --export=NONE", tmp_path / "own.sbatch").split() == ["loaded"] * 4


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


def out_of_core_job(hub, tmp_path, options, **variables):
    """Submits a file of 32 panels, with tests/io/disk_faults.c in its ranks."""
    np.save(tmp_path / "x.npy", noise(2**16))
    preload = f"LD_PRELOAD={BUILD / 'tests/libdisk_faults.so'}"
    path = path_with(tmp_path / "bin", slowed=f'exec env {preload} {BUILD / "bigfft"} "$@"')
    words = ["sbatch", "--parsable", "--output=log", "--nodes=2", *options.split()]
    words += [ROOT / "slurm/transform.sbatch", "x.npy", "y.npy", "--memory=256K", "--json"]
    return hub(*words, PATH=path, BIGFFT="slowed", PANEL_LOG="panels", **variables).out.strip()


def await_end(hub, number):
    """Slurm holds a requeued job back for two minutes, which this cuts short. Without any pause, a
    late message about the earlier run's step can end the new step of the same number."""
    script = """while state=$(squeue --noheader --jobs="$0" --format=%r) && [ "$state" ]; do
        [ "$state" != BeginTime ] || { sleep 3; scontrol update job "$0" StartTime=now; }
        sleep 0.25
    done"""
    assert hub("sh", "-c", script, number).code == 0
    return hub("scontrol", "show", "job", number).out


def assert_resumed(tmp_path, job_text):
    log = (tmp_path / "log").read_text()
    assert "JobState=COMPLETED" in job_text, log
    assert "Restarts=0" not in job_text, log
    (record,) = (json.loads(line) for line in log.splitlines() if line.startswith("{"))
    assert (record["out_of_core"], record["nodes"]) == (True, 2)
    assert record["resumed"] > 0
    assert error(np.load(tmp_path / "y.npy"), np.fft.fft(noise(2**16))) < 2e-15
    assert not list(tmp_path.glob("*bigfft*"))
    print(log)


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_the_warning_makes_a_job_requeue_itself(hub, tmp_path, launcher):
    number = out_of_core_job(hub, tmp_path, "", PANEL_SECONDS="0.1", BIGFFT_LAUNCHER=launcher)
    script = """until [ -s panels ] || [ -z "$(squeue -h -j "$0")" ]; do sleep 0.05; done
    scancel --batch --signal=USR1 "$0"
    """
    assert hub("sh", "-c", script, number).code == 0
    assert_resumed(tmp_path, await_end(hub, number))


@pytest.mark.skipif("BIGFFT_TIME_LIMIT" not in os.environ, reason="tests/trials requeue runs it")
def test_requeueing_outlives_the_time_limit(hub, tmp_path):
    number = out_of_core_job(hub, tmp_path, "--time=2", PANEL_SECONDS="4.5")
    assert_resumed(tmp_path, await_end(hub, number))


def test_the_gpu_script_insists_on_one(job, bigfft):
    if any(device["type"] != "cpu" for device in bigfft("devices", "--json").record["devices"]):
        assert job("--nodes=2", "gpu.sbatch", "--log2n", 20)[0]["devices"]
    else:
        assert "has no GPU" in job("--nodes=2", "gpu.sbatch", "--log2n", 20, code=2)


def test_the_gpu_script_starts_a_rank_for_each_gpu(job, tmp_path):
    path = path_with(tmp_path / "bin", where='echo "$(uname -n) $(nproc) $SLURM_GPUS_ON_NODE"')
    log = job("--nodes=2 --gpus-per-node=2", "gpu.sbatch", PATH=path, BIGFFT="where")
    assert sorted(log.splitlines()) == ["n3 1 2", "n3 1 2", "n4 1 2", "n4 1 2"]


def test_a_study_reports_a_cancelled_point_and_reruns_only_that(hub, tmp_path):
    study = [*STUDY, "run", "s"]
    described = ["--log2n", 16, "--nodes", 1, 2, 4, "--algorithms", "pipeline", "--time", 6]
    refused = hub(*study, *described, "--max-node-hours", 0.5)
    assert (refused.code, list(tmp_path.glob("s/jobs/*.id"))) == (2, [])
    assert "at most 0.8 node-hours" in refused.out

    assert hub(*study, "--max-node-hours", 1, "--sbatch-arg", "--hold", "--no-wait").code == 0
    numbers = {path.stem: path.read_text().strip() for path in tmp_path.glob("s/jobs/*.id")}
    filtered = hub(*STUDY, "collect", "s", SQUEUE_NAMES="other")
    assert filtered.out.count("is pending (JobHeld") == 3
    hub("scancel", numbers.pop("pipeline-log2n16-nodes2"))
    hub("scontrol", "release", ",".join(numbers.values()))
    first = hub(*STUDY, "collect", "s")
    assert first.code == 1
    assert "| 2 | 16 | pipeline |  |  |  |  |  | cancelled" in first.out

    second = hub(*study, "--sbatch-arg=--partition=all")
    assert second.code == 0, second.out + second.err
    assert [line for line in second.err.splitlines() if "starting" in line] == [
        "pipeline-log2n16-nodes2: starting"
    ]
    calibration = {path.suffix: path.read_text() for path in tmp_path.glob("s/jobs/calibration.*")}
    assert "link_gbit" in calibration.get(".json", ""), calibration
    rows = list(csv.DictReader((tmp_path / "s/results.csv").open()))
    assert [(row["verified"], bool(row["bound_tflops"])) for row in rows] == [
        ("True", nodes > 1) for nodes in (1, 2, 4)
    ]
    assert (tmp_path / "s/efficiency.png").exists()
