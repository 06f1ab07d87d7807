"""The shape of the IR that the back ends rely on."""

import re

import numpy as np
import pytest

import wavecc
from support.c_frontend import MASKED, translate, verified

KERNEL = "__attribute__((amdgpu_kernel))"
SHARED = "__attribute__((address_space(3)))"


def ir_of(source, **options):
    return verified(translate(source, **options)[0])


def test_the_one_line_example():
    ir = ir_of(f"int f(int v, int m) {{ return {MASKED}max_i32(v, m, 1); }}")
    assert 'target triple = "amdgcn-amd-amdhsa"' in ir
    assert "define hidden i32 @f(i32 %v, i32 %m) #0" in ir
    assert "declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32(i32, i32, i32 immarg) #1" in ir
    assert '#0 = { convergent nounwind "target-cpu"="gfx1100" "target-features"="+wavefrontsize32' in ir
    assert "#1 = { convergent nocallback nofree nounwind willreturn memory(none) }" in ir
    assert '!{!"s32", !"v: s32", !"m: s32"}' in ir
    assert '"amdhsa_code_object_version", i32 600' in ir
    location = re.search(r"call i32 .*, !dbg (!\d+)", ir)[1]
    assert f"{location} = !DILocation(line: 1, column: 30," in ir


def test_kernel_parameters_and_signature():
    source = f"""struct row {{ int x; unsigned bits : 4; union {{ float y[3]; struct row *next; }}; }};
        {KERNEL} __attribute__((amdgpu_flat_work_group_size(1, 256)))
        void k(float *restrict out, const struct row rows[], struct row one, _Bool flag, void *raw) {{}}"""
    ir, row = ir_of(source), "{x@0: s32, y@8: [3]f32, next@8: *void; 24}"
    parameters = "ptr addrspace(1) noalias %out, ptr addrspace(1) %rows, ptr addrspace(4) byref([6 x i32]) align 8 %one"
    assert f"define protected amdgpu_kernel void @k({parameters}, i1 %flag, ptr addrspace(1) %raw)" in ir
    assert f'!{{!"void", !"out: *f32", !"rows: *const {row}", !"one: {row}", !"flag: b8", !"raw: *void"}}' in ir
    assert '"amdgpu-flat-work-group-size"="1,256"' in ir


def test_required_workgroup_size():
    ir = ir_of(f"{KERNEL} __attribute__((reqd_work_group_size(16, 2, 3))) void k(void) {{}}")
    assert re.search(r"!reqd_work_group_size (!\d+)", ir)[1] + " = !{i32 16, i32 2, i32 3}" in ir
    assert '"amdgpu-flat-work-group-size"="96,96"' in ir


def test_where_variables_live():
    ir = ir_of(f"""{SHARED} int tile[8]; const short table[] = {{1, 2}}; long total __attribute__((aligned(64)));
        static int unused = 1; int later __attribute__((loader_uninitialized));
        int f(int i) {{ {SHARED} float own; for (;;) {{ int local = i; return tile[local] + own; }} }}""")
    assert re.findall(r"(?m)^@.*?(?=, !|$)", ir) == [
        "@table = protected addrspace(4) constant [2 x i16] [i16 1, i16 2], align 2",
        "@total = protected addrspace(1) global i64 0, align 64",
        "@later = protected addrspace(1) global i32 poison, align 4",
        "@tile = internal addrspace(3) global [8 x i32] poison, align 4",
        "@f.own = internal addrspace(3) global float poison, align 4",
    ]
    assert re.search(r"entry:\n  %i.addr = alloca i32, align 4, addrspace\(5\).*\n  %local = alloca", ir)


def test_only_what_is_used_is_emitted():
    ir = ir_of("""int undefined(void); static int unused(void) { return undefined(); }
        inline int plain(void) { return 1; } inline int unused_inline(void) { return 2; }
        extern inline int external(void) { return 3; } int f(void) { if (0) undefined(); return plain(); }""")
    assert sorted(re.findall(r"(?m)^de\w+ (\w+) i32 @(\w+)", ir)) == [
        ("hidden", "external"),
        ("hidden", "f"),
        ("internal", "plain"),
    ]


def test_locations_name_the_header(tmp_path):
    (tmp_path / "h.h").write_text("\nstatic int g(int v) { return v; }\nstatic void host_only(void) { printf(); }\n")
    (tmp_path / "part.h").write_text("\n\nv++;")
    ir = ir_of('#include "h.h"\nint f(int v) {\n#include "part.h"\nreturn g(v); }', name=str(tmp_path / "main.c"))
    nodes = dict(re.findall(r"(?m)^(!\d+) = (.*)", ir))
    places = set()
    for instruction in re.findall(r"(?m)^  .*", ir):
        line, scope = re.search(r"line: (\d+).*scope: (!\d+)", nodes[instruction.rpartition("!dbg ")[2]]).groups()
        places.add((re.search(r"/([\w.]+)\"", nodes[re.search(r"file: (!\d+)", nodes[scope])[1]])[1], int(line)))
    assert places == {("main.c", 2), ("main.c", 4), ("h.h", 2), ("part.h", 3)}


@pytest.mark.parametrize(
    ("pragma", "option"),
    [
        ("unroll", 'enable"'),
        ("unroll N", 'count", i32 4'),
        ("nounroll", 'disable"'),
        ("clang loop unroll(disable)", 'disable"'),
    ],
)
def test_unroll_pragmas(pragma, option):
    ir = ir_of(f"#define N (2 + 2)\nvoid f(int n) {{\n#pragma {pragma}\nwhile (n--); }}")
    assert ir.count("!llvm.loop") == 1
    assert f'!"llvm.loop.unroll.{option}' in ir


@pytest.mark.parametrize("level", [0, 2])
def test_a_null_pointer_to_shared_memory_is_not_address_zero(level):
    source = f"""{SHARED} int first; static struct {{ int n; {SHARED} int *p[2]; }} fixed;
        {KERNEL} void k(int *out) {{
          struct {{ int n; {SHARED} int *p; }} s = {{1}};
          {SHARED} int *volatile null = 0, *volatile real = &first;
          out[0] = !null, out[1] = !!real, out[2] = (int *)null == 0, out[3] = !s.p, out[4] = !fixed.p[out[4]];
        }}"""
    out = np.zeros(5, np.int32)
    wavecc.compile(source, optimization=level).run("k", out, block=1)
    assert out.tolist() == [1] * 5


def test_the_wave_size_is_a_constant_unless_the_device_decides():
    source = "long f(int v) { return __builtin_amdgcn_wavefrontsize() + __builtin_amdgcn_ballot_w64(v); }"
    assert re.findall(r"declare .*@([\w.]+)", ir_of(source, target="vulkan")) == [
        "wavecc.subgroup.size",
        "llvm.amdgcn.ballot.i64",
    ]
    assert re.findall(r"declare .*@llvm.amdgcn.([\w.]+)", ir_of(source, target="vulkan", wave=8)) == ["ballot.i32"]


def test_c23_words_yield_to_older_definitions():
    modern = "constexpr int n = 2; bool b[n] = {true}; void *p = nullptr; static_assert(alignof(long) == 1'0 - 2);"
    assert "@b = protected addrspace(1) global <{ i8, [1 x i8] }> <{ i8 1," in ir_of(modern)
    assert "global i32 1" in ir_of("typedef enum { false, true } bool; bool b = true;")
