"""FFTW's wisdom for the baselines: what it hides, and ranks that cannot share it."""

import pytest
from conftest import BUILD

FLAGS = ["--accel", "none", "--threads", 1, "--repeat", 1, "--json"]


def baselines(outcome):
    assert outcome.code == 0, outcome.err
    records = [each for each in outcome.records[1:] if "FFTW-MPI" not in (each["reason"] or "")]
    assert records
    assert all(record["verified"] for record in records)
    return records


def marks(outcome):
    return {record["plan_cut_short"] for record in baselines(outcome)}


def test_a_time_out_in_the_wisdom_is_still_marked(bigfft, tmp_path):
    """FFTW obeys a recorded time-out whenever it has no more time than it had then. The record is
    made to say a very long time, so that the second run is far from its limit on any machine."""

    def run(seconds):
        flags = "--log2n", 8, "--compare", *FLAGS, "--plan-time", seconds
        return marks(bigfft(*flags, ranks=2, XDG_CACHE_HOME=str(tmp_path)))

    assert run(1e-9) == {True}
    (wisdom,) = (tmp_path / "bigfft").iterdir()
    entries = [line.split() for line in wisdom.read_text().splitlines()]
    time_outs = [entry for entry in entries if entry[0] == "(TIMEOUT"]
    assert time_outs
    for entry in time_outs:
        entry[4] = "#x1"  # FFTW's code for the limit, which falls as the limit grows
    wisdom.write_text("\n".join(map(" ".join, entries)))
    assert run(1000) == {True}
    assert run("inf") == {False}
    assert run(1e-9) == {False}  # the measured plans are in the wisdom, from both ranks


def test_a_measurement_that_ends_in_time_is_not_marked(bigfft):
    assert marks(bigfft("--size", 6, "--compare", *FLAGS, "--plan-time", 1000, ranks=5)) == {False}


@pytest.mark.parametrize("shape", ["2x8", "64x2"])
def test_a_time_limit_does_not_hang_ranks_without_data(launch, program, shape):
    """Two of the four ranks hold no row, or no column. FFTW-MPI's own limit would hang them."""
    flags = "--shape", shape, "--algorithm", "fftw", *FLAGS, "--plan-time", 1000
    record = launch("timeout", 60, "mpirun", "-n", 4, program, *flags).record
    assert (record["verified"], record["plan_cut_short"]) == (True, False)


@pytest.mark.parametrize(("odd_rank", "seconds"), [(0, 1000), (1, "inf")])
def test_one_rank_may_have_used_fftw_before(launch, program, odd_rank, seconds):
    command = [program, "--log2n", 8, "--compare", *FLAGS, "--plan-time", seconds]
    ranks = [command, command]
    ranks[odd_rank] = ["env", f"LD_PRELOAD={BUILD}/tests/libserial_plan.so", *command]
    for record in baselines(launch("mpirun", "-n", 1, *ranks[0], ":", "-n", 1, *ranks[1])):
        estimated = record["algorithm"] == "fftw" and seconds != "inf"
        assert record["plan_cut_short"] == estimated
