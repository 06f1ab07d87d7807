"""Checks each kind of expression that the parser produces."""

from collections.abc import Callable

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError, Location, did_you_mean
from wavecc.frontend.builtins import builtin_table
from wavecc.frontend.c import folding, limits, tree, types
from wavecc.frontend.c.checker import calls, conversions, declarators, initializers, operators, slips, statements
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.hints import hint_for_unknown_name
from wavecc.frontend.c.literals import parse_character, parse_number, parse_string
from wavecc.frontend.c.parser import Node, Range, StatementExpression
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import Array, Integer, Pointer, Record, Type

_FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


def check(cx: Context, node: Node) -> Expression:
    """The expression as it stands, which may be an lvalue."""
    checker = _CHECKERS.get(type(node))
    if checker is None:
        raise CompileError("expected an expression", node.coord or cx.at)
    return checker(cx, node)


def rvalue(cx: Context, node: Node, runs: bool = True) -> Expression:
    cx.unevaluated += not runs
    value = conversions.value_of(check(cx, node))
    cx.unevaluated -= not runs
    return value


def condition(cx: Context, node: Node, runs: bool = True) -> Expression:
    return conversions.require_scalar(rvalue(cx, node, runs), "a condition")


def discarded(cx: Context, node: Node) -> Expression:
    """An expression that is evaluated only for its effects."""
    expression = check(cx, node)
    if isinstance(expression, tree.Dereference) and types.is_void(expression.type):
        return expression.operand
    return conversions.value_of(expression)


def operand_type(cx: Context, node: Node) -> Type:
    """The type of what sizeof or typeof holds, be it a type or an expression."""
    if isinstance(node, c_ast.Typename):
        return declarators.type_name(cx, node)
    return _unevaluated(cx, node).type


def _unevaluated(cx: Context, node: Node) -> Expression:
    cx.unevaluated += 1
    operand = check(cx, node)
    cx.unevaluated -= 1
    if tree.bit_field(operand):
        raise CompileError("a bit-field has no size, alignment or type of its own", operand.at)
    return operand


def folded_integer(cx: Context, node: Node) -> int | None:
    value = folding.with_const_variables(rvalue(cx, node))
    if not isinstance(value.type, Integer):
        raise CompileError(f"expected an integer, not '{value.type}'", value.at)
    return int(value.value) if isinstance(value, Constant) else None


def integer_constant(cx: Context, node: Node, what: str) -> int:
    value = folded_integer(cx, node)
    if value is None:
        raise CompileError(f"{what} must be an integer constant expression", node.coord or cx.at)
    return value


def constant_range(cx: Context, node: Node, what: str) -> range:
    """The values of a constant, or of GNU's `first ... last`."""
    if not isinstance(node, Range):
        value = integer_constant(cx, node, what)
        return range(value, value + 1)
    first, last = integer_constant(cx, node.first, what), integer_constant(cx, node.last, what)
    if not 0 <= last - first < limits.RANGE_LENGTH:
        raise CompileError(f"a range must hold from 1 to {limits.RANGE_LENGTH:,} values", node.coord)
    spend_on_range(cx, last - first, node.coord)
    return range(first, last + 1)


def spend_on_range(cx: Context, values: int, at: Location) -> None:
    cx.range_budget -= values
    if cx.range_budget < 0:
        raise CompileError(f"the file's ranges pass the limit of {limits.EXPANSION_TOKENS:,} values", at)


def member_path(type: Type, name: str, at: Location) -> tuple[int, ...]:
    if not isinstance(type, Record) or type.size == types.INCOMPLETE:
        problem = "is incomplete" if isinstance(type, Record) else "is not a struct or union"
        hint = "; did you mean '->'?" if isinstance(type, Pointer) and isinstance(type.pointee, Record) else ""
        raise CompileError(f"cannot select member '{name}': '{type}' {problem}{hint}", at)
    if name not in type.paths:
        raise CompileError(f"no member named '{name}' in '{type.plain}'{did_you_mean(name, type.paths)}", at)
    return type.paths[name]


