"""The state of waves in flight. Waves that stand at the same instruction form a cohort and step together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.faults import Culprit, Undefined
from wavecc.runners.simulator.memory import Memory
from wavecc.runners.simulator.trail import Trail
from wavecc.runners.simulator.values import (
    UNDEFINED,
    Array,
    Lanes,
    Value,
    Word,
    all_lanes,
    expand,
    join,
    plain,
)

T = TypeVar("T")

# A slot names 32 bits of a register: "v3", "s4", "%7.1", or one of these.
EXEC, VCC, SCC, M0 = ("exec_lo", "exec_hi"), ("vcc_lo", "vcc_hi"), "scc", "m0"


@dataclass(eq=False)
class Batch:
    """The waves that are in flight together: some whole workgroups, in order."""

    wave: int  # the wave size
    numbers: Array  # each wave's number in the launch
    group_waves: int  # in one workgroup
    registers: dict[str, Word]  # as they were when all waves last stood together
    memory: Memory
    name_wave: Callable[[int], str]  # from its number
    trail: Trail
    on_undefined: Callable[[Undefined], None] | None = None  # with it, the waves go on as if the bits were defined
    on_return: Callable[["Cohort"], None] | None = None
    broken_sites: set[int] = field(default_factory=set)
    launch_groups: int = 1  # in all its batches
    on_access: list[Callable[..., None]] = field(default_factory=list)  # see `Accesses.announce`
    on_barrier: list[Callable[[Array | None], None]] = field(default_factory=list)  # as these waves, or all, leave one
    # In a lenient launch: the barrier, the rows that miss it, and whether each waits at another or has ended.
    on_missed_barrier: list[Callable[[mir.Instruction, Array, Array], None]] = field(default_factory=list)
    on_grid_barrier: list[Callable[[], None]] = field(default_factory=list)
    is_watched: Callable[[Any], bool] = lambda accesses: False  # by more than the checks, so it cannot be compiled yet
    stand_in: Any = None  # while steps are traced, the `native.segments.Tracer` that takes their accesses and fences


class Registers(dict[str, Word]):
    """A cohort's registers. One that it has not touched is cut from the batch's on first use."""

    def __init__(self, batch: Batch, rows: Array) -> None:
        self.batch = batch
        self.rows = rows
        self.borrowed: dict[str, Word] = {}

    def __missing__(self, slot: str) -> Word:
        word = self.batch.registers.get(slot, UNDEFINED)
        if len(self.rows) < len(self.batch.numbers):
            word = plain(word).take(self.rows)
        self[slot] = self.borrowed[slot] = word
        return word

    def written(self) -> list[str]:
        return [slot for slot, word in self.items() if self.borrowed.get(slot) is not word]


class Overlay(dict[str, Word]):
    """Stands in for a cohort's registers during one step. It notes what is read, and holds what is written."""

    def __init__(self, fetch: Callable[[str], Word]) -> None:
        self._fetch = fetch
        self.read: dict[str, Word] = {}
        self.dropped: list[str] = []

    def __missing__(self, slot: str) -> Word:
        if slot not in self.read:
            self.read[slot] = self._fetch(slot)
        return self.read[slot]

    def pop(self, slot: str, default: Any = None) -> Any:
        self.dropped.append(slot)

    def apply_to(self, registers: dict[str, Word]) -> None:
        registers.update(self)
        for slot in self.dropped:
            registers.pop(slot, None)


class Move(NamedTuple):
    """Where an instruction took an operand's values, for an observer. None stands for the scalar unit."""

    data: mir.Operand
    sources: Array | None  # the lane that each lane reads, or that the scalar unit does
    receivers: Array | None  # a lane mask
    named: Array | None = None  # the lane that each lane asked for, if some asked across halves that a permute cannot


