"""The matches' part of generated_code.py: instructions for a full wave, as the mean over many waves of random keys."""

from functools import cache
from pathlib import Path

import numpy as np

import wavecc
from wavecc.checker.matches import colliding_keys

WAVES = 200
ANY, RUN = "__builtin_amdgcn_wave_match_any_i32(key)", "__builtin_amdgcn_wave_match_run_i32(key)"
CONTENDERS = {"match_any": ANY, "match_run": RUN, "each bit": "each_bit(key, BITS)", "each group": "each_group(key)"}


@cache
def build(target: str, wave: int, result: str, bits: int) -> wavecc.Program:
    defines = {"WAVE": wave, "BITS": bits, "KEY": f"k >> {32 - bits}", "RESULT": result}
    return wavecc.compile(Path(__file__).with_name("matches.c"), target, wave, defines=defines)


def expected_masks(keys: np.ndarray, is_run: bool) -> np.ndarray:
    labels = np.cumsum(np.diff(keys, prepend=0) != 0, axis=1) if is_run else keys
    same = labels[:, :, None] == labels[:, None, :]
    return (same << np.arange(keys.shape[1], dtype=np.uint64)).sum(axis=2)


def measure(target: str, result: str, words: np.ndarray, bits: int = 32) -> float:
    """The keys are the high `bits` of `words`, which has a row for each wave."""
    (waves, wave), issued = words.shape, []
    for code in ("key", result):
        masks = np.zeros(words.shape, f"u{wave // 8}")
        arguments = (masks, words, words.copy())
        issued.append(build(target, wave, code, bits).run("kernel", *arguments, grid=waves, stage="final").instructions)
    np.testing.assert_array_equal(masks, expected_masks(words >> 32 - bits, result == RUN))
    return (issued[1] - issued[0]) / waves


def random_keys(wave: int, groups: int, waves: int = WAVES) -> np.ndarray:
    """Each wave is dealt into equal groups in its own way."""
    random = np.random.default_rng(groups)
    labels = random.permuted(np.tile(np.arange(wave) % groups, (waves, 1)), axis=1)
    return np.take_along_axis(random.integers(0, 1 << 32, labels.shape, np.uint32), labels, axis=1)


def hostile_keys(wave: int, waves: int = WAVES) -> np.ndarray:
    """All differ, and all have the same hash."""
    random = np.random.default_rng(0)
    numbers = np.array([random.choice(1 << 20, wave, replace=False) for _ in range(waves)])
    return colliding_keys(numbers, 32, random).astype(np.uint32)


def print_table(target: str, wave: int) -> None:
    print(f"\n| {target}: keys | {' | '.join(CONTENDERS)} |\n|---|{'--:|' * len(CONTENDERS)}")
    counts = sorted({3, *(1 << power for power in range(wave.bit_length()))})
    cases = [(f"32 bits, {groups} equal groups", random_keys(wave, groups), 32) for groups in counts]
    cases.append(("32 bits, chosen to collide", hostile_keys(wave), 32))
    cases += [(f"{bits} random bits", random_keys(wave, wave), bits) for bits in (1, 2, 4, 8, 12)]
    for name, words, bits in cases:
        cells = (f"{measure(target, result, words, bits):.0f}" for result in CONTENDERS.values())
        print(f"| {name} | {' | '.join(cells)} |")
