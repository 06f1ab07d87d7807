"""Instructions that move values between lanes, or that ignore EXEC."""

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect, LaneMove
from wavecc.common.targets import Feature
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import patterns
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.machine import Binder, Machine, Step, Wave
from wavecc.runners.simulator.isa.modifiers import SELECT_HIGH
from wavecc.runners.simulator.isa.operation import TYPES, Formula
from wavecc.runners.simulator.operands import expect, integer, named
from wavecc.runners.simulator.state import Cohort, Move
from wavecc.runners.simulator.values import (
    U32,
    U64,
    Lanes,
    Value,
    all_lanes,
    ballot,
    blend,
    expand,
    fill,
    lane_numbers,
    only,
    shuffle,
    zero_outside,
)

COUNT_LOWER = Formula("u32 u32 u32 u32", lambda mask, lower, start: np.bitwise_count(mask & lower) + start)


def _read_lane(machine: Machine, instruction: mir.Instruction) -> Step:
    given = named(instruction)
    data, write = given["data"], machine.scalar_sink(instruction.results[0])
    read, read_lane = machine.source(data), machine.scalar_source(given["lane"]) if "lane" in given else None
    return lambda wave: write(wave, machine.read_lane(wave, read(wave), read_lane(wave) if read_lane else None, data))


def _write_lane(machine: Machine, instruction: mir.Instruction) -> Step:
    given = named(instruction)
    read, read_lane = machine.scalar_source(data := given["data"]), machine.scalar_source(given["lane"])
    read_old, write = machine.source(given["old"]), machine.every_lane_sink(instruction.results[0])
    return lambda wave: write(wave, machine.write_lane(wave, read(wave), read_lane(wave), read_old(wave), data))


def _count_lower_lanes(machine: Machine, instruction: mir.Instruction) -> Step:
    """V_MBCNT counts the set bits below each lane's own, in one word of a mask."""
    below = np.clip(np.arange(machine.wave)[None, :] - instruction.op_as(LaneMove).distance, 0, 32)
    read_mask, read_start = map(machine.source, named(instruction).values())
    lower, count = machine.per_lane((1 << below) - 1), machine.arithmetic(instruction, COUNT_LOWER)
    write = machine.vector_sink(instruction.results[0])
    return lambda wave: write(wave, count([read_mask(wave), lower, read_start(wave)], wave))


def _set_inactive(machine: Machine, instruction: mir.Instruction) -> Step:
    given = named(instruction)
    read, read_filler = (
        machine.modified(machine.source(given[operand]), TYPES["u32"], integer(given[modifiers]))
        for operand, modifiers in (("data", "modifiers"), ("filler", "filler_modifiers"))
    )
    if instruction not in machine.flow.whole_wave:  # then LLVM makes it a copy
        write_active = machine.vector_sink(instruction.results[0])
        return lambda wave: write_active(wave, read(wave))
    write = machine.every_lane_sink(instruction.results[0])
    return lambda wave: write(wave, machine.blend(read(wave), read_filler(wave), wave.active))


def _fetch(machine: Machine, instruction: mir.Instruction) -> Step:
    given = named(instruction)
    fetch = machine.fetcher(given["data"], given["address"], integer(given["offset"]) & 0xFFFF)
    write = machine.vector_sink(instruction.results[0])
    return lambda wave: write(wave, fetch(wave))


def _by_pattern(machine: Machine, instruction: mir.Instruction, pattern: patterns.Pattern) -> Step:
    data = named(instruction)["data"]
    read, write = pattern.moved(machine, machine.source(data), data), machine.vector_sink(instruction.results[0])
    return lambda wave: write(wave, read(wave))


def _swizzle(machine: Machine, instruction: mir.Instruction) -> Step:
    return _by_pattern(machine, instruction, patterns.swizzle(integer(named(instruction)["offset"]), machine.wave))


def _swap_halves(machine: Machine, instruction: mir.Instruction) -> Step:
    if not machine.target.has(Feature.PERMLANE64):
        raise Fault(f"{machine.target.name} has no {instruction.opcode}")
    if machine.wave == 64:
        return _by_pattern(machine, instruction, patterns.Pattern(lane_numbers(64) ^ 32, fetch_inactive=True))
    write = machine.words_sink(instruction.results[0], 1)  # it does nothing, so the result is what the register held
    return lambda wave: write(wave, [machine.undefined])


