"""Conversions from and to 8-bit floats, and their dot products."""

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic, Conversion, Effect, Encoding
from wavecc.common.targets import Feature
from wavecc.runners.dtypes import limits
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import mode, modifiers
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.elements import TYPES, dtype_of
from wavecc.runners.simulator.isa.ieee import F32, F64, bits_of
from wavecc.runners.simulator.isa.machine import Binder, Sink, Step
from wavecc.runners.simulator.isa.modifiers import SELECT_FOR_HIGH, SELECT_HIGH
from wavecc.runners.simulator.isa.operation import Formula
from wavecc.runners.simulator.operands import expect, integer, whole
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U8, U16, Array

DOTS = {f"DOT4_F32_{a}_{b}": (a, b) for a in ("FP8", "BF8") for b in ("FP8", "BF8")}
_ONE = 0x3F80_0000  # as a float


def power_of_two(exponent: Array) -> Array:
    """Of a biased exponent of 8 bits, whose greatest value stands for NaN."""
    return np.where(exponent & 255 == 255, np.nan, np.ldexp(1.0, (exponent & 255).astype(np.int32) - 127))


def _half_sink(machine: ArrayMachine, instruction: mir.Instruction, flags: int, old: mir.Operand) -> Sink:
    result, half = whole(instruction.results[0])
    selector = modifiers.HIGH_WORD if flags & SELECT_FOR_HIGH or half == "hi16" else modifiers.LOW_WORD
    return machine.part_sink(machine.vector_sink(result), whole(old)[0], selector, modifiers.PRESERVE)


def _selected(machine: ArrayMachine, instruction: mir.Instruction, op: Conversion) -> tuple[mir.Operand, int]:
    """The source, and the first of its bytes that is converted. Each encoding says that in its own way."""
    given = expect(instruction, 1, 4 if op.is_scaled else 5 if op.encoding is Encoding.SDWA else 1, or_more=True)
    is_gfx12 = machine.target.has(Feature.GFX10_INSTS)
    if op.encoding is Encoding.SDWA:
        selector = integer(given[-1])
        if op.count == 2:
            return given[1], 2 * (selector == modifiers.HIGH_WORD)
        return given[1], selector if selector < modifiers.LOW_WORD else 0
    if op.is_scaled and op.count == 1:
        return given[1], bool(integer(given[0]) & SELECT_HIGH) + 2 * bool(integer(given[2]) & SELECT_HIGH)
    if op.is_scaled or (is_gfx12 and op.count == 2 and len(given) > 1):
        return whole(given[1])[0], 2 * bool(integer(given[0]) & SELECT_HIGH)
    if is_gfx12 and len(given) > 1:
        return given[0], integer(given[-1]) & 3
    if any(given[1:]):
        raise Fault("the simulator does not model modifiers on the conversion of an 8-bit float")
    source, half = whole(given[0])
    return source, 2 * (half == "hi16")


def _widen(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    op, given = instruction.op_as(Conversion), instruction.explicit
    narrow, wide, bits = dtype_of(op.narrow, machine.target), dtype_of(op.wide, machine.target), TYPES[op.wide][0]
    source, first = _selected(machine, instruction, op)
    reads = [modifiers.part(machine.source(source), 8 * (first + index), U8) for index in range(op.count)]
    read_scale = machine.source(given[3] if op.is_scaled else _ONE)

    def convert(x: Array, scale: Array) -> Array:
        return bits_of((x.astype(U8).view(narrow).astype(F64) * power_of_two(scale >> 23)).astype(wide))

    row = Formula(f"u{bits} u8 u32", convert)
    if bits * op.count == 16:
        write = _half_sink(machine, instruction, integer(given[0]), given[4] if given[4:] else instruction.results[0])
    else:
        write = machine.vector_sink(instruction.results[0], bits * op.count)

    def step(cohort: Cohort) -> None:
        results = [row.apply([read(cohort), read_scale(cohort)], cohort.active) for read in reads]
        write(cohort, results[0] if op.count == 1 else modifiers.pack(*results))

    return step


def _narrow(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    op = instruction.op_as(Conversion)
    narrow, wide, bits = dtype_of(op.narrow, machine.target), dtype_of(op.wide, machine.target), TYPES[op.wide][0]
    count = bits // 16 + op.is_scaled  # of its sources, each after its modifiers. The result's old value follows.
    given = expect(instruction, 1, 2 * count + 1, or_more=True)
    sources = [(machine.source(given[2 * index + 1]), integer(given[2 * index])) for index in range(count)]
    read_scale = sources.pop()[0] if op.is_scaled else machine.source(_ONE)
    if bits == 16:
        sources = [(modifiers.part(sources[0][0], start, U16), sources[0][1]) for start in (0, 16)]
    reads, greatest = [modifiers.signed(read, bits, flags) for read, flags in sources], float(limits(narrow).max)

    def packing(limit: float) -> Formula:
        def convert(x: Array, scale: Array) -> Array:
            exact = x.view(wide).astype(F64) / power_of_two(scale >> 23)
            return np.where(np.isfinite(exact), np.clip(exact, -limit, limit), exact).astype(narrow).view(U8)

        return Formula(f"u16 u{bits} u32", convert)

    usual, saturating = packing(np.inf), packing(greatest)
    write = _half_sink(machine, instruction, integer(given[0]), given[2 * count])

    def step(cohort: Cohort) -> None:
        row = saturating if mode.saturates(cohort) else usual
        halves = (row.apply([read(cohort), read_scale(cohort)], cohort.active).field(0, U8) for read in reads)
        write(cohort, modifiers.pack(*halves))

    return step


def bind_dot(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    dtypes = [dtype_of(type, machine.target) for type in DOTS[instruction.op_as(Arithmetic).row]]
    a, b, flags, c, *_ = expect(instruction, 1, 4, or_more=True)
    reads = [machine.source(a), machine.source(b), modifiers.signed(machine.source(c), 32, integer(flags))]

    def dot(a: Array, b: Array, total: Array) -> Array:
        for start in range(0, 32, 8):
            x, y = (
                (word >> start).astype(U8).view(dtype).astype(F32) for word, dtype in zip((a, b), dtypes, strict=True)
            )
            total = total + x * y
        return total

    row, write = Formula("f32 u32 u32 f32", dot), machine.vector_sink(instruction.results[0])
    return lambda cohort: write(cohort, row.apply([read(cohort) for read in reads], cohort.active))


ARRAY_BINDERS: dict[Effect, Binder] = {Effect.WIDEN: _widen, Effect.NARROW: _narrow}
