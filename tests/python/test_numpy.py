"""The package's functions of numpy.fft, against NumPy's.

Every test runs with bigfft taking all sizes, and again with NumPy taking them.
"""

import pickle
import tracemalloc

import bigfft as bf
import numpy as np
import pytest
from bigfft import _numpy_call, _routing
from conftest import error, noise


@pytest.fixture(autouse=True, params=[0, 1 << 40])
def _min_points(request, monkeypatch):
    for module in _numpy_call, _routing:
        monkeypatch.setattr(module, "MIN_POINTS", request.param)
    _routing.takes.cache_clear()


ONE = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
TWO = ["fft2", "ifft2", "rfft2", "irfft2"]
MANY = ["fftn", "ifftn", "rfftn", "irfftn"]
SHAPES = [(4, 6, 10), (17, 1, 5), (1, 3, 19, 1), (2, 5, 1, 7, 3), (3, 2, 1, 2, 5, 2, 2, 3)]


def data_for(name, shape):
    x = noise(shape)
    return x.real if name.startswith(("r", "ih")) else x


def check(name, x, **keywords):
    before = x.copy()
    got = getattr(bf, name)(x, **keywords)
    expected = getattr(np.fft, name)(x.astype(np.result_type(x.dtype, float)), **keywords)
    single = x.dtype.char in "efF"
    kind = expected.dtype.char.replace("d", "f").replace("D", "F") if single else expected.dtype
    assert (got.shape, got.dtype) == (expected.shape, np.dtype(kind))
    assert error(got, expected) <= (1e-6 if single else 2e-15)
    assert np.array_equal(x, before)


@pytest.mark.parametrize("name", ONE)
def test_lengths_axes_and_norms(name):
    x = data_for(name, (5, 6, 35))
    for keywords in [{}, {"axis": 0}, {"axis": -2, "n": 9}, {"n": 20}, {"n": 1}]:
        for norm in None, "ortho", "forward":
            check(name, x, norm=norm, **keywords)


@pytest.mark.parametrize("name", TWO)
def test_two_dimensions(name):
    x = data_for(name, (3, 14, 15))
    for keywords in [{}, {"axes": (2, 0)}, {"s": (5, 21), "axes": (1, 2), "norm": "ortho"}]:
        check(name, x, **keywords)


@pytest.mark.parametrize("name", TWO)
def test_a_length_of_minus_one_is_the_inputs_own(name):
    """That is NumPy 2's rule. NumPy 1 refuses -1, so it is given the lengths in full."""
    x = data_for(name, (6, 3, 8))
    for axes, s, meant in [
        ((0, 2), (-1, -1), (6, 8)),
        ((2, 0), (5, -1), (5, 6)),
        ((1, -1), (-1, 11), (3, 11)),
    ]:
        got, expected = getattr(bf, name)(x, s, axes), getattr(np.fft, name)(x, meant, axes)
        assert got.shape == expected.shape
        assert error(got, expected) <= 2e-15


@pytest.mark.parametrize("name", MANY)
@pytest.mark.parametrize("shape", SHAPES)
def test_many_dimensions(name, shape):
    x = data_for(name, shape)
    if name == "irfftn" and shape[-1] == 1:
        x = data_for(name, (*shape[:-1], 2))
    check(name, x)
    for axes in (0, -1), (-2, 0), (1,), range(0, x.ndim, 2):
        s = [x.shape[axis] for axis in axes]
        check(name, x, s=s, axes=axes, norm="ortho")
        check(name, np.asfortranarray(x), s=[s[0] + 1, *s[1:]], axes=axes, norm="forward")


@pytest.mark.parametrize("name", MANY)
def test_more_dimensions_than_a_plan_has(name):
    x = data_for(name, (2, 3, 2, 1, 2, 2, 3, 2, 2, 2, 3))
    check(name, x)
    check(name, x, axes=range(0, 11, 2), norm="ortho")
    check(name, x.astype("F" if x.dtype.kind == "c" else "f"), axes=(9, 4))


