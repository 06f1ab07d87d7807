"""Moves between lanes, and whole-wave mode, against the ISA's rules written out one lane at a time."""

import numpy as np
import pytest

from support.simulation import build, call_function
from wavecc import SimulationError

OLD = 777


def dpp_source(control, lane, wave):
    row, column, count = lane - lane % 16, lane % 16, control % 16
    if control < 0x100:
        return lane - lane % 4 + control // 4 ** (lane % 4) % 4
    return {
        0x100 + count: lane + count if column + count < 16 else None,
        0x110 + count: lane - count if column >= count else None,
        0x120 + count: row + (column - count) % 16,
        0x150 + count: row + count,
        0x160 + count: row + (column ^ count),
        0x130: lane + 1 if lane + 1 < wave else None,
        0x134: (lane + 1) % wave,
        0x138: lane - 1 if lane else None,
        0x13C: (lane - 1) % wave,
        0x140: row + 15 - column,
        0x141: lane - lane % 8 + 7 - lane % 8,
        0x142: row - 1 if row else None,
        0x143: 31 if lane >= 32 else None,
    }[control]


# The control, the row mask, the bank mask and bound_ctrl.
DPP = [
    (0x1B, 15, 15, 0),
    (0x103, 15, 15, 1),
    (0x112, 5, 14, 0),
    (0x111, 15, 15, 0),
    (0x125, 15, 3, 1),
    (0x140, 15, 15, 0),
    (0x141, 15, 15, 1),
]
DPP_GFX9 = [
    (0x130, 15, 15, 0),
    (0x134, 15, 15, 0),
    (0x138, 15, 15, 1),
    (0x13C, 15, 15, 0),
    (0x142, 10, 15, 0),
    (0x143, 12, 15, 0),
]
DPP_GFX10 = [(0x157, 15, 15, 0), (0x169, 15, 15, 1)]


def dpp_functions(rows):
    return "".join(
        f"int move{c}(int v) {{ return __builtin_amdgcn_update_dpp({OLD}, v, {c}, {r}, {b}, {z}); }}\n"
        f"long wide{c}(long v) {{ return __builtin_amdgcn_update_dpp({OLD}l, v, {c}, {r}, {b}, {z}); }}\n"
        f"int fused{c}(int v) {{ return v + __builtin_amdgcn_update_dpp(0, v, {c}, {r}, {b}, {z}); }}\n"
        f"float real{c}(float v) {{ return v - __builtin_amdgcn_update_dpp(0.f, v, {c}, 15, 15, 1); }}\n"
        for c, r, b, z in rows
    )


SOURCE = f"""
int set_inactive(int, int) __asm("llvm.amdgcn.set.inactive.i32");
int whole_wave(int) __asm("llvm.amdgcn.strict.wwm.i32");
int pull(int v, int lane) {{ return __builtin_amdgcn_ds_bpermute(lane * 4 + 8, v); }}
int push(int v, int lane) {{ return __builtin_amdgcn_ds_permute(lane * 4, v); }}
int swizzle_bits(int v) {{ return __builtin_amdgcn_ds_swizzle(v, 0x1B | 2 << 5 | 17 << 10); }}
int swizzle_quad(int v) {{ return __builtin_amdgcn_ds_swizzle(v, 0x804E); }}
int rank(int v) {{
    unsigned long odd = __builtin_amdgcn_ballot_w64(v & 1);
    return __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0)) + __builtin_amdgcn_readfirstlane(v);
}}
#define STEP(v, n) v += __builtin_amdgcn_update_dpp(0, v, 0x120 + n, 15, 15, 0);
int row_sums(int v) {{
    int total = 0;
    for (int round = 0; round <= v % 3; round++) {{
        int all = set_inactive(v, 1000);
        STEP(all, 1) STEP(all, 2) STEP(all, 4) STEP(all, 8)
        total += whole_wave(all);
    }}
    return total;
}}
int forgets_inactive_lanes(int v) {{ STEP(v, 1) return whole_wave(v); }}
{dpp_functions(DPP)}
#ifdef __GFX9__
{dpp_functions(DPP_GFX9)}
#else
{dpp_functions(DPP_GFX10)}
int eights(int v) {{ return __builtin_amdgcn_mov_dpp8(v, 001234567); }}
int own_row(int v) {{ return __builtin_amdgcn_permlane16({OLD}, v, 0x89ABCDEF, 0x01234567, 0, 0); }}
int other_row(int v) {{ return __builtin_amdgcn_permlanex16({OLD}, v, 0x76543210, 0xFEDCBA98, 0, 1); }}
#ifndef __GFX10__
int other_half(int v) {{ return __builtin_amdgcn_permlane64(v); }}
#endif
#endif
"""


