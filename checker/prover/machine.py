"""The machine that proves code: the simulator's binders run on it, with decision diagrams in place of arrays.

A datum is a list with an entry for each 32 bits: a `Word` in the scalar unit, and a `Vector` of them in the lanes.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic, Unit
from wavecc.checker.prover import arithmetic, numbers
from wavecc.checker.prover.logic import FALSE, TRUE, Bit, Bits, any_of, as_number, constant, lowest, meet, numbers_of
from wavecc.checker.prover.numbers import NotModelled
from wavecc.checker.prover.state import Content, Flags, State, Vector
from wavecc.checker.prover.words import UNDEFINED, ZERO, Word, Words, known
from wavecc.runners.simulator.isa.machine import Machine, Sink, Source
from wavecc.runners.simulator.isa.modifiers import ABS, NEGATE
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Type
from wavecc.runners.simulator.layout import Addresses
from wavecc.runners.simulator.state import SCC
from wavecc.runners.simulator.values import U32, Array, Lanes

Options = list[tuple[Bit, int]]  # the lanes that may be meant, and where each is


class Moment:
    """A state as one instruction runs in it."""

    def __init__(self, state: State) -> None:
        self.state, self.registers, self.active = state, state.registers, state.active


class DiagramMachine(Machine):
    undefined, undefined_flag, always = UNDEFINED, (UNDEFINED,), TRUE

    def __init__(self, module: mir.Module, function: mir.MachineFunction, words: Words) -> None:
        super().__init__(module, function, Addresses())
        self._words = words

    def _reader(self, operand: mir.Operand, count: int, read: Callable[[State, str], Any], spreads: bool) -> Source:
        if isinstance(operand, mir.Register) and "undef" in operand.flags:
            words = [UNDEFINED] * count
        elif (number := self.number(operand)) is None:
            slots = self.slots(operand, 32 * count)
            return lambda moment: [read(moment.state, slot) for slot in slots]
        elif isinstance(operand, int) or (isinstance(operand, mir.Register) and not number):
            words = [known(constant(number >> 32 * index)) for index in range(count)]
        else:
            raise NotModelled  # an address
        return lambda moment: list(map(self._spread, words)) if spreads else words

    def _spread(self, content: Any) -> Vector:
        return (content,) * self.wave if isinstance(content, Word) else content

    def _untabulated(self, state: State, slot: str) -> Vector:
        """Arithmetic takes no tables, which only a shuffle makes and reads."""
        stored = state.vector(slot)
        return stored if stored == (plain := tuple(map(self._words.untabulate, stored))) else plain

    def source(self, operand: mir.Operand, bits: int = 32) -> Source:
        return self._reader(operand, bits // 32, self._untabulated, spreads=True)

    def scalar_source(self, operand: mir.Operand, bits: int = 32) -> Source:
        return self._reader(self.require_scalar(operand), bits // 32, State.scalar, spreads=False)

    def words(self, operand: mir.Operand, count: int, for_vector: bool = False) -> Source:
        return self._reader(
            operand, count, State.vector if for_vector else lambda s, slot: s.registers[slot], for_vector
        )

    def flag_source(self, operand: mir.Operand) -> Source:
        read, read_mask = self.words(operand, self.wave // 32), self.mask_source(operand)

        def read_flags(moment: Moment) -> list[Vector]:
            flags: list[Word] = []
            for half, content in enumerate(read(moment)):
                if isinstance(content, Flags) and content.first == 32 * half:
                    for flag, on, is_read in zip(
                        content.flags, content.enabled, moment.active[32 * half :], strict=False
                    ):
                        flags.append(flag if on == is_read else self._words.blend(on, flag, known(constant(0, 1))))
                else:
                    word = read_mask(moment)[half]
                    cases = [case for case in word.cases if case.shape is None]
                    for lane in range(32):
                        bit = tuple(case._replace(parts=case.parts[lane : lane + 1]) for case in cases)
                        flags.append(Word(bit, word.undefined))
            return [tuple(flags)]

        return read_flags

    def read_scc(self, moment: Moment) -> list[Word]:
        return self.load(moment, [SCC])

    def load(self, moment: Moment, slots: Sequence[str]) -> list[Word]:
        return list(map(moment.state.scalar, slots))

    def writer(self, slots: Sequence[str]) -> Sink:
        return lambda moment, contents: moment.registers.update(zip(slots, contents, strict=True))

    def only(self, vectors: Sequence[Content], lanes: Bits) -> list[Vector]:
        return [self.only_word(vector, lanes) for vector in vectors]

    def only_word(self, vector: Content, lanes: Bits) -> Vector:
        return tuple(map(Word.only, self._spread(vector), lanes))

    def split(self, vectors: list[Vector]) -> list[Vector]:
        return vectors

    def merge(self, moment: Moment, slots: Sequence[str], vectors: Sequence[Content]) -> None:
        new, old = list(map(self._spread, vectors)), list(map(moment.state.vector, slots))
        moment.registers.update(zip(slots, self.blend(new, old, moment.active), strict=True))

    def reload_exec(self, moment: Moment) -> None:
        moment.active = moment.state.active

    def arithmetic(self, instruction: mir.Instruction, row: Formula, with_flag: bool = False) -> Callable[..., Any]:
        op = instruction.op
        if (isinstance(op, Arithmetic) and op.on_scalars) or (op.dpp and (row.result is FLAG or row.flag)):
            raise NotModelled
        meaning = arithmetic.meaning_of(self, self._words, instruction, row, with_flag)
        if op.unit is Unit.VECTOR:
            return lambda given, moment: _each_lane(moment, meaning, [vector for each in given for vector in each])
        return lambda given, moment: meaning([word for each in given for word in each], arithmetic.is_public)

    def with_flag(self, instruction: mir.Instruction, row: Formula) -> Callable[..., Any]:
        apply = self.arithmetic(instruction, row, with_flag=True)
        return lambda given, moment: ((results := apply(given, moment))[:-1], results[-1:])

    def modified(self, read: Source, type: Type, modifiers: int, selector: int | None = None) -> Source:
        if selector is not None or modifiers & ~(NEGATE | ABS) or (modifiers and type.bits < 32):
            raise NotModelled("with this modifier")
        if not modifiers:
            return read
        change = partial(arithmetic.with_sign, self._words, modifiers)
        return lambda moment: [*(given := read(moment))[:-1], *_each_lane(moment, change, given[-1:])]

    def short_sink(self, write: Sink, clears_high_half: bool) -> Sink:
        return write  # halves.py sees to it that nothing looks at the high half

    def part_sink(self, write: Sink, old: mir.Operand, selector: int, unused: int) -> Sink:
        raise NotModelled("with this modifier")

    def ballot(self, moment: Moment, flags: list[Vector]) -> list[Flags]:
        return [Flags(n, flags[0][n : n + 32], moment.active[n : n + 32]) for n in range(0, self.wave, 32)]

    def is_nonzero(self, moment: Moment, words: Sequence[Word], is_flag: bool) -> Bit:
        return any_of([any_of(moment.state.decide(w, 1 if is_flag else 32, "the condition")[::-1]) for w in words])

    def is_any_active(self, moment: Moment) -> Bit:
        return any_of(moment.active[::-1])

    def lane_set(self, lanes: Lanes) -> Bits:
        return constant(lanes.mask.item(), self.wave)

    def with_active_source(self, moment: Moment, lanes: Lanes, sources: Array) -> Bits:
        return tuple(is_in & moment.active[lane] for is_in, lane in zip(self.lane_set(lanes), sources[0], strict=True))

    def blend(self, new: Sequence[Vector], old: Sequence[Vector], lanes: Bits) -> list[Vector]:
        return [tuple(map(self._words.blend, lanes, *pair)) for pair in zip(new, old, strict=True)]

    def zero_outside(self, vectors: Sequence[Vector], lanes: Bits) -> list[Vector]:
        return self.blend(vectors, [self._spread(ZERO)] * len(vectors), lanes)

    def readable(self, moment: Moment, vectors: Sequence[Vector], fetch_inactive: bool) -> list[Vector]:
        public = [tuple(map(moment.state.public, range(self.wave), vector)) for vector in vectors]
        return public if fetch_inactive else self.zero_outside(public, moment.active)

    def route(self, moment: Moment, vectors: list[Vector], sources: Array, *_: object) -> list[Vector]:
        return [tuple(vector[lane] for lane in sources[0]) for vector in vectors]

    def known(self, moment: Moment, words: Sequence[Content], what: str) -> Array:
        if not isinstance(words[0], Word) or (number := as_number(moment.state.decide(words[0], 32, what))) is None:
            raise NotModelled("with selectors that are not constant")
        return np.array([[number]], U32)

    def fetcher(self, data: mir.Operand, address: mir.Operand, offset: int) -> Source:
        read, read_address = (self.words(operand, 1, for_vector=True) for operand in (data, address))
        is_split = self.target.split_bpermute
        width = 5 if is_split else (self.wave - 1).bit_length()

        def fetch_all(moment: Moment) -> list[Vector]:
            readable = self._words.tabulate(self.readable(moment, read(moment), fetch_inactive=False)[0])
            is_any_undefined = any_of(word.undefined for word in readable)

            def fetch(lane: int, word: Word) -> Word:
                options: Options = []
                for case in moment.state.public(lane, word).cases:
                    if case.shape is None or not case.shape.arity:
                        word_bits = case.shape.bits if case.shape else case.parts
                        bits = numbers.add(word_bits[: 2 + width], constant(offset, 2 + width))[2:]
                        options += numbers_of(bits, case.where & ~word.undefined)
                sources = [(where, readable[number | lane & 32 if is_split else number]) for where, number in options]
                anywhere = ~any_of(where for where, _ in options), Word((), is_any_undefined | word.undefined)
                return self._words.choose([*sources, anywhere])

            return [tuple(map(fetch, range(self.wave), read_address(moment)[0]))]

        return fetch_all

    def _lane_options(self, state: State, lane: Word) -> Options:
        bits = state.decide(lane, (self.wave - 1).bit_length(), "the lane number")
        return [(where, number) for where, number in numbers_of(bits, TRUE) if meet(where, state.where)]

    def read_lane(self, moment: Moment, vectors: list[Vector], lane: list[Word] | None, *_: object) -> list[Word]:
        state, active = moment.state, moment.active
        if lane:
            options = state.take_turn(self._lane_options(state, lane[0]))
        else:
            firsts = list(lowest(active))
            firsts[0] |= ~any_of(active)
            options = [(where, number) for number, where in enumerate(firsts) if meet(where, state.where)]
            options = options if active == state.contract.active else state.take_turn(options)
        return [state.read_lane(vectors[0], options)]

    def write_lane(self, moment: Moment, word: Any, lane: Any, old: list[Vector], *_: object) -> list[Vector]:
        vector, options = list(old[0]), self._lane_options(moment.state, lane[0])
        for where, number in options:
            vector[number] = word[0] if len(options) == 1 else self._words.blend(where, word[0], vector[number])
        return [tuple(vector)]

    def per_lane(self, numbers: Array) -> list[Vector]:
        return [tuple(known(constant(number)) for number in numbers[0].tolist())]


def _each_lane(moment: Moment, meaning: arithmetic.Meaning, given: Sequence[Vector]) -> list[Vector]:
    operands = enumerate(zip(moment.active, zip(*given, strict=True), strict=True))
    results = {n: meaning(words, moment.state.revealer(n)) for n, (is_on, words) in operands if is_on != FALSE}
    idle = [UNDEFINED] * len(next(iter(results.values()), None) or meaning([v[0] for v in given], arithmetic.is_public))
    return list(zip(*(results.get(lane, idle) for lane in range(len(moment.active))), strict=True))
