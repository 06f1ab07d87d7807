"""Code for cooperative groups works with wavecc.hpp. With WAVECC_GPU=1 both run on an NVIDIA GPU."""

from pathlib import Path

import numpy as np
import pytest

from support import nvidia, stock

SAMPLES, VENDORS = (Path(__file__).with_name(name) for name in ("samples.cu", "vendors_groups.cu"))
FINAL = {"stage": "final", "sanitize": "error"}
WITH_THEIRS = "-DWITH_COOPERATIVE_GROUPS"


@pytest.fixture(scope="module", params=["-O3", "-G", WITH_THEIRS] if nvidia.HAS_GPU else ["gfx942", "gfx1100"])
def samples(request):
    if nvidia.HAS_GPU:
        return nvidia.OnGpu(SAMPLES, request.param)
    return stock.build(SAMPLES, stock.hip(request.param), 64 if request.param == "gfx942" else 32, "-O2")


def test_a_reduction_with_tiles(samples, random):
    values, sums = random.integers(-99, 99, 1000, "i4"), np.zeros((3, 4), "i4")
    samples.run("block_sums", values, np.int32(1000), sums, grid=3, block=128, **FINAL)
    expected = np.bincount(np.arange(1000) // 128 % 3, values)
    assert sums.T.tolist() == [expected.tolist()] * 4


def test_aggregated_atomics(samples, random):
    values, sizes, buckets = random.integers(-50, 99, 300, "i4"), np.zeros(8, "i4"), np.zeros((8, 300), "i4")
    samples.run("fill_buckets", values, np.int32(300), sizes, buckets, grid=3, block=128, **FINAL)
    for remainder, size in enumerate(sizes):
        assert sorted(buckets[remainder, :size]) == sorted(x for x in values if x >= 0 and x % 8 == remainder)


def test_a_binary_partition(samples, random):
    given = random.integers(0, 99, (8, 32), "i4")
    given[0] |= 1
    given[1] &= ~1
    values, largest, running = given.copy(), np.zeros_like(given), np.zeros_like(given)
    samples.run("split_by_parity", values, largest, running, grid=2, block=128, **FINAL)
    for warp, row in enumerate(given):
        sides = [side for side in (row[row % 2 == 0], row[row % 2 == 1]) if len(side)]
        assert values[warp].tolist() == [x for side in sides for x in side]
        assert largest[warp].tolist() == [side.max() for side in sides for _ in side]
        assert running[warp].tolist() == [x for side in sides for x in side.cumsum() - side]


def test_a_tile_probes_a_hash_table(samples, random):
    keys, table, new_keys = random.integers(1, 70, 96, "i4"), np.zeros(4 * 19, "i4"), np.zeros(1, "i4")
    samples.run("insert", keys, table, np.int32(19), new_keys, grid=3, block=128, **FINAL)
    assert sorted(table[table > 0]) == sorted(set(keys)) and new_keys == len(set(keys))


def test_the_vendors_own_groups():
    program = nvidia.OnGpu(VENDORS) if nvidia.HAS_GPU else stock.build(VENDORS, stock.old_hip("gfx90a"), 64, "-O2")
    out, totals = np.zeros((8, 8, 2, 8), "i4"), np.zeros(8, "i4")
    program.run("own_groups", out, totals, block=64, **FINAL)
    for tile, numbers in enumerate(np.arange(64).reshape(8, 8)):
        for column, group in enumerate([numbers, numbers[1::2]]):
            for rank, own in enumerate(group):
                sizes = [sum(group % 3 == own % 3), sum(group % 2 == own % 2), sum(group // 4 == own // 4)]
                last = (rank == 0) + (0 if column else 2 * (rank // 4))
                expected = [sum(group), sum(group[:rank]), *sizes, group[rank | 1], group[0], last]
                assert out[tile, own % 8, column].tolist() == expected
        assert totals[tile] == sum(numbers) + sum(numbers[1::2])
