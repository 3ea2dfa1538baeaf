"""What a study measures. Its folder holds study.json, and each job's files in jobs/."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .files import write_whole
from .points import ALGORITHMS, BASELINES, Curve, Point, Problem

# Format 2 adds fields to format 1. Their defaults describe the studies of that format.
FORMAT = 2
KINDS = ["strong", "weak", "size"]
PROBLEM_FIELDS = ["log2n", "size", "shape"]
# Results are comparable only while these stay as they are.
FIXED_BY_RESULTS = ["flags", "real", "precision", "ranks_per_node", "threads", "local"]

Record = dict[str, Any]


class StudyError(Exception):
    """Ends the command with its message."""


@dataclass
class Study:
    kind: str = "strong"
    log2n: list[int] = field(default_factory=list)
    size: list[int] = field(default_factory=list)
    shape: list[list[int]] = field(default_factory=list)
    real: bool = False
    precision: str | None = None
    nodes: list[int] = field(default_factory=lambda: [1])
    algorithms: list[str] = field(default_factory=lambda: ["pipeline", *BASELINES])
    variants: dict[str, list[str]] = field(default_factory=dict)
    former_variants: dict[str, list[str]] = field(default_factory=dict)  # whose jobs remain
    jobs_per_point: int = 1
    flags: list[str] = field(default_factory=list)
    ranks_per_node: int | None = None
    threads: int | None = None
    local: bool | None = None  # None until a run has looked for sbatch
    # In format 1, bigfft's ranks shared memory across the pretended nodes of a local study.
    isolates_local_nodes: bool = False
    note: str = ""

    machine: str | None = None
    link_gbit: float | None = None
    memory: str | None = None

    time: int | None = None
    max_node_hours: float | None = None
    sbatch_arg: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    launcher: str | None = None

    def problems(self) -> list[Problem]:
        found = [Problem("log2n", (log2n,)) for log2n in self.log2n]
        found += [Problem("size", (size,)) for size in self.size]
        found += [Problem("shape", tuple(shape)) for shape in self.shape]
        return list(dict.fromkeys(found))

    def curves(self) -> list[Curve]:
        """The variants apply to bigfft's own algorithms, and a baseline is one curve."""
        return [
            Curve(algorithm, variant)
            for algorithm in ALGORITHMS
            if algorithm in self.algorithms
            for variant in ([""] if algorithm in BASELINES else list(self.variants) or [""])
        ]

    def doublings(self, nodes: int) -> int:
        """A weak study doubles the problem with the nodes."""
        if self.kind != "weak":
            return 0
        least = min(self.nodes)
        doublings = (nodes // least).bit_length() - 1
        if nodes != least << doublings:
            raise StudyError(f"in a weak study, {nodes} nodes over {least} is no power of two")
        return doublings

    def points(self) -> list[Point]:
        return [
            Point(nodes, problem.doubled(self.doublings(nodes)), curve, problem)
            for nodes in sorted(set(self.nodes))
            for problem in sorted(self.problems(), key=lambda problem: problem.log2n)
            for curve in self.curves()
        ]


def save(study: Study, folder: Path) -> None:
    (folder / "jobs").mkdir(parents=True, exist_ok=True)
    stored = {"bigfft_study": FORMAT, **asdict(study)}
    write_whole(folder / "study.json", json.dumps(stored, indent=2) + "\n")


def load(folder: Path) -> Study:
    path = folder / "study.json"
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("bigfft_study") > FORMAT:
            raise StudyError(f"{path} is from a later release; use that one")
        study = Study(**stored)
        if study.kind not in KINDS or not study.points():
            raise ValueError("it has an unknown kind, or no point")
        return study
    except FileNotFoundError:
        raise StudyError(
            f"{folder} holds no study; describe one, with --log2n, --size or --shape"
        ) from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise StudyError(f"{path} is damaged ({error}); mend or remove it") from None
