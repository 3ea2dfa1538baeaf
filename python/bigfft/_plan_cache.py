"""The plans of the NumPy and SciPy functions, kept between calls within a bound on memory.

A call takes its plan out of the cache, and puts it back afterwards. So no two threads have the same
plan, and the cache needs no lock: each step is a single operation on a dictionary or a list, and a
race can at worst drop a plan that might have been kept.
"""

from typing import NamedTuple

from ._axes import Kind, Norm
from ._library import setting
from ._plan import Plan
from ._sides import Array

LIMIT_BYTES = setting("BIGFFT_PLAN_CACHE_MIB", 512) << 20

# A plan's steps and options, which its workspace does not include, take less than this.
_DESCRIPTION_BYTES = 1 << 18


class Problem(NamedTuple):
    """The arguments of a `Plan`."""

    shape: tuple[int, ...]
    dtype: str
    axes: tuple[int, ...]
    kind: Kind
    inverse: bool
    scale: float
    input_order: tuple[int, ...] | None = None


# The idle plans of each problem, thread count and placement, from the least recently used on.
_idle: dict[tuple[Problem, int, bool], list[Plan]] = {}


def _bytes_of(plans: list[Plan]) -> int:
    return sum(plan.workspace_bytes + _DESCRIPTION_BYTES for plan in plans)


def _trim() -> None:
    """Drops plans until the rest fit the limit. One that is too large alone displaces no other."""
    room = LIMIT_BYTES
    for key, plans in reversed(_idle.copy().items()):
        while _bytes_of(plans) > LIMIT_BYTES:
            del plans[-1:]
        room -= _bytes_of(plans)
        if room < 0 or not plans:
            _idle.pop(key, None)


def execute(problem: Problem, threads: int, x: Array, y: Array) -> None:
    """Transforms a contiguous array into one in C order, or in place if `y` is `x`."""
    key = problem, threads, y is x
    try:
        plan, is_new = _idle[key].pop(), False
    except LookupError:
        unscaled: Norm = "forward" if problem.inverse else "backward"
        plan = Plan(**problem._asdict(), norm=unscaled, threads=threads, in_place=y is x)
        is_new = True
    plan(x.reshape(plan.input_shape), y.reshape(plan.output_shape))
    was_dropped = key not in _idle
    plans = _idle.pop(key, [])
    plans.append(plan)
    _idle[key] = plans
    if is_new or was_dropped:
        _trim()
