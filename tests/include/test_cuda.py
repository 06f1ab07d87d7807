"""wavecc.hpp under NVIDIA's own compilers, which needs no GPU, and the model that stands in for one."""

import ctypes
import re
from pathlib import Path

import pytest

from support import ROOT, nvidia, stock
from support.tools import need

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("calls.cpp", ["-arch=sm_90", "-ptx"]),
        ("groups.cpp", ["-arch=sm_75", "-ptx"]),
        ("sums.cpp", ["-arch=sm_80", "-ptx", "-std=c++20"]),
        ("vendors_groups.cu", ["-arch=sm_90", "-c", "-Xcompiler=-Wall,-Wextra,-Werror"]),
        ("samples.cu", ["-arch=sm_120", "-cubin"]),
        ("samples.cu", ["-arch=sm_75", "-ptx", "-DWITH_COOPERATIVE_GROUPS"]),
    ],
)
def test_nvcc_has_no_warning(tmp_path, name, flags):
    nvidia.nvcc(nvidia.QUICKLY, *flags, HERE / name, "-o", tmp_path / "output")
    assert (tmp_path / "output").stat().st_size


def test_nvrtc():
    folder = Path(need("nvcc")).resolve().parent.parent
    library = next(folder.glob("lib*/libnvrtc.so.1?"), None) or pytest.skip("NVRTC is not installed beside nvcc")
    for builtins in library.parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(builtins)
    nvrtc, program, size = ctypes.CDLL(library), ctypes.c_void_p(), ctypes.c_size_t()

    def strings(*texts):
        return (ctypes.c_char_p * len(texts))(*texts)

    text, header = ((ROOT / path).read_bytes() for path in ("examples/splatting/splatting.hpp", "include/wavecc.hpp"))
    text = text.replace(b"#pragma once", b"") + (HERE / "samples.cu").read_bytes()
    assert not nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), text, b"k.cu", 1, strings(header), strings(b"wavecc.hpp")
    )
    status = nvrtc.nvrtcCompileProgram(program, 2, strings(b"-std=c++17", b"-arch=sm_90"))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetProgramLog(program, log := ctypes.create_string_buffer(size.value))
    assert (status, log.value.decode()) == (0, "")


# Each type, and how many floats it is taken for.
ROWS = {
    "float3": 3,
    "float4": 4,
    "float[7]": 7,
    "struct { float x, y, xx, xy, yy, opacity; float colour[3]; }": 9,
    "struct S { float at[20]; DEVICE const float &operator[](int i) const { return at[i]; } }": 20,
    "struct alignas(16) { float x, y, z; }": 3,
    "struct S { union { float x, r; }; union { float y, g; }; S() = default; DEVICE S(float) {} }": 2,
    "struct alignas(16) S { float x, y, z; DEVICE S() {} }": 3,
    "struct S { float x, a, b, c, d; DEVICE S(float, float, float, float, float) {} }": 5,
    "class S { float at[6]; public: DEVICE float operator[](int i) const { return at[i]; } }": 6,
    "struct { float x; int index; }": 0,
    "struct { float x; double y; }": 0,
    "struct { float x, y; bool is_set; }": 0,
    "struct S { float x; int index; DEVICE S() {} }": 0,
    "class S { float *at; public: DEVICE float operator[](int i) const { return at[i]; } }": 0,
    "float *": 0,
}
MISUSES = {
    "accumulate(g, floats, 1.0)": "a pointer must point to the type of its value, or to that of its numbers",
    "accumulate(g, (const float *)floats, 1.0f)": "and not to const",
    "scatter_add((short *)floats, short(1))": "a value is made of floats, of doubles, or of integers of 32 or 64 bits",
    "struct S { float x; int n; } s = {}; scatter_add(floats, s)": "a struct of numbers of one type that has .x or []",
    "accumulate(g, floats, 1.0f, floats)": "each pointer is followed by its value",
    "reduce(this_thread_block(), 1, plus<int>())": "no group that may span several waves",
    "tiled_partition<128>()": "a tile has 1, 2, 4, 8, 16 or 32 lanes, or on AMD 64",
}


@pytest.fixture(params=["nvcc", "clang"])
def check(request, source, tmp_path):
    def compile(text):
        path = source(f'#include "{HERE / "kernels.hpp"}"\nusing namespace wavecc;\n{text}')
        if request.param == "nvcc":
            nvidia.nvcc("-w", "-ptx", path, "-o", tmp_path / "output")
        else:
            stock.clang(
                *stock.hip(), *stock.STRICT, "-w", "--offload-device-only", "-ferror-limit=0", "-fsyntax-only", path
            )

    return compile


def test_the_numbers_of_a_value_are_counted(check):
    test = "static_assert(wavecc::detail::length_of<T, float>() == {});"
    check("".join(f"namespace n{n} {{ using T = {t}; {test.format(ROWS[t])} }}\n" for n, t in enumerate(ROWS)))


def test_each_misuse_says_why(check):
    head = "DEVICE void f{}(coalesced_group g, float *floats) {{ {}; }}\n"
    with pytest.raises(stock.Refused) as refusal:
        check("".join(head.format(*case) for case in enumerate(MISUSES)))
    errors = "".join(re.findall("error: static assertion failed.*", str(refusal.value)))
    assert [message for message in MISUSES.values() if message not in errors] == []


def test_a_tile_of_64_does_not_compile_for_nvidia(source, tmp_path):
    text = "#include <wavecc.hpp>\n__global__ void k() { wavecc::tiled_partition<64>(); }"
    with pytest.raises(stock.Refused, match="or on AMD 64"):
        nvidia.nvcc("-ptx", source(text), "-o", tmp_path / "output")


def test_the_model_fails_a_call_that_breaks_its_rule(source):
    bodies = {
        "__ballot_sync(1, true);": "a lane is not in the mask of its ballot",
        "if (threadIdx.x) __shfl_sync(~0u, 0, 1); __syncthreads();": "a shfl waits for ever",
        "__any_sync(threadIdx.x ? ~0u : 3, true);": "a vote waits for ever",
        "if (threadIdx.x) __shfl_sync(~0u, 0, 1); else __ballot_sync(~0u, true);": "waits for ever",
        "__syncwarp(); if (__activemask() != ~0u) __trap();": "a trap",
    }
    program = nvidia.OnHost(source("".join(f'extern "C" void k{n}() {{ {b} }}' for n, b in enumerate(bodies))))
    for number, message in enumerate(bodies.values()):
        with pytest.raises(RuntimeError, match=message):
            program.run(f"k{number}", grid=20)
