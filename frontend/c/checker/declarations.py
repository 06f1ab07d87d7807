"""Declares typedefs, variables and functions, and merges the declarations of one thing."""

import math

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.builtins import builtin_table
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.attributes import Attribute
from wavecc.frontend.c.checker import declarators, expressions, initializers, records
from wavecc.frontend.c.checker.context import Context, redefinition
from wavecc.frontend.c.parser import Node
from wavecc.frontend.c.types import Array, FunctionType, Type

_KERNEL_MARKS = ("amdgpu_kernel", "device_kernel")
# The IR attribute that each becomes, and its largest value.
_LAUNCH_BOUNDS = {
    "reqd_work_group_size": ("amdgpu-flat-work-group-size", 1024),
    "amdgpu_flat_work_group_size": ("amdgpu-flat-work-group-size", 1024),
    "amdgpu_waves_per_eu": ("amdgpu-waves-per-eu", 64),
}


def check_external(cx: Context, node: Node) -> tree.FunctionDefinition | None:
    """Checks a declaration at file scope, and returns the function if the node defines one."""
    if not isinstance(node, c_ast.FuncDef):
        check_declaration(cx, node)
        return None
    cx.at = node.decl.coord
    type, attributes = declarators.resolve(cx, node.decl)
    assert isinstance(type, FunctionType)
    if type.parameters is None:
        type = FunctionType(type.result, [])
    function = _declare_function(cx, node.decl, type, attributes)
    if function.definition:
        raise redefinition(f"redefinition of '{function.name}'", cx.at, function.at)
    function.definition, function.type, function.at = node, type, cx.at
    return function


def check_declaration(cx: Context, node: Node) -> None:
    cx.at = node.coord or cx.at
    if isinstance(node, c_ast.StaticAssert):
        check_static_assert(cx, node)
    elif isinstance(node, c_ast.Typedef | c_ast.Decl):
        if len(set(node.storage) - {"constexpr", "auto"}) > 1:
            raise CompileError(f"'{node.storage[0]}' and '{node.storage[1]}' cannot be combined", cx.at)
        if not node.name:
            _declare_tag(cx, node)
        elif isinstance(node, c_ast.Typedef):
            _declare_typedef(cx, node)
        else:
            _declare_object(cx, node)


def check_static_assert(cx: Context, node: Node) -> None:
    if not expressions.integer_constant(cx, node.cond, "a static assertion"):
        message = "".join(part.partition('"')[2][:-1] for part in node.message.value) if node.message else ""
        raise CompileError("static assertion failed" + (f": {message}" if message else ""), node.coord)


def _declare_tag(cx: Context, node: Node) -> None:
    if isinstance(node.type, c_ast.Struct | c_ast.Union) and node.type.decls is None:
        records.record_type(cx, node.type, declares_tag=True)
    attributes = declarators.resolve(cx, node)[1]
    declarators.allow_only(attributes, (), "an empty declaration; put it after 'struct' or the closing brace")


def _declare_typedef(cx: Context, node: Node) -> None:
    at = cx.at
    type, attributes = declarators.resolve(cx, node)
    declarators.allow_only(attributes, ("aligned",), "a typedef")
    type = type.qualified(align=declarators.requested_alignment(cx, attributes))
    earlier = cx.scope.names.get(node.name)
    if not isinstance(earlier, Type):
        cx.declare(node.name, type, at)
    elif not types.compatible(earlier, type):
        raise CompileError(f"typedef '{node.name}' is redefined as '{type}', and was '{earlier}'", at)


def _declare_object(cx: Context, node: Node) -> None:
    at = cx.at
    value = None
    if isinstance(getattr(node.type, "type", None), c_ast.InferredType):
        value = expressions.rvalue(cx, node.init)
    type, attributes = declarators.resolve(cx, node, value.type if value else None)
    if isinstance(type, FunctionType):
        if node.init is not None:
            raise CompileError(f"function '{node.name}' cannot have an initialiser", at)
        _declare_function(cx, node, type, attributes)
        return
    declarators.allow_only(attributes, ("aligned", "loader_uninitialized", "used"), "a variable")
    if node.funcspec:
        raise CompileError(f"'{node.funcspec[0]}' applies only to functions", at)
    variable = _declare_variable(cx, node, type.qualified(const="constexpr" in node.storage))
    variable.align = max(variable.align, declarators.requested_alignment(cx, attributes, node.align))
    variable.uninitialized |= "loader_uninitialized" in attributes
    if node.init is not None:
        _initialize(cx, variable, value or node.init, at)
    if "constexpr" in node.storage:
        if node.init is None or (isinstance(type, types.Scalar) and variable.constant is None):
            raise CompileError(f"constexpr variable '{node.name}' needs a constant initialiser", at)
        variable.is_constexpr = True
    if cx.body and "extern" not in node.storage:
        declarators.require_complete(variable.type, f"variable '{node.name}'", at)
        if node.init is None:
            _default_initialize(cx, variable)


def _default_initialize(cx: Context, variable: tree.Variable) -> None:
    part = types.innermost(variable.type)
    if variable.static and not variable.starts_undefined:
        variable.initial = initializers.zero_entries(cx, variable.type)
    elif cx.body and not variable.static and isinstance(part, types.Record) and part.has_bit_field:
        # A store to a bit-field reads its neighbours' bits, which would make the whole byte undefined.
        cx.body.statements.append(tree.Initialize(variable.at, variable, []))


