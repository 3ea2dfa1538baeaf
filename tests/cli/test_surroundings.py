"""Hostile surroundings: the answer is right or the error clear, and no file is lost."""

import itertools
import os
import sys

import numpy as np
import pytest
from conftest import BUILD, error, noise

SANITIZED = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="it has its own allocator")
FILES = ["--input", "x.npy", "--output", "y.npy", "--accel", "none"]
X = noise(3 << 12)


@pytest.fixture(autouse=True)
def _files(tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "y.npy").write_text("older")
    yield
    assert (np.load(tmp_path / "x.npy") == X).all()
    assert list(tmp_path.glob(".bigfft*")) == []


def assert_right(outcome, folder):
    assert outcome.code == 0, outcome.err
    assert error(np.load(folder / "y.npy"), np.fft.fft(X)) < 1e-15
    (folder / "y.npy").write_text("older")


@SANITIZED
@pytest.mark.parametrize("victim", [0, 1])
def test_every_allocation_of_the_command_may_fail(launch, program, tmp_path, victim):
    """BIGFFT_EVERY_FAULT asks for all of them."""
    step = 1 if "BIGFFT_EVERY_FAULT" in os.environ else 7
    command = [program, *FILES, "--layout", "cyclic", "--verify", "full"]
    for number in itertools.count(1, step):
        starved = ["env", f"LD_PRELOAD={BUILD}/tests/libstarve.so", f"STARVE={number}", *command]
        ranks = [command, starved] if victim else [starved, command]
        outcome = launch("mpirun", "-n", 1, *ranks[0], ":", "-n", 1, *ranks[1])
        if outcome.code:
            outcome.assert_refused(3, "allocate")
            assert (tmp_path / "y.npy").read_text() == "older"
        else:
            assert_right(outcome, tmp_path)
        if "starved" not in outcome.err:
            break
    print(f"{number - 1} allocations on rank {victim}")
    assert number > 20


@pytest.mark.parametrize("fault", ["kill", "kill-writing"])
def test_a_killed_rank_ends_the_job(bigfft, tmp_path, fault):
    assert bigfft(*FILES, ranks=2, fault=fault, OMPI_MCA_odls_base_sigkill_timeout="1").code != 0
    assert (tmp_path / "y.npy").read_text() == "older"
    for partial in tmp_path.glob(".bigfft-partial-*"):  # where a launcher kills without warning
        partial.unlink()


def test_a_full_disk_is_found_out_at_once(launch, program, tmp_path):
    (tmp_path / "small").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64k none small && "$@"', "sh"]
    if launch(*mounted, "true").code:
        pytest.skip("namespaces are not allowed")
    outcome = launch(*mounted, program, "--input", "x.npy", "--output", "small/y.npy")
    outcome.assert_refused(3, "make room")


def test_a_decimal_comma_changes_nothing(launch, bigfft, tmp_path):
    if launch("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE").code:
        pytest.skip("there is no German locale")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE"}
    record = bigfft(*FILES, "--tolerance", "0.5", "--json", **german).record
    assert record["error_limit"] == 0.5
    script = """import bigfft, locale
locale.setlocale(locale.LC_ALL, "")
assert locale.localeconv()["decimal_point"] == ","
print(bigfft.transform_file("x.npy", "y.npy", tolerance=0.5)["error_limit"])"""
    if "ASAN_OPTIONS" not in os.environ:
        assert launch(sys.executable, "-c", script, **german).out == "0.5\n"


def test_a_home_that_cannot_be_written_costs_only_time(bigfft, tmp_path):
    flags = *FILES, "--compare=sixstep", "--plan-time", 0.1, "--tune"
    assert_right(bigfft(*flags, ranks=2, HOME="/proc", XDG_CACHE_HOME=""), tmp_path)


@SANITIZED
def test_a_limit_on_address_space_is_met_or_named(launch, program):
    limited = ["sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh", program, "--accel", "none"]
    limited += ["--repeat", 1, "--threads", 2, "--verify", "bins", "--json"]
    assert launch(*limited, "--log2n", 26).record["in_place"]
    launch(*limited, "--log2n", 27).assert_refused(3, "ulimit -v")


def test_huge_pages_may_be_off(launch, program, tmp_path):
    script = "import ctypes, os, sys; assert ctypes.CDLL(None).prctl(41, 1, 0, 0, 0) == 0"
    script += "; os.execvp('mpirun', sys.argv[1:])"  # PR_SET_THP_DISABLE is inherited
    assert_right(launch(sys.executable, "-c", script, "mpirun", "-n", 2, program, *FILES), tmp_path)


@pytest.mark.parametrize("algorithm", ["pipeline", "soi"])
def test_ranks_may_differ_in_cache_and_instruction_set(launch, program, algorithm):
    def rank(cache, kernels):
        machine = f"HWLOC_SYNTHETIC=package:1 l2:{os.cpu_count()}(size={cache}) core:1 pu:1"
        flags = ["--log2n", 23, "--algorithm", algorithm, "--no-shared-memory", "--repeat", 1]
        return ["-n", 1, "env", machine, program, *flags, "--json", "--kernels", kernels]

    outcome = launch("mpirun", *rank(2**17, "portable"), ":", *rank(2**22, "auto"))
    assert outcome.record["verified"]
