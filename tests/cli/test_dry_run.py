"""Predictions, and the machine file."""

import json
import os

import numpy as np
import pytest

MACHINE = ["--log2n", 36, "--ranks", 64, "--memory", "256G", "--link-gbit", 100]
CLUSTER = [*MACHINE, "--algorithm", "pipeline"]


@pytest.fixture
def predict(bigfft):
    # Open MPI cannot start with this, so these runs prove that they need no MPI.
    return lambda *flags: bigfft("--dry-run", "--json", *flags, OMPI_MCA_pml="none")


def test_the_contracts_keys(predict):
    record = predict(*CLUSTER).record
    expected = {"status": "predicted", "n": 2**36, "ranks": 64, "nodes": 64, "in_place": False}
    expected |= {"fits": True, "min_nodes": 5, "exchanges": 3, "message_bytes": 2**20}
    assert {key: record[key] for key in expected} == expected
    assert "seconds" not in record
    assert record["sent_bytes_per_rank"] == 3 * 63 * 2**28
    assert record["link_seconds"] == pytest.approx(4.0587, rel=1e-4)
    assert 1 < record["predicted_seconds"] / record["link_seconds"] < 1.05
    assert record["predicted_seconds"] == pytest.approx(sum(record["phases"].values()))
    assert 1 < record["peak_bytes_per_rank"] / 2**35 < 1.05
    assert "link_gbit" not in record["assumed"]
    assert "pass_gbyte" in record["assumed"]


def test_one_exchange_is_predicted_too(predict):
    record = predict(*MACHINE, "--algorithm", "soi", "--in-place").record
    assert (record["exchanges"], record["oversampling"]) == (1, 1.25)
    assert record["sent_bytes_per_rank"] == pytest.approx(1.25 * 63 * 2**28, rel=1e-3)
    assert record["link_seconds"] == pytest.approx(4.0587 * 1.25 / 3, rel=1e-4)
    assert 2.25 < record["peak_bytes_per_rank"] / 2**34 < 2.5


@pytest.mark.parametrize(
    ("flags", "algorithm", "reason"),
    [
        ("", "soi", "the predicted time is"),
        ("--link-gbit 10000", "pipeline", "the predicted time is"),
        ("--ranks-per-node 64 --memory 8T", "pipeline", "one node"),
        ("--memory 40G", "pipeline", "would not fit"),
        ("--in-place", "pipeline", "in place"),
        ("--tolerance 1e-15", "pipeline", "a tolerance of"),
        ("--layout transposed", "pipeline", "the block layout"),
        ("--accel gpu", "pipeline", "accelerators were asked for"),
    ],
)
def test_auto_says_what_it_takes_and_why(predict, flags, algorithm, reason):
    record = predict(*MACHINE, *flags.split()).record
    assert (record["algorithm"], record["fits"]) == (algorithm, True)
    assert reason in record["choice"]


def test_layouts_and_shared_nodes_send_less(predict):
    for flags, exchanges in (["--layout", "cyclic"], 1), (["--layout", "transposed"], 2):
        assert predict(*CLUSTER, *flags).record["sent_bytes_per_rank"] == exchanges * 63 * 2**28
    grouped = predict(*CLUSTER, "--ranks-per-node", 4).record
    apart = predict(*CLUSTER, "--ranks-per-node", 4, "--no-shared-memory").record
    assert (grouped["nodes"], grouped["sent_bytes_per_rank"]) == (16, 3 * 60 * 2**28)
    assert grouped["message_bytes"] == 4 * apart["message_bytes"]


@pytest.mark.parametrize("flags", [[], ["--out-of-place"], ["--layout", "cyclic"]])
def test_the_fewest_nodes_are_the_first_that_fit(predict, flags):
    job = ["--log2n", 33, "--memory", "12g", *flags]
    too_few = predict(*job).record
    assert not too_few["fits"]
    fits = [predict(*job, "--ranks", n).record["fits"] for n in range(1, too_few["min_nodes"] + 1)]
    assert fits.index(True) + 1 == too_few["min_nodes"]


