"""vector.reduction, and the operations that build and take apart a vector."""

import functools
import os

import numpy as np
import pytest

from support import mlir
from support.mlir import DTYPES, GFX942, GFX1100, LAVAPIPE, on, target_env
from wavecc.checker import reference
from wavecc.common.operations import OPERATIONS, SCALARS, Reduction

ROWS = 64


def cases_of(type):
    """Each kind on four elements, and on three and an accumulator. Only 16 i64 results fit in registers."""
    forms = [f"%four : vector<4x{type}>", f"%three, %start : vector<3x{type}>"]
    return [(kind, form) for form in forms for kind in mlir.kinds_of(type)][: 16 if type == "i64" else None]


def reductions_of(type):
    operations = [f"<{kind}>, {form}" for kind, form in cases_of(type)]
    lines = [f"%r{n} = vector.reduction {operation} into {type}" for n, operation in enumerate(operations)]
    result = f"vector<{len(lines)}x{type}>"
    return f"""func.func @f(%four: vector<4x{type}>, %three: vector<3x{type}>, %start: {type}) -> {result} {{
      {" ".join(lines)}
      %all = vector.from_elements {", ".join(f"%r{n}" for n in range(len(lines)))} : {result}
      return %all : {result}
    }}"""


def assert_reduced(kind, type, values, got):
    """Strategy 1 of the reference combines in order, bit for bit."""
    reduction = Reduction(OPERATIONS[mlir.kinds_of(type)[kind]], SCALARS[type], 64)
    got = np.broadcast_to(mlir.bits_of(got).reshape(-1, 1), values.shape)
    wrong = reference.wrong_lanes(reduction, 1, mlir.bits_of(values), np.zeros(values.shape, int), got).any(axis=1)
    assert not wrong.any(), f"{kind} of {values[wrong][0]}: {got[wrong][0, 0]:#x}"


def check_reductions(call, type):
    values = mlir.samples(type, (ROWS, 4))
    results = call(values, values[:, :3], values[:, 3]).reshape(ROWS, -1)
    for column, (kind, _) in enumerate(cases_of(type)):
        assert_reduced(kind, type, values, results[:, column])


@mlir.on_pairs(
    "type", [*((m, t) for m in (GFX942, GFX1100, LAVAPIPE[4]) for t in mlir.PORTABLE_TYPES), (GFX1100, "bf16")]
)
def test_reduction(machine, type):
    program = machine.build(reductions_of(type))
    check_reductions(lambda *arrays: program.call("f", *(a.reshape(-1, 4, *a.shape[1:]) for a in arrays)), type)


@functools.cache
def opencl():
    mlir.need_module("pyopencl")
    if "OCL_ICD_VENDORS" not in os.environ:
        pytest.skip("OCL_ICD_VENDORS does not name pocl")
    import pyopencl

    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    return pyopencl, context, pyopencl.CommandQueue(context)


@pytest.mark.parametrize("type", ["i32", "f32"])
def test_reduction_on_pocl(type):
    cl, context, queue = opencl()
    source = f"module attributes {{{target_env('Kernel, Addresses, Int64', '1.0')}}} {{\n{reductions_of(type)}\n}}"
    program = cl.Program(context, mlir.build(source, None).emit("spv")).build(cache_dir=False)

    def call(*arrays):
        """A wrapper takes a buffer for each parameter, and one for the results."""
        out = np.zeros((ROWS, len(cases_of(type))), DTYPES[type])
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(context, flags, hostbuf=np.ascontiguousarray(array)) for array in (*arrays, out)]
        cl.Kernel(program, "f")(queue, (ROWS,), None, *buffers)
        cl.enqueue_copy(queue, out, buffers[-1])
        return out

    check_reductions(call, type)


def test_floats_add_in_order_and_the_accumulator_last():
    values = np.array([[1, 1e8, -1e8, 0.25]], np.float32)
    assert GFX1100.build(reductions_of("f32")).call("f", values, values[:, :3], 0.5)[0, [0, 8]].tolist() == [0.25, 0.5]


def replaced(array, place, value):
    array = array.copy()
    array[place] = value
    return array


