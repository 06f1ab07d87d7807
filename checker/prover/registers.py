"""Reads and writes the operands of one instruction, by the simulator's rules for inactive lanes."""

from collections.abc import Sequence

from wavecc.backend.mir import model as mir
from wavecc.checker.prover.logic import TRUE, Bits, constant
from wavecc.checker.prover.numbers import NotModelled
from wavecc.checker.prover.state import Content, Flags, State, Vector
from wavecc.checker.prover.words import UNDEFINED, Word, known
from wavecc.runners.simulator.operands import Operands, register


class Registers:
    def __init__(self, operands: Operands, state: State, is_whole_wave: bool) -> None:
        self.operands, self.state, self.words, self.wave = operands, state, state.words, operands.wave
        self.active: Bits = (TRUE,) * self.wave if is_whole_wave else state.active

    def _constants(self, operand: mir.Operand, count: int) -> list[Word] | None:
        if isinstance(operand, mir.Register) and "undef" in operand.flags:
            return [UNDEFINED] * count
        number = self.operands.number(operand)
        if number is None:
            return None
        if not (isinstance(operand, int) or str(getattr(operand, "name", "")).startswith("$sgpr_null")):
            raise NotModelled  # an address
        return [known(constant(number >> 32 * index)) for index in range(count)]

    def contents(self, operand: mir.Operand, count: int) -> Sequence[Content]:
        """As they are, for a copy."""
        registers = self.state.registers
        return self._constants(operand, count) or [
            registers.get(slot, UNDEFINED) for slot in self.operands.slots(operand, 32 * count)
        ]

    def scalars(self, operand: mir.Operand, count: int = 1) -> list[Word]:
        return self._constants(operand, count) or list(map(self.state.scalar, self.operands.slots(operand, 32 * count)))

    def vectors(self, operand: mir.Operand, count: int = 1) -> list[Vector]:
        """To compute with: no word is a table."""
        pairs = [(vector, tuple(map(self.words.untabulate, vector))) for vector in self.stored_vectors(operand, count)]
        return [stored if stored == plain else plain for stored, plain in pairs]

    def stored_vectors(self, operand: mir.Operand, count: int = 1) -> list[Vector]:
        if words := self._constants(operand, count):
            return [(word,) * self.wave for word in words]
        return list(map(self.state.vector, self.operands.slots(operand, 32 * count)))

    def mask(self, operand: mir.Operand) -> list[Word]:
        return self.scalars(operand, self.wave // 32)

    def flags(self, operand: mir.Operand) -> Vector:
        """Each lane's bit of a lane mask."""
        flags: list[Word] = []
        for half, content in enumerate(self.contents(operand, self.wave // 32)):
            if isinstance(content, Flags) and content.first == 32 * half:
                for flag, is_on, is_read in zip(content.flags, content.enabled, self.active[32 * half :], strict=False):
                    flags.append(flag if is_on == is_read else self.words.blend(is_on, flag, known(constant(0, 1))))
            else:
                word = self.mask(operand)[half]
                cases = [case for case in word.cases if case.shape is None]
                for lane in range(32):
                    bit = tuple(case._replace(parts=case.parts[lane : lane + 1]) for case in cases)
                    flags.append(Word(bit, word.undefined))
        return tuple(flags)

    def write_all(self, result: mir.Operand, contents: Sequence[Content]) -> None:
        """Without regard to EXEC."""
        if self.operands.number(result) is None:
            slots = self.operands.slots(result, 32 * len(contents))
            self.state.registers.update(zip(slots, contents, strict=True))

    def write(self, result: mir.Operand, vectors: Sequence[Vector]) -> None:
        """The active lanes. In a new virtual register, the others are undefined."""
        slots = self.operands.slots(result, 32 * len(vectors))
        self.write_slots(slots, vectors, self.operands.keeps_inactive_lanes(register(result)))

    def write_slots(self, slots: Sequence[str], vectors: Sequence[Vector], keeps: bool) -> None:
        for slot, vector in zip(slots, vectors, strict=True):
            if keeps:
                vector = tuple(map(self.words.blend, self.active, vector, self.state.vector(slot)))
            else:
                vector = tuple(map(Word.only, vector, self.active))
            self.state.registers[slot] = vector

    def write_flags(self, result: mir.Operand, flags: Vector) -> None:
        halves = range(0, self.wave, 32)
        self.write_all(result, [Flags(n, flags[n : n + 32], self.active[n : n + 32]) for n in halves])
