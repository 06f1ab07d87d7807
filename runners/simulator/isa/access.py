"""Loads, stores and atomics."""

import re

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Effect, Unit
from wavecc.runners.simulator.accesses import Accesses, load, store
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import atomics, modifiers
from wavecc.runners.simulator.isa.addressing import UNDEFINED_ADDRESS, lds_destination, locators
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.elements import transposed
from wavecc.runners.simulator.isa.machine import Binder, Step
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.operands import expect, named
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U8, U16, U32, Value, plain


def _alignment(instruction: mir.Instruction, op: Access) -> int:
    """What LLVM knows of the address. It prints the alignment only where that is not the size."""
    found = re.search(r"\balign (\d{1,9})", instruction.memory)
    return min(int(found[1]) or 1, 64) if found else op.size if op.unit is Unit.SCALAR else min(op.size, 4)


def _is_around_byte(machine: ArrayMachine, instruction: mir.Instruction, op: Access) -> bool:
    """Whether this may be part of an atomic update of less than a word, which LLVM makes by way of the aligned word."""
    if machine.code_object:
        return op.size == 4 and (op.effect is Effect.ATOMIC or machine.flow.compares_and_swaps)
    return op.size == 4 and "%ir.AlignedAddr" in instruction.memory


def _extended(value: Value, op: Access) -> Value:
    return value.widen(U32, op.is_signed) if op.size < 4 else value


def _load(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    if (op := instruction.op_as(Access)).unit is Unit.SCALAR:
        return _scalar_load(machine, instruction, op)
    places = locators(machine, instruction, named(instruction, int(not op.to_lds), or_more=True))
    alignment, is_around_byte = _alignment(instruction, op), _is_around_byte(machine, instruction, op)

    def read(cohort: Cohort) -> list[Value]:
        words: list[Value] = []
        for locate in places:
            space, pieces = locate(cohort)
            for accesses in pieces:
                accesses.alignment, accesses.is_around_byte = alignment, is_around_byte
                words += [_extended(value, op) for value in load(space, accesses)]
        return transposed(words, op.transposes, cohort) if op.transposes else words

    if op.to_lds:
        return lambda cohort: store(Space.LDS, lds_destination(instruction, cohort), read(cohort))
    machine.vector_slots(instruction.results[0], 32 * op.words * len(places))
    write = machine.words_sink(instruction.results[0], op.words * len(places))
    read_old = None if op.half is None else machine.source(instruction.explicit[-1])

    def step(cohort: Cohort) -> None:
        words = read(cohort)
        if read_old:
            selector = modifiers.HIGH_WORD if op.half else modifiers.LOW_WORD
            words = [modifiers.place_sub_word(words[0], read_old(cohort), selector, modifiers.PRESERVE)]
        write(cohort, words)

    return step


def _store(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    op, given = instruction.op_as(Access), named(instruction, results=0, or_more=True)
    reads = [machine.words(given[name], op.words) for name in ("data", "data2") if name in given]
    stores = list(zip(locators(machine, instruction, given), reads, strict=True))

    def step(cohort: Cohort) -> None:
        for locate, read in stores:
            values = [plain(word) for word in read(cohort)]
            if op.size < 4:
                values = [values[0].field(op.half or 0, U8 if op.size == 1 else U16)]
            space, pieces = locate(cohort)
            for index, accesses in enumerate(pieces):
                store(space, accesses, values if len(pieces) == 1 else [values[index]])

    return step


def _atomic(machine: ArrayMachine, instruction: mir.Instruction) -> Step | None:
    op = instruction.op_as(Access)
    if not (atomic := atomics.find(op, machine.target)):
        return None
    given = named(instruction, len(instruction.results[:1]), or_more=True)
    (locate,) = locators(machine, instruction, given)
    # Outside LDS, one operand holds the new value and then the one to compare with.
    data = [given[name] for name in ("data", "expected") if name in given]
    reads = [machine.words(operand, op.words * (2 if op.is_swap else 1) // len(data)) for operand in data]
    write = machine.words_sink(instruction.results[0], op.words) if instruction.results else None
    is_around_byte = _is_around_byte(machine, instruction, op)

    def step(cohort: Cohort) -> None:
        space, (accesses,) = locate(cohort)
        if is_around_byte:
            accesses.alignment, accesses.is_around_byte = 4, True
        values = [plain(word) for read in reads for word in read(cohort)]
        old = atomics.update(space, accesses, atomic, values, wants_old=write is not None)
        if write:
            write(cohort, old)

    return step


def _scalar_load(machine: ArrayMachine, instruction: mir.Instruction, op: Access) -> Step:
    base, *offsets, _ = expect(instruction, 1, 3, or_more=True)
    read_base = machine.scalar_source(base, 64)
    start = np.uint64(sum(offset for offset in offsets if isinstance(offset, int)) % (1 << 64))
    reads = [machine.scalar_source(offset) for offset in offsets if not isinstance(offset, int)]
    if machine.is_vector(instruction.results[0]):
        raise Fault("a scalar load cannot write a vector register")
    write, alignment = machine.words_sink(instruction.results[0], op.words), _alignment(instruction, op)

    def step(cohort: Cohort) -> None:
        addresses = cohort.require_scalar(read_base(cohort), UNDEFINED_ADDRESS) + start
        for read in reads:
            addresses = addresses + cohort.require_scalar(read(cohort), UNDEFINED_ADDRESS)
        # The scalar unit drops the bits of the address that would make it unaligned.
        rounded = addresses.ravel() & ~np.uint64(min(op.size, 4) - 1)
        accesses = Accesses(instruction, cohort, rounded, None, "load", op.size)
        accesses.lanes, accesses.alignment, accesses.unrounded = 1, alignment, addresses.ravel()
        write(cohort, [_extended(value, op) for value in load(Space.GLOBAL, accesses)])

    return step


ARRAY_BINDERS: dict[Effect, Binder] = {Effect.LOAD: _load, Effect.STORE: _store, Effect.ATOMIC: _atomic}
