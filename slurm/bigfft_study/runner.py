"""Starts jobs, and tells from their files and Slurm's queue how they ended.

A job's files in jobs/ share its name, and differ in their endings:
  .sh, .id, .cluster   its script, its number, and the cluster that took it
  .minutes, .nodes     its time limit, and the names of its nodes
  .log, .json, .exit   what it wrote: its messages, its result and its exit code
  .predicted           the dry run's record for what it ran
  .state               Slurm's last word for it, since Slurm forgets within minutes
  .ended               when it was first seen to have ended while its files were incomplete
"""

import contextlib
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .dry_run import optional
from .files import write_whole
from .jobs import CALIBRATION, Job, script_of
from .scheduler import ENDED, QueueEntry, read_queue, requested_clusters, submit
from .study import Record, Study

# An NFS client remembers that a file was absent for up to a minute (acdirmax in nfs(5)).
LATE_FILE_SECONDS = 90
# In these states, and in a forgotten one, the script may have run to its end and left its files.
MAY_HAVE_FINISHED = {"COMPLETED", "FAILED", ""}
DAY_MINUTES = 24 * 60
# Release 1.0 did not record a job's time limit. Without the study's --time, this is assumed.
ASSUMED_LIMIT_MINUTES = 14 * DAY_MINUTES


@dataclass
class Outcome:
    status: str  # ok, queued, missing, cancelled or failed
    reason: str = ""
    record: Record | None = None
    is_blocked: bool = False  # queued for more than its turn
    is_late: bool = False  # ended, but counted as queued while its files may yet appear


