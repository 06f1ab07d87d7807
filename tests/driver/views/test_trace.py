"""`wavecc run --trace`."""

import json
import re
from pathlib import Path

import pytest

from support.reductions import PREFIX, PRELUDE, c_function, run_command
from support.tools import need

SOURCE = f"""// Sums each group.
__attribute__((amdgpu_kernel)) void sums(float *out, const unsigned *masks, int trips) {{
  int i = __builtin_amdgcn_workitem_id_x();
  for (int trip = 0; trip < trips; trip++)
    out[i] = {PREFIX}fadd_f32(out[i], masks[i % 32], STRATEGY);
}}
"""
FIVE_LANES = "k.c 1.5,2,3,4,5 21,10,21,10,21 1 --block 5"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("k.c").write_text(SOURCE)
    return lambda line, strategy=0: run_command(capsys, "run", f"-DSTRATEGY={strategy}", *line.split())


@pytest.mark.parametrize("strategy", [0, 1, 2])
def test_trace(run, strategy):
    status, out, _ = run(f"{FIVE_LANES} --trace", strategy)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert "EXEC = 0x1f (lanes 0-4)" in lines
    assert any(line.startswith("k.c:5: out[i] = ") for line in lines)
    assert {"lanes 0, 2, 4: 1.5 3.0 5.0 -> 9.5", "lanes 1, 3: 2.0 4.0 -> 6.0", "[ 0] 9.5 6.0 9.5 6.0 9.5"} <= set(lines)
    assert lines[-1] == "out = [9.5, 6.0, 9.5, 6.0, 9.5]"


def test_trace_and_page_of_a_match(run):
    Path("m.c").write_text("long f(int key) { return __builtin_amdgcn_wave_match_run_i32(key); }")
    lines = {" ".join(line.split()) for line in run("m.c 7,7,9,7 --trace")[1].splitlines()}
    assert {"lanes 0-1: 7 7 -> 0x3", "lane 2: 9 -> 0x4", "lane 3: 7 -> 0x8"} <= lines
    assert run("m.c 7,7,9,7 --html m.html")[0] == 0
    assert re.search(r'"title": ?"match_run_i32"', Path("m.html").read_text())


HALF_SCAN = "s.c 1.5,0,3,4,5 21,10,21,10,21 --target gfx942"


@pytest.mark.parametrize("strategy", [0, 1, 2])
def test_trace_of_a_scan_lists_each_lane(run, strategy):
    Path("s.c").write_text(PRELUDE + c_function("f", "exclusive_fadd_f16", strategy))
    status, out, _ = run(f"{HALF_SCAN} --trace")
    lines = {" ".join(line.split()) for line in out.splitlines()}
    assert status == 0
    assert {"lanes 0, 2, 4: 1.5 3.0 5.0 -> -0.0 1.5 4.5", "lanes 1, 3: 0.0 4.0 -> -0.0 0.0"} <= lines


def test_trace_of_another_wave_beside_json(run):
    _, out, err = run(f"k.c range:34 {'-1,' * 32} 1 --block 34 --trace --watch 1 --json")
    assert json.loads(out)["outputs"]["out"][-1] == 65
    assert "lanes 0-1: 32.0 33.0 -> 65.0" in err


@pytest.mark.parametrize("strategy", [0, 1, 2])
def test_trace_of_final_code(run, strategy):
    need("llc-22")
    status, out, _ = run(f"{FIVE_LANES} --trace --stage final", strategy)
    assert status == 0
    assert re.search(r"(?s)k.c:\d+: .*\d  v_\w+ v\d+, ", out)
    assert "s_endpgm" in out
    assert re.search(r"s_load_b\d+ (s\[\d+:\d+\]), .* ; \1 = 0x", out)
    assert "$" not in out


def test_a_trace_ends_with_the_instruction_that_fails(run):
    status, out, _ = run("k.c 1,2 7,7,7 1 --block 3 --trace")
    assert status == 1
    assert re.search(r"GLOBAL_LOAD_DWORD.*; the run ends here$", out)
