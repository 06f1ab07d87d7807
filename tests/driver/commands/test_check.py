import json

import pytest

import wavecc
from support.reductions import PREFIX, run_command

SOURCE = f"unsigned f(unsigned v, unsigned m) {{ return {PREFIX}max_i32(v, m, 1); }}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "max.c").write_text(SOURCE)
    (tmp_path / "unused.c").write_text(SOURCE.replace("return", "").replace("unsigned f", "void f"))
    (tmp_path / "bad.mir").write_text(wavecc.compile(SOURCE).emit("mir").replace("S_MAX_U32", "S_MAX_I32"))


def test_passes(capsys):
    status, out, err = run_command(capsys, "check", "max.c", "--cases", 100, "--seed", 7, "--target", "gfx1201")
    assert (status, err) == (0, "")
    assert out.splitlines() == [
        "max.c:1:45: umax_i32 in 'f', strategy 1: passed",
        "1 call site on gfx1201 wave32: 1 passed (100 cases a site, seed 7)",
    ]


@pytest.mark.parametrize("command", ["check", "compile"])
def test_a_site_in_a_bundled_header_is_named_by_its_call(capsys, tmp_path, command):
    (tmp_path / "own.c").write_text(
        "#include <gpuintrin.h>\nunsigned f(unsigned v) {\n"
        "  uint64_t peers = __gpu_match_any_u32(__gpu_lane_mask(), v);\n  return __gpu_lane_sum_u32(peers, v);\n}\n"
    )
    sites = json.loads(run_command(capsys, command, "own.c", "--json")[1])["sites"]
    places = {site["operation"]: (site["file"], site["line"]) for site in sites}
    assert places == {"match_any_i32": ("own.c", 3), "add_i32": ("own.c", 4)}


def test_fails_with_a_table(capsys):
    status, out, _ = run_command(capsys, "check", "bad.mir")
    assert status == 1
    assert out.splitlines()[3].split() == ["0", "0x1", "0xffffffff", "0xffffffff", "0", "<-", "wrong"]


def test_json(capsys):
    status, out, _ = run_command(capsys, "check", "bad.mir", "--json")
    report = json.loads(out)
    (site,) = report["sites"]
    assert (status, report["ok"], site["status"], site["operation"]) == (1, False, "failed", "umax_i32")
    lane = {"lane": 0, "mask": "0x1", "value": "0xffffffff", "expected": "0xffffffff", "got": "0x0", "wrong": True}
    assert site["counterexample"] == {"exec": "0x1", "lanes": [lane]}
    assert json.loads(run_command(capsys, "check", "max.c", "--json")[1])["ok"] is True


def test_says_when_there_is_no_call_site(capsys):
    status, out, _ = run_command(capsys, "check", "unused.c")
    assert (status, out[:12]) == (0, "no call site")
    assert "1 passed" in run_command(capsys, "check", "unused.c", "-O0")[1]


@pytest.mark.parametrize("flags", [["--cases", "0"], ["--cases", "many"], ["--seed", "-1"], ["--max-steps", "0"]])
def test_wrong_calls(capsys, flags):
    status, _, err = run_command(capsys, "check", "max.c", *flags)
    assert status == 2
    assert flags[0] in err.splitlines()[-1]
