"""Sets of physical registers, as integers with a bit for each half of a slot."""

from collections.abc import Iterable
from functools import cache

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator import state
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.operands import physical

_FILES = {"s": 128, "t": 16, "v": 256, "a": 256}
_SLOTS = [*state.EXEC, *state.VCC, state.M0, *(f"{file}{n}" for file, size in _FILES.items() for n in range(size))]
_BITS = {slot: 3 << 2 * number for number, slot in enumerate(_SLOTS)}

LOW_HALVES = sum(_BITS.values()) // 3
HIGH_HALVES = LOW_HALVES << 1
EXEC = sum(_BITS[slot] for slot in state.EXEC)


@cache
def named(name: str) -> int:
    try:
        return sum(_BITS.get(slot, 0) for slot in physical(name).slots)
    except Fault:  # a constant, or else the instruction itself is refused
        return 0


def among(operands: Iterable[mir.Operand], wave: int) -> int:
    found = 0
    for operand in operands:
        if isinstance(operand, mir.Register):
            is_half = wave == 32 and operand.name == "$vcc" and operand.is_implicit
            found |= named("$vcc_lo" if is_half else operand.name)
    return found


def first(registers: int) -> int:
    """The number of the lowest slot. Neighbouring registers have neighbouring numbers."""
    return ((registers & -registers).bit_length() - 1) // 2


def name_first(registers: int) -> str:
    return "EXEC" if registers & EXEC else _SLOTS[first(registers)]
