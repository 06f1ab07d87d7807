"""Hands a batch's waves to compiled code, and takes them back where the interpreter must go on."""

import ctypes
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from wavecc.runners.simulator import effort
from wavecc.runners.simulator.native import heat
from wavecc.runners.simulator.native.compiler import Compiler, runtime
from wavecc.runners.simulator.native.links import Links
from wavecc.runners.simulator.native.races import Work
from wavecc.runners.simulator.native.records import MOST_WORDS, NOWHERE, Exit, Ordering, State
from wavecc.runners.simulator.program import Executable, Segment
from wavecc.runners.simulator.sanitizer.barriers import Barriers
from wavecc.runners.simulator.sanitizer.ordering import Order
from wavecc.runners.simulator.sanitizer.pipeline.paths import PathCheck
from wavecc.runners.simulator.sanitizer.races import Races
from wavecc.runners.simulator.sanitizer.traits import Scope
from wavecc.runners.simulator.schedule import Schedule
from wavecc.runners.simulator.state import Cohort, merge
from wavecc.runners.simulator.values import U32, Array

T = TypeVar("T")
_SLICE = 20_000_000  # of effort. Then Python has a turn, for progress, other threads and Ctrl-C.
_LONGEST_REST = 4096  # segments


class Unfinished(NamedTuple):
    """A segment that the first of the ready cohorts has begun. Its waves from `first` on have the actions from `start`
    to run, and the others those from `end`."""

    start: int
    end: int | None
    first: int


