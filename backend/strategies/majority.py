"""A run-time shortcut in front of the log-step reduction, for the partitions on which that is slowest.

If one group has well over half of the active lanes and every other lane is alone, a whole-wave DPP reduction does it
all, with no trip through LDS. That covers a mask that turns out to hold all active lanes, if there are three or more.
"""

from wavecc.backend.strategies import clusters, log_step
from wavecc.backend.strategies.lanes import I32, LaneBuilder, Term, Value


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    active = lanes.resize(lanes.overloaded("llvm.ctpop", lanes.active()), I32)
    # `excess` is negative for a lane that is alone, and below `bound` for a size from 2 to one more than half.
    if mask.type == I32:  # `v_bcnt` subtracts for free, and the tests for an early exit take the 2 back in
        excess, bound = lanes.hide(lanes.sub(lanes.count(mask), I32(2))), lanes.lshr(active, I32(1))
        size = lanes.add(excess, I32(2), flags=["nsw"])
    else:  # it takes an instruction anyway, which can double the size too
        size = lanes.hide(lanes.count(mask))
        excess, bound = lanes.hide(lanes.sub(lanes.shl(size, I32(1)), I32(3))), active
    is_middling = lanes.icmp_unsigned("<", excess, bound)

    def shortcut() -> list[Value]:
        alone = lanes.hide(lanes.ashr(excess, I32(31)))
        members = [term.holding(lanes.blend(alone, term.identity, term.value)) for term in terms]
        totals = clusters.reduce(lanes, members, lanes.target.wave - 1)
        return [lanes.blend(alone, term.value, total.value) for total, term in zip(totals, terms, strict=True)]

    def general() -> list[Value]:
        return [term.value for term in log_step.reduce(lanes, terms, mask, size)]

    return list(map(Term.holding, terms, lanes.either(lanes.any(is_middling), general, shortcut)))
