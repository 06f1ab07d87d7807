"""Bounds on the instructions that wavecc.hpp issues. bench/generated_code.py and bench/header.py have the figures."""

import importlib

import numpy as np
import pytest

from support import ROOT
from support.tools import need, need_rocm

pytestmark = pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32)])


@pytest.fixture
def bench(monkeypatch):
    need("llc-22"), need_rocm()
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("header")


@pytest.mark.parametrize("operation", ["add_i32", "umax_i32"])
def test_reductions(bench, target, wave, operation):
    def issued(result, groups):
        return bench.measure(target, wave, operation, result, groups).instructions

    lane = np.arange(wave)
    equal = [lane * count // wave for count in (2, 4, 16, wave)]
    for groups in (lane * 0, *equal, lane == 0, lane >= wave - 2):
        assert issued("clang: header", groups) <= issued("REDUCE(v, m, 0)", groups) + 8
    for groups in equal:
        assert 5 * issued("clang: header", groups) <= issued("clang: hip", groups)


@pytest.mark.parametrize("operation", ["add_i32", "umax_i32", "fmax_f32"])
def test_tiles(bench, target, wave, operation):
    for k in range(1, wave.bit_length()):
        assert bench.tile_cost(target, wave, operation, 2**k) <= 2 * k + 10


def test_the_labeled_partition(bench, target, wave):
    for groups in (1, 2, 4, wave):
        ours, builtin = (
            bench.match_cost(target, wave, name, groups, 20) for name in ("labeled_partition", "match_any")
        )
        assert ours <= 1.15 * builtin


def test_nine_floats_are_accumulated(bench, target, wave):
    assert bench.row_cost(target, wave, "accumulate", 9) <= {"gfx942": 68, "gfx1100": 56}[target]


@pytest.mark.parametrize("by_builtins", [False, True])
def test_runs_are_found_and_summed(bench, target, wave, by_builtins):
    assert bench.runs_cost(target, wave, by_builtins, wave) <= {"gfx942": 62, "gfx1100": 54}[target]
