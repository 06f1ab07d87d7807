"""Loads, stores and barriers."""

from wavecc.common.operations import Scalar
from wavecc.frontend import emit
from wavecc.frontend.emit import Builder, Value
from wavecc.frontend.mlir import tree
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.lowering.types import byte_size, stored_type


def to_stored(builder: Builder, value: Value) -> Value:
    return builder.zext(value, emit.I8) if value.type == emit.I1 else value


def from_stored(builder: Builder, value: Value, scalar: Scalar) -> Value:
    return builder.icmp_unsigned("!=", value, emit.I8(0)) if scalar.bits == 1 else value


def _address(builder: Builder, scalar: Scalar, array: Value, index: Value) -> Value:
    text = f"getelementptr inbounds {stored_type(scalar)}, {emit.typed(array)}, {emit.typed(index)}"
    return builder.write(array.type, text)


def load(builder: Builder, scalar: Scalar, array: Value, index: Value) -> Value:
    address = _address(builder, scalar, array, index)
    return from_stored(builder, builder.read(address, stored_type(scalar), byte_size(scalar)), scalar)


def store(builder: Builder, scalar: Scalar, array: Value, index: Value, value: Value) -> None:
    stored = to_stored(builder, value)
    builder.assign(_address(builder, scalar, array, index), stored, byte_size(scalar))


def barrier(builder: Builder, scope: str = "workgroup") -> None:
    builder.write(emit.VOID, f'fence syncscope("{scope}") release')
    builder.call_intrinsic(f"llvm.amdgcn.{'s' if scope == 'workgroup' else 'wave'}.barrier", emit.VOID, [])
    builder.write(emit.VOID, f'fence syncscope("{scope}") acquire')


def _positions(body: Body, memref: tree.Type, indices: Pieces) -> Pieces:
    """Where each scalar of the element lies in the buffer."""
    assert memref.element
    builder, index, pieces = body.builder, body.types.index, memref.element.pieces
    start = index(memref.offset * pieces)
    for axis, (value, stride) in enumerate(zip(indices, memref.strides, strict=True)):
        term = value if stride * pieces == 1 else builder.mul(value, index(stride * pieces), flags=["nsw"])
        start = builder.add(start, term, flags=["nsw"]) if axis or memref.offset else term
    return [start, *(builder.add(start, index(piece), flags=["nsw"]) for piece in range(1, pieces))]


def _load(body: Body, op: tree.Op) -> Pieces:
    memref, (array, *indices) = op.operands[0].type, body.pieces(*op.operands)
    return [load(body.builder, body.types.scalar(memref), array, at) for at in _positions(body, memref, indices)]


def _store(body: Body, op: tree.Op) -> Pieces:
    memref, (array, *indices) = op.operands[1].type, body.pieces(*op.operands[1:])
    for at, value in zip(_positions(body, memref, indices), body.pieces(op.operands[0]), strict=True):
        store(body.builder, body.types.scalar(memref), array, at, value)
    return []


def _barrier(body: Body, op: tree.Op) -> Pieces:
    scope = {"workgroup": "workgroup", "subgroup": "wavefront"}.get("".join(op.words("scope")) or "workgroup")
    if scope is None or op.operands:
        raise op.error("is supported only for a whole workgroup or subgroup")
    barrier(body.builder, scope)
    return []


HANDLERS: dict[str, Handler] = {"memref.load": _load, "memref.store": _store, "gpu.barrier": _barrier}
