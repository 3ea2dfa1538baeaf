"""A study's view of its jobs, with stand-ins for several clusters and for a slow file system."""

import json
import os
import subprocess
import sys
import time

import pytest
from conftest import BUILD, ROOT
from stand_ins import path_with

POINT = "pipeline-log2n10-nodes1"
DESCRIBED = ["--log2n", 10, "--algorithms", "pipeline"]
RESULT = json.dumps({"phases": {"rows": 1}, "seconds": 1, "tflops": 1, "verified": True})
# Each cluster's queue is a file of its name. HOME_CLUSTER is that of the login node.
SCONTROL = 'echo "ClusterName             = $HOME_CLUSTER"'
SBATCH = r"""
cluster=$SBATCH_CLUSTERS
[[ $* != *--clusters=far* ]] || cluster=far
echo 7 PENDING Priority >"${cluster:-$HOME_CLUSTER}.queue"
echo "7${cluster:+;$cluster}"
echo "Thank you for your job"
"""
SQUEUE = r"""
clusters=${SLURM_CLUSTERS:-$HOME_CLUSTER}
for word; do [[ $word != --clusters=* ]] || clusters=${word#*=}; done
for cluster in ${clusters//,/ }; do
    [[ $clusters == "$HOME_CLUSTER" ]] || echo "CLUSTER: $cluster"
    [[ ${!SQUEUE_*} ]] || cat "$cluster.queue" || exit
done
"""


@pytest.fixture
def variables(tmp_path):
    for cluster in "near", "far":
        (tmp_path / f"{cluster}.queue").touch()
    path = path_with(tmp_path / "bin", scontrol=SCONTROL, sbatch=SBATCH, squeue=SQUEUE)
    return {"PATH": path, "HOME_CLUSTER": "near", "BIGFFT": str(BUILD / "bigfft")}


@pytest.fixture
def study(launch, variables):
    def run(action, *words, **more):
        command = [sys.executable, ROOT / "slurm/bigfft-study", action, ".", *words]
        return launch(*command, **variables | more)

    return run


@pytest.fixture
def job_file(tmp_path):
    return lambda ending: tmp_path / "jobs" / f"{POINT}.{ending}"


@pytest.fixture
def submitted_by_1_0(tmp_path, job_file):
    """Writes the folder that release 1.0 leaves once it has submitted its job."""

    def write(*sbatch_arguments):
        stored = {"bigfft_study": 1, "kind": "strong", "log2n": [10], "nodes": [1], "flags": []}
        stored |= {"algorithms": ["pipeline"], "ranks_per_node": None, "threads": None}
        stored |= {"local": False, "machine": None, "link_gbit": None, "memory": None}
        stored |= {"time": None, "launcher": None, "max_node_hours": None, "setup": []}
        (tmp_path / "study.json").write_text(json.dumps(stored | {"sbatch_arg": sbatch_arguments}))
        (tmp_path / "jobs").mkdir()
        job_file("sh").touch()
        job_file("id").write_text("7\n")

    return write


def assert_left_alone(outcome):
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.out.split()[:3] == [POINT, "queued", "0"]


@pytest.mark.parametrize(
    ("words", "at_first", "later"),
    [
        (["--sbatch-arg=--clusters=far"], {}, {}),
        ([], {"SBATCH_CLUSTERS": "far"}, {}),
        ([], {"HOME_CLUSTER": "far"}, {}),
        ([], {}, {"SLURM_CLUSTERS": "far"}),
        ([], {}, {"SQUEUE_PARTITION": "other"}),
    ],
)
def test_a_waiting_job_is_found_wherever_it_is(study, tmp_path, words, at_first, later):
    assert study("run", *DESCRIBED, "--no-wait", *words, **at_first).code == 0
    for queue in tmp_path.glob("*.queue"):  # the other cluster had a job of the same number
        queue.write_text(queue.read_text() or "7 CANCELLED None\n")
    assert_left_alone(study("run", "--no-wait", **later))


@pytest.mark.parametrize("arguments", [["-M", "far,near"], ["-Mfar"], ["--clusters=near,far"]])
def test_a_job_of_release_1_0_is_found_on_its_cluster(study, submitted_by_1_0, tmp_path, arguments):
    submitted_by_1_0("--partition=big", *arguments)
    (tmp_path / "near.queue").write_text("7 CANCELLED None\n")
    (tmp_path / "far.queue").write_text("7 RUNNING None\n")
    assert_left_alone(study("run", "--no-wait"))


