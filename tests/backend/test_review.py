"""The warnings about wave operations are the same in wavecc's C and through clang."""

import re

import numpy as np
import pytest

import wavecc
from support.reductions import PREFIX
from support.tools import need, need_rocm

BALLOT = "__builtin_amdgcn_ballot_w64(p)"
NARROWED = "this wave64 mask is narrowed to '"
# Each body, and the start of its one warning on wave64.
WARNED = {
    f"unsigned m = {BALLOT}; return m;": NARROWED,
    f"return ~{BALLOT} & wide;": NARROWED,
    f"int m; m = p ? 0 : ({BALLOT} | 1); return m;": NARROWED,
    f"short m = {BALLOT}; return m;": NARROWED + "short'",
    "/* é */ return take(__gpu_ballot(wide, p));": NARROWED,
    "unsigned long m = __gpu_lane_mask(), n = m & wide; return n;": NARROWED,
    "return __builtin_amdgcn_wave_match_any_i32(p);": NARROWED,
    f"unsigned m = p; m |= {BALLOT}; return m;": NARROWED,
    "return VOTE(p);": NARROWED,
    f"return SAME(take({BALLOT}));": NARROWED,
    "return votes(p);": NARROWED,
    f"unsigned long m = 0; for (int i = 0; i < p; i++) m |= {BALLOT}; return m;": NARROWED,
    f"return __builtin_popcount({BALLOT});": "'__builtin_popcount' sees only the lower 32 bits",
    "return __builtin_ctz(wide);": "'__builtin_ctz' sees only",
    "return __builtin_amdgcn_readlane(x, 0);": "'__builtin_amdgcn_readlane' takes integers, so this 'float' loses",
    "return __builtin_amdgcn_ds_bpermute(p, wide);": "'__builtin_amdgcn_ds_bpermute' moves only the lower 32 bits",
    "return __gpu_ballot(0xFFFFFFFF, p) > 1;": "a 32-bit mask cannot name all the lanes of a wave64 for '__gpu_ballot'",
    "return __gpu_first_lane_id((unsigned)p) > 1;": "a 32-bit mask cannot name",
    f"return {PREFIX}add_i32(p, p, 0);": "a 32-bit mask is repeated",
    f"return {PREFIX}add_i32(wide, wide, 0);": "this 'unsigned long' is wider than the 'unsigned int' that '__builtin",
    f"return {PREFIX}max_i32((long)wide, wide, 0);": "this 'long' is wider than the 'int'",
    f"return {PREFIX}add_i32(x, wide, 0);": f"'{PREFIX}add_i32' reduces integers, so this 'float' loses its fraction",
    f"return {PREFIX}fadd_f32(x * 0.1, wide, 0) > 0;": "this 'double' is wider than the 'float'",
    f"return {PREFIX}fadd_f16(x, wide, 0) > 0;": "this 'float' is wider than the '_Float16'",
    f"return {PREFIX}min_i32((p & 7) - 1, wide, 0);": f"'{PREFIX}min_i32' compares as unsigned",
    f"return {PREFIX}max_i32((short)p, wide, 0);": f"'{PREFIX}max_i32' compares as unsigned",
    f"return {PREFIX}max_i32(-1, wide, 0);": f"'{PREFIX}max_i32' compares as unsigned",
}
SILENT = [
    f"return (unsigned){BALLOT};",
    f"return (unsigned){BALLOT} + take(wide);",
    f"return take(wide) + SAME((unsigned){BALLOT} + take(wide));",
    f"return wide * (unsigned){BALLOT} + 1;",
    f"unsigned m = p; m = (unsigned)(m | {BALLOT}); return SAME((unsigned)(m ^ {BALLOT}));",
    f"return (unsigned)(p ? 0 : {BALLOT});",
    f"return {BALLOT} >> 32;",
    f"return {BALLOT} & 0xFFFFFFFF;",
    f"return __builtin_popcountll({BALLOT}) * sizeof(int);",
    f"bool any = {BALLOT}; return any;",
    f"unsigned long m = {BALLOT}; m >>= 32; return m;",
    f"unsigned long m = {BALLOT}; m = wide; return m;",
    "unsigned long m = wide; return m;",  # the name of a mask in another function
    "return __builtin_popcount((unsigned)wide) + __builtin_amdgcn_readlane((int)x, wide);",
    f"return {PREFIX}fadd_f32(p, wide, 0) + {PREFIX}fadd_f32(x, wide, 0) + {PREFIX}fadd_f16((short)p, wide, 0);",
    "return __gpu_ballot(-1, p) > 1;",
    f"const unsigned all = ~0u; return {PREFIX}add_i32(p, all, 0) + __builtin_amdgcn_wave_reduce_max_i32(p, 0);",
    f"return {PREFIX}add_i32((int)wide, wide, 0) + {PREFIX}fadd_f32((float)(x * 0.1), wide, 0);",
    f"return {PREFIX}max_i32((unsigned)p, wide, 0) + {PREFIX}umax_i32(p, wide, 0);",
    f"int low = p & 255; return {PREFIX}max_i32(low * 2 + (p > 0), wide, 0) + {PREFIX}max_i32(5, wide, 0);",
    f"return {PREFIX}max_i32(__builtin_popcountll(wide), wide, 0) + {PREFIX}max_i32((int)__gpu_lane_id(), wide, 0);",
]
HEAD = f"""#include <gpuintrin.h>
#include <wave_reduce.h>
#define VOTE(p) {BALLOT}
#define SAME(value) (value)
static int take(unsigned mask) {{ return mask; }}
static unsigned long votes(int p) {{ return {BALLOT}; }}
"""
FIRST_LINE = HEAD.count("\n") + 1
SOURCE = HEAD + "".join(
    f"int f{n}(int p, unsigned long wide, float x) {{ {body} }}\n" for n, body in enumerate([*WARNED, *SILENT])
)


