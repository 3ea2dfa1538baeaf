"""What `meson install` leaves works in another folder than the prefix that it was meant for."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

COMPILERS = {"C": "cc", "CXX": "c++", "Fortran": "gfortran"}
# Each language's program in project/, and a line that it prints.
PROGRAMS = {
    "C": (["tone", 10], "bin 5 has amplitude 1.000000"),
    "CXX": (["constant"], "the sum is 4096"),
    "Fortran": (["released"], "passed"),
}


@pytest.fixture(autouse=True)
def _hide_the_build(monkeypatch):
    """Meson puts the build folder on this path, where it would hide the installed libraries."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    others = [folder for folder in folders if not Path(folder).is_relative_to(BUILD)]
    monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(others))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    words = ["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "staged"]
    subprocess.run(words, check=True)
    (command,) = folder.glob("**/bin/bigfft")
    return command.parents[1].rename(folder / "moved")


@pytest.fixture
def modules(prefix):
    found = list(prefix.glob("**/bigfft.mod"))
    if not found:
        pytest.skip("needs a build with Fortran")
    return found[0].parent


@pytest.fixture
def configure(launch):
    def run(prefix, languages, request):
        for program in "cmake", *(COMPILERS[language] for language in languages):
            if not shutil.which(program):
                pytest.skip(f"needs {program}")
        words = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLANGUAGES={';'.join(languages) or 'NONE'}"]
        words += [f"-DREQUEST={request}", "-GNinja", "-Werror=dev"]
        return launch("cmake", "-S", ROOT / "tests/install/project", "-B", ".", *words)

    return run


@pytest.fixture
def check_project(launch, configure):
    """Builds and runs the programs of these languages, and returns the commands of the build."""

    def run(prefix, *languages):
        configured = configure(prefix, languages, "1.0")
        assert configured.code == 0, configured.err
        built = launch("ninja", "--verbose")
        assert built.code == 0, built.out
        for (name, *arguments), line in map(PROGRAMS.get, languages):
            outcome = launch("mpirun", "-n", 2, f"./{name}", *arguments)
            assert outcome.code == 0, outcome.err
            assert line in outcome.out.splitlines()
        return built.out

    return run


def test_the_commands_find_the_library_and_each_other(launch, prefix, tmp_path):
    assert launch(prefix / "bin/bigfft", "--log2n", 10, "--json").record["verified"]
    assert "runs inside a job" in launch(prefix / "bin/bigfft-launch").err
    study = "run", ".", "--log2n", 10, "--algorithms", "pipeline", "--local", "--no-wait"
    assert launch(prefix / "bin/bigfft-study", *study).code == 0
    assert f"{prefix}/bin/bigfft " in (tmp_path / "jobs/pipeline-log2n10-nodes1.sh").read_text()


@pytest.mark.skipif(not (BUILD / "libbigfft_fftw3.so").exists(), reason="needs FFTW-MPI")
def test_the_drop_in_finds_the_library_beside_it(launch, prefix):
    (drop_in,) = prefix.glob("**/libbigfft_fftw3.so")
    assert f"libbigfft.so.0 => {drop_in.parent}/" in launch("ldd", drop_in).out


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_a_cmake_project_in_one_language(check_project, prefix, language):
    assert f"{prefix}/include" in check_project(prefix, language)


@pytest.mark.usefixtures("modules")
def test_a_cmake_project_in_fortran_uses_the_compiled_modules(check_project, prefix):
    commands = check_project(prefix, "Fortran")
    assert "bigfft.f90" not in commands


def test_a_mixed_project_compiles_modules_that_it_cannot_read(
    check_project, prefix, tmp_path_factory
):
    copy = shutil.copytree(prefix, tmp_path_factory.mktemp("other") / "prefix", symlinks=True)
    for module in copy.glob("**/*.mod"):
        module.write_text("the module of another compiler")
    assert f"{copy}/include/bigfft.f90" in check_project(copy, "C", "CXX", "Fortran")


@pytest.mark.parametrize(
    ("asked", "found"),
    [("1", True), ("0.9...<2", True), ("1.99", False), ("0.9", False), ("0.1...<1", False)],
)
def test_cmake_compares_versions(configure, prefix, asked, found):
    (package,) = prefix.glob("**/cmake/bigfft")
    outcome = configure(package, [], asked)
    assert (outcome.code == 0) == found, outcome.err
    assert ("requested version" in " ".join(outcome.err.split())) != found


def test_cmake_refuses_a_component_that_is_no_enabled_language(configure, prefix):
    (package,) = prefix.glob("**/cmake/bigfft")
    outcome = configure(package, [], "COMPONENTS;Fortran")
    assert outcome.code != 0
    assert "Fortran is no enabled language" in outcome.err


@pytest.mark.usefixtures("modules")
def test_pkg_config_gives_the_compiled_modules(launch, prefix):
    (description,) = prefix.glob("**/bigfft-fortran.pc")
    words = [f"--define-variable=prefix={prefix}", "--cflags", "--libs", "bigfft-fortran"]
    flags = launch("pkg-config", *words, PKG_CONFIG_PATH=description.parent).out.split()
    built = launch("mpif90", ROOT / "examples/wave.f90", *flags, "-o", "wave")
    assert built.code == 0, built.err
    assert float(launch("./wave").out.split()[-1]) < 1e-15
