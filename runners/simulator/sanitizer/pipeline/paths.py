"""Follows each wave along its path, with a state that only the code decides.

So a segment is scanned once for each state that it is entered in, however many waves run it, and however often.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.runners.simulator.isa.machine import Step
from wavecc.runners.simulator.program import Action, Segment
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.state import Batch, Cohort
from wavecc.runners.simulator.values import Array


class Clash(NamedTuple):
    """An instruction that comes too soon after another."""

    instruction: mir.Instruction
    earlier: mir.Instruction
    message: str
    is_real: Callable[[Cohort], Array | bool] | None = None  # in each wave, if the code alone does not tell


class Scan(NamedTuple):
    state: tuple[Any, ...]  # after the last instruction. With nothing in flight, it is empty.
    clashes: list[Clash]
    probes: dict[mir.Instruction, Step]  # to run before these instructions, for the sake of `Clash.is_real`


class Rules(Protocol):
    kind: str  # of the findings
    earlier: str  # what they call the first instruction

    def scan(self, state: Any, instructions: list[mir.Instruction]) -> Scan: ...


class PathCheck(Check):
    def __init__(self, rules: Rules, module: CodeObject, reporter: Reporter) -> None:
        self.rules, self._module, self._reporter = rules, module, reporter
        self._states: list[Hashable] = [()]
        self._numbers: dict[Hashable, int] = {(): 0}
        self._scans: dict[tuple[Segment, int], tuple[int, Scan]] = {}
        self._blamed: set[mir.Instruction] = set()  # one finding for each, and not one for every later use
        self._of_waves = np.zeros(0, np.int32)  # the number of each wave's state, but for the cohort that is running
        self._rows: Array = self._of_waves  # of that cohort
        self._groups: list[tuple[int, Array | bool]] = []  # its states, each with a flag for the waves that are in it

    def start(self, batch: Batch) -> None:
        self._of_waves, self._groups = np.zeros(len(batch.numbers), np.int32), []

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        if cohort.rows is not self._rows:
            self._turn_to(cohort.rows)
        groups = self._groups
        for index, (number, waves) in enumerate(groups):
            after, scan = self._scans.get((segment, number)) or self._scan(segment, number)
            groups[index] = after, waves
            if scan.clashes or scan.probes:
                actions = self._watched(actions, segment, scan, waves)
        if len(groups) > 1 and all(number == after for number, _ in groups):
            self._groups = [(after, True)]
        return actions

    def states(self, rows: Array) -> Array:
        self._turn_to(rows[:0])
        return self._of_waves[rows]

    def set_states(self, rows: Array, numbers: list[int]) -> None:
        self._of_waves[rows] = numbers

    def after(self, segment: Segment, number: int) -> int | None:
        """The state that the segment leads to, unless it may give a finding."""
        after, scan = self._scans.get((segment, number)) or self._scan(segment, number)
        return after if all(clash.earlier in self._blamed for clash in scan.clashes) else None

    def _turn_to(self, rows: Array) -> None:
        for number, waves in self._groups:
            self._of_waves[self._rows if waves is True else self._rows[waves]] = number
        self._rows, numbers = rows, self._of_waves[rows]
        distinct = sorted(set(numbers.tolist()))
        self._groups = [(number, len(distinct) == 1 or numbers == number) for number in distinct]

    def _scan(self, segment: Segment, number: int) -> tuple[int, Scan]:
        scan = self.rules.scan(self._states[number], segment.instructions)
        if (after := self._numbers.setdefault(scan.state, len(self._states))) == len(self._states):
            self._states.append(scan.state)
        self._scans[segment, number] = after, scan
        return after, scan

    def _watched(self, actions: list[Action], segment: Segment, scan: Scan, waves: Array | bool) -> list[Action]:
        """A finding comes in its instruction's turn: only then are the lanes known, and a fault may come first."""
        before = {instruction: [Action(instruction, step, False)] for instruction, step in scan.probes.items()}
        for clash in scan.clashes:
            if clash.earlier not in self._blamed:
                before.setdefault(clash.instruction, []).insert(0, self._report(clash, waves))
        watched: list[Action] = []
        for action in actions:
            watched += before.pop(action.instruction, ())
            watched.append(action)
        return watched + before.get(segment.instructions[-1], [])

    def _report(self, clash: Clash, waves: Array | bool) -> Action:
        def step(cohort: Cohort) -> None:
            is_real = np.ravel(clash.is_real(cohort)) if clash.is_real else True
            at_fault = np.ones(cohort.size, bool) & waves & is_real
            if clash.earlier in self._blamed or not at_fault.any():
                return
            self._blamed.add(clash.earlier)
            masks = cohort.active.mask * at_fault[:, None]
            others = [(f"{self.rules.earlier} is {self._module.describe(clash.earlier)}", clash.earlier)]
            row = int(at_fault.argmax())
            self._reporter.report(self.rules.kind, clash.message, clash.instruction, cohort, masks, others, row)

        return Action(clash.instruction, step, False)
