"""Turns what a check saw into a finding, with its places, its wave and its lanes."""

from collections.abc import Callable, Sequence

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import Diagnostic
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.findings import Finding, Findings
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import Array, expand


class Reporter:
    def __init__(self, module: mir.Module, findings: Findings, describe: Callable[[Fault], Diagnostic]) -> None:
        self._module, self._findings, self._describe = module, findings, describe
        self._given: set[object] = set()

    def is_new(self, kind: str, instruction: mir.Instruction) -> bool:
        """Whether the instruction's place has no finding of this kind yet. If it has, a check can save its work."""
        return self._key(kind, instruction) not in self._given

    def report(
        self,
        kind: str,
        message: str,
        instruction: mir.Instruction,
        cohort: Cohort,
        masks: Array,
        others: Sequence[tuple[str, mir.Instruction]] = (),
        row: int = 0,
    ) -> None:
        """Gives "KIND: MESSAGE, in lanes ... of wave ...", with a note at each of the other instructions.

        `masks` has the lanes at fault in each wave of the cohort. The first wave with any is named, or else `row`.
        """
        if not self.is_new(kind, instruction):
            return
        self._given.add(self._key(kind, instruction))
        masks = expand(masks, cohort.size, 1)
        row = int(np.flatnonzero(masks)[0]) if masks.any() else row
        who = cohort.name_first(masks) if masks.any() else cohort.name_wave(row)
        diagnostic = self._at(instruction, f"{kind}: {message}, in {who}")
        notes = [Diagnostic("note", text, self._at(other, text).location) for text, other in others]
        diagnostic = diagnostic._replace(notes=(*diagnostic.notes, *notes))
        wave = int(cohort.batch.numbers[cohort.rows[row]])
        self._findings.add(Finding(kind, diagnostic, instruction, wave, int(masks[row, 0])))

    def _key(self, kind: str, instruction: mir.Instruction) -> object:
        place = self._module.location(instruction)
        return kind, place if place and place.line else instruction

    def _at(self, instruction: mir.Instruction, message: str) -> Diagnostic:
        fault = Fault(message)
        fault.instruction = instruction
        return self._describe(fault)
