"""`python -m bigfft`, and the commands `bigfft-launch` and `bigfft-study` that pip installs.

Each replaces this process with the program that came with the package. So exit codes and signals
are the program's own, and under mpirun the program itself is the rank.
"""

import ctypes
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from ._library import library

# The prefix is the package's parent after `pip install --target`, and otherwise the folder that
# holds lib/python3.x/site-packages.
_PARENT = Path(__file__).resolve().parents[1]
_PREFIXES = [_PARENT, _PARENT / "../../.."]


def _find(name: str, folders: list[Path]) -> Path:
    for folder in folders:
        if (folder / name).is_file():
            return (folder / name).resolve()
    print(f"bigfft: the program {name} is missing; install bigfft again", file=sys.stderr)
    raise SystemExit(3)


def _script(name: str) -> Path:
    return _find(name, [prefix / "share/bigfft/slurm" for prefix in _PREFIXES])


def _command() -> Path:
    """In a build folder, the command lies beside the package's parent."""
    built = [_PARENT.parent] if (_PARENT.parent / "build.ninja").exists() else []
    return _find("bigfft", built or [prefix / "bin" for prefix in _PREFIXES])


def _unbind() -> None:
    """Gives this thread the CPUs of all OpenMP places.

    With OMP_PROC_BIND or OMP_PLACES, loading the library has bound it to the first place. The
    program would inherit that binding, and run all its threads there.
    """
    cpus: set[int] = set()
    for place in range(library.omp_get_num_places()):
        numbers = (ctypes.c_int * library.omp_get_place_num_procs(place))()
        library.omp_get_place_proc_ids(place, numbers)
        cpus.update(numbers)
    if cpus:
        os.sched_setaffinity(0, cpus)


def _become(*words: str | Path) -> NoReturn:
    _unbind()
    # Python ignores these two signals, and the program would inherit that too.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(words[0], (*words, *sys.argv[1:]))


def launch() -> NoReturn:
    _become(_script("bigfft-launch"))


def study() -> NoReturn:
    _become(sys.executable, _script("bigfft-study"))


if __name__ == "__main__":
    _become(_command())
