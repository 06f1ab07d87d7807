"""The groups of wavecc.hpp and their members, against what CUDA's manual says of them: see support/header.py."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from support.header import groups_of, is_lockstep, launch, masks_of, programs, random_labels, random_lanes, random_shape

program = programs(Path(__file__).with_name("groups.cpp"), ("gfx942", 64), ("gfx1100", 64), ("model", 900))


def bits(numbers):
    return sum(1 << int(number) for number in numbers)


def lanes_in(mask):
    return [lane for lane in range(64) if int(mask) >> lane & 1]


def run(program, name, lanes):
    results = np.zeros((*lanes.shape, 16), "u8")
    launch(program, name, lanes, results)
    return results


def named_lanes(shape, row, members):
    """Those that have a rank. A tile keeps its missing lanes."""
    return lanes_in(row["mask"][members[0]]) if shape == "tiles" else members.tolist()


@pytest.mark.parametrize("shape", ["groups", "tiles"])
def test_members(program, random, shape):
    lanes = random_shape(random, shape, program.wave, sizes=(2, 8, 32))
    results = run(program, f"{shape}_members", lanes)
    for number, members in groups_of(lanes):
        named = named_lanes(shape, lanes[number], members)
        size, keys = len(named), lanes["key"][number, named].tolist()
        given = {named.index(lane): int(lanes["rank"][number, lane]) for lane in members}  # by rank
        are_equal = len({x // 64 for x in given.values()}) == 1
        for rank, own in given.items():
            expected = [bits(named), 101 * size, rank]
            expected += [any(x % 8 == 0 for x in given.values()), all(x % 8 != 1 for x in given.values())]
            expected += [bits(r for r in given if given[r] % 2), bits(r for r in given if given[r] % 3 == own % 3)]
            expected += [bits(given) if are_equal else 0, are_equal, 5 if rank == min(given) else 0, keys[min(given)]]
            if len(given) == size:
                below, above = rank - 3 if rank >= 3 else rank, rank + own % 4 if rank + own % 4 < size else rank
                expected += [keys[own % size], keys[0], keys[below], keys[above]]
                expected += [keys[rank ^ 1]] if shape == "tiles" else []
            assert results[number, named[rank]].tolist() == expected + [0] * (16 - len(expected))


@pytest.mark.parametrize("shape", ["groups", "tiles"])
def test_partitions(program, random, shape):
    labels = random_labels(random, program.wave)
    parents = random.integers(0, 2, labels.shape) * (np.arange(len(labels)) % 2)[:, None]
    lanes = random_lanes(random, parents if shape == "groups" else np.indices(labels.shape)[1] // 16)
    keys = random.integers(0, 2**64, (4, 64), "u8")
    keys[1] = keys[1] << 32 | 5  # they differ only in the high word
    keys[2] = np.arange(64) * pow(0x9E3779B1, -1, 2**32) % 2**32  # their hashes collide
    keys[3] = keys[3] << 63 | keys[2]
    lanes["key"] = keys[np.arange(len(labels))[:, None] % 4, labels]
    results = run(program, f"{shape}_partitions", lanes).reshape(*lanes.shape, 8, 2)

    for number, members in groups_of(lanes):
        key, named = lanes["key"][number, members].tolist(), named_lanes(shape, lanes[number], members)
        splits = [[x % 2**width for x in key] for width in (64, 32, 3, 20, 8)]
        splits.append([count for count, (_, same) in enumerate(itertools.groupby(key)) for _ in same])
        splits.append([x >> 1 & 1 for x in key])
        for place, lane in enumerate(members):
            expected = []
            for split in splits:  # groups go by their first lanes, but those of a flag by its value
                order = sorted(set(split)) if split is splits[-1] else list(dict.fromkeys(split))
                mask = bits(members[[label == split[place] for label in split]])
                expected.append([mask, order.index(split[place]) + 100 * len(order)])
            quad = named.index(lane) // 4
            expected.append([bits(named[4 * quad : 4 * quad + 4]), quad + 100 * -(-len(named) // 4)])
            assert results[number, lane].tolist() == expected


def test_the_active_lanes(program, random):
    lanes = random_shape(random, "groups", program.wave)
    masks, active = np.zeros(lanes.shape, "u8"), lanes["turn"] >= 0
    launch(program, "active", lanes, masks)
    expected = masks_of(active) if is_lockstep(program) else masks_of(active, masks)
    assert masks[active].tolist() == expected[active].tolist()


def test_blocks_and_grids(program):
    results = np.zeros((2, 2, 3, 3, 4, 8, 16), "u8")
    program.run("blocks", results, grid=(3, 2, 2), block=(8, 4, 3), stage="final", sanitize="error")
    for index in np.ndindex(results.shape[:-1]):
        group, thread = (x + 100 * y + 10000 * z for z, y, x in (index[:3], index[3:]))
        rank = int(np.ravel_multi_index(index[3:], (3, 4, 8)))
        expected = [1001 * 12 * 96, 1001 * 96, thread, group, 30408, 4]
        for size, parent in ((16, 96), (4, 16), (8, 96)):
            expected += [
                2**size - 1 << rank % program.wave // size * size,
                rank % parent // size + 100 * parent // size,
            ]
        expected += [sum(range(rank & ~7, (rank & ~7) + 8)), (rank + 1) % 96, rank & ~3 | (rank + 1) % 4, rank == 0]
        assert results[index].tolist() == expected
