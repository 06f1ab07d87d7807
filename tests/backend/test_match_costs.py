"""Bounds on the instructions of a match, by the benchmark's own method. It also compares each result with NumPy's."""

import importlib

import pytest

from support import ROOT
from support.tools import need

pytestmark = pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32)])


@pytest.fixture
def bench(monkeypatch):
    need("llc-22")
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("matches")


def test_any_number_of_groups(bench, target, wave):
    for groups in (3, wave // 4, wave // 2, wave):
        assert bench.measure(target, bench.ANY, bench.random_keys(wave, groups, 50)) <= (100 if wave == 64 else 66)


def test_one_or_two_groups_cost_no_more_than_a_pass_for_each(bench, target, wave):
    for keys in (bench.random_keys(wave, groups, 5) for groups in (1, 2)):
        assert bench.measure(target, bench.ANY, keys) <= bench.measure(target, bench.CONTENDERS["each group"], keys)


def test_keys_that_collide(bench, target, wave):
    """The lower bound shows that they do."""
    assert 200 <= bench.measure(target, bench.ANY, bench.hostile_keys(wave, 5)) <= 330


def test_narrow_keys(bench, target, wave):
    for bits in (1, 2, 5, 12):
        assert bench.measure(target, bench.ANY, bench.random_keys(wave, wave, 2), bits) <= 5 * bits + 4


def test_runs(bench, target, wave):
    assert bench.measure(target, bench.RUN, bench.random_keys(wave, 2, 5)) <= 33
