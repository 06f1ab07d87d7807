"""Instructions that move values between lanes, or that ignore EXEC."""

from collections.abc import Callable

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.common.targets import Feature
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.modifiers import SELECT_HIGH, signed
from wavecc.runners.simulator.isa.operation import Formula
from wavecc.runners.simulator.operands import Decoder, Operands, expect, integer
from wavecc.runners.simulator.state import Cohort, Move, Step
from wavecc.runners.simulator.values import (
    U32,
    U64,
    UNDEFINED,
    Array,
    Lanes,
    Route,
    Value,
    all_lanes,
    ballot,
    blend,
    either,
    expand,
    fill,
    lane_numbers,
    only,
    settle,
    shuffle,
    trailing_zeros,
    unless_zero,
    zero_outside,
)


def _pick(value: Value, lanes: Array, doubt: Array | None = None) -> Value:
    """One lane of each wave, as a scalar. `doubt` has the undefined bits of the lane number."""

    def column(array: Array) -> Array:
        waves, wave = array.shape
        if wave == 1:
            return array
        if len(lanes) == 1:
            return array[:, lanes.item(), None].copy()
        return array.take(lanes + np.arange(0, waves * wave, wave)[:, None])

    unknown = None if value.unknown is None else column(value.unknown)
    if value.holes is not None:
        unknown = either(unknown, -(value.holes >> lanes & 1).astype(U32, copy=False))
    if doubt is not None:
        unknown = either(unknown, fill(doubt != 0, U32))
    return Value(column(value.bits), None if unknown is None else unless_zero(unknown))


def _moved(cohort: Cohort, data: mir.Operand, value: Value, sources: Array) -> Value:
    cohort.move = Move(data, sources, cohort.active.mask)
    return shuffle(value, sources)


def _read_lane(operands: Operands, instruction: mir.Instruction) -> Step:
    vector, lane = expect(instruction, 1, 2)
    read, read_lane = operands.source(vector), operands.scalar_source(lane)
    write, last = operands.scalar_sink(instruction.results[0]), operands.wave - 1

    def step(cohort: Cohort) -> None:
        lane = read_lane(cohort)
        cohort.move = Move(vector, lane.bits & last, None)
        write(cohort, _pick(read(cohort), lane.bits & last, None if lane.unknown is None else lane.unknown & last))

    return step


def _read_first_lane(operands: Operands, instruction: mir.Instruction) -> Step:
    (vector,) = expect(instruction, 1, 1)
    read, write, last = operands.source(vector), operands.scalar_sink(instruction.results[0]), operands.wave - 1

    def step(cohort: Cohort) -> None:
        cohort.move = Move(vector, lane := trailing_zeros(cohort.active.mask) & last, None)
        write(cohort, _pick(read(cohort), lane))

    return step


def _write_lane(operands: Operands, instruction: mir.Instruction) -> Step:
    scalar, lane, old = expect(instruction, 1, 3)
    read, read_lane, read_old = operands.scalar_source(scalar), operands.scalar_source(lane), operands.source(old)
    write, wave = operands.every_lane_sink(instruction.results[0]), operands.wave
    every_lane = all_lanes(wave).mask

    def step(cohort: Cohort) -> None:
        lane, value, old = read_lane(cohort), read(cohort), read_old(cohort)
        cohort.move = Move(scalar, None, receiver := (every_lane & 1) << (lane.bits & wave - 1))
        result = blend(value, old, Lanes(receiver))
        if result.unknown is not None:
            result = settle(result.bits, result.shadow())
        if lane.unknown is not None:
            ruined = fill(lane.unknown & wave - 1 != 0, every_lane.dtype)
            result = Value(result.bits, result.unknown, either(result.holes, ruined))
        write(cohort, result)

    return step


def _count_lower_lanes(first: int) -> Decoder:
    """V_MBCNT counts the set bits below each lane's own, in the half of a mask that starts at this lane."""

    def decode(operands: Operands, instruction: mir.Instruction) -> Step:
        below = (1 << np.clip(np.arange(operands.wave)[None, :] - first, 0, 32)) - 1
        lower = Value(below.astype(U32))
        read_mask, read_start = map(operands.source, expect(instruction, 1, 2))
        write = operands.vector_sink(instruction.results[0])
        return lambda cohort: write(
            cohort, COUNT_LOWER.apply([read_mask(cohort), lower, read_start(cohort)], cohort.active)
        )

    return decode


COUNT_LOWER = Formula("u32 u32 u32 u32", lambda mask, lower, start: np.bitwise_count(mask & lower) + start)


