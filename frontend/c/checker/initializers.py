"""Matches an initialiser to its type (C17 6.7.9): braces that may be left out, designators and strings."""

from typing import TypeAlias

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker import conversions, declarators, expressions
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.literals import parse_string
from wavecc.frontend.c.parser import Node, Range
from wavecc.frontend.c.tree import Constant, Entry, Expression
from wavecc.frontend.c.types import Array, Integer, Record, Type

# An object's value, or the values of some of its parts by element or field index.
Parts: TypeAlias = "dict[int, Initial]"
Initial: TypeAlias = "Expression | Parts"


def initialize(cx: Context, variable: tree.Variable, node: Node) -> list[Entry]:
    """The variable's entries. An array without a length gets it here, and a static variable keeps the entries."""
    type, at = variable.type, variable.at
    if not isinstance(type, Array):
        declarators.require_complete(type, f"variable '{variable.name}'", at)
    initial = _whole(cx, type, node)
    if isinstance(type, Array) and type.length is None and isinstance(initial, dict):
        variable.type = declarators.sized_array(type.element, max(initial, default=-1) + 1, at)
    entries: list[Entry] = []
    _flatten(cx, variable.type, initial, 0, entries)
    if variable.static:
        entries = variable.initial = [part for entry in entries for part in _constant_entries(entry)]
    return entries


def _whole(cx: Context, type: Type, node: Node) -> Initial:
    if isinstance(node, c_ast.InitList):
        return _braced(cx, type, node)
    if _is_string_for(type, node):
        return _string(type, node)
    value = node if isinstance(node, Expression) else expressions.rvalue(cx, node)
    if isinstance(type, Array):
        raise CompileError("an array's initialiser must stand in braces", value.at)
    return conversions.as_if_assigned(cx, value, type, "initialising '{to}' with '{of}'")


def _is_string_for(type: Type, node: Node) -> bool:
    is_string = isinstance(node, c_ast.Constant) and node.type == "string"
    return is_string and isinstance(type, Array) and isinstance(type.element, Integer)


def _string(type: Type, node: Node) -> Parts:
    assert isinstance(type, Array) and isinstance(type.element, Integer)
    units, unit_type = parse_string(node.value, node.coord)
    if type.element.bits != unit_type.bits:
        raise CompileError(f"a string of '{unit_type}' cannot initialise '{type}'", node.coord)
    if type.length is not None and len(units) - 1 > type.length:
        raise CompileError(f"the string is too long for '{type}'", node.coord)
    element = type.element
    return {i: Constant(element.plain, node.coord, element.wrap(unit)) for i, unit in enumerate(units[: type.length])}


class _Level:
    """The position within one array, struct or union."""

    def __init__(self, type: Array | Record, parts: Parts) -> None:
        self.type, self.parts, self.index = type, parts, 0

    @property
    def exhausted(self) -> bool:
        length = self.type.length if isinstance(self.type, Array) else len(self.type.fields)
        return length is not None and self.index >= length

    @property
    def part_type(self) -> Type:
        return self.type.element if isinstance(self.type, Array) else self.type.fields[self.index].type

    @property
    def _is_union(self) -> bool:
        return isinstance(self.type, Record) and self.type.is_union

    def set(self, initial: Initial) -> None:
        if self._is_union:
            self.parts.clear()
        self.parts[self.index] = initial

    def advance(self) -> None:
        self.index = len(self.type.fields) if isinstance(self.type, Record) and self._is_union else self.index + 1

    def descend(self, at: Location) -> "_Level":
        type, earlier = self.part_type, self.parts.get(self.index)
        if not isinstance(type, Array | Record):
            raise CompileError(f"a designator cannot select a part of '{type}'", at)
        _refuse_flexible(type, at)
        if isinstance(earlier, Expression):
            raise CompileError("this overrides a part of a member that an expression initialised", at)
        # A range gives one table of parts to many elements, so they must not see this change.
        parts = dict(earlier) if isinstance(earlier, _Shared) else earlier or {}
        self.set(parts)
        return _Level(type, parts)


class _Shared(dict[int, Initial]):
    """Parts that several elements hold."""


def _share(initial: Initial) -> Initial:
    return _Shared({i: _share(part) for i, part in initial.items()}) if isinstance(initial, dict) else initial


def _refuse_flexible(type: Type, at: Location) -> None:
    if type.size == types.INCOMPLETE:
        raise CompileError("initialising a flexible array member is not supported", at)


def _braced(cx: Context, type: Type, node: Node) -> Initial:
    items = node.exprs
    if len(items) == 1 and _is_string_for(type, items[0]) and isinstance(type, Array):
        return _string(type, items[0])
    if not isinstance(type, Array | Record):
        if len(items) > 1 or (items and isinstance(items[0], c_ast.NamedInitializer)):
            raise CompileError(f"the initialiser of '{type}' must be one value", _place_of(items[-1]) or cx.at)
        return _whole(cx, type, items[0]) if items else folding.zero(type, node.coord)
    top = _Level(type, {})
    levels = [top]
    for item in items:
        at, repeats = _place_of(item) or cx.at, 0
        if isinstance(item, c_ast.NamedInitializer):
            levels, repeats = _designate(cx, top, item.name)
            item = item.expr
        repeated = levels[-1]
        _place_item(cx, levels, item, at)
        if repeats:
            _repeat(cx, repeated, repeats, at)
        levels[-1].advance()
    return top.parts


