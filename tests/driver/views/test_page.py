"""The page of `wavecc run --html`, in Chromium and Firefox."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support.reductions import PREFIX, PRELUDE, c_function, run_command
from support.tools import need
from wavecc.driver.views import listings, page, replay, watcher

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\"><!-- $data ${script}"
SUMS = f"""// {HOSTILE}
__attribute__((amdgpu_kernel)) void sums(float *out, const unsigned *masks, int trips) {{
  int i = __builtin_amdgcn_workitem_id_x();
  for (int trip = 0; trip < trips; trip++)
    out[i] = {PREFIX}fadd_f32(out[i], masks[i % 32], STRATEGY);
}}
"""
FIVE_LANES = "k.c 1.5,2,3,4,5 21,10,21,10,21 1 --block 5"
STORES = """__attribute__((amdgpu_kernel)) void fill(int *out, int trips) {
  int i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
  unsigned x = i;
  for (int trip = 0; trip < trips; trip++) x = x * x + 3;
  out[i] = x;
}
"""
TOO_FEW = "zeros:110 0 --grid 2 --block 64"  # thread 110 is lane 14 of the fourth wave


def write(name, text):
    Path(name).write_text(text)


def column(tab, role):
    return [text for text in tab.locator(f".column.{role} .cell text").all_text_contents() if text]


def marked_lanes(tab):
    return tab.locator(".lane.faulty").evaluate_all("lanes => lanes.map(lane => Number(lane.dataset.lane))")


def marked_line(tab, kind="faulty"):
    line = tab.locator(f"#source .line.{kind}")
    assert line.is_visible()
    return tab.inner_text("#source h2"), int(line.get_attribute("data-number"))


def chosen(tab, menu):
    return tab.locator(f"#{menu} option:checked").text_content()


def is_in_sight(element):
    """Whether nothing cuts off or covers the middle of its left and right edges."""
    return element.evaluate("""element => {
      const { left, right, top, height } = element.getBoundingClientRect();
      return [left + 2, right - 2].every((x) => document.elementsFromPoint(x, top + height / 2).includes(element));
    }""")


def data():
    return json.loads(re.search(r'application/json">(.*)</script>', Path("p.html").read_text())[1])


def test_steps_through_a_reduction(show):
    write("k.c", SUMS)
    tab = show(f"{FIVE_LANES} -DSTRATEGY=0")
    assert not tab.is_visible("#problems")
    assert column(tab, "input") == ["1.5", "2.0", "3.0", "4.0", "5.0"]
    assert column(tab, "output") == ["9.5", "6.0", "9.5", "6.0", "9.5"]
    fills = tab.locator(".column.input rect").evaluate_all("cells => cells.map(cell => getComputedStyle(cell).fill)")
    assert fills[0] == fills[2] == fills[4] != fills[1] == fills[3]
    assert tab.locator(".lane .group").all_text_contents() == list("ABABA")
    assert "fadd_f32" in tab.inner_text("#source .linked")
    assert any("wave.reduce" in line for line in tab.locator("#ir .linked").all_inner_texts())

    crossings = 0
    while "begin" not in (instruction := tab.inner_text("#instruction")):
        assert instruction == tab.inner_text("#mir .current").strip()
        if "DS_BPERMUTE" in instruction:
            crossings += 1
            assert tab.locator(".arrow").count() == len(column(tab, "written")) == 5
        tab.keyboard.press("Shift+ArrowLeft")
    assert crossings >= 2

    before = int(tab.input_value("#slider"))
    tab.click("#next")
    assert int(tab.input_value("#slider")) == before + 1
    tab.click("#source .line[data-number='4']")
    assert "trips" in tab.inner_text("#source .linked")


def test_a_scan(show):
    write("s.c", PRELUDE + c_function("f", "inclusive_fadd_f16", 0))
    tab = show("s.c 1.5,0,3,4,5 21,10,21,10,21 --target gfx942")
    assert column(tab, "input") == ["1.5", "0.0", "3.0", "4.0", "5.0"]
    assert column(tab, "output") == ["1.5", "0.0", "4.5", "4.0", "9.5"]


@pytest.mark.parametrize(("target", "stage"), [("gfx942", "mir"), ("gfx1100", "mir"), ("gfx1100", "final")])
def test_arrows_start_where_the_values_came_from(run, target, stage):
    need("llc-22")
    masks = {"given": "m", "whole": "~0ul", "rows": "0x1000100010001ul << (LANE & 15)"}
    functions = [c_function(f"{name}{s}", "add_i32", s, mask=mask) for name, mask in masks.items() for s in (0, 1)]
    write("f.c", PRELUDE + "".join(functions))
    opcodes = set()
    for name in ("given0", "given1", "whole0", "rows0"):
        run(f"f.c --kernel {name} range:64 -1 --target {target} --wave 64 --stage {stage}")
        held = data()
        texts, shared = {number: text for number, text, _ in held["listings"]["code"][stage]}, held["shared"]
        for step in (step for step in held["waves"][0]["steps"] if step["route"]):
            opcode = texts[step["line"]].split()[0 if stage == "final" else 2].upper()
            read = {name: cells for name, cells, _ in step["read"]}
            if step["route"][0] in read and "ADD" not in opcode:
                opcodes.add(opcode)
                source, written = shared[read[step["route"][0]]], shared[step["written"][0][1]]
                assert all(source[start] == written[end] for start, end in shared[step["route"][1]]), opcode
    assert len(opcodes) >= 5, opcodes


def test_users_text_stays_text(show):
    write(name := "<b>&amp;.c", SUMS)
    tab = show(f"{name} 1,2 1,1 1 --block 2 -DSTRATEGY=0", 1)
    assert tab.title() == "sums - wavecc"
    assert tab.inner_text("#source h2") == name
    assert HOSTILE in tab.inner_text("#source .line")
    assert tab.inner_text("#problems").startswith(f"{name}:5:14: error: broken mask contract")
    assert tab.locator("img, b").count() == 0


@pytest.mark.parametrize("kind", ["ll", "mir", "final"])
def test_every_step_of_other_inputs_draws(show, capsys, kind):
    write("k.c", SUMS)
    if kind == "final":
        need("llc-22")
        tab = show(f"{FIVE_LANES} --stage final -DSTRATEGY=2")
    else:
        run_command(capsys, "compile", "k.c", "-DSTRATEGY=1", "-o", f"k.{kind}")
        tab = show(FIVE_LANES.replace(".c", f".{kind}"))
    assert tab.is_visible("#source") == (kind == "final")
    assert tab.evaluate("wave.steps.every((_, index) => (show(index), document.querySelector('.cell')))")
    assert tab.evaluate("wave.steps.length") > 10


# Faults and findings.


def test_opens_at_the_fault_in_its_wave(show):
    write("k.c", STORES)
    tab = show(f"k.c {TOO_FEW}", 1)
    assert chosen(tab, "waves") == "wave 1 in workgroup 1"
    assert marked_line(tab) == ("k.c", 5)
    assert marked_lanes(tab) == list(range(14, 32))
    assert "GLOBAL_STORE" in tab.inner_text("#instruction")
    assert "110" in column(tab, "read")
    tab.keyboard.press("ArrowLeft")
    assert not marked_lanes(tab)
    tab.click("#mir .line:has-text('GLOBAL_STORE')")
    assert marked_lanes(tab)


def test_the_fault_is_not_shown_over_a_watched_wave(show):
    write("k.c", STORES)
    tab = show(f"k.c {TOO_FEW} --watch 1", 1)
    assert chosen(tab, "waves") == "wave 1 in workgroup 0"
    assert not tab.evaluate("wave.steps.some((_, index) => (show(index), document.querySelector('.faulty')))")
    tab.click("#problems button")
    assert (chosen(tab, "waves"), marked_lanes(tab)[0]) == ("wave 1 in workgroup 1", 14)
    tab = show(f"k.c {TOO_FEW} --watch 9", 1)
    assert "before wave 9" in tab.inner_text("#notice")
    assert marked_lanes(tab)[0] == 14


def test_the_last_steps_of_a_long_run_are_kept(show, monkeypatch):
    monkeypatch.setattr(page, "MAX_REGISTER_BYTES", 20_000)
    write("k.c", STORES)
    tab = show("k.c zeros:3 1200 --block 4", 1)
    number, total = (int(n.replace(",", "")) for n in re.findall(r"[\d,]+", tab.inner_text("#position")))
    assert number == total > replay.MAX_STEPS_OUTSIDE_SITES + replay.LAST_STEPS
    assert marked_lanes(tab) == [3]
    assert [step["number"] for step in data()["waves"][0]["steps"]][-100:] == list(range(total - 99, total + 1))
    assert "This page holds" in tab.inner_text("#notice")
    x = 3
    for _ in range(1200):
        x = (x * x + 3) % 2**32
    assert hex(x) in column(tab, "read")


def test_a_page_is_bounded(run, monkeypatch):
    monkeypatch.setattr(replay, "MAX_STEPS", 300)
    monkeypatch.setattr(replay, "LAST_STEPS", 100)
    monkeypatch.setattr(listings, "MAX_LINES", 200)
    write("k.c", "// padding\n" * 1000 + SUMS)
    run("k.c 1,2 3,3 50 --block 2 -DSTRATEGY=0")
    (wave,), ((_, source),) = data()["waves"], data()["listings"]["sources"]
    assert len(wave["steps"]) == 400 < wave["total"]
    assert len(source) < 20
    assert any("fadd_f32" in text for _, text, _ in source)


@pytest.mark.parametrize("stage", ["mir", "final"])
def test_a_broken_contract_shows_its_masks(show, stage):
    need("llc-22")
    write("k.c", SUMS)
    tab = show(f"k.c 1,2,3,4,5 3,3,12,28,0xF0 1 --block 5 -DSTRATEGY=0 --stage {stage}", 1)
    assert column(tab, "mask") == ["0x3", "0x3", "0xc", "0x1c", "0x10"]
    assert (marked_line(tab), marked_lanes(tab)) == (("k.c", 5), [2, 3, 4])
    assert not column(tab, "output")
    assert ("dry run" in tab.inner_text("#mir h2")) == (stage == "final")


FINDINGS = """#include <gpuintrin.h>
#include <stdio.h>
static __gpu_local int first[64], second[64];
__gpu_kernel void k(int *out, int *runs, int n) {
  int t = __gpu_thread_id_x();
  second[t] = t;
  if (t < n) first[t + 3] = -1;
  if (t < 60) __gpu_sync_threads();
  for (int trip = 0; trip < 2 * n; trip++) out[t] += second[t] * trip;
  if (t == 0) printf("run %d\\n", ++*runs);
  out[t] += first[t | 3];
}
"""


@pytest.mark.findings
def test_each_finding_can_be_reached_and_nothing_is_doubled(show, capsys, caplog, monkeypatch):
    for name in ("LAST_STEPS", "STEPS_BEFORE_PROBLEM", "MAX_STEPS"):
        monkeypatch.setattr(replay, name, 2)
    write("k.c", FINDINGS)
    line = "k.c zeros:64 [0] 64 --block 64"
    plain, logged = run_command(capsys, "run", *line.split()), caplog.messages[:]
    tab = show(line)
    assert (0, tab.out, tab.err) == plain
    assert caplog.messages == 2 * logged
    assert plain[1].count("run 1\n") == 1

    items = tab.locator("#problems button:not(.other)")
    kinds = [re.search(r"warning: ([^:]+)", text)[1] for text in items.all_inner_texts()]
    assert kinds == ["data race", "out-of-bounds", "divergent barrier"]
    assert (chosen(tab, "waves"), marked_line(tab)[1], marked_lanes(tab)) == ("wave 1 in workgroup 0", 7, [29, 30, 31])
    items.nth(1).click()
    assert "out-of-bounds" in tab.inner_text("#problems .open")
    items.nth(2).click()
    assert (marked_line(tab)[1], marked_lanes(tab)) == (8, [28, 29, 30, 31])
    assert "BARRIER" in tab.inner_text("#instruction")


RACES = """#include <gpuintrin.h>
static volatile __gpu_local int cell;
__gpu_kernel void k(int *out) {
  int t = __gpu_thread_id_x();
  if (t == 37) out[0] = cell;
  if (t == 2) cell = 1;
}
"""


@pytest.mark.findings
def test_findings_in_several_waves(show, monkeypatch):
    write("k.c", RACES)
    tab = show("k.c zeros:2 --block 64", 1)
    assert (chosen(tab, "waves"), marked_line(tab)[1], marked_lanes(tab)) == ("wave 1 in workgroup 0", 5, [5])
    tab.click("#problems button:has-text('data race')")
    assert (chosen(tab, "waves"), marked_line(tab)[1], marked_lanes(tab)) == ("wave 0 in workgroup 0", 6, [2])
    assert marked_line(tab, "noted")[1] == 5

    monkeypatch.setattr(watcher, "MAX_WAVES", 1)
    tab = show("k.c zeros:2 --block 64", 1)
    tab.click("#problems button:has-text('data race')")
    assert "--watch 0" in tab.inner_text("#problems .open")


def test_a_finding_that_ends_the_run(show):
    write("k.c", FINDINGS)
    tab = show("k.c zeros:64 [0] 64 --block 64 --sanitize error", 1, width=800)
    assert tab.locator("#problems li.error").count() == tab.locator("#problems li").count() == 1
    assert (marked_line(tab)[1], marked_lanes(tab)) == (7, [29, 30, 31])
    assert tab.is_disabled("#next")
    assert is_in_sight(tab.locator(".lane.faulty rect").first)


def test_a_wave_that_misses_a_barrier(show):
    write("k.c", RACES.replace("if (t == 37) out[0] = cell;", "if (t < 32) __gpu_sync_threads();"))
    tab = show("k.c zeros:2 --block 64", 1)
    assert (chosen(tab, "waves"), marked_line(tab)[1]) == ("wave 1 in workgroup 0", 5)
    assert "ENDPGM" in tab.inner_text("#instruction")
    assert "BARRIER" in tab.inner_text("#mir .faulty")


@pytest.mark.parametrize("stage", ["mir", "final"])
def test_a_failed_run_replaces_the_old_page_and_bad_input_does_not(run, stage):
    need("llc")
    write("k.c", STORES)
    write("p.html", "old")
    assert run(f"k.c zeros:32 --stage {stage}")[0] == 1
    assert Path("p.html").read_text() == "old"
    assert run(f"k.c {TOO_FEW} --stage {stage}")[0] == 1
    assert "out-of-bounds" in data()["problems"][0]["headline"]


# Final code, and other languages.


@pytest.mark.parametrize("kind", ["c", "hsaco", "s", "bare"])
def test_a_fault_of_machine_code(show, kind):
    write("k.c", STORES)
    file = {"c": "k.c", "s": "k.s"}.get(kind, "k.hsaco")
    flags = {"hsaco": ["-gline-tables-only"], "s": ["-S"]}.get(kind, [])
    if kind != "c":
        target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-O2"]
        subprocess.run([need("clang-22"), *target, *flags, "k.c", "-o", file], check=True)
    need("llc-22")
    tab = show(f"{file} i32:{TOO_FEW} --stage final --sanitize off", 1)
    assert tab.inner_text("#mir h2") == "Assembly"
    assert marked_lanes(tab) == list(range(14, 32))
    store = tab.inner_text("#instruction")
    names = tab.locator(".heading.read").all_text_contents()
    assert store.startswith("global_store_b32")
    assert names and names == re.findall(r"\bv(?:\d+|\[\d+:\d+\])", store)
    assert "$" not in json.dumps(data()["waves"])
    assert tab.is_visible("#ir") == (kind == "c")
    if kind == "bare":
        assert not tab.is_visible("#source")
    elif kind == "s":
        assert "global_store_b32" in tab.inner_text("#source .faulty")
    else:
        assert marked_line(tab) == ("k.c", 5)
    if kind == "hsaco":
        os.utime("k.hsaco", (0, 0))
        assert not show(f"k.hsaco i32:{TOO_FEW}", 1).is_visible("#source")


@pytest.mark.parametrize(("suffix", "stage"), [("c", "mir"), ("c", "final"), ("cpp", "mir"), ("hip", "final")])
def test_a_kernel_in_an_included_file(show, suffix, stage):
    need("clang-22")
    os.mkdir("lib")
    kernel = "__attribute__((global))" if suffix == "hip" else "__attribute__((amdgpu_kernel))"
    write("lib/fill.h", STORES.replace("__attribute__((amdgpu_kernel))", kernel))
    write(f"k.{suffix}", '#include "lib/fill.h"\n' + "// not the kernel\n" * 6)
    tab = show(f"k.{suffix} {TOO_FEW} --stage {stage}", 1)
    assert tab.inner_text("#title") == "fill"
    assert marked_line(tab) == marked_line(tab, "linked") == ("lib/fill.h", 5)
    assert "out[i] = x" in tab.inner_text("#source .faulty")


def test_the_source_follows_the_step_from_file_to_file(show):
    write("put.h", "static void put(int *out, int i) {\n  out[i] = 7;\n}\n")
    write("k.c", '#include "put.h"\n' + STORES.replace("out[i] = x", "put(out, x)"))
    tab = show(f"k.c {TOO_FEW}", 1)
    assert marked_line(tab) == ("put.h", 2)
    tab.evaluate("show(wave.steps.findIndex((step) => places.get(linkOf(step))?.line === 3))")
    assert marked_line(tab, "linked") == ("k.c", 3)


# What a cell and a line can hold.


def test_doubles_fit_at_every_width(show):
    write("d.c", f"double f(double v) {{ return {PREFIX}fadd_f64(v, ~0ul, 0); }} // {'x' * 1000}")
    tab = show("d.c 1.2345678901234567e-200,-7.654321098765432e+300")
    for width in (800, 901, 1000, 1100, 1400):
        tab.set_viewport_size({"width": width, "height": 860})
        tab.reload()
        assert is_in_sight(tab.locator(".column.output rect").first), width
        shown = [float(text.removeprefix("≈")) for text in column(tab, "input")]
        assert shown == pytest.approx([1.2345678e-200, -7.654321e300], rel=1e-3, abs=0), width
        assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert re.search(r"x\.\.\. \(\d+ more characters\)$", tab.inner_text("#source .line"))


def test_integers_have_the_sign_of_the_function(show):
    write("u.c", f"T f(T v) {{ return {PREFIX}add_i32(v, ~0ul, 0); }}")
    tab = show("u.c 4294967290,1 -DT=unsigned")
    assert (column(tab, "input"), column(tab, "output")) == (["4294967290", "1"], ["4294967291"] * 2)
    assert not [cell for cells in data()["shared"] for cell in cells if cell in ("-6", "-5")]
    tab.select_option("#integers", "signed")
    assert column(tab, "output") == ["-5", "-5"]
    assert column(show("u.c -6,1 -DT=int"), "output") == ["-5", "-5"]


TWO = f"""float f(int count, float weight, unsigned long mask) {{
  int counts = {PREFIX}add_i32(count, mask, 0);
  float weights = {PREFIX}fadd_f32(weight, mask, 0);
  return weights / counts;
}}
"""


def test_move_follows_one_of_the_reductions_that_share_a_mask(show):
    write("two.c", TWO)
    tab = show("two.c 1,2,3,4,5 0.5,1.5,2.5,3.5,4.5 21,10,21,10,21")
    options = tab.locator("#visits option:enabled").all_text_contents()
    assert options == ["1. line 2: add_i32, strategy 0", "2. line 3: fadd_f32, strategy 0"]
    assert any(len(step["visits"]) == 2 for step in data()["waves"][0]["steps"])

    def walk(button):
        return tab.evaluate(
            """id => {
              const seen = [];
              for (;; byId(id).click()) {
                const written = [...document.querySelectorAll(".column.written .cell text")].map((c) => c.textContent);
                seen.push([byId("visits").value, current, written.join(" ")]);
                if (byId(id).disabled) return seen;
              }
            }""",
            button,
        )

    tab.select_option("#visits", "0")
    forward = walk("next-move")
    visits = [visit for visit, _, _ in forward]
    assert visits == sorted(visits)
    assert min(visits.count("0"), visits.count("1")) > 4
    assert all(("." in written) == (visit == "1") for visit, _, written in forward if written)
    assert walk("previous-move") == forward[::-1]


def go_to(tab, instruction):
    tab.locator("#mir .line.ran", has_text=instruction).first.click()


NUMBERS = f"""__attribute__((amdgpu_kernel)) void k(unsigned *out, float *floats, const int *in) {{
  int i = __builtin_amdgcn_workitem_id_x();
  out[i] = {PREFIX}add_i32(in[i], 7, 0);
  floats[i] += 0.25f;
  out[i + 3] = i * i * i * 3000000;
}}
"""


def test_numbers_read_as_their_types(show):
    write("k.c", NUMBERS)
    tab = show("k.c zeros:6 1.5,2.5,3.5 [-10,3,-4] --block 3")
    assert (column(tab, "input"), column(tab, "output")) == (["-10", "3", "-4"], ["-11"] * 3)
    go_to(tab, "V_ADD_F32")
    assert column(tab, "read") == ["1.5", "2.5", "3.5"]
    seen = [cells for cells in data()["shared"] if isinstance(cells[0], str)]
    assert not any("0x3fc00000" in cells for cells in seen)  # which is 1.5, also where it is loaded
    assert ["0x0", "0x2dc6c0", "0x16e3600"] in [cells[:3] for cells in seen]


ON_THE_HEADER = """#include <wavecc.hpp>
extern "C" __attribute__((amdgpu_kernel)) void k(int *out, const int *in) {
  int t = __builtin_amdgcn_workitem_id_x();
  auto group = wavecc::labeled_partition(wavecc::coalesced_threads(), t % 2);
  out[t] = wavecc::reduce(group, in[t], [](int a, int b) {
    return a * b;
  });
  out[t + 5] = wavecc::inclusive_scan(group, in[t] * 0.5f);
}
"""


def test_a_kernel_on_the_header(show):
    need("clang-22")
    write("k.cpp", ON_THE_HEADER)
    tab = show("k.cpp zeros:10 [2,-3,4,5,6] --block 5")
    assert tab.inner_text("#caption") == "Lanes: wavecc::reduce, 2 groups"
    assert tab.locator(".lane .group").all_text_contents() == list("ABABA")
    assert (column(tab, "input"), column(tab, "output")) == (
        ["2", "-3", "4", "5", "6"],
        ["48", "-15", "48", "-15", "48"],
    )
    tab.click("#source .line.ran[data-number='6']")
    assert (marked_line(tab, "linked")[1], "wavecc::reduce" in tab.inner_text("#caption")) == (6, True)
    tab.select_option("#visits", "1")
    assert "wavecc::inclusive_scan" in tab.inner_text("#caption")
    assert column(tab, "output") == ["1.0", "-1.5", "3.0", "1.0", "6.0"]


@pytest.mark.parametrize("width", [950, 1151, 1280, 1366])
def test_wide_values_are_whole_and_the_headings_stay(show, width):
    write("s.c", PRELUDE + c_function("f", "or_i64", 0, mask="~0ul"))
    values = [0x7123_4567_0000_0000 + (1 << 24 + lane % 8) for lane in range(64)]
    tab = show(f"s.c {','.join(map(str, values))} 0 --target gfx942", width=width)
    assert column(tab, "input") == list(map(hex, values))
    tab.locator("#frame").evaluate("frame => frame.scrollTop = frame.scrollHeight")
    tab.wait_for_function("() => document.querySelector('.headings').getAttribute('transform') != 'translate(0 0)'")
    assert is_in_sight(tab.locator(".heading.input"))


def test_a_pending_result_is_legible_in_the_dark(show):
    write("k.c", SUMS)
    tab = show(f"{FIVE_LANES} -DSTRATEGY=0")
    tab.evaluate("document.documentElement.style.colorScheme = 'dark'")
    tab.click("#previous")
    text, panel = tab.locator(".pending .cell text").first, tab.locator("#lanes")
    opacities = text.evaluate("e => [e, e.parentNode, e.parentNode.parentNode].map(x => getComputedStyle(x).opacity)")
    colours = text.evaluate("e => getComputedStyle(e).fill"), panel.evaluate("e => getComputedStyle(e).backgroundColor")
    light, dark = (sum((int(part) / 255) ** 2.2 for part in re.findall(r"\d+", c)) / 3 + 0.05 for c in colours)
    assert (opacities, light / dark > 4.5) == (["1"] * 3, True)


@pytest.mark.findings
def test_both_sides_of_a_race(show):
    write("k.c", RACES.replace("out[0] = cell", "out[1] = out[0]").replace("cell = 1", "*(volatile int *)out = 1"))
    tab = show("k.c zeros:2 --block 64 --sanitize error", 1)
    sides = {(chosen(tab, "waves"), marked_line(tab)[1], *marked_lanes(tab))}
    tab.click("#problems .other")
    sides.add((chosen(tab, "waves"), marked_line(tab)[1], *marked_lanes(tab)))
    assert sides == {("wave 1 in workgroup 0", 5, 5), ("wave 0 in workgroup 0", 6, 2)}

    write("k.c", RACES.partition("(int *out)")[0] + "(int *bins, int *keys) { bins[keys[__gpu_thread_id_x()]] += 1; }")
    assert marked_lanes(show("k.c zeros:4 0,1,2,0,1,3,0 --block 7")) == [0, 1, 3, 4, 6]
