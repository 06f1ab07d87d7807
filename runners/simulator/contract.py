"""Checks the mask contract where a call site begins."""

import numpy as np

from wavecc.backend.mir.sites import Site
from wavecc.common.operations import Strategy
from wavecc.runners.simulator.faults import Culprit, Fault
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import (
    U64,
    UNSIGNED,
    Array,
    Value,
    ballot,
    expand,
    lane_numbers,
    shuffle,
    trailing_zeros,
)
from wavecc.runners.waves import name_lanes

_SHOWN_MASKS = 8


class BrokenContract(Fault):
    """The engine notes this fault and goes on, so that one run reports every call site."""


def check_masks(cohort: Cohort, site: Site, masks: Value) -> None:
    if site.reduction.is_match or site.number in cohort.batch.broken_sites:
        return
    wave, active = cohort.wave, cohort.active
    if wave == 32 and masks.bits.dtype == U64:
        masks = masks.field(0, UNSIGNED[32])
    bits = cohort.require_lanes(masks, f"the mask of {site.reduction} is undefined")
    if wave == 64 and bits.dtype != U64:
        bits = bits.astype(U64) * 0x1_0000_0001
    effective = expand(bits if active.full else bits & active.mask, cohort.size, wave)

    broken = _empty(effective, cohort) if site.strategy == Strategy.LOOP else _not_partitions(effective, cohort)
    if np.count_nonzero(broken):
        cohort.batch.broken_sites.add(site.number)
        row = int(np.flatnonzero(broken)[0])
        exec = int(expand(active.mask, cohort.size, 1)[row, 0])
        raise _explain(site, effective[row].tolist(), exec, cohort.name_wave(row))


def _empty(effective: Array, cohort: Cohort) -> Array:
    return ballot(effective == 0, cohort.wave) & cohort.active.mask != 0


def _not_partitions(effective: Array, cohort: Cohort) -> Array:
    """If each lane is in its own mask and agrees with its lowest lane, those lanes' masks cover the wave. They are
    then disjoint exactly if their sizes add up."""
    lanes, active = lane_numbers(cohort.wave), cohort.active
    leaders = trailing_zeros(effective) & (cohort.wave - 1)
    wrong = (effective >> lanes & 1 == 0) | (shuffle(Value(effective), leaders).bits != effective)
    sizes = np.bitwise_count(effective) * ((leaders == lanes.astype(np.uint8)) & active.flags)
    total = np.einsum("wl->w", sizes.astype(np.uint16)).reshape(-1, 1)  # several times as fast as `sum` on short rows
    return (ballot(wrong, cohort.wave) & active.mask != 0) | (total != np.bitwise_count(active.mask))


def _explain(site: Site, masks: list[int], exec: int, wave: Culprit) -> BrokenContract:
    lanes = [lane for lane in range(len(masks)) if exec >> lane & 1]
    if site.strategy == Strategy.LOOP:
        guilty = [lane for lane in lanes if not masks[lane]]
        cause = f"the mask names no active lane in {name_lanes(guilty)}"
    elif guilty := [lane for lane in lanes if not masks[lane] >> lane & 1]:
        cause = f"the mask leaves out its own lane in {name_lanes(guilty)}"
    else:
        pairs = [(a, b) for a in lanes for b in lanes if masks[a] >> b & 1 and masks[a] != masks[b]]
        guilty = sorted({lane for pair in pairs for lane in pair})
        cause = (
            f"lane {pairs[0][0]} names lane {pairs[0][1]}, which has another mask; this affects {name_lanes(guilty)}"
        )

    groups: dict[int, list[int]] = {}
    for lane in guilty:
        groups.setdefault(masks[lane], []).append(lane)
    width = 2 + len(masks) // 4
    notes = [f"{name_lanes(group)}: effective mask {mask:#0{width}x}" for mask, group in groups.items()]
    if len(notes) > _SHOWN_MASKS:
        notes[_SHOWN_MASKS:] = [f"and {len(notes) - _SHOWN_MASKS} more masks"]
    message = f"broken mask contract in {site.reduction}: {cause} of {wave}"
    culprit = wave._replace(lanes=sum(1 << lane for lane in guilty))
    return BrokenContract(message, *notes, f"EXEC is {exec:#0{width}x}", culprit=culprit)
