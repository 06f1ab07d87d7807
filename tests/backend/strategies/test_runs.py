"""Reductions and scans on a mask from `match_run`, which strategy 0 serves with shifts."""

import numpy as np
import pytest

import wavecc
from support.matches import meaning
from support.reductions import (
    BUILTINS,
    HALVES,
    PRELUDE,
    SCANS,
    STAGES,
    assert_results,
    assert_verifies,
    c_function,
    c_name,
    c_type,
    call,
    cases_for,
    subject_of,
)
from wavecc.checker import reference

MACHINES = [("gfx942", 64), ("gfx1100", 32), ("gfx900", 64), ("gfx1030", 32), ("gfx1201", 32), ("gfx950", 64)]
NAMES = BUILTINS + HALVES + SCANS
RUN = "__builtin_amdgcn_wave_match_run_i32(m)"


def after_a_branch(name, builtin):
    """The reduction is in another block than the match, and has only the mask to go by."""
    body = f"u64 run = {RUN}; if (m >> 40) __builtin_trap(); return {c_name(builtin)}(v, run, 0);"
    return f"{c_type(builtin)} {name}({c_type(builtin)} v, u64 m) {{ {body} }}\n"


def cases_of_runs(subject):
    """The checker's values and EXECs, with every other wave full. Runs have from 1 to about 50 lanes."""
    cases, random = cases_for(subject, 120), np.random.default_rng(0)
    cases.exec[::2] = (1 << subject.wave) - 1
    keys = np.cumsum(random.random(cases.masks.shape) < 50 ** -random.random((len(cases.exec), 1)), axis=1) % 3
    cases.masks[:] = meaning("run", keys, cases.exec)
    return cases, keys


@pytest.mark.parametrize(("target", "wave"), MACHINES)
def test_each_builtin(target, wave):
    names = NAMES[4 * MACHINES.index((target, wave)) :: 26]
    functions = (c_function(name, name, 0, mask=RUN) + after_a_branch(f"later_{name}", name) for name in names)
    program = wavecc.compile(PRELUDE + "".join(functions), target, wave)
    expansions = program._compilation.expansions()
    assert {expansion.choice.method for expansion in expansions} == {"runs"}
    assert sum(expansion.run_match is not None for expansion in expansions) == len(names)
    for name in names:
        subject = subject_of(program, name, 0)
        cases, keys = cases_of_runs(subject)
        values = reference.to_numbers(cases.values, subject.reduction.scalar)
        for function in (name, f"later_{name}"):
            for stage in STAGES:
                results = call(program, function, values, keys, exec=cases.exec, stage=stage)
                assert_results(subject, cases, results.view(f"u{results.itemsize}"), f"{function} at stage {stage}")
    assert_verifies(program)


@pytest.mark.parametrize(("target", "wave"), MACHINES[:2])
def test_the_expansion_is_right_for_any_partition(target, wave):
    program = wavecc.compile(PRELUDE + c_function("f", "fadd_f32", 0, mask=RUN), target, wave)
    assert [site.status for site in program.check(cases=300).sites] == ["passed"] * 2


def test_half_a_mask_is_no_run():
    source = PRELUDE + c_function("f", "add_i32", 0, mask=f"(unsigned){RUN}")
    assert wavecc.compile(source, "gfx1100")._compilation.expansions()[1].choice.method == "runs"
    assert wavecc.compile(source, "gfx942")._compilation.expansions()[1].choice.method == "log-step"