class Cohort:
    __slots__ = ("_remembered", "active", "batch", "move", "registers", "rows", "size", "wave")

    def __init__(self, batch: Batch, rows: Array, written: Mapping[str, Word]) -> None:
        self.batch = batch
        self.rows = rows  # ascending places in the batch
        self.size = len(rows)
        self.wave = batch.wave
        self.registers = Registers(batch, rows)
        self.registers.update(written)
        self.active = all_lanes(batch.wave)
        self._remembered: tuple[object, Any] = (None, None)
        self.move: Move | None = None
        self.reload_exec()

    def reload_exec(self) -> None:
        """To be called after EXEC is written."""
        low = self.registers[EXEC[0]]
        mask = plain(low) if self.wave == 32 else join(low, self.registers[EXEC[1]], self.active)
        if mask.unknown is not None and np.count_nonzero(mask.unknown):
            self.use_undefined(self.name_first(mask.unknown).undefined("a branch depends on an undefined value"))
            self.registers.update({slot: Value(plain(self.registers[slot]).bits) for slot in EXEC})
        self.active = Lanes(mask.bits)

    def remember(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """Computes, unless the key is the last one given. Neighbouring instructions often repeat some work."""
        if self._remembered[0] != key:
            self._remembered = key, compute()
        return self._remembered[1]

    def positions(self) -> Array | None:
        """wave * lanes + lane for each active lane, or None if all are active."""
        return None if self.active.full else np.flatnonzero(expand(self.active.flags, self.size, self.wave))

    def name_wave(self, row: int) -> Culprit:
        number = int(self.batch.numbers[self.rows[row]])
        return Culprit(number, self.batch.name_wave(number))

    def name_lanes(self, row: int) -> Culprit:
        """The active lanes of one wave."""
        return self.name_wave(row)._replace(lanes=int(expand(self.active.mask, self.size, 1)[row, 0]))

    def name_first(self, masks: Array) -> Culprit:
        """The lanes of the first wave whose mask is not empty."""
        row = int(np.flatnonzero(masks)[0])
        return self.name_wave(row)._replace(lanes=int(masks[row].item()))

    def use_undefined(self, fault: Undefined) -> None:
        if not self.batch.on_undefined:
            raise fault
        self.batch.on_undefined(fault)

    def require_lanes(self, value: Value, message: str) -> Array:
        """The bits of a value that must be defined in every active lane."""
        undefined = value.undefined_lanes(self.wave)
        if undefined is not None and np.count_nonzero(undefined := undefined & self.active.mask):
            self.use_undefined(self.name_first(undefined).undefined(message))
        return value.bits

    def require_scalar(self, value: Value, message: str) -> Array:
        if value.unknown is not None and np.count_nonzero(value.unknown):
            self.use_undefined(self.name_wave(int(np.flatnonzero(value.unknown)[0])).undefined(message))
        return value.bits

    def part(self, rows: Array) -> "Cohort":
        """A copy of some of the waves."""
        written = {slot: plain(self.registers[slot]).take(rows) for slot in self.registers.written()}
        return Cohort(self.batch, self.rows[rows], written)

    def split(self, taken: Array) -> tuple["Cohort", "Cohort"]:
        """The waves whose flag is set, and the others."""
        if self.size == len(self.batch.numbers):
            self.batch.registers.update(self.registers)
            self.registers.clear()
        return self.part(np.flatnonzero(taken)), self.part(np.flatnonzero(~taken))


def merge(cohorts: list[Cohort]) -> Cohort:
    if len(cohorts) == 1:
        return cohorts[0]
    rows = np.sort(np.concatenate([cohort.rows for cohort in cohorts]))
    places = [rows.searchsorted(cohort.rows) for cohort in cohorts]
    slots = {slot for cohort in cohorts for slot in cohort.registers.written()}
    batch = cohorts[0].batch
    written: dict[str, Word] = {
        slot: _merge_values([plain(cohort.registers[slot]) for cohort in cohorts], places, len(rows), batch.wave)
        for slot in slots
    }
    return Cohort(batch, rows, written)


def _merge_values(parts: list[Value], places: list[Array], size: int, wave: int) -> Value:
    if all(part is parts[0] for part in parts):
        return parts[0]
    if any(part.bits.shape[1] > 1 or part.holes is not None for part in parts):
        hollow = Value(UNDEFINED.bits, None, all_lanes(wave).mask)
        parts = [hollow if part is UNDEFINED else part for part in parts]

    def stack(arrays: list[Array | None]) -> Array | None:
        given = [(place, array) for place, array in zip(places, arrays, strict=True) if array is not None]
        if not given:
            return None
        stacked = np.zeros((size, max(array.shape[1] for _, array in given)), given[0][1].dtype)
        for place, array in given:
            stacked[place] = array
        return stacked

    bits = stack([part.bits for part in parts])
    assert bits is not None
    return Value(bits, stack([part.unknown for part in parts]), stack([part.holes for part in parts]))
