"""The jobs of a study: what each runs, how long it may take, and its script."""

import contextlib
import math
import os
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from .dry_run import SLURM_FOLDER, flags_of, optional, predict, program, take_flag
from .points import BASELINES, Curve, Point
from .study import Record, Study, StudyError

CALIBRATION = "calibration"
# A time limit is generous: a run also makes its data and checks it, and a baseline, whose time is
# not predicted, is several times slower than the pipeline.
LIMIT_OVER_PREDICTION = 6
BASELINE_OVER_PIPELINE = 4
START_MINUTES = 3
USUAL_NUMA_DOMAINS = [8, 32]


@dataclass
class Job:
    name: str
    nodes: int
    flags: list[str]
    minutes: float = START_MINUTES  # infinite where planning has no limit
    prediction: Record | None = None
    refusal: str = ""  # why a baseline cannot run this point

    @property
    def node_hours(self) -> float:
        return self.nodes * self.minutes / 60


def minutes_for(study: Study, point: Point) -> float:
    if study.time:
        return study.time
    flags = flags_of(study, point)
    timed = replace(point, curve=Curve("pipeline")) if point.curve.is_baseline else point
    runs = int(take_flag("--repeat", flags)[0] or 5) + 2  # with the warm-up and the way back
    seconds: float = runs * predict(study, timed)["predicted_seconds"] * LIMIT_OVER_PREDICTION
    seconds *= BASELINE_OVER_PIPELINE if point.curve.is_baseline else 1
    if point.curve.is_baseline or "--tune" in flags:
        seconds += 2 * float(take_flag("--plan-time", flags)[0] or 30)
    return START_MINUTES + math.ceil(seconds / 60) if math.isfinite(seconds) else math.inf


def predict_baseline(study: Study, point: Point) -> Record:
    """A baseline limits the points of a rank. Where a job's nodes will decide on their ranks, it is
    refused only if it would be so with many."""
    is_open = not (study.ranks_per_node or study.local)
    for ranks in [None, *USUAL_NUMA_DOMAINS[:-1]] if is_open else []:
        with contextlib.suppress(StudyError):
            return predict(replace(study, ranks_per_node=ranks), point)
    most = USUAL_NUMA_DOMAINS[-1] if is_open else study.ranks_per_node
    return predict(replace(study, ranks_per_node=most), point)


def job_of(study: Study, point: Point, index: int) -> Job:
    job = Job(point.job_name(index), point.nodes, flags_of(study, point))
    try:
        job.prediction = (predict_baseline if point.curve.is_baseline else predict)(study, point)
    except StudyError as error:
        if not point.curve.is_baseline:
            raise
        return replace(job, minutes=0, refusal=str(error).split("; use bigfft")[0])
    return replace(job, minutes=minutes_for(study, point))


def unable_baselines(study: Study) -> dict[str, str]:
    """The baselines that can run none of the study's points, each with the reason."""
    jobs = [(point.curve.algorithm, job_of(study, point, 0)) for point in study.points()]
    able = {algorithm for algorithm, job in jobs if not job.refusal}
    return {name: job.refusal for name, job in jobs if name in BASELINES and name not in able}


def calibration_jobs(study: Study) -> list[Job]:
    """Measures the machine, for the predictions and the network's bound, unless it is described."""
    if study.local:
        is_wanted = study.isolates_local_nodes and not set(study.algorithms) <= set(BASELINES)
    else:
        is_wanted = max(study.nodes) > 1 and not study.link_gbit
    if study.machine or not is_wanted:
        return []
    smallest = min(int(problem.log2n) for problem in study.problems())
    share = max(smallest - (min(study.nodes) - 1).bit_length(), 0)
    flags = ["calibrate", f"--log2n={min(share, 24)}", *optional("--threads", study.threads)]
    return [Job(CALIBRATION, max(study.nodes) if study.local else 2, flags)]


def jobs_of(study: Study) -> list[Job]:
    """All points come once before any comes again, so that a slow hour falls on every curve."""
    repeats = range(study.jobs_per_point)
    timed = [job_of(study, point, index) for index in repeats for point in study.points()]
    return calibration_jobs(study) + timed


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
    """Leaves the log, the nodes' names, the command's output and its exit code beside `stem`."""
    endings = "log", "nodes", "json", "exit"
    log, nodes, out, code = (shlex.quote(f"{stem}.{ending}") for ending in endings)
    lines = [
        "#!/usr/bin/env bash",
        f"exec >{log} 2>&1",
        f"trap {shlex.quote(f'echo $? >{code}')} EXIT",
        "trap 'exit 143' TERM",
        "set -e",
        f'echo "${{SLURM_JOB_NODELIST:-$HOSTNAME}}" >{nodes}',
        *study.setup,
        f"{shlex.join(launch_words(study, job) + job.flags)} >{out} </dev/null",
    ]
    return "\n".join(lines) + "\n"


def command_in(script: str) -> str:
    """The command that ends a script of script_of, without its two redirections."""
    _, start, rest = script.rpartition("\nenv ")
    with contextlib.suppress(ValueError):  # somebody has edited it
        return shlex.join(["env", *shlex.split(rest)[:-2]]) if start else ""
    return ""