class Runner:
    def __init__(self, study: Study, folder: Path) -> None:
        self.study, self.folder = study, folder.absolute() / "jobs"
        self.queues: dict[tuple[str, int], dict[str, QueueEntry]] = {}

    def path(self, name: str, ending: str) -> Path:
        return self.folder / f"{name}.{ending}"

    def read(self, name: str, ending: str) -> str:
        path = self.path(name, ending)
        return path.read_text(errors="replace").strip() if path.exists() else ""

    def submitted(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.id"))

    def start(self, job: Job) -> None:
        """A local job has ended when this returns."""
        for ending in ("id", "exit", "json", "state", "ended", "cluster", "predicted"):
            self.path(job.name, ending).unlink(missing_ok=True)
        if job.refusal:  # it would wait in the queue only to say this
            write_whole(self.path(job.name, "log"), f"bigfft: {job.refusal}\n")
            write_whole(self.path(job.name, "exit"), "2\n")
            return
        script = self.path(job.name, "sh")
        write_whole(script, script_of(self.study, job, self.folder / job.name))
        if self.study.local:
            limit = ["timeout", f"{self.study.time}m"] if self.study.time else []
            subprocess.run([*limit, "bash", script], check=False)
            return
        words = ["--job-name=bigfft-study", "--exclusive"]
        words += [] if any(a.startswith("--mem") for a in self.study.sbatch_arg) else ["--mem=0"]
        words += ["--no-requeue", "--output=/dev/null", *self.study.sbatch_arg]
        words += [f"--nodes={job.nodes}", f"--time={job.minutes}"]
        words += optional("--ntasks-per-node", self.study.ranks_per_node)
        number, cluster = submit([*words, str(script)])
        write_whole(self.path(job.name, "minutes"), f"{job.minutes}\n")
        write_whole(self.path(job.name, "cluster"), cluster + "\n")
        write_whole(self.path(job.name, "id"), number + "\n")
        self.forget_queues()

    def forget_queues(self) -> None:
        self.queues.clear()

    def entry_of(self, name: str) -> QueueEntry:
        """How Slurm lists the job. If a colleague submitted it, its .id file is theirs."""
        number, state = self.read(name, "id"), self.read(name, "state")
        if state or not number:
            return QueueEntry(state)
        # Release 1.0 did not record the cluster, so its jobs are sought wherever sbatch sends them.
        is_recorded = self.path(name, "cluster").exists()
        arguments = self.study.sbatch_arg
        clusters = self.read(name, "cluster") if is_recorded else requested_clusters(arguments)
        key = clusters, self.path(name, "id").stat().st_uid
        if key not in self.queues:
            self.queues[key] = read_queue(*key)
        entry = self.queues[key].get(number, QueueEntry())
        if entry.state in ENDED:
            write_whole(self.path(name, "state"), entry.state + "\n")
        elif entry.state:
            self.path(name, "ended").unlink(missing_ok=True)
        return entry

    def record_of(self, name: str, key: str, ending: str = "json") -> Record | None:
        """Finds the line of JSON that has the key. A launcher may print lines of its own, and the
        file may be visible only in part."""
        for line in self.read(name, ending).splitlines():
            with contextlib.suppress(ValueError):
                record: Record = json.loads(line) if line.startswith("{") else {}
                if key in record:
                    return record
        return None

    def changed_at(self, name: str, ending: str) -> float:
        """0 for an absent file. Opening a file makes NFS ask the server instead of its cache."""
        try:
            with self.path(name, ending).open("rb") as file:
                return os.fstat(file.fileno()).st_mtime
        except FileNotFoundError:
            return 0

    def ended_long_ago(self, name: str) -> bool:
        """Whether the job last wrote so long ago that its time limit cannot explain the silence.

        Only files written after the job began count, since it may have been queued for any time.
        A log that is older than the script belongs to an earlier attempt."""
        log = self.changed_at(name, "log")
        is_own_log = log >= self.changed_at(name, "sh")
        written = max(self.changed_at(name, ending) for ending in ("json", "exit", "state"))
        written = max(written, log) if is_own_log else written
        recorded = self.read(name, "minutes")
        limit = int(recorded) if recorded.isdecimal() else self.study.time or ASSUMED_LIMIT_MINUTES
        # The margin allows for a suspended job, an extended limit, and the file server's clock.
        return written > 0 and time.time() - written > 60 * (2 * limit + DAY_MINUTES)

    def files_may_be_late(self, name: str) -> bool:
        """The time is the file's text, since the file server's clock may differ from ours."""
        if not self.read(name, "ended").isdecimal():
            write_whole(self.path(name, "ended"), f"{time.time():.0f}\n")
        return abs(time.time() - int(self.read(name, "ended"))) < LATE_FILE_SECONDS

    def outcome(self, name: str) -> Outcome:
        number = self.read(name, "id")
        entry = QueueEntry() if self.read(name, "exit") == "0" else self.entry_of(name)
        state = entry.state
        if state and state not in ENDED:
            cause = f" ({entry.obstacle})" if entry.obstacle else ""
            return Outcome("queued", f"job {number} is {state.lower()}{cause}", None, bool(cause))
        code = self.read(name, "exit")  # again, for a job that has just ended
        key = "bigfft_machine" if name == CALIBRATION else "seconds"
        if code == "0" and (record := self.record_of(name, key)):
            return Outcome("ok", record=record)
        if not code and not number:
            return Outcome("missing", "it has not run")
        lacks_files = number and code in ("", "0") and state in MAY_HAVE_FINISHED
        if lacks_files and not self.ended_long_ago(name) and self.files_may_be_late(name):
            reason = f"job {number} has ended, and its files get {LATE_FILE_SECONDS} s to appear"
            return Outcome("queued", reason, is_blocked=True, is_late=True)
        return self.failure(name, code, state)

    def failure(self, name: str, code: str, state: str) -> Outcome:
        """Tells why a job that has ended has no result."""
        if state == "TIMEOUT":
            return Outcome("failed", "it ran out of time; give a longer --time")
        if not code and state in ("COMPLETED", "FAILED"):
            return Outcome("failed", "it left no exit code; can the nodes write to this folder?")
        # 143 stands for SIGTERM, which srun also sends to the other ranks when one has crashed.
        if state == "CANCELLED" or not code or (code == "143" and state != "FAILED"):
            return Outcome("cancelled", f"it was stopped ({state.lower() or 'no cause is known'})")
        lines = self.read(name, "log").splitlines()
        ours = [line[8:] for line in lines if line.startswith("bigfft: ")]
        errors = [line for line in ours if not line.startswith(("[", "warning"))]
        return Outcome("failed", errors[-1] if errors else f"exit code {code}; see jobs/{name}.log")
