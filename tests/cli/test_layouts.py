"""The layouts, with generated data and with files, and the convolution example."""

import os

import numpy as np
import pytest
from conftest import BUILD


@pytest.mark.parametrize(
    ("layout", "ranks", "exchanges"),
    [("cyclic", 4, 1), ("cyclic", 3, 3), ("transposed", 3, 2), ("transposed", 1, 0)],
)
def test_files_stay_in_natural_order(bigfft, tmp_path, layout, ranks, exchanges):
    x = np.random.default_rng(0).standard_normal(2**21).view(complex)
    np.save(tmp_path / "x.npy", x)
    flags = ["--input", "x.npy", "--output", "y.npy", "--layout", layout, "--no-shared-memory"]
    flags += ["--verify", "full", "--json"]
    for more, expected in ([], np.fft.fft(x)), (["--inverse", "--in-place"], np.fft.ifft(x)):
        record = bigfft(*flags, *more, ranks=ranks).record
        assert (record["layout"], record["exchanges"]) == (layout, exchanges)
        assert 0 < record["errors"]["round_trip"] < 1e-15
        error = np.linalg.norm(np.load(tmp_path / "y.npy") - expected)
        assert error <= 1e-15 * np.linalg.norm(expected)


def test_generated_data_is_the_same_in_every_layout(bigfft, tmp_path):
    results = []
    for layout in "block", "cyclic", "transposed":
        flags = ["--log2n", 15, "--inverse", "--layout", layout, "--output", "y.npy", "--json"]
        assert bigfft(*flags, ranks=2).record["verified"]
        results.append(np.load(tmp_path / "y.npy"))
    assert np.abs(np.diff(results, axis=0)).max() < 1e-15


@pytest.mark.parametrize("layout", ["cyclic", "transposed"])
def test_damage_is_found_and_a_nan_named(bigfft, tmp_path, layout):
    flags = ["--layout", layout, "--verify", "bins"]
    damaged = bigfft("--log2n", 16, *flags, ranks=2, fault="swap")
    damaged.assert_refused(1, "failed verification")
    np.save(tmp_path / "x.npy", np.where(np.arange(64) == 37, np.nan, 1))
    bigfft("--input", "x.npy", "--inverse", *flags, ranks=2).assert_refused(2, "element 37")


def test_baselines_keep_the_block_layout(bigfft):
    flags = ["--log2n", 8, "--layout", "cyclic", "--json"]
    records = bigfft(*flags, "--compare=sixstep", ranks=2).records
    assert [(r["layout"], r["verified"]) for r in records] == [("cyclic", True), ("block", True)]
    bigfft(*flags, "--algorithm", "sixstep").assert_refused(2, "its own block layout")


@pytest.mark.parametrize("ranks", [2, 3])
def test_the_convolution_goes_forward_on_the_cpu_and_back_on_a_device(launch, ranks):
    has_device = os.environ.get("BIGFFT_OPENCL", "true") == "true"
    outcome = launch("mpirun", "-n", ranks, BUILD / "convolve", 17, "opencl")
    error, on_devices = (float(line.split()[-1]) for line in outcome.out.splitlines())
    assert error < 2e-15
    # The device gets half of each of the three passes, of 64, 32 and 64 points.
    assert on_devices == ((2048 + 4096 + 2048) / 2 if has_device else 0)


def test_one_exchange_beside_three(bigfft):
    flags = "--log2n", 22, "--no-shared-memory", "--repeat", 1, "--json", "--compare=soi,pipeline"
    exact, soi = bigfft(*flags, ranks=2).records
    assert (exact["algorithm"], exact["exchanges"]) == ("pipeline", 3)
    assert (soi["algorithm"], soi["exchanges"], soi["verified"]) == ("soi", 1, True)
    assert soi["sent_bytes_per_rank"] <= 0.45 * exact["sent_bytes_per_rank"]


def test_a_looser_tolerance_is_spent_and_the_error_reported(bigfft):
    record = bigfft("--log2n", 16, "--algorithm", "soi", "--tolerance", 1e-6, "--json").record
    assert record["oversampling"] == 1.125
    assert 1e-9 < record["rel_error"] < 1e-6
    bigfft("--size", 1001, "--algorithm", "soi", ranks=2).assert_refused(2, "soi needs a length")
