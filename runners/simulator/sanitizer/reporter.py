"""Turns what a check saw into a finding, with its places, its wave and its lanes."""

from collections.abc import Sequence
from itertools import dropwhile

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import Diagnostic, Location
from wavecc.common.sources import is_library
from wavecc.runners.simulator.faults import Culprit, Fault, Undefined
from wavecc.runners.simulator.findings import Finding, Findings
from wavecc.runners.simulator.origins import origin_of
from wavecc.runners.simulator.reports import Reports, origin_notes
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.trail import Use
from wavecc.runners.simulator.values import Array, expand

UNINITIALISED = "uninitialised memory"


class Reporter:
    def __init__(self, reports: Reports, findings: Findings) -> None:
        self._reports, self._module, self.findings = reports, reports.module, findings
        self._given: set[object] = set()
        self._frames: dict[mir.Instruction, list[Location]] = {}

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
        if self.is_new(kind, instruction):
            self._given.add(self._key(kind, instruction))
            self.give(kind, message, instruction, cohort, masks, others, row)

    def give(
        self,
        kind: str,
        message: str,
        instruction: mir.Instruction,
        cohort: Cohort,
        masks: Array,
        others: Sequence[tuple[str, mir.Instruction]] = (),
        row: int = 0,
        rival: Culprit | None = None,
    ) -> None:
        """As `report`, for a check that knows by itself what is new. `rival` ran the first of the others."""
        if cohort.batch.broken_sites:  # the run will fail for that, and what follows from it would only mislead
            return
        masks = expand(masks, cohort.size, 1)
        row = int(np.flatnonzero(masks)[0]) if masks.any() else row
        who = cohort.name_first(masks) if masks.any() else cohort.name_wave(row)
        diagnostic = self._at(instruction, f"{kind}: {message}, in {who}")
        notes = [Diagnostic("note", text, self._at(other, text).location) for text, other in others]
        diagnostic = diagnostic._replace(notes=(*diagnostic.notes, *notes))
        wave = int(cohort.batch.numbers[cohort.rows[row]])
        other = rival and Finding("other access", notes[0], others[0][1], rival.wave, rival.lanes)
        self.findings.add(Finding(kind, diagnostic, instruction, wave, int(masks[row, 0]), other))

    def report_undefined(self, fault: Undefined, instruction: mir.Instruction) -> None:
        """Each load is blamed once, and not for every later use of its value."""
        if instruction in self._given or not fault.culprit:
            return
        self._given.add(instruction)
        origin = origin_of(Use(self._reports.trail, instruction))
        cause = Reports(origin.load.trail).place(origin.load.instruction) or origin.load if origin else instruction
        if {(UNINITIALISED, cause), self._key(UNINITIALISED, instruction)}.isdisjoint(self._given):
            self._given |= {(UNINITIALISED, cause), self._key(UNINITIALISED, instruction)}
            diagnostic = self._at(instruction, f"{UNINITIALISED}: {fault.message}")
            diagnostic = diagnostic._replace(notes=(*diagnostic.notes, *origin_notes(origin)))
            self.findings.add(Finding(UNINITIALISED, diagnostic, instruction, fault.culprit.wave, fault.culprit.lanes))

    def frames(self, instruction: mir.Instruction) -> list[Location]:
        """Its place and the calls that it was inlined through, from the first that is not in a library's header."""
        if instruction not in self._frames:
            places = [self._module.location(instruction), *self._module.callers(instruction)]
            known = [place for place in places if place and place.line]
            self._frames[instruction] = list(dropwhile(lambda place: is_library(place.file), known)) or known
        return self._frames[instruction]

    def line_of(self, instruction: mir.Instruction) -> object:
        """The same for all instructions that a finding would show at one line."""
        place = self._at(instruction, "").location
        return (place.file, place.line) if place and place.line else instruction

    def _key(self, kind: str, instruction: mir.Instruction) -> object:
        return kind, next(iter(self.frames(instruction)), instruction)

    def _at(self, instruction: mir.Instruction, message: str) -> Diagnostic:
        fault = Fault(message)
        fault.instruction = instruction
        return self._reports.describe(fault)
