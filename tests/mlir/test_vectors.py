"""vector.reduction, and the operations that build and take apart a vector."""

import functools
import os

import numpy as np
import pytest

from support import mlir
from support.mlir import DTYPES, GFX942, GFX1100, LAVAPIPE, on, target_env
from wavecc.common.operations import OPERATIONS, SCALARS, Reduction
from wavecc.simulator import reference

ROWS = 64


def reductions_of(type):
    """For each kind, a function with an accumulator and one without."""
    return "\n".join(
        f"""func.func @{kind}{length}(%v: vector<{length}x{type}>{f", %start: {type}" * (length == 3)}) -> {type} {{
          %r = vector.reduction <{kind}>, %v{", %start" * (length == 3)} : vector<{length}x{type}> into {type}
          return %r : {type}
        }}"""
        for kind in mlir.kinds_of(type)
        for length in (3, 4)
    )


def assert_reduced(kind, type, values, got):
    """Strategy 1 of the reference combines in order, bit for bit."""
    reduction = Reduction(OPERATIONS[mlir.kinds_of(type)[kind]], SCALARS[type], 64)
    got = np.broadcast_to(mlir.bits_of(got).reshape(-1, 1), values.shape)
    wrong = reference.wrong_lanes(reduction, 1, mlir.bits_of(values), np.zeros(values.shape, int), got).any(axis=1)
    assert not wrong.any(), f"{kind} of {values[wrong][0]}: {got[wrong][0, 0]:#x}"


def check_reductions(call, type):
    values = mlir.samples(type, (ROWS, 4))
    for kind in mlir.kinds_of(type):
        assert_reduced(kind, type, values, call(f"{kind}4", values))
        assert_reduced(kind, type, values, call(f"{kind}3", values[:, :3], values[:, 3]))


@pytest.mark.parametrize("type", DTYPES)
@on(GFX942, GFX1100, LAVAPIPE[16])
def test_reduction(machine, type):
    program = machine.build(reductions_of(type))
    check_reductions(lambda name, *arrays: program.call(name, *(a.reshape(-1, 16, *a.shape[1:]) for a in arrays)), type)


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

    def call(name, *arrays):
        """A wrapper takes a buffer for each parameter, and one for the results."""
        out = np.zeros(ROWS, DTYPES[type])
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(context, flags, hostbuf=np.ascontiguousarray(array)) for array in (*arrays, out)]
        cl.Kernel(program, name)(queue, (ROWS,), None, *buffers)
        cl.enqueue_copy(queue, out, buffers[-1])
        return out

    check_reductions(call, type)


def test_floats_add_in_order_and_the_accumulator_last():
    values = np.array([[1, 1e8, -1e8]], np.float32)
    assert GFX1100.build(reductions_of("f32")).call("add3", values, 0.5).tolist() == [0.5]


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


@on(GFX1100, LAVAPIPE[4])
def test_building_and_taking_apart(machine):
    source = "\n".join(
        f"""func.func @f{number}(%v: {V}, %m: {M}, %s: i32, %n: i32) -> {type} {{
          %i = arith.index_cast %n : i32 to index
          %c0 = arith.constant 0 : i32
          %zero = arith.constant dense<0> : {V}
          %first = arith.cmpi eq, %n, %c0 : i32
          %r = {operation}
          return %r : {type}
        }}"""
        for number, (operation, type, _) in enumerate(SHAPING)
    )
    random = np.random.default_rng(0)
    arguments = [random.integers(-(1 << 31), 1 << 31, (2, *shape), np.int32) for shape in ((4,), (2, 4), ())]
    arguments.append(np.arange(2, dtype=np.int32))
    for number, (operation, _, meaning) in enumerate(SHAPING):
        expected = np.array([meaning(*lane) for lane in zip(*arguments, strict=True)])
        assert machine.build(source).call(f"f{number}", *arguments).tolist() == expected.tolist(), operation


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
