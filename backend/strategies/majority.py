"""A run-time shortcut in front of the log-step reduction, for the partitions on which that is slowest.

If one group has well over half of the active lanes and every other lane is alone, a whole-wave DPP reduction does it
all, with no trip through LDS. That covers a mask that turns out to hold all active lanes, if there are three or more.
"""

from wavecc.backend.strategies import clusters, log_step
from wavecc.backend.strategies.lanes import I32, LaneBuilder, Term, Value


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    active = lanes.resize(lanes.overloaded("llvm.ctpop", lanes.active()), I32)
    beyond_pair = lanes.count_from(mask, -2)  # negative for a lane that is alone
    is_middling = lanes.icmp_unsigned("<", beyond_pair, lanes.lshr(active, I32(1)))  # from 2 to one more than half

    def shortcut() -> list[Value]:
        alone = lanes.hide(lanes.ashr(beyond_pair, I32(31)))
        members = [term.holding(lanes.blend(alone, term.identity, term.value)) for term in terms]
        totals = clusters.reduce(lanes, members, lanes.target.wave - 1)
        return [lanes.blend(alone, term.value, total.value) for total, term in zip(totals, terms, strict=True)]

    def general() -> list[Value]:
        size = lanes.add(beyond_pair, I32(2), flags=["nsw"])  # which folds into the tests for an early exit
        return [term.value for term in log_step.reduce(lanes, terms, mask, size)]

    return list(map(Term.holding, terms, lanes.either(lanes.any(is_middling), general, shortcut)))
