"""Datasets as h5py writes them."""

from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import noise
from hdf5_files import assert_read_as, assert_spectrum, h5py, load, refused, save

pytestmark = pytest.mark.usefixtures("_in_own_folder")
X = noise((6, 10, 7))
STORAGE = {
    "contiguous": {},
    "chunked": {"chunks": (4, 3, 5)},
    "extensible": {"chunks": (8, 16, 2), "maxshape": (None, None, 7)},
    "gzip": {"chunks": (4, 3, 5), "compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": {"chunks": (4, 10, 5), "compression": "lzf", "shuffle": True},
}
TYPES = ["?", "i1", "u1"] + [
    order + name
    for name in ("i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16")
    for order in "<>"
]


def samples(dtype):
    kind = np.dtype(dtype).kind
    values = {"b": X.real > 0, "u": abs(20 * X.real), "c": X}.get(kind, 20 * X.real)
    return values.astype(dtype)


@pytest.mark.parametrize("storage", STORAGE)
def test_every_type_in_either_byte_order(storage):
    for number, dtype in enumerate([*TYPES, np.longdouble, np.clongdouble]):
        save(samples(dtype), name=f"g/{number}", **STORAGE[storage])
        assert_read_as(f"f.h5:/g/{number}", samples(dtype))


@pytest.mark.parametrize(("dtype", "result"), [(">f4", "c8"), ("c8", "c8"), ("i2", "c16")])
def test_the_type_sets_the_precision(dtype, result):
    save(samples(dtype))
    bf.transform_file("f.h5:/x", "y.npy")
    assert np.load("y.npy").dtype == result


@pytest.mark.parametrize(
    ("ranks", "storage", "layout"),
    [(2, "contiguous", "cyclic"), (3, "gzip", "block"), (4, "lzf", "pencil")],
)
def test_ranks_read_and_write_their_parts(bigfft, ranks, storage, layout):
    save(X, **STORAGE[storage])
    flags = ["--input", "f.h5:/x", "--output", "f.h5:/y", "--layout", layout]
    if layout == "cyclic":
        save(X.ravel(), name="series")
        flags[1] = "f.h5:/series"
    outcome = bigfft(*flags, ranks=ranks)
    assert outcome.code == 0, outcome.err
    assert_spectrum(load("f.h5", "y"), X.ravel() if layout == "cyclic" else X)
    assert (load("f.h5", "x") == X).all()


def test_compressed_columns_that_overflow_the_chunk_cache():
    x = np.zeros((1100, 4000))
    x[::7, ::5] = noise((158, 800)).real
    save(x, chunks=(1100, 3), compression="lzf")
    bf.transform_file("f.h5:/x", "y.npy", real=True, axes=[1], verify="none")
    assert abs(np.load("y.npy") - np.fft.rfft(x)).max() <= 1e-12


def test_complex_records_of_other_programs():
    records = {
        "matlab": [("real", "f8"), ("imag", "f8")],
        "swapped": [("i", ">f4"), ("r", ">f4")],
        "integers": [("re", "i2"), ("im", "i2")],
        "padded": np.dtype([("r", "f4"), ("i", "f8")], align=True),
    }
    x = np.round(20 * X)
    for name, dtype in records.items():
        stored = np.zeros(x.shape, dtype)
        for field in stored.dtype.names:
            stored[field] = x.real if field[0] == "r" else x.imag
        save(stored, name=name)
        assert_read_as(f"f.h5:/{name}", x)


@pytest.mark.parametrize("libver", ["earliest", "v110"])
def test_a_users_block_links_and_rarer_storage(libver):
    x = np.round(20 * X.real)
    save(x, "other.h5")
    x.tofile("x.raw")
    with h5py.File("f.h5", "w", userblock_size=1 << 17, libver=libver) as file:
        file["x"] = x
        file["soft"] = h5py.SoftLink("/x")
        file["far"] = h5py.ExternalLink("other.h5", "/x")
        file.create_dataset("external", x.shape, "f8", external=[("x.raw", 0, x.nbytes)])
        file.create_dataset("scaled", data=x.astype("i4"), scaleoffset=0)
        layout = h5py.VirtualLayout(x.shape, "f8")
        layout[:2] = h5py.VirtualSource("other.h5", "x", x.shape)[:2]
        layout[2:] = h5py.VirtualSource(file["x"])[2:]
        file.create_virtual_dataset("virtual", layout)
        compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        compact.set_layout(h5py.h5d.COMPACT)
        file.create_dataset("compact", data=x, dcpl=compact)
    for name in "x", "soft", "far", "external", "scaled", "virtual", "compact":
        assert_read_as(f"f.h5:/{name}", x)
    Path("other.h5").unlink()
    refused("is a link to 'other.h5:/x'", "f.h5:/far")
    refused("its source 'other.h5' cannot be read", "f.h5:/virtual")


def test_unwritten_parts_have_the_fill_value():
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("part", (40,), "f8", chunks=(8,), fillvalue=3)[10:13] = 1
        file.create_dataset("none", (40,), "f8", fillvalue=2)
    for name in "part", "none":
        assert_read_as(f"f.h5:/{name}", load("f.h5", name))


def test_names():
    Path("12:00").mkdir()
    for path, name in ("run.mat", "x"), ("plain", "é/a b"), ("12:00/f.H5", "t:0/x.npy"):
        save(X, path, name)
        assert_read_as(f"{path}:/{name}", X)
    save(X)
    assert_read_as("f.h5:x", X)
    Path("a:").mkdir()
    np.save("a:/x.npy", X)
    assert_read_as("a:/x.npy", X)


def test_the_message_lists_the_datasets(bigfft):
    save(X, name="g/cube")
    save(X[0, 0], name="row")
    listed = r"It has /g/cube \(6 x 10 x 7\), /row \(7\)$"
    for name in "f.h5", "f.h5:", "f.h5:/", "f.h5:/nothing", "f.h5:/row/x":
        refused(listed, name)
    refused(r"is a group.*It has /g/cube \(6 x 10 x 7\)$", "f.h5:/g")
    bigfft("--input", "f.h5", ranks=2).assert_refused(2, "/g/cube (6 x 10 x 7), /row (7)")
    Path("f.h5").rename("f.dat")
    refused(listed, "f.dat")
    with h5py.File("many.h5", "w") as file:
        file.update({f"dataset{number}": [1] for number in range(200)})
    refused("/dataset0 .* and more$", "many.h5")


def test_datasets_that_cannot_be_transformed():
    with h5py.File("f.h5", "w") as file:
        file["text"] = ["a", "b"]
        file["table"] = np.zeros(4, [("time", "f8"), ("flux", "f8")])
        file["empty"] = np.zeros((3, 0))
        file["null"] = h5py.Empty("f8")
        file["deep"] = np.zeros((1,) * 9)
        file["nan"] = [1, 2, np.nan]
        file.create_dataset("plugin", (8,), "f8", compression=400, allow_unknown_filter=True)
    causes = {
        "text": "holds text",
        "table": "records that are not complex numbers",
        "empty": "no elements",
        "null": "no elements",
        "deep": "9 dimensions",
        "nan": "element 2 .* NaN",
        "plugin": "filter 400.*HDF5_PLUGIN_PATH",
    }
    for name, cause in causes.items():
        refused(cause, f"f.h5:/{name}")
    refused("leave out --dtype", "f.h5:/nan", dtype="f8")


def test_files_that_cannot_be_read(capfd):
    refused("cannot read 'f.h5': No such file", "f.h5:/x")
    Path("f.h5").write_text("notes")
    refused("not an HDF5 or netCDF-4 file", "f.h5:/x")
    Path("f.h5").unlink()
    save(X, **STORAGE["gzip"])
    with h5py.File("f.h5", "a") as file:
        chunk = file["x"].id.get_chunk_info(3).byte_offset
        refused("open for writing", "f.h5:/x")
    whole = Path("f.h5").read_bytes()
    Path("f.h5").write_bytes(whole[:-100])
    refused("truncated", "f.h5:/x")
    Path("f.h5").write_bytes(whole[: chunk + 20] + bytes(8) + whole[chunk + 28 :])
    refused("cannot read 'f.h5:/x'.*checksum", "f.h5:/x", "y.npy")
    assert capfd.readouterr().err == ""


def test_a_dataset_of_a_later_format_is_listed_and_explained():
    save(X)
    with h5py.File("f.h5") as file:
        layout = bytes([3, 1]) + file["x"].id.get_offset().to_bytes(8, "little")
    Path("f.h5").write_bytes(Path("f.h5").read_bytes().replace(layout, b"\x63" + layout[1:]))
    refused("It has /x$", "f.h5")
    refused("bad version number.*a later release", "f.h5:/x")
