#!/usr/bin/env python3
"""Filters a made-up piece of cloth on every engine, and prints the seconds and the largest
difference from NumPy in grey levels. With --picture, draws the manual's figure instead."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.image import imsave
from numpy.typing import NDArray
from timing import BIGFFT, print_heading, print_row, record_of

Image = NDArray[np.float64]
ON_DEVICE = ["--accel", "opencl", "--accel-share", "1", "--accel-kernel"]
ENGINES = {"CPU": ["--accel", "none"]} | {
    name: [*ON_DEVICE, name.lower()] for name in ("Stockham", "MM-DFT", "MV-FFT")
}
SHAPES = [*((2**k, 2**k) for k in range(6, 12)), (600, 1000)]


def cloth(rows: int, columns: int) -> Image:
    """A twill with a stain, a missing thread and some noise."""
    y, x = np.mgrid[:rows, :columns]
    on_top = (x // 6 + y // 6) % 4 < 2
    threads = np.where(on_top, 150 * np.sin(np.pi * (x % 6) / 6), 90 * np.sin(np.pi * (y % 6) / 6))
    threads[rows // 3 : rows // 3 + 6] *= 0.3
    stain = 60 * np.exp(-((x / columns - 0.65) ** 2 + (y / rows - 0.65) ** 2) * 90)
    grain = np.random.default_rng(0).normal(0, 4, (rows, columns))
    return np.asarray(np.rint(75 + threads - stain + grain).clip(0, 255))


def save(image: Image, path: Path) -> None:
    header = f"P5\n{image.shape[1]} {image.shape[0]}\n255\n".encode()
    path.write_bytes(header + image.astype(np.uint8).tobytes())


def load(path: Path, like: Image) -> Image:
    return np.fromfile(path, np.uint8)[-like.size :].reshape(like.shape).astype(float)


def compare(folder: Path, ranks: str) -> None:
    command = ["mpirun", "-n", ranks, "--bind-to", "none", BIGFFT[0], "filter", "--json"]
    command += ["--input", str(folder / "x.pgm"), "--output", str(folder / "y.pgm")]
    print_heading("Image", *ENGINES)
    for shape in SHAPES:
        image, cells = cloth(*shape), []
        save(image, folder / "x.pgm")
        down, along = (np.rint(np.fft.fftfreq(n) * n) for n in shape)
        kept = np.hypot(down[:, None], along) > 8
        expected = np.fft.ifft2(np.fft.fft2(image) * kept).real.clip(0, 255)
        for flags in ENGINES.values():
            record = record_of([*command, "--highpass", "8", *flags])
            if record["accel_share"] != ("opencl" in flags):
                raise SystemExit(f"not all on the engine: {record}")
            difference = np.abs(load(folder / "y.pgm", image) - np.rint(expected)).max()
            cells.append(f"{record['seconds']:.2g} s, {difference:.0f}")
        print_row(f"{shape[0]} x {shape[1]}", *cells)


def draw(folder: Path, picture: str) -> None:
    image = cloth(240, 240)
    save(image, folder / "x.pgm")
    flags = ["--input", "x.pgm", "--spectrum", "s.pgm", "--output", "y.pgm", "--lowpass", "12"]
    subprocess.run([BIGFFT[0], "filter", *flags], cwd=folder, check=True)
    gap = np.full((len(image), 8), 255)
    panels = [image, gap, load(folder / "s.pgm", image), gap, load(folder / "y.pgm", image)]
    imsave(picture, np.hstack(panels), cmap="gray", vmin=0, vmax=255)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", default="1")
    parser.add_argument("--picture", metavar="FILE.png")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.picture:
            draw(Path(folder), arguments.picture)
        else:
            compare(Path(folder), arguments.ranks)


if __name__ == "__main__":
    main()