def _set_inactive(operands: Operands, instruction: mir.Instruction) -> Step:
    flags, operand, inactive_flags, inactive, _ = expect(instruction, 1, 5)
    read = signed(operands.source(operand), 32, integer(flags))
    read_inactive = signed(operands.source(inactive), 32, integer(inactive_flags))
    if instruction not in operands.flow.whole_wave:  # then LLVM makes it a copy
        write_active = operands.vector_sink(instruction.results[0])
        return lambda cohort: write_active(cohort, read(cohort))
    write = operands.every_lane_sink(instruction.results[0])
    return lambda cohort: write(cohort, blend(read(cohort), read_inactive(cohort), cohort.active))


def _lane_addresses(operands: Operands, offset: mir.Operand) -> Callable[[Value], Value]:
    """The lane that each byte address of a permute names. A hole marks a lane whose address is undefined."""
    wave, is_split = operands.wave, operands.target.split_bpermute
    start, last, own_half = integer(offset) & 0xFFFF, 31 if is_split else wave - 1, lane_numbers(wave) & 32

    def lanes(value: Value) -> Value:
        named = (value.bits + start if start else value.bits) >> 2 & last
        doubt = None if value.unknown is None else ballot(value.unknown & 4 * last + 3 != 0, wave)
        named = named | own_half if is_split else named
        return Value(expand(named, len(named), wave), None, either(doubt, value.holes))

    return lanes


def _backward_permute(operands: Operands, instruction: mir.Instruction) -> Step:
    address, data, offset = expect(instruction, 1, 3)
    read_address, read, to_lanes = operands.source(address), operands.source(data), _lane_addresses(operands, offset)
    write = operands.vector_sink(instruction.results[0])

    def plan(addresses: Value) -> tuple[Route, Array | None]:
        lanes = to_lanes(addresses)
        return Route(lanes.bits), lanes.holes

    def step(cohort: Cohort) -> None:
        addresses = read_address(cohort)
        route, lost = cohort.remember((addresses, offset), lambda: plan(addresses))
        cohort.move = Move(data, route.sources, cohort.active.mask)
        result = route.carry(zero_outside(read(cohort), cohort.active))
        write(cohort, Value(result.bits, result.unknown, either(result.holes, lost)))

    return step


def _forward_permute(operands: Operands, instruction: mir.Instruction) -> Step:
    address, data, offset = expect(instruction, 1, 3)
    read_address, read, to_lanes = operands.source(address), operands.source(data), _lane_addresses(operands, offset)
    write, wave = operands.vector_sink(instruction.results[0]), operands.wave

    def step(cohort: Cohort) -> None:
        lanes = to_lanes(read_address(cohort))
        rows, senders = np.nonzero(expand(cohort.active.flags, cohort.size, wave))
        sources = np.full((cohort.size, wave), -1)
        np.maximum.at(sources, (rows, expand(lanes.bits, cohort.size, wave)[rows, senders]), senders)  # the last wins
        cohort.move = Move(data, sources, receivers := ballot(sources >= 0, wave))
        result = zero_outside(shuffle(read(cohort), sources % wave), Lanes(receivers))
        if lanes.holes is not None:
            result = only(result, Lanes(fill(lanes.holes & cohort.active.mask == 0, lanes.holes.dtype)))
        write(cohort, result)

    return step


def swizzle_sources(pattern: int, wave: int) -> Array:
    offset, lane = pattern & 0xFFFF, np.arange(wave)[None, :]
    if offset >= 0xE000:
        raise Fault("the simulator does not model the FFT mode of DS_SWIZZLE_B32")
    if offset >= 0xC000:
        kept, turn = offset & 31, (offset >> 5 & 31) * (-1 if offset & 0x400 else 1)
        sources = lane & (32 | kept) | lane + turn & 31 & ~kept
    elif offset >= 0x8000:
        sources = lane & ~3 | offset >> 2 * (lane & 3) & 3
    else:
        sources = (lane & (32 | offset & 31) | offset >> 5 & 31) ^ offset >> 10 & 31
    return sources


def _swizzle(operands: Operands, instruction: mir.Instruction) -> Step:
    data, pattern, _ = expect(instruction, 1, 3)
    sources = swizzle_sources(integer(pattern), operands.wave)
    read, write = operands.source(data), operands.vector_sink(instruction.results[0])
    return lambda cohort: write(cohort, _moved(cohort, data, zero_outside(read(cohort), cohort.active), sources))


