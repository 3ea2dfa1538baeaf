"""A plan's keywords for solvers, against SciPy. test_solvers.py starts this under mpirun."""

import itertools
import warnings

import bigfft
import numpy as np
import pytest
import scipy.fft
from mpi4py import MPI

warnings.filterwarnings("ignore", "threads share cores")
comm = MPI.COMM_WORLD
rng = np.random.default_rng(2)
GRID = (comm.size // 2, 2) if comm.size % 2 == 0 else (1, comm.size)
GHOST = 7.25


def kinds_by_axis(dimensions, axes, kind):
    axes = [axis % dimensions for axis in axes or range(dimensions)]
    return dict(zip(axes, [kind] * len(axes) if isinstance(kind, str) else kind, strict=True))


def along(x, axis, kind, direction, norm):
    """`direction` is SciPy's prefix: "" or "i"."""
    if kind == "dft":
        return getattr(scipy.fft, direction + "fft")(x, axis=axis, norm=norm)
    return getattr(scipy.fft, direction + kind[:3])(x, int(kind[3]), axis=axis, norm=norm)


class Reference:
    """The transform of whole arrays, which truncates and pads by hand. Axes count from the end."""

    def __init__(self, shape, real, axes=None, kind="dft", modes=None, norm=None, **others):
        kinds = kinds_by_axis(len(shape), axes, kind)
        self.kinds = {axis - len(shape): name for axis, name in kinds.items()}
        dfts = [axis for axis, name in self.kinds.items() if name == "dft"]
        self.halved = dfts[-1] if real and dfts else None
        self.shape, self.norm = shape, norm
        kept = []
        for axis in range(-len(shape), 0):
            count = (modes or shape)[axis]
            if axis == self.halved:
                kept.append(np.arange(count // 2 + 1))
            elif axis in dfts:
                kept.append(np.rint(np.fft.fftfreq(count) * count).astype(int))
            else:
                kept.append(np.arange(count))
        self.kept = (..., *np.ix_(*kept))
        # Index j is the function cos or sin(pi k x / L), with k - j as given here.
        shifts = {"dct3": 0.5, "dct4": 0.5, "dst1": 1, "dst2": 1, "dst3": 0.5, "dst4": 0.5}
        self.wavenumbers = [k + shifts.get(kinds.get(a), 0) for a, k in enumerate(kept)]

    def forward(self, x):
        if self.halved is not None:
            x = scipy.fft.rfft(x, axis=self.halved, norm=self.norm)
        for axis, kind in self.kinds.items():
            x = x if axis == self.halved else along(x, axis, kind, "", self.norm)
        self.padded_shape = x.shape
        return x[self.kept]

    def inverse(self, spectrum):
        y = np.zeros(self.padded_shape, spectrum.dtype)
        y[self.kept] = spectrum
        for axis, kind in self.kinds.items():
            y = y if axis == self.halved else along(y, axis, kind, "i", self.norm)
        if self.halved is not None:
            y = scipy.fft.irfft(y, self.shape[self.halved], self.halved, self.norm)
        return y


def for_inverse(keywords):
    """The same keywords with the sides exchanged."""
    other = {"input": "output", "output": "input"}
    parts = ((name.partition("_"), value) for name, value in keywords.items())
    return {other.get(a, a) + b + c: value for (a, b, c), value in parts} | {"inverse": True}


def run(plan, source, target, stored):
    """Checks a plan on its own arrays. `stored` turns a box of a whole array into a local one."""
    x, y = plan.arrays()
    y[...] = x[...] = GHOST
    x[plan.input_interior] = stored[0](source[(..., *plan.input_box)])
    before = x.copy()
    plan(x, y)
    got, expected = y[plan.output_interior], stored[1](target[(..., *plan.output_box)])
    assert (got.shape, got.dtype.kind) == (expected.shape, expected.dtype.kind)
    assert comm.allreduce(got.size) == target.size
    limit = 2e-15 if got.dtype.char in "dD" else 1e-6
    error = comm.allreduce(np.linalg.norm(got - expected) ** 2) ** 0.5 / np.linalg.norm(target)
    assert error <= limit, (error, str(plan))
    if not plan.in_place:
        assert np.array_equal(x, before)
        new = plan(x)
        assert np.linalg.norm(new[plan.output_interior] - got) <= limit * np.linalg.norm(target)
        got[...] = GHOST
        assert np.all(y == GHOST)


def check(shape, dtype, **keywords):
    """Checks both directions, and the spectrum's wavenumbers."""
    real, fields = np.dtype(dtype).kind == "f", keywords.get("fields", 1)
    outer = tuple(n for n in (fields, keywords.get("batch", 1)) if n > 1)
    x = rng.standard_normal(outer + shape)
    x = x if real else x + 1j * rng.standard_normal(x.shape)
    reference = Reference(shape, real, **keywords)
    y = reference.forward(x)
    first = int(fields > 1)
    exchanged = keywords.get("layout") == "transposed"
    stored = [np.asarray, lambda box: box.swapaxes(first, first + 1) if exchanged else box]
    with bigfft.Plan(shape, dtype, comm=comm, **keywords) as plan:
        run(plan, x, y, stored)
        local = plan.output_box[-len(shape) :]
        own = [k[part] for k, part in zip(reference.wavenumbers, local, strict=True)]
        found = plan.wavenumbers()[-len(shape) :]
        for got, expected in zip(found, np.meshgrid(*own, indexing="ij"), strict=True):
            expected = expected.swapaxes(0, 1) if exchanged else expected
            assert np.array_equal(np.broadcast_arrays(got, expected)[0].ravel(), expected.ravel())
    with bigfft.Plan(shape, dtype, comm=comm, **for_inverse(keywords)) as plan:
        run(plan, y, reference.inverse(y), stored[::-1])


def columns_of(shape):
    """A box of this rank, in which the last axis is divided among the ranks in reverse order."""
    place = comm.size - 1 - comm.rank
    part = slice(*(shape[-1] * border // comm.size for border in (place, place + 1)))
    return (*[slice(None)] * (len(shape) - 1), part)


PENCILS = {"layout": "pencil", "grid": GRID}
LAYOUTS = [{}, {"layout": "transposed"}, PENCILS]

# Kinds, and real data over any axes.
for kind in "dct1 dct2 dct3 dct4 dst1 dst2 dst3 dst4".split():
    check((5, 6, 7), float, kind=kind, **PENCILS)
    check((6, 5), complex, kind=[kind, "dft"], norm="forward")
for layout in LAYOUTS:
    check((7, 6, 5), float, kind=["dft", "dft", "dct2"], **layout)
    check((6, 1, 9), float, axes=(2, 0), **layout)
    check((2, 3, 8), np.float32, kind=["dst1", "dft", "dct4"], norm="ortho", **layout)
check((2, 7, 8), float, layout="pencil")
check((17,), float, kind="dct2", batch=5)

# Padded rows, fields and modes.
for layout, in_place in itertools.product(LAYOUTS, (False, True)):
    keywords = {"in_place": in_place, **layout}
    check((5, 6, 8), float, padded_rows=True, **keywords)
    check((4, 5, 7), float, padded_rows=True, fields=3, **keywords)
    check((4, 5, 6), complex, fields=2, interleaved=True, **keywords)
    check((4, 5, 6), float, fields=3, interleaved=True, padded_rows=True, **keywords)
    check((9, 6, 12), float, modes=(6, 4, 8), fields=3, norm="forward", **keywords)
    check((8, 9, 6), complex, modes=(5, 6, 4), kind=["dft", "dst2", "dft"], **keywords)
check((7, 4, 3), float, axes=(2, 1, 0), padded_rows=True)
check((10,), float, padded_rows=True)
# The padding follows each rank's part of a halved axis that the ranks divide.
with bigfft.Plan((7, 4), float, comm=comm, axes=(1, 0), padded_rows=True) as plan:
    packed = np.zeros(plan.input_shape)
    with pytest.raises(bigfft.InvalidError, match="room for the padding"):
        plan(packed)

# The caller's boxes, memory orders and ghost cells.
ghosts = {"input_ghosts": [(1, 2), comm.rank, (0, 1)], "output_ghosts": 1}
for fields in {}, {"fields": 2}, {"fields": 2, "interleaved": True}:
    boxes = {"input_box": columns_of((5, 4, 6)), "output_box": columns_of((5, 4, 4))}
    check((5, 4, 6), float, input_order="F", output_order=(1, 2, 0), **boxes, **ghosts, **fields)
    check((5, 4, 6), complex, input_box=boxes["input_box"], **PENCILS, **ghosts, **fields)
    check((2, 4, 6), float, layout="transposed", **ghosts, **fields)

# A solver's own array, in Fortran's order with a layer of ghost cells.
whole = rng.standard_normal((6, 5, 8))
box = columns_of(whole.shape)
own = {"input_box": box, "input_order": "F", "input_ghosts": 1}
with bigfft.Plan(whole.shape, float, comm=comm, kind="dct2", **own, **PENCILS) as plan:
    assert (plan.grid, plan.round_trip_factor) == (GRID, 12 * 10 * 16)
    u = np.asfortranarray(np.pad(whole[box], 1, constant_values=np.nan))
    assert np.allclose(plan(u), scipy.fft.dctn(whole)[plan.output_box], rtol=0, atol=1e-12)
    with pytest.raises(bigfft.InvalidError, match="strides"):
        plan(np.ascontiguousarray(u) if comm.rank == comm.size - 1 else u)
    with pytest.raises(bigfft.InvalidError, match="ghost cells included"):
        plan(u[plan.input_interior] if comm.rank == 0 else u)

# A rank whose box is empty passes an array of that box's shape.
box = (slice(0, 0) if comm.rank else slice(None),) * 3
for layers in 0, 1:
    with bigfft.Plan(whole.shape, float, comm=comm, input_box=box, input_ghosts=layers) as plan:
        got = plan(np.pad(whole[box], layers))
        assert np.allclose(got, scipy.fft.rfftn(whole)[plan.output_box], rtol=0, atol=1e-12)

with pytest.raises(bigfft.InvalidError, match="dct5"):
    bigfft.Plan((4, 4), comm=comm, kind="dct5" if comm.rank == 0 else "dct4")

if comm.rank == 0:
    np.save("x.npy", whole)
comm.Barrier()
record = bigfft.transform_file("x.npy", "y.npy", comm=comm, kind="dst3", real=True, **PENCILS)
assert record["verified"]
assert np.allclose(np.load("y.npy"), scipy.fft.dstn(whole, 3), rtol=0, atol=1e-12)
with pytest.raises(bigfft.InvalidError, match="grid"):
    bigfft.transform_file("x.npy", comm=comm, layout="pencil", grid=(comm.size, 2))

comm.Barrier()
if comm.rank == 0:
    print("passed")
