import json
import runpy
import sys

import pytest

from support import ROOT
from support.devices import LAVAPIPE_LANES, need_device
from wavecc.cli import main

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("target", [[], ["gfx942"]], ids=str)
@pytest.mark.parametrize("name", ["histogram", "spmv", "kmeans", "slots", "radix"])
def test_an_example_agrees_with_numpy(name, target, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, *target])
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert f"{name} on {''.join(target) or 'gfx1100'}" in capsys.readouterr().out


@pytest.mark.parametrize("lanes", LAVAPIPE_LANES[::2])
@pytest.mark.parametrize("name", ["histogram", "spmv", "kmeans", "slots", "radix"])
def test_an_example_runs_unchanged_on_vulkan(name, lanes, monkeypatch, capsys):
    need_device(monkeypatch, lanes)
    test_an_example_agrees_with_numpy(name, ["vulkan"], monkeypatch, capsys)


def test_builtins_lists_every_row_of_the_table(capsys):
    rows = [line for line in (EXAMPLES.parent / "builtins.def").read_text().splitlines() if line[:1] in ("B", "T")]
    assert main(["builtins", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["builtins"]
    assert [builtin["name"] for builtin in listed] == [row.split("(")[1].split(",")[0] for row in rows]
    assert main(["builtins", "mask_max_i32"]) == 0
    assert capsys.readouterr().out.split("\n")[0].split("  ") == [
        "int __builtin_amdgcn_wave_reduce_wrt_divergent_mask_max_i32(int, mask, strategy)",
        "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32",
    ]
    assert main(["builtins", "no_such_name"]) == 1
