"""C's types as AMDGPU lays them out: `char` is signed, `long` has 64 bits, and `long double` is `double`."""

from collections.abc import Sequence
from typing import Any

from wavecc.common import operations
from wavecc.common.operations import SCALARS

INCOMPLETE = -1

# LLVM's address spaces for AMDGPU.
GENERIC, GLOBAL, LOCAL, CONSTANT, PRIVATE = 0, 1, 3, 4, 5
POINTER_BYTES = {GENERIC: 8, GLOBAL: 8, LOCAL: 4, CONSTANT: 8, PRIVATE: 4}


class Type:
    """A qualified type is a copy of its `plain` type. An instance of this class itself is `void`."""

    const = volatile = restrict = False
    space = GENERIC
    depth = 0  # how many types it is built from, one inside the other

    def __init__(self, name: str, size: int, align: int) -> None:
        self.name = name
        self.size = size
        self.align = align
        self.plain: Type = self
        self.variants: dict[tuple[bool, bool, bool, int, int], Any] = {}

    def __str__(self) -> str:
        return describe(self)

    def qualified(
        self, const: bool = False, volatile: bool = False, restrict: bool = False, space: int = 0, align: int = 0
    ) -> "Type":
        """This type with more qualifiers, or with the alignment that a typedef gives it."""
        if not (const or volatile or restrict or space or align):
            return self
        align = align or (self.align if self.align != self.plain.align else 0)
        key = (const or self.const, volatile or self.volatile, restrict or self.restrict, space or self.space, align)
        if key not in self.variants:
            variant = self.variants[key] = object.__new__(type(self))
            vars(variant).update(vars(self.plain), align=align or self.plain.align)
            variant.const, variant.volatile, variant.restrict, variant.space, _ = key
        return self.variants[key]

    def qualified_like(self, other: "Type") -> "Type":
        return self.qualified(other.const, other.volatile, space=other.space)


class Integer(Type):
    def __init__(self, name: str, size: int, signed: bool, rank: int) -> None:
        super().__init__(name, size, size)
        self.signed = signed
        self.rank = rank
        self.bits = 8 * size if rank else 1
        self.smallest = -(1 << self.bits - 1) if signed else 0
        self.largest = self.smallest + (1 << self.bits) - 1
        self.underlying = self  # differs for an enum
        self.enumerators: list[int] = []

    def wrap(self, value: int) -> int:
        return (value - self.smallest) % (1 << self.bits) + self.smallest


