"""A latency model for one wave that has its SIMD to itself. The numbers are round assumptions, not measurements.

Instructions issue in order. Each occupies the wave for its issue time, and starts no sooner than its operands are
ready. Waits, nops aside, are free in themselves, since the operands already hold the instruction back. Loads and
stores take no time, because every contender has the same ones.
"""

from itertools import pairwise

from wavecc.backend.mir.model import Register
from wavecc.backend.mir.opcodes import Effect, Unit
from wavecc.common.targets import Target

# In cycles: (issue, result ready), by the processor's native wave size.
VALU = {64: (4, 4), 32: (1, 5)}
SALU = {64: (4, 4), 32: (1, 2)}
LDS = {64: (4, 64), 32: (1, 32)}  # ds_bpermute and ds_swizzle
TAKEN_BRANCH = 16


def _units(register: Register) -> list[str]:
    name = register.name[1:]
    return [name[:3]] if name.startswith(("vcc", "exec")) else name.split("_")


class Clock:
    """An observer for a run of one wave."""

    def __init__(self, target: Target, layout: list[int]) -> None:
        self.cycles = 0
        self._native = target.processor.wave_sizes[0]
        self._passes = target.wave // self._native
        self._following = dict(pairwise(layout))
        self._block, self._line = layout[0], 0
        self._ready: dict[str, int] = {}

    def __call__(self, step) -> None:
        op = step.instruction.op
        went_back = step.instruction.line <= self._line
        if went_back or step.block not in (self._block, self._following.get(self._block)):
            self.cycles += TAKEN_BRANCH
        self._block, self._line = step.block, step.instruction.line
        is_access = op.unit is Unit.GLOBAL or (op.unit, op.effect) == (Unit.SCALAR, Effect.LOAD)
        if not op.is_issued or op.effect in (Effect.WAIT, Effect.TIMING) or is_access:
            return
        issue, latency = {Unit.LDS: LDS, Unit.VECTOR: VALU}.get(op.unit, SALU)[self._native]
        if (op.unit, op.effect) == (Unit.SCALAR, Effect.NOP):
            issue *= step.instruction.operands[0] + 1
        elif op.unit is not Unit.SCALAR:
            issue *= self._passes
        operands = (self._ready.get(unit, 0) for register in step.instruction.read for unit in _units(register))
        start = max(self.cycles, max(operands, default=0))
        self.cycles = start + issue
        self._ready.update(
            {unit: start + latency for register in step.instruction.written for unit in _units(register)}
        )
