"""Runs: groups of neighbouring lanes, as `match_run` makes them.

In a run without gaps the lane at a fixed distance is in the group as far as the run reaches back. So a scan is DPP
shifts that stop at the run's first lane, and a total is fetched from its last. No other group's lane is needed, and so
no whole-wave region either.
"""

from collections.abc import Callable
from functools import partial

from wavecc.backend.strategies import clusters
from wavecc.backend.strategies.lanes import I32, Exits, LaneBuilder, Term, Value
from wavecc.common.operations import EXCLUSIVE
from wavecc.common.targets import Feature, Target

_WAVE_SHL1 = 0x130  # a DPP control of gfx9

General = Callable[[Value], list[Term]]  # the results for any effective mask


def handles(target: Target) -> bool:
    return target.wave == 32 or target.has(Feature.DPP_BROADCASTS)


def find_ends(lanes: LaneBuilder, key: Value) -> Value:
    """A bit for each lane whose next active lane has another key."""
    if lanes.target.is_spirv or not handles(lanes.target):
        next_key = _of_next_active_lane(lanes, key)
    else:  # a full wave comes first and the others drop its result, which saves a jump
        exits, guess = Exits(lanes), _of_next_lane(lanes, key)
        exits.unless(_has_gaps(lanes), [guess])
        (next_key,) = exits.finish([_of_next_active_lane(lanes, key)])
    return lanes.ballot(lanes.icmp_unsigned("!=", key, next_key))


def own_run(lanes: LaneBuilder, ends: Value) -> Value:
    lane, type = lanes.lane(), ends.type
    ahead = lanes.and_(ends, lanes.shl(type(-1), lanes.resize(lane, type)))
    to_end = lanes.xor(ahead, lanes.sub(ahead, type(1)))
    start = lanes.sub(lane, _since_start(lanes, ends))
    return lanes.and_(lanes.and_(to_end, lanes.active()), lanes.shl(type(-1), lanes.resize(start, type)))


def reduce_by_ends(lanes: LaneBuilder, terms: list[Term], ends: Value, general: General) -> list[Term]:
    """For the lanes that found the ends."""
    lane, type = lanes.lane(), ends.type
    later_ends = lanes.lshr(lanes.or_(ends, type(1 << type.width - 1)), lanes.resize(lane, type))
    results = lanes.either(
        _has_gaps(lanes),
        lambda: [term.value for term in general(own_run(lanes, ends))],
        lambda: _without_gaps(lanes, terms, _since_start(lanes, ends), lanes.add(lane, lanes.lowest(later_ends))),
    )
    return list(map(Term.holding, terms, results))


def reduce_by_mask(lanes: LaneBuilder, terms: list[Term], mask: Value, general: General) -> list[Term]:
    """Right for any partition, so `check` and `prove` need to know nothing of where the mask came from."""
    first, last = lanes.lowest(mask), lanes.highest(mask)
    results = lanes.either(
        lanes.any(lanes.icmp_unsigned("!=", lanes.add(first, lanes.count(mask)), lanes.add(last, I32(1)))),
        lambda: [term.value for term in general(mask)],
        lambda: _without_gaps(lanes, terms, lanes.sub(lanes.lane(), first), last),
    )
    return list(map(Term.holding, terms, results))


def _has_gaps(lanes: LaneBuilder) -> Value:
    return lanes.icmp_unsigned("!=", lanes.active(), lanes.mask_type(-1))


def _since_start(lanes: LaneBuilder, ends: Value) -> Value:
    type = ends.type
    starts = lanes.or_(lanes.shl(ends, type(1)), type(1))
    return lanes.leading_zeros(lanes.shl(starts, lanes.xor(lanes.resize(lanes.lane(), type), type(type.width - 1))))


def _of_next_lane(lanes: LaneBuilder, key: Value) -> Value:
    if lanes.target.has(Feature.DPP_BROADCASTS):
        return lanes.by_words(partial(clusters.dpp, lanes, _WAVE_SHL1), key)
    return lanes.shuffle(key, lanes.address(lanes.add(lanes.lane(), I32(1))))


def _of_next_active_lane(lanes: LaneBuilder, key: Value) -> Value:
    active, lane = lanes.active(), lanes.lane()
    above = lanes.and_(lanes.lshr(active, lanes.resize(lane, active.type)), active.type(-2))
    onward = lanes.add(lane, lanes.lowest(above, or_width=True))  # a full turn leads the last lane back to itself
    fetched = lanes.shuffle(key, lanes.address(onward))
    if not lanes.target.split_bpermute:
        return fetched
    # Only one lane reaches into the other half, and for its first active lane.
    first_upper = lanes.add(lanes.lowest(lanes.words(active)[1], or_width=True), I32(32))
    crosses = lanes.nonzero(lanes.and_(lanes.xor(onward, lane), I32(32)))
    return lanes.select(crosses, lanes.read_lane(key, lanes.and_(first_upper, I32(63))), fetched)


def _without_gaps(lanes: LaneBuilder, terms: list[Term], rank: Value, last: Value) -> list[Value]:
    """`rank` is the lane's place in its run, and `last` the run's last lane."""
    lane = lanes.lane()

    def place(size: int) -> Value:
        return lanes.and_(lane, I32(size - 1))

    def rank_within(size: int) -> Value:
        return rank if size == lanes.target.wave else lanes.overloaded("llvm.umin", rank, place(size))

    # Each step is a move, and whether the run reaches back to the lane that it reads.
    steps = [
        (partial(clusters.dpp, lanes, clusters.ROW_SHR | by), lanes.icmp_unsigned(">=", rank_within(16), I32(by)))
        for by in (1, 2, 4, 8)
    ]
    if lanes.target.has(Feature.DPP_BROADCASTS):
        moves = {16: clusters.ROW_BCAST15, 32: clusters.ROW_BCAST31}
        carries = {size: partial(clusters.dpp, lanes, control) for size, control in moves.items()}
    else:
        carries = {16: partial(clusters.other_row, lanes, (-1, -1))}
    steps += [(move, lanes.icmp_unsigned(">", rank_within(2 * size), place(size))) for size, move in carries.items()]

    def result(term: Term) -> Value:
        scan = term
        for move, takes in steps:
            longer = lanes.combine(scan, lanes.by_words(move, scan.value))
            scan = scan.holding(lanes.select(takes, longer.value, scan.value))
        if term.kind.is_shared:
            return lanes.shuffle(scan.value, lanes.address(last))
        if term.kind != EXCLUSIVE:
            return scan.value
        if term.operation.inverse:
            return lanes.without(scan, term.value).value
        is_later = lanes.nonzero(rank)
        before = lanes.shuffle(scan.value, lanes.address(lanes.sub(lane, lanes.zext(is_later, I32))))
        return lanes.select(is_later, before, term.identity)

    return list(map(result, terms))
