"""Strategy 2 for groups that are known only at run time: one whole-wave DPP reduction for each distinct mask."""

from wavecc.backend.strategies import clusters
from wavecc.backend.strategies.lanes import LaneBuilder, Loop, Term, Value
from wavecc.backend.strategies.regions import Region


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    active, region = lanes.active(), Region(lanes)
    loop = Loop(lanes)
    pending = loop.variable(active)
    results = [loop.variable(term.value) for term in terms]
    # Comparing masks takes at least this lane off the list, so the loop ends even if the contract is broken.
    is_member = lanes.icmp_unsigned("==", mask, lanes.read_lane(mask, lanes.lowest(pending)))
    members = [term.holding(lanes.select(is_member, term.value, term.identity)) for term in terms]
    totals = clusters.reduce(lanes, members, lanes.target.wave - 1, region)
    updated = [lanes.select(is_member, total.value, result) for total, result in zip(totals, results, strict=True)]
    remaining = lanes.and_(pending, lanes.not_(lanes.ballot(is_member)))  # last, since the region overwrites SCC
    loop.repeat_while(lanes.nonzero(remaining), [pending, *results], [remaining, *updated])
    return list(map(Term.holding, terms, updated))
