"""Runs a batch of waves to their end.

Waves that take different branches part into cohorts. The cohort that is furthest behind runs first, so those that
went ahead wait for it, and they merge where their paths meet.
"""

from contextlib import suppress

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.printer import print_instruction
from wavecc.backend.objects import code as objects
from wavecc.common.diagnostics import Diagnostic, Location, SimulationError
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.contract import BrokenContract
from wavecc.runners.simulator.faults import Culprit, Fault
from wavecc.runners.simulator.findings import Finding, Findings, Listener
from wavecc.runners.simulator.isa import control
from wavecc.runners.simulator.observation import ObservedStep, Observer
from wavecc.runners.simulator.program import Executable, Segment
from wavecc.runners.simulator.repetition import Repetition
from wavecc.runners.simulator.sanitizer.checks import checks_for
from wavecc.runners.simulator.state import Batch, Cohort, Step, merge
from wavecc.runners.simulator.values import Array, Lanes, all_lanes

DEFAULT_MAX_STEPS = 1_000_000  # instructions of one wave
_STEPS_AFTER_BROKEN_CONTRACT = 20_000  # enough to meet the other call sites, without waiting on a loop that it broke
_RAISE_THE_LIMIT = "if the loop is meant to be this long, raise the limit with max_steps or --max-steps"
_KEPT_HEAP_BYTES = 31 << 20
_TURN = 2_000  # segments. Then the longest-waiting cohort has a turn, in case the others spin until it acts.


