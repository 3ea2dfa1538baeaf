"""--pad and --power, and the metadata of their outputs."""

import json
from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
import scipy.fft
from conftest import INF, error, noise

BREAKS = " Any breaks in the data? (1 yes, 0 no)  =  {}\n"
PAIR = " On/Off bin pair #{:3}                   =  {:<11}, {}\n"
REAL_POWER = {"real": True, "power": True}
TAIL = " Type of observation (EM band)          =  Radio\n"

pytestmark = pytest.mark.usefixtures("_in_own_folder")


def check(x, expected, limit=2e-15, **keywords):
    np.save("x.npy", x)
    assert bf.transform_file("x.npy", "y.npy", verify="full", threads=1, **keywords)["verified"]
    got = np.load("y.npy")
    assert (got.shape, got.dtype.kind) == (expected.shape, expected.dtype.kind)
    assert error(got, expected) <= limit


def with_means(x, shape, axes):
    kept = x[tuple(slice(n) for n in shape)]
    padded = np.broadcast_to(kept.mean(axes, keepdims=True), shape).copy()
    padded[tuple(slice(n) for n in kept.shape)] = kept
    return padded


@pytest.mark.parametrize("size", [1, 37, 90, 91, 128])
def test_a_series_as_numpy_pads_and_cuts_it(size):
    x = noise(90)
    check(x, np.fft.fft(x, size), size=size, pad="zero")
    check(x, np.fft.ifft(x, size), size=size, pad="zero", inverse=True)
    check(x.real, np.fft.rfft(x.real, size), size=size, pad="zero", real=True)
    check(x[:46], np.fft.irfft(x[:46], size), size=size, pad="zero", real=True, inverse=True)
    check(x + 3, np.fft.fft(with_means(x + 3, [size], 0)), size=size, pad="mean")
    check(x.real, scipy.fft.dct(x.real, n=size), size=size, pad="zero", kind="dct2")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(8, 9, 10), (3, 4, 5), (4, 9, 7), (5, 6, 12)])
def test_a_cube_in_either_order(order, shape):
    x = np.asarray(noise((5, 6, 7)) + 2, order=order)
    every, flags = (0, 1, 2), {"shape": shape, "pad": "zero"}
    check(x, np.fft.fftn(x, shape, every), **flags)
    check(x, np.fft.irfftn(x, shape, every), real=True, inverse=True, **flags)
    check(x, np.fft.fftn(with_means(x, shape, every)), shape=shape, pad="mean")
    two = {"shape": shape[::-2], "axes": (2, 0)}
    real = np.asarray(x.real, order=order)
    check(real, np.fft.rfftn(real, *two.values()), real=True, pad="zero", **two)
    check(x, np.fft.irfftn(x, *two.values()), real=True, inverse=True, pad="zero", **two)
    padded = with_means(x, (shape[0], 6, shape[2]), (0, 2))
    check(x, np.fft.fftn(padded, axes=(0, 2)), pad="mean", **two)
    check(x, np.fft.fft(x, shape[1], 1), size=shape[1], axes=[1], pad="zero")


def test_each_row_of_a_batch_has_its_own_mean():
    x = noise((9000, 5)).real + np.arange(9000)[:, None]
    expected = np.fft.rfft(np.pad(x, ((0, 0), (0, 3)), "mean"))
    for stored in x, x.ravel(), np.asfortranarray(x):
        check(stored, expected, batch=9000, size=8, pad="mean", real=True)


