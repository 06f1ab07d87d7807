"""Works out the type that a declaration spells."""

from collections.abc import Iterable

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import limits, tree, types
from wavecc.frontend.c.attributes import NAMED_SPACES, Attribute
from wavecc.frontend.c.checker import expressions, records
from wavecc.frontend.c.checker.context import Context, Scope
from wavecc.frontend.c.parser import Node
from wavecc.frontend.c.types import Array, FunctionType, Pointer, Type

_LARGEST_ALIGNMENT = 1 << 16


def resolve(cx: Context, declaration: Node, inferred: Type | None = None) -> tuple[Type, list[Attribute]]:
    """The declared type, and the attributes that concern the declared thing rather than its type."""
    derivations, node = [], declaration.type
    while isinstance(node, c_ast.PtrDecl | c_ast.ArrayDecl | c_ast.FuncDecl):
        derivations.append(node)
        node = node.type
    at = declaration.coord or cx.at
    is_named = isinstance(node, c_ast.TypeDecl)
    trailing = list(node.attributes or ()) if is_named else []
    attributes: list[Attribute] = []
    base = inferred or _specifier(cx, node.type if is_named else node, at)
    type = _qualify(cx, base, declaration.quals, attributes, at)
    for derivation in reversed(derivations):
        if isinstance(derivation, c_ast.PtrDecl):
            type = _qualify(cx, Pointer(type), [*derivation.quals, *(derivation.attributes or ())], attributes, at)
        else:
            derive = _array if isinstance(derivation, c_ast.ArrayDecl) else _function
            type = derive(cx, type, derivation, at)
            trailing += derivation.attributes or ()
        check_depth(type, at)
    return _qualify(cx, type, trailing, attributes, at), attributes


def type_name(cx: Context, node: Node) -> Type:
    """The type in a cast, a sizeof and the like."""
    type, attributes = resolve(cx, node)
    allow_only(attributes, ("aligned",), "a type")
    return type.qualified(align=requested_alignment(cx, attributes))


def check_depth(type: Type, at: Location) -> None:
    if type.depth > limits.NESTING:
        raise CompileError(f"the type is nested deeper than the limit of {limits.NESTING}", at)


def allow_only(attributes: Iterable[Attribute], allowed: tuple[str, ...], what: str) -> None:
    for attribute in attributes:
        if attribute not in allowed:
            raise CompileError(f"attribute '{attribute}' does not apply to {what}", attribute.at)


def requested_alignment(cx: Context, attributes: Iterable[Attribute], specifiers: Iterable[Node] | None = None) -> int:
    """The largest alignment that `aligned` and `_Alignas` ask for, or 0."""
    largest = 0
    operands = [(attribute.arguments or [None])[0] for attribute in attributes if attribute == "aligned"]
    for node in [*operands, *(specifier.alignment for specifier in specifiers or ())]:
        if node is None or isinstance(node, c_ast.Typename):
            align = 16 if node is None else type_name(cx, node).align
        else:
            align = expressions.integer_constant(cx, node, "an alignment")
        if not 0 <= align <= _LARGEST_ALIGNMENT or align & (align - 1):
            raise CompileError(f"an alignment must be a power of 2, up to {_LARGEST_ALIGNMENT}", node.coord)
        largest = max(largest, align)
    return largest


def require_complete(type: Type, what: str, at: Location) -> None:
    if isinstance(type, FunctionType):
        raise CompileError(f"{what} cannot have the function type '{type}'", at)
    if type.size == types.INCOMPLETE:
        raise CompileError(f"{what} has the incomplete type '{type}'", at)


def _specifier(cx: Context, node: Node, at: Location) -> Type:
    if isinstance(node, c_ast.IdentifierType):
        type = types.BASIC_TYPES.get(tuple(sorted(node.names))) or (len(node.names) == 1 and cx.find(node.names[0]))
        if not isinstance(type, Type):
            raise CompileError(f"'{' '.join(node.names)}' is not a type", node.coord or at)
        return type
    if node not in cx.specifiers:
        if isinstance(node, c_ast.TypeOf):
            operand = expressions.operand_type(cx, node.expr)
            cx.specifiers[node] = operand if node.op == "typeof" else operand.plain
        elif isinstance(node, c_ast.Enum):
            cx.specifiers[node] = records.enum_type(cx, node)
        elif isinstance(node, c_ast.Struct | c_ast.Union):
            cx.specifiers[node] = records.record_type(cx, node)
        else:
            raise CompileError("expected a type", at)
    return cx.specifiers[node]


