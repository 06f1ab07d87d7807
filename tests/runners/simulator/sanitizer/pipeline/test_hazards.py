"""The finding `hazard`. LLVM's hazard recogniser says how many wait states each processor needs."""

import re
import subprocess

import pytest

from support.snippets import findings
from support.tools import need
from wavecc.common.targets import PROCESSORS, Feature, find_target

pytestmark = pytest.mark.findings

# Each instruction as assembly and as MIR.
VGPR = "v_mov_b32 v1, 0", "$vgpr1 = V_MOV_B32_e32 0, implicit $exec"
SGPR = "v_readfirstlane_b32 s22, v5", "$sgpr22 = V_READFIRSTLANE_B32 $vgpr5, implicit $exec"
SALU = "s_mov_b32 s22, 0", "$sgpr22 = S_MOV_B32 0"
EXEC = "v_cmpx_eq_u32 v5, v5", "V_CMPX_EQ_U32_e32 $vgpr5, $vgpr5, implicit-def $exec, implicit-def $vcc, implicit $exec"
READERS = [
    ("v_mov_b32 v2, v1 row_shr:1", "$vgpr2 = V_MOV_B32_dpp $vgpr2, $vgpr1, 273, 15, 15, 0, implicit $exec"),
    ("v_readlane_b32 s23, v1, s22", "$sgpr23 = V_READLANE_B32 $vgpr1, $sgpr22"),
    ("v_readfirstlane_b32 s23, v1", "$sgpr23 = V_READFIRSTLANE_B32 $vgpr1, implicit $exec"),
    ("v_writelane_b32 v1, s22, 0", "$vgpr1 = V_WRITELANE_B32 $sgpr22, 0, $vgpr1"),
    ("v_writelane_b32 v1, 0, s22", "$vgpr1 = V_WRITELANE_B32 0, $sgpr22, $vgpr1"),
]
SWAPS = [
    (f"v_permlane{width}_swap_b32 v{a}, v{b}", f"{both} = V_PERMLANE{width}_SWAP_B32_e32 {both}, implicit $exec")
    for width, a, b in ((16, 1, 2), (32, 2, 1))
    for both in [f"$vgpr{a}, $vgpr{b}"]
]
PERMLANE = (
    "v_permlanex16_b32 v2, v1, s22, s22",
    "$vgpr2 = V_PERMLANEX16_B32_e64 0, $vgpr1, 0, $sgpr22, 0, $sgpr22, $vgpr2, 0, implicit $exec",
)
ONE_OF_EACH_ROW = list({row: name for name, row in reversed(PROCESSORS.items()) if row.generation}.values())


def inserted_by_llvm(pairs, target):
    text = "".join(
        f"---\nname: f{n}\nbody: |\n  bb.0:\n    {a[1]}\n    {b[1]}\n...\n" for n, (a, b) in enumerate(pairs)
    )
    command = [need("llc-22"), "-mtriple=amdgcn", f"-mcpu={target}", "-run-pass=post-RA-hazard-rec", "-x=mir"]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return [body.strip().splitlines()[1:-1] for body in re.findall(r"bb\.0:(.*?)\.\.\.", output, re.DOTALL)]


@pytest.mark.parametrize("target", ONE_OF_EACH_ROW)
def test_a_hazard_is_what_llvm_guards_against(target):
    readers = READERS + SWAPS * (target == "gfx950") + [PERMLANE] * find_target(target).has(Feature.PERMLANEX16)
    pairs, cases = [(write, read) for write in (VGPR, SGPR, SALU, EXEC) for read in readers], {}
    for ((write, _), (read, _)), inserted in zip(pairs, inserted_by_llvm(pairs, target), strict=True):
        if not inserted:
            cases[f"{write}; {read}"] = False
        elif nop := re.search(r"S_NOP (\d+)", inserted[0]):
            cases[f"{write}; s_nop {nop[1]}; {read}"] = False
            cases[f"{write}; {'v_nop;' * int(nop[1])} {read}"] = True
        elif "V_MOV_B32" in inserted[0]:
            cases[f"{write}; v_mov_b32 v1, v1; {read}"] = False
            cases[f"{write}; v_nop; s_nop 7; {read}"] = True
    for text, is_hazard in cases.items():
        assert ["hazard: " in finding for finding in findings(text, cases, target)] == [True] * is_hazard, text


DPP = "v_add_f32 v2, v1, v3 row_shr:1"
CASES = {
    f"v_mov_b32 v1, 0; s_nop 0; {DPP}": "DPP reads v1 with 1 of the 2 wait states",
    f"v_mov_b32 v1, 0; s_mov_b32 s22, 0; v_mov_b32 v4, 0; {DPP}": None,
    f"v_mov_b32 v2, 0; v_mov_b32 v3, 0; {DPP}": None,  # neither crosses lanes
    "v_mov_b32 v1, 0; v_add_co_u32 v2, vcc, v1, v3 row_shr:1": "DPP reads v1 with 0 of",
    "v_mov_b32 v3, 0; v_mov_b64 v[4:5], v[2:3] row_newbcast:1": "DPP reads v3 with 0 of",
    f"v_mov_b32 v1, 0; s_branch 1f; s_nop 7; 1: {DPP}": "DPP reads v1 with 1 of",
    f"1: {DPP}; s_add_u32 s22, s22, 1; s_cmp_lt_u32 s22, 2; v_mov_b32 v1, 0; s_cbranch_scc1 1b": "DPP reads v1",
    f"s_mov_b64 exec, 3; {DPP}": None,
    "v_cmp_eq_u32 vcc, 1, v1; v_readlane_b32 s22, v1, vcc_lo": "a lane is selected by vcc_lo with 0 of the 4",
}


@pytest.mark.parametrize("text", CASES)
def test_sequences(text):
    found = "\n".join(findings(text, CASES, "gfx942"))
    assert f"hazard: {CASES[text]}" in found if CASES[text] else not found


def test_the_finding_names_both_instructions():
    (finding,) = findings(next(iter(CASES)), CASES, "gfx942")
    both = (
        r"in lanes 0.3 of wave 0.*: v_add_f32_dpp v2, v1, v3.*note: the write is in 'k0', at 0x\w+: v_mov_b32_e32 v1, 0"
    )
    assert re.search(both, finding, re.DOTALL)
