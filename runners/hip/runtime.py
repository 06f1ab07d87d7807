"""The state of one process's HIP runtime, and the reports that it makes."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from wavecc.common.diagnostics import Diagnostic
from wavecc.runners.hip.allocations import Allocations
from wavecc.runners.hip.client import Call, Client
from wavecc.runners.hip.journal import Journal, Kind, key_of
from wavecc.runners.hip.modules import Modules
from wavecc.runners.hip.places import Places
from wavecc.runners.hip.status import Refusal, Status
from wavecc.runners.simulator.device import Device
from wavecc.runners.simulator.origins import Origin
from wavecc.runners.simulator.trail import Use

STACK_LIMIT = 0


class Settings(NamedTuple):
    target: str | None = None
    sanitize: str = "error"
    max_steps: int | None = None


class Stream(NamedTuple):
    flags: int = 0
    priority: int = 0


@dataclass
class Event:
    flags: int
    seconds: float | None = None  # when it was recorded


class Runtime:
    """Every call completes before it returns, so streams and events have nothing to wait for."""

    def __init__(self, client: Client, settings: Settings, journal: Journal) -> None:
        self.client, self.settings, self.journal = client, settings, journal
        self.places, self.device = Places(client.pid), Device()
        self.memory = Allocations(self.device, client)
        self.modules = Modules(self.device, client, self.places, self.memory, settings.target)
        self.streams: dict[int, Stream] = {}
        self.events: dict[int, Event] = {}
        self.limits = {STACK_LIMIT: 1024, 2: 8 << 20}  # of the stack and of the heap
        self.flags = 0
        self.call = Call("", 0, ())  # the one that is being served
        self.last_errors: dict[int, Status] = {}  # by thread
        self.failed_launch = Status.Success  # until a call has waited for it
        self.origins: dict[Use, Origin | None] = {}  # of the stores whose undefined bytes a copy has met

    def wait(self) -> None:
        """With a GPU, the call that waits for a launch is the first to know of its fault."""
        status, self.failed_launch = self.failed_launch, Status.Success
        if status:
            raise Refusal(status)

    def tell(self, kind: Kind, diagnostic: Diagnostic, doing: str, key: Hashable = None) -> None:
        """`doing` is what the process does, as in "launches 'k'"."""
        severity = (
            "error" if kind == "fault" or (kind == "finding" and self.settings.sanitize == "error") else "warning"
        )

        def complete() -> Diagnostic:
            caller = self.places.line_before(self.call.caller)
            own = Diagnostic("note", f"{self.places.process} {doing}", caller if diagnostic.location else None)
            notes = (*diagnostic.notes, own, *self._allocation_notes(diagnostic))
            return diagnostic._replace(severity=severity, location=diagnostic.location or caller, notes=notes)

        self.journal.tell(kind, key or key_of(diagnostic), complete)

    def tell_of_call(self, kind: Kind, message: str) -> None:
        """Once for each line, or else for each caller."""
        caller, diagnostic = self.call.caller, Diagnostic("error", message)
        place = self.places.line_before(caller) or (self.places.file_at(caller), caller % 4096)
        self.tell(kind, diagnostic, f"calls {self.call.name}", (key_of(diagnostic), place))

    def _allocation_notes(self, diagnostic: Diagnostic) -> list[Diagnostic]:
        text = " ".join(each.message for each in (diagnostic, *diagnostic.notes))
        notes = []
        for number in dict.fromkeys(re.findall(r"\ballocation (\d+) \(", text)):
            if allocation := self.memory.numbered(int(number)):
                for verb, address in (("made", allocation.made_at), ("freed", allocation.freed_at)):
                    if place := address and self.places.line_before(address):
                        notes.append(Diagnostic("note", f"allocation {number} was {verb} here", place))
        return notes
