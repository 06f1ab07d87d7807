"""What a page must know of the whole run: how many steps each wave took, and who went wrong when."""

from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.common.diagnostics import Diagnostic, Error, diagnostics_of
from wavecc.driver.mangling import with_source_names
from wavecc.runners.simulator.findings import Finding
from wavecc.runners.simulator.observation import ObservedStep


class Wave(NamedTuple):
    """A run at stage final may begin with a dry run of the MIR, so a wave can run in both."""

    stage: str
    number: int


class Problem(NamedTuple):
    """An error or a finding. An error that no instruction caused has only its diagnostic."""

    diagnostic: Diagnostic
    finding: Finding | None = None
    wave: Wave | None = None
    moment: int = 0  # the steps that the wave had taken by then


def stage_of(instruction: mir.Instruction) -> str:
    return "final" if instruction.text else "mir"


def is_step(instruction: mir.Instruction) -> bool:
    return instruction.op.effect is not Effect.DEBUG


class Survey:
    """An observer, and a listener for faults and findings."""

    def __init__(self) -> None:
        self._counts = {stage: np.zeros(0, np.int64) for stage in ("mir", "final")}
        self._heard: list[Problem] = []

    def __call__(self, observed: ObservedStep) -> None:
        stage, waves = stage_of(observed.instruction), observed.waves
        if waves[-1] >= len(self._counts[stage]):
            self._counts[stage] = np.pad(self._counts[stage], (0, int(waves[-1]) + 1))
        self._counts[stage][waves] += is_step(observed.instruction)

    def hear(self, finding: Finding) -> None:
        wave = Wave(stage_of(finding.instruction), finding.wave)
        self._heard.append(Problem(finding.diagnostic, finding, wave, self.steps(wave)))
        if finding.other:
            self.hear(finding.other)

    def steps(self, wave: Wave) -> int:
        return int(self._counts[wave.stage][wave.number : wave.number + 1].sum())

    def problems(self, error: Error | None) -> list[Problem]:
        """The errors, and then the findings, each race followed by its other access as a note.

        A fault of a dry run that did not end the run is none.
        """
        causes = {(with_source_names(p.diagnostic.message), p.diagnostic.location): p for p in self._heard}
        errors = [
            causes.get((diagnostic.message, diagnostic.location), Problem(diagnostic))._replace(diagnostic=diagnostic)
            for diagnostic in (diagnostics_of(error) if error else ())
        ]
        others = {problem.finding: problem for problem in self._heard if problem.diagnostic.severity == "note"}
        listed = errors + [problem for problem in self._heard if problem.diagnostic.severity == "warning"]
        return [each for p in listed for each in (p, p.finding and others.get(p.finding.other)) if each]
