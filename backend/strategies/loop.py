"""Strategy 1 as IR, for `stock-ll`. It combines in the same order as the MIR loop, and so gives the same bits.

Each lane keeps its own copy of its group's total, or of its own prefix, so nothing has to be handed back at the end.
"""

from wavecc.backend.strategies.lanes import LaneBuilder, Loop, Term, Value
from wavecc.common.operations import EXCLUSIVE


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    leader = lanes.lowest(mask)
    active, own = lanes.active(), lanes.lane()
    loop = Loop(lanes)
    pending = loop.variable(active)
    totals = [term.holding(loop.variable(term.identity)) for term in terms]
    lane = lanes.lowest(pending)
    is_mine = lanes.icmp_unsigned("==", lanes.read_lane(leader, lane), leader)

    def counts(term: Term) -> Value:
        if term.kind.is_shared:
            return is_mine
        return lanes.and_(is_mine, lanes.icmp_unsigned("<" if term.kind == EXCLUSIVE else "<=", lane, own))

    updated = [
        lanes.select(counts(term), lanes.combine(total, lanes.read_lane(term.value, lane)).value, total.value)
        for total, term in zip(totals, terms, strict=True)
    ]
    remaining = lanes.and_(pending, lanes.sub(pending, pending.type(1)))
    loop.repeat_while(lanes.nonzero(remaining), [pending, *(total.value for total in totals)], [remaining, *updated])
    return list(map(Term.holding, terms, updated))
