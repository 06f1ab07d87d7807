"""Code objects and assembly that stock clang makes with no help from wavecc."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import wavecc
from support import ROOT
from support.c_frontend import gcc_results
from support.tools import need, need_rocm

PROGRAMS = sorted((ROOT / "tests/frontend/c/programs").glob("*.c"))
TARGETS = ["gfx942", "gfx1030", "gfx1100", "gfx1201"]
INPUTS = [*range(-5, 17), 100, 127, 128, 255, 256, -129, 65535, 123456789, 2**31 - 1, -(2**31)]
_STRING_H = "".join(f"#define {name} __builtin_{name}\n" for name in ("memcpy", "memmove", "memset"))


@functools.cache
def clang(source, target="gfx1100", *flags, language="c"):
    """A linked code object, unless a flag asks for something else. Its line table calls the source `k.c`."""
    need("ld.lld-22")
    command = [need("clang-22"), "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-nostdlibinc", "-I."]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "string.h").write_text(_STRING_H)
        Path(folder, "k.c").write_text(source, "utf-8")
        options = ["-O2", "-w", "-ffp-contract=off", *flags, "-x", language, "k.c", "-o", "out"]
        subprocess.run([*command, *options], cwd=folder, check=True)
        return Path(folder, "out").read_bytes()


def functions_in(program):
    return [f"test_{name}" for name in re.findall(r"TEST\((\w+)\)", program.read_text("utf-8"))]


def source_of(program):
    return "#define TEST(name) unsigned long test_##name(int x)\n#line 1\n" + program.read_text("utf-8")


def with_kernels(program):
    """Each function `test_f` gets a kernel `run_test_f(out, in)`."""
    kernel = """__attribute__((amdgpu_kernel)) void run_{0}(unsigned long *out, const int *in) {{
        out[__builtin_amdgcn_workitem_id_x()] = {0}(in[__builtin_amdgcn_workitem_id_x()]); }}\n"""
    return source_of(program) + "".join(map(kernel.format, functions_in(program)))


@functools.cache
def expected(program):
    return gcc_results(source_of(program), functions_in(program), INPUTS)


def results(compiled, name, **settings):
    out = np.zeros(len(INPUTS), np.uint64)
    compiled.run(f"run_{name}", out, np.int32(INPUTS), block=len(INPUTS), **settings)
    return out.tolist()


def hip_code_object(source, target, *flags):
    """With ROCm's headers and device libraries."""
    need("ld.lld-22")
    command = [need("clang-22"), f"--rocm-path={need_rocm()}", f"--offload-arch={target}", "--offload-device-only"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.hip").write_text(source, "utf-8")
        options = ["-O2", "-w", "--no-gpu-bundle-output", "-c", *flags, "k.hip", "-o", "out"]
        subprocess.run([*command, *options], cwd=folder, check=True)
        return Path(folder, "out").read_bytes()


def through_llc(program, level=2):
    """wavecc's `stock-ll`, as a user's own `llc` compiles it."""
    command = [need("llc-22"), f"-mcpu={program.target}", f"-O{level}", "-filetype=obj", "-o", "-"]
    code = subprocess.run(command, input=program.emit("stock-ll").encode(), capture_output=True, check=True).stdout
    return wavecc.compile(code)
