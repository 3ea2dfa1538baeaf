"""The study folders, the machine file and the tuning file that release 1.0 wrote open whole."""

import csv
import json
import shutil

import pytest
from conftest import BUILD, ROOT
from promises import RELEASE, tuned_command

FAILED_POINT = ("2", "sixstep")


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def rows_of(folder):
    with (folder / "results.csv").open(newline="") as table:
        return {(row["nodes"], row["algorithm"]): row for row in csv.DictReader(table)}


def assert_has_every_cell(row, released):
    """A later release may add columns."""
    assert {column: row[column] for column in released} == released


@pytest.fixture
def study(launch, tmp_path):
    """Runs an action on a copy of a stored study, from which the tables have been removed."""

    def run(action, name):
        if not (tmp_path / name).exists():
            shutil.copytree(RELEASE / name, tmp_path / name, ignore=lambda *_: ["results.csv"])
        return launch(ROOT / "slurm/bigfft-study", action, name, BIGFFT=str(BUILD / "bigfft"))

    return run


def assert_keeps_its_options(folder):
    released = json.loads((RELEASE / folder.name / "study.json").read_text())
    del released["bigfft_study"]  # the number of the format
    assert json.loads((folder / "study.json").read_text()).items() >= released.items()


def test_a_slurm_study_gives_the_same_table_and_knows_what_is_left(study, tmp_path):
    assert study("collect", "slurm-study").code == 1
    rows, released = rows_of(tmp_path / "slurm-study"), rows_of(RELEASE / "slurm-study")
    assert list(rows) == list(released)
    assert list(rows["1", "pipeline"])[: len(released["1", "pipeline"])] == [
        *released["1", "pipeline"]
    ]
    for point in released:
        assert_has_every_cell(rows[point], released[point])
    assert rows["2", "pipeline"]["bound_tflops"]  # from the study's calibration job

    planned = study("plan", "slurm-study")
    assert planned.code == 0, planned.err
    assert "1 to submit, for at most 0.667 node-hours" in planned.out
    assert_keeps_its_options(tmp_path / "slurm-study")


def test_a_local_study_resumes_at_its_failed_point(study, tmp_path):
    (tmp_path / "allowed").touch()  # the study's --setup line fails that point without this file
    outcome = study("run", "local-study")
    assert outcome.code == 0, outcome.out + outcome.err
    folder = tmp_path / "local-study"
    rows, released = rows_of(folder), rows_of(RELEASE / "local-study")
    assert (released[FAILED_POINT]["status"], rows[FAILED_POINT]["verified"]) == ("failed", "True")
    for point in released.keys() - {FAILED_POINT}:
        assert_has_every_cell(rows[point], released[point])
    finished = contents(RELEASE / "local-study/jobs", "pipeline-*")
    assert contents(folder / "jobs").items() >= finished.items()
    assert (folder / "tflops.png").exists()
    assert_keeps_its_options(folder)


def test_every_key_of_the_machine_file_is_read(bigfft):
    path = RELEASE / "machine.json"
    stored = json.loads(path.read_text())
    del stored["bigfft_machine"]
    flags = ["--log2n", 24, "--ranks", 4, "--algorithm", "pipeline", "--machine", path]
    record = bigfft("--dry-run", "--json", *flags).record
    assert {key: record["machine"][key] for key in stored} == stored
    assert set(record["assumed"]) & set(stored) == set()
    # The prediction rests on the file's link. A node has one rank, so it carries that rank's bytes.
    seconds = 8 * record["sent_bytes_per_rank"] / (stored["link_gbit"] * 1e9)
    assert record["link_seconds"] == pytest.approx(seconds, rel=1e-6)


@pytest.mark.parametrize("has_file", [True, False])
def test_the_tuning_file_spares_the_measurement(launch, program, tmp_path, has_file):
    """No machine measures anything in a nanosecond, so only the file gives a finished plan."""
    if has_file:
        shutil.copytree(RELEASE / "tuning", tmp_path / "bigfft")
    flags = ["--plan-time", "1e-9", "--verify", "bins" if has_file else "none"]
    record = launch(*tuned_command(program, *flags), XDG_CACHE_HOME=str(tmp_path)).record
    assert (record["plan_cut_short"], record["verified"]) == (not has_file, has_file)
    assert contents(tmp_path / "bigfft") == (contents(RELEASE / "tuning") if has_file else {})
