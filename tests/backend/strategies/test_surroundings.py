"""Sites among a user's own code give a per-lane model's results.

As a script, with `c`, `header` or `vulkan`, a first seed and a count, this tries more programs.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support import stock
from support.devices import need_device
from support.reductions import TARGETS
from support.stock_clang import through_llc
from support.surroundings import PRELUDES, UNIFORM, Kernel
from support.tools import need
from support.twins import twins

BATCH = 5  # kernels in a file


def routes(source, dialect, target, wave, level):
    """Each way to run a source: its name, a program and a stage."""
    if dialect == "header":
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "k.cpp").write_text(source)
            program = stock.build(Path(folder, "k.cpp"), stock.freestanding(target), wave, f"-O{level}", "-w")
        return [("clang", program, "final")]
    program = wavecc.compile(source, target, None if target == "vulkan" else wave, optimization=level)
    if target == "vulkan":
        return [("the device", program, "mir")]
    return [("mir", program, "mir"), ("final", program, "final"), ("stock-ll", through_llc(program), "final")]


def disagreements(seeds, dialect, target, wave, level):
    kernels = [Kernel(seed, wave, dialect) for seed in seeds]
    source = PRELUDES[dialect] + "".join(kernel.source for kernel in kernels)
    for route, program, stage in routes(source, dialect, target, wave, level):
        for kernel in kernels:
            out, tallies, totals = np.uint64(kernel.starts), np.zeros(kernel.n, np.uint32), np.zeros(4, np.uint32)
            where = f"{kernel.name} on {target} wave{wave} at -O{level}, by {route}"
            try:
                arguments = out, np.uint32(kernel.keys), tallies, totals, np.uint32(kernel.n), np.uint64(UNIFORM)
                program.run(kernel.name, *arguments, block=kernel.block, stage=stage)
            except wavecc.Error as error:
                yield f"{where}: {error}"
            else:
                if [out.tolist(), tallies.tolist(), totals.tolist()] != kernel.expected():
                    yield f"{where}: a wrong result"


def batch(number, dialect):
    """Batches go round the targets, and more slowly round the levels."""
    machines = {"c": TARGETS, "header": stock.TARGETS, "vulkan": [("vulkan", 8)]}[dialect]
    turn, place = divmod(number, len(machines))
    seeds = range(BATCH * number, BATCH * (number + 1))
    level = [2, 3, 2, 1, 2, 0][turn % 6]
    return list(disagreements(seeds, "c" if dialect == "vulkan" else dialect, *machines[place], level))


@pytest.mark.parametrize("number", range(0, 60, 17))
def test_the_builtins(number):
    need("llc-22")
    assert not batch(number, "c")


@pytest.mark.long
@pytest.mark.parametrize("number", [1, 22])
def test_compiled_code_agrees_with_the_interpreter(number):
    need("llc-22")
    with twins() as tally:
        assert not batch(number, "c")
    assert tally.compiled > tally.instructions / 4  # the segment that returns stays interpreted, and can be long


@pytest.mark.parametrize("number", [0, 2, 10])
def test_the_header(number):
    assert not batch(number, "header")


def test_vulkan(monkeypatch):
    need_device(monkeypatch)
    assert not batch(0, "vulkan")


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    for number in range(first // BATCH, (first + count) // BATCH):
        try:
            print(*batch(number, sys.argv[1]), f"up to seed {BATCH * (number + 1)}", sep="\n", flush=True)
        except wavecc.Error as error:
            print(f"batch {number}: {error}", flush=True)
