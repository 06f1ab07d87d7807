"""Finds the decoder of an opcode."""

import re

from wavecc.backend.mir import model as mir
from wavecc.backend.objects.opcodes import INVALID
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import (
    access,
    control,
    crosslane,
    indexed,
    messages,
    mode,
    moves,
    packed,
    scalar,
    vector,
)
from wavecc.runners.simulator.operands import Decoder, Operands
from wavecc.runners.simulator.state import Step

# These assemble to nothing.
_META = re.compile(
    r"KILL|DBG_\w+|LIFETIME_(START|END)|CFI_INSTRUCTION|FAKE_USE|PSEUDO_PROBE|MEMBARRIER|WAVE_BARRIER|SCHED_\w*BARRIER"
    r"|IGLP_OPT|SI_MASKED_UNREACHABLE|ADJCALLSTACK(UP|DOWN)|ATOMIC_FENCE"
)
_UNCOUNTED = frozenset({"PHI", "IMPLICIT_DEF", "INLINEASM"})
# These take an issue slot, and concern only timing and caches. Every instruction here completes before the next.
_WITHOUT_EFFECT = re.compile(
    r"S_WAIT\w+|S_NOP|V_NOP\w*|S_DELAY_ALU|S_CLAUSE|S_INST_PREFETCH|S_SLEEP|S_SETPRIO|S_SET_GPR_IDX_OFF"
    r"|S_BARRIER_SIGNAL_IMM|S_DCACHE_\w+|S_PREFETCH_\w+|BUFFER_(GL\d_INV|INV\w*|WB\w+)|GLOBAL_(INV|WB|WBINV)|DS_NOP"
)

_BY_NAME: dict[str, Decoder] = {
    **moves.DECODERS,
    **control.DECODERS,
    **crosslane.DECODERS,
    **mode.DECODERS,
    **messages.DECODERS,
}
_BY_PATTERN: tuple[Decoder, ...] = (vector.decode, scalar.decode, access.decode, packed.decode, indexed.decode)


def is_issued(opcode: str) -> bool:
    return opcode not in _UNCOUNTED and not _META.fullmatch(opcode)


def decode(operands: Operands, instruction: mir.Instruction) -> Step | None:
    """The instruction's step, or None if it changes nothing."""
    opcode = instruction.opcode
    if opcode == "PHI":  # the program takes the others away
        raise Fault("malformed block: a PHI must stand at its head")
    if opcode in _BY_NAME:
        return _BY_NAME[opcode](operands, instruction)
    if _META.fullmatch(opcode) or _WITHOUT_EFFECT.fullmatch(opcode):
        return None
    for decoder in _BY_PATTERN:
        if step := decoder(operands, instruction):
            return step
    if opcode == INVALID:
        raise Fault(f"this is no instruction of {operands.target.name}")
    hint = ["a pseudo must be expanded first: simulate what `--emit mir` gives"] if "WAVE_REDUCE" in opcode else []
    raise Fault(f"the simulator does not model the opcode {opcode}", *hint)
