"""Finds the binder of an instruction, by its effect."""

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import (
    access,
    control,
    crosslane,
    indexed,
    matrix,
    messages,
    minifloats,
    mode,
    moves,
    packed,
    scalar,
    vector,
)
from wavecc.runners.simulator.isa.machine import Binder, Machine, Step

# Every instruction here completes before the next, so waits and caches change nothing.
WITHOUT_EFFECT = {Effect.DEBUG, Effect.LIFETIME, Effect.NOTE, Effect.FENCE, Effect.TIMING, Effect.NOP, Effect.WAIT}
WITHOUT_EFFECT |= {Effect.HINT, Effect.INVALIDATE, Effect.COUNTED_INVALIDATE, Effect.INDEX_OFF}
FOR_ANY_MACHINE: dict[Effect, Binder] = {
    Effect.SCALAR: scalar.bind,
    Effect.VECTOR: vector.bind,
    Effect.DUAL: vector.bind_dual,
    **moves.BINDERS,
    **control.BINDERS,
    **crosslane.BINDERS,
}
FOR_ARRAYS = FOR_ANY_MACHINE | {
    effect: binder
    for module in (access, control, crosslane, indexed, matrix, messages, minifloats, mode, moves, packed)
    for effect, binder in module.ARRAY_BINDERS.items()
}


def bind(machine: Machine, instruction: mir.Instruction, binders: dict[Effect, Binder] = FOR_ARRAYS) -> Step | None:
    """The instruction's step, or None if it changes nothing."""
    effect = instruction.op.effect
    if effect in binders and (step := binders[effect](machine, instruction)):
        return step
    if effect in WITHOUT_EFFECT:
        return None
    if effect is Effect.PHI:  # the program takes the others away
        raise Fault("malformed block: a PHI must stand at its head")
    if effect is Effect.INVALID:
        raise Fault(f"this is no instruction of {machine.target.name}")
    hint = ["a pseudo must be expanded first: simulate what `--emit mir` gives"] if effect is Effect.REDUCTION else []
    raise Fault(f"the simulator does not model the opcode {(instruction.text or instruction.opcode).split()[0]}", *hint)
