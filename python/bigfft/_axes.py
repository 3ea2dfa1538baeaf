"""What a plan computes along each axis, and the scale and the spectrum's shape that follow."""

import math
from collections.abc import Sequence
from typing import Literal, get_args

from ._library import InvalidError, choice, int64_array, int_array, library

Norm = Literal["backward", "ortho", "forward"] | None
Kind = Literal[
    "dft", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "r2hc", "hc2r", "dht"
]
Kinds = Kind | Sequence[Kind]

KINDS = get_args(Kind)


def set_axes(options: int, axes: Sequence[int] | None, kind: Kinds | None) -> None:
    """Sets the axes and their kinds, each unless it is None."""
    if axes is not None:
        library.bigfft_set_axes(options, len(axes), int_array(axes))
    if kind is not None:
        numbers = int_array(choice("kind", name, KINDS) for name in _names(kind))
        library.bigfft_set_kinds(options, len(numbers), numbers)


def _names(kind: Kinds) -> Sequence[Kind]:
    names = [kind] if isinstance(kind, str) else kind
    if len(names) == 0:
        raise InvalidError("kind must name one kind for all transformed axes, or one for each")
    return names


def round_trip_factor(kind: Kind, length: int) -> int:
    """That of one axis. The library tells it only after planning, which needs the scale."""
    if kind in ("dft", "r2hc", "hc2r", "dht"):
        return length
    return 2 * (length - (kind == "dct1") + (kind == "dst1"))


def power_of(norm: Norm, inverse: bool) -> float:
    """A norm divides the transform by this power of the round-trip factor."""
    if norm is None or norm == "backward":
        return float(inverse)
    if norm == "forward":
        return float(not inverse)
    if norm == "ortho":
        return 0.5
    raise InvalidError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")


class Axes:
    """The transformed axes of a shape. It passes over mistakes that planning will refuse."""

    def __init__(
        self,
        shape: tuple[int, ...],
        axes: Sequence[int] | None,
        kind: Kinds,
        modes: Sequence[int] | None,
        real: bool,
    ) -> None:
        dimensions, names = len(shape), _names(kind)
        self.shape, self._given = shape, (axes, kind, modes)
        self._kinds = {
            axis % dimensions: names[place % len(names)]
            for place, axis in enumerate(range(dimensions) if axes is None else axes)
            if -dimensions <= axis < dimensions
        }
        dft_axes = [axis for axis, name in self._kinds.items() if name == "dft"]
        self.halved = dft_axes[-1] if real and dft_axes else None
        if modes is not None and len(modes) != dimensions:
            raise InvalidError(f"modes takes a count for each axis of the shape {shape}")
        self.spectrum_shape = tuple(
            length // 2 + 1 if axis == self.halved else length
            for axis, length in enumerate(shape if modes is None else modes)
        )

    def set(self, options: int) -> None:
        axes, kind, modes = self._given
        set_axes(options, axes, kind)
        if modes is not None:
            library.bigfft_set_modes(options, len(modes), int64_array(modes))

    def scale(self, norm: Norm, inverse: bool) -> float:
        """The factor that NumPy and SciPy put on the transform."""
        power = power_of(norm, inverse)
        # SciPy makes the other kinds orthogonal by weighting their first or last elements.
        if norm == "ortho" and not set(self._kinds.values()) <= {"dft", "dct4", "dst1", "dst4"}:
            raise InvalidError("norm='ortho' is only for the kinds dft, dct4, dst1 and dst4")
        factors = (round_trip_factor(kind, self.shape[a]) for a, kind in self._kinds.items())
        return float(max(math.prod(factors), 1) ** -power)