def member(record: Expression, name: str, at: Location) -> Expression:
    for index in member_path(record.type, name, at):
        assert isinstance(record.type, Record)
        record = tree.Member(record, record.type.fields[index], at)
    return record


def _identifier(cx: Context, node: Node) -> Expression:
    name, at = node.name, node.coord
    symbol = cx.find(name)
    if isinstance(symbol, tree.Variable):
        return tree.Name(symbol, at)
    if isinstance(symbol, Constant):
        return Constant(symbol.type, at, symbol.value)
    if isinstance(symbol, tree.FunctionDefinition):
        raise CompileError(f"function pointers are not supported: '{name}' can only be called", at)
    if name in _FUNCTION_NAMES and cx.body:
        return _string([f'"{cx.body.function.name}"'], at)
    if name in builtin_table():
        raise CompileError(f"the builtin '{name}' can only be called", at)
    known = [known for scope in cx.scopes for known in scope.names if known != name]
    raise CompileError(f"use of undeclared identifier '{name}'{hint_for_unknown_name(name, known)}", at)


def _literal(cx: Context, node: Node) -> Expression:
    if node.type == "string":
        return _string(node.value, node.coord)
    value, type = (parse_number if node.type == "number" else parse_character)(node.value, node.coord)
    return Constant(type, node.coord, value)


def _string(spellings: list[str], at: Location) -> Expression:
    units, type = parse_string(spellings, at)
    variable = tree.Variable(".string", Array(type, len(units)), at, static=True)
    variable.read_only = True
    variable.initial = [tree.Entry(i * type.size, Constant(type, at, unit)) for i, unit in enumerate(units)]
    return tree.Name(variable, at)


def _binary(cx: Context, node: Node) -> Expression:
    if node.op in ("&&", "||"):
        left = condition(cx, node.left)
        right = condition(cx, node.right, runs=folding.truth(left) != (node.op == "||"))
        return folding.logical(node.op, left, right, node.coord)
    return operators.binary(cx, node.op, rvalue(cx, node.left), rvalue(cx, node.right), node.coord)


def _unary(cx: Context, node: Node) -> Expression:
    symbol, at = node.op, node.coord
    if symbol in ("sizeof", "_Alignof"):
        return _size(cx, node)
    if symbol == "&":
        is_element = isinstance(node.expr, c_ast.ArrayRef)
        return operators.address(_subscript(cx, node.expr, True) if is_element else check(cx, node.expr), at)
    if symbol == "*":
        return operators.dereference(rvalue(cx, node.expr), at)
    if symbol[-2:] in ("++", "--"):
        return operators.update(cx, symbol[-1], check(cx, node.expr), Constant(types.INT, at, 1), at, symbol[0] == "p")
    return operators.unary(symbol, rvalue(cx, node.expr), at)


def _size(cx: Context, node: Node) -> Expression:
    operand = None if isinstance(node.expr, c_ast.Typename) else _unevaluated(cx, node.expr)
    type = operand.type if operand else declarators.type_name(cx, node.expr)
    type = types.UNSIGNED_CHAR if types.is_void(type) else type  # as in GNU C
    declarators.require_complete(type, f"the operand of {node.op}", node.coord)
    align = max(type.align, operand.variable.align) if isinstance(operand, tree.Name) else type.align
    if isinstance(operand, tree.Member):
        align = operand.field.align
    return Constant(types.UNSIGNED_LONG, node.coord, type.size if node.op == "sizeof" else align)


def _assignment(cx: Context, node: Node) -> Expression:
    target, value = check(cx, node.lvalue), rvalue(cx, node.rvalue)
    if node.op == "=":
        return operators.assign(cx, target, value, node.coord)
    return operators.update(cx, node.op[:-1], target, value, node.coord)


def _conditional(cx: Context, node: Node) -> Expression:
    tested = condition(cx, node.cond)
    known = folding.truth(tested)
    if node.iftrue is not None:
        chosen = rvalue(cx, node.iftrue, runs=known is not False)
        return operators.conditional(tested, chosen, rvalue(cx, node.iffalse, runs=not known), node.coord)
    held = Expression(tested.type, tested.at) if known is None else tested  # GNU's `a ?: b`
    result = operators.conditional(held, held, rvalue(cx, node.iffalse, runs=not known), node.coord)
    return result if held is tested else tree.Let(held, tested, result)


