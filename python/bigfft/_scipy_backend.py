"""The backend of scipy.fft.

It takes only calls that are valid and that bigfft does faster. SciPy's own backend gets all others,
so the errors are SciPy's.
"""

import functools
import importlib
import math
import operator
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ._axes import KINDS, power_of
from ._library import library
from ._routing import MIN_POINTS, takes, transposes_slowly
from ._sides import Array
from ._transform import Transform, compute, fit, is_ready

_PROCESSORS = os.cpu_count() or 1


class _Arguments(NamedTuple):
    """The arguments of any transform, in the form that the N-D ones take."""

    x: Any
    s: Any
    axes: Any
    norm: Any
    overwrite_x: Any
    workers: Any
    plan: Any = None
    type: Any = None
    orthogonalize: Any = None


# ---- SciPy's five signatures ----


def _dft(
    x: Any,
    n: Any = None,
    axis: Any = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    *,
    plan: Any = None,
) -> _Arguments:
    return _Arguments(x, _only_length(n), (axis,), norm, overwrite_x, workers, plan)


def _dft2(x: Any, s: Any = None, axes: Any = (-2, -1), *others: Any, **keywords: Any) -> _Arguments:
    return _dftn(x, s, axes, *others, **keywords)


def _dftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    *,
    plan: Any = None,
) -> _Arguments:
    return _Arguments(x, s, axes, norm, overwrite_x, workers, plan)


def _dct(
    x: Any, type: Any = 2, n: Any = None, axis: Any = -1, *others: Any, **keywords: Any
) -> _Arguments:
    return _dctn(x, type, _only_length(n), (axis,), *others, **keywords)


