"""Which element of its arrays a plain function's wrapper gives to which lane."""

import numpy as np
import pytest

import wavecc
from support.reductions import PRELUDE, c_function
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.runners.vulkan import jobs, launch, process

SOURCE = PRELUDE + "int f(int v) { return 100 * v + LANE; }"


@pytest.fixture
def shuffled_ids(monkeypatch):
    """Stands in for a device that deals each four invocations to its lanes backwards."""
    built_in = SpirvBuilder.built_in

    def backwards(b, name, axis=None):
        value = built_in(b, name, axis)
        return b.binary("BitwiseXor", value, 3) if name.endswith("InvocationId") and axis == 0 else value

    monkeypatch.setattr(SpirvBuilder, "built_in", backwards)


def test_a_call_finds_its_lanes_whatever_their_ids(sized_device, shuffled_ids):
    results = wavecc.compile(SOURCE, "vulkan").call("f", [[1, 2, 3], [4, 5, 6]], exec=[0b111, 0b101])
    assert results.tolist() == [[100, 201, 302], [400, 0, 602]]


def test_so_does_check(device, shuffled_ids):
    report = wavecc.compile(PRELUDE + c_function("f", "add_i32", 0), "vulkan").check(cases=100)
    assert report, str(report)


def launch_emitted(device, block, groups=3):
    """As a user's host code does. Returns the values, which are the global x ids, and the lanes that they met."""
    count = block[0] * groups
    buffers = [array.astype(np.int32).tobytes() for array in (np.arange(count), np.full(count, -1), np.ones(count))]
    bindings = [jobs.Binding(0, n, n, 0, 4 * count) for n in range(3)]
    pipeline = jobs.Pipeline(wavecc.compile(SOURCE, "vulkan").emit("spv"), "f", tuple(enumerate(block)))
    outcome = process.run(jobs.Dispatch(device.number, pipeline, (groups, 1, 1), buffers, bindings, [1]))
    return np.divmod(np.frombuffer(outcome.outputs[1], np.int32), 100)


@pytest.mark.parametrize("block", [(1, 1, 1), (6, 1, 1), (64, 1, 1), (100, 1, 1), (4, 2, 1), (8, 2, 4)])
def test_a_host_may_choose_any_workgroup(device, block):
    values, lanes = launch_emitted(device, block)
    assert values.tolist() == list(range(3 * block[0]))
    if block[1] == 1:
        assert lanes.tolist() == [x % device.subgroup_size for x in range(block[0])] * 3


def test_several_subgroups_take_their_elements_in_order(device, shuffled_ids):
    values, lanes = launch_emitted(device, (128, 1, 1))
    assert values.tolist() == list(range(384))
    assert lanes.tolist() == [x % device.subgroup_size for x in range(384)]


def test_a_call_that_the_device_splits_is_refused(device, monkeypatch):
    lanes, program = device.subgroup_size, wavecc.compile(SOURCE, "vulkan")
    loose = device._replace(features=device.features - {"computeFullSubgroups"}, pinned_sizes=())
    monkeypatch.setattr(launch, "choose_device", lambda _: loose)
    assert program.call("f", [1, 2]).tolist() == [100, 201]
    monkeypatch.setattr(launch, "choose_device", lambda _: loose._replace(subgroup_size=2 * lanes))
    with pytest.raises(wavecc.SimulationError, match=f"split the {2 * lanes} lanes of 'f' over several subgroups"):
        program.call("f", [1, 2])
