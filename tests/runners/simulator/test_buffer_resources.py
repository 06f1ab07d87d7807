"""Buffer instructions, and loads straight into LDS. The ranges are those of the manuals' section on range checking."""

import functools

import numpy as np
import pytest

import wavecc
from support.findings import kinds
from support.tools import need

SOURCE = """
#define KERNEL(name) extern "C" __attribute__((amdgpu_kernel)) void name(int *out, int *in, int records, int flags)
#define T int(__builtin_amdgcn_workitem_id_x())
#define BUFFER(pointer, stride) __builtin_amdgcn_make_buffer_rsrc(pointer, stride, records, flags)
typedef unsigned four __attribute__((ext_vector_type(4)));
int structured(__amdgpu_buffer_rsrc_t, int, int, int, int) __asm("llvm.amdgcn.struct.ptr.buffer.load.i32");
KERNEL(load) { out[T] = __builtin_amdgcn_raw_buffer_load_b32(BUFFER(in, 0), 4 * T, 0, 0); }
KERNEL(scalar_offset) { out[T] = __builtin_amdgcn_raw_buffer_load_b32(BUFFER(in, 0), 4 * T, 8, 0); }
KERNEL(load_four) { ((four *)out)[T] = __builtin_amdgcn_raw_buffer_load_b128(BUFFER(in, 0), 16 * T, 0, 0); }
KERNEL(store_four) { __builtin_amdgcn_raw_buffer_store_b128(((four *)in)[T], BUFFER(out, 0), 16 * T, 0, 0); }
KERNEL(add) { in[T] = __builtin_amdgcn_raw_ptr_buffer_atomic_add_i32(in[T], BUFFER(out, 0), 8 * (T & 1), 0, 0); }
KERNEL(second_field) { out[T] = structured(BUFFER(in, 8), T, 4, 0, 0); }
KERNEL(both) {
  out[T] = structured(BUFFER(in, 8), 1, 4 * T, 0, 0) + structured(BUFFER(in, 8), T, 4 * (T & 1), 0, 0);
}
"""
RAW = {"gfx90a": 0x27000, "gfx942": 0x27000, "gfx1030": 0x3101_6000, "gfx1100": 0x3001_6000, "gfx1201": 0x3001_6000}
everywhere = pytest.mark.parametrize(("target", "stage"), [(t, stage) for t in RAW for stage in ("mir", "final")])


@functools.cache
def compiled(source, target, *defines):
    need("clang-22"), need("ld.lld-22")
    return wavecc.compile(source, target, language="cpp", defines=defines)


def run(name, target, stage, records, block, rule=None):
    out, given = np.full(8, -1, np.int32), np.arange(1, 9, dtype=np.int32)
    flags = RAW[target] if rule is None else RAW[target] & ~(3 << 28) | rule << 28
    compiled(SOURCE, target).run(name, out, given, records, flags, block=block, stage=stage, sanitize="error")
    return out.tolist(), given.tolist()


@everywhere
def test_raw_buffers(target, stage):
    assert run("load", target, stage, 12, 5)[0] == [1, 2, 3, 0, 0, -1, -1, -1]
    assert run("load", target, stage, 0, 8)[0] == [0] * 8
    assert run("load_four", target, stage, 24, 2)[0] == [1, 2, 3, 4, 5, 6, 0, 0]
    assert run("store_four", target, stage, 20, 2)[0] == [1, 2, 3, 4, 5, -1, -1, -1]
    assert run("add", target, stage, 8, 4) == ([3, *[-1] * 7], [-1, 0, 0, 0, 5, 6, 7, 8])
    counted = [3, 4, 5, 6] if target.startswith("gfx9") else [3, 4, 0, 0]
    assert run("scalar_offset", target, stage, 16, 4)[0][:4] == counted


@everywhere
def test_structured_buffers(target, stage):
    assert run("second_field", target, stage, 3, 4, rule=0)[0][:4] == [2, 4, 6, 0]
    assert run("both", target, stage, 3, 4, rule=1)[0][:4] == [3 + 1, 4 + 4, 5 + 5, 6 + 0]
    past_the_record = 10 if target.startswith("gfx9") else 5
    assert run("both", target, stage, 3, 3, rule=0)[0][2] == past_the_record


def test_the_allocation_still_bounds_a_buffer():
    with pytest.raises(wavecc.SimulationError, match=r"out-of-bounds load of 4 bytes at offset 32 of .*'in'"):
        run("scalar_offset", "gfx942", "final", 1000, 8)


TO_LDS = """
#define LDS __attribute__((address_space(3)))
static LDS __attribute__((loader_uninitialized)) int tile[4][128];
extern "C" __attribute__((amdgpu_kernel)) void stage(int *out, int *in) {
  int t = __builtin_amdgcn_workitem_id_x(), first = __builtin_amdgcn_readfirstlane(t);
  for (int row = 0; row < 2; row++)
    asm volatile("s_mov_b32 m0, %1\\n s_nop 0\\n global_load_lds_dword %0, off"
                 :: "v"(in + 128 * row + t), "s"(&tile[row][first]) : "memory");
  asm volatile("s_waitcnt vmcnt(%0)\\n s_barrier" :: "n"(LEFT) : "memory");
  out[t] = tile[ROW][127 - t];
}
extern "C" __attribute__((amdgpu_kernel)) void builtin(int *out, int *in) {
  int t = __builtin_amdgcn_workitem_id_x();
  auto buffer = __builtin_amdgcn_make_buffer_rsrc(in, 0, 1008, 0x27000);
  __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, tile, 16, 16 * t, 0, 0, 0);
  __builtin_amdgcn_s_waitcnt(0);
  for (int i = 0; i < 4; i++) out[64 * i + t] = ((LDS int *)tile)[64 * i + t];
}
"""


@pytest.mark.findings
@pytest.mark.parametrize(
    ("left", "row", "found"), [(0, 1, []), (1, 0, []), (1, 1, ["missing wait"]), (2, 0, ["missing wait"])]
)
def test_another_wave_reads_what_is_loaded_into_lds(left, row, found):
    out, given = np.zeros(128, np.int32), np.arange(256, dtype=np.int32)
    program = compiled(TO_LDS, "gfx950", f"LEFT={left}", f"ROW={row}")
    assert kinds(program.run("stage", out, given, block=128, stage="final").findings) == found
    assert out.tolist() == given.reshape(2, -1)[row, ::-1].tolist()


@pytest.mark.parametrize("stage", ["mir", "final"])
def test_a_buffer_is_loaded_into_lds(stage):
    out, given = np.full(256, -1, np.int32), np.arange(256, dtype=np.int32)
    compiled(TO_LDS, "gfx950", "LEFT=0", "ROW=0").run("builtin", out, given, stage=stage, sanitize="error")
    assert out.tolist() == [*range(252), 0, 0, 0, 0]
