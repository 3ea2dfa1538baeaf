"""The functions of numpy.fft, on this process's threads. Single precision stays single."""

import functools
import math
import operator
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._library import InvalidError
from ._plan import Array, Norm, Plan

# Small plans are kept, since making one can take longer than running it.
_kept_plan = functools.lru_cache(maxsize=8)(Plan)
_KEPT_POINTS = 1 << 20


def _fit(x: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """Cuts or pads the last axes, copying only if it must."""
    cut = x[tuple(map(slice, x.shape[: -len(shape)] + shape))]
    if cut.shape[-len(shape) :] == shape:
        return np.require(cut, dtype, ["C", "A"])
    padded = np.zeros(x.shape[: -len(shape)] + shape, dtype)
    padded[tuple(map(slice, cut.shape))] = cut
    return padded


def _transform(
    a: ArrayLike,
    lengths: Sequence[int | None],
    axes: Sequence[int],
    norm: Norm,
    *,
    inverse: bool = False,
    real: bool = False,
) -> Array:
    last = range(-len(axes), 0)
    x = np.moveaxis(np.asarray(a), tuple(axes), last)
    if x.dtype.kind not in "biufc" or x.dtype.char in "gG":
        raise TypeError(f"cannot transform {x.dtype}; convert it to float64 or complex128")
    if real and not inverse and x.dtype.kind == "c":
        raise TypeError("a real transform cannot take complex numbers")
    usual = [x.shape[axis] for axis in last]
    if real and inverse:
        usual[-1] = 2 * (usual[-1] - 1)
    given = zip(usual, lengths, strict=True)
    shape = tuple(u if n is None else operator.index(n) for u, n in given)
    if min(shape) < 1:
        raise InvalidError(f"a transform needs at least one point, not {min(shape)}")

    bins = "F" if x.dtype.char in "efF" else "D"
    time = (shape, bins.lower() if real else bins)
    spectrum = ((*shape[:-1], shape[-1] // 2 + 1) if real else shape, bins)
    source, target = (spectrum, time) if inverse else (time, spectrum)
    x = _fit(x, *source)
    y = np.empty(x.shape[: -len(shape)] + target[0], target[1])
    if y.size:
        batch = 1 if len(shape) == 2 else math.prod(x.shape[:-1])
        make: Callable[..., Plan] = Plan
        if batch * math.prod(shape) <= _KEPT_POINTS:
            make = _kept_plan
        plan = make(*time, inverse=inverse, batch=batch, norm=norm)
        parts, outs = x.reshape(-1, *plan.input_shape), y.reshape(-1, *plan.output_shape)
        for part, out in zip(parts, outs, strict=True):
            plan(part, out)
    return np.moveaxis(y, last, tuple(axes))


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
    x = np.asarray(a)
    # In NumPy 2, -1 stands for the input's length. On the last axis of irfft2, that is the count of
    # bins, and not the default length.
    whole = np.moveaxis(x, tuple(axes), (0, 1)).shape[:2]
    given = (None, None) if s is None else s
    lengths = [w if n == -1 else n for w, n in zip(whole, given, strict=True)]
    return _transform(x, lengths, axes, norm, inverse=inverse, real=real)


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
