"""Parses an IR module from the form that LLVM prints, and prints it back."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from wavecc.backend.ir import model, types
from wavecc.backend.ir.reader import NAME, Reader
from wavecc.backend.ir.types import Type
from wavecc.common.diagnostics import CompileError, Location

_ATTRIBUTE = re.compile(r'"[^"]*"(?:="[^"]*")?|[^\s("]+(?:\([^)]*\))?')
_LABEL = re.compile(rf"({NAME}):")
_FUNCTION_NAME = re.compile(rf"@{NAME}(?=\()")
_PIECE = re.compile(r'"[^"]*"|[()]')
_ATTACHMENT = re.compile(r" !([\w.]+) (!\d+)")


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
        except (ValueError, LookupError, OverflowError, RecursionError) as error:
            location = Location(self._file, line) if self._file else None
            raise CompileError(f"cannot read the IR '{text.strip()[:100]}': {error}", location) from None

    def _reader(self, text: str) -> Reader:
        return Reader(text, self._named_type)

    def _named_type(self, name: str) -> Type:
        if name not in self._types:
            self._types[name] = self._reader(self._type_texts[name]).type()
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
        name, space, words = model.plain_name(reader.take()), 0, {""}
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
        self._module.variables[name] = model.Variable(name, type, space, "constant" in words, alignment, initializer)

    def _function(self, line: str, number: int, lines: Iterator[tuple[int, str]]) -> model.Function:
        head_end = _end_of_parameters(line)
        head, rest = line[:head_end], line[head_end:].removesuffix("{")
        reader = self._reader(head)
        words, result = reader.words(), reader.type()
        name = model.plain_name(reader.take())
        reader.expect("(")
        parameters: list[model.Parameter] = []
        while not reader.accept(")") and not reader.accept("..."):
            parameters.append(reader.parameter(len(parameters)))
            reader.accept(",")

        body = None
        if line.startswith("define"):
            body = []
            for _, body_line in lines:
                if body_line.strip() == "}":
                    break
                body.append(body_line)
        tail, attachments = _ATTRIBUTE.findall(_ATTACHMENT.sub("", rest)), dict(_ATTACHMENT.findall(rest))
        return model.Function(
            name, result, parameters, words[1:], head, tail, attachments, body, lambda f: self._blocks(f, number + 1)
        )

    def _blocks(self, function: model.Function, first_line: int) -> list[model.Block]:
        blocks: list[model.Block] = []
        lines = enumerate(function.body or [], first_line)
        for number, line in lines:
            line = line.strip()
            if label := _LABEL.match(line):
                blocks.append(model.Block("%" + label[1]))
            elif line and line[0] != ";":
                if not blocks:  # an unnamed entry block takes the number after the unnamed parameters
                    blocks.append(model.Block(f"%{sum(p.value.name[1:].isdecimal() for p in function.parameters)}"))
                parts = [line]
                while line.startswith("switch ") and not parts[-1].startswith("]"):
                    parts.append(next(lines, (0, "]"))[1].strip())
                with self._reading(number, line):
                    instruction = self._reader(" ".join(parts)).instruction()
                instruction.text = "\n    ".join(parts)
                blocks[-1].instructions.append(instruction)
        return blocks


def _end_of_parameters(line: str) -> int:
    depth = 0
    name = _FUNCTION_NAME.search(line)
    for piece in _PIECE.finditer(line, name.end() if name else len(line)):
        depth += {"(": 1, ")": -1}.get(piece[0], 0)
        if depth == 0:
            return piece.end()
    raise ValueError("expected a function's name and parameters")


def print_module(module: model.Module) -> str:
    lines = list(module.lines)
    for function in module.functions.values():
        attachments = (f"!{kind} {node}" for kind, node in function.attachments.items())
        head = " ".join([function.head, *function.tail, *attachments])
        lines += ["", head] if function.body is None else ["", head + " {", *_body(function, function.body), "}"]
    lines += (f"attributes {name} = {{ {' '.join(group)} }}" for name, group in module.attribute_groups.items())
    lines += (f"{name} = {text}" for name, text in module.metadata.items())
    return "\n".join(lines) + "\n"


def _body(function: model.Function, unparsed: list[str]) -> Iterator[str]:
    if "blocks" not in vars(function):
        yield from unparsed
        return
    for block in function.blocks:
        yield block.name[1:] + ":"
        yield from ("  " + instruction.text for instruction in block.instructions)


def print_value(value: model.Value) -> str:
    """A number or a variable of a number's type, with that type."""
    match value:
        case model.Local(type, name):
            return f"{type} {name}"
        case model.Constant(types.Float() as type, bits):
            return f"{type} bitcast (i{type.bits} {bits} to {type})"
        case model.Constant(type, bits):
            return f"{type} {bits}"
        case model.Expression(type, instruction):
            return f"{type} {instruction.text}"
    return f"{value.type} undef"
