"""An argument of a code object never arrives as the wrong kind of bits."""

import numpy as np
import pytest

import wavecc
from support import ROOT
from support.stock_clang import clang
from support.tools import need
from wavecc.cli import main

SOURCE = """
typedef struct { float by; int count; } Job;
float offset;
#define KERNEL __attribute__((amdgpu_kernel)) void
#define T __builtin_amdgcn_workitem_id_x()
KERNEL scale(float *v, float by) { v[T] = v[T] * -by + offset; }
KERNEL scale_wide(double *v, double by) { v[T] *= by; }
KERNEL fill(float *v, float with) { v[T] = with; }
KERNEL count(int *v, int n) { if ((int)T < n) v[T] += n; }
KERNEL job(float *v, Job job) { if ((int)T < job.count) v[T] *= job.by; }
KERNEL mean(float *v, int n) { v[T] /= n; }
"""


def typed(how):
    if how == "debug information":
        return wavecc.compile(clang(SOURCE, "gfx942", "-g"))
    need("llc-22")
    return wavecc.compile(wavecc.compile(SOURCE, "gfx942").emit(how), language=how)


def result(program, name, values, *arguments, **settings):
    program.run(name, values, *arguments, block=len(values), **settings)
    return values.tolist()


@pytest.mark.parametrize("how", ["hsaco", "asm", "debug information"])
def test_known_types_convert_and_check(how):
    program = typed(how)
    assert result(program, "scale", np.float32([2, 4]), 3, globals={"offset": 1}) == [-5, -11]
    assert result(program, "job", np.float32([2, 4]), (3, 1)) == [6, 4]
    with pytest.raises(wavecc.SimulationError, match=r"\('v'\) of 'count' must be an array of int32, not of int64"):
        program.run("count", np.arange(4), 2)
    with pytest.raises(wavecc.SimulationError, match=r"\('n'\) of 'count' must be an integer, not 2\.0"):
        program.run("count", np.zeros(4, np.int32), 2.0)


def test_the_signatures_of_format_version_1():
    need("llvm-mc-22")
    program = wavecc.compile(ROOT / "tests/data/signatures-version-1.s")
    assert result(program, "scale", np.float32([2, 4]), 3) == [6, 12]


def test_debug_information_of_cpp():
    source = """namespace n { struct Base { short low; }; template <class T> struct Pair : Base { T at[2]; }; }
        typedef float float2 __attribute__((ext_vector_type(2)));
        extern "C" __attribute__((amdgpu_kernel)) void k(float2 *out, n::Pair<float> pair, const double &by) {
          *out = float2{pair.at[0], pair.at[1]} * float(by) + pair.low; }"""
    out = np.zeros((1, 2), np.float32)
    wavecc.compile(clang(source, "gfx1100", "-g", language="c++")).run("k", out, (1, [2, 3]), [10], block=1)
    assert out.tolist() == [[21, 31]]


@pytest.mark.parametrize(("target", "level"), [("gfx942", "-O2"), ("gfx1201", "-O2"), ("gfx1030", "-O0")])
@pytest.mark.parametrize(
    ("name", "dtype", "argument", "message"),
    [
        ("scale", np.float32, 3, "argument 2 is an integer, but the kernel reads it as a float; write 3.0"),
        ("scale", np.float32, -2, "write -2.0"),
        ("scale_wide", np.float64, 3, "write 3.0"),
        ("fill", np.float32, 3, "write 3.0"),
        ("job", np.float32, (3, 1), "a field of argument 2 is an integer"),
        ("count", np.int32, 2.0, "argument 2 is a float, but the kernel reads it as an integer; write 2"),
        ("mean", np.float32, 2.0, "argument 2 is a float"),
        ("count", np.int64, 2, "argument 1 is an array of int64, but the kernel takes it for one of 32-bit elements"),
    ],
)
def test_a_wrong_guess_is_refused(target, level, name, dtype, argument, message):
    values = np.ones(4, dtype)
    with pytest.raises(wavecc.SimulationError, match=message):
        result(wavecc.compile(clang(SOURCE, target, level)), name, values, argument)
    assert values.tolist() == [1] * 4


@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_a_right_guess_runs(level):
    program = wavecc.compile(clang(SOURCE, "gfx942", level))
    assert result(program, "scale", np.float32([2, 4]), 3.0, globals={"offset": 1.0}) == [-5, -11]
    assert result(program, "scale", np.float32([2, 4]), 0) == [0, 0]
    assert result(program, "fill", np.float32([2, 4]), np.int32(0x40400000)) == [3, 3]
    assert result(program, "mean", np.float32([2, 4]), 2) == [1, 2]
    assert result(program, "count", np.int32([2, 4]), 1) == [3, 4]
    with pytest.raises(wavecc.SimulationError, match="the variable 'offset' is an integer"):
        result(program, "scale", np.float32([2, 4]), 3.0, globals={"offset": 1})


def test_on_the_command_line(tmp_path, capsys):
    (path := tmp_path / "k.hsaco").write_bytes(clang(SOURCE))
    command = ["run", str(path), "--kernel", "scale", "--block", "2", "f32:2,4"]
    assert main([*command, "3"]) == main([*command, "3.0", "--global", "offset=1"]) == 1
    assert capsys.readouterr().err.count("the kernel reads it as a float") == 2
    assert main([*command, "3.0"]) == 0
    assert "[-6.0, -12.0]" in capsys.readouterr().out
