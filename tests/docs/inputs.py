"""The files that the manual's commands take for granted, outside the walk-throughs."""

import json
from importlib.util import find_spec

import numpy as np
from conftest import INF, noise


def write_inputs(folder):
    real = {"image": (48, 64), "cube": (12, 10, 16), "frames": (3, 16, 20), "template": 33, "k": 9}
    for name, shape in real.items():
        np.save(folder / f"{name}.npy", noise(shape).real)
    for name, shape in {"x": 3000, "rows": (1000, 16), "big": 2**19}.items():
        np.save(folder / f"{name}.npy", noise(shape))

    (folder / "beams").mkdir()
    for name in "pulsar", "p", "big", "beams/a", "beams/b", "beams/c":
        noise(4096).real.astype("f4").tofile(folder / f"{name}.dat")
        (folder / f"{name}.inf").write_text(INF.format(name.split("/")[-1], 4096))

    # Whole numbers, so that the bytes are finite in any type.
    for name in "capture.iq", "radio.sigmf-data":
        (100 * noise(2048)).round().astype("c8").tofile(folder / name)
    described = {"core:datatype": "cf32_le", "core:version": "1.0.0", "core:num_channels": 2}
    metadata = {"global": described, "captures": [], "annotations": []}
    (folder / "radio.sigmf-meta").write_text(json.dumps(metadata))

    pixels = np.random.default_rng(0).integers(256, size=(48, 64), dtype="u1")
    (folder / "cloth.pgm").write_bytes(b"P5 64 48 255\n" + pixels.tobytes())

    if find_spec("h5py") and find_spec("netCDF4"):
        write_datasets(folder)


def write_datasets(folder):
    import h5py
    import netCDF4

    with h5py.File(folder / "run.h5", "w") as file:
        file["fields/u"] = noise((8, 10, 12)).real
    with netCDF4.Dataset(folder / "ocean.nc", "w") as file:
        file.createDimension("time", 24)
        file.createDimension("place", 10)
        file.createVariable("sst", "f4", ("time", "place"))[:] = noise((24, 10)).real
