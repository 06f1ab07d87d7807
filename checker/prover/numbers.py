"""Runs the rows of the simulator's arithmetic tables on diagrams.

A row is a function of NumPy arrays. `Number` stands in for an array, so the prover has no table of its own. A row that
does anything else with its operands is not modelled.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from wavecc.checker.prover.logic import (
    FALSE,
    PRODUCTS,
    SYMBOLS,
    TRUE,
    Bit,
    Bits,
    all_of,
    any_of,
    as_number,
    constant,
    is_of_values,
)
from wavecc.runners.simulator.isa.integers import MOVES, SCALAR, VECTOR
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Function

# From the words of the operands to those of the results. A word has 32 bits, or is a flag.
Operation: TypeAlias = Callable[..., tuple[Bits, ...]]

_LARGEST, _LARGEST_OF_VALUES = 60_000, 20_000  # nodes of one bit
_BOOL = np.dtype(bool)


class NotModelled(Exception):
    pass


class TooComplex(Exception):
    """The result exists, but its diagrams would be too large."""


def bounded(bit: Bit) -> Bit:
    if bit.node_count() > (_LARGEST_OF_VALUES if is_of_values(bit) else _LARGEST):
        raise TooComplex
    return bit


def words_of(bits: Bits) -> tuple[Bits, ...]:
    return tuple(bits[start : start + 32] for start in range(0, len(bits), 32))


def invert(a: Bits) -> Bits:
    return tuple(~bit for bit in a)


def select(flag: Bit, chosen: Bits, otherwise: Bits) -> Bits:
    return tuple(map(flag.ite, chosen, otherwise))


def add(a: Bits, b: Bits, carry: Bit = FALSE) -> Bits:
    total = []
    for place, (x, y) in enumerate(zip(a, b, strict=True)):
        differ = x ^ y
        total.append(differ ^ carry)
        carry = differ.ite(carry, x)
        if place % 4 == 3:
            bounded(carry)
    return tuple(total)


def subtract(a: Bits, b: Bits) -> Bits:
    return add(a, invert(b), TRUE)


def count(flags: Bits) -> Bits:
    """Of 8 bits."""
    total = list(constant(0, 8))
    for carry in flags[::-1]:
        for place in range(8):
            if carry == FALSE:
                break
            total[place], carry = total[place] ^ carry, total[place] & carry
        bounded(total[2])
    return tuple(total)


def less(a: Bits, b: Bits) -> Bit:
    """Unsigned."""
    below = FALSE
    for place, (x, y) in enumerate(zip(a, b, strict=True)):
        below = (x ^ y).ite(y, below)
        if place % 4 == 3:
            bounded(below)
    return below


def same(a: Bits, b: Bits) -> Bit:
    alike = TRUE
    for place in reversed(range(len(a))):
        alike &= a[place].equiv(b[place])
        if place % 4 == 0:
            bounded(alike)
    return alike


def _shift(a: Bits, distance: Bits, filler: Bit) -> Bits:
    """To the right."""
    stages = (len(a) - 1).bit_length()
    for stage, flag in enumerate(distance[:stages]):
        if flag != FALSE:
            a = select(flag, a[1 << stage :] + (filler,) * (1 << stage), a)
    return select(any_of(distance[stages:]), (filler,) * len(a), a)


# No small diagram multiplies two values. The product of these words is a symbol of its own, of which nothing is known
# but that it commutes: whatever holds for any such symbol holds for the product.
_OPAQUE = {
    frozenset((words_of(SYMBOLS[0])[first], words_of(SYMBOLS[1])[second])): product
    for (first, second), product in zip(((0, 0), (0, 1), (1, 0)), PRODUCTS, strict=True)
}


def _product_of_words(a: Bits, b: Bits, width: int) -> Bits:
    if opaque := _OPAQUE.get(frozenset((a, b))):
        return opaque[:width]
    a, b = sorted((a, b), key=lambda bits: bits.count(FALSE) + 32 * (as_number(bits) is not None))
    if sum(map(is_of_values, a)) > 8 < sum(map(is_of_values, b)):
        raise TooComplex
    total = constant(0, width)
    for place, flag in enumerate(b):
        if flag != FALSE:
            total = add(total, (constant(0, place) + tuple(flag & bit for bit in a) + constant(0))[:width])
    return total


def multiply(a: Bits, b: Bits) -> Bits:
    if len(a) <= 32:
        return _product_of_words((a + constant(0))[:32], (b + constant(0))[:32], len(a))
    low = _product_of_words(a[:32], b[:32], 64)
    return low[:32] + add(low[32:], add(multiply(a[:32], b[32:]), multiply(a[32:], b[:32])))


def is_nan(a: Bits) -> Bit:
    fraction = np.finfo(f"f{len(a) // 8}").nmant
    return all_of(a[fraction:-1]) & any_of(a[:fraction])


def ordered(a: Bits, kind: str) -> Bits:
    """Bits that order, unsigned, as numbers of this kind of dtype do. -0 is below +0."""
    if kind == "f":
        a = (*(bit ^ a[-1] for bit in a[:-1]), a[-1])
    return (*a[:-1], ~a[-1]) if kind in "if" else a


def _less(a: Bits, b: Bits, kind: str) -> Bit:
    below = less(ordered(a, kind), ordered(b, kind))
    return below & ~is_nan(a) & ~is_nan(b) & any_of(a[:-1] + b[:-1]) if kind == "f" else below


def _equal(a: Bits, b: Bits, kind: str) -> Bit:
    return same(a, b) & ~is_nan(a) | ~any_of(a[:-1] + b[:-1]) if kind == "f" else same(a, b)


# Each takes its operands in one type, and then the kind of that type.
_COMPARISONS: dict[np.ufunc, Callable[[Bits, Bits, str], Bit]] = {
    np.less: _less,
    np.greater: lambda a, b, kind: _less(b, a, kind),
    np.less_equal: lambda a, b, kind: _less(a, b, kind) | _equal(a, b, kind),
    np.greater_equal: lambda a, b, kind: _less(b, a, kind) | _equal(a, b, kind),
    np.equal: _equal,
    np.not_equal: lambda a, b, kind: ~_equal(a, b, kind),
}
_LOGIC: dict[np.ufunc, Callable[..., Bits]] = {
    np.bitwise_and: lambda a, b, kind: tuple(x & y for x, y in zip(a, b, strict=True)),
    np.bitwise_or: lambda a, b, kind: tuple(x | y for x, y in zip(a, b, strict=True)),
    np.bitwise_xor: lambda a, b, kind: tuple(x ^ y for x, y in zip(a, b, strict=True)),
    np.invert: lambda a, kind: invert(a),
}
_ARITHMETIC: dict[np.ufunc, Callable[..., Bits]] = {
    **_LOGIC,
    np.add: lambda a, b, kind: add(a, b),
    np.subtract: lambda a, b, kind: subtract(a, b),
    np.negative: lambda a, kind: subtract(constant(0, len(a)), a),
    np.multiply: lambda a, b, kind: multiply(a, b),
    np.minimum: lambda a, b, kind: select(_less(a, b, kind), a, b),
    np.maximum: lambda a, b, kind: select(_less(a, b, kind), b, a),
    np.left_shift: lambda a, b, kind: _shift(a[::-1], b, FALSE)[::-1],
    np.right_shift: lambda a, b, kind: _shift(a, b, a[-1] if kind == "i" else FALSE),
}


class Number(NDArrayOperatorsMixin):
    def __init__(self, bits: Bits, dtype: Any) -> None:
        self.bits, self.dtype = bits, np.dtype(dtype)
        self.itemsize = self.dtype.itemsize

    def astype(self, dtype: Any, copy: bool = False) -> "Number":
        dtype = np.dtype(dtype)
        if dtype == self.dtype:
            return self
        if self.dtype.kind == "f" or dtype.kind not in "ui":
            raise NotModelled
        filler = self.bits[-1] if self.dtype.kind == "i" else FALSE
        return Number((self.bits + (filler,) * 64)[: 8 * dtype.itemsize], dtype)

    def view(self, dtype: Any) -> "Number":
        if np.dtype(dtype).itemsize != self.itemsize or (dtype == _BOOL != self.dtype):
            raise NotModelled
        return self.astype(dtype) if self.dtype == _BOOL else Number(self.bits, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "Number":
        if method != "__call__" or options:
            raise NotModelled
        dtype, given = _promoted(operands)
        if ufunc in _COMPARISONS:
            return Number((_COMPARISONS[ufunc](given[0], given[1], dtype.kind),), _BOOL)
        if ufunc is np.bitwise_count and dtype.kind == "u":
            return Number(count(*given), np.uint8)
        if ufunc not in {"b": _LOGIC, "u": _ARITHMETIC, "i": _ARITHMETIC}.get(dtype.kind, ()):
            raise NotModelled
        return Number(_ARITHMETIC[ufunc](*given, dtype.kind), dtype)

    def __array_function__(self, function: Function, types: Any, operands: Any, options: Any) -> "Number":
        if function is np.clip:
            clipped: Any = np.minimum(np.maximum(operands[0], operands[1]), operands[2])
            return clipped
        if function is not np.where or getattr(operands[0], "dtype", None) != _BOOL:
            raise NotModelled
        dtype, given = _promoted(operands[1:])
        return Number(select(operands[0].bits[0], *given), dtype)

    def __iand__(self, other: Any) -> "Number":
        return self & other

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise NotModelled

    def __bool__(self) -> bool:
        raise NotModelled


def _promoted(operands: tuple[Any, ...]) -> tuple[np.dtype[Any], list[Bits]]:
    dtype = np.result_type(*(getattr(operand, "dtype", operand) for operand in operands))

    def convert(operand: Any) -> Bits:
        if isinstance(operand, Number):
            return operand.astype(dtype).bits
        if dtype.kind not in "ui" or np.size(operand) != 1:
            raise NotModelled
        return constant(np.array(operand, dtype).item(), 8 * dtype.itemsize)

    return dtype, list(map(convert, operands))


def _reverse(a: Number) -> Number:
    return Number(a.bits[::-1], a.dtype)


def _leading_zeros(a: Any) -> Any:
    return VECTOR["FFBL_B32"].function(_reverse(a))


# The rows that look bytes up in a table, or work in place.
_REPLACED: dict[Formula, Any] = {
    **dict.fromkeys(MOVES, lambda a: a),
    **dict.fromkeys((VECTOR["BFREV_B32"], SCALAR["BREV_B32"], SCALAR["BREV_B64"]), _reverse),
    **dict.fromkeys((VECTOR["FFBH_U32"], SCALAR["FLBIT_I32_B32"], SCALAR["FLBIT_I32_B64"]), _leading_zeros),
    VECTOR["CNDMASK_B32"]: lambda a, b, flag: np.where(flag, b, a),
    **{SCALAR[f"CSELECT_B{bits}"]: lambda a, b, flag: np.where(flag, a, b) for bits in (32, 64)},
}


@cache
def operation_of(row: Formula, with_flag: bool = False) -> Operation:
    """The flag follows the result. Raises NotModelled, whatever the operands would be."""
    if any(type is not FLAG and type.bits < 32 for type in (row.result, *row.operands)):
        raise NotModelled

    def operation(*words: Bits) -> tuple[Bits, ...]:
        rest, operands = list(words), list[Any]()
        for type in row.operands:
            number = Number(rest.pop(0) + (rest.pop(0) if type.bits == 64 else ()), type.dtype)
            operands.append(number if type.significant is None else number & type.significant)
        result = _REPLACED.get(row, row.function)(*operands).astype(row.result.dtype)
        flag: Any = row.flag(result, *operands) if with_flag and row.flag else None
        return (*words_of(result.bits), *([] if flag is None else [flag.bits]))

    try:
        widths = [width for type in row.operands for width in ([1] if type is FLAG else [32] * (type.bits // 32))]
        operation(*(constant(0, width) for width in widths))
    except (TypeError, AttributeError, ValueError, OverflowError):
        raise NotModelled from None
    return operation
