"""Generated data: the report, the baselines, threads, and the example."""

import os
import re
import statistics
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD


def test_json_has_the_contracts_keys_and_true_values(bigfft):
    flags = ["--log2n", 18, "--json", "--repeat", 3, "--threads", 1, "--no-shared-memory"]
    record = bigfft(*flags, ranks=2).record
    expected = {
        "schema": 1,
        "status": "ok",
        "reason": None,
        "algorithm": "pipeline",
        "n": 2**18,
        "shape": [2**18],
        "precision": "double",
        "layout": "block",
        "in_place": False,
        "ranks": 2,
        "nodes": 1,
        "threads": 1,
        "verified": True,
        "exchanges": 3,
        "sent_bytes_per_rank": 3 * 2**16 * 16,
    }
    assert {key: record[key] for key in expected} == expected
    assert len(record["seconds_all"]) == 3
    assert record["seconds"] == statistics.median(record["seconds_all"])
    assert record["seconds_best"] == min(record["seconds_all"])
    assert record["tflops"] == pytest.approx(5 * 18 * 2**18 / record["seconds"] / 1e12)
    assert 1e-16 < record["rel_error"] < 1e-15 < record["error_limit"] < 1e-14
    assert 0.1 < record["hpcc_residual"] < 16
    assert record["peak_bytes_per_rank"] > 2 * 2**17 * 16
    assert record["plan_seconds"] > 0
    assert {"columns", "rows", "wait"} <= record["phases"].keys()
    assert bigfft("--version").out == f"bigfft {record['version']}\n"


def test_the_straggler_is_named_although_the_others_wait_as_long(bigfft):
    flags = ["--log2n", 12, "--json", "--repeat", 1, "--no-shared-memory"]
    record = bigfft(*flags, ranks=3, fault="slow").record
    assert (record["work_spread"]["rank"], record["slowest_node"]) == (1, os.uname().nodename)
    assert record["phase_spread"]["wait"]["rank"] != 1


def test_an_fftw_for_another_mpi_is_skipped(bigfft, launch, tmp_path):
    (tmp_path / "other.c").write_text("int MPIR_Dup_fn, ompi_mpi_comm_world;")
    hidden = (
        "MPIR_Dup_fn" if "HYDRA" in launch("mpirun", "--version").out else "ompi_mpi_comm_world"
    )
    assert launch("cc", "-shared", f"-D{hidden}=unused", "-o", "other.so", "other.c").code == 0
    flags = ["--log2n", 10, "--compare", "--plan-time", 0, "--json"]
    records = bigfft(*flags, LD_PRELOAD=str(tmp_path / "other.so")).records
    assert [record["status"] for record in records] == ["ok", "ok", "skipped"]


@pytest.mark.parametrize("log2n", [0, 1, 2, 7])
def test_the_smallest_sizes_verify_with_empty_ranks(bigfft, log2n):
    assert bigfft("--log2n", log2n, "--json", "--inverse", ranks=5).record["verified"]


@pytest.mark.parametrize(("flags", "exchanges"), [([], 0), (["--no-shared-memory"], 3)])
def test_64_oversubscribed_ranks_verify(bigfft, flags, exchanges):
    record = bigfft("--log2n", 24, "--json", "--repeat", 1, *flags, ranks=64).record
    assert (record["ranks"], record["verified"], record["exchanges"]) == (64, True, exchanges)


def test_shared_pages_are_counted_once(bigfft):
    flags = ["--json", "--repeat", 1, "--accel", "none"]  # an OpenCL driver has pages of its own
    peaks = [bigfft("--log2n", k, *flags, ranks=4).record["peak_bytes_per_rank"] for k in (4, 24)]
    assert peaks[1] - peaks[0] == pytest.approx(2 * 16 * 2**24 / 4, rel=0.5)


def test_messages_take_over_where_shared_memory_is_denied(launch):
    limited = ["sh", "-c", 'ulimit -f 16384 && exec "$@"', "sh", BUILD / "bigfft"]
    record = launch("mpirun", "-n", 2, *limited, "--log2n", 21, "--json").record
    assert (record["verified"], record["exchanges"]) == (True, 3)


def test_generated_data_is_uniform_and_the_same_on_any_rank_count(bigfft, tmp_path):
    samples = []
    for ranks in (1, 3):
        assert bigfft("--size", 2**14, "--output", "y.npy", ranks=ranks).code == 0
        samples.append(np.fft.ifft(np.load(tmp_path / "y.npy")).view(float))
    assert np.abs(samples[0] - samples[1]).max() < 1e-14
    counts, _ = np.histogram(samples[0], bins=8, range=(0, 1))
    assert counts.sum() == 2**15
    assert np.abs(counts - 2**12).max() < 300


