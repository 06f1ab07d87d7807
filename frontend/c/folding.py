"""Builds expressions, and folds those whose operands are constant."""

from bisect import bisect_left

from wavecc.common.diagnostics import Location
from wavecc.frontend.c import arithmetic, tree
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import (
    BOOL,
    CONSTANT,
    INT,
    LOCAL,
    Arithmetic,
    Floating,
    Integer,
    Pointer,
    Scalar,
    Type,
    compatible,
    is_void,
)


def zero(type: Type, at: Location) -> Constant:
    """Zero, or the null pointer."""
    if isinstance(type, Pointer):
        return Constant(type.plain, at, type.null)
    return Constant(type.plain, at, 0 if isinstance(type, Integer) else 0.0)


def truth(expression: Expression) -> bool | None:
    """Whether a constant counts as true. None for any other expression."""
    if not isinstance(expression, Constant):
        return None
    return expression.value != (expression.type.null if isinstance(expression.type, Pointer) else 0)


def convert(expression: Expression, type: Type) -> Expression:
    type, at = type.plain, expression.at
    if expression.type is type:
        return expression
    if isinstance(expression, Constant) and isinstance(type, Scalar):
        if isinstance(type, Integer) and type.underlying is BOOL:
            return Constant(type, at, int(bool(truth(expression))))
        if isinstance(type, Pointer) and not truth(expression):
            return zero(type, at)
        changes_size = isinstance(type, Pointer) and isinstance(expression.type, Pointer)
        value = (
            None if changes_size and type.size != expression.type.size else arithmetic.convert(expression.value, type)
        )
        if value is not None:
            return Constant(type, at, value)
    return tree.Convert(type, at, expression)


def bit_cast(expression: Expression, type: Type, at: Location) -> Expression:
    if isinstance(expression, Constant) and isinstance(expression.type, Arithmetic) and isinstance(type, Arithmetic):
        value = arithmetic.reinterpret(expression.value, expression.type, type)
        if value is not None:
            return Constant(type, at, value)
    return tree.BitCast(type, at, expression)


def binary(symbol: str, left: Expression, right: Expression, at: Location) -> Expression:
    type = INT if symbol in arithmetic.COMPARISONS else left.type
    if isinstance(left, Constant) and isinstance(right, Constant):
        value = arithmetic.fold(symbol, left.value, right.value, left.type)
        if value is not None:
            return Constant(type, at, value)
    return tree.Binary(type, at, symbol, left, right)


def negate(operand: Expression, at: Location) -> Expression:
    if isinstance(operand.type, Integer):
        return binary("-", zero(operand.type, at), operand, at)
    if isinstance(operand, Constant):
        return Constant(operand.type, at, -operand.value)
    return tree.Negate(operand.type, at, operand)


def logical(symbol: str, left: Expression, right: Expression, at: Location) -> Expression:
    known = truth(left)
    if known is None:
        return tree.Logical(INT, at, symbol, left, right)
    if known == (symbol == "||"):
        return Constant(INT, at, int(known))
    return binary("!=", right, zero(right.type, at), at)


def conditional(condition: Expression, chosen: Expression, other: Expression, at: Location) -> Expression:
    known = truth(condition)
    if known is None:
        return tree.Conditional(chosen.type, at, condition, chosen, other)
    return chosen if known else other


def comma(left: Expression, right: Expression) -> Expression:
    return tree.Comma(right.type, right.at, ",", left, right)


def stride(pointer: Type) -> int:
    """The bytes between neighbouring elements. As in GNU C, that is 1 for `void *`."""
    assert isinstance(pointer, Pointer)
    return 1 if is_void(pointer.pointee) else pointer.pointee.size


def offset(pointer: Expression, count: Expression, at: Location) -> Expression:
    if isinstance(pointer, Constant) and isinstance(count, Constant):
        address = pointer.value + count.value * stride(pointer.type)
        return Constant(pointer.type, at, address % (1 << 8 * pointer.type.size))
    return tree.Offset(pointer.type, at, "+", pointer, count)


def address_of(lvalue: Expression, type: Pointer, at: Location) -> Expression:
    """Folds `&((T *)0)->member`, the classic offsetof."""
    base, distance = _without_members(lvalue)
    if isinstance(base, tree.Dereference) and isinstance(base.operand, Constant):
        return Constant(type, at, base.operand.value + distance)
    return tree.AddressOf(type, at, lvalue)


def _without_members(lvalue: Expression) -> tuple[Expression, int]:
    distance = 0
    while isinstance(lvalue, tree.Member):
        distance += lvalue.field.offset
        lvalue = lvalue.record
    return lvalue, distance


def with_const_variables(expression: Expression) -> Expression:
    """Folds again with the values of const variables, as clang does in array bounds and static initialisers."""
    again, at = with_const_variables, expression.at
    match expression:
        case tree.Load(operand=tree.Name(variable=tree.Variable(constant=Constant() as known))):
            return Constant(known.type, at, known.value)
        case tree.Load(type=Integer() | Floating() | Pointer()) if not tree.bit_field(expression.operand):
            return _const_data(expression) or expression
        case tree.Convert():
            return convert(again(expression.operand), expression.type)
        case tree.Negate():
            return negate(again(expression.operand), at)
        case tree.Conditional():
            return conditional(again(expression.condition), again(expression.chosen), again(expression.other), at)
        case tree.Logical():
            return logical(expression.symbol, again(expression.left), again(expression.right), at)
        case tree.Offset():
            return offset(again(expression.left), again(expression.right), at)
        case tree.Binary() if expression.symbol != ",":
            return binary(expression.symbol, again(expression.left), again(expression.right), at)
    return expression


def _const_data(load: tree.Load) -> Expression | None:
    """What a load reads from a const static variable or a string, if that was initialised as the same type."""
    type, at = load.type, load.at
    address = static_address(tree.AddressOf(Pointer(type), at, load.operand))
    if address is None or load.operand.type.volatile:
        return None
    variable, start = address
    if variable.space != CONSTANT or variable.initial is None or not 0 <= start <= variable.type.size - type.size:
        return None
    # The entries ascend by offset, so only the last that starts before the load's end can be the one.
    position = bisect_left(variable.initial, start + type.size, key=lambda entry: entry.offset)
    entry = variable.initial[position - 1] if position else None
    if entry is None or entry.offset + entry.value.type.size + bool(entry.field) <= start:
        return Constant(type, at, 0.0 if isinstance(type, Floating) else 0)
    if entry.offset != start or entry.field or not compatible(entry.value.type, type):
        return None
    return Constant(type, at, entry.value.value) if isinstance(entry.value, Constant) else entry.value


def static_address(pointer: Expression) -> tuple[tree.Variable, int] | None:
    """The variable and the byte offset of a pointer that is known when the program is loaded."""
    match pointer:
        case tree.Convert(type=Pointer(), operand=Expression(type=Pointer())):
            return static_address(pointer.operand)
        case tree.Offset():
            count = with_const_variables(pointer.right)
            if isinstance(count, Constant) and (start := static_address(pointer.left)):
                return start[0], start[1] + int(count.value) * stride(pointer.type)
        case tree.AddressOf():
            base, distance = _without_members(pointer.operand)
            if isinstance(base, tree.Name) and base.variable.static and base.variable.space != LOCAL:
                return base.variable, distance
            if isinstance(base, tree.Dereference) and (start := static_address(base.operand)):
                return start[0], start[1] + distance
    return None
