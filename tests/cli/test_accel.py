"""The command with an OpenCL device: PoCL, or a GPU where there is one."""

import functools
import itertools
import json
import os
import subprocess

import numpy as np
import pytest
from conftest import BUILD

BUILT_WITH_OPENCL = os.environ.get("BIGFFT_OPENCL", "true") == "true"
needs_opencl = pytest.mark.skipif(not BUILT_WITH_OPENCL, reason="built without OpenCL")


@pytest.fixture(scope="module")
def listed():
    words = [BUILD / "bigfft", "devices", "--json"]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["devices"]


@pytest.fixture
def _only_pocl(listed):
    if any(not device["name"].startswith(("pthread", "cpu")) for device in listed):
        pytest.skip("needs PoCL as the only platform")


@functools.cache
def noise_and_result(log2n, inverse):
    x = np.random.default_rng(log2n).standard_normal(2 << log2n).view(complex)
    return x, np.fft.ifft(x) if inverse else np.fft.fft(x)


@pytest.fixture
def transform(bigfft, tmp_path):
    """Transforms noise from a file, and checks it against NumPy."""

    def run(log2n, *flags, **launching):
        x, expected = noise_and_result(log2n, "--inverse" in flags)
        np.save(tmp_path / "x.npy", x)
        outcome = bigfft("--input", "x.npy", "--output", "y.npy", "--json", *flags, **launching)
        assert outcome.record["verified"]
        error = np.linalg.norm(np.load(tmp_path / "y.npy") - expected) / np.linalg.norm(expected)
        assert error <= 1e-15
        return outcome

    return run


def device_warnings(outcome):
    return [line for line in outcome.warnings if "the CPU does its work" in line]


CHINA = ["--accel", "opencl", "--accel-length", "ca", "--repeat", 1, "--json"]
CASES = list(itertools.product(["faia", "static", "dynamic"], [0, 0.5, 1], [64, 4096, "ca"]))


