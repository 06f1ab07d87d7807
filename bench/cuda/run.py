"""Times wavecc.hpp on an NVIDIA GPU, beside cooperative groups, CUB, plain atomics and PyTorch.

    python bench/cuda/run.py [--cccl FOLDER] [--only blending rows other-rows calls] [-- FLAG...]

It needs nvcc, PyTorch and CuPy. cub::WarpReduceBatched needs newer headers than CUDA 13.0's: name them with --cccl.
Flags after `--` go to nvcc for wavecc's kernels. docs/cuda.md has the method and the figures.
"""

import argparse
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import torch

HERE = Path(__file__).parent
OURS = "wavecc"
WAYS = {
    "Cooperative groups": "BY_GROUPS",
    "Plain atomics": "BY_ATOMICS",
    "CUB": "BY_CUB",
    "CUB, batched": "BY_CUB_BATCHED",
    "No sum": "NO_SUM",
}
NUMBERS = {"float": torch.float32, "double": torch.float64, "int": torch.int32}
WIDTH, HEIGHT, TILE, ROWS = 1280, 832, 16, 1 << 22
THREADS, REPEATS, GROUPS = 4224 * 256, 256, (1, 2, 3, 4, 8, 16, 32)

Table = dict[str, dict[str, float]]  # by case, and then by contender


class Builds:
    """Compiles in the background, each source once."""

    def __init__(self, cccl: Path | None, flags: list[str]) -> None:
        self.cccl, self._flags, self._pool = cccl, flags, ThreadPoolExecutor()
        self._folder = tempfile.TemporaryDirectory()
        self._started: dict[tuple[str, ...], Future[str]] = {}

    def start(self, source: str, way: str, *flags: str) -> Callable[[str], Any]:
        """Returns a function that waits for the build, and gives one of its kernels."""
        own = self._flags if way == OURS else [f"-DWAY={WAYS[way]}", *([f"-I{self.cccl}"] if "batch" in way else [])]
        key = (str(HERE / source), *flags, *own)
        if key not in self._started:
            self._started[key] = self._pool.submit(self._compile, f"{self._folder.name}/{len(self._started)}", *key)
        return lambda name: cupy.RawModule(path=self._started[key].result()).get_function(name)

    def _compile(self, output: str, *arguments: str) -> str:
        options = ["-std=c++17", "-O3", "--use_fast_math", "-arch=native", f"-I{HERE.parent.parent / 'include'}"]
        subprocess.run(["nvcc", *options, "-cubin", *arguments, "-o", output], check=True)
        return output


