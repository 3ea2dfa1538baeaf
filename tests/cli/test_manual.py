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


def completions(launch, function, *words):
    script = (
        'source "$0"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); "$1"; echo "${COMPREPLY[@]}"'
    )
    return launch("bash", "-c", script, ROOT / "packaging/completion.bash", function, *words).out


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("fil", "filter"),
        ("--log2n 4 --accel-a", "--accel-arithmetic"),
        ("--algorithm so", "soi"),
        ("--kind df", "dft"),
        ("--compare = ff", "fftw"),
        ("--compare --js", "--json"),
        ("--threads --", ""),
    ],
)
def test_bash_completes(launch, program, words, offered):
    assert completions(launch, "_bigfft", program, *words.split()) == f"{offered}\n"


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("pl", "plan plot"),
        ("run folder --max", "--max-node-hours"),
        ("run folder --kind w", "weak"),
        ("run folder --kind weak s", ""),
        ("run folder --algorithms pipeline ff", "fftw"),
        ("run folder -- --layout c", "cyclic"),
    ],
)
def test_bash_completes_a_study(launch, words, offered):
    study = ROOT / "slurm/bigfft-study"
    assert completions(launch, "_bigfft_study", study, *words.split()) == f"{offered}\n"
