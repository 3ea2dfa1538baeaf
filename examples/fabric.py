"""Designs a fabric's pattern from a few points in the spectrum, and finds a flaw in a woven one.

Run it as `python fabric.py [PICTURE.png]`.
"""

import sys

import bigfft
import numpy as np

SIZE = 192

# Each bin is a wave of so many cycles down and across. A threshold chooses between two yarns.
spectrum = np.zeros((SIZE, SIZE // 2 + 1), complex)
for down, across, amplitude in (3, 3, 1), (-3, 3, 1), (0, 12, 0.5), (9, 9, 0.6), (-9, 9, 0.6):
    spectrum[down, across] = amplitude
spectrum[12, 0] = spectrum[-12, 0] = 0.5  # column 0 has both halves of a real wave
pattern = bigfft.irfft2(spectrum) > 0

# A twill with threads of 4 pixels, in which one weft thread floats over 6 warp threads.
y, x = np.mgrid[:SIZE, :SIZE]
warp_on_top = (x // 4 + y // 4) % 4 < 2
warp_on_top[128:132, 48:72] = False
cloth = np.where(warp_on_top, 0.4 + 0.6 * np.sin(np.pi * (x % 4) / 4), 0.3)
cloth += np.random.default_rng(1).normal(0, 0.08, cloth.shape)

# The weave is periodic, so it lies in a few strong bins. What is left without them is noise and the
# flaw, and a convolution adds up its energy around each pixel.
bins = bigfft.rfft2(cloth)
bins[np.abs(bins) > 6 * np.median(np.abs(bins))] = 0
energy = bigfft.convolve(bigfft.irfft2(bins) ** 2, np.ones((5, 25)), "same")
row, column = np.unravel_index(energy.argmax(), energy.shape)
print(f"the pattern has {pattern.mean():.0%} of the light yarn")
print(f"the flaw is at row {row} column {column}")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 2.6), layout="constrained")
    panels = {"from 7 bins": pattern, "woven, with a flaw": cloth, "without the weave": energy}
    for number, (title, panel) in enumerate(panels.items(), 1):
        figure.add_subplot(1, 3, number, title=title, xticks=[], yticks=[]).imshow(panel, "gray")
    figure.savefig(sys.argv[1], dpi=90)
