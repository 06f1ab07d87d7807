"""Runs the Vulkan worker under the Khronos validation layer, so that any error of its finding fails the test."""

import json
import os
import tempfile
from functools import cache
from pathlib import Path

import pytest

from wavecc.runners.vulkan import process

_MANIFEST = "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"
_SETTINGS = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    # The break ends the worker, and so also fails a command that a test starts as a process of its own.
    "VK_KHRONOS_VALIDATION_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK",
    "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
    "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",
}
_DRIVER = Path(os.environ.get("VK_DRIVER_FILES", "/").split(os.pathsep)[0])
_ask = process._ask


@cache
def layer_folder():
    """A temporary folder with the manifest of the layer that lies beside the driver, or of the system's. Or None.

    conda-forge's manifest names the library without its folder, where the loader would not look.
    """
    for prefix in (*_DRIVER.parents, Path("/usr")):
        if (prefix / _MANIFEST).exists():
            manifest = json.loads((prefix / _MANIFEST).read_text())
            if (library := prefix / "lib" / manifest["layer"]["library_path"]).exists():
                manifest["layer"]["library_path"] = str(library.resolve())
            folder = tempfile.TemporaryDirectory()
            Path(folder.name, "validation.json").write_text(json.dumps(manifest))
            return folder
    return None


def _ask_and_read_log(worker, job):
    """`pytest.fail` gets past a test that expects an error of wavecc's."""
    try:
        return _ask(worker, job)
    finally:
        if "Validation Error" in worker.log:
            pytest.fail(worker.log)


def validate_vulkan(monkeypatch):
    """Without the layer this does nothing, and tests/runners/vulkan/test_validation.py skips."""
    if folder := layer_folder():
        for name, value in (_SETTINGS | {"VK_LAYER_PATH": folder.name}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(process, "_ask", _ask_and_read_log)
