"""Finds lanes that pass a barrier by, and go on to use memory or to wait at another.

Lanes that have returned are switched off just as those that skip the barrier are, and LLVM may place what they do
before returning after the barrier. So an access counts only where the source must have it after the barrier too.
"""

from collections.abc import Collection
from functools import partial

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.runners.simulator.accesses import Accesses, Part, Stored
from wavecc.runners.simulator.memory import Region, Space
from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.state import EXEC, Batch, Cohort
from wavecc.runners.simulator.values import Array

KIND = "divergent barrier"
_LAUNCHED = ("launched.0", "launched.1")  # slots that keep EXEC as it was at first


def is_telling(region: Region) -> bool:
    """Whether lanes that use it may need the barrier."""
    return region.is_common and not region.read_only.startswith("constant")


class Barriers(Check):
    def __init__(self, program: Executable, reporter: Reporter) -> None:
        self._module, self._flow, self._reporter = program.module, program.flow, reporter
        self._machine = program.machine
        self._absent: dict[mir.Instruction, Array] = {}  # from each barrier, as a mask for each wave
        self._last_present: dict[mir.Instruction, Array] = {}  # at each barrier that stands in a loop

    def start(self, batch: Batch) -> None:
        batch.registers.update(zip(_LAUNCHED, map(batch.registers.__getitem__, EXEC), strict=True))
        self._absent, self._last_present = {}, {}
        self._batch, self.latest = batch, np.full(len(batch.numbers), None)  # each wave's last access
        batch.on_access.append(self._access)
        batch.on_missed_barrier.append(self._miss)

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        if segment.last is None or segment.last.op.effect is not Effect.BARRIER:
            return actions
        return [*actions, Action(segment.last, partial(self._arrive, segment.last, segment.block), is_shown=False)]

    def follows(self, cohort: Cohort, slots: Collection[str]) -> bool:
        return any(np.count_nonzero(absent[cohort.rows]) for absent in self._absent.values())

    def _arrive(self, barrier: mir.Instruction, block: int, cohort: Cohort) -> None:
        rows, active = cohort.rows, cohort.active.mask
        for earlier, absent in list(self._absent.items()):
            if np.count_nonzero(guilty := absent[rows] & active):
                self._report(earlier, cohort, guilty, "they go on to this barrier", barrier)
        missing = np.where(active != 0, self._machine.load(cohort, _LAUNCHED[: cohort.wave // 32]).bits & ~active, 0)
        if np.count_nonzero(missing) and self._reporter.is_new(KIND, barrier):
            none = np.zeros((len(cohort.batch.numbers), 1), active.dtype)
            self._absent.setdefault(barrier, none.copy())[rows] |= missing
            if any(block in loop for loop in self._flow.loops.values()):
                self._last_present.setdefault(barrier, none)[rows] = active

    def _access(self, accesses: Accesses, part: Part, stored: Stored | None) -> None:
        if not is_telling(part.region):
            return
        cohort, access = accesses.cohort, accesses.instruction
        if self._batch.on_undefined:  # which only a lenient launch has
            self.latest[cohort.rows] = access
        active = cohort.active.mask
        for barrier, absent in list(self._absent.items()):
            guilty = absent[cohort.rows] & active
            if not np.count_nonzero(guilty):
                continue
            if not self._follows(barrier, access):
                has_rejoined = (active & ~guilty != 0) & (not self._may_be_merged(barrier, accesses, part))
                if barrier in self._last_present:  # lanes that return from a loop at different times meet too
                    has_rejoined &= self._last_present[barrier][cohort.rows] & ~active == 0
                guilty = np.where(has_rejoined, guilty, 0)
            if np.count_nonzero(guilty):
                self._report(barrier, cohort, guilty, f"they go on to this {accesses.verb}", access)

    def _report(self, barrier: mir.Instruction, cohort: Cohort, guilty: Array, note: str, at: mir.Instruction) -> None:
        del self._absent[barrier]
        message = "part of the wave waits here, and the rest passes it by"
        self._reporter.report(KIND, message, barrier, cohort, guilty, [(note, at)])

    def _miss(self, barrier: mir.Instruction, rows: Array, is_elsewhere: Array) -> None:
        """Whole waves may end early, and may leave a loop that has a barrier in different passes."""
        if not self._reporter.is_new(KIND, barrier):
            return
        if is_elsewhere.any():
            cohort = Cohort(self._batch, rows[is_elsewhere][:1], {})
            message = "some waves of the workgroup wait here, and others at another barrier"
            self._reporter.report(KIND, message, barrier, cohort, np.zeros((1, 1), int))
        elif not any(barrier in self._flow.blocks[block] for loop in self._flow.loops.values() for block in loop):
            for access, row in dict(zip(self.latest[rows], rows, strict=True)).items():
                if access and self._follows(barrier, access):
                    message = "some waves of the workgroup wait here, and others pass it by"
                    notes, cohort = [("they go on to this access", access)], Cohort(self._batch, np.array([row]), {})
                    self._reporter.report(KIND, message, barrier, cohort, np.zeros((1, 1), int), notes)

    def _follows(self, barrier: mir.Instruction, access: mir.Instruction) -> bool:
        """Whether the source has the access further down. In a loop, that says nothing."""
        for first, second in zip(
            self._reporter.frames(barrier)[::-1], self._reporter.frames(access)[::-1], strict=False
        ):
            if first != second:
                return barrier not in self._last_present and first.file == second.file and first < second
        return False

    def _may_be_merged(self, barrier: mir.Instruction, accesses: Accesses, part: Part) -> bool:
        """LLVM makes one access of two that end their paths, and that one has no place of its own.

        In code with no places at all, a load from LDS counts even so: that is what a barrier is for.
        """
        own, waits = self._module.location(accesses.instruction), self._module.location(barrier)
        if waits is None:
            return accesses.verb != "load" or part.region.space is not Space.LDS
        return own is None or (own.column == 0 and waits.column != 0)
