"""IR and MIR written as LLVM's own tests are: with no declaration, no type suffix or no IR module."""

import numpy as np
import pytest

import wavecc
from support.tools import need

MASKED = "@llvm.amdgcn.wave.reduce.wrt.divergent.mask"
VALUES, MASKS = [7, 2, 3, 9], [0b0011, 0b0011, 0b1100, 0b1100]


def ir_calling(callee, mask="i32", after=""):
    return f"""; It isn't {MASKED}.nothing(i32 %v).
define i32 @f(i32 %v, {mask} %m) {{
  %r = tail call i32 {callee}(i32 noundef range(i32 0, 10) %v, ; the value (or one of them)
                              {mask} %m, i32 0)
  ret i32 %r
}}
{after}"""


@pytest.mark.parametrize(
    ("callee", "mask", "after", "result"),
    [
        (f"{MASKED}.umin.i32", "i32", "", [2, 2, 3, 3]),
        (f"{MASKED}.umin", "i32", "", [2, 2, 3, 3]),
        (f"{MASKED}.umin", "i32", f"declare i32 {MASKED}.umin(i32, i32, i32 immarg)", [2, 2, 3, 3]),
        (f"{MASKED}.add.i32.i32", "i32", "", [9, 9, 12, 12]),
        (f"{MASKED}.add.i32", "i64", "", [9, 9, 12, 12]),
        (f"{MASKED}.add".replace("reduce", "exclusive.scan"), "i64", "", [0, 7, 0, 3]),
    ],
)
def test_an_intrinsic_needs_no_declaration_and_no_suffix(callee, mask, after, result):
    text = ir_calling(callee, mask, after).replace(" ; the value (or one of them)", "" if after else " ; the value")
    assert wavecc.compile(text, language="ll").call("f", VALUES, MASKS).tolist() == result


def test_a_match_needs_none_either():
    text = "define i64 @f(i64 %k) {\n %r = call i64 @llvm.amdgcn.wave.match.any(i64 %k)\n ret i64 %r\n}"
    assert wavecc.compile(text, language="ll").call("f", [5, 6, 5]).tolist() == [5, 2, 5]


@pytest.mark.parametrize(
    ("suffix", "message"), [("umim", "there is no masked reduction 'umim'"), ("umin.i64", "must have the type 'i64")]
)
def test_a_wrong_name_is_reported_at_its_call(suffix, message):
    with pytest.raises(wavecc.CompileError, match=f"^<source>:3: error: .*{message}"):
        wavecc.compile(ir_calling(f"{MASKED}.{suffix}"), language="ll")


def mir_of(lines, liveins="$vgpr0, $vgpr1", head="", result="$vgpr0"):
    body = "\n    ".join(lines.split("; "))
    return f"""# RUN: llc %s
{head}
---
name: f
tracksRegLiveness: true
body: |
  bb.0.entry:
    liveins: {liveins}
    ; CHECK-LABEL: name: f
    {body}
    {result} = COPY %9
    SI_RETURN implicit {result}
...
"""


PSEUDO = "%9:vgpr_32 = WAVE_REDUCE_WRT_DIVERGENT_MASK_{}_PSEUDO_{}32 {}, 1, implicit $exec"
UMIN = "%0:vgpr_32 = COPY $vgpr0; " + PSEUDO.format("UMIN", "U", "killed %0, $vgpr1")
PLACEHOLDER = "--- |\n  define void @f() {\n  entry:\n    ret void\n  }\n..."


@pytest.mark.parametrize(("target", "stage"), [("gfx1100", "mir"), ("gfx942", "final")])
@pytest.mark.parametrize(
    ("text", "arguments", "result"),
    [
        (mir_of(UMIN), [VALUES, MASKS], [2, 2, 3, 3]),
        (mir_of(UMIN, head=PLACEHOLDER), [VALUES, MASKS], [2, 2, 3, 3]),
        (mir_of(PSEUDO.format("ADD", "I", "5, $vgpr0"), "$vgpr0"), [[1, 6, 6]], [5, 10, 10]),
        (mir_of(PSEUDO.format("ADD", "I", "$sgpr0, -1"), "$sgpr0, $vgpr0"), [4, [0, 0, 0]], [12] * 3),
        (mir_of("%9:sgpr_32 = WAVE_REDUCE_MAX_PSEUDO_I32 $vgpr0, 1, implicit $exec", "$vgpr0"), [[-1, 4]], [4, 4]),
        (
            mir_of("%9:sreg_64 = WAVE_REDUCE_ADD_PSEUDO_U64 $vgpr0_vgpr1, 0", "$vgpr0_vgpr1", result="$vgpr0_vgpr1"),
            [[2**32 - 1, 2]],
            [2**32 + 1] * 2,
        ),
    ],
    ids=["no module", "placeholder", "constant value", "scalar value", "unmasked", "unmasked pair"],
)
def test_mir_takes_its_target_from_the_flag_and_its_signature_from_its_registers(
    text, arguments, result, target, stage
):
    need("llc-22")
    program = wavecc.compile(text, target, language="mir")
    assert program.call("f", *arguments, stage=stage).tolist() == result
    assert wavecc.compile(program.emit("mir"), language="mir").call("f", *arguments).tolist() == result


def test_a_kernel_with_no_module_compiles_and_is_checked():
    need("llc-22")
    load = "%1:sgpr_64 = S_LOAD_DWORDX2_IMM $sgpr0_sgpr1, 0, 0"
    store = "GLOBAL_STORE_DWORD_SADDR %0, %9, %1, 0, 0, implicit $exec"
    text = mir_of(f"{load}; {UMIN}; {store}", "$sgpr0_sgpr1, $vgpr0, $vgpr1")
    text = text.replace("SI_RETURN implicit $vgpr0", "S_ENDPGM 0").replace("killed ", "")
    program = wavecc.compile(
        text.replace("body:", "machineFunctionInfo:\n  isEntryFunction: true\nbody:"), "gfx1100", language="mir"
    )
    assert [site.status for site in program.check(cases=50).sites] == ["passed"]
    assert "s_min_u32" in program.emit("asm")
    with pytest.raises(wavecc.SimulationError, match="takes 0 arguments"):
        program.run("f", np.zeros(1))


def test_mir_with_no_module_needs_a_target():
    with pytest.raises(wavecc.CompileError, match=r"^<source>:3: error: .*name one with --target"):
        wavecc.compile(mir_of(UMIN), language="mir")
