"""Listing and choosing devices, and what is said when something is missing."""

import json
import sys

import numpy as np
import pytest

import wavecc
from support.reductions import PRELUDE, c_function, run_command
from wavecc.runners.vulkan import devices, jobs, launch, worker


def made_up(number, name, kind):
    return jobs.Device(number, name, kind, "", (1, 3), 32, (), frozenset(), {})


MACHINE = [
    made_up(0, "llvmpipe (LLVM 21, 256 bits)", "CPU"),
    made_up(1, "Acme Graphics 770", "integrated GPU"),
    made_up(2, "Acme Graphics 9070", "discrete GPU"),
]


@pytest.mark.parametrize(
    ("wanted", "number"), [(None, 2), (0, 0), ("1", 1), (np.int64(1), 1), ("9070", 2), (" LLVM", 0), ("lavapipe", 0)]
)
def test_choice(monkeypatch, wanted, number):
    monkeypatch.setattr(devices, "list_devices", lambda: MACHINE)
    assert devices.choose_device(wanted).number == number


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (7, "there is no device 7; choose from device 0"),
        ("7", "there is no device '7'"),
        (-1, "there is no device -1"),
        ("acme", r"more than one device matches 'acme'; choose from device 1 \(Acme Graphics 770\), device 2"),
        (1.0, "must be a number or part of a name"),
    ],
)
def test_bad_choice(monkeypatch, wanted, message):
    monkeypatch.setattr(devices, "list_devices", lambda: MACHINE)
    with pytest.raises(wavecc.SimulationError, match=message):
        devices.choose_device(wanted)


def test_command(device, capsys):
    status, out, _ = run_command(capsys, "devices")
    assert status == 0
    assert f"{device.number}: {device.name} (default)\n" in out
    listing = json.loads(run_command(capsys, "devices", "--json")[1])
    assert device.subgroup_size in listing["devices"][listing["default"]]["subgroup_sizes"]


def test_run_command(device, capsys, tmp_path):
    (file := tmp_path / "f.c").write_text(PRELUDE + c_function("f", "add_i32", 0))
    words = ["run", file, "--target", "vulkan", "1,2,3,4", "5,10,5,10", "--device"]
    status, out, _ = run_command(capsys, *words, device.number, "--json")
    assert (status, json.loads(out)["outputs"]["return"]) == (0, [4, 6, 4, 6])
    status, _, error = run_command(capsys, *words, "abacus")
    assert status == 1
    assert "there is no device 'abacus'" in error


def test_no_driver(device, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    status, _, error = run_command(capsys, "devices")
    assert status == 1
    assert "no Vulkan driver offers a device" in error
    assert "VK_DRIVER_FILES limits the search" in error


@pytest.mark.parametrize(
    ("raised", "message"), [("ImportError", r"pip install 'wavecc\[vulkan\]'"), ("OSError", "the Vulkan loader")]
)
def test_no_package_or_loader(monkeypatch, tmp_path, raised, message):
    (tmp_path / "vulkan.py").write_text(f"raise {raised}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "vulkan", raising=False)
    with pytest.raises(jobs.Failure, match=message):
        worker.serve(None)


def test_lost_device(device, monkeypatch):
    import vulkan

    def lose(*_):
        raise vulkan.VkErrorDeviceLost

    monkeypatch.setattr(worker, "_open", lose)
    with pytest.raises(jobs.Failure, match="the device was lost"):
        worker.serve(jobs.Dispatch(0, jobs.Pipeline(b"", "k"), (1, 1, 1), [], [], []))


@pytest.mark.parametrize(
    ("builtin", "mask", "feature"),
    [
        ("fadd_f64", "m", "shaderFloat64"),
        ("add_i32", "m", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"),
        ("add_i32", "3ul << (LANE & ~1)", "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"),
        ("add_i64", "-1ul", "shaderSubgroupExtendedTypes"),
    ],
)
def test_missing_feature(device, monkeypatch, builtin, mask, feature):
    monkeypatch.setattr(launch, "choose_device", lambda _: device._replace(features=device.features - {feature}))
    program = wavecc.compile(PRELUDE + c_function("f", builtin, 0, mask=mask), "vulkan")
    with pytest.raises(wavecc.SimulationError, match=rf"needs {feature} \(for .*\), which device \d"):
        program.call("f", 1, 1, exec=1)


@pytest.mark.parametrize(
    ("place", "needed", "other"),
    [
        ("buffer", "shaderBufferInt64Atomics", "shaderSharedInt64Atomics"),
        ("shared", "shaderSharedInt64Atomics", "shaderBufferInt64Atomics"),
    ],
)
def test_wide_atomics_need_the_feature_of_their_memory(device, monkeypatch, place, needed, other):
    source = """#include <gpuintrin.h>
    __gpu_kernel void k(long *buffer) {
      static __gpu_local long shared[1];
      if (__gpu_thread_id_x() == 0) *shared = 0;
      __gpu_sync_threads();
      __atomic_fetch_add(PLACE, 1l << 40, __ATOMIC_RELAXED);
      __gpu_sync_threads();
      if (__gpu_thread_id_x() == 0) *buffer += *shared;
    }"""
    program, total = wavecc.compile(source, "vulkan", defines={"PLACE": place}), np.zeros(1, np.int64)
    monkeypatch.setattr(launch, "choose_device", lambda _: device._replace(features=device.features - {other}))
    program.run("k", total, block=20)
    assert total[0] == 20 << 40
    monkeypatch.setattr(launch, "choose_device", lambda _: device._replace(features=device.features - {needed}))
    with pytest.raises(wavecc.SimulationError, match=rf"needs {needed} \(for 64-bit atomics on"):
        program.run("k", total, block=20)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": (1, 0)}, "only Vulkan 1.0"),
        ({"name": "llvmpipe", "subgroup_size": 32}, "wrong results with vectors of more than 512 bits"),
        ({"name": "Acme", "subgroup_size": 128, "pinned_sizes": ()}, "its subgroups have 128 lanes"),
        ({"name": "Acme", "subgroup_size": 64, "pinned_sizes": (32, 64)}, "of 4 lanes, but .* of 32 or 64 lanes"),
    ],
)
def test_unfit_device(device, monkeypatch, change, message):
    monkeypatch.setattr(launch, "choose_device", lambda _: device._replace(**change))
    with pytest.raises(wavecc.SimulationError, match=message):
        wavecc.compile("int f(int v) { return v; }", "vulkan", 4).call("f", 1)
