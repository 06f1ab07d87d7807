"""One site's proof, from its cut to a conclusion."""

from collections.abc import Generator

from oxidd.util import DDMemoryError

from wavecc.backend.ir.parser import parse_module
from wavecc.backend.mir import model as mir
from wavecc.checker.cases import Subject
from wavecc.checker.mir import module_of
from wavecc.checker.prover import witnesses
from wavecc.checker.prover.conclusions import Conclusion
from wavecc.checker.prover.contract import Contract
from wavecc.checker.prover.interpreter import Interpreter
from wavecc.checker.prover.logic import MOST_NODES
from wavecc.checker.prover.state import Unproved
from wavecc.common.targets import Target


def attempt(cut: mir.Function, target: Target, subject: Subject) -> Generator[None, None, Conclusion]:
    """Yields after each instruction."""
    if subject.reduction.is_match:
        return Conclusion("the prover does not model matches")
    if subject.reduction.scalar.bits < 32:
        return Conclusion("the prover does not model values of fewer than 32 bits")
    try:
        failure = yield from find_doubt(cut, target, subject)
        if failure is None:
            return Conclusion(None)
        doubt, contract = failure
        suspects = witnesses.suspects(contract, doubt.where)
    except DDMemoryError:
        return Conclusion(f"the proof needs more than the limit of {MOST_NODES:,} nodes")
    if subject.lane_bits is None and subject.reduction.mask_bits < subject.wave:
        return Conclusion("the prover does not follow a 32-bit mask on wave64: use a 64-bit one", None, suspects)
    return Conclusion(str(doubt), doubt.instruction, suspects)


def find_doubt(
    cut: mir.Function, target: Target, subject: Subject, lanes: int = -1
) -> Generator[None, None, tuple[Unproved, Contract] | None]:
    """None if the cut is right wherever only `lanes` are active."""
    reduction = subject.reduction
    module = module_of(mir.Module(parse_module(""), {}, target), cut, reduction.scalar.bits)
    # Most expansions make no use of a uniform value. Those that do, compute with it.
    is_exact = not reduction.scalar.is_float or reduction.operation.idempotent
    for is_uniform in (True, False) if subject.uniform_value and is_exact else (False,):
        interpreter = Interpreter(module, subject, is_uniform, lanes)
        try:
            yield from interpreter.run()
            return None
        except Unproved as doubt:
            failure = doubt, interpreter.contract
    return failure
