"""The operations on lanes that the meaning of an instruction is written in.

A binder takes a machine and an instruction, and returns a step: a function of the running wave. So one binder
serves both machines. `arrays.ArrayMachine` computes with NumPy, for many waves at once, and the prover's machine with
decision diagrams, for all inputs at once. This class also holds the rule for which lanes a write changes.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.operation import Formula, Type
from wavecc.runners.simulator.operands import Operands, register
from wavecc.runners.simulator.state import EXEC
from wavecc.runners.simulator.values import Array, Lanes

# Each machine has its own types for these.
Wave: TypeAlias = Any  # has `registers`, by slot, and `active`, the lanes that run
Datum: TypeAlias = Any  # what an operand holds: 16, 32 or 64 bits, or a flag, in each lane or in the scalar unit
Words: TypeAlias = Sequence[Any]  # a register of any width, slot by slot
LaneSet: TypeAlias = Any
Truth: TypeAlias = Any  # in which waves, or for which inputs, something holds. `~` negates it.

Source: TypeAlias = Callable[[Wave], Datum]
Sink: TypeAlias = Callable[[Wave, Datum], None]
Step: TypeAlias = Callable[[Wave], None]
Binder: TypeAlias = Callable[[Any, mir.Instruction], Step | None]


class Machine(Operands, ABC):
    undefined: Any  # a word
    undefined_flag: Datum
    always: Truth

    @abstractmethod
    def source(self, operand: mir.Operand, bits: int = 32) -> Source:
        """Reads 32 or 64 bits for each lane."""

    @abstractmethod
    def scalar_source(self, operand: mir.Operand, bits: int = 32) -> Source: ...

    @abstractmethod
    def flag_source(self, operand: mir.Operand) -> Source:
        """Reads each lane's bit of a lane mask."""

    @abstractmethod
    def words(self, operand: mir.Operand, count: int, for_vector: bool = False) -> Callable[[Wave], Words]: ...

    @abstractmethod
    def read_scc(self, wave: Wave) -> Datum: ...

    @abstractmethod
    def load(self, wave: Wave, slots: Sequence[str]) -> Datum:
        """The scalar in one slot or two."""

    @abstractmethod
    def writer(self, slots: Sequence[str]) -> Sink:
        """Writes all lanes of one slot or two."""

    @abstractmethod
    def only(self, datum: Datum, lanes: LaneSet) -> Datum:
        """The datum in these lanes, and undefined in the others."""

    @abstractmethod
    def only_word(self, word: Any, lanes: LaneSet) -> Any: ...

    @abstractmethod
    def split(self, datum: Datum) -> Words: ...

    @abstractmethod
    def merge(self, wave: Wave, slots: Sequence[str], words: Words) -> None:
        """Writes the active lanes and keeps the others."""

    @abstractmethod
    def reload_exec(self, wave: Wave) -> None: ...

    @abstractmethod
    def arithmetic(self, instruction: mir.Instruction, row: Formula) -> Callable[[list[Datum], Wave], Datum]: ...

    @abstractmethod
    def with_flag(self, instruction: mir.Instruction, row: Formula) -> Callable[[list[Datum], Wave], Sequence[Datum]]:
        """As `arithmetic`, but gives the result and its carry or SCC."""

    @abstractmethod
    def modified(self, read: Source, type: Type, modifiers: int, selector: int | None = None) -> Source:
        """A source as its row takes it, after SDWA's selector and the modifiers."""

    @abstractmethod
    def short_sink(self, write: Sink, clears_high_half: bool) -> Sink:
        """Writes 16 bits to a register whose other half need not be kept."""

    @abstractmethod
    def part_sink(self, write: Sink, old: mir.Operand, selector: int, unused: int) -> Sink:
        """Writes the part of a register that SDWA's selector names."""

    @abstractmethod
    def ballot(self, wave: Wave, flags: Datum) -> Datum:
        """A lane mask of the active lanes' flags."""

    @abstractmethod
    def is_nonzero(self, wave: Wave, datum: Datum, is_flag: bool) -> Truth:
        """For a branch on SCC or on a lane mask."""

    @abstractmethod
    def is_any_active(self, wave: Wave) -> Truth: ...

    @abstractmethod
    def lane_set(self, lanes: Lanes) -> LaneSet: ...

    @abstractmethod
    def with_active_source(self, wave: Wave, lanes: Lanes, sources: Array) -> LaneSet:
        """Keeps only the lanes whose source lane is active."""

    @abstractmethod
    def blend(self, new: Datum, old: Datum, lanes: LaneSet) -> Datum: ...

    @abstractmethod
    def zero_outside(self, datum: Datum, lanes: LaneSet) -> Datum: ...

    @abstractmethod
    def readable(self, wave: Wave, datum: Datum, fetch_inactive: bool) -> Datum:
        """The datum as other lanes see it: 0 in an inactive lane, unless those are fetched too."""

    @abstractmethod
    def route(self, wave: Wave, datum: Datum, sources: Array, operand: mir.Operand, receivers: Lanes) -> Datum:
        """Each lane takes the datum of its source. The operand and the receivers are for an observer."""

    @abstractmethod
    def known(self, wave: Wave, datum: Datum, what: str) -> Array:
        """The bits of a datum that picks lanes."""

    @abstractmethod
    def fetcher(self, data: mir.Operand, address: mir.Operand, offset: int) -> Source:
        """Reads each lane's data from the lane that its byte address names. An inactive lane gives 0."""

    @abstractmethod
    def read_lane(self, wave: Wave, datum: Datum, lane: Datum | None, operand: mir.Operand) -> Datum:
        """Without a lane, it reads the first active one."""

    @abstractmethod
    def write_lane(self, wave: Wave, datum: Datum, lane: Datum, old: Datum, operand: mir.Operand) -> Datum: ...

    @abstractmethod
    def per_lane(self, numbers: Array) -> Datum:
        """A constant with a word for each lane."""

    def mask_source(self, operand: mir.Operand) -> Source:
        return self.scalar_source(operand, self.wave)

    def scalar_sink(self, operand: mir.Operand, bits: int = 32) -> Sink:
        if self.is_vector(operand):
            raise Fault(f"a scalar instruction cannot write the vector register {register(operand).name}")
        if self.number(operand) is not None:
            return lambda wave, datum: None
        slots = self.slots(operand, bits)
        write = self.writer(slots)
        if slots[0] not in EXEC:
            return write

        def write_exec(wave: Wave, datum: Datum) -> None:
            write(wave, datum)
            self.reload_exec(wave)

        return write_exec

    def mask_sink(self, operand: mir.Operand) -> Sink:
        return self.scalar_sink(operand, self.wave)

    def every_lane_sink(self, operand: mir.Operand) -> Sink:
        """Writes a vector register without regard to EXEC."""
        return self.writer(self.vector_slots(operand, 32))

    def vector_sink(self, operand: mir.Operand, bits: int = 32) -> Sink:
        """Writes the active lanes. In a new virtual register, the others are undefined."""
        slots = self.vector_slots(operand, bits)
        write, only, merge, split = self.writer(slots), self.only, self.merge, self.split
        if self.keeps_inactive_lanes(operand):
            return lambda wave, datum: merge(wave, slots, split(datum))
        return lambda wave, datum: write(wave, only(datum, wave.active))

    def words_sink(self, operand: mir.Operand, count: int) -> Callable[[Wave, Words], None]:
        """As `scalar_sink` or `vector_sink`, for a register of any width."""
        slots, is_vector, only = self.slots(operand, 32 * count), self.place(operand).is_vector, self.only_word
        if is_vector and self.keeps_inactive_lanes(operand):
            return lambda wave, words: self.merge(wave, slots, words)

        def write(wave: Wave, words: Words) -> None:
            wave.registers.update(
                zip(slots, [only(w, wave.active) for w in words] if is_vector else words, strict=True)
            )
            if slots[0] in EXEC:
                self.reload_exec(wave)

        return write