def _cast(cx: Context, node: Node) -> Expression:
    type = declarators.type_name(cx, node.to_type)
    if (
        types.is_void(type)
        and isinstance(node.expr, c_ast.ID)
        and isinstance(cx.find(node.expr.name), tree.FunctionDefinition)
    ):
        return folding.convert(Constant(types.INT, node.coord, 0), type)  # the idiom that marks a function as used
    return conversions.cast((discarded if types.is_void(type) else rvalue)(cx, node.expr), type, node.coord)


def _subscript(cx: Context, node: Node, only_address: bool = False) -> Expression:
    base, index = rvalue(cx, node.name), rvalue(cx, node.subscript)
    if isinstance(index.type, Pointer):
        base, index = index, base
    if not isinstance(base.type, Pointer):
        raise CompileError(f"a value of type '{base.type}' is not an array or a pointer", node.coord)
    if not isinstance(index.type, Integer):
        raise CompileError(f"an array's index must be an integer, not '{index.type}'", index.at)
    slips.check_index(cx, base, index, only_address)
    return operators.dereference(operators.binary(cx, "+", base, index, node.coord), node.coord)


def _member(cx: Context, node: Node) -> Expression:
    name, at = node.field.name, node.field.coord
    if node.type == ".":
        return member(check(cx, node.name), name, at)
    pointer = rvalue(cx, node.name)
    if not isinstance(pointer.type, Pointer):
        hint = "; did you mean '.'?" if isinstance(pointer.type, Record) else ""
        raise CompileError(f"'->' needs a pointer, not '{pointer.type}'{hint}", at)
    return member(operators.dereference(pointer, at), name, at)


def _comma(cx: Context, node: Node) -> Expression:
    result = discarded(cx, node.exprs[0])
    for following in node.exprs[1:]:
        result = folding.comma(result, discarded(cx, following))
    return result


def _compound_literal(cx: Context, node: Node) -> Expression:
    type, at = declarators.type_name(cx, node.type), node.coord
    variable = tree.Variable(".literal", type, at, static=cx.body is None or "static" in (node.storage or ()))
    if type.space not in ((types.GENERIC, types.GLOBAL, types.CONSTANT) if variable.static else (types.GENERIC,)):
        raise CompileError(f"this compound literal cannot live in address space {type.space}", at)
    entries = initializers.initialize(cx, variable, node.init)
    return tree.Name(variable, at) if variable.static else tree.CompoundLiteral(tree.Initialize(at, variable, entries))


def select_generic(cx: Context, node: Node) -> Node:
    type = rvalue(cx, node.expr, runs=False).type
    defaults = [option for option in node.associations if option.type is None]
    matches = [
        option
        for option in node.associations
        if option.type is not None and types.compatible(declarators.type_name(cx, option.type), type)
    ] or defaults
    if len(matches) != 1:
        raise CompileError(f"'{type}' matches {'several cases' if matches else 'no case'} of _Generic", node.coord)
    return matches[0].expr


_CHECKERS: dict[type, Callable[[Context, Node], Expression]] = {
    c_ast.ID: _identifier,
    c_ast.Constant: _literal,
    c_ast.BinaryOp: _binary,
    c_ast.UnaryOp: _unary,
    c_ast.Assignment: _assignment,
    c_ast.TernaryOp: _conditional,
    c_ast.Cast: _cast,
    c_ast.ArrayRef: _subscript,
    c_ast.StructRef: _member,
    c_ast.ExprList: _comma,
    c_ast.CompoundLiteral: _compound_literal,
    c_ast.GenericSelection: lambda cx, node: check(cx, select_generic(cx, node)),
    c_ast.FuncCall: lambda cx, node: calls.check_call(cx, node),
    StatementExpression: lambda cx, node: statements.statement_expression(cx, node),
}
