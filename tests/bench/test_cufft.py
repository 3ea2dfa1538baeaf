"""bench/cufft, with a mock in place of the CUDA driver and cuFFT."""

import pytest
from conftest import BUILD


@pytest.fixture
def cufft(launch, tmp_path):
    for name in "libcuda.so.1", "libcufft.so.12":
        (tmp_path / name).symlink_to(BUILD / "tests/bench/libcuda_mock.so")

    def run(*words, **variables):
        variables = {"LD_LIBRARY_PATH": str(tmp_path), "BIGFFT_CUFFT": ""} | variables
        return launch(BUILD / "bench/cufft", *words, **variables)

    return run


@pytest.mark.parametrize("log2n", [1, 14])
def test_a_transform_is_timed_with_its_copies(cufft, log2n):
    record = cufft(log2n).record
    assert (record["status"], record["verified"], record["device"]) == ("ok", True, "Mock GPU")
    assert (record["n"], record["accel_bytes"]) == (2**log2n, 32 * 2**log2n)
    assert 0 < record["device_seconds"] < record["seconds"]


def test_the_bus_is_timed_without_cufft(cufft):
    record = cufft("bus", 1, BIGFFT_CUFFT="./absent.so").record
    assert (record["status"], record["copy_bytes"]) == ("ok", 2**20)
    assert all(record[f"{way}_bytes_per_second"] > 0 for way in ("upload", "download", "duplex"))


@pytest.mark.parametrize(
    ("variables", "status", "reason"),
    [
        ({"BIGFFT_CUFFT": "./absent.so"}, "skipped", "no cuFFT: ./absent.so"),
        ({"BIGFFT_CUFFT": "libm.so.6"}, "skipped", "undefined symbol: cufftGetVersion"),
        ({"CUDA_FAULT": "no-gpu"}, "skipped", "cannot find a GPU"),
        ({"CUDA_FAULT": "full"}, "skipped", "not enough memory to allocate the GPU's array"),
        ({"CUDA_FAULT": "crash"}, "failed", "cannot transform: error 6"),
        ({"CUDA_FAULT": "wrong"}, "failed", "the result is wrong"),
    ],
)
def test_trouble_gives_a_record_with_its_reason(cufft, variables, status, reason):
    outcome = cufft(10, **variables)
    (record,) = outcome.records
    assert (record["status"], outcome.code) == (status, int(status == "failed"))
    assert reason in record["reason"]


@pytest.mark.parametrize("words", [[], [41], ["10x"], [10, 100], ["bus", 0]])
def test_bad_arguments_are_refused(cufft, words):
    outcome = cufft(*words)
    assert (outcome.code, outcome.out) == (2, "")
    assert outcome.err.startswith("Usage")
