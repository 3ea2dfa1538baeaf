"""The plans of the Python package, against NumPy."""

import gc
import sys

import bigfft as bf
import numpy as np
import pytest
from conftest import ROOT, error, noise


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: bf.Plan((2,) * 9), bf.InvalidError, "dimensions"),
        (lambda: bf.Plan((2, 2), axes=[2]), bf.InvalidError, "axis"),
        (lambda: bf.Plan((2, 2), axes=[]), bf.InvalidError, "from 1 to 2 axes"),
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


def test_a_plans_scale_multiplies_that_of_its_norm():
    x = noise(48)
    assert error(bf.Plan(48, inverse=True, scale=3)(x), 3 * np.fft.ifft(x)) <= 1e-15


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


def test_no_tiling_changes_a_bit_of_a_real_transform():
    x = np.random.default_rng(0).random(3 << 22, "f")
    with bf.Plan(len(x), x.dtype) as plan:
        first = plan(x)
        assert all(np.array_equal(plan(x), first) for _ in range(4))


def test_the_example_needs_no_mpi4py(launch):
    script = "import runpy, sys; sys.modules['mpi4py'] = None"
    script += f"; runpy.run_path({str(ROOT / 'examples/pulsar.py')!r})"
    assert launch(sys.executable, "-c", script).out == "the peak is at 29.625 Hz; ranks: 1\n"


def test_several_ranks(python_on_ranks):
    def run(script):
        outcome = python_on_ranks(3, ROOT / script)
        assert outcome.code == 0, outcome.err
        return outcome.out

    assert run("examples/pulsar.py") == "the peak is at 29.625 Hz; ranks: 3\n"
    assert run("tests/python/on_ranks.py") == "passed\n"
