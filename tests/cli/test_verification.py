"""Verification of data with a large mean or tone, and at the ends of the floating-point range."""

import numpy as np
import pytest
from conftest import BUILD, noise

N = 2**16
# Beside this mean, one bin of 2^16 weighs about as much as one of 2^24 beside a mean of 100.
LARGE = 1600
NOISE = noise(N) / np.sqrt(2)
TONE = np.exp(2j * np.pi * (1234 * np.arange(N) % N) / N)
ROW_MEANS = LARGE * (-1.0) ** np.arange(16)[:, None]
FILE = ["--input", "x.npy", "--accel", "none", "--json"]

# The input, the flags, and NumPy's function.
LARGE_BINS = {
    "mean": (noise(N).real + LARGE, ["--real"], np.fft.rfft),
    "tone": (NOISE + LARGE * TONE, ["--layout", "transposed"], np.fft.fft),
    "2-D": (NOISE.reshape(256, 256) + LARGE, [], np.fft.fft2),
    "batch": (NOISE.reshape(16, -1) + ROW_MEANS, ["--batch", 16], np.fft.fft),
    "inverse": (NOISE + LARGE, ["--inverse"], np.fft.ifft),
}


def save_single(path, x):
    np.save(path, x.astype("c8" if x.dtype.kind == "c" else "f4"))


@pytest.mark.parametrize(
    ("case", "mode"), [("mean", "full"), *((case, "bins") for case in LARGE_BINS)]
)
def test_a_lost_bin_is_caught_beside_large_ones(launch, program, tmp_path, case, mode):
    x, flags, transform = LARGE_BINS[case]
    save_single(tmp_path / "x.npy", x)
    magnitudes = np.abs(transform(x)).ravel()
    lost = np.argsort(magnitudes)[len(magnitudes) // 3]
    launcher = ["mpirun", "-n", 2] if case == "tone" else []
    damage = [f"LD_PRELOAD={BUILD}/tests/liblost_bin.so", f"LOST={lost}", "ELEMENT_BYTES=8"]
    outcome = launch(*launcher, "env", *damage, program, *FILE, *flags, "--verify", mode)
    outcome.assert_refused(1, "failed verification")


@pytest.mark.parametrize(
    ("x", "flags", "epsilons"),
    [
        (NOISE, [], 8 + 16),
        (NOISE + 1e6, [], 7 + 16 / 12),
        (NOISE + 1e8 * (np.arange(N) == 0), ["--inverse"], 7 + 16 / 12),
        (TONE, ["--algorithm", "soi"], 2 * (7 + 16 / 12)),
        (NOISE[:10007] + 1e6, [], 2 * (7 + np.log2(10007) / 12)),
        (NOISE + 1e6, ["--tolerance", 2.0**-18], 32),
    ],
    ids=["noise", "mean", "spike", "soi", "prime", "tolerance"],
)
def test_correct_results_meet_the_documented_limit(bigfft, tmp_path, x, flags, epsilons):
    save_single(tmp_path / "x.npy", x)
    record = bigfft(*FILE, *flags, "--verify", "full").record
    assert record["verified"]
    assert record["error_limit"] == pytest.approx(epsilons * 2.0**-23)


@pytest.mark.parametrize(
    ("dtype", "exponent", "flags", "ranks"),
    [
        ("f8", 1013, [], None),  # 2^1013 is 9e304
        ("f8", 1013, ["--real"], 2),
        ("f4", 117, [], None),
        ("f8", -1030, [], None),
    ],
)
def test_extreme_data_with_a_finite_spectrum_verifies(
    bigfft, tmp_path, dtype, exponent, flags, ranks
):
    x = np.ldexp(np.random.default_rng(0).uniform(-1, 1, N), exponent).astype(dtype)
    np.save(tmp_path / "x.npy", x)
    assert bigfft(*FILE, *flags, "--output", "y.npy", "--verify", "full", ranks=ranks).record[
        "verified"
    ]
    y = np.load(tmp_path / "y.npy").astype(complex)
    got = np.ldexp(y.view(float), -exponent).view(complex)
    expected = np.fft.fft(np.ldexp(x.astype(float), -exponent))[: len(y)]
    # Subnormal numbers have an absolute precision, here 2^-44 of the data's size.
    rounding = max(np.finfo(dtype).eps, np.ldexp(1.0, -1074 - exponent))
    assert np.linalg.norm(got - expected) < 4 * rounding * np.linalg.norm(expected)


@pytest.mark.parametrize("exponent", [1013, -1030])
def test_a_lost_bin_is_caught_in_extreme_data(launch, program, tmp_path, exponent):
    np.save(tmp_path / "x.npy", np.ldexp(np.random.default_rng(0).uniform(-1, 1, N), exponent))
    damage = [f"LD_PRELOAD={BUILD}/tests/liblost_bin.so", "LOST=777", "ELEMENT_BYTES=16"]
    launch("env", *damage, program, *FILE).assert_refused(1, "failed verification")
