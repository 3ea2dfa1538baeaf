"""Finds a chirp that is 14 dB weaker than the noise, by correlating with its template.

Run it as `python matched_filter.py [PICTURE.png]`.
"""

import sys

import bigfft
import numpy as np

SAMPLES, LENGTH, START = 2**20, 4096, 654_321

# The frequency rises from 0 to 0.4 cycles a sample.
chirp = np.cos(2 * np.pi * 0.2 * np.arange(LENGTH) ** 2 / LENGTH)
series = np.random.default_rng(0).standard_normal(SAMPLES)
series[START : START + LENGTH] += 0.28 * chirp

# With a template of norm 1, the output is in standard deviations of the noise. The filter keeps the
# template's spectrum, so it could go on to search more series.
with bigfft.Convolution(SAMPLES, LENGTH, mode="valid", correlate=True) as matched_filter:
    matched_filter.set_kernel(chirp / np.linalg.norm(chirp))
    score = matched_filter(series)
print(f"the chirp starts at sample {score.argmax()} with {score.max():.1f} standard deviations")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 2.2), layout="constrained")
    for number, (title, values) in enumerate({"series": series, "filtered": score}.items(), 1):
        axes = figure.add_subplot(1, 2, number, title=title, xlabel="sample", ylim=(-6, 15))
        axes.plot(values, linewidth=0.7)
    figure.savefig(sys.argv[1], dpi=80)
