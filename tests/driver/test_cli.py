"""The command line in general, and `wavecc compile`."""

import json
import os
import subprocess
import sys

import pytest

from support.tools import need
from wavecc.cli import main

CALL = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"
GOOD = f"unsigned f(unsigned v, unsigned m) {{ return {CALL}umax_i32(v, m, 0); }}\n"


@pytest.fixture
def wavecc(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.c").write_text(GOOD)

    def run(*arguments):
        try:
            status = main(list(arguments))
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("name", "content"),
    [("o.ll", b"divergent.mask.umax"), ("o.MIR", b"DS_BPERMUTE"), ("o.s", b"ds_bpermute"), ("o.hsaco", b"\x7fELF")],
)
def test_the_suffix_picks_the_kind(wavecc, tmp_path, name, content):
    need("llc-22"), need("ld.lld-22")
    assert wavecc("compile", "good.c", "-o", name) == (0, "", "")
    assert content in (tmp_path / name).read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["good.c", name]


def test_flags_as_clang_takes_them(wavecc, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "h.h").write_text("int f(void) { return N; }")
    (tmp_path / "a.c").write_text("#include <h.h>")
    status, output, _ = wavecc("compile", "-mcpu=gfx1030", "--wave=64", "-O3", "-Iinc", "-DN=42", "a.c")
    assert status == 0
    assert all(text in output for text in ("ret i32 42", '"target-cpu"="gfx1030"', "+wavefrontsize64"))


def test_json_says_what_was_chosen_and_why(wavecc):
    report = json.loads(wavecc("compile", "good.c", "--json")[1])
    (site,) = report["sites"]
    assert (report["ok"], site["line"], site["operation"], site["method"]) == (True, 1, "umax_i32", "log-step")
    assert "run time" in site["reason"]


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        (GOOD.replace("m, 0", "m, v"), [], "bad.c:1:"),
        (GOOD, ["--target", "gfx943"], "bad.c: error: unknown target 'gfx943'; did you mean"),
        (GOOD, ["--target", "gfx942", "--wave", "32"], "gfx942 has no wave size 32"),
        (GOOD.replace("unsigned v", "int v").replace("umax", "max"), ["-Werror"], "[-Werror]"),
        (GOOD, ["--emit", "spv", "--target", "gfx942"], "needs the target vulkan or opencl"),
        (GOOD.encode("utf-16").decode("latin-1"), [], "save it as UTF-8"),
    ],
)
def test_an_error_leaves_the_output_as_it_was(wavecc, tmp_path, source, flags, message):
    (tmp_path / "bad.c").write_text(source, encoding="latin-1")
    (tmp_path / "out.ll").write_text("precious")
    status, output, errors = wavecc("compile", "bad.c", "-o", "out.ll", *flags)
    assert (status, output) == (1, "")
    assert message in errors
    assert (tmp_path / "out.ll").read_text() == "precious"
    status, output, _ = wavecc("compile", "bad.c", "-o", "out.ll", "--json", *flags)
    assert status == 1
    assert message in json.loads(output)["diagnostics"][0]["text"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["compile", "none.c"], 1, "none.c: error: cannot read the file"),
        (["compile", "."], 1, "cannot read the file"),
        (["compile", "good.c", "-o", "no/folder.ll"], 1, "cannot write the file"),
        (["compile", "good.c", "-o", "good.c", "--emit", "ll"], 2, "is the input file"),
        (["compile", "good.c", "-o", "out.xyz"], 2, "add --emit"),
        (["compile", "good.c", "--emit", "exe"], 2, "invalid choice"),
        (["compile"], 2, "FILE"),
        (["compil"], 2, "did you mean 'compile'"),
        ([], 2, "usage"),
    ],
)
def test_wrong_calls(wavecc, arguments, status, message):
    got, _, errors = wavecc(*arguments)
    assert got == status
    assert message in errors


def test_as_a_process_from_standard_input():
    done = subprocess.run([sys.executable, "-m", "wavecc", "compile", "-"], input=GOOD, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "divergent.mask.umax.i32" in done.stdout
