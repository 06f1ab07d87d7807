"""Parsed and verified MLIR, as plain objects."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.mlir.parts import Part
from wavecc.frontend.mlir.spellings import REMOVED_OPERATION

_NAME = re.compile(r"%([A-Za-z_][\w$.-]*)")


class Type(NamedTuple):
    """A negative size, stride or offset is dynamic. Any type that is neither vector nor memref counts as a scalar."""

    text: str
    kind: str  # "scalar", "vector" or "memref"
    element: "Type | None" = None
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()  # none for the default layout, in which rows follow each other
    offset: int = 0
    space: str = ""

    @property
    def scalar(self) -> str:
        return self.element.scalar if self.element else self.text

    @property
    def is_integer(self) -> bool:
        return bool(re.fullmatch(r"index|i(1|8|16|32|64)", self.text))

    @property
    def passed_sizes(self) -> list[int]:
        """The axes of a memref whose dynamic sizes an address depends on."""
        return [axis for axis, size in enumerate(self.shape) if axis and size < 0]

    @property
    def pieces(self) -> int:
        """The LLVM values that hold one of this type: a vector's elements, or a memref's pointer and passed sizes."""
        return math.prod(self.shape) if self.kind == "vector" else 1 + len(self.passed_sizes)


class Value(NamedTuple):
    number: int
    type: Type
    name: str = ""  # of a block's argument, where the file gives one


class Block(NamedTuple):
    arguments: list[Value]
    operations: list["Op"]


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    at: Location
    operands: list[Value]
    results: list[Value]
    attributes: dict[str, Any]  # a list for an array, the content of a string or a symbol, and else MLIR's text
    regions: list[list[Block]]

    def error(self, message: str) -> CompileError:
        return CompileError(f"'{self.name}' {message}", self.at)

    def integer(self, name: str, default: int = 0) -> int:
        text = str(self.attributes.get(name, default))
        found = re.match(r"(-?\d{1,20})( : \w+)?$", {"false": "0", "true": "1"}.get(text, text))
        if not found:
            raise self.error(f"needs an integer for '{name}'")
        return int(found[1])

    def integers(self, name: str) -> list[int]:
        return [int(str(item).split()[0]) for item in self.attributes[name]]

    def words(self, name: str) -> list[str]:
        """What stands in the brackets of an attribute such as `#gpu.dim<x>` or `#arith.overflow<nsw, nuw>`."""
        return [
            word for word in re.findall(r"\w+", str(self.attributes.get(name, "")).partition("<")[2]) if word != "none"
        ]

    def axis(self, known: int | None) -> int:
        """Of a `memref.dim`, given its index if that is a constant."""
        if known is None or not 0 <= known < len(self.operands[0].type.shape):
            raise self.error("needs a ranked memref, and a constant index below its rank")
        return known

    def integer_constants(self) -> dict[int, int]:
        """The constants that stand inside this operation, by their values' numbers."""
        found = (op for op in self.walk() if op.name == "arith.constant" and op.results[0].type.is_integer)
        return {op.results[0].number: op.integer("value") for op in found}

    def children(self) -> Iterator["Op"]:
        return (op for region in self.regions for block in region for op in block.operations)

    def walk(self) -> Iterator["Op"]:
        pending = [self]
        while pending:
            yield (op := pending.pop())
            pending += reversed(list(op.children()))


class Reader:
    """Turns the worker's tuples into these objects."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._types: dict[str, Type] = {}

    def operation(self, raw: tuple[Any, ...]) -> Op:
        name, place, operands, results, attributes, regions = raw
        offset, removed = self._part.offset(*place), attributes.get(REMOVED_OPERATION)
        if (
            name == "builtin.unrealized_conversion_cast"
            and removed
            and self._part.code.startswith(str(removed), offset)
        ):
            name = str(removed)
        if isinstance(attributes.get("function_type"), tuple):
            inputs, outputs = attributes["function_type"]
            attributes["function_type"] = inputs, list(map(self._type, outputs))
        return Op(
            name,
            self._part.place(offset),
            [Value(number, self._type(type)) for number, type in operands],
            [Value(number, self._type(type)) for number, type in results],
            attributes,
            [list(map(self._block, region)) for region in regions],
        )

    def _block(self, raw: tuple[Any, ...]) -> Block:
        arguments, operations = raw
        values = [Value(number, self._type(type), self._name(place)) for number, type, place in arguments]
        return Block(values, list(map(self.operation, operations)))

    def _name(self, place: tuple[int, int]) -> str:
        """MLIR forgets the names of values, but not where they stood."""
        found = _NAME.match(self._part.code, self._part.offset(*place))
        return found[1] if found else ""

    def _type(self, raw: tuple[Any, ...]) -> Type:
        text, kind, *rest = raw
        if text not in self._types:
            self._types[text] = Type(text, kind, self._type(rest[0]), *rest[1:]) if rest else Type(text, kind)
        return self._types[text]
