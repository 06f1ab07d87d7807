"""The finding `missing wait`.

Memory instructions of one kind form a queue, which returns in order unless it is the scalar one. So a wait until a
counter is at most N covers a load if N later instructions of its own queue have been issued. Those of another queue on
the same counter may have overtaken it, and prove nothing.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.decoder import decode
from wavecc.backend.mir.machine_code import wait_fields
from wavecc.backend.mir.opcodes import Access, Effect, Indexed, Unit
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.isa.machine import Step
from wavecc.runners.simulator.operands import physical
from wavecc.runners.simulator.sanitizer.pipeline import registers
from wavecc.runners.simulator.sanitizer.pipeline.paths import Clash, Scan
from wavecc.runners.simulator.state import M0, Cohort
from wavecc.runners.simulator.values import Array, ballot, expand, plain

VECTOR, LDS, SCALAR = QUEUES = range(3)
_COUNTERS = {"vmcnt": (VECTOR,), "lgkmcnt": (LDS, SCALAR), "loadcnt": (VECTOR,), "dscnt": (LDS,), "kmcnt": (SCALAR,)}


class _Load(NamedTuple):
    """One that no wait has covered."""

    instruction: mir.Instruction
    registers: int
    queue: int
    later: int  # instructions of its queue, which return after it


class _Form(NamedTuple):
    queues: tuple[int, ...]  # that it joins
    half: int  # the halves of its data that it touches, if not both


@cache
def form_of(opcode: str, has_result: bool, counts_stores_apart: bool) -> _Form:
    op, queues = decode(opcode), list[int]()
    is_read = has_result or op.effect is Effect.LOAD
    is_vector_access = isinstance(op, Access) and op.unit not in (Unit.SCALAR, Unit.LDS)
    if op.effect is Effect.COUNTED_INVALIDATE or (is_vector_access and (is_read or not counts_stores_apart)):
        queues.append(VECTOR)
    if op.unit in (Unit.FLAT, Unit.LDS):
        queues.append(LDS)
    if op.unit is Unit.SCALAR and op.effect is Effect.LOAD:
        queues.append(SCALAR)
    if isinstance(op, Access) and op.size < 4 and (op.half is not None or op.effect is Effect.STORE):
        return _Form(tuple(queues), registers.HIGH_HALVES if op.half else registers.LOW_HALVES)
    return _Form(tuple(queues), 0)


@cache
def counts(text: str, is_extended: bool) -> dict[int, int]:
    """How many instructions a wait leaves outstanding, by queue."""
    if (fields := wait_fields(text, is_extended)) is None:
        return dict.fromkeys(QUEUES, 0)
    return {queue: count for counter, count in fields.items() for queue in _COUNTERS.get(counter, ())}


class Waits:
    kind, earlier = "missing wait", "the load"

    def __init__(self, target: Target) -> None:
        self._target = target
        self._counts_stores_apart = target.has(Feature.VSCNT)
        self._is_extended = target.has(Feature.EXTENDED_WAIT_COUNTS)
        # A full counter holds up the next instruction, so a load with this many behind it has returned.
        self._capacity = {VECTOR: 63, LDS: 63 if target.has(Feature.GFX10_INSTS) else 15}
        self._writes_in_order = (LDS, VECTOR) if target.has(Feature.VMEM_WRITE_VGPR_IN_ORDER) else (LDS,)
        self._flat_queues: dict[mir.Instruction, set[int]] = {}  # where each flat load's addresses have led

    def scan(self, state: tuple[_Load, ...], instructions: list[mir.Instruction]) -> Scan:
        loads, clashes, probes = list(state), list[Clash](), dict[mir.Instruction, Step]()
        for instruction in instructions:
            form = form_of(instruction.opcode, bool(instruction.results), self._counts_stores_apart)
            if loads and instruction.op.effect is Effect.WAIT:
                left = counts(instruction.text, self._is_extended)
                loads = [load for load in loads if load.later < left.get(load.queue, 64)]
            elif loads:
                clashes += self._clashes(instruction, form, loads)
            if form.queues:
                loads = self._issue(instruction, form, loads)
                if instruction.results and len(form.queues) > 1:
                    probes[instruction] = partial(self._note_flat_queues, instruction)
        return Scan(tuple(loads), clashes, probes)

    def _issue(self, instruction: mir.Instruction, form: _Form, loads: list[_Load]) -> list[_Load]:
        kept = []
        for load in loads:
            if load.queue not in form.queues or (load.queue == SCALAR and load.instruction is not instruction):
                kept.append(load)
            elif load.queue != SCALAR and load.later + 1 < self._capacity[load.queue]:
                kept.append(_Load(load.instruction, load.registers, load.queue, load.later + 1))
        if written := registers.among(instruction.results, self._target.wave) & (form.half or -1):
            kept += [_Load(instruction, written, queue, 0) for queue in form.queues]
        return kept

    def _clashes(self, instruction: mir.Instruction, form: _Form, loads: list[_Load]) -> Iterator[Clash]:
        if isinstance(instruction.op, Indexed):
            yield from self._indexed_clashes(instruction, loads)
            return
        wave = self._target.wave
        touched = registers.among(instruction.results + instruction.operands, wave)
        for load in reversed(loads):
            if not load.registers & touched:
                continue
            read, written = self._read_and_written(instruction, form)
            if read & load.registers:
                yield self._clash(instruction, load, read, "read")
            elif written & load.registers and not (load.queue in form.queues and load.queue in self._writes_in_order):
                yield self._clash(instruction, load, written, "overwritten")
        if instruction.op.effect is Effect.JUMP and instruction.read:
            for load in reversed(loads):
                clash = self._clash(instruction, load, -1, "returned")
                yield clash._replace(is_real=partial(_returns_to_launcher, instruction))

    def _read_and_written(self, instruction: mir.Instruction, form: _Form) -> tuple[int, int]:
        """Only a memory instruction can leave half of a register alone."""
        read, wave = instruction.read, self._target.wave
        written = registers.among(instruction.written, wave)
        if not form.half:
            return registers.among(read, wave), written
        if instruction.results:
            read.pop(-2)  # the other half of the result, before EXEC
            return registers.among(read, wave), written & form.half
        data = read.pop(instruction.op.operands.index("data"))
        return registers.among(read, wave) | registers.named(data.name) & form.half, written

    def _indexed_clashes(self, instruction: mir.Instruction, loads: list[_Load]) -> Iterator[Clash]:
        """M0 tells which register one of the two operands is."""
        named = [registers.among([op], self._target.wave) for op in [*instruction.results, *instruction.explicit][:2]]
        is_write = instruction.op.effect is Effect.WRITE_INDEXED
        for load in reversed(loads):
            for base, verb, is_indexed in zip(named, ("overwritten", "read"), (is_write, not is_write), strict=False):
                if is_indexed and base:
                    clash = self._clash(instruction, load, -1, verb, "an array element")
                    yield clash._replace(is_real=partial(self._indexes, base, load))
                elif base & load.registers:
                    yield self._clash(instruction, load, base, verb)

    def _indexes(self, base: int, load: _Load, cohort: Cohort) -> Array:
        indices = plain(cohort.registers[M0]).bits & 255
        hits = [index for index in np.unique(indices).tolist() if base << 2 * index & load.registers]
        return np.isin(indices, hits) & self._is_in_queue(load, cohort)

    def _clash(self, instruction: mir.Instruction, load: _Load, touched: int, verb: str, subject: str = "") -> Clash:
        counter = next(name for name in list(_COUNTERS)[2 * self._is_extended :] if load.queue in _COUNTERS[name])
        wait = f"s_wait_{counter} {load.later}" if self._is_extended else f"s_waitcnt {counter}({load.later})"
        subject = subject or registers.name_first(touched & load.registers)
        message = f"{subject} is {verb} before a wait such as '{wait}' has covered its load"
        return Clash(instruction, load.instruction, message, partial(self._is_in_queue, load))

    def _is_in_queue(self, load: _Load, cohort: Cohort) -> bool:
        """A flat load raises both counters, but only that of the memory that it read is worth a wait."""
        return load.queue in self._flat_queues.get(load.instruction, QUEUES)

    def note_flat_load(self, instruction: mir.Instruction, is_lds: bool) -> None:
        self._flat_queues.setdefault(instruction, set()).add(LDS if is_lds else VECTOR)

    def _note_flat_queues(self, instruction: mir.Instruction, cohort: Cohort) -> None:
        queues = self._flat_queues.setdefault(instruction, set())
        high = plain(cohort.registers[physical(instruction.read[0].name).slots[-1]]).bits
        if not (is_lds := high == layout.LDS_APERTURE >> 32).any():
            queues.add(VECTOR)
            return
        in_lds = ballot(expand(is_lds, len(high), cohort.wave), cohort.wave)
        queues.update(
            queue for queue, lanes in ((LDS, in_lds), (VECTOR, ~in_lds)) if (lanes & cohort.active.mask).any()
        )


def _returns_to_launcher(instruction: mir.Instruction, cohort: Cohort) -> Array:
    """Then no caller follows, which could wait."""
    return plain(cohort.registers[physical(instruction.read[0].name).slots[0]]).bits == layout.RETURN_ADDRESS
