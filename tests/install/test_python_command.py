"""`python -m bigfft` is the command. tests/python/install tries it after pip."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import BUILD

COMMAND = [sys.executable, "-m", "bigfft"]


def test_its_ranks_work_together_and_give_the_exit_code(launch):
    record = launch("mpirun", "-n", 2, *COMMAND, "--log2n", 10, "--json").record
    assert (record["ranks"], record["verified"]) == (2, True)
    launch("mpirun", "-n", 2, *COMMAND, "--layot").assert_refused(2, "unknown flag")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_a_signal_ends_it(number):
    with subprocess.Popen(
        [*COMMAND, "--log2n", "20", "--repeat", "100000", "--threads", "1"],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        try:
            program = Path(f"/proc/{process.pid}/exe")
            while process.poll() is None and not program.samefile(BUILD / "bigfft"):
                time.sleep(0.01)
            process.send_signal(number)
            assert process.wait(60) == -number
        finally:
            process.kill()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_bound_threads_get_all_the_cpus(launch, bigfft):
    flags, binding = ["--log2n", 20, "--repeat", 1, "--json"], {"OMP_PLACES": "threads"}
    direct = bigfft(*flags, **binding).record["threads"]
    assert launch(*COMMAND, *flags, **binding).record["threads"] == direct
