"""Reductions and scans of wavecc.hpp against plain Python, on random partitions: see support/header.py."""

import itertools
import operator
from pathlib import Path

import numpy as np
import pytest

from support import stock
from support.header import SWEEP, groups_of, launch, masks_of, programs, random_labels, random_shape
from support.nvidia import HAS_GPU

SOURCE = Path(__file__).with_name("calls.cpp")
# Each way to cross lanes.
program = programs(SOURCE, ("gfx942", 64), ("gfx1030", 64), ("gfx1100", 64), ("gfx1201", 32), ("model", 900))


def integers(dtype, *fields):
    def make(random, shape):
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (*shape, *fields), dtype, endpoint=True)

    return make


def exact_floats(dtype):
    """Their sums do not round. Many are -0.0, which only the right identity keeps."""
    return lambda random, shape: (random.integers(-3, 4, shape) * -(random.random(shape) < 0.7).astype(dtype)).astype(
        dtype
    )


def with_nans(dtype):
    """Some waves have none, and some little else. Zero is left out, since either sign may stand for both."""

    def make(random, shape):
        values = (random.integers(1, 100, shape) * random.choice([-1, 1], shape)).astype(dtype)
        return np.where(random.random(shape) < random.choice([0, 0.3, 0.95], (shape[0], 1)), np.nan, values)

    return make


def invertible_matrices(random, shape):
    """Their products never wear down to zero."""
    return integers("u4", 2, 2)(random, shape) & ~np.uint32(1) | np.uint32([[1, 1], [0, 1]])


def scores(random, shape):
    return np.stack([random.integers(0, 5, shape).astype("f4").view("i4"), integers("i4")(random, shape)], -1)


def digits(random, shape):
    return np.stack([integers("u4")(random, shape), random.integers(0, 9, shape, "u4")], -1)


def append(x, y):
    return np.uint32([(int(x[0]) * 3 ** int(y[1]) + int(y[0])) % 2**32, x[1] + y[1]])


CASES = {
    "add": (integers("i4"), np.add),
    "add_long": (integers("i8"), np.add),
    "matrix": (invertible_matrices, operator.matmul),
    "row": (lambda random, shape: exact_floats("f4")(random, (*shape, 5)), np.add),
    "umax": (integers("u4"), max),
    "half": (exact_floats("f2"), np.add),
    "min_float": (with_nans("f4"), np.fmin),
    "max_half": (with_nans("f2"), np.fmax),
    "color": (integers("u1", 3), np.add),
    "argmax": (scores, lambda a, b: b if b[0] > a[0] else a),
    "digits": (digits, append),
}
RARE_CASES = {
    "min_short": (integers("i2"), min),
    "min_u64": (integers("u8"), min),
    "max_char": (integers("i1"), max),
    "and": (lambda *how: np.bitwise_or.reduce(integers("u8", 5)(*how), -1), operator.and_),
    "or": (lambda *how: np.bitwise_and.reduce(integers("u4", 5)(*how), -1), operator.or_),
    "xor": (integers("u8"), operator.xor),
    "add_float": (exact_floats("f4"), np.add),
    "add_double": (exact_floats("f8"), np.add),
    "max_double": (with_nans("f8"), np.fmax),
    "max_row": (lambda random, shape: np.stack([with_nans("f4")(random, shape) for _ in range(5)], -1), np.fmax),
    "more_digits": (digits, append),
}


def assert_three_calls(lanes, values, results, op):
    expected = np.zeros_like(results)
    for number, members in groups_of(lanes):
        scanned = list(itertools.accumulate(values[number, members], op))
        expected[number, members, 0] = scanned[-1]
        expected[number, members, 1] = scanned
        expected[number, members, 2] = scanned[:1] + scanned[:-1]
    if results.dtype.kind == "f":  # which NaN comes out is open
        results, expected = (np.where(np.isnan(x), np.nan, x) for x in (results, expected))
    bits = f"u{results.itemsize}"
    np.testing.assert_array_equal(results.view(bits), expected.view(bits))


def check(program, random, shape, name):
    make, op = (CASES | RARE_CASES)[name]
    lanes = random_shape(random, shape, program.wave)
    values = make(random, lanes.shape)
    results = np.zeros((*lanes.shape, 3, *values.shape[2:]), values.dtype)
    launch(program, f"{shape}_{name}", lanes, values, results)
    assert_three_calls(lanes, values, results, op)


@pytest.mark.parametrize("name", CASES)
def test_groups(program, random, name):
    check(program, random, "groups", name)


@pytest.mark.parametrize("shape", ["tiles", "runs"])
@pytest.mark.parametrize("name", ["add", "add_long", "matrix", "min_float", "row"])
def test_tiles_and_runs(program, random, shape, name):
    check(program, random, shape, name)


def test_lanes_in_different_passes_of_a_loop(program, random):
    labels = np.stack([random.permutation(random_labels(random, program.wave)) for _ in range(4)], -1)
    labels[::3, 2:] = np.arange(2, program.wave)[:, None]  # only two lanes have work, and soon get out of step
    few = random.integers(0, 2, (300, 4, 4))  # a few groups, of which each may seem to be whole
    labels = np.concatenate([labels, np.resize(np.arange(program.wave).repeat(4), (300, program.wave, 4))])
    labels[-300:, :4] = few
    masks = np.stack([masks_of(labels[..., n]) for n in range(4)], -1)
    values = random.integers(0, 1000, labels.shape, "u4")
    expected = (values[:, None] * (labels[:, None] == labels[:, :, None])).sum(2)
    launch(program, "passes", masks, values)
    assert values.tolist() == expected.tolist()


if not HAS_GPU:

    @pytest.mark.parametrize(("target", "wave"), stock.TARGETS if SWEEP else [("gfx1100", 32)])
    def test_the_half_of_hip(target, wave, random):
        program = stock.build(SOURCE, stock.old_hip(target), wave, "-O2")
        for name in ("half", "max_half"):
            check(program, random, "groups", name)


if SWEEP or HAS_GPU:

    @pytest.mark.parametrize("name", RARE_CASES)
    def test_more_types(program, random, name, request):
        for shape in ("groups", "tiles", "runs") if "-O0" not in request.node.name else ():
            check(program, random, shape, name)
