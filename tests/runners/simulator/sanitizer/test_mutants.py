"""Correct kernels give no finding, and each gives one when it loses a barrier, an atomic or an ordering."""

import re
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support.findings import WAYS, kinds, launch

MACROS = """\
#define ADD(place, value, order) __atomic_fetch_add(&place, value, __ATOMIC_##order)
#define SWAP(place, value, order) __atomic_exchange_n(&place, value, __ATOMIC_##order)
#define LOAD(place, order) __atomic_load_n(&place, __ATOMIC_##order)
#define STORE(place, value, order) __atomic_store_n(&place, value, __ATOMIC_##order)
#define FENCE(order) __atomic_thread_fence(__ATOMIC_##order)
#define PLAIN_ADD(place, value, order) ((place += value) - (value))
#define PLAIN_SWAP(place, value, order) swap((volatile unsigned *)&place, value)
#define PLAIN_LOAD(place, order) *(volatile unsigned *)&place
#define PLAIN_STORE(place, value, order) (place = value)
static unsigned swap(volatile unsigned *place, unsigned value) { unsigned old = *place; *place = value; return old; }
"""
CORRECT = Path(__file__).with_name("correct.c").read_text()
KERNELS = {found[1]: found[0] for found in re.finditer(r"(?ms)^KERNEL\((\w+)\).*?^}\n", CORRECT)}
STEPS = 3
ROW = np.arange(256)
FLIPPED = 3 * np.arange(32)[::-1]
EXPECTED = {  # the start of `out`
    "tree": np.repeat([ROW.sum(), (ROW + 256).sum()], 256),
    "double_buffer": sum(count * np.roll(ROW, -shift) for shift, count in enumerate((1, 3, 3, 1))),
    "tiles": sum(256 * step + ROW[::-1] for step in range(STEPS)),
    "wave_synchronous": [ROW.sum()],
    "selected_away": [256 + 19],
    "early_return": [*range(249, -1, -1), 7],
    "lds_histogram": 2 * np.bincount(ROW % 5),
    "message": FLIPPED,
    "message_in_lds": FLIPPED,
    "fenced_message": FLIPPED,
    "locked": [512],
    "last_block": 2 * ROW[::-1] + 258,
    "last_block_with_a_fence": [21],
}
MUTATIONS = {
    "barrier": (r"SYNC", ""),
    "atomic": (r"\b(?=(ADD|SWAP|LOAD|STORE)\()", "PLAIN_"),
    "ordering": (r"(?<=, )(RELEASE|ACQUIRE|ACQ_REL)", "RELAXED"),
    "fence": (r"FENCE\(\w+\);", ""),
}
MUTANTS = {
    f"{name}_{kind}_{number}": text[: found.start()] + new + text[found.end() :]
    for name, text in KERNELS.items()
    for kind, (old, new) in MUTATIONS.items()
    for number, found in enumerate(re.finditer(old, text))
}
MUTATED = MACROS + "".join(re.sub(r"\(\w+\)", f"({name})", text, count=1) for name, text in MUTANTS.items())


@pytest.mark.parametrize(
    ("target", "way"),
    [*(("gfx942", way) for way in WAYS), ("gfx1100", "mir"), *((t, "clang") for t in ("gfx90a", "gfx1100", "gfx1201"))],
)
def test_correct_kernels(target, way):
    assert set(EXPECTED) == set(KERNELS)
    for name, expected in EXPECTED.items():
        out, findings = launch(MACROS + CORRECT, name, STEPS, target, way, grid=2, block=256)
        assert findings == [], name
        np.testing.assert_array_equal(out[: len(expected)], expected, name)


def is_found(name, target, way):
    try:
        launch(MUTATED, name, STEPS, target, way, grid=2, block=256, sanitize="error")
    except wavecc.SimulationError as error:
        return kinds([str(error)]) == ["data race"]
    return False


@pytest.mark.findings
@pytest.mark.parametrize(("target", "way"), [("gfx942", "mir"), ("gfx1100", "final")])
def test_every_mutant_is_found(target, way):
    assert len(MUTANTS) == 37
    assert [name for name in MUTANTS if not is_found(name, target, way)] == []


@pytest.mark.findings
def test_mutants_in_another_compilers_code():
    """There a race on a word of LDS that could be a flag, and a weaker ordering, do not show."""
    shown = [name for name in MUTANTS if re.match("tree|double|tiles|early|message_atomic|locked_atomic", name)]
    assert [name for name in shown if not is_found(name, "gfx942", "clang")] == []
