"""The finding `missing wait`, for loads that go straight into LDS.

Addresses decide what such a load writes, so this follows the run: each word of LDS keeps the wave that last loaded
into it, and that load's number in the wave's queue. No wave may touch it before a wait has covered that.
"""

from collections.abc import Collection
from functools import partial

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Effect
from wavecc.backend.objects.code import CodeObject
from wavecc.common.targets import Feature
from wavecc.runners.simulator.accesses import Accesses, Part, Stored
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.program import Action, Segment
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.pipeline.waits import VECTOR, Waits, counts, form_of
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.state import Batch, Cohort
from wavecc.runners.simulator.values import Array

_CAPACITY = 63  # a load with this many instructions behind it has returned


def _is_transfer(instruction: mir.Instruction) -> bool:
    return isinstance(op := instruction.op, Access) and op.to_lds


class Transfers(Check):
    def __init__(self, module: CodeObject, reporter: Reporter) -> None:
        self._module, self._reporter = module, reporter
        self._has_transfer: dict[Segment, bool] = {}
        self._loads: dict[mir.Instruction, int] = {}

    def start(self, batch: Batch) -> None:
        self._is_watching = False
        self._words: Array | None = None  # three rows: the wave, the number in its queue, and the instruction
        self._issued, self._returned = np.zeros((2, len(batch.numbers)), np.int64)

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        if not self._is_watching:
            if segment not in self._has_transfer:
                self._has_transfer[segment] = any(map(_is_transfer, segment.instructions))
            if not self._has_transfer[segment]:
                return actions
            self._is_watching = True
            cohort.batch.on_access.append(self._access)
        watched, pending = [], set(segment.instructions)
        for action in actions:
            if (instruction := action.instruction) in pending:
                pending.remove(instruction)
                if VECTOR in form_of(instruction.opcode, bool(instruction.results), self._counts_stores_apart).queues:
                    watched.append(Action(instruction, self._issue, False))
                elif instruction.op.effect is Effect.WAIT and VECTOR in (left := counts(instruction.text, False)):
                    watched.append(Action(instruction, partial(self._wait, left[VECTOR]), False))
            watched.append(action)
        return watched

    def follows(self, cohort: Cohort, slots: Collection[str]) -> bool:
        return self._is_watching

    @property
    def _counts_stores_apart(self) -> bool:
        return self._module.target.has(Feature.VSCNT)

    def _issue(self, cohort: Cohort) -> None:
        self._issued[cohort.rows] += 1
        self._wait(_CAPACITY, cohort)

    def _wait(self, left: int, cohort: Cohort) -> None:
        rows = cohort.rows
        self._returned[rows] = np.maximum(self._returned[rows], self._issued[rows] - left)

    def _access(self, accesses: Accesses, part: Part, stored: Stored | None) -> None:
        if part.region.space is not Space.LDS:
            return
        cohort, instruction = accesses.cohort, accesses.instruction
        if self._words is None:
            self._words = np.zeros((3, len(part.region.data) // 4), np.int32)
        places = (part.starts[:, None] + np.arange(0, accesses.size, 4)) >> 2
        if _is_transfer(instruction):
            rows = cohort.rows[accesses.all_positions()[part.chosen] // cohort.wave, None]
            number = self._loads.setdefault(instruction, len(self._loads))
            for column, value in zip(self._words, (rows, self._issued[rows], number), strict=True):
                column[places] = value
            return
        rows, numbers, loads = self._words[:, places]
        if (is_early := numbers > self._returned[rows]).any():
            load = list(self._loads)[loads[is_early][0]]
            left = int((self._issued[rows] - numbers)[is_early].min())
            message = f"LDS is used before a wait such as 's_waitcnt vmcnt({left})' has covered the load into it"
            masks, note = accesses.masks(part, is_early.any(axis=1)), f"the load is {self._module.describe(load)}"
            self._reporter.report(Waits.kind, message, instruction, cohort, masks, [(note, load)])
