"""Runs kmeans.c and compares it with NumPy. Usage: python kmeans.py [TARGET]"""

import sys
from pathlib import Path

import numpy as np

import wavecc

POINTS, CLUSTERS, DIMENSIONS, BLOCK = 5_000, 6, 3, 128

random = np.random.default_rng(1)
# On a grid of sixteenths every distance is exact, so NumPy and the device break ties alike.
points = (random.integers(-160, 160, (POINTS, DIMENSIONS)) / 16).astype(np.float32)
centres = points[:CLUSTERS].copy()
sums, sizes = np.zeros_like(centres), np.zeros(CLUSTERS, np.uint32)
labels = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)

program = wavecc.compile(Path(__file__).with_suffix(".c"), *sys.argv[1:2])
program.run("accumulate", sums, sizes, points, POINTS, centres, CLUSTERS, grid=-(-POINTS // BLOCK), block=BLOCK)
program.run("move_centres", centres, sums, sizes, CLUSTERS, block=BLOCK)

np.testing.assert_array_equal(sizes, np.bincount(labels))
np.testing.assert_allclose(centres, [points[labels == label].mean(axis=0) for label in range(CLUSTERS)], rtol=1e-5)
print(f"kmeans on {program.target}: {CLUSTERS} centres of {POINTS} points agree with NumPy")
