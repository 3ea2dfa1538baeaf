"""Strong and weak scaling and size sweeps of bigfft, beside its baselines.

  bigfft-study run results --log2n 32 --nodes 4 8 16 -- --layout cyclic

plan shows the jobs and their node-hours. run submits those that have no result yet, waits, and
ends with collect (results.csv, results.md) and plot. The folder remembers the options, so
`bigfft-study run results` resumes. Flags after -- go to bigfft.

Exit codes: 0 success, 1 some point has no result, 2 bad usage or over --max-node-hours.
"""

import argparse
import dataclasses
import fcntl
import importlib.util
import math
import os
import re
import shutil
import sys
import time
from pathlib import Path

from .jobs import Job, jobs_of
from .results import Row, rows_of, to_markdown, write_tables
from .runner import Runner
from .study import ALGORITHMS, FIXED_BY_RESULTS, Study, StudyError, load, save

LONGEST_PAUSE_SECONDS = 60
SYSTEM_PYTHON = "/usr/bin/python3"
OWN_BIGFFT_FLAGS = (
    r"--(algorithm|compare|log2n|size|shape|batch|input|output|dry-run|help|version)\b|-h$"
)
OWN_SBATCH_FLAGS = r"--(time|nodes|ntasks|array)(=|$)|-[tNna]"


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse(words: list[str]) -> argparse.Namespace:
    """Only what is given appears in the result."""
    parser = argparse.ArgumentParser(
        prog="bigfft-study",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("action", choices=["plan", "run", "collect", "plot"])
    add("folder", type=Path)
    add("--kind", choices=["strong", "weak", "size"], help="strong by default")
    add("--log2n", type=int, nargs="+", metavar="K", help="for weak scaling, on the fewest nodes")
    add("--nodes", type=count, nargs="+", metavar="N", help="1 by default")
    add("--algorithms", choices=ALGORITHMS, nargs="+", help="all but soi by default")
    add("--ranks-per-node", type=count, metavar="R", help="one a NUMA domain by default")
    add("--threads", type=count, metavar="T", help="a rank")
    add("--machine", type=os.path.abspath, metavar="FILE", help="from bigfft calibrate")
    add(
        "--link-gbit", type=amount, metavar="G", help="without this or --machine, a job measures it"
    )
    add("--memory", metavar="SIZE", help="of a node, to warn of points that will not fit")
    add("--time", type=count, metavar="MINUTES", help="each job's limit; predicted by default")
    add("--max-node-hours", type=amount, metavar="H", help="submit nothing if it could take more")
    add("--sbatch-arg", action="append", metavar="ARG", help="such as --partition=big; repeatable")
    add("--setup", action="append", metavar="LINE", help="such as 'module load mpi'; repeatable")
    add("--launcher", choices=["srun", "mpirun"])
    add("--local", action="store_true", help="run here, as where there is no sbatch")
    add("--no-wait", action="store_true", help="return once the jobs are submitted")

    split = words.index("--") if "--" in words else len(words)
    own = words[:split]
    while "--sbatch-arg" in own[:-1]:  # argparse would take its value for a flag
        at = own.index("--sbatch-arg")
        own[at : at + 2] = [f"--sbatch-arg={own[at + 1]}"]
    arguments = parser.parse_args(own)
    if split < len(words):
        arguments.flags = words[split + 1 :]
    return arguments


def describe(arguments: argparse.Namespace) -> Study:
    """The stored study, if there is one, with what is given now."""
    folder = arguments.folder
    names = {field.name for field in dataclasses.fields(Study)}
    given = {key: value for key, value in vars(arguments).items() if key in names}
    is_new = "log2n" in given and not (folder / "study.json").exists()
    stored = Study(local=not shutil.which("sbatch")) if is_new else load(folder)
    study = dataclasses.replace(stored, **given)
    for key in FIXED_BY_RESULTS if any(folder.glob("jobs/*.sh")) else []:
        if getattr(study, key) != getattr(stored, key):
            raise StudyError(f"{folder} has jobs with other {key}; use a new folder")
    for pattern, words in (OWN_BIGFFT_FLAGS, study.flags), (OWN_SBATCH_FLAGS, study.sbatch_arg):
        for word in filter(re.compile(pattern).match, words):
            raise StudyError(f"the study decides on {word}; see bigfft-study --help")
    return study


def plan(study: Study, runner: Runner) -> list[Job]:
    """Prints every job, and returns those that are to be started."""
    due = []
    for job in jobs_of(study):
        outcome = runner.outcome(job.name)
        line = f"{job.name:32} {outcome.status:9}"
        if outcome.status not in ("ok", "queued"):
            due.append(job)
            line += f" up to {job.minutes} min" if job.minutes else ""
            if job.prediction and not job.prediction["fits"] and (study.memory or study.machine):
                fewest = job.prediction["min_nodes"]
                line += "; predicted not to fit" + (f", but to fit on {fewest}" if fewest else "")
        print(line.rstrip())
    if study.local:
        print(f"{len(due)} to run on this machine, without Slurm.", flush=True)
        return due
    hours = sum(job.node_hours for job in due)
    print(f"{len(due)} to submit, for at most {hours:.3g} node-hours.", flush=True)
    if study.max_node_hours is not None and hours > study.max_node_hours:
        raise StudyError(
            f"that is over --max-node-hours {study.max_node_hours:g}, so nothing was submitted; "
            "use fewer points or a shorter --time"
        )
    return due


def wait(runner: Runner, names: list[str]) -> None:
    """Asks less and less often, to spare the controller, and outlasts its restarts."""
    waiting = set(names)
    start, told = time.monotonic(), set()
    while waiting:
        runner.forget_queues()
        try:
            outcomes = {name: runner.outcome(name) for name in sorted(waiting)}
        except StudyError as error:
            print(f"bigfft-study: warning: {error}", file=sys.stderr)
            outcomes = {}
        for name, outcome in outcomes.items():
            if outcome.status != "queued":
                waiting.remove(name)
                print(f"{name}: {outcome.status}, {len(waiting)} left", file=sys.stderr)
            elif outcome.is_blocked and outcome.reason not in told:
                told.add(outcome.reason)
                print(f"{name}: {outcome.reason}", file=sys.stderr)
        if waiting:
            time.sleep(min(1 + (time.monotonic() - start) / 20, LONGEST_PAUSE_SECONDS))


def start_jobs(study: Study, runner: Runner, folder: Path) -> None:
    """Under a lock, or two runs at once would both submit them."""
    with (folder / "jobs" / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StudyError(f"another run is starting the jobs of {folder}; wait for it") from None
        except OSError:
            pass  # some parallel file systems have no locks
        # Only its files can tell whether a job that has ended must run again.
        wait(runner, [name for name in runner.submitted() if runner.outcome(name).is_late])
        for job in plan(study, runner):
            print(f"{job.name}: starting", file=sys.stderr)
            runner.start(job)


def plot(study: Study, rows: list[Row], folder: Path) -> None:
    """Debian's Matplotlib is for the system's Python, which a module or environment may hide."""
    if all(row.outcome.status != "ok" for row in rows):
        print("bigfft-study: no point has a result to plot", file=sys.stderr)
    elif importlib.util.find_spec("matplotlib"):
        from .plots import write_plots

        print("Plots:", *write_plots(study, rows, folder))
    elif sys.executable != SYSTEM_PYTHON and os.path.exists(SYSTEM_PYTHON):
        sys.stdout.flush()
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, sys.argv[0], "plot", os.path.abspath(folder)])
    else:
        raise StudyError("plots need Matplotlib; install it, then use bigfft-study plot")


def act(arguments: argparse.Namespace) -> int:
    action, folder = arguments.action, arguments.folder
    study = describe(arguments)
    runner = Runner(study, folder)
    if action in ("plan", "run"):
        jobs_of(study)  # checks the flags before they are stored
        save(study, folder)
    if action == "plan":
        plan(study, runner)
        return 0
    if action == "run":
        start_jobs(study, runner, folder)
        if "no_wait" in arguments:
            return 0
        wait(runner, runner.submitted())
    rows = rows_of(study, runner)
    if action != "plot":
        write_tables(study, rows, folder)
        print(f"\n{to_markdown(study, rows)}")
    if action != "collect":
        plot(study, rows, folder)
    return int(any(row.outcome.status != "ok" for row in rows))


def main() -> int:
    try:
        return act(parse(sys.argv[1:]))
    except (StudyError, OSError) as error:
        print(f"bigfft-study: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("bigfft-study: interrupted; submitted jobs go on, and run resumes", file=sys.stderr)
        return 130
