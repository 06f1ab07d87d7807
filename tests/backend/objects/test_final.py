"""Stage `final` runs the bytes that wavecc writes, from their descriptor."""

import re
import struct

import numpy as np
import pytest

import wavecc
from support.stock_clang import clang
from support.tools import need
from wavecc.backend.objects import elf

REVERSE = """\
#include <gpuintrin.h>
__gpu_local int room[64];
__gpu_kernel void reverse(int *out, int n) {
  volatile int own[4];
  int t = __gpu_thread_id_x(), base = __gpu_block_id_x() * 64;
  int a = out[base + t], b = out[base + (t ^ 1)], c = out[base + (t ^ 2)], d = out[base + (t ^ 3)];
  own[n] = a;
  room[t] = own[n] + (a * b + c * d) * (n > 2) + (a * c + b * d) * (n > 3) + (a * d + b * c) * (n > 4);
  __gpu_sync_threads();
  out[base + t] = room[63 - t];
}
"""
LDS_SIZE, STACK_SIZE, RSRC1, RSRC2 = 0, 4, 48, 52  # offsets in the descriptor, from LLVM's AMDGPUUsage


def reversed_by(data):
    out = np.arange(128, dtype=np.int32)
    wavecc.compile(data).run("reverse", out, 1, grid=2, block=64)
    return out.tolist()


def code_object(target):
    need("llc-22"), need("ld.lld-22")
    return wavecc.compile(REVERSE, target, optimization=1).emit("hsaco")


@pytest.mark.parametrize("target", ["gfx942", "gfx1030", "gfx1100", "gfx1201"])
def test_the_emitted_bytes_run_alone(target):
    assert reversed_by(code_object(target)) == [*range(63, -1, -1), *range(127, 63, -1)]


@pytest.mark.parametrize(
    ("target", "offset", "change", "message"),
    [
        ("gfx1100", RSRC2, lambda word: word & ~62 | 2 << 1, "undefined"),  # the user SGPR count, without its padding
        ("gfx1030", RSRC2, lambda word: word + (1 << 1), "undefined"),
        ("gfx942", RSRC2, lambda word: word & ~62, r"asks for \d+ user SGPRs, and counts 0"),
        ("gfx942", RSRC2, lambda word: word & ~(1 << 7), "undefined"),  # no workgroup id
        ("gfx1100", LDS_SIZE, lambda word: word - 4, "out-of-bounds store .* shared memory, which has 252 bytes"),
        ("gfx1100", STACK_SIZE, lambda word: 4, "out-of-bounds store .* the stack"),
        ("gfx1030", RSRC1, lambda word: word & ~63, "beyond the 8 VGPRs"),
        ("gfx942", RSRC1, lambda word: word | 1 << 12, "does not model a rounding mode"),
    ],
)
def test_a_wrong_descriptor_makes_the_run_fail(target, offset, change, message):
    data = code_object(target)
    image = elf.load(data, "")
    place = data.index(image.read(image.symbols["reverse.kd"].address, 64)) + offset
    (word,) = struct.unpack_from("<I", data, place)
    with pytest.raises(wavecc.SimulationError, match=message):
        reversed_by(data[:place] + struct.pack("<I", change(word)) + data[place + 4 :])


def test_the_line_table_changes_no_instruction():
    need("llvm-mc-22")
    from_text = wavecc.compile(wavecc.compile(REVERSE, optimization=1).emit("asm"), language="asm").emit("hsaco")
    first, second = (elf.load(data, "") for data in (from_text, code_object("gfx1100")))
    assert first.read(first.code.start, len(first.code)) == second.read(second.code.start, len(second.code))


def test_a_fault_names_its_line_and_its_instruction():
    need("llc-22")
    with pytest.raises(wavecc.SimulationError) as caught:
        wavecc.compile(REVERSE).run("reverse", np.zeros(63, np.int32), 1, block=64, stage="final")
    assert re.match(
        r"<source>:6:\d+: error: out-of-bounds load(.*\n)+note: in 'reverse', at 0x\w+: global_l", str(caught.value)
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int a[4], b[4]; int f(int i) { return a[i] + b[0]++; }", "out-of-bounds load .* of 'a'"),
        ("const int a[2] = {1}; int f(int i) { return ++*(volatile int *)a; }", "store to 'a', which is constant"),
    ],
)
def test_variables_keep_their_own_bounds(source, message):
    need("llc-22")
    with pytest.raises(wavecc.SimulationError, match=message):
        wavecc.compile(source).call("f", [4], stage="final")


def test_inline_assembly():
    source = """__attribute__((amdgpu_kernel)) void k(int *out) {
        int t = __builtin_amdgcn_workitem_id_x(), sum;
        __asm__("s_nop 1\\n v_add_u32_dpp %0, %1, %1 row_mirror" : "=&v"(sum) : "v"(t * t));
        out[t] = sum; }"""
    program, out = wavecc.compile(clang(source, "gfx942", "-S", "-emit-llvm"), language="ll"), np.zeros(16, np.int32)
    program.run("k", out, block=16, stage="final", sanitize="error")
    assert out.tolist() == [t * t + (15 - t) ** 2 for t in range(16)]
    with pytest.raises(wavecc.SimulationError, match=r"inline assembly(.*\n)+.*--stage final"):
        program.run("k", out, block=16)
