"""What the operation does to values.

A *total* is the operation over the values of a set of lanes. A word that depends on values is a *shape* of up to three
totals: any function of their bits, such as the high word of one, or the carry of a sum of two. After each instruction
the algebra asks whether the new shape equals, for all values, a shape of one total of the sets combined. So it needs no
list of the ways to add 64 bits, or to compare floats by keys.

Float sums and products are not computed. Their totals stand for the operation in some order, and have rules instead.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from wavecc.checker import reference
from wavecc.checker.cases import Subject
from wavecc.checker.prover import halves, numbers
from wavecc.checker.prover.logic import (
    FALSE,
    LANE_SETS,
    NARROWED,
    PASSED,
    SYMBOLS,
    TRUE,
    Bit,
    Bits,
    all_of,
    any_of,
    as_number,
    constant,
    share_a_lane,
)
from wavecc.checker.prover.numbers import Number, Operation, TooComplex, is_nan, words_of
from wavecc.common.operations import SCALARS, Strategy

MOST_TOTALS = len(SYMBOLS)
_MOST_VIEWS = 8

_INTEGER = {
    **dict.fromkeys(("add", "sub"), np.add),
    **{"mul": np.multiply, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **{f"{sign}{name}": function for sign in "su" for name, function in (("min", np.minimum), ("max", np.maximum))},
}
_ROUNDING = {"fadd": "ADD", "fsub": "ADD", "fmul": "MUL"}


class Shape:
    def __init__(self, function: Callable[..., Bits], symbols: Sequence[Bits], views: Sequence["Shape"] = ()) -> None:
        self.of, self.arity = cache(function), len(symbols)
        self.bits = self.of(*symbols)
        # The shapes of one total that it was made from. A later result may turn out to be one of them.
        self.views: tuple[Shape, ...] = tuple(dict.fromkeys([self, *views] if self.arity == 1 else views))[:_MOST_VIEWS]


class Term(NamedTuple):
    """An operand that depends on values."""

    shape: Shape
    totals: tuple[int, ...]  # among those of the instruction


Operand: TypeAlias = Term | Bits  # the bits are constant


class Outcome(NamedTuple):
    """A word of a result."""

    shape: Shape
    # If it has one total: whether each of the instruction's is taken in (1), left out (0) or taken away (-1).
    # Otherwise it has them all, as they are.
    signs: tuple[int, ...] | None


def negate_float(a: Bits) -> Bits:
    return (*a[:-1], ~a[-1])


class Algebra:
    def __init__(self, subject: Subject, is_uniform: bool) -> None:
        self.is_narrow = subject.reduction.scalar.bits < 32
        reduction = subject.reduction._replace(scalar=SCALARS["f32"]) if self.is_narrow else subject.reduction
        self.name, self.width, self.wave = reduction.operation.name, reduction.scalar.bits, subject.wave
        self.is_float, self.is_uniform = reduction.scalar.is_float, is_uniform
        self.rounding = _ROUNDING.get(self.name)  # the instruction, if the order of combining matters
        self.is_idempotent = self.name in ("and", "or") or "min" in self.name or "max" in self.name
        self._is_in_order = bool(self.rounding) and subject.strategy == Strategy.LOOP
        self.symbols = [symbol[: self.width] for symbol in SYMBOLS]
        self._shapes: dict[tuple[Bits, int], Shape] = {}
        self.plain = self._words_as_shapes(lambda total: total)
        self._finished = self._words_as_shapes(self.finish)
        self.passed = [self._shape(halves.passed, 1)] if self.is_narrow else self.plain
        self.narrowing = cache(lambda row: halves.narrowing(row, lambda a, total: self.differ(a, self.finish(total))))
        self._start = int(reference.start_of(reduction))
        self.outcomes = cache(self._outcomes)
        self.mixtures = cache(self._mixtures)
        self.constant = cache(self._constant)
        self.round = cache(self._round)

    def _shape(self, function: Callable[..., Bits], arity: int, views: Sequence[Shape] = ()) -> Shape:
        shape = Shape(function, self.symbols[:arity], views)
        return self._shapes.setdefault((shape.bits, arity), shape)

    def _constant(self, bits: Bits) -> Shape:
        return Shape(lambda: bits, [])

    def _words_as_shapes(self, function: Callable[[Bits], Bits]) -> list[Shape]:
        def word(index: int, total: Bits) -> Bits:
            return words_of(function(total))[index]

        return [self._shape(partial(word, index), 1) for index in range(self.width // 32)]

    # Values

    def combine(self, a: Bits, b: Bits) -> Bits:
        """Associative and commutative in every bit, so a set of lanes has one total."""
        if not self.is_float:
            dtype = f"{'i' if self.name in ('smin', 'smax') else 'u'}{self.width // 8}"
            combined: object = _INTEGER[self.name](Number(a, dtype), Number(b, dtype))
            assert isinstance(combined, Number)
            return combined.bits
        is_minimum, nan_wins = "min" in self.name, self.name in ("fminimum", "fmaximum")
        ranks = [(*numbers.ordered(x, "f"), ~is_nan(x) if nan_wins == is_minimum else is_nan(x)) for x in (a, b)]
        return numbers.select(numbers.less(*ranks), *((a, b) if is_minimum else (b, a)))

    def finish(self, total: Bits) -> Bits:
        """The result for a total."""
        if self.name == "fsub":
            return (*total[:-1], ~total[-1] & any_of(total[:-1]))  # 0 - 0 is +0
        return numbers.subtract(constant(0, self.width), total) if self.name == "sub" else total

    def differ(self, a: Bits, b: Bits) -> Bit:
        """Any NaN is as good as another."""
        return ~(numbers.same(a, b) | (is_nan(a) & is_nan(b) if self.is_float else FALSE))

    def is_result(self, bits: Bits, total: Bits) -> bool:
        """For all values."""
        if self.is_narrow:
            alike = [NARROWED[0]] if self.name == "fsub" else [NARROWED[0], PASSED[0]]
            return total == self.symbols[0] and any(bits[:16] == word[:16] for word in alike)
        return self.differ(bits, self.finish(total)) == FALSE

    def _mixtures(self, arity: int) -> list[tuple[tuple[int, ...], Bits]]:
        """The ways to make one total of several, those that take in few first."""
        if self.rounding or self.is_uniform:
            choices = [signs for signs in product((0, 1), repeat=arity) if sum(signs) == 1]
        else:
            choices = list(product((0, 1, -1) if self.name in ("add", "sub") else (0, 1), repeat=arity))
        found = []
        for signs in sorted((s for s in choices if 1 in s), key=lambda s: (-s.count(0), s.count(-1))):
            taken, dropped = ([x for x, s in zip(self.symbols, signs, strict=False) if s == sign] for sign in (1, -1))
            with suppress(TooComplex):
                found.append((signs, reduce(numbers.subtract, dropped, reduce(self.combine, taken))))
        return found

    def bits_of(self, operands: Sequence[Operand], totals: Sequence[Bits] | None = None) -> list[Bits]:
        totals = totals or self.symbols
        return [o.shape.of(*(totals[n] for n in o.totals)) if isinstance(o, Term) else o for o in operands]

    def _outcomes(self, operation: Operation, operands: tuple[Operand, ...], arity: int) -> list[Outcome | Bits] | None:
        """None if they are too complex to follow."""
        words = cache(lambda *totals: operation(*self.bits_of(operands, totals)))

        def word(index: int, *totals: Bits) -> Bits:
            return words(*totals)[index]

        views = [view for operand in operands if isinstance(operand, Term) for view in operand.shape.views]
        try:
            return [
                self._recognize(bits, arity, views) or Outcome(self._shape(partial(word, index), arity, views), None)
                for index, bits in enumerate(words(*self.symbols[:arity]))
            ]
        except TooComplex:
            return None

    def _recognize(self, bits: Bits, arity: int, views: Sequence[Shape]) -> Outcome | Bits | None:
        if as_number(bits) is not None:
            return bits
        numbers.bounded(bits[-1])
        for signs, total in self.mixtures(arity):
            for view in dict.fromkeys([*self.plain, *self._finished, *views]):
                with suppress(TooComplex):
                    if len(view.bits) == len(bits) and view.of(total) == bits:
                        return Outcome(view, signs)
        return None

    # Sets of lanes

    def mix(self, signs: Sequence[int], sets: Sequence[Bit]) -> tuple[Bit, Bit]:
        """The set of a mixture, and where it has one: each lane must count once."""
        (lanes, *taken), dropped = ([x for x, s in zip(sets, signs, strict=True) if s == sign] for sign in (1, -1))
        faults = FALSE
        for more in taken:
            if self.name != "xor" and not self.is_idempotent:
                faults |= share_a_lane(lanes, more)
            if self._is_in_order:
                faults |= ~self._is_last(lanes, more) & ~self._is_last(more, lanes)
            lanes = lanes ^ more if self.name == "xor" else lanes | more
        for less in dropped:
            faults |= share_a_lane(less, ~lanes)
            lanes &= ~less
        return lanes, ~faults

    def _is_last(self, lanes: Bit, others: Bit) -> Bit:
        """Whether the set is one lane, above all the others."""
        both, later, faults = lanes | others, FALSE, []
        for lane in LANE_SETS[self.wave - 1 :: -1]:
            faults.append(~(share_a_lane(lanes, lane) & later))
            later |= share_a_lane(both, lane)
        return all_of(faults)

    # Float sums and products

    def _round(self, name: str, operands: tuple[Operand, ...], arity: int) -> list[Outcome] | list[Bits] | None:
        """The words of a float instruction's result, if it is a total or a constant."""
        words = self.bits_of(operands)
        if self.is_uniform or len(words) != self.width // 16 or self.rounding != name.replace("SUB", "ADD"):
            return None
        a, b = sum(words[: len(words) // 2], ()), sum(words[len(words) // 2 :], ())
        pair = [a, negate_float(b) if name == "SUB" else b]
        neutral = constant(1 << self.width - 1 if self.name == "fsub" else self._start, self.width)
        rest = [bits for bits in pair if bits != neutral] or [neutral]
        if len(rest) == 1 and as_number(rest[0]) is not None:
            return None if is_nan(rest[0]) == TRUE else list(words_of(rest[0]))

        forms, signs = set[str](), [0] * arity
        for bits in rest:
            if (found := self._form(bits, arity)) is None:
                return None
            forms.add(found[0])
            for total in found[1:]:
                signs[total] += 1
        is_difference = bool(forms & {"finished", "zero"}) and "plain" not in forms and self.name == "fsub"
        if max(signs, default=0) != 1 or not (forms == {"plain"} or is_difference):
            return None
        return [Outcome(shape, tuple(signs)) for shape in (self._finished if is_difference else self.plain)]

    def _form(self, bits: Bits, arity: int) -> tuple[str] | tuple[str, int] | None:
        if as_number(bits) == 0:
            return ("zero",)
        for total, symbol in enumerate(self.symbols[:arity]):
            for form, wanted in (
                ("plain", symbol),
                ("finished", self.finish(symbol)),
                ("negated", negate_float(symbol)),
            ):
                if self.differ(bits, wanted) == FALSE:
                    return form, total
        return None
