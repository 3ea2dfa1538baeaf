"""Writing an output harms no other file, changes nobody's access, and leaves nothing behind."""

import json
import os
import re
import signal
import struct
import sys
from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import BUILD, INF, error, mpi4py_has_this_mpi, noise


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", noise(16).real)
    yield
    assert list(tmp_path.rglob(".*")) == []


def meta(**fields):
    fields = {f"core:{key}": value for key, value in {"datatype": "rf32_le", **fields}.items()}
    return json.dumps({"global": fields})


SAMPLES = np.arange(16, dtype="f4").tobytes()
RECORDING = {"r.sigmf-data": SAMPLES, "r.sigmf-meta": meta()}
UPPER = {"r.SIGMF-DATA": SAMPLES, "r.SIGMF-META": meta()}
DATASET = {"r.raw": SAMPLES, "r.sigmf-meta": meta(dataset="r.raw")}
SERIES = {"a.dat": SAMPLES, "a.inf": INF.format("a", 16)}
FAR_SERIES = {"far/b.fft": SAMPLES, "far/b.inf": INF.format("b", 16)}


def create(files):
    """A value that is a Path makes a symbolic link."""
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


# Each has the files that exist, the input and the output.
HARMFUL = {
    "header of a dataset": (DATASET, "r.sigmf-meta", "r.sigmf-data"),
    "the same, by its name": (DATASET, "x.npy", "r.sigmf-meta"),
    "dataset": (DATASET, "x.npy", "r.raw"),
    "dataset of another stem": (
        {**DATASET, "r.sigmf-meta": meta(), "s.sigmf-meta": meta(dataset="r.raw")},
        "x.npy",
        "r.raw",
    ),
    "metadata alone": ({"r.sigmf-meta": meta(metadata_only=True)}, "x.npy", "r.sigmf-data"),
    "samples that are away": ({"r.sigmf-meta": meta()}, "x.npy", "r.sigmf-data"),
    "dataset that is away": ({"r.sigmf-meta": meta(dataset="tape.iq")}, "x.npy", "r.sigmf-data"),
    "header in upper case": (UPPER, "x.npy", "r.sigmf-data"),
    "header in lower case": (RECORDING, "x.npy", "r.SIGMF-DATA"),
    "data in the other case": (RECORDING, "x.npy", "r.SIGMF-META"),
    "linked metadata": (
        {**RECORDING, "y.sigmf-meta": Path("r.sigmf-meta")},
        "x.npy",
        "y.sigmf-data",
    ),
    "linked data": ({**RECORDING, "y.sigmf-data": Path("r.sigmf-data")}, "x.npy", "y.sigmf-data"),
    "array linked to data": ({**RECORDING, "y.npy": Path("r.sigmf-data")}, "x.npy", "y.npy"),
    "array linked to an inf": ({**SERIES, "y.npy": Path("a.inf")}, "x.npy", "y.npy"),
    "metadata linked to the input": ({"y.sigmf-meta": Path("x.npy")}, "x.npy", "y.sigmf-data"),
    "inf linked to notes": ({**SERIES, "notes": "text", "y.inf": Path("notes")}, "a.dat", "y.fft"),
    "linked inf": ({**SERIES, **FAR_SERIES, "y.inf": Path("far/b.inf")}, "a.dat", "y.fft"),
    "linked inf alone": (
        {**SERIES, "b.inf": INF.format("b", 8), "y.inf": Path("b.inf")},
        "a.dat",
        "y.fft",
    ),
    "linked spectrum": ({**SERIES, **FAR_SERIES, "y.fft": Path("far/b.fft")}, "a.dat", "y.fft"),
    "link in the middle": (
        {**FAR_SERIES, "far/b.fft": Path("../end"), "end": SAMPLES, "y.fft": Path("far/b.fft")},
        "x.npy",
        "y.fft",
    ),
    "inf that a link shares": (
        {**SERIES, "y.inf": INF.format("z", 16), "z.inf": Path("y.inf"), "z.dat": SAMPLES},
        "a.dat",
        "y.fft",
    ),
    "inf of a mixed case": (
        {**SERIES, "y.inf": INF.format("z", 16), "y.Dat": SAMPLES},
        "a.dat",
        "y.fft",
    ),
    "inf of the other case": (
        {**SERIES, "y.inf": INF.format("z", 16), "y.FFT": SAMPLES},
        "a.dat",
        "y.fft",
    ),
    "series without an inf": ({**SERIES, "y.dat": SAMPLES * 2}, "a.dat", "y.fft"),
    "input linked from afar": (
        {"y.raw": SAMPLES, "far/a.dat": Path("../y.raw"), "far/a.inf": INF.format("a", 16)},
        "far/a.dat",
        "y.raw",
    ),
}


