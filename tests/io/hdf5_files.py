"""What the tests of HDF5 and netCDF-4 files share."""

from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import error

h5py = pytest.importorskip("h5py")


def save(x, path="f.h5", name="x", **keywords):
    with h5py.File(path, "a") as file:
        file.create_dataset(name, data=x, **keywords)


def load(path, name):
    with h5py.File(path) as file:
        return file[name][...]


def assert_spectrum(got, x):
    assert got.shape == x.shape
    assert error(got, np.fft.fftn(x.astype(complex))) <= (1e-6 if got.dtype == "c8" else 2e-15)


def assert_read_as(name, x):
    bf.transform_file(name, "y.npy", precision="double")
    assert_spectrum(np.load("y.npy"), x)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(cause, *names, **keywords):
    before = snapshot()
    with pytest.raises(bf.InvalidError, match=cause):
        bf.transform_file(*names, **keywords)
    assert snapshot() == before
