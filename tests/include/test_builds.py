"""wavecc.hpp fits into other people's builds."""

import re
import subprocess
import sys

import numpy as np
import pytest

import wavecc
from support import ROOT, stock
from support.tools import need, need_rocm
from wavecc.common.targets import PROCESSORS, Feature, find_target

KERNEL = """
#include <wavecc.hpp>
extern "C" __global__ void sums(const int *keys, int *values) {
  auto group = wavecc::labeled_partition(wavecc::coalesced_threads(), keys[threadIdx.x]);
  int sum = wavecc::reduce(group, values[threadIdx.x], wavecc::plus<int>());
  values[threadIdx.x] = wavecc::inclusive_scan(wavecc::tiled_partition<32>(), sum);
}
"""


def assert_sums(program):
    keys, values = np.random.default_rng(0).integers(0, 9, (2, 128), np.int32)
    waves = zip(keys.reshape(-1, program.wave), values.reshape(-1, program.wave), strict=True)
    expected = np.reshape([np.bincount(k, v)[k] for k, v in waves], (-1, 32)).cumsum(1)
    program.run("sums", keys, values, block=128, stage="final")
    assert values.tolist() == expected.ravel().tolist()


def test_only_the_guard_is_left_defined(source):
    def macros(text):
        return set(stock.clang(*stock.freestanding(), *stock.STRICT, "-O2", "-dM", "-E", source(text)).splitlines())

    assert macros("#include <wavecc.hpp>\n" * 2) ^ macros("") == {"#define WAVECC_HPP "}


def test_it_knows_every_kind_of_target(source):
    one_of_each = {(row, "generic" in name): name for name, row in PROCESSORS.items() if row.generation}
    for name in one_of_each.values():
        target = find_target(name, 64)
        facts = {
            "is_gfx9": target.has(Feature.DPP_BROADCASTS),
            "shuffles_32_lanes": target.split_bpermute,
            "can_swap_halves": target.split_bpermute and target.has(Feature.PERMLANE64),
        }
        checks = "".join(f"static_assert(wavecc::detail::{fact} == {int(holds)});\n" for fact, holds in facts.items())
        stock.clang(
            *stock.freestanding(name), *stock.STRICT, "-fsyntax-only", source(f"#include <wavecc.hpp>\n{checks}")
        )


def test_both_passes_beside_the_cooperative_groups_of_hip(source):
    text = """
        #include <hip/hip_runtime.h>
        #include <hip/hip_cooperative_groups.h>
        #include <hip/hip_fp16.h>
        #include <wavecc.hpp>
        using namespace cooperative_groups;
        __global__ void both(float3 *points, __half *halves) {
          auto tile = wavecc::tiled_partition<8>(this_thread_block());
          (void)wavecc::tiled_partition<4>(tiled_partition<8>(this_thread_block()));
          coalesced_group theirs = coalesced_threads();
          points[theirs.thread_rank()] = reduce(tile, points[tiled_partition<8>(this_thread_block()).thread_rank()],
                                                wavecc::plus<float3>());
          halves[threadIdx.x] = exclusive_scan(wavecc::coalesced_threads(), halves[threadIdx.x]);
        }
        void launch(float3 *points, __half *halves) { both<<<1, 64>>>(points, halves); }"""
    stock.clang(*stock.old_hip("gfx90a"), *stock.STRICT, "-fsyntax-only", source(text))


def test_a_tile_is_not_cut_from_a_group_of_hip_that_may_have_gaps(source):
    text = """
        #include <hip/hip_runtime.h>
        #include <hip/hip_cooperative_groups.h>
        #include <wavecc.hpp>
        __global__ void k() { wavecc::tiled_partition<4>(cooperative_groups::coalesced_threads()); }"""
    with pytest.raises(stock.Refused, match="a tile is cut from a thread block or from a tile"):
        stock.clang(*stock.old_hip("gfx90a"), *stock.STRICT, "-fsyntax-only", source(text))


def test_a_shuffle_from_a_lane_that_a_tile_lacks_is_found(source):
    text = """#include <wavecc.hpp>
        extern "C" [[clang::amdgpu_kernel]] void k(int *values) {
          int &own = values[__builtin_amdgcn_workitem_id_x()];
          own = wavecc::tiled_partition<8>().shfl(own, 7);
        }"""
    need("clang-22")
    program = wavecc.compile(text, language="cpp")
    assert not program.run("k", np.zeros(16, np.int32), block=16).findings
    with pytest.raises(wavecc.SimulationError, match="inactive lane"):
        program.run("k", np.zeros(16, np.int32), block=13, sanitize="error")


