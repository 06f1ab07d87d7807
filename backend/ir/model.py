"""The objects of an IR module. Each keeps the text that it came from, and prints as that until it is replaced."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from wavecc.backend.ir import types
from wavecc.backend.ir.types import Type
from wavecc.common.diagnostics import Location
from wavecc.common.signatures import METADATA_NAME, Signature, parse_signature


def unescape(text: str) -> bytes:
    """The bytes of an IR string, given without its quotes."""
    return re.sub(rb"\\([0-9A-Fa-f]{2})|\\(\\)", lambda m: m[2] or bytes([int(m[1], 16)]), text.encode())


def plain_name(token: str) -> str:
    """A name without its sigil and quotes."""
    return unescape(token[2:-1]).decode(errors="replace") if token[1:2] == '"' else token[1:]


@dataclass(frozen=True, slots=True)
class Local:
    """A parameter or an instruction's result."""

    type: Type
    name: str  # with its sigil


@dataclass(frozen=True, slots=True)
class Global:
    type: Type
    name: str  # a key of Module.variables or Module.functions


@dataclass(frozen=True, slots=True)
class Constant:
    """A number's bits, unsigned. `null` and `zeroinitializer`, of any type, are 0."""

    type: Type
    bits: int


@dataclass(frozen=True, slots=True)
class Undefined:
    """`undef` or `poison`."""

    type: Type


@dataclass(frozen=True, slots=True)
class Aggregate:
    type: Type
    elements: "tuple[Value, ...] | bytes"


@dataclass(frozen=True, slots=True)
class Expression:
    """A constant expression, such as a `getelementptr` into a global."""

    type: Type
    instruction: "Instruction"


@dataclass(frozen=True, slots=True)
class Opaque:
    """Metadata, or inline assembly."""

    type: Type
    text: str


Value: TypeAlias = Local | Global | Constant | Undefined | Aggregate | Expression | Opaque


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    type: Type = types.VOID  # of the result
    # In the order written. A call's are its arguments; a switch's, the selector and then the cases.
    operands: list[Value] = field(default_factory=list)
    result: str = ""  # with its sigil
    labels: list[str] = field(default_factory=list)  # branch targets (a switch's default first), or a phi's sources
    # Bare words: a predicate, an atomicrmw's operation, orderings, `volatile`, `nsw`, `inbounds`, ...
    words: tuple[str, ...] = ()
    callee: Value | None = None
    element: Type | None = None  # what an alloca allocates, or a getelementptr indexes
    indices: tuple[int, ...] = ()  # of extractvalue and insertvalue
    alignment: int = 0
    scope: str = ""  # of an atomic: `syncscope`
    debug: str = ""  # "!12"
    text: str = ""

    @property
    def callee_name(self) -> str:
        return self.callee.name if isinstance(self.callee, Global) else ""


@dataclass(eq=False, slots=True)
class Block:
    name: str  # with a `%`, as labels have it
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> list[str]:
        return self.instructions[-1].labels


@dataclass(frozen=True, slots=True)
class Parameter:
    value: Local
    attributes: tuple[str, ...] = ()  # the words alone: "inreg", "signext", "readonly", ...
    in_memory: Type | None = None  # the type of `byref`, `byval` or `sret`
    alignment: int = 0


@dataclass(eq=False)
class Function:
    name: str
    result: Type
    parameters: list[Parameter]
    words: tuple[str, ...]  # before the result type: linkage, calling convention, `signext`, ...
    head: str  # the text up to and with the parameters
    tail: list[str]  # the words after them, up to the attachments
    attachments: dict[str, str]  # "dbg" to "!4"
    body: list[str] | None  # its lines, or None for a declaration
    parse_body: Callable[["Function"], list[Block]]

    @cached_property
    def blocks(self) -> list[Block]:
        """Parsed on first use. From then on, the function prints from these."""
        return self.parse_body(self)

    @property
    def is_kernel(self) -> bool:
        return "amdgpu_kernel" in self.words

    @property
    def is_exported(self) -> bool:
        return self.body is not None and not {"internal", "private", "available_externally"} & set(self.words)

    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks for instruction in block.instructions)


@dataclass(eq=False)
class Variable:
    name: str
    type: Type
    space: int
    is_constant: bool
    alignment: int
    parse_initializer: Callable[[], Value | None]

    @cached_property
    def initializer(self) -> Value | None:
        """None for an external variable."""
        return self.parse_initializer()


@dataclass(eq=False)
class Module:
    lines: list[str] = field(default_factory=list)  # all that is not a function, an attribute group or metadata
    variables: dict[str, Variable] = field(default_factory=dict)  # read from `lines`
    functions: dict[str, Function] = field(default_factory=dict)
    attribute_groups: dict[str, list[str]] = field(default_factory=dict)  # "#0" to its attributes
    metadata: dict[str, str] = field(default_factory=dict)  # "!4" or "!llvm.ident" to its text

    def declare(self, name: str, result: str, parameters: str) -> None:
        line = f"declare {result} @{name}({parameters})"
        if name not in self.functions and line not in self.lines:
            self.lines.append(line)

    def attributes(self, function: Function) -> dict[str, str]:
        """The function's attributes by name, without quotes. One with no value has ""."""
        words = (word for entry in function.tail for word in self.attribute_groups.get(entry, [entry]))
        return {key.strip('"'): value.strip('"') for key, _, value in (word.partition("=") for word in words)}

    def strings(self, node: str) -> list[str]:
        """The strings in a metadata tuple."""
        return [plain_name(token) for token in re.findall(r'!"[^"]*"', self.metadata.get(node, ""))]

    def signature(self, function: Function) -> Signature | None:
        """What the front end recorded. IR from elsewhere has none."""
        try:
            signature = parse_signature(self.strings(function.attachments.get(METADATA_NAME, "")))
        except ValueError:
            return None
        return signature

    def required_block(self, function: Function) -> tuple[int, ...]:
        """The workgroup size of `!reqd_work_group_size`, or nothing."""
        node = self.metadata.get(function.attachments.get("reqd_work_group_size", ""), "")
        return tuple(int(size) for size in re.findall(r"i32 (\d{1,9})", node))

    def location(self, debug: str) -> Location | None:
        """The source position of a DILocation or DISubprogram, given by number or spelled out."""
        fields = self._fields(debug)
        line, column = (int(text) if (text := fields.get(key, "")).isdecimal() else 0 for key in ("line", "column"))
        scope = fields if "file" in fields else self._fields(fields.get("scope", ""))
        file = self._fields(scope.get("file", "")).get("filename")
        return Location(plain_name("!" + file), line, column) if file and line else None

    def callers(self, debug: str) -> list[Location]:
        """Where the calls stood that this position was inlined through, the innermost first."""
        seen: dict[str, Location | None] = {}
        while (debug := self._fields(debug).get("inlinedAt", "")) and debug not in seen:
            seen[debug] = self.location(debug)
        return [location for location in seen.values() if location]

    def _fields(self, node: str) -> dict[str, str]:
        return dict(re.findall(r'(\w+): ("[^"]*"|[^,)]+)', self.metadata.get(node, node)))
