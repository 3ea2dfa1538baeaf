"""A job out of core that is killed, stopped or let down by its disks, and then run again."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, error, noise

KILLS = int(os.environ.get("BIGFFT_KILLS", "4"))
FLAGS = ["--input=x.npy", "--output=y.npy", "--memory=512K", "--threads=1", "--json"]
X = noise(2**16)
needs_hdf5 = pytest.mark.skipif(os.environ.get("BIGFFT_HDF5") != "true", reason="needs libhdf5")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)


def command(*flags, ranks=1):
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    preload = f"LD_PRELOAD={BUILD / 'tests/libdisk_faults.so'}"
    return [*launcher, "env", preload, str(BUILD / "bigfft"), *FLAGS, *flags]


@pytest.fixture
def job(launch):
    def run(*flags, ranks=1, fault=0, after=0, **variables):
        return launch(
            *command(*flags, ranks=ranks), FAULT=str(fault), FAULT_PANEL=str(after), **variables
        )

    return run


def kill_after(job, panels, *flags):
    assert job(*flags, fault=int(signal.SIGKILL), after=panels).code == -signal.SIGKILL


def saved(name):
    (path,) = Path().rglob(name)
    return path


def assert_finished(outcome, expected=None):
    assert outcome.record["verified"]
    assert error(np.load("y.npy"), np.fft.fft(X) if expected is None else expected) < 2e-15
    assert not list(Path().rglob("*bigfft*"))


def started(words, **variables):
    """Starts a job whose panels are slow, and waits until it has transformed one."""
    Path("log").write_text("")
    variables = {**os.environ, "PANEL_LOG": "log", **variables}
    process = subprocess.Popen(
        words,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    while not os.path.getsize("log") and process.poll() is None:
        time.sleep(0.001)
    return process


def kill_all(process):
    """Open MPI gives each rank a process group of its own, within the launcher's session."""
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.getsid(int(entry)) == process.pid:
                os.kill(int(entry), signal.SIGKILL)
        except ProcessLookupError:
            pass
    process.communicate()


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_kills_at_random_moments(job, ranks):
    random, kills, most_redone = np.random.default_rng(ranks), 0, 0
    process = started(command(ranks=ranks), PANEL_SECONDS="0.005")
    start = time.monotonic()
    process.communicate()
    seconds, panels = time.monotonic() - start, os.path.getsize("log")
    expected = Path("y.npy").read_bytes()
    while kills < KILLS // 4:
        os.remove("y.npy")
        process = started(command(ranks=ranks), PANEL_SECONDS="0.005")
        time.sleep(random.uniform(0, seconds))
        kill_all(process)
        if not os.path.exists("y.npy"):
            kills += 1
            assert_finished(job(ranks=ranks, PANEL_LOG="log"))
            most_redone = max(most_redone, os.path.getsize("log") - panels)
        assert Path("y.npy").read_bytes() == expected
    print(f"{kills} kills on {ranks} ranks: at most {most_redone} of {panels} panels were redone")
    assert most_redone <= panels / 10


@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGUSR1, 1), (signal.SIGTERM, 3)])
def test_a_signal_saves_the_work(job, number, ranks):
    job("--scratch=my work", ranks=ranks, fault=int(number), after=20).assert_refused(
        75, "is saved in"
    )
    assert json.loads(saved("journal.json").read_text())["panels_done"] == 20
    assert not os.path.exists("y.npy")
    outcome = job("--scratch=my work", ranks=2)
    assert 0.4 < outcome.record["resumed"] < 1
    assert_finished(outcome)


def test_a_run_that_is_stopped_at_once_still_advances(job):
    job(EARLY_SIGNAL=str(int(signal.SIGUSR1))).assert_refused(75, "is saved in")
    assert json.loads(saved("journal.json").read_text())["panels_done"] == 1


def test_a_job_in_memory_cleans_up_and_ends(job):
    assert job("--memory=4G", fault=int(signal.SIGUSR1), after=1).code == -signal.SIGUSR1
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize(("fault", "cause"), [("full", "No space left"), ("quota", "quota")])
@pytest.mark.parametrize("after", [5, 20])
def test_a_full_disk_keeps_the_work_and_the_older_output(job, fault, cause, after):
    Path("y.npy").write_text("older")
    job(ranks=2, fault=fault, after=after).assert_refused(3, cause)
    assert Path("y.npy").read_text() == "older"
    outcome = job(ranks=2)
    assert outcome.record["resumed"] > 0
    assert_finished(outcome)


def test_the_disk_space_is_checked_first(job):
    outcome = job("--power", FREE_BYTES=str(800_000), PANEL_LOG="log")
    outcome.assert_refused(3, "needs 1 MiB, more than its file system has free")
    assert os.listdir() == ["x.npy"]


def test_a_wrong_result_is_not_written(job):
    job(fault="element", after=20).assert_refused(1, "failed verification")
    assert os.listdir() == ["x.npy"]


def test_one_damaged_bit_of_the_scratch_is_found(job):
    kill_after(job, 10)
    np.memmap(saved("data"), "u1")[1000] ^= 1
    job("--threads=2").assert_refused(3, "did not read back as it was written")
    assert os.listdir() == ["x.npy"]


def rewrite_input_with_its_old_date():
    before = os.stat("x.npy")
    np.save("x.npy", X)
    os.utime("x.npy", ns=(before.st_atime_ns, before.st_mtime_ns))


