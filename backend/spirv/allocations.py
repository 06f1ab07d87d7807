"""Finds the pieces of memory that a function uses, how each is accessed, and where each pointer may point."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from wavecc.backend.analysis.sources import PACKETS
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.spirv import model
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.model import Refusal, Value
from wavecc.backend.spirv.values import SHORT_OFFSET_BITS, LeafType, leaf_types, members

TRANSFERS = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.")
MAX_SHORT_NUMBER = (1 << 32 - SHORT_OFFSET_BITS) - 1
_ACCESSES = ("load", "store", "atomicrmw", "cmpxchg")


class UnknownPointer(Refusal):
    pass


class Place(Enum):
    BUFFER = auto()
    SHARED = auto()
    PRIVATE = auto()
    TABLE = auto()  # a constant
    PACKET = auto()  # words that the launch supplies


class Access(NamedTuple):
    bits: int  # of the pieces that its alignment allows
    is_float: bool = False
    writes: bool = False
    is_atomic: bool = False


@dataclass(eq=False)
class Allocation:
    name: str
    number: int
    place: Place
    size: int = 0  # in bytes, or 0 where only the host knows it
    initial: bytes = b""
    origin: str = ""
    accesses: set[Access] = field(default_factory=set)
    gets_pointers: bool = False  # whether the function may store one in it
    # Set when it is declared: it is an array of cells, or for a packet, a list of ways to compute a word.
    cell: model.Type = model.U32
    variable: model.Instruction | None = None
    words: list[Callable[[SpirvBuilder], Value]] = field(default_factory=list)

    @property
    def is_written(self) -> bool:
        return any(access.writes for access in self.accesses)


def piece_bits(type: LeafType, alignment: int) -> int:
    """The largest pieces in which a leaf can be moved."""
    bits = math.gcd(types.align_up(type.bits, 8), 8 * alignment, 64)
    return min(bits, 32) if isinstance(type, types.Pointer) or type.bits > 64 else bits


def leaf_accesses(type: types.Type, alignment: int) -> Iterator[tuple[int, LeafType, int]]:
    """The offset, type and alignment of each leaf."""
    if isinstance(type, types.Vector) and type.element.bits % 8:
        raise Refusal(f"{type} cannot be loaded or stored: its elements are not whole bytes")
    return ((offset, leaf, math.gcd(offset, alignment or 1)) for offset, leaf in leaf_types(type))


def _is_null(pointer: ir.Value) -> bool:
    return isinstance(pointer, ir.Constant | ir.Undefined)


def _has_pointer(type: types.Type) -> bool:
    if isinstance(type, types.Struct):
        return any(map(_has_pointer, type.fields))
    return (
        _has_pointer(type.element) if isinstance(type, types.Array | types.Vector) else isinstance(type, types.Pointer)
    )


class Allocations:
    """A pointer that is loaded or made from an integer may point into whatever had its address stored or converted."""

    def __init__(self, module: ir.Module, function: ir.Function) -> None:
        self._module = module
        self.all: list[Allocation] = []
        self.named: dict[str, Allocation] = {}  # by the name of its parameter, alloca, global or intrinsic
        self.definitions = {i.result: i for i in function.instructions() if i.result}
        self._targets: dict[str, set[Allocation]] = defaultdict(set)  # "" stands for memory
        self._flows: dict[str, list[str]] = defaultdict(list)
        self.origin = ""
        self.is_ordered = False  # whether lanes may hand each other data through plain accesses

        for parameter in function.parameters:
            if isinstance(parameter.value.type, types.Pointer):
                self._add(parameter.value.name, Place.BUFFER)
        self._function = function

    def analyse(self) -> None:
        for instruction in self._function.instructions():
            self.origin = instruction.debug
            self._connect(instruction)
        pending = list(self._targets)
        while pending:
            source = pending.pop()
            for name in self._flows[source]:
                if not self._targets[source] <= self._targets[name]:
                    self._targets[name] |= self._targets[source]
                    pending.append(name)
        for instruction in self._function.instructions():
            self.origin = instruction.debug
            self._record(instruction)
        for instruction in self._function.instructions():
            self.origin = instruction.debug
            self._check(instruction)

    def targets(self, pointer: ir.Value) -> list[Allocation]:
        found = {allocation for name in self._sources(pointer) for allocation in self._targets[name]}
        space = pointer.type.space if isinstance(pointer.type, types.Pointer) else types.FLAT
        if space != types.FLAT:
            own = {types.LDS: Place.SHARED, types.PRIVATE: Place.PRIVATE}
            found = {a for a in found if (a.place == own[space] if space in own else a.place not in own.values())}
        return sorted(found, key=lambda allocation: allocation.number)

    def _add(self, name: str, place: Place, size: int = 0) -> Allocation:
        allocation = self.named[name] = Allocation(
            name[1:].strip('"'), len(self.all) + 1, place, size, b"", self.origin
        )
        if place in (Place.SHARED, Place.PRIVATE):
            if size >> SHORT_OFFSET_BITS:
                raise Refusal(f"'{allocation.name}' takes {size:,} bytes; the limit is 1 MiB")
            if allocation.number > MAX_SHORT_NUMBER:
                raise Refusal(f"the function has more arrays than the limit of {MAX_SHORT_NUMBER:,}")
        self.all.append(allocation)
        self._targets[name].add(allocation)
        return allocation

    def _global(self, name: str) -> Allocation:
        if (allocation := self.named.get(f"@{name}")) is None:
            variable = self._module.variables.get(name)
            if variable is None:
                raise Refusal(f"SPIR-V has no pointers to functions, such as '{name}'")
            size = types.size_of(variable.type)
            if variable.initializer is None:
                what = "has no size" if variable.space == types.LDS else "is declared, but not defined"
                raise Refusal(f"'{name}' {what}; SPIR-V needs that to be known when compiling")
            is_table = variable.is_constant and not variable.is_settable
            place = Place.SHARED if variable.space == types.LDS else Place.TABLE if is_table else Place.BUFFER
            allocation = self._add(f"@{name}", place, max(size, 1))
            if place != Place.SHARED:
                data = bytearray(allocation.size)
                self._write(data, 0, variable.initializer)
                allocation.initial = bytes(data)
        return allocation

    def _write(self, data: bytearray, start: int, value: ir.Value) -> None:
        if isinstance(value, ir.Aggregate):
            if isinstance(value.elements, bytes):
                data[start : start + len(value.elements)] = value.elements
            else:
                for (offset, _), element in zip(members(value.type), value.elements, strict=True):
                    self._write(data, start + offset, element)
        elif not isinstance(value, ir.Undefined) and (bits := self._bits(value)):
            size = types.size_of(value.type)
            if size == 4 and isinstance(value.type, types.Pointer):
                bits = (bits >> 32 << SHORT_OFFSET_BITS) + bits
            data[start : start + size] = (bits % (1 << 8 * size)).to_bytes(size, "little")

    def _bits(self, value: ir.Value) -> int:
        match value:
            case ir.Constant():
                return value.bits
            case ir.Global():
                self._flows[f"@{value.name}"].append("")
                return self._global(value.name).number << 32
            case ir.Expression(_, ir.Instruction("getelementptr") as gep):
                terms = (self._bits(index) * factor if index else factor for index, factor in gep_terms(gep))
                return self._bits(gep.operands[0]) + sum(terms) % 2**32
            case ir.Expression(_, ir.Instruction("addrspacecast" | "ptrtoint" | "inttoptr" | "bitcast") as cast):
                return self._bits(cast.operands[0])
        raise Refusal("the initial value of a global variable is too intricate for SPIR-V")

    def _sources(self, value: ir.Value) -> Iterator[str]:
        """The names whose targets the value has."""
        match value:
            case ir.Local():
                yield value.name
            case ir.Global():
                self._global(value.name)
                yield f"@{value.name}"
            case ir.Expression(_, instruction):
                inner = [name for operand in instruction.operands for name in self._sources(operand)]
                for name in inner if instruction.opcode in ("ptrtoint", "ptrtoaddr") else ():
                    self._flows[name].append("")
                yield from [""] if instruction.opcode == "inttoptr" else inner
            case ir.Aggregate(_, tuple(elements)):
                yield from (name for element in elements for name in self._sources(element))

    def _connect(self, instruction: ir.Instruction) -> None:
        opcode, operands, result = instruction.opcode, instruction.operands, instruction.result
        sources = [[*self._sources(o)] if _has_pointer(o.type) or not isinstance(o, ir.Local) else [] for o in operands]
        if opcode == "alloca":
            count = operands[0] if operands else ir.Constant(types.Int(32), 1)
            if not isinstance(count, ir.Constant) or instruction.element is None:
                raise Refusal("SPIR-V has no arrays whose length is known only at run time")
            self._add(result, Place.PRIVATE, max(1, count.bits * types.size_of(instruction.element)))
        elif (callee := instruction.callee_name) in PACKETS:
            self._targets[result].add(self.named.get(f"@{callee}") or self._add(f"@{callee}", Place.PACKET))
        elif opcode in (*_ACCESSES, "inttoptr", "ptrtoint", "ptrtoaddr"):
            for names in sources[1:] if opcode in ("load", "atomicrmw", "cmpxchg") else sources[:1]:
                for name in names:
                    self._flows[name].append("")
            if _has_pointer(instruction.type):
                self._flows[""].append(result)
        elif _has_pointer(instruction.type):
            for name in (name for names in sources for name in names):
                self._flows[name].append(result)

    def _record(self, instruction: ir.Instruction) -> None:
        opcode, operands, words = instruction.opcode, instruction.operands, instruction.words
        self.is_ordered |= not {"volatile", "acquire", "release", "acq_rel", "seq_cst"}.isdisjoint(words)
        self.is_ordered |= instruction.callee_name == "llvm.amdgcn.s.barrier"
        if opcode in _ACCESSES:
            type = instruction.type if opcode == "load" else operands[opcode != "store"].type
            is_atomic = "atomic" in words or opcode not in ("load", "store")
            for _, leaf, alignment in leaf_accesses(type, instruction.alignment):
                bits = piece_bits(leaf, alignment)
                if is_atomic and (leaf != type or (bits := leaf.bits) > min(64, 8 * alignment)):
                    raise Refusal("SPIR-V has atomics only on numbers of up to 64 bits that are aligned to their size")
                is_float = isinstance(leaf, types.Float) and bits == leaf.bits and not is_atomic
                access = Access(bits, is_float, opcode != "load", is_atomic)
                self._note(
                    operands[opcode == "store"], access, isinstance(leaf, types.Pointer) or leaf == types.Int(64)
                )
        elif instruction.callee_name.startswith(TRANSFERS):
            bits = 8 * self.transfer_unit(instruction)
            self._note(operands[0], Access(bits, writes=True))
            if "memset" not in instruction.callee_name:
                self._note(operands[1], Access(bits))

    def _note(self, pointer: ir.Value, access: Access, may_be_pointer: bool = True) -> None:
        for allocation in self.targets(pointer):
            allocation.accesses.add(access)
            allocation.gets_pointers |= access.writes and may_be_pointer

    def _check(self, instruction: ir.Instruction) -> None:
        opcode = instruction.opcode
        if opcode not in _ACCESSES and not instruction.callee_name.startswith(TRANSFERS):
            return
        for pointer in instruction.operands[opcode == "store" :][: 1 + (opcode == "call")]:
            targets = self.targets(pointer)
            if not targets and isinstance(pointer.type, types.Pointer) and not _is_null(pointer):
                raise UnknownPointer("this pointer comes from no parameter or variable; SPIR-V reaches no other memory")
            is_from_host = all(a.place == Place.BUFFER and not a.gets_pointers and not a.initial for a in targets)
            if opcode == "load" and _has_pointer(instruction.type) and targets and is_from_host:
                message = f"a pointer that the host left in '{targets[0].name}' means nothing in SPIR-V"
                raise UnknownPointer(f"{message}; pass an index instead")

    def transfer_unit(self, call: ir.Instruction) -> int:
        """The bytes that a memcpy, memmove or memset can move at a time."""
        words = [word for attributes in call.argument_attributes.values() for word in attributes]
        alignments = [int(word.removeprefix("align ")) for word in words if word.startswith("align ")]
        is_aligned = len(alignments) == (1 if "memset" in call.callee_name else 2)
        return math.gcd(4, self._known_factor(call.operands[2]), *alignments) if is_aligned else 1

    def _known_factor(self, number: ir.Value) -> int:
        if isinstance(number, ir.Constant):
            return number.bits
        match isinstance(number, ir.Local) and self.definitions.get(number.name):
            case ir.Instruction("zext" | "sext", _, [source]):
                return self._known_factor(source)
            case ir.Instruction("shl", _, [_, ir.Constant(_, bits)]):
                return 1 << bits % 64
            case ir.Instruction("mul" | "and", _, [_, ir.Constant(_, bits)]):
                return bits
        return 1


def gep_terms(gep: ir.Instruction) -> Iterator[tuple[ir.Value | None, int]]:
    """What a `getelementptr` adds: indices with their factors, and, without an index, the offsets of fields."""
    assert gep.element is not None
    type: types.Type = types.Array(gep.element, 0)
    for index in gep.operands[1:]:
        if isinstance(type, types.Struct) and isinstance(index, ir.Constant):
            yield None, types.field_offsets(type)[index.bits]
            type = type.fields[index.bits]
        elif isinstance(type, types.Array | types.Vector):
            type = type.element
            yield index, types.size_of(type)
        else:
            raise Refusal("a vector of field numbers is not supported in SPIR-V")
