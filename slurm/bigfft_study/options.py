"""The command line, and the study that it describes."""

import argparse
import dataclasses
import math
import os
import re
import shlex
from pathlib import Path

from .dry_run import take_flag, takes_layout
from .points import ALGORITHMS, BASELINES
from .study import FIXED_BY_RESULTS, KINDS, PROBLEM_FIELDS, Study, StudyError, load

DESCRIPTION = """\
Times bigfft over problem sizes and node counts, beside the classic six-step algorithm and FFTW-MPI
(the baselines), and writes tables and figures into a folder.

  bigfft-study run results --log2n 32 --nodes 4 8 16 --jobs-per-point 3

A point is one algorithm or variant, at one size, on one node count. The actions:
  plan      lists the jobs, with their predicted time, memory and node-hours;
            a job that has not run yet is "missing"
  run       submits the jobs that have no result yet, waits, and then collects and plots
  collect   writes results.csv, results.md and results.tex
  plot      writes the figures as PDF and PNG, and results.html

The folder remembers the options, so `bigfft-study run results` resumes.
Flags after -- go to bigfft.

Exit codes: 0 success, 1 some job has no result, 2 bad usage or over --max-node-hours.
"""
OWN_BIGFFT_FLAGS = (
    r"--(algorithm|compare|log2n|size|shape|batch|input|output|dry-run|help|version)\b|-h$"
)
OWN_SBATCH_FLAGS = r"--(time|nodes|ntasks|array)(=|$)|-[tNna]"
SCHEDULES = {"faia": "FAIA", "static": "static", "dynamic": "dynamic"}


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def shape(text: str) -> list[int]:
    return [count(length) for length in text.lower().split("x")]


def variant(text: str) -> tuple[str, list[str]]:
    """The name ends at the first = that a flag or nothing follows."""
    found = re.fullmatch(r"\s*([^-\s].*?)=\s*(--.*|)", text, re.S)
    if not found:
        raise argparse.ArgumentTypeError(
            f"give a name and flags, as in 'cyclic=--layout cyclic', not {text!r}"
        )
    return " ".join(found[1].split()), shlex.split(found[2])


