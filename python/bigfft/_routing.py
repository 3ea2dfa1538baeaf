"""Which calls bigfft takes, and which are faster in NumPy or SciPy."""

import functools
import math

from ._axes import round_trip_factor
from ._library import setting
from ._sides import Array
from ._transform import Transform

MIN_POINTS = setting("BIGFFT_MIN_POINTS", 1 << 15)

# The library's kernels take the lengths that have only these factors.
_RADICES = 2 * 3 * 5 * 7 * 11 * 13

# The cosine and sine kernels take several lines at once, of a limited length.
_LEAST_LINES, _LONGEST_LINE = 8, 1 << 17

# A plan that transposes is sure to beat SciPy only with so many points along every axis.
_LEAST_TRANSPOSED_LENGTH = 128


def _is_smooth(length: int) -> bool:
    while (common := math.gcd(length, _RADICES)) > 1:
        length //= common
    return length == 1


def _handicap(transform: Transform, time: list[int], given: str) -> float:
    """About how many threads the library needs to match one of SciPy's, for this time domain.

    The figures are rounded from bench/scipy_backend.py.
    """
    axes, lengths, _, _, real, _, kind = transform
    points = math.prod(time)
    if kind != "dft" and any(n > _LONGEST_LINE or points < _LEAST_LINES * n for n in lengths):
        return math.inf
    if not all(_is_smooth(round_trip_factor(kind, length)) for length in lengths):
        return 4
    if len(axes) > 1:
        return 2 if math.prod(lengths) < 1024 else 1
    (axis,), (length,) = axes, lengths
    # SciPy computes a complex DFT of real data by a real one, in half the time.
    is_wasteful = kind == "dft" and not real and given not in "FD"
    if length == points:
        return 2 if (is_wasteful and points < 1 << 16) or (real and length % 2) else 1
    # SciPy too has SIMD kernels for many transforms, and is at its best on rows that fit the cache.
    if math.prod(time[axis + 1 :]) == 1:
        return 4 if real and length < 32 else 2
    return 2 if is_wasteful or (real and points < 1 << 18) else 1


@functools.lru_cache(maxsize=4096)
def takes(
    transform: Transform, shape: tuple[int, ...], given: str, lead: int, fortran: bool = False
) -> bool:
    """Whether the library computes this transform of an input of this shape and type.

    It would have `lead` times as many threads as NumPy or SciPy. With `fortran`, the input and the
    result are in Fortran order.
    """
    if given in "gG":
        return False
    if MIN_POINTS == 0:
        return True
    time = transform.time_shape(shape)
    if fortran:
        time.reverse()
        transform = transform._replace(axes=tuple(len(time) - 1 - a for a in transform.axes))
    handicap = _handicap(transform, time, given)
    # More threads help only if each has enough to do.
    return handicap <= lead and math.prod(time) >= MIN_POINTS * handicap**2


def transposes_slowly(transform: Transform, x: Array) -> bool:
    """Whether SciPy is faster because the result must be in C order, and `x` is in another."""
    if MIN_POINTS == 0 or x.flags.c_contiguous:
        return False
    axes = [axis for axis, length in enumerate(x.shape) if length > 1]
    strides = [abs(x.strides[axis]) for axis in axes]
    if strides == sorted(strides, reverse=True):
        return False
    only_rows = transform.axes == (axes[strides.index(min(strides))],)
    return only_rows or any(x.shape[axis] < _LEAST_TRANSPOSED_LENGTH for axis in axes)
