"""Follows each value that a shuffle takes from an inactive or a wrong lane, to see whether anything comes of it.

An instruction that reads such a value runs a second time, on the side, with those bits undefined. What is then
undefined in its result is stray too. So a select or a mask drops a stray value just as it drops an undefined one.
"""

import copy
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache, partial, reduce
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Effect
from wavecc.runners.simulator.accesses import Accesses, Part, Stored
from wavecc.runners.simulator.dataflow import Dataflow, slots_of
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.machine import Step
from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.sanitizer.traits import uses_memory
from wavecc.runners.simulator.state import EXEC, Batch, Cohort, Overlay
from wavecc.runners.simulator.values import (
    U32,
    ZERO,
    Array,
    Value,
    Word,
    ballot,
    either,
    expand,
    fill,
    plain,
    settle,
    spread,
)

INACTIVE, OTHER_HALF = "inactive lane", "other half"
_SOURCES = {
    INACTIVE: "a value that a shuffle took from inactive lane {}",
    OTHER_HALF: "a shuffle cannot read lane {} across the halves of this wave, and what it took instead",
}
_COPIES = (Effect.COPY, Effect.PHI, Effect.ASSEMBLE)
_SHUFFLES = (Effect.FETCH, Effect.SWIZZLE)
_FILL_ALL_LANES = (Effect.LEAVE_REGION, Effect.WRITE_LANE, Effect.SET_INACTIVE)
# Beside a register's slot, these prefixes name two more, so that they follow their waves from cohort to cohort.
_BITS, _ORIGINS = "stray ", "origin "


class Stray(NamedTuple):
    bits: Array
    origins: Array  # for each lane: 64 times the shuffle's number, plus the lane that it read; or else 0


