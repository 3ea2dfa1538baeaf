"""Finds a pulsar's frequency in a real single-precision time series.

Run it as `python pulsar.py`, or with mpi4py installed as `mpirun -n 4 python pulsar.py`.
"""

import bigfft
import numpy as np

SAMPLES, SECONDS_A_SAMPLE, HERTZ = 3_000_000, 64e-6, 29.625

try:
    from mpi4py import MPI

    comm: MPI.Comm | None = MPI.COMM_WORLD
except ImportError:
    comm = None

with bigfft.Plan(SAMPLES, np.float32, comm=comm) as plan:
    series, spectrum = plan.arrays()
    own = plan.input_indices()
    time = (own[0] + np.arange(len(own))) * SECONDS_A_SAMPLE
    noise = np.random.default_rng(own[0]).standard_normal(len(own))
    series[:] = noise + 0.02 * np.cos(2 * np.pi * HERTZ * time)

    plan(series, spectrum)

    strongest = int(np.argmax(np.abs(spectrum)))
    peaks = [(float(abs(spectrum[strongest])), plan.output_indices()[strongest])]

if comm is not None:
    peaks = comm.allgather(peaks[0])
if comm is None or comm.rank == 0:
    print(
        f"the peak is at {max(peaks)[1] / (SAMPLES * SECONDS_A_SAMPLE):.3f} Hz; ranks: {len(peaks)}"
    )
