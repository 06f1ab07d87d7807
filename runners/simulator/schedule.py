"""Where the waves of one batch stand: ready to run, at a barrier, or asleep in a loop that waits for memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.faults import Culprit, Fault
from wavecc.runners.simulator.program import Segment
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.spinning import Sleepers, Watcher
from wavecc.runners.simulator.state import Batch, Cohort, merge
from wavecc.runners.simulator.values import Array

_MOST_NOTES = 4


class Schedule:
    def __init__(self, batch: Batch, checks: list[Check], watcher: Watcher, is_lenient: bool) -> None:
        self.batch, self.checks, self.watcher, self._is_lenient = batch, checks, watcher, is_lenient
        self.steps = np.zeros(len(batch.numbers), np.int64)  # of each wave, towards the limit
        self.ready: dict[int, list[Cohort]] = {}  # by segment number
        self.at_barrier: dict[Segment, list[Cohort]] = {}
        self.at_grid_barrier: list[tuple[Cohort, Segment]] = []
        self.sleepers: list[Sleepers] = []
        # The workgroups that wait for the scout to end, each with its key in `ready` or in `at_barrier`.
        self.aside: list[tuple[Cohort, int | Segment]] = []
        self.was_forced = False  # the last waves that woke had no reason to
        self.waited = 0  # segments in a row that ran while other waves could have
        self.last_turn = -1  # the number of the last segment that got a turn
        self.instructions = self.effort = 0
        self.visited: set[Segment] = set()
        self.session: Any = None  # a `native.session.Session`, once the batch has met compiled code
        self.rests_until = 0  # from that code, by the watcher's count

    @property
    def has_company(self) -> bool:
        """Whether a turn could let other waves go on. Those at a barrier of the running workgroup cannot."""
        return bool(self.ready or self.sleepers or (self.at_barrier and len(self.steps) > self.batch.group_waves))

    def add(self, cohort: Cohort, segment: Segment) -> None:
        self.ready.setdefault(segment.number, []).append(cohort)

    def send_scout(self) -> None:
        """Sets all workgroups aside but the one that has run furthest. If that one is endless, it shows far sooner."""
        size = self.batch.group_waves
        running = self._flags([c.rows for cohorts in self.ready.values() for c in cohorts]).ravel()
        scout = int((self.steps * running).argmax()) // size
        ready, at_barrier, self.ready, self.at_barrier = self.ready, self.at_barrier, {}, {}
        places: list[tuple[int | Segment, list[Cohort]]] = [*ready.items(), *at_barrier.items()]
        for place, cohorts in places:
            cohort = merge(cohorts)
            is_scout = cohort.rows // size == scout
            if is_scout.any():
                self._put(cohort.part(np.flatnonzero(is_scout)), place)
            if not is_scout.all():
                self.aside.append((cohort.part(np.flatnonzero(~is_scout)), place))

    def recall(self) -> None:
        while self.aside:
            self._put(*self.aside.pop())

    def _put(self, cohort: Cohort, place: int | Segment) -> None:
        waiting = self.ready.setdefault(place, []) if isinstance(place, int) else self.at_barrier.setdefault(place, [])
        waiting.append(cohort)

    def end(self) -> None:
        """Frees what the batch's copies of the checks hold. They are in cycles, which the collector finds too late."""
        for check in self.checks:
            vars(check).clear()
        self.session = None

    def wake(self, is_forced: bool = False) -> bool:
        """Forcing wakes those whose loop may end by itself, such as one that counts its attempts."""
        has_woken = False
        for sleepers in self.sleepers:
            if cohort := sleepers.wake(is_forced and not sleepers.is_sure):
                self.add(cohort, sleepers.segment)
                has_woken, self.was_forced = True, is_forced
                self.watcher.rearm(is_forced)
        self.sleepers = [sleepers for sleepers in self.sleepers if sleepers.asleep.any()]
        return has_woken

    def release_barriers(self, following: Callable[[Cohort, Segment], Segment]) -> None:
        """A workgroup of which no wave can still arrive must be whole at one barrier."""
        if not (waiting := self.at_barrier):
            return
        group_waves = self.batch.group_waves
        may_arrive = [cohort.rows for cohorts in self.ready.values() for cohort in cohorts]
        may_arrive += [sleepers.cohort.rows[sleepers.asleep] for sleepers in self.sleepers]
        may_arrive += [cohort.rows for cohort, _ in [*self.at_grid_barrier, *self.aside]]
        must_wait = self._flags(may_arrive).any(axis=1).repeat(group_waves) if may_arrive else None
        self.at_barrier, has_released = {}, False
        for segment, cohorts in _in_order(waiting):
            if must_wait is not None:
                cohort = merge(cohorts)
                stays = must_wait[cohort.rows]
                if stays.any():
                    self.at_barrier[segment] = [cohort if stays.all() else cohort.part(np.flatnonzero(stays))]
                if stays.all():
                    continue
                cohorts = [cohort.part(np.flatnonzero(~stays))]
            if cohorts[0].size < len(self.steps):
                arrived = self._flags([cohort.rows for cohort in cohorts])
                if len(missing := np.flatnonzero(arrived.any(axis=1, keepdims=True) & ~arrived)):
                    self._miss_barrier(segment, missing, arrived, waiting)
            self.ready.setdefault(following(cohorts[0], segment).number, []).extend(cohorts)
            has_released = True
        for listener in self.batch.on_barrier if has_released else ():
            listener(None if must_wait is None else ~must_wait)

    def release_grid_barrier(self, following: Callable[[Cohort, Segment], Segment]) -> None:
        """To be called when no wave can run. One wave of each workgroup comes here, and all are in this batch."""
        arrived, groups = sum(cohort.size for cohort, _ in self.at_grid_barrier), self.batch.launch_groups
        if arrived and arrived != groups:
            cohort, segment = self.at_grid_barrier[0]
            fault = cohort.name_wave(0).fault(
                f"deadlock: only {arrived} of {groups} workgroups reach the grid's barrier,"
            )
            fault.instruction = segment.last
            raise fault
        for listener in self.batch.on_grid_barrier if arrived else ():
            listener()
        for cohort, segment in self.at_grid_barrier:
            self.add(cohort, following(cohort, segment))
        self.at_grid_barrier = []

    def _flags(self, rows: list[Array]) -> Array:
        """A flag for each wave, as [workgroups, waves]."""
        flags = np.zeros(len(self.steps), bool)
        for some in rows:
            flags[some] = True
        return flags.reshape(-1, self.batch.group_waves)

    def _miss_barrier(
        self, segment: Segment, missing: Array, arrived: Array, waiting: dict[Segment, list[Cohort]]
    ) -> None:
        """Hardware counts only the waves that have not ended, and does not tell one barrier from another."""
        batch, row = self.batch, int(missing[0])
        is_elsewhere = self._flags([each.rows for cohorts in waiting.values() for each in cohorts]).ravel()[missing]
        if self._is_lenient:
            for listener in batch.on_missed_barrier:
                listener(segment.instructions[-1], missing, is_elsewhere)
            return
        elsewhere = is_elsewhere[0]
        wave = Culprit(number := int(batch.numbers[row]), batch.name_wave(number))
        fault = Fault(
            f"{wave} never reaches this barrier: it {'waits at another' if elsewhere else 'has ended'}, while "
            f"{arrived[row // batch.group_waves].sum()} of the workgroup's {batch.group_waves} waves wait here",
            culprit=wave,
        )
        fault.instruction = segment.last
        raise fault


