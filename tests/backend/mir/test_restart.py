"""A code object describes its kernels as LLVM would have, had it never stopped at MIR."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support import ROOT
from support.tools import need
from wavecc.common.targets import PROCESSORS

KERNELS = Path(__file__).with_name("kernel_inputs.ll").read_text()
HISTOGRAM = ROOT / "examples" / "histogram.c"
MATRIX_KERNEL = """
define amdgpu_kernel void @accumulates(ptr addrspace(1) %out, float %a) {
  %old = load <4 x float>, ptr addrspace(1) %out
  %new = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %old, i32 0, i32 0, i32 0)
  store <4 x float> %new, ptr addrspace(1) %out
  call void asm sideeffect "", "a"(i32 1)
  ret void
}
"""
MARK = "__attribute__((amdgpu_kernel)) void mark(int *out) { out[__builtin_amdgcn_workgroup_id_x()] = 1; }"
EVERY_TARGET = [(name, wave) for name, row in PROCESSORS.items() if row.generation for wave in row.wave_sizes]
# These follow from the code, and a reduction's loop differs between IR and MIR.
_SIZES = re.compile(r"next_free_|reserve_vcc|accum_offset|inst_pref_size|\.[sv]gpr_count")


def tool(name, *arguments, input=None):
    done = subprocess.run([need(name), *map(str, arguments)], input=input and input.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def description(assembly):
    """The lines of the descriptors and of the metadata."""
    parts = re.findall(r"(?s)\.amdhsa_kernel .*?\.end_amdhsa_kernel|\.amdgpu_metadata.*", assembly)
    assert parts
    return [line.strip() for part in parts for line in part.splitlines() if not _SIZES.search(line)]


def through_llc(program, *options):
    return tool("llc-22", f"-mcpu={program.target}", *options, input=program.emit("stock-ll"))


def compile_kernels(target, wave, level=2):
    need("llc-22")
    source = KERNELS + (MATRIX_KERNEL if target in ("gfx908", "gfx90a", "gfx942", "gfx950") else "")
    return wavecc.compile(source, target, wave, language="ll", optimization=level)


@pytest.mark.parametrize(("target", "wave"), EVERY_TARGET)
def test_every_kind_of_input_on_every_target(target, wave):
    program = compile_kernels(target, wave)
    assert description(program.emit("asm")) == description(through_llc(program))


@pytest.mark.parametrize(
    ("target", "wave"), [("gfx90a", 64), ("gfx942", 64), ("gfx1030", 64), ("gfx1100", 32), ("gfx1201", 32)]
)
def test_a_second_restart_loses_nothing(target, wave, monkeypatch):
    monkeypatch.setattr("wavecc.backend.amdgpu.assembly._carries_built_tuple", lambda function: True)
    test_every_kind_of_input_on_every_target(target, wave)


@pytest.mark.parametrize(("target", "wave"), [("gfx90a", 64), ("gfx1102", 32)])
def test_unoptimised_kernels_which_take_every_input(target, wave):
    program = compile_kernels(target, wave, level=0)
    assert description(program.emit("asm")) == description(through_llc(program, "-O1"))


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32)])
def test_saved_mir_is_complete_for_llc_and_for_wavecc(target, wave):
    need("llc-22")
    unmarked = KERNELS.partition("define amdgpu_kernel void @reduces")[0]  # a marked kernel asks for every input
    program = wavecc.compile(unmarked + KERNELS.splitlines()[-1], target, wave, language="ll")
    mir, expected = program.emit("mir"), description(through_llc(program))
    finished = tool("llc-22", "-x", "mir", f"-mcpu={target}", "-start-after=finalize-isel", input=mir)
    assert description(finished) == expected
    assert wavecc.compile(mir, language="mir").emit("mir") == mir

    stop = ["-stop-after=finalize-isel"]  # LLVM's own MIR lacks the same facts as that of earlier releases
    assert description(wavecc.compile(through_llc(program, *stop), language="mir").emit("asm")) == expected


@pytest.mark.parametrize("stage", ["mir", "final"])
@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx1100"])
def test_preloaded_arguments_arrive(target, stage):
    need("llc-22")
    source = """define amdgpu_kernel void @k(i16 inreg %a, ptr addrspace(1) inreg %out, i16 %b) {
      %difference = sub i16 %a, %b
      store i16 %difference, ptr addrspace(1) %out
      ret void
    }"""
    out = np.zeros(1, np.int16)
    wavecc.compile(source, target, language="ll").run("k", 50, out, 8, stage=stage)
    assert out[0] == 42


def descriptor_bytes(path):
    """Of the only kernel, without the entry's offset, the register counts and the prefetch size."""
    tool("llvm-objcopy-22", "-O", "binary", "--only-section=.rodata", path, path.with_suffix(".kd"))
    words = np.fromfile(path.with_suffix(".kd"), "<u4")
    assert len(words) == 16
    words[4:6] = 0
    words[11:13] &= ~np.array([0x3F0, 0x3FF], "u4")
    return words.tolist()


def test_the_histogram_has_the_descriptor_that_clang_gives_it(tmp_path):
    need("ld.lld-22")
    program, ours, theirs = wavecc.compile(HISTOGRAM), tmp_path / "ours.hsaco", tmp_path / "theirs.o"
    ours.write_bytes(program.emit("hsaco"))
    flags = ["-x", "ir", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-O2", "-c"]
    tool("clang-22", *flags, "-", "-o", theirs, input=program.emit("stock-ll"))
    assert descriptor_bytes(ours) == descriptor_bytes(theirs)

    keys, weights = np.random.default_rng(0).integers(0, 16, (2, 5000), np.uint32)
    bins = np.zeros(16, np.uint32)
    program.run("histogram", bins, keys, weights, 5000, grid=40, block=128, stage="final")
    assert bins.tolist() == np.bincount(keys, weights).tolist()


def test_the_workgroup_id_arrives_where_the_code_reads_it():
    need("llc-22")
    flags = ["-x", "c", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-O2", "-S"]
    for assembly in (wavecc.compile(MARK).emit("asm"), tool("clang-22", *flags, "-", "-o", "-", input=MARK)):
        assert ".amdhsa_user_sgpr_count 15\n" in assembly
        assert ", s15\n" in assembly
