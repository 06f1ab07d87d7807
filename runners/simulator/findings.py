"""Faults that a run survives. Each is logged once for its place in the source, or else ends the run."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import Diagnostic, SimulationError


class Finding(NamedTuple):
    kind: str  # the words that open its message, such as "missing wait"
    diagnostic: Diagnostic
    instruction: mir.Instruction
    wave: int  # its number in the launch
    lanes: int  # a mask
    other: "Finding | None" = None  # the other access of a race

    def __str__(self) -> str:
        return str(self.diagnostic)


Listener: TypeAlias = Callable[[Finding], None]


@dataclass
class Findings:
    """Collects the findings of one run."""

    are_errors: bool = False
    quote: Callable[[Diagnostic], Diagnostic] | None = None  # adds the source lines
    listener: Callable[[Finding], None] | None = None  # hears of each, also of the one that ends the run
    found: list[Finding] = field(default_factory=list)
    is_rehearsed: bool = False  # a dry run of the MIR has sought all that is not particular to machine code

    def add(self, finding: Finding) -> None:
        diagnostic = finding.diagnostic._replace(severity="error" if self.are_errors else "warning")
        finding = finding._replace(diagnostic=self.quote(diagnostic) if self.quote else diagnostic)
        self.found.append(finding)
        if self.listener:
            self.listener(finding)
        if self.are_errors:
            raise SimulationError(finding.diagnostic)
        logging.getLogger("wavecc").warning("%s", str(finding))
