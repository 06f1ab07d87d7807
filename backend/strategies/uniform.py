"""A value that is the same in every lane needs no data movement."""

from wavecc.backend.strategies.lanes import I32, LaneBuilder, Term, Value
from wavecc.common.operations import Operation


def handles(operation: Operation) -> bool:
    return operation.idempotent or operation.name in ("add", "sub", "xor")


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    def scaled(term: Term) -> Term:
        copies = lanes.and_(lanes.count(mask), I32(1)) if term.operation.name == "xor" else lanes.count(mask)
        return term.holding(lanes.mul(term.value, lanes.resize(copies, term.value.type)))

    return [term if term.operation.idempotent else scaled(term) for term in terms]
