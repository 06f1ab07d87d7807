"""bfloat16 values on their way in and out: from Python, on the command line and in regression files."""

import json
import subprocess
import sys

import numpy as np
import pytest
from ml_dtypes import bfloat16

import wavecc
from wavecc.cli import main

SUM = "@llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.bf16"
SOURCE = f"""declare bfloat {SUM}(bfloat, i32, i32)
define bfloat @total(bfloat %v) {{
  %r = call bfloat {SUM}(bfloat %v, i32 -1, i32 1)
  ret bfloat %r
}}
define bfloat @same(bfloat %v) {{
  ret bfloat %v
}}
define amdgpu_kernel void @put(ptr addrspace(1) %out, bfloat %v) !wavecc.signature !0 {{
  store bfloat %v, ptr addrspace(1) %out
  ret void
}}
!0 = !{{!"void", !"out: *bf16", !"v: bf16"}}
"""


@pytest.fixture(scope="module")
def program():
    return wavecc.compile(SOURCE, language="ll")


def test_numbers_are_rounded_once(program):
    """By way of an f32, the first would become a tie, and go down."""
    result = program.call("same", [1 + 2**-8 + 2**-40, -0.0, 257, bfloat16(3), np.float16(0.5)])
    assert result.dtype == bfloat16 and result.view(np.uint16).tolist() == [0x3F81, 0x8000, 0x4380, 0x4040, 0x3F00]


@pytest.mark.parametrize(
    ("out", "value", "message"),
    [
        (np.zeros(1, np.float16), 1, "must be an array of bfloat16, not of float16"),
        (np.zeros(1, np.int16), 1, "must be an array of bfloat16, not of int16"),
        (np.zeros(1, bfloat16), 3.4e38, "is too large for bfloat16"),
        (np.zeros(1, bfloat16), "1", "must be a number"),
    ],
)
def test_bad_arguments(program, out, value, message):
    with pytest.raises(wavecc.SimulationError, match=message):
        program.run("put", out, value)


def test_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.ll").write_text(SOURCE)

    def run(function, *words):
        assert main(["run", "f.ll", "--kernel", function, *words]) == 0
        return capsys.readouterr().out

    assert run("total", "1.5,7,2", "--exec", "5") == "return = [3.5, ., 3.5]\n"
    run("put", "bf16:range:3", "-0.0", "-o", "out.npy")
    assert np.load("out.npy").view(np.uint16).tolist() == [0x8000, 0x3F80, 0x4000]
    assert run("same", "out.npy") == "return = [-0.0, 1.0, 2.0]\n"
    assert json.loads(run("put", "out.npy", "inf", "--json"))["outputs"] == {"out": ["inf", 1, 2]}


def test_regression_files(tmp_path, capsys):
    directives = [
        *("WAVECC-TEST: 1", "CALL: total([256, 1, 1])", "EXPECT: approx(257, rel=0.01)"),
        *("CALL: same([-0.0, 0.1, bits(0x7F7F)])", "EXPECT: [0, 0, 0]"),
        *("LAUNCH: put(bfloat16([0, 2]), 1.5)", "EXPECT: out = [bits(0x3FC0), 2]"),
    ]
    path = tmp_path / "t.ll"
    path.write_text("".join(f"; {line}\n" for line in directives) + SOURCE)
    assert main(["test", str(path)]) == 1 and "differs in 3 of 3" in "".join(capsys.readouterr())
    assert main(["test", "--update", str(path)]) == 0
    assert "; EXPECT: [-0.0, 0.100098, 3.38953e+38]" in path.read_text()


def test_vulkan_refuses_it():
    with pytest.raises(wavecc.CompileError, match="SPIR-V has no bfloat"):
        wavecc.compile(SOURCE, "vulkan", language="ll").emit("spv")


def test_other_code_does_not_load_the_library():
    script = "import sys, wavecc; wavecc.compile('float f(float x) { return x; }').call('f', [1.5])\n"
    script += "import wavecc.checker.mir, wavecc.driver.commands.run; sys.exit('ml_dtypes' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
