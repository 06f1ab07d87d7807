"""A file passes only if what it says is true, and nothing in it is ignored."""

import json
from pathlib import Path

import pytest

HEAD = """\
// WAVECC-TEST: 1
int f(int v, long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 1); }
__attribute__((amdgpu_kernel)) void k(float *out, void *raw) { out[__builtin_amdgcn_workitem_id_x()] *= 2; }
"""
GOOD = "// CALL: f([1, 2], 3)\n// EXPECT: [3, 3]\n"
LAUNCH = "// LAUNCH: k([1, 0, nan], None, block=3)\n"


@pytest.mark.parametrize(
    ("lines", "line", "message"),
    [
        ("// CALL: f([1, 2], 3)\n// EXPECT: [3, 4]", 5, "lane  expected  got\n       1         4    3"),
        ("// CALL: f([1, 2], 3)\n// EXPECT: 4", 5, "differs in 2 of 2 values"),
        ("// CALL: f([1, 2], 3)\n// EXPECT: [3]", 5, "has 1 elements where the result has 2"),
        ("// CALL: f([1, 2], 3)\n// EXPECT: [_, _]", 5, "compares nothing"),
        ("// CALL: f([1, 2], 3, exec=0)\n// EXPECT: 3", 5, "compares nothing"),
        ("// CALL: f([1, 2], 3)\n// EXPECT: [3, 3 + (1 << 32)]", 5, "does not fit in 32 bits"),
        ("// CALL: f([1, 2], 3)\n// EXPECT: [3, 3.0]", 5, "must be an integer"),
        ("// CALL: f([1, 2], 3)\n// EXPECT:", 5, "has no value"),
        ("// CALL: f([1, 2], 3)", 4, "has no EXPECT line"),
        ("// CALL: f([1, 2], 3)\n// FAULT: contract", 5, "the run succeeds"),
        ("// CALL: f([1, 2], 0)\n// FAULT: out of bounds", 5, "ends in another fault"),
        ("// CALL: f([1, 2], 0)\n// EXPECT: 3", 4, "broken mask contract"),
        ("// CALL: f([1, 2], 0)\n// FAULT: contract\n// EXPECT: 3", 5, "has no result to EXPECT"),
        ("// CALL: g(1, 1)\n// FAULT: no function", 4, "there is no function 'g'"),
        ("// CALL: f(1)\n// EXPECT: 1", 4, "'f' takes (v, m)"),
        ("// CALL: k([1], None)\n// EXPECT: 1", 4, "use LAUNCH"),
        ("// CALL: f([1, _], 3)\n// EXPECT: 1", 4, "argument 1 ('v') must be made of numbers"),
        (LAUNCH + "// EXPECT: out = [2, -0.0, nan]", 5, "'out' differs in 1 of 3"),
        (LAUNCH + "// EXPECT: out = [2, 0, 0]", 5, "'out' differs in 1 of 3"),
        (LAUNCH + "// EXPECT: out = [2.000001, 0, nan]", 5, "'out' differs in 1 of 3"),
        (LAUNCH + "// EXPECT: out = [2, 0, bits(0x7fc00123)]", 5, "bits(0x7fc00123)"),
        (LAUNCH + "// EXPECT: out = approx([2.1, 0, nan], rel=0.01)", 5, "'out' differs in 1 of 3"),
        (LAUNCH + "// EXPECT: outt = 1", 5, "did you mean 'out'"),
        ("// LAUNCH: k([1], [1])\n// EXPECT: out = 2", 4, "pointer to an unknown type"),
        ("// EMIT: ll", 4, "has no CHECK line"),
        ("// EMIT: ll\n// CHECK: mask.smax.i32.i64(i32 %v", 5, "CHECK finds no match in the ll"),
        ("// EMIT: ll\n// CHECK: @k(\n// CHECK: @f(", 6, "CHECK finds no match"),
        ("// EMIT: ll\n// CHECK: @f(\n// CHECK-NEXT: ret i32", 6, "CHECK-NEXT finds no match"),
        ("// EMIT: ll\n// CHECK-LABEL: @f(\n// CHECK: fmul\n// CHECK-LABEL: @k(", 6, "CHECK finds no match"),
        ("// EMIT: ll\n// CHECK-NOT: fmul", 5, "CHECK-NOT matches"),
        ("// EMIT: ll\n// CHECK-COUNT-3: define", 5, "finds no match"),
        ("// EMIT: ll\n// CHECK: define\n// CHECK: COM: CHECK", 6, "finds no match"),
        ("// EMIT: ll\n// CHECK: [[X]]", 5, "referenced before assignment"),
        ("// EMIT: ll\n// CHECK-NEXT: define", 5, "needs a CHECK before it"),
        ("// EMIT: spv", 4, "needs the target vulkan"),
        ("// WARNING: unused\nint g;", 4, "there is no such warning on line 5"),
        ("int g(void) { return x; }", 4, "unexpected error"),
        ("// ERROR: undeclared\nint h;\nint g(void) { return x; }", 4, "there is no such error on line 5"),
        ("int g(void) { return x; } // WARNING: undeclared", 4, "there is no such warning"),
        (GOOD + "int g(void) { return x; } // ERROR: undeclared", 4, "this never runs"),
        ("", 1, "this file tests nothing"),
        ("// TARGETS: gfx942 gfx1100\n// CALL(gfx942): f(1, 1)\n// EXPECT: 1", 1, "no directive holds"),
        ("// SITE: f([1, 2], [1, 0])", 4, "break the mask contract"),
        ("// SITE: f([1, 2], 3, site=2)", 4, "there is no site 2 in 'f'"),
    ],
)
def test_a_false_or_empty_expectation_fails_at_its_line(check, lines, line, message):
    status, output = check(HEAD + lines + "\n")
    assert status == 1
    assert f"t.c:{line}:" in output
    assert message in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("// CHEKC: ret", "did you mean 'CHECK'?"),
        ("// CHECK-NXET: ret", "did you mean 'CHECK-NEXT'?"),
        ("// CHECK_NEXT: ret", "did you mean 'CHECK-NEXT'?"),
        ("// CHECK ret", "write this directive as 'CHECK: ...'"),
        ("// CHECK : ret", "write this directive as 'CHECK: ...'"),
        ("// CHECK; ret", "write this directive as 'CHECK: ...'"),
        ("// check-next ret", "write this directive as 'CHECK-NEXT: ...'"),
        ("// expect: [9, 9]", "write this directive as 'EXPECT: ...'"),
        ("// Expcet: [9, 9]", "did you mean 'EXPECT'?"),
        ("// EXPCT [9, 9]", "did you mean 'EXPECT'?"),
        ("// EXPECT(wave32: 9", "write this directive as"),
        ("// GFX9: v_add", "unknown directive 'GFX9'"),
        ("// RUN: wavecc compile %s | FileCheck %s", "there is no shell command"),
        ("// expected-error@+1 {{oops}}", "use 'ERROR: text'"),
        ("// ERROR@+1: oops", "write this directive as"),
        ("// and then EXPECT: 9", "must be the first word"),
        ("/* EXPECT: 9 */", "only in a '//' comment"),
        ("// EXPECT{LITERAL}: 9", "only CHECK lines"),
        ("// WAVECC-TEST: 1", "already given on line 1"),
        ("// TARGETS: gfx1109", "unknown target 'gfx1109'"),
        ("// TARGETS: gfx942 wave32", "no wave size 32"),
        ("// TARGETS: wave64 gfx1100", "follows its target"),
        ("// TARGETS(wave64): gfx1100", "takes no condition"),
        ("// OPTIONS: -O9", "unknown option '-O9'"),
        ("// OPTIONS: -D'A", "No closing quotation"),
        ("// STAGES: finale", "unknown stage"),
        ("// EMIT: mri", "unknown kind 'mri'"),
        ("// CHECK: ret", "needs a line such as 'EMIT: mir'"),
        ("// EXPECT(wave64): 3", "the condition 'wave64' never holds"),
        ("// WARNING:", "needs some text"),
        ("// CALL: f([1, 2], 3) == [3, 3]", "results go in an EXPECT line"),
        ("// CALL: f([1, 2, 3)", "never closed"),
        ("// CALL: f([1 2], 3)", "invalid syntax"),
        ("// CALL: f(1, 1, exce=1)", "unknown keyword 'exce'"),
        ("// CALL: f(NaN, 1)", "did you mean 'nan'?"),
        ("// CALL: f(open('t.c'), 1)", "unknown function 'open'"),
        ("// CALL: f(print(1), 1)", "unknown function 'print'"),
        ("// CALL: f([0] * 10**9, 1)", "is not a value"),
        ("// CALL: f([[0] * 9999] * 9999, 1)", "above the limit"),
        ("// CALL: f(range(1 << 40), 1)", "above the limit"),
        ("// CALL: f([range(9999) for i in range(9999)], 1)", "above the limit"),
        ("// CALL: f(1 << 99999999999, 1)", "above the limit"),
        ("// CALL: f(1 // 0, 1)", "cannot compute"),
        pytest.param("// CALL: f(" + "[" * 50_000 + "]" * 50_000 + ", 1)", "nested", id="nesting"),
    ],
)
def test_a_bad_directive_is_an_error(check, text, message):
    status, output = check(HEAD + GOOD + text + "\n")
    assert status == 1
    assert "t.c:6" in output
    assert message in output


