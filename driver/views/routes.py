"""Which lane each value came from, for the arrows of the picture. No result depends on this."""

from collections.abc import Mapping
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.isa.dpp import take_dpp
from wavecc.runners.simulator.operands import Operands
from wavecc.runners.simulator.state import Fault

SCALAR = -1  # in place of a lane: the scalar unit


class Route(NamedTuple):
    source: str  # the register whose values move
    moves: tuple[tuple[int, int], ...]  # from a lane, to a lane


class Routes:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands

    def width(self, register: mir.Register) -> int:
        return 32 * len(self._operands.place(register).slots)

    def find(
        self, instruction: mir.Instruction, registers: Mapping[mir.Register, list[int | None] | None], exec: int
    ) -> Route | None:
        """`registers` holds what the instruction read."""
        wave = self._operands.wave
        lanes = [lane for lane in range(wave) if exec >> lane & 1]

        def number(operand: mir.Operand, lane: int = 0) -> int | None:
            bits = registers.get(operand) if isinstance(operand, mir.Register) else None
            return operand if isinstance(operand, int) else bits[lane % len(bits)] if bits else None

        moves: list[tuple[int, int]] = []
        data: mir.Operand = 0
        match instruction.opcode.removesuffix("_e64"), instruction.explicit:
            case "V_READLANE_B32", [data, selector] if (lane := number(selector)) is not None:
                moves = [(lane % wave, SCALAR)]
            case "V_READFIRSTLANE_B32", [data]:
                moves = [(lane, SCALAR) for lane in lanes[:1]]
            case "V_WRITELANE_B32", [data, selector, _] if (lane := number(selector)) is not None:
                moves = [(SCALAR, lane % wave)]
            case "DS_BPERMUTE_B32", [address, data, int(offset)]:
                reach = 32 if self._operands.target.split_bpermute else wave
                addresses = [(to, found) for to in lanes if (found := number(address, to)) is not None]
                moves = [(to & -reach | (found + offset) // 4 % reach, to) for to, found in addresses]
            case "V_PERMLANE64_B32", [data]:
                moves = [(to ^ 32, to) for to in lanes]
            case "V_PERMLANEX16_B32", [_, data, _, low, _, high, *_]:
                selectors = (number(low) or 0) & 0xFFFF_FFFF | (number(high) or 0) << 32
                moves = [((to ^ 16) & 48 | selectors >> 4 * (to & 15) & 15, to) for to in lanes]
            case "DS_SWIZZLE_B32", [data, int(pattern), _] if 0 <= pattern < 0x8000:
                moves = [((to & (32 | pattern & 31) | pattern >> 5 & 31) ^ pattern >> 10, to) for to in lanes]
            case opcode, given if "_dpp" in opcode or "_DPP" in opcode:
                data, moves = self._dpp(opcode, given, lanes)
        if not moves or not isinstance(data, mir.Register):
            return None
        return Route(data.name + (data.subregister and f".{data.subregister}"), tuple(moves))

    def _dpp(
        self, opcode: str, given: list[mir.Operand], lanes: list[int]
    ) -> tuple[mir.Operand, list[tuple[int, int]]]:
        try:
            dpp = take_dpp(self._operands, given, "_dpp8" if opcode.endswith("8") else "_dpp")
        except Fault:
            return 0, []
        # The first operand is the old value, and the next register is the one that moves.
        data = next((operand for operand in given[1:] if isinstance(operand, mir.Register)), 0)
        return data, [(int(dpp.sources[0, to]), to) for to in lanes if dpp.unmasked_in_range.flags[0, to]]
