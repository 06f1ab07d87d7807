"""Each error and warning has its place and its cause. In a source, `@` marks the place."""

import pytest

import wavecc
from support.c_frontend import MASKED, errors_of, translate

KERNEL = "__attribute__((amdgpu_kernel))"
SHARED = "__attribute__((address_space(3)))"


def body(statements):
    record = "struct s { int count; int bits : 3; };"
    return f"{record}\nvoid f(int v, long m, float x, int *p, struct s r) {{\n{statements}\n}}"


def place_of(source):
    before = source[: source.index("@")].split("\n")
    return f"main.c:{len(before)}:{len(before[-1]) + 1}"


ERRORS = [
    # The reductions and other builtins
    (body(f"{MASKED}add_i32(v, m, @v);"), "must be an integer constant expression"),
    (body(f"const int one = 1; {MASKED}add_i32(v, m, @one);"), "must be an integer constant expression"),
    (body(f"{MASKED}add_i32(v, m, @1.0);"), "must be an integer constant expression"),
    (body(f"{MASKED}add_i32(v, m, @3);"), "strategy 3 is out of range"),
    (body(f"{MASKED}add_i32(v, m, @-1);"), "strategy -1 is out of range"),
    (body(f"{MASKED}add_i32(v, m, @0x100000001);"), "is out of range"),
    (body(f"@{MASKED}add_i32(v, m);"), "too few arguments"),
    (body(f"@{MASKED}add_i32(v, m, 1, 1);"), "expected 3, have 4"),
    (body(f"{MASKED}add_i32(@p, m, 1);"), "passing 'int *' to a parameter of type 'int'"),
    (body(f"{MASKED}fadd_f32(@r, m, 1);"), "passing 'struct s'"),
    (body(f"{MASKED}add_i32(v, @x, 1);"), "must be an integer of up to 64 bits, not 'float'"),
    (body(f"@{MASKED}max_i64(m, m, 1);"), f"'{MASKED}smax_i64' or '{MASKED}umax_i64'"),
    (body(f"@{MASKED}add_f32(x, m, 1);"), f"did you mean '{MASKED}fadd_f32'?"),
    (body(f"@{MASKED}xro_i32(v, m, 1);"), f"did you mean '{MASKED}xor_i32'?"),
    (body("@__builtin_amdgcn_wave_reduce_wrt_divergant_mask_or_i32(v, m, 1);"), f"did you mean '{MASKED}or_i32'?"),
    (body("@__builtin_popcnt(v);"), "did you mean '__builtin_popcount'?"),
    (body("__builtin_amdgcn_s_sleep(@v);"), "must be an integer constant expression"),
    (body('__builtin_amdgcn_fence(5, @"block");'), "must be one of"),
    (body("__atomic_load_n(p, @__ATOMIC_RELEASE);"), "memory order is not valid"),
    (body("__atomic_fetch_add(@v, 1, 0);"), "needs a pointer"),
    (body("@__builtin_bit_cast(double, v);"), "one size"),
    # The preprocessor
    ("#include @<missing.h>", "'missing.h' file not found"),
    ("#@if 1\nint x;", "no #endif"),
    ("#@endif", "#endif without #if"),
    ("#if 1\n#else\n#@elif 1\n#endif", "#elif after #else"),
    ("#@inclde <stdint.h>", "did you mean 'include'?"),
    ("#@error stop  here", "stop here"),
    ("#if 1 @/ 0\n#endif", "division by zero"),
    ("#if @F(1)\n#endif", "'F' is not defined"),
    ("#define F(a, b) a\nint x = @F(1);", "too few arguments to macro 'F'"),
    ("#define F(a) a\nint x = @F(1;", "lacks its closing ')'"),
    ("#define F(a) @# b", "not followed by a macro parameter"),
    ("#define F(a, b) a ## b\n@F(+, -)", "pasting formed '+-'"),
    ("int x; @/* open", "unterminated /* comment"),
    ("#@pragma pack(1)", "not supported"),
    # Syntax
    ("int f(void) {\n  return 1@\n}", "expected ';'"),
    ("int f(void) { return (1 @; }", "expected ')' before ';'"),
    ("int f(void) { return 1 + @; }", "expected an expression"),
    ("int f(void) { return 1;@", "expected '}' at the end of the file"),
    ("int x; @}", "expected a declaration"),
    ('char *s = @"open;', 'missing terminating " character'),
    ("int x = 1 @\u2212 2;", "U+2212"),
    ("int x = @09;", "invalid number"),
    ("long x = @99999999999999999999;", "too large"),
    ("@uint32_t x;", "unknown type name 'uint32_t'; include <stdint.h>"),
    ("static @uint32_t x;", "unknown type name 'uint32_t'"),
    ("void f(@size_t n);", "include <stddef.h>"),
    ("void f(int a, const @flaot *n);", "unknown type name 'flaot'; did you mean 'float'?"),
    ("struct s { @uint8_t b; };", "unknown type name 'uint8_t'"),
    (body("@uint64_t w = 1;"), "unknown type name 'uint64_t'"),
    (body("v = (@uint64_t)m;"), "unknown type name 'uint64_t'"),
    ("@__global__ void k(void) {}", "amdgpu_kernel"),
    # What a GPU cannot run, and what wavecc does not support
    ("int f(int n) { return n ? @f(n - 1) : 0; }", "recursion is not supported: f -> f"),
    ("static int g(int); int f(int n) { return g(n); }\nint g(int n) { return @f(n); }", "f -> g -> f"),
    ("int g(int); int f(void) { return @g(1); }", "undefined function 'g'"),
    ("extern int g; int f(void) { return @g; }", "'g' is never defined"),
    ("int f(int (*g)(int)) { return @g(1); }", "function pointer"),
    ("void g(void); void *p = @g;", "function pointers are not supported"),
    ("int @f(int n, ...) { return n; }", "variadic"),
    (body("@malloc(1);"), "no C library"),
    (body('@printf("x");'), "include <stdio.h>"),
    (body("int a[@v];"), "variable-length arrays"),
    (body('@asm("s_nop 0");'), "inline assembly"),
    (body("int @g(void) { return 1; }"), "nested functions"),
    (body("@goto *p;"), "computed goto"),
    (body("@__builtin_elementwise_min(v, v);"), "`wavecc builtins` lists them"),
    ("@_Atomic int a;", "__atomic_*"),
    ("@_Complex float z;", "complex"),
    ("int f(@a) int a; { return a; }", "old-style"),
    *[
        (f"int __attribute__((@{attribute})) x;", f"attribute '{attribute.partition('(')[0]}' is not supported")
        for attribute in ("vector_size(16)", "ext_vector_type(4)", "mode(DI)", "cleanup(f)", 'section("a")', "weak")
    ],
    ("__attribute__((@amdgpu_kernal)) void k(void) {}", "did you mean 'amdgpu_kernel'?"),
    ("typedef struct { char c; int i; } t __attribute__((@packed));", "does not apply to a typedef"),
    ("int __attribute__((aligned(@3))) x;", "power of 2"),
    (f"{KERNEL} int @k(void) {{ return 0; }}", "must return void"),
    (f"{KERNEL} void k(void) {{}} void f(void) {{ @k(); }}", "only the host can launch"),
    (f"{KERNEL} void k({SHARED} int *@p) {{}}", "shared or private"),
    (f"{SHARED} int @x = 1;", "starts undefined"),
    (body(f"{SHARED} int *q = @p;"), "changes the address space"),
    # Types
    (body("v = @vv2 + 1;"), "undeclared identifier 'vv2'"),
    (body("r.@cuont = 1;"), "did you mean 'count'?"),
    (body("r->@count = 1;"), "did you mean '.'?"),
    (body("x @% 2;"), "invalid operands to '%': 'float' and 'int'"),
    (body("v + 1 @= 2;"), "not assignable"),
    (body("const int c = 1; c @+= 1;"), "read-only"),
    (body("p = @&r.bits;"), "address of a bit-field"),
    (body("p = @&x;"), "incompatible pointer types"),
    (body("p = @v;"), "between a pointer and an integer"),
    (body("@(int *)x;"), "cannot be cast"),
    (body("if (@r) {}"), "a condition must be"),
    (body("int a[2] = {1, 2, @3};"), "too many values"),
    (body("int a[2] = {@[2] = 1};"), "outside 'int[2]'"),
    (body("static int s = @v;"), "must be a constant"),
    (body("static int t[] = {1}; static int s = @t[0];"), "must be a constant"),
    (body('"abc"[1] @= 0;'), "cannot assign to a string literal"),
    (body("@__builtin_sin(x);"), "'__builtin_sin' is not supported; wavecc has this function only for float"),
    (body("@atan2f(x, x);"), "wavecc has no such function"),
    (body("@__shfl_down_sync(m, v, 1);"), "use __gpu_shuffle_idx_u32"),
    (body(f"@{MASKED}max_u32(v, m, 0);"), f"did you mean '{MASKED}umax_i32'?"),
    (body("__builtin_amdgcn_update_dpp(@0, x, 0x111, 15, 15, 0);"), "differ in type"),
    (body("__builtin_amdgcn_mov_dpp(v, @v, 15, 15, 0);"), "must be an integer constant expression"),
    (body("__builtin_amdgcn_mov_dpp(v, @0x142, 15, 15, 0);"), "gfx1100 has no DPP control 0x142"),
    (body("@__builtin_amdgcn_mov_dpp(v, 0x111, 255, 15, 0);"), "must be from 0 to 15"),
    ("int x;@\x1a", "unexpected invisible character U+001A"),
    ("int x;@\u200b", "unexpected invisible character U+200B"),
    (body("int @v;"), "redefinition of 'v'"),
    (body("@break;"), "outside a loop"),
    (body("@goto nowhere;"), "undeclared label"),
    (body("@goto in; ({ in: 1; });"), "into a statement expression"),
    (body("switch (v) { case 1: @case 0 ... 2:; }"), "duplicate case value 1"),
    (body("@return 1;"), "should not return a value"),
    (body("#pragma unroll\n@return;"), "expected a loop"),
    ("int f(int); long @f(int);", "conflicting types for 'f'"),
    ("struct t; struct t @x;", "incomplete type"),
    ('@_Static_assert(sizeof(long) == 4, "LP32");', "static assertion failed: LP32"),
]