def _qualify(cx: Context, type: Type, qualifiers: list[str], others: list[Attribute], at: Location) -> Type:
    for qualifier in qualifiers:
        if not isinstance(qualifier, Attribute):
            if qualifier == "restrict" and not isinstance(types.innermost(type), Pointer):
                raise CompileError(f"'restrict' needs a pointer, and '{type}' is none", at)
            type = type.qualified(qualifier == "const", qualifier == "volatile", qualifier == "restrict")
        elif qualifier == "address_space" or qualifier in NAMED_SPACES:
            space = NAMED_SPACES.get(qualifier)
            if space is None:
                space = expressions.integer_constant(cx, qualifier.arguments[0], "an address space")
            if space not in types.POINTER_BYTES:
                known = "0 (generic), 1 (global), 3 (shared), 4 (constant) and 5 (private)"
                raise CompileError(f"address space {space} is not supported, only {known}", qualifier.at)
            if type.space not in (0, space) or isinstance(type, FunctionType):
                raise CompileError(f"'{type}' cannot take address space {space}", qualifier.at)
            type = type.qualified(space=space)
        else:
            others.append(qualifier)
    return type


def _array(cx: Context, element: Type, node: Node, at: Location) -> Type:
    require_complete(element, "an array's element", at)
    if element.size % element.align:
        raise CompileError("the size of an array's element must be a multiple of its alignment", at)
    if node.dim is None:
        return Array(element, None)
    bound = expressions.folded_integer(cx, node.dim)
    if bound is None:
        raise CompileError("variable-length arrays are not supported: the length must be a constant", node.dim.coord)
    if bound < 0:
        raise CompileError("the array's length is negative", node.dim.coord)
    return sized_array(element, bound, at)


def sized_array(element: Type, length: int, at: Location) -> Array:
    if max(element.size, 1) * length > limits.OBJECT_BYTES:
        raise CompileError(f"the array is larger than the limit of {limits.OBJECT_BYTES >> 30} GiB", at)
    return Array(element, length)


def _function(cx: Context, result: Type, node: Node, at: Location) -> Type:
    if isinstance(result, Array | FunctionType):
        raise CompileError(f"a function cannot return '{result}'", at)
    if node.args is None:
        return FunctionType(result, None)
    declared = [parameter for parameter in node.args.params if not isinstance(parameter, c_ast.EllipsisParam)]
    cx.scopes.append(Scope())
    parameters = [_parameter(cx, parameter) for parameter in declared]
    cx.scopes.pop()
    if len(node.args.params) == len(parameters) == 1 and parameters[0] is types.VOID and not declared[0].name:
        return FunctionType(result, [])
    for parameter, type in zip(declared, parameters, strict=True):
        if types.is_void(type):
            raise CompileError("a parameter cannot have the type 'void'", parameter.coord or at)
    return FunctionType(result, parameters, variadic=len(declared) < len(node.args.params))


def _parameter(cx: Context, node: Node) -> Type:
    from_array = isinstance(node.type, c_ast.ArrayDecl)
    if from_array:
        node.type.dim = None  # `float row[n]` is only a pointer
    type, attributes = resolve(cx, node)
    at = node.coord or cx.at
    if isinstance(type, Array):
        type = _qualify(cx, Pointer(type.element), node.type.dim_quals if from_array else [], attributes, at)
    elif isinstance(type, FunctionType):
        type = Pointer(type)
    allow_only(attributes, (), "a parameter")
    if type.space not in (types.GENERIC, types.PRIVATE) or set(getattr(node, "storage", ())) - {"register"}:
        raise CompileError("a parameter cannot have an address space or a storage class", at)
    if node.name:
        cx.declare(node.name, tree.Variable(node.name, type, at), at)
    return type
