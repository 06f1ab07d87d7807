"""Runs each launch twice: interpreted, and with every segment compiled before its first pass. The two must agree.

`pytest --compiled` does that for all tests.
"""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import wavecc
from wavecc.runners.simulator.findings import Findings
from wavecc.runners.simulator.native import heat
from wavecc.runners.simulator.native.session import Session
from wavecc.runners.simulator.runner import Simulator


class Tally:
    """Of the second runs."""

    instructions = compiled = 0


class _QuietFindings(Findings):
    def add(self, finding):
        self.found.append(finding)
        if self.are_errors:
            raise wavecc.SimulationError(finding.diagnostic)


def _outcome(method, simulator, *arguments):
    """All that a launch gives: its counts, memory, output and findings, or its error."""
    findings = simulator.findings and _QuietFindings(
        simulator.findings.are_errors, is_rehearsed=simulator.findings.is_rehearsed
    )
    silent = dict.fromkeys(("observer", "progress", "on_output", "on_fault"))
    seen = []

    def look(simulator, launch, arrays, report):
        seen.extend([report.instructions, bytes(launch.host.output)])
        seen.extend(region.data[: region.size].tobytes() for _, region, _ in arrays._copies if region.padding is None)

    with patch.object(Simulator, "_take_effect", look):
        try:
            result = method(replace(simulator, findings=findings, **silent), *arguments)
            seen.append(result and result[0] is not None and result[0].tobytes())
        except wavecc.SimulationError as error:
            seen = [str(error)]
    return seen, [(str(each), each.wave, each.lanes) for each in (findings.found if findings else ())]


@contextmanager
def twins():
    tally, run_session = Tally(), Session.run

    def counting(session, *arguments):
        unfinished = run_session(session, *arguments)
        tally.compiled += session._state.instructions
        return unfinished

    def twice(method):
        def run(simulator, *arguments, **settings):
            launch = partial(method, **settings)
            with patch.object(heat.Heat, "is_wanted", lambda *_: False):
                interpreted = _outcome(launch, replace(simulator, bound=None), *arguments)
            with patch.object(Session, "run", counting):
                compiled = _outcome(launch, simulator, *arguments)
            passes_default_limit = not simulator.max_steps and "the step limit of" in str(interpreted[0][0])
            if not passes_default_limit:  # which follows the speed
                assert compiled == interpreted
            tally.instructions += compiled[0][0] if isinstance(compiled[0][0], int) else 0
            return launch(simulator, *arguments)

        return run

    with (
        patch.object(heat, "IS_EAGER", True),
        patch.object(Simulator, "run", twice(Simulator.run)),
        patch.object(Simulator, "call", twice(Simulator.call)),
    ):
        yield tally
