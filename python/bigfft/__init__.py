"""Distributed FFTs of the largest sizes.

`fft` and the other functions of numpy.fft work in one process, and so does
`scipy.fft.set_backend(bigfft)`. A `Plan` works on arrays that are distributed over an mpi4py
communicator, and `transform_file` does what the command does. `convolve`, `Convolution` and
`convolve_file` are the same three for convolutions.
"""

from numpy.fft import fftshift, ifftshift

from ._convolution import Convolution, convolve, correlate
from ._files import convolve_file, transform_file
from ._lengths import next_fast_length
from ._library import Error, InvalidError, OutOfMemoryError, VerificationError, library
from ._numpy_like import (
    fft,
    fft2,
    fftfreq,
    fftn,
    hfft,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftfreq,
    rfftn,
)
from ._plan import Plan
from ._scipy_backend import dispatch

# These two names make the package a backend of scipy.fft.
__ua_domain__ = "numpy.scipy.fft"
__ua_function__ = dispatch

__version__: str = library.bigfft_version().decode()
__all__ = [
    "Convolution",
    "Error",
    "InvalidError",
    "OutOfMemoryError",
    "Plan",
    "VerificationError",
    "convolve",
    "convolve_file",
    "correlate",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_length",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "transform_file",
]
