"""A call of one of numpy.fft's transforms: its arguments, and whether bigfft or NumPy computes it.

The rules, the types and the errors are those of NumPy 2, whichever NumPy is installed.
"""

import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._axes import Norm, power_of
from ._library import InvalidError, library
from ._routing import MIN_POINTS, takes
from ._sides import Array
from ._transform import Transform, compute, in_order_of

# NumPy 1 computes in double precision only, and returns the transformed axis innermost in memory.
_IS_NUMPY_1 = np.__version__.startswith("1.")
_NumPyAxisError: Any = getattr(np, "exceptions", np).AxisError

_THREADS: int = library.bigfft_python_default_threads()

# These are taken now, in case the program replaces NumPy's functions with bigfft's.
_NUMPY_FUNCTIONS: dict[tuple[bool, bool], Callable[..., Array]] = {
    (False, False): np.fft.fft,
    (True, False): np.fft.ifft,
    (False, True): np.fft.rfft,
    (True, True): np.fft.irfft,
}


class AxisError(_NumPyAxisError, InvalidError):  # type: ignore[misc]
    """An axis that is missing or out of range. As NumPy's, it is an IndexError too.

    NumPy's class comes first, since its constructor sets what its message is made of.
    """


def _axis_of(x: Array, axis: int) -> int:
    if not -x.ndim <= operator.index(axis) < x.ndim:
        raise AxisError(axis, x.ndim)
    return operator.index(axis) % x.ndim


def _check_out(out: object, shape: tuple[int, ...], dtype: str, axes: Sequence[int]) -> None:
    """As in NumPy, the result is broadcast along the axes that are not transformed."""
    if not isinstance(out, np.ndarray):
        raise TypeError("out must be of ArrayType, a NumPy array")
    if out.ndim != len(shape) or any(
        given != needed and (needed != 1 or axis in axes)
        for axis, (given, needed) in enumerate(zip(out.shape, shape, strict=True))
    ):
        raise InvalidError(f"the output array has wrong shape {out.shape}; it needs {shape}")
    if not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"Cannot cast the result from {np.dtype(dtype)} to {out.dtype}")
    if not out.flags.writeable:
        raise InvalidError("the output array is read-only")


def _compute_by_numpy(x: Array, transform: Transform, norm: Norm) -> Array:
    axes, lengths, _, inverse, real, conjugate, _ = transform
    read, written = transform.types(x.dtype.char)
    y = x.astype(read) if x.dtype.char == "e" else x
    if conjugate and inverse and x.dtype.kind == "c":
        y = np.conjugate(y)
    if not x.size:  # NumPy's inverse real transform reads a bin even where there is none
        return np.zeros(transform.result_shape(x.shape), written)
    halved = (len(axes) - 1 if inverse else 0) if real else None
    for step, axis in enumerate(axes):
        y = _NUMPY_FUNCTIONS[inverse, step == halved](y, lengths[step], axis, norm)
    if conjugate and not inverse:
        np.conjugate(y, out=y)
    return in_order_of(x, y, written) if _IS_NUMPY_1 else y


