"""Files too large for the job's memory. Run as a script, it takes random files on all ranks."""

import os
import signal
import sys
from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import BUILD, INF, ROOT, error, noise

from cli.test_scipy import KINDS, Case, by_scipy

RANDOM_CASES = int(os.environ.get("BIGFFT_OUT_OF_CORE_CASES", "40"))
LENGTHS = [1, 2, 3, 4, 6, 9, 15, 16, 17, 30, 35, 64, 77, 100, 256, 729, 1022, 4096, 15015, 24000]
SMALL = ["--input", "x.npy", "--output", "y.npy", "--memory", "256K", "--json"]

pytestmark = pytest.mark.usefixtures("_in_own_folder")


def random_case(random):
    """Cosine and sine axes are short, since they cannot be split."""
    shape = np.ones(1, int)
    while not 2000 < shape.prod(dtype=float) < 60_000:
        shape = random.choice(LENGTHS, random.choice([1, 1, 2, 2, 3, 4]))
    axes = random.permutation(len(shape))[: max(random.integers(1, len(shape) + 1, 2))]
    kinds = [
        random.choice(KINDS[1:]) if 1 < shape[axis] < 100 and random.random() < 0.25 else "dft"
        for axis in axes
    ]
    flags = " ".join(flag for flag in ("--real", "--inverse") if random.random() < 0.5)
    shape, axes = tuple(shape.tolist()), tuple(axes.tolist())
    return Case(
        0, shape, axes, ",".join(kinds), flags, random.random() < 0.3, random.choice(["C", "F"])
    )


