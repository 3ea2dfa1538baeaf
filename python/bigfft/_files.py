"""Transforms of files, by a job of the library."""

import json
import os
import signal
import threading
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._library import (
    OUTPUT,
    Communicator,
    InvalidError,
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
from ._plan import LAYOUTS, Algorithm, Layout

Path = str | bytes | os.PathLike[str]


def _at_least(least: int, name: str, number: int) -> int:
    """The library would take a smaller number to mean that the keyword was not given."""
    if number < least:
        raise InvalidError(f"{name} must be at least {least}, not {number}")
    return fitted(number, 64)


def _run(comm: Communicator | None, job: int, measures_plans: bool) -> dict[str, Any]:
    default_interrupt = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    default_terminate = signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    with lock:
        check(
            library.bigfft_python_run_job(
                handle_of(comm), job, measures_plans, default_interrupt, default_terminate
            )
        )
    record: dict[str, Any] = json.loads(library.bigfft_job_report(job))[0]
    del record["plan"]  # the command has this key only with --verbose
    return record


def transform_file(
    input: Path,
    output: Path | None = None,
    *,
    comm: Communicator | None = None,
    inverse: bool = False,
    real: bool = False,
    size: int | None = None,
    shape: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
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
    accel_memory: int = 0,
    algorithm: Algorithm = "auto",
    verify: Literal["full", "bins", "none"] | None = None,
    tolerance: float | None = None,
) -> dict[str, Any]:
    """Reads, transforms, verifies and writes in parallel, and returns the command's JSON record.

    The keywords are the command's flags. It is collective on `comm`. After any failure, the input
    and an older output are as they were. Ctrl-C stops it once the present step, such as the
    transform itself, is done.
    """
    job = None
    try:
        with together(comm):
            paths = [c_string(None if p is None else os.fsdecode(p)) for p in (input, output)]
            job = library.bigfft_job_create(*paths)
            options = library.bigfft_job_options(job)
            if size is not None and shape is not None:
                raise InvalidError("size and shape exclude each other; give one of them")
            if (lengths := shape if size is None else [size]) is not None:
                library.bigfft_job_set_shape(job, len(lengths), int64_array(lengths))
            if axes is not None:
                set_axes(options, axes)
            if batch is not None:
                library.bigfft_set_batch(options, _at_least(1, "batch", batch))
            if dtype is not None:
                library.bigfft_job_set_dtype(job, c_string(np.dtype(dtype).str))
            if channel is not None:
                library.bigfft_job_set_channel(job, _at_least(0, "channel", channel))
            if precision is not None:
                single = choice("precision", precision, ("double", "single"))
                library.bigfft_set_precision(options, single)
            if layout is not None:
                library.bigfft_set_layout(options, OUTPUT, choice("layout", layout, LAYOUTS))
            library.bigfft_job_set_verify(job, c_string(verify))
            library.bigfft_set_direction(options, 1 if inverse else -1)
            library.bigfft_set_real(options, bool(real))
            library.bigfft_set_in_place(options, bool(in_place))
            library.bigfft_set_threads(options, fitted(threads or 0, 32))
            library.bigfft_set_tuning(options, bool(tune))
            library.bigfft_set_accel(options, c_string(accel))
            library.bigfft_set_accel_kernel(options, c_string(accel_kernel))
            library.bigfft_set_accel_arithmetic(options, c_string(accel_arithmetic))
            library.bigfft_set_accel_memory(options, accel_memory)
            library.bigfft_set_algorithm(options, c_string(algorithm))
            library.bigfft_set_tolerance(options, tolerance or 0)
        return _run(comm, job, bool(tune) or algorithm in ("sixstep", "fftw"))
    finally:
        library.bigfft_job_destroy(job)
