"""How the IR's values are held: as a flat list of leaves, one for each number or pointer in them.

Vulkan has no pointer that can be stored, compared or chosen at run time. So a pointer is the number of an allocation
and a byte offset into it, and is turned into an access chain only where it is used.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wavecc.backend.ir import types
from wavecc.backend.spirv import floats, model
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.integers import integers
from wavecc.backend.spirv.model import U32, Constant, Refusal, Value, u32

Leaf = Any  # a Value, an Address, or the words of a wide integer: the IR type tells which
LeafType = types.Int | types.Float | types.Pointer
SHORT_OFFSET_BITS = 20  # of a 32-bit pointer, whose other bits number the allocation
MAX_LEAVES = 4096


@dataclass(frozen=True)
class Address:
    """The offset is kept as a sum, so that an array's index need not be multiplied and divided again."""

    allocation: Value  # 0 for null
    terms: tuple[tuple[Value, int], ...] = ()  # each with its factor
    bytes: int = 0

    def plus(self, index: Value | int, factor: int = 1) -> "Address":
        if isinstance(index, Constant | int):
            return replace(
                self, bytes=(self.bytes + factor * (index if isinstance(index, int) else index.bits)) % 2**32
            )
        return replace(self, terms=(*self.terms, (index, factor)))

    def summed(self, b: SpirvBuilder) -> "Address":
        """The same address with one term."""
        unit = math.gcd(8, *(factor for _, factor in self.terms))
        return Address(self.allocation, bytes=self.bytes).plus(replace(self, bytes=0).offset(b, unit), unit)

    def is_multiple_of(self, unit: int) -> bool:
        return all(factor % unit == 0 for _, factor in self.terms)

    def offset(self, b: SpirvBuilder, unit: int = 1) -> Value:
        """In units of this many bytes, rounded down."""
        if not self.is_multiple_of(unit):
            return b.binary("ShiftRightLogical", self.offset(b), unit.bit_length() - 1)
        total: Value = u32((self.bytes - (self.bytes >> 31 << 32)) // unit)
        for index, factor in self.terms:
            total = b.binary("IAdd", b.binary("IMul", index, factor // unit), total)
        return total


def leaf_types(type: types.Type) -> list[tuple[int, LeafType]]:
    """Each with its offset in memory."""
    if isinstance(type, LeafType):
        return [(0, type)]
    if isinstance(type, types.Array | types.Vector) and type.length > MAX_LEAVES:
        raise Refusal(f"a value of the type {type} is over the limit of {MAX_LEAVES} elements")
    return [(start + offset, leaf) for start, member in members(type) for offset, leaf in leaf_types(member)]


def members(type: types.Type) -> Iterator[tuple[int, types.Type]]:
    if isinstance(type, types.Struct):
        yield from zip(types.field_offsets(type), type.fields, strict=True)
    elif isinstance(type, types.Array | types.Vector):
        size = types.size_of(type.element)
        yield from ((index * size, type.element) for index in range(type.length))


def float_type(type: types.Float) -> model.Type:
    if type.name == "bfloat":
        raise Refusal("SPIR-V has no bfloat without an extension")
    return model.floating(type.bits)


def constant_leaf(b: SpirvBuilder, type: LeafType, bits: int) -> Leaf:
    if isinstance(type, types.Pointer):
        return Address(u32(0))
    return Constant(float_type(type), bits) if isinstance(type, types.Float) else integers(b, type.bits).constant(bits)


def parts(b: SpirvBuilder, leaves: Sequence[Leaf]) -> list[Value]:
    """What must be copied to move the leaves, through a variable or a selection."""
    result: list[Value] = []
    for leaf in leaves:
        if isinstance(leaf, Address):
            result += (leaf.allocation, leaf.offset(b))
        else:
            result += leaf if isinstance(leaf, tuple) else (leaf,)
    return result


def part_types(b: SpirvBuilder, type: types.Type) -> list[model.Type]:
    return [part.type for part in parts(b, [constant_leaf(b, leaf, 0) for _, leaf in leaf_types(type)])]


def from_parts(type: types.Type, values: Sequence[Value]) -> list[Leaf]:
    supply = iter(values)
    leaves: list[Leaf] = []
    for _, leaf in leaf_types(type):
        if isinstance(leaf, types.Pointer):
            leaves.append(Address(next(supply)).plus(next(supply)))
        else:
            leaves.append(tuple(next(supply) for _ in range(0, leaf.bits, 32)) if leaf.bits > 64 else next(supply))
    return leaves


def to_words(b: SpirvBuilder, type: LeafType, leaf: Leaf) -> list[Value]:
    """The leaf's bits, as they are in memory, with zeros above them."""
    if isinstance(type, types.Float):
        return floats.words(b, leaf)
    if isinstance(type, types.Int):
        return integers(b, type.bits).words(leaf)
    if type.bits == 64:
        return [leaf.offset(b), leaf.allocation]
    return [b.binary("IAdd", b.binary("ShiftLeftLogical", leaf.allocation, SHORT_OFFSET_BITS), leaf.offset(b))]


def from_words(b: SpirvBuilder, type: LeafType, words: Sequence[Value]) -> Leaf:
    if isinstance(type, types.Float):
        return floats.from_words(b, words, float_type(type))
    if isinstance(type, types.Int):
        return integers(b, type.bits).from_words(words)
    if type.bits == 64:
        return Address([*words, u32(0)][1]).plus(words[0])
    offset = b.binary("BitwiseAnd", words[0], (1 << SHORT_OFFSET_BITS) - 1)
    return Address(b.binary("ShiftRightLogical", words[0], SHORT_OFFSET_BITS)).plus(offset)


def cut(b: SpirvBuilder, words: Sequence[Value], bits: int, count: int) -> list[Value]:
    """The first pieces of the words. `bits`, the size of a piece, divides 32."""
    shifted = (b.binary("ShiftRightLogical", words[index * bits // 32], index * bits % 32) for index in range(count))
    return [b.binary("BitwiseAnd", piece, (1 << bits) - 1) for piece in shifted]


def pack(b: SpirvBuilder, pieces: Sequence[Value], bits: int) -> list[Value]:
    """The inverse of `cut`."""
    words: list[Value] = [Constant(U32)] * -(-len(pieces) * bits // 32)
    for index, piece in enumerate(pieces):
        word, shift = divmod(index * bits, 32)
        words[word] = b.binary("BitwiseOr", b.binary("ShiftLeftLogical", piece, shift), words[word])
    return words
