"""`check --as`, which judges an unmarked function, and `check --stage final`."""

from pathlib import Path

import pytest

import wavecc
from support import ROOT
from support.reductions import PRELUDE, c_function
from support.stock_clang import clang
from support.tools import need
from wavecc.cli import main

# Each is a right lowering of add_i32, and becomes a wrong one by a replacement.
C = """#include <gpuintrin.h>
int sum(int value, uint64_t mask) {
  int total = 0;
  for (uint64_t rest = __gpu_lane_mask(); rest; rest &= rest - 1) {
    int lane = __builtin_ctzll(rest), other = __builtin_amdgcn_readlane(value, lane);
    total += mask >> lane & 1 ? other : 0;
  }
  return total;
}
float unrelated(float x) { return x; }
"""
IR = """define i32 @sum(i32 %value, i32 %mask) {
entry:
  %all = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  br label %loop
loop:
  %rest = phi i32 [%all, %entry], [%left, %loop]
  %total = phi i32 [0, %entry], [%next, %loop]
  %lane = call i32 @llvm.cttz.i32(i32 %rest, i1 true)
  %other = call i32 @llvm.amdgcn.readlane(i32 %value, i32 %lane)
  %shifted = lshr i32 %mask, %lane
  %mine = trunc i32 %shifted to i1
  %term = select i1 %mine, i32 %other, i32 0
  %next = add i32 %total, %term
  %less = add i32 %rest, -1
  %left = and i32 %rest, %less
  %done = icmp eq i32 %left, 0
  br i1 %done, label %end, label %loop
end:
  ret i32 %next
}
"""
MIR = """---
name: sum
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1, $vgpr2
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    %2:sreg_32 = COPY $exec_lo
    %3:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
  bb.1:
    %4:sreg_32 = PHI %2, %bb.0, %10, %bb.1
    %5:vgpr_32 = PHI %3, %bb.0, %12, %bb.1
    %6:sreg_32 = S_FF1_I32_B32 %4
    %7:sreg_32_xm0 = V_READLANE_B32 %0, %6
    %8:vgpr_32 = V_BFE_I32_e64 %1, %6, 1, implicit $exec
    %9:vgpr_32 = V_AND_B32_e32 %7, %8, implicit $exec
    %12:vgpr_32 = V_ADD_U32_e32 %5, %9, implicit $exec
    %10:sreg_32 = S_BITSET0_B32 %6, %4
    S_CMP_LG_U32 %10, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.2:
    $vgpr0 = COPY %12
    SI_RETURN implicit $vgpr0
...
"""
MLIR = """func.func @sum(%value: i32, %mask: i32) -> i32 {
  %total = gpu.subgroup_reduce add %value : (i32) -> i32
  return %total : i32
}
"""
HEADER = """#include <wavecc.hpp>
int sum(int value, unsigned long long mask) {
  return wavecc::reduce(wavecc::mask_partition(mask), value, wavecc::plus<int>());
}
"""
LOWERINGS = {
    "c": (C, "mask >> lane", "(mask ^ mask >> 31) >> lane"),
    "ll": (IR, "[0, %entry]", "[%value, %entry]"),
    "mir": (MIR, "V_ADD_U32", "V_OR_B32"),
    "cpp": (HEADER, "plus", "bit_xor"),
}


def compiled(language, text):
    if language == "cpp":
        text, language = clang(text, "gfx1100", "-S", "-emit-llvm", f"-I{ROOT}/include", language="c++"), "ll"
    return wavecc.compile(text, "gfx1100", language=language)


@pytest.mark.parametrize("stage", ["mir", "final"])
@pytest.mark.parametrize("language", LOWERINGS)
def test_a_right_lowering_passes_and_a_wrong_one_fails(language, stage):
    need("llc-22")
    text, old, new = LOWERINGS[language]
    assert compiled(language, text).check(as_="add_i32", stage=stage, cases=300)
    (site,) = (
        compiled(language, text.replace(old, new)).check(as_="add_i32", function="sum", stage=stage, cases=300).sites
    )
    assert site.status == "failed" and site.counterexample.wrong and len(site.counterexample.lanes) <= 2


def test_mlir_that_ignores_its_mask_fails():
    pytest.importorskip("iree.compiler")
    assert [s.status for s in wavecc.compile(MLIR, language="mlir").check(as_="add_i32", cases=50).sites] == ["failed"]


