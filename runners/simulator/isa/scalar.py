"""Scalar arithmetic: S_ADD_U32, S_CMP_*, S_AND_SAVEEXEC_B32 and their kin."""

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic
from wavecc.runners.simulator.isa.floats import float_operations
from wavecc.runners.simulator.isa.integers import SCALAR
from wavecc.runners.simulator.isa.machine import Machine, Step, Wave
from wavecc.runners.simulator.isa.operation import FLAG
from wavecc.runners.simulator.operands import EXEC_REGISTER, expect, integer
from wavecc.runners.simulator.state import SCC


def bind(machine: Machine, instruction: mir.Instruction) -> Step | None:
    op = instruction.op_as(Arithmetic)
    row = SCALAR.get(op.row) or float_operations(machine.target).get(op.row)
    if row is None or any(type.is_float and type.bits == 64 for type in (row.result, *row.operands)):
        return None
    types, writes_exec = [type for type in row.operands if type is not FLAG], "$exec" in op.writes
    given = expect(instruction, 0 if row.result is FLAG else 1, len(types) - writes_exec)
    if op.short_constant:
        short = integer(given[-1]) & 0xFFFF
        given[-1] = short if op.short_constant == "u" else (short ^ 0x8000) - 0x8000
    sources = [
        machine.modified(machine.scalar_source(operand, max(type.bits, 32)), type, 0)
        for operand, type in zip([*given, EXEC_REGISTER], types, strict=False)
    ]
    if FLAG in row.operands:
        sources.append(machine.read_scc)
    write = write_scc = machine.writer([SCC])
    if row.result is not FLAG:
        write = machine.scalar_sink(instruction.results[0], max(row.result.bits, 32))
        write = machine.short_sink(write, clears_high_half=True) if row.result.bits == 16 else write
    if op.is_move:
        return lambda wave: write(wave, sources[0](wave))
    is_dead = row.flag and any(r.name == "$scc" and "dead" in r.flags for r in instruction.written)
    apply, apply_with_flag = machine.arithmetic(instruction, row), row.flag and machine.with_flag(instruction, row)
    write_exec = machine.mask_sink(EXEC_REGISTER) if writes_exec else None

    def step(wave: Wave) -> None:
        values = [source(wave) for source in sources]
        if apply_with_flag:
            result, flag = (apply(values, wave), machine.undefined_flag) if is_dead else apply_with_flag(values, wave)
            write_scc(wave, flag)
        else:
            result = apply(values, wave)
        write(wave, values[1] if op.saves_exec else result)
        if write_exec:
            write_exec(wave, result)

    return step
