"""What one lane of a register, or a scalar register, can hold.

A word is a list of cases, under conditions that exclude each other. Where none applies, the word is *vague*: it has
some value, of which nothing is known. So it is always sound to drop a case, or to narrow its condition.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count, islice
from typing import NamedTuple, TypeAlias

from wavecc.checker.prover.algebra import MOST_TOTALS, Algebra, Operand, Outcome, Shape, Term
from wavecc.checker.prover.logic import (
    FALSE,
    TRUE,
    Bit,
    Bits,
    any_of,
    as_number,
    constant,
    meet,
    numbers_of,
    share_a_lane,
    some,
)
from wavecc.checker.prover.numbers import Operation, TooComplex

_MOST_CASES, _MOST_CONSTANTS = 10, 4  # of one word. A uniform value is multiplied by any count, and may have more.
_MOST_IF_UNIFORM = 70
_MOST_IN_TABLE = 130
_LARGE = 100  # nodes of a bit, for each lane of the wave


class Case(NamedTuple):
    where: Bit
    shape: Shape | None  # None if the word does not depend on values
    parts: Bits  # the set of lanes of each of the shape's totals, or else the word's bits
    # Float totals of the same lanes may be rounded differently. Those with the same origin are not.
    origins: tuple[int, ...] = ()


class Word(NamedTuple):
    cases: tuple[Case, ...] = ()
    undefined: Bit = FALSE  # where any bit may be. The cases mean nothing there.

    @property
    def exact(self) -> Bits | None:
        """The bits, if they are known wherever they are defined."""
        if len(self.cases) == 1 and self.cases[0].shape is None and self.cases[0].where == TRUE:
            return self.cases[0].parts
        return None

    def only(self, where: Bit) -> "Word":
        if where == FALSE:
            return UNDEFINED
        return self if where == TRUE else Word(self.cases, self.undefined | ~where)


def known(bits: Bits) -> Word:
    return Word((Case(TRUE, None, bits),))


UNDEFINED, VAGUE, ZERO = Word((), TRUE), Word(), known(constant(0))

Reveal: TypeAlias = Callable[[Case], Case]  # rids a case of the lane's own mask


class Combination(NamedTuple):
    """One case of each operand."""

    where: Bit
    operands: tuple[Operand, ...]
    sets: Bits
    origins: tuple[int, ...]


def project(case: Case, hidden: Bit, given: Bit) -> Case:
    """The case without the hidden variables: it is kept where `given` leaves them no say."""
    where = ~some(hidden, given, ~case.where)
    ones = {part: some(hidden, given, part) for part in case.parts if part not in (TRUE, FALSE)}
    for part, one in ones.items():
        where &= ~share_a_lane(one, some(hidden, given, ~part))
    return case._replace(where=where, parts=tuple(ones.get(part, part) for part in case.parts))


class Words:
    """The operations on words, for one proof."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.unrecognized: dict[Shape, Case] = {}  # where each first arose
        self._new_origin = count(1)
        self._origins: dict[object, int] = {}
        self._evaluate = cache(_evaluate)

    def new_origin(self) -> int:
        return next(self._new_origin) if self.algebra.rounding else 0

    def forget_origins(self) -> None:
        """To be called when variables change their meaning."""
        self._origins.clear()

    def choose(self, options: Iterable[tuple[Bit, Word]]) -> Word:
        """The conditions exclude each other."""
        undefined, conditions = FALSE, dict[tuple[Case, ...], Bit]()
        for where, word in options:
            if where == TRUE:
                return word
            missing = where & word.undefined
            undefined |= missing
            if missing != where:
                conditions[word.cases] = conditions.get(word.cases, FALSE) | where
        if len(conditions) == 1 and any_of(conditions.values()) | undefined == TRUE:
            return Word(next(iter(conditions)), undefined)
        cases = (case._replace(where=case.where & where) for some, where in conditions.items() for case in some)
        return Word(self._gather(cases), undefined)

    def blend(self, where: Bit, new: Word, old: Word) -> Word:
        return self.choose([(where, new), (~where, old)])

    def _gather(self, cases: Iterable[Case]) -> tuple[Case, ...]:
        alike: dict[Shape | None, list[Case]] = {}
        for case in cases:
            if case.where != FALSE:
                alike.setdefault(case.shape, []).append(case)
        of_values = [shape for shape in alike if shape and shape.arity]
        for shape in of_values[self._most(_MOST_CASES) :]:
            del alike[shape]
        return tuple(map(self._join, alike.values()))

    def tabulate(self, vector: Sequence[Word]) -> Sequence[Word]:
        """With a case for each number, if the words hold few and their bits have grown large. A pointer that has gone
        round a ring needs that: each of its bits has to remember many lanes.
        """
        cases = {case for word in vector for case in word.cases}
        shapes = [case.shape for case in cases if case.shape]
        if any(shape.arity for shape in shapes):
            return vector
        if not shapes and all(bit.node_count() < _LARGE * len(vector) for case in cases for bit in set(case.parts)):
            return vector
        tables = {case: [case] for case in cases if case.shape}
        for case in cases - tables.keys():
            options = list(islice(numbers_of(case.parts, case.where), _MOST_IN_TABLE + 1))
            if len(options) > _MOST_IN_TABLE:
                return vector
            tables[case] = [Case(where, self.algebra.constant(constant(number)), ()) for where, number in options]
        return [
            Word(self._gather(row for case in word.cases for row in tables[case]), word.undefined) for word in vector
        ]

    def untabulate(self, word: Word) -> Word:
        if all(case.parts for case in word.cases):
            return word
        cases = (
            case if case.parts or not case.shape else Case(case.where, None, case.shape.bits) for case in word.cases
        )
        return Word(self._gather(cases), word.undefined)

    def _most(self, usual: int) -> int:
        return _MOST_IF_UNIFORM if self.algebra.is_uniform else usual

    def _join(self, cases: list[Case]) -> Case:
        if len(cases) == 1:
            return cases[0]
        wheres = tuple(case.where for case in cases)

        def either(column: Bits) -> Bit:
            if len(set(column)) == 1:
                return column[0]
            return any_of(where & part for where, part in zip(wheres, column, strict=True) if part != FALSE)

        def origin(column: tuple[int, ...]) -> int:
            return column[0] if len(set(column)) == 1 else self._origins.setdefault((wheres, column), self.new_origin())

        columns = list(zip(*(case.parts for case in cases), strict=True))
        parts = {column: either(column) for column in set(columns)}
        origins = tuple(map(origin, zip(*(case.origins for case in cases), strict=True)))
        return Case(any_of(wheres), cases[0].shape, tuple(parts[column] for column in columns), origins)

    def apply(
        self, operation: Operation | str, words: Sequence[Word], results: int, reveal: Reveal, can_hide: bool = False
    ) -> list[Word]:
        """`operation` may also name float arithmetic: ADD, SUB or MUL. With `can_hide`, no operand is a flag, and a
        word of ones or of zeros may make another irrelevant.
        """
        cases: list[list[Case]] = [[] for _ in range(results)]
        plain = [next((case for case in word.cases if case.shape is None), None) for word in words]
        if callable(operation) and all(plain):
            where = TRUE
            for case in filter(None, plain):
                where &= case.where
            outputs = self._evaluate(operation, *(case.parts for case in plain if case)) if where != FALSE else ()
            for found, bits in zip(cases, outputs, strict=False):
                found.append(Case(where, None, bits))
        if can_hide and any(case and len(set(case.parts)) == 1 for case in plain):
            words = list(map(self._with_vague_case, words))
        if not callable(operation) or any(case.shape for word in words for case in word.cases):
            cases = [list(map(reveal, found)) for found in cases]
            for combination in self.combinations(words, reveal):
                if combination.sets or not callable(operation):
                    for found, result in zip(cases, self._on_values(operation, combination), strict=False):
                        found += [result] if result else []
        undefined = any_of({word.undefined for word in words})
        return [Word(self._gather(found), undefined) for found in cases]

    def _with_vague_case(self, word: Word) -> Word:
        """It passes for a total, but `_on_values` drops whatever depends on that."""
        where = ~any_of(case.where for case in word.cases) & ~word.undefined
        if where == FALSE:
            return word
        return word._replace(
            cases=(*word.cases, Case(where, self.algebra.plain[0], (FALSE,), (-next(self._new_origin),)))
        )

    def _on_values(self, operation: Operation | str, combination: Combination) -> Iterator[Case | None]:
        where, operands, sets, origins = combination
        outcomes: Sequence[Outcome | Bits] | None
        if callable(operation):
            outcomes = self.algebra.outcomes(operation, operands, len(sets))
        else:
            outcomes = self.algebra.round(operation, operands, len(sets))
            origins = (self.new_origin(),) * len(sets)
        mixed: dict[tuple[int, ...], tuple[Bit, Bit]] = {}
        for outcome in outcomes or ():
            if not isinstance(outcome, Outcome):
                yield Case(where, None, outcome)
            elif any(origin < 0 and sign for origin, sign in zip(origins, outcome.signs or origins, strict=True)):
                yield None
            elif outcome.signs is None:
                case = Case(where, outcome.shape, sets, origins)
                self.unrecognized.setdefault(outcome.shape, case)
                yield case
            else:
                if outcome.signs not in mixed:
                    mixed[outcome.signs] = self.algebra.mix(outcome.signs, sets)
                lanes, is_total = mixed[outcome.signs]
                yield Case(where & is_total, outcome.shape, (lanes,), (origins[outcome.signs.index(1)],))

    def combinations(self, words: Sequence[Word], reveal: Reveal) -> list[Combination]:
        found = [Combination(TRUE, (), (), ())]
        for word in words:
            cases = [part for case in word.cases for part in ([case] if case.shape else self._constants(case, reveal))]
            found = [extended for before in found for case in cases if (extended := _extend(before, case))]
        return found

    def _constants(self, case: Case, reveal: Reveal) -> list[Case]:
        if as_number(case.parts) is not None:
            return [case]
        case = reveal(case)
        options = islice(numbers_of(case.parts, case.where), self._most(_MOST_CONSTANTS))
        return [Case(where, None, constant(number, len(case.parts))) for where, number in options]


def _evaluate(operation: Operation, *words: Bits) -> tuple[Bits, ...]:
    try:
        return operation(*words)
    except TooComplex:
        return ()


def _extend(before: Combination, case: Case) -> Combination | None:
    where = before.where & case.where
    if where == FALSE:
        return None
    if case.shape is None or not case.parts:
        return before._replace(where=where, operands=(*before.operands, case.shape.bits if case.shape else case.parts))
    totals, numbers = list(zip(before.sets, before.origins, strict=True)), []
    for lanes, origin in zip(case.parts, case.origins, strict=True):
        same = (n for n, total in enumerate(totals) if total[1] == origin and not meet(total[0] ^ lanes, where))
        numbers.append(next(same, len(totals)))
        if numbers[-1] == len(totals):
            totals.append((lanes, origin))
    if len(totals) > MOST_TOTALS:
        return None
    return Combination(where, (*before.operands, Term(case.shape, tuple(numbers))), *zip(*totals, strict=True))
