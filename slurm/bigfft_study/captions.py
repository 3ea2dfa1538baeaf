"""What the curves have in common, what differs between them, and how they were measured."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from .dry_run import users_flags
from .points import TITLES
from .results import Row, by_curve
from .study import Record

LOCAL_NOTE = "Run on one machine: a node here is a set of its ranks."
KINDS = {"strong": "Strong scaling", "weak": "Weak scaling", "size": "Size sweep"}
METHOD = (
    "Each job makes its plan and random data, transforms once to warm up, and then times several "
    "transforms from barrier to barrier, from the host's arrays to the host's arrays. A job's time "
    "is the median of those. Planning and verification are not timed. TFLOP/s counts 5 N log2 N "
    "operations for N complex points, and half as many for real ones, whatever the algorithm. "
    "Efficiency is the rate of a node over that on the fewest nodes, and ideal scaling keeps it "
    "at 100%. A speed-up is a baseline's median time over the curve's, for the same problem on as "
    "many nodes; its bar shows the range of the curve's times. "
    "The network's bound is the rate if only the links took time. The prediction is "
    "that of bigfft's cost model, the dry run, and is not a measurement. A baseline whose planning "
    "was cut short ran an estimated FFTW plan, which is slower than a measured one."
)


def counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'s' * (number != 1)}"


def within_node(record: Record) -> str:
    """Release 1.0 does not say, but there ranks that sent nothing shared their arrays."""
    if record["ranks"] == 1 or record["ranks"] == record["nodes"]:
        return ""
    is_shared = record.get("shared_memory", record["sent_bytes_per_rank"] == 0)
    return "ranks share memory" if is_shared else "ranks send messages"


def devices(record: Record) -> str:
    names = " and ".join(record["devices"])
    return f"with the device {names}" if names else "CPU alone"


def release(record: Record) -> str:
    commit = f" ({record['commit']})" if record.get("commit") else ""
    return f"release {record['version']}{commit}"


def quoted(noun: str, words: list[str]) -> str:
    return f"{noun} {shlex.join(words)}" if words else ""


def flags_phrase(row: Row, of_variant: bool) -> str:
    """Flags may make a difference that no record shows."""
    study = row.study
    others = replace(study, flags=[]) if of_variant else replace(study, variants={})
    return quoted("flags", users_flags(others, row.point))


Aspect = Callable[[Row, Record], str]

# Each gives a phrase on one job of a point; an empty one where it has nothing to say.
ASPECTS: list[Aspect] = [
    lambda _, job: f"{'real' if job['real'] else 'complex'} {job['precision']}s",
    lambda _, job: f"{job['layout']} layout",
    lambda _, job: "in place" if job["in_place"] else "out of place",
    lambda row, job: f"{counted(job['ranks'] / row.point.nodes, 'rank')} a node",
    lambda _, job: f"{counted(job['threads'], 'thread')} a rank",
    lambda _, job: within_node(job),
    lambda _, job: job["processor"],
    lambda _, job: devices(job),
    lambda _, job: job["mpi"],
    lambda _, job: release(job),
    lambda row, job: f"auto chose {job['algorithm']}" * (row.point.curve.algorithm == "auto"),
    lambda row, _: f"links of {row.link_gbit:.3g} Gbit/s" if row.link_gbit else "",
    lambda row, _: flags_phrase(row, of_variant=False),
    lambda row, _: flags_phrase(row, of_variant=True),
]
# These are worth a mention only where they differ.
MINOR_ASPECTS: list[Aspect] = [
    lambda row, _: "run on one machine" if row.study.local else "run under Slurm",
    lambda _, job: job["compiler"],
    lambda _, job: job["fftw"],
    lambda row, _: quoted("sbatch", row.study.sbatch_arg),
    lambda row, _: quoted("set-up", row.study.setup),
]


def phrases(aspect: Aspect, rows: list[Row]) -> str:
    found: dict[str, None] = {}
    for row in rows:
        for record in row.records:
            try:
                found[aspect(row, record)] = None
            except KeyError:  # an earlier release did not record it
                continue
    return " or ".join(filter(None, found))


def conditions(rows: list[Row]) -> list[str]:
    """A sentence for each set of curves that have something in common, the largest set first."""
    curves = by_curve([row for row in rows if row.records])
    said: dict[tuple[str, ...], list[str]] = {}
    for aspect in ASPECTS + MINOR_ASPECTS:
        own = {label: phrases(aspect, curve) for label, curve in curves.items()}
        if aspect in MINOR_ASPECTS and len(set(own.values())) == 1:
            continue
        for phrase in filter(None, dict.fromkeys(own.values())):
            said.setdefault(tuple(x for x in curves if own[x] == phrase), []).append(phrase)
    ours = tuple(label for label, curve in curves.items() if not curve[0].point.curve.is_baseline)
    names = {ours: "bigfft's curves"} if len(ours) > 1 else {}
    names[tuple(curves)] = "All curves"
    return [
        f"{names.get(labels) or ' / '.join(labels)}: {', '.join(said[labels])}."
        for labels in sorted(said, key=len, reverse=True)
    ]


def statistics_note(rows: list[Row]) -> str:
    counts = sorted({len(row.records) for row in rows} - {0})
    if counts == [1]:
        return "Medians of the timed runs in one job, with their range."
    jobs = " or ".join(map(str, counts))
    return f"Medians of {jobs} separate jobs, with their range." if counts else ""


def cut_short_note(rows: list[Row]) -> str:
    names = {TITLES[row.point.curve.algorithm]: None for row in rows if row.value("plan_cut_short")}
    if not names:
        return ""
    return f"Marked points of {' and '.join(names)} had their planning cut short, so may be slow."


def title_of(rows: list[Row]) -> str:
    return KINDS[rows[0].study.kind]


def caption_of(rows: list[Row], statistics: str = "") -> str:
    """`statistics` says what is shown, if that is not the medians."""
    absent = sum(not row.records for row in rows)
    parts = [*{" ".join(row.study.note.split()): None for row in rows}]
    parts += [LOCAL_NOTE] * all(row.study.local for row in rows)
    parts += [statistics or statistics_note(rows), *conditions(rows), cut_short_note(rows)]
    if any("(a CPU)" in name for row in rows for name in row.value("devices") or []):
        parts.append("A device that is a CPU gives CPU figures, not those of an accelerator.")
    parts += [f"{absent} of {len(rows)} points have no result."] * (absent > 0)
    return " ".join(filter(None, parts))
