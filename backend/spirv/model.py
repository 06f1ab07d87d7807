"""A SPIR-V module as a graph. An instruction holds its operands themselves; ids are given out when it is written."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from wavecc.backend.spirv.grammar import DECORATIONS, STORAGE, Word
from wavecc.common.operations import SCALARS, Scalar

Decoration: TypeAlias = tuple[Word | int, ...]


@dataclass(frozen=True, slots=True)
class Type:
    opcode: str
    operands: "tuple[Operand, ...]" = ()
    decorations: tuple[Decoration, ...] = ()  # one that starts with a number is for that member

    @property
    def is_float(self) -> bool:
        return self.opcode == "TypeFloat"

    @property
    def bits(self) -> int:
        """Of a number or a boolean."""
        return self.operands[0] if self.operands and isinstance(self.operands[0], int) else 1

    @property
    def scalar(self) -> Scalar:
        """Of a number. An `OpTypeFloat` with no encoding operand is IEEE 754's binary format of its width."""
        return SCALARS[f"{'f' if self.is_float else 'i'}{self.bits}"]


@dataclass(frozen=True, slots=True)
class Constant:
    type: Type
    bits: int = 0  # of a composite without elements, 0 means that all of it is zero
    elements: "tuple[Constant, ...]" = ()


@dataclass(eq=False, slots=True)
class Region:
    """A stretch of code whose results may be used until it is closed, such as an arm of an `if`."""

    control: "list[Instruction]" = field(default_factory=list)  # its branches and labels: needed if anything in it is
    is_closed: bool = False


VOID, BOOL = Type("TypeVoid"), Type("TypeBool")


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    type: Type = VOID
    operands: "tuple[Operand, ...]" = ()
    is_needed: bool = False  # even if nothing uses its result
    # The IR's debug node. None marks what wavecc adds to reach the device, which a `target_env` need not allow.
    origin: str | None = None
    needs: tuple[str, ...] = ()  # keys of grammar.FEATURES, beyond those of its types
    decorations: tuple[Decoration, ...] = ()
    name: str = ""
    region: Region | None = None
    stores: "list[Instruction] | None" = None  # of a variable that holds one value: needed only if that is loaded
    spill: "Instruction | None" = None  # a store that follows, to keep the result for code outside its region


Value: TypeAlias = Constant | Instruction
Operand: TypeAlias = Type | Constant | Instruction | Word | int | str


@dataclass(eq=False)
class SpirvFunction:
    head: Instruction  # OpFunction
    parameters: list[Instruction]
    body: list[Instruction]


@dataclass(eq=False)
class Entry:
    name: str
    functions: list[SpirvFunction]  # the entry point, and then what it calls
    buffers: list[Instruction] = field(default_factory=list)  # declared even where unused
    local_size: tuple[int, ...] | None = None


class Refusal(Exception):
    """Something that the target cannot express. The translator adds the place."""


class SpecializedSize(NamedTuple):
    """The workgroup's size, where the host chooses it."""

    axes: tuple[Instruction, ...]
    composite: Instruction


def integer(bits: int) -> Type:
    return Type("TypeInt", (bits, 0))


def floating(bits: int) -> Type:
    return Type("TypeFloat", (bits,))


U32, U64 = integer(32), integer(64)
TRUE, FALSE = Constant(BOOL, 1), Constant(BOOL, 0)


def constant(type: Type, bits: int) -> Constant:
    return Constant(type, bits % (1 << type.bits))


def u32(number: int) -> Constant:
    return Constant(U32, number & 0xFFFFFFFF)


def real(type: Type, number: float) -> Constant:
    return Constant(type, type.scalar.encode(number))


def vector(element: Type, length: int) -> Type:
    return Type("TypeVector", (element, length))


def array(element: Type, length: int) -> Type:
    return Type("TypeArray", (element, u32(length)))


def block(element: Type, length: int) -> Type:
    """A buffer's type. A length of 0 leaves it to the host."""
    stride = ((DECORATIONS["ArrayStride"], element.bits // 8),)
    row = Type("TypeArray", (element, u32(length)), stride) if length else Type("TypeRuntimeArray", (element,), stride)
    return Type("TypeStruct", (row,), ((DECORATIONS["Block"],), (0, DECORATIONS["Offset"], 0)))


def pointer(storage: str, pointee: Type) -> Type:
    return Type("TypePointer", (STORAGE[storage], pointee))


def pointee(value: Value) -> Type:
    type = value.type.operands[1]
    assert isinstance(type, Type)
    return type


def variable(storage: str, type: Type, *initial: Constant, name: str = "") -> Instruction:
    return Instruction("Variable", pointer(storage, type), (STORAGE[storage], *initial), name=name)
