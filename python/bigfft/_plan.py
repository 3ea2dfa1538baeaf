"""Reusable plans, on arrays that are not copied."""

import ctypes
import math
import warnings
import weakref
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._library import (
    INPUT,
    MAX_DIMENSIONS,
    MESSAGE_BYTES,
    OUTPUT,
    Communicator,
    InvalidError,
    OutOfMemoryError,
    c_string,
    check,
    choice,
    fitted,
    handle_of,
    int64_array,
    library,
    lock,
    set_axes,
    together,
)

Array = NDArray[Any]
Norm = Literal["backward", "ortho", "forward"] | None
Layout = Literal["block", "cyclic", "transposed"]
Algorithm = Literal["auto", "pipeline", "soi"]

LAYOUTS = get_args(Layout)


def _scale(norm: Norm, lengths: Sequence[int], inverse: bool) -> float:
    """NumPy's factor on a transform along axes of these lengths."""
    powers = {None: inverse, "backward": inverse, "ortho": 0.5, "forward": not inverse}
    if norm not in powers:
        raise InvalidError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    return float(max(math.prod(lengths), 1) ** -float(powers[norm]))


def _destroy(plan: ctypes.c_void_p) -> None:
    with lock:
        if library.bigfft_python_mpi_runs():
            library.bigfft_plan_destroy(plan)


def _set_box(options: int, side: int, box: Sequence[slice], lengths: Sequence[int]) -> None:
    if len(box) != len(lengths) or not all(isinstance(part, slice) for part in box):
        raise InvalidError(f"a box takes a slice for each axis of the shape {tuple(lengths)}")
    parts = [range(length)[part] for part, length in zip(box, lengths, strict=True)]
    if any(part.step != 1 for part in parts):
        raise InvalidError("the slices of a box must have a step of 1")
    start, count = int64_array(part.start for part in parts), int64_array(map(len, parts))
    library.bigfft_set_box(options, side, len(parts), start, count)


