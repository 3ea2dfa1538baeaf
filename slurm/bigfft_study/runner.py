"""Starts jobs, and tells from their files and Slurm's queue how they ended."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .jobs import Job, optional, script_of
from .study import Record, Study, StudyError, write_whole

# Slurm's other states are those of jobs that may yet run.
ENDED = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"}
ENDED |= {"OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
ORDINARY_WAITS = {"None", "Priority", "Resources"}


@dataclass
class Outcome:
    status: str  # ok, queued, missing, cancelled or failed
    reason: str = ""
    record: Record | None = None
    is_blocked: bool = False  # queued for more than its turn


def slurm(*words: str) -> str:
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise StudyError(f"{words[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout


class Runner:
    def __init__(self, study: Study, folder: Path) -> None:
        self.study, self.folder = study, folder.absolute() / "jobs"
        self.queue: dict[str, str] | None = None
        self.reasons: dict[str, str] = {}

    def path(self, name: str, ending: str) -> Path:
        return self.folder / f"{name}.{ending}"

    def read(self, name: str, ending: str) -> str:
        path = self.path(name, ending)
        return path.read_text(errors="replace").strip() if path.exists() else ""

    def start(self, job: Job) -> None:
        """A local job has ended when this returns."""
        for ending in ("exit", "json", "state", "id"):
            self.path(job.name, ending).unlink(missing_ok=True)
        script = self.path(job.name, "sh")
        write_whole(script, script_of(self.study, job, self.folder / job.name))
        if self.study.local:
            limit = ["timeout", f"{job.minutes}m"] if job.minutes else []
            subprocess.run([*limit, "bash", script], check=False)
            return
        words = ["sbatch", "--parsable", "--job-name=bigfft-study", "--exclusive"]
        words += [] if any(a.startswith("--mem") for a in self.study.sbatch_arg) else ["--mem=0"]
        words += ["--no-requeue", "--output=/dev/null", *self.study.sbatch_arg]
        words += [f"--nodes={job.nodes}", f"--time={job.minutes}"]
        words += optional("--ntasks-per-node", self.study.ranks_per_node)
        number = slurm(*words, str(script)).split()[-1].split(";")[0]
        write_whole(self.path(job.name, "id"), number + "\n")
        self.forget_queue()

    def forget_queue(self) -> None:
        self.queue = None

    def state_of(self, name: str) -> str:
        """Slurm's word for it, kept once it is final, since Slurm forgets within minutes."""
        number, state = self.read(name, "id"), self.read(name, "state")
        if state or not number:
            return state
        if self.queue is None:
            listing = slurm("squeue", "--me", "--all", "--states=all", "-h", "--format=%i %T %r")
            jobs = [line.split(maxsplit=2) for line in listing.splitlines()]
            self.queue = {job[0]: job[1] for job in jobs}
            self.reasons = {job[0]: job[-1] for job in jobs if job[-1] not in ORDINARY_WAITS}
        state = self.queue.get(number, "")
        if state in ENDED:
            write_whole(self.path(name, "state"), state + "\n")
        return state

    def record_of(self, name: str) -> Record | None:
        """A launcher may print lines of its own."""
        for line in self.read(name, "json").splitlines():
            if line.startswith("{") and line.endswith("}"):
                record: Record = json.loads(line)
                return record
        return None

    def outcome(self, name: str) -> Outcome:
        if self.read(name, "exit") != "0" and (state := self.state_of(name)) not in {*ENDED, ""}:
            number = self.read(name, "id")
            cause = f" ({self.reasons[number]})" if number in self.reasons else ""
            return Outcome("queued", f"job {number} is {state.lower()}{cause}", None, bool(cause))
        code, state = self.read(name, "exit"), self.read(name, "state")
        if code == "0" and (record := self.record_of(name)):
            return Outcome("ok", record=record)
        if not code and not self.read(name, "id"):
            return Outcome("missing", "it has not run")
        if state == "TIMEOUT":
            return Outcome("failed", "it ran out of time; give a longer --time")
        if state == "CANCELLED" or code in ("", "143"):
            return Outcome("cancelled", f"it was stopped ({state.lower() or 'no cause is known'})")
        lines = self.read(name, "log").splitlines()
        ours = [line[8:] for line in lines if line.startswith("bigfft: ")]
        errors = [line for line in ours if not line.startswith(("[", "warning"))]
        return Outcome("failed", errors[-1] if errors else f"exit code {code}; see jobs/{name}.log")
