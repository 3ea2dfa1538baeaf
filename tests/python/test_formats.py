"""Every format and type, through transform_file, which runs a job in this process."""

import bz2
import gzip
import io
import json
import lzma
import os
import tarfile
import wave
from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import INF, error, noise


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert list(tmp_path.rglob(".*")) == []


def transformed(path, **keywords):
    assert bf.transform_file(path, "y.npy", verify="full", **keywords)["verified"]
    return np.load("y.npy")


def check(got, expected, single):
    assert (got.shape, got.real.dtype) == (expected.shape, np.float32 if single else np.float64)
    assert error(got, expected) <= (1e-6 if single else 2e-15)


def samples(dtype, shape=90):
    """They reach the ends of an integer type's range."""
    dtype, x = np.dtype(dtype), noise(shape)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        x = np.random.default_rng(1).integers(limits.min, limits.max, shape, dtype.char, True)
    elif dtype.kind != "c":
        x = x.real > 0 if dtype.kind == "b" else x.real * np.exp(3 * x.imag - 6)
    return x.astype(dtype)


@pytest.mark.parametrize("code", "?bBhHiIlLefdgFDG")
def test_npy_and_raw_files_of_every_type(code):
    for order in "<>":
        x = samples(np.dtype(code).newbyteorder(order))
        expected = np.fft.fft(x.astype(complex))
        np.save("x.npy", x)
        check(transformed("x.npy"), expected, code in "efF")
        x.tofile("capture.iq")
        check(transformed("capture.iq", dtype=x.dtype), expected, code in "efF")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("layout", ["block", "transposed"])
def test_two_dimensions_and_batches(order, layout):
    x = samples("f8", (7, 15))
    np.save("x.npy", np.asarray(x, order=order))
    np.save("half.npy", np.asarray(noise((7, 8)), order=order))
    half = np.load("half.npy")
    for path, keywords, expected in [
        ("x.npy", {}, np.fft.fft2(x)),
        ("x.npy", {"real": True}, np.fft.rfft2(x)),
        ("x.npy", {"batch": 7, "inverse": True}, np.fft.ifft(x)),
        ("x.npy", {"batch": 7, "real": True}, np.fft.rfft(x)),
        ("half.npy", {"real": True, "inverse": True}, np.fft.irfft2(half)),
        (
            "half.npy",
            {"real": True, "inverse": True, "shape": (7, 15)},
            np.fft.irfft2(half, (7, 15)),
        ),
        (
            "half.npy",
            {"real": True, "inverse": True, "batch": 7, "size": 15},
            np.fft.irfft(half, 15),
        ),
    ]:
        check(transformed(path, layout=layout, **keywords), expected, False)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("layout", ["block", "transposed"])
@pytest.mark.parametrize(
    "shape",
    [(4, 6, 10), (17, 1, 5), (1, 3, 19, 1), (3, 150, 2), (2, 5, 1, 7, 3), (3, 2, 1, 2, 5, 2, 2, 3)],
)
def test_many_dimensions(order, layout, shape):
    x = noise(shape)
    np.save("x.npy", np.asarray(x, order=order))
    np.save("real.npy", np.asarray(x.real, order=order))
    for axes in None, (0, -1), (1,), (-2, 0), (-1,):
        keywords = {"axes": axes, "layout": layout}
        check(transformed("x.npy", **keywords), np.fft.fftn(x, axes=axes), False)
        check(transformed("x.npy", inverse=True, **keywords), np.fft.ifftn(x, axes=axes), False)
        if axes is None or axes[-1] == -1:
            half = np.fft.rfftn(x.real, axes=axes)
            check(transformed("real.npy", real=True, **keywords), half, False)
            np.save("half.npy", np.asarray(half, order=order))
            back = transformed("half.npy", real=True, inverse=True, size=shape[-1], **keywords)
            check(back, x.real, False)


def test_flags_give_a_flat_file_its_axes():
    x = samples("i2")
    x.tofile("x.dat")
    check(transformed("x.dat", dtype="i2", shape=(9, 10)), np.fft.fft2(x.reshape(9, 10)), False)
    got = transformed("x.dat", dtype="i2", shape=(3, 5, 6), axes=(0, 2))
    check(got, np.fft.fftn(x.reshape(3, 5, 6), axes=(0, 2)), False)
    got = transformed("x.dat", dtype="i2", batch=3, precision="single")
    check(got, np.fft.fft(x.reshape(3, 30)), True)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("precision", [None, "double"])
