"""Matrix engines, on the best OpenCL device."""

import os

import numpy as np
import pytest
from conftest import error, noise

pytestmark = pytest.mark.skipif(os.environ.get("BIGFFT_OPENCL") == "false", reason="no OpenCL")
NATIVE = pytest.mark.skipif(os.environ.get("BIGFFT_CLBLAST") == "false", reason="no CLBlast")
INT8 = ["--accel-arithmetic", "int8"]


@pytest.fixture
def on_device(bigfft, tmp_path):
    def transform(x, *flags, ranks=None):
        np.save(tmp_path / "x.npy", x)
        flags = "--input", "x.npy", "--output", "y.npy", "--accel-share", 1, "--json", *flags
        record = bigfft(*flags, ranks=ranks).record
        assert (record["accel_share"], record["device_failures"]) == (1, 0)
        return np.load(tmp_path / "y.npy"), record

    return transform


@pytest.mark.parametrize(
    ("flags", "least", "most", "scale"),
    [
        pytest.param("--accel-kernel mm-dft", 0, 3e-15, 1e-30, marks=NATIVE),
        pytest.param("--accel-kernel mv-fft", 0, 3e-15, 1e30, marks=NATIVE),
        ("--accel-arithmetic int8", 0, 1e-15, 1e-300),
        ("--accel-arithmetic int8 --accel-kernel mv-fft --tolerance 1e-4", 1e-8, 1e-4, 1e30),
        ("--accel-arithmetic bf16 --tolerance 1e-2", 1e-3, 1e-2, 1e300),
    ],
)
def test_every_arithmetic_keeps_its_tolerance_at_any_scale(on_device, flags, least, most, scale):
    x = noise(2**14) * scale
    y, record = on_device(x, *flags.split())
    true_error = error(y, np.fft.fft(x))
    assert least < true_error < most
    assert true_error / 3 < record["rel_error"] < true_error * 3


@pytest.mark.parametrize(
    ("shape", "flags", "ranks", "expected"),
    [
        (2**13, "--no-shared-memory --in-place", 3, np.fft.fft),
        (2**12, "--layout cyclic --inverse", 2, np.fft.ifft),
        (6006, "--real", 2, np.fft.rfft),
        (2**13, "--algorithm soi --tolerance 1e-13", 2, np.fft.fft),
        ((45, 70), "--layout transposed", 3, np.fft.fft2),
        ((3, 10000), "--real --batch 3", None, np.fft.rfft),
        ((40, 512), "--batch 40 --accel-kernel mv-fft", 2, np.fft.fft),
        (2**13, "--accel-length 64", 2, np.fft.fft),
    ],
)
def test_every_plan_can_be_on_the_engine(on_device, shape, flags, ranks, expected):
    x = noise(shape).real if "--real" in flags else noise(shape)
    y, record = on_device(x, *INT8, *flags.split(), ranks=ranks)
    assert error(y, expected(x)) < record["error_limit"]
    assert record["accel_arithmetic"] == "int8"


def test_all_passes_are_offered_and_may_be_shared(bigfft):
    flags = "--size", 2**21, *INT8, "--accel-kernel", "mv-fft", "--tolerance", 1e-3, "--repeat", 1
    record = bigfft(*flags, "--accel-share", 0.25, "--json", "--verbose").record
    assert record["plan"].count("offered") == record["plan"].count("pass ") == 2
    assert record["accel_share"] == pytest.approx(0.25, abs=0.02)
    assert (record["accel_kernel"], record["accel_slices"]) == ("mv-fft", 2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--accel-arithmetic bf16", "it can meet 0.01"),
        ("--accel-arithmetic int8 --tolerance 1e-16", "it can meet 9.1e-16"),
        ("--accel-arithmetic int8 --accel-kernel stockham", "for matrix products"),
        ("--accel-arithmetic int8 --accel-length ca", "use mv-fft"),
    ],
)
def test_precision_is_never_lowered_silently(bigfft, flags, cause):
    bigfft("--log2n", 16, *flags.split(), ranks=2).assert_refused(2, cause)
