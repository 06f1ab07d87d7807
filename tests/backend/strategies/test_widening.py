"""Types of fewer than 32 bits, which are widened between the marks."""

import re

import pytest

import wavecc
from support.reductions import FLOAT_OPERATIONS, assert_verifies, reduction_of

NARROW = ("exclusive_smin_i8", "exclusive_smax_i1", "smax_i16", "umin_i8", "inclusive_mul_i8", "exclusive_fmin_f16")


def functions(names, strategy):
    text = ""
    for reduction in map(reduction_of, names):
        type, callee = reduction.scalar.llvm, f"@{reduction.intrinsic}"
        text += f"""declare {type} {callee}({type}, i64, i32)
            define {type} @{reduction}({type} %v, i64 %m) {{
              %r = call {type} {callee}({type} %v, i64 %m, i32 {strategy})
              ret {type} %r
            }}\n"""
    return text


@pytest.mark.parametrize("strategy", [0, 1])
def test_sites_have_the_narrow_type(strategy):
    program = wavecc.compile(functions(NARROW, strategy), "gfx1100", language="ll")
    report = program.check(cases=150)
    assert report, str(report)
    assert {str(site.reduction) for site in report.sites} == set(NARROW)
    assert_verifies(program)


@pytest.mark.parametrize(
    ("target", "wave", "strategy"), [("gfx1030", 64, 0), ("gfx942", 64, 1), ("gfx1201", 32, 1), ("gfx950", 64, 2)]
)
def test_bf16(target, wave, strategy):
    names = [*(f"{name}_bf16" for name in FLOAT_OPERATIONS[:6]), "inclusive_fadd_bf16", "exclusive_fmaximumnum_bf16"]
    program = wavecc.compile(functions(names, strategy), target, wave, language="ll")
    report = program.check(cases=100)
    assert report and len(report.sites) == len(names), str(report)
    assert_verifies(program)


@pytest.mark.parametrize(
    ("name", "strategy", "right", "wrong"),
    [
        ("fadd_bf16", 1, "32767", "32768"),  # a tie would round away from zero
        ("fadd_bf16", 0, "V_ADD_F32", "V_MAX_F32"),
        ("smax_i16", 0, "V_BFE_I32", "V_BFE_U32"),
        ("umin_i8", 0, r"(S_MOV_B32) 255\b", r"\1 65535"),
        ("umin_i8", 1, "V_LSHLREV_B32_e64 24", "V_LSHLREV_B32_e64 16"),
    ],
)
def test_a_wrong_widening_is_found(name, strategy, right, wrong):
    text, edits = re.subn(right, wrong, wavecc.compile(functions([name], strategy), language="ll").emit("mir"))
    assert edits
    assert [site.status for site in wavecc.compile(text, language="mir").check(cases=200).sites] == ["failed"]


@pytest.mark.parametrize("type", ["f16", "bf16"])
def test_the_pseudo_of_a_half_is_an_input(type):
    text = wavecc.compile(functions([f"inclusive_fadd_{type}"], 1), language="ll").emit("pseudo-mir")
    assert f"WAVE_INCLUSIVE_SCAN_WRT_DIVERGENT_MASK_FADD_PSEUDO_{type.upper()}" in text
    assert wavecc.compile(text, language="mir").call(f"inclusive_fadd_{type}", [1, 2, 4], 7).tolist() == [1, 3, 7]


@pytest.mark.parametrize("kind", ["ll", "stock-ll"])
@pytest.mark.parametrize(("name", "even"), [("inclusive_fadd_f16", 2048), ("inclusive_fadd_bf16", 256)])
def test_the_loop_rounds_each_step_to_a_half(kind, name, even):
    """The type lacks the next integer, and the tie goes down."""
    text = wavecc.compile(functions([name], 1), language="ll").emit(kind)
    assert wavecc.compile(text, language="ll").call(name, [even, 1, 1], 7).tolist() == [even] * 3
