"""Where each lane of a vector memory instruction goes: a sum of operands, or an offset into a buffer resource."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Effect, Unit
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.accesses import Accesses
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.operands import integer, register
from wavecc.runners.simulator.state import M0, Cohort
from wavecc.runners.simulator.values import U32, U64, Array, expand, lane_numbers, plain

UNDEFINED_ADDRESS = "an address is undefined"
_VERBS = {Effect.LOAD: "load", Effect.STORE: "store", Effect.ATOMIC: "atomic update"}

# Gives the accesses as one piece, or as one for each word if a buffer's end cuts through some of them.
Locator = Callable[[Cohort], tuple[Space, list[Accesses]]]


def locators(machine: ArrayMachine, instruction: mir.Instruction, given: dict[str, mir.Operand]) -> list[Locator]:
    """One, or two for a pair of LDS accesses."""
    op = instruction.op_as(Access)
    if op.unit is Unit.BUFFER:
        return [_in_buffer(machine, instruction, given)]
    offsets = [integer(given[name]) for name in ("offset", "offset2") if name in given]
    if op.unit is Unit.LDS:
        offsets = [op.stride * (offset & 0xFFFF) for offset in offsets]
    space, terms = Space[op.unit.name], [given[name] for name in ("base", "address") if name in given]
    return [_locator(instruction, space, _sum(machine, space, offset, terms)) for offset in offsets]


def lds_destination(instruction: mir.Instruction, cohort: Cohort) -> Accesses:
    """Of a load straight into LDS. The lanes write side by side, and the offset counts here too."""
    size = max(instruction.op_as(Access).size, 4)
    start = cohort.require_scalar(plain(cohort.registers[M0]), UNDEFINED_ADDRESS) & 0x3_FFFF
    offset = np.uint32(integer(instruction.named["offset"]) % (1 << 32))
    addresses = start + offset + lane_numbers(cohort.wave) * (4 if size == 4 else 16)
    return _accesses(instruction, cohort, addresses, cohort.positions(), "store", size)


def _accesses(
    instruction: mir.Instruction, cohort: Cohort, addresses: Array, positions: Array | None, verb: str, size: int
) -> Accesses:
    flat = expand(addresses, cohort.size, cohort.wave).ravel()
    return Accesses(instruction, cohort, flat if positions is None else flat.take(positions), positions, verb, size)


def _locator(instruction: mir.Instruction, space: Space, compute: Callable[[Cohort], Array]) -> Locator:
    verb, size = _VERBS[instruction.op.effect], instruction.op_as(Access).size
    return lambda cohort: (space, [_accesses(instruction, cohort, compute(cohort), cohort.positions(), verb, size)])


def _sum(machine: ArrayMachine, space: Space, offset: int, terms: list[mir.Operand]) -> Callable[[Cohort], Array]:
    """Adds a constant and some operands. In global memory the first of those has 64 bits."""
    dtype = U32 if space in (Space.LDS, Space.SCRATCH) else U64
    reads = [machine.source(term, 32 if index else 8 * dtype.itemsize) for index, term in enumerate(terms)]
    start = np.array([[offset % (1 << 8 * dtype.itemsize)]], dtype)

    def compute(cohort: Cohort) -> Array:
        total = None if reads and not offset else start
        for read in reads:
            bits = cohort.require_lanes(read(cohort), UNDEFINED_ADDRESS)
            total = bits if total is None else total + bits
        assert total is not None
        return total

    return compute


def _in_buffer(machine: ArrayMachine, instruction: mir.Instruction, given: dict[str, mir.Operand]) -> Locator:
    op, offset, resource = instruction.op_as(Access), integer(given["offset"]), register(given["resource"])
    own = _sum(machine, Space.SCRATCH, offset, [given["address"]] if "address" in given else [])
    read_base = machine.scalar_source(given["base"])

    def base(cohort: Cohort) -> Array:
        return cohort.require_scalar(read_base(cohort), UNDEFINED_ADDRESS)

    # In the stack, the scalar offset counts the bytes of all lanes.
    in_stack = _locator(instruction, Space.SCRATCH, lambda cohort: own(cohort) + base(cohort) // cohort.wave)
    is_stack = resource.name == machine.function.info.get("scratchRSrcReg", "").strip("'")
    if not machine.code_object and (is_stack or "addrspace 5" in instruction.memory):
        return in_stack
    read_resource, is_indexed = machine.words(resource, 4), "index" in given or "index_and_address" in given
    if "index_and_address" in given:
        read_lanes = machine.words(given["index_and_address"], 2)
    else:
        reads = [machine.source(given.get(name, 0)) for name in ("index", "address")]
        read_lanes = lambda cohort: [read(cohort) for read in reads]  # noqa: E731

    def locate(cohort: Cohort) -> tuple[Space, list[Accesses]]:
        words = [cohort.require_scalar(plain(word), UNDEFINED_ADDRESS) for word in read_resource(cohort)]
        if not is_indexed and not (words[3] & layout.ADDS_THREAD_ID == 0).any():
            return in_stack(cohort)
        low, high, records, flags = (word.astype(np.int64) for word in words)
        if (flags & layout.ADDS_THREAD_ID | high >> (30 if machine.target.has(Feature.GFX11_INSTS) else 31)).any():
            raise Fault("the simulator does not model a swizzled buffer resource, other than the stack's")
        index, within = (cohort.require_lanes(plain(x), UNDEFINED_ADDRESS).astype(np.int64) for x in read_lanes(cohort))
        stride, start, within = high >> 16 & 0x3FFF, base(cohort).astype(np.int64), within + offset
        addresses = (((high & 0xFFFF) << 32 | low) + start + index * stride + within).view(U64)
        resource = _Resource(machine.target, records, stride, flags >> 28 & 3, is_indexed)

        def allowed(first: int, size: int) -> Array:
            return expand(resource.allows(index, start, within + first, size) & cohort.active.flags, *shape)

        shape, unit = (cohort.size, cohort.wave), op.size if op.effect is Effect.ATOMIC else min(op.size, 4)
        lanes, size = {0: allowed(0, unit)}, op.size
        if op.size > unit and (allowed(op.size - unit, unit) != lanes[0]).any():
            lanes, size = {first: allowed(first, unit) for first in range(0, op.size, unit)}, unit
        return Space.GLOBAL, [
            _accesses(instruction, cohort, addresses + first, np.flatnonzero(flags), _VERBS[op.effect], size)
            for first, flags in lanes.items()
        ]

    return locate


class _Resource(NamedTuple):
    """The fields that decide what is in range. Outside it, a load gives 0, and a store or an atomic does nothing."""

    target: Target
    records: Array
    stride: Array
    rule: Array  # OOB_SELECT, from gfx10
    is_indexed: bool

    def allows(self, index: Array, scalar_offset: Array, offset: Array, size: int) -> Array:
        has_record = index < self.records
        if not self.target.has(Feature.GFX10_INSTS):
            return np.where((self.stride != 0) & self.is_indexed, has_record, offset < self.records)
        is_in_record = offset + (size if self.target.has(Feature.GFX11_INSTS) else 1) <= self.stride
        is_in_bytes = scalar_offset + offset + size <= self.records
        return np.choose(self.rule, [has_record & is_in_record, has_record, self.records != 0, is_in_bytes])