def test_presto_files_go_there_and_back_with_their_inf(newline, precision):
    x = samples("f4", 154)
    x.tofile("x.dat")
    Path("x.inf").write_bytes(INF.format("x", 154).replace("\n", newline).encode())
    bf.transform_file("x.dat", "spec.trum.fft", precision=precision)
    expected = np.fft.rfft(x.astype(float))
    expected[0] += 1j * expected[-1]
    check(np.fromfile("spec.trum.fft", "c8"), expected[:-1], True)
    bf.transform_file("spec.trum.fft", "back.dat", precision=precision, verify="full")
    check(np.fromfile("back.dat", "f4"), x, True)
    assert Path("back.inf").read_bytes() == INF.format("back", 154).replace("\n", newline).encode()


def test_the_inf_is_optional_and_a_shared_one_is_left_alone():
    np.arange(16, dtype="f4").tofile("x.dat")
    bf.transform_file("x.dat", "y.fft")
    assert np.fromfile("y.fft", "c8")[0] == 120 - 8j
    assert not Path("y.inf").exists()
    Path("x.inf").write_text(INF.format("other", 16))
    bf.transform_file("x.dat", "x.fft")
    assert Path("x.inf").read_text() == INF.format("other", 16)


def test_an_inf_beside_the_output_is_neither_lost_nor_left_wrong():
    for name, samples in ("a", 16), ("b", 8):
        np.ones(samples, "f4").tofile(f"{name}.dat")
        Path(f"{name}.inf").write_text(INF.format(name, samples))
    np.save("x.npy", np.ones(4))
    for source, cause in ("a.dat", "describes 'b.dat'"), ("x.npy", "not for the 4 samples"):
        with pytest.raises(bf.InvalidError, match=cause):
            bf.transform_file(source, "b.fft")
    assert Path("b.inf").read_text() == INF.format("b", 8)
    for _ in range(2):
        bf.transform_file("a.dat", "c.fft", dtype="float32")
        assert Path("c.inf").read_text() == INF.format("c", 16)


def test_data_below_single_precision_is_refused():
    np.save("x.npy", 1e-60 * noise(8))
    with pytest.raises(bf.InvalidError, match="below single precision"):
        bf.transform_file("x.npy", "y.npy", precision="single")


def test_a_new_file_follows_the_umask_and_keeps_its_spelling():
    np.save("x.npy", noise(8))
    before = os.umask(0o027)
    bf.transform_file(b"x.npy", "Y.SIGMF-DATA", threads=0, tolerance=0)
    os.umask(before)
    assert Path("Y.SIGMF-DATA").stat().st_mode & 0o777 == 0o640


def record(data, captures=(), encoding="utf-8", **fields):
    Path("x.sigmf-data").write_bytes(data)
    meta = {"global": {f"core:{key}": value for key, value in fields.items()}, "captures": captures}
    Path("x.sigmf-meta").write_text(json.dumps(meta), encoding)


@pytest.mark.parametrize(
    "name", ["f32_le", "f64_be", "i32_le", "i16_be", "u32_be", "u16_le", "i8", "u8"]
)
def test_sigmf_recordings_of_every_type(name):
    kind, bits = name[0], int(name[1:].partition("_")[0])
    x = samples(f"{'>' if name.endswith('be') else '<'}{kind}{bits // 8}", (50, 3, 2))
    wide, single = x.astype(float), name.startswith("f32")
    record(x.tobytes(), datatype="c" + name, num_channels=3)
    check(transformed("x.sigmf-meta", channel=2), np.fft.fft(wide[:, 2] @ [1, 1j]), single)
    record(x.tobytes(), datatype="r" + name)
    check(transformed("x.sigmf-data", real=True), np.fft.rfft(wide.ravel()), single)


def test_a_recording_inside_another_file_and_one_as_output():
    x = samples("c8")
    fields = {"datatype": "cf32_le", "dataset": "x.wav", "trailing_bytes": 3}
    record(b"", [{"core:header_bytes": 44}], "utf-8-sig", **fields)
    Path("x.wav").write_bytes(bytes(44) + x.tobytes() + b"end")
    bf.transform_file("x.sigmf-meta", "y.sigmf-meta")
    check(np.fromfile("y.sigmf-data", "c8"), np.fft.fft(x.astype(complex)), True)
    check(transformed("y.sigmf-data", inverse=True), x, True)


