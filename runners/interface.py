"""What every runner offers. Each is made with its code and its own settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from wavecc.runners.buffers import Array

Progress: TypeAlias = Callable[[int, int], None]  # is given the units done, and their total


SANITIZE_MODES = ("warn", "error", "off")


@dataclass
class Report:
    """What a run tells of itself. A figure that its runner cannot measure is None."""

    instructions: int | None  # issued by all waves in the simulator, with s_waitcnt, s_nop and s_delay_alu
    waves: int
    device: str | None = None
    wave: int | None = None  # the device's subgroup size
    seconds: float | None = None  # of the kernel alone, by the device's timestamps
    findings: list[str] = field(default_factory=list)
    output: str = ""  # of printf


class Runner(Protocol):
    def call(self, name: str, arguments: Sequence[object], exec: object = None) -> tuple[Array | None, Report]:
        """Calls a plain function in one wave, or in many independent ones.

        An argument is a number for all lanes, an array [lanes] or an array [waves, lanes]; a pointer takes a buffer
        that all lanes share. Lanes past the arrays' length are inactive, and inactive lanes of the result are 0.
        """

    def run(self, name: str, arguments: Sequence[object], grid: object = 1, block: object = None) -> Report:
        """Runs `grid` workgroups of `block` threads, by default the kernel's fixed size or else one wave.

        Buffers are updated in place if the run succeeds.
        """