def _dctn(
    x: Any,
    type: Any = 2,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> _Arguments:
    return _Arguments(x, s, axes, norm, overwrite_x, workers, None, type, orthogonalize)


def _only_length(n: Any) -> tuple[int] | None:
    """Only in `s` does -1 stand for the input's length, so here it becomes the invalid 0."""
    return None if n is None else (max(operator.index(n), 0),)


class _Function(NamedTuple):
    bind: Callable[..., _Arguments]
    family: str  # "dft", "dct" or "dst"
    inverse: bool
    real: bool = False
    conjugate: bool = False


_Signatures = dict[str, Callable[..., _Arguments]]
_DFT_SIGNATURES: _Signatures = {"": _dft, "2": _dft2, "n": _dftn}
_DCT_SIGNATURES: _Signatures = {"": _dct, "n": _dctn}
_FUNCTIONS = {
    name + suffix: _Function(bind, "dft", inverse, real, conjugate)
    for name, inverse, real, conjugate in [
        ("fft", False, False, False),
        ("ifft", True, False, False),
        ("rfft", False, True, False),
        ("irfft", True, True, False),
        ("hfft", True, True, True),
        ("ihfft", False, True, True),
    ]
    for suffix, bind in _DFT_SIGNATURES.items()
} | {
    prefix + family + suffix: _Function(bind, family, prefix == "i")
    for prefix in ("", "i")
    for family in ("dct", "dst")
    for suffix, bind in _DCT_SIGNATURES.items()
}


# ---- Reading a call ----


def _integers(given: Any) -> tuple[int, ...] | None:
    if given is None:
        return None
    # An iterator would be used up before SciPy, which may yet get the call, could read it.
    several = isinstance(given, tuple | list | range) or np.ndim(given) > 0
    return tuple(map(operator.index, given if several else [given]))


@functools.lru_cache(maxsize=4096)
def _transform_of(
    function: _Function,
    shape: tuple[int, ...],
    given: str,
    s: tuple[int, ...] | None,
    axes: tuple[int, ...] | None,
    norm: Any,
    number: int,
    threads: int,
) -> Transform | None:
    """The transform of an input of this shape and type, or None if SciPy is to get the call.

    `number` is the type of a cosine or sine transform.
    """
    _, family, inverse, real, conjugate = function
    dimensions = len(shape)
    if axes is None:
        axes = tuple(range(-(dimensions if s is None else len(s)), 0))
    if not axes or not all(-dimensions <= axis < dimensions for axis in axes):
        return None
    axes = tuple(axis % dimensions for axis in axes)
    lengths = [shape[axis] for axis in axes]
    if s is not None:
        lengths = [own if n == -1 else n for own, n in zip(lengths, s, strict=True)]
    elif real and inverse:
        lengths[-1] = 2 * (lengths[-1] - 1)
    kind: Any = family if family == "dft" else f"{family}{number}"
    if (
        len(set(axes)) < len(axes)
        or kind not in KINDS
        or min(lengths) < (2 if kind == "dct1" else 1)
        or given not in ("?bhilqBHILQefd" if real and not inverse else "?bhilqBHILQefdFD")
    ):
        return None
    step = 1 if inverse else -1
    power = power_of(norm, inverse != conjugate)
    transform = Transform(
        axes[::step], tuple(lengths[::step]), power, inverse, real, conjugate, kind
    )
    lead = threads if math.prod(shape) == max(shape) else 1  # SciPy has one thread for each line
    return transform if takes(transform, shape, given, lead) else None


def _threads(workers: Any) -> int:
    """A negative count of workers counts back from the number of processors."""
    count: int = _scipy().get_workers() if workers is None else operator.index(workers)
    if count < 0:
        count += 1 + _PROCESSORS
    if count < 1:
        raise ValueError("SciPy refuses this count of workers")
    return 1 if count == 1 else min(count, int(library.bigfft_python_most_threads()))


# ---- Orthogonal cosine and sine transforms ----


@functools.cache
def _end_of_sine() -> int:
    """The end that the sine types 2 and 3 weight: the last, but the first in early SciPy."""
    with _scipy().set_backend("scipy", only=True):
        plain, weighted = (_scipy().dst([1, 0], orthogonalize=each) for each in (False, True))
    return -1 if plain[0] == weighted[0] else 0


def _weighted_ends(transform: Transform) -> tuple[list[int], list[int]]:
    """The indices at which `orthogonalize` weights the input, and those of the output."""
    kind = transform.kind
    if kind == "dct1":
        return [0, -1], [0, -1]
    if kind[-1] not in "23":
        return [], []
    ends = [0 if kind.startswith("dct") else _end_of_sine()]
    return ([], ends) if (kind[-1] == "2") != transform.inverse else (ends, [])


def _weight(x: Array, axes: Iterable[int], indices: list[int], factor: float) -> None:
    for axis in axes:
        for index in indices:
            x[(slice(None),) * axis + (index,)] *= factor


def _compute_orthogonal(x: Array, transform: Transform, threads: int, overwrite: bool) -> Array:
    of_input, of_output = _weighted_ends(transform)
    if of_input:
        shape, dtype = tuple(transform.time_shape(x.shape)), transform.types(x.dtype.char)[0]
        if not (overwrite and x.flags.writeable and is_ready(x, shape, dtype)):
            x, overwrite = fit(x, shape, dtype), True
        _weight(x, transform.axes, of_input, math.sqrt(2))
    y = compute(x, transform, threads, None, overwrite, row_major=True)
    _weight(y, transform.axes, of_output, math.sqrt(0.5))
    return y


# ---- Dispatching ----


@functools.cache
def _scipy() -> Any:
    """SciPy is imported only once it calls the backend, since the package does not depend on it."""
    return importlib.import_module("scipy.fft")


@functools.cache
def _scipys_dispatch() -> Callable[..., Any]:
    """SciPy's own backend is called directly, which also works when bigfft is the only one.

    That takes a private name. Without it, SciPy is asked to try its next backend.
    """
    own = getattr(getattr(_scipy(), "_backend", None), "_ScipyBackend", None)
    function: Callable[..., Any] = own.__ua_function__ if own else lambda *call: NotImplemented
    return function


def _result(function: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Array | None:
    """The result of a call, or None if SciPy is to get it."""
    try:
        x, s, axes, norm, overwrite, workers, plan, number, orthogonal = function.bind(
            *args, **kwargs
        )
        # Other libraries' arrays, such as those on a GPU, are left to SciPy.
        if plan is not None or not isinstance(x, np.ndarray | list | tuple):
            return None
        x = np.asarray(x)
        number = 0 if function.family == "dft" else operator.index(number)
        threads = _threads(workers)
        transform = _transform_of(
            function, x.shape, x.dtype.char, _integers(s), _integers(axes), norm, number, threads
        )
        if transform is None or not x.size or transposes_slowly(transform, x):
            return None
    except (TypeError, ValueError):
        return None
    if orthogonal is None:
        orthogonal = bool(number) and norm == "ortho"
    elif x.dtype.kind == "c":
        return None  # SciPy ignores the keyword for complex data, which a later version may mend
    if orthogonal:
        return _compute_orthogonal(x, transform, threads, bool(overwrite))
    return compute(x, transform, threads, None, bool(overwrite), row_major=True)


# The calls that have gone to SciPy. Finding one here is quicker than reading its arguments again.
_passed_on: set[tuple[Any, ...]] = set()


def _result_unless_passed_on(
    method: Any, x: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Array | None:
    call: tuple[Any, ...] | None
    # scipy.signal gives its lengths and axes as lists, which a set cannot hold.
    values = [tuple(each) if type(each) is list else each for each in (*args[1:], *kwargs.values())]
    try:
        array = type(x), x.shape, x.strides, x.dtype
        call = method, array, _scipy().get_workers(), *values, *kwargs
        if call in _passed_on:
            return None
    except (AttributeError, TypeError):  # the input is a list, or another argument an array
        call = None
    function = _FUNCTIONS.get(method.__name__)
    y = _result(function, args, kwargs) if function else None
    if y is None and call:
        if len(_passed_on) >= 4096:
            _passed_on.clear()
        _passed_on.add(call)
    return y


def dispatch(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Computes the call `method(*args, **kwargs)` of a function in scipy.fft."""
    x = args[0] if args else kwargs.get("x")
    if isinstance(x, np.ndarray):
        may_take = x.size >= MIN_POINTS or len(args) > 1 or "n" in kwargs or "s" in kwargs
    else:
        may_take = MIN_POINTS == 0  # converting a list takes longer than transforming it
    if may_take and (y := _result_unless_passed_on(method, x, args, kwargs)) is not None:
        return y
    return _scipys_dispatch()(method, args, kwargs)