def _permute_rows(operands: Operands, instruction: mir.Instruction) -> Step:
    """V_PERMLANE16 reads from the lane's own row of 16, and V_PERMLANEX16 from the other row of its half."""
    is_variable, wave = "_VAR_" in instruction.opcode, operands.wave
    given = expect(instruction, 1, 6 if is_variable else 8)
    fetch_inactive, zero_fill = integer(given[0]) & SELECT_HIGH, integer(given[2]) & SELECT_HIGH
    read, read_old, write = (
        operands.source(given[1]),
        operands.source(given[-2]),
        operands.vector_sink(instruction.results[0]),
    )
    read_selectors = [operands.source(given[3])] if is_variable else [operands.scalar_source(given[i]) for i in (3, 5)]
    lane = lane_numbers(wave)
    rows = (lane ^ 16 if "X16" in instruction.opcode else lane) & 48

    def step(cohort: Cohort) -> None:
        selectors = [cohort.require_lanes(source(cohort), "a lane selector is undefined") for source in read_selectors]
        columns = selectors[0] if is_variable else (selectors[0] | selectors[1].astype(U64) << 32) >> 4 * (lane & 15)
        sources, active = rows | columns.astype(U32) & 15, cohort.active
        result = _moved(
            cohort, given[1], read(cohort) if fetch_inactive else zero_outside(read(cohort), active), sources
        )
        if not (fetch_inactive or zero_fill or active.full):
            result = blend(result, read_old(cohort), Lanes(ballot(shuffle(Value(active.flags), sources).bits, wave)))
        write(cohort, result)

    return step


def _swap_halves(operands: Operands, instruction: mir.Instruction) -> Step:
    if not operands.target.has(Feature.PERMLANE64):
        raise Fault(f"{operands.target.name} has no {instruction.opcode}")
    read, write = operands.source(expect(instruction, 1, 1)[0]), operands.vector_sink(instruction.results[0])
    if operands.wave == 32:  # there it does nothing, so the result is whatever the register held
        return lambda cohort: write(cohort, UNDEFINED)
    sources = lane_numbers(64) ^ 32
    return lambda cohort: write(cohort, _moved(cohort, instruction.explicit[0], read(cohort), sources))


def _swap_rows(width: int) -> Decoder:
    """gfx950 swaps the odd rows of one register with the even rows of another."""

    def decode(operands: Operands, instruction: mir.Instruction) -> Step:
        given = expect(instruction, 2, 2, or_more=True)
        read_first, read_second = map(operands.source, given[:2])
        write_first, write_second = map(operands.vector_sink, instruction.results)
        lane = lane_numbers(operands.wave)
        odd = Lanes(ballot(lane & width != 0, operands.wave))
        fetch_inactive, zero_fill = [*given[2:], 0, 0][1], [*given[2:], 0][0]

        def across(value: Value, active: Lanes) -> Value:
            if zero_fill and not fetch_inactive:
                value = zero_outside(value, active)
            return shuffle(value if fetch_inactive or zero_fill else only(value, active), lane ^ width)

        def step(cohort: Cohort) -> None:
            first, second = read_first(cohort), read_second(cohort)
            write_first(cohort, blend(across(second, cohort.active), first, odd))
            write_second(cohort, blend(second, across(first, cohort.active), odd))

        return step

    return decode


DECODERS: dict[str, Decoder] = {
    "V_READLANE_B32": _read_lane,
    "SI_RESTORE_S32_FROM_VGPR": _read_lane,
    "V_READFIRSTLANE_B32": _read_first_lane,
    "V_WRITELANE_B32": _write_lane,
    "SI_SPILL_S32_TO_VGPR": _write_lane,
    "V_SET_INACTIVE_B32": _set_inactive,
    "DS_BPERMUTE_B32": _backward_permute,
    "DS_PERMUTE_B32": _forward_permute,
    "DS_SWIZZLE_B32": _swizzle,
    "V_PERMLANE64_B32": _swap_halves,
    **{f"V_PERMLANE{x}16{var}_B32_e64": _permute_rows for x in ("", "X") for var in ("", "_VAR")},
    **{f"V_PERMLANE{width}_SWAP_B32_e{size}": _swap_rows(width) for width in (16, 32) for size in (32, 64)},
    **{f"V_MBCNT_LO_U32_B32_e{size}": _count_lower_lanes(0) for size in (32, 64)},
    **{f"V_MBCNT_HI_U32_B32_e{size}": _count_lower_lanes(32) for size in (32, 64)},
}
