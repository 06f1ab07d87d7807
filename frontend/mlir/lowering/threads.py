"""Who a thread is: the id and dimension operations. Each function here gives an i32."""

import math
from collections.abc import Callable
from functools import reduce

from llvmlite import ir

from wavecc.common import hidden_arguments
from wavecc.frontend import emit
from wavecc.frontend.emit import I32, Value
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.tree import Op

_CONSTANT_SPACE = 4


def thread_id(body: Body, axis: int) -> Value:
    if body.block_size and body.block_size[axis] == 1:
        return I32(0)
    return body.builder.call_intrinsic(f"llvm.amdgcn.workitem.id.{'xyz'[axis]}", I32, [])


def block_id(body: Body, axis: int) -> Value:
    return body.builder.call_intrinsic(f"llvm.amdgcn.workgroup.id.{'xyz'[axis]}", I32, [])


def _hidden_argument(body: Body, name: str) -> Value:
    offset, size = hidden_arguments.CURRENT.places[f"hidden_{name}"]
    builder, pointer = body.builder, emit.pointer_type(_CONSTANT_SPACE)
    start = builder.call_intrinsic("llvm.amdgcn.implicitarg.ptr", pointer, [])
    address = builder.write(pointer, f"getelementptr inbounds i8, {emit.typed(start)}, i32 {offset}")
    return builder.zext(builder.read(address, ir.IntType(8 * size), size), I32)


def block_dim(body: Body, axis: int) -> Value:
    return I32(body.block_size[axis]) if body.block_size else _hidden_argument(body, f"group_size_{'xyz'[axis]}")


def grid_dim(body: Body, axis: int) -> Value:
    return _hidden_argument(body, f"block_count_{'xyz'[axis]}")


def global_id(body: Body, axis: int) -> Value:
    return body.builder.add(body.builder.mul(block_id(body, axis), block_dim(body, axis)), thread_id(body, axis))


def thread_count(body: Body) -> Value:
    if body.block_size:
        return I32(math.prod(body.block_size))
    return reduce(body.builder.mul, [block_dim(body, axis) for axis in range(3)])


def thread_number(body: Body) -> Value:
    """The thread's place in its workgroup, with x running fastest."""
    if body.block_size and body.block_size[1:] == (1, 1):
        return thread_id(body, 0)
    number = thread_id(body, 2)
    for axis in (1, 0):
        number = body.builder.add(body.builder.mul(number, block_dim(body, axis)), thread_id(body, axis))
    return number


def lane_id(body: Body) -> Value:
    low = body.builder.call_intrinsic("llvm.amdgcn.mbcnt.lo", I32, [I32(-1), I32(0)])
    return body.builder.call_intrinsic("llvm.amdgcn.mbcnt.hi", I32, [I32(-1), low])


def subgroup_size(body: Body) -> Value:
    target = body.unit.target
    return I32(target.wave) if target.exact_wave else body.builder.call_intrinsic("llvm.amdgcn.wavefrontsize", I32, [])


def _spirv_built_in(body: Body, name: str) -> Value:
    """SPIR-V does not promise that subgroups are runs of thread numbers, so the device is asked."""
    declaration = body.unit.module.intrinsic(f"wavecc.subgroup.{name}", I32, [])
    declaration.attributes = emit.Attributes(["nounwind willreturn memory(none)"])
    return body.builder.call(declaration, [])


def subgroup_id(body: Body) -> Value:
    if body.unit.target.is_spirv:
        return _spirv_built_in(body, "id")
    return body.builder.udiv(thread_number(body), subgroup_size(body))


def subgroup_count(body: Body) -> Value:
    if body.unit.target.is_spirv:
        return _spirv_built_in(body, "count")
    wave = body.unit.target.wave
    if body.block_size:
        return I32(-(-math.prod(body.block_size) // wave))
    return body.builder.udiv(body.builder.add(thread_count(body), I32(wave - 1)), I32(wave))


def _as_index(query: Callable[..., Value]) -> Handler:
    def lower(body: Body, op: Op) -> Pieces:
        axis = ["xyz".index(word) for word in op.words("dimension")]
        return [body.builder.zext(query(body, *axis), body.types.index)]

    return lower


HANDLERS: dict[str, Handler] = {
    "gpu.thread_id": _as_index(thread_id),
    "gpu.block_id": _as_index(block_id),
    "gpu.block_dim": _as_index(block_dim),
    "gpu.grid_dim": _as_index(grid_dim),
    "gpu.global_id": _as_index(global_id),
    "gpu.lane_id": _as_index(lane_id),
    "gpu.subgroup_size": _as_index(subgroup_size),
    "gpu.subgroup_id": _as_index(subgroup_id),
    "gpu.num_subgroups": _as_index(subgroup_count),
}
