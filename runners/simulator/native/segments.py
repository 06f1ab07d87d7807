"""Traces a segment's steps, the very ones that the interpreter runs, into a function.

Waves affect each other only through memory. So the segment is cut into pieces, at each access and each fence, and a
piece runs for one wave after another. A wave writes its registers only if all that the piece took for granted holds.
"""

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Arithmetic, Effect
from wavecc.runners.simulator import effort
from wavecc.runners.simulator.accesses import Accesses
from wavecc.runners.simulator.isa.atomics import Atomic
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.native import memory
from wavecc.runners.simulator.native.functions import Function, Library
from wavecc.runners.simulator.native.records import MOST_WORDS, Exit, Link, State
from wavecc.runners.simulator.native.registers import RegisterFile, WaveRegisters
from wavecc.runners.simulator.native.tracing import I64, Traced
from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.sanitizer.traits import Sync
from wavecc.runners.simulator.state import EXEC, Batch, Cohort, Overlay
from wavecc.runners.simulator.values import U32, U64, UNSIGNED, ZERO, Value, Word, plain

_FENCES = (Effect.FENCE, Effect.INVALIDATE, Effect.COUNTED_INVALIDATE)
_VERBS = {"load": memory.LOAD, "store": memory.STORE}


class Site(NamedTuple):
    """An instruction that uses memory."""

    space: Space
    instruction: mir.Instruction
    verb: str
    size: int
    lanes: int  # 1 for a scalar instruction


class _TracedCohort(Cohort):
    def positions(self) -> None:
        """Each lane gets an address, and the code passes over the inactive ones."""


