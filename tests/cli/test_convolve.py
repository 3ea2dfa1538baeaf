"""bigfft convolve, against scipy.signal."""

import os

import bigfft as package
import numpy as np
import pytest
from conftest import INF, error, expected_convolution, noise

FILES = "--input", "x.npy", "--kernel", "k.npy", "--output", "y.npy"
DEVICE = pytest.mark.skipif(os.environ.get("BIGFFT_OPENCL") == "false", reason="no OpenCL")


def save(path, shape, dtype, order="C"):
    values = 100 * noise(shape)
    array = np.asarray(values if dtype[0] == "c" else values.real, dtype, order)
    np.save(path, array)
    return array


@pytest.mark.parametrize(
    ("shapes", "types", "flags", "ranks", "method"),
    [
        ((30001, 20000), "f8 f8 f8", "full", 3, "right-angle"),
        ((1200000, 33), "i2 f4 f8", "same", None, "overlap-save"),
        ((4099, 4099), "f4 f4 f4", "circular --correlate", 2, "whole"),
        ((50, 5000), "f8 c8 c16", "valid --correlate", 2, "whole"),
        (((90, 70), (41, 30)), "f8 f8 f8", "same --no-shared-memory", 3, "whole"),
        (((300, 31), (3, 4)), "c16 f8 c16", "circular", 2, "overlap-save"),
        (((2, 20, 21), (2, 7, 9)), "f4 f4 f8", "valid --precision double", 3, "whole"),
        pytest.param(
            ((200, 64), (3, 3)),
            "f8 f8 f8",
            "full --accel opencl --accel-share 1",
            None,
            "overlap-save",
            marks=DEVICE,
        ),
    ],
)
def test_files_agree_with_scipy(bigfft, tmp_path, shapes, types, flags, ranks, method):
    types, flags = types.split(), flags.split()
    x = save(tmp_path / "x.npy", shapes[0], types[0], "F")
    kernel = save(tmp_path / "k.npy", shapes[1], types[1], "C" if ranks == 2 else "F")
    record = bigfft("convolve", *FILES, "--mode", *flags, "--json", ranks=ranks).record
    y = np.load(tmp_path / "y.npy")
    expected = expected_convolution(x, kernel, flags[0], "--correlate" in flags)
    assert (y.shape, y.dtype) == (expected.shape, types[2])
    assert error(y, expected) <= (5e-6 if y.dtype == "f4" else 1e-14)
    assert record["verified"]
    assert 0 < record["rel_error"] <= record["error_limit"]
    assert (record["accel_share"] > 0) == ("opencl" in flags)
    assert {"pad", "multiply", "crop"} < record["phases"].keys()
    assert record["convolution"] == {
        "mode": flags[0],
        "correlate": "--correlate" in flags,
        "real": y.dtype.kind == "f",
        "method": method,
        "input_shape": list(x.shape),
        "kernel_shape": list(kernel.shape),
        "output_shape": list(y.shape),
    }


def test_a_series_keeps_its_header(bigfft, tmp_path):
    x = noise(1000).real.astype("f4")
    x.tofile(tmp_path / "x.dat")
    (tmp_path / "x.inf").write_text(INF.format("x", 1000))
    kernel = save(tmp_path / "k.npy", 5, "f8")
    files = "convolve", "--input", "x.dat", "--kernel", "k.npy", "--output", "y.dat"
    bigfft(*files).assert_refused(2, "--mode same")
    assert bigfft(*files, "--mode", "same").out.startswith("same convolution of 1000 with 5 to")
    assert error(np.fromfile(tmp_path / "y.dat", "f4"), np.convolve(x, kernel, "same")) < 1e-7
    assert (tmp_path / "y.inf").read_text() == INF.format("y", 1000)


@pytest.mark.skipif(os.environ.get("BIGFFT_NETPBM") == "false", reason="no Netpbm")
def test_an_image_stays_an_image(bigfft, tmp_path):
    (tmp_path / "x.pgm").write_bytes(b"P2 3 2 99 10 20 30 50 60 90 ")
    np.save(tmp_path / "k.npy", np.full((2, 2), 0.25))
    files = "--input", "x.pgm", "--kernel", "k.npy", "--output", "y.pgm"
    assert bigfft("convolve", *files, "--mode", "valid").code == 0
    assert (tmp_path / "y.pgm").read_bytes() == b"P5\n2 1\n99\n" + bytes([35, 50])


def test_python_convolves_raw_files(tmp_path):
    x, kernel, y = (tmp_path / f"{name}.raw" for name in "xky")
    np.array([1, 2, 3], "i2").tofile(x)
    np.array([1, 10], "i2").tofile(kernel)
    assert package.convolve_file(x, kernel, y, dtype="i2", correlate=True)["verified"]
    assert np.fromfile(y) == pytest.approx([10, 21, 32, 3], rel=1e-14)


@pytest.mark.parametrize(
    ("kernel", "flags", "cause"),
    [
        (np.ones(3), "", "is 2-D, but the kernel"),
        (np.ones((9, 2)), "--mode valid", "fit within"),
        (np.ones((9, 2)), "--mode circular", "no longer than"),
        (np.full((2, 2), np.nan), "", "of 'k.npy' is NaN"),
        (np.full((2, 2), 1e307), "", "overflows"),
        (np.ones((2, 2)), "--mode wrap", "full, same, valid or circular"),
        (np.ones((2, 2)), "--real", "takes no --real"),
        (np.ones((2, 2)), "--verify full", "no round trip"),
        (np.ones((2, 2)), "--algorithm fftw", "auto or pipeline"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(bigfft, tmp_path, kernel, flags, cause):
    save(tmp_path / "x.npy", (4, 4), "f8")
    np.save(tmp_path / "k.npy", kernel)
    bigfft("convolve", *FILES, *flags.split()).assert_refused(2, cause)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.npy", "x.npy"]


def test_the_flags_need_the_subcommand_and_it_needs_its_files(bigfft):
    bigfft(*FILES).assert_refused(2, "--kernel is for bigfft convolve")
    bigfft("convolve", *FILES[:4]).assert_refused(2, "needs --input, --kernel and --output")


def test_a_convolution_beyond_the_memory_is_refused(bigfft, tmp_path):
    with (tmp_path / "x.raw").open("wb") as sparse:
        sparse.truncate(2**40)
    files = "--input", "x.raw", "--kernel", "x.raw", "--output", "y.npy"
    outcome = bigfft("convolve", *files, "--dtype", "int8", "--mode", "valid")
    outcome.assert_refused(3, "not enough memory")
    assert "works in memory only: it needs 8 TiB for the input and the output" in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["x.raw"]


@pytest.mark.parametrize("taps", [3, 9000])
def test_a_wrong_transform_writes_nothing(bigfft, tmp_path, taps):
    save(tmp_path / "x.npy", 9000, "f8")
    save(tmp_path / "k.npy", taps, "f8")
    outcome = bigfft("convolve", *FILES, "--json", fault="element")
    outcome.assert_refused(1, "failed verification")
    assert [record["status"] for record in outcome.records] == ["failed"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.npy", "x.npy"]