V, M = "vector<4xi32>", "vector<2x4xi32>"
# In these, %v is a V, %m is an M, %s is an i32, and %i is an index below 2.
SHAPING = [
    (f"vector.extract %v[2] : i32 from {V}", "i32", lambda v, m, s, i: v[2]),
    (f"vector.extract %m[%i] : {V} from {M}", V, lambda v, m, s, i: m[i]),
    (f"vector.extract %m[%i, %i] : i32 from {M}", "i32", lambda v, m, s, i: m[i, i]),
    (f"vector.insert %s, %m[1, %i] : i32 into {M}", M, lambda v, m, s, i: replaced(m, (1, i), s)),
    (f"vector.insert %v, %m[0] : {V} into {M}", M, lambda v, m, s, i: replaced(m, 0, v)),
    (f"vector.broadcast %s : i32 to {V}", V, lambda v, m, s, i: [s] * 4),
    (f"vector.broadcast %v : {V} to {M}", M, lambda v, m, s, i: [v, v]),
    ("vector.from_elements %s, %s : vector<2xi32>", "vector<2xi32>", lambda v, m, s, i: [s, s]),
    (f"vector.shuffle %v, %v [7, 0, 2] : {V}, {V}", "vector<3xi32>", lambda v, m, s, i: v[[3, 0, 2]]),
    (f"vector.shuffle %m, %m [3, 0] : {M}, {M}", M, lambda v, m, s, i: m[::-1]),
    (f"vector.transpose %m, [1, 0] : {M} to vector<4x2xi32>", "vector<4x2xi32>", lambda v, m, s, i: m.T),
    (f"vector.shape_cast %m : {M} to vector<8xi32>", "vector<8xi32>", lambda v, m, s, i: m.ravel()),
    (f"vector.interleave %v, %v : {V} -> vector<8xi32>", "vector<8xi32>", lambda v, m, s, i: v.repeat(2)),
    (f"vector.bitcast %v : {V} to vector<8xi16>", "vector<8xi16>", lambda v, m, s, i: v.view(np.int16)),
    (f"vector.bitcast %v : {V} to vector<2xi64>", "vector<2xi64>", lambda v, m, s, i: v.view(np.int64)),
    (
        f"vector.extract_strided_slice %m offsets = [0, 1], sizes = [2, 2], strides = [1, 1] : {M} to vector<2x2xi32>",
        "vector<2x2xi32>",
        lambda v, m, s, i: m[:, 1:3],
    ),
    (f"arith.cmpi slt, %v, %zero : {V}", "vector<4xi1>", lambda v, m, s, i: v < 0),
    (f"arith.select %first, %v, %zero : {V}", V, lambda v, m, s, i: v * (i == 0)),
    # Spellings of older releases
    (f"vector.splat %s : {V}", V, lambda v, m, s, i: [s] * 4),
    (f"vector.extract %v[1] : {V}", "i32", lambda v, m, s, i: v[1]),
    (f"vector.extractelement %v[%n : i32] : {V}", "i32", lambda v, m, s, i: v[i]),
    (f"vector.insertelement %s, %v[%i : index] : {V}", V, lambda v, m, s, i: replaced(v, i, s)),
    (
        f"vector.extract_strided_slice %m {{offsets = [1], sizes = [1], strides = [1]}} : {M} to vector<1x4xi32>",
        "vector<1x4xi32>",
        lambda v, m, s, i: m[1:],
    ),
    (
        f"vector.insert_strided_slice %v, %m {{offsets = [1, 0], strides = [1]}} : {V} into {M}",
        M,
        lambda v, m, s, i: replaced(m, 1, v),
    ),
]


@pytest.mark.parametrize("start", range(0, len(SHAPING), 4))
@on(GFX1100, LAVAPIPE[4])
def test_building_and_taking_apart(machine, start):
    """Four at a time, so that the results fit in registers."""
    operations, types, meanings = zip(*SHAPING[start : start + 4], strict=True)
    source = f"""func.func @f(%v: {V}, %m: {M}, %s: i32, %n: i32) -> ({", ".join(types)}) {{
      %i = arith.index_cast %n : i32 to index
      %c0 = arith.constant 0 : i32
      %zero = arith.constant dense<0> : {V}
      %first = arith.cmpi eq, %n, %c0 : i32
      {" ".join(f"%r{number} = {operation}" for number, operation in enumerate(operations))}
      return {", ".join(f"%r{number}" for number in range(len(types)))} : {", ".join(types)}
    }}"""
    random = np.random.default_rng(0)
    arguments = [random.integers(-(1 << 31), 1 << 31, (2, *shape), np.int32) for shape in ((4,), (2, 4), ())]
    arguments.append(np.arange(2, dtype=np.int32))
    results = machine.build(source).call("f", *arguments)
    for field, operation, meaning in zip(results.dtype.names, operations, meanings, strict=True):
        expected = np.array([meaning(*lane) for lane in zip(*arguments, strict=True)])
        assert results[field].tolist() == expected.tolist(), operation


@on(GFX942, LAVAPIPE[4])
def test_several_results(machine):
    source = """func.func @f(%v: vector<4xf32>) -> (i1, vector<2xf32>, f32) {
      %even, %odd = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
      %e:2 = vector.to_elements %even : vector<2xf32>
      %less = arith.cmpf olt, %e#0, %e#1 : f32
      return %less, %odd, %e#1 : i1, vector<2xf32>, f32
    }"""
    got = machine.build(source).call("f", np.array([[1, 2, 3, 4], [8, 7, 6, 5]], np.float32))
    assert [got[name].tolist() for name in got.dtype.names] == [[True, False], [[2, 4], [7, 5]], [3, 6]]
