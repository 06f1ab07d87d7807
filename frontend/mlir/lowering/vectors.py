"""The operations that build and take apart a vector. A vector is a list of scalars, so most of them emit nothing."""

import math
from collections.abc import Iterable, Sequence
from itertools import product

from llvmlite import ir

from wavecc.common.llvm_types import constant
from wavecc.frontend.emit import Emitter, Value
from wavecc.frontend.mlir.lowering import arith
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.lowering.types import scalar_of
from wavecc.frontend.mlir.tree import Op

_DYNAMIC = -(1 << 63)  # in a list of positions: take the next operand


def _strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _places(ranges: Iterable[Iterable[int]], strides: Sequence[int]) -> list[int]:
    """The flat position of each element of a box, in row-major order."""
    return [sum(i * stride for i, stride in zip(point, strides, strict=True)) for point in product(*ranges)]


def _same_elements(body: Body, op: Op) -> Pieces:
    return body.pieces(*op.operands)


def _poison(body: Body, op: Op) -> Pieces:
    """Any value will do, and zero surprises least."""
    type = op.results[0].type
    if type.kind == "memref":
        raise op.error("of a memref is not supported")
    return [constant(body.types.scalar(type), 0)] * type.pieces


def _step(body: Body, op: Op) -> Pieces:
    type = op.results[0].type
    return [constant(body.types.scalar(type), number) for number in range(type.pieces)]


def _broadcast(body: Body, op: Op) -> Pieces:
    source, shape, elements = op.operands[0].type.shape, op.results[0].type.shape, body.pieces(*op.operands)
    strides = [stride * (size > 1) for size, stride in zip(source, _strides(source), strict=True)]
    return [elements[place] for place in _places(map(range, shape), [0] * (len(shape) - len(source)) + strides)]


def _transpose(body: Body, op: Op) -> Pieces:
    elements, strides = body.pieces(*op.operands), _strides(op.operands[0].type.shape)
    permuted = [strides[axis] for axis in op.integers("permutation")]
    return [elements[place] for place in _places(map(range, op.results[0].type.shape), permuted)]


def _candidates(body: Body, op: Op, shape: Sequence[int], dynamic: Pieces) -> list[tuple[Value | None, int]]:
    """Where the part that a position names may start, each with the condition for that. No condition means always."""
    builder, operands = body.builder, iter(dynamic)
    candidates: list[tuple[Value | None, int]] = [(None, 0)]
    positions = op.attributes.get("static_position", [_DYNAMIC])
    for position, size, stride in zip(positions, shape, _strides(shape), strict=False):
        if position != _DYNAMIC:  # one that is out of range gives poison, so any element will do
            candidates = [(condition, start + position % size * stride) for condition, start in candidates]
            continue
        index = next(operands)
        matches = [builder.icmp_unsigned("==", index, index.type(n)) for n in range(min(size, 1 << index.type.width))]
        candidates = [
            (match if condition is None else builder.and_(condition, match), start + number * stride)
            for condition, start in candidates
            for number, match in enumerate(matches)
        ]
    return candidates


def _extract(body: Body, op: Op) -> Pieces:
    source, *position = op.operands
    elements, length = body.pieces(source), op.results[0].type.pieces
    (_, first), *others = _candidates(body, op, source.type.shape, body.pieces(*position))
    part = elements[first : first + length]
    for condition, start in others:
        part = [body.builder.select(condition, elements[start + n], old) for n, old in enumerate(part)]
    return part


def _insert(body: Body, op: Op) -> Pieces:
    part, destination, *position = op.operands
    elements = body.pieces(destination)
    for condition, start in _candidates(body, op, destination.type.shape, body.pieces(*position)):
        for place, new in enumerate(body.pieces(part), start):
            elements[place] = new if condition is None else body.builder.select(condition, new, elements[place])
    return elements


def _slice(op: Op, shape: Sequence[int], sizes: Sequence[int]) -> list[int]:
    """MLIR allows only strides of 1."""
    offsets = [*op.integers("offsets"), *[0] * len(shape)][: len(shape)]
    sizes = [*[1] * (len(shape) - len(sizes)), *sizes]
    return _places((range(start, start + size) for start, size in zip(offsets, sizes, strict=True)), _strides(shape))


def _extract_slice(body: Body, op: Op) -> Pieces:
    elements = body.pieces(*op.operands)
    return [elements[place] for place in _slice(op, op.operands[0].type.shape, op.results[0].type.shape)]


def _insert_slice(body: Body, op: Op) -> Pieces:
    part, destination = op.operands
    elements = body.pieces(destination)
    for place, new in zip(_slice(op, destination.type.shape, part.type.shape), body.pieces(part), strict=True):
        elements[place] = new
    return elements


def _shuffle(body: Body, op: Op) -> Pieces:
    elements, row = body.pieces(*op.operands), math.prod(op.results[0].type.shape[1:])
    return [elements[max(pick, 0) * row + column] for pick in op.integers("mask") for column in range(row)]


def _interleave(body: Body, op: Op) -> Pieces:
    return [element for pair in zip(*map(body.pieces, op.operands), strict=True) for element in pair]


def _deinterleave(body: Body, op: Op) -> Pieces:
    elements = body.pieces(*op.operands)
    return elements[::2] + elements[1::2]


def regroup(builder: Emitter, elements: Pieces, old_bits: int, new_bits: int) -> Pieces:
    """The same bits, as integers of another width. The lower element holds the lower bits."""
    old, new = ir.IntType(old_bits), ir.IntType(new_bits)
    elements = [builder.bitcast(element, old) for element in elements]
    if old_bits >= new_bits:
        shifts = range(0, old_bits, new_bits)
        return [builder.trunc(builder.lshr(e, old(shift)) if shift else e, new) for e in elements for shift in shifts]
    parts: Pieces = []
    for number, element in enumerate(elements):
        wide, shift = builder.zext(element, new), number * old_bits % new_bits
        parts.append(builder.or_(parts.pop(), builder.shl(wide, new(shift))) if shift else wide)
    return parts


def _bitcast(body: Body, op: Op) -> Pieces:
    source, result = op.operands[0].type, op.results[0].type
    if "index" in (source.scalar, result.scalar):
        raise op.error("cannot take 'index', whose width depends on the target")
    parts = regroup(body.builder, body.pieces(*op.operands), *(body.types.scalar(t).bits for t in (source, result)))
    return [body.builder.bitcast(part, body.types.element(result)) for part in parts]


def _fma(builder: Emitter, op: Op, type: ir.Type, *operands: Value) -> Value:
    return builder.call_intrinsic(f"llvm.fma.{scalar_of(operands[0]).name}", type, operands)


HANDLERS: dict[str, Handler] = {
    "ub.poison": _poison,
    "vector.bitcast": _bitcast,
    "vector.broadcast": _broadcast,
    "vector.deinterleave": _deinterleave,
    "vector.extract": _extract,
    "vector.extract_strided_slice": _extract_slice,
    "vector.extractelement": _extract,
    "vector.fma": arith.elementwise(_fma),
    "vector.from_elements": _same_elements,
    "vector.insert": _insert,
    "vector.insert_strided_slice": _insert_slice,
    "vector.insertelement": _insert,
    "vector.interleave": _interleave,
    "vector.shape_cast": _same_elements,
    "vector.shuffle": _shuffle,
    "vector.step": _step,
    "vector.to_elements": _same_elements,
    "vector.transpose": _transpose,
}