@pytest.mark.parametrize(("source", "message"), ERRORS, ids=[message[:40] for _, message in ERRORS])
def test_error(source, message):
    (error,) = errors_of(source.replace("@", ""))
    assert message in error.message
    assert str(error.location) == place_of(source)


WARNINGS = [
    (32, body(f"{MASKED}max_i32(@v, m, 1);"), f"use '{MASKED}smax_i32' or '{MASKED}umax_i32'"),
    (32, body(f"{MASKED}min_i32((v & 7) @- 1, m, 1);"), "smin_i32"),
    (32, body(f"{MASKED}add_i32(@m, m, 1);"), "'long' is wider"),
    (32, body(f"{MASKED}fadd_f32(x @* 0.5, m, 1);"), "'double' is wider"),
    (32, body(f"{MASKED}add_i32(@x, m, 1);"), "loses its fraction"),
    (64, body(f"{MASKED}add_i32(v, @v, 1);"), "repeated in both halves"),
    (64, body(f"{MASKED}add_i32(v, @0xffff, 1);"), "repeated in both halves"),
    (32, body(f"{MASKED}add_i32(@0x100000000, m, 1);"), "'long' is wider"),
    (32, body("x = __builtin_amdgcn_readfirstlane(@x);"), "loses its fraction"),
    (32, body("m = __builtin_amdgcn_ds_bpermute(m, @m);"), "moves only the lower 32 bits"),
    (64, body("v = __builtin_popcount(@m);"), "use '__builtin_popcountll'"),
    (64, "#include <gpuintrin.h>\n" + body("m = __gpu_ballot(@0xffffffff, v);"), "cannot name all the lanes"),
    (32, body("int a[4]; a[@4] = 0;"), "the index 4 is outside 'int[4]'"),
    (32, body("int a[2][3]; p = &a[1][@-1];"), "the index -1 is outside 'int[3]'"),
    (32, body("v = @0x1ffffffff;"), "8589934591 does not fit 'int', and becomes -1"),
    (32, body("m = 65536 @* 65536;"), "gives 0 rather than 4294967296"),
    (32, body("m = 1 @<< 40;"), "shift count 40"),
    (32, body("v = p @== &m;"), "distinct pointer types"),
    (32, body("v @/= 0;"), "division by zero"),
    (32, body("const int *c = p; p = @c;"), "discards qualifiers"),
    (32, "int @f(int v) { if (v) return 1; }", "does not return a value"),
    (32, "#define A 1\n#define @A 2", "redefined"),
    (32, "#@warning mind this", "mind this"),
]


