"""Runs every fenced block of the manual. A page is one Bash session, in a likeness of a checkout.

sh       runs as it stands, but for the tables of tables.py.
text     is output. In a section named Walk-through, the session must print its lines.
others   go into the page's frame, frames/PAGE.LANGUAGE.in, each in place of one @BLOCK@. A frame's
         first line has the command that runs it, and the frame checks the results. A block that is
         an excerpt of an example which the page runs needs no frame.
"""

import os
import re
import shutil
import site
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, mpi4py_has_this_mpi
from inputs import write_inputs
from pages import PAGES, blocks_of
from tables import ELSEWHERE, FRAMED_ELSEWHERE, SMALLER

HERE = Path(__file__).parent
CLUSTER = ROOT / "tests/slurm/cluster"
NOT_ALLOWED = 77
FRAME_FILES = {"c": "frame.c", "python": "frame.py", "fortran": "frame.f90", "cmake": "frame.cmake"}
WALK_THROUGH = "Walk-through"


def built_with(name):
    return os.environ.get(f"BIGFFT_{name}") != "false"


# What a page needs if its code matches, and whether that is here.
NEEDS = [
    ("OpenCL", r"--accel opencl|--accel-kernel|ofdm", lambda: built_with("OPENCL")),
    ("Netpbm", r"\.pgm", lambda: built_with("NETPBM")),
    (
        "HDF5",
        r"\.(h5|nc):",
        lambda: built_with("HDF5") and all(map(find_spec, ["h5py", "netCDF4"])),
    ),
    ("FFTW-MPI", r"fftw3_mpi", (BUILD / "libbigfft_fftw3.so").exists),
    ("Fortran", r"\.f90", (BUILD / "packaging/bigfft.mod").exists),
    ("CMake", r"cmake ", lambda: shutil.which("cmake")),
    ("mpi4py for this MPI", r"mpi4py", lambda: find_spec("mpi4py") and mpi4py_has_this_mpi()),
]


def lines_of(code):
    return re.sub(r" *\\\n *", " ", code).splitlines()


def scaled_down(line):
    for pattern, replacement in [] if "--dry-run" in line else SMALLER:
        line = re.sub(pattern, replacement, line)
    return line


def is_command(pattern, line):
    return re.fullmatch(f"({pattern})( +#.*)?", line)


def runnable(block):
    own = [line for line in lines_of(block.text) if not is_command("|".join(ELSEWHERE), line)]
    return "\n".join(map(scaled_down, own))


def is_excerpt(block, commands):
    def stripped(text):
        return "\n".join(["", *(line.strip() for line in text.splitlines()), ""])

    examples = re.findall(r"examples/[\w.]+", commands)
    return any(stripped(block.text) in stripped((ROOT / name).read_text()) for name in examples)


def framed(page, language, blocks):
    path = HERE / "frames" / f"{page.stem}.{language}.in"
    assert path.exists(), f"nothing runs the {language or 'unmarked'} blocks; see {__file__}"
    first, *rest = path.read_text().split("@BLOCK@")
    assert len(rest) == len(blocks), f"{path} must have a place for each block"
    return first + "".join(runnable(block) + text for block, text in zip(blocks, rest, strict=True))


def session_of(page):
    """The page's script, and the framed programs that it runs, by their names."""
    blocks = blocks_of(page)
    shell = [block for block in blocks if block.language == "sh"]
    script = ["as_new_user", *(runnable(block) for block in shell if block.section == WALK_THROUGH)]
    script += ["as_settled_user"]
    script += [runnable(block) for block in shell if block.section != WALK_THROUGH]
    script = [text.replace(" && ", "; ") for text in script]  # bash -e ignores failures before &&
    commands, programs = "\n".join(script), {}
    for language in sorted({block.language for block in blocks} - {"sh", "text"}):
        own = [b for b in blocks if b.language == language and not is_excerpt(b, commands)]
        if own and (page.name, language) not in FRAMED_ELSEWHERE:
            source = framed(page, language, own)
            programs[FRAME_FILES[language]] = source
            script += ["as_settled_user", re.match(r"\W+ run: (.*)", source)[1]]
    return "\n".join(script), programs


def pattern_of(line):
    """An output line without what depends on the machine or on SMALLER."""
    varying = r"\d+ (rank|thread|node)s?|[\d.]+ [KMGT]iB|2\^\d+|\d+x\d+x\d+|\d+(\.\d+|e[-+]\d+)+"
    return re.sub(varying + r"|\w+ kernels|^(soi|pipeline) ", "#", " ".join(line.split()))


