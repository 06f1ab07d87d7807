"""What every runner offers. Each is made with its code and its own settings."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

from wavecc.runners.buffers import Array

Progress: TypeAlias = Callable[[int, int], None]  # is given the units done, and their total


SANITIZE_MODES = ("warn", "error", "off")


class Remarks:
    """What a report holds beside its tuple of figures, which callers unpack and compare."""

    @cached_property
    def findings(self) -> list[str]:
        return []

    output = ""  # of printf


class Report(Protocol):
    """A runner adds figures of its own."""

    @property
    def instructions(self) -> int | None: ...

    @property
    def waves(self) -> int: ...

    @property
    def findings(self) -> list[str]: ...

    @property
    def output(self) -> str: ...

    def _asdict(self) -> dict[str, Any]: ...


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
