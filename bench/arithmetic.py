#!/usr/bin/env python3
"""Transforms noise of three sizes with all the work on a matrix engine, and prints the relative L2
error against NumPy, with the one that bigfft reports in brackets."""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from timing import BIGFFT, print_heading, print_row, record_of

SCALES = [1e-30, 1, 1e30]
ARITHMETICS = ["native", "int8 --tolerance 1e-14", "bf16 --tolerance 1e-2"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2n", type=int, default=16)
    noise = np.random.default_rng(0).standard_normal(2 << parser.parse_args().log2n).view(complex)
    print_heading("Arithmetic", "Kernel", *(f"Times {scale:g}" for scale in SCALES))
    with tempfile.TemporaryDirectory() as folder:
        x, y = Path(folder, "x.npy"), Path(folder, "y.npy")
        command = [*BIGFFT, "--input", str(x), "--output", str(y), "--accel-share", "1"]
        for arithmetic, kernel in itertools.product(ARITHMETICS, ["mm-dft", "mv-fft"]):
            flags, cells = ["--accel-kernel", kernel, "--accel-arithmetic", *arithmetic.split()], []
            for scale in SCALES:
                np.save(x, noise * scale)
                record, expected = record_of(command + flags), np.fft.fft(noise * scale)
                if record["accel_share"] != 1:
                    raise SystemExit(f"not all on the engine: {record}")
                error = np.linalg.norm(np.load(y) - expected) / np.linalg.norm(expected)
                cells.append(f"{error:.1e} ({record['rel_error']:.1e})")
            print_row(f"`{arithmetic}`", kernel, *cells)


if __name__ == "__main__":
    main()
