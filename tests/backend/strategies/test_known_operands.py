"""Masks and values that the compiler knows something about, for which it picks shorter expansions."""

from itertools import cycle

import numpy as np
import pytest

import wavecc
from support.reductions import (
    BUILTINS,
    FAMILIES,
    PRELUDE,
    STAGES,
    TARGETS,
    assert_right,
    assert_verifies,
    c_function,
    c_type,
    cluster_mask,
    expect,
    subject_of,
)


def assert_functions_right(program, subjects):
    for name, subject in subjects.items():
        for stage in STAGES:
            assert_right(program, name, subject, stage, count=200, most_groups=8)
    assert_verifies(program)


@pytest.mark.parametrize(("target", "wave"), [*FAMILIES, ("gfx900", 64), ("gfx1030", 32), ("gfx1201", 64)])
def test_every_cluster_size_and_stride(target, wave):
    sizes = [1 << power for power in range(1, wave.bit_length())]
    shapes = [
        0,
        0b101,
        0b10010,
        *((size - 1) * stride for size in sizes for stride in [1, *sizes] if size * stride <= wave),
    ]
    # A sum shows a lane that is missed or counted twice. The other builtins take turns, and differ by target.
    others = cycle(BUILTINS[TARGETS.index((target, wave)) :: 3])
    rows = {
        f"f{bits}_{strategy}": (name, strategy, bits)
        for bits in shapes
        for strategy, name in ((0, "add_i32"), (2, next(others)))
    }
    functions = (c_function(f, name, strategy, mask=cluster_mask(bits)) for f, (name, strategy, bits) in rows.items())
    program = wavecc.compile(PRELUDE + "".join(functions), target, wave)
    subjects = {f: subject_of(program, name, strategy, lane_bits=bits) for f, (name, strategy, bits) in rows.items()}
    assert_functions_right(program, subjects)
    report = program.check(cases=40)
    assert report, str(report)
    assert sum(bool(site.assumptions) for site in report.sites) > len(rows) // 2


@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_every_builtin_on_the_whole_wave_and_on_pairs(target, wave):
    rows = {f"{name}_whole": (name, "~0ul", wave - 1) for name in BUILTINS}
    rows |= {f"{name}_pairs": (name, cluster_mask(1), 1) for name in BUILTINS[FAMILIES.index((target, wave)) :: 3]}
    functions = (c_function(f, name, 0, mask=mask) for f, (name, mask, _) in rows.items())
    program = wavecc.compile(PRELUDE + "".join(functions), target, wave)
    subjects = {f: subject_of(program, name, 0, lane_bits=bits) for f, (name, _, bits) in rows.items()}
    assert_functions_right(program, subjects)


FIRST_LANE = """
static unsigned first32(unsigned v) { return __builtin_amdgcn_readfirstlane(v); }
static u64 first64(u64 v) { return (u64)first32(v >> 32) << 32 | first32(v); }
"""


@pytest.mark.parametrize(("target", "wave"), [("gfx1030", 64), ("gfx1201", 32)])
def test_every_builtin_on_a_uniform_value(target, wave):
    def uniform(name):
        bits = f"__builtin_bit_cast({'u64' if name.endswith('64') else 'unsigned'}, v)"
        return f"__builtin_bit_cast({c_type(name)}, first{name[-2:]}({bits}))"

    rows = {name: (name, 0, 64) for name in BUILTINS}
    rows |= {
        f"{name}_{s}_{bits}": (name, s, bits) for name in ("add_i32", "xor_i64") for s in (0, 1, 2) for bits in (32, 64)
    }
    functions = (c_function(f, name, s, uniform(name), mask_bits=bits) for f, (name, s, bits) in rows.items())
    program = wavecc.compile(PRELUDE + FIRST_LANE + "".join(functions), target, wave)
    assert_functions_right(program, {f: subject_of(program, *row, uniform_value=True) for f, row in rows.items()})
    report = program.check(cases=40)
    assert report, str(report)
    assert any("a uniform value" in site.assumptions for site in report.sites)


# Masks that look like clusters and are not, or are only under one EXEC; each with its meaning in NumPy.
LOOKALIKES = {
    "0x7ul << LANE / 3 * 3": lambda lane: 7 << lane // 3 * 3,
    "LANE < 4 ? 0xFul : ~0xFul": lambda lane: 0xF if lane < 4 else ~0xF,
    "LANE < 2 ? 3ul : LANE < 62 ? 0xFul << ((LANE - 2 & ~3) + 2) : 3ul << 62": lambda lane: (
        3 if lane < 2 else 0xF << ((lane - 2 & ~3) + 2)
    ),
    "0xFu << (LANE & 28)": lambda lane: 0xF0000000F << (lane & 28),
    "0x11111111u << (LANE & 3)": lambda lane: 0x1111111111111111 << (lane & 3),
    "__builtin_amdgcn_read_exec() & 0xFFul << (LANE & ~7)": lambda lane: 0xFF << (lane & ~7),
    "__builtin_amdgcn_ballot_w64(LANE & 1) ^ (LANE & 1) - 1ul": lambda lane: 0x5555555555555555 << (lane & 1),
    "-1": lambda lane: -1,
}


@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_masks_that_only_look_regular(target, wave):
    functions = (c_function(f"f{n}", "add_i32", 0, mask=mask) for n, mask in enumerate(LOOKALIKES))
    program = wavecc.compile(PRELUDE + "".join(functions), target, wave)
    random = np.random.default_rng(0)
    values = random.integers(0, 1 << 20, (20, wave))
    active = random.random(values.shape) < np.linspace(0.3, 1.1, len(values))[:, None]
    exec = (active << np.arange(wave, dtype=np.uint64)).sum(axis=1)
    for number, (text, meaning) in enumerate(LOOKALIKES.items()):
        masks = [meaning(lane) % 2**64 for lane in range(wave)]
        results = program.call(f"f{number}", values, 0, exec=exec)
        np.testing.assert_array_equal(results, expect("add_i32", values, masks, active), text)
