"""What a study asks of Slurm: to take a job, and how its jobs stand, on whichever cluster."""

import argparse
import functools
import os
import re
import subprocess
from dataclasses import dataclass

from .study import StudyError

# Slurm's other states are those of jobs that may yet run.
ENDED = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"}
ENDED |= {"OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
ORDINARY_WAITS = {"None", "Priority", "Resources"}


@dataclass
class QueueEntry:
    state: str = ""  # empty for a job that Slurm has forgotten
    obstacle: str = ""  # why the job waits, unless it only waits its turn


def output_of(words: list[str], variables: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        words, env=variables, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        raise StudyError(f"{words[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout


def query(*words: str) -> str:
    """Runs a command without the user's variables that hide jobs or choose another cluster."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SQUEUE_", "SCONTROL_", "SLURM_CLUSTERS"))
    }
    return output_of(list(words), variables)


@functools.cache
def local_cluster() -> str:
    """The name of the cluster that this machine belongs to; empty if Slurm does not tell."""
    try:
        found = re.search(r"^ClusterName\s*=\s*(\S+)", query("scontrol", "show", "config"), re.M)
    except (StudyError, OSError):
        return ""
    return found[1] if found else ""


def requested_clusters(sbatch_arguments: list[str]) -> str:
    """The clusters among which sbatch chooses, with commas between; empty for the local one."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-M", "--clusters", "--cluster", nargs="?")
    given: str | None = parser.parse_known_args(sbatch_arguments)[0].clusters
    return given or os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS") or ""


def submit(sbatch_arguments: list[str]) -> tuple[str, str]:
    """Returns the job's number and its cluster. A site's sbatch may print lines of its own."""
    home = local_cluster()
    printed = output_of(["sbatch", "--parsable", *sbatch_arguments])
    found = re.findall(r"^(\d+)(?:;(\S+))?\s*$", printed, re.M)
    if not found:
        raise StudyError(f"sbatch printed no job number: {' '.join(printed.split())}")
    number, cluster = found[-1]
    return number, cluster or home


def read_queue(clusters: str, user_id: int) -> dict[str, QueueEntry]:
    """Our jobs and that user's, by number. Of two with one number, the live one counts."""
    users = ",".join(str(user) for user in sorted({os.getuid(), user_id}))
    words = ["squeue", f"--user={users}", "--all", "--states=all", "-h", "--format=%i %T %r"]
    # --clusters needs Slurm's accounting database, which a lone cluster may not have.
    if clusters and clusters != local_cluster():
        words.append(f"--clusters={clusters}")
    entries: dict[str, QueueEntry] = {}
    for number, state, reason in re.findall(r"^(\d+) (\S+) ?(.*)$", query(*words), re.M):
        if number not in entries or state not in ENDED:
            entries[number] = QueueEntry(state, "" if reason in ORDINARY_WAITS else reason)
    return entries
