"""An operation on traced values gives what NumPy gives on arrays, to the bit."""

import ctypes
import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wavecc.runners.simulator.isa import floats, ieee, integers
from wavecc.runners.simulator.native.functions import Function, Library

LANES = 32
INTEGER = {
    "sum of products": lambda a, b: a * b + (a ^ ~b) - (a & b | 5),
    "shifts": lambda a, b: (a << b) ^ (a >> b) ^ (a >> (b & 7)),
    "extremes": lambda a, b: np.where(a < b, np.maximum(a, 9), np.minimum(b, 3)),
    "widening": lambda a, b: (a.astype(np.int64) * b.astype(np.int64) >> 5).astype(a.dtype),
    "through floats": lambda a, b: ieee.bits_of(a.astype(np.float32) - b.astype(np.float64).astype(np.float32)),
}
FLOAT = {
    "rounding": lambda a, b: np.floor(a) * np.rint(b) / np.sqrt(np.abs(a)),
    "extremes": lambda a, b: ieee.extreme(a, b, greatest=True, nan="signalling"),
    "classes": lambda a, b: ieee.classify(a, ieee.bits_of(b).astype(np.uint16)).astype(np.uint8),
    "saturation": lambda a, b: ieee.to_integer(a, np.dtype("i4")),
    "by NumPy": lambda a, b: ieee.sine_of_turns(a.astype(np.float64)),
    "fused": lambda a, b: ieee.bits_of(ieee.fma(a, b, -a)),  # as bits, so that NaNs are compared too
    "unfused": lambda a, b: ieee.bits_of(ieee.add(np.ones(1, a.dtype), ieee.add(ieee.multiply(a, -a), b))),
}
CASES = [(INTEGER[name], type) for name in INTEGER for type in ("u2", "i4", "u8")]
CASES += [(FLOAT[name], type) for name in FLOAT for type in ("f2", "f4", "f8")]


@functools.cache
def library():
    functions = [Function(f"case{index}", 3) for index in range(len(CASES))]
    for code, (operation, type) in zip(functions, CASES, strict=True):
        result = operation(*(code.pointer(each, np.dtype(type), LANES)[0] for each in code.parameters[1:]))
        code.pointer(code.parameters[0], result.dtype, LANES)[0] = result
        assert not code.doubts
    return Library(functions)


@pytest.mark.parametrize("index", range(len(CASES)))
@given(st.data())
def test_compiled_code_agrees_with_numpy(index, data):
    operation, type = CASES[index]
    a, b = data.draw(arrays(type, (2, LANES)))
    function = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 3)(library()[f"case{index}"])
    with np.errstate(all="ignore"):
        result = np.empty_like(expected := operation(a, b))
        function(result.ctypes.data, a.ctypes.data, b.ctypes.data)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("operation", [ieee.add, ieee.multiply])
@pytest.mark.parametrize("type", ["f2", "f4", "f8"])
def test_of_two_nans_the_first_is_kept_at_every_place(operation, type):
    positive = np.full(67, np.nan, type)
    assert np.signbit(operation(-positive, positive)).all()
    assert not np.signbit(operation(positive[:1], -positive)).any()


def test_every_row_can_be_traced_with_any_of_its_operands_constant():
    """A row that cannot would leave its loops to the interpreter, in silence."""
    refused = set()
    for name, row in (*floats._table(True).items(), *integers.VECTOR.items(), *integers.SCALAR.items()):
        code = Function("f", 1)
        choices = []
        for type in row.operands:
            traced = code.pointer(code.parameters[0], type.storage, LANES)[0]
            choices.append([traced] if type.storage.kind == "b" else [traced, np.ones((1, 1), type.storage)])
        for operands in itertools.product(*choices):
            try:
                with np.errstate(all="ignore"):
                    row._evaluate(operands)
            except TypeError:
                refused.add(name)
    assert refused == {"TRIG_PREOP_F64"}


def test_what_needs_the_data_cannot_be_traced():
    (value,) = Function("f", 1).parameters
    for use in (bool, np.asarray, np.cumsum, np.add.reduce):
        with pytest.raises(TypeError):
            use(value)
