"""A run-time shortcut in front of the log-step reduction, for the partitions on which that is slowest.

If one group has more than half of the wave and every other lane is alone, a whole-wave DPP reduction does it all, with
no trip through LDS. That covers a mask that turns out to be the whole wave.
"""

from wavecc.backend.strategies import clusters, log_step
from wavecc.backend.strategies.lanes import I32, LaneBuilder, Term, Value


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    wave = lanes.target.wave
    size = lanes.count(mask)
    is_middling = lanes.icmp_unsigned("<", lanes.sub(size, I32(2)), I32(wave // 2 - 1))  # from 2 to half the wave

    def shortcut() -> list[Value]:
        is_member = lanes.icmp_unsigned(">", size, I32(1))
        members = [term.holding(lanes.select(is_member, term.value, term.identity)) for term in terms]
        totals = clusters.reduce(lanes, members, wave - 1)
        return [lanes.select(is_member, total.value, term.value) for total, term in zip(totals, terms, strict=True)]

    def general() -> list[Value]:
        return [term.value for term in log_step.reduce(lanes, terms, mask)]

    return list(map(Term.holding, terms, lanes.either(lanes.any(is_middling), general, shortcut)))
