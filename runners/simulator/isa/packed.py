"""Packed and mixed-precision arithmetic: V_PK_* and V_FMA_MIX*."""

import re
from functools import partial

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.isa import modifiers
from wavecc.runners.simulator.isa.integers import dot
from wavecc.runners.simulator.isa.mode import applier
from wavecc.runners.simulator.isa.modifiers import ABS, NEGATE, SELECT_FOR_HIGH, SELECT_HIGH
from wavecc.runners.simulator.isa.operation import Formula
from wavecc.runners.simulator.isa.vector import find_operation
from wavecc.runners.simulator.operands import Operands, Source, expect, integer
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import U16, U32

_MIXED = re.compile(r"V_(FMA|MAD)_MIX(_F32|LO_F16|HI_F16)")
_TO_SINGLE, _TO_HALF = Formula("f32 f16", np.asarray), Formula("f16 f32", np.asarray)


def decode(operands: Operands, instruction: mir.Instruction) -> Step | None:
    opcode, target = instruction.opcode, operands.target
    if found := _MIXED.fullmatch(opcode):
        operation = find_operation(f"{found[1]}_F32", target)
        return _mixed(operands, instruction, operation, found[2]) if operation else None
    if opcode == "V_PK_MOV_B32":
        return _move(operands, instruction)
    if opcode.startswith("V_PK_"):
        operation = find_operation(opcode.removeprefix("V_PK_"), target)
        return _packed(operands, instruction, operation) if operation else None
    if opcode in ("V_DOT4_I32_IU8", "V_DOT8_I32_IU4"):  # the negation bits say which sources are signed
        signs = tuple(bool(flags & NEGATE) for flags, _ in _sources(instruction, 3)[0])
        return _dot(operands, instruction, Formula("i32 u32 u32 i32", partial(dot, int(opcode[-1]), signs)))
    if opcode.startswith("V_DOT") and (operation := find_operation(opcode[2:], target)):
        return _dot(operands, instruction, operation)
    return None


def _sources(instruction: mir.Instruction, count: int) -> tuple[list[tuple[int, mir.Operand]], bool]:
    """Each source with its modifiers, and whether the result is clamped."""
    given = expect(instruction, 1, 2 * count + 1, or_more=True)
    return [(integer(given[index]), given[index + 1]) for index in range(0, 2 * count, 2)], bool(given[2 * count])


def _half(operands: Operands, operand: mir.Operand, bits: int, is_high: int) -> Source:
    if bits == 16:
        return modifiers.part(operands.source(operand), 16 if is_high else 0, U16)
    if isinstance(operand, int) and -(1 << 31) <= operand < 1 << 32:
        return operands.source(operand)  # a 32-bit constant serves both halves
    return modifiers.part(operands.source(operand, 64), 32 if is_high else 0, U32)


def _halves(operands: Operands, flags: int, operand: mir.Operand, bits: int) -> list[Source]:
    """What the source gives to the low half of the operation, and to the high half."""
    return [
        modifiers.signed(_half(operands, operand, bits, flags & select), bits, NEGATE if flags & negate else 0)
        for select, negate in ((SELECT_HIGH, NEGATE), (SELECT_FOR_HIGH, ABS))
    ]


def _pair(operands: Operands, flags: int, operand: mir.Operand) -> Source:
    low, high = _halves(operands, flags, operand, 16)
    return lambda cohort: modifiers.pack(low(cohort), high(cohort))


def _packed(operands: Operands, instruction: mir.Instruction, operation: Formula) -> Step:
    sources, clamp = _sources(instruction, len(operation.operands))
    operation, bits = modifiers.finished(operation, clamp, 0), operation.result.bits
    halves = list(zip(*(_halves(operands, flags, operand, bits) for flags, operand in sources), strict=True))
    write, apply = operands.vector_sink(instruction.results[0], 2 * bits), applier(operands, "", operation)

    def step(cohort: Cohort) -> None:
        low, high = (apply([read(cohort) for read in half], cohort) for half in halves)
        write(cohort, modifiers.pack(low, high))

    return step


def _move(operands: Operands, instruction: mir.Instruction) -> Step:
    low, high = (_half(operands, operand, 32, flags & SELECT_HIGH) for flags, operand in _sources(instruction, 2)[0])
    write = operands.words_sink(instruction.results[0], 2)
    return lambda cohort: write(cohort, [low(cohort), high(cohort)])


def _dot(operands: Operands, instruction: mir.Instruction, operation: Formula) -> Step:
    sources, clamp = _sources(instruction, 3)
    operation = modifiers.finished(operation, clamp, 0)
    reads, write = [operands.source(operand) for _, operand in sources], operands.vector_sink(instruction.results[0])
    if instruction.opcode.startswith("V_DOT2"):  # its sources are pairs, and have the modifiers of pairs
        reads = [
            *(_pair(operands, *source) for source in sources[:2]),
            modifiers.signed(reads[2], 32, sources[2][0] & NEGATE),
        ]
    return lambda cohort: write(cohort, operation.apply([read(cohort) for read in reads], cohort.active))


def _mixed(operands: Operands, instruction: mir.Instruction, operation: Formula, destination: str) -> Step:
    """Each source is single or half precision, and the arithmetic is single."""

    def single(flags: int, operand: mir.Operand) -> Source:
        if not flags & SELECT_FOR_HIGH:
            return operands.source(operand)
        read = _half(operands, operand, 16, flags & SELECT_HIGH)
        return lambda cohort: _TO_SINGLE.apply([read(cohort)], cohort.active)

    sources, clamp = _sources(instruction, 3)
    operation = modifiers.finished(operation, clamp, 0)
    reads = [modifiers.signed(single(flags, operand), 32, flags) for flags, operand in sources]
    read_old = None if destination == "_F32" else operands.source(instruction.explicit[7])
    write, selector = operands.vector_sink(instruction.results[0]), 4 if destination == "LO_F16" else 5

    def step(cohort: Cohort) -> None:
        result = operation.apply([read(cohort) for read in reads], cohort.active)
        if read_old:
            short = _TO_HALF.apply([result], cohort.active)
            result = modifiers.place_sub_word(short, read_old(cohort), selector, modifiers.PRESERVE)
        write(cohort, result)

    return step
