"""The finding `missing wait`, on sequences whose verdicts come from the ISA manuals and from LLVM's rules."""

import re

import numpy as np
import pytest

import wavecc
from support.snippets import findings
from support.stock_clang import TARGETS, clang

pytestmark = pytest.mark.findings

WORDS = {
    r"load (v\d)": r"global_load_dword \1, v[10:11], off",
    r"low (v\d)": r"global_load_short_d16 \1, v[10:11], off",
    r"high (v\d)": r"global_load_short_d16_hi \1, v[10:11], off",
    r"lds (v\d)": r"ds_read_b32 \1, v12",
    r"scalar (s\d+)": r"s_load_dword \1, s[20:21], 0",
    r"use (\w+)": r"v_mov_b32 v9, \1",
    r"store\b": "global_store_dword v[10:11], v5, off",
}
COUNTERS = {"vm": ("vmcnt", "loadcnt"), "ds": ("lgkmcnt", "dscnt"), "km": ("lgkmcnt", "kmcnt")}
GFX9, GFX12, RDNA = ["gfx942"], ["gfx1201"], TARGETS[1:]
ATOMIC = "global_atomic_add v1, v[10:11], v5, off RETURNING"

# A sequence, what is found, and on which targets if not on all.
CASES = [
    ("load v1; use v1", "v1 is read"),
    ("load v1; vm 0; use v1", None),
    ("load v1; ds 0; km 0; use v1", "v1 is read"),
    ("load v1; use v2", None),
    ("load v1; load v2; vm 1; use v1", None),
    ("load v1; load v2; vm 1; use v2", "v2 is read"),
    ("load v1; load v2; vm 2; use v1", "v1 is read"),
    ("global_load_dwordx4 v[2:5], v[10:11], off; use v5", "v5 is read"),
    ("load v1; v_mov_b32 v1, 0", "v1 is overwritten"),
    ("load v1; v_fmac_f32 v1, v2, v3", "v1 is read"),
    ("load v5; store", "v5 is read"),
    ("load v1; s_barrier_or_nop; use v1", "v1 is read"),
    ("load v1; store; vm 1; use v1", "v1 is read", RDNA),
    ("load v1; load v1; vm 0; use v1", "v1 is overwritten", GFX12),
    ("load v1; load v1; vm 1; use v1", "v1 is read"),
    ("load v1; lds v1", "v1 is overwritten"),
    (f"{ATOMIC}; use v1", "v1 is read"),
    (f"load v2; {ATOMIC}; vm 1; use v2", None),
    ("load v2; global_atomic_add v[10:11], v5, off; vm 1; use v2", "v2 is read", RDNA),
    # LDS
    ("lds v1; vm 0; use v1", "v1 is read"),
    ("lds v1; ds_write_b32 v12, v5; ds 1; use v1", None),
    ("lds v1; lds v1; ds 0; use v1", None),
    ("ds_bpermute_b32 v1, v2, v3; use v1", "v1 is read"),
    ("ds_swizzle_b32 v1, v2; use v1", "v1 is read"),
    ("ds_add_rtn_u32 v1, v12, v2; use v1", "v1 is read"),
    ("ds_permute_b32 v1, v2, v3; ds_swizzle_b32 v4, v2; ds 1; use v1", None),
    # Scalar loads return in any order.
    ("scalar s22; s_add_u32 s23, s22, 1", "s22 is read"),
    ("scalar s22; km 0; use s22", None),
    ("scalar s22; scalar s23; km 1; use s22", "s22 is read"),
    ("scalar s22; scalar s22", "s22 is overwritten"),
    ("scalar s22; lds v1; ds 1; use s22", "s22 is read"),
    ("lds v1; scalar s22; ds 1; use v1", "v1 is read"),
    ("lds v1; lds v2; scalar s22; ds 1; use v1", None),
    ("scalar s22; ds 0; use s22", "s22 is read", GFX12),
    ("s_load_dwordx2 vcc, s[20:21], 0; s_cbranch_vccz 1f; 1:", "vcc_lo is read"),
    ("s_load_dword vcc_hi, s[20:21], 0; v_cmp_eq_u32_e32 v1, v2", "vcc_hi is overwritten", GFX9),
    # A flat load needs the counter of the memory that it reads.
    ("flat_load_dword v1, v[10:11]; vm 0; use v1", None),
    ("flat_load_dword v1, v[10:11]; ds 0; use v1", "v1 is read"),
    ("flat_load_dword v1, v[14:15]; vm 0; use v1", "v1 is read"),
    ("flat_load_dword v1, v[14:15]; ds 0; use v1", None),
    # Halves
    ("low v1; high v1; vm 0; use v1", None),
    ("low v1; high v1; vm 1; use v1", "v1 is read"),
    ("high v1; global_store_short v[10:11], v1, off", None),
    ("high v1; global_store_short_d16_hi v[10:11], v1, off", "v1 is read"),
    ("low v1; ds_write_b8 v12, v1", "v1 is read"),
    ("low v1; ds_write_b16_d16_hi v12, v1", None),
    # A counter that is full stalls the wave.
    ("load v1;" + "load v2; vm 63;" * 62 + "use v1", "v1 is read"),
    ("lds v1;" + "lds v2;" * 14 + "use v1", "v1 is read"),
    ("lds v1;" + "lds v2;" * 15 + "use v1", "v1 is read", RDNA),
    # Loops, calls and indexed registers
    ("1: use v1; load v1; s_add_u32 s22, s22, 1; s_cmp_lt_u32 s22, 2; s_cbranch_scc1 1b", "v1 is read"),
    ("1: use v1; load v1; s_add_u32 s22, s22, 1; s_cmp_lt_u32 s22, 1; s_cbranch_scc1 1b", None),
    ("load v1; s_branch 1f; vm 0; 1: use v1", "v1 is read"),
    ("CALL; use v1; s_endpgm; 1: load v1; s_setpc_b64 s[24:25]", "v1 is read"),
    ("CALL; vm 0; use v1; s_endpgm; 1: load v1; s_setpc_b64 s[24:25]", None),
    ("load v1; CALL; use v1; s_endpgm; 1: vm 0; s_setpc_b64 s[24:25]", None),
    ("load v3; s_mov_b32 s22, 2; INDEXED", "an array element is read"),
    ("load v1; s_mov_b32 s22, 2; INDEXED", None),
]
OWN_SPELLINGS = {
    # An invalidation of a cache has no counter, until gfx12.
    "gfx942": [("load v1; buffer_inv sc1; vm 1", "v1 is read"), ("load v1; buffer_wbl2 sc1; vm 1", "v1 is read")],
    "gfx1030": [
        ("load v1; buffer_gl0_inv; vm 1", "v1 is read"),
        ("load v1; s_waitcnt_vmcnt null, 0", None),
        ("load v1; s_waitcnt_vscnt null, 0", "v1 is read"),
    ],
    "gfx1100": [("lds v1; s_waitcnt_lgkmcnt null, 1", "v1 is read"), ("load v1; s_waitcnt 0", None)],
    "gfx1201": [
        ("load v1; lds v2; s_wait_loadcnt_dscnt 0x1", None),
        ("load v1; lds v2; s_wait_loadcnt_dscnt 0x100", "v1 is read"),
        ("lds v1; s_wait_storecnt_dscnt 0x100", None),
        ("load v1; s_wait_storecnt_dscnt 0", "v1 is read"),
        ("load v1; global_inv; vm 1", None),
        ("load v1; s_wait_idle", None),
    ],
}