def _place_of(item: Node) -> Location | None:
    if isinstance(item, c_ast.NamedInitializer):
        return item.name[0].coord
    return item.coord or (_place_of(item.exprs[0]) if isinstance(item, c_ast.InitList) else None)


def _place_item(cx: Context, levels: list[_Level], item: Node, at: Location) -> None:
    """Gives the item to the next part that can take it, entering aggregates whose braces are left out."""
    is_literal = isinstance(item, c_ast.InitList) or (isinstance(item, c_ast.Constant) and item.type == "string")
    value = item if is_literal else expressions.rvalue(cx, item)
    while True:
        while levels[-1].exhausted:
            if len(levels) == 1:
                raise CompileError(f"too many values in the initialiser of '{levels[0].type}'", at)
            levels.pop()
            levels[-1].advance()
        level = levels[-1]
        type = level.part_type
        _refuse_flexible(type, at)
        if (
            not isinstance(type, Array | Record)
            or isinstance(item, c_ast.InitList)
            or _is_string_for(type, item)
            or (isinstance(value, Expression) and value.type.plain is type.plain)
        ):
            level.set(_whole(cx, type, value))
            return
        if type.size == 0:
            raise CompileError(f"the initialiser of the empty '{type}' must stand in braces", at)
        levels.append(level.descend(at))


def _designate(cx: Context, top: _Level, designators: list[Node]) -> tuple[list[_Level], int]:
    """The levels down to the designated part, and how many more elements a range at the end names."""
    levels, repeats = [top], 0
    for position, designator in enumerate(designators):
        at = designator.coord
        if repeats:
            raise CompileError("a designator after a range is not supported", at)
        if position:
            levels.append(levels[-1].descend(at))
        level = levels[-1]
        if isinstance(designator, c_ast.ID):
            first, *rest = expressions.member_path(level.type, designator.name, at)
            level.index = first
            for index in rest:
                levels.append(levels[-1].descend(at))
                levels[-1].index = index
        elif isinstance(level.type, Array):
            indices = expressions.constant_range(cx, designator.expr, "an array designator")
            level.index = indices[-1]
            if indices[0] < 0 or level.exhausted:
                raise CompileError(f"the index is outside '{level.type}'", at)
            level.index, repeats = indices[0], len(indices) - 1 if isinstance(designator.expr, Range) else 0
        else:
            raise CompileError(f"an index cannot select a part of '{level.type}'", at)
    return levels, repeats


def _repeat(cx: Context, level: _Level, repeats: int, at: Location) -> None:
    initial = _share(level.parts[level.index])
    entries: list[Entry] = []
    _flatten(cx, level.part_type, initial, 0, entries)
    if not all(isinstance(folding.with_const_variables(entry.value), Constant) for entry in entries):
        raise CompileError("a range can be initialised only with constants", at)
    expressions.spend_on_range(cx, repeats * len(entries), at)
    for _ in range(repeats):
        level.index += 1
        level.set(initial)


def _flatten(cx: Context, type: Type, initial: Initial, offset: int, entries: list[Entry]) -> None:
    if isinstance(initial, dict) and types.has_short_pointer(type):
        initial = _with_null_pointers(cx, type, initial)
    if isinstance(initial, Expression):
        entries.append(Entry(offset, initial))
    elif isinstance(type, Array):
        for index in sorted(initial):
            _flatten(cx, type.element, initial[index], offset + index * type.element.size, entries)
    elif isinstance(type, Record):
        for index in sorted(initial):
            field, part = type.fields[index], initial[index]
            if field.width and isinstance(part, Expression):
                entries.append(Entry(offset + field.offset, part, field))
            else:
                _flatten(cx, field.type, part, offset + field.offset, entries)


def _with_null_pointers(cx: Context, type: Type, parts: Parts) -> Initial:
    """Spells out the omitted parts that hold a null pointer to LDS or the stack, which is not zero bits."""
    if isinstance(type, Array):
        expressions.spend_on_range(cx, type.length or 0, cx.at)
        return {index: parts.get(index, {}) for index in range(type.length or 0)}
    if not isinstance(type, Record):
        return folding.zero(type, cx.at)
    if type.is_union and parts:
        return parts
    fields = type.fields[:1] if type.is_union else type.fields
    expressions.spend_on_range(cx, len(fields), cx.at)
    return {index: parts.get(index, {}) for index in range(len(fields))}


def zero_entries(cx: Context, type: Type) -> list[Entry]:
    """The entries of a static variable that has no initialiser."""
    entries: list[Entry] = []
    _flatten(cx, type, {}, 0, entries)
    return entries


def _constant_entries(entry: Entry) -> list[Entry]:
    """The entry with a value that is known when the program is loaded."""
    value = folding.with_const_variables(entry.value)
    if isinstance(value, Constant) or folding.static_address(value):
        return [Entry(entry.offset, value, entry.field)]
    match value:
        case tree.Load(type=Record(), operand=tree.Name(variable=source)) if source.initial is not None and (
            source.type.const or source.name.startswith(".")
        ):
            return [Entry(entry.offset + part.offset, part.value, part.field) for part in source.initial]
    raise CompileError("the initialiser of a static variable must be a constant", value.at)