def claim_more_panels():
    journal = json.loads(saved("journal.json").read_text())
    saved("journal.json").write_text(json.dumps(journal | {"panels_done": 30}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (rewrite_input_with_its_old_date, "the input has changed"),
        (claim_more_panels, "its journal is damaged"),
        (lambda: os.truncate(saved("journal.json"), 500), "its journal is damaged"),
        (lambda: os.truncate(saved("data"), 4096), "missing or has another size"),
        (lambda: saved(".bigfft-partial-*").unlink(), "missing or has another size"),
    ],
)
def test_it_starts_afresh(job, change, cause):
    kill_after(job, 20)
    change()
    outcome = job()
    assert outcome.record["resumed"] == 0
    assert any("starting afresh" in line and cause in line for line in outcome.warnings)
    assert_finished(outcome)


@pytest.mark.parametrize("replaced", [False, True])
def test_a_running_job_outlives_the_replacement_of_its_input_but_not_a_change(replaced):
    np.save("new.npy", 2 * X)
    process = started(command(), PANEL_SECONDS="0.02")
    process.send_signal(signal.SIGSTOP)
    (os.replace if replaced else shutil.copyfile)("new.npy", "x.npy")
    process.send_signal(signal.SIGCONT)
    process.communicate()
    assert (process.returncode, os.path.exists("y.npy")) == (0 if replaced else 2, replaced)
    assert not replaced or error(np.load("y.npy"), np.fft.fft(X)) < 2e-15
    assert not list(Path().rglob("*bigfft*"))


def test_another_problem_removes_the_work_even_in_memory(job):
    kill_after(job, 20)
    outcome = job("--inverse", "--memory=4G")
    assert (outcome.record["out_of_core"], len(outcome.warnings)) == (False, 1)
    assert_finished(outcome, np.fft.ifft(X))


def with_checksum(journal):
    """As docs/out-of-core.md defines it."""
    journal.pop("checksum")
    value = 0xCBF29CE484222325
    for byte in json.dumps(journal, sort_keys=True, separators=(",", ":")).encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return json.dumps(journal | {"checksum": value - (value >> 63 << 64)})


def test_a_journal_of_a_later_release_is_left_alone(job):
    np.save("x.npy", np.ones(2**16))  # its peak has the same text in Python as in C
    kill_after(job, 20)
    text = with_checksum(json.loads(saved("journal.json").read_text()) | {"format": 2})
    saved("journal.json").write_text(text)
    job().assert_refused(2, "from a later release")
    assert saved("journal.json").read_text() == text


def test_two_jobs_never_share_their_scratch(job):
    first = started(command("--scratch=work"), PANEL_SECONDS="200")
    try:
        job("--scratch=work").assert_refused(3, "another job is working on the same output")
        os.mkdir("other")
        shutil.copy("x.npy", "other")
        subprocess.run(command("--scratch=../work"), cwd="other", check=True, capture_output=True)
    finally:
        kill_all(first)
    assert_finished(job("--scratch=work"))
    assert Path("other/y.npy").read_bytes() == Path("y.npy").read_bytes()


def command_for(source, target):
    return [word.replace("x.npy", source).replace("y.npy", target) for word in command()]


@needs_hdf5
@pytest.mark.parametrize("changes", [False, True])
def test_a_dataset_resumes_beside_what_its_file_has_gained(launch, changes):
    h5py = pytest.importorskip("h5py")
    with h5py.File("x.h5", "w") as file, h5py.File("y.h5", "w") as older:
        file.create_dataset("x", data=X, chunks=(1000,), compression="gzip")
        older["kept"] = [1, 2]
    words = command_for("x.h5:/x", "y.h5:/y")
    assert launch(*words, FAULT="9", FAULT_PANEL="25").code == -signal.SIGKILL
    if changes:
        with h5py.File("y.h5", "a") as file:
            file["added"] = [3]
        launch(*words, FREE_BYTES="500000").assert_refused(3, "100% of the work is saved")
    assert launch(*words).record["resumed"] > 0.5
    with h5py.File("y.h5") as file:
        assert sorted(file) == ["added"] * changes + ["kept", "y"]
        assert error(file["y"][:], np.fft.fft(X)) < 2e-15
    assert not list(Path().rglob("*bigfft*"))


@needs_hdf5
@pytest.mark.parametrize("name", ["link", "external", "virtual"])
def test_it_resumes_only_while_the_other_files_of_a_dataset_are_unchanged(launch, name):
    h5py = pytest.importorskip("h5py")
    with h5py.File("data.h5", "w") as file:
        file["x"] = X
        offset = file["x"].id.get_offset()
    with h5py.File("x.h5", "w") as file:
        file["link"] = h5py.ExternalLink("data.h5", "/x")
        file.create_dataset("external", X.shape, X.dtype, external=[("data.h5", offset, X.nbytes)])
        layout = h5py.VirtualLayout(X.shape, X.dtype)
        layout[:] = h5py.VirtualSource("data.h5", "x", X.shape)
        file.create_virtual_dataset("virtual", layout)
    words = command_for(f"x.h5:/{name}", "y.npy")
    for _ in range(2):
        assert launch(*words, FAULT="9", FAULT_PANEL="4").code == -signal.SIGKILL
    assert json.loads(saved("journal.json").read_text())["panels_done"] == 4
    with h5py.File("data.h5", "a") as file:
        file["x"][:] = 2 * X
    assert_finished(launch(*words), np.fft.fft(2 * X))
