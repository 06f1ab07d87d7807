"""docs/mlir.md says what happens."""

import re
import runpy

import numpy as np

import wavecc
from support import ROOT, mlir
from support.tools import need

MANUAL = (ROOT / "docs" / "mlir.md").read_text(encoding="utf-8")


@mlir.on(mlir.LAVAPIPE[8])
def test_the_table_beside_mlir_opt(machine, monkeypatch):
    monkeypatch.delenv("VK_INSTANCE_LAYERS", raising=False)  # the table runs mlir-opt's modules, valid or not
    for program in ("mlir-opt-22", "mlir-translate-22", "spirv-val"):
        need(program)
    mlir.need_module("iree")
    assert runpy.run_path(str(ROOT / "bench" / "mlir_opt.py"))["table"]() in MANUAL


@mlir.on(mlir.LAVAPIPE[8])
def test_the_python_example(machine):
    mlir.need_module("iree")
    *setup, last = re.search(r"(?s)```python\n(.*?)\n```", MANUAL)[1].split("\n")
    names = {"wavecc": wavecc}
    exec("\n".join(setup), names)
    assert eval(last, names).tolist() == [3, 6]


def test_the_launch():
    mlir.build(re.search(r"(?s)```mlir\n(.*?)\n```", MANUAL)[1]).run("fill", out := np.zeros(3, np.float32), 2, 1.5)
    assert out.tolist() == [2.25, 2.25, 0]
