"""Translates the instructions that only compute: arithmetic, comparisons, casts, and parts of vectors and structs."""

from collections.abc import Callable
from functools import partial
from itertools import cycle

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.model import BINARY, CASTS
from wavecc.backend.spirv import floats, values
from wavecc.backend.spirv.allocations import gep_terms
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.integers import WideIntegers, integers
from wavecc.backend.spirv.model import Constant, Refusal, Value
from wavecc.backend.spirv.values import Leaf, LeafType

Leaves = list[Leaf]
MAX_TERMS = 4  # each use of an address adds them all up


def element_of(type: types.Type) -> LeafType:
    """A number's or pointer's own type, or that of a vector's elements."""
    element = type.element if isinstance(type, types.Vector) else type
    if not isinstance(element, LeafType):
        raise Refusal(f"a number was expected in the place of {type}")
    return element


def _binary(b: SpirvBuilder, instruction: ir.Instruction, left: Leaves, right: Leaves) -> Leaves:
    type = element_of(instruction.type)
    operation = partial(floats.binary, b) if isinstance(type, types.Float) else integers(b, type.bits).binary
    return [operation(instruction.opcode, *pair) for pair in zip(left, right, strict=True)]


def _compare(b: SpirvBuilder, instruction: ir.Instruction, left: Leaves, right: Leaves) -> Leaves:
    type, predicate = element_of(instruction.operands[0].type), instruction.words[-1]
    compare = partial(floats.compare, b) if isinstance(type, types.Float) else integers(b, type.bits).compare
    if isinstance(type, types.Pointer):
        compare = WideIntegers(b, 64).compare
        # A loop may step below the start of its array. With a margin, that offset still compares as lower.
        left, right = ([(p.plus(1 << 24).offset(b), p.allocation) for p in side] for side in (left, right))
    return [compare(predicate, *pair) for pair in zip(left, right, strict=True)]


def _select(b: SpirvBuilder, instruction: ir.Instruction, condition: Leaves, yes: Leaves, no: Leaves) -> Leaves:
    conditions = condition * len(yes) if len(condition) == 1 else condition
    leaves = zip(values.leaf_types(instruction.type), conditions, yes, no, strict=True)
    return [choose(b, type, *rest) for (_, type), *rest in leaves]


def choose(b: SpirvBuilder, type: LeafType, condition: Value, yes: Leaf, no: Leaf) -> Leaf:
    if isinstance(type, types.Int):
        return integers(b, type.bits).select(condition, yes, no)
    parts = map(partial(b.select, condition), values.parts(b, [yes]), values.parts(b, [no]))
    return values.from_parts(type, list(parts))[0]


def _cast(b: SpirvBuilder, instruction: ir.Instruction, source: Leaves) -> Leaves:
    old, new = element_of(instruction.operands[0].type), element_of(instruction.type)
    if instruction.opcode == "bitcast" and old.bits != new.bits:
        return _regroup(b, source, old, new)
    return [_cast_leaf(b, instruction.opcode, leaf, old, new) for leaf in source]


def _cast_leaf(b: SpirvBuilder, opcode: str, leaf: Leaf, old: LeafType, new: LeafType) -> Leaf:
    if opcode in ("trunc", "zext", "sext"):
        return integers(b, old.bits).convert(leaf, new.bits, signed=opcode == "sext")
    if opcode == "addrspacecast" or old == new:
        return leaf
    if opcode in ("bitcast", "ptrtoint", "ptrtoaddr", "inttoptr"):
        return values.from_words(b, new, values.to_words(b, old, leaf))
    if max(old.bits, new.bits) > 64:
        raise Refusal(f"SPIR-V cannot convert {old} to {new}")
    if isinstance(new, types.Int):
        held = integers(b, max(32, new.bits))
        number = b.op("ConvertFToS" if opcode == "fptosi" else "ConvertFToU", held.type, leaf)
        return held.convert(held.wrapped(number), new.bits)
    assert isinstance(new, types.Float)
    if isinstance(old, types.Float):
        return floats.convert(b, leaf, values.float_type(new))
    number = integers(b, old.bits).convert(leaf, 32 if old.bits <= 32 else 64, signed=opcode == "sitofp")
    return floats.exact(b, b.op("ConvertSToF" if opcode == "sitofp" else "ConvertUToF", values.float_type(new), number))


