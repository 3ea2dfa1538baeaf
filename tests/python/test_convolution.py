"""Convolutions in Python, against scipy.signal."""

import bigfft
import numpy as np
import pytest
from conftest import error, expected_convolution, noise

MODES = "full", "same", "valid", "circular"
SHAPES = [
    ((1,), (1,)),
    ((1000,), (1000,)),
    ((131072,), (100003,)),
    ((300007,), (64,)),
    ((37,), (500,)),
    ((301, 200), (150, 77)),
    ((700, 129), (5, 4)),
    ((40, 9000), (1, 30)),
    ((6, 7), (20, 31)),
    ((33, 20, 41), (30, 7, 8)),
    ((150, 12, 11), (3, 3, 3)),
]


def operands(shape, kernel_shape, dtype):
    x, kernel = noise(shape), noise(kernel_shape)[::-1] + 0.1
    return [(a if np.dtype(dtype).kind == "c" else a.real).astype(dtype) for a in (x, kernel)]


@pytest.mark.parametrize("dtype", ["f8", "c16", "f4", "c8"])
@pytest.mark.parametrize(("shape", "kernel_shape"), SHAPES)
def test_every_mode_agrees_with_scipy(shape, kernel_shape, dtype):
    x, kernel = operands(shape, kernel_shape, dtype)
    for mode in MODES[: 3 + (kernel.size <= x.size)]:
        for correlates, function in enumerate((bigfft.convolve, bigfft.correlate)):
            y, expected = (
                function(x, kernel, mode),
                expected_convolution(x, kernel, mode, correlates),
            )
            assert (y.shape, y.dtype) == (expected.shape, dtype)
            assert error(y, expected) <= (1e-14 if dtype in ("f8", "c16") else 5e-6), mode


def test_types_and_strides_are_taken_as_in_scipy():
    y = bigfft.convolve([1, 2, 3], [True, True])
    assert (y.dtype, y.round(12).tolist()) == ("f8", [1, 3, 5, 3])
    x, kernel = noise((20, 30)).real.astype(">f4").T[::2], noise((3, 4))
    assert error(bigfft.convolve(x, kernel), expected_convolution(x, kernel, "full", False)) < 1e-14


def test_a_kernel_serves_many_inputs_until_it_is_replaced():
    with bigfft.Convolution(50000, 9, mode="same", scale=0.5) as convolution:
        assert str(convolution).startswith("Overlap-save")
        out = np.empty(convolution.output_shape)
        for kernel in np.ones(9), np.arange(9):
            convolution.set_kernel(kernel)
            for x in noise(50000).real, noise(50000).imag:
                assert convolution(x, out) is out
                assert error(out, np.convolve(x, kernel, "same") / 2) < 1e-14
    with pytest.raises(bigfft.InvalidError, match="closed"):
        convolution(out)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bigfft.convolve([1], [[1]]), "dimensions"),
        (lambda: bigfft.convolve([1], []), "kernel's shape"),
        (lambda: bigfft.convolve([1], [1], "wrap"), "mode must be"),
        (lambda: bigfft.convolve([1], [1, 2], "circular"), "no longer than"),
        (lambda: bigfft.convolve(np.ones((2, 3)), np.ones((3, 2)), "valid"), "fit within"),
        (lambda: bigfft.Convolution(2, 1)([1, 2]), "no kernel yet"),
        (lambda: bigfft.Convolution(2, 1)([1]), "shape"),
        (lambda: bigfft.Convolution(2, 1)([1, 2], np.ones(4)[::2]), "C-contiguous"),
        (lambda: bigfft.Convolution(2, 1).set_kernel([1j]), "cannot hold"),
    ],
)
def test_mistakes_are_refused(call, cause):
    with pytest.raises(bigfft.InvalidError, match=cause):
        call()


def test_a_convolution_beyond_the_memory_is_refused():
    with pytest.raises(bigfft.OutOfMemoryError, match="not enough memory"):
        bigfft.Convolution(2**40, 2**40)


ON_RANKS = """
import bigfft, numpy as np, pytest, scipy.signal
from mpi4py import MPI
x, kernel = np.sin(np.arange(600.0)).reshape(30, 20), np.arange(6.0).reshape(2, 3)
with bigfft.Convolution(x.shape, kernel.shape, comm=MPI.COMM_WORLD, threads=1) as convolution:
    convolution.set_kernel(kernel[convolution.kernel_box])
    own = x[convolution.input_box]
    with pytest.raises(bigfft.InvalidError, match="shape"):
        convolution(own[: len(own) - MPI.COMM_WORLD.rank])
    expected = scipy.signal.convolve2d(x, kernel)[convolution.output_box]
    assert np.abs(convolution(own) - expected).max() < 1e-13
"""


def test_ranks_pass_their_boxes_and_fail_together(python_on_ranks):
    outcome = python_on_ranks(3, "-c", ON_RANKS)
    assert outcome.code == 0, outcome.err
