"""Runs spmv.c and compares it with NumPy. Usage: python spmv.py [TARGET]"""

import sys
from pathlib import Path

import numpy as np

import wavecc

SIZE, BLOCK = 200, 128

random = np.random.default_rng(1)
density = random.uniform(0, 1, (SIZE, 1)) ** 4  # some rows are empty, and some span several waves
matrix = np.where(random.random((SIZE, SIZE)) < density, random.normal(size=(SIZE, SIZE)), 0).astype(np.float32)
rows, columns = (indices.astype(np.uint32) for indices in matrix.nonzero())
x = random.normal(size=SIZE).astype(np.float32)
y = np.zeros(SIZE, np.float32)

program = wavecc.compile(Path(__file__).with_suffix(".c"), *sys.argv[1:2])
program.run("spmv", y, rows, columns, matrix[rows, columns], x, len(rows), grid=-(-len(rows) // BLOCK), block=BLOCK)

np.testing.assert_allclose(y, matrix.astype(np.float64) @ x, rtol=1e-5, atol=1e-4)
print(f"spmv on {program.target}: {SIZE} rows with {len(rows)} entries agree with NumPy")
