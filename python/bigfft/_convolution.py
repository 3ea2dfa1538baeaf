"""Convolutions and correlations of arrays."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._library import (
    INPUT,
    KERNEL,
    MAX_DIMENSIONS,
    OUTPUT,
    Communicator,
    Events,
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
    together,
)
from ._plan import _element_type
from ._sides import Array

Mode = Literal["full", "same", "valid", "circular"]


def set_mode(options: int, mode: Mode, correlates: bool) -> None:
    library.bigfft_set_convolution_mode(options, choice("mode", mode, get_args(Mode)))
    library.bigfft_set_correlate(options, bool(correlates))


def _destroy(handle: ctypes.c_void_p, serial: bool) -> None:
    with lock:
        if serial or library.bigfft_python_mpi_runs():
            library.bigfft_convolution_destroy(handle)


class Convolution:
    """Convolves inputs of `shape` with a kernel of `kernel_shape`, whose spectrum it keeps.

    Without `comm`, this process does all of it, without MPI. With it, every call is collective, and
    a rank passes the parts `kernel_box` and `input_box` of the whole arrays. It gets the part
    `output_box` of a result of `output_shape`. Arrays that have `dtype` and are C-contiguous are
    not copied.
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        kernel_shape: int | Sequence[int],
        dtype: DTypeLike = np.float64,
        *,
        comm: Communicator | None = None,
        mode: Mode = "full",
        correlate: bool = False,
        scale: float = 1,
        threads: int = 0,
        accel: str = "none",
        accel_kernel: str | None = None,
        accel_arithmetic: str = "native",
        accel_memory: int = 0,
        accel_share: float = -1,
        tolerance: float = 0,
    ) -> None:
        self._comm, self._events, self._handle = comm, Events(), ctypes.c_void_p()
        options = library.bigfft_options_create()
        try:
            with together(comm):
                if not options:
                    raise OutOfMemoryError("cannot allocate the options")
                shapes = [int64_array(np.atleast_1d(s).tolist()) for s in (shape, kernel_shape)]
                if len(shapes[0]) != len(shapes[1]):
                    raise InvalidError(
                        f"the input has {len(shapes[0])} dimensions and the kernel "
                        f"{len(shapes[1])}; add axes of length 1"
                    )
                self.dtype = _element_type(dtype)
                set_mode(options, mode, correlate)
                library.bigfft_set_precision(options, self.dtype.char in "fF")
                library.bigfft_set_real(options, self.dtype.kind == "f")
                library.bigfft_set_scale(options, scale)
                library.bigfft_set_threads(options, fitted(threads, 32))
                library.bigfft_set_accel(options, c_string(accel))
                library.bigfft_set_accel_kernel(options, c_string(accel_kernel))
                library.bigfft_set_accel_arithmetic(options, c_string(accel_arithmetic))
                library.bigfft_set_accel_memory(options, fitted(accel_memory, 64))
                library.bigfft_set_accel_share(options, accel_share)
                library.bigfft_set_tolerance(options, tolerance)
                library.bigfft_set_callback(
                    options, library.bigfft_python_callback, ctypes.byref(self._events)
                )
            arguments = len(shapes[0]), *shapes, options, ctypes.byref(self._handle)
            # The finalizer comes first, since Ctrl-C raises its exception as the call returns.
            self._finalizer = weakref.finalize(self, _destroy, self._handle, comm is None)
            with lock:
                if comm is None:
                    check(library.bigfft_convolution_create_serial(*arguments))
                else:
                    check(library.bigfft_convolution_create_f(handle_of(comm), *arguments))
        finally:
            library.bigfft_options_destroy(options)
        self.input_box, self.kernel_box, self.output_box = map(self._box, (INPUT, KERNEL, OUTPUT))
        lengths = int64_array([0] * MAX_DIMENSIONS)
        dimensions = library.bigfft_convolution_shape(self._handle, OUTPUT, lengths)
        self.output_shape: tuple[int, ...] = tuple(lengths[:dimensions])
        self.workspace_bytes: int = library.bigfft_convolution_workspace_bytes(self._handle)
        self._events.pass_on_warnings()

    def _box(self, side: int) -> tuple[slice, ...]:
        start, count = (int64_array([0] * MAX_DIMENSIONS) for _ in range(2))
        dimensions = library.bigfft_convolution_box(self._handle, side, start, count)
        return tuple(slice(start[a], start[a] + count[a]) for a in range(dimensions))

    def _open_handle(self) -> ctypes.c_void_p:
        if not self._finalizer.alive:
            raise InvalidError("the convolution is closed")
        return self._handle

    def _operand(self, name: str, values: ArrayLike, box: tuple[slice, ...]) -> Array:
        array = np.asarray(values)
        if array.shape != _lengths(box):
            raise InvalidError(f"the {name} must have the shape {_lengths(box)}, not {array.shape}")
        if not np.can_cast(array.dtype, self.dtype, "same_kind"):
            raise InvalidError(f"the {name} has {array.dtype}, which {self.dtype} cannot hold")
        return np.require(array, self.dtype, ["C", "A"])

    def set_kernel(self, kernel: ArrayLike) -> None:
        """Transforms the kernel, and keeps its spectrum in place of any earlier one."""
        with together(self._comm):
            taps = self._operand("kernel", kernel, self.kernel_box)
        with lock:
            check(library.bigfft_convolution_set_kernel(self._open_handle(), taps.ctypes.data))
        self._events.pass_on_warnings()

    def __call__(self, x: ArrayLike, out: Array | None = None) -> Array:
        """Convolves `x` with the kernel into `out`, which by default is a new array."""
        with together(self._comm):
            source = self._operand("input", x, self.input_box)
            shape = _lengths(self.output_box)
            if out is None:
                out = np.empty(shape, self.dtype)
            if (out.shape, out.dtype) != (shape, self.dtype) or not out.flags.carray:
                raise InvalidError(
                    f"the output must be a writable, C-contiguous array of {shape} {self.dtype}"
                )
        with lock:
            addresses = source.ctypes.data, out.ctypes.data
            check(library.bigfft_convolution_execute(self._open_handle(), *addresses))
        self._events.pass_on_warnings()
        return out

    def close(self) -> None:
        """Frees the padded arrays and the plans."""
        self._finalizer()

    def __enter__(self) -> "Convolution":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __str__(self) -> str:
        """The method, and the steps of both plans."""
        with lock:
            return str(library.bigfft_convolution_text(self._open_handle()).decode())


def _lengths(box: tuple[slice, ...]) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in box)


def _once(in1: ArrayLike, in2: ArrayLike, mode: Mode, correlates: bool, threads: int) -> Array:
    x, kernel = np.asarray(in1), np.asarray(in2)
    # As in SciPy, integers count as doubles, and halves as singles.
    types = [np.dtype(float) if a.dtype.kind in "biu" else a.dtype for a in (x, kernel)]
    dtype = np.result_type(*types, np.float32)
    # Overlap-save needs the shorter array to be the kernel.
    if not correlates and mode in ("full", "valid") and kernel.size > x.size:
        x, kernel = kernel, x
    with Convolution(
        x.shape, kernel.shape, dtype, mode=mode, correlate=correlates, threads=threads
    ) as convolution:
        convolution.set_kernel(kernel)
        return convolution(x)


def convolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", *, threads: int = 0) -> Array:
    """As scipy.signal.fftconvolve over all axes. In the mode "circular", `in1` is periodic."""
    return _once(in1, in2, mode, False, threads)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", *, threads: int = 0) -> Array:
    """As scipy.signal.correlate. In the mode "circular", `in1` is periodic."""
    return _once(in1, in2, mode, True, threads)
