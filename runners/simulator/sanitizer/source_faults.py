"""Judges the operands of probes: the findings `oversized shift` and `sync mask`, and an index past a member array."""

import re
from functools import partial

import numpy as np

from wavecc.backend.ir import probes
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import UNSIGNED, Array, ballot, expand, may_be_set, spread
from wavecc.runners.waves import name_lanes

_PROBE = re.compile(rf"{probes.MARK} (\w+) (\d{{1,9}})")


class SourceFaults(Check):
    def __init__(self, program: Executable, reporter: Reporter) -> None:
        self._machine, self._reporter = program.machine, reporter
        self._actions: dict[Segment, list[Action]] = {}

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        if segment not in self._actions:
            self._actions[segment] = list(map(self._watched, actions))
        return self._actions[segment]

    def _watched(self, action: Action) -> Action:
        probe = action.instruction
        if not (found := _PROBE.fullmatch(sites.assembly_text(probe) or "")) or not probe.read:
            return action
        (kind, limit), operand = found.groups(), probe.read[0]
        read = self._machine.source(operand, 32 * len(self._machine.place(operand).slots))
        judge = partial(self._mask, probe) if kind == probes.MASK else partial(self._limit, probe, kind, int(limit))

        def step(cohort: Cohort) -> None:
            value, lanes = read(cohort), cohort.active.mask
            if not may_be_set(value.bits >= int(limit)):
                return
            undefined = value.undefined_lanes(cohort.wave)  # which is a fault of its own, if anything comes of it
            judge(cohort, value.bits, lanes if undefined is None else lanes & ~undefined)

        return action._replace(step=step)

    def _limit(self, probe: mir.Instruction, kind: str, limit: int, cohort: Cohort, bits: Array, lanes: Array) -> None:
        if not np.count_nonzero(masks := ballot(bits >= limit + (kind == probes.END), cohort.wave) & lanes):
            return
        number = _first(bits.view(f"i{bits.itemsize}"), masks, cohort)
        if kind == probes.SHIFT:
            self._reporter.report(
                "oversized shift", f"a {limit}-bit value is shifted by {number}", probe, cohort, masks
            )
        else:
            message = f"index {number} leaves an array of {limit} that is a member of a struct"
            self._reporter.report("out-of-bounds", message, probe, cohort, masks)

    def _mask(self, probe: mir.Instruction, cohort: Cohort, bits: Array, lanes: Array) -> None:
        masks = bits.astype(UNSIGNED[cohort.wave])
        if masks.shape[1] == 1:
            callers = cohort.active.mask
        else:  # for each lane, those that give the same mask
            parts = [(masks == masks[:, n, None]) * (cohort.active.mask & 1 << n) for n in range(cohort.wave)]
            callers = np.bitwise_or.reduce(parts)
        if not np.count_nonzero(guilty := ballot(masks != callers, cohort.wave) & lanes):
            return
        mask, present = _first(masks, guilty, cohort), _first(callers, guilty, cohort)
        others = name_lanes([lane for lane in range(64) if (mask & ~present or present & ~mask) >> lane & 1])
        problem = f"names {others}, which did not make" if mask & ~present else f"leaves out {others}, which made"
        self._reporter.report("sync mask", f"the mask {mask:#x} {problem} the call with it", probe, cohort, guilty)


def _first(values: Array, masks: Array, cohort: Cohort) -> int:
    """The value of the first lane in the masks."""
    return int(expand(values, cohort.size, cohort.wave)[spread(expand(masks, cohort.size, 1))][0])
