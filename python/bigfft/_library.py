"""The C library's signatures, and its statuses as exceptions."""

import contextlib
import ctypes
import operator
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from ctypes import c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any, Protocol

INPUT, OUTPUT = 0, 1
MAX_DIMENSIONS = 8
MESSAGE_BYTES = 8192

_SIGNATURES: dict[str, list[Any]] = {  # the result, then the arguments
    "version": [c_char_p],
    "error_message": [c_char_p],
    "options_create": [c_void_p],
    "options_destroy": [None, c_void_p],
    "set_direction": [None, c_void_p, c_int],
    "set_precision": [None, c_void_p, c_int],
    "set_real": [None, c_void_p, c_int],
    "set_batch": [None, c_void_p, c_int64],
    "set_axes": [None, c_void_p, c_int, c_void_p],
    "set_box": [None, c_void_p, c_int, c_int, c_void_p, c_void_p],
    "set_scale": [None, c_void_p, c_double],
    "set_in_place": [None, c_void_p, c_int],
    "set_layout": [None, c_void_p, c_int, c_int],
    "set_threads": [None, c_void_p, c_int],
    "set_accel": [None, c_void_p, c_char_p],
    "set_accel_memory": [None, c_void_p, c_int64],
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
    "global_index": [c_int64, c_void_p, c_int, c_int64],
    "index_run": [c_int64, c_void_p, c_int, c_int64, c_void_p],
    "array_bytes": [c_int64, c_void_p],
    "alloc": [c_int, c_void_p, c_void_p],
    "free": [None, c_void_p, c_void_p],
    "job_create": [c_void_p, c_char_p, c_char_p],
    "job_destroy": [None, c_void_p],
    "job_options": [c_void_p, c_void_p],
    "job_set_shape": [None, c_void_p, c_int, c_void_p],
    "job_set_dtype": [None, c_void_p, c_char_p],
    "job_set_channel": [None, c_void_p, c_int64],
    "job_set_verify": [None, c_void_p, c_char_p],
    "job_report": [c_char_p, c_void_p],
    "python_execute": [c_int, c_void_p, c_void_p, c_void_p, c_char_p],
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

# Held around every call that reaches MPI, which may serve only one thread at a time.
lock = threading.RLock()


def _before_fork() -> None:
    lock.acquire()
    library.bigfft_python_end_threads()


os.register_at_fork(before=_before_fork, after_in_parent=lock.release, after_in_child=lock.release)


class Error(RuntimeError):
    """The base of bigfft's exceptions. Every rank of the communicator raises one together."""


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


def set_axes(options: int, axes: Sequence[int]) -> None:
    numbers = (c_int * len(axes))(*(fitted(axis, 32) for axis in axes))
    library.bigfft_set_axes(options, len(numbers), numbers)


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
