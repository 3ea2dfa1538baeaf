"""The Python package, against NumPy."""

import gc
import sys
import threading
import tracemalloc
from importlib.util import find_spec

import bigfft as bf
import numpy as np
import pytest
from conftest import ROOT, error, noise

ONE = ["fft", "ifft", "rfft", "irfft"]
TWO = ["fft2", "ifft2", "rfft2", "irfft2"]
MANY = ["fftn", "ifftn", "rfftn", "irfftn"]
SHAPES = [(4, 6, 10), (17, 1, 5), (1, 3, 19, 1), (2, 5, 1, 7, 3), (3, 2, 1, 2, 5, 2, 2, 3)]


def data_for(name, shape):
    x = noise(shape)
    return x.real if name.startswith("r") else x


def check(name, x, **keywords):
    before = x.copy()
    got = getattr(bf, name)(x, **keywords)
    expected = getattr(np.fft, name)(x.astype(np.result_type(x, float)), **keywords)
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
    assert error(bf.fftn(x, (6, -1)), np.fft.fftn(x, (6, 5), (1, 2))) <= 2e-15
    assert np.array_equal(bf.fftn(x, axes=()), x)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_contiguous_array_is_not_copied_for_any_axes(order):
    x = noise((32, 40, 48)).transpose(order)
    for axes in (0,), (1,), (0, 2), None:
        tracemalloc.start()
        y = bf.fftn(x, axes=axes)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert y.nbytes <= peak < 1.5 * y.nbytes
        assert y.strides == x.strides


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f2", "f4", ">f8", "c8", ">c16"])
def test_types_and_strides(dtype):
    x = (np.abs(noise(600)) * 9).astype(dtype)[::-2]
    x.flags.writeable = False
    check("fft", x)
    check("irfft", x)


def test_lists_and_empty_batches():
    assert bf.fft([1, 2]).tolist() == [3, -1]
    assert bf.rfft(np.ones((0, 8))).shape == (0, 5)


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: bf.fft([]), ValueError, "at least one point"),
        (lambda: bf.irfft([1]), ValueError, "at least one point"),
        (lambda: bf.fft([1], norm="unit"), ValueError, "'unit'"),
        (lambda: bf.fft2([1, 2]), ValueError, "out of bounds"),
        (lambda: bf.fft2([[1, 2]], axes=None), ValueError, "two axes"),
        (lambda: bf.fft2([[1, 2]], axes=(0, 0)), ValueError, "repeated axis"),
        (lambda: bf.rfft([1j]), TypeError, "complex"),
        (lambda: bf.fft(["a"]), TypeError, "cannot transform"),
        (lambda: bf.fftn([[1, 2]], s=(2,), axes=(0, 1)), ValueError, "2 axes"),
        (lambda: bf.rfftn([1, 2], axes=()), ValueError, "at least one axis"),
        (lambda: bf.Plan((2,) * 9), bf.InvalidError, "dimensions"),
        (lambda: bf.Plan((2, 2), axes=[2]), bf.InvalidError, "axis"),
        (lambda: bf.Plan((2, 2), axes=[]), bf.InvalidError, "from 1 to 2 axes"),
        (lambda: bf.Plan((2, 2), float, axes=[1, 0]), bf.InvalidError, "array's last"),
        (lambda: bf.Plan((4, 4), input_box=np.s_[::2, :]), bf.InvalidError, "step"),
        (lambda: bf.Plan((4, 4), input_box=np.s_[:,]), bf.InvalidError, "each axis"),
        (lambda: bf.Plan(2**64 + 8), bf.InvalidError, "from 1 to 2"),
        (lambda: bf.Plan(8, int), bf.InvalidError, "int64"),
        (lambda: bf.Plan(8, accel="tpu"), bf.InvalidError, "'tpu'"),
        (lambda: bf.Plan(2**44).arrays(), MemoryError, "256 TiB"),
        (lambda: bf.Plan(8)(np.ones(8)), bf.InvalidError, "complex128"),
        (lambda: bf.Plan(4)(noise(8)[::2]), bf.InvalidError, "contiguous"),
        (lambda: bf.Plan(4)(*[noise(4)] * 2), bf.InvalidError, "overlap"),
    ],
)
def test_errors_are_exceptions(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


def test_a_plan_works_in_the_callers_arrays():
    x, out = noise(1000).real.copy(), np.empty(501, complex)
    with bf.Plan(1000, float) as plan:
        assert plan(x, out) is out
    assert error(out, np.fft.rfft(x)) <= 1e-15
    with pytest.raises(bf.InvalidError, match="closed"):
        plan(x, out)


def test_a_plans_arrays_outlive_it():
    x = noise((6, 10)).real
    plan = bf.Plan((6, 10), float, in_place=True)
    samples, spectrum = plan.arrays()
    assert np.shares_memory(samples, spectrum)
    samples[:] = x
    plan(samples, spectrum)
    del plan, samples
    gc.collect()
    assert error(spectrum, np.fft.rfft2(x)) <= 1e-15


def test_threads_may_call_at_once():
    errors = []

    def work(n):
        x = noise(n)
        errors.extend(error(bf.fft(x), np.fft.fft(x)) for _ in range(20))

    threads = [threading.Thread(target=work, args=[n]) for n in (3000, 3000, 1009)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(errors) == 60
    assert max(errors) <= 2e-15


def test_no_tiling_changes_a_bit_of_a_real_transform():
    x = np.random.default_rng(0).random(3 << 22, "f")
    with bf.Plan(len(x), x.dtype) as plan:
        first = plan(x)
        assert all(np.array_equal(plan(x), first) for _ in range(4))


def test_the_program_may_go_on_to_fork_and_to_launch(launch, program):
    script = f"""import bigfft, multiprocessing, numpy, subprocess
def peak(n): return bigfft.rfft(numpy.ones(n))[0].real
peak(2**18)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(peak, [2**18, 2**19]).get(60) == [2**18, 2**19]
subprocess.run(["mpirun", "-n", "2", {str(program)!r}, "--log2n", "4"], check=True)
assert peak(2**18) == 2**18"""
    for isolated in "01":
        outcome = launch(sys.executable, "-c", script, OMPI_MCA_ess_singleton_isolated=isolated)
        assert outcome.code == 0, outcome.err


def test_the_example_needs_no_mpi4py(launch):
    script = "import runpy, sys; sys.modules['mpi4py'] = None"
    script += f"; runpy.run_path({str(ROOT / 'examples/pulsar.py')!r})"
    assert launch(sys.executable, "-c", script).out == "the peak is at 29.625 Hz; ranks: 1\n"


@pytest.mark.skipif(not find_spec("mpi4py"), reason="needs mpi4py")
def test_several_ranks(launch):
    vendor = launch(sys.executable, "-c", "from mpi4py import MPI; print(MPI.get_vendor()[0])").out
    if ("Open MPI" in vendor) != ("open-mpi" in launch("mpirun", "--version").out):
        pytest.skip("mpi4py was built for another MPI")

    def run(script):
        outcome = launch("mpirun", "-n", 3, sys.executable, "-m", "mpi4py", ROOT / script)
        assert outcome.code == 0, outcome.err
        return outcome.out

    assert run("examples/pulsar.py") == "the peak is at 29.625 Hz; ranks: 3\n"
    assert run("tests/python/on_ranks.py") == "passed\n"
