"""The functions of numpy.fft, with NumPy 2's arguments. Single precision stays single."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ._axes import Norm
from ._library import InvalidError
from ._numpy_call import Function
from ._sides import Array

Lengths = Sequence[int | None] | None
Axes = Sequence[int] | None

_FFT = Function("fft", inverse=False, real=False)
_IFFT = Function("ifft", inverse=True, real=False)
_RFFT = Function("rfft", inverse=False, real=True)
_IRFFT = Function("irfft", inverse=True, real=True)
_HFFT = Function("hfft", inverse=True, real=True, conjugate=True)
_IHFFT = Function("ihfft", inverse=False, real=True, conjugate=True)
_numpy_fftfreq, _numpy_rfftfreq = np.fft.fftfreq, np.fft.rfftfreq


def fft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.fft."""
    return _FFT.along_axis(a, n, axis, norm, out)


def ifft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.ifft."""
    return _IFFT.along_axis(a, n, axis, norm, out)


def rfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.rfft."""
    return _RFFT.along_axis(a, n, axis, norm, out)


def irfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.irfft."""
    return _IRFFT.along_axis(a, n, axis, norm, out)


def hfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.hfft."""
    return _HFFT.along_axis(a, n, axis, norm, out)


def ihfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.ihfft."""
    return _IHFFT.along_axis(a, n, axis, norm, out)


def fft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """As numpy.fft.fft2."""
    return _FFT.along_axes(a, s, axes, norm, out)


def ifft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """As numpy.fft.ifft2."""
    return _IFFT.along_axes(a, s, axes, norm, out)


def rfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """As numpy.fft.rfft2."""
    return _RFFT.along_axes(a, s, axes, norm, out)


def irfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """As numpy.fft.irfft2."""
    return _IRFFT.along_axes(a, s, axes, norm, out)


def fftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.fftn."""
    return _FFT.along_axes(a, s, axes, norm, out)


def ifftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.ifftn."""
    return _IFFT.along_axes(a, s, axes, norm, out)


def rfftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.rfftn."""
    return _RFFT.along_axes(a, s, axes, norm, out)


def irfftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """As numpy.fft.irfftn."""
    return _IRFFT.along_axes(a, s, axes, norm, out)


def _check_device(device: object) -> None:
    if device not in (None, "cpu"):
        raise InvalidError(f"device must be 'cpu', not {device!r}")


def fftfreq(n: int, d: float = 1.0, device: Literal["cpu"] | None = None) -> Array:
    """As numpy.fft.fftfreq."""
    _check_device(device)
    return _numpy_fftfreq(n, d)


def rfftfreq(n: int, d: float = 1.0, device: Literal["cpu"] | None = None) -> Array:
    """As numpy.fft.rfftfreq."""
    _check_device(device)
    return _numpy_rfftfreq(n, d)
