"""A rank's part of a plan's input or output: how it is asked for, and how NumPy sees it.

An array has the axis of the fields, if there are several, and then the axes of the rank's box with
their ghost cells. Its strides follow the memory order and step over the padding of rows.
"""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ._library import MAX_DIMENSIONS, InvalidError, choice, int64_array, int_array, library

Array = NDArray[Any]
Layout = Literal["block", "cyclic", "transposed", "pencil"]
Order = Literal["C", "F"] | Sequence[int]
Ghosts = int | Sequence[int | tuple[int, int]]

LAYOUTS = get_args(Layout)


def set_grid(options: int, grid: Sequence[int] | None) -> None:
    if grid is not None:
        if np.shape(grid) != (2,):
            raise InvalidError(f"grid takes the rows and the columns of ranks, not {grid!r}")
        library.bigfft_set_grid(options, *int_array(grid))


@dataclass
class Request:
    """What the caller asks of one side, whose whole array has `lengths`."""

    side: int
    dtype: np.dtype[Any]
    lengths: tuple[int, ...]
    layout: Layout
    box: Sequence[slice] | None
    order: Order | None
    ghosts: Ghosts | None
    padded_axis: int | None
    exchanged: bool  # whether its arrays show the box's first two axes exchanged

    def set(self, options: int) -> None:
        library.bigfft_set_layout(options, self.side, LAYOUTS.index(self.layout))
        if self.box is not None:
            self._set_box(options, self.box)
        if self.order is not None:
            self._set_order(options, self.order)
        if self.ghosts is not None:
            before, after = map(int64_array, zip(*self.ghost_pairs(), strict=True))
            library.bigfft_set_ghost_cells(options, self.side, len(before), before, after)

    def _set_box(self, options: int, box: Sequence[slice]) -> None:
        if len(box) != len(self.lengths) or not all(isinstance(part, slice) for part in box):
            raise InvalidError(f"a box takes a slice for each axis of the shape {self.lengths}")
        parts = [range(length)[part] for part, length in zip(box, self.lengths, strict=True)]
        if any(part.step != 1 for part in parts):
            raise InvalidError("the slices of a box must have a step of 1")
        start, count = int64_array(part.start for part in parts), int64_array(map(len, parts))
        library.bigfft_set_box(options, self.side, len(parts), start, count)

    def _set_order(self, options: int, order: Order) -> None:
        if isinstance(order, str):
            axes = range(len(self.lengths))
            order = axes[::-1] if choice("a memory order", order, ("C", "F")) else axes
        if len(order) != len(self.lengths):
            raise InvalidError(f"a memory order lists each axis of the shape {self.lengths}")
        library.bigfft_set_memory_order(options, self.side, len(order), int_array(order))

    def ghost_pairs(self) -> list[tuple[int, int]]:
        """The numbers of ghost cells before and after the box, for each axis."""
        given: Any = 0 if self.ghosts is None else self.ghosts
        if not hasattr(given, "__len__"):
            return [(given, given)] * len(self.lengths)
        if len(given) != len(self.lengths) or any(np.shape(n) not in ((), (2,)) for n in given):
            raise InvalidError(
                f"ghost cells take a number, or a number or a pair for each axis of {self.lengths}"
            )
        return [tuple(count) if np.ndim(count) else (count, count) for count in given]


@dataclass
class Extent:
    """An axis in memory has ghost cells, the box's elements, padding, and ghost cells again."""

    count: int
    stride: int
    before: int = 0
    after: int = 0
    padding: int = 0

    @property
    def room(self) -> int:
        return int(self.before + self.count + self.padding + self.after)

    @property
    def shown(self) -> int:
        """A view can leave out the padding only where no ghost cells follow it."""
        return self.room if self.after else self.room - self.padding


def _bytes_from_start(array: Array) -> int:
    """The memory from an array's first element to the end of the array that it is a view of."""
    owner = array.base if isinstance(array.base, np.ndarray) else array
    last = sum((n - 1) * max(step, 0) for n, step in zip(owner.shape, owner.strides, strict=True))
    return int(owner.ctypes.data + last + owner.itemsize - array.ctypes.data)