def take_random_files(count):
    from mpi4py import MPI  # noqa: PLC0415

    comm, worst, sweeps = MPI.COMM_WORLD, 0, set()
    random = np.random.default_rng([2026, comm.size])
    for _ in range(count):
        case = random_case(random)
        x, expected = by_scipy(noise(case.shape), case)
        single = random.random() < 0.2
        if comm.rank == 0:
            np.save("x.npy", np.asarray(x, order=case.order))
        comm.barrier()
        record = bf.transform_file(
            "x.npy",
            "y.npy",
            comm=comm,
            shape=case.shape,
            axes=case.axes,
            kind=case.kinds.split(","),
            real="--real" in case.flags,
            inverse="--inverse" in case.flags,
            precision="single" if single else "double",
            threads=int(random.integers(1, 4)),
            memory=int(x.size * random.uniform(2, 4)) + 30_000 * (len(case.axes) > 1),
        )
        got = np.load("y.npy")
        assert record["verified"], case
        assert (got.shape, got.dtype.kind) == (expected.shape, expected.dtype.kind), case
        assert error(got, expected) <= (1e-6 if single else 2e-15), case
        assert sorted(os.listdir()) == ["x.npy", "y.npy"]
        worst = max(worst, 0 if single else error(got, expected))
        sweeps |= {record["out_of_core"] and 1 + (record["scratch_bytes"] > 0)}
        comm.barrier()
    assert sweeps >= {2}
    if comm.rank == 0:
        print(
            f"{count} files on {comm.size} ranks: the worst error is {worst:.2e}, sweeps {sweeps}"
        )


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_random_files_match_scipy(python_on_ranks, monkeypatch, ranks):
    monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{ROOT / 'tests'}")
    outcome = python_on_ranks(ranks, __file__, RANDOM_CASES * (5 - ranks) // 10)
    assert outcome.code == 0, outcome.err[-3000:]
    print(outcome.out)


def test_presto_files_go_there_and_back():
    x = noise(30_000).real.astype("f4")
    x.tofile("x.dat")
    Path("x.inf").write_text(INF.format("x", len(x)))
    assert bf.transform_file("x.dat", "y.fft", memory=64_000)["out_of_core"]
    bins, expected = np.fromfile("y.fft", "c8"), np.fft.rfft(x)
    assert error(np.r_[bins[0].real, bins[1:], bins[0].imag], expected) < 1e-6
    assert bf.transform_file("y.fft", "z.dat", memory=64_000)["out_of_core"]
    assert error(np.fromfile("z.dat", "f4"), x) < 1e-6
    assert sorted(os.listdir()) == ["x.dat", "x.inf", "y.fft", "y.inf", "z.dat", "z.inf"]


def test_raw_samples_are_padded_and_squared():
    x = np.random.default_rng(1).integers(-999, 2000, 20_011).astype(">i2")
    x.tofile("x.raw")
    flags = {"dtype": ">i2", "size": 24_000, "pad": "mean", "real": True, "power": True}
    assert bf.transform_file("x.raw", "y.npy", memory=64_000, **flags)["out_of_core"]
    expected = np.abs(np.fft.rfft(np.r_[x, np.full(24_000 - len(x), x.mean())])) ** 2
    assert error(np.load("y.npy"), expected) < 2e-15


def test_a_batch_takes_one_sweep_and_no_output_is_needed():
    np.save("x.npy", noise((300, 64)))
    record = bf.transform_file("x.npy", axes=[1], memory=64_000)
    assert (record["out_of_core"], record["scratch_bytes"], record["verified"]) == (True, 0, True)
    assert os.listdir() == ["x.npy"]


def test_each_file_of_a_list_goes_out_of_core_if_it_must():
    arrays = {"large.npy": noise(2**19), "small.npy": noise(64)}
    for name, x in arrays.items():
        np.save(name, x)
    records = bf.transform_file(list(arrays), output_dir="out", memory=8 << 20, threads=1)
    assert records[0]["out_of_core"]
    assert all(error(np.load(f"out/{name}"), np.fft.fft(x)) < 2e-15 for name, x in arrays.items())


def test_the_process_stays_within_its_limit(bigfft):
    """The files are large enough for direct I/O, whose many threads each have buffers."""
    x = np.random.default_rng(1).integers(-999, 999, 2**26, "i2")
    np.save("x.npy", x)
    outcome = bigfft("--input", "x.npy", "--output", "y.npy", "--real", "--memory=144M", "--json")
    assert (outcome.record["out_of_core"], outcome.record["resumed"], outcome.warnings) == (
        True,
        0,
        [],
    )
    assert outcome.record["peak_bytes_per_rank"] <= 144 << 20
    assert error(np.load("y.npy"), np.fft.rfft(x)) < 2e-15


def test_direct_io_takes_runs_that_share_their_pages(launch):
    """Only files of 64 MiB or more bypass the cache. Three ranks stop in the second sweep, and two
    resume it, of which one then has its direct writes refused."""

    def run(ranks, **variables):
        preload = f"LD_PRELOAD={BUILD / 'tests/libdisk_faults.so'}"
        words = ["env", preload, BUILD / "bigfft", *SMALL, "--memory=120M", "--threads=2"]
        return launch("mpirun", "-n", ranks, *words, **variables)

    x = noise((15, 5 * 3**10))
    np.save("x.npy", x)
    run(3, FAULT=str(int(signal.SIGUSR1)), FAULT_PANEL="18").assert_refused(75, "is saved in")
    assert run(2, FAULT="direct", FAULT_PANEL="5").record["resumed"] > 0.5
    assert error(np.load("y.npy"), np.fft.fft2(x)) < 2e-15


def test_a_file_that_fits_stays_in_memory(bigfft):
    np.save("x.npy", noise(2**16))
    record = bigfft("--input", "x.npy", "--output", "y.npy", "--memory=1G", "--json").record
    assert (record["out_of_core"], record["resumed"]) == (False, 0)
    assert 0 < record["read_seconds"] + record["write_seconds"] < record["total_seconds"]


def test_the_dry_run_gives_the_disk_space(bigfft):
    np.save("x.npy", noise(2**16))
    predicted, measured = bigfft(*SMALL, "--dry-run").record, bigfft(*SMALL).record
    assert (predicted["out_of_core"], predicted["fits"]) == (True, False)
    assert predicted["scratch_bytes"] == measured["scratch_bytes"] == 16 * 2**16
    assert predicted["disk_bytes"] == 16 * 2**16 + os.path.getsize("y.npy")
    roomy = bigfft(*SMALL[:4], "--dry-run", "--json").record
    assert not bigfft(*SMALL[:4], "--json").record["out_of_core"]
    assert (roomy["out_of_core"], roomy["disk_bytes"]) == (False, os.path.getsize("y.npy"))


@pytest.mark.parametrize(
    ("length", "flags", "code", "cause"),
    [
        (65537, [], 3, "--pad to a length with small factors"),
        (2**16, ["--verify=full"], 3, "without --verify full, a file is transformed out of core"),
        (2**16, ["--scratch=x.npy/work"], 2, "give another --scratch"),
    ],
)
def test_refusals_leave_nothing(bigfft, length, flags, code, cause):
    np.save("x.npy", noise(length))
    bigfft(*SMALL, *flags, ranks=2).assert_refused(code, cause)
    assert os.listdir() == ["x.npy"]


def test_a_late_nan_is_named_and_leaves_nothing(bigfft):
    x = noise(2**16)
    x[-1] = np.nan
    np.save("x.npy", x)
    bigfft(*SMALL, ranks=2).assert_refused(2, "element 65535 of 'x.npy' is NaN")
    assert os.listdir() == ["x.npy"]


if __name__ == "__main__":
    take_random_files(int(sys.argv[1]))
