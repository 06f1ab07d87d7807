"""Code objects, assembly and offload bundles from stock clang as inputs, whole and damaged."""

import hashlib
import json
import os
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wavecc
from support.stock_clang import TARGETS, clang
from support.tools import need
from wavecc.cli import main

SCALE = """\
__attribute__((amdgpu_kernel)) void scale(float *out, float by, int count) {
  int i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
  if (i < count)
    out[i] *= by;
}
"""


def scaled(program, name="scale", count=70):
    out = np.arange(80, dtype=np.float32)
    program.run(name, out, 0.5, count, grid=3, block=32, sanitize="error")
    return out.tolist()


SCALED = [i / 2 if i < 70 else i for i in range(80)]


@pytest.mark.parametrize("target", [*TARGETS, "gfx900", "gfx90a", "gfx11-generic"])
@pytest.mark.parametrize("form", ["linked", "-c", "-S"])
def test_the_file_names_its_target(target, form):
    data = clang(SCALE, target, *[form] * (form != "linked"))
    program = wavecc.compile(data, language="asm" if form == "-S" else "hsaco")
    assert (program.target, program.wave) == (target, 64 if target.startswith("gfx9") else 32)
    assert scaled(program) == SCALED


@pytest.mark.parametrize("flag", ["-mwavefrontsize64", "-mcode-object-version=4", "-mcode-object-version=5"])
def test_other_ways_to_build(flag):
    assert scaled(wavecc.compile(clang(SCALE, "gfx1100", flag))) == SCALED


def test_preloaded_arguments():
    assert scaled(wavecc.compile(clang(SCALE, "gfx942", "-mllvm", "-amdgpu-kernarg-preload-count=8"))) == SCALED