@pytest.mark.parametrize(
    "pattern", ["{{(}}", "{{a", "[[X", "[[#N+1]]", "{{[[:print:]]}}", "{{a{99999999999999999999} }}"]
)
def test_a_bad_pattern_is_an_error(check, pattern):
    status, output = check(HEAD + f"// EMIT: ll\n// CHECK: {pattern}\n")
    assert (status, "t.c:5:1: error: in this CHECK:" in output) == (1, True)


def test_prose_and_code_are_not_directives(check):
    text = """\
// Check that a call works. Note: this is prose. A: so is this.
// SPDX-License-Identifier: MIT
// https://example.org, EXEC is 0x3
// TODO: more
// COM: CHECK: nothing
const char text[] = "// CHECK: no", quote = '"'; /* a block */
int g(int x) { if (x) goto ERROR; return 1;
ERROR: return 0; }
"""
    assert check(HEAD + text + GOOD)[0] == 0


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("// WAVECC-TEST: 2\n// NEWER: x", "upgrade wavecc"),
        ("// WAVECC-TEST: one", "the version must be 1"),
        ("// wavecc-test: 1", "write this directive as 'WAVECC-TEST: ...'"),
        ("// WAVEC-TEST: 1", "did you mean 'WAVECC-TEST'"),
        ("", "needs the line '// WAVECC-TEST: 1'"),
    ],
)
def test_a_folder_does_not_hide_a_file_with_a_bad_version(wavecc, head, message):
    Path("t.c").write_text(HEAD.replace("// WAVECC-TEST: 1", head) + GOOD)
    status, output = wavecc("test", ".")
    assert (status, message in output) == (1, True)