def test_a_debug_build(source):
    assert_sums(stock.build(source(KERNEL), [*stock.hip(), "-includehip/hip_runtime.h"], 64, "-O0"))


def test_hiprtc():
    command = [sys.executable, ROOT / "tests/support/hiprtc.py", need_rocm(), ROOT / "include/wavecc.hpp", "gfx1100"]
    done = subprocess.run(command, input=KERNEL.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert_sums(wavecc.compile(done.stdout, language="hsaco"))


def test_every_lane_of_a_tile_gets_the_same_sum_of_products(source):
    """HIP lets clang fuse a product with a later sum."""
    text = """
        #include <wavecc.hpp>
        extern "C" __attribute__((global)) void squares(float *values) {
          float &own = values[__builtin_amdgcn_workitem_id_x()];
          own = wavecc::reduce(wavecc::tiled_partition<2>(), own * own, wavecc::plus<float>());
        }"""
    values = np.random.default_rng(0).random(64, np.float32)
    expected = np.repeat(values[::2] ** 2 + values[1::2] ** 2, 2)
    stock.build(source(text), [*stock.hip(), "-nogpuinc"], 64, "-O2").run("squares", values, stage="final")
    assert values.tolist() == expected.tolist()


def test_a_tile_that_is_larger_than_the_wave_traps(source):
    text = '#include <wavecc.hpp>\nextern "C" [[clang::amdgpu_kernel]] void k() { wavecc::tiled_partition<64>(); }'
    with pytest.raises(wavecc.SimulationError, match="trap"):
        stock.build(source(text), stock.freestanding("gfx1100"), 32, "-O2").run("k", stage="final")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("tiled_partition<3>()", "a tile has 1, 2, 4"),
        ("tiled_partition<4>(g)", "a tile is cut from a thread block"),
        ("tiled_partition<16>(tiled_partition<8>())", "from a tile that is no smaller"),
        ("labeled_partition(g, 0.5f)", "a key must be an integer"),
        ("labeled_partition<65>(g, 1)", "from 1 to 64 bits"),
        ("mask_partition(0.5)", "a mask must be an integer"),
        ("struct S { ~S() {} }; g.shfl(S(), 0)", "must be trivially copyable"),
    ],
)
def test_a_misuse_is_reported(source, statement, message):
    text = f"#include <wavecc.hpp>\nusing namespace wavecc;\nvoid f(coalesced_group g) {{ (void)g; {statement}; }}"
    with pytest.raises(stock.Refused) as refusal:
        stock.clang(*stock.freestanding(), *stock.STRICT, "-fsyntax-only", source(text))
    assert message in re.search("error: .*", str(refusal.value))[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([*stock.freestanding(), "-std=c++14"], "needs C++17"),
        (
            [*stock.freestanding(), "-Wno-builtin-macro-redefined", "-U__clang_major__", "-D__clang_major__=18"],
            "clang 19 or later",
        ),
        (stock.freestanding("gfx803"), "gfx9 to gfx12"),
    ],
)
def test_a_compiler_that_cannot_do_it_gets_one_error(source, flags, message):
    with pytest.raises(stock.Refused, match=rf"(?s){re.escape(message)}.*\n1 error generated"):
        stock.clang(*flags, *stock.STRICT, "-fsyntax-only", source("#include <wavecc.hpp>\n"))


def test_wide_values_stay_in_registers_at_o1(source):
    """In memory they are slow, and what a guess takes from an inactive lane would reach a store."""
    text = """#include <wavecc.hpp>
    unsigned long f(unsigned long value, int key) {
      auto group = wavecc::labeled_partition(wavecc::coalesced_threads(), key);
      return wavecc::inclusive_scan(group, value) + wavecc::reduce(group, value, wavecc::greater<unsigned long>());
    }"""
    ir = stock.clang(*stock.freestanding(), *stock.STRICT, "-O1", "-S", "-emit-llvm", "-o", "-", source(text))
    assert "bpermute" in ir and " alloca " not in ir
