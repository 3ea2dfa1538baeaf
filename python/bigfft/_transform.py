"""A transform of a whole NumPy array, and how the library computes it on this process's threads."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._axes import Kind, round_trip_factor
from ._library import MAX_DIMENSIONS
from ._plan_cache import Problem, execute
from ._sides import Array

# The library divides a long real DFT among its threads only along the innermost axis.
_LONGEST_OUTER_HALVED_AXIS = 8192

# Copying so few elements takes less time than making a plan for each order in memory.
_ALWAYS_ROW_MAJOR = 4096


class Transform(NamedTuple):
    """Transforms along `axes`, one after another, which count from 0 and may be repeated.

    Before each, the array is cut or padded to suit the time-domain length in `lengths`. A `real`
    DFT halves its first axis, or if it is an inverse one its last. The result is divided by the
    `power` of the round-trip factor. With `conjugate`, a real DFT has the opposite sign.
    """

    axes: tuple[int, ...]
    lengths: tuple[int, ...]
    power: float
    inverse: bool
    real: bool
    conjugate: bool = False
    kind: Kind = "dft"

    @property
    def halved(self) -> int | None:
        return self.axes[-1 if self.inverse else 0] if self.real else None

    def split(self, steps: int) -> tuple["Transform", "Transform"]:
        """The first so many axes, and the others."""

        def part(which: slice, real: bool) -> Transform:
            return self._replace(axes=self.axes[which], lengths=self.lengths[which], real=real)

        return (
            part(slice(steps), self.real and not self.inverse),
            part(slice(steps, None), self.real and self.inverse),
        )

    def time_shape(self, shape: Sequence[int]) -> list[int]:
        """The shape of the time domain, for an input of this shape."""
        lengths = list(shape)
        for axis, length in zip(self.axes, self.lengths, strict=True):
            lengths[axis] = length
        return lengths

    def result_shape(self, shape: Sequence[int]) -> tuple[int, ...]:
        lengths = self.time_shape(shape)
        if self.real and not self.inverse and self.axes[0] not in self.axes[1:]:
            lengths[self.axes[0]] = self.lengths[0] // 2 + 1
        return tuple(lengths)

    def types(self, given: str) -> tuple[str, str]:
        """The codes of the types that the transform reads and writes, for an input of this type."""
        bins = "F" if given in "efF" else "G" if given in "gG" else "D"
        if self.kind != "dft":
            return (bins, bins) if given in "FDG" else (bins.lower(), bins.lower())
        samples = bins.lower() if self.real else bins
        return (bins, samples) if self.inverse else (samples, bins)


class _Arrangement(NamedTuple):
    """A plan's problem, and the shapes and types of its arrays, with their axes in memory order."""

    problem: Problem
    source: tuple[tuple[int, ...], str]
    target: tuple[tuple[int, ...], str]
    back: tuple[int, ...]  # the transposition that restores the order of the axes


def _memory_order(x: Array, transform: Transform) -> tuple[int, ...]:
    """The axes from the largest stride to the least, except that a long halved axis goes last."""
    strides = [0] * x.ndim if x.flags.c_contiguous else x.strides
    is_long = transform.lengths[-1 if transform.inverse else 0] > _LONGEST_OUTER_HALVED_AXIS
    last = transform.halved if is_long else None
    return tuple(sorted(range(x.ndim), key=lambda axis: (axis == last, -abs(strides[axis]))))