@pytest.mark.parametrize("case", HARMFUL)
def test_no_other_file_loses_its_data_or_its_meaning(case):
    files, source, output = HARMFUL[case]
    create(files)
    before = snapshot()
    with pytest.raises(bf.InvalidError, match="describe|not the header"):
        bf.transform_file(source, output)
    assert snapshot() == before


LINKED = {f"y.sigmf-{part}": Path(f"r.sigmf-{part}") for part in ("data", "meta")}


@pytest.mark.parametrize(
    ("files", "output", "changed"),
    [
        (RECORDING, "r.sigmf-data", RECORDING),
        (UPPER, "r.SIGMF-META", UPPER),
        ({**RECORDING, **UPPER}, "r.SIGMF-DATA", UPPER),
        ({**RECORDING, **LINKED}, "y.sigmf-data", {**RECORDING, **LINKED}),
        ({"r.sigmf-meta": meta(recorder="bigfft")}, "r.sigmf-data", RECORDING),
        ({**RECORDING, "r.sigmf-meta": meta(dataset="r.sigmf-data")}, "r.sigmf-data", RECORDING),
    ],
)
def test_a_recording_is_replaced_as_a_whole(files, output, changed):
    create(files)
    before = snapshot()
    bf.transform_file("x.npy", output)
    assert {str(path) for path, new in snapshot().items() if new != before.get(path)} == {*changed}
    bf.transform_file(output, "back.npy", inverse=True)
    assert error(np.load("back.npy"), np.load("x.npy")) <= 1e-15


def test_a_series_and_its_inf_may_both_be_links():
    create({**SERIES, **FAR_SERIES, "y.fft": Path("far/b.fft"), "y.inf": Path("far/b.inf")})
    bf.transform_file("a.dat", "y.fft")
    assert np.fromfile("far/b.fft", "c8")[0] == 120 - 8j
    assert Path("far/b.inf").read_text() == INF.format("y", 16)


ACL = "system.posix_acl_access"
# The kernel's form of user::rw- user:1234:r-- group::--- mask::r-- other::---
ONE_READER = struct.pack("<I" + "HHi" * 5, 2, 1, 6, -1, 2, 4, 1234, 4, 0, -1, 16, 4, -1, 32, 0, -1)


def access_to(path):
    about = Path(path).stat()
    acl = os.getxattr(path, ACL) if ACL in os.listxattr(path) else None
    return about.st_uid, about.st_gid, oct(about.st_mode), acl


def create_in_another_group(path, mode):
    Path(path).write_text("older")
    groups = {4321} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("this user has only one group")
    os.chown(path, os.geteuid() or 1235, groups.pop())
    Path(path).chmod(mode)


def set_acl(path, attribute):
    try:
        os.setxattr(path, attribute, ONE_READER)
    except OSError:
        pytest.skip("this file system has no POSIX ACLs")


def test_a_replaced_output_keeps_its_group_and_acl_and_inherits_no_other():
    names = "y.sigmf-data", "y.sigmf-meta"
    for name in names:
        create_in_another_group(name, 0o640 if os.geteuid() else 0o440)
    set_acl(names[0], ACL)
    set_acl(".", "system.posix_acl_default")
    before = [access_to(name) for name in names]
    bf.transform_file("x.npy", "y.sigmf-meta")
    assert Path(names[0]).stat().st_size == 256
    assert [access_to(name) for name in names] == before


