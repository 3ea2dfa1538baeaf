"""bigfft filter, against NumPy."""

import os

import numpy as np
import pytest
from conftest import error, noise

pytestmark = pytest.mark.skipif(os.environ.get("BIGFFT_NETPBM") == "false", reason="no Netpbm")
DEVICE = pytest.mark.skipif(os.environ.get("BIGFFT_OPENCL") == "false", reason="no OpenCL")
ALL = "--accel opencl --accel-share 1"


def picture(rows, columns, white):
    return np.random.default_rng(rows).integers(0, white + 1, (rows, columns))


def pgm(image, white, header="P5\n{1} {0}\n{2}\n"):
    head = header.format(*image.shape, white).encode()
    if "P2" in header:
        return head + " ".join(map(str, image.ravel())).encode()
    return head + image.astype(">u2" if white > 255 else "u1").tobytes()


def read_pgm(path, shape, white):
    head = f"P5\n{shape[1]} {shape[0]}\n{white}\n".encode()
    assert path.read_bytes().startswith(head)
    return np.fromfile(path, ">u2" if white > 255 else "u1", offset=len(head)).reshape(shape)


def filtered(image, radius, highpass):
    down, along = (np.rint(np.fft.fftfreq(n) * n) for n in image.shape)
    return np.fft.ifft2(
        np.fft.fft2(image) * ((np.hypot(down[:, None], along) > radius) == highpass)
    )


@pytest.mark.parametrize(
    ("shape", "white", "header", "flags", "ranks"),
    [
        ((64, 64), 255, "P5\n# by GIMP\n{1} # wide\n{0}\n{2}\n", "--highpass 5", None),
        ((5, 6), 255, "P5\r\n{1} {0}\r\n{2}\r\n", "--lowpass 2", None),
        ((45, 77), 65535, "P5 {1} {0} {2}\n", "--lowpass 9.5", 3),
        ((2, 9), 1000, "\ufeffP2\r\n#\r\n{1} {0}\r\n{2}\r\n", "--lowpass 2", 3),
        pytest.param((64, 32), 255, "P5 {1} {0} {2} ", f"--lowpass 5 {ALL}", 2, marks=DEVICE),
        pytest.param(
            (50, 72),
            255,
            "P5 {1} {0} {2} ",
            f"--highpass 0 {ALL} --accel-arithmetic int8",
            2,
            marks=DEVICE,
        ),
    ],
)
def test_images_agree_with_numpy(bigfft, tmp_path, shape, white, header, flags, ranks):
    image = picture(*shape, white)
    (tmp_path / "x.pgm").write_bytes(pgm(image, white, header))
    files = "--input", "x.pgm", "--output", "y.pgm", "--spectrum", "s.pgm"
    record = bigfft("filter", *files, *flags.split(), "--json", ranks=ranks).record
    assert record["verified"]
    assert (record["direction"], record["accel_share"]) == ("forward and inverse", ALL in flags)
    expected = filtered(image, float(flags.split()[1]), "high" in flags).real.clip(0, white)
    assert np.abs(read_pgm(tmp_path / "y.pgm", shape, white) - expected).max() <= 0.501
    spectrum = np.fft.fftshift(np.log1p(np.abs(np.fft.fft2(image))))
    difference = read_pgm(tmp_path / "s.pgm", shape, 255) - spectrum * 255 / spectrum.max()
    assert np.abs(difference).max() <= 0.501


@pytest.mark.parametrize("kind", ["f4", "c16"])
def test_arrays_keep_their_kind_and_their_negative_values(bigfft, tmp_path, kind):
    x = np.asfortranarray(noise((30, 41)) if kind == "c16" else noise((30, 41)).real, kind)
    np.save(tmp_path / "x.npy", x)
    flags = "--input", "x.npy", "--output", "x.npy", "--highpass", 3, "--spectrum", "s.npy"
    assert bigfft("filter", *flags, ranks=2).code == 0
    assert np.load(tmp_path / "x.npy").dtype == kind
    assert error(np.load(tmp_path / "x.npy"), filtered(x, 3, True)) < 1e-6
    spectrum = np.fft.fftshift(np.log1p(np.abs(np.fft.fft2(x))))
    assert error(np.load(tmp_path / "s.npy"), spectrum) < 1e-6


