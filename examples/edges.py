"""Sobel edges and 2 x 2 binning of an image, on the CPU and on the int8 matrix engine.

Run it as `python edges.py [PICTURE.png]`. The engine needs an OpenCL device.
"""

import sys
from typing import Any

import bigfft
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float64]
SOBEL = np.outer([1.0, 2, 1], [-1, 0, 1])
ENGINES: dict[str, dict[str, Any]] = {
    "CPU": {},
    "int8": {"accel": "opencl", "accel_arithmetic": "int8", "accel_share": 1, "tolerance": 1e-5},
}

y, x = np.mgrid[:126, :126]
image = 30.0 + x // 4 + 130 * (np.hypot(x - 48, y - 50) < 32)
image += 60 * (abs(x - 82) + abs(y - 80) < 34)


def correlate(kernel: Image, engine: str) -> Image:
    with bigfft.Convolution(
        image.shape, kernel.shape, mode="valid", correlate=True, **ENGINES[engine]
    ) as correlation:
        correlation.set_kernel(kernel)
        return correlation(image)


# The exact results are whole numbers, so their rounding error shows.
panels = {"image": image}
for engine in ENGINES:
    across, down, sums = (correlate(k, engine) for k in (SOBEL, SOBEL.T, np.ones((2, 2))))
    panels[f"edges, {engine}"] = edges = np.hypot(np.rint(across), np.rint(down))
    panels[f"binned, {engine}"] = binned = np.rint(sums[::2, ::2])
    error = max(np.abs(result - np.rint(result)).max() for result in (across, down, sums))
    print(f"{engine}: edges {edges.sum():.1f} binned {binned.sum():.0f} error {error:.1e}")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 2.1), layout="constrained")
    for number, (title, panel) in enumerate(panels.items(), 1):
        figure.add_subplot(1, 5, number, title=title, xticks=[], yticks=[]).imshow(panel, "gray")
    figure.savefig(sys.argv[1], dpi=80)
