"""Checks statements, and flattens them into labels and jumps."""

from collections.abc import Callable

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError, Location, did_you_mean
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker import conversions, declarations, declarators, expressions
from wavecc.frontend.c.checker.context import Body, Context, Scope, redefinition
from wavecc.frontend.c.checker.flow import reachable_statements, reaches_end, targets
from wavecc.frontend.c.parser import Node
from wavecc.frontend.c.tree import Branch, Goto, Label
from wavecc.frontend.c.types import Integer, Pointer

_LARGEST_UNROLL = (1 << 31) - 1


def check_function(cx: Context, function: tree.FunctionDefinition) -> None:
    definition, type, at = function.definition, function.type, function.at
    if type.variadic:
        raise CompileError(f"variadic functions such as '{function.name}' are not supported", at)
    if not types.is_void(type.result):
        declarators.require_complete(type.result, f"the result of '{function.name}'", at)
    cx.scopes.append(Scope())
    nodes = definition.decl.type.args.params if type.parameters else ()
    for position, (node, parameter_type) in enumerate(zip(nodes, type.parameters or (), strict=True)):
        variable = tree.Variable(node.name or f"$parameter{position}", parameter_type, node.coord or at)
        declarators.require_complete(parameter_type, f"parameter '{variable.name}'", variable.at)
        if function.kernel and isinstance(parameter_type, Pointer) and parameter_type.null:
            raise CompileError("a kernel's parameter cannot point to shared or private memory", variable.at)
        cx.declare(variable.name, variable, variable.at)
        function.parameters.append(variable)
    body = cx.body = Body(function)
    _items(cx, body, definition.body.block_items or ())
    _check_gotos(body)
    function.body = reachable_statements(body.statements)
    if not types.is_void(type.result) and not function.is_main and reaches_end(function.body):
        cx.warn(f"non-void function '{function.name}' does not return a value on every path", at)


def statement_expression(cx: Context, node: Node) -> tree.Expression:
    body = cx.body
    if body is None:
        raise CompileError("a statement expression must stand in a function", node.coord)
    items = list(node.items)
    last = items.pop() if items and type(items[-1]) not in _CHECKERS else None
    outer = body.statements, body.switch, body.region
    body.statements, body.switch, body.region = [], None, (*body.region, node)
    cx.scopes.append(Scope())
    _items(cx, body, items)
    result = None if last is None else expressions.discarded(cx, last)
    cx.scopes.pop()
    inner = body.statements
    body.statements, body.switch, body.region = outer
    # Whatever the statements jump to outside counts as reached from here.
    body.statements.append(tree.MayJump(node.coord, [label for statement in inner for label in targets(statement)]))
    return tree.StatementExpression(result.type if result else types.VOID, node.coord, inner, result)


def _check_gotos(body: Body) -> None:
    for goto, region in body.gotos:
        name = goto.label.name
        if name not in body.label_regions:
            raise CompileError(f"use of undeclared label '{name}'{did_you_mean(name, body.label_regions)}", goto.at)
        if region[: len(body.label_regions[name])] != body.label_regions[name]:
            raise CompileError("a goto cannot jump into a statement expression", goto.at)


def _statement(cx: Context, body: Body, node: Node, runs: bool = True) -> None:
    cx.at = node.coord or cx.at
    cx.unevaluated += not runs
    checker = _CHECKERS.get(type(node))
    if body.unroll is not None and checker not in (_for, _while, _do):
        raise CompileError("expected a loop after '#pragma unroll'", cx.at)
    if checker:
        checker(cx, body, node)
    else:
        expression = expressions.discarded(cx, node)
        body.statements.append(expression)
    cx.unevaluated -= not runs


def _items(cx: Context, body: Body, nodes: list[Node] | tuple[()]) -> None:
    for node in nodes:
        _statement(cx, body, node)
    if body.unroll is not None:
        raise CompileError("expected a loop after '#pragma unroll'", cx.at)


def _compound(cx: Context, body: Body, node: Node) -> None:
    cx.scopes.append(Scope())
    _items(cx, body, node.block_items or ())
    cx.scopes.pop()


def _pragma(cx: Context, body: Body, node: Node) -> None:
    count = 0 if node.string is None else expressions.integer_constant(cx, node.string, "the count of an unroll")
    if not 0 <= count <= _LARGEST_UNROLL:
        raise CompileError("the count of an unroll must be a positive 32-bit integer", node.coord)
    body.unroll = 0 if node.string is None else max(count, 1)


def _branch(cx: Context, body: Body, node: Node, yes: Label, no: Label) -> bool | None:
    """Branches on a condition, and returns its truth if that is constant."""
    condition = expressions.condition(cx, node)
    known = folding.truth(condition)
    body.statements.append(Branch(condition, yes, no) if known is None else Goto(condition.at, yes if known else no))
    return known


def _if(cx: Context, body: Body, node: Node) -> None:
    at = node.coord
    then, end = Label(at, "if.then"), Label(at, "if.end")
    otherwise = Label(at, "if.else") if node.iffalse else end
    known = _branch(cx, body, node.cond, then, otherwise)
    body.statements.append(then)
    _statement(cx, body, node.iftrue, runs=known is not False)
    if node.iffalse:
        body.statements += [Goto(at, end), otherwise]
        _statement(cx, body, node.iffalse, runs=not known)
    body.statements.append(end)


