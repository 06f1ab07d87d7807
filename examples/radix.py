"""Sorts with the passes of radix.c, and compares each with NumPy's stable sort. Usage: python radix.py [TARGET]"""

import sys
from pathlib import Path

import numpy as np

import wavecc

KEYS, BITS, DIGITS, BLOCK, LEAST_WAVE = 2_001, 12, 16, 128, 4

keys = np.random.default_rng(1).integers(0, 1 << BITS, KEYS, dtype=np.uint32)
program = wavecc.compile(Path(__file__).with_suffix(".c"), *sys.argv[1:2])
grid = -(-KEYS // BLOCK)

for shift in range(0, BITS, 4):
    table, moved = np.zeros(DIGITS * grid * BLOCK // LEAST_WAVE, np.uint32), np.zeros_like(keys)
    program.run("tally", table, keys, KEYS, shift, grid=grid, block=BLOCK)
    program.run("accumulate", table, KEYS, block=64)
    program.run("scatter", moved, table, keys, KEYS, shift, grid=grid, block=BLOCK)
    np.testing.assert_array_equal(moved, keys[np.argsort((keys >> shift) % DIGITS, kind="stable")])
    keys = moved
print(f"radix on {program.target}: {KEYS} keys of {BITS} bits are sorted as by NumPy")
