"""Triton's kernels, as it compiles them by default, against NumPy. Triton lays out the matrices, and we do not."""

import json
import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import wavecc
from support.tools import need_rocm

pytestmark = pytest.mark.long

TYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "fp64": np.float64,
    "i8": np.int8,
    "fp8e4b8": ml_dtypes.float8_e4m3fnuz,
    "fp8e5b16": ml_dtypes.float8_e5m2fnuz,
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
}


def softmax_of(x):
    weights = np.exp(x - x.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def elementwise(run, random):
    x, y, out = *random.standard_normal((2, 1201), np.float32), np.zeros(1201, np.float32)
    run(out, x, y, 1201, grid=3)
    np.testing.assert_allclose(out, np.where(x > 0, x * y + 1, np.exp(x) / (1 + y * y)), rtol=1e-5, atol=1e-6)


def softmax(run, random):
    x, out = random.standard_normal((5, 333), np.float32), np.zeros((5, 333), np.float32)
    run(out, x, 333, grid=5)
    np.testing.assert_allclose(out, softmax_of(x), rtol=1e-5)


def scan(run, random):
    x, out = random.integers(-99, 99, 1024, np.int32), np.zeros(1024, np.int32)
    run(out, x)
    np.testing.assert_array_equal(out, x.cumsum())


def sort(run, random):
    x, out = random.standard_normal(256, np.float32), np.zeros(256, np.float32)
    run(out, x)
    np.testing.assert_array_equal(out, np.sort(x))


def atomics(run, random):
    keys, x = random.integers(0, 7, 700, np.int32), random.integers(-9, 9, 700).astype(np.float32)
    sums, greatest = np.zeros(7, np.float32), np.zeros(7, np.int32)
    run(sums, greatest, keys, x, 700, grid=3)
    np.testing.assert_array_equal(sums, np.bincount(keys, x))
    assert greatest.tolist() == [np.flatnonzero(keys == key)[-1] for key in range(7)]


def attention(run, random):
    (q, k, v), out = random.standard_normal((3, 96, 32)).astype(np.float16), np.zeros((96, 32), np.float32)
    run(out, q, k, v, 96, grid=3)
    np.testing.assert_allclose(out, softmax_of(q.astype(float) @ k.T / 8) @ v, atol=2e-3)


def product(run, random, type, size, depth):
    """Small integers are exact in every type."""
    size, depth = int(size), 2 * int(depth)
    a, b = random.integers(-8, 9, (size, depth)), random.integers(-8, 9, (depth, size))
    out = np.zeros((size, size), {"i8": np.int32, "fp64": np.float64}.get(type, np.float32))
    run(out, a.astype(TYPES[type]), b.astype(TYPES[type]), depth)
    np.testing.assert_array_equal(out, a @ b)


def tiled_product(run, random):
    a, b, out = random.integers(-8, 9, (80, 208)), random.integers(-8, 9, (208, 96)), np.zeros((80, 96), np.float32)
    run(out, a.astype(np.float16), b.astype(np.float16), 80, 96, 208, grid=(2, 2))
    np.testing.assert_array_equal(out, a @ b)


def rough_product(run, random, size):
    a, b = random.integers(-99, 99, (2, int(size), int(size))).astype(np.float32)
    run(out := np.zeros_like(a), a * np.float32(1 + 2**-12), b)  # which tf32 does not keep
    np.testing.assert_array_equal(out, a @ b)


def scaled_product(run, random, size):
    size = int(size)
    a, b = random.integers(-4, 5, (2, size, 128))
    exponents = random.integers(-2, 3, (2, size, 4))
    nibbles, scales = b.astype(ml_dtypes.float4_e2m1fn).view(np.uint8), (exponents + 127).astype(np.uint8)
    out = np.zeros((size, size), np.float32)
    run(out, a.astype(ml_dtypes.float8_e4m3fn), scales[0], nibbles[:, ::2] | nibbles[:, 1::2] << 4, scales[1])
    left, right = np.stack([a, b]) * 2.0 ** exponents.repeat(32, axis=2)
    np.testing.assert_array_equal(out, left @ right.T)


def convert(run, random, source, result):
    """Triton's conversion to 8 bits saturates."""
    if source.startswith("fp8"):
        x = np.arange(1024).astype(np.uint8).view(TYPES[source])
    else:
        x = (random.standard_normal(1024) * 2.0 ** random.integers(-12, 14, 1024)).astype(TYPES[source])
    with np.errstate(invalid="ignore"):
        x[~np.isfinite(x)] = 0  # for which Triton has rules of its own
        x[(abs(x) > 464) & (abs(x) < 480)] = 0  # which its code for gfx1201 rounds up to a NaN, from a half
    run(out := np.zeros(1024, TYPES[result]), x)
    greatest = float(ml_dtypes.finfo(TYPES[result]).max) if result.startswith("fp8") else np.inf
    wanted = np.clip(x.astype(float), -greatest, greatest).astype(TYPES[result])
    np.testing.assert_array_equal(out.astype(float), wanted.astype(float))


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"])
def test_the_kernels(target, tmp_path):
    if not (triton := need_rocm() / "python").exists():
        pytest.skip("Triton is not installed")
    environment = os.environ | {"PYTHONPATH": str(triton), "TRITON_HOME": str(tmp_path)}
    script = Path(__file__).with_name("triton_kernels.py")
    subprocess.run([sys.executable, script, target, tmp_path], env=environment, check=True)
    launches = json.loads((tmp_path / "kernels.json").read_text())
    assert len(launches) >= 17
    for name, launch in launches.items():
        judge(tmp_path, name, launch)


def judge(folder, name, launch):
    kernel, *details = name.split()
    program = wavecc.compile(folder / f"{name}.hsaco")

    def run(*arguments, grid=1):
        given = [x.view(f"u{x.itemsize}") if isinstance(x, np.ndarray) else x for x in arguments]
        program.run(kernel, *given, None, None, grid=grid, sanitize="error", **launch)  # two pointers for scratch

    print(name)
    globals()[kernel](run, np.random.default_rng(0), *details)
