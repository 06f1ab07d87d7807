"""Where compiled code keeps registers, and their way from and to the interpreter's values.

A wave has two words for each slot: a scalar's bits and its undefined bits, or a vector's holes and whether it has other
undefined bits. A vector also has two rows of lanes, for its bits and for those others.
"""

from typing import Any

import numpy as np

from wavecc.runners.simulator.native.functions import Function
from wavecc.runners.simulator.native.records import State
from wavecc.runners.simulator.native.tracing import BOOL, Traced
from wavecc.runners.simulator.operands import Operands
from wavecc.runners.simulator.state import SCC, Cohort
from wavecc.runners.simulator.values import (
    U32,
    U64,
    UNDEFINED,
    UNSIGNED,
    Array,
    Half,
    Value,
    Word,
    ballot,
    plain,
    with_holes,
)


class RegisterFile:
    """The slots that a function's compiled code uses. It only grows, so older code stays valid."""

    def __init__(self, operands: Operands) -> None:
        self.operands, self.wave = operands, operands.wave
        self.slots: dict[str, int] = {}
        self.vectors: dict[str, int] = {}
        self.written: set[str] = set()

    def place(self, slot: str) -> tuple[int, int | None]:
        vector = self.vectors.setdefault(slot, len(self.vectors)) if self.operands.holds_vector(slot) else None
        return self.slots.setdefault(slot, len(self.slots)), vector

    def pack(self, cohort: Cohort, state: State) -> None:
        words = np.zeros((cohort.size, len(self.slots), 2, 1), U64)
        vectors = np.empty((cohort.size, len(self.vectors), 2, self.wave), U32)
        for slot, index in self.slots.items():
            value, vector = plain(cohort.registers[slot]), self.vectors.get(slot)
            if vector is None:
                words[:, index, 0] = value.bits
                if value.unknown is not None:
                    words[:, index, 1] = value.unknown
                continue
            vectors[:, vector, 0] = value.bits
            value = Value(value.bits, None, ~np.uint64(0)) if value is UNDEFINED else with_holes(value, self.wave)  # type: ignore[arg-type]
            if value.holes is not None:
                words[:, index, 0] = value.holes
            if value.unknown is not None:
                vectors[:, vector, 1], words[:, index, 1] = value.unknown, value.unknown.any(axis=1, keepdims=True)
        state.update(words=words, word_bytes=words[0].nbytes, vectors=vectors, vector_bytes=vectors[0].nbytes)

    def unpack(self, state: State) -> dict[str, Word]:
        words = state.words.transpose(1, 2, 0, 3)
        scalars, masks = (np.ascontiguousarray(words, dtype) for dtype in (U32, UNSIGNED[self.wave]))
        is_set: Any = masks.any(axis=(2, 3)).tolist()
        registers: dict[str, Word] = {}
        for slot in self.written:
            index, vector = self.slots[slot], self.vectors.get(slot)
            has_first, has_second = is_set[index]
            if vector is None:
                bits, unknown = scalars[index] != 0 if slot == SCC else scalars[index]
                registers[slot] = Value(bits, unknown if has_second else None)
            else:
                unknown = np.where(masks[index, 1], state.vectors[:, vector, 1], 0) if has_second else None
                registers[slot] = Value(
                    state.vectors[:, vector, 0].copy(), unknown, masks[index, 0] if has_first else None
                )
        return registers


class WaveRegisters:
    """One wave's registers, as a piece of code is traced. They are loaded on first use, and stored at its end."""

    def __init__(self, file: RegisterFile, code: Function, state: State, wave: Any) -> None:
        self._file, self._code = file, code
        self._words = code.pointer(state.words.address + wave * state.word_bytes, U64)
        self._vectors = code.pointer(state.vectors.address + wave * state.vector_bytes, U32, file.wave)
        self._loaded: dict[str, Word] = {}
        self.written: dict[str, Word] = {}

    def read(self, slot: str, is_doubtful: bool) -> Word:
        """Unless the instruction has been seen with undefined bits in this slot, the code expects at most holes."""
        known = self.written if slot in self.written else self._loaded
        if slot not in known:
            known[slot] = self._load(slot, is_doubtful)
        word = known[slot]
        if is_doubtful or not isinstance((word.whole if isinstance(word, Half) else word).unknown, Traced):
            return word
        value = with_holes(plain(word), self._file.wave) if self._file.operands.holds_vector(slot) else plain(word)
        if isinstance(value.unknown, Traced):
            value.unknown.any()
            known[slot] = Value(value.bits, None, value.holes)
        return known[slot]

    def _load(self, slot: str, is_doubtful: bool) -> Value:
        index, vector = self._file.place(slot)
        first, second = self._words[2 * index], self._words[2 * index + 1]
        if vector is None:
            dtype = BOOL if slot == SCC else U32
            return Value(first.astype(dtype), second.astype(dtype))
        unknown = np.where(second, self._vectors[2 * vector + 1], 0) if is_doubtful or second.any() else None
        return Value(self._vectors[2 * vector], unknown, first.astype(UNSIGNED[self._file.wave]))

    def store(self) -> None:
        self._file.written.update(self.written)
        for slot, word in self.written.items():
            (index, vector), value = self._file.place(slot), plain(word)
            first: Array | None = value.bits
            second: Any = value.unknown
            if vector is not None:
                value = with_holes(value, self._file.wave)
                self._vectors[2 * vector], first, second = value.bits, value.holes, None
                if value.unknown is not None:
                    self._vectors[2 * vector + 1], second = value.unknown, ballot(value.unknown != 0, self._file.wave)
            self._words[2 * index], self._words[2 * index + 1] = (
                0 if each is None else each for each in (first, second)
            )
