"""HIP, C++ and OpenCL C as input: the options that reach clang, and the messages and types that come back."""

import json

import numpy as np
import pytest

import wavecc
from support.tools import need, need_rocm
from wavecc.cli import main

SUM = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32"
LANE = "__builtin_amdgcn_workitem_id_x()"
KERNELS = {"hip": "__global__", "cpp": "__attribute__((amdgpu_kernel))", "cl": "kernel"}


@pytest.fixture
def no_rocm(monkeypatch, tmp_path):
    monkeypatch.setenv("ROCM_PATH", str(tmp_path))


def cpp(source, **options):
    return wavecc.compile(source, language="cpp", **options)


@pytest.mark.parametrize("language", KERNELS)
def test_each_language_runs_and_is_checked_without_rocm(language, tmp_path, no_rocm, capsys):
    space = "global" if language == "cl" else ""
    (tmp_path / "beside.h").write_text("#define EVEN 0x5555555555555555ul\n")
    (tmp_path / "far").mkdir()
    (tmp_path / "far/far.h").write_text("#include <wave_reduce.h>\n")
    file = tmp_path / f"größe.{language}"
    file.write_bytes(
        f"""\ufeff#include "beside.h"
        #include <far.h>
        {KERNELS[language]} void sums({space} int *out, {space} const int *in) {{
          out[{LANE}] = {SUM}(in[{LANE}] * K * J, EVEN << ({LANE} & 1), 0) + __builtin_amdgcn_wavefrontsize();
        }}""".replace("\n", "\r\n").encode()
    )
    flags = [str(file), "-I", str(tmp_path / "far"), "-DK=2", "-Xclang-arg", "-DJ=5", "--wave", "64", "--json"]
    assert main(["run", *flags, "--block", "4", "zeros:4", "1,2,3,4"]) == 0
    assert json.loads(capsys.readouterr().out)["outputs"] == {"out": [104, 124, 104, 124]}
    assert main(["check", *flags, "--cases", "5"]) == 0
    assert [(site["file"], site["line"]) for site in json.loads(capsys.readouterr().out)["sites"]] == [(str(file), 4)]


def test_the_level_reaches_clang():
    source = "int f() {\n#ifdef __OPTIMIZE__\nreturn 1;\n#endif\nreturn 0; }"
    assert [cpp(source, optimization=level).call("f")[0] for level in (0, 1)] == [0, 1]


def test_diagnostics_have_places_in_characters_and_notes():
    with pytest.raises(wavecc.CompileError) as caught:
        cpp("int g(int);\nint f() { /* größe */ return g(); }")
    lines = str(caught.value).split("\n")
    assert lines[0] == "<source>:2:30: error: no matching function for call to 'g'"
    assert lines[1][lines[2].index("^") :] == "g(); }"
    assert lines[3].startswith("<source>:1:5: note: candidate function not viable")


def test_werror_is_clangs():
    source = "int f(int x) { x + 1; return x; }"
    assert cpp(source).warnings[0].startswith("<source>:1:18: warning: expression result unused")
    with pytest.raises(wavecc.CompileError, match=r"1:18: error: expression result unused \[-Werror"):
        cpp(source, werror=True)
    assert len(cpp(source, werror=True, clang_args=["-Wno-error=unused-value"]).warnings) == 1


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("", {"clang_args": ["--no-such-flag"]}, "<source>: error: unknown argument.*no-such-flag"),
        ("", {"clang_args": "-w"}, "clang_args must be a list"),
        ("", {"clang_args": ["\0"]}, "NUL"),
        ("", {"rocm_path": "/no/such/folder"}, "'/no/such/folder' is no folder"),
        ("int f() { return 1; }", {"clang_args": ["-mcpu=gfx900", "-mwavefrontsize64"]}, "compiled for gfx900, not"),
        ("#include <hip/hip_runtime.h>", {"language": "hip"}, "(?s)1:10: error: .* not found.*--rocm-path"),
    ],
)
def test_bad_options_are_refused(source, options, message, no_rocm):
    with pytest.raises(wavecc.CompileError, match=message):
        wavecc.compile(source, **{"language": "cpp", **options})


def test_parameters_have_their_names_and_types(tmp_path, no_rocm, capsys):
    file = tmp_path / "k.hip"
    file.write_text("""
        enum class Mode : unsigned char { a };
        struct Base { short b; };
        struct Node : Base { Mode mode; bool flag; int bits : 3; double m[2][3]; Node *next; static int s; void f(); };
        typedef float three __attribute__((ext_vector_type(3)));
        template <class... T> __global__
        void k(const Node *nodes, three *v, long &r, void *any, _Float16 h, T... rest) {}
        template __global__ void k(const Node *, three *, long &, void *, _Float16, int, char);""")
    assert main(["run", str(file)]) == 1
    node = "{b@0: s16, mode@2: u8, flag@3: b8, m@8: [2][3]f64, next@56: *"
    error = capsys.readouterr().err
    assert f"(nodes: *const {node}" in error
    assert "; 64}, v: *[4]f32, r: *s64, any: *void, h: f16, s32, s8) takes 7" in error


