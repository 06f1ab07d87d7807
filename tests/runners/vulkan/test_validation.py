"""The validation layer is really there, and what it finds fails a test."""

import subprocess
import sys

import numpy as np
import pytest

import wavecc
from support.validation import layer_folder
from wavecc.runners.vulkan import launch, requirements

SOURCE = "__attribute__((amdgpu_kernel)) void k(float *p) { *p += *p; }"
EMPTY_BUFFER = """
import wavecc
from wavecc.runners.vulkan import jobs
from wavecc.runners.vulkan import process
binary = wavecc.compile("__attribute__((amdgpu_kernel)) void k() {}", "vulkan").emit("spv")
process.run(jobs.Dispatch(0, jobs.Pipeline(binary, "k"), (1, 1, 1), [b""], [], []))
"""


@pytest.fixture(autouse=True)
def layer(device):
    if not layer_folder():
        pytest.skip("the Khronos validation layer is not installed")


def test_a_wrong_call_fails(device, monkeypatch):
    monkeypatch.setattr(requirements, "check_launch", lambda *_: None)
    groups = device.limits["maxComputeWorkGroupCount[1]"] + 1
    with pytest.raises(pytest.fail.Exception, match="VUID-vkCmdDispatch-groupCountY-00387"):
        wavecc.compile(SOURCE, "vulkan").run("k", np.ones(1, np.float32), grid=(1, groups), block=1)


def test_a_mode_that_the_device_lacks_fails(device, monkeypatch):
    """Only where it does lack it, as lavapipe and NVIDIA's driver do."""
    feature = "shaderDenormPreserveFloat32"
    if feature in device.features:
        pytest.skip(f"{device} has {feature}")
    boastful = device._replace(features=device.features | {feature}, denormal_independence="ALL")
    monkeypatch.setattr(launch, "choose_device", lambda _: boastful)
    with pytest.raises(pytest.fail.Exception, match="DenormPreserve"):
        wavecc.compile(SOURCE, "vulkan").run("k", np.ones(1, np.float32), block=1)


def test_another_process_fails_too():
    done = subprocess.run([sys.executable, "-c", EMPTY_BUFFER], capture_output=True, text=True, check=False)
    assert done.returncode and "VUID-VkBufferCreateInfo-size-00912" in done.stderr
