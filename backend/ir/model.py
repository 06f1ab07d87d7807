"""The objects of an IR module. Their fields hold all that LLVM printed, so a pass changes only those."""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from wavecc.backend.ir import types
from wavecc.backend.ir.names import NAME, plain_name, symbol
from wavecc.backend.ir.types import Type
from wavecc.common import hidden_arguments
from wavecc.common.diagnostics import Location
from wavecc.common.signatures import METADATA_NAME, Signature, parse_signature
from wavecc.common.sources import is_library

CASTS = frozenset(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp "
    "ptrtoint ptrtoaddr inttoptr bitcast addrspacecast".split()
)
BINARY = frozenset("add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem".split())
CALLS = frozenset(("call", "invoke", "callbr"))
ORDERINGS = frozenset("unordered monotonic acquire release acq_rel seq_cst".split())
IN_MEMORY = ("byref", "byval", "sret")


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
    is_poison: bool = False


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
class Assembly:
    """Inline assembly, as a callee. Its strings are still escaped."""

    type: Type
    template: str
    constraints: str
    words: tuple[str, ...] = ()  # "sideeffect", ...


@dataclass(frozen=True, slots=True)
class Opaque:
    """Metadata."""

    type: Type
    text: str


Value: TypeAlias = Local | Global | Constant | Undefined | Aggregate | Expression | Assembly | Opaque


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    type: Type = types.VOID  # of the result
    # In the order written. A call's are its arguments; a switch's, the selector and then the cases.
    operands: list[Value] = field(default_factory=list)
    result: str = ""  # with its sigil
    labels: list[str] = field(default_factory=list)  # branch targets (a switch's default first), or a phi's sources
    # A predicate, a call's convention and result attributes,
    # an atomicrmw's operation, orderings, `volatile`, `nsw`, `inbounds`, ...
    words: tuple[str, ...] = ()
    callee: Value | None = None
    element: Type | None = None  # what an alloca allocates, or a getelementptr indexes
    indices: tuple[int, ...] = ()  # of extractvalue and insertvalue
    alignment: int = 0
    scope: str = ""  # of an atomic: `syncscope`
    debug: str = ""  # "!12"
    attachments: dict[str, str] = field(default_factory=dict)  # the other metadata: "tbaa" to "!5"
    # Of a call:
    tail: str = ""  # "tail", "musttail" or "notail"
    attributes: tuple[str, ...] = ()  # after the arguments: "#3", "nounwind"; or a landingpad's "cleanup"
    argument_attributes: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by position: "align 4", ...
    bundles: tuple[tuple[str, tuple[Value, ...]], ...] = ()  # each tag, in its quotes, with its operands
    fixed_parameters: tuple[Type, ...] | None = None  # of a variadic callee
    # A debug record has an opcode such as "#dbg_value". Its arguments are not uses, so they are not operands.
    described: tuple[Value, ...] = ()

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
    words: tuple[str, ...] = ()  # "inreg", "dereferenceable(16)", "byref", ...
    in_memory: Type | None = None  # the type of `byref`, `byval` or `sret`
    alignment: int = 0

    @property
    def attributes(self) -> tuple[str, ...]:
        """The words without their arguments."""
        return tuple(word.partition("(")[0] for word in self.words)


