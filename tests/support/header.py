"""Builds of kernels on wavecc.hpp for both vendors, and random groups for them.

WAVECC_SWEEP=SEED adds every pair of AMD target and level. WAVECC_GPU=1 has an NVIDIA GPU run them instead.
"""

import os

import numpy as np
import pytest

from support import nvidia, stock

SWEEP = os.environ.get("WAVECC_SWEEP")
WAVES = 21  # each of seven shapes meets each of three kinds of divergence
LANE = np.dtype([("mask", "u8"), ("key", "u8"), ("turn", "i4"), ("rank", "u4")])  # as in tests/include/kernels.hpp


def programs(source, *usual):
    """A fixture with the source's builds. `usual` has the AMD targets and the NVIDIA architectures to model."""
    builds = [(*build, "-O2") if build[0].startswith("gfx") else build for build in usual]
    if SWEEP:
        builds = [(*target, level) for target in stock.TARGETS for level in ("-O0", "-O2")]
        builds += [("model", 750), ("model", 900)]
    if nvidia.HAS_GPU:
        builds = [("gpu", "-O3"), ("gpu", "-G")]

    @pytest.fixture(scope="module", params=builds, ids=lambda build: "-".join(map(str, build)))
    def program(request):
        kind, *how = request.param
        more = ["-DMORE_TYPES"] if (SWEEP or nvidia.HAS_GPU) and "-O0" not in how else []
        if kind.startswith("gfx"):
            return stock.build(source, stock.freestanding(kind), *how, *more)
        return (nvidia.OnGpu if kind == "gpu" else nvidia.OnHost)(source, *how, *more)

    return program


def is_lockstep(program):
    """On NVIDIA, which lanes are active together is up to the scheduler."""
    return not isinstance(program, nvidia.OnGpu | nvidia.OnHost)


def launch(program, name, lanes, *arguments):
    program.run(name, lanes, *arguments, grid=len(lanes), block=program.wave, stage="final", sanitize="error")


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
            row["turn"] = random.integers(0, number % 3, 65)[labels[number]]
            row["turn"][random.random(len(row)) < random.choice([0, 0.05, 0.5, 0.9])] = -1
    lanes["key"], lanes["rank"] = random.integers(0, 2**64, labels.shape, "u8"), random.integers(0, 70, labels.shape)
    return lanes


def groups_of(lanes):
    for number, row in enumerate(lanes):
        for mask in set(row["mask"][row["turn"] >= 0]):
            yield number, np.flatnonzero((row["mask"] == mask) & (row["turn"] >= 0))


def random_tiles(random, wave, sizes):
    """Six waves for each size. In two of them some tiles lack lanes: their last ones, or any."""
    lane = np.arange(wave)
    labels = np.array([lane // size for size in sizes if size <= wave for _ in range(6)])
    lanes = random_lanes(random, labels)
    lanes["turn"] = np.take_along_axis(random.integers(-1, 2, labels.shape), labels, 1)
    lanes["turn"][::3] = 0
    lanes["turn"][1::6][random.random(lanes[1::6].shape) < 0.2] = -1
    lanes["turn"][3::6][lane >= random.integers(1, wave, (len(lanes[3::6]), 1))] = -1
    return lanes


def random_runs(random, wave):
    lengths = np.resize([1, 2, 3, 7, 20, 40, 1000], (WAVES, 1))
    return random_lanes(random, np.cumsum(random.random((WAVES, wave)) < 1 / lengths, axis=1))


def random_shape(random, shape, wave, sizes=(1, 2, 4, 8, 16, 32, 64)):
    if shape == "tiles":
        return random_tiles(random, wave, sizes)
    return random_runs(random, wave) if shape == "runs" else random_lanes(random, random_labels(random, wave))
