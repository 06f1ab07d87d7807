"""The examples and the hardware benchmark, each of which compares its own results with NumPy's."""

import json
import runpy
import sys

import pytest

import wavecc
from support import ROOT
from support.spirv import validate


def run_script(monkeypatch, path, *arguments):
    monkeypatch.setattr(sys, "argv", [path, *map(str, arguments)])
    runpy.run_path(str(ROOT / path), run_name="__main__")


@pytest.mark.parametrize("name", ["histogram", "spmv", "kmeans"])
def test_example(sized_device, monkeypatch, capsys, name):
    validate(wavecc.compile(ROOT / f"examples/{name}.c", "vulkan").emit("spv"))
    run_script(monkeypatch, f"examples/{name}.py", "vulkan")
    assert "on vulkan" in capsys.readouterr().out


def test_benchmark(device, monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "bench/hardware")
    sizes = "--blocks 2 --rounds 8 --rows 1024 --repeats 2".split()
    run_script(monkeypatch, "bench/hardware/run.py", *sizes, "--json", tmp_path / "figures.json")
    assert "All checksums agree" in capsys.readouterr().out
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert figures["device"] == device.name
    assert figures["operations"]["fadd_f32"]["wavecc, strategy 1"]["4"] > 0
