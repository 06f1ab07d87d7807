"""Loads, stores and atomics."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Effect, Unit
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.accesses import Accesses, load, store
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import atomics, modifiers
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.machine import Binder, Step
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.operands import expect, integer, named, register
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U8, U16, U32, U64, Array, Value, Word, expand, plain

_UNDEFINED_ADDRESS = "an address is undefined"
_ONLY_STACK = "the simulator models buffer instructions only for the stack"


class Address(NamedTuple):
    space: Space
    compute: Callable[[Cohort], Array]

    def accesses(self, instruction: mir.Instruction, cohort: Cohort, verb: str, size: int) -> Accesses:
        addresses, positions = expand(self.compute(cohort), cohort.size, cohort.wave).ravel(), cohort.positions()
        addresses = addresses if positions is None else addresses.take(positions)
        return Accesses(instruction, cohort, addresses, positions, verb, size)


def _sum(machine: ArrayMachine, space: Space, offset: int, terms: list[mir.Operand]) -> Address:
    """Adds a constant and some operands. In global memory the first of those has 64 bits."""
    dtype = U32 if space in (Space.LDS, Space.SCRATCH) else U64
    reads = [machine.source(term, 32 if index else 8 * dtype.itemsize) for index, term in enumerate(terms)]
    start = np.array([[offset % (1 << 8 * dtype.itemsize)]], dtype)

    def compute(cohort: Cohort) -> Array:
        total = None if reads and not offset else start
        for read in reads:
            bits = cohort.require_lanes(read(cohort), _UNDEFINED_ADDRESS)
            total = bits if total is None else total + bits
        assert total is not None
        return total

    return Address(space, compute)


def _addresses(machine: ArrayMachine, instruction: mir.Instruction, given: dict[str, mir.Operand]) -> list[Address]:
    """One, or two for a pair of LDS accesses."""
    op = instruction.op_as(Access)
    if op.unit is Unit.BUFFER:
        return [_swizzled_address(machine, instruction, given)]
    offsets = [integer(given[name]) for name in ("offset", "offset2") if name in given]
    if op.unit is Unit.LDS:
        offsets = [op.stride * (offset & 0xFFFF) for offset in offsets]
    terms = [given[name] for name in ("base", "address") if name in given]
    return [_sum(machine, Space[op.unit.name], offset, terms) for offset in offsets]


def _swizzled_address(machine: ArrayMachine, instruction: mir.Instruction, given: dict[str, mir.Operand]) -> Address:
    """Scratch through a buffer instruction, whose scalar offset counts the bytes of all lanes."""
    if "resource" not in given:
        raise Fault(_ONLY_STACK)
    is_scratch = register(given["resource"]).name == machine.function.info.get("scratchRSrcReg", "").strip("'")
    if not (is_scratch or "addrspace 5" in instruction.memory or machine.code_object):
        raise Fault(_ONLY_STACK)
    own = _sum(machine, Space.SCRATCH, integer(given["offset"]), [given["address"]] if "address" in given else [])
    read = machine.scalar_source(given["base"])
    read_resource = machine.words(given["resource"], 4) if machine.code_object else None

    def compute(cohort: Cohort) -> Array:
        if read_resource:
            *_, flags = [cohort.require_scalar(plain(word), _UNDEFINED_ADDRESS) for word in read_resource(cohort)]
            if not (flags & layout.ADDS_THREAD_ID).all():
                raise Fault(_ONLY_STACK)
        return own.compute(cohort) + cohort.require_scalar(read(cohort), _UNDEFINED_ADDRESS) // cohort.wave

    return Address(Space.SCRATCH, compute)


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
    addresses = _addresses(machine, instruction, named(instruction, or_more=True))
    machine.vector_slots(instruction.results[0], 32 * op.words * len(addresses))
    write = machine.words_sink(instruction.results[0], op.words * len(addresses))
    read_old = None if op.half is None else machine.source(instruction.explicit[-1])
    alignment, is_around_byte = _alignment(instruction, op), _is_around_byte(machine, instruction, op)

    def step(cohort: Cohort) -> None:
        words: list[Word] = []
        for address in addresses:
            accesses = address.accesses(instruction, cohort, "load", op.size)
            accesses.alignment, accesses.is_around_byte = alignment, is_around_byte
            words += [_extended(value, op) for value in load(address.space, accesses)]
        if read_old:
            selector = modifiers.HIGH_WORD if op.half else modifiers.LOW_WORD
            words = [modifiers.place_sub_word(plain(words[0]), read_old(cohort), selector, modifiers.PRESERVE)]
        write(cohort, words)

    return step


def _store(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    op, given = instruction.op_as(Access), named(instruction, results=0, or_more=True)
    reads = [machine.words(given[name], op.words) for name in ("data", "data2") if name in given]
    stores = list(zip(_addresses(machine, instruction, given), reads, strict=True))

    def step(cohort: Cohort) -> None:
        for address, read in stores:
            values = [plain(word) for word in read(cohort)]
            if op.size < 4:
                values = [values[0].field(op.half or 0, U8 if op.size == 1 else U16)]
            store(address.space, address.accesses(instruction, cohort, "store", op.size), values)

    return step


def _atomic(machine: ArrayMachine, instruction: mir.Instruction) -> Step | None:
    op = instruction.op_as(Access)
    if not (atomic := atomics.find(op, machine.target)):
        return None
    given = named(instruction, len(instruction.results[:1]), or_more=True)
    (address,) = _addresses(machine, instruction, given)
    # Outside LDS, one operand holds the new value and then the one to compare with.
    data = [given[name] for name in ("data", "expected") if name in given]
    reads = [machine.words(operand, op.words * (2 if op.is_swap else 1) // len(data)) for operand in data]
    write = machine.words_sink(instruction.results[0], op.words) if instruction.results else None
    is_around_byte = _is_around_byte(machine, instruction, op)

    def step(cohort: Cohort) -> None:
        accesses = address.accesses(instruction, cohort, "atomic update", op.size)
        if is_around_byte:
            accesses.alignment, accesses.is_around_byte = 4, True
        values = [plain(word) for read in reads for word in read(cohort)]
        old = atomics.update(address.space, accesses, atomic, values, wants_old=write is not None)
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
        addresses = cohort.require_scalar(read_base(cohort), _UNDEFINED_ADDRESS) + start
        for read in reads:
            addresses = addresses + cohort.require_scalar(read(cohort), _UNDEFINED_ADDRESS)
        # The scalar unit drops the bits of the address that would make it unaligned.
        rounded = addresses.ravel() & ~np.uint64(min(op.size, 4) - 1)
        accesses = Accesses(instruction, cohort, rounded, None, "load", op.size)
        accesses.lanes, accesses.alignment, accesses.unrounded = 1, alignment, addresses.ravel()
        write(cohort, [_extended(value, op) for value in load(Space.GLOBAL, accesses)])

    return step


ARRAY_BINDERS: dict[Effect, Binder] = {Effect.LOAD: _load, Effect.STORE: _store, Effect.ATOMIC: _atomic}
