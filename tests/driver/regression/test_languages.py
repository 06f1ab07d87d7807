"""One file runs on every back end, and in every language."""

from pathlib import Path

import pytest

from support.devices import need_device
from wavecc.cli import main

C = """\
// WAVECC-TEST: 1
// TARGETS: gfx942 vulkan opencl
// STAGES: mir
#include <gpuintrin.h>
int f(int v, unsigned long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 0); }
__gpu_kernel void k(int *data) { data[__gpu_lane_id()] = f(data[__gpu_lane_id()], 3 << (__gpu_lane_id() & ~1)); }

// EMIT(vulkan, opencl): spvasm
// CHECK: OpEntryPoint
// CALL(gfx*, vulkan): f([1, 2, 3, 4], [5, 10, 5, 10], exec=0b1101)
// EXPECT: [4, _, 4, 4]
// LAUNCH(gfx*, vulkan): k([1, 2, 3, 4], block=4)
// EXPECT: data = [3, 3, 7, 7]
"""
MLIR = """\
// WAVECC-TEST: 1
// TARGETS: gfx1100 vulkan
gpu.module @kernels {
  gpu.func @pairs(%data: memref<4xi32>) kernel {
    %thread = gpu.thread_id x
    %value = memref.load %data[%thread] : memref<4xi32>
    %sum = gpu.subgroup_reduce add %value cluster(size = 2) : (i32) -> i32
    memref.store %sum, %data[%thread] : memref<4xi32>
    gpu.return
  }
}
// LAUNCH: pairs([1, 2, 3, 4], block=4)
// EXPECT: arg1 = [3, 3, 7, 7]
"""


@pytest.mark.parametrize(("name", "text"), [("t.c", C), ("t.mlir", MLIR)], ids=["c", "mlir"])
def test_the_simulator_and_a_device_meet_the_same_expectations(check, monkeypatch, name, text):
    need_device(monkeypatch)
    if name.endswith("mlir"):
        pytest.importorskip("iree.compiler.ir")
    status, output = check(text, name=name)
    assert status == 0, output
    wrong = text.replace("[3, 3, 7, 7]", "[3, 3, 7, 8]")
    assert "vulkan)" in check(wrong, name=name)[1]
    assert check(wrong, "--update", name=name)[0] == 0
    assert Path(name).read_text() == text


def test_checks_are_written_for_spirv(check):
    text = (
        C.replace("// CHECK: OpEntryPoint\n", "").replace("gfx942 vulkan opencl", "vulkan opencl").split("// CALL")[0]
    )
    assert check(text, "--update")[0] == 0
    assert check(Path("t.c").read_text().replace("mask_add_i32", "mask_xor_i32"))[0] == 1


def test_a_fault_may_quote_a_mangled_name(tmp_path):
    (tmp_path / "f.ll").write_text(
        "; WAVECC-TEST: 1\n; CALL: _Z3twoii([1, 2], [3])\n; FAULT: of '_Z3twoii'\n"
        "define i32 @_Z3twoii(i32 %a, i32 %b) {\n  ret i32 %a\n}\n"
    )
    assert main(["test", str(tmp_path / "f.ll")]) == 0
