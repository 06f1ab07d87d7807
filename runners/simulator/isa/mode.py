"""The hardware registers that S_SETREG writes. Two fields of MODE change a result here."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.ieee import F32, flush, saturated
from wavecc.runners.simulator.isa.machine import Binder, Machine, Step
from wavecc.runners.simulator.isa.operation import Formula
from wavecc.runners.simulator.operands import expect, integer
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import Array, Value, plain

_SLOT = "subnormals"  # MODE's two bits for f32: 3 keeps subnormals. Unset, the function's own mode holds.
_SINGLE_SUBNORMALS = 1 | 4 << 6 | 1 << 11  # S_SETREG's field: MODE, from bit 4, two bits
_OVERFLOW_SLOT = "overflow"  # MODE's FP16_OVFL, which is clear at first
_OVERFLOW = 1 | 23 << 6
_FLAT_SCRATCH = (20, 21)


def saturates(cohort: Cohort) -> bool:
    """Whether a half or an 8-bit float that overflows becomes the greatest number."""
    return bool((plain(cohort.registers[_OVERFLOW_SLOT]).bits & 1).all())


def in_mode(operation: Formula, flushes: bool) -> Callable[[list[Value], Cohort], Value]:
    """The operation in the function's mode. One that flushes subnormals still keeps them during a division."""
    flushing = _flushing(operation) if flushes else operation
    if operation.saturating or operation.result.dtype == np.float16:
        saturating = operation.saturating or Formula(
            operation.types, partial(saturated, flushing.function), operation.rule
        )
        return lambda values, cohort: (saturating if saturates(cohort) else flushing).apply(values, cohort.active)
    if flushing is operation:
        return lambda values, cohort: operation.apply(values, cohort.active)

    def apply(values: list[Value], cohort: Cohort) -> Value:
        keeps = (plain(cohort.registers[_SLOT]).bits & 3 == 3).all()
        return (operation if keeps else flushing).apply(values, cohort.active)

    return apply


@cache
def _flushing(operation: Formula) -> Formula:
    if all(type.dtype != F32 for type in (operation.result, *operation.operands)):
        return operation

    def flushed(*operands: Array) -> Array:
        result = operation.function(*(flush(x) if x.dtype == F32 else x for x in operands))
        return flush(result.astype(F32)) if operation.result.dtype == F32 else result

    return Formula(operation.types, flushed, operation.rule)


def _set_subnormals(machine: Machine, operand: mir.Operand) -> Step:
    if not machine.resources.flushes_subnormals:
        raise Fault("the simulator does not model this change of the floating-point mode")
    read = machine.scalar_source(operand)
    return lambda cohort: cohort.registers.update({_SLOT: read(cohort)})


def _set_register(machine: Machine, instruction: mir.Instruction) -> Step:
    value, field = expect(instruction, 0, 2)
    if integer(field) & 63 in _FLAT_SCRATCH:  # a lane's scratch is found by its number
        return lambda cohort: None
    if integer(field) & 0xFFFF == _OVERFLOW:
        read = machine.scalar_source(value)
        return lambda cohort: cohort.registers.update({_OVERFLOW_SLOT: read(cohort)})
    if integer(field) & 0xFFFF != _SINGLE_SUBNORMALS:
        raise Fault(f"the simulator does not model hardware register {integer(field) & 63}")
    return _set_subnormals(machine, value)


ARRAY_BINDERS: dict[Effect, Binder] = {
    Effect.SET_REGISTER: _set_register,
    Effect.SET_SUBNORMALS: lambda machine, instruction: _set_subnormals(machine, *expect(instruction, 0, 1)),
}
