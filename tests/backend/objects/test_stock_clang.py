"""What stock clang compiles gives gcc's results from its code objects, with no finding."""

import pytest

import wavecc
from support import stock_clang
from support.stock_clang import PROGRAMS, TARGETS, clang

# LLVM 22 swaps the bytes of a 64-bit number after copying only 16 bits of each half, with v_mov_b16.
MISCOMPILED = {("gfx1100", "-O0", "test_byte_swaps")}
WITHOUT_HALVES = ("-Xclang", "-target-feature", "-Xclang", "-real-true16")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_c_programs(path, target, level):
    program = wavecc.compile(clang(stock_clang.with_kernels(path), target, level))
    for name, expected in stock_clang.expected(path).items():
        if (target, level, name) not in MISCOMPILED:
            assert stock_clang.results(program, name, sanitize="error") == expected, name


def test_what_llvm_miscompiles_is_right_without_register_halves():
    (path,) = (path for path in PROGRAMS if path.stem == "arithmetic")
    for target, level, name in MISCOMPILED:
        program = wavecc.compile(clang(stock_clang.with_kernels(path), target, level, *WITHOUT_HALVES))
        assert stock_clang.results(program, name) == stock_clang.expected(path)[name]
