"""What the engine knows of the sanitizer: a list of checks, each of which may add actions to a segment."""

from typing import Protocol

from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.sanitizer.addresses import Addresses
from wavecc.runners.simulator.sanitizer.barriers import Barriers
from wavecc.runners.simulator.sanitizer.pipeline.checks import pipeline_checks
from wavecc.runners.simulator.sanitizer.races import Races
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.sanitizer.source_faults import SourceFaults
from wavecc.runners.simulator.sanitizer.strays import Strays
from wavecc.runners.simulator.state import Batch, Cohort


class Check(Protocol):
    def start(self, batch: Batch) -> None:
        """Each batch gets a shallow copy of the check, on which this sets whatever belongs to that batch alone."""

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        """The cohort is about to run these actions, and then `segment.last`. Returns those that it is to run."""


def forget_launch(checks: list[Check]) -> None:
    """The next may go on with what they know of the code, and with what they have reported."""
    for check in checks:
        if isinstance(check, Races):
            check.forget()


def checks_for(program: Executable, reporter: Reporter) -> list[Check]:
    module = program.module
    if reporter.findings.is_rehearsed:
        return [*pipeline_checks(module, reporter)]
    # The first three keep the actions that they make, so what they are given must not vary.
    return [
        SourceFaults(program, reporter),
        Races(program, reporter),
        Strays(program, reporter),
        Barriers(program, reporter),
        Addresses(program, reporter),
        *pipeline_checks(module, reporter),
    ]
