"""Structs, unions and enums: their tags, and the System V layout that clang uses for AMDGPU."""

from typing import NamedTuple

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import folding, limits, tree, types
from wavecc.frontend.c.checker import declarations, declarators, expressions
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.parser import Node
from wavecc.frontend.c.types import Array, Field, Integer, Record, Type

_ENUM_TYPES = (types.UNSIGNED, types.INT, types.UNSIGNED_LONG, types.LONG)
_PACKED_ENUM_TYPES = (types.UNSIGNED_CHAR, types.SIGNED_CHAR, types.UNSIGNED_SHORT, types.SHORT, *_ENUM_TYPES)


class _Member(NamedTuple):
    name: str | None
    type: Type
    width: int | None
    packed: bool
    requested_align: int
    at: Location


def _find_tag(cx: Context, keyword: str, node: Node, innermost_only: bool) -> Type | None:
    for scope in [cx.scope] if innermost_only else reversed(cx.scopes):
        if node.name in scope.tags:
            found = scope.tags[node.name]
            if not found.name.startswith(keyword):
                raise CompileError(f"'{keyword} {node.name}' was declared as '{found}'", node.coord)
            return found
    return None


def record_type(cx: Context, node: Node, declares_tag: bool = False) -> Type:
    """`declares_tag` is for `struct tag;`, which hides a tag of an outer scope."""
    keyword = "union" if isinstance(node, c_ast.Union) else "struct"
    record = _find_tag(cx, keyword, node, innermost_only=declares_tag or node.decls is not None)
    if not isinstance(record, Record):
        record = Record(keyword, node.name)
        if node.name:
            cx.scope.tags[node.name] = record
    attributes = node.attributes or ()
    if node.decls is None:
        declarators.allow_only(attributes, (), f"a {keyword} without its members")
        return record
    declarators.allow_only(attributes, ("packed", "aligned"), f"a {keyword}")
    members = [member for item in node.decls if (member := _member(cx, item, "packed" in attributes))]
    if record.size != types.INCOMPLETE:
        raise CompileError(f"redefinition of '{record}'", node.coord)
    for member in members:
        is_flexible = isinstance(member.type, Array) and member is members[-1] and not record.is_union
        if not is_flexible:
            declarators.require_complete(member.type, f"member '{member.name}'", member.at)
    _lay_out(record, members, declarators.requested_alignment(cx, attributes))
    declarators.check_depth(record, node.coord)
    if record.size > limits.OBJECT_BYTES:
        raise CompileError(f"the {keyword} is larger than the limit of {limits.OBJECT_BYTES >> 30} GiB", node.coord)
    return record