@needs_opencl
@pytest.mark.parametrize("number", range(len(CASES)))
def test_schedules_shares_and_lengths(transform, number):
    schedule, share, length = CASES[number]
    flags = ["--accel", "opencl", "--accel-length", length, "--schedule", schedule]
    flags += ["--accel-share", share, "--in-place" if number // 4 % 2 else "--out-of-place"]
    flags += ["--inverse"] * (number % 5 == 0) + ["--no-shared-memory"] * (number // 8 % 2)
    ranks = 1 + number % 4
    # The China Accelerator needs a block of 2^18 points on each rank, and two to share.
    log2n = 16 if length != "ca" else 19 if ranks <= 2 else 20
    record = transform(log2n, *flags, ranks=ranks).record
    assert (record["schedule"], record["accel_share"]) == (schedule, share)
    assert record["device_failures"] == 0
    assert len(record["devices"]) == 1


@needs_opencl
def test_the_china_accelerator_works_from_its_length_on(bigfft):
    flags = [*CHINA, "--accel-share", 1]
    outcome = bigfft("--log2n", 18, *flags, ranks=2)
    short = outcome.record
    assert sum("it is 262144, and here at most 131072" in line for line in outcome.warnings) == 1
    assert (short["devices"], short["accel_share"], short["device_failures"]) == ([], 0, 0)
    for log2n, ranks in (18, 1), (19, 2):
        record = bigfft("--log2n", log2n, *flags, ranks=ranks).record
        assert (record["accel_share"], record["schedule"]) == (1, "static")


@needs_opencl
def test_in_single_precision_the_china_accelerator_takes_twice_the_points(bigfft):
    flags = [*CHINA, "--accel-share", 1]
    for log2n, share in (18, 0), (19, 1):
        record = bigfft("--log2n", log2n, "--precision", "single", *flags).record
        assert (record["verified"], record["accel_share"]) == (True, share)


@needs_opencl
def test_the_china_accelerator_takes_long_rows_and_long_columns(bigfft):
    flags = [*CHINA, "--accel-share", 0.5]
    for shape in "4x262144", "262144x4":
        record = bigfft("--shape", shape, *flags, ranks=2).record
        assert (record["verified"], record["accel_share"]) == (True, 0.5)


@needs_opencl
@pytest.mark.parametrize(
    ("memory", "flags", "ranks", "trips"),
    [
        ("1G", "--out-of-place", None, 1),
        ("1G", "--in-place --inverse", None, 1),
        ("8M", "--in-place", None, 2),
        ("8M", "--out-of-place --inverse --no-shared-memory", 2, 2),
    ],
)
def test_data_crosses_once_if_it_fits_and_otherwise_twice(transform, memory, flags, ranks, trips):
    flags = "--accel", "opencl", "--accel-share", 1, "--accel-memory", memory, *flags.split()
    record = transform(20, *flags, ranks=ranks).record
    assert (record["accel_share"], record["device_failures"]) == (1, 0)
    assert record["accel_bytes"] == 2 * trips * 16 * 2**20 // (ranks or 1)


@needs_opencl
@pytest.mark.parametrize("schedule", ["faia", "static", "dynamic"])
def test_the_cpu_shares_whole_passes(transform, schedule):
    record = transform(
        20, "--accel", "opencl", "--accel-share", 0.25, "--schedule", schedule
    ).record
    assert (record["accel_share"], record["device_failures"]) == (0.25, 0)


@needs_opencl
def test_planes_of_any_smooth_length_take_one_round_trip(bigfft):
    flags = "--shape", "64x39x64", "--accel", "opencl", "--accel-share", 1, "--accel-memory", "1M"
    record = bigfft(*flags, "--repeat", 1, "--json").record
    assert (record["verified"], record["accel_share"]) == (True, 1)
    assert record["accel_bytes"] == 4 * 16 * 64 * 39 * 64


@needs_opencl
def test_a_device_takes_the_smooth_part_of_a_length(bigfft):
    flags = "--size", 17 * 64, "--batch", 64, "--accel", "opencl", "--accel-share", 1, "--json"
    record = bigfft(*flags, "--repeat", 1).record
    assert record["verified"]
    assert record["accel_share"] == pytest.approx(5 / np.log2(17 * 64))


@needs_opencl
def test_naming_the_kernel_asks_for_the_fixed_interface(bigfft):
    flags = "--log2n", 17, "--accel", "opencl", "--accel-kernel", "stockham", "--repeat", 1
    assert "a device of length 4096" in bigfft(*flags, "--json", "--verbose").record["plan"]


@needs_opencl
@pytest.mark.usefixtures("_only_pocl")
def test_calibration_measures_a_gpu(bigfft):
    machine = bigfft("calibrate", "--log2n", 16, opencl_fault="poses-as-gpu").record
    assert machine["gpus_per_node"] == 1
    assert all(1e-6 < machine[key] < 1e9 for key in ("gpu_gbyte", "bus_gbyte"))
    assert "gpus_per_node" not in bigfft("calibrate", "--log2n", 16).record


@needs_opencl
@pytest.mark.usefixtures("_only_pocl")
def test_a_rank_uses_two_devices(bigfft, transform):
    two = {"POCL_DEVICES": "pthread pthread"}
    flags = ["--accel", "opencl"]
    for ranks, expected in (1, [[True, True]]), (2, [[True, False], [False, True]]):
        records = bigfft("devices", "--json", *flags, ranks=ranks, **two).records
        assert [[d["matched"] for d in r["devices"]] for r in records] == expected
    flags += ["--accel-share", 1, "--schedule", "dynamic"]
    for interface in [], ["--accel-length", 64]:
        record = transform(20, *flags, *interface, **two).record
        assert (record["accel_share"], record["device_failures"]) == (1, 0)


def matches(outcome):
    return [[device["matched"] for device in record["devices"]] for record in outcome.records]


@needs_opencl
@pytest.mark.usefixtures("_only_pocl")
@pytest.mark.parametrize("fault", ["mi300a", "intel"])
def test_devices_that_report_one_address_are_distinct(bigfft, fault):
    flags = "devices", "--json", "--accel", "opencl"
    outcome = bigfft(*flags, ranks=2, opencl_fault=fault, POCL_DEVICES="pthread " * 3 + "pthread")
    first, second = matches(outcome)
    assert sum(first) == 2
    assert second == [not matched for matched in first]


@needs_opencl
@pytest.mark.usefixtures("_only_pocl")
def test_ranks_that_see_different_intel_gpus_use_them_all(launch, program):
    first, second = (
        ["-n", 1, "env", f"LD_PRELOAD={BUILD}/tests/libopencl_faults.so", f"FIRST_BUS={bus}"]
        + [program, "devices", "--json", "--accel", "opencl"]
        for bus in (10, 20)
    )
    outcome = launch("mpirun", *first, ":", *second, FAULT="intel", POCL_DEVICES="pthread pthread")
    assert matches(outcome) == [[True, True], [True, True]]


@needs_opencl
def test_an_fpga_emulator_is_a_cpu(bigfft):
    record = bigfft("devices", "--json", opencl_fault="fpga-emulator").record
    assert {(device["type"], device["matched"]) for device in record["devices"]} == {("cpu", False)}


@needs_opencl
@pytest.mark.usefixtures("_only_pocl")
def test_a_driver_without_its_icd_file_gets_the_remedy(bigfft, tmp_path):
    (tmp_path / "libnvidia-opencl.so.1").symlink_to(BUILD / "tests/libnvidia-ml.so.1")
    path = {"LD_LIBRARY_PATH": f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    remedy = "/etc/OpenCL/vendors/nvidia.icd"
    bigfft("--log2n", 4, "--accel", "gpu", **path).assert_refused(2, remedy)
    (warning,) = bigfft("devices", OCL_ICD_VENDORS=str(tmp_path), **path).warnings
    assert remedy in warning


@needs_opencl
def test_only_some_ranks_have_a_device(launch, program):
    command = [program, "--log2n", 17, "--json", "--accel-length", 64, "--accel-share", 1]
    first, second = [*command, "--accel", "none"], [*command, "--accel", "opencl"]
    record = launch("mpirun", "-n", 1, *first, ":", "-n", 1, *second).record
    assert record["verified"]
    assert (record["accel_share"], len(record["devices"])) == (0.5, 1)


@needs_opencl
@pytest.mark.usefixtures("_only_pocl")
def test_auto_never_takes_a_cpu(bigfft):
    record = bigfft(
        "--log2n", 22, "--repeat", 1, "--verify", "bins", "--accel-share", 1, "--json"
    ).record
    assert (record["devices"], record["accel_share"], record["device_failures"]) == ([], 0, 0)
    bigfft("--log2n", 10, "--accel", "gpu").assert_refused(2, "has no GPU")
    table = bigfft("--log2n", 17, "--accel", "opencl", "--accel-length", 64).out
    assert "(a CPU)" in table


@needs_opencl
def test_a_gpu_gets_pinned_copies(transform):
    flags = ["--accel-length", 4096, "--accel-share", 0.5, "--in-place"]
    record = transform(20, *flags, ranks=1, opencl_fault="poses-as-gpu").record
    assert (record["accel_share"], record["device_failures"]) == (0.5, 0)


@needs_opencl
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no-doubles", "no double precision"),
        ("no-build", "does not build"),
        ("no-memory", "another job may hold its memory"),
        ("refuses", "while starting a call"),
        ("dies", "while running a call"),
        ("stalls", "stalled for 2 s"),
    ],
)
def test_the_cpu_does_the_work_of_a_failed_device(transform, fault, cause):
    flags = ["--accel", "opencl", "--accel-length", 4096, "--accel-share", 1, "--accel-timeout", 2]
    in_mid_run = not fault.startswith("no-")  # those faults come after 200 launches
    flags += ["--in-place", "--repeat", 16 if in_mid_run else 1]
    outcome = transform(20 if in_mid_run else 16, *flags, ranks=2, opencl_fault=fault)
    (warning,) = device_warnings(outcome)
    assert cause in warning
    assert outcome.record["device_failures"] == 2
    assert outcome.record["accel_share"] < 1
    assert (outcome.record["accel_share"] > 0) == in_mid_run


@needs_opencl
@pytest.mark.parametrize(
    ("fault", "memory", "repeat"),
    [("no-build", "1G", 1), ("dies", "1M", 12), ("stalls", "1G", 120)],
)
def test_the_cpu_does_the_whole_passes_of_a_failed_device(transform, fault, memory, repeat):
    flags = ["--accel", "opencl", "--accel-share", 1, "--accel-memory", memory, "--in-place"]
    outcome = transform(16, *flags, "--accel-timeout", 5, "--repeat", repeat, opencl_fault=fault)
    assert len(device_warnings(outcome)) == outcome.record["device_failures"] == 1
    assert outcome.record["accel_share"] < 1
    assert (outcome.record["accel_share"] > 0) == (repeat > 1)


def test_without_a_platform(bigfft, transform, tmp_path):
    (tmp_path / "vendors").mkdir()
    nothing = {"OCL_ICD_VENDORS": str(tmp_path / "vendors")}
    cause = "no OpenCL platform" if BUILT_WITH_OPENCL else "has no OpenCL"
    outcome = transform(12, "--accel", "opencl", ranks=2, **nothing)
    (warning,) = device_warnings(outcome)
    assert cause in warning
    assert (outcome.record["devices"], outcome.record["device_failures"]) == ([], 2)

    outcome = transform(22, **nothing)
    assert not device_warnings(outcome)
    assert outcome.record["device_failures"] == 0
    assert "no OpenCL devices" in bigfft("devices", **nothing).out
    for name in "gpu", "opencl:0.0":
        bigfft("--log2n", 12, "--accel", name, ranks=2, **nothing).assert_refused(2, cause)


@needs_opencl
def test_devices_are_listed_for_each_rank(bigfft, listed):
    name = listed[0]["id"]
    lines = bigfft("devices", "--accel", name, ranks=3).out.splitlines()
    assert sum(line.startswith("node ") for line in lines) == 1
    assert sum(listed[0]["name"] in line and name in line for line in lines) == 1
    assert sum(line.startswith("  rank ") and line.endswith(name) for line in lines) == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--accel", "opencl:9.9"], "no device opencl:9.9"),
        (["--accel", "cuda"], "no accelerator is named 'cuda'"),
        (["--accel-length", "1000"], "power of two"),
        (["--accel-length", "big"], "--accel-length takes ca (DFTs of 4 MiB) or"),
        (["--accel-memory", "4"], "a size from 1M on"),
        (["--accel-memory", "1K"], "a size from 1M on"),
        (["--accel-share", "1.5"], "from 0 to 1"),
        (["--accel-share", "nan"], "from 0 to 1"),
        (["--accel-timeout", "0"], "takes seconds"),
        (["--schedule", "fair"], "faia, static or dynamic"),
        (["--accel-kernel", "other"], "stockham"),
    ],
)
def test_bad_flags(bigfft, flags, cause):
    bigfft("--log2n", 4, *flags).assert_refused(2, cause)
