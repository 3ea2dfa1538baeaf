"""The command on real data, single precision, any length, batches and 2-D."""

import math

import numpy as np
import pytest
from conftest import INF, error, noise


@pytest.mark.parametrize(
    ("flags", "ranks", "shape"),
    [
        ("--size 100003 --precision single", None, [100003]),
        ("--size 262202 --real --inverse", 2, [262202]),
        ("--size 30030 --real --layout cyclic", 3, [30030]),
        ("--size 15015 --real --inverse --precision single --layout transposed", 2, [15015]),
        ("--shape 201x301 --real --layout transposed --in-place", 3, [201, 301]),
        ("--shape 90X50 --real --inverse --precision single", 2, [90, 50]),
        ("--size 12 --batch 5000 --real", 3, [12]),
        ("--size 2 --real --inverse", None, [2]),
    ],
)
def test_generated_data_verifies_and_is_reported(bigfft, flags, ranks, shape):
    record = bigfft(*flags.split(), "--repeat", 1, "--json", ranks=ranks).record
    single, real, batch = "single" in flags, "real" in flags, 5000 if "batch" in flags else 1
    assert record["verified"]
    assert record["rel_error"] < (1e-6 if single else 3e-15)
    assert (record["shape"], record["n"]) == (shape, math.prod(shape))
    assert (record["real"], record["batch"], record["precision"] == "single") == (
        real,
        batch,
        single,
    )
    flops = (2.5 if real else 5) * batch * record["n"] * math.log2(record["n"])
    assert record["tflops"] == pytest.approx(flops / record["seconds"] / 1e12, rel=1e-6)


@pytest.mark.parametrize(
    "flags",
    [
        "--size 60000 --real",
        "--size 200 --batch 300",
        "--shape 300x200 --real --inverse",
        "--shape 30x40x50 --kind dct2",
    ],
)
@pytest.mark.parametrize("fault", ["swap", "element"])
def test_the_probes_catch_damage_in_every_kind(bigfft, flags, fault):
    outcome = bigfft(*flags.split(), "--repeat", 1, "--verify", "bins", fault=fault)
    outcome.assert_refused(1, "failed verification")


def test_the_table_names_the_problem(bigfft):
    table = bigfft("--size", 1000, "--batch", 256, "--real", "--precision", "single").out
    assert table.startswith("256 forward FFTs of 1000 real singles (1000 KiB)")


def test_baselines_take_what_they_can(bigfft):
    def statuses(*flags):
        outcome = bigfft(*flags, "--compare", "--plan-time", 0, "--repeat", 1, "--json", ranks=2)
        without_fftw = "FFTW-MPI" in (outcome.records[2]["reason"] or "")
        return [record["status"] for record in outcome.records], without_fftw

    found, without_fftw = statuses("--size", 15750)
    assert found == ["ok", "ok", "skipped" if without_fftw else "ok"]
    assert statuses("--shape", "45x70")[0] == ["ok", "skipped", found[2]]
    assert statuses("--shape", "2049x1")[0] == ["ok", "skipped", "skipped"]
    assert statuses("--size", 100, "--real")[0] == ["ok", "skipped", "skipped"]


def test_the_dry_run_halves_memory_for_real_and_for_single(bigfft):
    def bytes_of(*flags):
        flags = "--log2n", 36, "--in-place", "--dry-run", "--ranks", 16, "--json", *flags
        return bigfft(*flags, "--verify", "none").record["peak_bytes_per_rank"] / 2**36

    buffers = 0.02  # they have the same size for every kind
    assert 1 < bytes_of() < 1 + buffers
    assert 0.5 < bytes_of("--real") < 0.5 + buffers
    assert 0.25 < bytes_of("--real", "--precision", "single") < 0.25 + buffers


@pytest.mark.parametrize("layout", ["block", "cyclic"])
def test_ranks_share_the_packed_ends_of_a_presto_spectrum(bigfft, tmp_path, layout):
    x = noise(6006).real.astype("f4")
    x.tofile(tmp_path / "x.dat")
    (tmp_path / "x.inf").write_text(INF.format("x", 6006))
    for source, target in ("x.dat", "y.fft"), ("y.fft", "z.dat"):
        assert bigfft("--input", source, "--output", target, "--layout", layout, ranks=3).code == 0
    expected = np.fft.rfft(x.astype(float))
    expected[0] += 1j * expected[-1]
    assert error(np.fromfile(tmp_path / "y.fft", "c8"), expected[:-1]) <= 1e-6
    assert error(np.fromfile(tmp_path / "z.dat", "f4"), x) <= 1e-6
    assert (tmp_path / "z.inf").read_text() == INF.format("z", 6006)


def test_ranks_share_a_file_in_fortran_order(bigfft, tmp_path):
    x = np.asfortranarray(noise((501, 333)).real, ">f4")
    np.save(tmp_path / "x.npy", x)
    assert bigfft("--input", "x.npy", "--output", "y.npy", "--real", ranks=3).code == 0
    assert error(np.load(tmp_path / "y.npy"), np.fft.rfft2(x.astype(float))) <= 1e-6


@pytest.mark.parametrize("fault", ["full", "quota", "terminate-writing"])
def test_a_failed_write_spares_the_input_that_it_would_replace(bigfft, tmp_path, fault):
    files = {
        "x.sigmf-data": noise(5000).real.astype("f4").tobytes(),
        "x.sigmf-meta": b'{"global": {"core:datatype": "rf32_le"}}',
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    outcome = bigfft("--input", "x.sigmf-meta", "--output", "x.sigmf-data", ranks=2, fault=fault)
    if fault == "terminate-writing":
        assert outcome.code != 0
    else:
        outcome.assert_refused(3, "free space and your quota")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_large_output_is_created_with_striping_hints(bigfft, tmp_path):
    (tmp_path / "a:b").mkdir()
    flags = "--log2n", 24, "--repeat", 1, "--verify", "none", "--output", "a:b/y.raw"
    outcome = bigfft(*flags, fault="show-hints")
    assert "created with striping_factor 2\n" in outcome.err
    assert [path.stat().st_size for path in (tmp_path / "a:b").iterdir()] == [2**28]


def test_raw_pairs_of_integers_go_by_sigmfs_names(bigfft, tmp_path):
    pairs = np.arange(20, dtype="u1")
    pairs.tofile(tmp_path / "x.iq")
    assert bigfft("--input", "x.iq", "--dtype", "cu8", "--output", "y.npy").code == 0
    assert error(np.load(tmp_path / "y.npy"), np.fft.fft(pairs.astype(float).view(complex))) < 1e-15