class Session:
    """Of one batch."""

    def __init__(self, program: Executable, profile: heat.Heat, schedule: Schedule) -> None:
        self._program, self._heat, self._schedule = program, profile, schedule
        self._compiler = profile.compiler = profile.compiler or Compiler(program, profile)
        batch, self._rest = schedule.batch, 1
        waves, lanes = len(batch.numbers), len(batch.numbers) * batch.wave
        self._state = State(wave=batch.wave, group_waves=batch.group_waves, has_groups=waves > batch.group_waves)
        self._state.update(steps=schedule.steps, data=np.empty(2 * lanes * MOST_WORDS + 1, U32))
        self._state.update(**dict(zip(("members", "next", "masks"), np.empty((3, waves), np.int64), strict=True)))
        lists = ("addresses", "places", "sources", "owners", "lanes")
        self._state.update(**dict(zip(lists, np.empty((len(lists), 2 * lanes), np.int64), strict=True)))
        self._order = next((races.order for races in self._checks(Races)), None)
        room = max(lanes * MOST_WORDS, 1 << 13)
        self._ordering = Ordering(room=room, work=np.empty(room * len(Work._fields), np.int64) if self._order else None)
        self._paths: dict[tuple[int, ...], int] = {(): 0}  # a number for each set of the pipeline checks' states
        self._transitions = np.zeros((0, 0), np.int64)

    def _checks(self, kind: type[T]) -> list[T]:
        return [check for check in self._schedule.checks if isinstance(check, kind)]

    def run(self, step_limit: int, turn: int, pulse: Callable[[], None] | None) -> Unfinished | None:
        """Runs as far as compiled code can. If that did not pay, the schedule rests from it, each time for longer."""
        schedule, state, compiler = self._schedule, self._state, self._compiler
        if self._heat.due:
            compiler.compile_due(schedule)
        state.update(step_limit=step_limit, turn=turn, waited=schedule.waited, action=0, instructions=0, saved=0)
        cost, unfinished = 0, None
        if cohort := self._take_waves():
            cost = effort.ENTRY + effort.ENTRY_FOR_SLOT * len(compiler.file.slots) * (32 + cohort.size) // 32
            links = Links(state, compiler.sites, schedule, cohort)
            reason = self._run(links, pulse)
            links.clear()
            self._give_back(cohort)
            if state.segment < len(self._program.segments):
                self._heat.note_loss(segment := self._program.segments[state.segment], cost)
            if reason is Exit.FAILED:
                unfinished = Unfinished(state.action, compiler.ends[segment].get(state.action), state.first_failed)
        self._rest = 1 if state.saved > cost or heat.IS_EAGER else min(2 * self._rest, _LONGEST_REST)
        schedule.rests_until = schedule.watcher.count + self._rest
        schedule.instructions += state.instructions
        return unfinished

    def _run(self, links: Links, pulse: Callable[[], None] | None) -> Exit:
        schedule, state, watcher = self._schedule, self._state, self._schedule.watcher
        run = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(runtime()["run"])  # which keeps the GIL, for NumPy
        while True:
            state.segments_left, state.effort_left = (budget := watcher.next_look - watcher.count), _SLICE
            reason = Exit(run(state.address))
            watcher.count += budget - state.segments_left
            schedule.effort += _SLICE - state.effort_left
            if reason is Exit.PAUSED:
                if pulse:
                    pulse()
                if watcher.is_due(self._program.segments[state.segment], state.step_limit):
                    return reason
            elif reason is Exit.UNLINKED and not links.add():
                return Exit.FAILED
            elif reason is Exit.UNSCANNED and not self._scan(self._program.segments[state.segment]):
                return Exit.STOPPED
            elif reason in (Exit.STOPPED, Exit.FAILED):
                return reason

    def _take_waves(self) -> Cohort | None:
        """Takes those that stand at compiled segments, as one cohort."""
        schedule, state, segments = self._schedule, self._state, self._program.segments
        functions, issued, following = self._compiler.tables
        usable = {s.number for s in self._heat.compiled if s not in schedule.watcher.armed}
        taken = [(number, c) for number, cohorts in schedule.ready.items() if number in usable for c in cohorts]
        taken += [(~s.number, c) for s, cohorts in schedule.at_barrier.items() if s.number in usable for c in cohorts]
        slots = self._compiler.file.slots
        if min(schedule.ready) not in usable or any(k.follows(c, slots) for k in schedule.checks for _, c in taken):
            return None
        for number in usable:
            schedule.ready.pop(number, None)
            schedule.at_barrier.pop(segments[number], None)
        cohort, size = merge([cohort for _, cohort in taken]), state.group_waves
        rows, where = cohort.rows.astype(np.int64), np.empty(cohort.size, np.int64)
        for number, part in taken:
            where[rows.searchsorted(part.rows)] = number
        if schedule.watcher.armed:
            functions = functions * np.isin(np.arange(len(functions)), list(usable))
        state.update(segments=len(functions), functions=functions, issued=issued, following=following)
        state.update(waves=cohort.size, rows=rows, groups=rows // size, where=where, latest=np.full(cohort.size, -1))
        is_whole = cohort.size == size * len(np.unique(state.groups)) if cohort.size < len(schedule.steps) else True
        state.update(others=min(schedule.ready, default=NOWHERE), has_company=schedule.has_company)
        state.may_release = is_whole and not (schedule.has_company or schedule.at_barrier or schedule.at_grid_barrier)
        self._compiler.file.pack(cohort, state)

        states = zip(*(check.states(rows).tolist() for check in self._checks(PathCheck)), strict=True)
        state.paths = np.array([self._number(each) for each in states] or [self._number((0,))] * cohort.size)
        if self._order:
            self._lend(self._order)
        return cohort

    def _give_back(self, cohort: Cohort) -> None:
        schedule, state, segments = self._schedule, self._state, self._program.segments
        cohort.registers.update(self._compiler.file.unpack(state))
        cohort.reload_exec()
        numbers, schedule.waited = sorted(set(state.where.tolist())), state.waited
        for number in numbers:
            part = cohort.part(np.flatnonzero(state.where == number)) if numbers[1:] else cohort
            if number < 0:
                schedule.at_barrier.setdefault(segments[~number], []).append(part)
            else:
                schedule.add(part, segments[number])

        known = list(self._paths)
        for index, check in enumerate(self._checks(PathCheck)):
            check.set_states(state.rows, [known[number][index] for number in state.paths.tolist()])
        for barriers in self._checks(Barriers) if schedule.batch.on_undefined else ():
            for site in set(state.latest.tolist()) - {-1}:
                barriers.latest[state.rows[state.latest == site]] = self._compiler.sites[site].instruction
        if order := self._order:
            order.clocks.now = self._ordering.now
            if schedule.aside:
                order.barrier = self._ordering.barriers
            elif self._ordering.last_barrier:  # the waves that were not here have ended
                order.barrier = self._ordering.last_barrier
                order.fenced[Scope.GROUP, np.setdiff1d(np.arange(len(schedule.steps)), state.rows, True)] = 0

    def _lend(self, order: Order) -> None:
        record, clocks, waves = self._ordering, order.clocks, len(order.numbers)
        record.update(now=clocks.now, last_time=order.last_time, time_shift=order.time_shift, last_barrier=0)
        record.update(group_mask=order.group_mask, wave_mask=order.wave_mask, numbers=order.numbers, waves=order.waves)
        record.update(barriers=np.full(waves, order.barrier), grid_barrier=order.grid_barrier << order.time_shift)
        scopes = sum(1 << scope for scope in np.flatnonzero(order.fenced.any(axis=1)).tolist())
        record.update(batch_waves=waves, fenced=order.fenced, fenced_scopes=scopes, entries=order.entries)
        record.update(flags=clocks.flags, acquired=order.acquired, pending=order.pending, first_scope=clocks.scopes[0])
        record.is_alone, self._state.order = order.threads == self._state.wave, record.address

    def _number(self, states: tuple[int, ...]) -> int:
        """Also makes room for the transitions from it."""
        number, (rows, columns) = self._paths.setdefault(states, len(self._paths)), self._transitions.shape
        if number >= rows or columns != self._state.segments:
            grown: Array = np.zeros((2 * len(self._paths), self._state.segments), np.int64)
            grown[:rows, :columns] = self._transitions
            grown[1] |= not self._checks(PathCheck)  # without them, there is one state
            self._state.transitions = self._transitions = grown
        return number

    def _scan(self, segment: Segment) -> bool:
        """Returns False if a check may have a finding here."""
        state, checks = self._state, self._checks(PathCheck)
        for number in set(state.paths[state.members[: state.count]].tolist()):
            after = [check.after(segment, each) for check, each in zip(checks, list(self._paths)[number], strict=True)]
            if None in after:
                return False
            following = self._number(tuple(after))  # type: ignore[arg-type]
            self._transitions[number, segment.number] = following
        return True
