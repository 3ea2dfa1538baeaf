"""The backend of scipy.fft, against SciPy's own."""

import itertools
import tracemalloc

import bigfft
import numpy as np
import pytest
import scipy.fft
import scipy.signal
from bigfft import _plan_cache, _routing, _transform
from conftest import error, noise

DFTS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
COSINES_AND_SINES = ["dct", "idct", "dst", "idst"]
NORMS = [None, "ortho", "forward"]


@pytest.fixture
def threads(monkeypatch):
    """The thread count of each transform that the library has computed."""
    counts = []

    def execute(problem, count, x, y):
        counts.append(count)
        _plan_cache.execute(problem, count, x, y)

    monkeypatch.setattr(_transform, "execute", execute)
    return counts


@pytest.fixture
def check(threads):
    def compare(name, x, *args, taken=True, **keywords):
        function, before, done = getattr(scipy.fft, name), x.copy(), len(threads)
        expected = function(x.copy(), *args, **keywords)
        with scipy.fft.set_backend(bigfft, only=True):
            got = function(x, *args, **keywords)
        assert (len(threads) > done) == taken
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
        assert got.flags.c_contiguous == expected.flags.c_contiguous
        assert error(got, expected) <= (1e-6 if got.dtype.char in "fF" else 2e-15)
        assert keywords.get("overwrite_x") or np.array_equal(x, before)
        return got

    return compare


def data_for(name, shape):
    return noise(shape).real.copy() if name.startswith(("r", "ih")) else noise(shape).copy()


@pytest.mark.parametrize("name", DFTS)
def test_dfts(check, name):
    x = data_for(name, (5, 6, 14))
    for norm in NORMS:
        check(name, x, norm=norm)
        check(name, x, 9, 0, norm)
        check(name + "2", x, s=(-1, 5), norm=norm)
        check(name + "n", x, norm=norm)
        check(name + "n", x, [7, 4], np.array([2, 0]), norm)
    check(name + "n", x, s=8)
    check(name + "n", data_for(name, (20, 30, 14)).T)


@pytest.mark.parametrize("name", COSINES_AND_SINES)
@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_cosines_and_sines(check, name, number):
    x = noise((5, 6, 14))
    for norm, orthogonalize in itertools.product(NORMS, [None, False, True]):
        keywords = {"norm": norm, "orthogonalize": orthogonalize}
        check(name, x.real, number, **keywords)
        check(name + "n", x.real, type=number, s=(7, 4), axes=(2, 0), **keywords)
        check(name + "n", x.real.copy(), number, overwrite_x=True, **keywords)
    check(name, x, number, 9, 1, "ortho")


@pytest.mark.parametrize("dtype", ["?", ">i2", "f2", "f4", ">f8", "c8"])
@pytest.mark.parametrize("name", ["fft", "irfft", "hfft", "dct"])
def test_types(check, name, dtype):
    check(name, (np.abs(noise(60)) * 9).astype(dtype)[::-2])


@pytest.mark.parametrize("name", ["fft", "ifftn", "dct", "idstn"])
def test_overwriting_works_in_place(check, name):
    x = noise((12, 10)).copy()
    assert np.shares_memory(x, check(name, x, overwrite_x=True))
    x.flags.writeable = False
    assert not np.shares_memory(x, check(name, x, norm="ortho", overwrite_x=True))


@pytest.mark.parametrize("name", ["fftn", "rfftn", "irfftn", "hfftn", "dctn"])
@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_other_orders_in_memory(check, name, order):
    x = data_for(name, (14, 17, 20)).transpose(order)
    for axes in None, (1,), (2, 0), (0,):
        check(name, x, axes=axes)
    check(name, x[::-1], s=(9, 24), axes=(0, 1), norm="ortho")
    check(name, x.real.astype("f"), axes=(1, 2))


def test_an_array_in_fortran_order_is_not_copied(threads):
    x = noise((200, 300)).copy("F")
    with scipy.fft.set_backend(bigfft):
        tracemalloc.start()
        y = scipy.fft.fftn(x)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert threads
    assert y.nbytes <= peak < 1.5 * y.nbytes


def test_scipy_keeps_a_narrow_array_in_fortran_order(check, monkeypatch):
    monkeypatch.setattr(_routing, "MIN_POINTS", 1)
    check("fftn", noise((700, 3)).copy("F"), taken=False)
    check("fftn", noise((700, 3)).copy("C"))
    check("fftn", noise((140, 128)).copy("F"))
    check("fft", noise((140, 128)).copy("F"), axis=0, taken=False)


def test_workers_are_threads(check, threads):
    x, most = noise(64), bigfft.library.bigfft_python_most_threads()
    for workers in None, 2, -1, 1000:
        check("fft", x, workers=workers)
    with scipy.fft.set_workers(2):
        check("fft", x)
    assert threads == [1, min(2, most), most, most, min(2, most)]


def test_scipy_gets_what_bigfft_lacks(check):
    for _ in range(2):  # the second time, the backend remembers the call
        check("fft", noise(8).astype("G"), taken=False)
        check("fft", noise(8))
    check("fftn", noise(8).copy(), axes=(), taken=False)
    check("fftn", noise((2, 3)), axes={0}, taken=False)
    check("fht", noise(8).real, 0.1, 0.5)  # it calls rfft and irfft


def test_a_call_that_scipy_got_is_not_mistaken_for_another(check):
    x = noise((4, 6)).copy()
    for _ in range(2):
        check("fftn", x, axes=[], taken=False)
        check("fftn", x, axes=[1])
        check("dct", x, orthogonalize=True, taken=False)
        check("dct", x.copy(), overwrite_x=True)


def test_scipy_signal_convolves_by_the_backend(threads):
    image, kernel = noise((20, 30)).real, noise((3, 4)).real
    with scipy.fft.set_backend(bigfft):
        got = scipy.signal.fftconvolve(image, kernel)
    assert len(threads) == 3
    assert error(got, scipy.signal.convolve2d(image, kernel)) <= 2e-15


@pytest.mark.parametrize(
    ("name", "x", "keywords"),
    [
        ("fft", [], {}),
        ("fft", [1, 2], {"n": -1}),
        ("fft", [1, 2], {"axis": 1}),
        ("fft", [1, 2], {"norm": "unit"}),
        ("fft", [1, 2], {"workers": 0}),
        ("fft", [1, 2], {"workers": -(10**6)}),
        ("fft", [1, 2], {"plan": object()}),
        ("fft", [1, 2], {"size": 2}),
        ("rfft", [1j], {}),
        ("fftn", [[1, 2]], {"axes": (0, 0)}),
        ("fftn", [[1, 2]], {"s": (1, 2, 3)}),
        ("fftn", [[1, 2]], {"s": (1, 2), "axes": (0,)}),
        ("dct", [1, 2], {"type": 5}),
        ("dct", [1], {"type": 1}),
    ],
)
def test_errors_are_scipys(name, x, keywords):
    with pytest.raises(Exception) as expected:  # noqa: PT011
        getattr(scipy.fft, name)(x, **keywords)
    with scipy.fft.set_backend(bigfft, only=True), pytest.raises(expected.type) as got:
        getattr(scipy.fft, name)(x, **keywords)
    assert (got.type, str(got.value)) == (expected.type, str(expected.value))
