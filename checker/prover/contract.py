"""The inputs of a call site, and its right results, as conditions.

A proof follows one group, which may be any. Its lanes and EXEC are variables. Of the other lanes' masks it knows only
what the contract says about each on its own. Every active lane is in some group, so it is enough that the lanes of the
followed one get right results.

One set of variables stands for the mask of whichever lane is being looked at, so a word may depend on them only while
it stays in its lane.
"""

from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from wavecc.checker import reference
from wavecc.checker.cases import Subject
from wavecc.checker.prover import numbers
from wavecc.checker.prover.logic import (
    ACTIVE,
    FALSE,
    LANE_SETS,
    LEADER,
    MASK,
    MEMBER,
    TRUE,
    Bit,
    all_of,
    any_of,
    constant,
    equal,
    lowest,
    numbers_of,
    set_of,
    share_a_lane,
)
from wavecc.checker.prover.words import VAGUE, Case, Combination, Word, Words, known
from wavecc.common.operations import EXCLUSIVE, INCLUSIVE, Strategy


class Facts(NamedTuple):
    """What holds of an active lane's mask."""

    if_member: Bit
    otherwise: Bit


class Contract:
    def __init__(self, subject: Subject, words: Words, lanes: int) -> None:
        """Only `lanes` may be active, or be named by a mask."""
        self.subject, self.words, self.wave = subject, words, subject.wave
        wave, lane_bits = subject.wave, subject.lane_bits
        self.allowed = allowed = constant(lanes, 64)
        self.members = tuple(MEMBER[lane] & allowed[lane] for lane in range(wave))
        others = allowed if lane_bits is None else constant(0, wave)
        self.active = tuple(self.members[lane] | ACTIVE[lane] & others[lane] for lane in range(wave))
        effective = tuple(MASK[lane] & self.active[lane] for lane in range(wave))
        self.holds = any_of(self.members)
        self.leaders: tuple[Bit, ...] | None = None  # under the weak contract
        self.own_bits = (TRUE,) * wave  # a further fact, kept apart since lanes with the same facts share work

        if lane_bits is not None:  # then all groups are followed at once
            self.groups = [
                tuple(FALSE if (lane ^ other) & ~lane_bits else self.active[other] for other in range(wave))
                for lane in range(wave)
            ]
            self.facts = [Facts(equal(effective, group), FALSE) for group in self.groups]
            return
        self.groups = [self.members] * wave
        is_valid = any_of(effective)
        if subject.strategy == Strategy.LOOP:
            self.leaders = lowest([LEADER[lane] & self.active[lane] for lane in range(wave)])
            self.holds &= any_of(self.leaders)
            is_led = equal(lowest(effective), self.leaders)
            self.facts = [Facts(is_led, is_valid & ~is_led)] * wave
        else:
            is_apart = all_of(~(MASK[lane] & self.members[lane]) for lane in reversed(range(wave)))
            self.facts = [Facts(equal(effective, self.members), is_valid & is_apart)] * wave
            self.own_bits = MASK[:wave]

    def value(self, lane: int) -> list[Word]:
        lanes, origin = (TRUE, 0) if self.words.algebra.is_uniform else (LANE_SETS[lane], self.words.new_origin())
        cases = [Case(TRUE, shape, (lanes,), (origin,)) for shape in self.words.algebra.passed]
        return [Word((case,)).only(self.active[lane]) for case in cases]

    def mask(self, lane: int) -> list[Word]:
        """A narrow mask stands for both halves of the wave, which no small diagram relates."""
        is_narrow = self.subject.reduction.mask_bits < self.wave
        words = numbers.words_of(tuple(map(and_, MASK, self.allowed)))
        return [(VAGUE if is_narrow else known(word)).only(self.active[lane]) for word in words]

    def counted(self, lane: int) -> tuple[Bit, ...]:
        """The lanes whose values this one's result takes in."""
        end = {INCLUSIVE: lane + 1, EXCLUSIVE: lane}.get(self.subject.reduction.kind, self.wave)
        return self.groups[lane][:end]

    def is_right(self, lane: int, result: Combination) -> Bit:
        """Where this is the lane's right result, whatever the values."""
        algebra, counted = self.words.algebra, self.counted(lane)
        bits, total = sum(algebra.bits_of(result.operands), ()), algebra.symbols[0]
        first = self._of_nothing()
        as_nothing = FALSE if result.sets else ~any_of(counted) & equal(bits[: len(first)], first)
        if algebra.is_uniform:
            sizes = [(where, size) for where, size in numbers_of(numbers.count(counted), result.where) if size]
            totals = [(where, reduce(algebra.combine, [total] * size)) for where, size in sizes]
            return as_nothing | any_of(where for where, total in totals if algebra.is_result(bits, total))
        if not result.sets:
            return as_nothing
        if len(result.sets) > 1 or not algebra.is_result(bits, total):
            return FALSE
        return ~share_a_lane(result.sets[0] ^ set_of(counted))

    def _of_nothing(self) -> tuple[Bit, ...]:
        alone, reduction = np.zeros((1, 1), np.uint64), self.subject.reduction
        first = reference.reduce(reduction._replace(kind=EXCLUSIVE), alone, alone.astype(np.intp))
        return constant(first.item(), reduction.scalar.bits)
