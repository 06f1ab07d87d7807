"""Places in memory, and how values get into and out of them."""

from llvmlite import ir

from wavecc.frontend import emit
from wavecc.frontend.c.lowering import layout
from wavecc.frontend.c.types import Field, Integer, Record, Type
from wavecc.frontend.emit import Emitter, Value


class Place:
    """Where an object lies. It is also the value of a struct, which never enters a register.

    The pointer stays in the object's own address space for as long as that is known.
    """

    __slots__ = ("align", "bit_field", "pointer", "type")

    def __init__(self, pointer: Value, type: Type, align: int, bit_field: Field | None = None) -> None:
        self.pointer, self.type, self.align, self.bit_field = pointer, type, align, bit_field


def stack_place(builder: Emitter, type: Type, name: str = "", align: int = 0) -> Place:
    align = max(align, type.align)
    return Place(builder.stack_slot(layout.memory_type(type), align, name), type, align)


def part(builder: Emitter, whole: Place, offset: int, type: Type, bit_field: Field | None = None) -> Place:
    if offset == 0:
        return Place(whole.pointer, type, whole.align, bit_field)
    pointer = builder.gep(whole.pointer, [emit.I64(offset)], inbounds=True, source_etype=emit.I8)
    return Place(pointer, type, min(whole.align, offset & -offset), bit_field)


def resize(builder: Emitter, value: Value, type: ir.Type, signed: bool = False) -> Value:
    if type.width < value.type.width:
        return builder.trunc(value, type)
    return builder.sext(value, type) if signed else builder.zext(value, type)


def load(builder: Emitter, place: Place) -> Value:
    type = place.type
    if isinstance(type, Record):
        return place
    if place.bit_field:
        return _extract(builder, _read_bytes(builder, place), place, place.bit_field.shift)
    value = builder.read(place.pointer, layout.memory_type(type), place.align, type.volatile)
    return builder.trunc(value, emit.I1) if isinstance(type, Integer) and type.bits == 1 else value


def store(builder: Emitter, place: Place, value: Value) -> Value:
    """Returns what the place then holds, which a bit-field may have cut."""
    type, field = place.type, place.bit_field
    if isinstance(value, Place):
        volatile = type.volatile or value.type.volatile
        transfer(builder, "memcpy", place, value, emit.I64(type.size), volatile)
        return place
    if field and field.width:
        old = _read_bytes(builder, place)
        mask = (1 << field.width) - 1 << field.shift
        bits = builder.and_(builder.shl(resize(builder, value, old.type), old.type(field.shift)), old.type(mask))
        builder.assign(
            place.pointer,
            builder.or_(builder.and_(old, old.type(mask ^ (1 << old.type.width) - 1)), bits),
            place.align,
            type.volatile,
        )
        return _extract(builder, value, place, 0)
    stored = builder.zext(value, emit.I8) if value.type is emit.I1 else value
    builder.assign(place.pointer, stored, place.align, type.volatile)
    return value


def _read_bytes(builder: Emitter, place: Place) -> Value:
    """Only the bytes that a bit-field touches, so that a store leaves its neighbours to other lanes."""
    field = place.bit_field
    assert field and field.width
    return builder.read(
        place.pointer, ir.IntType((field.shift + field.width + 7) // 8 * 8), place.align, place.type.volatile
    )


def _extract(builder: Emitter, bits: Value, place: Place, shift: int) -> Value:
    field, type = place.bit_field, place.type
    assert field and field.width and isinstance(type, Integer)
    if shift:
        bits = builder.lshr(bits, bits.type(shift))
    return resize(builder, builder.trunc(bits, ir.IntType(field.width)), layout.value_type(type), type.signed)


def transfer(
    builder: Emitter, name: str, to: Place, source: Place | Value, size: Value, volatile: bool = False
) -> None:
    """memcpy or memmove from a place, or memset with a byte."""
    places = [to, source] if isinstance(source, Place) else [to]
    spaces = "".join(f".p{place.pointer.type.addrspace}" for place in places)
    arguments = [to.pointer, source.pointer if isinstance(source, Place) else source, size, emit.I1(volatile)]
    call = builder.call_intrinsic(f"llvm.{name}{spaces}.i64", emit.VOID, arguments)
    call.arg_attributes = {i: emit.Attributes([f"align {place.align}"]) for i, place in enumerate(places)}


def clear(builder: Emitter, place: Place) -> None:
    transfer(builder, "memset", place, emit.I8(0), emit.I64(place.type.size), place.type.volatile)