def test_lengths_without_axes_are_those_of_the_last_axes():
    x = noise((3, 4, 5))
    with pytest.warns(DeprecationWarning, match="axes"):
        assert error(bf.fftn(x, (6, -1)), np.fft.fftn(x, (6, 5), (1, 2))) <= 2e-15
    assert np.array_equal(bf.fftn(x, axes=()), x)


@pytest.mark.parametrize("_min_points", [0], indirect=True)
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
@pytest.mark.parametrize("name", ["fftn", "rfftn"])
def test_a_contiguous_array_is_not_copied_for_any_axes(name, order):
    x = data_for(name, (32, 40, 48)).copy().transpose(order)
    for axes in (0,), (1,), (0, 2), None:
        tracemalloc.start()
        y = getattr(bf, name)(x, axes=axes)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert y.nbytes <= peak < 1.5 * y.nbytes
        assert y.transpose(np.argsort(order)).flags.c_contiguous


@pytest.mark.parametrize("name", ["rfft", "irfft"])
def test_a_long_real_axis_that_is_not_the_last(name):
    check(name, data_for(name, (9001, 3)).copy(), n=9000, axis=0)


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f2", "f4", ">f8", "c8", ">c16"])
def test_types_and_strides(dtype):
    x = (np.abs(noise(600)) * 9).astype(dtype)[::-2]
    x.flags.writeable = False
    check("fft", x)
    check("irfft", x)


def test_lists_and_empty_batches():
    assert bf.fft([1, 2]).tolist() == [3, -1]
    assert bf.rfft(np.ones((0, 8))).shape == (0, 5)


def test_long_doubles_stay_long():
    x = noise(12).astype("G")
    assert (bf.fft(x).dtype, bf.irfft(x).dtype, bf.rfft(x.real).dtype) == ("G", "g", "G")
    assert error(bf.fft(x), np.fft.fft(x.astype("D"))) <= 1e-15


def test_a_repeated_axis_is_transformed_again_in_numpys_order():
    x, f = noise((5, 6)), np.fft
    for got, expected in [
        (bf.fft2(x, axes=(0, 0)), f.fft(f.fft(x, axis=0), axis=0)),
        (bf.ifftn(x, (4, 7, 3), (1, 0, 1)), f.ifft(f.ifft(f.ifft(x, 3), 7, 0), 4)),
        (bf.rfftn(x.real, (3, 9, 8), (0, 0, 1)), f.fft(f.fft(f.rfft(x.real, 8), 9, 0), 3, 0)),
        (bf.rfftn(x.real, axes=(1, 1)), f.fft(f.rfft(x.real), 6)),
        (bf.irfftn(x, (3, 9, 8), (0, 0, 1)), f.irfft(f.ifft(f.ifft(x, 3, 0), 9, 0), 8)),
    ]:
        assert got.shape == expected.shape
        assert error(got, expected) <= 2e-15


def test_a_2d_function_takes_any_axes():
    x = noise((3, 4, 5))
    check("fft2", x, axes=None)
    check("irfft2", x, axes=(1,))


def test_none_in_s_is_the_default_length():
    x = noise((4, 5))
    with pytest.warns(DeprecationWarning, match="None") as caught:
        assert error(bf.irfft2(x, (None, None)), np.fft.irfft2(x)) <= 2e-15
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ONE + MANY)
@pytest.mark.parametrize("shape", [(6, 10), (70, 90)])
def test_the_result_goes_to_out(name, shape):
    function, x = getattr(bf, name), data_for(name, shape).copy()
    expected = getattr(np.fft, name)(x)
    wide = np.zeros((len(expected), 2 * expected.shape[1]), expected.dtype)
    for out in np.zeros_like(expected), np.zeros_like(expected, "G", "F"), wide[::-1, ::2]:
        assert function(x, out=out) is out
        assert error(out, expected) <= 2e-15
    assert not wide[:, 1::2].any()


@pytest.mark.parametrize("length", [6, 80])
@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[:], np.transpose, np.flipud])
def test_out_may_overlap_the_input(view, length):
    for order in "CF":
        x = noise((length, length)).copy(order)
        expected = np.fft.fft(x, axis=0)
        assert error(bf.fft(x, axis=0, out=view(x)), expected) <= 2e-15