def test_a_wrong_dtype_is_an_error_in_what_is_saved_too():
    program = cpp(f"{KERNELS['cpp']} void twice(float *x) {{ x[{LANE}] *= 2; }}")
    for saved in (program, *(wavecc.compile(program.emit(kind), language=kind) for kind in ("ll", "mir"))):
        with pytest.raises(wavecc.SimulationError, match=r"1 \('x'\) of 'twice' must be an array of float32, not of"):
            saved.run("twice", np.ones(32))


def test_plain_functions_take_small_structs_whole_and_large_ones_by_field():
    program = cpp("""struct Small { short a, b; }; struct Empty {};
        unsigned small(Small s) { return s.a - s.b; }
        struct Two { long a, b; }; long large(Empty, Two t) { return t.a - t.b; }""")
    assert program.call("small", (1, 2))[0] == 2**32 - 1
    assert program.call("large", 7, 2)[0] == 5


def test_templates_go_by_their_source_names():
    need("llvm-cxxfilt-22")
    program = cpp("""enum Mode { plain, fancy };
        namespace ns { template <class T, unsigned N, bool B = true, Mode M = fancy> T f(T x) { return x * N; } }
        template float ns::f<float, 2>(float); template unsigned ns::f<unsigned, 3>(unsigned);""")
    assert program.call("f<float,2,true,1>", 1.5)[0] == 3
    assert program.call("ns::f<unsigned int, 3u, true, (Mode)1>", 5)[0] == 15
    with pytest.raises(wavecc.SimulationError, match=r"'f' is ambiguous; use one of: ns::f<float, 2u, true, "):
        program.call("f", 1)
    with pytest.raises(wavecc.SimulationError, match=r"no function 'ns::f<float, 4, true, 1>'; did you mean 'ns::f<fl"):
        program.call("ns::f<float, 4, true, 1>", 1)


def test_regression_files(tmp_path, no_rocm, capsys):
    (tmp_path / "a.hip").write_text(
        f"""// WAVECC-TEST: 1
        // TARGETS: gfx942
        // OPTIONS: -Xclang-arg -DN=1000
        // OPTIONS: -Xclang-arg=-DN=nothing
        const char *text = R"x(
          // EXPECT: nothing " )x";
        int thousand = 1'000;  // it's prose
        template <int K> __global__ void fill(int *out) {{ out[{LANE}] = K * N; }}  // ERROR(*nothing): undeclared
        template __global__ void fill<2>(int *);
        // LAUNCH(*000): fill<2>([0, 0], block=2)
        // EXPECT: out = 2000"""
    )
    (tmp_path / "b.cl").write_text("// WAVECC-TEST: 1\nint f(int x) { return -x; }\n// CALL: f(1)\n// EXPECT: 1\n")
    (tmp_path / "ordinary.cpp").write_text("int main() {}\n")
    assert main(["test", str(tmp_path), "--json"]) == 1
    assert [file["ok"] for file in json.loads(capsys.readouterr().out)["files"]] == [True, False]


def test_a_fault_in_hips_header_names_the_users_line():
    source = """#include <hip/hip_runtime.h>
        __global__ void count(int *bins, const float2 *at) {
          atomicAdd(&bins[(int)at[threadIdx.x].y], 1);
        }
        int main() { count<<<1, 2>>>(nullptr, nullptr); }"""
    program = wavecc.compile(source, language="hip", rocm_path=need_rocm())
    program.run("count", bins := np.zeros(2, np.int32), np.float32([[0, 1], [0, 1]]), block=2)
    assert bins.tolist() == [0, 2]
    with pytest.raises(wavecc.SimulationError, match=r"^<source>:3:11: error: out-of-bounds atomic"):
        program.run("count", bins, np.float32([[0, 1], [0, 2]]), block=2)


def nested(depth, member="S{0} inner;", base=""):
    structs = (f"struct S{n + 1} {base.format(n)} {{ {member.format(n)} }};" for n in range(depth))
    kernel = f"__attribute__((amdgpu_kernel)) void k(S{depth} *p, S{depth} s) {{ *p = s; }}"
    return "struct S0 { int x; };" + "".join(structs) + kernel


@pytest.mark.parametrize("shape", [{}, {"member": "S{0} inner[1];"}, {"member": "", "base": ": S{0}"}])
def test_a_type_that_is_nested_deeply_is_passed_as_its_bits(shape):
    out = np.zeros(1, np.int32)
    cpp(nested(300, **shape)).run("k", out, np.int32(5), block=1)
    assert out.tolist() == [5]
