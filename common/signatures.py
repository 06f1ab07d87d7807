"""What a caller must know of a function, and LLVM's types do not say: signedness, pointees and struct layouts.

A front end attaches a signature to each function that users can call, so that it travels through `.ll` and `.mir`:

    define amdgpu_kernel void @k(...) !wavecc.signature !7
    !7 = !{!"void", !"out: *f32", !"rows: *const {x@0: s32, y@4: [3]f32; 16}", !"n: u32"}

The first string is the result. A number's letter is `s` signed, `u` unsigned, `i` signless, `f` float or `b` boolean.
`bf16` is the other float of that width. `x` is for bits of an unknown type, of which a code object gives only the
number.

A variable that a run can set has a signature too, with itself as the one parameter.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

METADATA_NAME = "wavecc.signature"


class Number(NamedTuple):
    kind: str  # one of "suifbx", or "bf"
    bits: int

    def __str__(self) -> str:
        return f"{self.kind}{self.bits}"

    @staticmethod
    def named(name: str) -> "Number":
        kind = name.rstrip("0123456789")
        return Number(kind, int(name.removeprefix(kind)))


class Pointer(NamedTuple):
    pointee: "Type | None"  # None where it is unknown, as for `void *`
    const: bool = False

    def __str__(self) -> str:
        return f"*{'const ' if self.const else ''}{self.pointee or 'void'}"


class Array(NamedTuple):
    element: "Type"
    length: int

    def __str__(self) -> str:
        return f"[{self.length}]{self.element}"


class Field(NamedTuple):
    name: str
    offset: int
    type: "Type"


class Record(NamedTuple):
    """A struct or union. Bit-fields are left out."""

    fields: tuple[Field, ...]
    size: int

    def __str__(self) -> str:
        return "{" + ", ".join(f"{f.name}@{f.offset}: {f.type}" for f in self.fields) + f"; {self.size}}}"


Type: TypeAlias = Number | Pointer | Array | Record


def size_of(type: Type) -> int:
    match type:
        case Number(_, bits):
            return bits // 8
        case Array(element, length):
            return length * size_of(element)
        case Record(_, size):
            return size
    return 8


class Parameter(NamedTuple):
    name: str
    type: Type


class Signature(NamedTuple):
    result: Type | None
    parameters: tuple[Parameter, ...]

    def to_strings(self) -> list[str]:
        return [str(self.result or "void"), *(f"{p.name}: {p.type}" for p in self.parameters)]


def parse_signature(strings: Sequence[str]) -> Signature:
    """The inverse of `Signature.to_strings`. Raises ValueError on anything else."""
    try:
        named = (text.split(": ", 1) for text in strings[1:])
        parameters = tuple(Parameter(name, _required(_parse_type(_words(text)))) for name, text in named)
        return Signature(_parse_type(_words(strings[0])), parameters)
    except (IndexError, RecursionError) as error:
        raise ValueError("malformed signature") from error


def _words(text: str) -> list[str]:
    """The words that matter, last first. Their order alone tells their roles."""
    return re.findall(r"[\w$]+|[*\[{;]", text)[::-1]


def _required(type: Type | None) -> Type:
    if type is None:
        raise ValueError("malformed signature")
    return type


def _parse_type(words: list[str]) -> Type | None:
    word = words.pop()
    if word == "*":
        const = words[-1] == "const" and bool(words.pop())
        return Pointer(_parse_type(words), const)
    if word == "[":
        length = int(words.pop())
        return Array(_required(_parse_type(words)), length)
    if word == "{":
        fields = []
        while (name := words.pop()) != ";":
            fields.append(Field(name, int(words.pop()), _required(_parse_type(words))))
        return Record(tuple(fields), int(words.pop()))
    if re.fullmatch(r"[sui](8|16|32|64)|f(16|32|64)|bf16|b8|x\d{1,8}", word):
        return Number.named(word)
    if word != "void":
        raise ValueError("malformed signature")
    return None
