"""Tells from the instructions that use a register whether it holds a float."""

from functools import cache

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic, Effect, Opcode
from wavecc.common.targets import Target
from wavecc.runners.simulator.dataflow import Dataflow
from wavecc.runners.simulator.isa.operation import FLAG
from wavecc.runners.simulator.isa.vector import find_row
from wavecc.runners.simulator.observation import ObservedStep

_COPIES = (Effect.COPY, Effect.PHI, Effect.ASSEMBLE, Effect.READ_LANE, Effect.READ_FIRST, Effect.FETCH)


def is_copy(op: Opcode) -> bool:
    return op.effect in _COPIES or (
        isinstance(op, Arithmetic) and op.effect is Effect.VECTOR and (op.is_move or op.selects)
    )


def _operand_bits(op: Opcode, target: Target) -> int:
    """The width of its operands, if all are floats of 32 or 64 bits."""
    halves = (op.pair or (op,)) if isinstance(op, Arithmetic) else ()
    rows = [find_row(half, target) for half in halves]
    widths = {type.bits * type.is_float for row in rows if row for type in row.operands if type is not FLAG}
    return widths.pop() if widths in ({32}, {64}) else 0


class FloatUses:
    def __init__(self) -> None:
        self._dataflow = cache(Dataflow)
        self._results: dict[mir.Instruction, int] = {}

    def of_sources(self, observed: ObservedStep) -> dict[str, int]:
        bits = _operand_bits(observed.instruction.op, observed.operands.target)
        return {register.name: bits for register in observed.instruction.read if bits and not register.is_implicit}

    def of_result(self, observed: ObservedStep) -> int:
        """The width of the float that a load or a copy gives, or 0."""
        if (instruction := observed.instruction) not in self._results:
            is_untyped = instruction.op.effect is Effect.LOAD or is_copy(instruction.op)
            dataflow, target = self._dataflow(observed.operands.flow), observed.operands.target
            uses = dataflow.uses(instruction, lambda use: is_copy(use.instruction.op)) if is_untyped else ()
            self._results[instruction] = next(filter(None, (_operand_bits(user.op, target) for user, _ in uses)), 0)
        return self._results[instruction]
