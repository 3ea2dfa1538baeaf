"""Reusable plans, on arrays that are not copied."""

import ctypes
import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._axes import Axes, Kinds, Norm
from ._library import (
    INPUT,
    OUTPUT,
    Communicator,
    Events,
    InvalidError,
    OutOfMemoryError,
    c_string,
    check,
    choice,
    execute_watching_signals,
    fitted,
    handle_of,
    int64_array,
    library,
    lock,
    together,
)
from ._sides import LAYOUTS, Array, Ghosts, Layout, Order, Request, Side, set_grid

Algorithm = Literal["auto", "pipeline", "soi"]


# The plans that have locks of their own, since they use neither MPI nor devices.
_independent_plans: "weakref.WeakSet[Plan]" = weakref.WeakSet()


def _mark_plans_idle() -> None:
    """A forked child lacks the threads that may have been using them."""
    for plan in _independent_plans:
        plan._lock = threading.RLock()
        plan._events.watched = None


os.register_at_fork(after_in_child=_mark_plans_idle)


def _destroy(plan: ctypes.c_void_p, serial: bool) -> None:
    with lock:
        if serial:
            library.bigfft_python_destroy_serial(plan)
        elif library.bigfft_python_mpi_runs():
            library.bigfft_plan_destroy(plan)


def _element_type(dtype: DTypeLike) -> np.dtype[Any]:
    samples = np.dtype(dtype)
    if samples.char not in "fdFD" or not samples.isnative:
        raise InvalidError(f"dtype must be float32, float64 or their complex, not {samples}")
    return samples


def _request(
    side: int,
    inverse: bool,
    samples: np.dtype[Any],
    axes: Axes,
    batch: int,
    padded_rows: bool,
    layout: Layout,
    own: tuple[Sequence[slice] | None, Order | None, Ghosts | None],
) -> Request:
    """What the plan's keywords mean for one side. `own` has its box, order and ghost cells."""
    spectrum = side == (INPUT if inverse else OUTPUT)
    outer = (batch,) if batch > 1 else ()
    dtype, lengths, padded_axis = samples, axes.shape, None
    if spectrum:
        lengths = axes.spectrum_shape
    if axes.halved is not None:
        if spectrum:
            dtype = np.dtype(samples.char.upper())
        elif padded_rows:
            padded_axis = len(outer) + axes.halved
    # Only a spectrum can be transposed, and the caller's box takes the place of a pencil.
    if (layout == "transposed" and not spectrum) or (layout == "pencil" and own[0] is not None):
        layout = "block"
    # The transforms of a batch keep the block layout, even if the transposed one was asked for.
    exchanged = layout == "transposed" and not outer and len(lengths) > 1
    return Request(side, dtype, outer + lengths, layout, *own, padded_axis, exchanged)