def test_nothing_is_submitted_while_a_cluster_is_out_of_reach(study, submitted_by_1_0):
    submitted_by_1_0("--clusters=down")
    outcome = study("run", "--no-wait")
    assert outcome.code == 2
    assert outcome.err.startswith("bigfft-study: squeue failed")


@pytest.mark.parametrize(
    ("listed", "visible"),
    [
        ("7 COMPLETED None", {}),
        ("", {"json": RESULT}),
        ("", {"exit": "0", "json": RESULT[: RESULT.index("}") + 1]}),
    ],
)
def test_a_job_with_late_files_is_still_queued(
    study, submitted_by_1_0, tmp_path, job_file, listed, visible
):
    submitted_by_1_0()
    (tmp_path / "near.queue").write_text(listed)
    for ending, text in visible.items():
        job_file(ending).write_text(text)
    assert "| queued: job 7 has ended" in study("collect").out


def test_a_run_waits_for_late_files(submitted_by_1_0, variables, tmp_path, job_file):
    submitted_by_1_0()
    command = [sys.executable, ROOT / "slurm/bigfft-study", "run", ".", "--no-wait"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables, **pipes) as run:
        told = run.stderr.readline()
        job_file("json").write_text(RESULT)
        job_file("exit").write_text("0\n")
        out, _ = run.communicate(timeout=240)
    assert "job 7 has ended" in told
    assert out.split()[:3] == [POINT, "ok", "0"]


@pytest.mark.parametrize(("listed", "status"), [("", "cancelled"), ("7 FAILED None", "failed")])
def test_a_job_whose_files_never_come_runs_again(
    study, submitted_by_1_0, tmp_path, job_file, listed, status
):
    submitted_by_1_0()
    (tmp_path / "near.queue").write_text(listed)
    job_file("ended").write_text(f"{time.time() - 100:.0f}\n")
    outcome = study("run", "--no-wait")
    assert (outcome.out.split()[1], outcome.err) == (status, f"{POINT}: starting\n")
    assert not job_file("ended").exists()


@pytest.mark.parametrize(
    ("days_old", "limit_days", "status"),
    [
        ({"sh": 90, "log": 90, "json": 90}, None, "cancelled"),
        ({"sh": 3, "log": 2}, 0.25, "cancelled"),  # it died before it started bigfft
        ({"sh": 90, "log": 90, "json": 90}, 100, "queued"),  # it may have run until now
        ({"sh": 90}, 0.25, "queued"),  # it waited in the queue, and all its files are late
        ({"sh": 90, "log": 91}, 0.25, "queued"),  # likewise, after an earlier attempt
        ({"sh": 90, "log": 0, "json": 0}, 0.25, "queued"),
    ],
)
def test_a_forgotten_job_is_awaited_only_if_it_may_have_just_ended(
    study, submitted_by_1_0, job_file, days_old, limit_days, status
):
    submitted_by_1_0()
    if limit_days:
        job_file("minutes").write_text(f"{limit_days * 24 * 60:.0f}\n")
    now = time.time()
    for ending, days in (days_old | {"id": days_old["sh"]}).items():
        job_file(ending).touch()
        os.utime(job_file(ending), (now, now - days * 86400))
    assert f"| {status}: " in study("collect").out


def test_a_rewritten_file_keeps_its_mode_and_link(study, submitted_by_1_0, tmp_path):
    submitted_by_1_0()
    table, target = tmp_path / "results.csv", tmp_path / "elsewhere.csv"
    target.touch()
    target.chmod(0o640)
    group = 54321 if os.getuid() == 0 else max([os.getgid(), *os.getgroups()])
    os.chown(target, -1, group)
    table.symlink_to(target.name)
    (tmp_path / "results.md").symlink_to("absent.md")
    study("collect")
    assert table.is_symlink()
    assert "pipeline" in target.read_text()
    assert (target.stat().st_mode & 0o777, target.stat().st_gid) == (0o640, group)
    assert "pipeline" in (tmp_path / "absent.md").read_text()
    assert not list(tmp_path.glob(".*.draft"))


def test_a_crash_is_no_cancellation(study, submitted_by_1_0, tmp_path, job_file):
    submitted_by_1_0()
    (tmp_path / "near.queue").write_text("7 FAILED NonZeroExitCode")
    job_file("exit").write_text("143\n")
    assert "| failed: exit code 143" in study("collect").out
