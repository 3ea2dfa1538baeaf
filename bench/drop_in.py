#!/usr/bin/env python3
"""Times an ordinary FFTW-MPI program on cubes of complex doubles, with and without the drop-in."""

import argparse
from pathlib import Path

from timing import BUILD, interleave, median, print_heading, print_row, timed

VARIANTS = {
    "natural": [],
    "in-place": ["in-place"],
    "transposed": ["transposed"],
    "in-place-transposed": ["in-place", "transposed"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[32, 48, 64, 96, 128, 256, 512])
    parser.add_argument("--variants", choices=VARIANTS, nargs="+", default=["natural", "in-place"])
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--wisdom", type=Path, default=BUILD / "wisdom", help="a folder to keep")
    arguments = parser.parse_args()

    arguments.wisdom.mkdir(parents=True, exist_ok=True)
    launcher = ["mpirun", "-n", str(arguments.ranks), "--bind-to", "core", "env"]
    preloads = {"fftw": "", "drop-in": str(BUILD / "libbigfft_fftw3.so")}
    print_heading("Size", "Variant", "FFTW-MPI, ms", "Drop-in, ms", "Speed over FFTW-MPI")
    for size in arguments.sizes:
        for variant in arguments.variants:
            commands = {
                name: [
                    *launcher,
                    f"LD_PRELOAD={library}",
                    str(BUILD / "bench/fftw_program"),
                    str(size),
                    str(arguments.wisdom / name),
                    *VARIANTS[variant],
                ]
                for name, library in preloads.items()
            }
            fftw, ours = interleave(commands, arguments.rounds).values()
            speed = f"{median(fftw) / median(ours):.2f}"
            print_row(f"{size}^3", variant, timed(fftw, 1e-3), timed(ours, 1e-3), speed)


if __name__ == "__main__":
    main()
