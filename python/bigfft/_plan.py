"""Reusable plans, on arrays that are not copied."""

import ctypes
import math
import operator
import warnings
import weakref
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._library import (
    INPUT,
    MESSAGE_BYTES,
    OUTPUT,
    Communicator,
    InvalidError,
    OutOfMemoryError,
    check,
    handle_of,
    library,
    lock,
    together,
)

Array = NDArray[Any]
Norm = Literal["backward", "ortho", "forward"] | None
Layout = Literal["block", "cyclic", "transposed"]
Algorithm = Literal["auto", "pipeline", "soi"]

_LAYOUTS = get_args(Layout)


def _scale(norm: Norm, points: int, inverse: bool) -> float:
    powers = {None: inverse, "backward": inverse, "ortho": 0.5, "forward": not inverse}
    if norm not in powers:
        raise InvalidError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    return float(max(points, 1) ** -float(powers[norm]))


def _fitted(number: int, bits: int) -> int:
    """ctypes would wrap a number that does not fit; the library refuses the nearest that does."""
    limit = 1 << bits - 1
    return max(-limit, min(operator.index(number), limit - 1))


def _destroy(plan: ctypes.c_void_p) -> None:
    with lock:
        if library.bigfft_python_mpi_runs():
            library.bigfft_plan_destroy(plan)


class Plan:
    """A transform of `shape` time-domain points, in 1-D or 2-D, or a `batch` of 1-D ones.

    `dtype` is that of the time domain: a real one makes the transform `rfft`, or `irfft` with
    `inverse`. Without `comm`, this process does all of it. Creating, `arrays`, calling and `close`
    are collective. This rank's arrays have `input_shape` and `input_dtype`, and likewise for the
    output; a transposed 2-D spectrum has whole columns as its rows.
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.complex128,
        *,
        comm: Communicator | None = None,
        inverse: bool = False,
        batch: int = 1,
        norm: Norm = None,
        layout: Layout = "block",
        in_place: bool = False,
        threads: int = 0,
        accel: str = "none",
        accel_kernel: str | None = None,
        accel_arithmetic: str = "native",
        algorithm: Algorithm = "auto",
        tolerance: float = 0,
    ) -> None:
        self._warning = ctypes.create_string_buffer(MESSAGE_BYTES)
        self._plan = ctypes.c_void_p()
        options = library.bigfft_options_create()
        try:
            with together(comm):
                if not options:
                    raise OutOfMemoryError("cannot allocate the options")
                self.shape = tuple(_fitted(length, 64) for length in np.atleast_1d(shape).tolist())
                self.in_place = in_place
                samples = np.dtype(dtype)
                if samples.char not in "fdFD" or not samples.isnative:
                    raise InvalidError(
                        f"dtype must be float32, float64 or their complex, not {samples}"
                    )
                if algorithm not in get_args(Algorithm):
                    raise InvalidError(
                        f"algorithm must be one of {get_args(Algorithm)}, not {algorithm!r}"
                    )
                if layout not in _LAYOUTS:
                    raise InvalidError(f"layout must be one of {_LAYOUTS}, not {layout!r}")
                real, spectrum = samples.kind == "f", INPUT if inverse else OUTPUT
                bins = np.dtype(samples.char.upper())
                self.input_dtype, self.output_dtype = (
                    (bins, samples) if inverse else (samples, bins)
                )
                scale = _scale(norm, math.prod(self.shape), inverse)

                library.bigfft_set_direction(options, 1 if inverse else -1)
                library.bigfft_set_precision(options, bins == np.complex64)
                library.bigfft_set_real(options, real)
                library.bigfft_set_batch(options, _fitted(batch, 64))
                library.bigfft_set_scale(options, scale)
                library.bigfft_set_in_place(options, bool(in_place))
                for side in (INPUT, OUTPUT) if layout == "cyclic" else (spectrum,):
                    library.bigfft_set_layout(options, side, _LAYOUTS.index(layout))
                library.bigfft_set_threads(options, _fitted(threads, 32))
                library.bigfft_set_accel(options, accel.encode())
                library.bigfft_set_accel_kernel(options, (accel_kernel or "").encode())
                library.bigfft_set_accel_arithmetic(options, accel_arithmetic.encode())
                library.bigfft_set_algorithm(options, algorithm.encode())
                library.bigfft_set_tolerance(options, tolerance)
                library.bigfft_set_callback(
                    options, library.bigfft_python_keep_warning, self._warning
                )
                lengths = (ctypes.c_int64 * len(self.shape))(*self.shape)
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

        # For each side: the elements in a row of the whole array, and in one of the local array.
        self._rows: list[tuple[int, int] | None] = [None, None]
        for side in (INPUT, OUTPUT) if len(self.shape) == 2 or batch > 1 else ():
            columns = self.shape[-1] // 2 + 1 if real and side == spectrum else self.shape[-1]
            turned = side == spectrum and layout == "transposed" and len(self.shape) == 2
            self._rows[side] = (1, self.shape[0]) if turned else (columns, columns)
        self.input_shape, self.output_shape = self._local_shape(INPUT), self._local_shape(OUTPUT)

    def _pass_on_warning(self) -> None:
        text, self._warning.value = self._warning.value, b""
        for line in text.splitlines():
            warnings.warn(line.decode(errors="replace"), RuntimeWarning, stacklevel=3)

    def _handle(self) -> ctypes.c_void_p:
        if not self._finalizer.alive:
            raise InvalidError("the plan is closed")
        return self._plan

    def _local_shape(self, side: int) -> tuple[int, ...]:
        count, rows = library.bigfft_local_count(self._plan, side), self._rows[side]
        return (count // rows[1], rows[1]) if rows else (count,)

    def _indices(self, side: int) -> range | NDArray[np.int64]:
        plan, rows, step = self._handle(), self._rows[side], ctypes.c_int64()
        count, runs, done = self._local_shape(side)[0], [], 0
        while done < count:
            first = library.bigfft_global_index(plan, side, done)
            if rows:
                return range(first // rows[0], first // rows[0] + count)
            length = library.bigfft_index_run(plan, side, done, ctypes.byref(step))
            runs.append(range(first, first + length * step.value, step.value))
            done += length
        if len(runs) < 2:
            return runs[0] if runs else range(0)
        parts = [np.arange(run.start, run.stop, run.step) for run in runs]
        return np.asarray(np.concatenate(parts), np.int64)

    def input_indices(self) -> range | NDArray[np.int64]:
        """The global index of each element, or row, of this rank's input."""
        return self._indices(INPUT)

    def output_indices(self) -> range | NDArray[np.int64]:
        """The same for the output. Only a transposed 1-D spectrum's are not a range."""
        return self._indices(OUTPUT)

    def _allocate(self) -> Any:
        address, size = ctypes.c_void_p(), library.bigfft_array_bytes(self._handle())
        with lock:
            check(library.bigfft_alloc(self._plan, ctypes.byref(address)))
        memory = (ctypes.c_char * size).from_address(address.value or 0)
        weakref.finalize(memory, library.bigfft_free, None, address).atexit = False
        return memory

    def arrays(self) -> tuple[Array, Array]:
        """A zeroed input and output that suit the plan best. In place, they are one memory."""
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
