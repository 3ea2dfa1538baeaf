"""The C library's signatures, and its statuses as exceptions."""

import contextlib
import ctypes
import operator
import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from ctypes import c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any, Protocol

INPUT, OUTPUT, KERNEL = 0, 1, 2
MAX_DIMENSIONS = 8
MESSAGE_BYTES = 8192

_SIGNATURES: dict[str, list[Any]] = {  # the result, then the arguments
    "version": [c_char_p],
    "error_message": [c_char_p],
    "next_fast_length": [c_int64, c_int64],
    "options_create": [c_void_p],
    "options_destroy": [None, c_void_p],
    "set_direction": [None, c_void_p, c_int],
    "set_precision": [None, c_void_p, c_int],
    "set_real": [None, c_void_p, c_int],
    "set_padded_rows": [None, c_void_p, c_int],
    "set_batch": [None, c_void_p, c_int64],
    "set_axes": [None, c_void_p, c_int, c_void_p],
    "set_kinds": [None, c_void_p, c_int, c_void_p],
    "set_fields": [None, c_void_p, c_int, c_int],
    "set_modes": [None, c_void_p, c_int, c_void_p],
    "set_grid": [None, c_void_p, c_int, c_int],
    "set_box": [None, c_void_p, c_int, c_int, c_void_p, c_void_p],
    "set_memory_order": [None, c_void_p, c_int, c_int, c_void_p],
    "set_ghost_cells": [None, c_void_p, c_int, c_int, c_void_p, c_void_p],
    "set_scale": [None, c_void_p, c_double],
    "set_in_place": [None, c_void_p, c_int],
    "set_layout": [None, c_void_p, c_int, c_int],
    "set_threads": [None, c_void_p, c_int],
    "set_accel": [None, c_void_p, c_char_p],
    "set_accel_memory": [None, c_void_p, c_int64],
    "set_accel_share": [None, c_void_p, c_double],
    "set_accel_kernel": [None, c_void_p, c_char_p],
    "set_accel_arithmetic": [None, c_void_p, c_char_p],
    "set_algorithm": [None, c_void_p, c_char_p],
    "set_tolerance": [None, c_void_p, c_double],
    "set_tuning": [None, c_void_p, c_int],
    "set_callback": [None, c_void_p, c_void_p, c_void_p],
    "plan_create_f": [c_int, c_int, c_int, c_void_p, c_void_p, c_void_p],
    "plan_destroy": [None, c_void_p],
    "plan_text": [c_char_p, c_void_p],
    "plan_algorithm": [c_char_p, c_void_p],
    "local_count": [c_int64, c_void_p, c_int],
    "local_box": [c_int, c_void_p, c_int, c_void_p, c_void_p],
    "local_strides": [c_int64, c_void_p, c_int, c_void_p],
    "local_wavenumbers": [c_int64, c_void_p, c_int, c_void_p],
    "round_trip_factor": [c_double, c_void_p],
    "plan_grid": [None, c_void_p, c_void_p, c_void_p],
    "global_index": [c_int64, c_void_p, c_int, c_int64],
    "index_run": [c_int64, c_void_p, c_int, c_int64, c_void_p],
    "side_bytes": [c_int64, c_void_p, c_int],
    "workspace_bytes": [c_int64, c_void_p],
    "execute": [c_int, c_void_p, c_void_p, c_void_p],
    "alloc_side": [c_int, c_void_p, c_int, c_void_p],
    "free": [None, c_void_p, c_void_p],
    "set_convolution_mode": [None, c_void_p, c_int],
    "set_correlate": [None, c_void_p, c_int],
    "convolution_create_f": [c_int, c_int, c_int, c_void_p, c_void_p, c_void_p, c_void_p],
    "convolution_create_serial": [c_int, c_int, c_void_p, c_void_p, c_void_p, c_void_p],
    "convolution_destroy": [None, c_void_p],
    "convolution_shape": [c_int, c_void_p, c_int, c_void_p],
    "convolution_box": [c_int, c_void_p, c_int, c_void_p, c_void_p],
    "convolution_set_kernel": [c_int, c_void_p, c_void_p],
    "convolution_execute": [c_int, c_void_p, c_void_p, c_void_p],
    "convolution_workspace_bytes": [c_int64, c_void_p],
    "convolution_text": [c_char_p, c_void_p],
    "job_create": [c_void_p, c_char_p, c_char_p],
    "job_destroy": [None, c_void_p],
    "job_options": [c_void_p, c_void_p],
    "job_set_shape": [None, c_void_p, c_int, c_void_p],
    "job_set_dtype": [None, c_void_p, c_char_p],
    "job_set_channel": [None, c_void_p, c_int64],
    "job_set_pad": [None, c_void_p, c_char_p],
    "job_set_memory": [None, c_void_p, c_int64],
    "job_set_scratch": [None, c_void_p, c_char_p],
    "job_set_power": [None, c_void_p, c_int],
    "job_add_input": [None, c_void_p, c_char_p],
    "job_set_output_dir": [None, c_void_p, c_char_p, c_char_p],
    "job_set_verify": [None, c_void_p, c_char_p],
    "job_set_kernel": [None, c_void_p, c_char_p],
    "job_report": [c_char_p, c_void_p],
    "python_create_serial": [c_int, c_int, c_void_p, c_void_p, c_void_p],
    "python_destroy_serial": [None, c_void_p],
    "python_guard_forks": [c_int],
    "python_most_threads": [c_int],
    "python_default_threads": [c_int],
    "python_agree_on_arrays": [c_int, c_void_p, c_char_p],
    "python_agree": [c_int, c_int, c_char_p],
    "python_end_threads": [None],
    "python_mpi_runs": [c_int],
    "python_self": [c_int],
    "python_run_job": [c_int, c_int, c_void_p, c_int, c_int, c_int],
}

