"""The initial contents of a static variable, as one LLVM constant."""

from collections.abc import Callable
from itertools import groupby

from llvmlite import ir

from wavecc.frontend import emit
from wavecc.frontend.c import folding, tree
from wavecc.frontend.c.lowering.layout import constant, memory_type, value_type
from wavecc.frontend.c.types import UNSIGNED_CHAR, Type

GlobalOf = Callable[[tree.Variable], emit.Value]


def image(type: Type, entries: list[tree.Entry], global_of: GlobalOf) -> emit.Value:
    """Neighbouring scalars of one type form an array. Several such runs, or gaps of zeros, form a packed struct."""
    if not entries:
        return ir.Constant(memory_type(type), None)
    pieces: list[emit.Value] = []
    end = 0
    for offset, value in [*_scalars(entries), (type.size, None)]:
        if offset > end:
            pieces.append(ir.Constant(ir.ArrayType(emit.I8, offset - end), None))
        if value is not None:
            pieces.append(_scalar(value, global_of))
            end = offset + value.type.size
    runs = [list(run) for _, run in groupby(pieces, key=lambda piece: str(piece.type))]
    parts = [run[0] if len(run) == 1 else _aggregate(ir.ArrayType(run[0].type, len(run)), "[{}]", run) for run in runs]
    if len(parts) == 1:
        return parts[0]
    return _aggregate(ir.LiteralStructType([part.type for part in parts], packed=True), "<{{ {} }}>", parts)


def _aggregate(type: ir.Type, brackets: str, parts: list[emit.Value]) -> emit.Value:
    return emit.constant_text(type, brackets.format(", ".join([emit.typed(part) for part in parts])))


def _scalars(entries: list[tree.Entry]) -> list[tuple[int, tree.Expression]]:
    """The values by ascending offset, with bit-fields gathered into bytes."""
    scalars = {entry.offset: entry.value for entry in entries if not entry.field}
    packed: dict[int, int] = {}
    for entry in entries:
        if entry.field and entry.field.width and isinstance(entry.value, tree.Constant):
            bits = int(entry.value.value) % (1 << entry.field.width) << entry.field.shift
            for offset, byte in enumerate(bits.to_bytes((bits.bit_length() + 7) // 8, "little"), entry.offset):
                packed[offset] = packed.get(offset, 0) | byte
                scalars[offset] = tree.Constant(UNSIGNED_CHAR, entry.value.at, packed[offset])
    return [(offset, scalars[offset]) for offset in sorted(scalars)]


def _scalar(value: tree.Expression, global_of: GlobalOf) -> emit.Value:
    if isinstance(value, tree.Constant):
        return constant(value.value, value.type, in_memory=True)
    address = folding.static_address(value)
    assert address
    pointer, type = global_of(address[0]), value_type(value.type)
    if address[1]:
        pointer = emit.constant_text(pointer.type, f"getelementptr (i8, {emit.typed(pointer)}, i64 {address[1]})")
    if pointer.type != type:
        pointer = emit.constant_text(type, f"addrspacecast ({emit.typed(pointer)} to {type})")
    return pointer