def _merged(shape: Sequence[int], axes: list[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shape and the axes of the same transform with the fewest dimensions.

    Neighbouring axes that are not transformed become one, which is left out if its length is 1.
    """
    lengths: list[int] = []
    places: dict[int, int] = {}
    for is_transformed, group in itertools.groupby(range(len(shape)), axes.__contains__):
        if is_transformed:
            for axis in group:
                places[axis] = len(lengths)
                lengths.append(shape[axis])
        elif (length := math.prod(shape[axis] for axis in group)) != 1:
            lengths.append(length)
    return tuple(lengths), tuple(places[axis] for axis in axes)


@functools.lru_cache(maxsize=1024)
def _arrange(
    transform: Transform, shape: tuple[int, ...], given: str, order: tuple[int, ...]
) -> _Arrangement | None:
    """Returns None if one plan cannot do it all, for a repeated axis or too many dimensions."""
    axes, lengths, power, inverse, _, _, kind = transform
    time = transform.time_shape(shape)
    time_shape = tuple(time[axis] for axis in order)
    # A plan halves the axis that is named last.
    places = [order.index(axis) for axis in (axes if inverse else reversed(axes))]
    plan_shape, plan_axes = _merged(time_shape, places)
    if len(set(axes)) < len(axes) or len(plan_shape) > MAX_DIMENSIONS:
        return None
    bins = tuple(time[a] // 2 + 1 if a == transform.halved else time[a] for a in order)
    read, written = transform.types(given)
    scale = math.prod(round_trip_factor(kind, length) for length in lengths) ** -power
    return _Arrangement(
        Problem(plan_shape, written if inverse else read, plan_axes, kind, inverse, scale),
        (bins if inverse else time_shape, read),
        (time_shape if inverse else bins, written),
        tuple(order.index(axis) for axis in range(len(order))),
    )


def is_ready(x: Array, shape: tuple[int, ...], dtype: str) -> bool:
    """Whether a plan can take the array as it is."""
    flags = x.flags
    return x.shape == shape and flags.c_contiguous and flags.aligned and x.dtype == dtype


def fit(x: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """A C-contiguous copy that is cut, or padded with zeros, to this shape."""
    cut = x[tuple(map(slice, shape))]
    if cut.shape == shape:
        return cut.astype(dtype, "C")
    padded = np.zeros(shape, dtype)
    padded[tuple(map(slice, cut.shape))] = cut
    return padded


def _is_same_view(x: Array, y: Array) -> bool:
    return x is y or x.__array_interface__ == y.__array_interface__


def _compute_planned(
    x: Array, arrangement: _Arrangement, threads: int, out: Array | None, overwrite: bool
) -> Array:
    """The arrays have their axes in memory order. The result is `out` only if that suits."""
    problem, source, target, _ = arrangement
    if not is_ready(x, *source):
        cut = x[tuple(map(slice, source[0]))]
        x, overwrite = (cut, overwrite) if is_ready(cut, *source) else (fit(x, *source), True)
    y = None
    if out is not None and is_ready(out, *target):
        if not np.may_share_memory(x, out):
            y = out
        elif _is_same_view(x, out):
            x = y = out
    if y is None:
        y = x if overwrite and source == target and x.flags.writeable else np.empty(*target)
    if y.size:
        execute(problem, threads, x, y)
    return y


def _compute_transposing(
    x: Array, arrangement: _Arrangement, order: tuple[int, ...], threads: int
) -> Array:
    """The result is in C order, although the axes of `x` have this other order in memory.

    The plan transposes as it reads, which is several times faster than NumPy's copy.
    """
    problem, (shape, dtype), target, _ = arrangement
    stored, stored_shape = x.transpose(order), tuple(shape[axis] for axis in order)
    if not is_ready(stored, stored_shape, dtype):
        stored = fit(stored, stored_shape, dtype)
    y = np.empty(*target)
    execute(problem._replace(input_order=order), threads, stored.transpose(np.argsort(order)), y)
    return y


def compute(
    x: Array,
    transform: Transform,
    threads: int = 0,
    out: Array | None = None,
    overwrite: bool = False,
    row_major: bool = False,
) -> Array:
    """Transforms `x`, which may be destroyed if `overwrite` is set, and returns the result.

    That is `out` if the library can write there. Otherwise it has the order in memory that `x` has,
    so nothing is transposed, or C order if `row_major` is set.
    """
    if transform.conjugate:
        plain = transform._replace(conjugate=False)
        if transform.inverse:
            return compute(
                np.conjugate(x) if x.dtype.kind == "c" else x, plain, threads, out, False, row_major
            )
        y = compute(x, plain, threads, out, overwrite, row_major)
        return np.conjugate(y, out=y)

    natural = order = tuple(range(x.ndim))
    if x.ndim > 1 and x.size >= _ALWAYS_ROW_MAJOR:
        order = _memory_order(x, transform)
    transposes = row_major and order != natural and not x.flags.c_contiguous
    arrangement = _arrange(transform, x.shape, x.dtype.char, natural if transposes else order)
    if arrangement is None:
        first, second = transform.split(len(transform.axes) // 2)
        x = compute(x, first, threads, None, overwrite, row_major)
        return compute(x, second, threads, out, True, row_major)

    # Axes that the plan has merged into one cannot have an order of their own.
    if transposes and len(arrangement.problem.shape) == x.ndim:
        return _compute_transposing(x, arrangement, order, threads)
    if transposes or order == natural:
        y = _compute_planned(x, arrangement, threads, out, overwrite)
        if x.size < _ALWAYS_ROW_MAJOR and y is not out and not row_major:
            return in_order_of(x, y, y.dtype.char)
        return y
    wanted = None if out is None else out.transpose(order)
    y = _compute_planned(x.transpose(order), arrangement, threads, wanted, overwrite)
    if out is not None and y is wanted:
        return out
    y = y.transpose(arrangement.back)
    return np.ascontiguousarray(y) if row_major else y


def in_order_of(x: Array, y: Array, dtype: str) -> Array:
    """`y`, or a copy of it, with this type and the order in memory that `x` has."""
    if x.ndim == 1 or (x.flags.c_contiguous and y.flags.c_contiguous):
        return y.astype(dtype, copy=False)
    copy = np.empty_like(x, dtype, shape=y.shape)
    copy[...] = y
    return copy
