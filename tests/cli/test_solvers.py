"""Cosine and sine axes, a halved axis anywhere, and pencils: reports, checks and refusals."""

import numpy as np
import pytest
from conftest import BUILD, error, noise

QUICK = ["--accel", "none", "--repeat", 1, "--json"]


def test_the_record_and_the_table_give_kinds_and_grid(bigfft):
    flags = ["--shape", "6x5x8", "--axes", "2,0", "--kind", "dst1,dct2", "--grid", "1x2"]
    run = bigfft(*flags, *QUICK, ranks=2).record
    dry = bigfft(*flags, *QUICK, "--dry-run").record
    expected = {"axes": [0, 2], "kind": ["dct2", "dst1"], "grid": [1, 2], "layout": "pencil"}
    for record, prefix in (run, ""), (dry, "predicted_"):
        assert {key: record[key] for key in expected} == expected
        assert (record["real"], record["ranks"]) == (True, 2)
        flop = record[prefix + "tflops"] * record[prefix + "seconds"] * 1e12
        assert flop == pytest.approx(5 * 2.5 * 48 * np.log2(48))
    assert run["verified"]
    assert dry["min_nodes"] == 1
    heading = bigfft(*flags, "--dry-run").out.splitlines()[2]
    assert heading.endswith("dct2 x dst1, out of place, pencil layout, 1 x 2 grid")


@pytest.mark.parametrize(
    ("flags", "ranks", "real"),
    [
        ("--size 40000 --kind dct1 --precision single", None, True),
        ("--size 7 --batch 500 --kind dst3 --inverse", None, True),
        ("--shape 2x2x2x2x2x2x2x2 --kind dct1", None, True),
        ("--shape 20x30x40 --kind dft,dct2,dft", None, False),
        ("--shape 50x40x33 --real --in-place --threads 2", None, True),
        ("--shape 9x10x11 --real --inverse --axes 2,1 --grid 2x2", 4, True),
    ],
)
def test_generated_data_verifies(bigfft, flags, ranks, real):
    record = bigfft(*flags.split(), *QUICK, ranks=ranks).record
    assert (record["verified"], record["real"]) == (True, real)
    assert min(record["errors"].values()) >= 0


def test_padding_does_not_change_the_generated_data(bigfft, tmp_path):
    """Only the real transform pads its rows; the cosine transform reveals the samples."""
    flags = ["--shape", "5x70x130", *QUICK]
    assert bigfft(*flags, "--real", "--output", "y.npy").code == 0
    assert bigfft(*flags, "--kind", "dct2", "--output", "c.npy").code == 0
    assert bigfft("--input", "c.npy", "--kind", "dct2", "--inverse", "--output", "x.npy").code == 0
    assert error(np.load(tmp_path / "y.npy"), np.fft.rfftn(np.load(tmp_path / "x.npy"))) < 2e-15


@pytest.mark.parametrize(("size", "samples"), [([], 8), (["--size", 9], 9)])
def test_the_size_is_that_of_the_halved_axis(bigfft, tmp_path, size, samples):
    x = noise((5, 3, 4))
    np.save(tmp_path / "x.npy", x)
    flags = ["--input", "x.npy", "--output", "y.npy", "--real", "--inverse", "--axes", "2,0"]
    assert bigfft(*flags, *size).code == 0
    assert error(np.load(tmp_path / "y.npy"), np.fft.irfftn(x, (4, samples), (2, 0))) < 2e-15


@pytest.mark.parametrize(
    ("lost", "element_bytes", "ranks", "flags"),
    [
        (0, 8, 1, "--kind dct2"),
        (209, 8, 1, "--kind dst1,dct1,dst3 --inverse"),
        (77, 16, 1, "--kind dct4,dft --axes 2,1"),
        (100, 16, 1, "--real --axes 2,0"),
        (101, 16, 4, "--real --kind dft,dct2,dft --grid 2x2"),
    ],
)
def test_one_lost_element_fails_the_check_of_bins(
    launch, program, tmp_path, lost, element_bytes, ranks, flags
):
    np.save(tmp_path / "x.npy", noise((5, 6, 7)).real)
    launcher = ["mpirun", "-n", ranks] if ranks > 1 else []
    damage = [f"LD_PRELOAD={BUILD}/tests/liblost_bin.so", f"LOST={lost}"]
    damage += [f"ELEMENT_BYTES={element_bytes}"]
    outcome = launch(*launcher, "env", *damage, program, "--input", "x.npy", *flags.split())
    outcome.assert_refused(1, "failed verification")


@pytest.mark.parametrize(("fault", "kind"), [("sign", "dct2"), ("axis", "dst1")])
def test_the_wrong_transform_fails_although_its_round_trip_is_exact(bigfft, fault, kind):
    outcome = bigfft("--shape", "3x3x3", "--axes", "0,2", "--kind", kind, *QUICK, fault=fault)
    outcome.assert_refused(1, "failed verification")
    errors = outcome.records[0]["errors"]
    assert errors["round_trip"] < 1e-15 < 1e-3 < errors["bins"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--size 8 --kind dct5", "dst3 or dst4, not 'dct5'"),
        ("--size 8 --kind dft,", "not ''"),
        ("--size 8 --kind " + ",".join(["dft"] * 9), "up to 8 kinds"),
        ("--shape 4x4x4 --kind dft,dct2", "one for each of 3"),
        ("--size 1 --kind dct1", "at least 2 points"),
        ("--shape 4x4x4 --grid 4", "as 4x8"),
        ("--shape 4x4x4 --grid 2x2 --ranks 3", "grid"),
        ("--size 8 --kind dct2 --output y.fft", "spectrum of a DFT"),
        ("--size 8 --kind dct2 --output y.dat", "write a .npy or .raw file"),
        ("--shape 4x4 --kind dct2 --output y.sigmf-data", "use a .npy file"),
        ("--input x.npy --kind dct2 --real --inverse", "leave out --real"),
        ("--input x.npy --real --inverse --axes 1,0 --shape 9x3", "a length of 9 has 5"),
    ],
)
def test_bad_usage(bigfft, tmp_path, flags, cause):
    np.save(tmp_path / "x.npy", noise((4, 3)))
    bigfft(*flags.split(), "--dry-run").assert_refused(2, cause)


@pytest.mark.parametrize(
    ("flags", "layout"),
    [
        ("--real --inverse --in-place --layout transposed", "transposed"),
        ("--kind dct1,dst2,dct4 --layout transposed", "transposed"),
        ("--real --precision single --grid 1x2", "block"),
    ],
)
def test_fftw_is_compared_on_every_kind(bigfft, flags, layout):
    flags = ["--shape", "12x10x9", *flags.split(), "--compare=fftw", "--plan-time", 0]
    _, fftw = bigfft(*flags, *QUICK, ranks=2).records
    if fftw["status"] == "skipped" and "build" in fftw["reason"]:
        pytest.skip(fftw["reason"])
    assert (fftw["verified"], fftw["layout"], fftw["grid"]) == (True, layout, [2, 1])
