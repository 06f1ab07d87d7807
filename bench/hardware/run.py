"""Times reductions, scans, matches and the histogram on a Vulkan device, beside CUDA and the partitioned extension.

Usage: python bench/hardware/run.py [--device NAME] [--json FILE]. docs/vulkan.md has the method and the figures.
"""

import argparse
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from contenders import BLOCK, HERE, Contender, Cuda, Launch, ours, partitioned

import wavecc
from wavecc.runners.vulkan.devices import choose_device
from wavecc.runners.vulkan.jobs import PARTITIONED, Device

_INTEGER_FORMS = {"CUDA __reduce_*_sync": "sync", "CUDA cooperative groups": "labeled"}
# For each kernel, its rows from CUDA, with what rivals.cu puts before the kernel's name.
CUDA_FORMS = {
    "umax_i32": _INTEGER_FORMS,
    "add_i32": _INTEGER_FORMS,
    "fadd_f32": {"CUDA cooperative groups": "labeled"},
    "inclusive_add_i32": {"CUDA cooperative groups": "labeled"},
    "match_any_i32": {"CUDA __match_any_sync": "sync"},
    "histogram": {"CUDA plain atomics": "plain", "CUDA match and reduce": "sync"},
}
TWO_GROUPS = "wavecc, with the match of a flag"  # a row that ends at two groups
GROUPS = (1, 2, 3, 4, 8, 16, 32)
BINS = (1, 4, 16, 64, 256, 4096, 65536, 1 << 20)
CHECKED_SUBGROUPS = 16  # against NumPy; all the others are compared between the contenders

Table = dict[str, dict[int, float]]  # a row for each contender, and wavecc's default first
Contenders = dict[str, dict[str, Contender]]  # by kernel, and then by row


def find_contenders(device: Device, lanes: int, folder: str) -> Contenders:
    fastest, loop, proved = (
        partial(ours, wavecc.compile(HERE / "kernels.c", "vulkan", lanes, defines={"STRATEGY": n, "GROUP": group}))
        for n, group in ((0, "mask"), (1, "mask"), (0, "__builtin_amdgcn_wave_match_any_i32(mask & 1)"))
    )
    example = partial(ours, wavecc.compile(HERE.parents[1] / "examples/histogram.c", "vulkan", lanes))
    found: Contenders = {kernel: {"wavecc": fastest, "wavecc, strategy 1": loop} for kernel in CUDA_FORMS}
    found |= {"match_any_i32": {"wavecc": fastest}, "histogram": {"wavecc": example, "plain atomics": fastest}}
    for kernel in ("umax_i32", "add_i32"):
        found[kernel][TWO_GROUPS] = proved
    if shutil.which("nvcc") and "NVIDIA" in device.driver:
        cuda = Cuda(folder)
        if cuda.name != device.name:
            sys.exit(f"CUDA would run on {cuda.name}, and Vulkan on {device.name}: set CUDA_VISIBLE_DEVICES")
        for kernel, forms in CUDA_FORMS.items():
            found[kernel] |= {row: partial(cuda.measure, form) for row, form in forms.items()}
    if shutil.which("glslang") and PARTITIONED in device.features:
        for rows in found.values():
            rows["partitioned extension"] = partial(partitioned, folder)
    return found


