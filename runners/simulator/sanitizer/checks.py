"""What the engine knows of the sanitizer: a list of checks, each of which may add actions to a segment."""

from typing import Protocol

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.program import Action, Segment
from wavecc.runners.simulator.sanitizer.pipeline.checks import pipeline_checks
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.state import Batch, Cohort


class Check(Protocol):
    def start(self, batch: Batch) -> None: ...

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        """The cohort is about to run these actions, and then `segment.last`. Returns those that it is to run."""


def checks_for(module: mir.Module, reporter: Reporter) -> list[Check]:
    return [*pipeline_checks(module, reporter)]