def _regroup(b: SpirvBuilder, source: Leaves, old: LeafType, new: LeafType) -> Leaves:
    """A bitcast that changes the number of elements goes through one long integer."""
    whole = WideIntegers(b, old.bits * len(source))
    bits = whole.constant(0)
    for index, leaf in enumerate(source):
        moved = whole.binary("shl", whole.from_words(values.to_words(b, old, leaf)), index * old.bits)
        bits = whole.binary("or", moved, bits)
    pieces = (whole.binary("lshr", bits, start) for start in range(0, whole.bits, new.bits))
    return [values.from_words(b, new, WideIntegers(b, new.bits).from_words(piece)) for piece in pieces]


def index_of(b: SpirvBuilder, type: types.Type, leaves: Leaves, signed: bool = False) -> Value:
    """An index or a length, in 32 bits."""
    return integers(b, element_of(type).bits).convert(leaves[0], 32, signed)


def _element_pointer(b: SpirvBuilder, instruction: ir.Instruction, base: Leaves, *indices: Leaves) -> Leaves:
    """In one on vectors, an operand that is no vector serves all the elements."""
    addresses = base * (max(map(len, (base, *indices))) // len(base))
    for (index, factor), leaves in zip(gep_terms(instruction), indices, strict=True):
        steps = [index_of(b, index.type, [leaf], signed=True) if index else 1 for leaf in leaves]
        addresses = [address.plus(step, factor) for address, step in zip(addresses, cycle(steps))]
    return [address.summed(b) if len(address.terms) > MAX_TERMS else address for address in addresses]


def _extract_element(b: SpirvBuilder, instruction: ir.Instruction, vector: Leaves, index: Leaves) -> Leaves:
    wanted, result = index_of(b, instruction.operands[1].type, index), vector[0]
    if isinstance(wanted, Constant):
        return [vector[wanted.bits % len(vector)]]
    for number, leaf in enumerate(vector[1:], 1):
        result = choose(b, element_of(instruction.type), b.test("IEqual", wanted, number), leaf, result)
    return [result]


def _insert_element(b: SpirvBuilder, instruction: ir.Instruction, vector: Leaves, new: Leaves, index: Leaves) -> Leaves:
    wanted, type = index_of(b, instruction.operands[2].type, index), element_of(instruction.type)
    if isinstance(wanted, Constant):
        return [new[0] if number == wanted.bits else leaf for number, leaf in enumerate(vector)]
    return [choose(b, type, b.test("IEqual", wanted, number), new[0], leaf) for number, leaf in enumerate(vector)]


def _member(instruction: ir.Instruction) -> slice:
    """Where the leaves lie that `extractvalue` or `insertvalue` names."""
    start, type = 0, instruction.operands[0].type
    for index in instruction.indices:
        members = [member for _, member in values.members(type)]
        start += sum(len(values.leaf_types(member)) for member in members[:index])
        type = members[index]
    return slice(start, start + len(values.leaf_types(type)))


def _insert_value(b: SpirvBuilder, instruction: ir.Instruction, whole: Leaves, part: Leaves) -> Leaves:
    place = _member(instruction)
    return [*whole[: place.start], *part, *whole[place.stop :]]


# Each takes the builder, the instruction, and the leaves of each operand.
OPERATIONS: dict[str, Callable[..., Leaves]] = {
    **dict.fromkeys(BINARY, _binary),
    **dict.fromkeys(CASTS, _cast),
    "icmp": _compare,
    "fcmp": _compare,
    "select": _select,
    "getelementptr": _element_pointer,
    "extractelement": _extract_element,
    "insertelement": _insert_element,
    "insertvalue": _insert_value,
    "extractvalue": lambda b, instruction, whole: whole[_member(instruction)],
    "shufflevector": lambda b, instruction, left, right, picks: [(left + right)[pick.bits] for pick in picks],
    "fneg": lambda b, instruction, leaves: [b.op("FNegate", leaf.type, leaf) for leaf in leaves],
    "freeze": lambda b, instruction, leaves: leaves,
}
