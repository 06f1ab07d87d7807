"""The finding `hazard`: an instruction that moves values between lanes reads what the vector ALU has only just written.

Every instruction between the two is one wait state, and `s_nop N` is N + 1.
"""

import re
from functools import cache
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import PERMLANES, Effect, Unit
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.sanitizer.pipeline import registers
from wavecc.runners.simulator.sanitizer.pipeline.paths import Clash, Scan

_EXEC = -1  # in place of an operand


class _Rule(NamedTuple):
    feature: Feature
    effects: tuple[Effect, ...]  # of the instructions that it is for. Without any, it is for DPP.
    operand: int  # its place among the explicit ones
    states: int
    use: str


_READ, _FIRST, _WRITE = Effect.READ_LANE, Effect.READ_FIRST, Effect.WRITE_LANE
_RULES = [
    # LLVM also guards the other operands, but AMD's own sequences write those just before.
    _Rule(Feature.DATA_DEP_HAZARD, (), 0, 2, "DPP reads"),
    _Rule(Feature.DATA_DEP_HAZARD, (), _EXEC, 5, "DPP reads"),
    _Rule(Feature.DATA_DEP_HAZARD, (_READ, _WRITE), 1, 4, "a lane is selected by"),
    _Rule(Feature.VDEC_COEXEC_HAZARD, (_READ, _FIRST), 0, 1, "a lane is read from"),
    _Rule(Feature.VDEC_COEXEC_HAZARD, (_WRITE,), 0, 2, "a lane is written from"),
    _Rule(Feature.VDEC_COEXEC_HAZARD, (_READ, _FIRST, _WRITE), _EXEC, 4, "a lane is moved under"),
    _Rule(Feature.VDEC_COEXEC_HAZARD, PERMLANES, 0, 2, "permlane reads"),
    _Rule(Feature.VDEC_COEXEC_HAZARD, PERMLANES, 1, 2, "permlane reads"),
    _Rule(Feature.VDEC_COEXEC_HAZARD, PERMLANES, _EXEC, 4, "permlane reads"),
]
_JUMPS = (Effect.JUMP, Effect.CALL)
_REACH = max(rule.states for rule in _RULES)

_Write = tuple[mir.Instruction, int]  # of the vector ALU, with a number of wait states


@cache
def _rules(effect: Effect, is_dpp: bool, features: frozenset[Feature]) -> list[_Rule]:
    return [
        rule for rule in _RULES if rule.feature in features and (effect in rule.effects if rule.effects else is_dpp)
    ]


def _used(instruction: mir.Instruction, operand: int) -> int:
    if operand == _EXEC:
        return registers.EXEC
    if not instruction.op.dpp:
        return registers.among(instruction.explicit[operand:][:1], 64)
    # Some opcodes list the result's old value among the operands. The assembly does not.
    sources = re.findall(r"\bv\[?(\d+):?(\d*)", instruction.text)[len(instruction.results) :][:1]
    return sum(registers.named(f"$vgpr{number}") for pair in sources for number in pair if number)


class WaitStates:
    """The state has the latest writes, each with the wait states since."""

    kind, earlier = "hazard", "the write"

    def __init__(self, target: Target) -> None:
        self._features = target.processor.features

    def scan(self, state: tuple[_Write, ...], instructions: list[mir.Instruction]) -> Scan:
        writes, now, clashes = [(write, -since) for write, since in state], 0, []
        for instruction in instructions:
            if (op := instruction.op).unit is not Unit.VECTOR:
                now += _REACH if op.effect in _JUMPS else 1  # LLVM counts on a call or a return to take long enough
                if op.effect is Effect.NOP and isinstance(count := instruction.operands[0], int):
                    now += count
                continue
            for rule in _rules(op.effect, bool(op.dpp), self._features):
                used = _used(instruction, rule.operand)
                for write, end in reversed(writes[-rule.states :]):
                    if now - end < rule.states and (found := registers.among(write.written, 64) & used):
                        states = f"{now - end} of the {rule.states} wait states that it needs after a VALU write"
                        message = f"{rule.use} {registers.name_first(found)} with {states}"
                        clashes.append(Clash(instruction, write, message))
            now += 1
            writes.append((instruction, now))
        return Scan(tuple((write, now - end) for write, end in writes[-_REACH:] if now - end < _REACH), clashes, {})


class PermlaneAfterCompare:
    """Here only the VALU counts, and it drops `v_nop`. The state has a `v_cmpx` that was its latest instruction."""

    kind, earlier = "hazard", "the write"

    def scan(self, state: tuple[mir.Instruction, ...], instructions: list[mir.Instruction]) -> Scan:
        clashes = []
        for instruction in instructions:
            if (op := instruction.op).unit is Unit.VECTOR and "$exec" in op.writes:
                state = (instruction,)
            elif state and (op.effect in _JUMPS or (op.unit is Unit.VECTOR and op.effect is not Effect.NOP)):
                if op.effect in PERMLANES:
                    message = "permlane follows a v_cmpx, and needs a VALU instruction other than v_nop in between"
                    clashes.append(Clash(instruction, state[0], message))
                state = ()
        return Scan(state, clashes, {})
