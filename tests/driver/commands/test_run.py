import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavecc
from support.reductions import PRELUDE, run_command
from support.tools import need
from wavecc.common.signatures import parse_signature
from wavecc.driver import progress
from wavecc.driver.values import words

KERNEL = "__attribute__((amdgpu_kernel)) void"
FILES = {
    "sum.c": f"""{PRELUDE}
        int total(int v, u64 m) {{ return REDUCE(add_i32, v, m, 0); }}
        {KERNEL} sums(int *out, const int *values, u64 mask) {{
          int i = __builtin_amdgcn_workitem_id_x();
          out[i] = total(values[i], mask);
        }}""",
    "more.c": f"""
        struct pair {{ char tag; float xy[2]; }};
        float half(float x) {{ return x / 2; }}
        int spin(int x) {{ for (volatile int i = 0; i < x; i++); return 0; }}
        {KERNEL} pairs(float *out, const struct pair *p, struct pair q) {{ *out = p[1].tag + p[1].xy[1] * q.xy[0]; }}
        {KERNEL} raw(void *out, void *unused) {{ *(short *)out = -2; }}
        {KERNEL} count(int *cells, int *all) {{
          int group = __builtin_amdgcn_workgroup_id_z() * 2 + __builtin_amdgcn_workgroup_id_x();
          __atomic_fetch_add(&cells[group], 1 + __builtin_amdgcn_workitem_id_y(), __ATOMIC_RELAXED);
          __atomic_fetch_add(all, 1, __ATOMIC_RELAXED);
        }}""",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    np.save("in.npy", np.array([1, 2, 3, 4], np.int32))
    return lambda line, *words: run_command(capsys, "run", *line.split(), *words)


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("sum.c zeros:4 1,2,3,4 -1 --block 4", "out = [10, 10, 10, 10]"),
        ("sum.c zeros:2,2 in.npy ~0ul --block=3", "out = [[6, 6],\n       [6, 0]]"),
        ("sum.c --block 2 9,9,9 -1,-0x2 0b11", "out = [-3, -3, 9]"),
        ("sum.c --kernel total range:4 5,10,5,10", "return = [2, 4, 2, 4]"),
        ("sum.c 100,5,9 7 --exec 0x6", "return = [., 14, 14]"),
        ("sum.c --kernel total [3] 1", "return = [3]"),
        ("more.c --kernel half -inf,nan,0x1p3,1.5f,1e-1", "return = [-inf, nan, 4.0, 0.75, 0.05]"),
        ("more.c 0 {0,0,0},{1,2,3} 0,10,0", "out = [31.0]"),
        ("more.c --kernel raw u16:zeros:2 null", "out = [65534, 0]"),
        ("more.c --kernel count zeros:4 0 --grid 2,1,2 --block 5x3", "cells = [30, 30, 30, 30]\nall = [60]"),
    ],
)
def test_prints_the_outputs(run, line, printed):
    status, out, err = run(line)
    assert (status, out) == (0, printed + "\n"), err
    assert err.startswith("simulated '")


@pytest.mark.parametrize("typed", ["1, 2, 3", "[1 2 3]", " (1;2;3) ", "{1,2,3,}", "0X1,2U,+3"])
def test_lists_as_people_type_them(run, typed):
    assert run("sum.c --kernel total", typed, "7")[1] == "return = [6, 6, 6]\n"


def test_the_final_stage(run):
    need("llc-22")
    expanded, final = (
        json.loads(run(f"sum.c zeros:4 in.npy 15 --block 4 --json --stage {s}")[1]) for s in ("mir", "final")
    )
    assert expanded["outputs"] == final["outputs"] == {"out": [10] * 4}
    assert expanded["instructions"] != final["instructions"]


def test_json_holds_no_bare_nan(run):
    report = json.loads(run("more.c --kernel half nan,-inf,1 --json")[1], parse_constant=pytest.fail)
    assert (report["ok"], report["waves"], report["outputs"]) == (True, 1, {"return": ["nan", "-inf", 0.5]})


@pytest.mark.parametrize("output", ["o.npy", "out=o.npy", "1=o.npy"])
def test_saves_a_buffer_and_leaves_the_inputs_alone(run, output):
    assert run(f"sum.c in.npy in.npy 15 --block 4 -o {output}")[:2] == (0, "")
    assert np.load("o.npy").tolist() == [10] * 4
    assert np.load("in.npy").tolist() == [1, 2, 3, 4]


def test_overwrites_an_input_when_asked(run):
    assert run("sum.c in.npy 1,1 3 --block 2 -o out=in.npy")[0] == 0
    assert np.load("in.npy").tolist() == [2, 2, 3, 4]


