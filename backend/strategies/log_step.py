"""The log-step reduction, for any partition.

Each lane points at the next lane of its group. A round fetches that lane's partial result and its pointer, so the
reach doubles, and the wave stops when the largest group is covered.
"""

from collections.abc import Callable

from wavecc.backend.strategies import halves
from wavecc.backend.strategies.lanes import I32, Exits, LaneBuilder, Term, Value


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value, size: Value | None = None) -> list[Term]:
    """`size` is that of the lane's group, if the caller has it."""
    if lanes.target.split_bpermute:
        split = halves.split(lanes, mask)
        return halves.join(lanes, _reduce_within(lanes, terms, split.own, lanes.count(split.own)), split)
    return _reduce_within(lanes, terms, mask, size or lanes.count(mask))


def _reduce_within(lanes: LaneBuilder, terms: list[Term], mask: Value, size: Value) -> list[Term]:
    """A shuffle reaches the lanes that `mask` has bits for: the wave, or the lane's own half."""
    is_idempotent = all(term.operation.idempotent for term in terms)
    return (_around_ring if is_idempotent else _along_chain)(lanes, terms, mask, size)


def _around_ring(lanes: LaneBuilder, terms: list[Term], mask: Value, size: Value) -> list[Term]:
    """The last lane points back at the first. Every lane goes all the way round, so no broadcast follows."""
    start = lanes.lane(plus=I32(1))
    distance = lanes.lowest(lanes.rotate_right(mask, start))
    pointer = lanes.address(lanes.add(start, distance))
    return rounds(lanes, terms, pointer, mask, size, spare_lanes=0)[0]


def _along_chain(lanes: LaneBuilder, terms: list[Term], mask: Value, size: Value) -> list[Term]:
    """No lane may count twice, so the chain ends: the last lane points at itself.

    It holds the identity, which any lane may fetch any number of times, so a round needs no test for the end. In the
    end the first lane has the total of all but the last, and all point at the last.
    """
    lane = lanes.lane()
    width = mask.type.width
    above = lanes.and_(lanes.lshr(mask, lanes.resize(lanes.and_(lane, I32(width - 1)), mask.type)), mask.type(-2))
    has_next = lanes.nonzero(above)
    pointer = lanes.address(lanes.add(lane, lanes.lowest(above, or_width=True)))  # a full turn leads back here
    first = lanes.address(lanes.lowest(mask))
    partials = [term.holding(lanes.select(has_next, term.value, term.identity)) for term in terms]
    partials, last = rounds(lanes, partials, pointer, mask, size, spare_lanes=1)
    return [
        lanes.combine(partial.holding(lanes.shuffle(partial.value, first)), lanes.shuffle(term.value, last))
        for partial, term in zip(partials, terms, strict=True)
    ]


def rounds(
    lanes: LaneBuilder,
    terms: list[Term],
    pointer: Value,
    mask: Value,
    size: Value,
    spare_lanes: int,
    fold: Callable[[Term, Value, int], Term] | None = None,
) -> tuple[list[Term], Value]:
    """`spare_lanes` of a group need not be covered. `fold` replaces `combine`, and is also told the pointers' reach."""
    exits = Exits(lanes)
    for done in range((min(mask.type.width, lanes.target.wave) - 1).bit_length()):
        if done in lanes.exit_rounds:
            unfinished = lanes.icmp_signed(">", size, I32((1 << done) + spare_lanes))
            exits.unless(lanes.any(unfinished), [pointer, *(term.value for term in terms)])
        # Shuffles finish in order. So if the first use is of the last one, a round takes a single wait.
        onward = lanes.shuffle(pointer, pointer)
        lanes.keep_shuffles_in_order()
        fetched = [lanes.shuffle(term.value, pointer) for term in terms]
        pairs = zip(terms[::-1], fetched[::-1], strict=True)
        terms = [fold(*pair, 1 << done) if fold else lanes.combine(*pair) for pair in pairs][::-1]
        pointer = onward
    pointer, *values = exits.finish([pointer, *(term.value for term in terms)])
    return list(map(Term.holding, terms, values)), pointer
