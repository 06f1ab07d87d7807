"""C's arithmetic on constants, with the target's widths and rounding."""

import math
import operator
from collections.abc import Callable
from typing import Any

from wavecc.frontend.c.types import BOOL, Floating, Integer, Pointer, Type

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def round_ratio(numerator: int, denominator: int, type: Floating) -> float:
    """The nearest value of the type, ties to even. Going through a double could round twice."""
    magnitude = abs(numerator)
    exponent = magnitude.bit_length() - denominator.bit_length()
    if magnitude << max(-exponent, 0) < denominator << max(exponent, 0):
        exponent -= 1
    last_place = max(exponent, 1 - type.largest_exponent) - type.precision + 1
    divisor = denominator << max(last_place, 0)
    digits, remainder = divmod(magnitude << max(-last_place, 0), divisor)
    digits += 2 * remainder + (digits & 1) > divisor
    overflows = digits.bit_length() + last_place > type.largest_exponent + 1
    result = math.inf if overflows else math.ldexp(digits, last_place)
    return -result if numerator < 0 else result


def convert(value: int | float, type: Type) -> int | float | None:
    """The value in a scalar type, or None where C leaves the result undefined."""
    if isinstance(type, Floating):
        if isinstance(value, float) and (type.bits == 64 or value == 0 or not math.isfinite(value)):
            return value
        return round_ratio(*value.as_integer_ratio(), type)
    if isinstance(type, Pointer):
        return int(value) % (1 << 8 * type.size)
    assert isinstance(type, Integer)
    if type.underlying is BOOL:
        return int(value != 0)
    if isinstance(value, int):
        return type.wrap(value)
    return int(value) if math.isfinite(value) and type.smallest <= int(value) <= type.largest else None


def reinterpret(value: int | float, source: Integer | Floating, target: Integer | Floating) -> int | float | None:
    """The same bits in another type. None for a NaN, whose payload a Python float may lose."""
    if math.isnan(value) or source.bits != target.bits or source.bits == 1:
        return None
    bits = source.scalar.encode(value) if isinstance(source, Floating) else int(value) % (1 << source.bits)
    if isinstance(target, Integer):
        return target.wrap(bits)
    result = target.scalar.decode(bits)
    return None if math.isnan(result) else result


def fold(symbol: str, left: int | float, right: int | float, type: Type) -> int | float | None:
    """A binary operator on operands of this type. None where C leaves the result undefined, except that sums wrap."""
    if symbol in COMPARISONS:
        return int(COMPARISONS[symbol](left, right))
    if isinstance(type, Floating):
        result = _divide_floats(left, right) if symbol == "/" else _OPERATORS[symbol](left, right)
        return convert(math.nan if math.isnan(result) else result, type)  # the host's sign of a NaN must not leak
    if symbol in ("/", "%"):
        if right == 0:
            return None
        quotient = abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)
        return convert(quotient if symbol == "/" else left - quotient * right, type)
    if symbol in ("<<", ">>") and not 0 <= right < 8 * type.size:
        return None
    return convert(_OPERATORS[symbol](left, right), type)


def _divide_floats(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)