@pytest.mark.parametrize("name", ["k.hsaco", "k.CO", "k.s", "k"])
def test_the_command_line(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    data = clang(SCALE, "gfx942", *["-S"] * (name == "k.s"))
    Path(name).write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") if name == "k.s" else data)
    for by in ("1.5", "f32:1.5"):
        assert main(["run", name, "f32:2,4,6", by, "2", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["outputs"]["1"] == [3, 6, 6]
    assert main(["run", name, "f32:2", "f64:1.5", "1"]) == 1
    assert "argument 2 has an unknown type, and needs a NumPy value of 4 bytes, not one of 8" in capsys.readouterr().err
    assert main(["check", name]) == main(["compile", name]) == 1
    assert f"{name}: error: this is machine code" in capsys.readouterr().err


def test_a_fault_has_the_line_of_the_source_or_else_of_the_assembly():
    with pytest.raises(wavecc.SimulationError, match=r"^k.c:4:\d+: error: out-of-bounds load.*\n.*global_load_b32"):
        scaled(wavecc.compile(clang(SCALE, "gfx1100", "-g")), count=81)
    text = clang(SCALE, "gfx1100", "-S").decode()
    line = text[: text.rindex("global_load_b32")].count("\n") + 1
    with pytest.raises(wavecc.SimulationError, match=rf"^<source>:{line}: error: out-of-bounds.*\n.*global_load_b32"):
        scaled(wavecc.compile(text, language="asm"), count=81)


def test_a_mangled_name_tells_the_types():
    program = wavecc.compile(clang(SCALE, "gfx1100", language="c++"))
    out = np.float32([3])
    program.run("scale", out, 2, 1)
    assert out[0] == 6
    with pytest.raises(wavecc.SimulationError, match="must be an array of float32, not of float64"):
        program.run("scale", np.zeros(1), 2, 1)


def test_opencl_with_local_memory_and_a_struct():
    source = """typedef struct { char c; double d; } pair;
        __attribute__((reqd_work_group_size(4, 1, 1))) kernel void turn(global double *out, local int *room, pair p) {
          int t = __builtin_amdgcn_workitem_id_x();
          room[t] = t * p.c;
          __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
          out[t] = room[3 - t] + p.d;
        }"""
    program, out = wavecc.compile(clang(source, "gfx1030", language="cl")), np.zeros(4)
    pair = np.array((2, 0.5), np.dtype("i1,f8", align=True))
    program.run("turn", out, 16, pair)
    assert out.tolist() == [6.5, 4.5, 2.5, 0.5]
    with pytest.raises(wavecc.SimulationError, match="compiled for blocks of"):
        program.run("turn", out, 16, pair, block=2)


CALLS = """\
int calls = 100;
static const short squares[] = {0, 1, 4, 9, 16};
const short *volatile table = squares;
__attribute__((noinline)) static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__attribute__((noinline)) static int square(int n) { __atomic_fetch_add(&calls, 1, 0); return table[n]; }
int (*volatile choices[])(int) = {fibonacci, square};
__attribute__((amdgpu_kernel)) void k(int *out) {
  int group = __builtin_amdgcn_workgroup_id_x(), t = __builtin_amdgcn_workitem_id_x();
  out[5 * group + t] = choices[group < 2 ? group : t & 1](t);
}
"""


@pytest.mark.parametrize(("target", "level"), list(zip(TARGETS, ["-O2", "-O0", "-O2", "-O0"], strict=True)))
def test_recursion_function_pointers_and_variables(target, level):
    out = np.zeros((3, 5), np.int32)
    wavecc.compile(clang(CALLS, target, level)).run("k", out, grid=3, block=5, sanitize="error")
    assert out.tolist() == [[0, 1, 1, 2, 3], [0, 1, 4, 9, 16], [0, 1, 1, 9, 3]]


def test_the_page_lists_what_was_called(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.co").write_bytes(clang(CALLS, "gfx1100", "-O2"))
    assert main(["run", "k.co", "i32:zeros:10", "--grid", "2", "--block", "5", "--watch", "1", "--html", "p.html"]) == 0
    assert "global_atomic_add_u32" in Path("p.html").read_text()


def test_an_offload_bundle(tmp_path):
    (tmp_path / "k.hip").write_text(SCALE.replace("amdgpu_kernel", "global"))
    command = [need("clang-22"), tmp_path / "k.hip", "-O2", "-nogpulib", "-nogpuinc", "--offload-device-only"]
    need("clang-offload-bundler-22")
    arches = ["--offload-arch=gfx942:xnack-", "--offload-arch=gfx1100"]
    subprocess.run([*command, *arches, "-o", tmp_path / "k.hipfb"], check=True)
    assert scaled(wavecc.compile(tmp_path / "k.hipfb", "gfx942")) == SCALED
    with pytest.raises(wavecc.CompileError, match="has code for gfx1100 and gfx942; pick one with --target"):
        wavecc.compile(tmp_path / "k.hipfb")
    with pytest.raises(wavecc.CompileError, match="damaged or cut short"):
        wavecc.compile((tmp_path / "k.hipfb").read_bytes()[:5000], "gfx942")


def bundle(folder, name, *flags, **environment):
    (folder / "k.hip").write_text(SCALE.replace("amdgpu_kernel", "global").replace("void scale", f"void {name}"))
    need("clang-offload-bundler-22")
    command = [need("clang-22"), "k.hip", "-O2", "-nogpulib", "-nogpuinc", "--offload-device-only", "-o", "out", *flags]
    subprocess.run([*command, "--offload-arch=gfx942"], cwd=folder, env=os.environ | environment, check=True)
    return (folder / "out").read_bytes()


def test_bundles_in_a_row_may_be_compressed(tmp_path):
    plain = bundle(tmp_path, "first")
    packed = [bundle(tmp_path, f"v{n}", "--offload-compress", COMPRESSED_BUNDLE_FORMAT_VERSION=n) for n in "23"]
    assert all(data.startswith(b"CCOB") for data in packed)
    old = bundle(tmp_path, "old")  # version 1, with zlib
    old = b"CCOB" + struct.pack("<2HI", 1, 0, len(old)) + hashlib.md5(old).digest()[:8] + zlib.compress(old)
    program = wavecc.compile(b"".join(data + bytes(-len(data) % 4096) for data in (plain, *packed, old)))
    assert [scaled(program, name) for name in ("first", "v2", "v3", "old")] == [SCALED] * 4
    for damaged in (packed[1][:-9], patched(packed[1], 24, b"12345678"), plain + b"junk"):
        with pytest.raises(wavecc.CompileError, match="damaged or cut short"):
            wavecc.compile(damaged)
    with pytest.raises(wavecc.CompileError, match="compressed in an unknown way: version 9"):
        wavecc.compile(plain + patched(packed[1], 4, b"\x09"))
    with pytest.raises(wavecc.CompileError, match="above the limit of 1 GiB"):
        wavecc.compile(patched(packed[1], 16, struct.pack("<Q", 1 << 40)))


def patched(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:700], "damaged or cut short"),
        (lambda data: data[:20], "damaged or cut short"),
        (lambda data: b"", "neither an ELF code object nor an offload bundle"),
        (lambda data: patched(data, 18, struct.pack("<H", 62)), "is for X86_64, not for AMDGPU"),
        (lambda data: patched(data, 7, b"\x41"), "its triple is not amdgcn-amd-amdhsa"),
        (lambda data: patched(data, 48, b"\xee"), "unknown processor"),
        (lambda data: patched(data, 48, b"\x2a"), "unknown target 'gfx803'"),
    ],
)
def test_a_file_that_cannot_be_loaded(change, message):
    with pytest.raises(wavecc.CompileError, match=f"^<source>: error: .*{message}"):
        wavecc.compile(change(clang(SCALE)), language="hsaco")


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        ("v_mullit_f32 v0, v0, v0, v0", wavecc.SimulationError, "does not model the opcode v_mullit_f32"),
        (".long 0xffffffff", wavecc.SimulationError, "this is no instruction of gfx1100"),
        ("v_frobnicate v0", wavecc.CompileError, r"<source>:\d+:\d+: error: .*invalid instruction"),
    ],
)
def test_an_instruction_that_cannot_run(line, error, message):
    text = clang(SCALE, "gfx1100", "-S").decode().replace("s_endpgm", f"{line}\ns_endpgm")
    with pytest.raises(error, match=message):
        scaled(wavecc.compile(text, language="asm"))


def test_another_target_is_refused():
    with pytest.raises(wavecc.CompileError, match="is for gfx1100 wave32, which cannot be changed"):
        wavecc.compile(clang(SCALE), "gfx942")


@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.integers(1, 4))
def test_a_damaged_file_runs_or_gets_a_message(random, count):
    data = bytearray(clang(SCALE, "gfx1100", "-gline-tables-only"))
    used = [place for place, byte in enumerate(data) if byte and data.count(data[place : place + 4]) < 20]
    for place in random.sample(used, count):
        data[place] = random.randrange(256)
    try:
        wavecc.compile(bytes(data), language="hsaco").run("scale", np.zeros(9, np.float32), 0.5, 9, max_steps=1000)
    except wavecc.Error as error:
        assert "error: " in str(error)