class Tracer:
    """Writes one segment. It is the `stand_in` of the batch that it is given."""

    def __init__(
        self,
        segment: Segment,
        file: RegisterFile,
        doubtful: Mapping[mir.Instruction, set[str]],
        sites: list[Site],
        runtime: Library,
    ) -> None:
        self._segment, self._file, self._doubtful, self._sites, self._runtime = segment, file, doubtful, sites, runtime
        self.code = Function(f"segment{segment.number}", 1)
        self._state = State.at(self.code, self.code.parameters[0])
        self.ends: dict[int, int | None] = {}  # of each piece, by its first action
        self._requests: list[tuple[Site, Atomic | None]] = []  # of the access that is being traced
        self._is_asking = True  # for its addresses, and not yet for its results

    def cohort_in(self, batch: Batch) -> Cohort:
        self._cohort = _TracedCohort(batch, np.zeros(1, int), dict.fromkeys(EXEC, ZERO))
        return self._cohort

    def trace(self, program: Executable, actions: list[Action]) -> None:
        start = 0
        for index, action in enumerate(actions):
            if action.step and isinstance(action.instruction.op, Access):
                self._compute(actions[start:index], start, index)
                self._access(action, index)
                start = index + 1
            elif action.step and action.instruction.op.effect in _FENCES:
                self._compute(actions[start:index], start, index)
                with self.code.when(self._state.action <= index):
                    action.step(self._cohort)
                start = index + 1
        self._finish(program, actions[start:], start)
        self._state.effort_left -= effort.NUMPY_CALL * len(self.code.kept) * self._state.count

    @contextmanager
    def _each_wave(self, start: int) -> Iterator[None]:
        """A segment that is resumed passes over the pieces that it has done."""
        with self.code.when(self._state.action <= start), self.code.each(self._state.count) as self._index:
            self._registers = WaveRegisters(self._file, self.code, self._state, self._state.members[self._index])
            self._run(None, Cohort.reload_exec)
            yield
        self.code.doubts.clear()

    def _run(self, instruction: mir.Instruction | None, step: Any) -> Any:
        self._cohort.registers = overlay = Overlay(partial(self._read, instruction))  # type: ignore[assignment]
        self._cohort.move, result = None, step(self._cohort)
        overlay.apply_to(self._registers.written)
        return result

    def _read(self, instruction: mir.Instruction | None, slot: str) -> Word:
        if not instruction or slot not in self._doubtful.get(instruction, ()):
            return self._registers.read(slot, is_doubtful=False)
        value = plain(self._registers.read(slot, is_doubtful=True))
        # Arithmetic expects no hole in an active lane, but follows undefined bits.
        return Value(value.bits, value.shadow()) if isinstance(instruction.op, Arithmetic) else value

    def _check_doubts(self, start: int, first_failed: Any) -> None:
        with self.code.when(reduce(operator.or_, self.code.doubts, False)):
            self._state.action, self._state.first_failed = start, first_failed
            self.code.return_if(True, Exit.FAILED)

    def _run_all(self, actions: Sequence[Action]) -> None:
        for instruction, step, *_ in actions:
            if step:
                self._run(instruction, step)

    def _compute(self, actions: Sequence[Action], start: int, end: int) -> None:
        if any(action.step for action in actions):
            self.ends[start] = end
            with self._each_wave(start):
                self._run_all(actions)
                self._check_doubts(start, self._index)
                self._registers.store()

    def _finish(self, program: Executable, actions: Sequence[Action], start: int) -> None:
        """The branch changes no register until every wave has got that far."""
        segment, branch = self._segment, self._segment.branch
        self.ends[start] = None
        destination: Any = segment.following and segment.following.number
        if segment.last and segment.last.op.effect is Effect.BARRIER:
            destination = ~segment.number
        with self._each_wave(start):
            self._run_all(actions)
            before, has_effect = dict(self._registers.written), False
            if branch:
                taken = self._run(segment.last, branch.taken)
                has_effect = any(word is not before.get(slot) for slot, word in self._registers.written.items())
                target = program.heads[branch.block].number
                if destination is None and isinstance(taken, Traced):
                    (~taken).any()
                destination = target if destination is None else np.where(taken, target, destination)
            self._state.next[self._index], self._registers.written = destination, before
            self._check_doubts(start, self._index)
            self._registers.store()
        if branch and has_effect:
            with self._each_wave(start):
                self._run(segment.last, branch.taken)
                self._registers.store()

    def _access(self, action: Action, start: int) -> None:
        """The step is traced twice: to list its addresses and data, and to take its results."""
        code, state = self.code, self._state
        self._requests, self._is_asking = [], True
        with self._each_wave(start):
            state.masks[self._index] = self._cohort.active.mask
            self._run_all([action])
            self._check_doubts(start, 0)
        (site, atomic), parts = self._requests[0], len(self._requests)
        verb, size, lanes = _VERBS.get(site.verb, memory.UPDATE), site.size, site.lanes
        with code.when(state.action <= start):
            state.site = len(self._sites)
            with code.when(reason := code.call(self._runtime["access"], state.address, verb, size, lanes, parts)):
                state.action, state.first_failed = start, 0
                code.return_if(True, reason)
            if atomic:
                self._update(atomic)
        self._sites.append(site)
        if action.instruction.results:
            self._requests, self._is_asking = [], False
            with self._each_wave(start):
                self._run_all([action])
                self._registers.store()

    def _update(self, atomic: Atomic) -> None:
        code, state, bits, wave = self.code, self._state, UNSIGNED[8 * atomic.size], self._file.wave
        with code.each(state.total) as entry:
            cell = code.pointer(Link.at(code, state.link).data.address + state.places[entry], bits)
            words, count = code.pointer(state.sources[entry], U32), atomic.size // 4

            def operand(number: int) -> Any:
                parts = (words[(number * count + n) * wave].astype(bits) << 32 * n for n in range(count))
                return reduce(operator.or_, parts).view(atomic.dtype)

            old = cell[0].view(atomic.dtype)
            new = atomic.combine(old, operand(0)) if atomic.combine else np.where(old == operand(1), operand(0), old)
            cell[0] = new.astype(atomic.dtype).view(bits)
            for n in range(count):
                words[n * wave] = old.view(bits) >> 32 * n
            code.doubts.clear()

    def access(self, space: Space, accesses: Accesses, data: Sequence[Value], atomic: Atomic | None) -> list[Value]:
        code, state, cohort, lanes = self.code, self._state, self._cohort, accesses.lanes
        if accesses.instruction.op_as(Access).to_lds or len(self._requests) > 1:
            raise TypeError("this access cannot be traced")
        request = len(self._requests) * state.count + self._index
        self._requests.append((Site(space, accesses.instruction, accesses.verb, accesses.size, lanes), atomic))
        words = code.pointer(state.data.address + request * 4 * MOST_WORDS * cohort.wave, U32, lanes)
        if self._is_asking:
            addresses = accesses.unrounded
            addresses = addresses if addresses.dtype == U64 else addresses.view(np.int32)
            code.pointer(state.addresses.address, I64, lanes)[request] = addresses
            for index, value in enumerate(data):
                words[index] = cohort.require_lanes(value, "")
        dtype = UNSIGNED[8 * min(accesses.size, 4)]
        return [Value(words[index].astype(dtype)) for index in range(-(-accesses.size // 4))]

    def fence(self, sync: Sync) -> None:
        self.code.call(self._runtime["fence"], self._state.address, *map(int, sync))
