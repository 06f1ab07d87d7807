"""The log-step scan, for any partition. It also serves the reductions that share a mask with a scan.

Each lane points at the previous lane of its group, and the first lane at itself. The rounds are those of the log-step
reduction, but every lane's partial result is wanted, so no broadcast follows.
"""

from wavecc.backend.strategies import clusters, halves, log_step
from wavecc.backend.strategies.lanes import I32, I64, LaneBuilder, Term, Value
from wavecc.common.operations import EXCLUSIVE, REDUCE


def with_shortcut(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    """Where all active lanes turn out to be one group, a whole-wave DPP scan does it, with no trip through LDS."""
    # Many keys leave most lanes alone or in pairs, which need no round. A fifth round alone is not worth a test.
    lanes.exit_rounds = (0, 2) if lanes.target.wave == 32 or lanes.target.split_bpermute else (0, 2, 4)
    results = lanes.either(
        lanes.any(lanes.icmp_unsigned("!=", mask, lanes.active())),
        lambda: [term.value for term in scan(lanes, terms, mask)],
        lambda: [term.value for term in clusters.reduce(lanes, terms, lanes.target.wave - 1)],
    )
    return list(map(Term.holding, terms, results))


def scan(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    if not lanes.target.split_bpermute:
        return _within(lanes, terms, mask)[0]
    split = halves.split(lanes, mask)
    results, totals = _within(lanes, terms, split.own)
    return halves.join(lanes, results, split, totals)


def _within(lanes: LaneBuilder, terms: list[Term], mask: Value) -> tuple[list[Term], list[Value]]:
    """Each term's result and its group's total, among the lanes that `mask` has bits for."""
    lane, width = lanes.lane(), mask.type.width
    below, pointer = _previous(lanes, mask)

    # One operation goes one way: a scan and a reduction of one value are then the same code, which LLVM merges.
    back = {term.operation for term in terms if _starts_back(lanes, term)}

    def start(term: Term) -> Term:
        """A lane may fetch from the first any number of times. Starting one lane back leaves the identity there."""
        if term.operation not in back:
            return term
        return term.holding(lanes.select(lanes.nonzero(below), lanes.shuffle(term.value, pointer), term.identity))

    def fold(partial: Term, fetched: Value, reach: int) -> Term:
        combined = lanes.combine(partial, fetched)
        if partial.operation in back or partial.operation.idempotent:
            return combined
        is_new = lanes.icmp_unsigned(">=", lanes.count(below), I32(reach))
        return partial.holding(lanes.select(is_new, combined.value, partial.value))

    spare_lanes = int(all(term.operation in back for term in terms))
    partials, _ = log_step.rounds(lanes, list(map(start, terms)), pointer, mask, lanes.count(mask), spare_lanes, fold)
    last = lanes.address(lanes.sub(lanes.or_(lane, I32(width - 1)), lanes.leading_zeros(mask)))
    results, totals = [], []
    for term, partial in zip(terms, partials, strict=True):
        inclusive = lanes.combine(partial, term.value) if term.operation in back else partial
        totals.append(lanes.shuffle(inclusive.value, last))
        if term.kind == REDUCE:
            results.append(term.holding(totals[-1]))
        elif term.kind == EXCLUSIVE:
            results.append(partial if term.operation in back else lanes.without(partial, term.value))
        else:
            results.append(inclusive)
    return results, totals


def reduce_backward(lanes: LaneBuilder, term: Term, mask: Value) -> Term:
    """The log-step reduction's chain, mirrored for a device that finds a word's highest bit faster than its lowest."""
    below, pointer = _previous(lanes, mask)
    start = term.holding(lanes.select(lanes.nonzero(below), term.value, term.identity))
    (partial,), first = log_step.rounds(lanes, [start], pointer, mask, lanes.count(mask), spare_lanes=1)
    last = lanes.highest(mask)
    return lanes.combine(partial.holding(lanes.shuffle(partial.value, last)), lanes.shuffle(term.value, first))


def _previous(lanes: LaneBuilder, mask: Value) -> tuple[Value, Value]:
    """A word with a bit for each lane of the group below this one, and the address of the nearest."""
    lane = lanes.lane()
    if mask.type == I32:
        below = lanes.and_(mask, lanes.sub(lanes.shl(I32(1), lanes.and_(lane, I32(31))), I32(1)))  # one v_bfe
        nearest = lanes.highest(below)
        return below, lanes.address(lanes.select(lanes.nonzero(below), nearest, lane))
    to_top = lanes.resize(lanes.and_(lanes.not_(lane), I32(63)), I64)
    below = lanes.and_(lanes.shl(mask, to_top), I64((1 << 63) - 1))
    return below, lanes.address(lanes.sub(lane, lanes.leading_zeros(below, or_width=True)))  # a full turn leads back


def _starts_back(lanes: LaneBuilder, term: Term) -> bool:
    """That takes one more shuffle. The other way is to test in each round that the lane fetched from is a new one."""
    if term.kind == EXCLUSIVE and not term.operation.inverse:
        return True
    return not (term.operation.idempotent or lanes.has_costly_shuffles)
