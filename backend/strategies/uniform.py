"""A value that is the same in every lane needs no data movement."""

from wavecc.backend.strategies.lanes import I32, LaneBuilder, Term, Value
from wavecc.common.llvm_types import constant
from wavecc.common.operations import EXCLUSIVE, INCLUSIVE, Operation, Reduction


def handles(operation: Operation) -> bool:
    return operation.idempotent or operation.name in ("add", "sub", "xor")


def reduce(lanes: LaneBuilder, terms: list[Term], mask: Value) -> list[Term]:
    return [term.holding(_result(lanes, term, mask)) for term in terms]


def _result(lanes: LaneBuilder, term: Term, mask: Value) -> Value:
    copies = lanes.count(mask) if term.kind.is_shared else lanes.rank(mask, plus=int(term.kind == INCLUSIVE))
    if not term.operation.idempotent:
        copies = lanes.and_(copies, I32(1)) if term.operation.name == "xor" else copies
        return lanes.mul(term.value, lanes.resize(copies, term.value.type))
    if term.kind != EXCLUSIVE:
        return term.value
    first = constant(term.scalar, Reduction(term.operation, term.scalar, mask.type.width, term.kind).first_result)
    return lanes.select(lanes.nonzero(copies), term.value, first)
