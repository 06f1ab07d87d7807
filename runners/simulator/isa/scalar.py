"""Scalar arithmetic: S_ADD_U32, S_CMP_*, S_AND_SAVEEXEC_B32 and their kin."""

import re
from functools import cache

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.common.targets import Target
from wavecc.runners.simulator.isa.floats import float_operations
from wavecc.runners.simulator.isa.integers import MOVES, SCALAR
from wavecc.runners.simulator.isa.mode import applier
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Type
from wavecc.runners.simulator.operands import EXEC_REGISTER, Operands, Sink, Source, expect, integer
from wavecc.runners.simulator.state import SCC, Cohort, Step
from wavecc.runners.simulator.values import U16, U32, Value, plain

_UNDEFINED_FLAG = Value(np.ones((1, 1), bool), np.ones((1, 1), bool))
_WITH_SHORT_CONSTANT = {"MOVK_I32": "MOV_B32", "ADDK_I32": "ADD_I32", "MULK_I32": "MUL_I32"}


def read_scc(cohort: Cohort) -> Value:
    value = plain(cohort.registers[SCC])
    return value if value.bits.dtype == bool else _UNDEFINED_FLAG


def write_scc(cohort: Cohort, value: Value) -> None:
    cohort.registers[SCC] = value


@cache
def find_row(opcode: str, target: Target) -> Formula | None:
    if not opcode.startswith("S_"):
        return None
    name = re.sub(r"(_IMM)?_PSEUDO$|_term$|_SAVEEXEC(?=_B)", "", opcode[2:]).replace("CMPK_", "CMP_")
    name = _WITH_SHORT_CONSTANT.get(name, name)
    floats = float_operations(target) if "F64" not in name else {}
    return SCALAR.get(name) or floats.get(name)


def _source(operands: Operands, operand: mir.Operand, type: Type) -> Source:
    read = operands.scalar_source(operand, max(type.bits, 32))
    return (lambda cohort: read(cohort).field(0, U16)) if type.bits == 16 else read


def _sink(operands: Operands, result: mir.Register, type: Type) -> Sink:
    write = operands.scalar_sink(result, max(type.bits, 32))
    return (lambda cohort, value: write(cohort, value.widen(U32))) if type.bits == 16 else write


def sources_of(instruction: mir.Instruction, operation: Formula) -> list[mir.Operand]:
    """All but SCC."""
    count = sum(type is not FLAG for type in operation.operands)
    given = expect(instruction, 0 if operation.result is FLAG else 1, count)
    if instruction.opcode.startswith(("S_MOVK_", "S_ADDK_", "S_MULK_", "S_CMPK_")):
        short = integer(given[-1]) & 0xFFFF
        given[-1] = short if instruction.opcode.endswith("U32") else (short ^ 0x8000) - 0x8000
    return given


def decode(operands: Operands, instruction: mir.Instruction) -> Step | None:
    operation = find_row(instruction.opcode, operands.target)
    if operation is None:
        return None
    if "_SAVEEXEC_" in instruction.opcode:
        return _save_exec(operands, instruction, operation)
    types = [type for type in operation.operands if type is not FLAG]
    given = sources_of(instruction, operation)
    sources = [_source(operands, operand, type) for operand, type in zip(given, types, strict=True)]
    if len(types) < len(operation.operands):
        sources.append(read_scc)
    write = write_scc if operation.result is FLAG else _sink(operands, instruction.results[0], operation.result)
    if operation in MOVES:
        return lambda cohort: write(cohort, sources[0](cohort))
    sets_scc = operation.flag is not None
    is_dead = any(register.name == "$scc" and "dead" in register.flags for register in instruction.written)
    apply = applier(operands, instruction.opcode[2:], operation)

    def step(cohort: Cohort) -> None:
        values = [source(cohort) for source in sources]
        result = apply(values, cohort)
        if sets_scc:
            cohort.registers[SCC] = _UNDEFINED_FLAG if is_dead else operation.apply_flag(result, values)
        write(cohort, result)

    return step


def _save_exec(operands: Operands, instruction: mir.Instruction, operation: Formula) -> Step:
    (operand,) = expect(instruction, 1, 1)
    read, read_exec = operands.mask_source(operand), operands.mask_source(EXEC_REGISTER)
    write, write_exec = operands.mask_sink(instruction.results[0]), operands.mask_sink(EXEC_REGISTER)

    def step(cohort: Cohort) -> None:
        values = [read(cohort), read_exec(cohort)]
        result = operation.apply(values, cohort.active)
        write(cohort, values[1])
        write_exec(cohort, result)
        write_scc(cohort, operation.apply_flag(result, values))

    return step
