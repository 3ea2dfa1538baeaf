"""netCDF-4 files, with the netCDF4 package as the other side."""

import bigfft as bf
import numpy as np
import pytest
from conftest import error, noise
from hdf5_files import assert_read_as, assert_spectrum, refused

netcdf = pytest.importorskip("netCDF4")
pytestmark = pytest.mark.usefixtures("_in_own_folder")
X = 20 * noise((6, 10)).real


def create(stored, attributes=None, model="NETCDF4", **keywords):
    """Makes f.nc, whose variable v has exactly these stored numbers."""
    with netcdf.Dataset("f.nc", "w", format=model) as file:
        file.title = "notes"
        file.createDimension("time", None if keywords.get("zlib") else 6)
        file.createDimension("x", 10)
        file.createVariable("time", "f8", "time")[:] = np.arange(6)
        variable = file.createVariable("v", stored.dtype, ("time", "x"), **keywords)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attributes or {})
        variable[:] = stored


def values(path="f.nc", name="v"):
    with netcdf.Dataset(path) as file:
        found = file[name][:]
    assert not np.ma.is_masked(found.view("f8") if found.dtype.names else found)
    return found.view(complex) if found.dtype.names else found.data


PACKINGS = {
    "none": ("f4", {}),
    "doubles": ("i2", {"scale_factor": 0.01, "add_offset": 273.15}),
    "floats": ("i2", {"scale_factor": np.float32(0.01), "add_offset": np.float32(273.15)}),
    "floats on int32": ("i4", {"scale_factor": np.float32(0.01)}),
    "scale": ("i1", {"scale_factor": 0.3}),
    "offset": ("f8", {"add_offset": -7.5}),
    "unsigned": ("i1", {"_Unsigned": "true", "scale_factor": 0.5}),
    "unused marks": ("i2", {"missing_value": np.int16(999), "valid_range": np.int16([-99, 99])}),
    "big-endian": (">i2", {"scale_factor": 0.01}),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("zlib", [False, True])
def test_variables_are_unpacked(packing, zlib):
    dtype, attributes = PACKINGS[packing]
    endian = "big" if dtype[0] == ">" else "native"
    create(X.astype(dtype), attributes, zlib=zlib, endian=endian, fill_value=-120)
    assert_read_as("f.nc:/v", values())


@pytest.mark.parametrize(
    ("dtype", "number", "attributes", "keywords", "cause"),
    [
        ("i2", -999, {"scale_factor": 0.1}, {"fill_value": -999}, "fill value"),
        ("f4", 1e20, {"missing_value": np.float32(1e20)}, {}, "missing_value"),
        ("f8", netcdf.default_fillvals["f8"], {}, {}, "fill value"),
        ("f4", netcdf.default_fillvals["f4"], {}, {"zlib": True}, "fill value"),
        ("i2", netcdf.default_fillvals["i2"], {}, {}, "fill value"),
        ("i8", netcdf.default_fillvals["i8"], {}, {}, "fill value"),
        ("i4", 500, {"valid_max": np.int32(99)}, {}, "valid range"),
        ("f8", np.nan, {}, {"fill_value": np.nan}, "NaN"),
    ],
)
def test_a_missing_element_is_refused(dtype, number, attributes, keywords, cause):
    stored = X.astype(dtype)
    stored[2, 3] = number
    create(stored, attributes, **keywords)
    with netcdf.Dataset("f.nc") as file:
        assert np.flatnonzero(file["v"][:].mask).tolist() == [23]
    refused(f"element 23 .*{cause}", "f.nc:/v", "y.npy")


def test_one_ranks_missing_element_stops_them_all(bigfft):
    stored = X.copy()
    stored[5, 9] = -1
    create(stored, fill_value=-1)
    bigfft("--input", "f.nc:/v", ranks=3).assert_refused(2, "element 59 of 'f.nc:/v' is missing")


def test_other_variables_that_are_refused():
    create(X, {"scale_factor": "0.1"}, zlib=True)
    refused("scale_factor or add_offset .* is not one number", "f.nc:/v")
    with netcdf.Dataset("f.nc", "a") as file:
        file.createVariable("short", "f8", "time")[:4] = 1
    refused("4 of the 6 steps", "f.nc:/short")
    create(X, model="NETCDF3_64BIT_OFFSET")
    refused("classic netCDF file.*nccopy", "f.nc:/v")


def test_variables_have_the_names_that_netcdf_shows():
    create(X)
    refused(r"It has /time \(6\), /v \(6 x 10\)$", "f.nc")
    refused("no dataset '/x'", "f.nc:/x")
    with netcdf.Dataset("f.nc", "a") as file:
        file.createVariable("x", "f8", ("time", "x"))[:] = -X
    refused(r"/x \(6 x 10\)", "f.nc")
    assert_read_as("f.nc:/x", -X)


def test_netcdf_reads_and_extends_a_new_file():
    np.save("x.npy", X)
    bf.transform_file("x.npy", "g.nc:/half", real=True)
    bf.transform_file("g.nc:/half", "g.nc:/group/back", real=True, inverse=True)
    with netcdf.Dataset("g.nc", "a") as file:
        assert file["half"].dimensions == ("axis0_6", "axis1_6")
        file.createVariable("later", "f8", "axis0_6")[:] = 1
    assert error(values("g.nc", "half"), np.fft.rfft2(X)) <= 1e-15
    assert error(values("g.nc", "group/back"), X) <= 1e-15


def test_adding_to_a_file_and_replacing_a_variable():
    create(X, zlib=True)
    for name in "y", "z", "y", "v":
        bf.transform_file("f.nc:/v", f"f.nc:/{name}")
        assert_spectrum(values(name=name), X)
    with netcdf.Dataset("f.nc", "a") as file:
        assert file.title == "notes"
        assert set(file.variables) == {"time", "v", "y", "z"}
        file["time"][6] = 6
    assert list(values(name="time")) == list(range(7))
    refused("is a dimension", "f.nc:/v", "f.nc:/time")
    refused("is a dimension", "f.nc:/v", "f.nc:/x")


def test_the_classic_model_takes_only_real_variables():
    create(X, model="NETCDF4_CLASSIC")
    refused("classic model, which has no complex numbers", "f.nc:/v", "f.nc:/y")
    bf.transform_file("f.nc:/v", "f.nc:/cosines", kind="dct2")
    bf.transform_file("f.nc:/cosines", "f.nc:/back", kind="dct2", inverse=True)
    assert error(values(name="back"), X) <= 1e-15