library = ctypes.CDLL(str(Path(__file__).with_name("libbigfft_python.so")))
for _name, _signature in _SIGNATURES.items():
    _function = getattr(library, "bigfft_" + _name)
    _function.restype, _function.argtypes = _signature[0], _signature[1:]

# This call starts with the interpreter's lock held, and raises what a signal's handler has raised.
execute_watching_signals = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_void_p)(
    ("bigfft_python_execute_watching_signals", library)
)

# Held around every call that reaches MPI or OpenCL, which may serve only one thread at a time.
lock = threading.RLock()


def _before_fork() -> None:
    lock.acquire()
    library.bigfft_python_end_threads()


os.register_at_fork(before=_before_fork, after_in_parent=lock.release, after_in_child=lock.release)
if library.bigfft_python_guard_forks():
    raise MemoryError("cannot register the handlers for a fork")


class Events(ctypes.Structure):
    """What a plan's callback keeps; see events.c."""

    warnings: bytes
    _fields_ = (
        ("watched", c_void_p),
        ("thread", c_void_p),
        ("next_check", c_double),
        ("warnings", ctypes.c_char * MESSAGE_BYTES),
    )

    def pass_on_warnings(self) -> None:
        """Issues the warnings that were kept, at the line that called the plan's method."""
        text, self.warnings = self.warnings, b""
        for line in text.splitlines():
            warnings.warn(line.decode(errors="replace"), RuntimeWarning, stacklevel=3)


class Error(RuntimeError):
    """The base of bigfft's exceptions. Every rank of the communicator raises one together."""

    # The records of a transform_file that failed, if it got far enough to have any.
    records: Sequence[dict[str, Any]] = ()


class InvalidError(Error, ValueError):
    """A wrong or unsupported argument, or a bad file."""


class OutOfMemoryError(Error, MemoryError):
    """The problem does not fit."""


class VerificationError(Error):
    """The result failed its check, and was not written."""


def message() -> str:
    return os.fsdecode(library.bigfft_error_message())


def check(status: int) -> None:
    """Raises the exception for one of the library's statuses, unless it means success."""
    kinds = {1: InvalidError, 2: InvalidError, 3: OutOfMemoryError, 5: VerificationError}
    if status:
        raise kinds.get(status, Error)(message())


def fitted(number: int, bits: int) -> int:
    """The nearest integer of so many bits.

    ctypes would silently wrap a number that does not fit, whereas the library refuses this one.
    """
    limit = 1 << bits - 1
    return max(-limit, min(operator.index(number), limit - 1))


def int64_array(numbers: Iterable[int]) -> "ctypes.Array[c_int64]":
    values = [fitted(number, 64) for number in numbers]
    return (c_int64 * len(values))(*values)


def int_array(numbers: Iterable[int]) -> "ctypes.Array[c_int]":
    values = [fitted(number, 32) for number in numbers]
    return (c_int * len(values))(*values)


def c_string(text: str | None) -> bytes | None:
    """C would take a null character for the end of the text, so it is refused."""
    if text is not None and "\0" in text:
        raise InvalidError("an argument holds a null character")
    return None if text is None else os.fsencode(text)


def choice(name: str, value: object, choices: tuple[str, ...]) -> int:
    """The position of a keyword's value among its choices."""
    if value not in choices:
        raise InvalidError(f"{name} must be one of {choices}, not {value!r}")
    return choices.index(value)


class Communicator(Protocol):
    """The part of an mpi4py communicator that the package uses."""

    def py2f(self) -> int: ...


def handle_of(comm: Communicator | None) -> int:
    """The Fortran handle of a communicator, or of this process alone."""
    if comm is None:
        return int(library.bigfft_python_self())
    if not hasattr(comm, "py2f"):
        raise TypeError(f"comm must be an mpi4py communicator, not {comm!r}")
    if not library.bigfft_python_mpi_runs():
        raise InvalidError(
            "the MPI that bigfft was built with is not running; install bigfft and mpi4py with the "
            "same mpicc on the path"
        )
    return comm.py2f()


@contextlib.contextmanager
def together(comm: Communicator | None) -> Iterator[None]:
    """Collective. If the block raises on one rank, all ranks raise, so that none waits."""

    def agree(complaint: bytes | None) -> int:
        if comm is None:
            return 0
        with lock:
            return int(library.bigfft_python_agree(handle_of(comm), complaint))

    try:
        yield
    except Exception as error:
        agree(str(error).encode(errors="replace"))
        raise
    check(agree(None))


def setting(name: str, default: int) -> int:
    """The whole number in an environment variable."""
    text = os.environ.get(name) or str(default)
    if not text.isdecimal():
        raise InvalidError(f"{name} must be a whole number, 0 or more, not {text!r}")
    return int(text)
