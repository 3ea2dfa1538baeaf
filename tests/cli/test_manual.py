"""The manual, the man page and the completion keep up with the flags."""

import re

import pytest
from conftest import ROOT


@pytest.mark.parametrize("page", ["bigfft.1", "*.md"])
def test_every_flag_is_documented(bigfft, page):
    flags = set(re.findall(r"^  (--[\w-]+)", bigfft("--help").out, re.M))
    text = "".join(path.read_text() for path in (ROOT / "docs").glob(page)).replace("\\-", "-")
    assert len(flags) > 30
    assert flags - set(re.findall(r"--[\w-]+", text)) == set()


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("fil", "filter"),
        ("--log2n 4 --accel-a", "--accel-arithmetic"),
        ("--algorithm so", "soi"),
        ("--kind df", "dft"),
    ],
)
def test_bash_completes(launch, program, words, offered):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _bigfft; echo "${COMPREPLY[@]}"'
    )
    outcome = launch(
        "bash", "-c", script, ROOT / "packaging/completion.bash", program, *words.split()
    )
    assert outcome.out == f"{offered}\n"
