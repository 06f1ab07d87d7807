"""`wavecc compile --dump-after`."""

import json
import re

import pytest

import wavecc
from support import ROOT
from support.reductions import PRELUDE, run_command
from wavecc.backend.amdgpu.stages import FROM_IR, FROM_MIR
from wavecc.backend.spirv.code import STAGES

SOURCE = """
static __attribute__((noinline)) int helper(int v, u64 m) { return REDUCE(smax_i32, v, m, 1); }
unsigned f(int v, u64 m, unsigned d) { return (helper(v, m) + (unsigned)REDUCE(add_i32, v, m, 2)) / d; }"""
ARGUMENTS = [1, 2, 5, 7], [3, 3, 12, 12], 2
RESULTS = [2, 2, 9, 9]


@pytest.fixture
def dump(tmp_path, capsys):
    (tmp_path / "a.c").write_text(PRELUDE + SOURCE)
    return lambda *arguments, file="a.c": run_command(capsys, "compile", tmp_path / file, "--dump-after", *arguments)


def test_each_stage_shows_its_work(dump):
    texts = {stage: dump(stage)[1] for stage in FROM_IR}

    def showing(sign):
        stages = [stage for stage, text in texts.items() if sign in text]
        return stages[0], stages[-1]

    assert showing("divergent.mask.add") == ("inline", "plan")
    assert showing("@wavecc.expansion") == ("rewrite", "rewrite")
    assert showing("@llvm.amdgcn.update.dpp") == ("link", "expand")
    assert showing("MASK_SMAX_PSEUDO") == ("select", "complete")
    assert showing("V_WRITELANE") == ("expand", "expand")
    for stage, language in [("inline", "ll"), ("plan", "ll"), ("select", "mir"), ("expand", "mir")]:
        assert wavecc.compile(texts[stage], language=language).call("f", *ARGUMENTS).tolist() == RESULTS


def test_the_stages_of_spirv_and_of_mir(dump, tmp_path):
    texts = [dump(stage, "--target", "vulkan")[1] for stage in STAGES]
    assert ["divergent.mask.add" in text for text in texts] == [True, True, True, False, False]
    assert all("define" in text for text in texts)
    assert dump("select", "-o", tmp_path / "a.mir") == (0, "", "")
    assert ["_PSEUDO_I32" in dump(stage, file="a.mir")[1] for stage in FROM_MIR] == [True, True, False, False]


def test_json_and_misuse(dump):
    assert json.loads(dump("link", "--json")[1])["output"] == dump("link")[1]
    status, output, errors = dump("selct")
    assert (status, output) == (1, "")
    assert "unknown stage 'selct'; the stages here are inline, plan," in errors
    assert "did you mean 'select'" in errors


def test_the_manual_lists_the_stages_in_order():
    listed = re.findall(r"(?m)^\| `([-a-z]+)` \|", (ROOT / "docs" / "internals.md").read_text())
    assert listed == [*FROM_IR, *STAGES]