def spelled(text, target):
    is_gfx12 = target in GFX12
    for short, long in WORDS.items():
        text = re.sub(rf"\b{short}", long, text)
    for short, (old, new) in COUNTERS.items():
        text = re.sub(rf"\b{short} (\d+)", rf"s_wait_{new} \1" if is_gfx12 else rf"s_waitcnt {old}(\1)", text)
    indexed = "s_set_gpr_idx_on s22, gpr_idx(SRC0); v_mov_b32 v9, v1; s_set_gpr_idx_off"
    for short, long in {
        "RETURNING": {"gfx942": "sc0", "gfx1201": "th:TH_ATOMIC_RETURN"}.get(target, "glc"),
        "s_barrier_or_nop": "s_nop 15" if is_gfx12 else "s_barrier",
        "CALL": "s_getpc_b64 s[22:23]; 2: s_add_u32 s22, s22, 1f-2b; s_swappc_b64 s[24:25], s[22:23]",
        "INDEXED": indexed if target in GFX9 else "s_mov_b32 m0, s22; v_movrels_b32 v9, v1",
    }.items():
        text = text.replace(short, long)
    return text


@pytest.mark.parametrize("target", TARGETS)
def test_sequences(target):
    cases = {text: found if target in [*where, TARGETS][0] else None for text, found, *where in CASES}
    cases |= {f"{text}; use v1": found for text, found in OWN_SPELLINGS.get(target, [])}
    texts = [spelled(text, target) for text in cases]
    for (short, expected), text in zip(cases.items(), texts, strict=True):
        found = "\n".join(findings(text, texts, target))
        assert f"missing wait: {expected} before" in found if expected else not found, short