class Strays(Check):
    def __init__(self, program: Executable, reporter: Reporter) -> None:
        self._flow, self._reporter = program.flow, reporter
        self._shuffles: list[tuple[mir.Instruction, str]] = []  # with the kind of finding, numbered from 1
        self._slots: set[str] = set()  # that may hold stray bits in some wave
        self._actions: dict[Segment, list[Action]] = {}
        self._has_shuffle: dict[Segment, bool] = {}
        self._accesses: Accesses | None = None  # of the running instruction, unless to the stack
        self._whole_wave = cache(self._find_whole_wave)
        self._minds_halves = cache(self._find_minds_halves)
        self._machine = program.machine
        self._last: mir.Instruction | None = None

    def start(self, batch: Batch) -> None:
        self._slots, self._actions = set(), {}
        batch.on_access.append(self._access)
        if batch.on_return:
            batch.on_return = partial(self._return, batch.on_return)

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        self._last = segment.last
        if segment not in self._has_shuffle:
            self._has_shuffle[segment] = any(map(self._may_shuffle, segment.instructions))
        if not self._slots and not self._has_shuffle[segment]:
            return actions
        if segment not in self._actions:
            followed = [a._replace(step=partial(self._step, a.instruction, a.step)) if a.step else a for a in actions]
            if segment.last and (decide := segment.branch.taken if segment.branch else segment.jump):
                followed.append(Action(segment.last, partial(self._branch, segment.last, decide), is_shown=False))
            self._actions[segment] = followed
        return self._actions[segment]

    def follows(self, cohort: Cohort, slots: Collection[str]) -> bool:
        return bool(self._strays(cohort, self._slots.intersection(slots)))

    def _may_shuffle(self, instruction: mir.Instruction) -> bool:
        """LLVM makes `v_readlane` of a shuffle from one lane. In machine code, that has other jobs too."""
        if instruction.op.effect is Effect.READ_LANE:
            return any(register.is_virtual for register in instruction.read[:1])
        return instruction.op.effect in _SHUFFLES

    def _is_shuffle(self, instruction: mir.Instruction) -> bool:
        return self._may_shuffle(instruction) and instruction not in self._whole_wave()

    def _find_whole_wave(self) -> set[mir.Instruction]:
        """The instructions that may read inactive lanes, since those were given values."""
        dataflow, found = Dataflow(self._flow), set(self._flow.whole_wave)
        for source in (i for block in self._flow.blocks.values() for i in block if i.op.effect in _FILL_ALL_LANES):
            uses = dataflow.uses(source, lambda use: use.instruction.op.effect in _COPIES)
            found.update(user for user, _ in uses if user.op.effect not in _SHUFFLES)
        return found

    def _find_minds_halves(self) -> bool:
        """Whether the code can get across the halves in another way. Then it may mean a shuffle to wrap around."""
        ops = (instruction.op for block in self._flow.blocks.values() for instruction in block)
        return any(op.effect in (Effect.SWAP_HALVES, Effect.READ_LANE) for op in ops)

    def _access(self, accesses: Accesses, part: Part, stored: Stored | None) -> None:
        if self._slots and part.region.is_common:
            self._accesses = accesses

    def _step(self, instruction: mir.Instruction, step: Step, cohort: Cohort) -> None:
        if not self._slots and (cohort.active.full or not self._is_shuffle(instruction)):
            step(cohort)
            if cohort.move and cohort.move.named is not None and instruction.op.effect is Effect.FETCH:
                results: dict[str, Stray] = {}
                if self._is_shuffle(instruction):
                    self._shuffle(instruction, cohort, self._machine.place(instruction.results[0]).slots, results)
                self._keep(cohort, results)
            return
        registers, active, self._accesses = cohort.registers, cohort.active, None
        cohort.registers = overlay = Overlay(registers.__getitem__)  # type: ignore[assignment]
        try:
            step(cohort)
        except Fault:  # a run goes on after a broken contract
            registers.update(overlay)
            raise
        finally:
            cohort.registers = registers
        results = {}
        if inputs := self._strays(cohort, overlay.read):
            after, cohort.active = cohort.active, active
            follow = self._use_memory if uses_memory(instruction) else partial(self._pass_on, step)
            results, cohort.active = follow(instruction, cohort, inputs, overlay), after
        if self._is_shuffle(instruction):
            self._shuffle(instruction, cohort, overlay, results)
        registers.update(overlay)
        for slot in self._slots.intersection(overlay):
            registers[_BITS + slot] = registers[_ORIGINS + slot] = ZERO
        self._keep(cohort, results)
        for slot in overlay.dropped:
            for prefix in ("", _BITS, _ORIGINS):
                registers.pop(prefix + slot, None)

    def _keep(self, cohort: Cohort, strays: dict[str, Stray]) -> None:
        for slot, stray in strays.items():
            cohort.registers[_BITS + slot], cohort.registers[_ORIGINS + slot] = map(Value, stray)
        self._slots.update(strays)

    def _strays(self, cohort: Cohort, slots: Iterable[str]) -> dict[str, Stray]:
        found = {}
        for slot in [slot for slot in slots if slot in self._slots]:
            if np.count_nonzero(bits := plain(cohort.registers[_BITS + slot]).bits):
                found[slot] = Stray(bits, plain(cohort.registers[_ORIGINS + slot]).bits)
        return found

    def _shuffle(
        self, instruction: mir.Instruction, cohort: Cohort, written: Iterable[str], results: dict[str, Stray]
    ) -> None:
        assert cohort.move
        assert cohort.move.sources is not None
        active, sources, named = cohort.active, cohort.move.sources, cohort.move.named
        kinds = {INACTIVE: (sources, (active.mask >> sources.astype(active.mask.dtype) & 1 == 0) & (active.mask != 0))}
        if named is not None and not self._minds_halves():
            kinds[OTHER_HALF] = named, named != sources
        for kind, (lane, is_stray) in kinds.items():
            if not np.count_nonzero(lanes := is_stray & active.flags):
                continue
            if (instruction, kind) not in self._shuffles:
                self._shuffles.append((instruction, kind))
            origins = np.where(lanes, 64 * (self._shuffles.index((instruction, kind)) + 1) + lane, 0).astype(U32)
            bits = fill(is_stray if cohort.move.receivers is None else lanes, U32)
            for slot in written:
                old = results.get(slot, Stray(ZERO.bits, ZERO.bits))
                results[slot] = Stray(bits | old.bits, np.where(lanes, origins, old.origins))

    def _twin(self, cohort: Cohort) -> tuple[Cohort, Overlay]:
        """The cohort as it would be if the stray bits were undefined."""

        def fetch(slot: str) -> Word:
            word = cohort.registers[slot]
            for stray in self._strays(cohort, [slot]).values():
                value = plain(word)
                return settle(value.bits, either(value.shadow(), stray.bits.astype(value.bits.dtype)))
            return word

        twin = copy.copy(cohort)
        if twin.batch.on_undefined:
            twin.batch = replace(twin.batch, on_undefined=None)
        twin.registers = overlay = Overlay(fetch)  # type: ignore[assignment]
        return twin, overlay

    def _pass_on(
        self, step: Step, instruction: mir.Instruction, cohort: Cohort, inputs: dict[str, Stray], real: dict[str, Word]
    ) -> dict[str, Stray]:
        twin = self._try(instruction, step, "a branch" if EXEC[0] in real else "an index", cohort) if real else {}
        origins, results = _joined(inputs), {}
        for slot, word in twin.items():
            shadow, known = plain(word).shadow(), plain(real[slot]).shadow() if slot in real else None
            if shadow is not None and np.count_nonzero(bits := shadow if known is None else shadow & ~known):
                own = origins
                if bits.shape[1] > 1:  # a lane that took the value from another inherits its wave's origin
                    own = np.where(bits != 0, np.where(origins, origins, origins.max(axis=1, keepdims=True)), 0)
                results[slot] = Stray(bits.astype(U32, copy=False), own)
        return results

    def _try(
        self, instruction: mir.Instruction, step: Callable[[Cohort], object], end: str, cohort: Cohort
    ) -> dict[str, Word]:
        """Runs a step on the twin, and returns what it wrote. If it fails for the stray bits, that is a finding."""
        if not self._slots:
            return {}
        twin, overlay = self._twin(cohort)
        try:
            step(twin)
        except Fault:
            if inputs := self._strays(cohort, overlay.read):
                masks = ballot(expand(_joined(inputs), cohort.size, cohort.wave) != 0, cohort.wave)
                if len(doubts := [plain(overlay[slot]).unknown for slot in EXEC if slot in overlay]):
                    words = (ZERO.bits if doubt is None else doubt for doubt in doubts)
                    masks = reduce(np.bitwise_or, (w.astype(masks.dtype) << 32 * n for n, w in enumerate(words)))
                self._report(instruction, end, cohort, inputs, masks)
            return {}
        return overlay

    def _use_memory(
        self, instruction: mir.Instruction, cohort: Cohort, inputs: dict[str, Stray], written: dict[str, Word]
    ) -> dict[str, Stray]:
        """Returns what stays stray in the lanes that a load leaves alone. Values are not followed through the stack."""
        if accesses := self._accesses:
            is_load, start = accesses.verb == "load", instruction.op_as(Access).half or 0
            stored = 0xFFFF_FFFF if is_load else (1 << 8 * min(accesses.size, 4)) - 1 << start
            # A load also reads the registers that it writes, for their inactive lanes.
            used = {slot: s for slot, s in inputs.items() if slot not in written or self._is_operand(instruction, slot)}
            bits = reduce(np.bitwise_or, (stray.bits for stray in used.values()), ZERO.bits) & stored
            if np.count_nonzero(masks := ballot(bits != 0, cohort.wave) & cohort.active.mask):
                self._report(instruction, "an address" if is_load else "a store", cohort, used, masks)
        kept = ((slot, stray) for slot, stray in inputs.items() if slot in written and stray.bits.shape[1] > 1)
        return {slot: stray._replace(bits=stray.bits & ~cohort.active.words) for slot, stray in kept}

    def _is_operand(self, instruction: mir.Instruction, slot: str) -> bool:
        return instruction.op_as(Access).half is None and any(slot in slots_of(read) for read in instruction.read)

    def _branch(self, branch: mir.Instruction, decide: Callable[[Cohort], object], cohort: Cohort) -> None:
        self._try(branch, decide, "a branch", cohort)

    def _return(self, collect: Step, cohort: Cohort) -> None:
        if self._last:
            self._try(self._last, collect, "the result", cohort)
        collect(cohort)

    def _report(
        self, instruction: mir.Instruction, end: str, cohort: Cohort, inputs: dict[str, Stray], masks: Array
    ) -> None:
        origins = expand(_joined(inputs), cohort.size, cohort.wave)
        masks = expand(masks, cohort.size, 1)
        row = int(np.flatnonzero(masks if masks.any() else origins.any(axis=1))[0])
        own = origins[row][spread(masks[row : row + 1])[0]]
        number, lane = divmod(int(own[own != 0][0] if own.any() else origins[row].max()), 64)
        shuffle, kind = self._shuffles[number - 1]
        message = f"{_SOURCES[kind].format(lane)} reaches {end}"
        self._reporter.report(kind, message, instruction, cohort, masks, [("the shuffle", shuffle)], row)


def _joined(strays: dict[str, Stray]) -> Array:
    origins: Array = reduce(np.maximum, (stray.origins for stray in strays.values()))
    return origins
