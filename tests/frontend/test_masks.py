"""The warning about a wave64's mask that is narrowed to 32 bits, in wavecc's C and through clang."""

import re

import pytest

import wavecc
from support.tools import need

BALLOT = "__builtin_amdgcn_ballot_w64(p)"
WARNED = [
    f"unsigned m = {BALLOT}; return m;",
    f"return ~{BALLOT} & wide;",
    f"int m; m = p ? 0 : ({BALLOT} | 1); return m;",
    "/* é */ return take(__gpu_ballot(wide, p));",
    "unsigned long m = __gpu_lane_mask(), n = m & wide; return n;",
    "return __builtin_amdgcn_wave_match_any_i32(p);",
]
SILENT = [
    f"return (unsigned){BALLOT};",
    f"return {BALLOT} >> 32;",
    f"return {BALLOT} & 0xFFFFFFFF;",
    f"return __builtin_popcountll({BALLOT}) * sizeof(int);",
    f"bool any = {BALLOT}; return any;",
    f"unsigned long m = {BALLOT}; m >>= 32; return m;",
    f"unsigned long m = {BALLOT}; m = wide; return m;",
    "return wide;",
]
HEAD = "#include <gpuintrin.h>\n#include <wave_reduce.h>\nstatic int take(unsigned mask) { return mask; }\n"
SOURCE = HEAD + "".join(f"int f{n}(int p, unsigned long wide) {{ {body} }}\n" for n, body in enumerate(WARNED + SILENT))


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_a_narrowed_mask_is_advice_on_wave64(language):
    if language == "cpp":
        need("clang-22")
    warnings = wavecc.compile(SOURCE, "gfx942", language=language, werror=True).warnings
    lines = [int(re.match(r"<source>:(\d+):\d+: warning: this wave64 mask is narrowed to '", w)[1]) for w in warnings]
    assert lines == [4 + n for n in range(len(WARNED))]
    assert not wavecc.compile(SOURCE, "gfx1100", language=language).warnings


def test_counting_a_mask_is_warned_of_once():
    assert len(wavecc.compile(f"int f(int p) {{ return __builtin_popcount({BALLOT}); }}", "gfx942").warnings) == 1
