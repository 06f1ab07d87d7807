import json
import sys

import pytest

import wavecc
from support.reductions import PREFIX, run_command

pytest.importorskip("oxidd")

SOURCE = f"unsigned f(unsigned v, unsigned m) {{ return {PREFIX}max_i32(v, m, 1); }}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "max.c").write_text(SOURCE)
    (tmp_path / "wave.c").write_text(SOURCE.replace("m, 1", "~0u, 0"))
    (tmp_path / "none.c").write_text("int f(int v) { return v; }")


def test_json(capsys):
    status, out, _ = run_command(capsys, "prove", "wave.c", "--json")
    report = json.loads(out)
    assert (status, report["ok"], [site["status"] for site in report["sites"]]) == (0, True, ["proved"])


def test_a_counterexample_is_saved_as_a_failing_test(capsys, tmp_path):
    (tmp_path / "bad.mir").write_text(wavecc.compile(SOURCE).emit("mir").replace("S_MAX_U32", "S_MAX_I32"))
    status, out, _ = run_command(capsys, "prove", "bad.mir", "--save", "saved.mir")
    assert (status, out.splitlines()[-1]) == (1, "1 call site on gfx1100 wave32: 1 failed")
    status, out, _ = run_command(capsys, "test", "saved.mir")
    assert status == 1 and "<- wrong" in out


def test_no_site_is_no_proof(capsys):
    status, out, _ = run_command(capsys, "prove", "none.c")
    assert (status, out[:21]) == (1, "no call site to prove")


def test_the_timeout_leaves_a_site_unknown(capsys):
    status, out, _ = run_command(capsys, "prove", "max.c", "--timeout", "0.2", "--json")
    (site,) = json.loads(out)["sites"]
    assert (status, site["status"], site["error"]) == (1, "unknown", "note: the time limit of 0.2 seconds was reached")


@pytest.mark.parametrize("timeout", ["0", "-1", "nan", "inf", "soon"])
def test_a_wrong_timeout(capsys, timeout):
    status, _, err = run_command(capsys, "prove", "max.c", "--timeout", timeout)
    assert status == 2 and "--timeout" in err.splitlines()[-1]
    with pytest.raises(wavecc.SimulationError, match="positive number of seconds"):
        wavecc.compile(SOURCE).prove(timeout=timeout if timeout == "soon" else float(timeout))


def test_without_the_extra(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "oxidd", None)
    status, _, err = run_command(capsys, "prove", "max.c")
    assert status == 1 and "wavecc[prove]" in err


def test_only_amdgpu_code_is_proved(capsys):
    status, _, err = run_command(capsys, "prove", "max.c", "--target", "vulkan")
    assert status == 1 and "use a gfx target" in err
