"""Measures wavecc.hpp's tiles, its labeled partition and the splatting example, in the simulator.

    python bench/header.py

Its reductions on run-time masks are in generated_code.py, and the method is the same. Every result is compared with
NumPy's. Needs clang 22, HIP (see hip.py) and pytest.
"""

import runpy
from collections.abc import Iterable
from pathlib import Path

import hip
import matches
import numpy as np
from generated_code import TARGETS, WITH_FMAX, measure

MATCHES = {"match_any": None, "labeled_partition": "header_match", "HIP's __match_any": "hip_match"}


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


def splatting_cost(target: str, wave: int, labels: int, on_hip: bool) -> int:
    """Of the whole kernel, for one wave of pixels that each blend one Gaussian."""
    example = runpy.run_path(str(Path(__file__).parent.parent / "examples/splatting/test_splatting.py"))
    gaussians, lists = example["random_scene"](np.random.default_rng(0), labels, np.ones(wave, int))
    lists[:, 0] = np.arange(wave) * labels // wave
    program, _ = hip.build("splatting.hip", target, wave, *["-DON_HIP"] * on_hip)
    return example["check_backward"](program, gaussians, lists, block=wave).instructions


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
        ways = {"wavecc.hpp": False, "HIP": True}
        costs = {
            name: [splatting_cost(target, wave, count, on_hip) for count in counts] for name, on_hip in ways.items()
        }
        print_table(f"{target}, splatting, labels", counts, costs)


if __name__ == "__main__":
    main()
