"""The builtins on a device, against the reference and against results recorded on an H100."""

from functools import cache

import numpy as np
import pytest

import wavecc
from support.reductions import (
    BUILTINS,
    H100_OPERATIONS,
    PRELUDE,
    assert_results,
    c_function,
    cases_for,
    expect,
    h100_warps,
    reduction_of,
)
from support.spirv import validate
from wavecc.checker import reference
from wavecc.checker.cases import Subject
from wavecc.checker.device import on_device
from wavecc.runners.vulkan import guards, requirements

STRATEGIES = (0, 1)


@cache
def all_builtins(strategy):
    return wavecc.compile(PRELUDE + "".join(c_function(name, name, strategy) for name in BUILTINS), "vulkan")


def assert_right(program, name, subject, device):
    """Most of the cases have a partial EXEC."""
    cases = cases_for(subject)
    values = reference.to_numbers(cases.values, subject.reduction.scalar)
    results = program.call(name, values, cases.masks, exec=cases.exec)
    assert_results(on_device(subject, device), cases, results.view(f"u{results.itemsize}"), f"{name} on {device}")


def assert_valid(program, name, device):
    """The module for any device, the one for this device, and that with its guards."""
    validate(program.emit("spv"))
    binary = validate(requirements.specialize(program._compilation.spirv, device)[0].binary())
    validate(guards.add_guards(binary, name, device.is_lavapipe).binary)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_modules_are_valid(sized_device, strategy):
    assert_valid(all_builtins(strategy), "fadd_f64", sized_device)


@pytest.mark.parametrize("builtin", BUILTINS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_builtin(sized_device, strategy, builtin):
    subject = Subject(reduction_of(builtin), strategy, sized_device.subgroup_size)
    assert_right(all_builtins(strategy), builtin, subject, sized_device)


@pytest.mark.parametrize(("builtin", "strategy"), [("add_i32", 0), ("smin_i64", 1), ("fmaximum_f32", 2)])
def test_mask_of_32_bits(sized_device, builtin, strategy):
    program = wavecc.compile(PRELUDE + c_function("f", builtin, strategy, mask_bits=32), "vulkan")
    assert_valid(program, "f", sized_device)
    assert_right(program, "f", Subject(reduction_of(builtin, 32), strategy, sized_device.subgroup_size), sized_device)


@pytest.mark.parametrize("builtin", ["add_i32", "umin_i64", "fsub_f32", "fminimum_f64"])
@pytest.mark.parametrize(("mask", "lane_bits"), [("-1ul", 63), ("3ul << (LANE & ~1)", 1), ("5ul << (LANE & ~2)", 2)])
def test_known_shape(device, builtin, mask, lane_bits):
    program = wavecc.compile(PRELUDE + c_function("f", builtin, 0, mask=mask), "vulkan")
    lanes = device.subgroup_size
    assert_valid(program, "f", device)
    assert_right(program, "f", Subject(reduction_of(builtin), 0, lanes, lane_bits & lanes - 1), device)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("operation", H100_OPERATIONS)
def test_recorded_warps(sized_device, operation, strategy):
    """The groups that fit the subgroup must give the recorded results. With 32 lanes, that is all of them."""
    warps, lanes = h100_warps(), min(sized_device.subgroup_size, 32)
    fitting = warps["mask"][:, :lanes] & warps["exec"][:, None] < 1 << lanes
    exec = warps["exec"] & reference.low_bits(lanes)
    values, masks, active = warps["value"][:, :lanes], warps["mask"][:, :lanes], reference.lane_flags(exec, lanes)
    builtin = f"{operation}_i32"
    results = all_builtins(strategy).call(builtin, values, masks, exec=exec).view(np.uint32)
    np.testing.assert_array_equal(results, expect(builtin, values, masks, active))
    assert fitting.all() if lanes == 32 else (fitting & active).any()
    np.testing.assert_array_equal(results[fitting], warps[operation][:, :lanes][fitting])


# Each lane leaves the loop after its own number of rounds, and reduces with those that are still there.
DIVERGENT = """
#include <gpuintrin.h>
__gpu_kernel void k(uint32_t *out, const uint32_t *values) {
  uint32_t i = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x(), v = values[i], total = 0;
  uint64_t parity = 0x5555555555555555ul << (v >> 31) << (LANE & 1) >> (v >> 31);
  if (v % 7 == 0)
    return;
  for (uint32_t round = 0; round < v % 4; round++)
    if (v & 16)
      total += REDUCE(add_i32, v + round, parity, STRATEGY);
    else
      total += REDUCE(umax_i32, v + round, parity, STRATEGY);
  out[i] = total + REDUCE(xor_i32, v, parity, STRATEGY);
}"""


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_lanes_stay_together_in_divergent_code(sized_device, strategy):
    lanes = sized_device.subgroup_size
    program = wavecc.compile(PRELUDE + DIVERGENT, "vulkan", defines={"STRATEGY": strategy})
    assert_valid(program, "k", sized_device)
    values = np.random.default_rng(0).integers(0, 1000, (1024 // lanes, lanes), np.uint32)
    out = np.zeros_like(values)
    program.run("k", out, values, grid=8, block=128)

    parity, stayed = np.uint64(0x5555555555555555) << (np.arange(lanes, dtype=np.uint64) & 1), values % 7 != 0
    expected = expect("xor_i32", values, parity, stayed)
    for round in range(3):
        looping = stayed & (round < values % 4)
        expected += expect("add_i32", values + round, parity, looping & (values & 16 != 0))
        expected += expect("umax_i32", values + round, parity, looping & (values & 16 == 0))
    np.testing.assert_array_equal(out, expected)
