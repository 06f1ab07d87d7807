"""Notices waves that spin: they go round a loop in which they read the same values, and change no memory.

Such waves sleep until what they read has changed. If their registers repeat too, nothing else can end the loop.
"""

from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect, Unit
from wavecc.runners.simulator.accesses import Accesses, Part
from wavecc.runners.simulator.flow import Flow
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.memory_operands import is_plain
from wavecc.runners.simulator.program import Segment
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import Array, Value, Word, plain

_FIRST_LOOK, _SHORT_INTERVAL, _LONGEST_INTERVAL, _LONGEST_ROUND = 16, 1_000, 1 << 18, 256  # in segments
_POLLS = (Effect.LOAD, Effect.ATOMIC, Effect.CALL)


class Poll(NamedTuple):
    """The bytes that one access in the loop found."""

    accesses: Accesses
    region: Region
    rows: Array  # for each place, its wave's row in the cohort
    places: Array  # [accesses, size], in the region's data
    found: Array


class Sleepers:
    """A cohort that spins at a segment. It stays whole, and the waves that wake are copied out of it."""

    def __init__(self, cohort: Cohort, segment: Segment, polls: list[Poll], is_sure: bool, wasted: int) -> None:
        self.cohort, self.segment, self.polls = cohort, segment, polls
        self.is_sure = is_sure  # that only a change of memory ends the loop
        self.wasted = wasted  # the instructions of each wave that did nothing but wait
        self.asleep = np.ones(cohort.size, bool)

    def wake(self, is_forced: bool = False) -> Cohort | None:
        """Takes out the waves for which memory has changed, or all."""
        waking = np.full(self.cohort.size, is_forced)
        for poll in self.polls:
            waking[poll.rows[(poll.region.data[poll.places] != poll.found).any(axis=1)]] = True
        rows = np.flatnonzero(waking & self.asleep)
        self.asleep[rows] = False
        return self.cohort.part(rows) if len(rows) else None


