"""Files, as the command transforms them."""

import ctypes
import json
import os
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
    and an older output are as they were.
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
        argv = (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words))
    record: dict[str, Any] = {}
    with lock:
        receive = Receiver(lambda text: record.update(json.loads(text)))
        status = library.bigfft_python_run(handle_of(comm), len(words), argv, receive)
    if record.get("status") == "failed":
        raise VerificationError(message())
    check(status)
    return record
