"""A record of where undefined values were loaded and stored. `origins.py` reads it for a report."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.flow import Flow
from wavecc.runners.simulator.memory import Region, Space
from wavecc.runners.simulator.values import U16, Array

_DEEPEST = 8  # launches that a value is followed back through, so that old trails are freed


class Use(NamedTuple):
    """An instruction in one launch."""

    trail: "Trail"
    instruction: mir.Instruction


class Read(NamedTuple):
    """The first undefined byte that an instruction loaded."""

    space: Space
    name: str  # of the region
    offset: int
    writer: Use | None  # that stored it there, unless nothing has


class Writers:
    """The instructions that have stored undefined values on a device. A region has their numbers, byte by byte."""

    def __init__(self) -> None:
        self._numbers: dict[mir.Instruction, int] = {}
        self._uses: list[Use | None] = [None]

    def __getitem__(self, number: int) -> Use | None:
        return self._uses[number]

    def number(self, use: Use) -> int:
        if not (number := self._numbers.get(use.instruction, 0)) and len(self._uses) <= np.iinfo(U16).max:
            number = self._numbers[use.instruction] = len(self._uses)
            self._uses.append(use)
        if number and use.trail.depth < _DEEPEST:
            self._uses[number] = use
        return number


@dataclass(eq=False)
class Trail:
    """Of one launch."""

    module: mir.Module
    function: str
    flow: Flow
    writers: Writers
    reads: dict[mir.Instruction, Read] = field(default_factory=dict)
    depth: int = 0  # the earlier launches that its undefined values have passed through

    def note_load(self, instruction: mir.Instruction, region: Region, place: int) -> None:
        """`place` is in the region's data."""
        writer = None if region.writers is None else self.writers[int(region.writers[place])]
        if writer and writer.trail is not self:
            self.depth = max(self.depth, writer.trail.depth + 1)
        offset = place % region.stride if region.stride else place
        self.reads[instruction] = Read(region.space, region.name, offset, writer)

    def note_store(self, instruction: mir.Instruction, region: Region, starts: Array, size: int) -> None:
        region.own_writers()[starts[:, None] + np.arange(size)] = self.writers.number(Use(self, instruction))