def test_what_is_cut_off_is_not_read():
    x = np.append(noise(8), np.nan)
    check(x, np.fft.fft(x[:8]), size=8, pad="mean")
    with pytest.raises(bf.InvalidError, match=r"element 8 of 'x\.npy' is NaN"):
        bf.transform_file("x.npy", size=16, pad="mean")


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"shape": (4, 5, 7)}, "give --pad zero"),
        ({"shape": (5, 5, 6)}, "give --pad zero"),
        ({"size": 8, "pad": "edge"}, "--pad takes zero or mean, not 'edge'"),
        ({"size": 8, "pad": "zero", "axes": (0, 1)}, "axis 2 of 'x.npy', which is not transformed"),
        ({"shape": (8, 5, 6), "pad": "mean", "axes": [2]}, "adds whole transforms"),
        ({"shape": (8, 8), "pad": "zero"}, "not the 8 rows"),
        ({"shape": (8, 8), "pad": "zero", "axes": (0, 7)}, "axis"),
        ({"shape": (2**30,) * 3, "pad": "zero"}, r"2\^48"),
    ],
)
def test_padding_without_a_meaning_is_refused(keywords, cause):
    np.save("x.npy", noise((4, 5, 6)))
    with pytest.raises(bf.InvalidError, match=cause):
        bf.transform_file("x.npy", "y.npy", **keywords)
    assert [path.name for path in Path().iterdir()] == ["x.npy"]


def test_power():
    x = noise(140000)
    check(x, abs(np.fft.fft(x)) ** 2, power=True)
    x = x[:60].reshape(6, 10)
    check(x.real, abs(np.fft.rfft2(x.real, (8, 8))) ** 2, shape=(8, 8), pad="zero", **REAL_POWER)
    check(x.real, scipy.fft.dctn(x.real) ** 2, power=True, kind="dct2")
    check(x.astype("c8"), abs(np.fft.ifft2(x)) ** 2, 1e-6, power=True, inverse=True)
    assert np.load("y.npy").dtype == np.float32


@pytest.mark.parametrize(
    ("x", "output", "cause"),
    [
        (np.full(8, 1e19, "f4"), "y.npy", "power overflows.*--precision double"),
        (np.full(8, 1e154), "y.raw", "power overflows"),
        (np.ones(8), "y.fft", "cannot hold a power spectrum"),
        (np.ones(8), "y.dat", "cannot hold a power spectrum"),
    ],
)
def test_power_that_the_output_cannot_hold(x, output, cause):
    np.save("x.npy", x)
    with pytest.raises(bf.InvalidError, match=cause):
        bf.transform_file("x.npy", output, **REAL_POWER)
    assert [path.name for path in Path().iterdir()] == ["x.npy"]


def inf(name, samples, pairs, newline="\n"):
    lines = "".join(PAIR.format(i + 1, *pair) for i, pair in enumerate(pairs))
    text = INF.format(name, samples) + BREAKS.format(int(bool(pairs))) + lines + TAIL
    return text.replace("\n", newline).encode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "size", "after"),
    [
        ([], 100, []),
        ([], 60, []),
        ([], 128, [(0, 99), (127, 127)]),
        ([(0, 79), (99, 99)], 128, [(0, 79), (127, 127)]),
        ([(0, 79), (99, 99)], 80, []),
        ([(0, 29), (50, 99)], 40, [(0, 29), (39, 39)]),
        ([(0, 29), (50, 99)], 60, [(0, 29), (50, 59)]),
    ],
)
def test_the_inf_has_the_new_length_and_marks_the_padding(before, size, after, newline):
    x = noise(100).real.astype("f4")
    x.tofile("x.dat")
    Path("x.inf").write_bytes(inf("x", 100, before, newline))
    bf.transform_file("x.dat", "y.fft", size=size, pad="mean")
    assert Path("y.inf").read_bytes() == inf("y", size, after, newline)
    bf.transform_file("y.fft", "y.dat")
    assert error(np.fromfile("y.dat", "f4"), with_means(x, [size], 0)) <= 1e-6


def test_a_padded_spectrum_spans_the_same_time():
    x = noise(100).real.astype("f4")
    x.tofile("x.dat")
    Path("x.inf").write_bytes(inf("x", 100, [(0, 79), (99, 99)]))
    bf.transform_file("x.dat", "x.fft")
    for size in 50, 200:
        bf.transform_file("x.fft", "y.dat", size=size, pad="zero")
        assert error(np.fromfile("y.dat", "f4"), np.fft.irfft(np.fft.rfft(x), size)) <= 1e-6
    expected = inf("y", 200, [(0, 159), (199, 199)]).replace(b"6.4e-05", b"3.2e-05")
    assert Path("y.inf").read_bytes() == expected
    bf.transform_file("x.fft", "y.sigmf-meta", size=200, pad="zero")
    assert metadata("y")["global"]["core:sample_rate"] == pytest.approx(1 / 3.2e-5, rel=1e-15)


