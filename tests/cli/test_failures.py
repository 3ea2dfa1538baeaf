"""Bad input and injected faults: one line, the right exit code, and nothing lost."""

import io
import os

import numpy as np
import pytest
from conftest import BUILD


@pytest.fixture(autouse=True)
def _older_output_survives(tmp_path):
    (tmp_path / "y.npy").write_text("older")
    yield
    assert (tmp_path / "y.npy").read_text() == "older"
    assert list(tmp_path.rglob(".*")) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "give a problem"),
        ("--log2n", "needs a value"),
        ("--log2n --json", "needs a value"),
        ("--log2n 49", "from 0 to 48"),
        ("--log2n -1", "from 0 to 48"),
        ("--log2n 2.5", "'2.5'"),
        ("--size 0", "from 1 to"),
        ("--size 99999999999999999999", "from 1 to"),
        ("--shape 4x", "as 480x640"),
        ("--shape 2x2x2x2x2x2x2x2x2", "up to 8 lengths"),
        ("--shape 2000000000x2000000000x2000000000", "at most 2^48"),
        ("--shape 4x4 --axes 0,", "as 0,2"),
        ("--shape 4x4 --axes -3", "no axis -3"),
        ("--shape 4x4 --batch 2", "1-D transforms"),
        ("--shape 4x4 --layout cyclic", "one 1-D transform"),
        ("--log2n 30 --batch 1000000", "at most 2^48"),
        ("--log2n 4 --dtype int16", "with --input"),
        ("--log 10", "unknown flag '--log'"),
        ("--log2n 4 -x", "unknown flag '-x'"),
        ("--log2n 4 extra", "unknown argument 'extra'"),
        ("--log2n 4 --json=1", "takes no value"),
        ("--log2n 4 --size 16", "exclude each other"),
        ("--log2n 4 --in-place --out-of-place", "exclude each other"),
        ("calibrate --real", "1-D complex doubles"),
        ("--log2n 12 --algorithm soi --precision single --tolerance 1e-9", "tolerance of at least"),
        ("--log2n 4 --compare=fftw,mkl", "pipeline, soi, sixstep or fftw, not 'mkl'"),
        ("--log2n 4 --verify some", "full, bins or none"),
        ("--log2n 4 --threads 0", "--threads"),
        ("--log2n 4 --plan-time nan", "--plan-time"),
        ("--log2n 4 --tolerance 0", "--tolerance"),
        ("--log2n 4 --kernels mmx", "'mmx'"),
        ("--input a.npy --input b.npy", "--input is given twice, as 'a.npy' and 'b.npy'"),
        ("--log2n 4 --output z.npy --output=y.npy", "--output is given twice"),
        ("filter --input a.npy --spectrum z.npy --spectrum y.npy", "--spectrum is given twice"),
        ("calibrate --log2n 4 --machine z.npy --machine y.npy", "--machine is given twice"),
        ("--log2n 4 --output y.txt", "*.npy"),
        ("--log2n 4 --output missing/y.npy", "No such file"),
        ("--log2n 4 --output y.npy/y.npy", "Not a directory"),
        ("--log2n 4 --output /proc/y.npy", "cannot write"),
        ("--input missing.npy --output y.npy", "No such file"),
        ("--input . --output y.npy", "not a regular file"),
    ],
)
def test_bad_usage(bigfft, flags, cause):
    outcome = bigfft(*flags.split())
    outcome.assert_refused(2, cause)
    assert (outcome.out, outcome.err.count("\n")) == ("", 1)


def saved(array, save=np.save):
    buffer = io.BytesIO()
    save(buffer, array)
    return buffer.getvalue()


def ending_in(value):
    return saved(np.append(np.ones(63, complex), value))


