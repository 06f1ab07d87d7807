"""Runs the kernel that CMake built in wavecc's simulator, and compares it with NumPy. It takes no GPU.

cmake -B build && cmake --build build && pytest
"""

import os
from pathlib import Path

import numpy as np
import pytest

import wavecc

BUILD = Path(os.environ.get("SPLATTING_BUILD") or Path(__file__).with_name("build"))
WIDTH, PIXELS, DEPTH = 12, 120, 4


def random_scene(random, count, depths):
    """Gaussians as rows of nine numbers, and for each pixel those that it blends, with -1 after the last."""
    low, high = [0, 0, 0.02, -0.01, 0.02, 0.1, 0, 0, 0], [WIDTH, WIDTH, 0.1, 0.01, 0.1, 0.9, 1, 1, 1]
    lists = random.integers(0, count, (len(depths), DEPTH))
    return random.uniform(low, high, (count, 9)).astype(np.float32), np.where(
        np.arange(DEPTH) < depths[:, None], lists, -1
    )


def render(gaussians, lists):
    """The forward pass: the image, and the light that is left in each pixel."""
    row, column = np.divmod(np.arange(len(lists)), WIDTH)
    image, light = 0, np.ones(len(lists))
    for ids in lists.T:
        x, y, xx, xy, yy, opacity, *color = gaussians[ids].T
        dx, dy = column + 0.5 - x, row + 0.5 - y
        alpha = (ids >= 0) * opacity * np.exp(-0.5 * (xx * dx**2 + yy * dy**2) - xy * dx * dy)
        image, light = image + np.transpose(light * alpha * color), light * (1 - alpha)
    return image, light


def differentiate(gaussians, lists, d_image):
    """From the forward pass alone: an imaginary step in an input gives the derivative in the loss's imaginary part."""
    steps = 1e-20j * np.eye(gaussians.size).reshape(-1, *gaussians.shape)
    losses = [np.sum(render(gaussians + step, lists)[0] * d_image) for step in steps]
    return np.imag(losses).reshape(gaussians.shape) / 1e-20


def check_backward(program, gaussians, lists, block=64):
    """Returns the simulator's report."""
    d_image = np.random.default_rng(1).normal(size=(len(lists), 3)).astype(np.float32)
    starts = np.cumsum([0, *(lists >= 0).sum(axis=1)]).astype(np.uint32)
    light = render(gaussians, lists)[1].astype(np.float32)
    gradients = np.zeros_like(gaussians)
    arguments = WIDTH, len(lists), gaussians, starts, lists[lists >= 0].astype(np.uint32), light, d_image, gradients
    report = program.run("splat_backward", *arguments, grid=-(-len(lists) // block), block=block, stage="final")
    np.testing.assert_allclose(gradients, differentiate(gaussians, lists, d_image), rtol=1e-3, atol=1e-3)
    assert not report.findings
    return report


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("count", [1, 5, 60])
def test_the_gradients(target, count):
    program = wavecc.compile(BUILD / "splatting", target)  # the code object inside the linked program
    random = np.random.default_rng(count)
    check_backward(program, *random_scene(random, count, random.integers(1, DEPTH + 1, PIXELS)))
