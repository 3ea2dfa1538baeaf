"""Plans and files on a communicator. test_package.py starts this under mpirun."""

import itertools
import warnings

import bigfft
import numpy as np
import pytest
from mpi4py import MPI

warnings.filterwarnings("ignore", "threads share cores")
comm = MPI.COMM_WORLD
rng = np.random.default_rng(1)

CASES = [
    ((3600,), 1, "block cyclic transposed"),
    ((11, 14), 1, "block transposed"),
    ((9,), 2, "block"),
]
for (shape, batch, layouts), real in itertools.product(CASES, (False, True)):
    x = rng.standard_normal((batch, *shape) if batch > 1 else shape)
    x = x if real else x + 1j * x[::-1]
    y = (np.fft.rfftn if real else np.fft.fftn)(x, axes=range(-len(shape), 0))
    for layout, inverse in itertools.product(layouts.split(), (False, True)):
        spectrum = y.T if layout == "transposed" else y
        source, target = (spectrum, x) if inverse else (x, spectrum)
        keywords = {"comm": comm, "batch": batch, "layout": layout, "inverse": inverse}
        with bigfft.Plan(shape, x.dtype, **keywords) as plan:
            got = plan(np.ascontiguousarray(source[plan.input_indices()]))
            assert np.allclose(got, target[plan.output_indices()], rtol=0, atol=1e-12)
            assert comm.allreduce(got.size) == target.size

with bigfft.Plan(30, comm=comm) as plan, pytest.raises(bigfft.InvalidError):
    plan(np.ones(9 if comm.rank == 1 else 10, complex))

with pytest.raises(bigfft.InvalidError, match="float16"):
    bigfft.Plan(30, np.float16 if comm.rank == 1 else float, comm=comm)
with bigfft.Plan((1, 8), comm=comm) as plan, pytest.raises(bigfft.InvalidError):
    plan(np.ones((1, 8), complex))  # the other ranks hold no row

pair = comm.Split(comm.rank // 2)
if comm.rank == 0:
    np.save("x.npy", x)
comm.Barrier()
record = bigfft.transform_file("x.npy", f"y{pair.size}.npy", comm=pair, real=True, batch=2)
assert (record["ranks"], record["verified"]) == (pair.size, True)
assert np.allclose(np.load(f"y{pair.size}.npy"), y, rtol=0, atol=1e-12)

comm.Barrier()
if comm.rank == 0:
    print("passed")
