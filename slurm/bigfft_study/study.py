"""What a study measures. Its folder holds study.json, and each job's files in jobs/."""

import contextlib
import json
import os
import secrets
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT = 1
BASELINES = ["sixstep", "fftw"]
ALGORITHMS = ["pipeline", "soi", *BASELINES]
# Results are comparable only while these stay as they are.
FIXED_BY_RESULTS = ["flags", "ranks_per_node", "threads", "local"]

Record = dict[str, Any]


class StudyError(Exception):
    """Ends the command with its message."""


@dataclass(frozen=True, order=True)
class Point:
    nodes: int
    log2n: int
    algorithm: str

    @property
    def name(self) -> str:
        return f"{self.algorithm}-log2n{self.log2n}-nodes{self.nodes}"


@dataclass
class Study:
    kind: str = "strong"
    log2n: list[int] = field(default_factory=list)
    nodes: list[int] = field(default_factory=lambda: [1])
    algorithms: list[str] = field(default_factory=lambda: ["pipeline", *BASELINES])
    flags: list[str] = field(default_factory=list)
    ranks_per_node: int | None = None
    threads: int | None = None
    local: bool = False

    machine: str | None = None
    link_gbit: float | None = None
    memory: str | None = None

    time: int | None = None
    max_node_hours: float | None = None
    sbatch_arg: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    launcher: str | None = None

    def points(self) -> list[Point]:
        """A weak study doubles the length with the nodes."""
        least = min(self.nodes)
        found = set()
        for nodes in self.nodes:
            doublings = (nodes // least).bit_length() - 1 if self.kind == "weak" else 0
            if self.kind == "weak" and nodes != least << doublings:
                raise StudyError(f"in a weak study, {nodes} nodes over {least} is no power of two")
            for log2n in self.log2n:
                found |= {Point(nodes, log2n + doublings, name) for name in self.algorithms}
        return sorted(found, key=lambda p: (p.nodes, p.log2n, ALGORITHMS.index(p.algorithm)))

    def series_of(self, point: Point) -> int:
        """What the points of one curve share: a node count, or the first point's log2 N."""
        if self.kind == "size":
            return point.nodes
        doublings = (point.nodes // min(self.nodes)).bit_length() - 1
        return point.log2n - (doublings if self.kind == "weak" else 0)


def copy_access(older: Path, draft: Path) -> bool:
    """Gives the draft the older file's owner, group, mode and ACL. False if that is not allowed."""
    about = older.stat()
    try:
        os.chown(draft, about.st_uid, about.st_gid)
    except OSError:
        if os.access(older, os.W_OK):
            return False
        with contextlib.suppress(OSError):  # a colleague's read-only file can only be replaced
            os.chown(draft, -1, about.st_gid)
    with contextlib.suppress(OSError):  # the draft may have inherited an ACL from its folder
        os.removexattr(draft, "system.posix_acl_access")
    shutil.copystat(older, draft)
    return True


def write_whole(path: Path, text: str) -> None:
    """Writes a draft and renames it, so that no reader sees half a file. Links are followed.

    A device, and a file whose owner or group the draft cannot take, are written in place."""
    data = text.encode("utf-8", "surrogateescape")
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not target.is_file():
        target.write_bytes(data)
        return
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.draft")
    try:
        with draft.open("xb") as file:
            if target.exists() and not copy_access(target, draft):
                target.write_bytes(data)
                return
            file.write(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def save(study: Study, folder: Path) -> None:
    (folder / "jobs").mkdir(parents=True, exist_ok=True)
    stored = {"bigfft_study": FORMAT, **asdict(study)}
    write_whole(folder / "study.json", json.dumps(stored, indent=2) + "\n")


def load(folder: Path) -> Study:
    path = folder / "study.json"
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("bigfft_study") != FORMAT:
            raise StudyError(f"{path} is from a later release; use that one")
        return Study(**stored)
    except FileNotFoundError:
        raise StudyError(f"{folder} holds no study; describe one, with --log2n") from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise StudyError(f"{path} is damaged ({error}); mend or remove it") from None