@pytest.mark.parametrize(
    ("data", "flags", "cause"),
    [
        (b"P5 4 4 255 short", "", "too short for its 4 x 4"),
        (b"P5 2000000000 2000000000 255 x", "", "not a whole PGM"),
        (b"P2 2 1 9 1 x ", "", "not a whole PGM"),
        (b"P5\r\n1 1\r\n255\r\n\r\n", "", "line ends were converted"),
        (b"P5 1 1 255 x", "--spectrum ./y.pgm", "two outputs"),
        (b"P6 1 1 255 rgb", "", "ppmtopgm"),
        (b"\x89PNG\r\n", "", "magic"),
        (b"P5 1 1 255 x", "--spectrum s.png", "*.pgm"),
        (b"P5 1 1 255 x", "--highpass 1", "exclude"),
        (b"P5 1 1 255 x", "--bandpass 1,2", "excludes"),
        (b"P5 1 1 255 x", "--bandpass 2,1", "smaller first"),
        (b"P5 1 1 255 x", "--bandpass 2", "two radii"),
        (b"P5 1 1 255 x", "--inverse", "takes no --inverse"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(bigfft, tmp_path, data, flags, cause):
    (tmp_path / "x.pgm").write_bytes(data)
    flags = "--input", "x.pgm", "--output", "y.pgm", "--lowpass", 1, *flags.split()
    bigfft("filter", *flags).assert_refused(2, cause)
    assert [path.name for path in tmp_path.iterdir()] == ["x.pgm"]


@pytest.mark.parametrize(
    ("shape", "ranks", "layout"),
    [
        ((30, 41), None, "block"),
        ((45, 31), 3, "transposed"),
        ((33, 1), 2, "transposed"),
        ((1, 33), 2, "transposed"),
        ((21, 2), 3, "transposed"),
    ],
)
def test_a_band_pass_keeps_a_ring(bigfft, tmp_path, shape, ranks, layout):
    np.save(tmp_path / "x.npy", x := noise(shape))
    flags = "--input", "x.npy", "--output", "y.npy", "--bandpass", "5,10"
    assert bigfft("filter", *flags, "--json", ranks=ranks).record["layout"] == layout
    expected = filtered(x, 10, False) - filtered(x, 5, False)
    assert error(np.load(tmp_path / "y.npy"), expected) < 1e-14


def test_a_wrong_transform_writes_no_image(bigfft, tmp_path):
    (tmp_path / "x.pgm").write_bytes(pgm(picture(64, 64, 255), 255))
    flags = "--input", "x.pgm", "--output", "y.pgm", "--lowpass", 9, "--spectrum", "s.pgm"
    outcome = bigfft("filter", *flags, "--json", fault="element")
    outcome.assert_refused(1, "failed verification")
    assert [record["status"] for record in outcome.records] == ["failed"]
    assert [path.name for path in tmp_path.iterdir()] == ["x.pgm"]


@pytest.mark.parametrize(("level", "warning"), [(0.9, "black"), (4095, "100%"), (200, None)])
def test_lost_grey_levels_get_a_warning(bigfft, tmp_path, level, warning):
    np.save(tmp_path / "x.npy", np.full((4, 4), level))
    flags = "--input", "x.npy", "--output", "y.pgm", "--lowpass", 1, "--threads", 1
    outcome = bigfft("filter", *flags)
    assert outcome.code == 0
    assert [warning in line for line in outcome.warnings if "pixel" in line] == [True] * bool(
        warning
    )


def test_a_spectrum_needs_no_filter(bigfft, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((4, 4)))
    assert "Wrote s.npy" in bigfft("filter", "--input", "x.npy", "--spectrum", "s.npy").out
    assert np.load(tmp_path / "s.npy")[2, 2] == pytest.approx(np.log(17))
