"""Loads, stores, the sizes of memrefs, and barriers."""

from functools import partial, reduce

from llvmlite import ir

from wavecc.common.operations import Scalar
from wavecc.frontend import emit
from wavecc.frontend.emit import Emitter, Value
from wavecc.frontend.mlir import tree
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.lowering.types import byte_size, stored_type


def to_stored(builder: Emitter, value: Value) -> Value:
    return builder.zext(value, emit.I8) if value.type == emit.I1 else value


def from_stored(builder: Emitter, value: Value, scalar: Scalar) -> Value:
    return builder.icmp_unsigned("!=", value, emit.I8(0)) if scalar.bits == 1 else value


def _address(builder: Emitter, scalar: Scalar, array: Value, index: Value) -> Value:
    text = f"getelementptr inbounds {stored_type(scalar)}, {emit.typed(array)}, {emit.typed(index)}"
    return builder.write(array.type, text)


def load(builder: Emitter, scalar: Scalar, array: Value, index: Value) -> Value:
    address = _address(builder, scalar, array, index)
    return from_stored(builder, builder.read(address, stored_type(scalar), byte_size(scalar)), scalar)


def store(builder: Emitter, scalar: Scalar, array: Value, index: Value, value: Value) -> None:
    stored = to_stored(builder, value)
    builder.assign(_address(builder, scalar, array, index), stored, byte_size(scalar))


def barrier(builder: Emitter, scope: str = "workgroup") -> None:
    builder.write(emit.VOID, f'fence syncscope("{scope}") release')
    builder.call_intrinsic(f"llvm.amdgcn.{'s' if scope == 'workgroup' else 'wave'}.barrier", emit.VOID, [])
    builder.write(emit.VOID, f'fence syncscope("{scope}") acquire')


def _positions(body: Body, memref: tree.Value, indices: Pieces) -> Pieces:
    """Where each scalar of the element lies in the buffer."""
    builder, index, type = body.builder, body.types.index, memref.type
    assert type.element
    add, multiply = partial(builder.add, flags=["nsw"]), partial(builder.mul, flags=["nsw"])
    if type.strides:
        terms = [multiply(value, index(stride)) for value, stride in zip(indices, type.strides, strict=True)]
        start = reduce(add, terms, index(type.offset))
    else:
        passed = dict(zip(type.passed_sizes, body.pieces(memref)[1:], strict=True))
        start = indices[0] if indices else index(0)
        for axis in range(1, len(indices)):
            start = add(multiply(start, passed.get(axis) or index(type.shape[axis])), indices[axis])
    if (pieces := type.element.pieces) > 1:
        start = multiply(start, index(pieces))
    return [start, *(add(start, index(piece)) for piece in range(1, pieces))]


def _load(body: Body, op: tree.Op) -> Pieces:
    memref, *indices = op.operands
    scalar, array = body.types.scalar(memref.type), body.pieces(memref)[0]
    return [load(body.builder, scalar, array, at) for at in _positions(body, memref, body.pieces(*indices))]


def _store(body: Body, op: tree.Op) -> Pieces:
    element, memref, *indices = op.operands
    scalar, array = body.types.scalar(memref.type), body.pieces(memref)[0]
    for at, value in zip(_positions(body, memref, body.pieces(*indices)), body.pieces(element), strict=True):
        store(body.builder, scalar, array, at, value)
    return []


def _dim(body: Body, op: tree.Op) -> Pieces:
    type, (pointer, *sizes, index) = op.operands[0].type, body.pieces(*op.operands)
    axis = op.axis(index.constant if isinstance(index, ir.Constant) else None)
    if type.shape[axis] >= 0:
        return [body.types.index(type.shape[axis])]
    if axis:
        return [sizes[type.passed_sizes.index(axis)]]
    if pointer not in body.first_sizes:
        raise op.error(
            "knows a dynamic first size only of a parameter of the function that is run; pass the size along"
        )
    return [body.first_sizes[pointer]]


def _barrier(body: Body, op: tree.Op) -> Pieces:
    scope = {"workgroup": "workgroup", "subgroup": "wavefront"}.get("".join(op.words("scope")) or "workgroup")
    if scope is None or op.operands:
        raise op.error("is supported only for a whole workgroup or subgroup")
    barrier(body.builder, scope)
    return []


HANDLERS: dict[str, Handler] = {
    "memref.dim": _dim,
    "memref.load": _load,
    "memref.store": _store,
    "gpu.barrier": _barrier,
}
