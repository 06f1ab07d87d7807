"""The operators: which operands each takes, and how they are converted."""

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.arithmetic import COMPARISONS
from wavecc.frontend.c.checker import conversions, slips
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import Arithmetic, Array, FunctionType, Integer, Pointer, Record, Scalar

_INTEGER_ONLY = ("%", "&", "|", "^", "<<", ">>")


def binary(cx: Context, symbol: str, left: Expression, right: Expression, at: Location) -> Expression:
    operands = Integer if symbol in _INTEGER_ONLY else Arithmetic
    if isinstance(left.type, operands) and isinstance(right.type, operands):
        is_shift = symbol in ("<<", ">>")
        type = types.promoted(left.type) if is_shift else types.common_type(left.type, right.type)
        if isinstance(right, Constant) and isinstance(type, Integer):
            if is_shift and not 0 <= right.value < type.bits:
                cx.warn(f"the shift count {right.value} is outside the {type.bits} bits of '{type}'", at)
            elif symbol in ("/", "%") and right.value == 0:
                cx.warn("division by zero is undefined", at)
        left, right = folding.convert(left, type), folding.convert(right, type)
        slips.check_overflow(cx, symbol, left, right, at)
        return folding.binary(symbol, left, right, at)
    result = _pointer_operation(cx, symbol, left, right, at)
    if result is None:
        raise CompileError(f"invalid operands to '{symbol}': '{left.type}' and '{right.type}'", at)
    return result


def _pointer_operation(
    cx: Context, symbol: str, left: Expression, right: Expression, at: Location
) -> Expression | None:
    if symbol == "+" and isinstance(right.type, Pointer):
        left, right = right, left
    if symbol in ("+", "-") and isinstance(left.type, Pointer):
        pointee = left.type.pointee
        if pointee.size == types.INCOMPLETE and not types.is_void(pointee):
            raise CompileError(f"arithmetic on a pointer to the incomplete type '{pointee}'", at)
        if isinstance(right.type, Integer):
            count = folding.convert(right, types.LONG)
            return folding.offset(left, folding.negate(count, at) if symbol == "-" else count, at)
    common = conversions.common_pointer(left, right) if symbol == "-" or symbol in COMPARISONS else None
    if common is None and symbol in COMPARISONS and isinstance(left.type, Pointer) and isinstance(right.type, Pointer):
        cx.warn(f"comparing the distinct pointer types '{left.type}' and '{right.type}'", at)
        common = Pointer(types.VOID)
    if common is None:
        return None
    if symbol == "-" and not (isinstance(left.type, Pointer) and isinstance(right.type, Pointer)):
        return None
    first, second = folding.convert(left, common), folding.convert(right, common)
    if symbol != "-":
        return folding.binary(symbol, first, second, at)
    distance = folding.binary("-", folding.convert(first, types.LONG), folding.convert(second, types.LONG), at)
    return folding.binary("/", distance, Constant(types.LONG, at, folding.stride(left.type) or 1), at)


def unary(symbol: str, operand: Expression, at: Location) -> Expression:
    if not isinstance(operand.type, Scalar if symbol == "!" else Integer if symbol == "~" else Arithmetic):
        raise CompileError(f"invalid operand to '{symbol}': '{operand.type}'", at)
    if symbol == "!":
        return folding.binary("==", operand, folding.zero(operand.type, at), at)
    operand = conversions.promote(operand)
    if symbol == "~":
        return folding.binary("^", operand, folding.convert(Constant(types.INT, at, -1), operand.type), at)
    return folding.negate(operand, at) if symbol == "-" else operand


def dereference(pointer: Expression, at: Location) -> Expression:
    if not isinstance(pointer.type, Pointer):
        raise CompileError(f"'*' needs a pointer, not '{pointer.type}'", at)
    if isinstance(pointer.type.pointee, FunctionType):
        raise CompileError("calls through a function pointer are not supported", at)
    return tree.Dereference(pointer.type.pointee, at, pointer)


def address(lvalue: Expression, at: Location) -> Expression:
    if not tree.is_lvalue(lvalue) or tree.bit_field(lvalue):
        what = "a bit-field" if tree.bit_field(lvalue) else f"a temporary value of type '{lvalue.type}'"
        raise CompileError(f"cannot take the address of {what}", at)
    return folding.address_of(lvalue, Pointer(lvalue.type), at)


def conditional(condition: Expression, chosen: Expression, other: Expression, at: Location) -> Expression:
    if isinstance(chosen.type, Record) and chosen.type.plain is other.type.plain:
        return folding.conditional(condition, chosen, other, at)
    if isinstance(chosen.type, Arithmetic) and isinstance(other.type, Arithmetic):
        type: types.Type | None = types.common_type(chosen.type, other.type)
    elif types.is_void(chosen.type) or types.is_void(other.type):
        type = types.VOID
    else:
        type = conversions.common_pointer(chosen, other)
    if type is None:
        raise CompileError(f"the two results of '?:' have incompatible types, '{chosen.type}' and '{other.type}'", at)
    return folding.conditional(condition, folding.convert(chosen, type), folding.convert(other, type), at)


def require_assignable(target: Expression, at: Location) -> None:
    type = target.type
    if not tree.is_lvalue(target) or isinstance(type, Array) or type.size == types.INCOMPLETE:
        raise CompileError(f"this expression of type '{type}' is not assignable", at)
    if type.const or type.space == types.CONSTANT or (isinstance(type, Record) and type.has_const_member):
        what = f"variable '{target.variable.name}'" if isinstance(target, tree.Name) else "an object"
        raise CompileError(f"cannot assign to {what} of the read-only type '{type}'", at)
    pointer = target.operand if isinstance(target, tree.Dereference) else None
    pointer = pointer.left if isinstance(pointer, tree.Offset) else pointer
    array = pointer.operand if isinstance(pointer, tree.AddressOf) else None
    if isinstance(array, tree.Name) and array.variable.read_only:
        raise CompileError("cannot assign to a string literal", at)


def assign(cx: Context, target: Expression, value: Expression, at: Location) -> Expression:
    require_assignable(target, at)
    value = conversions.as_if_assigned(cx, value, target.type, "assigning '{of}' to '{to}'")
    return conversions.as_bit_field_value(tree.Assign(at, target, value), target)


def update(
    cx: Context, symbol: str, target: Expression, operand: Expression, at: Location, postfix: bool = False
) -> Expression:
    """`target symbol= operand`. The operand comes first, since a call in it may change the target."""
    require_assignable(target, at)
    previous = Expression(target.type.plain, at)
    held = operand if isinstance(operand, Constant) else Expression(operand.type, operand.at)
    value = binary(cx, symbol, conversions.as_bit_field_value(previous, target), held, at)
    value = conversions.as_if_assigned(cx, value, target.type, "assigning '{of}' to '{to}'")
    result = conversions.as_bit_field_value(tree.Assign(at, target, value, previous, postfix), target)
    return result if held is operand else tree.Let(held, operand, result)
