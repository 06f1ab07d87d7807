"""LLVM's own `llvm.amdgcn.wave.reduce.*` in IR input."""

import numpy as np
import pytest

import wavecc
from support.devices import need_device

INTEGERS = {
    "add": np.add.reduce,
    "sub": lambda values: -values.sum(keepdims=True, dtype=values.dtype)[0],
    "min": np.min,
    "max": np.max,
    "umin": lambda values: values[values.view(f"u{values.itemsize}").argmin()],
    "umax": lambda values: values[values.view(f"u{values.itemsize}").argmax()],
    "and": np.bitwise_and.reduce,
    "or": np.bitwise_or.reduce,
    "xor": np.bitwise_xor.reduce,
}
FLOATS = {"fadd": np.sum, "fsub": lambda values: -values.sum(), "fmin": np.min, "fmax": np.max}
TYPES = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "half": "f2", "float": "f4", "double": "f8"}


def function(operation, type="i32", value="%v", strategy=0):
    return f"""define {type} @{operation}({type} %v) {{
  %r = call {type} @llvm.amdgcn.wave.reduce.{operation}({type} {value}, i32 {strategy})
  ret {type} %r
}}
"""


def agrees_with_numpy(target, type, strategy):
    values = np.array([7, -3, 21, -10, 5], TYPES[type])
    operations = FLOATS if values.dtype.kind == "f" else INTEGERS
    source = "".join(function(name, type, strategy=strategy) for name in operations)
    program = wavecc.compile(source, target, language="ll")
    for name, reference in operations.items():
        assert program.call(name, values).view(values.dtype).tolist() == [reference(values)] * 5, name
    return program


@pytest.mark.parametrize(("target", "strategy"), [("gfx1100", 0), ("gfx942", 1), ("gfx1030", 2)])
@pytest.mark.parametrize("type", TYPES)
def test_every_operation_and_type(target, type, strategy):
    report = agrees_with_numpy(target, type, strategy).check(cases=20)
    assert report
    assert len(report.sites) == len(INTEGERS if type[0] == "i" else FLOATS)


@pytest.mark.parametrize("type", ["i16", "double"])
def test_on_vulkan(type, monkeypatch):
    need_device(monkeypatch)
    agrees_with_numpy("vulkan", type, 0)


@pytest.mark.parametrize("level", range(4))
def test_a_constant_counts_once_for_each_active_lane(level):
    source = "".join(function(name, value=1, strategy=1) for name in ("add", "sub", "xor"))
    program = wavecc.compile(source, language="ll", optimization=level)
    assert [program.call(name, [0] * 4).tolist() for name in ("add", "sub", "xor")] == [[4] * 4, [-4] * 4, [0] * 4]
    assert [site.strategy for site in program.check(cases=20).sites] == [1, 1, 1]


def test_beside_the_masked_intrinsic_and_with_attributes():
    source = """define i32 @f(i32) {
      %2 = tail call noundef i32 @llvm.amdgcn.wave.reduce.add.i32(i32 noundef %0, i32 noundef 2) nounwind
      %3 = call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32(i32 %2, i32 -1, i32 0)
      ret i32 %3
    }
    declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32(i32, i32, i32)"""
    assert wavecc.compile(source, language="ll").call("f", [1, 2, 3]).tolist() == [18] * 3


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (function("add", strategy=3), "must be a constant 0, 1 or 2"),
        (function("add", strategy=-1), "must be a constant 0, 1 or 2"),
        (function("add", "float"), "takes i1, i8, i16, i32, i64, not 'float'"),
        (function("add", "<2 x i32>"), "not '<2 x i32>'"),
        (function("fadd", "<2 x half>"), "takes half, bfloat, float, double, not '<2 x half>'"),
    ],
)
def test_a_bad_call_is_refused_at_its_line(bad, message):
    with pytest.raises(wavecc.CompileError, match=f"<source>:6: error: .*{message}"):
        wavecc.compile(function("add").replace("@add", "@good") + bad, language="ll")