def refused(cause, path, output="y.npy", **keywords):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    with pytest.raises(bf.InvalidError, match=cause):
        bf.transform_file(path, output, **keywords)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("cause", "fields", "keywords"),
    [
        ("no core:datatype", {}, {}),
        ("unknown core:datatype 'cf16_le'", {"datatype": "cf16_le"}, {}),
        ("unknown core:datatype 'cf32'", {"datatype": "cf32"}, {}),
        ("2 channels; choose one with --channel", {"datatype": "ci8", "num_channels": 2}, {}),
        ("no --channel 2", {"datatype": "ci8", "num_channels": 2}, {"channel": 2}),
        ("core:num_channels", {"datatype": "ci8", "num_channels": "2"}, {}),
        ("not a whole number of samples of 16 bytes", {"datatype": "cf64_le"}, {}),
        ("is empty", {"datatype": "ci8", "trailing_bytes": 99}, {}),
        ("metadata_only", {"datatype": "ci8", "metadata_only": True}, {}),
        ("metadata_only", {"datatype": "ci8", "metadata_only": True, "dataset": "gone.iq"}, {}),
        (
            "requires the SigMF extension 'packed'",
            {"datatype": "ci8", "extensions": [{"name": "packed", "optional": False}]},
            {},
        ),
        ("extension 'old'", {"datatype": "ci8", "extensions": {"old": "v1.2.3"}}, {}),
        ("a file beside it", {"datatype": "ci8", "dataset": "../x"}, {}),
        (
            "between its captures",
            {"datatype": "ci8", "captures": [{"core:header_bytes": 2}] * 2},
            {},
        ),
        ("not JSON in UTF-8", {"datatype": "ci8", "encoding": "utf-16"}, {}),
        ("complex numbers", {"datatype": "ci8"}, {"real": True}),
        ("leave out --dtype", {"datatype": "ci8"}, {"dtype": "f4"}),
    ],
)
def test_bad_recordings(cause, fields, keywords):
    record(bytes(24), **fields)
    refused(cause, "x.sigmf-data", **keywords)


@pytest.mark.parametrize("extensions", [[{"name": "a", "optional": True}], {"a": "optional"}])
def test_a_dataset_that_exists_overrides_metadata_only(extensions):
    x = samples("c8")
    record(b"", datatype="cf32_le", dataset="x.iq", metadata_only=True, extensions=extensions)
    x.tofile("x.iq")
    check(transformed("x.sigmf-meta"), np.fft.fft(x.astype(complex)), True)


def test_names_that_differ_in_case_are_different_recordings():
    x = samples("i2")
    record(bytes(8), datatype="ri8")
    x.tofile("x.SIGMF-DATA")
    Path("x.SIGMF-META").write_text('{"global": {"core:datatype": "ri16_le"}}')
    for name in "x.SIGMF-DATA", "x.SIGMF-META":
        check(transformed(name), np.fft.fft(x), False)


def written_by(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("x"))


def write_wav(file):
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(64))