def scattered_groups(random: np.random.Generator, threads: int, lanes: int, groups: int) -> Any:
    """Masks [subgroups, lanes]. Each subgroup is dealt evenly into groups, in its own random way."""
    labels = random.permuted(np.tile(np.arange(lanes) % groups, (threads // lanes, 1)), axis=1)
    members = [((labels == label) << np.arange(lanes)).sum(axis=1) for label in range(groups)]
    return np.take_along_axis(np.array(members, np.uint32).T, labels, axis=1).copy(order="C")


def expected_states(operation: str, states: Any, masks: Any, rounds: int) -> Any:
    """The loop of work.h, in NumPy."""
    is_member = masks[:, :, None] >> np.arange(masks.shape[1], dtype=np.uint32) & 1 == 1
    if operation == "inclusive_add_i32":
        is_member &= np.tri(masks.shape[1], dtype=bool)
    for _ in range(rounds):
        values = (states & 0x007F0000 | 0x3F800000).view(np.float32) if operation == "fadd_f32" else states
        combine = np.maximum if operation == "umax_i32" else np.add
        results = combine.reduce(values[:, None, :] * is_member, axis=2, dtype=values.dtype).view(np.uint32)
        states = states * np.uint32(1664525) + (masks if operation == "match_any_i32" else results)
    return states


def time_operations(
    contenders: Contenders, device: Device, lanes: int, options: argparse.Namespace
) -> dict[str, Table]:
    """Picoseconds of the whole device for one subgroup's operation."""
    random, rounds, threads = np.random.default_rng(1), -(-options.rounds // 8) * 8, options.blocks * BLOCK
    first = random.integers(0, 1 << 32, (threads // lanes, lanes), np.uint32)
    tables: dict[str, Table] = {operation: {} for operation in contenders}
    for groups in (count for count in GROUPS if count <= lanes):
        masks = scattered_groups(random, threads, lanes, groups)
        for operation, table in tables.items():
            sample = expected_states(operation, first[:CHECKED_SUBGROUPS], masks[:CHECKED_SUBGROUPS], rounds)
            finals = []
            for name, contender in contenders[operation].items():
                if name == TWO_GROUPS and groups > 2:
                    continue
                finals.append(states := first.copy())
                seconds = contender(Launch(operation, [states, masks, rounds, 0], threads, device, options.repeats))
                if (states[:CHECKED_SUBGROUPS] != sample).any() or (states != finals[0]).any():
                    sys.exit(f"wrong checksums: {name}, {operation}, {groups} groups")
                table.setdefault(name, {})[groups] = seconds * 1e12 / (len(first) * rounds)
    return tables


def time_histograms(contenders: dict[str, Contender], device: Device, options: argparse.Namespace) -> Table:
    """Microseconds for all the rows."""
    random, rows = np.random.default_rng(1), options.rows // BLOCK * BLOCK
    weights = random.integers(0, 100, rows, np.uint32)
    table: Table = {name: {} for name in contenders}
    for count in BINS:
        keys = random.integers(0, count, rows, np.uint32)
        expected = np.bincount(keys, weights, count).astype(np.uint64).astype(np.uint32)
        for name, contender in contenders.items():
            bins = np.zeros(count, np.uint32)
            seconds = contender(Launch("histogram", [bins, keys, weights, rows], rows, device, options.repeats))
            if (bins != expected).any():
                sys.exit(f"wrong sums: {name}, {count} bins")
            table[name][count] = 1e6 * seconds
    return table


def print_table(title: str, table: Table) -> None:
    columns = list(next(iter(table.values())))
    print(f"\n| {title} | {' | '.join(map(str, columns))} |\n|---|{'--:|' * len(columns)}")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in row.values())} |")


def print_ratios(kernel: str, table: Table) -> None:
    own = table["wavecc"]
    for name, row in list(table.items())[1:]:
        print(f"{kernel}, {name} / wavecc:", *(f"{row[column] / own[column]:.2f}" for column in row))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="a Vulkan device's number, or part of its name")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures, for plot.py")
    parser.add_argument("--blocks", type=int, default=4224, help="by default, 4 full loads of an H100")
    parser.add_argument("--rounds", type=int, default=2048, help="operations in each thread, rounded up to eights")
    parser.add_argument("--rows", type=int, default=1 << 23, help="of the histogram")
    parser.add_argument("--repeats", type=int, default=15, help="runs to take the median of")
    options = parser.parse_args()

    device = choose_device(options.device)
    lanes = max((size for size in device.subgroup_sizes if size <= 32), default=0)
    if not lanes:
        sys.exit(f"the benchmark needs subgroups of at most 32 lanes, which {device} does not have")
    with tempfile.TemporaryDirectory() as folder:
        contenders = find_contenders(device, lanes, folder)
        histograms = contenders.pop("histogram")
        operations = time_operations(contenders, device, lanes, options)
        histogram = time_histograms(histograms, device, options)

    print(f"{device.name}, driver {device.driver}, {lanes} lanes. All checksums agree.")
    for operation, table in operations.items():
        print_table(f"{operation}, ps; groups:", table)
    print_table(f"histogram, microseconds for {options.rows:,} rows; bins:", histogram)
    print()
    for kernel, table in (operations | {"histogram": histogram}).items():
        print_ratios(kernel, table)
    if options.json:
        figures = {"device": device.name, "driver": device.driver, "operations": operations, "histogram": histogram}
        options.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    try:
        main()
    except wavecc.Error as error:
        sys.exit(str(error))
