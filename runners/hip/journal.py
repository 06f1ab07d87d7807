"""What a runtime has to tell, and how its reports name the process, the call and the allocations."""

import re
from collections.abc import Callable, Hashable
from typing import Literal, Protocol

from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import Diagnostic
from wavecc.runners.simulator.options import LaunchOptions

Kind = Literal["fault", "finding", "warning"]
Replay = Callable[[CodeObject, LaunchOptions], object]  # runs a launch again, from memory as it first was


class Journal(Protocol):
    wants_page: bool

    def tell(self, kind: Kind, key: Hashable, complete: Callable[[], Diagnostic]) -> None:
        """Reports, unless any process has done so with this key."""

    def progress(self, symbol: str, done: int, total: int) -> None:
        """Of a long launch, in workgroups, until `launched`."""

    def launched(self, symbol: str, waves: int, instructions: int) -> None: ...

    def show(self, module: CodeObject, symbol: str, options: LaunchOptions, replay: Replay) -> None:
        """Offers a launch that went wrong for the page."""


def key_of(diagnostic: Diagnostic) -> Hashable:
    """The same for two reports of one thing at one place, whatever their numbers and the template's instance."""
    has_line = diagnostic.location and diagnostic.location.line
    others = tuple(
        note.location if has_line else note.message for note in diagnostic.notes if note.location or not has_line
    )
    return re.match(r"[^:\d]*", diagnostic.message)[0], diagnostic.location, others  # type: ignore[index]
