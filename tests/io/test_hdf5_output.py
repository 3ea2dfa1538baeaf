"""h5py reads what is written, and finds the file's other contents as they were."""

import resource
import subprocess
from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import BUILD, error, noise
from hdf5_files import assert_spectrum, h5py, load, refused, save, snapshot

pytestmark = pytest.mark.usefixtures("_in_own_folder")
X = noise((12, 10))


@pytest.fixture
def older():
    """Makes f.h5, and gives a function that checks its contents."""
    save(X, compression="gzip")
    with h5py.File("f.h5", "a") as file:
        file.attrs["title"] = "notes"
        file["g/time"] = np.arange(12.0)
        file["g/time"].make_scale()
        file["x"].dims[0].attach_scale(file["g/time"])
        file["soft"] = h5py.SoftLink("/x")

    def check():
        with h5py.File("f.h5") as file:
            assert file.attrs["title"] == "notes"
            assert (file["soft"][...] == X).all()
            assert list(file["x"].dims[0][0]) == list(range(12))

    return check


@pytest.mark.parametrize(
    ("precision", "types", "bound"), [("double", "Dd", 1e-15), ("single", "Ff", 1e-6)]
)
def test_there_and_back_in_a_new_file(precision, types, bound):
    np.save("x.npy", X.real)
    bf.transform_file("x.npy", "g.out:/a/b/half", real=True, precision=precision)
    bf.transform_file("g.out:/a/b/half", "g.out:/a/back", real=True, inverse=True)
    half, back = load("g.out", "a/b/half"), load("g.out", "a/back")
    assert half.dtype.char + back.dtype.char == types
    assert error(half, np.fft.rfft2(X.real)) <= bound
    assert error(back, X.real) <= bound


def test_adding_and_replacing(older):
    Path("f.h5").chmod(0o640)
    Path("link.h5").symlink_to("f.h5")
    save(noise(1 << 16), "long.h5")
    sizes = []
    for _ in range(3):
        bf.transform_file("long.h5:/x", "link.h5:/g/y")
        sizes.append(Path("f.h5").stat().st_size)
    assert sizes[2] < sizes[0] + (1 << 16)
    assert_spectrum(load("f.h5", "g/y"), noise(1 << 16))
    bf.transform_file("f.h5:/x", "f.h5:/g/y")
    assert_spectrum(load("f.h5", "g/y"), X)
    older()
    assert Path("link.h5").is_symlink()
    assert Path("f.h5").stat().st_mode & 0o777 == 0o640


def test_a_dataset_replaces_its_own_input_and_not_its_other_name():
    save(X)
    with h5py.File("f.h5", "a") as file:
        file["twin"] = file["x"]
    bf.transform_file("f.h5:/x", "f.h5:/x")
    assert_spectrum(load("f.h5", "x"), X)
    assert (load("f.h5", "twin") == X).all()


@pytest.mark.parametrize(
    "keywords",
    [{"userblock_size": 1024}, {"libver": "v110"}, {"fs_strategy": "page", "fs_persist": True}],
    ids=str,
)
def test_files_with_other_settings(keywords):
    with h5py.File("f.h5", "w", **keywords) as file:
        file["x"] = X
    header = b"#" * keywords.get("userblock_size", 0)
    with open("f.h5", "r+b") as file:
        file.write(header)
    for name in "y", "z", "y":
        bf.transform_file("f.h5:/x", f"f.h5:/{name}")
    save(-X, name="later")
    for name in "y", "z":
        assert_spectrum(load("f.h5", name), X)
    assert (load("f.h5", "x") == X).all()
    assert Path("f.h5").read_bytes().startswith(header)


def test_outputs_that_would_lose_something(older):
    save(X, "other.h5", "g/x")
    with h5py.File("f.h5", "a") as file:
        file["far"] = h5py.ExternalLink("other.h5", "/g")
    Path("notes.h5").write_text("notes")
    Path("cut.h5").write_bytes(Path("f.h5").read_bytes()[:-100])
    causes = {
        "f.h5": "names no dataset",
        "f.h5:/g/": "names no dataset",
        "f.h5:/g": "is a group",
        "f.h5:/soft": "is a link",
        "f.h5:/g/time": "is a dimension",
        "f.h5:/x/y": "'x' is not a group",
        "f.h5:/far/x": "'far' is not a group",
        "notes.h5:/y": "not an HDF5 or netCDF-4 file",
        "cut.h5:/y": "truncated",
        "gone/f.h5:/y": "No such file",
    }
    for output, cause in causes.items():
        refused(cause, "other.h5:/g/x", output)
    with h5py.File("f.h5", "a"):
        refused("open for writing", "other.h5:/g/x", "f.h5:/y")


@pytest.mark.parametrize("fault", ["full", "quota", "terminate-writing", "kill-writing", "nan"])
def test_a_failure_leaves_the_file_as_it_was(bigfft, older, fault):
    before = snapshot()
    assert bigfft("--input", "f.h5:/x", "--output", "f.h5:/x", ranks=2, fault=fault).code != 0
    if fault == "kill-writing":
        for hidden in Path().glob(".bigfft-partial-*"):
            hidden.unlink()
    assert snapshot() == before


def test_a_disk_that_fills_under_libhdf5(bigfft, older):
    before = snapshot()
    outcome = bigfft("--input", "f.h5:/x", "--output", "f.h5:/y", fault="full-after-one-write")
    outcome.assert_refused(3, "cannot write 'f.h5': No space left")
    assert snapshot() == before


def test_the_copy_counts_in_the_room_that_is_needed(older):
    save(np.zeros(1 << 17), name="large")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(bf.Error, match="ulimit -f.*takes a copy"):
            bf.transform_file("f.h5:/x", "f.h5:/y")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    older()


def test_jobs_that_add_to_one_file_at_once(program, older):
    words = [program, "--input", "f.h5:/x", "--accel", "none", "--output"]
    jobs = [subprocess.Popen([*words, f"f.h5:/y{n}"], stdout=subprocess.DEVNULL) for n in range(4)]
    assert [job.wait(120) for job in jobs] == [0] * 4
    for n in range(4):
        assert_spectrum(load("f.h5", f"y{n}"), X)
    older()


def test_the_filter(bigfft):
    save(X.real)
    flags = ["filter", "--input", "f.h5:/x", "--lowpass", 99, "--output", "f.h5:/y", "--spectrum"]
    bigfft(*flags, "f.h5:/s").assert_refused(2, "named for two outputs")
    assert bigfft(*flags, "g.h5:/s").code == 0
    assert error(load("f.h5", "y"), X.real) <= 1e-15
    assert error(load("g.h5", "s"), np.fft.fftshift(np.log1p(abs(np.fft.fft2(X.real))))) <= 1e-15


def test_the_c_example(launch):
    save(X.real)
    assert launch(BUILD / "file_spectrum", "f.h5:/x", "f.h5:/y").code == 0
    assert error(load("f.h5", "y"), np.fft.rfft2(X.real)) <= 1e-15
