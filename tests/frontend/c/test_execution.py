"""Each TEST in programs/*.c gives, in the simulator, what gcc's code gives on the host."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support.c_frontend import gcc_results

PROGRAMS = Path(__file__).parent / "programs"
INPUTS = [*range(-5, 17), 100, 127, 128, 255, 256, -129, 65535, 123456789, 2**31 - 1, -(2**31)]
CASES = [
    (path.name, name)
    for path in sorted(PROGRAMS.glob("*.c"))
    for name in re.findall(r"TEST\((\w+)\)", path.read_text())
]


def source_of(file):
    return "#define TEST(name) unsigned long test_##name(int x)\n#line 1\n" + (PROGRAMS / file).read_text("utf-8")


@cache
def expected(file):
    return gcc_results(source_of(file), [f"test_{name}" for other, name in CASES if other == file], INPUTS)


@cache
def program(file, level):
    return wavecc.compile(source_of(file), optimization=level)


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(("file", "name"), CASES)
def test_gives_gcc_results(file, name, level):
    results = program(file, level).call(f"test_{name}", np.array(INPUTS, np.int32))
    assert results.tolist() == expected(file)[f"test_{name}"]


@pytest.mark.parametrize("file", sorted({file for file, _ in CASES}))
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


def test_an_omitted_element_of_const_data_reads_as_zero():
    source = """static const struct { char c; float f[3]; } table[2] = {{1, {2}}, {3, {[2] = 4}}};
        static const float copy[] = {table[0].f[0], table[0].f[1], table[1].f[1], table[1].f[2]};
        float f(int i) { return copy[i]; }"""
    assert wavecc.compile(source).call("f", [0, 1, 2, 3]).tolist() == [2, 0, 0, 4]
