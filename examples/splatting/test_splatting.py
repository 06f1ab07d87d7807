"""Runs the kernels that CMake built for HIP in wavecc's simulator, and compares them with NumPy. It takes no GPU.

cmake -B build && cmake --build build && pytest
"""

import os
from pathlib import Path

import numpy as np
import pytest

import wavecc

BUILD = Path(os.environ.get("SPLATTING_BUILD") or Path(__file__).with_name("build"))
WIDTH, HEIGHT, TILE = 20, 9, 16  # two tiles, which both reach beyond the image
FIELDS = [2, 5, 6]  # where a splat's conic, opacity and colour start, after its mean


def random_splats(random, count):
    low, high = [0, 0, 0.05, -0.02, 0.05, 0.1, 0, 0, 0], [WIDTH, HEIGHT, 0.3, 0.02, 0.3, 0.9, 1, 1, 1]
    return random.uniform(low, high, (count, 9)).astype(np.float32)


def render(splats):
    """The forward pass: the image, and the light that is left in each pixel."""
    row, column = np.indices((HEIGHT, WIDTH))
    image, light = 0, np.ones((HEIGHT, WIDTH))
    for x, y, xx, xy, yy, opacity, *colour in splats:
        dx, dy = column + 0.5 - x, row + 0.5 - y
        alpha = opacity * np.exp(-0.5 * (xx * dx**2 + yy * dy**2) - xy * dx * dy)
        alpha = np.where(alpha.real >= 1 / 255, alpha, 0)
        image, light = image + (light * alpha)[..., None] * colour, light * (1 - alpha)
    return image, light


def differentiate(splats, d_image):
    """From the forward pass alone: an imaginary step in an input gives the derivative in the loss's imaginary part."""
    steps = 1e-20j * np.eye(splats.size).reshape(-1, *splats.shape)
    return np.imag([np.sum(render(splats + step)[0] * d_image) for step in steps]).reshape(splats.shape) / 1e-20


def check_backward(program, splats):
    """Each tile blends all the splats. Returns the simulator's report."""
    d_image = np.random.default_rng(1).normal(size=(HEIGHT, WIDTH, 3)).astype(np.float32)
    given = tuple(np.ascontiguousarray(part) for part in np.split(splats, FIELDS, axis=1))
    gradients, count = tuple(map(np.zeros_like, given)), len(splats)
    lists = np.int32([0, count, 2 * count]), np.tile(np.arange(count, dtype=np.int32), 2)
    arguments = WIDTH, HEIGHT, given, *lists, render(splats)[1].astype(np.float32), d_image, gradients
    report = program.run("splat_backward", *arguments, grid=2, block=(TILE, TILE), stage="final")
    np.testing.assert_allclose(np.hstack(gradients), differentiate(splats, d_image), rtol=1e-3, atol=1e-3)
    assert not report.findings
    return report


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_the_gradients(target):
    program = wavecc.compile(BUILD / "splatting", target)  # the code object inside the linked program
    check_backward(program, random_splats(np.random.default_rng(0), 12))


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("key_count", [1, 50])
def test_the_sums_of_rows(target, key_count):
    random = np.random.default_rng(0)
    keys, rows = random.integers(0, key_count, 300, np.int32), random.integers(0, 99, (300, 10)).astype(np.float32)
    sums, expected = np.zeros((2, key_count, 10), np.float32)
    np.add.at(expected, keys, rows)
    wavecc.compile(BUILD / "rows", target).run("add_rows", 300, keys, rows.T.copy(), sums, grid=2, block=256)
    np.testing.assert_array_equal(sums, expected)