def test_one_inf_cannot_serve_two_lengths():
    np.ones(100, "f4").tofile("x.dat")
    Path("x.inf").write_text(INF.format("x", 100))
    with pytest.raises(bf.InvalidError, match=r"'x\.inf' cannot describe both"):
        bf.transform_file("x.dat", "x.fft", size=128, pad="zero")
    assert Path("x.inf").read_text() == INF.format("x", 100)


def metadata(name):
    return json.loads(Path(f"{name}.sigmf-meta").read_text())


@pytest.mark.parametrize(("second", "kept"), [(433.92e6, 433.92e6), (868e6, None)])
def test_a_recording_keeps_its_rate_and_its_frequency(second, kept):
    x = noise(100).astype("c8")
    x.tofile("x.sigmf-data")
    captures = [{"core:sample_start": 0, "core:frequency": 433.92e6}, {"core:frequency": second}]
    about = {"core:datatype": "cf32_le", "core:sample_rate": 2048000, "core:sha512": "0"}
    Path("x.sigmf-meta").write_text(json.dumps({"global": about, "captures": captures}))
    bf.transform_file("x.sigmf-meta", "p.sigmf-meta", size=128, pad="zero", power=True)
    assert error(np.fromfile("p.sigmf-data", "f4"), abs(np.fft.fft(x, 128)) ** 2) <= 1e-6
    assert metadata("p")["global"]["core:datatype"] == "rf32_le"
    assert "power spectrum" in metadata("p")["global"]["core:description"]
    bf.transform_file("x.sigmf-meta", "y.sigmf-meta")
    bf.transform_file("y.sigmf-meta", "back.sigmf-meta", inverse=True)
    for name in "p", "y", "back":
        assert metadata(name)["global"]["core:sample_rate"] == 2048000
        assert "core:sha512" not in metadata(name)["global"]
        assert metadata(name)["captures"][0].get("core:frequency") == kept
    assert "core:description" not in metadata("back")["global"]


@pytest.mark.parametrize(("order", "layout"), [("F", "block"), ("C", "pencil")])
def test_the_command_on_several_ranks(bigfft, order, layout):
    x = np.asarray(noise((9, 14, 11)).real + 1, order=order)
    np.save("x.npy", x)
    flags = "--input x.npy --output y.npy --shape 12x10x16 --pad mean --real --power --json"
    assert bigfft(*flags.split(), "--layout", layout, ranks=3).record["shape"] == [12, 10, 16]
    expected = abs(np.fft.rfftn(with_means(x, (12, 10, 16), (0, 1, 2)))) ** 2
    assert error(np.load("y.npy"), expected) <= 2e-15


def test_a_slow_length_gets_a_suggestion_that_works_in_a_dry_run(bigfft):
    np.zeros(100003, "f4").tofile("x.dat")
    flags = "--input", "x.dat", "--json"
    (warning,) = bigfft(*flags, "--threads", 1).warnings
    advice = f"--size {bf.next_fast_length(100003)} --pad zero"
    assert advice in warning
    assert bigfft(*flags, "--dry-run").warnings == [warning]
    padded = bigfft(*flags, *advice.split(), "--dry-run")
    assert (padded.record["n"], padded.warnings) == (bf.next_fast_length(100003), [])


def test_the_flags_need_what_they_work_on(bigfft):
    bigfft("--size", 8, "--pad", "zero", "--dry-run").assert_refused(2, "--pad describes a file")
    np.save("x.npy", np.ones(8))
    (warning,) = bigfft("--input", "x.npy", "--pad", "zero", "--dry-run").warnings
    assert "--pad has no effect without --size" in warning
