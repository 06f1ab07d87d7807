"""Libraries and object files as projects ship them."""

import subprocess

import numpy as np
import pytest

import wavecc
from support.tools import need
from wavecc.backend.objects import elf
from wavecc.cli import main

SOURCE = """#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#ifndef __amdgcn_feature_xnack__
#define __amdgcn_feature_xnack__ 0
#endif
template <class T> __global__ void fill(T *out) { *out = 7; }
template __global__ void fill<float>(float *);
static __global__ __attribute__((used)) void own(int *out) { *out = NUMBER; }
static __global__ __attribute__((used)) void alike(int *out) { *out = 5; }
extern "C" __global__ void NAME(int *out) { *out = NUMBER + 100 * __amdgcn_feature_xnack__; }
"""


def compiled(folder, name, number, *flags):
    (folder / "k.hip").write_text(SOURCE)
    command = [need("clang-22"), "k.hip", "-O2", "-nogpulib", "-nogpuinc", "-c", f"-DNAME={name}", f"-DNUMBER={number}"]
    arches = [f"--offload-arch=gfx90a:xnack{mode}" for mode in "+-"]
    subprocess.run([*command, *arches, *flags, "-o", f"{name}.o"], cwd=folder, check=True)
    return folder / f"{name}.o"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "odd.txt").write_text("odd")
    members = [compiled(folder, "first", 1), folder / "odd.txt", compiled(folder, "second", 2, "--offload-compress")]
    subprocess.run([need("ar"), "rcs", folder / "lib.a", *members], check=True)
    return folder / "lib.a"


def result(program, name, dtype="i4"):
    program.run(name, out := np.zeros(1, dtype), block=1)
    return out[0]


def test_an_archive(archive, capsys):
    program = wavecc.compile(archive)
    assert sorted(program.kernels) == ["alike", "fill<float>", "first", "own", "second"]
    assert [result(program, name) for name in ("first", "second", "alike")] == [1, 2, 5]
    assert result(program, "fill<float>", "f4") == 7
    with pytest.raises(wavecc.SimulationError, match="parts 0 and 1 each define 'own'"):
        result(program, "own")
    assert result(wavecc.compile(archive, "gfx90a:xnack+"), "second") == 102
    assert main(["list", str(archive)]) == 0 and capsys.readouterr().out.split() == program.kernels
    with pytest.raises(wavecc.CompileError, match="archive is damaged or cut short"):
        wavecc.compile(archive.read_bytes()[:-100])


def test_of_a_huge_file_only_the_code_in_use_is_loaded(archive, tmp_path, monkeypatch):
    with open(huge := tmp_path / "huge.a", "wb") as file:
        file.write(archive.read_bytes() + b"filler/".ljust(48) + b"3000000000`\n")
        file.truncate(file.tell() + 3_000_000_000)
    loaded, load = [], elf.load
    monkeypatch.setattr(elf, "load", lambda *arguments: loaded.append(1) or load(*arguments))
    assert result(wavecc.compile(huge), "second") == 2 and len(loaded) == 1


@pytest.mark.parametrize(
    "flags", [["--offload-new-driver"], ["--no-offload-new-driver"], ["--offload-device-only", "--gpu-bundle-output"]]
)
def test_an_unlinked_object_is_named(archive, flags):
    with pytest.raises(wavecc.CompileError, match="compiled with -fgpu-rdc, and is bitcode until it is linked"):
        wavecc.compile(compiled(archive.parent, "unlinked", 1, "-fgpu-rdc", *flags), "gfx90a")


@pytest.mark.parametrize(("name", "flags"), [("k.cu", []), ("k.txt", ["-x", "hip"])])
def test_the_language_of_a_source(tmp_path, capsys, name, flags):
    need("clang-22")
    (tmp_path / name).write_text(
        "namespace a { __attribute__((global)) void k() {} __attribute__((device)) void f() {} }"
    )
    assert main(["list", str(tmp_path / name), *flags, "-Xclang-arg", "-nogpuinc"]) == 0
    assert capsys.readouterr().out == "a::k\n"


def test_a_plain_array_fits_a_struct_of_unions():
    source = """struct V { union { float x, r; }; union { float y; int bits; }; };
    __attribute__((amdgpu_kernel)) void k(float *out, const struct V *in) { *out = in[1].r + in[1].y; }"""
    program = wavecc.compile(source)
    program.run("k", out := np.zeros(1, "f4"), np.float32([[1, 2], [3, 4]]), block=1)
    assert out[0] == 7
    with pytest.raises(wavecc.SimulationError, match="must be a structured array"):
        program.run("k", out, np.int32([[1, 2], [3, 4]]), block=1)