@pytest.fixture(scope="module")
def surroundings(tmp_path_factory):
    """The variables that session.sh reads, and a path on which `python` is this Python."""
    folder = tmp_path_factory.mktemp("docs")
    install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "staged"]
    subprocess.run(install, check=True, capture_output=True)
    (command,) = folder.glob("**/bin/bigfft")
    prefix = command.parents[1]
    for path in (packages := list(prefix.glob("**/*.pc"))):
        path.write_text(re.sub(r"(?m)^prefix=.*", f"prefix={prefix}", path.read_text()))

    scripts = {
        "bin/python": f'exec {sys.executable} "$@"',
        "bin/python3": f'exec {sys.executable} "$@"',
        "stand-ins/scontrol": "",
        **dict.fromkeys(["stand-ins/sbatch", "stand-ins/salloc", "stand-ins/srun"], "exit 1"),
        "stand-ins/bigfft-launch": 'exec mpirun --host localhost:2 -n 2 "$BIGFFT" "$@"',
    }
    for name, text in scripts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    (folder / "inputs").mkdir()
    write_inputs(folder / "inputs")
    return {
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        "PREFIX": str(prefix),
        "PREFIX_PKG_CONFIG": str(packages[0].parent),
        "INPUTS": str(folder / "inputs"),
        "STAND_INS": str(folder / "stand-ins"),
        "BIGFFT": str(BUILD / "bigfft"),
        "PYTHONUSERBASE": site.getuserbase(),  # a session has another HOME
        "PIP_REQUIRE_VIRTUALENV": "1",
    }


@pytest.fixture(scope="module")
def cluster_folder():
    """Empty where there can be no test cluster."""
    with tempfile.TemporaryDirectory() as parent:
        variables = {**os.environ, "BIGFFT_CLUSTER": f"{parent}/cluster"}
        started = subprocess.run([CLUSTER, "up"], env=variables, capture_output=True, check=False)
        assert started.returncode in (0, NOT_ALLOWED), started.stderr
        yield variables["BIGFFT_CLUSTER"] if started.returncode == 0 else ""
        subprocess.run([CLUSTER, "down"], env=variables, check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda p: p.name)
def test_the_page_runs(page, launch, surroundings, tmp_path, request):
    script, programs = session_of(page)
    for name, pattern, is_here in NEEDS:
        if re.search(pattern, script + "".join(programs.values())) and not is_here():
            pytest.skip(f"needs {name}")
    for name in "examples", "include", "slurm", "tests":
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(BUILD)
    for name, source in programs.items():
        (tmp_path / name).write_text(source)

    uses_slurm = re.search(r"sbatch|salloc|slurm/|bigfft-study", script)
    cluster = request.getfixturevalue("cluster_folder") if uses_slurm else ""
    # A page that starts the test cluster gets one of its own, inside this one.
    start = [CLUSTER, "run", "env", f"BIGFFT_CLUSTER={cluster}-inner"] if cluster else []
    if not cluster:
        script = re.sub(r"bigfft-study run \S+", r"\g<0> --local", script)
    words = [*start, "bash", "-c", f"source {HERE / 'session.sh'}\n{script}"]
    outcome = launch(*words, **surroundings, HOME=str(tmp_path), BIGFFT_CLUSTER=cluster)
    assert outcome.code == 0, outcome.out[-2000:] + outcome.err

    printed = set(map(pattern_of, (outcome.out + outcome.err).splitlines()))
    shown = [b.text for b in blocks_of(page) if (b.language, b.section) == ("text", WALK_THROUGH)]
    assert set(map(pattern_of, "".join(shown).splitlines())) - printed == set(), outcome.out


@pytest.mark.parametrize("pattern", ELSEWHERE)
def test_a_command_that_is_left_out_runs_elsewhere(pattern):
    lines = [line for page in PAGES for block in blocks_of(page) for line in lines_of(block.text)]
    assert any(is_command(pattern, line) for line in lines), "the manual no longer has it"
    test, words = ELSEWHERE[pattern]
    assert words in (ROOT / test).read_text()


@pytest.mark.parametrize(("page", "language"), FRAMED_ELSEWHERE)
def test_the_other_frames_take_their_blocks_from_the_page(page, language):
    test = (ROOT / FRAMED_ELSEWHERE[page, language]).read_text()
    assert f"docs/{page}" in test
    assert f"```{language}" in test


@pytest.mark.parametrize("language", ["", "c", "rust"])
def test_a_block_that_nothing_runs_is_an_error(language, tmp_path):
    (tmp_path / "new.md").write_text(f"```{language}\nwork();\n```\n")
    with pytest.raises(AssertionError, match="nothing runs"):
        session_of(tmp_path / "new.md")