@pytest.mark.parametrize("shape", [(6, 10), (70, 90)])
def test_the_result_has_the_inputs_order(shape):
    for axis in 0, 1:
        assert bf.fft(noise(shape).copy("C"), axis=axis).flags.c_contiguous
        assert bf.fft(noise(shape).copy("F"), axis=axis).flags.f_contiguous


def test_out_may_be_wider_where_the_result_has_one_row():
    x, out = noise((1, 6)), np.zeros((3, 6), "F")
    assert bf.fft(x, out=out) is out
    assert error(out, np.fft.fft(x).repeat(3, 0)) <= 1e-6
    with pytest.raises(bf.InvalidError, match="wrong shape"):
        bf.fft(x, axis=0, out=out)


def test_an_axis_error_has_numpys_fields_and_can_leave_a_worker():
    with pytest.raises(bf.InvalidError) as caught:
        bf.fft([1, 2], axis=3)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.axis, copy.ndim) == (3, 1)
    assert str(copy) == "axis 3 is out of bounds for array of dimension 1"


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_a_nan_or_a_large_row_does_not_spoil_the_other_rows(name):
    x = data_for(name, (20, 33)).copy()
    x[2, 1], x[9] = np.nan, 1e12 * x[9]
    expected = np.delete(getattr(np.fft, name)(x), [2, 9], 0)
    for y in getattr(bf, name)(x), getattr(bf, name)(x.T.copy(), axis=0).T:
        assert error(np.delete(y, [2, 9], 0), expected) <= 2e-15


def test_the_helpers():
    assert bf.fftfreq(4, 0.5, device="cpu").tolist() == [0, 0.5, -1, -0.5]
    assert bf.rfftfreq(4).tolist() == [0, 0.25, 0.5]
    assert bf.ifftshift(bf.fftshift([0, 1, -1])).tolist() == [0, 1, -1]
    assert {name for name in np.fft.__all__ if "fft" in name} <= set(bf.__all__)


@pytest.mark.parametrize(
    ("call", "kinds", "cause"),
    [
        (lambda: bf.fft([]), [bf.InvalidError], "Invalid number of FFT data points"),
        (lambda: bf.fft([1], -1), [bf.InvalidError], "at least one point"),
        (lambda: bf.irfft([1]), [bf.InvalidError], "at least one point"),
        (lambda: bf.fft([1], 2.0), [TypeError], "integer"),
        (lambda: bf.fft([1], norm="unit"), [bf.InvalidError], "'unit'"),
        (lambda: bf.fft([1], axis=1), [ValueError, IndexError], "out of bounds"),
        (lambda: bf.fft(1), [ValueError, IndexError], "out of bounds"),
        (lambda: bf.fft2([1, 2]), [ValueError, IndexError], "out of bounds"),
        (lambda: bf.rfft([1j]), [TypeError], "complex"),
        (lambda: bf.ihfft([1j]), [TypeError], "complex"),
        (lambda: bf.fft(["a"]), [TypeError], "cannot transform"),
        (lambda: bf.fft(np.ones(2, object)), [TypeError], "cannot transform"),
        (lambda: bf.fftn([[1, 2]], s=(2,), axes=(0, 1)), [bf.InvalidError], "2 axes"),
        (lambda: bf.rfftn([1, 2], axes=()), [bf.InvalidError, IndexError], "at least one axis"),
        (lambda: bf.fft([1], out=[0j]), [TypeError], "ArrayType"),
        (lambda: bf.fft([1], out=np.ones(2, "D")), [bf.InvalidError], "wrong shape"),
        (lambda: bf.fft([1], out=np.ones(1)), [TypeError], "Cannot cast"),
        (lambda: bf.fft([1], out=np.broadcast_to(0j, 1)), [bf.InvalidError], "read-only"),
        (lambda: bf.fftfreq(4, device="gpu"), [bf.InvalidError], "'gpu'"),
    ],
)
def test_errors_are_exceptions(call, kinds, cause):
    for kind in kinds:
        with pytest.raises(kind, match=cause):
            call()
