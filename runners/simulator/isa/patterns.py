"""Moves in which each lane reads a fixed other one: DPP, swizzles and permlanes."""

from functools import cache

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.machine import Datum, LaneSet, Machine, Sink, Source, Wave
from wavecc.runners.simulator.operands import integer
from wavecc.runners.simulator.values import Array, Lanes, all_lanes, ballot

_DPP8_FETCH_INACTIVE = 0xEA


@cache
def _dpp_sources(control: int, target: Target) -> tuple[Array, Array]:
    """The lane that each lane reads, and whether that is in range."""
    wave = target.wave
    lane = np.arange(wave)[None, :]
    row, column, count = lane & ~15, lane & 15, control & 15
    always = lane >= 0
    if 0 <= control < 0x100:  # quad_perm
        return lane & ~3 | control >> 2 * (lane & 3) & 3, always
    by_family = {
        0x100: (lane + count, column + count < 16),  # row_shl
        0x110: (lane - count, column >= count),  # row_shr
        0x120: (row | column - count & 15, always),  # row_ror
        **({0x150: (row | count, always)} if target.has(Feature.DPP_ROW_SHARE) else {}),
        **({0x160: (lane ^ count, always)} if target.has(Feature.DPP_ROW_XMASK) else {}),
    }
    exact = {0x140: (lane ^ 15, always), 0x141: (lane ^ 7, always)}  # row_mirror, row_half_mirror
    if target.has(Feature.DPP_WAVEFRONT_SHIFTS):
        exact |= {
            0x130: (lane + 1, lane < wave - 1),  # wave_shl
            0x134: (lane + 1, always),  # wave_rol
            0x138: (lane - 1, lane > 0),  # wave_shr
            0x13C: (lane - 1, always),  # wave_ror
        }
    if target.has(Feature.DPP_BROADCASTS):
        exact |= {
            0x142: (row - 1, lane >= 16),  # row_bcast:15
            0x143: (lane * 0 + 31, lane >= 32),  # row_bcast:31
        }
    found = exact.get(control) or by_family.get(control & ~15)
    if found is None:
        raise Fault(f"{target.name} has no DPP control {control:#x}")
    return found[0] % wave, found[1]


class Pattern:
    def __init__(self, sources: Array, zero_fill: bool = True, fetch_inactive: bool = False) -> None:
        self.sources = sources  # the lane that each lane reads
        self.zero_fill = zero_fill  # bound_ctrl: a lane with no source reads 0, and is not disabled
        self.fetch_inactive = fetch_inactive
        self.in_range = self.unmasked = self.unmasked_in_range = all_lanes(sources.shape[1])

    def moved(self, machine: Machine, read: Source, operand: mir.Operand) -> Source:
        in_range = machine.lane_set(self.in_range)

        def read_moved(wave: Wave) -> Datum:
            readable = machine.readable(wave, read(wave), self.fetch_inactive)
            moved = machine.route(wave, readable, self.sources, operand, self.unmasked_in_range)
            return machine.zero_outside(moved, in_range)

        return read_moved

    def enabled(self, machine: Machine, wave: Wave) -> LaneSet:
        """The lanes that write their result, if EXEC lets them."""
        if self.zero_fill or self.fetch_inactive:
            return machine.lane_set(self.unmasked if self.zero_fill else self.unmasked_in_range)
        return machine.with_active_source(wave, self.unmasked_in_range, self.sources)

    def writing_enabled(self, machine: Machine, write: Sink, read_old: Source) -> Sink:
        return lambda wave, datum: write(wave, machine.blend(datum, read_old(wave), self.enabled(machine, wave)))


def take_dpp(given: list[mir.Operand], kind: int, target: Target) -> Pattern:
    """Removes the DPP operands from the end of the list."""
    count = 2 if kind == 8 else 4
    if len(given) <= count:
        raise Fault("malformed instruction: it has the wrong number of operands")
    fields = [integer(given.pop()) for _ in range(count)][::-1]
    return _dpp8(fields[0], fields[1], target.wave) if kind == 8 else _dpp16(*fields, target)


@cache
def _dpp16(control: int, row_mask: int, bank_mask: int, bounds: int, target: Target) -> Pattern:
    """`bounds` is `bound_ctrl`, and in a code object has `fi` in its second bit."""
    lane, (sources, in_range) = np.arange(target.wave)[None, :], _dpp_sources(control, target)
    unmasked = (row_mask & 15) >> (lane >> 4) & (bank_mask & 15) >> (lane >> 2 & 3) & 1 != 0
    pattern = Pattern(sources, bool(bounds & 1), fetch_inactive=bounds in (2, 3))
    pattern.in_range, pattern.unmasked, pattern.unmasked_in_range = (
        Lanes(ballot(flags, target.wave)) for flags in (in_range, unmasked, unmasked & in_range)
    )
    return pattern


def _dpp8(selectors: int, fetch: int, wave: int) -> Pattern:
    lane = np.arange(wave)[None, :]
    sources = lane & ~7 | (selectors & 0xFF_FFFF) >> 3 * (lane & 7) & 7
    return Pattern(sources, fetch_inactive=fetch in (1, _DPP8_FETCH_INACTIVE))


def swizzle(pattern: int, wave: int) -> Pattern:
    offset, lane = pattern & 0xFFFF, np.arange(wave)[None, :]
    if offset >= 0xE000:
        raise Fault("the simulator does not model the FFT mode of DS_SWIZZLE_B32")
    if offset >= 0xC000:
        kept, turn = offset & 31, (offset >> 5 & 31) * (-1 if offset & 0x400 else 1)
        return Pattern(lane & (32 | kept) | lane + turn & 31 & ~kept)
    if offset >= 0x8000:
        return Pattern(lane & ~3 | offset >> 2 * (lane & 3) & 3)
    return Pattern((lane & (32 | offset & 31) | offset >> 5 & 31) ^ offset >> 10 & 31)
