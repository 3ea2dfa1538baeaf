"""The actions of bigfft-study: plan, run, collect and plot."""

import argparse
import fcntl
import importlib.util
import math
import os
import shutil
import sys
import time
from pathlib import Path

from .files import write_whole
from .jobs import Job, jobs_of, unable_baselines
from .latex import to_latex
from .options import describe, parse
from .page import to_html
from .results import Row, collect
from .runner import Runner
from .study import Record, Study, StudyError, save
from .tables import to_csv, to_markdown

LONGEST_PAUSE_SECONDS = 60
SMALL_MESSAGE_BYTES = 64 * 1024
SYSTEM_PYTHON = "/usr/bin/python3"


def forecast(study: Study, job: Job) -> str:
    """The end of a job's line in the plan."""
    if job.refusal:
        return f"cannot run: {job.refusal}"
    if study.local:
        return ""
    text = f"up to {job.minutes} min" if math.isfinite(job.minutes) else "no time limit"
    if prediction := job.prediction:
        text += f"; predicted {prediction['peak_bytes_per_node'] / 2**30:.4g} GiB a node"
        text += " in place" * prediction["in_place"]
        if seconds := prediction["predicted_seconds"]:
            text += f", {seconds:.3g} s a transform"
        if job.nodes > 1 and 0 < (prediction["message_bytes"] or 0) < SMALL_MESSAGE_BYTES:
            text += ", slowed by small messages"
        if not prediction["fits"] and (study.memory or study.machine):
            fewest = prediction["min_nodes"]
            text += "; predicted not to fit" + (f", but to fit on {fewest}" if fewest else "")
    return text


def print_machine(prediction: Record) -> None:
    machine = prediction["machine"]
    rates = "assumed" if "pass_gbyte" in prediction["assumed"] else "calibrated"
    print(
        f"The predictions are for nodes of {machine['cores']} cores at {rates} rates, with "
        f"{machine['memory_bytes'] / 2**30:.4g} GiB and links of {machine['link_gbit']:.4g} Gbit/s."
    )


def check_budget(study: Study, hours: float) -> None:
    if math.isinf(hours):
        raise StudyError("with --plan-time inf, a job's length is unknown; give --time")
    if study.max_node_hours is not None and hours > study.max_node_hours:
        raise StudyError(
            f"that is over --max-node-hours {study.max_node_hours:g}, so nothing was submitted; "
            "use fewer points or a shorter --time"
        )


def plan(study: Study, runner: Runner) -> list[Job]:
    """Prints every job, and returns those that are to be started."""
    jobs, due = jobs_of(study), []
    width = max(32, *(len(job.name) for job in jobs))
    for job in jobs:
        status = runner.outcome(job.name).status
        is_due = status not in ("ok", "queued")
        due += [job] * is_due
        print(f"{job.name:{width}} {status:9} {forecast(study, job) * is_due}".rstrip())
    if not study.local and (predictions := [job.prediction for job in due if job.prediction]):
        print_machine(predictions[0])
    hours = sum(job.node_hours for job in due)
    count = sum(not job.refusal for job in due)
    if not study.local and math.isfinite(hours):
        rounded = f"{hours:.3g}" if hours < 100 else math.ceil(hours)
        print(f"{count} to submit, for at most {rounded} node-hours.", flush=True)
    elif not study.local:
        print("With --plan-time inf, the node-hours are known only if you give --time.")
    if study.local:
        print(f"{count} to run on this machine, without Slurm.", flush=True)
    elif study.local is None and not shutil.which("sbatch"):
        print("There is no sbatch here, so run would start them on this machine instead.")
    else:
        check_budget(study, hours)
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


def plot(rows: list[Row], output: Path, action: str) -> None:
    """Debian's Matplotlib is for the system's Python, which a module or environment may hide."""
    if not any(row.records for row in rows):
        print("bigfft-study: no point has a result to plot", file=sys.stderr)
    elif importlib.util.find_spec("matplotlib"):
        from .plots import write_plots

        figures = write_plots(rows, output)
        pictures = [figure.with_suffix(".png") for figure in figures]
        write_whole(output / "results.html", to_html(rows, pictures))
        print("Plots:", *figures, output / "results.html")
    elif sys.executable != SYSTEM_PYTHON and os.path.exists(SYSTEM_PYTHON):
        sys.stdout.flush()
        words = sys.argv[1:]
        if action == "run":  # the folder has the other options by now
            words = ["plot", str(rows[0].folder.absolute()), f"--output={output}"]
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, sys.argv[0], *words])
    else:
        raise StudyError("plots need Matplotlib; install it, then use bigfft-study plot")


def settle(study: Study, arguments: argparse.Namespace, folder: Path) -> None:
    """Decides what was left open, checks the flags by dry runs, and only then stores the study."""
    if study.local is None and arguments.action == "run":
        study.local = not shutil.which("sbatch")
    unable = unable_baselines(study)
    if unable and "algorithms" in arguments:
        raise StudyError(
            "; ".join(f"leave {name} out of --algorithms: {why}" for name, why in unable.items())
        )
    if not (folder / "study.json").exists():
        for name, why in unable.items():
            print(f"bigfft-study: {name} is left out: {why}", file=sys.stderr)
            study.algorithms.remove(name)
    save(study, folder)


def act(arguments: argparse.Namespace) -> int:
    action, folder = arguments.action, arguments.folders[0]
    studies = {folder: describe(arguments, folder) for folder in arguments.folders}
    study = studies[folder]
    runner = Runner(study, folder)
    if action in ("plan", "run"):
        settle(study, arguments, folder)
    if action == "plan":
        plan(study, runner)
        return 0
    if action == "run":
        start_jobs(study, runner, folder)
        if "no_wait" in arguments:
            return 0
        wait(runner, runner.submitted())
    rows = collect(studies)
    output = getattr(arguments, "output", folder)
    output.mkdir(parents=True, exist_ok=True)
    if action != "plot":
        for ending, render in ("csv", to_csv), ("md", to_markdown), ("tex", to_latex):
            write_whole(output / f"results.{ending}", render(rows))
        print(f"\n{to_markdown(rows)}")
    if action != "collect":
        plot(rows, output, action)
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
