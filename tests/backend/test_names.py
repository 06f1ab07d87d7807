"""A user's names never collide with ours, and every output spells them so that it reads back."""

import subprocess

import numpy as np
import pytest

import wavecc
from support.reductions import PRELUDE, STAGES
from support.tools import need

C = """
static __attribute__((address_space(3))) int gemeinsäm[64];
static const int tabelle_ä[4] = {1, 10, 100, 1000};
__attribute__((amdgpu_kernel)) void größe(int *wavecc, unsigned teiler) {
  unsigned lane = __builtin_amdgcn_workitem_id_x(), übrig = lane % 3;
  volatile int stäpel[2];
  stäpel[lane & 1] = gemeinsäm[lane] = wavecc[lane];
  int expansion = 0;
zurück:
  expansion += stäpel[lane & 1];
  if (übrig--) goto zurück;
  int pinned = REDUCE(add_i32, expansion, 3ul << (lane & 6), 0) + REDUCE(smax_i32, gemeinsäm[lane], 255, 1);
  wavecc[lane] = pinned + tabelle_ä[lane / teiler];
}"""
# With the values 1 to 8: each pair's sum of value * (lane % 3 + 1), the greatest value, and the table's entry.
C_RESULTS = [5 + 8 + 1] * 2 + [13 + 8 + 10] * 2 + [28 + 8 + 100] * 2 + [23 + 8 + 1000] * 2

IR = """
declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32(i32, i32, i32)
@wavecc.expansion.1 = addrspace(1) constant i32 7
define i32 @wavecc.expansion.0() { ret i32 0 }
define i32 @"NAME"(i32 %wavecc.0, i32 %wavecc.divisor.0) {
wavecc.1:
  %wavecc.pinned.0 = bitcast i32 %wavecc.0 to float
  %wavecc.pinned.1 = icmp ult i32 %wavecc.0, 3
  br i1 %wavecc.pinned.1, label %"a b", label %wavecc.renamed.0
"a b":
  %wavecc.2 = call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32(i32 %wavecc.0, i32 3, i32 2)
  %"q'" = udiv i32 %wavecc.2, %wavecc.divisor.0
  %wavecc.3 = bitcast i32 %"q'" to float
  br label %wavecc.renamed.0
wavecc.renamed.0:
  %wavecc = phi float [ %wavecc.pinned.0, %wavecc.1 ], [ %wavecc.3, %"a b" ]
  %wavecc.4 = bitcast float %wavecc to i32
  ret i32 %wavecc.4
}"""
IR_NAMES = ["f'", "größe", "a b", "a: #b", "null"]


def assemble(program):
    command = [need("llvm-mc-22"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj"]
    done = subprocess.run(command, input=program.emit("asm").encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def reread(program, kind, level):
    return wavecc.compile(program.emit(kind), language=kind.rpartition("-")[2], optimization=level)


def run_c(program, **options):
    values = np.arange(1, 9, dtype=np.int32)
    program.run("größe", values, 2, block=8, **options)
    return values.tolist()


@pytest.mark.parametrize("level", [0, 2])
def test_names_in_c(level):
    need("llc-22")
    program = wavecc.compile(PRELUDE + C, "gfx1100", optimization=level)
    assert [run_c(program, stage=stage) for stage in STAGES] == [C_RESULTS] * 2
    assert "größe.kd\0".encode() in assemble(program)
    for kind in ("ll", "stock-ll", "pseudo-mir", "mir"):
        assert run_c(reread(program, kind, level)) == C_RESULTS


def test_names_in_c_on_a_device(device):
    assert run_c(wavecc.compile(PRELUDE + C, "vulkan")) == C_RESULTS


@pytest.mark.parametrize("name", IR_NAMES)
def test_names_in_ir(name):
    need("llc-22")
    program = wavecc.compile(IR.replace("NAME", name), "gfx1100", optimization=0, language="ll")
    assert program.call(name, [1, 2, 9], 3).tolist() == [1, 1, 9]
    assert program.call(name, [1, 2, 9], 3, stage="final").tolist() == [1, 1, 9]
    assert f"{name}\0".encode() in assemble(program)
    for kind in ("stock-ll", "mir"):
        assert reread(program, kind, 0).call(name, [1, 2, 9], 3).tolist() == [1, 1, 9]
