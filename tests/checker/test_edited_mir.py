"""The checker on MIR that was edited: planted faults, damaged marks, and lowerings written by hand."""

import re

import pytest

import wavecc
from support.reductions import PRELUDE, c_function
from support.simulation import allocated_mir
from support.tools import need


def mir_of(builtin="umax_i32", strategy=1, target="gfx942", wave=64, kind="mir", **operands):
    return wavecc.compile(PRELUDE + c_function("f", builtin, strategy, **operands), target, wave).emit(kind)


def edit(text, pattern, replacement, count=1):
    head, body = text.split("\nbody:", 1)
    edited, found = re.subn(pattern, replacement, body, count=count)
    assert found, f"the MIR has no {pattern}"
    return f"{head}\nbody:{edited}"


def check(text, **options):
    return wavecc.compile(text, language="mir").check(**options)


def line_of(text, fragment):
    return text[: text.rindex(fragment)].count("\n") + 1


def test_unedited_mir_passes():
    text = mir_of()
    report = check(text)
    assert report
    assert str(report).splitlines() == [
        f"<source>:{line_of(text, 'wavecc.begin')}: umax_i32 in 'f', strategy 1: passed",
        "1 call site on gfx942 wave64: 1 passed (2,000 cases a site, seed 0)",
    ]
    assert check(mir_of(kind="pseudo-mir"), cases=50).sites[0].status == "passed"


# The function, the edit, and the number of lanes that the fault needs.
FAULTS = {
    "wrong identity": (["umin_i32"], r"V_MOV_B32_e32 -1,", "V_MOV_B32_e32 2147483647,", 1),
    "zero for minus zero": (["fadd_f32"], r"V_MOV_B32_e32 -2147483648,", "V_MOV_B32_e32 0,", 1),
    "signed for unsigned": (["umax_i32"], "S_MAX_U32", "S_MAX_I32", 1),
    "unsigned for signed": (["smin_i32"], "S_MIN_I32", "S_MIN_U32", 1),
    "dropped total": (["add_i32"], r"V_WRITELANE_B32 %\d+, \$m0, ", "COPY ", 1),
    "dropped address": (["add_i32"], r"(S_LSHL_B32(?:.*\n){2}.*)V_WRITELANE_B32 %\d+, \$m0, ", r"\1COPY ", 1),
    "dropped carry": (["add_i64"], "S_ADDC_U32", "S_ADD_U32", 2),
    "or for xor": (["xor_i32"], "S_XOR_B32", "S_OR_B32", 2),
    "no crossing of halves": (["add_i32", 1, "gfx1100"], r"V_CMP_LT_U32_e64 31,", "V_CMP_LT_U32_e64 63,", 2),
    "log-step combines wrongly": (["umax_i32", 0], "V_MAX_U32", "V_MIN_U32", 2),
    "inactive lanes take part": (["add_i32", 2], r"(V_SET_INACTIVE_B32 0, [^,]+, 0,) [^,]+", r"\1 1", 1),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught_and_shrunk(name):
    function, pattern, replacement, lanes = FAULTS[name]
    report = check(edit(mir_of(*function), pattern, replacement))
    assert not report
    assert report.sites[0].counterexample.wrong
    assert len(report.sites[0].counterexample.lanes) == lanes, str(report)


def test_the_inactive_leader_of_the_patch():
    report = check(edit(mir_of(target="gfx1100", wave=32), r"V_AND_B32_e64 %\d+,", "V_AND_B32_e64 -1,"))
    assert str(report).splitlines()[1:4] == [
        "    EXEC = 0x2",
        "    lane  mask  value  expected  got",
        "       1   0x3      1         1    0  <- wrong",
    ]


def test_a_fault_in_a_known_shape():
    text = mir_of("add_i32", 0, mask="0xFul << (LANE & ~3)")
    assert "given clusters of 4: passed" in str(check(text, cases=100))
    assert not check(edit(text, "groups=3", "groups=7"))


def test_reassociation_is_a_fault_only_in_strategy_1():
    text = mir_of("fadd_f32", 0, mask="~0ul")
    assert check(text, cases=500)
    found = check(edit(text, "strategy=0", "strategy=1"), cases=500).sites[0].counterexample
    assert len(found.lanes) >= 3


def test_calls_that_share_an_expansion_have_values_of_their_own():
    source = "int f(int v, int w, u64 m) { return REDUCE(add_i32, v, m, 0) * REDUCE(add_i32, w, m, 0); }"
    text = wavecc.compile(PRELUDE + source, "gfx942").emit("mir")
    assert check(text, cases=100)
    first = re.search(r'INLINEASM &"; wavecc.end 0", \d+, \d+, (?:killed )?(%\d+)', text)[1]
    crossed = edit(text, r'(wavecc.end 1", \d+, \d+, )[^,\n]+', rf"\g<1>{first}")
    assert [site.status for site in check(crossed, cases=100).sites] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("S_BITSET0", "S_BITSET1", "step limit of 3,000"),
        (r"V_MOV_B32_e32 0, implicit \$exec,?", "IMPLICIT_DEF", "undefined"),
        ("S_MAX_U32", "S_MAXIMAL_U32", "does not model the opcode S_MAXIMAL_U32"),
    ],
)
def test_a_simulator_error_is_a_failure(pattern, replacement, message):
    report = check(edit(mir_of(), pattern, replacement), max_steps=3000)
    assert report.sites[0].status == "failed"
    assert message in str(report)
    assert report.sites[0].counterexample.lanes == [0]


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r".*wavecc\.end.*\n", "", r":\d+: error: call site 0 has no 'wavecc.end' mark"),
        (
            r".*wavecc\.begin.*def (%\d+:\w+).*def (%\d+:\w+).*",
            r"    \1 = COPY $vgpr0\n    \2 = IMPLICIT_DEF",
            "no 'wavecc.begin'",
        ),
        (r'&"; wavecc\.\w+', '&"; note', "marks are missing: 'f' has 1 call site"),
        (r"wavecc\.end 0", "wavecc.end 1", "call site 0 has no 'wavecc.end'"),
        (r".*wavecc\.end.*\n", r"\g<0>\g<0>", "has this mark twice"),
        (r"wavecc\.begin", "wavecc.begn", r":\d+: error: malformed mark"),
        (r"umax\.i32", "umaximum.i32", "malformed mark"),
        ("strategy=1", "strategy=7", "malformed mark"),
        ("groups=any", "groups=64", "does not fit a wave"),
        (r"umax\.i32", "umax.i64", "must be a virtual vector register of 64 bits"),
    ],
)
def test_damaged_marks_are_an_error(pattern, replacement, message):
    with pytest.raises(wavecc.CompileError, match=message):
        check(edit(mir_of(), pattern, replacement, count=0))


