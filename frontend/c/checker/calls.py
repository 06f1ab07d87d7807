"""Calls of functions, and of builtins as their rows in builtins.def describe them."""

import re

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError, Location, did_you_mean
from wavecc.frontend.builtins import Builtin, Slot, builtin_table
from wavecc.frontend.c import tree, types
from wavecc.frontend.c.checker import conversions, declarators, expressions, slips
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.checker.reductions import MASKED_PREFIX, check_reduction
from wavecc.frontend.c.hints import MISSING_MATH, hint_for_unknown_name
from wavecc.frontend.c.parser import Node
from wavecc.frontend.c.tree import Expression
from wavecc.frontend.c.types import FunctionType, Integer, Pointer, Type

_BUILTIN_PREFIXES = ("__builtin_", "__atomic_", "__scoped_atomic_", "__sync_")
_ONLY_ON_A_CPU = ("__builtin_va_", "__builtin_alloca")


def check_call(cx: Context, node: Node) -> Expression:
    callee, arguments = node.name, node.args.exprs if node.args else []
    while isinstance(callee, c_ast.GenericSelection) or _is_indirect_name(cx, callee):
        callee = callee.expr if isinstance(callee, c_ast.UnaryOp) else expressions.select_generic(cx, callee)
    at = node.coord
    symbol = cx.find(callee.name) if isinstance(callee, c_ast.ID) else None
    if isinstance(symbol, tree.FunctionDefinition):
        return call_function(cx, symbol, [expressions.rvalue(cx, argument) for argument in arguments], at)
    if symbol is None and isinstance(callee, c_ast.ID):
        return _call_builtin(cx, _find_builtin(cx, callee.name, at), arguments, at)
    type = expressions.rvalue(cx, callee).type
    if isinstance(type, Pointer) and isinstance(type.pointee, FunctionType):
        raise CompileError("calls through a function pointer are not supported", at)
    raise CompileError(f"a value of type '{type}' cannot be called", at)


def _is_indirect_name(cx: Context, callee: Node) -> bool:
    """Whether this is `*f` or `&f` for a function `f`, which is still a direct call."""
    if not (isinstance(callee, c_ast.UnaryOp) and callee.op in ("*", "&") and isinstance(callee.expr, c_ast.ID)):
        return False
    return isinstance(cx.find(callee.expr.name), tree.FunctionDefinition)


def call_function(
    cx: Context, function: tree.FunctionDefinition, arguments: list[Expression], at: Location
) -> Expression:
    name, parameters = function.name, function.type.parameters or ()
    if function.type.variadic and name == "printf":
        from wavecc.frontend.c.checker.printing import check_printf

        return check_printf(cx, arguments, at)
    if function.type.variadic:
        raise CompileError(f"variadic functions such as '{name}' are not supported", at)
    if function.kernel:
        raise CompileError(f"'{name}' is a kernel, which only the host can launch", at)
    if arguments and function.type.parameters is None:
        raise CompileError(f"'{name}' was declared without its parameters; list them in the declaration", at)
    check_count(name, len(parameters), len(arguments), at)
    for type in (*parameters, function.type.result):
        if not types.is_void(type):
            declarators.require_complete(type, f"a parameter or the result of '{name}'", at)
    if name.startswith("__gpu_") and arguments and arguments[0].type.size < parameters[0].size and slips.is_wave64(cx):
        slips.note_argument(cx, arguments[0], parameters[0], name, at, 0)
    cx.called.append(function)
    converted = [pass_as(cx, argument, type, name) for argument, type in zip(arguments, parameters, strict=True)]
    return tree.Call(at, function, converted)


def check_count(name: str, expected: int, given: int, at: Location) -> None:
    if given != expected:
        amount = "many" if given > expected else "few"
        raise CompileError(f"too {amount} arguments to '{name}', expected {expected}, have {given}", at)


def pass_as(cx: Context, argument: Expression, type: Type, callee: str) -> Expression:
    return conversions.as_if_assigned(
        cx, argument, type, f"passing '{{of}}' to a parameter of type '{{to}}' of '{callee}'"
    )