class Plan:
    """A transform of `shape` time-domain points along `axes`, or a `batch` of them.

    `dtype` is that of the time domain: a real one makes the transform `rfftn`, or `irfftn` with
    `inverse`. Without `comm`, this process does all of it. Creating, `arrays`, calling and `close`
    are collective.

    This rank's input has `input_shape` and `input_dtype`, and is the part `input_box` of the whole
    array; likewise for the output. The layout gives the boxes, unless the caller does. A transposed
    spectrum is stored with its first two axes exchanged.
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.complex128,
        *,
        comm: Communicator | None = None,
        inverse: bool = False,
        axes: Sequence[int] | None = None,
        batch: int = 1,
        norm: Norm = None,
        layout: Layout = "block",
        input_box: Sequence[slice] | None = None,
        output_box: Sequence[slice] | None = None,
        in_place: bool = False,
        threads: int = 0,
        accel: str = "none",
        accel_kernel: str | None = None,
        accel_arithmetic: str = "native",
        accel_memory: int = 0,
        algorithm: Algorithm = "auto",
        tolerance: float = 0,
    ) -> None:
        self._warning = ctypes.create_string_buffer(MESSAGE_BYTES)
        self._plan = ctypes.c_void_p()
        self.in_place = in_place
        options = library.bigfft_options_create()
        try:
            with together(comm):
                if not options:
                    raise OutOfMemoryError("cannot allocate the options")
                self.shape = tuple(fitted(length, 64) for length in np.atleast_1d(shape).tolist())
                self._set_types(options, np.dtype(dtype), inverse)
                self._set_axes(options, axes, batch, norm, inverse)
                self._set_layouts(options, layout, (input_box, output_box), inverse)
                choice("algorithm", algorithm, get_args(Algorithm))
                library.bigfft_set_in_place(options, bool(in_place))
                library.bigfft_set_threads(options, fitted(threads, 32))
                library.bigfft_set_accel(options, c_string(accel))
                library.bigfft_set_accel_kernel(options, c_string(accel_kernel))
                library.bigfft_set_accel_arithmetic(options, c_string(accel_arithmetic))
                library.bigfft_set_accel_memory(options, accel_memory)
                library.bigfft_set_algorithm(options, c_string(algorithm))
                library.bigfft_set_tolerance(options, tolerance)
                library.bigfft_set_callback(
                    options, library.bigfft_python_keep_warning, self._warning
                )
                lengths = int64_array(self.shape)
            with lock:
                check(
                    library.bigfft_plan_create_f(
                        handle_of(comm), len(lengths), lengths, options, ctypes.byref(self._plan)
                    )
                )
        finally:
            library.bigfft_options_destroy(options)
        self._finalizer = weakref.finalize(self, _destroy, self._plan)
        self.algorithm: str = library.bigfft_plan_algorithm(self._plan).decode()
        self._pass_on_warning()
        self.input_box, self.output_box = self._box(INPUT), self._box(OUTPUT)
        self.input_shape, self.output_shape = self._local_shape(INPUT), self._local_shape(OUTPUT)

    def _set_types(self, options: int, samples: np.dtype[Any], inverse: bool) -> None:
        if samples.char not in "fdFD" or not samples.isnative:
            raise InvalidError(f"dtype must be float32, float64 or their complex, not {samples}")
        bins = np.dtype(samples.char.upper())
        self.input_dtype, self.output_dtype = (bins, samples) if inverse else (samples, bins)
        library.bigfft_set_direction(options, 1 if inverse else -1)
        library.bigfft_set_precision(options, bins == np.complex64)
        library.bigfft_set_real(options, samples != bins)

    def _set_axes(
        self, options: int, axes: Sequence[int] | None, batch: int, norm: Norm, inverse: bool
    ) -> None:
        """Also notes the shapes of the whole input and output, in which a batch is an axis."""
        lengths = self.shape
        if axes is not None:
            set_axes(options, axes)
            # Planning refuses an axis that does not exist.
            lengths = tuple(lengths[a] for a in axes if -len(lengths) <= a < len(lengths))
        library.bigfft_set_scale(options, _scale(norm, lengths, inverse))
        library.bigfft_set_batch(options, fitted(batch, 64))
        time = spectrum = (batch, *self.shape) if batch > 1 else self.shape
        if time and self.input_dtype != self.output_dtype:
            spectrum = (*time[:-1], time[-1] // 2 + 1)
        self._whole_shapes = (spectrum, time) if inverse else (time, spectrum)

    def _set_layouts(
        self, options: int, layout: Layout, boxes: Sequence[Sequence[slice] | None], inverse: bool
    ) -> None:
        """The transposed layout is for the spectrum only, and the time domain then has blocks."""
        choice("layout", layout, LAYOUTS)
        self._layouts = [layout, layout]
        if layout == "transposed":
            self._layouts[OUTPUT if inverse else INPUT] = "block"
        for side, box in enumerate(boxes):
            library.bigfft_set_layout(options, side, LAYOUTS.index(self._layouts[side]))
            if box is not None:
                _set_box(options, side, box, self._whole_shapes[side])

    def _pass_on_warning(self) -> None:
        text, self._warning.value = self._warning.value, b""
        for line in text.splitlines():
            warnings.warn(line.decode(errors="replace"), RuntimeWarning, stacklevel=3)

    def _handle(self) -> ctypes.c_void_p:
        if not self._finalizer.alive:
            raise InvalidError("the plan is closed")
        return self._plan

    def _box(self, side: int) -> tuple[slice, ...] | None:
        start, count = int64_array([0] * MAX_DIMENSIONS), int64_array([0] * MAX_DIMENSIONS)
        dimensions = library.bigfft_local_box(self._plan, side, start, count)
        return tuple(slice(start[a], start[a] + count[a]) for a in range(dimensions)) or None

    def _stored_ranges(self, side: int) -> list[range] | None:
        """The indices of this rank's box along each axis, in the order of the axes in memory."""
        box = (self.input_box, self.output_box)[side]
        if box is None:
            return None
        ranges = [range(part.start, part.stop) for part in box]
        # The transforms of a batch keep the block layout, even if the transposed one was asked for.
        if self._layouts[side] == "transposed" and len(ranges) == len(self.shape) > 1:
            ranges[:2] = ranges[1], ranges[0]
        return ranges

    def _local_shape(self, side: int) -> tuple[int, ...]:
        ranges = self._stored_ranges(side)
        return (
            tuple(map(len, ranges)) if ranges else (library.bigfft_local_count(self._plan, side),)
        )

    def _indices(self, side: int) -> range | NDArray[np.int64]:
        plan, step = self._handle(), ctypes.c_int64()
        if ranges := self._stored_ranges(side):
            return ranges[0]
        count, runs, done = library.bigfft_local_count(plan, side), [], 0
        while done < count:
            first = library.bigfft_global_index(plan, side, done)
            length = library.bigfft_index_run(plan, side, done, ctypes.byref(step))
            runs.append(range(first, first + length * step.value, step.value))
            done += length
        if len(runs) < 2:
            return runs[0] if runs else range(0)
        parts = [np.arange(run.start, run.stop, run.step) for run in runs]
        return np.asarray(np.concatenate(parts), np.int64)

    def input_indices(self) -> range | NDArray[np.int64]:
        """The global index of each entry along the first axis of this rank's input."""
        return self._indices(INPUT)

    def output_indices(self) -> range | NDArray[np.int64]:
        """The same for the output. They are a range, except in a transposed 1-D spectrum."""
        return self._indices(OUTPUT)

    def _allocate(self) -> Any:
        address, size = ctypes.c_void_p(), library.bigfft_array_bytes(self._handle())
        with lock:
            check(library.bigfft_alloc(self._plan, ctypes.byref(address)))
        memory = (ctypes.c_char * size).from_address(address.value or 0)
        weakref.finalize(memory, library.bigfft_free, None, address).atexit = False
        return memory

    def arrays(self) -> tuple[Array, Array]:
        """A zeroed input and output on which the plan is fastest. In place, they share memory."""
        first = self._allocate()
        second = first if self.in_place else self._allocate()
        return (
            np.ndarray(self.input_shape, self.input_dtype, first),
            np.ndarray(self.output_shape, self.output_dtype, second),
        )

    def _complaint(self, x: object, out: object) -> str | None:
        if x is out and self.input_dtype != self.output_dtype:
            return "a real plan takes an output too; in place, both come from arrays()"
        sides = (
            ("input", x, self.input_shape, self.input_dtype),
            ("output", out, self.output_shape, self.output_dtype),
        )
        for name, array, shape, dtype in sides:
            if not isinstance(array, np.ndarray) or (array.shape, array.dtype) != (shape, dtype):
                return f"the {name} must be an array of {dtype} with the shape {shape} on this rank"
            if not (array.flags.c_contiguous and array.flags.aligned):
                return f"the {name} must be aligned, and contiguous in C order, as a copy() is"
            if not array.flags.writeable and (name == "output" or self.in_place):
                return f"the {name} is read-only"
        return None

    def __call__(self, x: Array, out: Array | None = None) -> Array:
        """Transforms `x` into `out`, which by default is a new array, or in place `x` itself."""
        plan = self._handle()
        if out is None:
            out = x if self.in_place else np.empty(self.output_shape, self.output_dtype)
        complaint = self._complaint(x, out)
        with lock:
            if complaint:
                check(library.bigfft_python_execute(plan, None, None, complaint.encode()))
            check(library.bigfft_python_execute(plan, x.ctypes.data, out.ctypes.data, None))
        self._pass_on_warning()
        return out

    def close(self) -> None:
        """Frees the workspace. Arrays from `arrays` stay valid."""
        self._finalizer()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __str__(self) -> str:
        """The plan's steps."""
        return str(library.bigfft_plan_text(self._handle()).decode())