def test_a_job_may_fit_nowhere(predict, bigfft):
    assert predict("--log2n", 48, "--memory", "1MiB").record["min_nodes"] is None
    assert "does not fit" in bigfft("--dry-run", "--log2n", 48).out


def test_small_messages_get_a_warning(predict):
    assert "below 64 KiB" in predict("--log2n", 26, "--ranks", 1024).warnings[0]
    assert predict(*CLUSTER).warnings == []


def test_a_launcher_and_a_file_may_describe_the_job(bigfft, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(64))
    record = bigfft("--input", "x.npy", "--output", "y.npy", "--dry-run", "--json", ranks=3).record
    assert (record["n"], record["ranks"]) == (64, 3)
    assert not (tmp_path / "y.npy").exists()


@pytest.mark.parametrize("layout", ["block", "cyclic"])
def test_a_calibrated_prediction_has_a_real_runs_memory_and_bytes(bigfft, predict, layout):
    measured = bigfft("calibrate", "--machine", "m.json", "--log2n", 20, ranks=2).record
    assert (measured["ranks_per_node"], "link_gbit" in measured) == (2, False)
    flags = ["--log2n", 25, "--layout", layout, "--no-shared-memory", "--accel", "none"]
    real = bigfft(*flags, "--json", "--repeat", 1, ranks=2).record
    dry = predict(*flags, "--ranks", 2, "--machine", "m.json").record
    for key in "sent_bytes_per_rank", "exchanges", "nodes", "threads":
        assert dry[key] == real[key]
    if "ASAN_OPTIONS" not in os.environ:  # the sanitizer has memory of its own
        assert dry["peak_bytes_per_rank"] == pytest.approx(real["peak_bytes_per_rank"], rel=0.05)


def test_the_first_machine_format_opens_and_flags_override_it(predict, tmp_path):
    machine = {"bigfft_machine": 1, "ranks_per_node": 2, "cores": 8, "memory_bytes": 2**36}
    machine |= {"cache_bytes": 2**19, "base_bytes": 10**7, "driver_bytes": 0, "pass_gbyte": 20}
    machine |= {"copy_gbyte": 30.5, "message_gbyte": 4, "link_gbit": 25, "latency_seconds": 1e-5}
    (tmp_path / "m.json").write_text(json.dumps(machine, indent=1).replace("\n", "\r\n"))
    record = predict("--log2n", 30, "--ranks", 8, "--machine", "m.json", "--link-gbit", 10).record
    assert record["machine"] == machine | {"link_gbit": 10}
    assert (record["nodes"], record["threads"], record["assumed"]) == (4, 4, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1 is not JSON"),
        ('\ufeff{"bigfft_machine": 1}', "plain UTF-8"),
        ("[]", 'lacks "bigfft_machine": 1'),
        ('{"bigfft_machine": 2}', 'lacks "bigfft_machine": 1'),
        ('{"bigfft_machine": 1, "link": 1}', "unknown key 'link'"),
        ('{"bigfft_machine": 1, "link_gbit": "fast"}', "link_gbit is not a number"),
        ('{"bigfft_machine": 1, "cores": 0}', "cores is not a number from 1"),
    ],
)
def test_bad_machine_files(predict, tmp_path, text, cause):
    (tmp_path / "m.json").write_text(text, encoding="utf-8")
    predict("--log2n", 8, "--machine", "m.json").assert_refused(2, cause)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--dry-run --log2n 8 --memory 256", "as 256G"),
        ("--dry-run --log2n 8 --memory infG", "as 256G"),
        ("--dry-run --log2n 8 --link-gbit 0", "--link-gbit"),
        ("--dry-run --log2n 8 --ranks 0", "--ranks"),
        ("--dry-run --log2n 8 --machine none.json", "No such file"),
        ("--dry-run --shape 8x8 --algorithm sixstep", "1-D"),
        ("--dry-run --shape 8x8 --layout cyclic", "one 1-D transform"),
        ("--log2n 8 --ranks 4", "give it with --dry-run"),
        ("calibrate --output m.json", "--machine"),
        ("calibrate --log2n 8 --machine missing/m.json", "cannot write"),
    ],
)
def test_bad_usage(bigfft, flags, cause):
    bigfft(*flags.split()).assert_refused(2, cause)


