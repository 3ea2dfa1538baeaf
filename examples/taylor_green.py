"""The Taylor-Green vortex in a periodic cube of side 2 pi, by a pseudo-spectral method.

The velocity's spectrum u follows du/dt = P (u x curl u) - viscosity k^2 u, where P removes the part
along the wave vector k. The product is taken on a grid of 3/2 as many points, which dealiases it.

    mpirun -n 6 python taylor_green.py [ROWS COLUMNS]

The arguments give the grid of ranks: 6 1 makes slabs, and 2 3 pencils.
"""

import sys
from typing import Any

import bigfft
import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

MODES, POINTS, VISCOSITY, STEP, STEPS = 32, 48, 0.000625, 0.01, 10

Field = NDArray[Any]
comm = MPI.COMM_WORLD


def plan_for(inverse: bool) -> bigfft.Plan:
    """With this norm, the spectrum holds the amplitudes of the waves."""
    return bigfft.Plan(
        (POINTS,) * 3,
        float,
        comm=comm,
        inverse=inverse,
        norm="forward",
        modes=(MODES,) * 3,
        fields=3,
        layout="pencil",
        grid=(int(sys.argv[1]), int(sys.argv[2])) if len(sys.argv) > 2 else None,
        padded_rows=True,
    )


forward, inverse = plan_for(inverse=False), plan_for(inverse=True)
velocity, spectrum = forward.arrays()
vorticity, _ = forward.arrays()
k = np.array(np.broadcast_arrays(*forward.wavenumbers()))
k_squared = np.sum(k**2, axis=0)
# A wavenumber of MODES / 2 lacks its opposite, so those modes stay at zero.
resolved = np.all(np.abs(k) < MODES / 2, axis=0)


def to_grid(u: Field) -> None:
    """Fills the velocity and the vorticity."""
    spectrum[...] = u
    inverse(spectrum, velocity)
    spectrum[...] = 1j * np.cross(k, u, axis=0)
    inverse(spectrum, vorticity)


def slope(u: Field) -> Field:
    to_grid(u)
    velocity[...] = np.cross(velocity, vorticity, axis=0)
    product = forward(velocity, spectrum)
    along_k = k * np.sum(k * product, axis=0) / np.maximum(k_squared, 1)
    return np.where(resolved, product - along_k - VISCOSITY * k_squared * u, 0)


def half_mean_square(field: Field) -> float:
    return float(comm.allreduce(np.sum(field**2)) / (2 * POINTS**3))


assert forward.input_box is not None
x, y, z = (2 * np.pi / POINTS * indices for indices in np.ogrid[forward.input_box])
velocity[0] = np.sin(x) * np.cos(y) * np.cos(z)
velocity[1] = -np.cos(x) * np.sin(y) * np.cos(z)
u = forward(velocity)

for _step in range(STEPS):  # the classical Runge-Kutta method
    first = slope(u)
    second = slope(u + STEP / 2 * first)
    third = slope(u + STEP / 2 * second)
    fourth = slope(u + STEP * third)
    u += STEP / 6 * (first + 2 * second + 2 * third + fourth)

to_grid(u)
energy, enstrophy = half_mean_square(velocity), half_mean_square(vorticity)
if comm.rank == 0:
    print("grid {} x {}".format(*forward.grid))
    print(f"energy {energy:.12f}\nenstrophy {enstrophy:.12f}")
inverse.close()
forward.close()
