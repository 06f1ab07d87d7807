"""The Vulkan device that tests run on: the default one, which in CI is lavapipe."""

import pytest

import wavecc
from support.validation import validate_vulkan
from wavecc.runners.vulkan.devices import choose_device

LAVAPIPE_LANES = (4, 8, 16)


def need_device(monkeypatch, lanes=8):
    """The device. lavapipe gets subgroups of `lanes`; any other keeps its own. Without one, the test is skipped."""
    monkeypatch.setenv("LP_NATIVE_VECTOR_WIDTH", str(32 * lanes))
    validate_vulkan(monkeypatch)
    try:
        device = choose_device()
    except wavecc.Error as error:
        pytest.skip(str(error))
    if "VK_SUBGROUP_FEATURE_CLUSTERED_BIT" not in device.features:
        pytest.skip(f"{device} has no clustered reductions")
    assert device.subgroup_size == lanes or not device.is_lavapipe
    return device
