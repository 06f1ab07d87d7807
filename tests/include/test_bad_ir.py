"""Bad `.ll` and `.bc` files give an error that names the file, and the process goes on."""

import random

import pytest

import wavecc

NAME = "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32"
GOOD = f"""\
define i32 @f(i32 %v, i32 %m) {{
  %r = call i32 @{NAME}(i32 %v, i32 %m, i32 1)
  ret i32 %r
}}
declare i32 @{NAME}(i32, i32, i32)
"""
SOURCE = "int f(int v, long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 1); }\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD[:60], r"bad.ll:2:\d+: error: expected"),
        ('target triple = "x86_64-pc-linux-gnu"\n' + GOOD, "bad.ll:1: error: this IR is for x86_64"),
        (GOOD.replace("(i32, i32, i32)", "(i32, i64, i32)"), "bad.ll(:5)?: error: .*(must have the type|signature)"),
        (GOOD.replace("umax", "umaxx"), "bad.ll:5: error: there is no masked reduction 'umaxx.i32'"),
        (GOOD.replace("i32 1)", "i32 %v)"), "bad.ll:2: error: .*must be a constant 0, 1 or 2"),
        (GOOD.replace("i32 1)", "i32 3)"), "bad.ll:2: error: .*must be a constant 0, 1 or 2"),
        (GOOD.replace("ret i32 %r", "ret i32 %x"), r"bad.ll:3:\d+: error: use of undefined value"),
        (GOOD.replace(") {", ') "target-cpu"="gfx9999" {'), "bad.ll: error: unknown target 'gfx9999'"),
        ("declare i64 @llvm.amdgcn.wave.match.all.i32(i32)", "bad.ll:1: error: .*the matches are any.i32, any.i64"),
        ("declare i32 @llvm.amdgcn.wave.match.any.i32(i32)", r"bad.ll:1: error: .*must have the type 'i64 \(i32\)'"),
    ],
    ids=["truncated", "host", "type", "name", "variable", "range", "undefined", "processor", "match", "match type"],
)
def test_bad_text(tmp_path, text, message):
    (tmp_path / "bad.ll").write_text(text)
    with pytest.raises(wavecc.CompileError, match=message):
        wavecc.compile(tmp_path / "bad.ll")
    assert wavecc.compile(GOOD, language="ll").call("f", [1, 2], 3).tolist() == [2, 2]


def test_bad_bitcode(clang):
    path = clang("c", SOURCE, "-O2", suffix=".bc")
    good, dice = path.read_bytes(), random.Random(0)
    for data in (b"", b"BC", GOOD.encode(), good[:100], good[: len(good) // 2]):
        path.write_bytes(data)
        with pytest.raises(wavecc.CompileError, match=r"kernel\.bc: error"):
            wavecc.compile(path)
    for _ in range(12):
        at = dice.randrange(len(good))
        path.write_bytes(good[:at] + bytes([good[at] ^ 1 << dice.randrange(8)]) + good[at + 1 :])
        try:
            wavecc.compile(path).emit("mir")
        except wavecc.CompileError as error:
            assert "kernel.bc" in str(error)
    path.write_bytes(good)
    assert wavecc.compile(path).call("f", [1, 2], 3).tolist() == [3, 3]


def test_host_bitcode(clang):
    with pytest.raises(wavecc.CompileError, match="this IR is for"):
        wavecc.compile(clang("hip host", "int f() { return 1; }\n", suffix=".bc"))


def test_the_target_of_the_ir_cannot_be_changed(clang):
    with pytest.raises(wavecc.CompileError, match="compiled for gfx942, not for gfx1100"):
        wavecc.compile(clang("c", SOURCE), target="gfx1100")
