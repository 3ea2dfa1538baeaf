"""Plans for many threads and many nodes: what the dry run counts, and small real runs of them."""

import itertools
import os

import pytest

LARGE = ["--log2n", 40, "--memory", "256G", "--algorithm", "pipeline"]


@pytest.fixture
def predict(bigfft):
    return lambda *flags: bigfft("--dry-run", "--json", *flags).record


@pytest.mark.parametrize(
    "flags",
    [
        "--log2n 24 --threads 128",
        "--batch 6 --size 500009 --threads 128",
        "--batch 64 --size 10007 --threads 128",
        "--shape 500009x6 --threads 128",
        "--batch 3 --log2n 22 --ranks 8 --ranks-per-node 8",
        "--log2n 40 --ranks 16384 --threads 64 --algorithm pipeline",
    ],
)
def test_every_thread_gets_work(predict, flags):
    assert 0.9 <= predict(*flags.split())["thread_use"] <= 1


def test_idle_threads_are_counted_and_cost_time(predict, tmp_path):
    """Both nodes have the same rates, from 2 cores or from 128."""
    for cores in 2, 128:
        (tmp_path / f"{cores}.json").write_text(f'{{"bigfft_machine": 1, "cores": {cores}}}')
    few, many = (predict("--log2n", 12, "--machine", f"{cores}.json") for cores in (2, 128))
    assert few["thread_use"] == 1
    assert many["thread_use"] <= 1 / 16
    assert many["predicted_seconds"] >= 16 * few["predicted_seconds"]


def test_a_run_reports_the_dry_runs_thread_use(bigfft, predict):
    flags = ["--log2n", 12, "--threads", 8]
    records = bigfft(*flags, "--json", "--repeat", 1, "--compare=sixstep").records
    assert records[0]["thread_use"] == predict(*flags)["thread_use"] < 1
    assert records[1]["thread_use"] is None


@pytest.mark.parametrize("layout", ["block", "transposed"])
def test_threads_get_no_scratch_for_a_prime_row_each(bigfft, layout):
    flags = ["--size", 262142, *(["--real"] if layout == "block" else []), "--layout", layout]
    record = bigfft(*flags, "--threads", 64, "--repeat", 1, "--accel", "none", "--json").record
    assert record["verified"]
    assert "ASAN_OPTIONS" in os.environ or record["peak_bytes_per_rank"] < 250 * 2**20


def test_more_nodes_are_no_slower_and_keep_long_messages(predict):
    counts = [256, 512, 1000, 1024, 4096, 4097, 8192, 9000, 12288, 16384]
    records = [predict(*LARGE, "--ranks", nodes) for nodes in counts]
    times = [record["predicted_seconds"] for record in records]
    for best, later in zip(itertools.accumulate(times, min), times[1:], strict=False):
        assert later <= 1.05 * best
    assert records[-1]["link_seconds"] < times[-1] < 0.8
    assert min(record["message_bytes"] for record in records) >= 32 * 1024


def test_short_messages_take_two_hops(predict):
    record = predict("--log2n", 32, "--ranks", 4096, "--algorithm", "pipeline")
    assert record["plan"].count("in two hops") == 3
    assert record["sent_bytes_per_rank"] == pytest.approx(2 * 3 * 2**24, rel=0.03)
    assert record["message_bytes"] >= 32 * 1024


def test_an_input_that_may_be_overwritten_saves_a_copy(predict):
    flags = ["--log2n", 36, "--ranks", 64, "--memory", "256G", "--algorithm", "pipeline"]
    apart, in_place = (predict(*flags, place) for place in ("--out-of-place", "--in-place"))
    assert (apart["plan"].count("exchange"), apart["plan"].count("with no copy")) == (3, 1)
    assert apart["phases"]["copy"] / in_place["phases"]["copy"] == pytest.approx(2 / 3, rel=0.05)


@pytest.mark.parametrize(("copy_gbyte", "passes"), [(100, 4), (300, 3)])
def test_two_sweeps_are_taken_where_memory_is_the_limit(predict, tmp_path, copy_gbyte, passes):
    (tmp_path / "m.json").write_text(f'{{"bigfft_machine": 1, "copy_gbyte": {copy_gbyte}}}')
    assert predict("--log2n", 28, "--machine", "m.json")["plan"].count("pass ") == passes


def test_a_tolerance_halves_the_bytes_between_nodes_only(predict):
    flags = ["--log2n", 30, "--ranks", 16, "--algorithm", "pipeline"]
    exact = predict(*flags)
    for tolerance, part in (1e-8, 1), (1e-6, 0.5), (1e-2, 0.25):
        record = predict(*flags, "--tolerance", tolerance)
        for key in "sent_bytes_per_rank", "link_seconds":
            assert record[key] == pytest.approx(part * exact[key], rel=0.02)
    together = ["--ranks-per-node", 16, "--no-shared-memory", "--tolerance", 1e-6]
    assert predict(*flags, *together)["sent_bytes_per_rank"] == exact["sent_bytes_per_rank"]


def test_the_ignored_parts_of_a_half_spectrum_are_not_encoded(predict):
    flags = ["--size", 3**15, "--real", "--inverse", "--ranks", 3, "--tolerance", 1e-5]
    plan = predict(*flags, "--algorithm", "pipeline", "--layout", "cyclic")["plan"]
    first, *later = (line for line in plan.splitlines() if line.startswith("exchange"))
    assert "bits" not in first
    assert all("in 32 bits" in line for line in later)


def test_bound_threads_give_the_same_result(bigfft):
    flags = ["--log2n", 16, "--threads", 2, "--json", "--repeat", 1]
    assert (
        bigfft(*flags, BIGFFT_BIND_THREADS="1").record["errors"] == bigfft(*flags).record["errors"]
    )
