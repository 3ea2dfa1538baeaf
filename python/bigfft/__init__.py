"""Distributed FFTs of the largest sizes.

`fft` and its kin follow NumPy, in one process. A `Plan` works on arrays that are spread over an
mpi4py communicator, and `transform_file` does what the command does.
"""

from ._files import transform_file
from ._library import Error, InvalidError, OutOfMemoryError, VerificationError, library
from ._numpy_like import fft, fft2, ifft, ifft2, irfft, irfft2, rfft, rfft2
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
    "ifft",
    "ifft2",
    "irfft",
    "irfft2",
    "rfft",
    "rfft2",
    "transform_file",
]
