"""Bounds on the instructions that strategy 0 issues. bench/generated_code.py has the whole picture."""

import importlib
from functools import cache

import numpy as np
import pytest

import wavecc
from support import ROOT
from support.tools import need, need_rocm

SOURCE = """
#define PASTE(op) __builtin_amdgcn_wave_reduce_wrt_divergent_mask_##op
#define R(op) PASTE(op)
__attribute__((amdgpu_kernel)) void k(unsigned *restrict p, unsigned long *restrict masks) {
  unsigned t = __builtin_amdgcn_workitem_id_x(), v = p[t];
  unsigned long m = masks[t + 64] = masks[t];
  p[t + 64] = RESULT;
}"""
pytestmark = pytest.mark.parametrize("operation", ["umax_i32", "add_i32"])


@cache
def program(target, result):
    need("llc-22")
    return wavecc.compile(SOURCE, target, defines={"RESULT": result})


def cost(target, result, group=lambda lane: 0):
    def issued(result):
        lanes = range(program(target, result).wave)
        masks = [sum(1 << other for other in lanes if group(other) == group(lane)) for lane in range(128)]
        arguments = np.arange(128, dtype=np.uint32), np.array(masks, np.uint64)
        return program(target, result).run("k", *arguments, stage="final").instructions

    return issued(result) - issued("v")


@pytest.mark.parametrize(("target", "factor"), [("gfx942", 16), ("gfx1100", 10)])
def test_a_fraction_of_the_loop(target, factor, operation):
    """The README's ratios. One pair beside one large group is the costliest partition."""
    loop = cost(target, f"R({operation})(v, m, 1)")
    wave = program(target, "v").wave

    def last_pair(lane):
        return lane >= wave - 2

    for group in (lambda lane: 0, lambda lane: lane < 2, lambda lane: lane % 2, lambda lane: lane, last_pair):
        assert factor * cost(target, f"R({operation})(v, m, 0)", group) <= loop


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_small_groups_stop_early(target, operation):
    result = f"R({operation})(v, m, 0)"
    costs = [cost(target, result, lambda lane, size=size: lane // size) for size in (2, 8, 30)]
    assert costs[0] < costs[1] < costs[2]


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_constant_clusters(target, operation):
    for k in range(1, 6):
        size = 2**k
        result = f"R({operation})(v, {2**size - 1}ull << (t & {64 - size}), 0)"
        assert cost(target, result, lambda lane, size=size: lane // size) <= 2 * k + 6


@pytest.fixture
def bench(monkeypatch):
    need("llc-22"), need("opt-22"), need_rocm()
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("generated_code")


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32)])
def test_the_rivals(bench, target, wave, operation):
    """The README's bounds against HIP's own reductions and LLVM's DPP sequence."""

    def issued(result, groups):
        return bench.measure(target, wave, operation, result, np.arange(wave) * groups // wave).instructions

    for groups in (2, 4, wave // 2, wave):
        ours, hip = (issued(bench.ANY_PARTITION[name], groups) for name in ("strategy 0", "HIP"))
        assert round(ours / hip, 2) <= 0.17
    assert issued(bench.WHOLE_WAVE["strategy 0"], 1) <= issued(bench.WHOLE_WAVE["LLVM DPP"], 1)


@pytest.mark.parametrize(("target", "wave", "most"), [("gfx942", 64, 62), ("gfx1100", 32, 50)])
def test_scans(bench, target, wave, most, operation):
    lane = np.arange(wave)
    # The last pair makes all rounds run. Without it, a reduction alone takes its shortcut.
    for groups in (lane * 0, lane // 2, lane % 2, lane, lane >= wave - 2, lane == wave - 1):

        def issued(result, groups=groups):
            return bench.measure(target, wave, operation, result, groups).instructions

        inclusive, exclusive = issued(bench.SCANS["strategy 0"]), issued(bench.SCANS["strategy 0, exclusive"])
        assert max(inclusive, exclusive) <= most
        assert issued(bench.BOTH["scan and sum"]) < exclusive + issued(bench.BOTH["sum"])
        assert operation != "add_i32" or issued(bench.BOTH["rank"]) <= 8


def test_one_group_among_few_lanes(bench, operation):
    for lanes in (3, 8, 32):
        ours, hip = (
            bench.measure("gfx942", 64, operation, bench.ANY_PARTITION[name], np.zeros(lanes)).instructions
            for name in ("strategy 0", "HIP")
        )
        assert 2 * ours <= hip