def _declare_variable(cx: Context, node: Node, type: Type) -> tree.Variable:
    name, at, is_extern = node.name, node.coord, "extern" in node.storage
    if cx.body and not is_extern:
        # As with CUDA's __shared__, a local variable in LDS belongs to the whole workgroup.
        static = "static" in node.storage or type.space == types.LOCAL
        if not static and type.space not in (types.GENERIC, types.PRIVATE):
            raise CompileError(f"a local variable in address space {type.space} must be static", at)
        variable = tree.Variable(f"{cx.body.function.name}.{name}" if static else name, type, at, static)
    else:
        if cx.body and node.init is not None:
            raise CompileError("an extern variable in a function cannot have an initialiser", at)
        variable = _link_variable(cx, node, type, is_extern)
    if variable.static and type.space == types.PRIVATE:
        raise CompileError("only a local variable can live in the private address space", at)
    cx.declare(name, variable, at)
    return variable


def _link_variable(cx: Context, node: Node, type: Type, is_extern: bool) -> tree.Variable:
    internal = "static" in node.storage or "constexpr" in node.storage
    variable = cx.linked.get(node.name)
    if variable is None:
        variable = cx.linked[node.name] = tree.Variable(node.name, type, node.coord, static=True)
        variable.exported, variable.defined = not internal, False
    elif not isinstance(variable, tree.Variable) or not types.compatible(variable.type, type):
        raise _conflict(variable, type, node.coord)
    elif internal == variable.exported and not is_extern:
        raise redefinition(f"'{node.name}' is declared both with and without 'static'", node.coord, variable.at)
    elif type.size != types.INCOMPLETE:
        variable.type = type
    variable.defined |= not is_extern or node.init is not None
    return variable


def _conflict(earlier: tree.Variable | tree.FunctionDefinition, type: Type, at: Location) -> CompileError:
    return redefinition(f"conflicting types for '{earlier.name}': '{type}' and '{earlier.type}'", at, earlier.at)


def _initialize(cx: Context, variable: tree.Variable, initializer: Node, at: Location) -> None:
    if variable.starts_undefined:
        kind = "marked loader_uninitialized" if variable.uninitialized else "in shared memory starts undefined, and"
        raise CompileError(f"a variable {kind} cannot have an initialiser", at)
    if variable.initial is not None:
        raise redefinition(f"redefinition of '{variable.name}'", at, variable.at)
    entries = initializers.initialize(cx, variable, initializer)
    if cx.body and not variable.static:
        cx.body.statements.append(tree.Initialize(at, variable, entries))
    type = variable.type
    if type.const and not type.volatile and isinstance(type, types.Scalar):
        value = folding.with_const_variables(entries[0].value) if entries else folding.zero(type, at)
        variable.constant = value if isinstance(value, tree.Constant) else None


def complete_tentative_definitions(cx: Context) -> None:
    for variable in cx.linked.values():
        if isinstance(variable, tree.Variable) and variable.defined:
            if isinstance(variable.type, Array) and variable.type.length is None:
                raise CompileError(f"array '{variable.name}' needs a length or an initialiser", variable.at)
            declarators.require_complete(variable.type, f"variable '{variable.name}'", variable.at)
            if variable.initial is None:
                _default_initialize(cx, variable)


def _declare_function(
    cx: Context, node: Node, type: FunctionType, attributes: list[Attribute]
) -> tree.FunctionDefinition:
    name, at, static = node.name, node.coord, "static" in node.storage
    if name.startswith("__") and name in builtin_table():
        raise CompileError(f"'{name}' is a builtin, and cannot be declared again", at)
    function = cx.linked.setdefault(name, tree.FunctionDefinition(name, type, at, static))
    if not isinstance(function, tree.FunctionDefinition) or not types.compatible(function.type, type):
        raise _conflict(function, type, at)
    if static and not function.static:
        raise redefinition(f"'{name}' is declared both with and without 'static'", at, function.at)
    if function.type.parameters is None:
        function.type = type
    declarators.allow_only(attributes, (*_KERNEL_MARKS, *_LAUNCH_BOUNDS, "aligned", "noreturn", "used"), "a function")
    function.kernel |= any(attribute in _KERNEL_MARKS for attribute in attributes)
    function.noreturn |= "noreturn" in attributes or "_Noreturn" in node.funcspec
    # A function that is only ever declared `inline` has no external definition, so it is private to this file.
    external = not function.static and ("inline" not in node.funcspec or "extern" in node.storage)
    function.exported |= external or function.kernel or "used" in attributes
    if function.kernel and not types.is_void(type.result):
        raise CompileError(f"kernel '{name}' must return void", at)
    for attribute in attributes:
        if attribute in _LAUNCH_BOUNDS:
            _bound_launch(cx, function, attribute)
    cx.declare(name, function, at)
    return function


def _bound_launch(cx: Context, function: tree.FunctionDefinition, attribute: Attribute) -> None:
    key, largest = _LAUNCH_BOUNDS[attribute]
    bounds = [expressions.integer_constant(cx, node, f"an argument of '{attribute}'") for node in attribute.arguments]
    if attribute == "reqd_work_group_size":
        if min(bounds) < 1 or math.prod(bounds) > largest:
            raise CompileError(f"a workgroup has from 1 to {largest} threads", attribute.at)
        function.required_block, bounds = bounds, [math.prod(bounds)] * 2
    if not 1 <= bounds[0] <= bounds[-1] <= largest:
        raise CompileError(f"'{attribute}' needs 1 <= minimum <= maximum <= {largest}", attribute.at)
    function.ir_attributes[key] = ",".join(map(str, bounds))
