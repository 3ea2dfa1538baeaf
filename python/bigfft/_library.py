"""The C library's signatures, and its statuses as exceptions."""

import contextlib
import ctypes
import os
import threading
from collections.abc import Iterator
from ctypes import c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any, Protocol

INPUT, OUTPUT = 0, 1
MESSAGE_BYTES = 8192
Receiver = ctypes.CFUNCTYPE(None, c_char_p)

_SIGNATURES: dict[str, list[Any]] = {  # the result, then the arguments
    "version": [c_char_p],
    "error_message": [c_char_p],
    "options_create": [c_void_p],
    "options_destroy": [None, c_void_p],
    "set_direction": [None, c_void_p, c_int],
    "set_precision": [None, c_void_p, c_int],
    "set_real": [None, c_void_p, c_int],
    "set_batch": [None, c_void_p, c_int64],
    "set_scale": [None, c_void_p, c_double],
    "set_in_place": [None, c_void_p, c_int],
    "set_layout": [None, c_void_p, c_int, c_int],
    "set_threads": [None, c_void_p, c_int],
    "set_accel": [None, c_void_p, c_char_p],
    "set_accel_kernel": [None, c_void_p, c_char_p],
    "set_accel_arithmetic": [None, c_void_p, c_char_p],
    "set_algorithm": [None, c_void_p, c_char_p],
    "set_tolerance": [None, c_void_p, c_double],
    "set_callback": [None, c_void_p, c_void_p, c_void_p],
    "plan_create_f": [c_int, c_int, c_int, c_void_p, c_void_p, c_void_p],
    "plan_destroy": [None, c_void_p],
    "plan_text": [c_char_p, c_void_p],
    "plan_algorithm": [c_char_p, c_void_p],
    "local_count": [c_int64, c_void_p, c_int],
    "global_index": [c_int64, c_void_p, c_int, c_int64],
    "index_run": [c_int64, c_void_p, c_int, c_int64, c_void_p],
    "array_bytes": [c_int64, c_void_p],
    "alloc": [c_int, c_void_p, c_void_p],
    "free": [None, c_void_p, c_void_p],
    "python_execute": [c_int, c_void_p, c_void_p, c_void_p, c_char_p],
    "python_agree": [c_int, c_int, c_char_p],
    "python_end_threads": [None],
    "python_mpi_runs": [c_int],
    "python_self": [c_int],
    "python_set_default_signals": [None, c_int, c_int],
    "python_run": [c_int, c_int, c_int, c_void_p, Receiver],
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
    """A failure. Every rank of the communicator raises it."""


class InvalidError(Error, ValueError):
    """A wrong or unsupported argument, or a bad file."""


class OutOfMemoryError(Error, MemoryError):
    """The problem does not fit."""


class VerificationError(Error):
    """The result failed its check, and was not written."""


def message() -> str:
    return os.fsdecode(library.bigfft_error_message())


def check(status: int) -> None:
    if status:
        raise {1: InvalidError, 2: InvalidError, 3: OutOfMemoryError}.get(status, Error)(message())


class Communicator(Protocol):
    """As mpi4py's."""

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
    """Collective. An exception on one rank is one on all, so that none waits for it."""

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