def slot_type(slot: Slot) -> Type:
    base = types.PREDECLARED_TYPES.get(slot.base) or types.BASIC_TYPES[tuple(sorted(slot.base.split()))]
    return Pointer(base.qualified(slot.const)) if slot.pointer else base


def _find_builtin(cx: Context, name: str, at: Location) -> Builtin:
    table = builtin_table()
    if name in table:
        if not table[name].exists_on(cx.target):
            raise CompileError(f"'{name}' needs target feature {table[name].feature}, which {cx.target} lacks", at)
        return table[name]
    if not name.startswith(_BUILTIN_PREFIXES):
        functions = [known for known, symbol in cx.linked.items() if isinstance(symbol, tree.FunctionDefinition)]
        raise CompileError(f"call to undeclared function '{name}'{hint_for_unknown_name(name, functions)}", at)
    if name.startswith(_ONLY_ON_A_CPU):
        raise CompileError(f"'{name}' is not supported in device code", at)
    if re.fullmatch(MISSING_MATH, name.removeprefix("__builtin_")):
        raise CompileError(f"'{name}' is not supported{hint_for_unknown_name(name.removeprefix('__builtin_'))}", at)
    raise CompileError(f"use of unknown builtin '{name}'{_nearest_builtin(name, table)}", at)


def _nearest_builtin(name: str, table: dict[str, Builtin]) -> str:
    suffix = name.removeprefix(MASKED_PREFIX)
    signs = "suf"
    if unsigned := re.fullmatch(r"(min|max)_u(32|64)", suffix):  # as clang's unmasked builtins spell it
        suffix, signs = f"{unsigned[1]}_i{unsigned[2]}", "u"
    explicit = [f"{MASKED_PREFIX}{sign}{suffix}" for sign in signs if f"{MASKED_PREFIX}{sign}{suffix}" in table]
    if explicit:
        return "; did you mean " + " or ".join(f"'{known}'" for known in explicit) + "?"
    # The long shared prefix would make every name look near, so only what follows it is compared.
    prefix = next((known for known in (MASKED_PREFIX, "__builtin_amdgcn_", "__builtin_") if name.startswith(known)), "")
    near = did_you_mean(name.removeprefix(prefix), [k.removeprefix(prefix) for k in table if k.startswith(prefix)])
    return near.replace("'", f"'{prefix}", 1) or "; `wavecc builtins` lists them"


def _call_builtin(cx: Context, builtin: Builtin, nodes: list[Node], at: Location) -> Expression:
    arguments: list[Node] = nodes
    if "t" not in builtin.attributes:
        check_count(builtin.name, len(builtin.parameters), len(nodes), at)
        values = [expressions.rvalue(cx, node) for node in nodes]
        if reduction := builtin.reduction:
            return check_reduction(cx, builtin, reduction, values, at)
        for position, (slot, value) in enumerate(zip(builtin.parameters, values, strict=True)):
            if not isinstance(value, tree.Constant) and slips.is_lossy(value.type, slot_type(slot)):
                slips.note_argument(cx, value, slot_type(slot), builtin.name, at, position)
        arguments = [
            convert_argument(cx, builtin, slot, value) for slot, value in zip(builtin.parameters, values, strict=True)
        ]
    if builtin.intrinsic.startswith("llvm."):
        return tree.Intrinsic(slot_type(builtin.result), at, builtin.intrinsic, arguments, "r" in builtin.attributes)
    # Imported here because a snippet needs none of it, and start-up time counts.
    from wavecc.frontend.c.checker.expansions import expand

    return expand(cx, builtin, arguments, at)


def convert_argument(cx: Context, builtin: Builtin, slot: Slot, value: Expression) -> Expression:
    if slot.constant and not (isinstance(value, tree.Constant) and isinstance(value.type, Integer)):
        raise CompileError(f"this argument to '{builtin.name}' must be an integer constant expression", value.at)
    return pass_as(cx, value, slot_type(slot), builtin.name)
