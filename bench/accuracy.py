#!/usr/bin/env python3
"""Prints the command's worst relative L2 error against NumPy at each size, on normal noise."""

import argparse
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import BUILD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to bigfft.")
    parser.add_argument("--log2n", type=int, nargs="+", default=range(25))
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 3, 4, 7])
    arguments, more = parser.parse_known_args()

    print("| log2 N | Runs | Worst error |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "x.npy"), Path(folder, "y.npy")
        for log2n in arguments.log2n:
            x = np.random.default_rng(log2n).standard_normal(2 << log2n).view(complex)
            np.save(source, x)
            errors = []
            for flags, expected in (([], np.fft.fft(x)), (["--inverse"], np.fft.ifft(x))):
                placements = ["--in-place", "--out-of-place"]
                for ranks, placement in itertools.product(arguments.ranks, placements):
                    command = ["mpirun", "--oversubscribe", "-n", str(ranks)]
                    command += [str(BUILD / "bigfft"), placement, *flags, *more]
                    command += ["--input", str(source), "--output", str(target)]
                    subprocess.run(command, check=True, capture_output=True)
                    difference = np.load(target) - expected
                    errors.append(np.linalg.norm(difference) / np.linalg.norm(expected))
                    target.unlink()
            print(f"| {log2n} | {len(errors)} | {np.max(errors):.1e} |", flush=True)


if __name__ == "__main__":
    main()
