"""Runs histogram.c and compares it with NumPy. Usage: python histogram.py [TARGET]"""

import sys
from pathlib import Path

import numpy as np

import wavecc

ROWS, BINS, BLOCK = 10_000, 16, 128

random = np.random.default_rng(1)
keys = random.integers(0, BINS, ROWS, dtype=np.uint32)
weights = random.integers(0, 100, ROWS, dtype=np.uint32)
bins = np.zeros(BINS, np.uint32)

program = wavecc.compile(Path(__file__).with_suffix(".c"), *sys.argv[1:2])
program.run("histogram", bins, keys, weights, ROWS, grid=-(-ROWS // BLOCK), block=BLOCK)

np.testing.assert_array_equal(bins, np.bincount(keys, weights, BINS))
print(f"histogram on {program.target}: {ROWS} rows in {BINS} bins agree with NumPy")
