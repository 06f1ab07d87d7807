"""Measures wavecc.hpp's tiles, its labeled partition, its sums into memory and its runs, in the simulator.

    python bench/header.py

Its reductions on run-time masks are in generated_code.py, and the method is the same. Every result is compared with
NumPy's. Needs clang 22 and HIP (see hip.py).
"""

from collections.abc import Iterable
from pathlib import Path

import hip
import matches
import numpy as np
from generated_code import TARGETS, WITH_FMAX, measure

import wavecc

MATCHES = {"match_any": None, "labeled_partition": "header_match", "HIP's __match_any": "hip_match"}
LENGTHS = (3, 9, 22)


def tile_cost(target: str, wave: int, operation: str, size: int) -> int:
    return measure(target, wave, operation, f"clang: tile_{size}", np.arange(wave) // size).instructions


def match_cost(target: str, wave: int, name: str, groups: int, waves: int = matches.WAVES) -> float:
    """The mean over many waves of random keys, since hashes collide in some."""
    keys = matches.random_keys(wave, groups, waves)
    if not MATCHES[name]:
        return matches.measure(target, matches.ANY, keys)
    program, masks = hip.build("contenders.hip", target, wave)[0], np.zeros(keys.shape, f"u{wave // 8}")
    without, issued = (program.run(k, masks, keys, keys.copy(), grid=waves) for k in ("no_match", MATCHES[name]))
    np.testing.assert_array_equal(masks, matches.expected_masks(keys, is_run=False))
    return (issued.instructions - without.instructions) / waves


def row_cost(target: str, wave: int, kernel: str, length: int) -> int:
    """A wave adds the totals of its rows of floats to memory."""
    program, sums = hip.build("sums.hip", target, wave)[0], np.zeros(length, np.float32)
    rows = np.arange(wave * length, dtype=np.float32).reshape(wave, length)
    without, issued = (program.run(f"{k}_{length}", sums, rows, block=wave) for k in ("no_sum", kernel))
    np.testing.assert_array_equal(sums, rows.sum(0))
    return issued.instructions - without.instructions


def runs_cost(target: str, wave: int, by_builtins: bool, lanes: int) -> int:
    """Runs are found from their keys, and a float is summed over each."""
    if by_builtins:
        defines = {"WAVE": wave, "WITH_BUILTINS": 1}
        program = wavecc.compile(Path(__file__).with_name("sums.hip"), target, wave, defines=defines)
    else:
        program = hip.build("sums.hip", target, wave)[0]
    keys = np.cumsum(np.random.default_rng(0).random(lanes) < 0.2).astype(np.uint32)
    values = np.arange(lanes, dtype=np.float32)
    without, issued = (program.run(k, values, keys, block=lanes, stage="final") for k in ("no_runs", "runs"))
    np.testing.assert_array_equal(values, np.bincount(keys, np.arange(lanes))[keys])
    return issued.instructions - without.instructions


def print_table(title: str, columns: Iterable[int], rows: dict[str, list[float]]) -> None:
    cells = [title, *map(str, columns)]
    print(f"\n| {' | '.join(cells)} |\n|---{'|--:' * (len(cells) - 1)}|")
    for name, costs in rows.items():
        print(f"| {name} | {' | '.join(f'{cost:,.0f}' for cost in costs)} |")


def main() -> None:
    print("Simulated instructions of one wave.")
    for target, wave in TARGETS:
        sizes = [2**k for k in range(1, wave.bit_length())]
        costs = {operation: [tile_cost(target, wave, operation, size) for size in sizes] for operation in WITH_FMAX}
        print_table(f"{target}, lanes in a tile", sizes, costs)
        counts = [1, 2, 4, 16, wave]
        costs = {name: [match_cost(target, wave, name, count) for count in counts] for name in MATCHES}
        print_table(f"{target}, distinct keys", counts, costs)
        costs = {k: [row_cost(target, wave, k, length) for length in LENGTHS] for k in ("accumulate", "one_by_one")}
        print_table(f"{target}, floats in a row", LENGTHS, costs)
        counts = [wave, wave - 1]
        ways = {"run_partition": False, "match_run": True}
        costs = {name: [runs_cost(target, wave, way, lanes) for lanes in counts] for name, way in ways.items()}
        print_table(f"{target}, runs, active lanes", counts, costs)


if __name__ == "__main__":
    main()