def _loop(cx: Context, body: Body, node: Node, before: Node, step: Node, after: Node, unroll: int | None) -> None:
    """A loop that tests `before` its body or `after` it. It has one back edge, which carries the pragma."""
    at = node.coord
    head, inside, next, again, end = (Label(at, f"loop.{name}") for name in ("head", "body", "next", "again", "end"))
    body.statements.append(head)
    if before is not None:
        _branch(cx, body, before, inside, end)
        body.statements.append(inside)
    outer = body.break_target, body.continue_target
    body.break_target, body.continue_target = end, next
    _statement(cx, body, node.stmt)
    body.break_target, body.continue_target = outer
    body.statements.append(next)
    if step is not None:
        _statement(cx, body, step)
    if after is not None:
        _branch(cx, body, after, again, end)
        body.statements.append(again)
    body.statements += [Goto(at, head, unroll), end]


def _take_unroll(body: Body) -> int | None:
    unroll, body.unroll = body.unroll, None
    return unroll


def _while(cx: Context, body: Body, node: Node) -> None:
    _loop(cx, body, node, node.cond, None, None, _take_unroll(body))


def _do(cx: Context, body: Body, node: Node) -> None:
    _loop(cx, body, node, None, None, node.cond, _take_unroll(body))


def _for(cx: Context, body: Body, node: Node) -> None:
    unroll, declares = _take_unroll(body), isinstance(node.init, c_ast.DeclList)
    if declares:
        cx.scopes.append(Scope())
    _items(cx, body, node.init.decls if declares else [node.init] if node.init else [])
    _loop(cx, body, node, node.cond, node.next, None, unroll)
    if declares:
        cx.scopes.pop()


def _switch(cx: Context, body: Body, node: Node) -> None:
    value = expressions.rvalue(cx, node.cond)
    if not isinstance(value.type, Integer):
        raise CompileError(f"a switch needs an integer, not '{value.type}'", value.at)
    switch = tree.Switch(conversions.promote(value), Label(node.coord, "switch.end"))
    body.statements.append(switch)
    outer = body.break_target, body.switch
    body.break_target, body.switch = switch.end, switch
    _statement(cx, body, node.stmt)
    body.break_target, body.switch = outer
    switch.exhaustive = bool(value.type.enumerators) and switch.cases.keys() >= set(value.type.enumerators)
    body.statements.append(switch.end)


def _case(cx: Context, body: Body, node: Node) -> None:
    switch, at, is_default = body.switch, node.coord, isinstance(node, c_ast.Default)
    label = Label(at, "default" if is_default else "case")
    if switch is None:
        raise CompileError(f"'{label.name}' stands outside a switch", at)
    if is_default:
        if switch.default:
            raise redefinition("the switch has two default labels", at, switch.default.at)
        switch.default = label
    else:
        type = switch.value.type
        assert isinstance(type, Integer)
        for value in map(type.wrap, expressions.constant_range(cx, node.expr, "a case's value")):
            if value in switch.cases:
                raise redefinition(f"duplicate case value {value}", at, switch.cases[value].at)
            switch.cases[value] = label
    body.statements.append(label)
    _items(cx, body, node.stmts)


def _named_label(body: Body, name: str, at: Location) -> Label:
    return body.labels.setdefault(name, Label(at, name))


def _label(cx: Context, body: Body, node: Node) -> None:
    label = _named_label(body, node.name, node.coord)
    if node.name in body.label_regions:
        raise redefinition(f"redefinition of label '{node.name}'", node.coord, label.at)
    label.at, body.label_regions[node.name] = node.coord, body.region
    body.statements.append(label)
    _statement(cx, body, node.stmt)


def _goto(cx: Context, body: Body, node: Node) -> None:
    goto = Goto(node.coord, _named_label(body, node.name, node.coord))
    body.gotos.append((goto, body.region))
    body.statements.append(goto)


def _leave(cx: Context, body: Body, node: Node) -> None:
    is_break = isinstance(node, c_ast.Break)
    target = body.break_target if is_break else body.continue_target
    if target is None:
        message = "'break' stands outside a loop or a switch" if is_break else "'continue' stands outside a loop"
        raise CompileError(message, node.coord)
    body.statements.append(Goto(node.coord, target))


def _return(cx: Context, body: Body, node: Node) -> None:
    name, type = body.function.name, body.function.type.result
    value = None if node.expr is None else expressions.discarded(cx, node.expr)
    if types.is_void(type):
        if value is not None and not types.is_void(value.type):
            raise CompileError(f"void function '{name}' should not return a value", node.coord)
    elif value is None:
        raise CompileError(f"non-void function '{name}' should return a value", node.coord)
    else:
        value = conversions.as_if_assigned(cx, value, type, "returning '{of}' from a function whose result is '{to}'")
    body.statements.append(tree.Return(node.coord, value))


def _declaration(cx: Context, body: Body, node: Node) -> None:
    declarations.check_declaration(cx, node)


_CHECKERS: dict[type, Callable[[Context, Body, Node], None]] = {
    c_ast.Compound: _compound,
    c_ast.If: _if,
    c_ast.While: _while,
    c_ast.DoWhile: _do,
    c_ast.For: _for,
    c_ast.Switch: _switch,
    c_ast.Case: _case,
    c_ast.Default: _case,
    c_ast.Label: _label,
    c_ast.Goto: _goto,
    c_ast.Break: _leave,
    c_ast.Continue: _leave,
    c_ast.Return: _return,
    c_ast.Pragma: _pragma,
    c_ast.Decl: _declaration,
    c_ast.Typedef: _declaration,
    c_ast.StaticAssert: _declaration,
    c_ast.EmptyStatement: lambda cx, body, node: None,
}