def by_hand(lowering, before=""):
    """`or_i32` on wave32, with this in place of the loop. It reads VALUE and MASK, and writes RESULT."""
    text = mir_of("or_i32", 0, "gfx1100", 32, "pseudo-mir", mask_bits=32)
    marks = """
    BEFORE
    INLINEASM &"; wavecc.begin 0 or.i32 strategy=0 groups=any values=any", 33, 10, def %100:vgpr_32, 10, \
def %101:vgpr_32, 2147483657, \\2(tied-def 3), 2147549193, \\3(tied-def 5)
    LOWERING
    INLINEASM &"; wavecc.end 0", 33, 9, RESULT"""
    body = marks.replace("BEFORE", before).replace("LOWERING", lowering)
    for name, register in {"ORIGINAL": r"\2", "VALUE": "%100", "MASK": "%101", "RESULT": r"\1"}.items():
        body = body.replace(name, register)
    return edit(text, r"\n *(%\d+):vgpr_32 = WAVE_REDUCE\w+ (%\d+), (%\d+),.*", body)


# Broadcasts each active lane's value, which the lanes whose masks name it take in.
BROADCASTS = """S_BRANCH %bb.10

  bb.10:
    %110:sreg_32 = PHI %102, %bb.0, %118, %bb.10
    %111:vgpr_32 = PHI %103, %bb.0, %117, %bb.10
    %112:sreg_32 = S_FF1_I32_B32 %110
    %113:sreg_32_xm0 = V_READLANE_B32 VALUE, %112
    %115:vgpr_32 = V_BFE_I32_e64 MASK, %112, 1, implicit $exec
    %117:vgpr_32 = V_AND_OR_B32_e64 %113, %115, %111, implicit $exec
    %118:sreg_32 = S_BITSET0_B32 %112, %110
    S_CMP_LG_U32 %118, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.10, implicit $scc

  bb.11:
    RESULT:vgpr_32 = COPY %117"""
EXEC = "%102:sreg_32 = S_MOV_B32 $exec_lo\n    "
ZERO = "%103:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\n    "


@pytest.mark.parametrize(
    ("inside", "before"),
    [
        (EXEC + ZERO, ""),
        ("", EXEC + ZERO),
        (EXEC + ZERO + "%130:vgpr_32 = V_NOT_B32_e32 ORIGINAL, implicit $exec\n    ", ""),  # other code, scheduled here
        (EXEC + "%103:vgpr_32 = COPY $m0\n    ", "$m0 = S_MOV_B32 0"),
    ],
)
def test_a_lowering_written_by_hand(inside, before):
    report = check(by_hand(inside + BROADCASTS, before), cases=300)
    assert report, str(report)
    assert not check(by_hand(inside + BROADCASTS.replace("%112, 1,", "%112, 2,"), before), cases=300)


@pytest.mark.parametrize(
    ("lowering", "before", "message"),
    [
        (EXEC + ZERO + BROADCASTS.replace("VALUE", "ORIGINAL"), "", r"depends on \$vgpr0.* only the value %100"),
        ("RESULT:vgpr_32 = COPY $vgpr0", "", r"depends on \$vgpr0"),
        (ZERO + BROADCASTS, EXEC + "$exec_lo = S_AND_B32 $exec_lo, 15, implicit-def $scc", "EXEC from before a change"),
        (EXEC + BROADCASTS, ZERO + "%103:vgpr_32 = COPY ORIGINAL", "written in several places"),
        (EXEC + ZERO + BROADCASTS.replace("\n\n  bb.11", "\n    SI_RETURN\n\n  bb.11"), "", "leaves the function"),
    ],
)
def test_a_site_that_cannot_be_cut_out_is_not_a_pass(lowering, before, message):
    report = check(by_hand(lowering, before))
    assert not report
    assert report.sites[0].status == "not checked"
    assert re.search(message, str(report)), str(report)


def test_final_mir_is_refused():
    need("llc-22")

    program = wavecc.compile(PRELUDE + c_function("f", "add_i32", 0))
    with pytest.raises(wavecc.CompileError, match="past register allocation"):
        check(allocated_mir(program))


@pytest.mark.parametrize("options", [{"cases": 0}, {"cases": 1.5}, {"seed": -1}, {"seed": "x"}, {"max_steps": 0}])
def test_bad_options(options):
    with pytest.raises(wavecc.SimulationError, match="must be"):
        wavecc.compile("int f(void) { return 0; }").check(**options)
