"""Runs slots.c and checks with NumPy that the slots fill each bucket. Usage: python slots.py [TARGET]"""

import sys
from pathlib import Path

import numpy as np

import wavecc

ROWS, BUCKETS, BLOCK = 5_000, 12, 128

random = np.random.default_rng(1)
keys = random.integers(0, BUCKETS, ROWS, dtype=np.uint32)
sizes = random.integers(1, 9, ROWS, dtype=np.uint32)
offsets, used = np.zeros(ROWS, np.uint32), np.zeros(BUCKETS, np.uint32)

program = wavecc.compile(Path(__file__).with_suffix(".c"), *sys.argv[1:2])
program.run("allocate", offsets, used, keys, sizes, ROWS, grid=-(-ROWS // BLOCK), block=BLOCK)

# Waves come in any order, but each row's slots must start where another's end.
for bucket in range(BUCKETS):
    rows = np.flatnonzero(keys == bucket)
    rows = rows[np.argsort(offsets[rows])]
    np.testing.assert_array_equal([*offsets[rows], used[bucket]], [0, *np.cumsum(sizes[rows])])
print(f"slots on {program.target}: {ROWS} rows fill {BUCKETS} buckets with no gap or overlap")