class Wave:
    def __init__(self, target, size, stage, level, exec):
        # Always optimised IR: a value that passes through the stack loses its inactive lanes.
        self.module, self.size = build(SOURCE, target, size, stage, level, flags=("-O2",)), size
        self.generation = self.module.target.generation
        self.exec = exec % 2**size
        self.lanes = [lane for lane in range(size) if exec >> lane & 1]
        self.values = np.random.default_rng(0).integers(1, 500, size).tolist()

    def call(self, name, *more):
        return call_function(self.module, name, [self.values, *more], exec=self.exec)[0][self.lanes].tolist()

    def read(self, lane, otherwise=0):
        return self.values[lane] if lane in self.lanes else otherwise


CONFIGURATIONS = [
    ("gfx900", 64, "selected", 2),
    ("gfx942", 64, "final", 2),
    ("gfx1030", 64, "final", 0),
    ("gfx1100", 32, "selected", 0),
    ("gfx1100", 64, "final", 2),
    ("gfx1151", 32, "final", 2),
    ("gfx1201", 64, "selected", 2),
]


@pytest.fixture(params=[(*row, exec) for row in CONFIGURATIONS for exec in (-1, 0x9D3F_60B5_7EE6_C1DA)], ids=str)
def wave(request):
    return Wave(*request.param)


def test_dpp(wave):
    for control, rows, banks, zero_fill in DPP + (DPP_GFX9 if wave.generation == 9 else DPP_GFX10):

        def moved(lane, old, rows=rows, banks=banks, zero_fill=zero_fill, control=control):
            if not (rows >> lane // 16 & 1 and banks >> lane // 4 % 4 & 1):
                return old
            return wave.read(dpp_source(control, lane, wave.size), 0 if zero_fill else old)

        assert wave.call(f"move{control}") == wave.call(f"wide{control}") == [moved(lane, OLD) for lane in wave.lanes]
        assert wave.call(f"fused{control}") == [wave.values[lane] + moved(lane, 0) for lane in wave.lanes]
        assert wave.call(f"real{control}") == [wave.values[lane] - moved(lane, 0, 15, 15) for lane in wave.lanes]


def test_permutes_through_lds(wave):
    named = np.random.default_rng(1).integers(0, 200, wave.size).tolist()
    reach = 32 if wave.generation in (10, 11) else wave.size
    assert wave.call("pull", named) == [
        wave.read(lane // reach * reach + (named[lane] + 2) % reach) for lane in wave.lanes
    ]
    received = {lane // reach * reach + named[lane] % reach: wave.values[lane] for lane in wave.lanes}
    assert wave.call("push", named) == [received.get(lane, 0) for lane in wave.lanes]
    assert wave.call("swizzle_bits") == [wave.read((lane & 0x3B | 2) ^ 17) for lane in wave.lanes]
    assert wave.call("swizzle_quad") == [wave.read(lane ^ 2) for lane in wave.lanes]


def test_permutes_within_the_vector_unit(wave):
    if wave.generation >= 10:
        assert wave.call("eights") == [wave.read(lane ^ 7) for lane in wave.lanes]
        assert wave.call("own_row") == [wave.read(lane ^ 15, OLD) for lane in wave.lanes]
        assert wave.call("other_row") == [wave.read(lane ^ 16) for lane in wave.lanes]
    if wave.generation >= 11 and len(wave.lanes) == 64:
        assert wave.call("other_half") == wave.values[32:] + wave.values[:32]
    odd = [lane for lane in wave.lanes if wave.values[lane] % 2]
    assert wave.call("rank") == [sum(other < lane for other in odd) + wave.values[wave.lanes[0]] for lane in wave.lanes]


def test_whole_wave_mode_in_a_divergent_loop(wave):
    def row_sum(lane, round):
        row = range(lane - lane % 16, lane - lane % 16 + 16)
        return sum(wave.read(other, 1000) if wave.values[other] % 3 >= round else 1000 for other in row)

    assert wave.call("row_sums") == [
        sum(row_sum(lane, round) for round in range(wave.values[lane] % 3 + 1)) for lane in wave.lanes
    ]


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_whole_wave_mode_does_not_define_inactive_lanes(configuration):
    with pytest.raises(SimulationError, match="the result is undefined in lane 4 of wave 0"):
        Wave(*configuration, exec=0b110000).call("forgets_inactive_lanes")
