"""The machine that runs code: its wave is a cohort, and its datum a `Value` of NumPy arrays."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic, Unit
from wavecc.runners.simulator import values
from wavecc.runners.simulator.isa import mode, modifiers
from wavecc.runners.simulator.isa.machine import Machine, Sink, Source
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Type
from wavecc.runners.simulator.state import SCC, Cohort, Move
from wavecc.runners.simulator.values import U16, U32, Array, Half, Lanes, Value, Word, either, fill, plain

Apply = Callable[[list[Value], Cohort], Value]
UNDEFINED_BRANCH = "a branch depends on an undefined value"
_HIGH_HALF = values.constant(0xFFFF_0000).bits


class ArrayMachine(Machine):
    undefined, always = values.UNDEFINED, np.ones((1, 1), bool)
    undefined_flag = Value(always, always)
    watch: Callable[[Formula, Apply], Apply] | None = None  # `Guesses.watching`, if the arguments' types are guessed

    only: Any = staticmethod(values.only)
    blend: Any = staticmethod(values.blend_wide)
    zero_outside: Any = staticmethod(values.zero_outside)
    reload_exec: Any = staticmethod(Cohort.reload_exec)

    def source(self, operand: mir.Operand, bits: int = 32) -> Source:
        if (number := self.number(operand)) is not None:
            value = values.constant(number, bits)
            return lambda cohort: value
        slots = self.slots(operand, bits)
        low, high = slots[0], slots[-1]
        if bits == 32:
            return lambda cohort: plain(cohort.registers[low])
        return lambda cohort: values.join(cohort.registers[low], cohort.registers[high], cohort.active)

    def scalar_source(self, operand: mir.Operand, bits: int = 32) -> Source:
        return self.source(self.require_scalar(operand), bits)

    def flag_source(self, operand: mir.Operand) -> Source:
        read = self.mask_source(operand)
        return lambda cohort: Value(values.spread((mask := read(cohort)).bits), None, mask.unknown)

    def words(self, operand: mir.Operand, count: int, for_vector: bool = False) -> Callable[[Cohort], list[Word]]:
        if (number := self.number(operand)) is not None:
            words: list[Word] = [values.constant(number >> 32 * index) for index in range(count)]
            return lambda cohort: words
        slots = self.slots(operand, 32 * count)
        return lambda cohort: [cohort.registers[slot] for slot in slots]

    def read_scc(self, cohort: Cohort) -> Value:
        value = plain(cohort.registers[SCC])
        return value if value.bits.dtype == bool else self.undefined_flag

    def load(self, cohort: Cohort, slots: Sequence[str]) -> Value:
        low = cohort.registers[slots[0]]
        return plain(low) if len(slots) == 1 else values.join(low, cohort.registers[slots[1]], cohort.active)

    def writer(self, slots: Sequence[str]) -> Sink:
        low, high = slots[0], slots[-1]

        def write(cohort: Cohort, value: Value) -> None:
            cohort.registers[low] = value

        def write_pair(cohort: Cohort, value: Value) -> None:
            cohort.registers[low], cohort.registers[high] = Half(value, 0), Half(value, 32)

        return write if len(slots) == 1 else write_pair

    def only_word(self, word: Word, lanes: Lanes) -> Word:
        return word if lanes.full else values.only(plain(word), lanes)

    def split(self, value: Value) -> Sequence[Word]:
        return (value,) if value.bits.itemsize == 4 else (Half(value, 0), Half(value, 32))

    def merge(self, cohort: Cohort, slots: Sequence[str], words: Sequence[Word]) -> None:
        registers, active = cohort.registers, cohort.active
        for index, slot in enumerate(slots):
            word = words[index]
            registers[slot] = word if active.full else values.blend(plain(word), plain(registers[slot]), active)

    def arithmetic(self, instruction: mir.Instruction, row: Formula) -> Apply:
        op = instruction.op
        apply = mode.in_mode(row, self.resources.flushes_subnormals and isinstance(op, Arithmetic) and op.may_flush)
        apply = self.watch(row, apply) if self.watch else apply
        if row.result is not FLAG or op.unit is not Unit.VECTOR:
            return apply
        # Instruction selection repeats a comparison for a ballot and for a select, in the inner loop of match-any.
        return lambda given, cohort: cohort.remember((row, cohort.active, *given), partial(apply, given, cohort))

    def with_flag(self, instruction: mir.Instruction, row: Formula) -> Callable[[list[Value], Cohort], Sequence[Value]]:
        apply = self.arithmetic(instruction, row)
        return lambda given, cohort: (result := apply(given, cohort), row.apply_flag(result, given))

    def modified(self, read: Source, type: Type, flags: int, selector: int | None = None) -> Source:
        read = read if selector is None else modifiers.sub_word(read, selector, flags)
        if type.bits == 16:
            read = modifiers.part(read, 16 if flags & modifiers.SELECT_HIGH else 0, U16)
        return modifiers.signed(read, type.bits, flags)

    def short_sink(self, write: Sink, clears_high_half: bool) -> Sink:
        def write_short(cohort: Cohort, value: Value) -> None:
            wide = value.widen(U32)
            write(cohort, wide if clears_high_half else Value(wide.bits, either(wide.unknown, _HIGH_HALF), wide.holes))

        return write_short

    def part_sink(self, write: Sink, old: mir.Operand, selector: int, unused: int) -> Sink:
        read_old = self.source(old if unused == modifiers.PRESERVE else 0)
        return lambda cohort, value: write(
            cohort, modifiers.place_sub_word(value.widen(U32), read_old(cohort), selector, unused)
        )

    def ballot(self, cohort: Cohort, flags: Value) -> Value:
        active, bits, undefined = cohort.active, values.ballot(flags.bits, self.wave), flags.undefined_lanes(self.wave)
        unknown = None if undefined is None or undefined is active.idle else values.unless_zero(undefined & active.mask)
        return Value(bits if active.full else bits & active.mask, unknown)

    def is_nonzero(self, cohort: Cohort, value: Value, is_flag: bool) -> Array:
        if is_flag:
            return cohort.require_scalar(value, UNDEFINED_BRANCH)
        if value.unknown is not None and np.count_nonzero(doubt := value.unknown * (value.bits & ~value.unknown == 0)):
            cohort.use_undefined(cohort.name_first(doubt).undefined(UNDEFINED_BRANCH))
        return value.bits != 0

    def is_any_active(self, cohort: Cohort) -> Array:
        return cohort.active.mask != 0

    def lane_set(self, lanes: Lanes) -> Lanes:
        return lanes

    def with_active_source(self, cohort: Cohort, lanes: Lanes, sources: Array) -> Lanes:
        if cohort.active.full:
            return lanes
        return Lanes(lanes.mask & values.ballot(values.shuffle(Value(cohort.active.flags), sources).bits, self.wave))

    def readable(self, cohort: Cohort, value: Value, fetch_inactive: bool) -> Value:
        return value if fetch_inactive else values.zero_outside(value, cohort.active)

    def route(self, cohort: Cohort, value: Value, sources: Array, data: mir.Operand, receivers: Lanes) -> Value:
        cohort.move = Move(data, sources, receivers.mask)
        return values.shuffle(value, sources)

    def known(self, cohort: Cohort, value: Value, what: str) -> Array:
        return cohort.require_lanes(value, f"{what} is undefined")

    def addressed_lanes(self, addresses: Value, offset: int) -> Value:
        """The lane that each byte address of a permute names. A hole marks a lane whose address is undefined."""
        wave, last = self.wave, 31 if self.target.split_bpermute else self.wave - 1
        named = (addresses.bits + offset if offset else addresses.bits) >> 2 & last
        doubt = None if addresses.unknown is None else values.ballot(addresses.unknown & 4 * last + 3 != 0, wave)
        named = named | values.lane_numbers(wave) & 32 if last < wave - 1 else named
        return Value(values.expand(named, len(named), wave), None, either(doubt, addresses.holes))

    def fetcher(self, data: mir.Operand, address: mir.Operand, offset: int) -> Source:
        read, read_address, has_halves = self.source(data), self.source(address), self.target.split_bpermute

        def plan(addresses: Value) -> tuple[values.Route, Array | None, Array | None]:
            lanes = self.addressed_lanes(addresses, offset)
            named = (addresses.bits + offset) >> 2 & 63 if has_halves else lanes.bits
            crosses = has_halves and np.count_nonzero(named != lanes.bits)
            return values.Route(lanes.bits), lanes.holes, named if crosses else None

        def fetch(cohort: Cohort) -> Value:
            addresses = read_address(cohort)
            route, lost, named = cohort.remember((addresses, offset), lambda: plan(addresses))
            cohort.move = Move(data, route.sources, cohort.active.mask, named)
            result = route.carry(values.zero_outside(read(cohort), cohort.active))
            return Value(result.bits, result.unknown, either(result.holes, lost))

        return fetch

    def read_lane(self, cohort: Cohort, value: Value, lane: Value | None, data: mir.Operand) -> Value:
        lanes = (values.trailing_zeros(cohort.active.mask) if lane is None else lane.bits) & self.wave - 1
        cohort.move = Move(data, lanes, None)
        unknown = None if value.unknown is None else _column(value.unknown, lanes)
        if value.holes is not None:
            unknown = either(unknown, -(value.holes >> lanes & 1).astype(U32, copy=False))
        if lane is not None and lane.unknown is not None:
            unknown = either(unknown, fill(lane.unknown & self.wave - 1 != 0, U32))
        return Value(_column(value.bits, lanes), None if unknown is None else values.unless_zero(unknown))

    def write_lane(self, cohort: Cohort, value: Value, lane: Value, old: Value, data: mir.Operand) -> Value:
        every_lane = values.all_lanes(self.wave).mask
        cohort.move = Move(data, None, receiver := (every_lane & 1) << (lane.bits & self.wave - 1))
        result = values.blend(value, old, Lanes(receiver))
        if result.unknown is not None:
            result = values.settle(result.bits, result.shadow())
        if lane.unknown is None:
            return result
        ruined = fill(lane.unknown & self.wave - 1 != 0, every_lane.dtype)
        return Value(result.bits, result.unknown, either(result.holes, ruined))

    def per_lane(self, numbers: Array) -> Value:
        return Value(numbers.astype(U32))


def _column(array: Array, lanes: Array) -> Array:
    """One lane of each wave."""
    waves, wave = array.shape
    if wave == 1:
        return array
    if len(lanes) == 1:
        return array.take(lanes[0], axis=1)
    return array.take(lanes + np.arange(0, waves * wave, wave)[:, None])
