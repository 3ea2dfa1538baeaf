"""A point's flags, and what bigfft's dry run predicts for them."""

import argparse
import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

from .points import Point
from .study import Record, Study, StudyError

SLURM_FOLDER = Path(__file__).resolve().parents[1]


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


def take_flag(flag: str, words: list[str]) -> tuple[str | None, list[str]]:
    """Returns the flag's last value, and the other words."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(flag, dest="value", nargs="?")
    given, others = parser.parse_known_args(words)
    return given.value, others


def takes_layout(point: Point, layout: str) -> bool:
    algorithm = point.curve.algorithm
    can_transpose = algorithm == "fftw" and len(point.problem.numbers) > 1
    layouts = ["block", "transposed"] if can_transpose else ["block"]
    return algorithm in ("auto", "pipeline") or layout in layouts


def users_flags(study: Study, point: Point) -> list[str]:
    """The study's and then the variant's, without a layout that the algorithm lacks."""
    flags = study.flags + study.variants.get(point.curve.variant, [])
    if not takes_layout(point, "pencil"):
        flags = take_flag("--grid", flags)[1]
    layout, others = take_flag("--layout", flags)
    return flags if takes_layout(point, layout or "block") else others


def flags_of(study: Study, point: Point) -> list[str]:
    """Of a repeated flag, bigfft takes the last."""
    flags = ["--real"] * study.real + optional("--precision", study.precision)
    flags += optional("--threads", study.threads) + users_flags(study, point)
    if study.local and study.isolates_local_nodes and point.nodes > 1:
        flags.append("--no-shared-memory")
    problem = f"--{point.problem.flag}={point.problem.value}"
    return [*flags, "--json", problem, f"--algorithm={point.curve.algorithm}"]


def machine_flags(study: Study) -> list[str]:
    flags = optional("--ranks-per-node", study.ranks_per_node)
    flags += optional("--machine", study.machine) + optional("--memory", study.memory)
    flags += optional("--link-gbit", study.link_gbit)
    # sbatch takes a count of GPUs, or a type and a count with a colon between.
    gpus = take_flag("--gpus-per-node", study.sbatch_arg)[0]
    return flags + optional("--gpus-per-node", gpus and gpus.split(":")[-1])


@functools.cache
def dry_run(*flags: str) -> Record:
    """It also checks the flags before anything is submitted."""
    command = [program(), *flags, "--dry-run", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise StudyError(done.stderr.strip().rsplit("bigfft: ", 1)[-1])
    record: Record = json.loads(done.stdout)
    return record


def predict(study: Study, point: Point) -> Record:
    """For the machine that the study describes."""
    machine = machine_flags(study)
    # With too little --memory, this dry run would seek a node count that fits for several seconds.
    any_problem = dry_run(*take_flag("--memory", machine)[1], "--log2n=0")
    ranks = point.nodes * any_problem["machine"]["ranks_per_node"]
    return dry_run(*flags_of(study, point), *machine, f"--ranks={ranks}")


def predict_as_run(study: Study, point: Point, record: Record) -> Record:
    """For the ranks, threads, algorithm, arrays and devices that a finished job had."""
    flags = [*flags_of(study, point), *machine_flags(study), f"--ranks={record['ranks']}"]
    flags += [f"--ranks-per-node={-(-record['ranks'] // record['nodes'])}"]
    flags += [f"--threads={record['threads']}", f"--algorithm={record['algorithm']}"]
    flags += ["--in-place" if record["in_place"] else "--out-of-place"]
    return dry_run(*flags, *([] if record["devices"] else ["--gpus-per-node=0"]))
