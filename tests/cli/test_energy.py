"""Energy, from stored readings in the layout of the kernel's powercap folder. The readings are made
up; the fault library moves on to the next ones after the rest and after each transform."""

import os

import pytest
from conftest import BUILD

RANGE = 262143328850
# At the start; and after the rest, the warm-up and two runs. The first package wraps in a run.
READINGS = {
    ("intel-rapl:0", "package-0"): [RANGE - 9e6, RANGE - 7e6, RANGE - 1e6, 3e6, 9e6],
    ("intel-rapl:1", "package-1"): [5e6, 6e6, 7e6, 8e6, 10e6],
    ("intel-rapl:0:1", "dram"): [0, 1e6, 1e6, 1.5e6, 2e6],
    ("intel-rapl:0:0", "core"): [0, 1e9, 2e9, 3e9, 4e9],
    ("intel-rapl:2", "psys"): [0, 1e9, 2e9, 3e9, 4e9],
    ("intel-rapl-mmio:0", "package-0"): [0, 1e9, 2e9, 3e9, 4e9],
}
FLAGS = ["--log2n", 10, "--repeat", 2, "--verify", "bins"]
# The mock of NVML comes first, and MPI may need the rest of the path.
LIBRARIES = f"{BUILD / 'tests'}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
VARIABLES = {"BIGFFT_POWERCAP": "now", "LD_LIBRARY_PATH": LIBRARIES}


@pytest.fixture
def metered(bigfft, tmp_path):
    for (zone, name), readings in READINGS.items():
        for step, reading in enumerate(readings):
            folder = tmp_path / str(step) / zone
            folder.mkdir(parents=True)
            (folder / "name").write_text(f"{name}\n")
            (folder / "energy_uj").write_text(f"{int(reading)}\n")
            (folder / "max_energy_range_uj").write_text(f"{RANGE}\n")
    (tmp_path / "now").symlink_to("0")
    return lambda *flags, **more: bigfft(*FLAGS, *flags, fault="energy", **VARIABLES, **more)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_node_counts_its_packages_and_memory_once(metered, ranks):
    record = metered("--json", ranks=ranks).record
    assert (record["joules"], record["energy_sources"]) == (pytest.approx(7), ["rapl"])
    assert record["watts"] == pytest.approx(14 / sum(record["seconds_all"]))
    assert record["gflops_per_watt"] == pytest.approx(5 * 1024 * 10 / 7e9)
    assert 0 < record["idle_watts"] <= 4 / 0.5


@pytest.fixture
def _gpus(metered, tmp_path):
    """Each takes 1.5 J a run."""
    for step in range(5):
        for gpu in 0, 1:
            (tmp_path / f"{step}/gpu{gpu}").write_text(str(2**40 + 1500 * step))


@pytest.mark.usefixtures("_gpus")
def test_gpus_are_added_once_and_the_table_shows_it(metered):
    lines = metered(ranks=2).out.splitlines()
    assert lines[-3] == "Energy, by rapl and nvml:"
    assert lines[-1].split()[:2] == ["pipeline", "10"]


@pytest.mark.usefixtures("_gpus")
def test_a_forbidden_gpu_is_left_out(metered):
    record = metered("--json", FORBIDDEN_GPU="0").record
    assert (record["joules"], record["energy_sources"]) == (pytest.approx(8.5), ["rapl", "nvml"])


@pytest.mark.usefixtures("_gpus")
def test_each_rank_may_see_only_its_own_gpu(launch, program):
    first, second = (
        ["-n", 1, "env", f"LD_PRELOAD={BUILD}/tests/libfaults.so", f"FORBIDDEN_GPU={gpu}"]
        + [program, *FLAGS, "--json"]
        for gpu in (1, 0)
    )
    record = launch("mpirun", *first, ":", *second, FAULT="energy", **VARIABLES).record
    assert (record["joules"], record["energy_sources"]) == (pytest.approx(10), ["rapl", "nvml"])


@pytest.mark.parametrize(("step", "sources"), [(0, []), (3, ["rapl"])])
def test_a_counter_that_cannot_be_read_is_not_estimated(metered, tmp_path, step, sources):
    (tmp_path / f"{step}/intel-rapl:1/energy_uj").unlink()
    record = metered("--json").record
    assert [record[key] for key in ("joules", "watts", "gflops_per_watt")] == [None] * 3
    assert record["energy_sources"] == sources


def test_without_counters_the_table_says_so(bigfft):
    variables = {"BIGFFT_POWERCAP": "absent", "LD_LIBRARY_PATH": LIBRARIES}
    assert "Energy is not available" in bigfft(*FLAGS, **variables).out
