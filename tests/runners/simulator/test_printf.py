"""`printf` and `assert`. The expected text is that of the host's C library."""

import ctypes
import json
import math
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import wavecc
from support.stock_clang import hip_code_object
from support.tools import need, need_rocm
from wavecc.cli import main
from wavecc.runners.simulator import formatting

C = "#include <gpuintrin.h>\n#include <stdio.h>\n"
SUM = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32"


def libc(format, *values):
    """A Python integer is passed in 64 bits, whose low ones an `int` takes."""
    kinds = {int: ctypes.c_uint64, float: ctypes.c_double, bytes: ctypes.c_char_p}
    text = ctypes.create_string_buffer(2000)
    length = ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(2000), format, *(kinds[type(v)](v) for v in values))
    return text.raw[:length]


@st.composite
def conversions(draw):
    letter = draw(st.sampled_from("diouxXfFeEgGaAcsp"))
    flags = "".join(draw(st.lists(st.sampled_from("-" if letter in "csp" else "-+ #0"), max_size=3)))
    width = draw(st.sampled_from(["", "", "1", "9", "24", "*"]))
    flags = flags.replace("0", "") if width == "*" else flags  # glibc pads a float with zeros on its right then
    precision = "" if letter in "cp" else draw(st.sampled_from(["", "", ".", ".0", ".1", ".5", ".20", ".*"]))
    length = draw(st.sampled_from(["", "hh", "h", "l", "ll", "z"])) if letter in "diouxX" else ""
    value = st.integers(0, 2**64 - 1) | st.integers(0, 300)
    value = st.floats() | st.floats(-1e3, 1e3, width=16) if letter in "fFeEgGaA" else value
    value = st.binary(max_size=9).map(lambda text: text.replace(b"\0", b"")) if letter == "s" else value
    stars = [draw(st.integers(-12, 12)) % 2**64 for _ in range((width + precision).count("*"))]
    return f"<%%%{flags}{width}{precision}{length}{letter}>".encode(), [*stars, draw(value)]


@given(conversions())
@settings(max_examples=200, derandomize=True, deadline=None)
@example((b"%.0a %.1a %a", [1.5, 1.03125, 5e-324]))
@example((b"%05f %+f %#.0o %#x %.0d|", [math.inf, -math.nan, 0, 0, 0]))
def test_formats_are_filled_in_as_by_the_c_library(case):
    format, values = case
    words = [v if isinstance(v, bytes) else struct.pack("<d" if isinstance(v, float) else "<Q", v) for v in values]
    assert formatting.fill_in(format, words) == libc(format, *values)


SHOW = """void show(int *counts, const char *names) {
  int t = THREAD;
  if (t % 31 == 1)
    counts[t] = printf("%d: größe %s|%-6.2s|%5.1f %lld %c %hhu %x %*d %e, and enough text for two packets\\n",
      t, names + t % 12, "constant", t / 4.f, -1ll << t % 64, 'a' + t % 26, (char)-t, -t, 4, t, 1. / t);
  for (int i = 0; i < t % 40 - 37; i++)
    printf("<%d>", i);
}
"""
NAMES = b"a name of 16 bytes"


def expect_show(program, stage="final", constant=b"constant"):
    counts, expected, lengths = np.zeros(160, np.int32), b"", [0] * 160
    report = program.run("show", counts, np.frombuffer(NAMES + b"\0", np.int8), grid=2, block=80, stage=stage)
    format = "%d: größe %s|%-6.2s|%5.1f %lld %c %hhu %x %*d %e, and enough text for two packets\n".encode()
    for t in range(160):
        if t % 31 == 1:
            values = (t, NAMES[t % 12 :], constant, t / 4, -1 << t % 64, 97 + t % 26, -t, -t, 4, t, 1 / t)
            lengths[t] = len(line := libc(format, *values))
            expected += line
        expected += b"".join(libc(b"<%d>", i) for i in range(t % 40 - 37))
    assert (report.output, counts.tolist(), report.findings) == (expected.decode(), lengths, [])


