"""What is proved, what fails, and what is unknown."""

import pytest

import wavecc
from support.proofs import FEW_LANES, doubt_of, expansions, lowering, sites_of
from support.reductions import PRELUDE, c_function, cluster_mask
from support.tools import need
from wavecc.checker.prover import sites

# Visits each active lane, and takes its value in where the mask has its bit: by `and`, not by a select.
LOOP = """
    %4:sreg_32 = S_MOV_B32 $exec_lo
    %5:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
    {before}
  bb.1:
    %7:sreg_32 = PHI %4, %bb.0, %14, %bb.1
    %8:vgpr_32 = PHI %5, %bb.0, %13, %bb.1
    %9:sreg_32 = S_FF1_I32_B32 %7
    %10:sreg_32_xm0 = V_READLANE_B32 %6, %9
    %11:vgpr_32 = V_BFE_I32_e64 %3, %9, 1, implicit $exec
    %12:vgpr_32 = V_AND_B32_e64 %11, %10, implicit $exec
    %13:vgpr_32 = V_MAX_U32_e64 %12, %8, implicit $exec
    %14:sreg_32 = S_BITSET0_B32 %9, %7
    S_CMP_LG_U32 %14, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.2:
    %99:vgpr_32 = COPY %13
"""


def loop_with(before="%6:vgpr_32 = COPY %2"):
    return lowering(LOOP.format(before=before))


def zero_where(comparison, number):
    return loop_with(f"""
        %20:sreg_32 = S_MOV_B32 {number}
        %21:vgpr_32 = V_AND_B32_e64 %4, %3, implicit $exec
        %22:sreg_32_xm0_xexec = V_CMP_EQ_U32_e64 {comparison}, %20, implicit $exec
        %6:vgpr_32 = V_CNDMASK_B32_e64 0, %2, 0, 0, %22, implicit $exec
    """)


def prove(text, **options):
    need("llc-22")
    return wavecc.compile(text, language="mir").prove(**options)


def test_a_lowering_that_selects_with_and_is_proved():
    report = prove(loop_with())
    assert report
    assert str(report).splitlines() == [
        "<source>:16: umax_i32 in 'f', strategy 0: proved",
        "1 call site on gfx1100 wave32: 1 proved",
    ]


def test_a_fault_for_one_value_is_found():
    program = wavecc.compile(zero_where("%2", 0x1BADCAFE), language="mir")
    assert program.check()
    (site,) = (report := program.prove()).sites
    assert (bool(report), site.status) == (False, "failed")
    assert (site.counterexample.exec, site.counterexample.values[0], site.counterexample.got[0]) == (1, 0x1BADCAFE, 0)


def test_a_fault_for_one_irregular_group_is_found():
    program = wavecc.compile(zero_where("%21", 0x4D21_90B6), language="mir")
    assert program.check()
    found = program.prove().sites[0].counterexample
    assert (found.exec, found.masks[1]) == (0x4D21_90B6, 0x4D21_90B6)


def test_a_proof_serves_only_the_sites_with_the_same_code(monkeypatch):
    """The last site differs from the others in one operand, and is wrong for one value."""
    right = zero_where("%2", 0)
    texts = [right, right.replace("%21", "%31").replace("bb.2", "bb.7"), zero_where("%2", 0x1BADCAFE)]
    asked, conclude = [], sites._Prover._conclude
    monkeypatch.setattr(sites._Prover, "_conclude", lambda *given: asked.append(given) or conclude(*given))
    found = [site for text in texts for site in sites_of(wavecc.compile(text, language="mir"))]
    assert [site.status for site in sites.prove_sites(found, "gfx1100", None).sites] == ["proved", "proved", "failed"]
    assert len(asked) == 2


def test_an_opcode_that_is_not_modelled_is_unknown_at_its_line():
    text = loop_with("%6:vgpr_32 = V_PK_ADD_U16 8, %2, 8, 0, 0, 0, 0, 0, 0, implicit $exec")
    report = prove(text)
    line = text[: text.index("V_PK")].count("\n") + 1
    assert (bool(report), report.sites[0].status) == (False, "unknown")
    assert str(report).splitlines()[1] == f"    <source>:{line}: note: the prover does not model V_PK_ADD_U16"


def test_the_sample_is_proved_in_full():
    calls = [("add_i32", 0), ("exclusive_xor_i32", 0), ("fadd_f32", 0, "v", cluster_mask(6))]
    source = PRELUDE + "".join(c_function(f"f{number}", *call) for number, call in enumerate(calls))
    report = wavecc.compile(source, "gfx1100").prove()
    assert report and len(report.sites) == 3, report


@pytest.mark.parametrize(
    ("target", "wave", "calls"),
    [
        ("gfx1100", 32, (("smin_i64", 2), ("exclusive_add_i64", 0), ("fsub_f64", 2), ("exclusive_fmaximum_f64", 1))),
        ("gfx942", 64, (("mul_i64", 0), ("inclusive_umin_i32", 2), ("fmul_f64", 1))),
        ("gfx1100", 64, (("and_i32", 0),)),
    ],
)
def test_other_expansions_are_proved_for_few_lanes(target, wave, calls):
    assert [doubt_of(site, FEW_LANES[wave]) for site in expansions(target, wave, calls)] == [None] * len(calls)


def test_floats_must_be_in_lane_order_only_for_strategy_1():
    (site,) = expansions("gfx1100", 32, (("fadd_f32", 1),))
    cut = site.cutter.cut(site.marks)
    assert doubt_of(site, 0b111, cut) is None
    (tree,) = expansions("gfx1100", 32, (("fadd_f32", 0, "v", "~0ul"),))
    begin = tree.marks.begin._replace(site=tree.marks.begin.site._replace(strategy=1))
    assert doubt_of(tree, 0b1111) is None
    assert doubt_of(tree._replace(marks=tree.marks._replace(begin=begin)), 0b1111)


def test_what_has_no_proof_says_why():
    source = "unsigned long f(int key) { return __builtin_amdgcn_wave_match_any_i32(key); }"
    assert "does not model matches" in str(wavecc.compile(source).prove())
    narrow = wavecc.compile(c_function("f", "add_i32", 0, mask_bits=32), "gfx942")
    assert "32-bit mask on wave64" in str(narrow.prove())


def test_the_reduction_of_the_header_is_proved():
    need("clang-22")
    source = """
        #include <wavecc.hpp>
        extern "C" int f(int v, unsigned m) { return reduce(wavecc::mask_partition(m), v, wavecc::plus<int>()); }
    """
    report = wavecc.compile(source, "gfx1100", language="cpp").prove(as_="add_i32", function="f")
    assert report, report