def test_a_group_that_cannot_be_kept_is_refused_where_it_matters(bigfft):
    create_in_another_group("y.npy", 0o660)
    flags = "--input", "x.npy", "--output", "y.npy"
    bigfft(*flags, fault="foreign-group").assert_refused(2, "group and permissions")
    assert Path("y.npy").read_text() == "older"
    Path("y.npy").chmod(0o644)
    assert bigfft(*flags, fault="foreign-group").code == 0


def test_the_machine_file_keeps_its_link_and_its_access(bigfft):
    create_in_another_group("site.json", 0o640)
    set_acl("site.json", ACL)
    create({"machine.json": Path("site.json")})
    before = access_to("site.json")
    outcome = bigfft("calibrate", "--log2n", 12, "--accel", "none", "--machine", "machine.json")
    assert outcome.code == 0, outcome.err
    assert Path("machine.json").is_symlink()
    assert json.loads(Path("site.json").read_text()).keys() == outcome.record.keys()
    assert access_to("site.json") == before


FLAGS = "--input", "x.npy", "--output", "r.sigmf-data", "--accel", "none"


@pytest.mark.parametrize(
    ("fault", "code"),
    [("warn", -signal.SIGUSR1), ("stall", -signal.SIGINT), ("abort", -signal.SIGABRT), ("exit", 3)],
)
def test_an_early_end_changes_nothing(launch, program, fault, code):
    create(RECORDING)
    before = snapshot()
    # A job in the background ignores SIGINT, and an abort may leave a core file.
    plain = "prlimit", "--core=0", "env", "--default-signal"
    preload = f"LD_PRELOAD={BUILD / 'tests/libfaults.so'}"
    outcome = launch(*plain, preload, program, *FLAGS, FAULT=fault)
    assert (outcome.code, snapshot()) == (code, before), outcome.err


def test_a_signal_does_not_part_the_data_from_its_header(bigfft):
    create(RECORDING)
    assert bigfft(*FLAGS, fault="terminate-renaming").code == -signal.SIGTERM
    assert Path("r.sigmf-data").stat().st_size == 256
    assert "cf64_le" in Path("r.sigmf-meta").read_text()


IN_PYTHON = f"{BUILD / 'tests/libfaults.so'} {BUILD / 'python/bigfft/libbigfft_python.so'}"
INTERRUPTED = """
import signal, bigfft
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    print(bigfft.transform_file("x.npy", "r.sigmf-data"))
except KeyboardInterrupt:
    print("interrupted", bigfft.transform_file("x.npy")["verified"])
"""


def test_ctrl_c_stops_transform_file_before_it_replaces_anything(launch):
    create(RECORDING)
    before = snapshot()
    outcome = launch(sys.executable, "-c", INTERRUPTED, LD_PRELOAD=IN_PYTHON, FAULT="interrupt")
    assert (outcome.out, snapshot()) == ("interrupted True\n", before), outcome.err


def test_a_terminated_python_rank_leaves_nothing(launch):
    pytest.importorskip("mpi4py")
    if not mpi4py_has_this_mpi():
        pytest.skip("needs an mpi4py that was built for this MPI")
    script = "from mpi4py import MPI; import bigfft; bigfft.transform_file('x.npy', 'y.npy')"
    outcome = launch(sys.executable, "-c", script, LD_PRELOAD=IN_PYTHON, FAULT="terminate")
    assert (outcome.code, os.listdir()) == (-signal.SIGTERM, ["x.npy"]), outcome.err


def test_files_open_on_lustre(bigfft):
    """A large output, with its striping, is in test_kinds.py."""
    assert bigfft("--input", "x.npy", "--output", "y.npy", fault="show-hints").code == 0
    assert error(np.load("y.npy"), np.fft.fft(np.load("x.npy"))) <= 1e-15


def test_on_nfs_each_write_locks_its_own_bytes_only(bigfft):
    outcome = bigfft("--input", "x.npy", "--output", "y.npy", ranks=2, fault="nfs")
    writes = sorted(re.findall(r"wrote (\S+) locked (\S+)", outcome.err))
    assert writes == [(each, each) for each in ("0+128", "128+128", "256+128")]
    assert error(np.load("y.npy"), np.fft.fft(np.load("x.npy"))) <= 1e-15
