"""Decides which segments are worth compiling. Until one is, this is all of the compiler that gets imported.

A segment is compiled once its code would have saved about half of what compiling it will cost.
"""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator import effort
from wavecc.runners.simulator.isa.machine import Step
from wavecc.runners.simulator.operands import Operands
from wavecc.runners.simulator.program import Action, Segment
from wavecc.runners.simulator.state import Cohort, Overlay
from wavecc.runners.simulator.values import plain, with_holes

IS_EAGER = False  # for tests: each segment is compiled before its first pass, and entered whatever that costs
_FIRST_PROFILE = 16  # passes. Later profiles come at each power of two.


class Heat:
    """Of one function, with or without the sanitizer's steps. It lasts from launch to launch."""

    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self.compiled: dict[Segment, int] = {}  # the address of its code
        self.refused: set[Segment] = set()  # by the compiler
        self.due: list[Segment] = []
        # The slots in which an instruction has met undefined bits. Its code then follows those, and does not give up.
        self.doubtful: dict[mir.Instruction, set[str]] = defaultdict(set)
        self.compiler: Any = None
        self._stale: set[Segment] = set()  # compiled before all that was known
        self._passes, self._lost = Counter[Segment](), Counter[Segment]()
        self._total, self._next_decision = 0, 0

    def is_wanted(self, segment: Segment, waves: int) -> bool:
        """Whether the compiler has work to do, or code for it that pays in a batch of so many waves."""
        if IS_EAGER and self._lacks_code(segment):
            self.due = [segment]
        return bool(self.due) or (segment in self.compiled and (IS_EAGER or self._saving(segment, waves) >= 0))

    def _saving(self, segment: Segment, waves: int) -> int:
        of_accesses = segment.accesses * effort.saving_of_access(waves * self._operands.wave)
        return int(effort.saving(segment.issued, waves) + of_accesses)

    def take_due(self) -> list[Segment]:
        due, self.due = self.due, []
        self._stale.difference_update(due)
        for segment in due:
            del self._lost[segment]
        return due

    def note_pass(self, segment: Segment, waves: int) -> bool:
        """The interpreter runs the segment once more in one batch. Returns whether to profile this pass."""
        passes = self._passes[segment] = self._passes[segment] + 1
        self.note_loss(segment, max(self._saving(segment, waves), 0))
        return passes >= _FIRST_PROFILE and not passes & passes - 1

    def note_loss(self, segment: Segment, cost: int) -> None:
        if not self._lacks_code(segment):
            return
        self._lost[segment] += cost
        self._total += cost
        if self._total < self._next_decision:
            return
        self._next_decision = self._total + effort.COMPILATION // 4
        prices = {each: effort.COMPILING_INSTRUCTION * each.weight for each in self._lost}
        hot = [each for each, lost in self._lost.items() if 16 * lost >= prices[each]]
        price = sum(map(prices.__getitem__, hot)) + (effort.COMPILATION if self.compiler else effort.FIRST_COMPILATION)
        if 2 * sum(map(self._lost.__getitem__, hot)) >= price:
            self.due = hot

    def _lacks_code(self, segment: Segment) -> bool:
        return (segment not in self.compiled or segment in self._stale) and segment not in self.refused

    def profiled(self, segment: Segment, actions: list[Action]) -> list[Action]:
        return [
            a._replace(step=partial(self._profile, segment, a.instruction, a.step)) if a.step else a for a in actions
        ]

    def _profile(self, segment: Segment, instruction: mir.Instruction, step: Step, cohort: Cohort) -> None:
        registers, active = cohort.registers, cohort.active
        cohort.registers = overlay = Overlay(registers.__getitem__)  # type: ignore[assignment]
        try:
            step(cohort)
        finally:
            cohort.registers = registers
            overlay.apply_to(registers)
        for slot, word in overlay.read.items():
            value = with_holes(plain(word), cohort.wave) if self._operands.holds_vector(slot) else plain(word)
            has_holes = value.holes is not None and np.count_nonzero(value.holes & active.mask)
            if (has_holes or value.unknown is not None) and slot not in self.doubtful[instruction]:
                self.doubtful[instruction].add(slot)
                self._stale.add(segment)
