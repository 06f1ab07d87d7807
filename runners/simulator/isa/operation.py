"""One row of the arithmetic tables: operand types, a NumPy function, and how undefined bits pass through it."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from wavecc.runners.simulator.values import UNSIGNED, Array, Lanes, Value, either, fill, settle

Function = Callable[..., Array]


class Type(NamedTuple):
    dtype: np.dtype[Any]
    significant: int | None = None  # the bits that the operation looks at, if not all
    steers: bool = False  # it chooses where the other operands' bits go, as a shift count does

    @property
    def bits(self) -> int:
        return 8 * self.dtype.itemsize

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def storage(self) -> np.dtype[Any]:
        return self.dtype if self is FLAG else UNSIGNED[self.bits]


FLAG = Type(np.dtype(bool), steers=True)  # SCC in a scalar instruction, and one bit of a lane mask in a vector one
TYPES = {
    **{f"{kind}{bits}": Type(np.dtype(f"{kind}{bits // 8}")) for kind in "uif" for bits in (16, 32, 64)},
    **{f"u{bits}": Type(UNSIGNED[32], (1 << bits) - 1) for bits in (8, 24)},
    **{f"n{bits}": Type(UNSIGNED[32], (1 << bits) - 1, steers=True) for bits in (2, 3, 5, 6)},
    "n4": Type(UNSIGNED[16], 15, steers=True),
    "n32": Type(UNSIGNED[32], steers=True),
    "high16": Type(UNSIGNED[32], 0xFFFF_0000),
    "flag": FLAG,
}


class Rule(Enum):
    """Which bits of the result an undefined bit of an operand spoils."""

    ALL = auto()
    BITWISE = auto()  # each result bit depends on at most one bit of each operand
    SUM = auto()  # the operands' own undefined bits, and those that a carry from them can reach
    UPWARD = auto()  # as in a product: no bit below the first that changes
    ORDER = auto()  # as in a comparison: none, if the operands' least and greatest possible values agree
    EQUALITY = auto()  # none, if defined bits already differ
    PACK = auto()  # the low half for the first operand, and the high half for the second
    HALVES = auto()  # the same half of the result


def same(operand: Array) -> Array:
    """Of a move or a conversion, which the row's types describe."""
    return operand


def nonzero(result: Array, *operands: Array) -> Array:
    """The SCC of most scalar operations."""
    return result != 0