class Engine:
    def __init__(
        self,
        program: Executable,
        max_steps: int,
        observer: Observer | None,
        findings: Findings | None,
        on_fault: Listener | None,
    ) -> None:
        self.program = program
        self.max_steps = max_steps
        self.observer = observer
        self.on_fault = on_fault
        self.findings = findings
        self._checks = checks_for(program, findings, self._describe) if findings else []
        self.instructions = 0
        self.broken_contracts: list[Diagnostic] = []
        self._current: mir.Instruction | None = None
        self._cohort: Cohort  # the one that runs
        self._waiting: dict[int, list[Cohort]] = {}  # by segment number
        self._at_barrier: dict[int, list[Cohort]] = {}
        self._steps = np.zeros(0, np.int64)  # of each wave
        self._limit = max_steps
        self._segments_run = 0
        # Freeing one large block makes glibc keep smaller ones, where it would hand each back to the system and then
        # fault it in again. The block is never touched, so this costs nothing.
        np.empty(_KEPT_HEAP_BYTES, np.uint8)

    def run(self, batch: Batch, prologue: Step | None = None) -> None:
        """Raises SimulationError on any fault but a broken contract, which `finish` reports."""
        self._steps = np.zeros(len(batch.numbers), np.int64)
        self._limit = self.max_steps
        batch.memory.start_batch(
            len(batch.numbers) // batch.group_waves, len(batch.numbers), len(batch.numbers) * batch.wave
        )
        everyone = Cohort(batch, np.arange(len(batch.numbers)), {})
        for check in self._checks:
            check.start(batch)
        self._waiting, self._current, self._cohort = {0: [everyone]}, None, everyone
        try:
            if prologue:
                prologue(everyone)
            with np.errstate(all="ignore"):
                np.setbufsize(1 << 16)  # until the end of this block: it speeds up mixing scalars with vectors
                while self._waiting:
                    self._run_next()
                    if not self._waiting and self._at_barrier:
                        self._release_barriers(batch)
        except Fault as fault:
            self._announce(fault)
            # After a broken contract the program's behaviour is undefined, so a later fault would only mislead.
            error = SimulationError(self.broken_contracts or [self._describe(fault)])
            if self._checks and not self.broken_contracts and "undefined" in fault.message:
                self._run_the_rest()
            raise error from None

    def _run_the_rest(self) -> None:
        """The value may be undefined because another wave has yet to store it. Then the race says more."""
        self._limit = int(self._steps.max()) + _STEPS_AFTER_BROKEN_CONTRACT
        with suppress(Fault), np.errstate(all="ignore"):
            while self._waiting:
                self._run_next()

    def finish(self) -> None:
        if self.broken_contracts:
            raise SimulationError(self.broken_contracts)

    def _run_next(self) -> None:
        is_turn = self._segments_run >= _TURN
        number = next(iter(self._waiting)) if is_turn else min(self._waiting)
        self._segments_run = 0 if is_turn else self._segments_run
        cohort = self._cohort = merge(self._waiting.pop(number))
        segment: Segment | None = self.program.segments[number]
        others = min(self._waiting, default=len(self.program.segments))
        done, steps = int(self._steps[cohort.rows].max()), 0
        repetition = None if self._waiting else Repetition()  # another cohort could end the loop through memory
        while segment:
            if repetition and repetition.repeats_at(segment, cohort):
                raise self._step_limit(cohort, "the loop came round with nothing changed, so it would never end")
            self._run_segment(cohort, segment)
            steps += segment.issued
            self._segments_run += 1
            if done + steps > self._limit:
                raise self._step_limit(cohort)
            segment = self._advance(cohort, segment)
            if segment and self._waiting and (segment.number >= others or self._segments_run >= _TURN):
                self._waiting.setdefault(segment.number, []).append(cohort)
                break
        self._steps[cohort.rows] += steps
        self.instructions += steps * cohort.size

    def _run_segment(self, cohort: Cohort, segment: Segment) -> None:
        if not segment.is_decoded:
            self.program.decode(segment)
        observer, actions = self.observer, segment.actions
        for check in self._checks:
            actions = check.enter(cohort, segment, actions)
        for self._current, step, is_shown, _ in actions:
            active, cohort.move = cohort.active, None
            try:
                if step:
                    step(cohort)
            except BrokenContract as fault:
                self._announce(fault)
                self.broken_contracts.append(self._describe(fault))
                self._limit = min(self._limit, int(self._steps.max()) + _STEPS_AFTER_BROKEN_CONTRACT)
            except (Fault, SimulationError):
                self._show(self._current, segment, cohort, active, has_failed=True)
                raise
            if observer and is_shown:
                self._show(self._current, segment, cohort, active)
        self._current = segment.last or self._current

    def _show(
        self, instruction: mir.Instruction, segment: Segment, cohort: Cohort, active: Lanes, has_failed: bool = False
    ) -> None:
        if self.observer:
            lanes = all_lanes(cohort.wave) if instruction in self.program.flow.whole_wave else active
            operands = self.program.operands
            self.observer(ObservedStep(instruction, segment.block, cohort, lanes.mask, operands, has_failed))

    def _announce(self, fault: Fault) -> None:
        """A fault that names no wave is one that every wave here would meet."""
        if self.on_fault and (instruction := fault.instruction or self._current):
            wave, _, lanes = fault.culprit or self._cohort.name_wave(0)
            kind = "broken mask contract" if isinstance(fault, BrokenContract) else "fault"
            self.on_fault(Finding(kind, self._describe(fault), instruction, wave, lanes))

    def _advance(self, cohort: Cohort, segment: Segment) -> Segment | None:
        """Runs the segment's last instruction. Returns where the cohort goes, unless it ends, waits or splits."""
        last, active, cohort.move = segment.last, cohort.active, None
        try:
            taken = segment.branch.taken(cohort) if segment.branch else None
            addresses = segment.jump(cohort) if segment.jump else None
        finally:
            if last and self.observer:
                self.observer(ObservedStep(last, segment.block, cohort, active.mask, self.program.operands))
        if addresses is not None:
            return self._jump(cohort, addresses[:, 0])
        if last and last.opcode in control.RETURNS:
            return self._destination(cohort, layout.RETURN_ADDRESS)
        if last and last.opcode in control.BARRIERS:
            self._at_barrier.setdefault(segment.number, []).append(cohort)
            return None
        if taken is None or segment.branch is None or not (count := np.count_nonzero(taken)):
            return self._following(cohort, segment)
        target = self.program.heads[segment.branch.block]
        if count == len(taken):
            return target
        jumping, falling = cohort.split(taken[:, 0])
        self._waiting.setdefault(target.number, []).append(jumping)
        self._waiting.setdefault(self._following(falling, segment).number, []).append(falling)
        return None

    def _jump(self, cohort: Cohort, addresses: Array) -> Segment | None:
        first, *others = np.unique(addresses).tolist()
        for address in others:
            leaving, cohort = cohort.split(addresses == address)
            addresses = addresses[addresses != address]
            if segment := self._destination(leaving, address):
                self._waiting.setdefault(segment.number, []).append(leaving)
        if (segment := self._destination(cohort, first)) and others:
            self._waiting.setdefault(segment.number, []).append(cohort)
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

    def _release_barriers(self, batch: Batch) -> None:
        """No wave can go on, so each workgroup must be whole at one barrier, or have ended."""
        for number, cohorts in self._at_barrier.items():
            segment = self.program.segments[number]
            self._current = segment.last
            arrived = np.zeros(len(batch.numbers), bool)
            for cohort in cohorts:
                arrived[cohort.rows] = True
            groups = arrived.reshape(-1, batch.group_waves)
            missing = np.flatnonzero(groups.any(axis=1, keepdims=True) & ~groups)
            if len(missing):
                raise self._missed_barrier(batch, int(missing[0]), groups)
            self._waiting.setdefault(self._following(cohorts[0], segment).number, []).extend(cohorts)
        self._at_barrier = {}
        for listener in batch.on_barrier:
            listener()

    def _missed_barrier(self, batch: Batch, row: int, groups: np.ndarray) -> Fault:
        elsewhere = any(row in cohort.rows for cohorts in self._at_barrier.values() for cohort in cohorts)
        wave = Culprit(number := int(batch.numbers[row]), batch.name_wave(number))
        return Fault(
            f"{wave} never reaches this barrier: it "
            f"{'waits at another' if elsewhere else 'has ended'}, while {groups[row // batch.group_waves].sum()} "
            f"of the workgroup's {batch.group_waves} waves wait here",
            culprit=wave,
        )

    def _step_limit(self, cohort: Cohort, note: str = _RAISE_THE_LIMIT) -> Fault:
        row = int(self._steps[cohort.rows].argmax())
        masks = cohort.active.mask * (np.arange(cohort.size)[:, None] == row)
        who = cohort.name_first(masks) if masks.any() else cohort.name_wave(row)
        return Fault(
            f"the step limit of {self.max_steps:,} instructions is passed, with {who} still running",
            note,
            culprit=who,
        )

    def _describe(self, fault: Fault) -> Diagnostic:
        module, instruction = self.program.module, fault.instruction or self._current
        notes = [Diagnostic("note", note) for note in fault.notes]
        if instruction is None:
            return Diagnostic(
                "error", fault.message, Location(module.file) if module.file else None, None, tuple(notes)
            )
        in_file, in_source = module.place_in_file(instruction), self._source_location(instruction)
        if fault.location and (not in_source or in_source[:2] != fault.location[:2]):
            in_source = fault.location
        notes += [Diagnostic("note", "inlined from this call", place) for place in module.callers(instruction)]
        location = in_file if in_file and fault.is_about_code else in_source or in_file
        if in_file and location != in_file:
            notes.append(Diagnostic("note", "in this instruction", in_file))
        elif isinstance(module, objects.CodeObject):
            location = location or (Location(module.file) if module.file else None)
            notes.append(Diagnostic("note", module.describe(instruction)))
        elif not in_file and (fault.is_about_code or not location):
            notes.append(Diagnostic("note", f"in '{self.program.function.name}': {print_instruction(instruction)}"))
        return Diagnostic("error", fault.message, location, None, tuple(notes))

    def _source_location(self, instruction: mir.Instruction) -> Location | None:
        """The instruction's own line, or else the nearest before it: LLVM drops some, as when it merges two."""
        module, function = self.program.module, self.program.function
        block = next((block for block in self.program.flow.blocks.values() if instruction in block), [instruction])
        for earlier in reversed(block[: block.index(instruction) + 1]):
            if location := module.location(earlier) if earlier.text else module.ir.location(earlier.debug):
                return location
        source = module.ir.functions.get(function.name)
        return module.ir.location(source.attachments.get("dbg", "")) if source else None