@pytest.mark.parametrize(("target", "wave", "level"), [("gfx942", 64, 2), ("gfx1201", 32, 0)])
def test_c_prints_by_wave_and_then_by_lane(target, wave, level):
    need("llc-22")
    defines = ["THREAD=__gpu_block_id_x() * 80 + __gpu_thread_id_x()"]
    program = wavecc.compile(f"{C}__gpu_kernel {SHOW}", target, wave, optimization=level, defines=defines)
    for stage in ("mir", "final"):
        expect_show(program, stage)


HIP = f"""#include <hip/hip_runtime.h>
#include <cassert>
__global__ void positive(const int *values) {{
  if (threadIdx.x == 0) printf("first %d\\n", values[0]);
  assert(values[threadIdx.x] != 0);
  assert(values[threadIdx.x] > 0 && "negative");
}}
#define THREAD blockIdx.x * blockDim.x + threadIdx.x
__global__ {SHOW}"""


@pytest.mark.parametrize(("build", "stage"), [("rocm", "final"), ("bare", "mir"), ("stock", "final")])
def test_hip_prints_and_asserts(build, stage):
    if build == "stock":  # for which ROCm's runtime needs a field that fills as many words as its string
        program = wavecc.compile(hip_code_object(HIP.replace('"constant"', '"cost"'), "gfx1100"))
    else:
        flags = ["-nogpulib"] * (build == "bare")
        program = wavecc.compile(HIP, "gfx1030", language="hip", rocm_path=need_rocm(), clang_args=flags)
    expect_show(program, stage, b"cost" if build == "stock" else b"constant")
    assert program.run("positive", np.int32([7, 1]), block=2, stage=stage).output == "first 7\n"
    with pytest.raises(wavecc.SimulationError) as caught:
        program.run("positive", np.int32([7, -1, 1, -1]), block=4, stage=stage)
    first, *_, last = str(caught.value).split("\n")
    assert first.split(":")[1] == "6"
    assert first.endswith("""`values[threadIdx.x] > 0 && "negative"' failed in lanes 1, 3 of wave 0 in workgroup 0""")
    assert last == "first 7"


def test_opencl_and_plain_functions(capsys):
    need("clang-22")
    source = 'int f(float x) { return printf("%s %g;", "x", x); }'
    assert wavecc.compile(source, language="cl").call("f", [0.5, 10]).tolist() == [6, 5]
    assert capsys.readouterr().out == "x 0.5;x 10;"
    with pytest.raises(wavecc.CompileError, match="1:27: error: the conversion '%v' is not supported"):
        wavecc.compile('void f(float2 x) { (void) printf("%v2hlf", x); }', language="cl")


@pytest.mark.parametrize("stage", ["mir", "final"])
def test_the_command_prints_once_even_before_a_fault(stage, tmp_path, capsys):
    need("llc-22")
    (tmp_path / "k.c").write_text(f"""{C}__gpu_kernel void k(int *out) {{
        int t = __gpu_thread_id_x(), sum = {SUM}(t, 0x5 << (t & 1), 0);
        printf("%d ", sum);
        out[t] = sum; }}""")
    command = ["run", str(tmp_path / "k.c"), "--block", "4", "--stage", stage]
    assert main([*command, "zeros:4"]) == 0
    assert capsys.readouterr().out == "2 4 2 4 \nout = [2, 4, 2, 4]\n"
    assert main([*command, "zeros:3"]) == 1
    assert capsys.readouterr().out == "2 4 2 4 "
    for size in (4, 3):
        assert main([*command, f"zeros:{size}", "--json"]) == (size == 3)
        assert json.loads(capsys.readouterr().out)["output"] == "2 4 2 4 "


def test_a_large_grid_prints_in_order():
    source = f'{C}__gpu_kernel void k(void) {{ if (!__gpu_lane_id()) printf("%u ", __gpu_block_id_x()); }}'
    assert wavecc.compile(source).run("k", grid=600).output.split() == list(map(str, range(600)))


