"""What an observer sees after each instruction. Traces and timing models are built on this."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.operands import Operands, whole
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U32, U64, Array, expand, plain

SCALAR_UNIT = -1  # in place of a lane


class Contents(NamedTuple):
    """A register in each wave. A scalar register has one column, and a vector register one for each lane."""

    words: Array  # uint32 [waves, columns, words], the lowest word first
    undefined: Array  # of the same shape: a set bit for each undefined bit

    @property
    def values(self) -> Array:
        """uint64 [waves, columns]: the lowest 64 bits."""
        low = self.words[..., 0].astype(U64)
        return low | self.words[..., 1].astype(U64) << 32 if self.words.shape[-1] > 1 else low

    @property
    def defined(self) -> Array:
        """bool [waves, columns]: whether every bit is."""
        return np.logical_not(self.undefined.any(axis=-1))


class Transfer(NamedTuple):
    """How one wave's values crossed lanes."""

    source: str  # the register
    moves: tuple[tuple[int, int], ...]  # from a lane, to a lane


class ObservedStep:
    """One instruction that some waves have just run. It is valid only during the call of the observer."""

    def __init__(
        self,
        instruction: mir.Instruction,
        block: int,
        cohort: Cohort,
        exec: Array,
        operands: Operands,
        has_failed: bool = False,
    ) -> None:
        self.instruction = instruction
        self.block = block
        self.has_failed = has_failed  # it ends the run, and what it would write is not to be trusted
        self._cohort, self._exec, self.operands = cohort, exec, operands

    @property
    def waves(self) -> Array:
        """The waves' numbers in the launch, ascending."""
        return self._cohort.batch.numbers[self._cohort.rows]

    @property
    def exec(self) -> Array:
        """uint64 [waves]: the lanes that the instruction ran with. In whole-wave mode, that is all of them."""
        return expand(self._exec, self._cohort.size, 1)[:, 0].astype(U64)

    def name_wave(self, row: int) -> str:
        return str(self._cohort.name_wave(row))

    def transfer(self, row: int) -> Transfer | None:
        """In one of `waves`."""
        move, size, wave = self._cohort.move, self._cohort.size, self._cohort.wave
        if move is None or not isinstance(move.data, mir.Register):
            return None
        sources = [SCALAR_UNIT] * wave if move.sources is None else expand(move.sources, size, wave)[row].tolist()
        if move.receivers is None:
            moves = [(sources[0], SCALAR_UNIT)]
        else:
            receivers = int(expand(move.receivers, size, 1)[row, 0]) & (
                -1 if move.sources is None else int(self.exec[row])
            )
            moves = [(source, lane) for lane, source in enumerate(sources) if receivers >> lane & 1]
        name = move.data.name + (move.data.subregister and f".{move.data.subregister}")
        return Transfer(name, tuple(moves)) if moves else None

    def width(self, register: mir.Register) -> int:
        return 32 * len(self.operands.place(whole(register)[0]).slots)

    def read(self, register: mir.Register | str) -> Contents:
        """Takes an operand, or a name such as "%7", "$vgpr0_vgpr1" or "$exec". Raises KeyError if there is none."""
        register = mir.Register(register) if isinstance(register, str) else register
        cohort = self._cohort
        try:
            place = self.operands.place(whole(register)[0])
        except Fault:
            raise KeyError(register.name) from None
        slots = place.slots[: cohort.wave // 32] if register.name in ("$exec", "$vcc") else place.slots
        words = np.zeros((cohort.size, cohort.wave if place.is_vector else 1, len(slots)), U32)
        undefined = np.zeros_like(words)
        for index, slot in enumerate(slots):
            value = plain(cohort.registers[slot])
            shadow = value.shadow()
            words[..., index], undefined[..., index] = value.bits, 0 if shadow is None else shadow
        return Contents(words, undefined)


Observer: TypeAlias = Callable[[ObservedStep], None]
