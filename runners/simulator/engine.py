"""Runs the waves of a launch, batch by batch.

Waves that take different branches part into cohorts. The cohort that is furthest behind runs first, so those that
went ahead wait for it, and they merge where their paths meet. A batch whose waves all wait for memory to change stays
resident, and later batches start beside it.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from itertools import islice

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.common.diagnostics import Diagnostic, SimulationError
from wavecc.runners.simulator import effort, layout
from wavecc.runners.simulator.contract import BrokenContract
from wavecc.runners.simulator.faults import Fault, Undefined
from wavecc.runners.simulator.findings import Finding
from wavecc.runners.simulator.isa.machine import Step
from wavecc.runners.simulator.native.heat import Heat
from wavecc.runners.simulator.observation import ObservedStep
from wavecc.runners.simulator.options import DEFAULT_MAX_STEPS, NO_STEP_LIMIT, LaunchOptions
from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.reports import Reports
from wavecc.runners.simulator.sanitizer.checks import PIPELINE, checks_for, forget_launch
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.schedule import Schedule, deadlock
from wavecc.runners.simulator.spinning import Sleepers, Watcher, may_wait_for_other_groups
from wavecc.runners.simulator.state import Batch, Cohort, merge
from wavecc.runners.simulator.trail import Trail
from wavecc.runners.simulator.values import Array, Lanes, all_lanes

_STEPS_AFTER_BROKEN_CONTRACT = 20_000  # enough to meet the other call sites, without waiting on a loop that it broke
_RAISE_THE_LIMIT = "if the loop is meant to be this long, raise the limit with max_steps or --max-steps"
_NOTHING_CHANGED = "the loop came round with nothing changed, so it would never end"
_KEPT_HEAP_BYTES = 31 << 20
_LEAN_FROM_WAVES = 16  # the registers of fewer fit the cache anyway
_PULSE = 256  # segments
_TURN = 2_000  # segments. Then a cohort that is ahead has a turn, in case the others spin until it acts.
_SCOUT_AFTER, _SCOUT_FROM_GROUPS = 1 << 24, 4  # the steps of all waves of a batch, and its workgroups
RESIDENT_WAVES = 1 << 14  # more than any GPU holds at once
# Printing takes many instructions. Each hostcall raises its wave's step limit, up to a multiple of it.
_STEPS_FOR_HOSTCALL, _MOST_FOR_PRINTING = 2_000, 10


class Engine:
    def __init__(self, program: Executable, trail: Trail, options: LaunchOptions) -> None:
        self.program, self._options = program, options
        self.max_steps = self._limit = options.max_steps or DEFAULT_MAX_STEPS
        self._scout_at = NO_STEP_LIMIT  # the steps of a wave from which one workgroup runs ahead
        self.observer = options.observer
        self.pulse: Callable[[], None] | None = None  # is called now and then, however long a batch takes
        self._reports = Reports(trail)
        self._reporter = options.findings and Reporter(self._reports, options.findings)
        self._checks = checks_for(self.program, self._reporter) if self._reporter else []
        self.instructions = 0
        self.broken_contracts: list[Diagnostic] = []
        self._current: mir.Instruction | None = None
        self._cohort: Cohort  # the one that runs
        self._schedule: Schedule  # of its batch
        self._resident: list[Schedule] = []  # the batches whose waves wait
        self._spins: set[Segment] = set()  # where waves have waited
        self._stepping_checks = sum(not isinstance(check, PIPELINE) for check in self._checks)
        if (has_steps := bool(self._stepping_checks)) not in program.heat:
            program.heat[has_steps] = Heat(program.machine)
        self._heat: Heat | None = None if self.observer else program.heat[has_steps]
        self._first_action: int | None = None  # of the next segment, if compiled code has begun that
        # Freeing one large block makes glibc keep smaller ones, where it would hand each back to the system and then
        # fault it in again. The block is never touched, so this costs nothing.
        np.empty(_KEPT_HEAP_BYTES, np.uint8)

    @property
    def waits_for_more(self) -> bool:
        return bool(self._resident)

    def run(self, batch: Batch, has_more: bool, prologue: Step | None = None) -> None:
        """Raises SimulationError on any fault but a broken contract, which `finish` reports."""
        self.max_steps = self._limit = self._options.max_steps or DEFAULT_MAX_STEPS
        waves = len(batch.numbers)
        self._scout_at = _SCOUT_AFTER // waves if waves >= _SCOUT_FROM_GROUPS * batch.group_waves else NO_STEP_LIMIT
        self._current, watcher = None, Watcher(self.program.flow, self._spins)
        batch.on_undefined = self._survive if self._options.is_lenient else None
        self._schedule = Schedule(batch, list(map(copy, self._checks)), watcher, self._options.is_lenient)
        for check in self._schedule.checks:
            check.start(batch)
        self._cohort = Cohort(batch, np.arange(waves), {})
        self._schedule.add(self._cohort, self.program.segments[0])
        try:
            if prologue:
                prologue(self._cohort)
            with np.errstate(all="ignore"):
                np.setbufsize(1 << 16)  # until the end of this block: it speeds up mixing scalars with vectors
                self._resident.append(self._schedule)
                self._run_batch(self._schedule)
                self._resume(has_more)
        except Fault as fault:
            self._announce(fault)
            # After a broken contract the program's behaviour is undefined, so a later fault would only mislead.
            error = SimulationError(self.broken_contracts or [self._describe(fault)])
            if self._checks and not self.broken_contracts and isinstance(fault, Undefined):
                self._run_the_rest()
            raise error from None

    def _run_batch(self, schedule: Schedule) -> None:
        """Runs until its waves have ended, or wait for another batch."""
        self._schedule = schedule
        while schedule.ready:
            if self._may_run_compiled(self.program.segments[min(schedule.ready)]):
                self._run_compiled()
            if schedule.ready:
                self._run_next()
            if not schedule.ready:
                schedule.wake()
                schedule.release_barriers(self._following)
            if not schedule.ready and schedule.aside:
                schedule.recall()
                schedule.release_barriers(self._following)
            if not schedule.ready and not schedule.sleepers:
                schedule.release_grid_barrier(self._following)
        self.instructions, schedule.instructions = self.instructions + schedule.instructions, 0
        if not schedule.sleepers:
            self._resident.remove(schedule)
            schedule.end()

    def _resume(self, has_more: bool) -> None:
        """Runs the resident batches, unless a new one can start and they may be waiting for it."""
        while self._resident:
            has_room = has_more and sum(len(schedule.steps) for schedule in self._resident) < RESIDENT_WAVES
            if has_room and self._schedule.sleepers:
                return
            woken = [schedule for schedule in self._resident if schedule.wake()]
            if has_room and not woken:
                return
            woken = woken or list(islice((s for s in self._resident if s.wake(is_forced=True)), 1))
            if not woken:
                unstarted = f"later workgroups have not started: at most {RESIDENT_WAVES:,} waves run at once"
                limit = None if self.max_steps == NO_STEP_LIMIT else self.max_steps
                raise deadlock(self._resident, limit, [_NOTHING_CHANGED, *([unstarted] if has_more else [])])
            for schedule in woken:
                self._run_batch(schedule)

    def _run_the_rest(self) -> None:
        """The value may be undefined because another wave has yet to store it. Then the race says more."""
        self._limit = int(self._schedule.steps.max()) + _STEPS_AFTER_BROKEN_CONTRACT
        self._heat, self._scout_at = None, NO_STEP_LIMIT
        self._schedule.recall()
        with suppress(Fault), np.errstate(all="ignore"):
            while self._schedule.ready:
                self._run_next()

    def begin(self, trail: Trail) -> None:
        self._reports.trail, self.instructions = trail, 0

    def finish(self) -> None:
        forget_launch(self._checks)
        if self.broken_contracts:
            raise SimulationError(self.broken_contracts)

    def _may_run_compiled(self, segment: Segment) -> bool:
        schedule = self._schedule
        if not self._heat or schedule.watcher.count < schedule.rests_until:
            return False
        if not self._heat.is_wanted(segment, len(schedule.steps)):
            return False
        return schedule.waited < _TURN and not schedule.watcher.is_looking and not schedule.batch.broken_sites

    def _run_compiled(self) -> None:
        from wavecc.runners.simulator.native.session import Session

        assert self._heat
        schedule = self._schedule
        schedule.session = schedule.session or Session(self.program, self._heat, schedule)
        if not (unfinished := schedule.session.run(min(self._limit, self._scout_at), _TURN, self.pulse)):
            return
        self._first_action, end, first = unfinished
        if first:  # the later waves catch up
            segment = self.program.segments[min(schedule.ready)]
            (cohort,) = schedule.ready[segment.number]
            ahead, self._cohort = cohort.split(np.arange(cohort.size) < first)
            del schedule.ready[segment.number]
            actions = self._actions(self._cohort, segment)
            self._run_actions(self._cohort, segment, self._heat.profiled(segment, actions[self._first_action : end]))
            schedule.add(merge([ahead, self._cohort]), segment)
            self._first_action = len(actions) if end is None else end

    def _next_number(self) -> int:
        """The segment that is furthest behind, or in a turn each of the others in rotation."""
        schedule = self._schedule
        if schedule.waited < _TURN:
            return min(schedule.ready)
        schedule.wake()
        schedule.release_barriers(self._following)
        schedule.waited, later = 0, [number for number in schedule.ready if number > schedule.last_turn]
        schedule.last_turn = min(later or schedule.ready)
        return schedule.last_turn

    def _run_next(self) -> None:
        schedule, watcher, number = self._schedule, self._schedule.watcher, self._next_number()
        cohort = self._cohort = merge(schedule.ready.pop(number))
        segment: Segment | None = self.program.segments[number]
        others, has_company = min(schedule.ready, default=NO_STEP_LIMIT), schedule.has_company
        done, steps, wasted = int(schedule.steps[cohort.rows].max()), 0, 0
        try:
            while segment:
                if sleepers := watcher.spins_at(cohort, segment, steps, self._limit):
                    wasted = self._put_to_sleep(sleepers)
                    break
                self._run_segment(cohort, segment)
                steps += segment.issued
                schedule.waited = schedule.waited + 1 if has_company else 0
                watcher.count += 1
                if self.pulse and not watcher.count % _PULSE:
                    self.pulse()
                if done + steps > self._limit and (done := self._steps_unless_printing(cohort)) + steps > self._limit:
                    self._raise_limit(cohort)
                segment = self._advance(cohort, segment)
                yields = schedule.waited >= _TURN or done + steps > self._scout_at
                if segment and (yields or segment.number >= others or self._may_run_compiled(segment)):
                    schedule.add(cohort, segment)
                    break
        finally:
            watcher.stop()
            self.instructions += steps * cohort.size
        schedule.steps[cohort.rows] += steps - wasted
        if done + steps > self._scout_at and schedule.ready:
            self._scout_at = NO_STEP_LIMIT
            if not may_wait_for_other_groups(self.program.flow):
                schedule.send_scout()

    def _raise_limit(self, cohort: Cohort) -> None:
        """The default limit doubles for as long as reaching it has been quick."""
        if self._options.max_steps or self._limit != self.max_steps or self._schedule.effort > effort.PATIENCE:
            raise self._step_limit(cohort)
        self.max_steps = self._limit = 2 * self._limit

    def _put_to_sleep(self, sleepers: Sleepers) -> int:
        """Returns the steps that were spent waiting, which do not count towards the limit."""
        if not sleepers.polls:
            raise self._step_limit(sleepers.cohort, _NOTHING_CHANGED)
        self._schedule.sleepers.append(sleepers)
        self._spins.add(sleepers.segment)
        self._schedule.watcher.rearm(self._schedule.was_forced)
        return sleepers.wasted

    def _steps_unless_printing(self, cohort: Cohort) -> int:
        calls = np.array(
            [cohort.batch.memory.host.calls[number] for number in cohort.batch.numbers[cohort.rows].tolist()]
        )
        allowed = np.minimum(calls * _STEPS_FOR_HOSTCALL, min(_MOST_FOR_PRINTING * self._limit, 1 << 62))
        return int((self._schedule.steps[cohort.rows] - allowed).max())

    def _actions(self, cohort: Cohort, segment: Segment) -> list[Action]:
        """With the steps of all checks but the pipeline's."""
        is_lean = not self.observer and len(cohort.batch.numbers) >= _LEAN_FROM_WAVES
        actions = self.program.lean(segment) if is_lean else segment.actions
        for check in self._schedule.checks[: self._stepping_checks]:
            actions = check.enter(cohort, segment, actions)
        return actions

    def _run_segment(self, cohort: Cohort, segment: Segment) -> None:
        if not segment.is_bound:
            self.program.bind(segment)
        schedule, actions, first = self._schedule, self._actions(cohort, segment), self._first_action
        schedule.effort += effort.interpreted(segment.weight, cohort.size)
        if first is not None:
            actions, self._first_action = actions[first:], None
        is_again = segment in schedule.visited
        if self._heat and ((is_again and self._heat.note_pass(segment, cohort.size)) or first is not None):
            actions = self._heat.profiled(segment, actions)
        schedule.visited.add(segment)
        for check in schedule.checks[self._stepping_checks :]:
            actions = check.enter(cohort, segment, actions)
        self._run_actions(cohort, segment, actions)
        self._current = segment.last or self._current

    def _run_actions(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> None:
        observer = self.observer
        for self._current, step, is_shown, _ in actions:
            active, cohort.move = cohort.active, None
            try:
                if step:
                    step(cohort)
            except BrokenContract as fault:
                self._announce(fault)
                self.broken_contracts.append(self._describe(fault))
                self._limit = min(self._limit, int(self._schedule.steps.max()) + _STEPS_AFTER_BROKEN_CONTRACT)
            except (Fault, SimulationError):
                self._show(self._current, segment, cohort, active, has_failed=True)
                raise
            if observer and is_shown:
                self._show(self._current, segment, cohort, active)

    def _show(
        self, instruction: mir.Instruction, segment: Segment, cohort: Cohort, active: Lanes, has_failed: bool = False
    ) -> None:
        if self.observer:
            lanes = all_lanes(cohort.wave) if instruction in self.program.flow.whole_wave else active
            operands = self.program.machine
            self.observer(ObservedStep(instruction, segment.block, cohort, lanes.mask, operands, has_failed))

    def _announce(self, fault: Fault) -> None:
        """A fault that names no wave is one that every wave here would meet."""
        if self._options.on_fault and (instruction := fault.instruction or self._current):
            wave, _, lanes = fault.culprit or self._cohort.name_wave(0)
            kind = "broken mask contract" if isinstance(fault, BrokenContract) else "fault"
            self._options.on_fault(Finding(kind, self._describe(fault), instruction, wave, lanes))

    def _advance(self, cohort: Cohort, segment: Segment) -> Segment | None:
        """Runs the segment's last instruction. Returns where the cohort goes, unless it ends, waits or splits."""
        last, active, cohort.move = segment.last, cohort.active, None
        try:
            taken = segment.branch.taken(cohort) if segment.branch else None
            addresses = segment.jump(cohort) if segment.jump else None
        finally:
            if last and self.observer:
                self.observer(ObservedStep(last, segment.block, cohort, active.mask, self.program.machine))
        if addresses is not None:
            return self._jump(cohort, addresses[:, 0])
        if last and last.op.effect is Effect.RETURN:
            return self._destination(cohort, layout.RETURN_ADDRESS)
        if last and last.op.effect is Effect.BARRIER:
            self._schedule.at_barrier.setdefault(segment, []).append(cohort)
            return None
        if last and last.op.effect is Effect.GRID_BARRIER:
            if not self._options.is_cooperative:
                raise cohort.name_wave(0).fault("the grid's `sync` needs a cooperative launch,")
            self._schedule.at_grid_barrier.append((cohort, segment))
            return None
        if taken is None or segment.branch is None or not (count := np.count_nonzero(taken)):
            return self._following(cohort, segment)
        target = self.program.heads[segment.branch.block]
        if count == len(taken):
            return target
        jumping, falling = cohort.split(taken[:, 0])
        self._schedule.add(jumping, target)
        self._schedule.add(falling, self._following(falling, segment))
        return None

    def _jump(self, cohort: Cohort, addresses: Array) -> Segment | None:
        first, *others = np.unique(addresses).tolist()
        for address in others:
            leaving, cohort = cohort.split(addresses == address)
            addresses = addresses[addresses != address]
            if segment := self._destination(leaving, address):
                self._schedule.add(leaving, segment)
        if (segment := self._destination(cohort, first)) and others:
            self._schedule.add(cohort, segment)
        return None if others else segment

    def _destination(self, cohort: Cohort, address: int) -> Segment | None:
        if address != layout.RETURN_ADDRESS:
            return self.program.segment_at(address)
        if cohort.batch.on_return:
            cohort.batch.on_return(cohort)
        return None

    def _following(self, cohort: Cohort, segment: Segment) -> Segment:
        if segment.following is None:
            block, wave = self.program.module.name_block(segment.block), cohort.name_wave(0)
            raise Fault(f"{wave} reaches the end of {block}, which should be unreachable", culprit=wave)
        return segment.following

    def _step_limit(self, cohort: Cohort, note: str = _RAISE_THE_LIMIT) -> Fault:
        who = cohort.name_lanes(int(self._schedule.steps[cohort.rows].argmax()))
        problem = f"the step limit of {self.max_steps:,} instructions is passed"
        problem = "endless loop" if self.max_steps == NO_STEP_LIMIT else problem
        return Fault(f"{problem}, with {who} still running", note, culprit=who)

    def _describe(self, fault: Fault) -> Diagnostic:
        fault.instruction = fault.instruction or self._current
        return self._reports.describe(fault)

    def _survive(self, fault: Undefined) -> None:
        if self._reporter and self._current:
            self._reporter.report_undefined(fault, self._current)
