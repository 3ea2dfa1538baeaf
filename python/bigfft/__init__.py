"""Distributed FFTs of the largest sizes.

`fft` and the other functions of numpy.fft work in one process. A `Plan` works on arrays that are
distributed over an mpi4py communicator, and `transform_file` does what the command does.
"""

from ._files import transform_file
from ._library import Error, InvalidError, OutOfMemoryError, VerificationError, library
from ._numpy_like import (
    fft,
    fft2,
    fftn,
    ifft,
    ifft2,
    ifftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from ._plan import Plan

__version__: str = library.bigfft_version().decode()
__all__ = [
    "Error",
    "InvalidError",
    "OutOfMemoryError",
    "Plan",
    "VerificationError",
    "fft",
    "fft2",
    "fftn",
    "ifft",
    "ifft2",
    "ifftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftn",
    "transform_file",
]
