"""Every builtin at both stages: with strategies 0 and 1 on every target, and with 2 on each way to cross lanes.

Each builtin has a function of its own with strategy 1, and with the others on two targets. Elsewhere strategies 0 and 2
get all builtins in one function, where they share an expansion: that tests the sharing, in a fraction of the time.
"""

from dataclasses import replace

import numpy as np
import pytest

import wavecc
from support.reductions import (
    BUILTINS,
    FAMILIES,
    PRELUDE,
    STAGES,
    STRATEGIES,
    TARGETS,
    assert_results,
    assert_right,
    assert_verifies,
    c_function,
    c_type,
    call,
    cases_for,
    subject_of,
)

# Each builtin with a 64-bit mask, and a few with a 32-bit mask too.
VARIANTS = [(name, 64) for name in BUILTINS] + [(name, 32) for name in ("max_i32", "add_i64", "fadd_f32")]
IN_FULL = [("gfx942", 64), ("gfx1100", 32)]
APART = [(*target, strategy) for target in TARGETS for strategy in STRATEGIES if target in IN_FULL or strategy == 1]
TOGETHER = [(*t, s) for s, targets in ((0, TARGETS), (2, FAMILIES)) for t in targets if t not in IN_FULL]
NAME = "{0[0]}-{0[1]}-strategy{0[2]}".format


def long_on_other_targets(cases):
    return [pytest.param(case, marks=[] if case[:2] in IN_FULL else pytest.mark.long) for case in cases]


@pytest.fixture(scope="module", params=long_on_other_targets(APART), ids=NAME)
def apart(request):
    target, wave, strategy = request.param
    functions = (c_function(f"{name}_{bits}", name, strategy, mask_bits=bits) for name, bits in VARIANTS)
    return wavecc.compile(PRELUDE + "".join(functions), target, wave), strategy


@pytest.fixture(scope="module", params=long_on_other_targets(TOGETHER), ids=NAME)
def together(request):
    target, wave, strategy = request.param
    rows = [(number, name, c_type(name)) for number, name in enumerate(BUILTINS)]
    lines = [
        f"void all(u64 *table, unsigned row, u64 m) {{ u64 *slots = table + row * {len(BUILTINS)};",
        *(f"{type} v{n} = *({type} *)&slots[{n}];" for n, _, type in rows),
        *(f"v{n} = REDUCE({name}, v{n}, m, {strategy});" for n, name, _ in rows),
        *(f"*({type} *)&slots[{n}] = v{n};" for n, _, type in rows),
    ]
    return wavecc.compile(PRELUDE + "\n".join(lines) + "}", target, wave), strategy


@pytest.mark.parametrize("stage", STAGES)
def test_apart(apart, stage):
    program, strategy = apart
    for name, bits in VARIANTS:
        subject = subject_of(program, name, strategy, bits)
        assert_right(program, f"{name}_{bits}", subject, stage, count=200, most_groups=64 if "add" in name else 4)


def test_apart_passes_the_machine_verifier(apart):
    assert_verifies(apart[0])


@pytest.mark.parametrize("stage", STAGES)
def test_together(together, stage):
    program, strategy = together
    subjects = [subject_of(program, name, strategy) for name in BUILTINS]
    lanes = cases_for(subjects[0], count=200, most_groups=4)
    values = [cases_for(subject, count=200).values[-len(lanes) :] for subject in subjects]
    table, rows = np.stack(values, axis=-1), np.arange(lanes.masks.size).reshape(lanes.masks.shape)
    call(program, "all", table, rows, lanes.masks, exec=lanes.exec, stage=stage)
    for number, subject in enumerate(subjects):
        assert_results(subject, replace(lanes, values=values[number]), table[..., number], BUILTINS[number])


def test_together_passes_the_machine_verifier(together):
    assert_verifies(together[0])
