"""Transforms of three to eight dimensions, over any axes, on several ranks."""

import numpy as np
import pytest
from conftest import BUILD, error, noise

FILES = ["--input", "x.npy", "--output", "y.npy", "--accel", "none", "--json"]


@pytest.mark.parametrize(
    ("ranks", "shape", "axes", "order", "flags"),
    [
        (1, (3, 1, 2, 2, 5, 2, 2, 3), None, "F", "--inverse"),
        (2, (17, 19, 23), None, "C", "--layout transposed --no-shared-memory"),
        (3, (4, 5, 1, 6), (0, 3), "F", "--real --in-place"),
        (4, (2, 7, 3, 1, 5), (-1, 0, 2), "C", "--inverse --layout transposed"),
        (5, (6, 3, 2, 2, 4, 3), (1, 4), "F", "--layout transposed"),
        (6, (1, 5, 2, 3, 2, 2, 3), None, "C", "--in-place"),
        (7, (3, 2, 11), (0,), "F", "--no-shared-memory"),
    ],
)
def test_files_match_numpy(bigfft, tmp_path, ranks, shape, axes, order, flags):
    x = noise(shape).real if "--real" in flags else noise(shape)
    np.save(tmp_path / "x.npy", np.asarray(x, order=order))
    words = flags.split() + (["--axes", ",".join(map(str, axes))] if axes else [])
    assert bigfft(*FILES, *words, "--verify", "full", ranks=ranks).record["verified"]
    name = "rfftn" if "--real" in flags else "ifftn" if "--inverse" in flags else "fftn"
    got, expected = np.load(tmp_path / "y.npy"), getattr(np.fft, name)(x, axes=axes)
    assert got.shape == expected.shape
    assert error(got, expected) <= 2e-15


def test_the_record_describes_one_transform_and_the_array(bigfft):
    flags = ["--shape", "6x5x8x3", "--axes", "-2,0", "--accel", "none"]
    run = bigfft(*flags, "--json", "--repeat", 1, ranks=2).record
    dry = bigfft(*flags, "--json", "--dry-run", "--ranks", 2).record
    expected = {"n": 48, "shape": [6, 8], "batch": 15, "array_shape": [6, 5, 8, 3], "axes": [0, 2]}
    for record, prefix in (run, ""), (dry, "predicted_"):
        assert {key: record[key] for key in expected} == expected
        flop = record[prefix + "tflops"] * record[prefix + "seconds"] * 1e12
        assert flop == pytest.approx(15 * 5 * 48 * np.log2(48))
    assert run["verified"]
    heading = "15 forward FFTs of 6 x 8 complex doubles (11.2 KiB) along axes 0,2 of 6 x 5 x 8 x 3,"
    assert bigfft(*flags, "--dry-run").out.splitlines()[2].startswith(heading)


@pytest.mark.parametrize(
    ("lost", "flags"),
    [(0, ""), (401, "--axes 1"), (839, "--axes 0,2 --layout transposed"), (77, "--axes 1,3")],
)
def test_one_lost_element_fails_the_check_of_bins(launch, program, tmp_path, lost, flags):
    np.save(tmp_path / "x.npy", noise((4, 5, 6, 7)))
    damage = [f"LD_PRELOAD={BUILD}/tests/liblost_bin.so", f"LOST={lost}", "ELEMENT_BYTES=16"]
    launch("env", *damage, program, *FILES, *flags.split()).assert_refused(1, "failed verification")


@pytest.mark.parametrize("fault", ["sign", "axis"])
def test_the_wrong_transform_fails_although_its_round_trip_is_exact(bigfft, fault):
    outcome = bigfft("--shape", "3x3x3", "--axes", "0,2", "--accel", "none", "--json", fault=fault)
    outcome.assert_refused(1, "failed verification")
    errors = outcome.records[0]["errors"]
    assert errors["round_trip"] < 1e-15 < 1e-3 < errors["bins"]
