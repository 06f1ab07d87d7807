"""`wavecc run --trace`, and the page of `--html` in Chromium."""

import json
import re
from pathlib import Path

import pytest

from support.reductions import PREFIX, PRELUDE, c_function, run_command
from support.tools import need
from wavecc.driver.views import page as page_module
from wavecc.driver.views import watcher

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\"><!-- $data ${script}"
SOURCE = f"""// {HOSTILE}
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


def data_of(path):
    return json.loads(re.search(r'application/json">(.*)</script>', Path(path).read_text())[1])


@pytest.mark.parametrize(("target", "stage"), [("gfx942", "mir"), ("gfx1100", "mir"), ("gfx1100", "final")])
def test_arrows_start_where_the_values_came_from(run, target, stage):
    need("llc-22")
    masks = {"given": "m", "whole": "~0ul", "rows": "0x1000100010001ul << (LANE & 15)"}
    functions = [c_function(f"{name}{s}", "add_i32", s, mask=mask) for name, mask in masks.items() for s in (0, 1)]
    Path("f.c").write_text(PRELUDE + "".join(functions))
    opcodes = set()
    for name in ("given0", "given1", "whole0", "rows0"):
        run(f"f.c --kernel {name} range:64 -1 --target {target} --wave 64 --stage {stage} --html p.html")
        data = data_of("p.html")
        texts, shared = {number: text for number, text, _ in data["listings"]["mir"]}, data["shared"]
        for step in (step for step in data["steps"] if step["route"]):
            opcode, read = texts[step["line"]].split()[0 if stage == "final" else 2].upper(), dict(step["read"])
            if step["route"][0] in read and "ADD" not in opcode:
                opcodes.add(opcode)
                source, written = shared[read[step["route"][0]]], shared[step["written"][0][1]]
                assert all(source[start] == written[end] for start, end in shared[step["route"][1]]), opcode
    assert len(opcodes) >= 5, opcodes


def test_a_page_is_bounded(run, monkeypatch):
    monkeypatch.setattr(watcher, "MAX_STEPS", 300)
    monkeypatch.setattr(page_module, "MAX_LINES", 200)
    Path("k.c").write_text("// padding\n" * 1000 + SOURCE)
    run("k.c 1,2 3,3 50 --block 2 --html p.html")
    data = data_of("p.html")
    assert len(data["steps"]) == 300 < data["total"]
    assert len(data["listings"]["source"]) < 20
    assert any("fadd_f32" in text for _, text, _ in data["listings"]["source"])


@pytest.fixture(scope="module")
def browser():
    path = need("chromium")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def show(browser):
    page, problems = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def show(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield show
    page.close()
    assert not problems


def column(page, role):
    return [text for text in page.locator(f".column.{role} .cell text").all_text_contents() if text]


def test_the_page_shows_a_scan(run, show):
    Path("s.c").write_text(PRELUDE + c_function("f", "inclusive_fadd_f16", 0))
    run(f"{HALF_SCAN} --html p.html")
    page = show("p.html")
    assert column(page, "input") == ["1.5", "0.0", "3.0", "4.0", "5.0"]
    assert column(page, "output") == ["1.5", "0.0", "4.5", "4.0", "9.5"]


def test_the_page_steps_through_a_reduction(run, show):
    run(f"{FIVE_LANES} --html p.html")
    page = show("p.html")
    assert column(page, "input") == ["1.5", "2.0", "3.0", "4.0", "5.0"]
    assert column(page, "output") == ["9.5", "6.0", "9.5", "6.0", "9.5"]
    fills = page.locator(".column.input rect").evaluate_all("cells => cells.map(cell => getComputedStyle(cell).fill)")
    assert fills[0] == fills[2] == fills[4] != fills[1] == fills[3]
    assert "fadd_f32" in page.inner_text("#source .linked")
    assert any("wave.reduce" in line for line in page.locator("#ir .linked").all_inner_texts())

    crossings = 0
    while "begin" not in page.inner_text("#instruction"):
        page.keyboard.press("Shift+ArrowLeft")
        assert page.inner_text("#instruction") == page.inner_text("#mir .current").strip()
        if "DS_BPERMUTE" in page.inner_text("#instruction"):
            crossings += 1
            assert page.locator(".arrow").count() == len(column(page, "written")) == 5
    assert crossings >= 2

    before = int(page.input_value("#slider"))
    page.click("#next")
    assert int(page.input_value("#slider")) == before + 1
    page.click("#source .line[data-number='4']")
    assert "trips" in page.inner_text("#source .linked")


def test_users_text_stays_text(run, show):
    name = "<b>&amp;.c"
    Path(name).write_text(SOURCE)
    assert run(f"{name} 1,2 1,1 1 --block 2 --html p.html")[0] == 1
    page = show("p.html")
    assert page.title() == "sums - wavecc"
    assert page.inner_text("#source h2") == name
    assert HOSTILE in page.inner_text("#source .line")
    assert page.inner_text("#error").startswith(f"{name}:5:14: error: broken mask contract")
    assert page.locator("img, b").count() == 0


@pytest.mark.parametrize("kind", ["ll", "mir", "final"])
def test_every_step_of_other_inputs_draws(run, show, capsys, kind):
    if kind == "final":
        need("llc-22")
        assert run(f"{FIVE_LANES} --html p.html --stage final", 2)[0] == 0
    else:
        run_command(capsys, "compile", "k.c", "-DSTRATEGY=1", "-o", f"k.{kind}")
        assert run(f"{FIVE_LANES.replace('.c', '.' + kind)} --html p.html")[0] == 0
    page = show("p.html")
    assert page.is_visible("#source") == (kind == "final")
    drawn = page.evaluate("steps.filter((_, index) => (show(index), document.querySelector('.cell'))).length")
    assert drawn > 10
