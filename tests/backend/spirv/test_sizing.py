"""LLVM assumes nothing of the subgroup's size, and a generic module works at every size."""

import numpy as np
import pytest

from support import ROOT
from support.c_frontend import MASKED
from support.devices import need_device
from support.spirv import compiled
from wavecc.backend.spirv.code import SpirvCode
from wavecc.backend.spirv.environment import DeviceModes

SOURCE = f"""
#include <gpuintrin.h>
__gpu_kernel void k(uint32_t (*out)[6]) {{
  uint32_t lane = __gpu_lane_id(), size = __gpu_num_lanes(), *row = out[__gpu_thread_id_x()];
  row[0] = size + 100 * (size < 32) + 1000 * (size & 7);
  row[1] = {MASKED}add_i32(lane, 0xFFull << (lane & ~7), 0);
  row[2] = {MASKED}add_i32(lane, 0x5555555555555555ull << (lane & 1), 0);
  row[3] = {MASKED}umax_i32(lane, __gpu_match_any_u32(-1, lane % 3), 0);
  row[4] = {MASKED}add_i32(lane, __gpu_match_any_u32(-1, lane % 3), 1);
  row[5] = __gpu_shuffle_idx_u32(-1, lane + 1, lane, size);
}}"""


# At 16 lanes, lavapipe crashes on the generic module's 64-bit masks.
@pytest.mark.parametrize(("lanes", "is_generic"), [(4, False), (8, False), (16, False), (4, True), (8, True)])
def test_at_each_size(lanes, is_generic, monkeypatch):
    size = need_device(monkeypatch, lanes).subgroup_size
    if is_generic:  # runs the module that `emit` gives, as a user's own host code would
        monkeypatch.setattr(SpirvCode, "specialized", lambda self, *_, **__: self)
    out = np.zeros((size, 6), np.uint32)
    compiled(SOURCE).run("k", out, block=size)

    def peers(lane, key):
        return [other for other in range(size) if key(other) == key(lane)]

    assert out.tolist() == [
        [
            size + 100 * (size < 32) + 1000 * (size & 7),
            sum(peers(lane, lambda n: n // 8)),
            sum(peers(lane, lambda n: n % 2)),
            max(peers(lane, lambda n: n % 3)),
            sum(peers(lane, lambda n: n % 3)),
            (lane + 1) % size,
        ]
        for lane in range(size)
    ]


def test_masks_have_32_bits_once_the_size_is_known():
    program = compiled(ROOT / "examples" / "histogram.c")
    assert "Int64" in program._compilation.spirv.capabilities
    assert "Int64" not in program._compilation.spirv.specialized(32, DeviceModes()).capabilities