@pytest.mark.parametrize("ranks", [1, 3])
def test_compare_runs_and_verifies_all_three(bigfft, ranks):
    outcome = bigfft("--log2n", 10, "--compare", "--plan-time", "inf", "--json", ranks=ranks)
    assert [record["algorithm"] for record in outcome.records] == ["pipeline", "sixstep", "fftw"]
    for record in outcome.records:
        if "has no FFTW-MPI" in (record["reason"] or ""):
            pytest.skip("built without FFTW-MPI")
        assert record["verified"]
        assert not record["plan_cut_short"]


def test_a_baseline_that_cannot_run_is_skipped_with_its_reason(bigfft):
    outcome = bigfft("--log2n", 1, "--compare=fftw", "--json")
    assert outcome.code == 0
    assert [record["status"] for record in outcome.records] == ["ok", "skipped"]
    assert "FFTW-MPI" in outcome.records[1]["reason"]
    bigfft("--log2n", 1, "--algorithm", "fftw").assert_refused(2, "FFTW-MPI")


def test_planning_cut_short_is_marked_and_wisdom_is_kept(bigfft, tmp_path):
    flags = ["--log2n", 16, "--compare=sixstep", "--plan-time"]
    rows = bigfft(*flags, 0.001).out.splitlines()
    assert ["planning cut short" in row for row in rows[4:6]] == [False, True]
    assert "1.00x" in rows[4]
    assert bigfft(*flags, "inf", XDG_CACHE_HOME=str(tmp_path)).code == 0
    (wisdom,) = (tmp_path / "bigfft").iterdir()
    assert "fftw_codelet" in wisdom.read_text()
    wisdom.write_text("(damaged")
    assert bigfft(*flags, "inf", XDG_CACHE_HOME=str(tmp_path)).code == 0


def test_verify_none_claims_nothing(bigfft):
    record = bigfft("--log2n", 8, "--verify", "none", "--json").record
    assert (record["status"], record["verified"], record["rel_error"]) == ("ok", False, None)


def test_verbose_shows_the_plan_and_its_phases(bigfft):
    out = bigfft("--log2n", 12, "--verbose", "--in-place", ranks=2).out
    assert "in place" in out
    assert "exchange fetch columns" in out
    assert "wait" in out


def test_threads_follow_the_mask_and_the_environment(bigfft):
    cores = len(os.sched_getaffinity(0))
    flags = ["--log2n", 8, "--json"]
    assert bigfft(*flags).record["threads"] == cores
    assert bigfft(*flags, OMP_PROC_BIND="true").record["threads"] == cores
    crowded = bigfft(*flags, OMP_NUM_THREADS=str(cores + 1))
    assert crowded.record["threads"] == cores + 1
    assert len(crowded.warnings) == 1
    assert "threads share cores" in crowded.warnings[0]


def test_a_binding_that_leaves_cores_idle_gets_a_warning(launch):
    lines = launch("lscpu", "--parse=CPU,CORE").out.splitlines()
    core_of = dict(line.split(",") for line in lines if not line.startswith("#"))
    mask = os.sched_getaffinity(0)
    if len({core_of[str(cpu)] for cpu in mask}) < 2:
        pytest.skip("needs two cores")
    bound = launch("taskset", "-c", min(mask), BUILD / "bigfft", "--log2n", 8, "--json")
    assert bound.record["threads"] == 1
    assert "cores idle" in bound.warnings[0]


def test_the_example_finds_its_tone(launch):
    outcome = launch("mpirun", "-n", 3, BUILD / "tone", 16)
    bins = [line for line in outcome.out.splitlines() if line.startswith("bin")]
    assert (outcome.code, bins) == (0, ["bin 5 has amplitude 1.000000"])


def test_the_library_exports_only_its_api(launch):
    listing = launch("nm", "-D", "--defined-only", BUILD / "libbigfft.so").out
    names = [line.split()[-1] for line in listing.splitlines()]
    assert "bigfft_execute" in names
    assert [name for name in names if not name.startswith("bigfft_")] == []


def test_a_record_says_where_and_when_it_was_measured(bigfft, launch, program):
    record = launch("taskset", "-c", min(os.sched_getaffinity(0)), program, "--log2n", 8, "--json")
    record = record.record
    assert record["binding"] == str(min(os.sched_getaffinity(0)))
    assert record["processor"] in Path("/proc/cpuinfo").read_text()
    assert record["fftw"].startswith("fftw-3.")
    assert all(re.search(r"\d+\.\d+", record[key]) for key in ("compiler", "mpi"))
    assert re.fullmatch(r"([0-9a-f]{7,}(-dirty)?)?", record["commit"] or "")
    measured = datetime.strptime(record["date"], "%Y-%m-%dT%H:%M:%S%z")
    assert abs(measured.timestamp() - time.time()) < 3600
    for flags, is_shared in ([], True), (["--no-shared-memory"], False):
        assert bigfft("--log2n", 12, "--json", *flags, ranks=2).record["shared_memory"] == is_shared
