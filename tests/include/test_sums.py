"""The sums into memory of wavecc.hpp against NumPy: see support/header.py."""

from pathlib import Path

import numpy as np
import pytest

from support.header import is_lockstep, launch, programs, random_labels, random_lanes, random_shape

program = programs(
    Path(__file__).with_name("sums.cpp"), ("gfx942", 64), ("gfx1030", 64), ("gfx1201", 32), ("model", 750)
)

FIELDS = [("position", "3f4"), ("weight", "f4"), ("colours", "14f4"), ("energy", "f8")]
VALUES = np.dtype([*FIELDS, ("charge", "i4"), ("count", "u4"), ("steps", "i8")])  # as in sums.cpp


def random_values(random, shape):
    """No sum of these rounds."""
    values = np.zeros(shape, VALUES)
    for name in VALUES.names:
        values[name] = random.integers(-1000, 1000, values[name].shape) * (
            2**33 + 1 if name in ("steps", "energy") else 1
        )
    return values


@pytest.mark.parametrize("shape", ["groups", "runs", "tiles", "scattered"])
def test_pairs_of_every_kind(program, random, shape):
    lanes = random_shape(random, shape, program.wave, sizes=(1, 8, 64))
    groups = np.unique(lanes["mask"], return_inverse=True)[1].reshape(lanes.shape)
    places = random.permutation(groups.size)[groups] % (40 if shape != "scattered" else groups.size)
    lanes["key"] = 4 * places + random.choice([0, 0, 0, 1, 2, 3], groups.size)[groups]
    if shape == "scattered":  # where the first pointer is null, the others may differ
        lanes["key"] += (lanes["key"] & 1) * 4 * random.integers(0, 3, lanes.shape, "u8")
        lanes["key"] &= np.where(lanes["key"] & 1, ~np.uint64(0), ~np.uint64(2))
    values, sums = random_values(random, lanes.shape), random_values(random, groups.size + 2)
    expected = sums.copy()
    for name in VALUES.names:
        is_added = (lanes["turn"] >= 0) & (lanes["key"] & {"position": 1, "weight": 2}.get(name, 0) == 0)
        np.add.at(expected[name], lanes["key"][is_added] // 4, values[name][is_added])
    launch(program, f"{shape}_sums", lanes, values, sums)
    for name in VALUES.names:
        np.testing.assert_array_equal(sums[name], expected[name], name)


def test_shared_memory(program, random):
    labels = random_labels(random, program.wave)
    lanes = random_lanes(random, labels)
    lanes["key"] = labels
    values = random.integers(-99, 99, (*labels.shape, 3)).astype("f4")
    sums, expected = np.zeros_like(values), np.zeros_like(values)
    np.add.at(expected, (np.indices(labels.shape)[0], labels % program.wave), values)
    expected[:, 0, 1] += values[..., 2].sum(1)
    launch(program, "shared_sums", lanes, values, sums)
    np.testing.assert_array_equal(sums, expected)


def test_atomic_add(program, random):
    labels = random_labels(random, program.wave)
    lanes = random_lanes(random, labels)
    lanes["key"], lanes["rank"] = labels + 64 * np.arange(len(labels))[:, None], lanes["rank"] + 1
    starts = random.integers(0, 1000, 64 * len(labels))
    counts, sums = starts.astype("u4"), starts.astype("f4")
    old_counts, old_sums = np.zeros(lanes.shape, "u4"), np.zeros(lanes.shape, "f4")
    launch(program, "atomics", lanes, counts, sums, old_counts, old_sums)
    for old, finals in ((old_counts, counts), (old_sums, sums)):
        totals, places = starts.copy(), list(zip(*np.nonzero(lanes["turn"] >= 0), strict=True))
        for place in places if is_lockstep(program) else sorted(places, key=old.__getitem__):
            assert old[place] == totals[lanes["key"][place]]
            totals[lanes["key"][place]] += lanes["rank"][place]
        assert finals.tolist() == totals.tolist()
