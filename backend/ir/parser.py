"""Parses an IR module from the form that LLVM prints. A function's body waits until it is needed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from wavecc.backend.ir import model, types
from wavecc.backend.ir.names import NAME, plain_name
from wavecc.backend.ir.reader import Reader
from wavecc.backend.ir.types import Type
from wavecc.common.diagnostics import CompileError, Location

_ATTRIBUTE = re.compile(r'"[^"]*"(?:="[^"]*")?|[^\s("]+(?:\([^)]*\))?')
_LABEL = re.compile(rf"({NAME}):")
_MALFORMED = (ValueError, LookupError, OverflowError, RecursionError)
_CONTINUATIONS = ("to label ", "cleanup", "catch ", "filter ")  # of an invoke, a callbr or a landingpad


def parse_module(text: str, file: str | None = None, first_line: int = 1) -> model.Module:
    """`file` and `first_line` say where the text stands, if it is a user's."""
    return _ModuleParser(file).parse(text, first_line)


class _ModuleParser:
    def __init__(self, file: str | None) -> None:
        self._file = file
        self._module = model.Module()
        self._type_texts: dict[str, str] = {}
        self._types: dict[str, Type] = {}

    @contextmanager
    def _reading(self, line: int, text: str) -> Iterator[None]:
        try:
            yield
        except _MALFORMED as error:
            raise self._error(line, text, error) from None

    def _error(self, line: int, text: str, error: Exception) -> CompileError:
        location = Location(self._file, line) if self._file else None
        return CompileError(f"cannot read the IR '{text.strip()[:100]}': {error}", location)

    def _reader(self, text: str) -> Reader:
        return Reader(text, self._named_type)

    def _named_type(self, name: str) -> Type:
        if name not in self._types:
            type = self._reader(self._type_texts[name]).type()
            self._types[name] = replace(type, name=name) if isinstance(type, types.Struct) else types.Unsized(name)
        return self._types[name]

    def parse(self, text: str, first_line: int) -> model.Module:
        module = self._module
        lines = enumerate(text.split("\n"), first_line)
        for number, line in lines:
            line = line.strip()
            with self._reading(number, line):
                if line.startswith(("define ", "declare ")):
                    function = self._function(line, number, lines)
                    module.functions[function.name] = function
                elif line.startswith("attributes #"):
                    name, _, body = line.removeprefix("attributes ").partition(" = {")
                    module.attribute_groups[name] = _ATTRIBUTE.findall(body.removesuffix("}"))
                elif line.startswith("!"):
                    name, _, module.metadata[name] = line.partition(" = ")
                elif line and line[0] != ";":
                    module.lines.append(line)
                    if found := re.match(rf"(%{NAME}) = type (.*)", line):
                        self._type_texts[found[1]] = found[2]
                    elif line[0] == "@":
                        self._variable(line, number)
        return module

    def _variable(self, line: str, number: int) -> None:
        reader = self._reader(line)
        name, space, words = plain_name(reader.take()), 0, {""}
        while not words & {"global", "constant", "alias", "ifunc"}:
            space = reader.address_space() or space
            words.add(reader.take())
        if words & {"alias", "ifunc"}:
            return
        type = reader.type()

        def initializer() -> model.Value | None:
            with self._reading(number, line):
                return None if words & {"external", "extern_weak"} else reader.value(type)

        alignment = int(([0, *re.findall(r", align (\d+)", line)])[-1])
        variable = model.Variable(name, type, space, "constant" in words, alignment, initializer)
        is_own = not words & {"internal", "private", "external", "extern_weak", "appending"} and space != types.LDS
        variable.is_settable = is_own and ("global" in words or "externally_initialized" in words)
        variable.attachments = dict(re.findall(r", !([\w.]+) (!\d+)", line.rpartition('"')[2]))
        self._module.variables[name] = variable

    def _function(self, line: str, number: int, lines: Iterator[tuple[int, str]]) -> model.Function:
        reader = self._reader(line.removesuffix("{"))
        reader.take()
        attachments, words, result = reader.attachments(), reader.words(), reader.type()
        name = plain_name(reader.take())
        reader.expect("(")
        parameters: list[model.Parameter] = []
        while reader.peek() not in (")", "..."):
            parameters.append(reader.parameter(len(parameters)))
            reader.accept(",")
        is_variadic = reader.accept("...")
        reader.expect(")")
        tail = []
        while reader.peek()[:1] not in ("", "!"):
            tail.append(reader.word())
        attachments |= reader.attachments()

        body = None
        if line.startswith("define"):
            body = []
            for _, body_line in lines:
                if body_line.strip() == "}":
                    break
                body.append(body_line)
        return model.Function(
            name, result, parameters, words, tail, attachments, is_variadic, body, lambda f: self._blocks(f, number + 1)
        )

    def _blocks(self, function: model.Function, first_line: int) -> list[model.Block]:
        blocks: list[model.Block] = []
        for number, statement in _statements(function.body or [], first_line):
            if label := _LABEL.match(statement):
                blocks.append(model.Block("%" + label[1]))
                continue
            if not blocks:  # an unnamed entry block takes the number after the unnamed parameters
                blocks.append(model.Block(f"%{sum(p.value.name[1:].isdecimal() for p in function.parameters)}"))
            try:
                blocks[-1].instructions.append(self._reader(statement).instruction())
            except _MALFORMED as error:
                raise self._error(number, statement, error) from None
        return blocks


def _statements(body: list[str], first_line: int) -> list[tuple[int, str]]:
    """Each label and instruction on one line, with the number of its first."""
    statements: list[tuple[int, str]] = []
    lines = enumerate(map(str.strip, body), first_line)
    for number, line in lines:
        if line.startswith("switch "):
            parts = [line]
            while not parts[-1].startswith("]"):
                parts.append(next(lines, (0, "]"))[1])
            statements.append((number, " ".join(parts)))
        elif line.startswith(_CONTINUATIONS) and statements and not _LABEL.match(line):
            statements[-1] = statements[-1][0], f"{statements[-1][1]} {line}"
        elif line and line[0] != ";":
            statements.append((number, line))
    return statements
