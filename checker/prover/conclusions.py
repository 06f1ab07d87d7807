"""What a proof hands back from its process."""

from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.checker.cases import Cases


class Conclusion(NamedTuple):
    doubt: str | None  # why the site is not proved. None if it is.
    instruction: mir.Instruction | None = None  # at which the proof stopped
    suspects: Cases | None = None
