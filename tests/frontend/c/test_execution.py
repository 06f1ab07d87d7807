"""Each TEST in programs/*.c gives, in the simulator, what gcc's code gives on the host."""

from functools import cache

import numpy as np
import pytest

import wavecc
from support.stock_clang import INPUTS, PROGRAMS, expected, functions_in, source_of

CASES = [pytest.param(path, name, id=f"{path.stem}-{name}") for path in PROGRAMS for name in functions_in(path)]


@cache
def program(file, level):
    return wavecc.compile(source_of(file), optimization=level)


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(("file", "name"), CASES)
def test_gives_gcc_results(file, name, level):
    results = program(file, level).call(name, np.array(INPUTS, np.int32))
    assert results.tolist() == expected(file)[name]


@pytest.mark.parametrize("file", PROGRAMS, ids=lambda path: path.stem)
def test_correct_code_gets_no_warning(file):
    assert program(file, 0).warnings == []


@pytest.mark.parametrize("level", [0, 2])
def test_kernel_parameters_of_every_kind(level):
    source = """struct pair { short a; double b; };
        __attribute__((amdgpu_kernel)) void k(double *out, _Bool flag, char c, struct pair p, _Float16 h, long n) {
          p.a++;
          out[0] = flag, out[1] = c, out[2] = p.a, out[3] = p.b, out[4] = h, out[5] = n;
        }"""
    out, pair = np.zeros(6), np.array((7, 2.5), np.dtype([("a", "i2"), ("b", "f8")], align=True))
    wavecc.compile(source, optimization=level).run("k", out, True, -3, pair[()], 0.75, -(2**40), block=1)
    assert out.tolist() == [1, -3, 8, 2.5, 0.75, -(2**40)]


def test_main_gives_0_at_its_closing_brace():
    program = wavecc.compile("int main(int x) { if (x) return 7; }", optimization=0, werror=True)
    assert program.call("main", [0, 1]).tolist() == [0, 7]


def test_an_omitted_element_of_const_data_reads_as_zero():
    source = """static const struct { char c; float f[3]; } table[2] = {{1, {2}}, {3, {[2] = 4}}};
        static const float copy[] = {table[0].f[0], table[0].f[1], table[1].f[1], table[1].f[2]};
        float f(int i) { return copy[i]; }"""
    assert wavecc.compile(source).call("f", [0, 1, 2, 3]).tolist() == [2, 0, 0, 4]