class Floating(Type):
    def __init__(self, name: str, scalar: operations.Scalar, rank: int) -> None:
        super().__init__(name, scalar.bits // 8, scalar.bits // 8)
        self.scalar = scalar
        self.bits = scalar.bits
        self.precision = scalar.fraction_bits + 1
        self.largest_exponent = scalar.bias
        self.rank = rank


class Pointer(Type):
    def __init__(self, pointee: Type) -> None:
        size = POINTER_BYTES[pointee.space]
        super().__init__("*", size, size)
        self.pointee = pointee
        self.depth = pointee.depth + 1
        self.null = 0 if size == 8 else 0xFFFF_FFFF  # address 0 is valid in LDS and on the stack


class Array(Type):
    """An array's qualifiers are those of its elements."""

    def __init__(self, element: Type, length: int | None, align: int = 0) -> None:
        super().__init__("[]", INCOMPLETE if length is None else length * element.size, align or element.align)
        self.element = element
        self.length = length
        self.depth = element.depth + 1
        self.const, self.volatile, self.space = element.const, element.volatile, element.space

    def qualified(
        self, const: bool = False, volatile: bool = False, restrict: bool = False, space: int = 0, align: int = 0
    ) -> "Type":
        element = self.element.qualified(const, volatile, restrict, space)
        return self if element is self.element and not align else Array(element, self.length, align or self.align)


class FunctionType(Type):
    def __init__(self, result: Type, parameters: Sequence[Type] | None, variadic: bool = False) -> None:
        super().__init__("()", INCOMPLETE, 1)
        self.result = result
        self.parameters = parameters  # None for a declaration with empty parentheses
        self.variadic = variadic
        # A sum, so that the limit on depth also bounds the work of comparing two types that share their parts.
        parts = (result, *(parameters or ()))
        nested = sum(part.depth for part in parts if _holds_function(part))
        self.depth = 1 + max(nested, *(part.depth for part in parts))


class Field:
    """A bit-field starts `shift` bits into the byte at `offset`, and is `width` bits wide."""

    def __init__(self, name: str | None, type: Type, offset: int, shift: int, width: int | None, align: int) -> None:
        self.name = name  # None for an anonymous struct or union
        self.type = type
        self.offset = offset
        self.shift = shift
        self.width = width
        self.align = align  # the type's, unless an attribute changes it


class Record(Type):
    """A struct or union."""

    def __init__(self, keyword: str, tag: str | None) -> None:
        super().__init__(f"{keyword} {tag or '(unnamed)'}", INCOMPLETE, 1)
        self.is_union = keyword == "union"
        self.fields: list[Field] = []
        self.paths: dict[str, tuple[int, ...]] = {}  # from a member's name to field indices, through anonymous members
        self.has_bit_field = self.has_const_member = self.has_short_pointer = False

    def complete(self, fields: list[Field], size: int, align: int) -> None:
        parts = [innermost(field.type) for field in fields]
        records = [part for part in parts if isinstance(part, Record)]
        self.fields += fields
        for variant in (self, *self.variants.values()):
            variant.size, variant.align = size, max(align, variant.align)
            variant.depth = 1 + max((f.type.depth for f in fields if not isinstance(f.type, Pointer)), default=0)
            variant.has_bit_field = any(f.width for f in fields) or any(r.has_bit_field for r in records)
            variant.has_const_member = any(p.const for p in parts) or any(r.has_const_member for r in records)
            variant.has_short_pointer = any(map(has_short_pointer, parts))


VOID = Type("void", INCOMPLETE, 1)
BOOL = Integer("_Bool", 1, False, 0)
CHAR = Integer("char", 1, True, 1)
SIGNED_CHAR, UNSIGNED_CHAR = Integer("signed char", 1, True, 1), Integer("unsigned char", 1, False, 1)
SHORT, UNSIGNED_SHORT = Integer("short", 2, True, 2), Integer("unsigned short", 2, False, 2)
INT, UNSIGNED = Integer("int", 4, True, 3), Integer("unsigned int", 4, False, 3)
LONG, UNSIGNED_LONG = Integer("long", 8, True, 4), Integer("unsigned long", 8, False, 4)
LONG_LONG, UNSIGNED_LONG_LONG = Integer("long long", 8, True, 5), Integer("unsigned long long", 8, False, 5)
INT128, UNSIGNED_INT128 = Integer("__int128", 16, True, 6), Integer("unsigned __int128", 16, False, 6)
HALF = Floating("_Float16", SCALARS["f16"], 7)
FLOAT = Floating("float", SCALARS["f32"], 8)
DOUBLE = Floating("double", SCALARS["f64"], 9)
LONG_DOUBLE = Floating("long double", SCALARS["f64"], 10)

UNSIGNED_OF = {INT: UNSIGNED, LONG: UNSIGNED_LONG, LONG_LONG: UNSIGNED_LONG_LONG, INT128: UNSIGNED_INT128}
UNSIGNED_BY_SIZE = {type.size: type for type in (UNSIGNED_CHAR, UNSIGNED_SHORT, UNSIGNED, UNSIGNED_LONG_LONG)}

_SPELLINGS: dict[Type, str] = {
    VOID: "void",
    BOOL: "_Bool",
    CHAR: "char",
    SIGNED_CHAR: "signed char",
    UNSIGNED_CHAR: "unsigned char",
    SHORT: "short, signed short, short int, signed short int",
    UNSIGNED_SHORT: "unsigned short, unsigned short int",
    INT: "int, signed, signed int",
    UNSIGNED: "unsigned, unsigned int",
    LONG: "long, signed long, long int, signed long int",
    UNSIGNED_LONG: "unsigned long, unsigned long int",
    LONG_LONG: "long long, signed long long, long long int, signed long long int",
    UNSIGNED_LONG_LONG: "unsigned long long, unsigned long long int",
    INT128: "__int128, signed __int128",
    UNSIGNED_INT128: "unsigned __int128",
    FLOAT: "float",
    DOUBLE: "double",
    LONG_DOUBLE: "long double",
}
# The keywords of a basic type, sorted.
BASIC_TYPES = {tuple(sorted(words.split())): type for type, row in _SPELLINGS.items() for words in row.split(",")}
PREDECLARED_TYPES = {"bool": BOOL, "_Float16": HALF, "__int128_t": INT128, "__uint128_t": UNSIGNED_INT128}

Arithmetic = Integer | Floating
Scalar = Integer | Floating | Pointer


def is_void(type: Type) -> bool:
    return type.plain is VOID


def innermost(type: Type) -> Type:
    """The element type of an array of any rank, or the type itself."""
    while isinstance(type, Array):
        type = type.element
    return type


def _holds_function(type: Type) -> bool:
    while isinstance(type, Pointer | Array):
        type = type.pointee if isinstance(type, Pointer) else type.element
    return isinstance(type, FunctionType)


def has_short_pointer(type: Type) -> bool:
    """Whether the type holds a pointer whose null is not zero bits."""
    part = innermost(type)
    return (isinstance(part, Pointer) and part.null != 0) or (isinstance(part, Record) and part.has_short_pointer)


def promoted(type: Type) -> Type:
    if isinstance(type, Integer):
        return INT if type.rank < INT.rank else type.underlying
    return type.plain


def common_type(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions."""
    low, high = promoted(left), promoted(right)
    assert isinstance(low, Arithmetic) and isinstance(high, Arithmetic)
    if low.rank > high.rank:
        low, high = high, low
    if isinstance(low, Integer) and isinstance(high, Integer) and not low.signed and low.bits == high.bits:
        return UNSIGNED_OF.get(high, high)
    return high


def compatible(left: Type, right: Type, qualifiers: bool = True) -> bool:
    """C17 6.2.7. Without `qualifiers`, the outermost ones may differ."""
    if left is right:
        return True
    if qualifiers and (left.const, left.volatile, left.space) != (right.const, right.volatile, right.space):
        return False
    if isinstance(left, Integer) and isinstance(right, Integer):
        return left.plain in (right.plain, right.underlying) or left.underlying is right.plain
    if isinstance(left, Pointer) and isinstance(right, Pointer):
        return compatible(left.pointee, right.pointee)
    if isinstance(left, Array) and isinstance(right, Array):
        same_length = left.length == right.length or None in (left.length, right.length)
        return same_length and compatible(left.element, right.element, qualifiers)
    if isinstance(left, FunctionType) and isinstance(right, FunctionType):
        pairs = [(left.result, right.result)]
        if left.parameters is not None and right.parameters is not None:
            if (len(left.parameters), left.variadic) != (len(right.parameters), right.variadic):
                return False
            pairs += zip(left.parameters, right.parameters, strict=True)
        return all(compatible(a, b, qualifiers=False) for a, b in pairs)
    return left.plain is right.plain


def describe(type: Type, inner: str = "", levels: int = 4) -> str:
    """The type as C spells it, around a declarator. Parameter lists deeper than `levels` are left out."""
    if isinstance(type, Array):
        return describe(type.element, f"{inner}[{'' if type.length is None else type.length}]", levels)
    if isinstance(type, FunctionType):
        parameters = [describe(part, "", levels - 1) for part in type.parameters or ()] if levels else ["..."]
        return describe(
            type.result, f"{inner}({', '.join(parameters + (['...'] if type.variadic else [])) or 'void'})", levels
        )
    space = f"__attribute__((address_space({type.space})))" if type.space else ""
    qualifiers = [
        "const" if type.const else "",
        "volatile" if type.volatile else "",
        "restrict" if type.restrict else "",
        space,
    ]
    if isinstance(type, Pointer):
        inner = "*" + " ".join(filter(None, [*qualifiers, inner]))
        return describe(type.pointee, f"({inner})" if isinstance(type.pointee, Array | FunctionType) else inner, levels)
    base = " ".join(filter(None, [*qualifiers, type.name]))
    return base + inner if inner[:1] in ("", "[") else f"{base} {inner}"


def unqualified(type: Type) -> Type:
    return Array(unqualified(type.element), type.length) if isinstance(type, Array) else type.plain
