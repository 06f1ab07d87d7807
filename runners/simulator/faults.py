"""What goes wrong in a run, before the engine knows where."""

from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import Location
from wavecc.runners.waves import name_lanes


class Culprit(NamedTuple):
    """Who is at fault. It prints as a message names it."""

    wave: int  # its number in the launch
    wave_name: str
    lanes: int = 0  # a mask, or 0 for the wave as a whole

    def __str__(self) -> str:
        lanes = [lane for lane in range(64) if self.lanes >> lane & 1]
        return f"{name_lanes(lanes)} of {self.wave_name}" if lanes else self.wave_name

    def fault(self, message: str) -> "Fault":
        return Fault(f"{message} in {self}", culprit=self)

    def undefined(self, message: str) -> "Undefined":
        return Undefined(f"{message} in {self}", culprit=self)


class Fault(Exception):
    """What one instruction did wrong. The engine adds the place."""

    def __init__(self, message: str, *notes: str, culprit: Culprit | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.notes = notes
        self.culprit = culprit
        self.instruction: mir.Instruction | None = None  # unless it is the one that is running
        self.location: Location | None = None  # in the source, where the program itself has told it
        self.elsewhere: list[tuple[str, mir.Instruction]] = []  # more notes, each at another instruction
        self.is_about_code = False  # the MIR is at fault, not the program that it came from


class Undefined(Fault):
    """An undefined value is used. Its report names where the value came from."""
