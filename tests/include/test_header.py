"""wave_reduce.h means what wavecc's own front end means."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support import ROOT
from wavecc.cli import main
from wavecc.frontend.builtins import builtin_table

REDUCE = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"
DEVICE = "#ifdef __HIP__\n#define DEVICE __attribute__((device))\n#else\n#define DEVICE\n#endif\n"
REDUCTIONS = [builtin for builtin in builtin_table().values() if builtin.reduction and not builtin.reduction.is_match]


def test_the_headers_are_up_to_date_and_their_folder_hides_no_standard_one(capsys):
    assert main(["include-dir"]) == 0
    shipped = {path.name: path.read_text() for path in Path(capsys.readouterr().out.strip()).iterdir()}
    assert shipped == runpy.run_path(ROOT / "header/build.py")["headers"](), "run python header/build.py"


def every_call():
    for builtin in REDUCTIONS:
        scalar = builtin.reduction.scalar
        types = ["unsigned char", "short", "int", "unsigned", *["long", "unsigned long"] * (scalar.bits == 64)]
        for number, type in enumerate([builtin.parameters[0].base] if scalar.is_float else types):
            mask = ("(int)m, ", "m, ", "(unsigned short)m, ")[number % 3] * (len(builtin.parameters) == 3)
            yield f"{builtin.name}(({type})v, {mask}{number % 3})"


def intrinsic_calls(text):
    return re.findall(r"call .*divergent\.mask\.([\w.]+)\(.* (\d)\)", text)


@pytest.fixture(scope="module")
def own():
    """For every call, what wavecc makes of it: the intrinsics, and each result's size and signedness."""
    calls = list(every_call())
    source = "void f(int v, long m, volatile double *out) {\n" + "".join(f"*out = {c};\n" for c in calls) + "}\n"
    kinds = "".join(f"*out++ = sizeof({c}) * ((__typeof__({c}))-1 < 0 ? -1 : 1);\n" for c in calls)
    sizes = np.zeros(len(calls), np.int32)
    wavecc.compile(f"void f(int v, long m, int *out) {{\n{kinds}}}").call("f", [0], [0], sizes)
    return source, intrinsic_calls(wavecc.compile(source, optimization=0).emit()), dict(zip(calls, sizes, strict=True))


@pytest.mark.parametrize(
    ("language", "flags"),
    [
        ("c", ["-std=c11"]),
        ("c++", ["-std=c++11"]),
        ("opencl", ["-cl-std=CL1.2"]),
        ("hip", []),
        ("hip host", []),
    ],
)
def test_every_builtin_has_the_intrinsic_and_the_type_that_wavecc_gives_it(clang, own, language, flags):
    source, intrinsics, sizes = own
    checks = "".join(
        f"typedef char t{n}[(int)sizeof({call}) * ((__typeof__({call}))-1 > 0 ? 1 : -1) == {size} ? 1 : -1];\n"
        for n, (call, size) in enumerate(sizes.items())
        if "_f" not in call
    )
    text = clang(
        language, DEVICE + "DEVICE " + source[:-2] + checks + "}\n", "-O0", "-Wno-unused-local-typedef", *flags
    )
    assert len(intrinsics) == len(sizes)
    assert intrinsic_calls(text.read_text()) == ([] if language == "hip host" else intrinsics)


@pytest.mark.parametrize("language", ["c", "c++", "opencl"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("v, m, v", "constant expression"),
        ("v, m, 3", "the strategy must be 0"),
        ("v, m, 1.0", "error"),
        ("v, 1.5f, 0", "a mask must be an integer"),
        ("v, m", "too few arguments"),
        ("m, m, 0", "truncated to 32 bits"),
        ("0.5f, m, 0", "the fraction is lost"),
    ],
)
def test_a_misuse_is_reported(clang, language, arguments, message):
    with pytest.raises(clang.Refused, match=rf"(?s)(?=.*source:2:).*{message}"):
        clang(language, f"int f(int v, long m) {{ return v + m + {REDUCE}add_i32({arguments}); }}\n")


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_arguments_are_evaluated_once_and_constants_are_not_folded(clang, language, level):
    source = f"""
        enum {{ LOOP = 1 }};
        int once(int v, long m) {{
          int sum = {REDUCE}add_i32(v++, m++, LOOP);
          return 1000 * sum + 10 * v + (int)m;
        }}
        unsigned count(void) {{ return __builtin_amdgcn_wave_reduce_add_u32(1, 0); }}
    """
    program = wavecc.compile(clang(language, source, level))
    assert program.call("once", [1, 2], 3).tolist() == [3024, 3034]
    assert program.call("count").tolist() == [64] * 64


def test_the_header_does_nothing_under_wavecc():
    source = f'#include "{ROOT}/include/wave_reduce.h"\nint f(int v) {{ return {REDUCE}add_i32(v, -1, 0); }}'
    assert wavecc.compile(source).call("f", [1, 2]).tolist() == [3, 3]


@pytest.mark.parametrize("language", ["c", "c++", "opencl", "hip"])
def test_matches(clang, language):
    flags = ["-O2", "-fgpu-rdc"] if language == "hip" else ["-O2"]  # without it, HIP exports only kernels
    calls = "__builtin_amdgcn_wave_match_any_i32((short)k) << 8 | __builtin_amdgcn_wave_match_run_i64(k)"
    program = wavecc.compile(clang(language, f"{DEVICE}DEVICE unsigned long f(long k) {{ return {calls}; }}\n", *flags))
    assert program.call("f", [5, 5, 9, 5 + 2**40]).tolist() == [0x0B03, 0x0B03, 0x0404, 0x0B08]


@pytest.mark.parametrize(("language", "level"), [("c", "-O0"), ("opencl", "-O2")])
def test_a_scan_of_halves(clang, language, level):
    scan = "__builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fadd_f16"
    program = wavecc.compile(
        clang(language, f"float f(float v, long m) {{ return {scan}((_Float16)v, m, 0); }}\n", level)
    )
    assert program.call("f", [0.5, 10, 2, 20, 3], [21, 10, 21, 10, 21]).tolist() == [0, 0, 0.5, 10, 2.5]