SAVED_AS = {
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "tabs": lambda data: data.replace(b" ", b"\t"),
    "Latin-1": lambda data: b"// caf\xe9\n" + data,
    "no final newline": lambda data: data.rstrip(),
    "trailing spaces": lambda data: data.replace(b"\n", b"  \n"),
    "blank lines": lambda data: data.replace(b"\n", b"\n\n"),
    "no space": lambda data: data.replace(b"// ", b"//").replace(b": ", b":"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them_give_the_same_verdict_and_update_in_their_own_style(check, save):
    good = HEAD + "// EMIT: ll\n// CHECK: ret i32 %\n// CALL: f([1, 2], 3)\n// EXPECT: [3, 3]\n"
    assert check(save(good.encode()))[0] == 0
    assert check(save(good.replace("ret i32", "ret i64").encode()))[0] == 1
    bad = save(good.replace("[3, 3]", "[3, 4]").encode())
    assert "differs in 1 of 2" in check(bad)[1]
    assert check(bad, "--update")[0] == 0
    start, after = bad.rindex(b"//"), bad[len(bad.rstrip()) :].lstrip(b" ")
    assert Path("t.c").read_bytes() == bad[:start] + b"// EXPECT: [3, 3]" + after


def test_utf16_is_named(wavecc):
    Path("t.c").write_text(HEAD + GOOD, encoding="utf-16")
    assert "save it as UTF-8" in wavecc("test", ".")[1]


def test_folders_are_searched_and_ordinary_sources_left_alone(wavecc):
    Path("deep/er").mkdir(parents=True)
    Path("deep/er/good.c").write_text(HEAD + GOOD)
    Path("deep/bad.c").write_text(HEAD + GOOD.replace("[3, 3]", "4"))
    Path("deep/ordinary.c").write_text("// wave test: 1\n// CHECK: this belongs to lit\nint main(;\n")
    status, output = wavecc("test", "deep", "missing.c", "--json")
    report = json.loads(output)
    assert (status, report["ok"]) == (1, False)
    verdicts = {file["file"]: file["ok"] for file in report["files"]}
    assert verdicts == {"deep/bad.c": False, "deep/er/good.c": True, "missing.c": False}
    assert report["files"][0]["runs"][0]["diagnostics"][0]["line"] == 5


def test_a_folder_without_tests_fails(wavecc):
    assert wavecc("test", ".")[0] == 1


def test_include_folders_are_relative_to_the_file(wavecc):
    Path("suite/headers").mkdir(parents=True)
    Path("suite/headers/n.h").write_text("#define N 7\n")
    lines = "// WAVECC-TEST: 1\n// OPTIONS: -Iheaders\n#include <n.h>\nint f(void) { return N; }\n"
    Path("suite/t.c").write_text(lines + "// CALL: f()\n// EXPECT: 7\n")
    assert wavecc("test", "suite")[0] == 0


def test_a_check_cannot_match_its_own_comment(wavecc, check):
    Path("f.c").write_text(HEAD)
    mir = wavecc("compile", "f.c", "--emit", "mir")[1]
    text = "# WAVECC-TEST: 1\n# EMIT: mir\n" + mir.replace("    SI_RETURN", "    ; CHECK: PATTERN\n    SI_RETURN")
    assert check(text.replace("PATTERN", "V_READLANE_B32"), name="t.mir")[0] == 0
    assert check(text.replace("PATTERN", "S_NO_SUCH"), name="t.mir")[0] == 1