@pytest.mark.parametrize(("wave", "source", "message"), WARNINGS, ids=[message[:40] for *_, message in WARNINGS])
def test_warning(wave, source, message):
    (warning,) = wavecc.compile(source.replace("@", ""), wave=wave).warnings
    assert message in warning
    assert warning.startswith(place_of(source).replace("main.c", "<source>") + ": warning: ")


@pytest.mark.parametrize(
    "source",
    [
        *(
            body(f"{MASKED}max_i32({value}, m, 1);")
            for value in (
                "5",
                "v & 255",
                "(unsigned)v",
                "(unsigned char)v",
                "v > 0",
                "v ? 1 : 2",
                "__builtin_popcount(v)",
            )
        ),
        *(body(f"{MASKED}add_i32(v, {mask}, 1);") for mask in ("-1", "0xffffffff", "~0u", "m", "1ull")),
        body("__builtin_amdgcn_wave_reduce_max_i32(v, 0);"),
        body(
            "int a[4]; struct { int n, rest[1]; } *q = (void *)p; p = &a[4]; p = (&a)[1]; v = q->rest[5] + sizeof a[9];"
        ),
        body("char c = 0xff; unsigned u = -1; _Bool b = 2; v = 1 << 31; __builtin_mul_overflow(1 << 20, 1 << 20, p);"),
        "#include <gpuintrin.h>\n" + body("m = __gpu_ballot(-1, v) + __gpu_first_lane_id(m) + __gpu_thread_id(v);"),
        body("int *_Nonnull q = p; v = __builtin_amdgcn_readlane(v, m) + __builtin_amdgcn_mbcnt_lo(m, 0);"),
        body("m = sizeof(int) == 8 ? 1 << 40 : 0; if (0) v /= 0;"),
        "int f(int v) { for (;;) if (v++) return 1; }",
        "int f(int v) { if (v) return 1; __builtin_unreachable(); }",
        "enum e { a, b }; int f(enum e v) { switch (v) { case a: return 1; case b: return 2; } }",
        "#define A (1 + 2)\n#define A (1  +  2)",
        "#define NULL 0\n#include <stddef.h>",
    ],
)
def test_no_warning(source):
    assert wavecc.compile(source, wave=64).warnings == []


def test_a_builtin_that_the_target_lacks():
    source = "unsigned f(int v) { return __builtin_amdgcn_ballot_w32(v); }"
    (error,) = errors_of(source, "gfx942")
    assert str(error).startswith(
        "main.c:1:28: error: '__builtin_amdgcn_ballot_w32' needs target feature wavefrontsize32"
    )
    assert "llvm.amdgcn.ballot.i32" in translate(source, "gfx1100")[0]


def test_each_function_reports_its_first_error():
    errors = errors_of("int f(void) { return a + b; }\nint g(void) { return 0; }\nint h(void) { return c; }")
    assert [error.location.line for error in errors] == [1, 3]


def test_a_bad_define_names_the_option():
    assert "-D '1X'" in errors_of("", defines=["1X"])[0].message
