"""DPP, which makes an instruction take its first source from another lane."""

from functools import cache

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.operands import Operands, Source, integer
from wavecc.runners.simulator.state import Cohort, Move
from wavecc.runners.simulator.values import U32, Array, Lanes, Value, all_lanes, ballot, join, shuffle, zero_outside

_DPP8_FETCH_INACTIVE = 0xEA


@cache
def _pattern(control: int, target: Target) -> tuple[Array, Array]:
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


class Dpp:
    def __init__(self, sources: Array, in_range: Array, unmasked: Array, zero_fill: bool, fetch_inactive: bool) -> None:
        wave = sources.shape[1]
        self.sources = sources
        self.in_range = Lanes(ballot(in_range, wave))
        self.unmasked = Lanes(ballot(unmasked, wave))  # by the row and bank masks
        self.unmasked_in_range = Lanes(self.unmasked.mask & self.in_range.mask)
        self.zero_fill = zero_fill  # bound_ctrl: a lane with no source reads 0, and is not disabled
        self.fetch_inactive = fetch_inactive

    def move(self, value: Value, active: Lanes) -> Value:
        if value.bits.dtype != U32:
            return join(self.move(value.field(0, U32), active), self.move(value.field(32, U32), active), active)
        readable = value if self.fetch_inactive else zero_outside(value, active)
        return zero_outside(shuffle(readable, self.sources), self.in_range)

    def moved(self, read: Source, operand: mir.Operand) -> Source:
        def read_moved(cohort: Cohort) -> Value:
            cohort.move = Move(operand, self.sources, self.unmasked_in_range.mask)
            return self.move(read(cohort), cohort.active)

        return read_moved

    def enabled(self, cohort: Cohort) -> Lanes:
        """The lanes that write their result, if EXEC lets them."""
        if self.zero_fill:
            return self.unmasked
        if self.fetch_inactive or cohort.active.full:
            return self.unmasked_in_range
        has_source = ballot(cohort.active.flags.take(self.sources[0], axis=1), cohort.wave)
        return Lanes(self.unmasked_in_range.mask & has_source)


def take_dpp(operands: Operands, given: list[mir.Operand], kind: str) -> Dpp:
    """Removes the DPP operands from the end of the list."""
    count = 2 if kind == "_dpp8" else 4
    if len(given) <= count:
        raise Fault("malformed instruction: it has the wrong number of operands")
    fields = [integer(given.pop()) for _ in range(count)][::-1]
    return _dpp8(*fields, operands.wave) if kind == "_dpp8" else _dpp16(*fields, operands.target)


@cache
def _dpp16(control: int, row_mask: int, bank_mask: int, bounds: int, target: Target) -> Dpp:
    """`bounds` is `bound_ctrl`, and in a code object has `fi` in its second bit."""
    lane = np.arange(target.wave)[None, :]
    unmasked = (row_mask & 15) >> (lane >> 4) & (bank_mask & 15) >> (lane >> 2 & 3) & 1 != 0
    return Dpp(*_pattern(control, target), unmasked, bool(bounds & 1), fetch_inactive=bounds in (2, 3))


@cache
def _dpp8(selectors: int, fetch: int, wave: int) -> Dpp:
    lane, always = np.arange(wave)[None, :], all_lanes(wave).flags
    sources = lane & ~7 | (selectors & 0xFF_FFFF) >> 3 * (lane & 7) & 7
    return Dpp(sources, always, always, zero_fill=True, fetch_inactive=fetch in (1, _DPP8_FETCH_INACTIVE))
