"""Files, as the command transforms them."""

import ctypes
import json
import os
import signal
import threading
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._library import (
    Communicator,
    InvalidError,
    Receiver,
    VerificationError,
    check,
    handle_of,
    library,
    lock,
    message,
    together,
)
from ._plan import Algorithm, Layout

Path = str | bytes | os.PathLike[str]


def _spelled(path: Path) -> str:
    text = os.fsdecode(path)
    return "./" + text if text.startswith("-") else text


def _run(comm: Communicator | None, words: list[bytes]) -> tuple[int, dict[str, Any]]:
    """Runs the command's words, and returns its status and its record, if it made one."""
    argv = (ctypes.c_char_p * (len(words) + 1))(*words)
    # A callback written in Python would be where KeyboardInterrupt is raised, and ctypes discards
    # a callback's exceptions. A list's append runs no Python code.
    texts: list[bytes] = []
    receive = Receiver(texts.append)
    interruptible = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    with lock:
        library.bigfft_python_set_default_signals(
            interruptible, signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
        )
        status = library.bigfft_python_run(handle_of(comm), len(words), argv, receive)
    return status, json.loads(texts[0]) if texts else {}


def transform_file(
    input: Path,
    output: Path | None = None,
    *,
    comm: Communicator | None = None,
    inverse: bool = False,
    real: bool = False,
    size: int | None = None,
    shape: tuple[int, int] | None = None,
    batch: int | None = None,
    dtype: DTypeLike | None = None,
    channel: int | None = None,
    precision: Literal["double", "single"] | None = None,
    layout: Layout | None = None,
    in_place: bool = False,
    threads: int | None = None,
    tune: bool = False,
    accel: str = "none",
    accel_kernel: str | None = None,
    accel_arithmetic: str | None = None,
    algorithm: Algorithm = "auto",
    verify: Literal["full", "bins", "none"] | None = None,
    tolerance: float | None = None,
) -> dict[str, Any]:
    """Reads, transforms, verifies and writes in parallel, and returns the command's JSON record.

    The keywords are the command's flags. It is collective on `comm`. After any failure, the input
    and an older output are as they were. Ctrl-C stops it once the present step, such as the
    transform itself, is done.
    """
    with together(comm):
        values = {
            "input": _spelled(input),
            "output": None if output is None else _spelled(output),
            "size": size,
            "shape": None if shape is None else "x".join(map(str, shape)),
            "batch": batch,
            "dtype": None if dtype is None else np.dtype(dtype).str,
            "channel": channel,
            "precision": precision,
            "layout": layout,
            "threads": threads or None,
            "accel": accel,
            "accel-kernel": accel_kernel,
            "accel-arithmetic": accel_arithmetic,
            "algorithm": algorithm,
            "verify": verify,
            "tolerance": tolerance or None,
        }
        switches = {"inverse": inverse, "real": real, "in-place": in_place, "tune": tune}
        words = ["bigfft", *(f"--{flag}" for flag, given in switches.items() if given)]
        words += [f"--{flag}={value}" for flag, value in values.items() if value is not None]
        if "\0" in "".join(words):
            raise InvalidError("an argument holds a null character")
        encoded = [os.fsencode(word) for word in words]
    status, record = _run(comm, encoded)
    if record.get("status") == "failed":
        raise VerificationError(message())
    check(status)
    return record
