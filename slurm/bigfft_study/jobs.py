"""The jobs of a study: what each runs, how long it may take, and its script."""

import argparse
import functools
import json
import math
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from .study import BASELINES, Point, Record, Study, StudyError

SLURM_FOLDER = Path(__file__).resolve().parents[1]
CALIBRATION = "calibration"
# Generous: a run also makes its data and checks it, and a baseline is several times slower.
TIME_PER_RUN = {"pipeline": 6, "soi": 6, "sixstep": 24, "fftw": 24}
START_MINUTES = 3


@dataclass
class Job:
    name: str
    nodes: int
    flags: list[str]
    minutes: int = START_MINUTES
    prediction: Record | None = None

    @property
    def node_hours(self) -> float:
        return self.nodes * self.minutes / 60


def program() -> str:
    """The checkout's, the installation's, or the one on the path."""
    beside = [str(SLURM_FOLDER / folder) for folder in ("../build", "../../../bin")]
    search = os.pathsep.join([*beside, *os.get_exec_path()])
    found = shutil.which(os.environ.get("BIGFFT") or "bigfft", path=search)
    if not found:
        raise StudyError("bigfft is not built or not on the path; build it, or set BIGFFT")
    return os.path.abspath(found)


def optional(flag: str, value: object) -> list[str]:
    return [] if value is None else [f"{flag}={value}"]


def dry_run(study: Study, *flags: str) -> Record:
    """It also checks the flags before anything is submitted."""
    command = [program(), *study.flags, "--dry-run", "--json", *flags]
    command += optional("--ranks-per-node", study.ranks_per_node)
    command += optional("--machine", study.machine) + optional("--memory", study.memory)
    command += optional("--link-gbit", study.link_gbit)
    return prediction_of(*command)


@functools.cache
def prediction_of(*command: str) -> Record:
    """Runs each dry run once: the baselines share the pipeline's, and jobs are listed twice."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise StudyError(done.stderr.strip().removeprefix("bigfft: "))
    record: Record = json.loads(done.stdout)
    return record


def minutes_for(study: Study, point: Point, seconds: float) -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--plan-time", type=float, default=30)
    given = parser.parse_known_args(study.flags)[0]
    planning: float = 2 * given.plan_time if point.algorithm in BASELINES else 0
    if study.time or study.local:
        return study.time or 0
    if math.isinf(planning):
        raise StudyError("with --plan-time inf, a job's length is unknown; give --time")
    running: float = (given.repeat + 2) * seconds * TIME_PER_RUN[point.algorithm]
    return START_MINUTES + math.ceil((planning + running) / 60)


def check_data(algorithm: str, prediction: Record) -> None:
    """The dry run has no model of the baselines, so it cannot refuse the data that they lack."""
    if algorithm in BASELINES and prediction["real"]:
        raise StudyError("the baselines take no real data in 1-D; give --algorithms pipeline")
    if algorithm == "sixstep" and prediction["precision"] != "double":
        raise StudyError(
            "the baseline sixstep takes complex doubles only; give --algorithms pipeline fftw"
        )


def jobs_of(study: Study) -> list[Job]:
    """A job a point, and one that measures the link where it is not given."""
    threads = optional("--threads", study.threads)
    jobs = []
    if max(study.nodes) > 1 and not (study.local or study.machine or study.link_gbit):
        share = max(min(study.log2n) - (min(study.nodes) - 1).bit_length(), 0)
        jobs.append(Job(CALIBRATION, 2, ["calibrate", f"--log2n={min(share, 24)}", *threads]))
    # With too little --memory, this dry run would seek a node count that fits for several seconds.
    per_node = dry_run(replace(study, memory=None), "--log2n=0")["machine"]["ranks_per_node"]
    for point in study.points():
        flags = [f"--log2n={point.log2n}", f"--algorithm={point.algorithm}"]
        flags += [] if point.algorithm == "pipeline" else ["--layout=block"]
        modelled = flags if point.algorithm == "soi" else [flags[0], "--algorithm=pipeline"]
        prediction = dry_run(study, *modelled, f"--ranks={point.nodes * per_node}")
        check_data(point.algorithm, prediction)
        flags = [*study.flags, *threads, "--json", *flags]
        minutes = minutes_for(study, point, prediction["predicted_seconds"])
        jobs.append(Job(point.name, point.nodes, flags, minutes, prediction))
    return jobs


def launch_words(study: Study, job: Job) -> list[str]:
    if not study.local:
        variables = [f"BIGFFT={program()}", *optional("BIGFFT_LAUNCHER", study.launcher)]
        return ["env", *variables, str(SLURM_FOLDER / "bigfft-launch")]
    # A rank has the same threads at every point, or more ranks would gain nothing.
    per_node = study.ranks_per_node or 1
    threads = max(len(os.sched_getaffinity(0)) // (max(study.nodes) * per_node), 1)
    variables = [
        f"OMP_NUM_THREADS={threads}",
        "OMPI_ALLOW_RUN_AS_ROOT=1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
        "OMPI_MCA_rmaps_base_oversubscribe=1",
        "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
    ]
    ranks = str(job.nodes * per_node)
    return ["env", *variables, "mpirun", "-n", ranks, "--bind-to", "none", program()]


def script_of(study: Study, job: Job, stem: Path) -> str:
    """Leaves the log, the command's output and its exit code beside `stem`."""
    log, out, code = (shlex.quote(f"{stem}.{ending}") for ending in ("log", "json", "exit"))
    lines = [
        "#!/usr/bin/env bash",
        f"exec >{log} 2>&1",
        f"trap {shlex.quote(f'echo $? >{code}')} EXIT",
        "trap 'exit 143' TERM",
        "set -e",
        *study.setup,
        f"{shlex.join(launch_words(study, job) + job.flags)} >{out} </dev/null",
    ]
    return "\n".join(lines) + "\n"
