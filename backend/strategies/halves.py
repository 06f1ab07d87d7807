"""Wave64 on gfx10 and gfx11, where `ds_bpermute` stays within a half: each half reduces alone, and then they join."""

from typing import NamedTuple

from wavecc.backend.strategies.lanes import I32, Exits, LaneBuilder, Loop, Term, Value
from wavecc.backend.strategies.regions import Region
from wavecc.common.targets import Feature


class Halves(NamedTuple):
    """A lane's effective mask, as 32-bit words."""

    low: Value
    high: Value
    own: Value
    other: Value
    is_low: Value


def split(lanes: LaneBuilder, mask: Value) -> Halves:
    low, high = lanes.words(mask)
    is_low = lanes.icmp_unsigned("<", lanes.lane(), I32(32))
    return Halves(low, high, lanes.select(is_low, low, high), lanes.select(is_low, high, low), is_low)


def join(lanes: LaneBuilder, terms: list[Term], halves: Halves, totals: list[Value] | None = None) -> list[Term]:
    """From each lane's result for its group's lanes in its own half, to that for the whole group.

    `totals` are those of the half, where they are not the results. A scan adds the lower one to the upper half.
    """
    totals = totals or [term.value for term in terms]
    spans = lanes.nonzero(halves.other)
    spanning = lanes.ballot(spans)
    exits = Exits(lanes)
    exits.unless(lanes.nonzero(spanning), [term.value for term in terms])
    if lanes.target.has(Feature.PERMLANE64):
        joined = [_join_by_swap(lanes, *pair, halves, spans) for pair in zip(terms, totals, strict=True)]
    else:
        joined = _join_each_group(lanes, terms, totals, halves, spanning)
    return list(map(Term.holding, terms, exits.finish(joined)))


def from_other_half(lanes: LaneBuilder, value: Value, address: Value) -> Value:
    """Like a shuffle, with `v_permlane64`. The value passes through the lane opposite its source, active or not."""
    region = Region(lanes)
    return region.leave(lanes.shuffle(lanes.swap_halves(region.enter(value)), region.enter(address)))


def _join_by_swap(lanes: LaneBuilder, term: Term, total: Value, halves: Halves, spans: Value) -> Value:
    other = from_other_half(lanes, total, lanes.address(lanes.lowest(halves.other, or_width=True)))
    return lanes.select(
        _takes_part(lanes, term, halves, spans), lanes.same_nan(lanes.combine(term, other)).value, term.value
    )


def _takes_part(lanes: LaneBuilder, term: Term, halves: Halves, is_member: Value) -> Value:
    return is_member if term.kind.is_shared else lanes.and_(is_member, lanes.not_(halves.is_low))


def _join_each_group(
    lanes: LaneBuilder, terms: list[Term], totals: list[Value], halves: Halves, spanning: Value
) -> list[Value]:
    """On gfx10 only `v_readlane` crosses the halves, so each group that spans them takes a pass."""
    loop = Loop(lanes)
    pending = loop.variable(spanning)
    results = [loop.variable(term.value) for term in terms]
    lower = lanes.lowest(pending)
    upper = lanes.or_(lanes.lowest(lanes.read_lane(halves.high, lower)), I32(32))
    is_member = lanes.icmp_unsigned("==", halves.low, lanes.read_lane(halves.low, lower))
    updated = []
    for term, total, result in zip(terms, totals, results, strict=True):
        first = term.holding(lanes.read_lane(total, lower))
        joined = lanes.combine(first, lanes.read_lane(total, upper) if term.kind.is_shared else term.value)
        updated.append(lanes.select(_takes_part(lanes, term, halves, is_member), joined.value, result))
    remaining = lanes.and_(pending, lanes.not_(lanes.ballot(is_member)))
    loop.repeat_while(lanes.nonzero(remaining), [pending, *results], [remaining, *updated])
    return updated
