"""C's implicit and explicit conversions."""

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker import slips
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import Arithmetic, Array, Floating, Integer, Pointer, Record, Scalar, Type


def value_of(expression: Expression) -> Expression:
    """An array decays to a pointer, and any other lvalue is read."""
    type, at = expression.type, expression.at
    if isinstance(type, Array):
        return folding.address_of(expression, Pointer(type.element), at)
    if not isinstance(expression, tree.Name | tree.Member | tree.Dereference | tree.CompoundLiteral):
        return expression
    if isinstance(expression, tree.Name) and expression.variable.is_constexpr and expression.variable.constant:
        return Constant(type.plain, at, expression.variable.constant.value)
    if type.size == types.INCOMPLETE:
        raise CompileError(f"a value of the incomplete type '{type}' cannot be read", at)
    return as_bit_field_value(tree.Load(type.plain, at, expression), expression)


def as_bit_field_value(value: Expression, lvalue: Expression) -> Expression:
    """A bit-field is promoted by its width, not by its declared type."""
    field = tree.bit_field(lvalue)
    if field and field.width and isinstance(field.type, Integer) and field.type.rank >= types.INT.rank:
        if field.width < 32 or (field.width == 32 and field.type.signed):
            return folding.convert(value, types.INT)
        if field.width == 32:
            return folding.convert(value, types.UNSIGNED)
    return value


def promote(value: Expression) -> Expression:
    return folding.convert(value, types.promoted(value.type))


def require_scalar(value: Expression, what: str) -> Expression:
    if not isinstance(value.type, Scalar):
        raise CompileError(f"{what} must be a number or a pointer, not '{value.type}'", value.at)
    return value


def is_null(value: Expression) -> bool:
    """Whether this is a null pointer constant."""
    type = value.type
    can_be = isinstance(type, Integer) or (isinstance(type, Pointer) and type.pointee is types.VOID)
    return can_be and isinstance(value, Constant) and value.value == 0


def as_if_assigned(cx: Context, value: Expression, type: Type, action: str) -> Expression:
    """`action` describes the conversion in messages, with {of} and {to} for the two types."""
    source, type = value.type, type.plain
    if isinstance(type, Arithmetic) and isinstance(source, Arithmetic):
        slips.check_narrowing(cx, value, type)
        slips.note_narrowing(cx, value, type)
        return folding.convert(value, type)
    if (type is types.BOOL and isinstance(source, Pointer)) or (isinstance(type, Pointer) and is_null(value)):
        return folding.convert(value, type)
    if isinstance(type, Record) and source.plain is type:
        return value
    if isinstance(type, Pointer) and isinstance(source, Pointer):
        severe, fault = _pointer_fault(source.pointee, type.pointee)
        if not severe:
            if fault:
                cx.warn(f"{action.format(of=source, to=type)} {fault}", value.at)
            return folding.convert(value, type)
        raise CompileError(f"{action.format(of=source, to=type)} {fault}", value.at)
    mixes = isinstance(type, Pointer | Integer) and isinstance(source, Pointer | Integer)
    fault = "incompatible conversion between a pointer and an integer" if mixes else "incompatible types"
    raise CompileError(f"{fault} in {action.format(of=source, to=type)}", value.at)


def _pointer_fault(source: Type, target: Type) -> tuple[bool, str]:
    """What is wrong with converting between pointers to these types, and whether it is an error."""
    if target.space not in (types.GENERIC, source.space):
        return True, "changes the address space, which needs a cast"
    if not (types.is_void(source) or types.is_void(target) or types.compatible(source, target, qualifiers=False)):
        if isinstance(source, Integer) and isinstance(target, Integer) and source.rank == target.rank:
            return False, "converts between pointers to integer types of different sign"
        return True, "converts between incompatible pointer types"
    if (source.const and not target.const) or (source.volatile and not target.volatile):
        return False, "discards qualifiers"
    return False, ""


def cast(value: Expression, type: Type, at: Location) -> Expression:
    source = value.type
    if isinstance(type, Record) and source.plain is type.plain:
        return value
    if not types.is_void(type):
        mixes = isinstance(type, Pointer | Floating) and isinstance(source, Pointer | Floating)
        if not (isinstance(type, Scalar) and isinstance(source, Scalar)) or (
            mixes and isinstance(type, Pointer) != isinstance(source, Pointer)
        ):
            raise CompileError(f"'{source}' cannot be cast to '{type}'", at)
    return folding.convert(value, type)


def common_pointer(left: Expression, right: Expression) -> Type | None:
    """The type to which `?:` and comparisons convert two pointers, or a pointer and a null constant."""
    for pointer, other in ((left, right), (right, left)):
        if isinstance(pointer.type, Pointer) and is_null(other):
            return pointer.type
    if not (isinstance(left.type, Pointer) and isinstance(right.type, Pointer)):
        return None
    first, second = left.type.pointee, right.type.pointee
    if types.is_void(first) or types.is_void(second):
        pointee = types.VOID
    elif types.compatible(first, second, qualifiers=False):
        pointee = types.unqualified(first)
    else:
        return None
    space = first.space if first.space == second.space else types.GENERIC
    return Pointer(pointee.qualified(first.const or second.const, first.volatile or second.volatile, space=space))
