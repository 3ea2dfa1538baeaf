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
    ((3, 4), 4, "block"),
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


def check(got, expected, whole):
    """The ranks' parts together have the whole result's size, and its values to 2e-15."""
    assert got.shape == expected.shape
    assert comm.allreduce(got.size) == whole.size
    assert comm.allreduce(np.linalg.norm(got - expected) ** 2) ** 0.5 <= 2e-15 * np.linalg.norm(
        whole
    )


def slab(shape, axis):
    """A box of this rank, in which one axis is divided among the ranks in reverse order."""
    place = comm.size - 1 - comm.rank
    part = slice(*(shape[axis] * border // comm.size for border in (place, place + 1)))
    return tuple(part if a == axis else slice(None) for a in range(len(shape)))


def check_dimensions(shape, axes, real):
    x = rng.standard_normal(shape) + (0 if real else 1j * rng.standard_normal(shape))
    y = (np.fft.rfftn if real else np.fft.fftn)(x, axes=axes)
    for layout, inverse in itertools.product(("block", "transposed"), (False, True)):
        keywords = {"comm": comm, "axes": axes, "layout": layout, "inverse": inverse}
        with bigfft.Plan(shape, x.dtype, **keywords) as plan:
            boxes = plan.input_box, plan.output_box
            samples, bins = x[boxes[inverse]], y[boxes[not inverse]]
            bins = bins.swapaxes(0, 1) if layout == "transposed" else bins
            source, target = (bins, samples) if inverse else (samples, bins)
            check(plan(np.ascontiguousarray(source)), target, x if inverse else y)
    boxes = {"input_box": slab(x.shape, 1), "output_box": slab(y.shape, y.ndim - 1)}
    with bigfft.Plan(shape, x.dtype, comm=comm, axes=axes, **boxes) as plan:
        got = plan(np.ascontiguousarray(x[boxes["input_box"]]))
        check(got, y[boxes["output_box"]], y)
        assert np.array_equal(y[plan.output_box], y[boxes["output_box"]])


check_dimensions((5, 6, 17), None, real=False)
check_dimensions((2, 7, 1, 4), (0, -1), real=True)
check_dimensions((3, 2, 1, 2, 5, 2, 2, 3), (4, 0, 1), real=False)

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