def _member(cx: Context, node: Node, packed: bool) -> _Member | None:
    if isinstance(node, c_ast.StaticAssert):
        declarations.check_static_assert(cx, node)
    if not isinstance(node, c_ast.Decl):
        return None
    type, attributes = declarators.resolve(cx, node)
    at = node.coord or cx.at
    declarators.allow_only(attributes, ("packed", "aligned"), "a member")
    if type.space:
        raise CompileError("a member cannot have an address space", at)
    width = None
    if node.bitsize is not None:
        width = expressions.integer_constant(cx, node.bitsize, "a bit-field's width")
        if not isinstance(type, Integer):
            raise CompileError(f"a bit-field needs an integer type, not '{type}'", at)
        if not bool(node.name) <= width <= type.bits:
            raise CompileError(f"a bit-field of type '{type}' cannot be {width} bits wide", at)
    elif not node.name and not (isinstance(node.type, c_ast.Struct | c_ast.Union) and node.type.name is None):
        cx.warn("the declaration does not declare a member", at)
        return None
    requested = declarators.requested_alignment(cx, attributes, node.align)
    return _Member(node.name, type, width, packed or "packed" in attributes, requested, at)


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _lay_out(record: Record, members: list[_Member], requested_align: int) -> None:
    fields: list[Field] = []
    end = 0  # in bits
    record_align = max(1, requested_align)
    for member in members:
        type, width = member.type, member.width
        align = max(1 if member.packed else type.align, member.requested_align)
        start = 0 if record.is_union else end
        if width is None:
            start = _round_up(start, 8 * align)
        else:
            start = _round_up(start, 8 * member.requested_align or 1)
            straddles = not member.packed and start % (8 * type.align) + width > 8 * type.size
            if width == 0 or straddles:
                start = _round_up(start, 8 * type.align)
        end = max(end, start + (8 * max(type.size, 0) if width is None else width))
        if member.name or width is None:  # an unnamed bit-field is only padding
            record_align = max(record_align, align)
            _name_member(record, member, len(fields))
            fields.append(Field(member.name, type, start // 8, start % 8, width, align))
    record.complete(fields, _round_up(end, 8 * record_align) // 8, record_align)


def _name_member(record: Record, member: _Member, index: int) -> None:
    paths = {member.name: ()} if member.name else member.type.paths if isinstance(member.type, Record) else {}
    for name, path in paths.items():
        if name in record.paths:
            raise CompileError(f"duplicate member '{name}'", member.at)
        record.paths[name] = (index, *path)


def enum_type(cx: Context, node: Node) -> Type:
    attributes = node.attributes or ()
    declarators.allow_only(attributes, ("packed",) if node.values else (), "this enum")
    found = _find_tag(cx, "enum", node, innermost_only=node.values is not None)
    if node.values is None:
        if found is None:
            raise CompileError(f"'enum {node.name}' is used before its definition", node.coord)
        return found
    if found:
        raise CompileError(f"redefinition of '{found}'", node.coord)
    fixed = declarators.type_name(cx, node.underlying_type) if node.underlying_type else None
    if fixed is not None and not isinstance(fixed, Integer):
        raise CompileError(f"an enum's underlying type must be an integer type, not '{fixed}'", node.coord)
    constants = _enumerators(cx, node.values.enumerators, fixed)
    values = [int(constant.value) for constant in constants]
    choices = (fixed.underlying,) if fixed else _PACKED_ENUM_TYPES if "packed" in attributes else _ENUM_TYPES
    base = next((type for type in choices if type.smallest <= min(values) and max(values) <= type.largest), None)
    if base is None:
        raise CompileError(f"the enum's values do not fit '{choices[-1]}'", node.coord)
    enum = Integer(f"enum {node.name or '(unnamed)'}", base.size, base.signed, base.rank)
    enum.underlying, enum.enumerators = base, values
    all_fit_int = types.INT.smallest <= min(values) and max(values) <= types.INT.largest
    for constant in constants:
        constant.type = types.INT if all_fit_int and not fixed else enum
    if node.name:
        cx.scope.tags[node.name] = enum
    return enum


def _enumerators(cx: Context, nodes: list[Node], fixed: Integer | None) -> list[tree.Constant]:
    """The constants, with the types that they have until the closing brace (C23 6.7.3.3)."""
    constants: list[tree.Constant] = []
    value, type = -1, types.INT
    for node in nodes:
        if isinstance(node, c_ast.Enumerator):
            declarators.allow_only(node.attributes or (), (), "an enumerator")
            if node.value:
                given = folding.with_const_variables(expressions.rvalue(cx, node.value))
                if not (isinstance(given, tree.Constant) and isinstance(given.type, Integer)):
                    raise CompileError("an enumerator must be an integer constant expression", given.at)
                value = int(given.value)
                type = types.INT if types.INT.wrap(value) == value else given.type.underlying
            else:
                value += 1
                if value > type.largest:
                    type = types.LONG if type.signed and value <= types.LONG.largest else types.UNSIGNED_LONG
            constants.append(tree.Constant(fixed.underlying if fixed else type, node.coord, value))
            cx.declare(node.name, constants[-1], node.coord)
    return constants
