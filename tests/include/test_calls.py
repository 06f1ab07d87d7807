"""Every call of wavecc.hpp, from stock clang's code objects, against plain Python on random partitions.

WAVECC_SWEEP=SEED runs every pair of target and level, and more types at -O2. That takes a quarter of an hour.
"""

import itertools
import operator
import os
from pathlib import Path

import numpy as np
import pytest

from support import stock

SOURCE = Path(__file__).with_name("calls.cpp")
SWEEP = os.environ.get("WAVECC_SWEEP")
WAVES = 21  # each of seven shapes meets each of three kinds of divergence
LANE = np.dtype([("mask", "u8"), ("key", "u8"), ("turn", "i4"), ("rank", "u4")])
BUILDS = [(*target, level) for target in stock.TARGETS for level in ("-O0", "-O2")]
if not SWEEP:  # each way to cross lanes
    BUILDS = [("gfx942", 64, "-O2"), ("gfx1030", 64, "-O2"), ("gfx1100", 64, "-O2"), ("gfx1201", 32, "-O2")]


@pytest.fixture(scope="module", params=BUILDS, ids=lambda build: "-".join(map(str, build)))
def program(request):
    target, wave, level = request.param
    return stock.build(SOURCE, stock.freestanding(target), wave, level)


@pytest.fixture
def random():
    return np.random.default_rng(int(SWEEP or 0))


def masks_of(*labels):
    """For each lane, the lanes of its wave that agree with it in all the labels."""
    same = np.logical_and.reduce([label[:, :, None] == label[:, None, :] for label in labels])
    return (same.astype("u8") << np.arange(same.shape[1], dtype="u8")).sum(2, dtype="u8")


def random_labels(random, wave):
    lane = np.arange(wave)
    shapes = [
        lambda: lane * 0,
        lambda: random.integers(0, 2, wave),
        lambda: random.integers(0, random.integers(3, wave), wave),
        lambda: lane,
        lambda: np.where(random.random(wave) < 0.8, 0, lane),
        lambda: np.cumsum(random.random(wave) < 0.2),
        lambda: random.permutation(lane) // random.choice([2, 4, 5, 6, 16, 17, 18, 32, 33]),
    ]
    return np.array([shapes[number % len(shapes)]() for number in range(WAVES)])


def random_lanes(random, labels):
    """A third of the waves are full. In the others lanes are missing, or groups take turns."""
    lanes = np.zeros(labels.shape, LANE)
    lanes["mask"] = masks_of(labels)
    for number, row in enumerate(lanes):
        if number % 3:
            row["turn"] = random.integers(0, number % 3, 64)[labels[number]]
            row["turn"][random.random(len(row)) < random.choice([0, 0.05, 0.5, 0.9])] = -1
    lanes["key"], lanes["rank"] = random.integers(0, 2**64, labels.shape, "u8"), random.integers(0, 70, labels.shape)
    return lanes


def groups_of(lanes):
    for number, row in enumerate(lanes):
        for mask in set(row["mask"][row["turn"] >= 0]):
            yield number, np.flatnonzero((row["mask"] == mask) & (row["turn"] >= 0))


def launch(program, name, *arguments):
    program.run(name, *arguments, grid=WAVES, block=program.wave, stage="final", sanitize="error")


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
    "more_digits": (digits, append),
}


def assert_three_calls(lanes, values, results, op):
    expected = np.zeros_like(results)
    for number, members in groups_of(lanes):
        scanned = list(itertools.accumulate(values[number, members], op))
        expected[number, members, 0] = scanned[-1]
        expected[number, members, 1] = scanned
        expected[number, members, 2] = scanned[:1] + scanned[:-1]
    bits = f"u{results.itemsize}"
    np.testing.assert_array_equal(results.view(bits), expected.view(bits))


def check_groups(program, random, name):
    make, op = (CASES | RARE_CASES)[name]
    lanes = random_lanes(random, random_labels(random, program.wave))
    values = make(random, lanes.shape)
    results = np.zeros((*lanes.shape, 3, *values.shape[2:]), values.dtype)
    launch(program, f"groups_{name}", lanes, values, results)
    assert_three_calls(lanes, values, results, op)


@pytest.mark.parametrize("name", CASES)
def test_reductions_and_scans(program, random, name):
    check_groups(program, random, name)


@pytest.mark.parametrize("name", ["add", "add_long", "matrix", "min_float"])
def test_tiles(program, random, name):
    """In every third wave some tiles lack lanes: their last ones, or any."""
    make, op = (CASES | RARE_CASES)[name]
    lanes = np.zeros((WAVES, program.wave, 7), LANE)
    for k in range(7):
        tile = np.arange(program.wave) >> k
        lanes["mask"][..., k], lanes["turn"][..., k] = tile, random.integers(-1, 2, (WAVES, 64))[:, tile]
    lanes["turn"][::6][random.random(lanes[::6].shape) < 0.2] = -1
    lanes["turn"][3::6][np.arange(program.wave) >= random.integers(1, program.wave, (len(lanes[3::6]), 1))] = -1
    values = make(random, lanes.shape[:2])
    results = np.zeros((*lanes.shape, 3, *values.shape[2:]), values.dtype)
    launch(program, f"tiles_{name}", lanes, values, results)
    for k in range(program.wave.bit_length()):
        assert_three_calls(lanes[..., k], values, results[:, :, k], op)