def test_saves_the_results_of_many_waves(run):
    np.save("waves.npy", np.asfortranarray(np.arange(6).reshape(2, 3)).astype(">i4"))
    assert run("sum.c --kernel total waves.npy 7 -o r.npy")[0] == 0
    assert np.load("r.npy").tolist() == [[3] * 3, [12] * 3]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("sum.c zeros:4", 1, "sums(out: *s32, values: *const s32, mask: u64) takes 3 arguments, but 1 was given"),
        ("sum.c zeros:4 1, 2 3", 1, "write it without spaces"),
        ("sum.c --kernel sum 1", 1, "did you mean 'sums'"),
        ("sum.c zeros:4 1,2.5 1", 1, "argument 2 ('values') must be a number, a list"),
        ("sum.c zeros:4 1,,2 1", 1, "a number is missing"),
        ("sum.c zeros:4 010 1", 1, "octal"),
        ("sum.c zeros:4 5000000000 1", 1, "does not fit in 32 bits"),
        ("sum.c zeros:4 1 1,2", 1, "must be a single value"),
        ("sum.c zero:4 1 1", 1, "did you mean 'zeros:'"),
        ("sum.c zeros:0 1 1", 1, "needs a positive size"),
        ("sum.c zeros:99999999999 1 1", 1, "limit of 4 GiB"),
        ("sum.c f32:zeros:4 1 1", 1, "must be an array of int32, not of float32"),
        ("sum.c zeros:4 missing.npy 1", 1, "missing.npy: error: cannot read the file"),
        ("sum.c zeros:4 in.npy -1", 1, "sum.c:8:"),
        ("sum.c zeros:4 in.npy 1 --block 4", 1, "broken mask contract"),
        ("more.c --kernel half 1e999", 1, "too large"),
        ("more.c --kernel raw 1,2 null", 1, "points to an unknown type"),
        ("more.c 0 1,2,3,4 0,0,0", 1, "takes 3 numbers for each element"),
        ("more.c --kernel spin 1000 --max-steps 50", 1, "step limit of 50"),
        ("more.c 1 2", 2, "pick a function with --kernel: raw, count"),
        ("more.c --kernel half 1 --grid 2", 2, "are for a kernel"),
        ("more.c --kernel count 0 0 --exec 1", 2, "is for a plain function"),
        ("more.c --kernel count 0 0 --grid 1,2,3,4", 2, "one to three positive integers"),
        ("more.c --kernel count 0 0 -o x.npy", 2, "the outputs of 'count' are: cells, all"),
        ("more.c --kernel count 0 0 -o all=x.npy -o cells=./x.npy", 2, "named for two outputs"),
        ("more.c --kernel count 0 0 -o all=nowhere/x.npy", 1, "its folder does not exist"),
        ("sum.c in.npy 1 1 --block 1 -o in.npy", 2, "to overwrite it, write -o out=in.npy"),
        ("sum.c in.npy 1 1 --block 1 -o out=sum.c", 2, "is an input file"),
        ("sum.c in.npy 1 1 --block 1 --html in.npy", 2, "is an input file"),
        ("sum.c in.npy 1 1 --block 1 --watch 1", 2, "--watch"),
        ("sum.c in.npy 1 1 --block 1 --watch 1 --trace", 1, "wave 1 did not run"),
    ],
)
def test_errors(run, line, status, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    found, out, err = run(line)
    assert (found, out) == (status, "")
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_run_keeps_the_old_output(run):
    Path("o.npy").write_text("old")
    assert run("sum.c zeros:4 in.npy -1 -o o.npy")[0] == 1
    assert Path("o.npy").read_text() == "old"


def test_bad_npy_files(run):
    good = Path("in.npy").read_bytes()
    np.save("objects.npy", np.array([{}], object), allow_pickle=True)
    assert "never unpickled" in run("sum.c zeros:4 objects.npy 1")[2]
    for data in (
        b"",
        b"1,2,3\n",
        good[:-3],
        good.replace(b"(4,)", b"(4,("),
        good.replace(b"(4,), }" + b" " * 16, b"(40000000000000000,), }"),
    ):
        Path("bad.npy").write_bytes(data)
        status, _, err = run("sum.c zeros:4 bad.npy 1")
        assert (status, err[:33]) == (1, "bad.npy: error: not a .npy array ")


@given(
    st.lists(st.sampled_from([*"0123,;-~[] .exfu:_", "zeros:", "range:", "f16:", "inf", "0x"]), max_size=5).map(
        "".join
    ),
    st.sampled_from(["s8", "f16", "b8", "*void", "*[2]f32", "*{a@0: s8, b@4: f32; 8}", "{a@0: s8, b@0: f32; 4}"]),
)
def test_any_text_gives_an_array_or_a_clear_error(text, type):
    (parameter,) = parse_signature(["void", f"x: {type}"]).parameters
    try:
        assert isinstance(words.read_argument(text, 1, parameter, per_lane=False), np.ndarray)
    except wavecc.SimulationError as error:
        assert str(error).startswith("error: argument 1 ('x') ")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_progress_bar_needs_a_terminal_and_a_long_run(run, monkeypatch):
    line = "more.c --kernel count zeros:4 0 --grid 2"
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert "workgroups" not in run(line)[2]
    for seconds, is_shown in ((0, True), (3600, False)):
        monkeypatch.setattr(progress, "QUIET_SECONDS", seconds)
        monkeypatch.setattr(sys, "stderr", Terminal())
        run(line)
        assert ("workgroups" in sys.stderr.getvalue()) == is_shown


def test_a_count_is_of_numbers_even_where_the_pointee_is_an_array(run):
    Path("rows.c").write_text(f"{KERNEL} k(int (*rows)[4], int n) {{ rows[n][3] = 7; }}")
    assert run("rows.c zeros:8 1")[:2] == (0, "rows = [0, 0, 0, 0, 0, 0, 0, 7]\n")
    assert "out-of-bounds" in run("rows.c zeros:8 2")[2]