def test_waves_that_meet_again_keep_their_own_loads():
    part = "s_cmp_eq_u32 s26, 2; s_cbranch_scc{} 1f; load v1; 1: s_branch 2f; 2: s_cmp_eq_u32 s26, 2;"
    texts = [spelled(part.format(n) + "s_cbranch_scc0 3f; use v1; 3:", "gfx1100") for n in (0, 1)]
    texts.append(spelled(part.format(0) + "use v1", "gfx1100"))
    (first,), second, (third,) = (findings(text, texts, "gfx1100", grid=4) for text in texts)
    assert not second
    assert re.search(r"workgroup \(?2", first)
    assert re.search(r"workgroup \(?2", third)


NEXT = """\
__attribute__((amdgpu_kernel)) void next(unsigned *out, const unsigned *in) {
  unsigned v;
  asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(in));
  out[0] = v + 1;
  out[1] = v * v;
}
"""


def test_the_finding_names_both_instructions_once(caplog):
    program, out = wavecc.compile(clang(NEXT, "gfx942", "-gline-tables-only")), np.zeros(2, np.uint32)
    (finding,) = program.run("next", out, np.uint32([20]), block=3).findings
    assert out.tolist() == [21, 400]
    assert re.search(
        r"k\.c:[45]:\d+: warning: missing wait: v\d is read before a wait such as 's_waitcnt vmcnt\(0\)' "
        r"has covered its load, in lanes 0.2 of wave 0.*at 0x\w+: v_.*"
        r"k\.c:3:\d+: note: the load is in 'next', at 0x\w+: global_load",
        finding,
        re.DOTALL,
    )
    assert finding in caplog.text
    assert not program.run("next", out, np.uint32([20]), sanitize="off").findings
    with pytest.raises(wavecc.SimulationError, match="error: missing wait"):
        program.run("next", out, np.uint32([20]), sanitize="error")


def test_a_function_must_not_return_a_pending_load():
    source = """define i32 @f(i32 %a) {{
        %v = call i32 asm sideeffect "ds_swizzle_b32 $0, $1 offset:31{}", "=v,v"(i32 %a)
        ret i32 %v
    }}"""
    waiting, hasty = (wavecc.compile(source.format(end), language="ll") for end in (r"\0As_waitcnt 0", ""))
    assert waiting.call("f", 7, stage="final", sanitize="error").tolist() == [7] * 32
    with pytest.raises(wavecc.SimulationError, match="missing wait: v0 is returned"):
        hasty.call("f", 7, stage="final", sanitize="error")
