"""Files as users save them, against NumPy."""

import numpy as np
import pytest
from conftest import error, noise


@pytest.fixture
def transform(bigfft, tmp_path):
    def run(x, *flags, ranks=None):
        if x is not None:
            np.save(tmp_path / "x.npy", x)
        outcome = bigfft("--input", "x.npy", "--output", "y.npy", "--json", *flags, ranks=ranks)
        assert outcome.record["verified"]
        assert sorted(path.name for path in tmp_path.iterdir()) == ["x.npy", "y.npy"]
        return np.load(tmp_path / "y.npy")

    return run


@pytest.mark.parametrize(
    ("log2n", "ranks", "flags"),
    [
        (0, 2, []),
        (2, 7, ["--in-place"]),
        (17, None, ["--verify", "full"]),
        (19, 3, ["--in-place", "--verify", "full"]),
        (12, 3, ["--algorithm", "sixstep", "--plan-time", 0]),
        (12, 2, ["--compare", "--plan-time", 0, "--repeat", 2]),
    ],
)
def test_both_directions_agree_with_numpy(bigfft, tmp_path, log2n, ranks, flags):
    x = noise(2**log2n)
    np.save(tmp_path / "x.npy", x)
    for direction, expected in (([], np.fft.fft(x)), (["--inverse"], np.fft.ifft(x))):
        outcome = bigfft("--input", "x.npy", "--output", "y.npy", *flags, *direction, ranks=ranks)
        assert outcome.code == 0, outcome.err
        y = np.load(tmp_path / "y.npy")
        assert (y.dtype, y.shape) == (np.complex128, x.shape)
        assert error(y, expected) <= 1e-15


def test_real_samples_give_the_whole_spectrum(transform):
    x = noise(2**16).real + 1e6
    assert error(transform(x, "--verify", "full", ranks=3), np.fft.fft(x)) <= 1e-15


N = 2**16
AWKWARD = {
    "constant": np.ones(N),
    "impulse": np.eye(1, N, 12345)[0],
    "tone": np.exp(2j * np.pi * (777 * np.arange(N) % N) / N),
    "comb": (np.arange(N) % 64 == 0) * 1.0,
    "ramp": np.arange(N, dtype=float),
    "huge": noise(N) * 1e290,
    "tiny": noise(N) * 1e-290,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_signals_verify(transform, name):
    x = AWKWARD[name]
    assert error(transform(x, "--verify", "full"), np.fft.fft(x)) <= 1e-15
    assert error(transform(x, "--verify", "full", "--inverse"), np.fft.ifft(x)) <= 1e-15


def test_zeros_and_subnormal_numbers_verify(transform):
    assert not transform(np.zeros(256), "--verify", "full").any()
    x = noise(4096) * 1e-315
    assert np.abs(transform(x, "--verify", "full", "--inverse") - np.fft.ifft(x)).max() < 1e-322


@pytest.mark.parametrize(
    ("version", "header"),
    [
        (1, "{'descr': '<f8', 'fortran_order': True, 'shape': (4L,), }"),
        (2, '{"shape":(4,),"fortran_order":False,"descr":"<f8"}'),
        (3, "{'descr': '<f8', 'fortran_order': False, 'shape': ( 4 , )}" + " " * 9000),
    ],
    ids=["python2", "compact", "padded"],
)
def test_headers_of_other_writers(transform, tmp_path, version, header):
    length = (len(header) + 1).to_bytes(2 if version == 1 else 4, "little")
    head = b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + b"\n"
    (tmp_path / "x.npy").write_bytes(head + np.arange(4.0).tobytes())
    assert transform(None, ranks=2).tolist() == [6, -2 + 2j, -2, -2 - 2j]


@pytest.mark.parametrize("name", ["obs 12:30 é'\"$(x)%s.NPY", "n" * 250 + ".npy"], ids=len)
def test_the_output_may_replace_the_input_under_any_name(bigfft, tmp_path, name):
    x, path = noise(1024), tmp_path / name
    with path.open("wb") as file:
        np.save(file, x)
    path.chmod(0o640)
    assert bigfft("--input", name, "--output", name, ranks=2).code == 0
    assert error(np.load(path), np.fft.fft(x)) <= 1e-15
    assert path.stat().st_mode & 0o777 == 0o640
    assert list(tmp_path.iterdir()) == [path]


def test_the_output_is_written_through_a_link(bigfft, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "y.npy").symlink_to("scratch/spectrum.npy")
    assert bigfft("--log2n", 5, "--output", "y.npy").code == 0
    assert (tmp_path / "y.npy").is_symlink()
    assert np.load(tmp_path / "scratch/spectrum.npy").shape == (32,)
