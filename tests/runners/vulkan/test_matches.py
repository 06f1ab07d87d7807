"""The matches on a device, against their meaning in plain Python and against CUDA's."""

from functools import cache

import numpy as np

import wavecc
from support.matches import RECORDED_SOURCE, assert_as_recorded, keys_for, meaning
from support.reductions import partitions
from support.spirv import validate
from wavecc.checker.matches import colliding_keys
from wavecc.common.operations import MATCHES


@cache
def program():
    return wavecc.compile(RECORDED_SOURCE, "vulkan")


def test_the_module_for_any_device_is_valid():
    validate(program().emit("spv"))


def test_every_match(sized_device):
    for match in MATCHES:
        keys, exec = keys_for(match, sized_device.subgroup_size)
        np.testing.assert_array_equal(program().call(str(match), keys, exec=exec), meaning(str(match), keys, exec))


def test_every_partition(device):
    groups, first = partitions(), device.subgroup_size // 2 - 4
    keys = np.zeros((len(groups), device.subgroup_size), np.uint32)
    keys[:, first : first + 8] = colliding_keys(np.bitwise_count(groups ^ groups - 1), 32, np.random.default_rng(0))
    for name in ("match_any_i32", "match_run_i32"):
        np.testing.assert_array_equal(
            program().call(name, keys, exec=0xFF << first), meaning(name, keys, 0xFF << first)
        )


def test_recorded_warps(sized_device):
    assert_as_recorded(program().call, sized_device.subgroup_size)


def test_check_keeps_what_is_known_of_the_key(device):
    keys = ("k", "k >> 40 & 0x15", "(unsigned)k", "__builtin_amdgcn_readfirstlane(k)")
    functions = (
        f"long f{n}(long k) {{ return __builtin_amdgcn_wave_match_any_i64({key}); }}" for n, key in enumerate(keys)
    )
    report = wavecc.compile("\n".join(functions), "vulkan").check(cases=200)
    assert [(site.status, len(site.assumptions)) for site in report.sites] == [("passed", n) for n in (0, 1, 1, 1)]