def _permute_rows(machine: Machine, instruction: mir.Instruction) -> Step:
    """V_PERMLANE16 reads from the lane's own row of 16, and V_PERMLANEX16 from the other row of its half."""
    given, lane = named(instruction), lane_numbers(machine.wave)
    fetch_inactive, zero_fill = (bool(integer(given[name]) & SELECT_HIGH) for name in ("fetch", "fill"))
    read, read_old = machine.source(given["data"]), machine.source(given["old"])
    write, rows = machine.vector_sink(instruction.results[0]), (lane ^ instruction.op_as(LaneMove).distance) & 48
    if "selectors2" in given:
        read_selectors = [machine.scalar_source(given[name]) for name in ("selectors", "selectors2")]
    else:  # each lane has its own
        read_selectors = [machine.source(given["selectors"])]

    def step(wave: Wave) -> None:
        low, *high = (machine.known(wave, source(wave), "a lane selector") for source in read_selectors)
        columns = (low | high[0].astype(U64) << 32) >> 4 * (lane & 15) if high else low
        pattern = patterns.Pattern(rows | columns.astype(U32) & 15, zero_fill, fetch_inactive)
        pattern.writing_enabled(machine, write, read_old)(wave, pattern.moved(machine, read, given["data"])(wave))

    return step


def _send(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    given, wave = named(instruction), machine.wave
    read, read_address = machine.source(given["data"]), machine.source(given["address"])
    write, offset = machine.vector_sink(instruction.results[0]), integer(given["offset"]) & 0xFFFF

    def step(cohort: Cohort) -> None:
        lanes = machine.addressed_lanes(read_address(cohort), offset)
        rows, senders = np.nonzero(expand(cohort.active.flags, cohort.size, wave))
        sources = np.full((cohort.size, wave), -1)
        np.maximum.at(sources, (rows, expand(lanes.bits, cohort.size, wave)[rows, senders]), senders)  # the last wins
        cohort.move = Move(given["data"], sources, receivers := ballot(sources >= 0, wave))
        result = zero_outside(shuffle(read(cohort), sources % wave), Lanes(receivers))
        if lanes.holes is not None:
            result = only(result, Lanes(fill(lanes.holes & cohort.active.mask == 0, lanes.holes.dtype)))
        write(cohort, result)

    return step


def _swap_rows(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    """gfx950 swaps the odd rows of one register with the even rows of another."""
    first, second, zero_fill, fetch_inactive, *_ = [*expect(instruction, 2, 2, or_more=True), 0, 0]
    read_first, read_second = machine.source(first), machine.source(second)
    write_first, write_second = map(machine.vector_sink, instruction.results)
    lane, width = lane_numbers(machine.wave), instruction.op_as(LaneMove).distance
    odd = Lanes(ballot(lane & width != 0, machine.wave))

    def across(value: Value, active: Lanes) -> Value:
        readable = all_lanes(machine.wave) if fetch_inactive else active
        return shuffle((zero_outside if zero_fill else only)(value, readable), lane ^ width)

    def step(cohort: Cohort) -> None:
        first, second = read_first(cohort), read_second(cohort)
        write_first(cohort, blend(across(second, cohort.active), first, odd))
        write_second(cohort, blend(second, across(first, cohort.active), odd))

    return step


BINDERS: dict[Effect, Binder] = {
    Effect.READ_LANE: _read_lane,
    Effect.READ_FIRST: _read_lane,
    Effect.WRITE_LANE: _write_lane,
    Effect.SET_INACTIVE: _set_inactive,
    Effect.COUNT_LOWER: _count_lower_lanes,
    Effect.FETCH: _fetch,
    Effect.SWIZZLE: _swizzle,
    Effect.SWAP_HALVES: _swap_halves,
    Effect.PERMUTE_ROWS: _permute_rows,
}
ARRAY_BINDERS: dict[Effect, Binder] = {Effect.SEND: _send, Effect.SWAP_ROWS: _swap_rows}
