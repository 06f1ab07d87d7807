"""With WAVECC_HEADER_ONLY, stock clang or nvcc alone compiles the builtins, and they mean what the reference says.

WAVECC_SWEEP=SEED runs every builtin, where the default is a spread of them. So does WAVECC_GPU=1, on that GPU.
"""

import os
from pathlib import Path

import numpy as np
import pytest

from support import nvidia, stock
from support.reductions import assert_results
from wavecc.checker.cases import Subject, generate
from wavecc.common.operations import Strategy
from wavecc.frontend.builtins import builtin_table

SWEEP = os.environ.get("WAVECC_SWEEP")
KERNELS = Path(__file__).with_name("kernels.hpp")
BUILTINS = [builtin for builtin in builtin_table().values() if builtin.reduction]
HEAD = """
#define WAVECC_HEADER_ONLY
#include <wave_reduce.h>
#include "kernels.hpp"
#define CASE(name, T, ...) KERNEL name(const u64 *exec, const T *values, const u64 *masks, u64 *results) { \\
  unsigned i = thread(), wave = i / wave_size(), lane = i % wave_size(); \\
  [[maybe_unused]] u64 m = masks[i]; \\
  if (T v = values[i]; exec[wave] >> lane & 1) { \\
    auto result = __VA_ARGS__; \\
    __builtin_memcpy(results + i, &result, sizeof result); \\
  } }
"""


def calls(builtins):
    """Each call's text, and what it must do. Every other one has a 32-bit mask."""
    for number, builtin in enumerate(builtins):
        if builtin.reduction.is_match:
            yield builtin, f"{builtin.name}(v)", builtin.reduction, 0
            continue
        bits = 32 if number % 2 else 64
        mask = {32: "unsigned(m), ", 64: "m, "}[bits] if len(builtin.parameters) == 3 else ""
        for strategy in (number % 2 * 2, 1):
            yield builtin, f"{builtin.name}(v, {mask}{strategy})", builtin.reduction._replace(mask_bits=bits), strategy


def write(folder, cases):
    lines = [
        f"CASE(k{number}, {builtin.parameters[0].base.replace('_Float16', '__wavecc_half')}, {call})"
        for number, (builtin, call, *_) in enumerate(cases)
    ]
    (folder / "builtins.cpp").write_text(HEAD.replace("kernels.hpp", str(KERNELS)) + "\n".join(lines))
    return folder / "builtins.cpp"


SPREAD = [("gfx942", 64, "-O2", 0), ("gfx1100", 32, "-O2", 1), ("gfx1030", 64, "-O1", 2), ("model", 32, 900, 3)]


@pytest.mark.parametrize(("target", "wave", "level", "start"), [("gpu", 32, "-O3", 0)] if nvidia.HAS_GPU else SPREAD)
def test_the_builtins(tmp_path, target, wave, level, start):
    matches = [builtin for builtin in BUILTINS if builtin.reduction.is_match]
    cases = list(calls(BUILTINS if SWEEP or nvidia.HAS_GPU else [*BUILTINS[start * 5 % 15 :: 17], matches[start]]))
    source, is_amd = write(tmp_path, cases), target.startswith("gfx")
    if is_amd:
        program = stock.build(source, stock.freestanding(target), wave, level)
    else:
        program = (nvidia.OnGpu if target == "gpu" else nvidia.OnHost)(source, level)
    random = np.random.default_rng(int(SWEEP or 0))
    for number, (builtin, call, reduction, strategy) in enumerate(cases):
        is_unmasked = len(builtin.parameters) == 2
        subject = Subject(reduction, Strategy(strategy), wave, lane_bits=wave - 1 if is_unmasked else None)
        inputs = generate(subject if is_amd else subject._replace(strategy=Strategy(0)), 100 if SWEEP else 30, random)
        values, results = inputs.values.astype(f"u{reduction.scalar.bits // 8}"), np.zeros_like(inputs.values)
        masks = inputs.masks
        if not is_amd:  # the lanes of a group pass one mask, which here names all that exit
            masks, program.may_scatter = masks | ~inputs.exec[:, None], len(builtin.parameters) == 3
        program.run(f"k{number}", inputs.exec, values, masks, results, grid=len(inputs), block=wave, stage="final")
        assert_results(subject, inputs, results, call)


def test_nvcc_compiles_the_builtins(tmp_path):
    nvidia.nvcc("-ptx", nvidia.QUICKLY, write(tmp_path, list(calls(BUILTINS[::3]))), "-o", tmp_path / "output")


def test_every_builtin_compiles_in_the_host_pass_of_hip(tmp_path):
    source = write(tmp_path, list(calls(BUILTINS)))
    stock.clang(
        *stock.hip(), *stock.STRICT, "--offload-host-only", "-fsyntax-only", "-includehip/hip_runtime.h", source
    )


@pytest.mark.parametrize("language", [["-x", "c", "-std=c11"], ["-std=c++14"]], ids=" ".join)
def test_another_language_is_refused(tmp_path, language):
    with pytest.raises(stock.Refused, match="WAVECC_HEADER_ONLY needs C\\+\\+17, HIP"):
        stock.clang(*stock.freestanding(), *language, *stock.STRICT, "-fsyntax-only", write(tmp_path, []))
