"""Finds data races, by comparing each access with those that its bytes have had."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.accesses import Accesses, Part, Stored, elements
from wavecc.runners.simulator.faults import Culprit
from wavecc.runners.simulator.memory import Region, Space
from wavecc.runners.simulator.memory_operands import name_in_lds, variable_of
from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.history import History, Kind
from wavecc.runners.simulator.sanitizer.ordering import LANE, SHARED, Clocks, Order
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.sanitizer.traits import Sync, Traits, is_load, is_store
from wavecc.runners.simulator.state import Batch, Cohort
from wavecc.runners.simulator.values import UNSIGNED, Array, expand, spread

KIND = "data race"


class Visit(NamedTuple):
    """An instruction's accesses to one region, with an entry in the arrays for each cell of each."""

    accesses: Accesses
    region: Region
    history: History
    cells: Array
    stamps: Array


class Watch(NamedTuple):
    """What an instruction's accesses to a region are compared with, and what they leave."""

    history: History
    kind: Kind
    rivals: list[Kind]
    size: int
    stamp: int  # the instruction's part
    sync: Sync | None
    reads: bool
    flag_base: int
    is_uniform: bool  # all this holds only while each wave has one address


class Races(Check):
    def __init__(self, program: Executable, reporter: Reporter) -> None:
        self._program, self._reporter, self._traits = program, reporter, Traits(program)
        self.forget()
        self._instructions: list[mir.Instruction] = []  # by the number in their stamps
        self._numbers: dict[mir.Instruction, int] = {}
        self._atomics: set[mir.Instruction] = set()
        self._results: set[mir.Instruction] = set()  # loads that may be atomic, but count as plain beside an update
        self._settled: set[tuple[mir.Instruction, mir.Instruction]] = set()  # reported, or excused
        self._named: set[object] = set()  # lines of the source
        self._actions: dict[Segment, list[Action]] = {}

    def forget(self) -> None:
        self._clocks = Clocks()
        self._histories: dict[Space, dict[Region, History]] = {Space.GLOBAL: {}}  # each batch adds its own LDS
        self._flag_bases: dict[Space, dict[Region, int]] = {Space.GLOBAL: {}}

    def start(self, batch: Batch) -> None:
        self.order, self._actions = Order(batch, self._clocks), {}
        self._histories, self._flag_bases = self._histories | {Space.LDS: {}}, self._flag_bases | {Space.LDS: {}}
        batch.on_access.append(self._access)
        batch.on_barrier.append(self.order.pass_barrier)
        batch.on_grid_barrier.append(self.order.pass_grid_barrier)

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        if segment not in self._actions:
            syncs = ((action, None if action.step else self._traits.fence(action.instruction)) for action in actions)
            self._actions[segment] = [a._replace(step=partial(self._fence, sync)) if sync else a for a, sync in syncs]
        return self._actions[segment]

    def _fence(self, sync: Sync, cohort: Cohort) -> None:
        if cohort.batch.stand_in:
            cohort.batch.stand_in.fence(sync)
        else:
            self.order.fence(cohort.rows, sync)

    def watch(self, accesses: Accesses, part: Part) -> Watch | None:
        """For compiled code. The rivals are all that `_visit` may compare the access with."""
        instruction, history = accesses.instruction, self._history(part.region)
        if (stamp := self._stamp(instruction)) is None or history.is_too_large:
            return None
        sync, rivals = self._sync(accesses), [Kind.STORE]
        if accesses.verb == "load":
            kind = Kind.ATOMIC_LOAD if sync else Kind.LOAD
            rivals += [Kind.ATOMIC_WRITE] if not sync or instruction in self._results else []
        elif sync:
            may_meet_result = accesses.verb != "store" and not instruction.memory
            kind, rivals = Kind.ATOMIC_WRITE, [Kind.STORE, Kind.LOAD, *([Kind.ATOMIC_LOAD] if may_meet_result else [])]
        else:
            kind, rivals = Kind.STORE, list(Kind)
        own = stamp & (1 << self.order.time_shift) - 1
        base, is_uniform = self._flag_base(part.region) if sync else 0, self._traits.awaits_spread(accesses)
        return Watch(history, kind, rivals, _meant_size(accesses), own, sync, _reads(accesses), base, is_uniform)

    def _stamp(self, instruction: mir.Instruction) -> int | None:
        if instruction not in self._numbers:
            self._numbers[instruction] = len(self._instructions)
            self._instructions.append(instruction)
        return self.order.stamp(self._numbers[instruction])

    def _sync(self, accesses: Accesses) -> Sync | None:
        if sync := self._traits.atomic(instruction := accesses.instruction, accesses):
            self._atomics.add(instruction)
            if self._traits.reads_result(instruction):
                self._results.add(instruction)
        return sync

    def _history(self, region: Region) -> History:
        if region not in (histories := self._histories[region.space]):
            histories[region] = History(len(region.data), self.order)
        return histories[region]

    def _flag_base(self, region: Region) -> int:
        return self._flag_bases[region.space].setdefault(region, 977 * sum(map(len, self._flag_bases.values())))

    def _access(self, accesses: Accesses, part: Part, stored: Stored | None) -> None:
        if not (part.region.is_common and part.region.is_writable):
            return
        stamp, (threads, starts) = self._stamp(accesses.instruction), self._threads(accesses, part)
        if stamp is None or not len(starts):
            return
        sync = self._sync(accesses)
        is_result = accesses.instruction in self._results  # what it may acquire does not order the load itself
        if sync and not is_result:
            self._synchronise(accesses, part, starts, sync)
        self._visit(accesses, part, stored, threads | stamp, starts, is_atomic=bool(sync))
        if sync and is_result:
            self._synchronise(accesses, part, starts, sync)

    def _synchronise(self, accesses: Accesses, part: Part, starts: Array, sync: Sync) -> None:
        order, base = self.order, self._flag_base(part.region)
        if order.may_matter(sync, writes := accesses.verb != "load"):
            rows = accesses.cohort.rows[accesses.all_positions()[part.chosen] // accesses.lanes]
            order.meet(rows, base + (starts >> 2), sync, _reads(accesses), writes)
        order.tick()

    def _visit(
        self, accesses: Accesses, part: Part, stored: Stored | None, stamps: Array, starts: Array, is_atomic: bool
    ) -> None:
        region, history, size = part.region, self._history(part.region), _meant_size(accesses)
        if (cells := history.cells(starts, size)) is None:
            return
        visit = Visit(
            accesses, region, history, cells, stamps.repeat(size // history.width) if size > history.width else stamps
        )
        if stored:
            self._store(visit, stored, is_atomic)
        elif accesses.verb != "load":
            self._compare(visit, (Kind.STORE, Kind.LOAD))
            self._compare_with_results(visit)
            history.add(Kind.ATOMIC_WRITE, cells, visit.stamps)
        else:
            self._compare(visit, (Kind.STORE,))
            if not is_atomic or accesses.instruction in self._results:
                self._compare_with_atomics(visit, only_updates=is_atomic)
            history.add(Kind.ATOMIC_LOAD if is_atomic else Kind.LOAD, cells, visit.stamps)

    def _threads(self, accesses: Accesses, part: Part) -> tuple[Array, Array]:
        """Each access's part of its stamp, and its offset. A scalar load counts as its wave's last active lane's."""
        cohort = accesses.cohort
        waves = self.order.waves[cohort.rows]
        if accesses.lanes > 1:
            threads = (waves[:, None] | np.arange(cohort.wave)).ravel()
            return (threads if accesses.positions is None else threads.take(accesses.positions))[
                part.chosen
            ], part.starts
        masks = expand(cohort.active.mask, cohort.size, 1)
        counts = np.bitwise_count(masks[:, 0])[part.chosen]
        threads = (waves | cohort.wave - 1 - spread(masks)[:, ::-1].argmax(axis=1))[part.chosen]
        threads[counts > 1] |= SHARED
        return threads[counts > 0], np.broadcast_to(part.starts, len(threads))[counts > 0]

    def _store(self, visit: Visit, stored: Stored, is_atomic: bool) -> None:
        accesses, region, history, cells, stamps = visit
        values = _by_cell(stored.words, history.width)
        defined = ~_by_cell(stored.shadows, history.width) if stored.shadows else ~values.dtype.type(0)
        changes = (elements(region.data, values.dtype).take(cells) ^ values) & defined != 0
        self._compare(visit, (Kind.LOAD,))
        self._compare(visit, (Kind.STORE,), changes)
        if is_atomic:
            last = history.add(Kind.ATOMIC_WRITE, cells, stamps)
            if last is not None and not accesses.instruction.memory:  # it only looks like one
                self._find_lost_updates(visit, stamps.take(last), changes)
            return
        self._compare(visit, (Kind.OVERWRITTEN,), ~changes)
        self._compare(visit, (Kind.ATOMIC_LOAD,))
        self._compare_with_atomics(visit, changes)
        for before in history.stamps(Kind.STORE, cells)[:1]:
            if np.count_nonzero(lost := changes & (before != 0)):
                history.add(Kind.OVERWRITTEN, cells[lost], before[lost])
        last = history.add(Kind.STORE, cells, stamps)
        if last is None:
            return
        winners = stamps.take(last)
        differs = (values.take(last) ^ values) & defined & (defined.take(last) if stored.shadows else defined) != 0
        self._report(visit, winners, differs)
        self._find_lost_updates(visit, winners, changes)

    def _find_lost_updates(self, visit: Visit, winners: Array, changes: Array) -> None:
        """Lanes of one wave that each add to what they read lose all but one update, even if they agree."""
        stamps, wave_mask = visit.stamps, self.order.wave_mask
        is_twin = changes & (stamps != winners) & ((stamps ^ winners) & wave_mask == 0)
        for read in visit.history.stamps(Kind.LOAD, visit.cells)[:1] if np.count_nonzero(is_twin) else ():
            is_twin &= (read ^ (winners | SHARED)) & (wave_mask | SHARED | LANE) == 0
            for load, racing in self._by_instruction(read, is_twin):
                if self._traits.feeds(load, visit.accesses.instruction):
                    self._report(visit, winners, racing, load)

    def _compare(self, visit: Visit, kinds: tuple[Kind, ...], where: Array | bool = True) -> None:
        for kind in kinds if np.any(where) else ():
            for earlier in visit.history.stamps(kind, visit.cells):
                if np.count_nonzero(earlier):
                    self._report(visit, earlier, self.order.unordered(earlier, visit.stamps) & where)

    def _compare_with_results(self, visit: Visit) -> None:
        for earlier in visit.history.stamps(Kind.ATOMIC_LOAD, visit.cells) if self._results else ():
            is_result = self._made_by(earlier, self._results.__contains__)
            self._report(visit, earlier, self.order.unordered(earlier, visit.stamps) & is_result)

    def _made_by(self, stamps: Array, test: Callable[[mir.Instruction], bool]) -> Array:
        return np.array(list(map(test, self._instructions)))[self.order.instructions(stamps)]

    def _compare_with_atomics(self, visit: Visit, changes: Array | None = None, only_updates: bool = False) -> None:
        """Atomic writes cannot come after a plain access once an atomic has read what the last of them wrote.

        That is how the last workgroup may read or reset the counter that told it so.
        """
        order, tables = self.order, visit.history.stamps(Kind.ATOMIC_WRITE, visit.cells)
        if not tables or not np.count_nonzero(last := tables[0]):
            return
        is_seen = self._made_by(last, lambda instruction: bool(instruction.results)) & ~order.unordered(
            last, visit.stamps
        )
        for read in visit.history.stamps(Kind.ATOMIC_LOAD, visit.cells):
            is_seen |= (read >> order.time_shift > last >> order.time_shift) & ~order.unordered(read, visit.stamps)
        for earlier in tables:
            racing = order.unordered(earlier, visit.stamps) & ~is_seen
            if changes is not None or only_updates:
                racing &= ~self._made_by(earlier, is_store) | (False if changes is None else changes)
            self._report(visit, earlier, racing)

    def _by_instruction(self, stamps: Array, chosen: Array) -> Iterator[tuple[mir.Instruction, Array]]:
        if np.count_nonzero(chosen):
            numbers = self.order.instructions(stamps)
            for number in np.flatnonzero(np.bincount(numbers[chosen])).tolist():
                yield self._instructions[number], chosen & (numbers == number)

    def _report(self, visit: Visit, others: Array, racing: Array, load: mir.Instruction | None = None) -> None:
        """With `load`, two lanes store one value, which each computed from that."""
        instruction = visit.accesses.instruction
        for other, chosen in self._by_instruction(others, racing):
            if (instruction, other) in self._settled:
                continue
            self._settled.add((instruction, other))
            if self._is_excused(instruction, other) or self._is_excused(other, instruction):
                continue
            lines = {self._reporter.line_of(instruction), self._reporter.line_of(other)}
            if not lines <= self._named:
                self._named |= lines
                self._describe(visit, other, others, np.flatnonzero(chosen), load)

    def _is_excused(self, access: mir.Instruction, other: mir.Instruction) -> bool:
        """Whether the access may be one that LLVM added or widened."""
        if self._traits.is_wider_than_meant(access):
            return True
        return is_load(access) and (
            self._traits.may_be_speculated(access)
            or (other in self._atomics and self._traits.is_first_guess(access, other))
        )

    def _describe(
        self, visit: Visit, other: mir.Instruction, others: Array, places: Array, load: mir.Instruction | None
    ) -> None:
        cohort, instruction, region = visit.accesses.cohort, visit.accesses.instruction, visit.region
        batch, stamps = cohort.batch, np.array([visit.stamps[places[0]], others[places[0]]])
        waves, lanes = self.order.wave_numbers(stamps).tolist(), (stamps & LANE).tolist()
        threads = [wave % batch.group_waves * batch.wave + lane for wave, lane in zip(waves, lanes, strict=True)]
        offset = int(visit.cells[places[0]]) * visit.history.width
        place = f"offset {offset} of {region.name}"
        if region.stride:
            variable = partial(variable_of, self._program.module.ir, self._program.function.name)
            place = name_in_lds(variable(instruction) or variable(other), offset % region.stride, region.name)
        whose = " of another workgroup" if waves[0] // batch.group_waves != waves[1] // batch.group_waves else ""
        own, theirs = self._verb(instruction), self._verb(other)
        message = (
            f"nothing orders this {own} by thread {threads[0]} with the {theirs} by thread {threads[1]}{whose}, "
            f"at {place}"
        )
        notes = [(f"the other {theirs}" if own == theirs else f"the {theirs}", other)]
        notes[0] = f"{notes[0][0]}, in lane {lanes[1]} of {batch.name_wave(waves[1])}", other
        if load:
            notes.append(("each computed its value from this load, so one update is lost", load))
        is_own = self.order.wave_numbers(visit.stamps[places]) == waves[0]
        guilty, rivals = visit.stamps[places][is_own], others[places][is_own]
        mask, rival_mask = (
            sum(1 << lane for lane in set((stamps & LANE).tolist()))
            for stamps in (guilty, rivals[self.order.wave_numbers(rivals) == waves[1]])
        )
        mask |= rival_mask if waves[0] == waves[1] else 0
        masks = np.where(batch.numbers[cohort.rows] == waves[0], np.uint64(mask), np.uint64(0))[:, None]
        self._reporter.give(KIND, message, instruction, cohort, masks, notes, rival=Culprit(waves[1], "", rival_mask))

    def _verb(self, instruction: mir.Instruction) -> str:
        verb = "store" if is_store(instruction) else "load" if is_load(instruction) else "update"
        is_surely_atomic = verb == "update" or (instruction in self._atomics and instruction.memory)
        return f"atomic {verb}" if is_surely_atomic else verb


def _meant_size(accesses: Accesses) -> int:
    """LLVM rounds a scalar load up to a power of two, so only the first half and one word are surely meant."""
    return min(accesses.size, accesses.size // 2 + 4) if accesses.lanes == 1 else accesses.size


def _reads(accesses: Accesses) -> bool:
    """In machine code an update is taken for an acquire, but only if the wave gets to see what it read."""
    return accesses.verb != "store" and bool(accesses.instruction.results or accesses.instruction.memory)


def _by_cell(words: list[Array], width: int) -> Array:
    return (words[0] if len(words) == 1 else np.stack(words, axis=1)).ravel().view(UNSIGNED[8 * width])