def add_points(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what is timed").add_argument
    add("--log2n", type=int, nargs="+", metavar="K", help="1-D transforms of 2^K points")
    add("--size", type=count, nargs="+", metavar="N", help="1-D transforms of N points")
    add("--shape", type=shape, nargs="+", metavar="AxBxC", help="transforms of these dimensions")
    add("--real", action="store_true", help="real data instead of complex")
    add("--precision", choices=["double", "single"], help="double by default")
    add("--nodes", type=count, nargs="+", metavar="N", help="the node counts; 1 by default")
    add(
        "--kind",
        choices=KINDS,
        help="strong (the default) runs each problem on each node count; weak doubles the problem "
        "with the nodes; size is as strong, plotted against the problem's size",
    )
    add(
        "--algorithms",
        choices=ALGORITHMS,
        nargs="+",
        help="bigfft's usual algorithm (pipeline), its algorithm with one exchange of data (soi), "
        "its own choice of the two (auto), and the baselines; by default pipeline and the "
        "baselines that can do the problem",
    )
    add(
        "--variant",
        type=variant,
        action="append",
        metavar="NAME=FLAGS",
        help="a curve of bigfft with further flags, as 'CPU alone=--accel none'; repeatable",
    )
    add(
        "--schedules",
        choices=SCHEDULES,
        nargs="+",
        help="a variant for each way of sharing work between CPU and accelerator: fixed "
        "beforehand (static), from a queue (dynamic), or adapted to the times observed (faia)",
    )
    add("--jobs-per-point", type=count, metavar="J", help="to take medians of; 1 by default")
    add("--ranks-per-node", type=count, metavar="R", help="one for each NUMA domain by default")
    add("--threads", type=count, metavar="T", help="in each rank")


def add_running(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("where it runs").add_argument
    add("--machine", type=os.path.abspath, metavar="FILE", help="from bigfft calibrate")
    add(
        "--link-gbit",
        type=amount,
        metavar="G",
        help="a node's link in Gbit/s; without this or --machine, a job measures it",
    )
    add("--memory", metavar="SIZE", help="of a node, to warn of points that will not fit")
    add("--time", type=count, metavar="MINUTES", help="each job's limit; predicted by default")
    add("--max-node-hours", type=amount, metavar="H", help="submit nothing if it could take more")
    add("--sbatch-arg", action="append", metavar="ARG", help="such as --partition=big; repeatable")
    add("--setup", action="append", metavar="LINE", help="such as 'module load mpi'; repeatable")
    add("--launcher", choices=["srun", "mpirun"], help="what starts the ranks in a job")
    add("--local", action="store_true", help="run on this machine, without Slurm")
    add("--no-wait", action="store_true", help="return once the jobs are submitted")


def parse(words: list[str]) -> argparse.Namespace:
    """Only what is given appears in the result."""
    parser = argparse.ArgumentParser(
        prog="bigfft-study",
        usage="%(prog)s {plan,run,collect,plot} FOLDER [options] [-- bigfft's flags]",
        description=DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("action", choices=["plan", "run", "collect", "plot"])
    parser.add_argument(
        "folders", type=Path, nargs="+", metavar="FOLDER", help="collect and plot take several"
    )
    add_points(parser)
    add_running(parser)
    add = parser.add_argument_group("tables and figures").add_argument
    add("--note", metavar="TEXT", help="a sentence for the captions, such as the machine's name")
    add("--output", type=Path, metavar="DIR", help="where they go; needed for several folders")

    split = words.index("--") if "--" in words else len(words)
    own = words[:split]
    while "--sbatch-arg" in own[:-1]:  # argparse would take its value for a flag
        at = own.index("--sbatch-arg")
        own[at : at + 2] = [f"--sbatch-arg={own[at + 1]}"]
    arguments = parser.parse_intermixed_args(own)
    if split < len(words):
        arguments.flags = words[split + 1 :]
    arguments.folders = list({folder.resolve(): folder for folder in arguments.folders}.values())
    if len(arguments.folders) > 1 and arguments.action in ("plan", "run"):
        raise StudyError(f"{arguments.action} takes one folder")
    if len(arguments.folders) > 1 and "output" not in arguments:
        raise StudyError("give --output DIR for the tables and figures of several folders")
    return arguments


def variants_of(arguments: argparse.Namespace) -> dict[str, list[str]]:
    schedules = getattr(arguments, "schedules", [])
    named = [(SCHEDULES[name], [f"--schedule={name}"]) for name in schedules]
    named += getattr(arguments, "variant", [])
    if len(dict(named)) < len(named):
        raise StudyError("two variants have the same name")
    return dict(named)


def check_against_jobs(study: Study, stored: Study, folder: Path) -> None:
    """A variant may be added or left out, but its name keeps its flags."""
    for key in FIXED_BY_RESULTS:
        if getattr(study, key) != getattr(stored, key):
            raise StudyError(f"{folder} has jobs with other {key}; use a new folder")
    known = stored.former_variants | stored.variants
    for name, flags in study.variants.items():
        if known.get(name, flags) != flags:
            raise StudyError(f"{folder} has other flags for the variant {name}; use a new name")
    study.former_variants = {name: known[name] for name in known if name not in study.variants}


def check_flags(study: Study) -> None:
    lists = [(OWN_BIGFFT_FLAGS, flags) for flags in (study.flags, *study.variants.values())]
    for pattern, words in [*lists, (OWN_SBATCH_FLAGS, study.sbatch_arg)]:
        for word in filter(re.compile(pattern).match, words):
            raise StudyError(f"the study decides on {word}; see bigfft-study --help")
    for point in study.points() if study.variants else []:
        layout = take_flag("--layout", study.variants.get(point.curve.variant, []))[0]
        if layout and not takes_layout(point, layout):
            raise StudyError(f"soi has no {layout} layout for the variant {point.curve.variant}")
    if study.variants and set(study.algorithms) <= set(BASELINES):
        raise StudyError("variants apply to auto, pipeline or soi; add one to --algorithms")


def describe(arguments: argparse.Namespace, folder: Path) -> Study:
    """The stored study, if there is one, with what is given now."""
    names = {field.name for field in dataclasses.fields(Study)}
    given = {key: value for key, value in vars(arguments).items() if key in names}
    if variants := variants_of(arguments):
        given["variants"] = variants
    has_problems = any(key in given for key in PROBLEM_FIELDS)
    if has_problems:
        given = {key: [] for key in PROBLEM_FIELDS} | given
    is_new = has_problems and not (folder / "study.json").exists()
    stored = Study(isolates_local_nodes=True) if is_new else load(folder)
    study = dataclasses.replace(stored, **given)
    if any(folder.glob("jobs/*.sh")):
        check_against_jobs(study, stored, folder)
    check_flags(study)
    return study