GOOD = saved(np.ones(64))
BAD_FILES = {
    "is empty": b"",
    "not a .npy file": b"1.0,2.0\n3.0,4.0\n",
    "zip archive": saved(np.ones(4), np.savez),
    "truncated within its header": GOOD[:40],
    "63 of the 64 elements": GOOD[:-1],
    "bytes after the array": GOOD + GOOD,
    "version 9": GOOD[:6] + b"\x09" + GOOD[7:],
    "damaged .npy header": GOOD.replace(b"(64,)", b"(-4,)"),
    "of the 9223372036854775807": GOOD.replace(b"(64,), }" + b" " * 20, b"(" + b"9" * 24 + b",)}"),
    "type '<M8[s]'": saved(np.ones(4, "M8[s]")),
    "type '|O'": saved(np.array([None])),
    "records": saved(np.ones(4, "f8,f8")),
    "9 dimensions": saved(np.ones((2,) * 9)),
    "no elements": saved(np.ones(0)),
    "element 63 of 'x.npy' is NaN": ending_in(complex(0, np.nan)),
    "element 63 of 'x.npy' is infinite": ending_in(-np.inf),
    "overflows": saved(np.full(64, 1e308)),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files(bigfft, tmp_path, cause):
    (tmp_path / "x.npy").write_bytes(BAD_FILES[cause])
    ranks = 3 if "63" in cause else None
    bigfft("--input", "x.npy", "--output", "y.npy", ranks=ranks).assert_refused(2, cause)


def test_a_pipe_does_not_hang_and_a_name_stays_on_one_line(bigfft, tmp_path):
    os.mkfifo(tmp_path / "a\nb.npy")
    bigfft("--input", "a\nb.npy").assert_refused(2, "'a?b.npy' is not a regular file")


def test_paths_that_not_every_rank_sees(launch, tmp_path):
    (tmp_path / "node").mkdir()
    (tmp_path / "x.npy").write_bytes(GOOD)

    def run(*flags):
        rank = ["-n", 1, BUILD / "bigfft", *flags]
        return launch("mpirun", *rank, ":", "-wdir", tmp_path / "node", *rank)

    run("--input", "x.npy").assert_refused(2, "does not see 'x.npy'")
    run("--log2n", 6, "--output", "y.npy").assert_refused(2, "does not see 'y.npy'")
    np.save(tmp_path / "node/x.npy", np.zeros(64))
    run("--input", "x.npy").assert_refused(2, "different files")


def test_ranks_with_different_flags_do_not_hang(launch):
    rank = ["-n", 1, BUILD / "bigfft", "--log2n", 6]
    launch("mpirun", *rank, ":", *rank, "--repeat", 2).assert_refused(2, "different flags")
    rivals = *rank, "--compare=pipeline", ":", *rank, "--compare=sixstep"
    launch("mpirun", *rivals).assert_refused(2, "different flags")


def test_copies_from_a_foreign_launcher_are_refused_once(bigfft):
    copies = [
        bigfft("--log2n", 4, SLURM_STEP_NUM_TASKS="2", SLURM_PROCID=str(rank)) for rank in (0, 1)
    ]
    copies[0].assert_refused(2, "alone in its MPI world")
    assert (copies[1].code, copies[1].err) == (2, "")


def test_a_problem_that_does_not_fit_states_its_need(bigfft):
    bigfft("--log2n", 44, ranks=4).assert_refused(3, "needs 256 TiB in all and 256 TiB on node")
    bigfft("--log2n", 44, "--out-of-place").assert_refused(3, "needs 512 TiB")
    bigfft("--log2n", 48, "--output", "y.npy").assert_refused(3, "needs 4 PiB")


@pytest.mark.parametrize("mode", ["full", "bins"])
@pytest.mark.parametrize("fault", ["sign", "swap", "element", "nan"])
def test_injected_faults_fail_verification(bigfft, fault, mode):
    flags = ["--log2n", 24, "--repeat", 1, "--verify", mode, "--json", "--output", "y.npy"]
    outcome = bigfft(*flags, ranks=2, fault=fault)
    outcome.assert_refused(1, "failed verification")
    assert [(r["status"], r["verified"]) for r in outcome.records] == [("failed", False)]


def test_the_fault_injector_is_harmless_when_idle(bigfft):
    assert bigfft("--log2n", 12, "--json", ranks=2, fault="none").record["verified"]


def test_a_tolerance_that_is_not_met_fails(bigfft):
    outcome = bigfft("--log2n", 12, "--tolerance", "2e-17", "--output", "y.npy")
    outcome.assert_refused(1, "over the limit of 2.0e-17")
    assert "FAILED" in outcome.out


def test_a_terminated_job_leaves_no_partial_file(bigfft):
    assert bigfft("--log2n", 12, "--output", "y.npy", ranks=2, fault="terminate").code != 0