def warnings(source, target="gfx942", language="cpp", **options):
    """Each one's line and message."""
    if language != "c":
        need("clang-22")
    found = wavecc.compile(source, target, language=language, **options).warnings
    return [(int(m[1]), m[2]) for m in (re.match(r"<source>:(\d+):\d+: warning: (.*)", warning) for warning in found)]


@pytest.mark.parametrize(("language", "level"), [("c", 0), ("c", 2), ("cpp", 0), ("cpp", 2), ("hip", 2)])
def test_each_is_made_once_in_every_language(language, level):
    source = SOURCE if language != "hip" else re.sub(r"(?m)^(static|int)", r"__device__ \1", SOURCE)
    found = warnings(source, language=language, optimization=level)
    assert [line - FIRST_LINE for line, _ in found] == list(range(len(WARNED)))
    assert [message for (_, message), start in zip(found, WARNED.values(), strict=True) if start not in message] == []


def test_opencl_has_them_too():
    source = f"#include <wave_reduce.h>\nkernel void k(global int *o) {{ int p = *o;\n*o = {BALLOT};\n"
    found = warnings(source + f"*o = {PREFIX}max_i32(p, ~0ul, 0); }}", language="cl")
    assert [(line, message.split()[1]) for line, message in found] == [(3, "wave64"), (4, "compares")]


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_those_about_masks_are_for_wave64(language):
    assert not [message for _, message in warnings(SOURCE, "gfx1100", language) if re.search("mask |sees", message)]


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_each_fails_werror(language):
    with pytest.raises(wavecc.CompileError) as caught:
        warnings(SOURCE, language=language, werror=True)
    assert str(caught.value).count("[-Werror]") == len(WARNED)


def test_a_user_who_asks_for_clangs_own_gets_them():
    source = "int f(long wide) { return wide; }"
    assert warnings(source) == []
    assert "-Wshorten-64-to-32" in warnings(source, clang_args=["-Wconversion"])[0][1]


def test_the_masks_of_hip_and_of_a_group():
    need_rocm()
    source = """#include <hip/hip_runtime.h>
    #include <wavecc.hpp>
    __global__ void k(unsigned *o) {
      o[0] = __popc(__ballot(o[0]));
      o[1] = __activemask();
      o[2] = wavecc::labeled_partition(wavecc::coalesced_threads(), o[2]).mask();
      o[3] = __popcll(__match_any(o[3]));
    }"""
    assert [line for line, _ in warnings(source, language="hip")] == [4, 5, 6]