def test_regression_files_expect_lines(tmp_path):
    file = tmp_path / "k.c"
    source = f'{C}void f(int x) {{ printf("x = %3d (CHECK:\\n", x); }}\n'
    file.write_text(f"// WAVECC-TEST: 1\n// CALL: f(range(8))\n{source}")
    assert main(["test", "--update", str(file)]) == 0
    assert "// EXPECT: stdout = [" in file.read_text()
    file.write_text(file.read_text().replace("%3d", "%2d"))
    assert main(["test", str(file)]) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('printf("%d %d", 1)', "no argument for '%d'"),
        ('printf("%08x", __gpu_lane_mask())', "'%08x' takes an integer of 32 bits, .*; use '%08lx'"),
        ('printf("%lu", 1u)', "takes an integer of 64 bits, .*; use '%u'"),
        ('printf("%d", 1.f)', "takes an integer"),
        ('printf("%f", 1)', "takes a float or a double, and this is a 'int'"),
        ('printf("%s", &n)', "takes a string"),
        ('printf("%*s", s, s)', "takes an integer"),
        ('printf("%n", &n)', "the conversion '%n' is not supported"),
        ('printf("100%")', "write '%%'"),
        ("printf(s)", "must be a string literal"),
    ],
)
def test_formats_are_checked(call, message):
    with pytest.raises(wavecc.CompileError, match=f"<source>:3:.*{message}"):
        wavecc.compile(f"{C}void f(int n, char *s) {{ {call}; }}")


def test_what_cannot_be_printed():
    source = f"""{C}static __gpu_local int unset[64];
        __gpu_kernel void k(int n) {{ if (n > 1) unset[n & 63] = n; printf("%*d", n, n ? n : unset[n], 0); }}"""
    program = wavecc.compile(source)
    assert "the format does not use this argument" in program.warnings[0]
    for n, message in ((0, "an undefined value is printed"), (10**9, "a width or a precision is above the limit")):
        with pytest.raises(wavecc.SimulationError, match=f"4:.*printf fails in lane 0 of wave 0 .*{message}"):
            program.run("k", n)
    with pytest.raises(wavecc.CompileError, match=r"4:.*vulkan has no printf here"):
        wavecc.compile(source, "vulkan")


def test_buffered_printf_is_refused():
    source = 'extern "C" int printf(const char *, ...) __attribute__((device));'
    source += '__attribute__((global)) void k() { printf("x"); }'
    program = wavecc.compile(hip_code_object(source, "gfx942", "-mprintf-kind=buffered", "-nogpuinc"))
    with pytest.raises(wavecc.SimulationError, match="does not model buffered printf"):
        program.run("k")


FIELDS = """void k(const char *name, int width) {
  printf("%10s|%-10s|%.2s|%*s|%-*.*s|%.0s|%20.9s|%d%%\\n", name, name, name, width, name, width, 3, name, name,
         "a long constant", 7);
}"""


@pytest.mark.parametrize("language", ["c", "hip"])
@pytest.mark.parametrize(("name", "width"), [(b"ab", 16), (b"of 15 letters..", -24), (b"", 0)])
def test_a_string_is_cut_and_filled_before_it_is_sent(language, name, width):
    """ROCm's host would misread what follows it, which the simulator's refuses."""
    need("clang-22")
    head = (
        f"{C}__gpu_kernel " if language == "c" else 'extern "C" __device__ int printf(const char *, ...); __global__ '
    )
    program = wavecc.compile(head + FIELDS, language=language)
    arguments = (name, name, name, width, name, width, 3, name, name, b"a long constant", 7)
    expected = libc(b"%10s|%-10s|%.2s|%*s|%-*.*s|%.0s|%20.9s|%d%%\n", *arguments).decode()
    assert program.run("k", np.frombuffer(name + b"\0", np.int8), width, block=1).output == expected


def test_stock_code_that_rocm_would_garble_is_refused():
    program = wavecc.compile(hip_code_object(f"#include <hip/hip_runtime.h>\n__global__ {FIELDS}", "gfx1100"))
    with pytest.raises(wavecc.SimulationError, match="ROCm's runtime would garble the arguments after '%10s'"):
        program.run("k", np.frombuffer(b"ab\0", np.int8), 3, block=1)


def test_hip_may_choose_its_format_as_it_runs():
    source = '#include <hip/hip_runtime.h>\n__global__ void k() { printf(threadIdx.x ? " %d" : "%d,", 5); }'
    assert wavecc.compile(source, language="hip", rocm_path=need_rocm()).run("k", block=2).output == "5, 5"