class Watcher:
    """Looks at a batch's running cohort, ever more rarely. A look takes three rounds, but most end in the second."""

    def __init__(self, flow: Flow, known: set[Segment]) -> None:
        self._flow, self._known = flow, known  # where waves have spun, in any batch
        self.armed = set(known)  # where a look starts at once, until one finds nothing
        self.count, self.next_look = 0, _FIRST_LOOK  # in segments
        self._since, self._next_idle_look = 0, _SHORT_INTERVAL
        self._start: Segment | None = None  # of the rounds, during a look
        self._deadline, self._has_differed = 0, False

    @property
    def is_looking(self) -> bool:
        return self._start is not None

    def rearm(self, is_forced: bool) -> None:
        """Waves have woken or gone to sleep. Those that were forced may count for long, so they get no early look."""
        self.armed = set() if is_forced else set(self._known)
        if not is_forced:
            self._since, self.next_look = self.count, self.count + _FIRST_LOOK

    def is_due(self, segment: Segment, step_limit: int) -> bool:
        """Loops that read no memory cannot wait. They can only be endless, so most looks pass them by."""
        if self.count >= self.next_look and self.count < self._next_idle_look and not self._may_poll(segment):
            self._plan(step_limit)
        return self.count >= self.next_look or segment in self.armed

    def _plan(self, step_limit: int) -> None:
        """Spinning wastes at most three times the work so far, and a small part of the step limit."""
        longest = min(max(step_limit >> 8, _SHORT_INTERVAL), _LONGEST_INTERVAL)
        self.next_look = self.count + min(3 * (self.count - self._since) + _FIRST_LOOK, longest)

    def _may_poll(self, segment: Segment) -> bool:
        loop = max((loop for loop in self._flow.loops.values() if segment.block in loop), key=len, default=())
        return not loop or any(each.op.effect in _POLLS for block in loop for each in self._flow.blocks[block])

    def spins_at(self, cohort: Cohort, segment: Segment, steps: int, step_limit: int) -> Sleepers | None:
        """To be called before each segment, with the cohort's instructions so far."""
        if segment is self._start:
            return self._end_round(segment, steps)
        if self._start and (self._has_differed or self.count > self._deadline):
            self._give_up()
        elif not self._start and (self.count >= self.next_look or self.armed) and self.is_due(segment, step_limit):
            self._plan(step_limit)
            self._next_idle_look = self.count + min(256 * self.count, _LONGEST_INTERVAL)
            self._start, self._deadline, self._has_differed = segment, self.count + _LONGEST_ROUND, False
            self._rounds: list[list[tuple[Accesses, Part, Array | None]]] = [[]]
            self._ends: list[tuple[int, dict[str, Word]]] = []
            self._cohort = cohort
            cohort.batch.on_access.append(self._access)
        return None

    def _give_up(self) -> None:
        self.armed.discard(self._start)
        self.stop()

    def stop(self) -> None:
        if self._start:
            self._start = None
            self._cohort.batch.on_access.remove(self._access)

    def _access(self, accesses: Accesses, part: Part, stored: object) -> None:
        *earlier, seen = self._rounds
        found = None
        if earlier and not self._has_differed:
            _, before, known = earlier[-1][len(seen)] if len(seen) < len(earlier[-1]) else (None, None, None)
            if before and before.region is part.region and np.array_equal(before.starts, part.starts):
                found = np.array(part.read(part.region.data, accesses.size))
            self._has_differed = found is None or not (known is None or np.array_equal(known, found))
        seen.append((accesses, part, found))

    def _end_round(self, segment: Segment, steps: int) -> Sleepers | None:
        if self._has_differed or len(self._rounds[-1]) != len(self._rounds[0]):
            self._give_up()
            return None
        self._ends.append((steps, dict(self._cohort.registers)))
        if len(self._rounds) < 3:
            self._rounds.append([])
            self._deadline = self.count + _LONGEST_ROUND
            return None
        self._give_up()
        (first_end, first), (_, second), (_, third) = self._ends
        is_sure = _is_same(first, second) and _is_same(second, third)
        polls = [_poll(accesses, part) for accesses, part, _ in self._rounds[-1] if _may_change(accesses, part.region)]
        return Sleepers(self._cohort, segment, polls, is_sure, steps - first_end) if is_sure or polls else None


def may_wait_for_other_groups(flow: Flow) -> bool:
    """Whether a loop can learn what another workgroup does, other than by a data race. A callee may have any loop."""

    def listens(instruction: mir.Instruction) -> bool:
        if (op := instruction.op).effect is Effect.LOAD:
            return op.unit is not Unit.LDS and not is_plain(instruction)
        return op.effect is Effect.ATOMIC and op.unit is not Unit.LDS and bool(instruction.written)

    in_loops = (each for block in set[int]().union(*flow.loops.values()) for each in flow.blocks[block])
    effects = {each.op.effect for block in flow.blocks.values() for each in block}
    return any(map(listens, in_loops)) or not effects.isdisjoint((Effect.CALL, Effect.GRID_BARRIER))


def _may_change(accesses: Accesses, region: Region) -> bool:
    return accesses.verb != "store" and region.is_common and region.is_writable


def _poll(accesses: Accesses, part: Part) -> Poll:
    rows = accesses.all_positions()[part.chosen] // accesses.lanes
    if accesses.lanes == len(accesses.addresses) == 1:  # a scalar load at one address for all waves
        rows = np.arange(accesses.cohort.size)
    starts = np.broadcast_to(part.starts, rows.shape)
    is_new = np.append(True, (rows[1:] != rows[:-1]) | (starts[1:] != starts[:-1]))
    places = np.minimum(starts[is_new, None] + np.arange(accesses.size), len(part.region.data) - 1)
    return Poll(accesses, part.region, rows[is_new], places, part.region.data[places])


def _is_same(before: dict[str, Word], after: dict[str, Word]) -> bool:
    def is_equal(a: Value, b: Value) -> bool:
        return a is b or all(np.array_equal(getattr(a, name), getattr(b, name)) for name in Value.__slots__)

    return all(slot in before and is_equal(plain(word), plain(before[slot])) for slot, word in after.items())
