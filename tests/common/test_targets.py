"""The table of targets says what LLVM's tools say, and a row is all that a processor needs."""

import re
import subprocess

import pytest

import wavecc
from support.reductions import PRELUDE, STAGES, STRATEGIES, assert_right, c_function, subject_of
from support.tools import need
from wavecc.common.targets import PROCESSORS, TRIPLE, Feature, find_target

AMDGPU = [name for name, row in PROCESSORS.items() if row.generation]
GENERIC = [name for name in AMDGPU if name.endswith("-generic")]

# An instruction that assembles only with the feature.
INSTRUCTIONS = {
    Feature.DPP: "v_mov_b32 v0, v1 row_ror:1",
    Feature.DPP_BROADCASTS: "v_mov_b32 v0, v1 row_bcast:15",
    Feature.DPP_WAVEFRONT_SHIFTS: "v_mov_b32 v0, v1 wave_shl:1",
    Feature.DPP_ROW_XMASK: "v_mov_b32 v0, v1 row_xmask:1",
    Feature.PERMLANEX16: "v_permlanex16_b32 v0, v1, s0, s0",
    Feature.PERMLANE64: "v_permlane64_b32 v0, v1",
    Feature.VOP3_LITERAL: "v_cndmask_b32_e64 v0, 0x12345678, v1, vcc_lo",
    Feature.BITOP3: "v_bitop3_b32 v0, v1, v2, v3 bitop3:1",
    Feature.SALU_FLOAT: "s_add_f32 s0, s1, s2",
    Feature.VOP2_F64: "v_add_f64_e32 v[0:1], v[2:3], v[4:5]",
    Feature.TRUE16: "v_mov_b16 v0.l, v1.h",
}
OTHERS = {
    "row_share": "v_mov_b32 v0, v1 row_share:1",
    "row_newbcast": "v_mov_b32 v0, v1 row_newbcast:1",
    "odd pair": "v_add_f64 v[1:2], v[2:3], v[4:5]",
}
KERNEL = """
@lds = addrspace(3) global [200000 x i8] poison
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %stack = alloca [4000000 x i8], addrspace(5)
  store volatile i8 0, ptr addrspace(5) %stack
  store volatile i8 0, ptr addrspace(3) @lds
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  store atomic i32 %group, ptr addrspace(1) %p syncscope("workgroup") monotonic, align 4
  ret void
}
"""


def run(tool, *flags, text):
    return subprocess.run([need(tool), *flags], input=text, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", AMDGPU)
def test_instructions_are_the_assemblers(name):
    target, lines = find_target(name), INSTRUCTIONS | OTHERS
    flags = [f"-triple={TRIPLE}", f"-mcpu={name}", *["-mattr=+real-true16"] * (target.generation > 10)]
    refused = re.findall(r"<stdin>:(\d+):\d+: error", run("llvm-mc-22", *flags, text="\n".join(lines.values())).stderr)
    taken = {key for number, key in enumerate(lines, 1) if str(number) not in refused}
    assert set(filter(target.has, INSTRUCTIONS)) == taken - set(OTHERS)
    assert target.has(Feature.DPP_ROW_SHARE) == bool(taken & {"row_share", "row_newbcast"})
    assert target.has(Feature.VGPR_ALIGN2) == ("odd pair" not in taken)


@pytest.mark.parametrize("name", AMDGPU)
def test_limits_and_inputs_are_llcs(name):
    target, row = find_target(name), PROCESSORS[name]
    done = run("llc-22", f"-mtriple={TRIPLE}", f"-mcpu={name}", text=KERNEL)
    assert f"exceeds limit ({row.lds_bytes})" in done.stderr
    assert f"exceeds limit ({row.scratch_bytes // target.wave})" in done.stderr
    assert f".wavefront_size: {target.wave}" in done.stdout
    assert target.has(Feature.ARCHITECTED_SGPRS) == ("ttmp9" in done.stdout)
    assert target.has(Feature.SCOPE_BITS) == bool(re.search(r"global_store.* (sc0|scope:)", done.stdout))
    assert target.has(Feature.IEEE_MODE) == (".amdhsa_ieee_mode" in done.stdout)


@pytest.mark.parametrize("name", AMDGPU)
def test_the_vgprs_give_llcs_occupancy(name):
    target = find_target(name)
    kernel = 'define amdgpu_kernel void @k() { call void asm sideeffect "", "~{v127}"()\n ret void }'
    assembly = run("llc-22", f"-mtriple={TRIPLE}", f"-mcpu={name}", text=kernel).stdout
    waves = target.processor.vgpr_bytes // (128 * 4 * target.wave)
    assert waves <= int(re.search(r"; Occupancy: (\d+)", assembly)[1]) <= waves * (1.5 if target.wave == 32 else 1)


@pytest.mark.parametrize("name", GENERIC)
def test_clangs_features_and_ir(name):
    flags = [f"--target={TRIPLE}", f"-mcpu={name}", "-nogpulib", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    text = run("clang-22", *flags, text="void f(void) {}").stdout
    target = find_target(name)
    assert target.has(Feature.GFX10_INSTS) == ("+gfx10-insts" in text)
    assert target.has(Feature.GFX11_INSTS) == ("+gfx11-insts" in text)
    program = wavecc.compile(text, language="ll")
    assert (program.target, program.wave) == (name, target.wave)


@pytest.mark.parametrize(
    ("name", "wave"), [(name, wave) for name in ("gfx1010", *GENERIC) for wave in PROCESSORS[name].wave_sizes]
)
def test_every_strategy(name, wave):
    need("ld.lld-22")
    source = PRELUDE + "".join(c_function(f"f{strategy}", "fadd_f64", strategy) for strategy in STRATEGIES)
    program = wavecc.compile(source, name, wave=wave)
    for strategy in STRATEGIES:
        for stage in STAGES:
            subject = subject_of(program, "fadd_f64", strategy)
            assert_right(program, f"f{strategy}", subject, stage, count=40, most_groups=4)
    assert program.emit("hsaco").startswith(b"\x7fELF")
    again = wavecc.compile(program.emit("mir"), language="mir")
    assert (again.target, again.wave) == (name, wave)
