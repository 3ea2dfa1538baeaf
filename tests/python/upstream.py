"""Runs the FFT tests of the installed NumPy or SciPy on bigfft: upstream.py numpy|scipy [FLAGS].

The flags go to pytest.
"""

import contextlib
import sys
from unittest import mock

import bigfft
import numpy as np
import pytest
from bigfft import _scipy_backend, _transform

# These tests of SciPy's allow less than single precision's rounding error, which is 1.2e-7 of the
# largest result. Whether they pass depends on the order of the additions.
TOO_STRICT = {
    "test_real_transforms.py::test_definition[13-3-float32]": (
        "this DST-III must match FFTW's to 1e-7 of its largest result"
    ),
    "test_basic.py::TestSingleIFFT::test_djbfft": (
        "this inverse must match NumPy's single-precision one to 2.6e-8 of its largest result"
    ),
}


def stand_in_for(package):
    if package == "numpy":
        for name in set(bigfft.__all__) & set(dir(np.fft)):
            setattr(np.fft, name, getattr(bigfft, name))
    else:
        import scipy.fft

        scipy.fft.set_global_backend(bigfft, try_last=True)


class Plugin:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self):
        """Tests that import the private functions beneath SciPy's backends get the public ones."""
        private = "scipy.fft._pocketfft", "scipy.fft._duccfft"
        modules = [module for name, module in sys.modules.items() if name.startswith(private)]
        with contextlib.ExitStack() as patches:
            for module in modules:
                for name in set(_scipy_backend._FUNCTIONS) & set(vars(module)):
                    public = getattr(sys.modules["scipy.fft"], name)
                    patches.enter_context(mock.patch.object(module, name, public))
            yield

    def pytest_itemcollected(self, item):
        if reason := TOO_STRICT.get(item.nodeid.rpartition("/")[2]):
            item.add_marker(pytest.mark.xfail(reason=reason, raises=AssertionError))


def main(package, *flags):
    problems, execute = [], _transform.execute

    def noted(problem, *arguments):
        problems.append(problem)
        execute(problem, *arguments)

    with mock.patch.object(_transform, "execute", noted):
        words = ["-q", "-rfEx", "-p", "no:cacheprovider", "--pyargs", package + ".fft", *flags]
        status = pytest.main(words, [Plugin()])
    version = sys.modules[package].__version__
    print(f"{package} {version}: bigfft computed {len(problems)} transforms")
    return status or not problems


# SciPy's tests start processes that import this file, and those must use bigfft too.
stand_in_for(sys.argv[1])
if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
