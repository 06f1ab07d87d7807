"""The checks that a run gets."""

from wavecc.runners.simulator.program import Executable
from wavecc.runners.simulator.sanitizer.addresses import Addresses
from wavecc.runners.simulator.sanitizer.barriers import Barriers
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.pipeline.checks import pipeline_checks
from wavecc.runners.simulator.sanitizer.pipeline.paths import PathCheck
from wavecc.runners.simulator.sanitizer.pipeline.transfers import Transfers
from wavecc.runners.simulator.sanitizer.races import Races
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.sanitizer.source_faults import SourceFaults
from wavecc.runners.simulator.sanitizer.strays import Strays

PIPELINE = (PathCheck, Transfers)  # these come last, and may insert actions. The others only change or append some.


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
