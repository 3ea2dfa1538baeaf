"""Threads that the system's limits do not allow."""

import subprocess

import pytest


@pytest.fixture
def limited(program):
    """The command's words, under a limit of 4 GB on its address space."""
    words = ["sh", "-c", 'ulimit -s 8192 && ulimit -v 4000000 && exec "$@"', "sh", program]
    if subprocess.run([*words, "--version"], capture_output=True, check=False).returncode:
        pytest.skip("a sanitizer needs more address space")
    return [*words, "--log2n", 16, "--repeat", 1, "--json"]


def test_one_ranks_lack_of_threads_ends_the_job_cleanly(launch, program, limited, tmp_path):
    first = [program, "--log2n", 16, "--repeat", 1, "--json", "--output", "y.npy"]
    second = [*limited, "--output", "y.npy", "--threads", 512]
    outcome = launch("mpirun", "-n", 1, *first, ":", "-n", 1, *second)
    outcome.assert_refused(3, "cannot start 512 threads per rank, with 8 MiB of stack each")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("variable", "size"), [("OMP_STACKSIZE", " 1 g "), ("GOMP_STACKSIZE", "1048576")]
)
def test_the_stack_size_counts(launch, limited, variable, size):
    launch(*limited, "--threads", 8, **{variable: size}).assert_refused(3, "1 GiB of stack")


def test_threads_that_fit_only_once_serve_several_plans(launch, limited):
    assert launch(*limited, "--threads", 3, OMP_STACKSIZE="1G").record["verified"]


def test_openmps_own_limit_gets_a_warning(bigfft):
    outcome = bigfft("--log2n", 4, "--threads", 2, "--json", OMP_THREAD_LIMIT="1")
    (warning,) = outcome.warnings
    assert "OMP_THREAD_LIMIT allows only 1 of the 2" in warning
    assert outcome.record["threads"] == 1