def microseconds(run: Callable[[], object], reset: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(9):
        reset()
        torch.cuda._sleep(200_000)  # so that the launch is queued before the clock starts
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record(), run(), end.record(), end.synchronize()
        times.append(1000 * start.elapsed_time(end))
    return statistics.median(times[2:])


def launcher(kernel: Any, grid: tuple[int, ...], block: tuple[int, ...], *arguments: Any) -> Callable[[], None]:
    def passed(argument: Any) -> Any:
        if isinstance(argument, tuple):  # a struct of pointers
            return np.array(tuple(x.data_ptr() for x in argument), ",".join(["u8"] * len(argument)))[()]
        return np.uint64(argument.data_ptr()) if torch.is_tensor(argument) else np.int32(argument)

    return partial(kernel, grid, block, tuple(map(passed, arguments)))


def require_close(name: str, result: torch.Tensor, expected: torch.Tensor) -> None:
    error = (result.double() - expected.double()).norm() / expected.double().norm()
    assert error < 1e-4, f"{name} is off by {error:.2g}"


def scene(count: int, size: float, channels: int) -> tuple[Any, ...]:
    """Random splats, and for each tile of the image those within three deviations. They are faint, so light is left."""
    means = torch.rand(count, 2) * torch.tensor([WIDTH, HEIGHT])
    axes, angle = size * torch.exp(1.4 * (torch.rand(2, count) - 0.5)), torch.pi * torch.rand(count)
    (p, q), c, s = axes**-2, angle.cos(), angle.sin()
    conics = torch.stack([c * c * p + s * s * q, c * s * (p - q), s * s * p + c * c * q], 1)
    reach, tiles = 3 * axes.max(0).values[:, None], torch.tensor([WIDTH // TILE, HEIGHT // TILE])
    first = ((means - reach) // TILE).clamp(min=0).long()
    spans = torch.minimum((means + reach) // TILE + 1, tiles).long() - first
    areas = spans.prod(1)
    ids = torch.repeat_interleave(areas)
    place = torch.arange(len(ids)) - (areas.cumsum(0) - areas)[ids]
    tile = (first[ids, 1] + place // spans[ids, 0]) * tiles[0] + first[ids, 0] + place % spans[ids, 0]
    tile, order = tile.sort(stable=True)
    starts = torch.searchsorted(tile, torch.arange(int(tiles.prod()) + 1))
    splats = means, conics, 0.05 + 0.5 * torch.rand(count), torch.rand(count, channels)
    return (
        splats,
        starts.int(),
        ids[order].int(),
        torch.full((HEIGHT, WIDTH), 1e-9),
        torch.rand(HEIGHT, WIDTH, channels),
    )


def blending(builds: Builds) -> Iterator[tuple[str, Table]]:
    ways = [OURS, *(way for way in WAYS if builds.cccl or "batch" not in way)]
    cases = [(3, 1_000_000, 2), (3, 200_000, 6), (16, 200_000, 6), (1, 500_000, 3), (8, 50_000, 14), (24, 200_000, 6)]
    kernels = {(c, way): builds.start("sums.cu", way, f"-DCHANNELS={c}") for c, _, _ in cases for way in ways}
    table: Table = {}
    for channels, count, size in cases:
        inputs, results = scene(count, size, channels), {}
        times = table[f"{channels} channels, {count:,} splats of {size} pixels"] = {}
        for way in ways:
            gradients = tuple(map(torch.zeros_like, inputs[0]))
            sizes = (WIDTH // TILE, HEIGHT // TILE), (TILE, TILE)
            run = launcher(kernels[channels, way]("splat_backward"), *sizes, WIDTH, HEIGHT, *inputs, gradients)
            times[way] = microseconds(run, partial(torch._foreach_zero_, gradients))
            results[way] = gradients
        for way in set(ways) - {"No sum"}:
            for result, expected in zip(results[way], results["Plain atomics"], strict=True):
                require_close(way, result, expected)
    yield "Blending backward, µs", table


def shared_keys(share: int, is_mixed: bool) -> torch.Tensor:
    """If they are mixed, that is within each 64 rows."""
    keys = (torch.arange(ROWS) // share).view(-1, 64)
    return (keys.gather(1, torch.rand(keys.shape).argsort(1)) if is_mixed else keys).flatten()


def add_rows(builds: Builds, cases: dict[str, tuple[str, int, torch.Tensor]]) -> Table:
    ways = [OURS, "Cooperative groups", "Plain atomics"]
    kernels = {
        (number, length, way): builds.start("sums.cu", way, f"-DNUMBER={number}", f"-DLENGTH={length}")
        for number, length, _ in cases.values()
        for way in ways
    }
    table: Table = {}
    for case, (number, length, keys) in cases.items():
        rows, keys = torch.randint(1, 4, (ROWS, length)).to(NUMBERS[number]), keys.int()
        sums, columns = torch.zeros(int(keys.max()) + 1, length, dtype=rows.dtype), rows.T.contiguous()
        table[case] = {"index_add_": microseconds(partial(sums.index_add_, 0, keys, rows), sums.zero_)}
        expected = sums.clone()
        for way in ways:
            run = launcher(kernels[number, length, way]("add_rows"), (ROWS // 256,), (256,), ROWS, keys, columns, sums)
            table[case][way] = microseconds(run, sums.zero_)
            assert torch.equal(sums, expected), f"{way} is wrong for {case}"
    return table


def rows(builds: Builds) -> Iterator[tuple[str, Table]]:
    cases = {
        f"{share:,} a key, {order}": ("float", 10, shared_keys(share, order == "mixed"))
        for share in (1, 2, 4, 8, 32, 4096)
        for order in ("sorted", "mixed")
    }
    yield "2^22 rows of 10 floats, µs", add_rows(builds, cases)


def other_rows(builds: Builds) -> Iterator[tuple[str, Table]]:
    patterns = {
        "5 a key, sorted": shared_keys(5, False),
        "2^20 random keys": torch.randint(1 << 20, (ROWS,)),
        "256 random keys": torch.randint(256, (ROWS,)),
        "Zipf": (1e6 ** torch.rand(ROWS)).long(),
    }
    shapes = [("float", length) for length in (1, 2, 3, 7, 16, 40)] + [("double", 5), ("int", 4)]
    cases = {f"{n} {type}, {name}": (type, n, keys) for type, n in shapes for name, keys in patterns.items()}
    yield "2^22 other rows, µs", add_rows(builds, cases)


def random_masks(groups: int, lanes: int, is_sorted: bool) -> torch.Tensor:
    """Equal groups. Lanes outside `lanes` get 0."""
    lane = torch.arange(32)
    labels = (lane * groups // 32).expand(2048, 32) if is_sorted else torch.rand(2048, 32).argsort(1) % groups
    masks = ((labels[:, :, None] == labels[:, None, :]) << lane).sum(2) & lanes
    return (masks * (lanes >> lane & 1)).int().flatten().repeat(THREADS // masks.numel() + 1)


def calls(builds: Builds) -> Iterator[tuple[str, Table]]:
    kernel = builds.start("calls.cu", OURS)

    def picoseconds(names: dict[str, str], groups: int, lanes: int = 2**32 - 1, is_sorted: bool = False) -> Any:
        masks, times = random_masks(groups, lanes, is_sorted), {}
        results = {way: torch.zeros(THREADS, dtype=torch.int32) for way in names}
        for way, name in names.items():
            run = launcher(kernel(name), (THREADS // 256,), (256,), masks, results[way], 1, REPEATS)
            times[way] = microseconds(run) * 1e6 / (THREADS / 32 * REPEATS)
        assert all(torch.equal(result, results[OURS]) for result in results.values()), f"{names} disagree"
        return times

    names = {OURS: "integer_ours", "__reduce_add_sync": "integer_native", "with mask_partition": "integer_from_mask"}
    for title, lanes in (("a full warp", 2**32 - 1), ("a partly active warp", 0x7FFEFFFD)):
        yield f"An integer sum in {title}, ps", {f"{n} groups": picoseconds(names, n, lanes) for n in GROUPS}
    for length in (1, 9):
        names = {OURS: f"match_{length}_ours", "Cooperative groups": f"match_{length}_groups"}
        yield f"A match and {length} floats, ps", {f"{n} groups": picoseconds(names, n) for n in GROUPS}
        names |= {OURS: f"run_{length}_ours", "labeled_partition": names[OURS]}
        yield f"Runs and {length} floats, ps", {f"{n} runs": picoseconds(names, n, is_sorted=True) for n in (1, 4, 16)}
    ways = {OURS: "ours", "Cooperative groups": "groups", "CUB": "cub"}
    tiles = {f"{what}": {way: f"tile_{what}_{end}" for way, end in ways.items()} for what in ("integer", 1, 3, 9, 16)}
    yield "A tile of 32, by its floats, ps", {what: picoseconds(names, 1) for what, names in tiles.items()}


def print_table(title: str, table: Table) -> None:
    """After each other contender's time comes its ratio to ours."""
    others = [way for way in next(iter(table.values())) if way != OURS]
    print(f"\n| {' | '.join([title, OURS, *others])} |\n|---{'|--:' * (1 + len(others))}|")
    for case, times in table.items():
        cells = (f"{times[way]:,.{int(times[way] < 100)}f} ({times[way] / times[OURS]:.2f})" for way in others)
        print(f"| {case} | {times[OURS]:,.{int(times[OURS] < 100)}f} | {' | '.join(cells)} |", flush=True)
    means = (statistics.geometric_mean(times[way] / times[OURS] for times in table.values()) for way in others)
    print(f"| Geometric mean | | {' | '.join(f'({mean:.2f})' for mean in means)} |")


def main() -> None:
    parts = {"blending": blending, "rows": rows, "other-rows": other_rows, "calls": calls}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cccl", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("flags", nargs="*")
    options = parser.parse_args()
    torch.set_default_device("cuda")
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}, PyTorch {torch.__version__}")
    builds = Builds(options.cccl, options.flags)
    for name in options.only:
        for title, table in parts[name](builds):
            print_table(title, table)


if __name__ == "__main__":
    main()
