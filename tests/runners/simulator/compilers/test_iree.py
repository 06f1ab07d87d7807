"""IREE's kernels, with the launch that IREE would make, against NumPy."""

import re

import numpy as np
import pytest

import wavecc

compiler = pytest.importorskip("iree.compiler")
pytestmark = pytest.mark.long

PRODUCT = """func.func @product(%a: tensor<128x256xf16>, %b: tensor<256x192xf16>) -> tensor<128x192xf32> {
  %zero = arith.constant dense<0.0> : tensor<128x192xf32>
  %out = linalg.matmul ins(%a, %b : tensor<128x256xf16>, tensor<256x192xf16>) outs(%zero : tensor<128x192xf32>)
    -> tensor<128x192xf32>
  return %out : tensor<128x192xf32>
}"""
SOFTMAX = """func.func @softmax(%x: tensor<6x1000xf32>) -> tensor<6x1000xf32> {
  %empty = tensor.empty() : tensor<6x1000xf32>
  %out = linalg.softmax dimension(1) ins(%x : tensor<6x1000xf32>) outs(%empty : tensor<6x1000xf32>)
    -> tensor<6x1000xf32>
  return %out : tensor<6x1000xf32>
}"""
TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]


def run(source, target, folder, *arrays):
    flags = ["--iree-hal-target-device=hip", f"--iree-rocm-target={target}", "--compile-to=hal"]
    flags.append(f"--iree-hal-dump-executable-binaries-to={folder}")
    host = compiler.compile_str(source, extra_args=flags, output_format="mlir-text").decode()
    (sizes,) = re.findall(r"workgroups\(\[%c(\d+), %c(\d+), %c(\d+)\]\)", host)
    program = wavecc.compile(next(folder.glob("*.hsaco")))
    program.run(program.kernels[0], *arrays, grid=tuple(map(int, sizes)), sanitize="error")


@pytest.mark.parametrize("target", TARGETS)
def test_a_matrix_product(target, tmp_path):
    random, out = np.random.default_rng(0), np.zeros((128, 192), np.float32)
    a, b = random.integers(-9, 9, (128, 256)), random.integers(-9, 9, (256, 192))
    run(PRODUCT, target, tmp_path, a.astype(np.float16), b.astype(np.float16), out)
    np.testing.assert_array_equal(out, a @ b)


@pytest.mark.parametrize("target", TARGETS)
def test_a_softmax(target, tmp_path):
    x, out = np.random.default_rng(0).standard_normal((6, 1000), np.float32), np.zeros((6, 1000), np.float32)
    run(SOFTMAX, target, tmp_path, x, out)
    np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), rtol=1e-5)
