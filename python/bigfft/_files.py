"""Transforms of files, by a job of the library."""

import json
import os
import signal
import threading
from collections.abc import Iterable, Sequence
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import DTypeLike

from ._axes import Kinds, set_axes
from ._convolution import Mode, set_mode
from ._library import (
    OUTPUT,
    Communicator,
    Error,
    InvalidError,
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
from ._plan import Algorithm
from ._sides import LAYOUTS, Layout, set_grid

Path = str | bytes | os.PathLike[str]


def _at_least(least: int, name: str, number: int) -> int:
    """The library would take a smaller number to mean that the keyword was not given."""
    if number < least:
        raise InvalidError(f"{name} must be at least {least}, not {number}")
    return fitted(number, 64)


def _set_input_type(
    job: int, dtype: DTypeLike | None, channel: int | None, precision: str | None
) -> None:
    if dtype is not None:
        library.bigfft_job_set_dtype(job, c_string(np.dtype(dtype).str))
    if channel is not None:
        library.bigfft_job_set_channel(job, _at_least(0, "channel", channel))
    if precision is not None:
        single = choice("precision", precision, ("double", "single"))
        library.bigfft_set_precision(library.bigfft_job_options(job), single)


def _c_path(path: Path | None) -> bytes | None:
    return c_string(None if path is None else os.fsdecode(path))


def _records(job: int) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = json.loads(library.bigfft_job_report(job) or "[]")
    for record in records:
        record.pop("plan", None)  # the command has this key only with --verbose
    return records


def _run(comm: Communicator | None, job: int, measures_plans: bool) -> list[dict[str, Any]]:
    default_interrupt = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    default_terminate = signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    with lock:
        status = library.bigfft_python_run_job(
            handle_of(comm), job, measures_plans, default_interrupt, default_terminate
        )
    try:
        check(status)
    except Error as error:
        error.records = _records(job)
        raise
    return _records(job)


def convolve_file(
    input: Path,
    kernel: Path,
    output: Path,
    *,
    comm: Communicator | None = None,
    mode: Mode = "full",
    correlate: bool = False,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    channel: int | None = None,
    precision: Literal["double", "single"] | None = None,
    threads: int | None = None,
    accel: str = "none",
    verify: Literal["bins", "none"] | None = None,
    tolerance: float | None = None,
) -> dict[str, Any]:
    """Does what `bigfft convolve` does, and is otherwise like `transform_file`."""
    job = None
    try:
        with together(comm):
            job = library.bigfft_job_create(_c_path(input), _c_path(output))
            options = library.bigfft_job_options(job)
            library.bigfft_job_set_kernel(job, _c_path(kernel))
            set_mode(options, mode, correlate)
            if shape is not None:
                library.bigfft_job_set_shape(job, len(shape), int64_array(shape))
            _set_input_type(job, dtype, channel, precision)
            library.bigfft_job_set_verify(job, c_string(verify))
            library.bigfft_set_threads(options, fitted(threads or 0, 32))
            library.bigfft_set_accel(options, c_string(accel))
            library.bigfft_set_tolerance(options, tolerance or 0)
        return _run(comm, job, False)[0]
    finally:
        library.bigfft_job_destroy(job)


def transform_file(
    input: Path | Iterable[Path],
    output: Path | None = None,
    *,
    comm: Communicator | None = None,
    inverse: bool = False,
    real: bool = False,
    size: int | None = None,
    shape: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    kind: Kinds | None = None,
    batch: int | None = None,
    dtype: DTypeLike | None = None,
    channel: int | None = None,
    precision: Literal["double", "single"] | None = None,
    layout: Layout | None = None,
    grid: tuple[int, int] | None = None,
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
    pad: Literal["zero", "mean"] | None = None,
    power: bool = False,
    output_dir: Path | None = None,
    output_format: str | None = None,
    memory: int | None = None,
    scratch: Path | None = None,
) -> Any:
    """Reads, transforms, verifies and writes in parallel, and returns the command's JSON record.

    The keywords are the command's flags. It is collective on `comm`. After any failure, the input
    and an older output are as they were. Ctrl-C stops it once the present step, such as the
    transform itself, is done. `memory` is in bytes. A file that needs more is transformed out of
    core, and the same call resumes such a job.

    Given a list of inputs, it divides them among the ranks, writes them to `output_dir`, and
    returns a list of records. If some fail, the others are still done; the exception of the first
    is then raised, and has all `records`.
    """
    job = None
    try:
        with together(comm):
            one = input if isinstance(input, str | bytes | os.PathLike | None) else None
            job = library.bigfft_job_create(_c_path(one), _c_path(output))
            many = None if input is one else list(cast("Iterable[Path]", input))
            if many == []:
                raise InvalidError("the list of inputs is empty")
            for path in many or []:
                library.bigfft_job_add_input(job, _c_path(path))
            library.bigfft_job_set_output_dir(job, _c_path(output_dir), c_string(output_format))
            options = library.bigfft_job_options(job)
            if size is not None and shape is not None:
                raise InvalidError("size and shape exclude each other; give one of them")
            if (lengths := shape if size is None else [size]) is not None:
                library.bigfft_job_set_shape(job, len(lengths), int64_array(lengths))
            set_axes(options, axes, kind)
            if batch is not None:
                library.bigfft_set_batch(options, _at_least(1, "batch", batch))
            _set_input_type(job, dtype, channel, precision)
            if layout is not None:
                library.bigfft_set_layout(options, OUTPUT, choice("layout", layout, LAYOUTS))
            set_grid(options, grid)
            library.bigfft_job_set_pad(job, c_string(pad))
            library.bigfft_job_set_power(job, bool(power))
            if memory is not None:
                library.bigfft_job_set_memory(job, _at_least(1, "memory", memory))
            library.bigfft_job_set_scratch(job, _c_path(scratch))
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
        records = _run(comm, job, bool(tune) or algorithm in ("sixstep", "fftw"))
        return records[0] if many is None else records
    finally:
        library.bigfft_job_destroy(job)
