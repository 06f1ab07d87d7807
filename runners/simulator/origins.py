"""Traces an undefined value back to the memory that nothing had written.

A run notes only which loads gave undefined bits. The code's dataflow then tells which of those reach an instruction.
"""

from collections.abc import Iterator
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Arithmetic, Effect
from wavecc.runners.simulator import dataflow
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.memory_operands import name_in_lds, variable_of
from wavecc.runners.simulator.trail import Use

# Besides moves and selects, these only put the bytes of a struct together.
_PACKS = {"AND_B32", "OR_B32", "OR3_B32", "AND_OR_B32", "LSHL_OR_B32", "PERM_B32", "BFI_B32", "BFE_U32", "ALIGNBIT_B32"}
_PACKS |= {"LSHLREV_B32", "LSHRREV_B32", "LSHLREV_B16", "LSHRREV_B16", "AND_B16", "OR_B16", "MOV_B16", "BITOP3_B16"}


class Origin(NamedTuple):
    load: Use
    is_computed: bool  # the value has been through arithmetic since, and so is no struct's padding

    def __str__(self) -> str:
        trail, instruction = self.load
        space, name, offset, _ = trail.reads[instruction]
        variable = variable_of(trail.module.ir, trail.function, instruction) if space is Space.LDS else None
        what = "a local variable" if space is Space.SCRATCH else name_in_lds(variable, offset, name)
        return f"the value was read here, from {what}, which nothing had written"


def origin_of(use: Use) -> Origin | None:
    """None if the value began in a register, as an uninitialised variable does."""
    pending, seen = [(use, False)], {use}
    while pending:
        use, is_computed = pending.pop()
        for load, computes in _sources(use):
            if not (writer := use.trail.reads[load].writer):
                return Origin(Use(use.trail, load), is_computed or computes)
            if writer not in seen:
                seen.add(writer)
                pending.append((writer, is_computed or computes))
    return None


def _sources(use: Use) -> Iterator[tuple[mir.Instruction, bool]]:
    """The loads of undefined bits that reach the instruction, the latest first, and whether by way of arithmetic."""
    trail, instruction = use
    if instruction in trail.reads and instruction.op.effect is Effect.ATOMIC:
        yield instruction, True
    flow = dataflow.Dataflow(trail.flow)
    for load in reversed(trail.reads):
        if any(user is instruction for user, _ in flow.uses(load, _passes)):
            yield load, not any(user is instruction for user, _ in flow.uses(load, _copies))


def _passes(use: dataflow.Use) -> bool:
    return not isinstance(use.instruction.op, Access)


def _copies(use: dataflow.Use) -> bool:
    if not isinstance(op := use.instruction.op, Arithmetic):
        return _passes(use)
    return any(part.is_move or part.selects or part.row in _PACKS for part in op.pair or [op])