HDF5 = b"\x89HDF\r\n\x1a\n"
CONTAINERS = {
    "tar archive": written_by(write_tar),
    "zip archive": written_by(lambda file: np.savez(file, np.ones(4))),
    "gzip": gzip.compress(bytes(64)),
    "by gzip": gzip.compress(bytes(64), 0),
    "bzip2": bz2.compress(bytes(64)),
    "xz": lzma.compress(bytes(64)),
    "WAV": written_by(write_wav),
    "HDF5": HDF5,
    "an HDF5": b"a user's block".ljust(1024) + HDF5,
    "netCDF": b"CDF\x02" + bytes(7) + b"\x0a",
    "FITS": b"SIMPLE  =                    T".ljust(2880),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_container_is_not_taken_for_samples_under_any_name(kind):
    content = CONTAINERS[kind]
    for name, keywords in ("x.bin", {}), ("x.iq", {"dtype": "u1"}), ("x.dat", {}):
        Path(name).write_bytes(content + bytes(-len(content) % 4))
        refused(f"^(?!.*--dtype).*{kind}", name, **keywords)


@pytest.mark.parametrize("start", [b"PK\3\4", b"\x1f\x8b\x08", b"RIFF", b"CDF\1", b"II*\0", b"P5"])
def test_samples_may_start_like_a_container(start):
    for rest in bytes(600), samples("u1", 600).tobytes():
        Path("x.iq").write_bytes(start + rest)
        check(transformed("x.iq", dtype="u1"), np.fft.fft(np.fromfile("x.iq", "u1")), False)


def test_a_short_signature_counts_with_its_extension():
    Path("x.TIF").write_bytes(b"II*\0" + bytes(60))
    refused("TIFF", "x.TIF", dtype="u1")


def test_half_a_recording():
    Path("x.sigmf-data").write_bytes(bytes(8))
    refused("x.sigmf-meta.*both of its files", "x.sigmf-data")


def test_bad_presto_files():
    Path("x.dat").write_bytes(bytes(30))
    refused("not a whole number of samples of 4 bytes", "x.dat")
    Path("x.dat").write_bytes(bytes(28))
    refused("even count of samples, not 7", "x.dat", "y.fft")
    refused("only --real --inverse gives", "x.dat", "y.dat")
    Path("x.inf").write_text(INF.format("x", 8))
    refused("is for 7 samples, but 'x.inf' states 8", "x.dat")
    Path("x.inf").write_text("notes")
    refused("does not state the 'Number of bins", "x.dat")
    Path("z.fft").write_bytes(bytes(32))
    refused("is for a spectrum", "z.fft", "y.fft")
    refused("even count of samples, not 9", "z.fft", size=9)
    np.save("large.npy", np.full(8, 1e38))
    refused("beyond the float32 of 'y.fft'", "large.npy", "y.fft")


def test_flags_that_contradict_the_file():
    np.save("x.npy", np.ones((6, 5)) * 1e300)
    Path("x.iq").write_bytes(bytes(24))
    refused("give --dtype", "x.iq")
    refused("numeric type", "x.iq", dtype="U1")
    refused("not the 4 rows of --batch", "x.iq", dtype="f4", batch=4)
    refused("holds 6 elements, but a length of 7 has 7", "x.iq", dtype="f4", size=7)
    refused("not the 5 rows of --shape", "x.npy", shape=(5, 6))
    refused("beyond single precision", "x.npy", precision="single")
    refused("not for rows", "x.npy", "y.sigmf-data")
    Path("x.npy").rename("x.raw")
    refused("NumPy's header", "x.raw", dtype="f8")


@pytest.mark.parametrize(
    ("cause", "keywords"),
    [
        ("no axis 3", {"axes": [3]}),
        ("no axis -4", {"axes": [-4]}),
        ("axis 2 is named twice", {"axes": [2, -1]}),
        ("from 1 to 3 axes", {"axes": []}),
        ("exclude each other", {"axes": [0], "batch": 2}),
        ("use --axes", {"batch": 2}),
        ("not the 3 x 2 rows of --shape", {"shape": (3, 2, 4)}),
        ("not the 6 rows of --shape", {"shape": (6, 4)}),
        ("a length of 5 has 5", {"shape": (2, 3, 5)}),
        ("from 1 to 8 lengths", {"shape": (1,) * 9}),
        ("exclude each other", {"shape": (2, 3, 4), "size": 4}),
        ("not 0", {"size": 0}),
        ("batch must be at least 1", {"batch": 0}),
        ("channel must be at least 0", {"channel": -1}),
        ("precision must be one of", {"precision": "half"}),
        ("layout must be one of", {"layout": "diagonal"}),
        ("full, bins or none", {"verify": "some"}),
        ("'fastest'", {"algorithm": "fastest"}),
        ("thread count", {"threads": -1}),
        ("tolerance", {"tolerance": 2}),
        ("null character", {"accel": "none\0"}),
    ],
)
def test_bad_keywords(cause, keywords):
    np.save("x.npy", np.ones((2, 3, 4)))
    refused(cause, "x.npy", **keywords)


def test_a_failed_check_is_an_exception_and_writes_nothing():
    np.save("x.npy", noise(1000))
    with pytest.raises(bf.VerificationError, match="over the limit"):
        bf.transform_file(Path("x.npy"), "y.npy", tolerance=2e-17)
    assert not Path("y.npy").exists()
