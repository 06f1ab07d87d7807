"""Finds the branches on which all active lanes agree."""

from wavecc.backend.analysis import divergence
from wavecc.backend.analysis.sources import BROADCAST_CALLS, is_per_thread
from wavecc.backend.ir import model as ir
from wavecc.common.diagnostics import Location
from wavecc.common.operations import REDUCE


def uniform_branches(module: ir.Module, wave: int) -> set[Location]:
    """By their places in the source. One that was inlined counts only if each copy does."""
    places: dict[bool, set[Location | None]] = {True: set(), False: set()}
    for function in module.functions.values():
        if function.body is not None:
            divergent = divergence.divergent(function, is_per_thread, lambda i: _is_broadcast(i, wave))
            for last in (block.instructions[-1] for block in function.blocks if len(block.successors) > 1):
                places[last in divergent].add(module.location(last.debug))
    return set(filter(None, places[False] - places[True]))


def _is_broadcast(instruction: ir.Instruction, wave: int) -> bool:
    match instruction.operands:
        case [_, ir.Constant(type, bits), _] if instruction.callee_name.startswith(REDUCE.intrinsic_prefix):
            return ~bits % (1 << min(wave, int(str(type)[1:]))) == 0
    return instruction.callee_name.startswith(BROADCAST_CALLS)
