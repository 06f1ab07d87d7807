"""Times the masked reduction on a Vulkan device beside CUDA's forms, and the histogram beside plain atomics.

Usage: python bench/hardware/run.py [--device NAME] [--json FILE]. docs/vulkan.md has the method and the figures.
"""

import argparse
import ctypes
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import wavecc
from wavecc.runners.vulkan import launch
from wavecc.runners.vulkan.devices import choose_device
from wavecc.runners.vulkan.jobs import Device

HERE = Path(__file__).parent
OPERATIONS = ("umax_i32", "add_i32", "fadd_f32")
CUDA_FORMS = {"sync": "__reduce_*_sync", "labeled": "labeled_partition"}
BINS = (1, 4, 16, 256, 65536)
BLOCK = 256
CHECKED_SUBGROUPS = 16  # against NumPy; all the others are compared between the contenders

Table = dict[str, dict[int, float]]  # a row for each contender


class Cuda:
    def __init__(self, folder: str) -> None:
        library = f"{folder}/rivals.so"
        flags = "-O3 -arch=native -shared -Xcompiler -fPIC".split()
        subprocess.run(["nvcc", *flags, HERE / "rivals.cu", "-o", library], check=True)
        self.library = ctypes.CDLL(library)
        self.library.measure.restype = self.library.device_name.restype = ctypes.c_char_p
        self.name = self.library.device_name().decode()

    def measure(self, kernel: str, states: Any, masks: Any, rounds: int, repeats: int) -> float:
        times = np.zeros(repeats, np.float32)
        shape = (states.size // BLOCK, BLOCK, rounds, repeats)
        if error := self.library.measure(kernel.encode(), states.ctypes, masks.ctypes, *shape, times.ctypes):
            sys.exit(f"CUDA failed in {kernel}: {error.decode()}")
        return statistics.median(times.tolist()) / 1000


def vulkan_seconds(program: wavecc.Program, name: str, arguments: list[Any], threads: int, **options: Any) -> float:
    """Without the runner's checks, which CUDA does not make either."""
    runner = launch.Vulkan(program._compilation.spirv, checked=False, **options)
    seconds = runner.run(name, arguments, threads // BLOCK, BLOCK).seconds
    return seconds if seconds is not None else sys.exit("the device has no timestamps")


def scattered_groups(random: np.random.Generator, threads: int, lanes: int, groups: int) -> Any:
    """Masks [subgroups, lanes]. Each subgroup is dealt into equal groups, in its own random way."""
    labels = random.permuted(np.tile(np.arange(lanes) % groups, (threads // lanes, 1)), axis=1)
    members = [((labels == label) << np.arange(lanes)).sum(axis=1) for label in range(groups)]
    return np.take_along_axis(np.array(members, np.uint32).T, labels, axis=1).copy(order="C")


def expected_states(operation: str, states: Any, masks: Any, rounds: int) -> Any:
    """The loop of work.h, in NumPy."""
    is_member = masks[:, :, None] >> np.arange(masks.shape[1], dtype=np.uint32) & 1 == 1
    for _ in range(rounds):
        values = (states & 0x007F0000 | 0x3F800000).view(np.float32) if operation == "fadd_f32" else states
        combine = np.maximum if operation == "umax_i32" else np.add
        results = combine.reduce(values[:, None, :] * is_member, axis=2, dtype=values.dtype)
        states = states * np.uint32(1664525) + results.view(np.uint32)
    return states


def time_reductions(
    programs: list[wavecc.Program], cuda: Cuda | None, device: Device, options: argparse.Namespace
) -> dict[str, Table]:
    """Picoseconds of the whole device for one subgroup's reduction."""
    random, lanes, rounds = np.random.default_rng(1), programs[0].wave or 0, -(-options.rounds // 8) * 8
    threads, timing = options.blocks * BLOCK, {"device": device.number, "repeats": options.repeats}
    first = random.integers(0, 1 << 32, (threads // lanes, lanes), np.uint32)
    tables: dict[str, Table] = {operation: {} for operation in OPERATIONS}
    for groups in (1 << power for power in range(lanes.bit_length())):
        masks = scattered_groups(random, threads, lanes, groups)
        for operation, table in tables.items():
            runs = {}
            for strategy, program in enumerate(programs):
                states = first.copy()
                seconds = vulkan_seconds(program, operation, [states, masks, rounds, 0], threads, **timing)
                runs[f"strategy {strategy}"] = seconds, states
            for prefix, form in CUDA_FORMS.items():
                if cuda and (kernel := f"{prefix}_{operation}") != "sync_fadd_f32":
                    states = first.copy()
                    runs[form] = cuda.measure(kernel, states, masks, rounds, options.repeats), states
            sample = expected_states(operation, first[:CHECKED_SUBGROUPS], masks[:CHECKED_SUBGROUPS], rounds)
            for name, (seconds, states) in runs.items():
                if (states[:CHECKED_SUBGROUPS] != sample).any() or (states != runs["strategy 1"][1]).any():
                    sys.exit(f"wrong checksums: {name}, {operation}, {groups} groups")
                table.setdefault(name, {})[groups] = seconds * 1e12 / (len(first) * rounds)
    return tables


def time_histograms(plain: wavecc.Program, device: Device, options: argparse.Namespace) -> Table:
    """Microseconds for all the rows."""
    random, rows = np.random.default_rng(1), options.rows // BLOCK * BLOCK
    example = wavecc.compile(HERE.parents[1] / "examples/histogram.c", "vulkan", plain.wave)
    weights = random.integers(0, 100, rows, np.uint32)
    table: Table = {"histogram.c": {}, "plain atomics": {}}
    for count in BINS:
        keys = random.integers(0, count, rows, np.uint32)
        for (name, row), program in zip(table.items(), (example, plain), strict=True):
            bins = np.zeros(count, np.uint32)
            timing = {"device": device.number, "repeats": options.repeats}
            row[count] = 1e6 * vulkan_seconds(program, "histogram", [bins, keys, weights, rows], rows, **timing)
            if (bins != np.bincount(keys, weights, count).astype(np.uint64).astype(np.uint32)).any():
                sys.exit(f"wrong sums: {name}, {count} bins")
    return table


def print_table(title: str, table: Table) -> None:
    columns = list(next(iter(table.values())))
    print(f"\n| {title} | {' | '.join(map(str, columns))} |\n|---|{'--:|' * len(columns)}")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in row.values())} |")


def print_ratios(operation: str, table: Table) -> None:
    ours, rivals = table["strategy 0"], {"strategy 1": table["strategy 1"]}
    if forms := [table[form] for form in CUDA_FORMS.values() if form in table]:
        rivals["CUDA's better form"] = {groups: min(form[groups] for form in forms) for groups in ours}
    for name, row in rivals.items():
        print(f"{operation}, {name} / strategy 0:", *(f"{row[groups] / ours[groups]:.2f}" for groups in ours))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="a Vulkan device's number, or part of its name")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures, for plot.py")
    parser.add_argument("--blocks", type=int, default=4224, help="by default, 4 full loads of an H100")
    parser.add_argument("--rounds", type=int, default=2048, help="reductions in each thread, rounded up to eights")
    parser.add_argument("--rows", type=int, default=1 << 23, help="of the histogram")
    parser.add_argument("--repeats", type=int, default=15, help="runs to take the median of")
    options = parser.parse_args()

    device = choose_device(options.device)
    lanes = max((size for size in device.subgroup_sizes if size <= 32), default=0)
    if not lanes:
        sys.exit(f"the benchmark needs subgroups of at most 32 lanes, which {device} does not have")
    programs = [wavecc.compile(HERE / "kernels.c", "vulkan", lanes, defines={"STRATEGY": n}) for n in (0, 1)]
    with tempfile.TemporaryDirectory() as folder:
        cuda = Cuda(folder) if shutil.which("nvcc") and "NVIDIA" in device.driver else None
        if cuda and cuda.name != device.name:
            sys.exit(f"CUDA would run on {cuda.name}, and Vulkan on {device.name}: set CUDA_VISIBLE_DEVICES")
        reductions = time_reductions(programs, cuda, device, options)
    histogram = time_histograms(programs[0], device, options)

    print(f"{device.name}, driver {device.driver}, {lanes} lanes{'' if cuda else ', no CUDA'}. All checksums agree.")
    for operation, table in reductions.items():
        print_table(f"{operation}, ps a reduction; groups:", table)
    print_table(f"histogram, microseconds for {options.rows:,} rows; bins:", histogram)
    print()
    for operation, table in reductions.items():
        print_ratios(operation, table)
    if options.json:
        figures = {"device": device.name, "driver": device.driver, "reductions": reductions, "histogram": histogram}
        options.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    try:
        main()
    except wavecc.Error as error:
        sys.exit(str(error))