class Plan:
    """A transform of `shape` time-domain points along `axes`, or a `batch` of them.

    `dtype` is that of the time domain: a real one makes the transform `rfftn`, or `irfftn` with
    `inverse`. `kind` gives axes cosine or sine transforms in place of DFTs. Without `comm`, this
    process does all of it, without MPI. Creating, `arrays`, calling and `close` are collective.

    This rank's input has `input_shape`, `input_strides` and `input_dtype`. Its part
    `input_interior`, which leaves out the ghost cells, is the part `input_box` of the whole array;
    likewise for the output. The layout gives the boxes, unless the caller does. Several `fields`
    are one more axis before those of the box. Arrays have their axes in natural order, whatever
    their order in memory, except that the "transposed" layout exchanges the box's first two.
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.complex128,
        *,
        comm: Communicator | None = None,
        inverse: bool = False,
        axes: Sequence[int] | None = None,
        kind: Kinds = "dft",
        modes: Sequence[int] | None = None,
        batch: int = 1,
        fields: int = 1,
        interleaved: bool = False,
        norm: Norm = None,
        scale: float = 1,
        layout: Layout = "block",
        grid: tuple[int, int] | None = None,
        padded_rows: bool = False,
        input_box: Sequence[slice] | None = None,
        output_box: Sequence[slice] | None = None,
        input_order: Order | None = None,
        output_order: Order | None = None,
        input_ghosts: Ghosts | None = None,
        output_ghosts: Ghosts | None = None,
        in_place: bool = False,
        threads: int = 0,
        accel: str = "none",
        accel_kernel: str | None = None,
        accel_arithmetic: str = "native",
        accel_memory: int = 0,
        algorithm: Algorithm = "auto",
        tolerance: float = 0,
    ) -> None:
        self._events = Events()
        self._serial, self._closed = comm is None, False
        independent = self._serial and accel == "none"
        self._lock = threading.RLock() if independent else lock
        self._plan = ctypes.c_void_p()
        # The finalizer comes first, since Ctrl-C during planning raises as soon as the plan exists.
        if independent:
            self._finalizer = weakref.finalize(
                self, library.bigfft_python_destroy_serial, self._plan
            )
            self._finalizer.atexit = False  # a daemon thread may still be using the plan then
            _independent_plans.add(self)
        else:
            self._finalizer = weakref.finalize(self, _destroy, self._plan, self._serial)
        self.in_place = in_place
        options = library.bigfft_options_create()
        try:
            with together(comm):
                if not options:
                    raise OutOfMemoryError("cannot allocate the options")
                self.shape = tuple(fitted(length, 64) for length in np.atleast_1d(shape).tolist())
                samples = _element_type(dtype)
                transformed = Axes(self.shape, axes, kind, modes, samples.kind == "f")
                transformed.set(options)
                choice("layout", layout, LAYOUTS)
                requests = [
                    _request(side, inverse, samples, transformed, batch, padded_rows, layout, own)
                    for side, own in (
                        (INPUT, (input_box, input_order, input_ghosts)),
                        (OUTPUT, (output_box, output_order, output_ghosts)),
                    )
                ]
                for request in requests:
                    request.set(options)
                set_grid(options, grid)
                library.bigfft_set_direction(options, 1 if inverse else -1)
                library.bigfft_set_precision(options, samples.char in "fF")
                library.bigfft_set_real(options, samples.kind == "f")
                library.bigfft_set_padded_rows(options, bool(padded_rows))
                library.bigfft_set_scale(options, scale * transformed.scale(norm, inverse))
                library.bigfft_set_batch(options, fitted(batch, 64))
                library.bigfft_set_fields(options, fitted(fields, 32), bool(interleaved))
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
                    options, library.bigfft_python_callback, ctypes.byref(self._events)
                )
                arguments = (
                    len(self.shape),
                    int64_array(self.shape),
                    options,
                    ctypes.byref(self._plan),
                )
            with self._lock:
                if self._serial:
                    check(library.bigfft_python_create_serial(*arguments))
                else:
                    check(library.bigfft_plan_create_f(handle_of(comm), *arguments))
        finally:
            library.bigfft_options_destroy(options)
        self.workspace_bytes: int = library.bigfft_workspace_bytes(self._plan)
        self.algorithm: str = library.bigfft_plan_algorithm(self._plan).decode()
        self._events.pass_on_warnings()
        self._input, self._output = (Side(self._plan, request, fields) for request in requests)
        self._spectrum = self._input if inverse else self._output
        self._publish_layout()

    def _publish_layout(self) -> None:
        source, target = self._input, self._output
        self.input_dtype, self.output_dtype = source.dtype, target.dtype
        self.input_box, self.output_box = source.box, target.box
        self.input_shape, self.output_shape = source.shape, target.shape
        self.input_strides, self.output_strides = source.strides, target.strides
        self.input_interior, self.output_interior = source.interior, target.interior
        rows, columns = ctypes.c_int(), ctypes.c_int()
        library.bigfft_plan_grid(self._plan, ctypes.byref(rows), ctypes.byref(columns))
        self.grid = rows.value, columns.value
        self.round_trip_factor: float = library.bigfft_round_trip_factor(self._plan)

    def _handle(self) -> ctypes.c_void_p:
        if self._closed or not self._finalizer.alive:
            raise InvalidError("the plan is closed")
        return self._plan

    def input_indices(self) -> range | NDArray[np.int64]:
        """The global index of each entry along the first axis of this rank's input.

        The axis of the fields and the ghost cells do not count.
        """
        return self._input.indices(self._handle())

    def output_indices(self) -> range | NDArray[np.int64]:
        """The same for the output. They are a range, except in a transposed 1-D spectrum."""
        return self._output.indices(self._handle())

    def wavenumbers(self) -> tuple[NDArray[np.float64], ...]:
        """The wavenumbers of each axis of this rank's spectrum, shaped to broadcast against it.

        They count whole waves in the domain along a DFT axis, and half waves along a cosine or sine
        axis. An axis that is not transformed has its indices.
        """
        return self._spectrum.wavenumbers(self._handle())

    def _allocate(self, side: int) -> Array:
        address, size = ctypes.c_void_p(), library.bigfft_side_bytes(self._handle(), side)
        with self._lock:
            check(library.bigfft_alloc_side(self._handle(), side, ctypes.byref(address)))
        memory = (ctypes.c_char * size).from_address(address.value or 0)
        weakref.finalize(memory, library.bigfft_free, None, address).atexit = False
        return np.ndarray(size, np.uint8, memory)

    def arrays(self) -> tuple[Array, Array]:
        """A zeroed input and output on which the plan is fastest. In place, they share memory."""
        first = self._allocate(INPUT)
        second = first if self.in_place else self._allocate(OUTPUT)
        return self._input.view(first), self._output.view(second)

    def _complaint(self, x: Array, out: Array) -> str | None:
        if x is out and self.input_dtype != self.output_dtype:
            return "a real plan takes an output too; in place, both come from arrays()"
        for name, array, side in ("input", x, self._input), ("output", out, self._output):
            if complaint := side.complaint(array):
                return f"the {name} {complaint}"
            if not array.flags.writeable and (name == "output" or self.in_place):
                return f"the {name} is read-only"
        return None

    def __call__(self, x: Array, out: Array | None = None) -> Array:
        """Transforms `x` into `out`, which by default is a new array, or in place `x` itself."""
        if out is None:
            out = x if self.in_place else self._output.new_array()
        complaint = self._complaint(x, out)
        with self._lock:
            plan = self._handle()
            if self._events.watched:
                raise InvalidError("a signal's handler cannot use the plan that it has interrupted")
            if complaint or not self._serial:
                check(library.bigfft_python_agree_on_arrays(plan, c_string(complaint)))
            arguments = plan, x.ctypes.data, out.ctypes.data
            # Only the main thread runs the handlers of signals.
            if self._serial and threading.current_thread() is threading.main_thread():
                check(execute_watching_signals(*arguments, ctypes.byref(self._events)))
            else:
                check(library.bigfft_execute(*arguments))
        self._events.pass_on_warnings()
        return out

    def close(self) -> None:
        """Frees the workspace. Arrays from `arrays` stay valid."""
        with self._lock:
            self._closed = True
            if not self._events.watched:  # otherwise this is a signal's handler, and the plan runs
                self._finalizer()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __str__(self) -> str:
        """The plan's steps."""
        return str(library.bigfft_plan_text(self._handle()).decode())
