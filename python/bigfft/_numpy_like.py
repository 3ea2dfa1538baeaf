"""The functions of numpy.fft, on this process's threads. Single precision stays single."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._library import MAX_DIMENSIONS, InvalidError
from ._plan import Array, Norm, Plan

# Small plans are kept, since making one can take longer than running it.
_kept_plan = functools.lru_cache(maxsize=8)(Plan)
_KEPT_POINTS = 1 << 20


def _from_the_start(x: Array, axes: Sequence[int]) -> list[int]:
    """Counts the axes from 0. Raises NumPy's error for one that is out of range or repeated."""
    np.moveaxis(x, tuple(axes), range(len(axes)))
    return [operator.index(axis) % x.ndim for axis in axes]


def _memory_order(x: Array, last: int | None) -> list[int]:
    """The axes from the largest stride to the least, but with the axis `last` at the end."""
    strides = [0] * x.ndim if x.flags.c_contiguous else x.strides
    return sorted(range(x.ndim), key=lambda axis: (axis == last, -abs(strides[axis])))


def _fit(x: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """Cuts or pads an array to a C-contiguous one of this shape, copying only if it must."""
    cut = x[tuple(map(slice, shape))]
    if cut.shape == shape:
        return np.require(cut, dtype, ["C", "A"])
    padded = np.zeros(shape, dtype)
    padded[tuple(map(slice, cut.shape))] = cut
    return padded


def _merged(shape: Sequence[int], axes: set[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shape and the axes of the same transform with the fewest dimensions.

    Neighbouring axes that are not transformed become one, which is left out if its length is 1.
    """
    lengths: list[int] = []
    transformed: list[int] = []
    for is_transformed, group in itertools.groupby(range(len(shape)), axes.__contains__):
        run = [shape[axis] for axis in group]
        if is_transformed:
            transformed += range(len(lengths), len(lengths) + len(run))
            lengths += run
        elif math.prod(run) != 1:
            lengths.append(math.prod(run))
    return tuple(lengths), tuple(transformed)


def _transform(
    a: ArrayLike,
    lengths: Sequence[int | None],
    axes: Sequence[int],
    norm: Norm,
    *,
    inverse: bool = False,
    real: bool = False,
) -> Array:
    """Transforms along `axes` at their time-domain `lengths`. A real transform halves the last."""
    x = np.asarray(a)
    axes = _from_the_start(x, axes)
    if x.dtype.kind not in "biufc" or x.dtype.char in "gG":
        raise TypeError(f"cannot transform {x.dtype}; convert it to float64 or complex128")
    if real and not inverse and x.dtype.kind == "c":
        raise TypeError("a real transform cannot take complex numbers")
    shape = list(x.shape)
    if real and inverse:
        shape[axes[-1]] = 2 * (shape[axes[-1]] - 1)
    for axis, length in zip(axes, lengths, strict=True):
        shape[axis] = shape[axis] if length is None else operator.index(length)
        if shape[axis] < 1:
            raise InvalidError(f"a transform needs at least one point, not {shape[axis]}")

    # The library sees the axes in the order that they have in memory, so nothing is transposed. The
    # exception is the halved axis of a real transform, which the library needs last.
    order = _memory_order(x, axes[-1] if real else None)
    time = tuple(shape[axis] for axis in order)
    plan_shape, plan_axes = _merged(time, {order.index(axis) for axis in axes})
    if len(plan_shape) > MAX_DIMENSIONS:
        return _transform_in_two_steps(x, lengths, axes, norm, inverse=inverse, real=real)

    bins = "F" if x.dtype.char in "efF" else "D"
    samples = bins.lower() if real else bins
    domains = [(time, samples), ((*time[:-1], time[-1] // 2 + 1) if real else time, bins)]
    source, target = reversed(domains) if inverse else domains
    x, y = _fit(x.transpose(order), *source), np.empty(*target)
    if y.size:
        make: Callable[..., Plan] = Plan
        if math.prod(time) <= _KEPT_POINTS:
            make = _kept_plan
        plan = make(plan_shape, samples, axes=plan_axes, inverse=inverse, norm=norm)
        plan(x.reshape(plan.input_shape), y.reshape(plan.output_shape))
    return y.transpose(np.argsort(order))


def _transform_in_two_steps(
    x: Array,
    lengths: Sequence[int | None],
    axes: Sequence[int],
    norm: Norm,
    *,
    inverse: bool,
    real: bool,
) -> Array:
    """Transforms more dimensions than a plan can have, half of the axes at a time."""
    half = len(axes) // 2
    steps = [(slice(half, None), real), (slice(half), False)]
    for part, is_real in reversed(steps) if inverse else steps:
        x = _transform(x, lengths[part], axes[part], norm, inverse=inverse, real=is_real)
    return x


def _transform_nd(
    a: ArrayLike,
    s: Sequence[int] | None,
    axes: Sequence[int] | None,
    norm: Norm,
    *,
    inverse: bool = False,
    real: bool = False,
) -> Array:
    x = np.asarray(a)
    if axes is None:
        axes = range(-(x.ndim if s is None else len(s)), 0)
    if s is not None and len(s) != len(axes):
        raise InvalidError(f"s has {len(s)} lengths, but there are {len(axes)} axes")
    if len(axes) == 0:
        if real:
            raise InvalidError("a real transform needs at least one axis")
        return x  # as NumPy does
    # In NumPy 2, -1 stands for the input's length. On the halved axis of an inverse real transform,
    # that is the count of bins, and not the default length.
    given = zip(_from_the_start(x, axes), [None] * len(axes) if s is None else s, strict=True)
    lengths = [x.shape[axis] if length == -1 else length for axis, length in given]
    return _transform(x, lengths, axes, norm, inverse=inverse, real=real)


def _transform_2d(
    a: ArrayLike,
    s: Sequence[int] | None,
    axes: Sequence[int],
    norm: Norm,
    *,
    inverse: bool = False,
    real: bool = False,
) -> Array:
    if axes is None or len(axes) != 2 or (s is not None and len(s) != 2):
        raise InvalidError("a 2-D transform takes two axes, and two lengths")
    return _transform_nd(a, s, axes, norm, inverse=inverse, real=real)


def fft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """As numpy.fft.fft."""
    return _transform(a, [n], [axis], norm)


def ifft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """As numpy.fft.ifft."""
    return _transform(a, [n], [axis], norm, inverse=True)


def rfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """As numpy.fft.rfft."""
    return _transform(a, [n], [axis], norm, real=True)


def irfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """As numpy.fft.irfft."""
    return _transform(a, [n], [axis], norm, inverse=True, real=True)


def fft2(
    a: ArrayLike, s: Sequence[int] | None = None, axes: Sequence[int] = (-2, -1), norm: Norm = None
) -> Array:
    """As numpy.fft.fft2."""
    return _transform_2d(a, s, axes, norm)


def ifft2(
    a: ArrayLike, s: Sequence[int] | None = None, axes: Sequence[int] = (-2, -1), norm: Norm = None
) -> Array:
    """As numpy.fft.ifft2."""
    return _transform_2d(a, s, axes, norm, inverse=True)


def rfft2(
    a: ArrayLike, s: Sequence[int] | None = None, axes: Sequence[int] = (-2, -1), norm: Norm = None
) -> Array:
    """As numpy.fft.rfft2."""
    return _transform_2d(a, s, axes, norm, real=True)


def irfft2(
    a: ArrayLike, s: Sequence[int] | None = None, axes: Sequence[int] = (-2, -1), norm: Norm = None
) -> Array:
    """As numpy.fft.irfft2."""
    return _transform_2d(a, s, axes, norm, inverse=True, real=True)


def fftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
) -> Array:
    """As numpy.fft.fftn."""
    return _transform_nd(a, s, axes, norm)


def ifftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
) -> Array:
    """As numpy.fft.ifftn."""
    return _transform_nd(a, s, axes, norm, inverse=True)


def rfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
) -> Array:
    """As numpy.fft.rfftn."""
    return _transform_nd(a, s, axes, norm, real=True)


def irfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
) -> Array:
    """As numpy.fft.irfftn."""
    return _transform_nd(a, s, axes, norm, inverse=True, real=True)