def _in_order(waiting: dict[Segment, list[Cohort]]) -> list[tuple[Segment, list[Cohort]]]:
    return sorted(waiting.items(), key=lambda item: item[0].number)


class _Waiting(NamedTuple):
    first: Culprit
    what_for: str
    waves: int


def deadlock(schedules: list[Schedule], max_steps: int | None, notes: list[str]) -> Fault:
    """Names the first wave at each place where any wait, and what it waits for."""
    places: dict[mir.Instruction, _Waiting] = {}

    def add(instruction: mir.Instruction, waiting: _Waiting) -> None:
        known = places.get(instruction, waiting._replace(waves=0))
        places[instruction] = known._replace(waves=known.waves + waiting.waves)

    for sleepers in (sleepers for schedule in schedules for sleepers in schedule.sleepers):
        row, poll = int(sleepers.asleep.argmax()), sleepers.polls[0]
        offset = int(poll.places[(poll.rows == row).argmax(), 0]) % (poll.region.stride or len(poll.region.data))
        what_for = f"for a change at offset {offset} of {poll.region.name}"
        add(poll.accesses.instruction, _Waiting(sleepers.cohort.name_lanes(row), what_for, int(sleepers.asleep.sum())))
    for segment, cohorts in (item for schedule in schedules for item in _in_order(schedule.at_barrier)):
        count = sum(cohort.size for cohort in cohorts)
        add(segment.instructions[-1], _Waiting(merge(cohorts).name_wave(0), "at this barrier", count))

    def describe(first: Culprit, what_for: str, count: int) -> str:
        others = f"; {count:,} waves wait here in all" if count > 1 else ""
        return f"{first} {'wait' if first.lanes.bit_count() > 1 else 'waits'} {what_for}{others}"

    (instruction, waiting), *others = places.items()
    opening = "deadlock" + (
        f", found before the step limit of {max_steps:,} instructions was reached" if max_steps else ""
    )
    fault = Fault(f"{opening}: {describe(*waiting)}", *notes, culprit=waiting.first)
    fault.instruction = instruction
    fault.elsewhere = [(describe(*each), place) for place, each in others[:_MOST_NOTES]]
    return fault