class Function:
    """One of the six transforms: complex, real or Hermitian, and forward or inverse.

    `inverse` and `real` describe the DFT that computes it. A Hermitian transform is the real one of
    the other direction with a `conjugate` spectrum.
    """

    def __init__(self, name: str, inverse: bool, real: bool, conjugate: bool = False) -> None:
        self.inverse, self.real, self.conjugate = inverse, real, conjugate
        self._numpy: Callable[..., Array] = getattr(np.fft, name)
        # The result's type for each input that NumPy can be given without a check.
        example = Transform((0,), (1,), 0, inverse, real)
        codes = "?bhilBHILfd" if real and not inverse else "?bhilBHILfdFD"
        self._plain_types = {code: example.types(code)[1] for code in codes}

    def along_axis(
        self, a: ArrayLike, n: int | None, axis: int, norm: Norm, out: Array | None
    ) -> Array:
        """A small and plain call goes to NumPy unchecked. If that fails, the checks say why."""
        x = np.asarray(a)
        if 0 < x.size < MIN_POINTS and x.dtype.char in self._plain_types:
            try:
                if n is None or 0 < operator.index(n) * x.size < MIN_POINTS * x.shape[axis]:
                    y = self._numpy(x, n, axis, norm)
                    if _IS_NUMPY_1:
                        y = in_order_of(x, y, self._plain_types[x.dtype.char])
                    if out is None:
                        return y
                    if type(out) is np.ndarray and out.shape == y.shape:
                        np.copyto(out, y)
                        return out
            except (ValueError, TypeError, IndexError, OverflowError):
                pass
        return self._call(x, [n], [_axis_of(x, axis)], norm, out)

    def along_axes(
        self,
        a: ArrayLike,
        s: Sequence[int | None] | None,
        axes: Sequence[int] | None,
        norm: Norm,
        out: Array | None,
    ) -> Array:
        x = np.asarray(a)
        if axes is None:
            if s is not None:
                _deprecate("`axes` should not be `None` if `s` is given; name the axes")
            axes = range(-(x.ndim if s is None else len(s)), 0)
        if s is not None and len(s) != len(axes):
            raise InvalidError(f"s has {len(s)} lengths, but there are {len(axes)} axes")
        if len(axes) == 0:
            if self.real:
                raise AxisError("a real transform needs at least one axis")
            return x
        axes = [_axis_of(x, axis) for axis in axes]
        lengths: list[Any] = [x.shape[axis] for axis in axes]
        ends_real = self.real and self.inverse
        if s is not None:
            if any(length is None for length in s):
                _deprecate("an array containing `None` values to `s` is deprecated; use -1")
            # On the halved axis of an inverse, -1 is the count of bins and not the default length.
            lengths = [own if n == -1 else n for own, n in zip(lengths, s, strict=True)]
        elif ends_real:
            lengths[-1] = 2 * (lengths[-1] - 1)
        # The order matters where an axis is repeated.
        if not ends_real:
            lengths, axes = lengths[::-1], axes[::-1]
        return self._call(x, lengths, axes, norm, out)

    def _lengths(self, x: Array, given: list[Any], axes: list[int]) -> tuple[int, ...]:
        """None stands for the default of a 1-D transform, on what the steps before have left."""
        shape, lengths = list(x.shape), []
        halved = (len(axes) - 1 if self.inverse else 0) if self.real else None
        for step, axis in enumerate(axes):
            length = given[step]
            if length is None:
                length = 2 * (shape[axis] - 1) if step == halved and self.inverse else shape[axis]
            length = operator.index(length)
            if length < 1:
                raise InvalidError(
                    f"Invalid number of FFT data points ({length}): a transform needs at least "
                    "one point"
                )
            lengths.append(length)
            shape[axis] = length // 2 + 1 if step == halved else length
        return tuple(lengths)

    def _call(
        self, x: Array, lengths: list[Any], axes: list[int], norm: Norm, out: Array | None
    ) -> Array:
        given = x.dtype.char
        if x.dtype.kind not in "biufc":
            raise TypeError(f"cannot transform {x.dtype}; convert it to float64 or complex128")
        if self.real and not self.inverse and x.dtype.kind == "c":
            raise TypeError("a real transform cannot take complex numbers")
        power = power_of(norm, self.inverse != self.conjugate)
        transform = Transform(
            tuple(axes),
            self._lengths(x, lengths, axes),
            power,
            self.inverse,
            self.real,
            self.conjugate,
        )
        if out is not None:
            _check_out(out, transform.result_shape(x.shape), transform.types(given)[1], axes)
        target = None if out is None else np.asarray(out)
        if takes(transform, x.shape, given, _THREADS, x.flags["FNC"]):
            y = compute(x, transform, out=target)
        else:
            y = _compute_by_numpy(x, transform, _NORMS[self.inverse][power])
        if target is not None and y is not target:
            target[...] = y
        return y if out is None else out


# The norm that has each power, for a forward and for an inverse transform.
_NORMS: list[dict[float, Norm]] = [
    {0: "backward", 0.5: "ortho", 1: "forward"},
    {0: "forward", 0.5: "ortho", 1: "backward"},
]


def _deprecate(text: str) -> None:
    warnings.warn(text, DeprecationWarning, stacklevel=4)