SEVEN = 'extern "C" int printf(const char *, ...);\n__attribute__((amdgpu_kernel)) void k(int x) { printf("%d;", x); }'


@pytest.mark.parametrize("version", [4, 5, 6])
def test_each_code_object_version_finds_its_buffer(version):
    program = wavecc.compile(
        SEVEN, language="cpp", rocm_path=need_rocm(), clang_args=[f"-mcode-object-version={version}"]
    )
    assert [program.run("k", 7, block=1, stage=stage).output for stage in ("mir", "final")] == ["7;", "7;"]
    assert wavecc.compile(program.emit("hsaco")).run("k", 7, block=1).output == "7;"


def test_version_4_has_its_sizes_elsewhere():
    need("clang-22")
    source = "kernel void k(global int *o) { o[get_global_id(0)] = get_local_size(0) * get_num_groups(0); }"
    program = wavecc.compile(source, language="cl", clang_args=["-mcode-object-version=4", "-nogpulib"])
    for stage in ("mir", "final"):
        program.run("k", out := np.zeros(6, np.int32), grid=2, block=3, stage=stage)
        assert out.tolist() == [6] * 6


# A stand-in for a library with ROCm's second protocol, as far as its first step: to read the number of packets.
OTHER_TRANSPORT = """
define linkonce_odr <2 x i64> @__ockl_hostcall_preview(i32, i64, i64, i64, i64, i64, i64, i64, i64) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 80
  %buffer = load ptr addrspace(1), ptr addrspace(4) %at
  %count.at = getelementptr i8, ptr addrspace(1) %buffer, i64 48
  %count = load volatile i64, ptr addrspace(1) %count.at
  call void @llvm.amdgcn.s.sleep(i32 77)
  ret <2 x i64> zeroinitializer
}"""


@pytest.fixture
def other_rocm(tmp_path):
    folder = tmp_path / "amdgcn/bitcode"
    folder.mkdir(parents=True)
    for name in ("ockl", "oclc_abi_version_600", "oclc_isa_version_1100", "oclc_wavefrontsize64_off"):
        text = 'target triple = "amdgcn-amd-amdhsa"' + (OTHER_TRANSPORT if name == "ockl" else "")
        subprocess.run([need("llvm-as-22"), "-o", folder / f"{name}.bc"], input=text.encode(), check=True)
    return tmp_path


def test_a_file_gets_the_transport_of_the_rocm_that_is_found(other_rocm):
    source = f'{C}__gpu_kernel void k(int x) {{ printf("%d;", x); }}'
    program = wavecc.compile(source, rocm_path=other_rocm)
    assert "s_sleep 0x4d" in program.emit("asm")
    assert program.run("k", 7, block=1, stage="final").output == "7;"  # a run has wavecc's own
    with pytest.raises(wavecc.SimulationError, match="does not model ROCm's second hostcall protocol"):
        wavecc.compile(program.emit("hsaco")).run("k", 7, block=1)
    assert "s_sleep 0x4d" not in wavecc.compile(source, rocm_path=other_rocm / "amdgcn").emit("asm")
    with pytest.raises(wavecc.CompileError, match=r"(?s)cannot be used for gfx942.*oclc_isa_version_942\.bc"):
        wavecc.compile(source, "gfx942", rocm_path=other_rocm).emit("hsaco")


def test_rocms_own_transport_prints_from_c():
    defines = ["THREAD=__gpu_block_id_x() * 80 + __gpu_thread_id_x()"]
    program = wavecc.compile(f"{C}__gpu_kernel {SHOW}", "gfx942", defines=defines, rocm_path=need_rocm())
    assert "!opencl.ocl.version" in program.emit("ll")  # which ROCm's are written in
    expect_show(wavecc.compile(program.emit("hsaco")))


@pytest.mark.parametrize("kind", ["hsaco", "asm", "stock-ll"])
def test_opencl_cannot_print_on_hardware(kind):
    need("clang-22")
    with pytest.raises(wavecc.CompileError, match=r"<source>:2:\d+: error: printf needs a hostcall buffer"):
        wavecc.compile('kernel void k(int x) {\n printf("%d", x); }', language="cl").emit(kind)
