"""What a long job shows while it runs. A preloaded clock makes a short job look long."""

import contextlib
import fcntl
import itertools
import os
import pty
import re
import struct
import subprocess
import termios
import time

import numpy as np
import pytest
from conftest import BUILD

CLOCK = f"LD_PRELOAD={BUILD / 'tests/libfast_clock.so'}"


@pytest.fixture
def long_job(tmp_path, program):
    names = [f"{i}.npy" for i in range(30)]
    for name in names:
        np.save(tmp_path / name, np.arange(16.0))
    return ["env", CLOCK, program, "--threads", "1", "--output-dir", "out", "--json", *names]


def test_a_log_gets_a_few_plain_lines_that_foretell_the_end(launch, long_job):
    outcome = launch(*long_job)
    assert outcome.code == 0, outcome.err
    lines = outcome.err.splitlines()
    assert 5 <= len(lines) <= 13
    assert all(re.fullmatch(r"bigfft: \[\d+ s\] transforming 30 files[ -~]*", x) for x in lines)
    times = [int(re.search(r"\d+", line)[0]) for line in lines]
    assert all(later >= 1.5 * earlier for earlier, later in itertools.pairwise(times))
    minutes, seconds = re.search(r"%,(?: (\d+) min)?(?: (\d+) s)? left", lines[-2]).groups("0")
    end = times[-2] + 60 * int(minutes) + int(seconds)
    assert end == pytest.approx(sum(r["file_seconds"] for r in outcome.records), rel=0.2)


def test_a_terminal_gets_one_line_that_fits_and_is_erased(long_job, tmp_path):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 50, 0, 0))
    environment = {**os.environ, "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(
        long_job, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL, stderr=terminal
    ) as process:
        os.close(terminal)
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
            while chunk := stream.read(4096):
                shown += chunk
    assert process.returncode == 0
    first, *drawn, last = shown.decode().split("\r\033[K")
    assert (first, last) == ("", "")
    assert all(line.isprintable() and len(line) < 50 for line in drawn)
    assert sum(line.endswith(" left") for line in drawn) > 30


def test_the_total_time_is_that_of_the_whole_process(bigfft):
    started = time.monotonic()
    record = bigfft("--log2n", 4, "--threads", 1, "--json").record
    parts = record["plan_seconds"] + sum(record["seconds_all"]) + record["verify_seconds"]
    assert parts < record["total_seconds"] < time.monotonic() - started
