"""SigMF archives, as Python's tarfile writes them."""

import io
import json
import tarfile
from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import error, noise

X = noise(300).astype("c8")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def metadata(captures=(), **fields):
    fields = {f"core:{key}": value for key, value in {"datatype": "cf32_le", **fields}.items()}
    return json.dumps({"global": fields, "captures": captures}).encode()


def pack(members, tar_format=tarfile.PAX_FORMAT):
    with tarfile.open("r.sigmf", "w", format=tar_format) as archive:
        folder = tarfile.TarInfo("r")
        folder.type = tarfile.DIRTYPE
        archive.addfile(folder)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def assert_spectrum_of(x):
    assert error(np.load("y.npy"), np.fft.fft(x.astype(complex))) <= 1e-6


@pytest.mark.parametrize(
    "tar_format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]
)
@pytest.mark.parametrize("stem", ["r/r", "é" * 30 + "/" + "n" * 80], ids=["short", "long"])
def test_either_order_of_the_files_in_every_tar_format(tar_format, stem):
    members = [(stem + ".sigmf-data", X.tobytes()), (stem + ".sigmf-meta", metadata())]
    for order in members, members[::-1]:
        pack({"r/._r.sigmf-meta": b"macOS", **dict(order)}, tar_format)
        bf.transform_file("r.sigmf", "y.npy")
        assert_spectrum_of(X)


def test_ranks_read_one_channel_between_a_header_and_a_trailer(bigfft):
    meta = metadata([{"core:header_bytes": 5}], dataset="r.iq", trailing_bytes=3, num_channels=2)
    pack({"r/r.sigmf-meta": meta, "r/r.iq": b"start" + X.tobytes() + b"end"})
    assert bigfft("--input", "r.sigmf", "--channel", 1, "--output", "y.npy", ranks=2).code == 0
    assert_spectrum_of(X[1::2])


GOOD = {"r.sigmf-meta": metadata(), "r.sigmf-data": X.tobytes()}


@pytest.mark.parametrize(
    ("cause", "members", "keywords"),
    [
        ("leave out --dtype", GOOD, {"dtype": "c8"}),
        ("several recordings", {**GOOD, "s.sigmf-meta": metadata()}, {}),
        ("no .sigmf-meta", {"notes": b"text"}, {}),
        ("lacks 'r.sigmf-data'", {"r.sigmf-meta": metadata()}, {}),
        ("metadata_only", {"r.sigmf-meta": metadata(metadata_only=True)}, {}),
        ("in 'r.sigmf', 'r.sigmf-meta' is not JSON", {**GOOD, "r.sigmf-meta": b""}, {}),
        ("not a whole number", {**GOOD, "r.sigmf-data": bytes(9)}, {}),
    ],
)
def test_bad_archives(cause, members, keywords):
    pack(members)
    with pytest.raises(bf.InvalidError, match=cause):
        bf.transform_file("r.sigmf", **keywords)


def test_a_truncated_archive():
    pack(GOOD, tarfile.USTAR_FORMAT)
    whole = Path("r.sigmf").read_bytes()
    for length in 1030, 1600, 4000:  # within the metadata, the data's tar header, and the data
        Path("r.sigmf").write_bytes(whole[:length])
        with pytest.raises(bf.InvalidError, match="truncated"):
            bf.transform_file("r.sigmf")