@dataclass(eq=False)
class Function:
    name: str
    result: Type
    parameters: list[Parameter]
    words: tuple[str, ...] = ()  # before the result type: linkage, calling convention, `signext`, ...
    tail: list[str] = field(default_factory=list)  # the words after the parameters
    attachments: dict[str, str] = field(default_factory=dict)  # "dbg" to "!4"
    is_variadic: bool = False
    body: list[str] | None = None  # the lines that it was read from, or None for a declaration
    parse_body: Callable[["Function"], list[Block]] = lambda _: []

    @cached_property
    def blocks(self) -> list[Block]:
        """Parsed on first use. From then on, the function prints from these."""
        return self.parse_body(self)

    @property
    def is_parsed(self) -> bool:
        return "blocks" in vars(self)

    def with_blocks(self, blocks: list[Block]) -> "Function":
        other = copy.copy(self)
        other.body, other.blocks = [], blocks
        return other

    def may_have(self, *texts: str) -> bool:
        """False if the body surely has none of these, which lets a pass leave it unparsed."""
        if self.body is None or self.is_parsed:
            return self.body is not None
        body = "\n".join(self.body)
        return any(text in body for text in texts)

    def globals_read(self) -> set[str]:
        """The functions and variables that the body named when it was read."""
        tokens = re.findall(rf'"[^"]*"|(@{NAME})', "\n".join(self.body or ()))
        return {plain_name(token) for token in tokens if token}

    def local_names(self) -> Iterator[str]:
        yield from (parameter.value.name for parameter in self.parameters)
        yield from (block.name for block in self.blocks)
        yield from (instruction.result for instruction in self.instructions())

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
    is_settable: bool = False  # by the host: the code takes nothing for granted about its initial value
    attachments: dict[str, str] = field(default_factory=dict)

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

    @property
    def code_object_version(self) -> int:
        flags = (
            self.metadata.get(node, "") for node in re.findall(r"!\d+", self.metadata.get("!llvm.module.flags", ""))
        )
        found = re.search(r'"amdhsa_code_object_version", i32 (\d)00', " ".join(flags))
        return int(found[1]) if found else hidden_arguments.DEFAULT_VERSION

    def declare(self, name: str, result: Type, parameters: Sequence[Type], attributes: Sequence[str] = ()) -> Global:
        if name not in self.functions:
            unnamed = [Parameter(Local(type, f"%{number}")) for number, type in enumerate(parameters)]
            self.functions[name] = Function(name, result, unnamed, tail=list(attributes))
        return Global(types.Pointer(), name)

    def global_names(self) -> Iterator[str]:
        yield from self.functions
        yield from (plain_name(found[0]) for line in self.lines if (found := re.match(f"@{NAME}", line)))

    def calls_to(self, name: str) -> list[Instruction]:
        callers = [function for function in self.functions.values() if function.may_have(symbol(name))]
        return [call for function in callers for call in function.instructions() if call.callee_name == name]

    def redirect_calls(self, old: str, new: str, attributes: Sequence[str]) -> None:
        """Replaces an intrinsic with a function of the same type, which this declares."""
        calls, intrinsic = self.calls_to(old), self.functions.pop(old)
        callee = self.declare(new, intrinsic.result, [p.value.type for p in intrinsic.parameters], attributes)
        for call in calls:
            call.callee = callee

    def attributes(self, function: Function) -> dict[str, str]:
        """The function's attributes by name, without quotes. One with no value has ""."""
        words = (word for entry in function.tail for word in self.attribute_groups.get(entry, [entry]))
        return {key.strip('"'): value.strip('"') for key, _, value in (word.partition("=") for word in words)}

    def strings(self, node: str) -> list[str]:
        """The strings in a metadata tuple."""
        return [plain_name(token) for token in re.findall(r'!"[^"]*"', self.metadata.get(node, ""))]

    def signature(self, owner: Function | Variable) -> Signature | None:
        """What the front end recorded. IR from elsewhere has none."""
        try:
            signature = parse_signature(self.strings(owner.attachments.get(METADATA_NAME, "")))
        except ValueError:
            return None
        return signature

    def required_block(self, function: Function) -> tuple[int, ...]:
        """The workgroup size of `!reqd_work_group_size`, or nothing."""
        node = self.metadata.get(function.attachments.get("reqd_work_group_size", ""), "")
        return tuple(int(size) for size in re.findall(r"i32 (\d{1,9})", node))

    def block_bounds(self, function: Function) -> tuple[int, int] | None:
        """The fewest and the most threads that a workgroup may have."""
        found = re.fullmatch(r"(\d{1,9}),(\d{1,9})", self.attributes(function).get("amdgpu-flat-work-group-size", ""))
        return (int(found[1]), int(found[2])) if found else None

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

    def own_location(self, debug: str) -> Location | None:
        """The innermost position in the user's own code, as a line of a library's header would not help."""
        places = [*filter(None, [self.location(debug)]), *self.callers(debug)]
        return min(places, key=lambda place: is_library(place.file), default=None)

    def _fields(self, node: str) -> dict[str, str]:
        return dict(re.findall(r'(\w+): ("[^"]*"|[^,)]+)', self.metadata.get(node, node)))
