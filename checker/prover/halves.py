"""Sites on `f16`, which widen their values, reduce them as `f32`, and narrow the result.

No small diagram converts a float. So a total is an `f32`, and the word that was passed for it and the word that it
narrows to are symbols of their own.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic, Effect
from wavecc.checker.prover.logic import FALSE, NARROWED, PASSED, SYMBOLS, Bit, Bits, as_number, constant
from wavecc.checker.prover.numbers import NotModelled, Operation, TooComplex
from wavecc.runners.simulator.isa.operation import Formula
from wavecc.runners.simulator.values import Value, all_lanes

_TOTALS = [symbol[:32] for symbol in SYMBOLS]
_KEEP_HALVES_APART = ("CNDMASK_B32", "AND_B32")


def passed(total: Bits) -> Bits:
    """Only a lane's own value has such a word."""
    if total not in _TOTALS:
        raise TooComplex
    return PASSED[_TOTALS.index(total)]


def widen(word: Bits) -> tuple[Bits]:
    for total, own in zip(_TOTALS, PASSED, strict=True):
        if word[:16] == own[:16]:
            return (total,)
    raise TooComplex


def narrowing(row: Formula, differs_from_result: Callable[[Bits, Bits], Bit]) -> Operation:
    """The high half that it gives means nothing: see `require_low_half_only`."""

    def narrow(word: Bits) -> tuple[Bits]:
        if (number := as_number(word)) is not None:
            with np.errstate(all="ignore"):
                return (constant(row.apply([Value(np.array([[number]], np.uint32))], all_lanes(32)).bits.item()),)
        for total, narrowed in zip(_TOTALS, NARROWED, strict=True):
            if differs_from_result(word, total) == FALSE:
                return (narrowed,)
        raise TooComplex

    return narrow


def require_low_half_only(function: mir.MachineFunction, narrowing: mir.Instruction) -> None:
    """The high half of a narrowed float is undefined, so nothing may move it to the low one, or look at it."""
    instructions = list(function.instructions())
    returned = [last for last, following in pairwise(instructions) if following.op.effect is Effect.RETURN]
    writers = [narrowing]
    for writer in writers:
        if not writer.results[0].is_virtual:
            raise NotModelled("where its result goes to a physical register")
        for user in instructions:
            if user not in writers + returned and any(r.name == writer.results[0].name for r in user.read):
                is_copy = (op := user.op).effect in (Effect.COPY, Effect.PHI)
                if not (is_copy or (isinstance(op, Arithmetic) and op.row in _KEEP_HALVES_APART)):
                    raise NotModelled(f"where {user.opcode} reads its result")
                writers.append(user)
