"""What a match means, and keys that test it. Keys are uint64 arrays [waves, lanes] of bits."""

import numpy as np

from wavecc.backend.strategies.matches import HIGH_MULTIPLIER, MULTIPLIER
from wavecc.checker.reference import NO_GROUP, ONE, Array, low_bits
from wavecc.common.operations import Reduction


def leaders(match: Reduction, keys: Array, active: Array) -> Array:
    """For each lane, the first of those that it matches."""
    if match.operation.name == "any":
        first = ((keys[:, :, None] == keys[:, None, :]) & active[:, None, :]).argmax(axis=2)
        return np.where(active, first, NO_GROUP)
    found = np.full(keys.shape, NO_GROUP)
    start, last_key = found[:, 0].copy(), keys[:, 0]
    for lane, (key, is_active) in enumerate(zip(keys.T, active.T, strict=True)):
        start = np.where(is_active & ((start == NO_GROUP) | (key != last_key)), lane, start)
        last_key = np.where(is_active, key, last_key)
        found[is_active, lane] = start[is_active]
    return found


def colliding_keys(numbers: Array, bits: int, random: np.random.Generator) -> Array:
    """The keys that wavecc's expansion hashes to these numbers. Small numbers all look alike to it."""
    high = random.integers(0, 1 << bits - 32, numbers.shape, np.uint64)
    low = numbers.astype(np.uint64) * np.uint64(pow(MULTIPLIER, -1, 1 << 32)) ^ high * np.uint64(HIGH_MULTIPLIER)
    return high << 32 | low & low_bits(32)


def keys_for(labels: Array, values: Array, bits: int, key_bits: int | None, random: np.random.Generator) -> Array:
    """Lanes with the same label get the same key. `values` are the keys of some waves' labels."""
    shape, column = labels.shape, (len(labels), 1)
    noise = random.integers(0, 1 << 64, shape, np.uint64)
    numbers = np.broadcast_to(np.arange(shape[1], dtype=np.uint64), shape)
    tables = (
        values,
        noise,
        numbers << random.integers(0, bits, column, np.uint64),
        noise[:, :1] ^ ONE << random.integers(0, bits, shape, np.uint64),  # any bit may be the only one that differs
        colliding_keys(noise >> random.integers(32, 64, column, np.uint64), bits, random),
    )
    keys = np.take_along_axis(np.choose(random.integers(0, len(tables), column), tables), labels % shape[1], axis=1)
    if key_bits is not None:
        keys = keys & np.uint64(key_bits) | noise[:, :1] & ~np.uint64(key_bits)
    return keys & low_bits(bits)