COUNT = f"{PREFIX}add_i32(1u, ~0ull, 0)"


def kernel(body):
    return f"""#include <gpuintrin.h>
#include <wave_reduce.h>
static bool count_if(bool wanted, unsigned *to) {{ if (!wanted) return 0; *to = {COUNT}; return 1; }}
extern "C" __gpu_kernel void k(unsigned *out, const unsigned *starts, unsigned n) {{
  unsigned t = __gpu_thread_id_x(), start = starts[t], pass = 0, done = 0, *own = out + t;
  {body}
}}"""


@pytest.mark.parametrize(
    "body",
    [
        f"for (;;) if (++pass == start) {{ *own = {COUNT}; break; }}",
        "while (pass < n) if (++pass == start) { *own = __builtin_amdgcn_readfirstlane(t); return; }",
        "do if (++pass == start) { count_if(1, own); goto out; } while (pass < n); out:;",
        f"for (;;) {{ if (++pass < start) continue; *own = {COUNT}; break; }}",
        f"for (;;) {{ if (++pass < start) continue; if (pass % n) {{ *own = {COUNT}; break; }} }}",
        f"for (unsigned i = 0; i < n; i++) {{ unsigned due = start - i; if (!due) {{ *own = {COUNT}; return; }} }}",
        f"for (;;) {{ unsigned a = ++pass; {{ unsigned b = a; if (b == start) {{ *own = {COUNT}; break; }} }} }}",
        f"top: if (++pass == start) {{ *own = {COUNT}; return; }} goto top;",
        f"while (done < start) done++; for (;;) if (++pass == done) {{ *own = {COUNT}; break; }}",
        f"if (t & 1) done = 2; for (;;) if (++pass > done) {{ *own = {COUNT}; break; }}",
        f"for (;;) for (done = 0; done < start; done++) if (++pass == n) {{ *own = {COUNT}; return; }}",
        f"for (;;) if ({PREFIX}umax_i32(start, 3ull << (t & 62), 0) == ++pass) {{ *own = {COUNT}; break; }}",
    ],
)
def test_through_clang_an_arm_that_leaves_its_loop_gets_a_warning(body):
    ((line, message),) = warnings(kernel(body))
    assert line == 6 and message.startswith("this wave operation is in an arm")


@pytest.mark.parametrize(
    "body",
    [
        f"for (;;) if (++pass == start) break; *own = {COUNT};",
        f"for (unsigned i = 0; i < start; i++) {{ unsigned a = i; if (a == n) break; *own = {COUNT}; }} {COUNT};",
        f"do {{ if (start > 1) {{ *own = {COUNT}; break; }} }} while (0);",
        f"for (;;) {{ switch (start) case 1: {{ *own = {COUNT}; break; }} if (++pass == start) break; }}",
        "for (;;) if (++pass == start) { *own = __gpu_lane_id(); break; }",
        f"if (t < n) for (;;) if (++pass == n) {{ *own = {COUNT}; break; }}",
        f"for (;; pass++) {{ if (pass == start) break; if (starts[pass]) {{ *own = {COUNT}; return; }} }}",
        f"for (;;) {{ if (t & 1) done++; if (!__gpu_ballot(-1, done < start)) {{ *own = {COUNT}; break; }} }}",
        f"for (;;) if ({PREFIX}umax_i32(start, ~0ull, 0) == ++pass) {{ *own = {COUNT}; break; }}",
    ],
)
def test_no_warning_where_it_makes_no_difference(body):
    assert warnings(kernel(body), clang_args=["-Wno-unused-value"]) == []


def test_the_warnings_advice_keeps_the_arm_in_its_pass():
    body = f"while (__gpu_ballot(-1, !done)) if (!done && ++pass == start) *own = {COUNT}, done = 1;"
    need("clang-22")
    program, out = wavecc.compile(kernel(body), language="cpp", werror=True), np.zeros(5, np.uint32)
    program.run("k", out, [1, 3, 3, 2, 3], 0, block=5)
    assert out.tolist() == [1, 3, 3, 1, 3]
