"""The matches on a device, against their meaning in plain Python and against CUDA's."""

from functools import cache

import numpy as np
import pytest

import wavecc
from support.matches import RECORDED_SOURCE, SOURCE, assert_as_recorded, keys_for, meaning
from support.reductions import PRELUDE, c_function, partitions
from support.spirv import disassemble, validate
from wavecc.backend.spirv.environment import DeviceModes
from wavecc.backend.spirv.expansions import SubgroupBuilder
from wavecc.backend.strategies import matches
from wavecc.checker.matches import colliding_keys
from wavecc.common.operations import MATCHES
from wavecc.runners.vulkan import requirements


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


def test_recorded_warps(device):
    assert_as_recorded(program().call, device.subgroup_size)


@pytest.mark.parametrize("level", [0, 2])
def test_check_keeps_what_is_known_of_the_key(device, level):
    keys = ("k", "k >> 40 & 0x15", "(unsigned)k", "__builtin_amdgcn_readfirstlane(k)")
    functions = (
        f"long f{n}(long k) {{ return __builtin_amdgcn_wave_match_any_i64({key}); }}" for n, key in enumerate(keys)
    )
    report = wavecc.compile("\n".join(functions), "vulkan", optimization=level).check(cases=200)
    assert [(site.status, len(site.assumptions)) for site in report.sites] == [("passed", n) for n in (0, 1, 1, 1)]


def test_a_device_with_the_partitioned_extension(device, monkeypatch):
    """Its module is valid. Then ballots stand in for the instruction, so that any device runs the code around it."""
    code = wavecc.compile(SOURCE, "vulkan")._compilation.spirv.specialized(32, DeviceModes(partitions=True))
    assert "OpGroupNonUniformPartition" in disassemble(validate(code.binary()))
    assert "Partition" not in program().emit("spvasm")

    def by_ballots(lanes, key):
        return matches.by_ballots(lanes, key, (1 << key.type.width) - 1)

    monkeypatch.setattr(SubgroupBuilder, "partition", by_ballots)
    monkeypatch.setattr(requirements, "_modes", lambda device: DeviceModes(partitions=True))
    emulated = wavecc.compile(SOURCE, "vulkan")
    for match in MATCHES[:2]:
        keys, exec = keys_for(match, device.subgroup_size)
        np.testing.assert_array_equal(emulated.call(str(match), keys, exec=exec), meaning(str(match), keys, exec))


MATCH = "__builtin_amdgcn_wave_match_any_i32"
# C for a mask, the labels of its groups from the keys, and whether there are known to be at most two.
MASKS = [
    (f"{MATCH}(k > 2)", lambda k: k > 2, True),
    (f"{MATCH}(k & 2) & __builtin_amdgcn_read_exec()", lambda k: k & 2, True),
    (f"{MATCH}(k & 1 ? 1000 : 77)", lambda k: k & 1, True),
    ("({ u64 odd = __builtin_amdgcn_ballot_w64(k & 1); k & 1 ? odd : ~odd; })", lambda k: k & 1, True),
    (f"{MATCH}(k & 3)", lambda k: k & 3, False),
    ("__builtin_amdgcn_wave_match_run_i32(k & 1)", lambda k: np.cumsum(np.diff(k & 1, prepend=0) != 0, axis=1), False),
    (f"({{ u64 m; int n = k >> 1; do m = {MATCH}(k & 1) & {MATCH}(!n); while (n--); m; }})", lambda k: k, False),
]


def test_two_groups(device):
    functions = (
        f"int f{n}(int v, int k) {{ return REDUCE(add_i32, v, {row[0]}, 0); }}\n" for n, row in enumerate(MASKS)
    )
    sums = wavecc.compile(PRELUDE + "".join(functions), "vulkan")
    methods = [each.choice.method for each in sums._compilation.expansions() if not each.calls[0].reduction.is_match]
    assert [method == "two-groups" for method in methods] == [row[2] for row in MASKS]
    values, keys = np.random.default_rng(0).integers(0, [[[1000]], [[6]]], (2, 50, device.subgroup_size))
    for n, (_, label, _) in enumerate(MASKS):
        is_peer = label(keys)[:, :, None] == label(keys)[:, None, :]
        np.testing.assert_array_equal(sums.call(f"f{n}", values, keys), (is_peer * values[:, None, :]).sum(axis=2))


def test_check_keeps_to_two_groups(device):
    calls = [("xor_i32", "u64"), ("fminimum_f32", "u64"), ("sub_i32", "unsigned"), ("and_i32", "u64")]
    functions = (c_function(name, name, 0, mask=f"({type}){MATCH}(m & 1)") for name, type in calls)
    report = wavecc.compile(PRELUDE + "".join(functions), "vulkan").check(cases=300)
    assert report, report
    assert [site.assumptions[0] for site in report.sites[:4]] == ["at most two groups"] * 4