class Side:
    """This rank's input or output, as the plan has placed it.

    `axes` lists the dimensions of the box as its arrays show them. `shape` and `strides` are
    NumPy's, and `bytes` includes the padding.
    """

    def __init__(self, plan: ctypes.c_void_p, request: Request, fields: int) -> None:
        self.side, self.dtype = request.side, request.dtype
        start, count, strides = (int64_array([0] * MAX_DIMENSIONS) for _ in range(3))
        self.axes = list(range(library.bigfft_local_box(plan, self.side, start, count)))
        self.box = tuple(slice(start[a], start[a] + count[a]) for a in self.axes) or None
        if request.exchanged:
            self.axes[:2] = 1, 0

        extents = [Extent(library.bigfft_local_count(plan, self.side), 1)]
        if self.box:
            field_stride = library.bigfft_local_strides(plan, self.side, strides)
            extents = [Extent(fields, field_stride)] if fields > 1 else []
            ghosts = request.ghost_pairs()
            # A lone 1-D array has no padding, and neither has an empty box.
            pads = len(extents) + len(self.axes) > 1 and all(count[a] for a in self.axes)
            for a in self.axes:
                padding = 2 - request.lengths[a] % 2 if pads and a == request.padded_axis else 0
                extents.append(Extent(count[a], strides[a], *ghosts[a], padding))
        self.shape = tuple(extent.shown for extent in extents)
        self.interior = tuple(slice(e.before, e.before + e.count) for e in extents)
        self.strides = tuple(extent.stride * self.dtype.itemsize for extent in extents)
        last = sum((extent.room - 1) * extent.stride for extent in extents)
        self.bytes = (last + 1) * self.dtype.itemsize if all(self.shape) else 0
        self._has_padding = any(extent.shown < extent.room for extent in extents)
        self._has_ghosts = request.ghosts is not None
        self._has_empty_box = request.box is not None and not all(e.count for e in extents)
        self._row_major = not self._has_padding and self._has_strides(self._row_major_strides())

    def _row_major_strides(self) -> list[int]:
        strides = [self.dtype.itemsize]
        for length in self.shape[:0:-1]:
            strides.insert(0, strides[0] * length)
        return strides

    def _has_strides(self, strides: Sequence[int]) -> bool:
        """A stride matters only where an array has two elements that it separates."""
        compared = zip(self.shape, self.strides, strides, strict=True)
        return not self.bytes or all(own == other for n, own, other in compared if n > 1)

    def view(self, memory: Array) -> Array:
        """This side's array, at the start of a contiguous one."""
        return np.ndarray(self.shape, self.dtype, memory, 0, self.strides if self.bytes else None)

    def new_array(self) -> Array:
        """An array in NumPy's own memory. Only its ghost cells are initialised, to zero."""
        allocate = np.zeros if self._has_ghosts else np.empty
        if self._row_major:
            return allocate(self.shape, self.dtype)
        return self.view(allocate(self.bytes // self.dtype.itemsize, self.dtype))

    def complaint(self, array: object) -> str | None:
        """What an array lacks to be this side's, if anything."""
        shape, dtype = self.shape, self.dtype
        if isinstance(array, np.ndarray) and array.dtype == dtype and self._has_empty_box:
            # The plan may report an empty box with other lengths than the caller gave it.
            return None
        if not isinstance(array, np.ndarray) or (array.shape, array.dtype) != (shape, dtype):
            ghosts = ", ghost cells included," if self._has_ghosts else ""
            return f"must be an array of {dtype} with the shape {shape}{ghosts} on this rank"
        if self._row_major:
            if not (array.flags.c_contiguous and array.flags.aligned):
                return "must be aligned, and contiguous in C order, as a copy() is"
        elif not (array.flags.aligned and self._has_strides(array.strides)):
            return (
                f"must be aligned, with the strides {self.strides} on this rank, as one from "
                f"arrays() is; it has {array.strides}"
            )
        elif self._has_padding and self.bytes and _bytes_from_start(array) < self.bytes:
            return "must be a view of an array that has room for the padding of its last row"
        return None

    def indices(self, plan: ctypes.c_void_p) -> range | NDArray[np.int64]:
        if self.box:
            return range(self.box[self.axes[0]].start, self.box[self.axes[0]].stop)
        runs, done, step = [], 0, ctypes.c_int64()
        while done < self.shape[0]:
            first = library.bigfft_global_index(plan, self.side, done)
            length = library.bigfft_index_run(plan, self.side, done, ctypes.byref(step))
            runs.append(range(first, first + length * step.value, step.value))
            done += length
        if len(runs) < 2:
            return runs[0] if runs else range(0)
        parts = [np.arange(run.start, run.stop, run.step) for run in runs]
        return np.asarray(np.concatenate(parts), np.int64)

    def wavenumbers(self, plan: ctypes.c_void_p) -> tuple[NDArray[np.float64], ...]:
        """Those of the spectrum, which this side must be."""
        if not self.box:
            raise InvalidError("this layout has no box, so use the spectrum's indices instead")
        found = []
        for axis, part in enumerate(self.box):
            numbers = np.empty([part.stop - part.start if a == axis else 1 for a in self.axes])
            library.bigfft_local_wavenumbers(plan, axis, numbers.ctypes.data)
            found.append(numbers)
        return tuple(found)