@pytest.mark.parametrize(
    ("builtin", "wrong"),
    [
        ("inclusive_add_i32", "exclusive_add_i32"),
        ("fmax_f16", "fmin_f16"),
        ("umax_i64", "smax_i64"),
        ("max_i32", "smax_i32"),
    ],
)
def test_each_kind_and_width(builtin, wrong):
    program = wavecc.compile(PRELUDE + c_function("f", builtin.replace("max_i32", "umax_i32"), 0), "gfx942")
    assert program.check(as_=builtin, cases=200) and not program.check(as_=wrong, cases=200)


def test_a_match():
    program = wavecc.compile("unsigned long f(int key) { return __builtin_amdgcn_wave_match_run_i32(key); }")
    assert program.check(as_="match_run_i32", cases=200) and not program.check(as_="match_any_i32", cases=200)


def test_on_a_device(device):
    program = wavecc.compile(PRELUDE + c_function("f", "add_i32", 0), "vulkan")
    assert program.check(as_="add_i32", cases=100) and not program.check(as_="xor_i32", cases=100)


@pytest.mark.parametrize("language", ["c", "mir"])
def test_a_proof(language):
    pytest.importorskip("oxidd")
    text, old, new = LOWERINGS[language]
    assert compiled(language, text).prove(as_="add_i32")
    assert compiled(language, text.replace(old, new)).prove(as_="add_i32").sites[0].status == "failed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"as_": "add_i23"}, "there is no builtin 'add_i23'; did you mean 'add_i32'"),
        ({"as_": "add_i64"}, r"no function here is a plain function of the type i64 \(i64 value, i32 or i64 mask\)"),
        ({"as_": "add_i32", "function": "unrelated"}, "'unrelated' is not a plain function of the type i32"),
        ({"as_": "add_i32"}, "several functions fit add_i32; pick one with --function: sum, other"),
        ({"function": "sum"}, "--function picks the function for --as"),
        ({"stage": "last"}, "unknown stage 'last'"),
    ],
)
def test_a_wrong_choice(options, message):
    with pytest.raises(wavecc.SimulationError, match=message):
        wavecc.compile(C + "int other(int a, int b) { return a; }").check(**options)


@pytest.mark.parametrize(
    ("text", "language", "cause"),
    [
        (C, "c", "no function that is used calls a reduction"),
        ("void f(int v) { (void)__builtin_amdgcn_wave_match_any_i32(v); }", "c", "the optimiser removed the calls"),
        (MIR, "mir", "this MIR has no pseudo and no marks"),
    ],
    ids=["no call", "unused", "unmarked"],
)
def test_nothing_to_check(text, language, cause):
    report = str(wavecc.compile(text, "gfx1100", language=language).check())
    assert report.startswith(f"no call site to check: {cause}") and "--as add_i32" in report


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1030", 64), ("gfx1100", 32), ("gfx1201", 32)])
def test_each_site_in_a_code_object(target, wave):
    need("llc-22")
    calls = [("add_i32", 0), ("fmin_f64", 2), ("exclusive_fadd_f16", 1)]
    whole = c_function("whole", "umax_i32", 0, mask="~0ul")
    source = PRELUDE + whole + "".join(c_function(f"f{n}", *call) for n, call in enumerate(calls))
    report = wavecc.compile(source + (ROOT / "examples/histogram.c").read_text(), target, wave).check(
        stage="final", cases=100
    )
    assert [site.status for site in report.sites] == ["passed"] * 6, report


def test_only_the_code_object_runs_inline_assembly():
    need("llc-22")
    text = wavecc.compile(ROOT / "examples/max.c").emit("mir")
    edited = text.replace('    INLINEASM &"; wavecc.end', '    INLINEASM &"s_nop 0", 1\n    INLINEASM &"; wavecc.end')
    program = wavecc.compile(edited, language="mir")
    assert program.check(stage="final", cases=20) and not program.check(cases=20)


@pytest.mark.parametrize("flags", ["--as add_i32", "--as add_i32 --stage final", "--stage final"])
def test_a_saved_counterexample_fails_until_it_is_mended(flags, tmp_path, monkeypatch):
    need("llc-22")
    monkeypatch.chdir(tmp_path)
    marked = wavecc.compile(ROOT / "examples/max.c").emit("mir"), "S_MAX_U32", "S_MIN_U32"
    text, old, new = LOWERINGS["mir"] if "--as" in flags else marked
    Path("f.mir").write_text(text.replace(old, new))
    assert main(["check", "f.mir", "--target", "gfx1100", "--cases", "50", "--save", "t.mir", *flags.split()]) == 1
    assert ("stage=final" in Path("t.mir").read_text()) == ("final" in flags)
    assert main(["test", "t.mir"]) == 1
    Path("t.mir").write_text(Path("t.mir").read_text().replace(new, old))
    assert main(["test", "t.mir"]) == 0
