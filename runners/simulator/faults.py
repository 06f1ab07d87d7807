"""What goes wrong in a run, before the engine knows where."""

from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import Location


class Fault(Exception):
    """What one instruction did wrong. The engine adds the place."""

    def __init__(self, message: str, *notes: str) -> None:
        super().__init__(message)
        self.message = message
        self.notes = notes
        self.instruction: mir.Instruction | None = None  # unless it is the one that is running
        self.location: Location | None = None  # in the source, where the program itself has told it
        self.is_about_code = False  # the MIR is at fault, not the program that it came from
