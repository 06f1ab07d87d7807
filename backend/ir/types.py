"""IR types, and their sizes under the AMDGPU data layout."""

from dataclasses import dataclass, field
from typing import TypeAlias

from wavecc.common.operations import Scalar

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
FLAT, GLOBAL, LDS, CONSTANT, PRIVATE = 0, 1, 3, 4, 5


@dataclass(frozen=True, slots=True)
class Int:
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"


@dataclass(frozen=True, slots=True)
class Float:
    name: str

    @property
    def bits(self) -> int:
        return FLOAT_BITS[self.name]

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Pointer:
    space: int = FLAT

    @property
    def bits(self) -> int:
        return 32 if self.space in (2, LDS, PRIVATE, 6) else 64

    def __str__(self) -> str:
        return f"ptr addrspace({self.space})" if self.space else "ptr"


@dataclass(frozen=True, slots=True)
class Vector:
    element: Int | Float | Pointer
    length: int

    def __str__(self) -> str:
        return f"<{self.length} x {self.element}>"


@dataclass(frozen=True, slots=True)
class Array:
    element: "Type"
    length: int

    def __str__(self) -> str:
        return f"[{self.length} x {self.element}]"


@dataclass(frozen=True, slots=True)
class Struct:
    fields: tuple["Type", ...]
    packed: bool = False
    name: str = field(default="", compare=False)  # with its sigil

    def __str__(self) -> str:
        if self.name:
            return self.name
        body = "{ " + ", ".join(map(str, self.fields)) + " }"
        return f"<{body}>" if self.packed else body


@dataclass(frozen=True, slots=True)
class Unsized:
    """`void`, `label`, `metadata` and `token`."""

    name: str

    def __str__(self) -> str:
        return self.name


Type: TypeAlias = Int | Float | Pointer | Vector | Array | Struct | Unsized
VOID, METADATA = Unsized("void"), Unsized("metadata")


def of_scalar(scalar: Scalar) -> Int | Float:
    return Float(scalar.llvm) if scalar.is_float else Int(scalar.bits)


def align_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _power_of_two_bytes(bits: int) -> int:
    return 1 << (-(-bits // 8) - 1).bit_length()


def alignment_of(type: Type) -> int:
    match type:
        case Int() | Float() | Pointer():
            return min(8, _power_of_two_bytes(type.bits))
        case Vector():
            return _power_of_two_bytes(type.element.bits * type.length)
        case Array():
            return alignment_of(type.element)
        case Struct(packed=False):
            return max(map(alignment_of, type.fields), default=1)
    return 1


def size_of(type: Type) -> int:
    """The distance in bytes between two elements of an array of this type."""
    match type:
        case Int() | Float() | Pointer():
            return align_up(-(-type.bits // 8), alignment_of(type))
        case Vector():
            return alignment_of(type)
        case Array():
            return type.length * size_of(type.element)
        case Struct(fields=(*_, last)):
            return align_up(field_offsets(type)[-1] + size_of(last), alignment_of(type))
    return 0


def field_offsets(struct: Struct) -> list[int]:
    offsets, end = [], 0
    for member in struct.fields:
        offsets.append(end if struct.packed else align_up(end, alignment_of(member)))
        end = offsets[-1] + size_of(member)
    return offsets
