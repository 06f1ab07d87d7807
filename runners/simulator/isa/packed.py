"""Packed and mixed-precision arithmetic: V_PK_* and V_FMA_MIX*."""

from functools import partial

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic, Effect
from wavecc.runners.simulator.isa import minifloats, mode, modifiers
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.integers import dot
from wavecc.runners.simulator.isa.machine import Binder, Source, Step
from wavecc.runners.simulator.isa.modifiers import ABS, NEGATE, SELECT_FOR_HIGH, SELECT_HIGH
from wavecc.runners.simulator.isa.operation import Formula, same
from wavecc.runners.simulator.isa.vector import find_row
from wavecc.runners.simulator.operands import expect, integer
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U16, U32

_EITHER_SIGN = {"DOT4_I32_IU8": 8, "DOT8_I32_IU4": 4}  # their negation bits say which sources are signed
_OF_PAIRS = (
    "DOT2_F32_F16",
    "DOT2_F32_BF16",
    "DOT2_I32_I16",
    "DOT2_U32_U16",
)  # their sources have the modifiers of pairs
# LLVM gives a mixed-precision instruction's inline constants as halves, also where they are single.
_AS_SINGLES: dict[mir.Operand, int] = {
    int(np.float16(x).view(U16)): int(np.float32(x).view(U32)) for x in (0.5, 1, 2, 4, -0.5, -1, -2, -4, 0.5 / np.pi)
}
_TO_SINGLE, _TO_HALF = Formula("f32 f16", same), Formula("f16 f32", same)


def _sources(instruction: mir.Instruction, count: int) -> tuple[list[tuple[int, mir.Operand]], bool]:
    """Each source with its modifiers, and whether the result is clamped."""
    given = expect(instruction, 1, 2 * count + 1, or_more=True)
    return [(integer(given[index]), given[index + 1]) for index in range(0, 2 * count, 2)], bool(given[2 * count])


def _half(machine: ArrayMachine, operand: mir.Operand, bits: int, is_high: int) -> Source:
    if bits == 16:
        return modifiers.part(machine.source(operand), 16 if is_high else 0, U16)
    if isinstance(operand, int) and -(1 << 31) <= operand < 1 << 32:
        return machine.source(operand)  # a 32-bit constant serves both halves
    return modifiers.part(machine.source(operand, 64), 32 if is_high else 0, U32)


def _halves(machine: ArrayMachine, flags: int, operand: mir.Operand, bits: int) -> list[Source]:
    """What the source gives to the low half of the operation, and to the high half."""
    return [
        modifiers.signed(_half(machine, operand, bits, flags & select), bits, NEGATE if flags & negate else 0)
        for select, negate in ((SELECT_HIGH, NEGATE), (SELECT_FOR_HIGH, ABS))
    ]


def _pair(machine: ArrayMachine, flags: int, operand: mir.Operand) -> Source:
    low, high = _halves(machine, flags, operand, 16)
    return lambda cohort: modifiers.pack(low(cohort), high(cohort))


def _packed(machine: ArrayMachine, instruction: mir.Instruction) -> Step | None:
    if (op := instruction.op_as(Arithmetic)).is_move:
        return _move(machine, instruction)
    if not (operation := find_row(op, machine.target)):
        return None
    sources, clamp = _sources(instruction, len(operation.operands))
    operation, bits = modifiers.finished(operation, clamp, 0), operation.result.bits
    halves = list(zip(*(_halves(machine, flags, operand, bits) for flags, operand in sources), strict=True))
    write, apply = machine.vector_sink(instruction.results[0], 2 * bits), machine.arithmetic(instruction, operation)

    def step(cohort: Cohort) -> None:
        low, high = (apply([read(cohort) for read in half], cohort) for half in halves)
        write(cohort, modifiers.pack(low, high))

    return step


def _move(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    low, high = (_half(machine, operand, 32, flags & SELECT_HIGH) for flags, operand in _sources(instruction, 2)[0])
    write = machine.words_sink(instruction.results[0], 2)
    return lambda cohort: write(cohort, [low(cohort), high(cohort)])


def _dot(machine: ArrayMachine, instruction: mir.Instruction) -> Step | None:
    op = instruction.op_as(Arithmetic)
    if op.row in minifloats.DOTS:
        return minifloats.bind_dot(machine, instruction)
    operation = find_row(op, machine.target)
    if width := _EITHER_SIGN.get(op.row):
        signs = tuple(bool(flags & NEGATE) for flags, _ in _sources(instruction, 3)[0])
        operation = Formula("i32 u32 u32 i32", partial(dot, width, signs))
    if operation is None:
        return None
    sources, clamp = _sources(instruction, 3)
    operation = modifiers.finished(operation, clamp, 0)
    reads, write = [machine.source(operand) for _, operand in sources], machine.vector_sink(instruction.results[0])
    if op.row in _OF_PAIRS:
        reads = [
            *(_pair(machine, *source) for source in sources[:2]),
            modifiers.signed(reads[2], 32, sources[2][0] & NEGATE),
        ]
    return lambda cohort: write(cohort, operation.apply([read(cohort) for read in reads], cohort.active))


def _mixed(machine: ArrayMachine, instruction: mir.Instruction) -> Step | None:
    """Each source is single or half precision, and the arithmetic is single."""
    op = instruction.op_as(Arithmetic)
    if not (row := find_row(op, machine.target)):
        return None

    def single(flags: int, operand: mir.Operand) -> Source:
        if not flags & SELECT_FOR_HIGH:
            return machine.source(_AS_SINGLES.get(operand, operand))
        read = _half(machine, operand, 16, flags & SELECT_HIGH)
        return lambda cohort: _TO_SINGLE.apply([read(cohort)], cohort.active)

    sources, clamp = _sources(instruction, 3)
    operation = modifiers.finished(row, clamp, 0)
    reads = [modifiers.signed(single(flags, operand), 32, flags) for flags, operand in sources]
    write, to_half = machine.vector_sink(instruction.results[0]), mode.in_mode(_TO_HALF, flushes=False)
    if op.result_half is not None:
        selector = modifiers.HIGH_WORD if op.result_half else modifiers.LOW_WORD
        write = machine.part_sink(write, instruction.explicit[7], selector, modifiers.PRESERVE)

    def step(cohort: Cohort) -> None:
        result = operation.apply([read(cohort) for read in reads], cohort.active)
        write(cohort, result if op.result_half is None else to_half([result], cohort))

    return step


ARRAY_BINDERS: dict[Effect, Binder] = {Effect.PACKED: _packed, Effect.DOT: _dot, Effect.MIXED: _mixed}