class Formula:
    def __init__(self, types: str, function: Function, rule: Rule = Rule.ALL, flag: Function | None = None) -> None:
        """`types` has the result's first. `flag` gives the carry or SCC, from the result and the operands."""
        self.types = types
        self.result, *self.operands = (TYPES[name] for name in types.split())
        self.function = function
        self.rule = rule
        self.flag = flag
        self.saturating: Formula | None = None  # of a row that gives two halves: the same in the mode FP16_OVFL
        self._converted = [
            (index, type)
            for index, type in enumerate(self.operands)
            if type.significant is not None or type.dtype != type.storage
        ]
        self._storage = self.result.storage

    def reversed(self) -> "Formula":
        """With the first two operands swapped."""
        result, first, second, *rest = self.types.split()
        function, flag = self.function, self.flag
        swapped_flag = flag and (lambda total, a, b, *more: flag(total, b, a, *more))
        types = " ".join([result, second, first, *rest])
        return Formula(types, lambda a, b, *more: function(b, a, *more), self.rule, swapped_flag)

    def _typed(self, operands: Sequence[Array]) -> list[Array]:
        typed = list(operands)
        for index, type in self._converted:
            bits = typed[index]
            typed[index] = bits.view(type.dtype) if type.significant is None else bits & type.significant
        return typed

    def _evaluate(self, operands: Sequence[Array]) -> Array:
        result = self.function(*(self._typed(operands) if self._converted else operands))
        if result.dtype is not self.result.dtype:
            result = result.astype(self.result.dtype)
        return result if result.dtype is self._storage else result.view(self._storage)

    def apply(self, operands: Sequence[Value], active: Lanes) -> Value:
        bits = self._evaluate([operand.bits for operand in operands])
        holes, is_partial = None, False
        for operand in operands:
            if operand.holes is not None:
                holes = either(holes, operand.holes)
            if operand.unknown is not None:
                is_partial = True
        if not is_partial and (
            holes is None or holes is active.idle or self.rule is Rule.ALL or not np.count_nonzero(holes & active.mask)
        ):
            return Value(bits, None, holes)
        return settle(bits, self._spoiled(operands, bits, active))

    def apply_flag(self, result: Value, operands: Sequence[Value]) -> Value:
        assert self.flag
        if self.flag is nonzero:
            flag = nonzero(result.bits)
            if result.unknown is None:
                return Value(flag)
            return settle(flag, (result.unknown != 0) & (result.bits & ~result.unknown == 0))
        flag = self.flag(result.bits.view(self.result.dtype), *self._typed([operand.bits for operand in operands]))
        unknown = holes = None
        for operand in operands:
            holes = either(holes, operand.holes)
            unknown = either(unknown, None if operand.unknown is None else operand.unknown != 0)
        return Value(flag, unknown, holes)

    def _spoiled(self, operands: Sequence[Value], result: Array, active: Lanes) -> Array | None:
        """The result's undefined bits, found by trying the extremes of each operand's."""
        ruined = None  # the lanes with no defined bit left
        shadows: list[Array | None] = []
        for operand, type in zip(operands, self.operands, strict=True):
            has_holes = operand.holes is not None and np.count_nonzero(operand.holes & active.mask)
            shadow = operand.shadow() if has_holes else operand.unknown
            if shadow is not None and type.significant is not None:
                shadow = shadow & type.significant
            if shadow is not None and (type.steers or self.rule is Rule.ALL):
                ruined, shadow = either(ruined, shadow != 0), None
            shadows.append(shadow)

        spoiled = None if ruined is None else fill(ruined, result.dtype)
        if all(shadow is None for shadow in shadows):
            return spoiled
        if self.rule is Rule.EQUALITY:
            unknown = either(*shadows)
            assert unknown is not None
            return (unknown != 0) & ((operands[0].bits ^ operands[1].bits) & ~unknown == 0)
        if self.rule in (Rule.PACK, Rule.HALVES):
            return self._spoiled_halves(shadows)
        if self.rule is Rule.UPWARD and _is_narrow_addend(shadows):
            return either(spoiled, shadows[2])
        choices = map(_extremes, (operand.bits for operand in operands), shadows, self.operands)
        first, *others = (self._evaluate(choice) for choice in product(*choices))
        changed: Array = reduce(np.bitwise_or, (first ^ other for other in others))
        if self.rule is Rule.SUM:
            changed = reduce(np.bitwise_or, (shadow for shadow in shadows if shadow is not None), changed)
        elif self.rule is Rule.UPWARD:
            changed = changed | -changed
        elif self.rule is Rule.ORDER:
            changed = fill(changed != 0, result.dtype)
        return either(spoiled, changed)

    def _spoiled_halves(self, shadows: list[Array | None]) -> Array | None:
        if self.rule is Rule.HALVES:
            unknown = reduce(either, shadows)
            assert unknown is not None
            shadows = [unknown & 0xFFFF, unknown >> 16]
        width, spoiled = self.result.bits // 2, None
        for start, shadow in zip((0, width), shadows, strict=True):
            if shadow is not None:
                spoiled = either(spoiled, fill(shadow != 0, self._storage) & (1 << width) - 1 << start)
        return spoiled


def _is_narrow_addend(shadows: list[Array | None]) -> bool:
    """The common case of a 32-bit multiply-add done in 64 bits, where only the addend's high half is undefined."""
    match shadows:
        case [None, None, np.ndarray(size=1) as addend]:
            return bool(addend.item() == 0xFFFF_FFFF << 32)
    return False


def _extremes(bits: Array, shadow: Array | None, type: Type) -> list[Array]:
    if shadow is None:
        return [bits]
    least: Array = bits & ~shadow
    if type.dtype.kind == "i":
        least = least | shadow & 1 << type.bits - 1
    return [least, least ^ shadow]


def chain(inner: Function, outer: Function) -> Function:
    return lambda a, b, c: outer(inner(a, b), c)