def assert_members(lanes, results):
    for number, members in groups_of(lanes):
        keys, ranks = lanes["key"][number, members].tolist(), lanes["rank"][number, members]
        mask, size = sum(1 << int(lane) for lane in members), len(members)
        votes = any(ranks % 8 == 0), all(ranks % 8 != 1)
        expected = [[mask, size, rank, *votes, keys[ranks[rank] % size], keys[0]] for rank in range(size)]
        assert results[number, members].tolist() == expected


def test_members(program, random):
    lanes = random_lanes(random, random_labels(random, program.wave))
    results = np.zeros((*lanes.shape, 7), "u8")
    launch(program, "members", lanes, results)
    assert_members(lanes, results)

    results = np.zeros((*lanes.shape, 2, 7), "u8")
    launch(program, "tile_members", lanes, results)
    for column, size in enumerate([8, program.wave]):
        lanes["mask"], lanes["turn"] = np.arange(program.wave) // size, 0
        assert_members(lanes, results[:, :, column])


def test_a_short_tile_keeps_its_size_and_ranks_but_its_partitions_drop_the_missing_lanes(program, random):
    lanes = random_lanes(random, random_labels(random, program.wave))
    results = np.zeros((*lanes.shape, 4), "u8")
    launch(program, "short_tiles", lanes, results)
    active, lane = lanes["turn"] >= 0, np.broadcast_to(np.arange(program.wave), lanes.shape)
    present, facts = masks_of(active, lane // 16), (16 << 16 | lane % 16 << 8 | 1).astype("u8")
    expected = np.stack([present, masks_of(active, lane // 16, lanes["key"] % 2), present, facts], -1)
    np.testing.assert_array_equal(results[active], expected[active])


def test_partitions(program, random):
    labels = random_labels(random, program.wave)
    parents = random.integers(0, 2, labels.shape) * (np.arange(WAVES) % 2)[:, None]
    lanes = random_lanes(random, parents)
    keys = random.integers(0, 2**64, (4, 64), "u8")
    keys[1] = keys[1] << 32 | 5  # they differ only in the high word
    keys[2] = np.arange(64) * pow(0x9E3779B1, -1, 2**32) % 2**32  # their hashes collide
    keys[3] = keys[3] << 63 | keys[2]
    lanes["key"] = key = keys[np.arange(WAVES)[:, None] % 4, labels]
    results = np.zeros((*lanes.shape, 8), "u8")
    launch(program, "partitions", lanes, results)

    active, runs = lanes["turn"] >= 0, np.zeros_like(labels)
    for number, members in groups_of(lanes):
        runs[number, members[1:]] = np.cumsum(key[number, members[1:]] != key[number, members[:-1]])
    splits = [key, key & 2**32 - 1, key & 7, key & 2**20 - 1, key & 255, key & 2, runs]
    expected = np.stack([masks_of(active), *(masks_of(active, parents, split) for split in splits)], -1)
    np.testing.assert_array_equal(results[active], expected[active])


def test_atomic_add(program, random):
    labels = random_labels(random, program.wave)
    lanes = random_lanes(random, labels)
    lanes["key"] = labels + 64 * np.arange(WAVES)[:, None]  # no two waves share an address
    totals = random.integers(0, 1000, 64 * WAVES)
    counts, sums = totals.astype("u4"), totals.astype("f4")
    old_counts, old_sums, old = (np.zeros(lanes.shape, dtype) for dtype in ("u4", "f4", "i8"))
    launch(program, "atomics", lanes, counts, sums, old_counts, old_sums)
    for place in zip(*np.nonzero(lanes["turn"] >= 0), strict=True):
        old[place] = totals[lanes["key"][place]]
        totals[lanes["key"][place]] += lanes["rank"][place]
    assert counts.tolist() == sums.tolist() == totals.tolist()
    assert old_counts.tolist() == old_sums.tolist() == old.tolist()


@pytest.mark.parametrize(("target", "wave", "level"), BUILDS if SWEEP else [("gfx1100", 32, "-O2")])
def test_the_half_of_hip(target, wave, level, random):
    program = stock.build(SOURCE, stock.old_hip(target), wave, level)
    for name in ("half", "max_half"):
        check_groups(program, random, name)


if SWEEP:

    @pytest.mark.parametrize(("target", "wave"), stock.TARGETS)
    def test_more_types(target, wave, random):
        program = stock.build(SOURCE, stock.freestanding(target), wave, "-O2", "-DMORE_TYPES")
        for name in RARE_CASES:
            check_groups(program, random, name)
            test_tiles(program, random, name)
