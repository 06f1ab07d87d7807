"""Notices a loop that comes round with nothing changed, so that it need not run up to the step limit."""

import numpy as np

from wavecc.runners.simulator.program import Segment
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import Word, plain

_INTERVAL = 1_000  # segments between two looks
_READS_ONLY = ("LOAD", "READ", "PERMUTE", "SWIZZLE")
_MEMORY = ("GLOBAL_", "FLAT_", "SCRATCH_", "BUFFER_", "DS_", "SI_SPILL", "S_STORE", "S_ATOMIC")


def _may_write_memory(segment: Segment) -> bool:
    opcodes = (instruction.opcode for instruction in segment.instructions)
    return any(opcode.startswith(_MEMORY) and not any(word in opcode for word in _READS_ONLY) for opcode in opcodes)


def _same(first: Word, second: Word) -> bool:
    a, b = plain(first), plain(second)
    return a is b or all(np.array_equal(getattr(a, name), getattr(b, name)) for name in ("bits", "unknown", "holes"))


class Repetition:
    """Follows one cohort while no other runs."""

    def __init__(self) -> None:
        self._count = 0
        self._start: Segment | None = None
        self._registers: dict[str, Word] = {}

    def repeats_at(self, segment: Segment, cohort: Cohort) -> bool:
        self._count += 1
        if self._start is segment:
            self._start, before = None, self._registers
            if all(slot in before and _same(word, before[slot]) for slot, word in cohort.registers.items()):
                return True
        elif self._count % _INTERVAL == 0:
            self._start, self._registers = segment, dict(cohort.registers)
        if self._start and _may_write_memory(segment):
            self._start = None
        return False