def test_the_text_leads_with_the_answer_and_has_the_plan_on_request(bigfft, predict):
    record = predict(*CLUSTER).record
    text = bigfft("--dry-run", *CLUSTER).out
    seconds = f"{record['predicted_seconds']:.3g} s"
    assert f"fits in memory on 64 nodes, and a transform takes {seconds}" in text.splitlines()[0]
    assert record["plan"] not in text
    assert record["plan"] in bigfft("--dry-run", *CLUSTER, "--verbose").out
    too_few = bigfft("--dry-run", *CLUSTER, "--ranks", 2).out.splitlines()[0]
    assert too_few.endswith(f"on 2 nodes, but it would on {record['min_nodes']}.")


@pytest.mark.parametrize(
    ("flags", "arrays"),
    [
        ("--algorithm sixstep --log2n 36", 4),  # each of the round trip's plans has a work array
        ("--algorithm sixstep --log2n 36 --in-place --verify bins", 2),
        ("--algorithm fftw --log2n 36", 3),
        ("--algorithm fftw --shape 4096x4096x4096 --in-place", 2),
        ("--algorithm fftw --shape 64x64x16777216 --real --precision single --in-place", 1),
    ],
)
def test_a_baseline_has_its_own_memory_and_no_time(predict, flags, arrays):
    """An array is a rank's share of 2^36 complex doubles. In the last case, half the ranks idle."""
    outcome = predict(*flags.split(), "--ranks", 128, "--memory", "256G")
    if "this build has no" in outcome.err:
        pytest.skip("needs FFTW-MPI")
    assert outcome.record["peak_bytes_per_rank"] == pytest.approx(arrays * 2**33, rel=0.01)
    assert outcome.record["predicted_seconds"] is None


def predict_with_gpus(bigfft, *flags):
    return bigfft("--dry-run", "--memory", "512G", "--json", *flags).record


def test_gpus_help_few_threads_and_are_left_out_where_they_do_not(bigfft):
    flags = "--log2n", 30, "--nodes", 1, "--gpus-per-node", 1
    few = predict_with_gpus(bigfft, *flags, "--threads", 8)
    assert "in a device's memory" in few["plan"]
    crossings = 2 * 16 * 2**30 / 53e9
    assert crossings < few["predicted_seconds"] < 1.2 * crossings < few["predicted_cpu_seconds"]
    alone = predict_with_gpus(bigfft, "--log2n", 30, "--threads", 8)
    assert alone["predicted_seconds"] == pytest.approx(few["predicted_cpu_seconds"])
    assert "predicted_cpu_seconds" not in alone

    small = predict_with_gpus(bigfft, *flags, "--threads", 8, "--accel-memory", "4G")
    assert small["plan"].count("offered") == 2
    assert few["predicted_seconds"] < small["predicted_seconds"] < small["predicted_cpu_seconds"]

    many = predict_with_gpus(bigfft, *flags)
    assert many["predicted_seconds"] == many["predicted_cpu_seconds"]
    assert "device" not in many["plan"]
    assert many["predicted_gpu_seconds"] > 0.9 * many["predicted_seconds"]


def test_nodes_and_gpus_give_the_ranks(bigfft):
    record = predict_with_gpus(bigfft, "--log2n", 36, "--nodes", 16, "--gpus-per-node", 4)
    assert (record["ranks"], record["nodes"], record["threads"]) == (64, 16, 16)
    record = predict_with_gpus(bigfft, "--log2n", 36, "--nodes", 16, "--ranks", 32)
    assert (record["ranks"], record["nodes"], record["threads"]) == (32, 16, 32)
    assert predict_with_gpus(bigfft, "--log2n", 30, "--gpus-per-node", 4)["ranks"] == 4
    flags = "--log2n", 30, "--dry-run", "--nodes", 4, "--ranks", 2
    bigfft(*flags).assert_refused(2, "do not make 4 nodes")
    bigfft("--log2n", 4, "--gpus-per-node", 1).assert_refused(2, "give it with --dry-run")
